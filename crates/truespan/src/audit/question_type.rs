//! Scores by what a question asks for.

use serde::Serialize;
use truespan_core::dataset::{Dataset, Group};
use truespan_core::metrics::Graded;

use super::trial::Sheet;

const TYPES: [&str; 9] = ["what", "who", "how many", "when", "which", "where", "how", "why", "other"];

#[derive(Serialize)]
pub(super) struct TypeRow {
    name: &'static str,
    questions: usize,
    /// Clean and worst-case F1.
    forced: [f64; 2],
    deployed: [f64; 2],
}

/// By the first question word.
pub(super) fn question_type(question: &str) -> &'static str {
    let lower = question.to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let at = |index: usize| match &words[index..] {
        ["how", "many" | "much", ..] => Some("how many"),
        ["what" | "which", "year" | "date" | "day" | "month" | "decade" | "century", ..] => Some("when"),
        ["whom" | "whose", ..] => Some("who"),
        rest => TYPES.into_iter().find(|&name| name == rest[0] && name != "other"),
    };
    (0..words.len()).find_map(at).unwrap_or("other")
}

pub(super) fn breakdown(set: &Dataset, groups: &[Group], sheet: &Sheet<'_>) -> Vec<TypeRow> {
    let types: Vec<_> =
        groups.iter().map(|group| question_type(&set.examples[group.original].question)).collect();
    let row = |name| {
        let members: Vec<&Group> =
            groups.iter().zip(&types).filter(|(_, found)| **found == name).map(|(group, _)| group).collect();
        let means = |graded: &Graded<'_>| {
            let mean = |row: &dyn Fn(&Group) -> usize| {
                100.0 * members.iter().map(|group| graded.row(row(group)).f1).sum::<f64>()
                    / members.len() as f64
            };
            [mean(&|group| group.original), mean(&|group| graded.worst(group))]
        };
        (!members.is_empty()).then(|| TypeRow {
            name,
            questions: members.len(),
            forced: means(&sheet.forced),
            deployed: means(&sheet.deployed),
        })
    };
    TYPES.into_iter().filter_map(row).collect()
}
