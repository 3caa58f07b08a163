//! Faults that lie between rows: repeated ids, opposite labels and lost originals.

use std::collections::{HashMap, HashSet};

use super::{Kind, Problem};
use crate::dataset::{DataSet, Example};

/// The rows whose very question and passage have the opposite label elsewhere in the set.
pub(super) fn contradictory_rows(set: &DataSet) -> impl Iterator<Item = usize> {
    contradictory_pairs(set).into_iter().flat_map(|(unanswered, answered)| [unanswered, answered])
}

fn contradictory_pairs(set: &DataSet) -> Vec<(usize, usize)> {
    // The loader shares equal passages, so an address stands for the text.
    fn key(example: &Example) -> (&str, *const u8) {
        (example.question.trim(), example.passage.as_ptr())
    }
    let rows = |answered: bool| {
        let labelled = set
            .examples
            .iter()
            .enumerate()
            .filter(|(_, example)| example.flaw.is_none() && !example.is_control());
        labelled.filter(move |(_, example)| example.answers.is_empty() != answered)
    };
    let unanswered: HashMap<_, _> = rows(false).map(|(row, example)| (key(example), row)).collect();
    rows(true).filter_map(|(row, example)| Some((*unanswered.get(&key(example))?, row))).collect()
}

pub(super) fn contradictions(set: &DataSet) -> Vec<Problem> {
    let problem = |(unanswered, answered): (usize, usize)| {
        let other = &set.examples[answered].id;
        let message = format!(
            "it has no answer, yet number {} (id {other:?}) answers the same question about the same passage",
            answered + 1
        );
        Problem::new(&set.examples[unanswered], Kind::ContradictoryLabel, message)
    };
    contradictory_pairs(set).into_iter().map(problem).collect()
}

pub(super) fn missing_originals(set: &DataSet) -> Vec<Problem> {
    if !set.has_variants() {
        return Vec::new();
    }
    let originals: HashSet<&str> =
        set.examples.iter().filter(|e| e.variant.is_none()).map(|e| e.id.as_str()).collect();
    let problem = |example: &Example| {
        let of = &example.variant.as_ref().filter(|variant| !originals.contains(variant.of.as_str()))?.of;
        Some(Problem::new(
            example,
            Kind::MissingOriginal,
            format!("variant_of is {of:?}, which is not an original question of the set"),
        ))
    };
    set.examples.iter().filter_map(problem).collect()
}

/// Gives each later row of a repeated id its own, unless variants depend on the id.
pub(super) fn repair_ids(set: &mut DataSet) -> Vec<Problem> {
    let mut first_rows: HashMap<&str, usize> = HashMap::with_capacity(set.examples.len());
    let mut repeats = Vec::new();
    for (row, example) in set.examples.iter().enumerate() {
        let first = *first_rows.entry(&example.id).or_insert(row);
        if first != row {
            repeats.push((first, row));
        }
    }
    let attacked: HashSet<&str> =
        set.examples.iter().filter_map(|e| Some(e.variant.as_ref()?.of.as_str())).collect();
    let (mut problems, mut renames) = (Vec::new(), Vec::new());
    for (first, row) in repeats {
        let example = &set.examples[row];
        let message = format!("{} and {} have this id", set.describe(first), set.describe(row));
        let mut problem = Problem::new(example, Kind::DuplicateId, message);
        let mut id = format!("{}_{}", example.id, row + 1);
        while first_rows.contains_key(id.as_str()) {
            id.push('_');
        }
        if !attacked.contains(example.id.as_str()) {
            problem.message += &format!("; the second can become {id:?}");
            problem = problem.fixable();
            renames.push((row, id));
        }
        problems.push(problem);
    }
    for (row, id) in renames {
        set.examples[row].id = id;
    }
    problems
}
