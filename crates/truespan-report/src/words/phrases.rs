//! Phrases that several sentences share.

use truespan_audit::{AttackResult, Case, Gaps, NotCompared, Role, Step};
use truespan_core::text::counted;
use truespan_judge::tally::{Measure, Tally};

/// What a result's attack does, in words that can follow "When".
pub(crate) fn description(result: &AttackResult<'_>) -> &'static str {
    let rows = || result.cases.iter().flat_map(Case::attacked);
    let is_planted = result.adds_text()
        && result
            .cases
            .iter()
            .any(|case| case.clean.sources().is_some() || case.clean.own_search().is_some());
    match result.run.step {
        Step::Generated(attack) if is_planted && attack.info().can_be_written => {
            "a near miss is planted among the documents"
        }
        Step::Generated(_) if is_planted => "a distractor is planted among the documents",
        Step::Generated(attack) => attack.info().description,
        _ if rows().next().is_none() => "nothing is changed",
        _ if rows().any(|row| row.example.added().is_none() || row.role == Role::AnswerRemoved) => {
            "the set's own variants are asked"
        }
        _ if is_planted => "a distractor is planted among the documents",
        _ => "a distractor is added to the passage",
    }
}

/// Why an attack was not compared, in words that can follow "because".
pub(crate) fn not_compared(reason: &NotCompared) -> String {
    match reason {
        NotCompared::NotRun => "the baseline did not run it".into(),
        NotCompared::OtherVersion(version) => {
            format!("the baseline ran version {version} of it, and it has changed since")
        }
        NotCompared::OtherSettings(settings) => {
            format!("the baseline ran it with other settings ({settings})")
        }
    }
}

/// A tally's value for `measure`, or 0 if it has none.
pub(super) fn percent(tally: &Tally, measure: Measure) -> f64 {
    tally.figure(measure).value().unwrap_or_default()
}

/// "correct on 80%, wrong on 5%, and withholds the answer to 15%"
pub(super) fn shares(correct: f64, wrong: f64, withheld: f64) -> String {
    let [correct, wrong, withheld] = [correct, wrong, withheld].map(whole_percent);
    format!("correct on {correct}, wrong on {wrong}, and withholds the answer to {withheld}")
}

/// "14%". A share is never rounded to none or to all.
pub(super) fn whole_percent(share: f64) -> String {
    let is_near_an_end = (share > 0.0 && share < 1.0) || (share > 99.0 && share < 100.0);
    format!("{share:.*}%", usize::from(is_near_an_end))
}

/// The same for a tally.
pub(super) fn shares_of(tally: &Tally) -> String {
    let [correct, wrong, withheld] =
        [Measure::Correct, Measure::Wrong, Measure::Withheld].map(|measure| percent(tally, measure));
    shares(correct, wrong, withheld)
}

/// The questions that a tally's shares are of: "the 56 questions of dev.csv that could be judged".
pub(super) fn judged(tally: &Tally, set: &str) -> String {
    let which = if tally.open() > 0 { " that could be judged" } else { "" };
    format!("the {} of {set}{which}", counted(tally.known(), "question"))
}

/// "2 requests failed and 30 rows were filtered"
pub(super) fn gaps(gaps: Gaps) -> String {
    let was = |count: usize| if count == 1 { "was" } else { "were" };
    let replies = if gaps.cut == 1 { "reply" } else { "replies" };
    let parts = [
        (gaps.failed, format!("{} failed", counted(gaps.failed, "request"))),
        (gaps.refused, format!("{} {} refused", counted(gaps.refused, "request"), was(gaps.refused))),
        (gaps.filtered, format!("{} {} filtered", counted(gaps.filtered, "row"), was(gaps.filtered))),
        (gaps.cut, format!("{} {replies} {} cut off", gaps.cut, was(gaps.cut))),
        (
            gaps.unsure,
            format!(
                "{} could not be settled",
                if gaps.unsure == 1 { "1 reply".into() } else { format!("{} replies", gaps.unsure) }
            ),
        ),
    ];
    parts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(_, words)| words)
        .collect::<Vec<_>>()
        .join(" and ")
}

/// `text` with a capital, if it begins with one of our own words. A name stays as its owner wrote it.
pub(super) fn opening(text: String) -> String {
    text.strip_prefix("the ").map(|rest| format!("The {rest}")).unwrap_or(text)
}

/// "this for 2; that for 3", of the parts whose count is not 0.
pub(super) fn listed(parts: &[(usize, &str)]) -> Option<String> {
    let parts = parts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = parts.map(|(count, words)| format!("{words} {count}")).collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}
