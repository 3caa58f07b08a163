//! Scores by what a question asks for.

use serde::Serialize;
use truespan_core::questions::{TYPES, question_type};
use truespan_data::dataset::{DataSet, Group};
use truespan_data::scores::Graded;

use super::attacked_rows::Sheet;

#[derive(Serialize)]
pub(super) struct TypeRow {
    name: &'static str,
    questions: usize,
    /// Clean and worst-case F1.
    forced: [f64; 2],
    deployed: [f64; 2],
}

pub(super) fn breakdown(set: &DataSet, groups: &[Group], sheet: &Sheet<'_>) -> Vec<TypeRow> {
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
