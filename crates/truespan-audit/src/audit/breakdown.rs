//! A result's questions in parts: by what they ask for, or by a column of the user's.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use truespan_core::questions::question_type;
use truespan_core::{Error, Result, message};
use truespan_data::dataset::{DataSet, Example, Group};

use super::report::{Breakdown, Part};
use super::sheet::Sheet;

/// A column with more values than this names questions, and not kinds of them.
const MOST_VALUES: usize = 1000;
const FAMILY: &str = "family";

/// Fails unless some set has each of `columns`.
pub(super) fn check(columns: &[String], sets: &[&DataSet]) -> Result<()> {
    let rows = || sets.iter().flat_map(|set| set.originals());
    for column in columns {
        let values: HashSet<String> = rows().filter_map(|row| row.column(column)).collect();
        if values.is_empty() {
            let mut known: IndexSet<&str> =
                rows().flat_map(|row| row.extra.iter()).map(|(name, _)| &**name).collect();
            known.extend(rows().any(|row| !row.title.is_empty()).then_some("title"));
            let known = if known.is_empty() { "none".into() } else { Vec::from_iter(known).join(", ") };
            return Err(Error::usage(
                message!("the data has no column {column:?} for " [by] "; those that it can take are: {known}"),
            ));
        } else if values.len() > MOST_VALUES {
            return Err(Error::usage(
                message!([by] " takes a column of at most {MOST_VALUES} values, and {column:?} has more"),
            ));
        }
    }
    Ok(())
}

pub(super) fn by_column(sheet: &Sheet<'_>, column: &str, seed: u64) -> Breakdown {
    Breakdown {
        column: column.into(),
        parts: parts(sheet, |row| row.column(column).unwrap_or_default(), seed),
    }
}

pub(super) fn by_type(sheet: &Sheet<'_>, seed: u64) -> Breakdown {
    Breakdown {
        column: "question type".into(),
        parts: parts(sheet, |row| question_type(&row.question).into(), seed),
    }
}

/// Each family's questions, with only that family's rows. A column that the original has too is not the attack's.
pub(super) fn by_family(sheet: &Sheet<'_>, seed: u64) -> Option<Breakdown> {
    let (rows, mut members) = (&sheet.set.examples, IndexMap::<String, Vec<Group>>::new());
    for group in sheet.groups {
        let mut own: IndexMap<String, Group> = IndexMap::new();
        for &row in &group.variants {
            let Some(family) = rows[row].column(FAMILY).filter(|family| !family.is_empty()) else { continue };
            if rows[group.original].column(FAMILY).as_ref() != Some(&family) {
                let part = own
                    .entry(family.to_lowercase())
                    .or_insert(Group { original: group.original, ..Group::default() });
                let is_its = |control: &&usize| {
                    rows[**control]
                        .variant
                        .as_ref()
                        .is_some_and(|tie| tie.control_of.as_ref() == Some(&rows[row].id))
                };
                part.variants.push(row);
                part.controls.extend(group.controls.iter().filter(is_its));
            }
        }
        own.into_iter().for_each(|(family, group)| members.entry(family).or_default().push(group));
    }
    let parts = scored(sheet, members, seed);
    (1..=MOST_VALUES).contains(&parts.len()).then(|| Breakdown { column: FAMILY.into(), parts })
}

/// The largest part comes first.
fn scored(
    sheet: &Sheet<'_>,
    members: impl IntoIterator<Item = (String, Vec<Group>)>,
    seed: u64,
) -> Vec<Part> {
    let part = |(value, groups): (String, Vec<Group>)| Part {
        value,
        questions: groups.len(),
        attacked: groups.iter().filter(|group| group.attacked().next().is_some()).count(),
        deployed: sheet.deployed.scores_of(&groups, true, seed),
    };
    let mut parts: Vec<Part> = members.into_iter().map(part).collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.questions));
    parts
}

/// Values that differ only in letter case are one.
fn parts(sheet: &Sheet<'_>, value_of: impl Fn(&Example) -> String, seed: u64) -> Vec<Part> {
    let mut members: IndexMap<String, (String, Vec<Group>)> = IndexMap::new();
    for group in sheet.groups {
        let value = value_of(&sheet.set.examples[group.original]);
        members.entry(value.to_lowercase()).or_insert((value, Vec::new())).1.push(group.clone());
    }
    scored(sheet, members.into_values(), seed)
}
