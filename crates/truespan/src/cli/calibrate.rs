use std::path::PathBuf;

use truespan_core::text::counted;

use super::flags::{Common, DocumentFlags, ModelFlags, hide_endpoint_flags, open};
use super::{EVENTS, Ending, print};
use crate::{Calibrate, Calibrated, LoadOptions, Quality, Result, Selection};

#[derive(clap::Args)]
#[command(mut_args(hide_endpoint_flags))]
pub(super) struct Arguments {
    /// Labelled questions that the model was not trained on: a file, a published set's name, or -
    data: PathBuf,
    /// The folder for the calibrated model. It can be the model's own
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The folder for the model's readings of the data [default: beside --out, as DIR-run]
    #[arg(long, value_name = "DIR")]
    records: Option<PathBuf>,
    /// The share of given answers that must be right, as 0.9 or 90% [default: aim for the best F1]
    #[arg(long, value_name = "P", value_parser = fraction)]
    target_precision: Option<f64>,
    /// The least overlap of a right answer with the gold one. With 1, every word must match
    #[arg(long, value_name = "F1", value_parser = fraction, default_value_t = 0.5)]
    min_f1: f64,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    documents: DocumentFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    input: LoadOptions,
}

/// A number above 1 can only be a percentage.
fn fraction(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').parse::<f64>().ok();
    let number = number.ok_or("give a share above 0 and up to 1, such as 0.9 or 90%")?;
    Ok(if text.contains('%') || number >= 2.0 { number / 100.0 } else { number })
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let (set, out) = (open(&arguments.data, &arguments.documents.input(&arguments.input))?, &arguments.out);
    let mut job = Calibrate::new(out);
    (job.target_precision, job.min_f1, job.selection) =
        (arguments.target_precision, arguments.min_f1, arguments.selection);
    job.records.clone_from(&arguments.records);
    job.check(&set)?;
    let (documents, model) = (arguments.documents.find()?, arguments.model.load(common)?);
    let summary = match &documents {
        Some(documents) => job.run_over(documents, &model, &set),
        None => job.run(&model, &set),
    }?;
    if common.json { print::json(&summary) } else { show(&summary) }?;
    EVENTS.note(format!("wrote the model to {}, with its plots in calibration/", out.display()));
    Ok(Ending::Passed)
}

fn show(summary: &Calibrated) -> Result<()> {
    let (questions, articles) =
        (counted(summary.questions, "question"), counted(summary.articles, "article"));
    print::line(match summary.threshold {
        Some(threshold) => format!(
            "Fitted on {questions} in {articles}. The model now answers from a confidence of {threshold:.3}."
        ),
        None => format!("Fitted on {questions} in {articles}. The scores change, and there is no threshold."),
    })?;
    let row = |(name, quality): (&str, Quality)| {
        let interval = quality.precision_ci.map(|ends| ends.map(|end| 100.0 * end));
        vec![
            name.into(),
            format!("{:.3}", quality.ece),
            quality
                .precision
                .map_or("no answers".into(), |share| print::with_interval(100.0 * share, interval)),
            format!("{:.1}", 100.0 * quality.coverage),
            format!("{:.1}", quality.f1),
            quality.has_answer_f1.map_or("-".into(), |f1| format!("{f1:.1}")),
            quality.unanswerable_answered.map_or("-".into(), |share| {
                format!("{:.0} of {}", share * summary.unanswerable as f64, summary.unanswerable)
            }),
        ]
    };
    let rows = [("before", summary.before), ("calibrated, held out", summary.held_out)].map(row);
    print::table(
        &[
            "",
            "calibration error",
            "precision % (95%)",
            "coverage %",
            "F1",
            "HasAns_f1",
            "unanswerable, answered",
        ],
        rows,
        1,
    )?;
    print::line(format!("Always abstaining would score F1 {:.1}.", summary.always_abstain_f1))
}
