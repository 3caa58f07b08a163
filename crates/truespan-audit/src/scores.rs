//! The official scores of some cases, beside the judge's shares.

use truespan_data::scores::{GradedQuestion, GradedRow, Scores, Scoring};
use truespan_judge::tally::{Outcome, Tally};

use crate::case::{Abstaining, Case, Counting};

/// The scores in service. Their shares are the very figures that gates and the verdict read.
pub fn in_service(cases: &[Case<'_>], scoring: Scoring, counting: Counting) -> Scores {
    let attacked = Case::attacked_tally(cases, counting);
    scoring.scores(
        &graded(cases, scoring, Abstaining::AsInService),
        &Case::clean_tally(cases),
        Some(&attacked),
    )
}

/// The scores if the system abstained otherwise.
pub fn if_abstaining(cases: &[Case<'_>], scoring: Scoring, abstaining: Abstaining) -> Scores {
    let questions = graded(cases, scoring, abstaining);
    let tally = |deciding: fn(&GradedQuestion) -> Option<&GradedRow>| -> Tally {
        let outcome = |row: &GradedRow| Outcome {
            judgement: row.judgement,
            is_open: false,
            is_answerable: row.is_answerable,
        };
        questions.iter().filter_map(deciding).map(outcome).enumerate().collect()
    };
    let attacked =
        tally(|question| question.rows().skip(1).min_by_key(|row| std::cmp::Reverse(row.judgement)));
    scoring.scores(&questions, &tally(|question| Some(&question.clean)), Some(&attacked))
}

/// Leaving out only the row that has no judgement would flatter its question's worst case.
fn graded(cases: &[Case<'_>], scoring: Scoring, abstaining: Abstaining) -> Vec<GradedQuestion> {
    cases.iter().filter(|case| case.is_whole()).map(|case| case.graded(scoring, abstaining)).collect()
}
