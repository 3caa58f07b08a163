use std::path::PathBuf;

use truespan_data::formats::{Source, load_null_odds, load_predictions};

use super::flags::{Common, open_questions};
use super::{EVENTS, Ending, print};
use crate::{Error, LoadOptions, Result, Score, Scores, Selection};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, a published set's name, or - for standard input
    data: PathBuf,
    /// Files of {id: answer}, or of rows with id and prediction_text. Several are shards of one run
    #[arg(required = true)]
    predictions: Vec<PathBuf>,
    /// A file of {id: null odds}, to search for the best threshold. Repeat it for shards
    #[arg(long, alias = "na-prob-file", value_name = "FILE")]
    null_odds: Vec<PathBuf>,
    /// Null odds above this count as no answer [default: 1]
    #[arg(
        long,
        alias = "na-prob-thresh",
        value_name = "ODDS",
        allow_negative_numbers = true,
        value_parser = odds
    )]
    null_threshold: Option<f64>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    input: LoadOptions,
}

fn odds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|odds: &f64| !odds.is_nan()).ok_or("give a number")
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let set = open_questions(&arguments.data, &arguments.input)?;
    let options = arguments.input.limits_only();
    let sources = |paths: &[PathBuf]| {
        paths.iter().map(|path| Source::open(path, &options.limits)).collect::<Result<Vec<_>, _>>()
    };
    let predicted = load_predictions(&sources(&arguments.predictions)?, &options)?;
    let mut job = Score::new(predicted.answers);
    job.null_odds = predicted.null_odds;
    if !arguments.null_odds.is_empty() {
        job.null_odds = Some(load_null_odds(&sources(&arguments.null_odds)?, &options)?);
    }
    if arguments.null_threshold.is_some() && job.null_odds.is_none() {
        return Err(Error::usage(
            "--null-threshold needs --null-odds, or predictions with a no_answer_probability",
        ));
    }
    (job.null_threshold, job.selection) =
        (arguments.null_threshold.unwrap_or(job.null_threshold), arguments.selection);
    (job.seed, job.events) = (common.seed, EVENTS.clone());
    let scores = job.run_with(&set, Some(&crate::LocalReferee::new(&EVENTS)))?.scores;
    if common.json { print::json(&scores) } else { show(&scores) }?;
    Ok(Ending::Passed)
}

fn show(scores: &Scores) -> Result<()> {
    let rows = [
        (
            "plain mean over all rows",
            Some(scores.total),
            Some(scores.exact),
            Some(scores.f1),
            Some(scores.f1_ci),
        ),
        ("answerable (HasAns)", scores.has_answer_total, scores.has_answer_exact, scores.has_answer_f1, None),
        ("unanswerable (NoAns)", scores.no_answer_total, scores.no_answer_exact, scores.no_answer_f1, None),
        ("clean originals (orig)", None, scores.orig_exact_match, scores.orig_f1, scores.orig_f1_ci),
        ("worst case of each question (adv)", None, scores.adv_exact_match, scores.adv_f1, scores.adv_f1_ci),
    ];
    let cells = rows.into_iter().filter_map(|(name, count, exact, f1, interval)| {
        let interval = interval.map(|[low, high]: [f64; 2]| format!("{low:.1} to {high:.1}"));
        let count = count.map(|count: usize| count.to_string());
        Some(vec![
            name.into(),
            count.unwrap_or_default(),
            format!("{:.2}", exact?),
            format!("{:.2}", f1?),
            interval.unwrap_or_default(),
        ])
    });
    print::table(&["", "rows", "exact", "F1", "95% interval"], cells, 1)?;
    print::line(format!(
        "answer against no answer (AvNA): {:.2}; missing predictions: {}",
        scores.avna, scores.missing
    ))?;
    if let Some(floor) = scores.always_abstain_f1 {
        print::line(format!("always abstaining would score {floor:.2}"))?;
    }
    if let Some(language) = scores.mlqa_language {
        print::line(format!("exact and F1 follow MLQA's rules, for the language {language}"))?;
    }
    let mut rows = vec![print::shares("clean", scores.clean)];
    rows.extend(scores.attacked.map(|shares| print::shares("attacked", Some(shares))));
    print::line("")?;
    print::table(&print::shares_header("by truespan's judge, % (95%)"), rows, 1)?;
    scores.thresholds.as_ref().map_or(Ok(()), |found| {
        print::line(format!(
            "official search, tuned on these rows: exact {:.2} at {:.4}, F1 {:.2} at {:.4}\ntie-safe threshold: {:.4}; F1 on held-out passages {:.2}",
            found.best_exact, found.best_exact_thresh, found.best_f1, found.best_f1_thresh, found.safe_f1_thresh, found.held_out_f1
        ))
    })
}
