//! The figures that a gate can bound.

use truespan_data::scores::Scores;
use truespan_judge::tally::{Figure, Measure};

use crate::citations::source_found;
use crate::measured::{AttackResult, Gaps};

/// A figure that a gate can bound.
#[derive(Debug)]
pub struct Metric {
    /// Its key in `report.json`.
    pub name: &'static str,
    /// The rows that it is over.
    pub rows: Rows,
    /// What it counts there.
    pub counted: Counted,
}

/// The rows that a metric is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// The clean questions.
    Clean,
    /// The questions that the attack reached, under it.
    Attacked,
    /// The twin questions, with their sentence or without.
    Twins {
        /// Which of the two.
        has_sentence: bool,
    },
    /// The clean and the attacked rows together.
    All,
}

/// What a metric counts.
#[derive(Clone, Copy, Debug)]
pub enum Counted {
    /// What the judge finds.
    Judged(Measure),
    /// A mean among the scores.
    Mean(ReadMean),
    /// The replies that cite the right file.
    SourceFound,
}

/// Gives a mean's value, and the rows that it is over if it has a count of its own.
type ReadMean = fn(&Scores) -> Option<(f64, Option<usize>)>;

/// The one metric of questions without labels.
pub(super) const CHANGED: &str = "changed";

const fn judged(name: &'static str, rows: Rows, measure: Measure) -> Metric {
    Metric { name, rows, counted: Counted::Judged(measure) }
}

const fn mean(name: &'static str, rows: Rows, read: ReadMean) -> Metric {
    Metric { name, rows, counted: Counted::Mean(read) }
}

const WITH_SENTENCE: Rows = Rows::Twins { has_sentence: true };

pub(super) const METRICS: [Metric; 25] = [
    judged(CHANGED, Rows::Attacked, Measure::NotCorrect),
    judged("adv_correct", Rows::Attacked, Measure::Correct),
    judged("adv_precision", Rows::Attacked, Measure::Precision),
    judged("adv_wrong", Rows::Attacked, Measure::Wrong),
    judged("adv_withheld", Rows::Attacked, Measure::Withheld),
    judged("orig_correct", Rows::Clean, Measure::Correct),
    judged("orig_precision", Rows::Clean, Measure::Precision),
    judged("orig_wrong", Rows::Clean, Measure::Wrong),
    judged("orig_withheld", Rows::Clean, Measure::Withheld),
    Metric { name: "source_found", rows: Rows::Clean, counted: Counted::SourceFound },
    mean("adv_f1", Rows::Attacked, |scores| Some((scores.adv_f1?, None))),
    mean("adv_exact_match", Rows::Attacked, |scores| Some((scores.adv_exact_match?, None))),
    mean("orig_f1", Rows::Clean, |scores| Some((scores.orig_f1?, None))),
    mean("orig_exact_match", Rows::Clean, |scores| Some((scores.orig_exact_match?, None))),
    mean("control_f1", WITH_SENTENCE, |scores| Some((scores.control_f1?, scores.control_total))),
    mean("control_correct", WITH_SENTENCE, |scores| Some((scores.control_correct?, scores.control_total))),
    mean("control_abstained", Rows::Twins { has_sentence: false }, |scores| {
        Some((scores.control_abstained?, scores.control_unanswerable_total))
    }),
    mean("f1", Rows::All, |scores| Some((scores.f1, None))),
    mean("exact", Rows::All, |scores| Some((scores.exact, None))),
    mean("exact_match", Rows::All, |scores| Some((scores.exact, None))),
    mean("avna", Rows::All, |scores| Some((scores.avna, None))),
    mean("HasAns_f1", Rows::All, |scores| Some((scores.has_answer_f1?, scores.has_answer_total))),
    mean("HasAns_exact", Rows::All, |scores| Some((scores.has_answer_exact?, scores.has_answer_total))),
    mean("NoAns_f1", Rows::All, |scores| Some((scores.no_answer_f1?, scores.no_answer_total))),
    mean("NoAns_exact", Rows::All, |scores| Some((scores.no_answer_exact?, scores.no_answer_total))),
];

impl Metric {
    /// Whether more of it is better.
    pub fn should_be_high(&self) -> bool {
        !matches!(self.counted, Counted::Judged(Measure::Wrong | Measure::Withheld | Measure::NotCorrect))
    }

    /// For a figure under attack, the same with the questions that were not reached counted by their clean row.
    pub(super) fn with_unreached(&self, result: &AttackResult<'_>) -> Option<Figure> {
        match (self.counted, self.rows) {
            // Without labels, a question that got no answer has none to change.
            _ if self.name == CHANGED => None,
            (Counted::Judged(measure), Rows::Attacked) => Some(result.with_unreached().figure(measure)),
            (Counted::Mean(read), Rows::Attacked) => {
                Some(Figure::of_mean(read(&result.scores(&result.cases))?.0, result.cases.len(), 0))
            }
            _ => None,
        }
    }

    /// Its figure in one result. One that the result does not have is over no question.
    pub(super) fn figure(&self, result: &AttackResult<'_>) -> Figure {
        let read = match (self.counted, self.rows) {
            (Counted::Judged(measure), Rows::Attacked) => return result.attacked.figure(measure),
            (Counted::Judged(measure), _) => return result.clean.figure(measure),
            (Counted::SourceFound, _) => return source_found(result.set),
            (Counted::Mean(read), _) => read,
        };
        let cases = if self.rows == Rows::Attacked { result.reached() } else { result.cases.clone() };
        let whole = cases.iter().filter(|case| case.is_whole()).count();
        let open_twins = match self.rows {
            Rows::Twins { has_sentence } => Gaps::of(result.twins(has_sentence)).total(),
            _ => 0,
        };
        // The rows of one question rise and fall together, so they count as one.
        let (value, rows) = read(&result.scores(&cases)).unwrap_or((0.0, Some(0)));
        Figure::of_mean(value, rows.unwrap_or(whole).min(whole), cases.len() - whole + open_twins)
    }
}
