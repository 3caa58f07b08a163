use std::path::PathBuf;

use truespan_core::formats::{LoadOptions, Source, load_null_odds, load_predictions};
use truespan_core::metrics::{Graded, Scores};

use super::flags::{Common, DataFlags, Selection};
use super::{Ending, STATUS, print};
use crate::error::OrError;
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, a published set's name, or - for standard input
    data: PathBuf,
    /// Files of {id: answer}. Several are shards of one run
    #[arg(required = true)]
    predictions: Vec<PathBuf>,
    /// A file of {id: null odds}, to search for the best threshold. Repeat it for shards
    #[arg(long, alias = "na-prob-file", value_name = "FILE")]
    null_odds: Vec<PathBuf>,
    /// Null odds above this count as no answer
    #[arg(
        long,
        alias = "na-prob-thresh",
        value_name = "ODDS",
        default_value_t = 1.0,
        allow_negative_numbers = true,
        value_parser = odds,
        requires = "null_odds"
    )]
    null_threshold: f64,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    input: DataFlags,
}

fn odds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|odds: &f64| !odds.is_nan()).ok_or("give a number")
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let mut set = arguments.input.open(&arguments.data)?;
    let has_variants = set.has_variants();
    arguments.selection.apply(&mut set)?;
    let groups = set.require_labels().and(set.groups()).or_error()?;
    crate::data::doubts(&set).iter().for_each(|doubt| STATUS.warn(doubt));
    // --encoding speaks of the data. Predictions are JSON, which is Unicode.
    let options = LoadOptions { encoding: Default::default(), ..arguments.input.options() };
    let open = |paths: &[PathBuf]| {
        paths.iter().map(|path| Source::open(path, &options.limits)).collect::<Result<Vec<_>, _>>().or_error()
    };
    let predictions = load_predictions(&open(&arguments.predictions)?, &options).or_error()?;

    let answers = set.examples.iter().map(|example| predictions.get(&example.id).map(String::as_str));
    let mut graded = Graded::new(&set, &groups, answers.collect());
    let mut thresholds = None;
    if !arguments.null_odds.is_empty() {
        let odds = load_null_odds(&open(&arguments.null_odds)?, &options).or_error()?;
        thresholds = Some(
            graded.apply_null_odds(&odds, arguments.null_threshold).map_err(|id| Error::no_null_odds(&id))?,
        );
    }
    let mut scores = graded.scores(has_variants, common.seed);
    scores.thresholds = thresholds;

    if let Some(example) = set.examples.iter().find(|example| !predictions.contains_key(&example.id)) {
        STATUS.warn(format!(
            "{} of {} rows have no prediction and score 0, such as {:?}",
            scores.missing, scores.total, example.id
        ));
    }
    if let Some(found) =
        scores.thresholds.as_ref().filter(|found| found.best_f1 - found.f1_at_best_thresh > 1e-9)
    {
        let why = if found.best_f1 - found.safe_f1 > 1e-9 {
            "no threshold reaches it, because the official search splits tied odds"
        } else {
            "its threshold does not reach it"
        };
        STATUS.warn(format!(
            "best_f1 is the official {:.2}, but {why}: {} gives {:.2}, and the tie-safe threshold {} gives {:.2}",
            found.best_f1, found.best_f1_thresh, found.f1_at_best_thresh, found.safe_f1_thresh, found.safe_f1
        ));
    }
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
    scores.thresholds.as_ref().map_or(Ok(()), |found| {
        print::line(format!(
            "official search, tuned on these rows: exact {:.2} at {:.4}, F1 {:.2} at {:.4}\ntie-safe threshold: {:.4}; F1 on held-out passages {:.2}",
            found.best_exact, found.best_exact_thresh, found.best_f1, found.best_f1_thresh, found.safe_f1_thresh, found.held_out_f1
        ))
    })
}
