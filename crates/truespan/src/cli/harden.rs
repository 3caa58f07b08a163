use std::path::PathBuf;

use super::flags::{Common, DocumentFlags, open};
use super::train::TrainingFlags;
use super::{EVENTS, Ending, print};
use crate::{Harden, Measure, Method, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, published sets' names, or - for standard input [default: squad-train squad2-train]
    data: Vec<PathBuf>,
    /// One or both, with a comma between
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, default_value = "distractors")]
    method: Vec<Method>,
    /// The most time for training and the closing audit together [default: the run ends by its steps]
    #[arg(long, value_name = "N")]
    minutes: Option<f64>,
    /// Judge the result on these questions, and hold none of the data out for that
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Mix in this file's questions, or none. Can be repeated [default: SQuAD's, beside little data and no --documents]
    #[arg(long, value_name = "FILE")]
    general: Vec<PathBuf>,
    /// A stronger model with the same vocabulary, to learn from in place of the original
    #[arg(long, value_name = "M")]
    teacher: Option<String>,
    /// A chat model that writes the near misses, in any language. It is sent your passages
    #[arg(long, value_name = "openai:NAME")]
    writer: Option<String>,
    #[command(flatten)]
    documents: DocumentFlags,
    #[command(flatten)]
    training: TrainingFlags,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let mut job = Harden::new(arguments.training.options(common)?);
    (job.methods, job.minutes) = (arguments.method.clone(), arguments.minutes);
    (job.teacher, job.writer) = (arguments.teacher.clone(), arguments.writer.clone());
    let general = arguments
        .general
        .iter()
        .filter(|path| path.is_file() || !path.as_os_str().eq_ignore_ascii_case("none"));
    job.general = (!arguments.general.is_empty()).then(|| general.cloned().collect());
    let (documents, input) = (arguments.documents.find()?, arguments.documents.input(&job.options.input));
    job.test = arguments.test.as_ref().map(|path| open(path, &input)).transpose()?;
    let sets: Vec<_> = arguments.data.iter().map(|path| open(path, &input)).collect::<Result<_>>()?;
    let hardened = match &documents {
        Some(documents) => job.run_over(documents, &sets),
        None => job.run(&sets),
    }?;
    if common.json {
        print::json(&hardened)?;
    } else {
        print::line(&hardened.headline)?;
        hardened.verdict.iter().try_for_each(print::line)?;
        print::line("")?;
        print::table(
            &Measure::HEADER,
            hardened.measures.iter().chain(&hardened.wrong_answers).map(Measure::cells),
            1,
        )?;
    }
    let crate::TrainingSummary { out, records, .. } = &hardened.training;
    EVENTS.note(format!("wrote the model to {out}, and the comparison to {records}/audit/report.html"));
    Ok(Ending::Passed)
}
