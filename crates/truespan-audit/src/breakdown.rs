//! A result's questions in parts: by what they ask for, by their near misses' family, or by a column of the user's.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use truespan_core::questions::question_type;
use truespan_core::{Error, Result, message};
use truespan_data::dataset::{DataSet, Example};

use crate::case::Case;
use crate::measured::AttackResult;
use crate::trial::{Role, Row};

/// A column with more values than this names questions, and not kinds of them.
const MOST_VALUES: usize = 1000;
/// The column that holds an attacked row's family.
pub const FAMILY: &str = "family";

/// Each value with the cases that have it, the largest part first.
pub type Parts<'a> = Vec<(String, Vec<Case<'a>>)>;

/// Fails unless some set has each of `columns`.
pub(crate) fn check(columns: &[String], sets: &[&DataSet]) -> Result<()> {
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

/// By their value in a column, which is empty where they have none.
pub fn by_column<'a>(cases: &[Case<'a>], column: &str) -> Parts<'a> {
    by_value(cases, |row| row.column(column).unwrap_or_default())
}

/// By their question word.
pub fn by_type<'a>(cases: &[Case<'a>]) -> Parts<'a> {
    by_value(cases, |row| question_type(&row.question).into())
}

/// Each family's questions, with only that family's rows. A column that the clean row has too is not the attack's.
pub fn by_family<'a>(result: &AttackResult<'a>) -> Option<Parts<'a>> {
    // Where rows were spared, a family was mostly asked on the questions that the others had not broken.
    let cases = (!result.run.is_spared).then_some(&result.cases)?;
    let mut members: IndexMap<String, Vec<Case<'a>>> = IndexMap::new();
    for case in cases {
        let mut own: IndexMap<String, Vec<&Row>> = IndexMap::new();
        for row in case.attacked().filter(|row| row.role == Role::Attacked) {
            let family = row.example.column(FAMILY).filter(|family| !family.is_empty());
            let Some(family) =
                family.filter(|family| case.clean.example.column(FAMILY).as_ref() != Some(family))
            else {
                continue;
            };
            let is_its_twin = |other: &&&Row| {
                other
                    .example
                    .variant
                    .as_ref()
                    .is_some_and(|tie| tie.control_of.as_ref() == Some(&row.example.id))
            };
            own.entry(family.to_lowercase())
                .or_default()
                .extend([&row].into_iter().chain(case.rows.iter().filter(is_its_twin)));
        }
        for (family, rows) in own {
            members.entry(family).or_default().push(Case { rows, ..*case });
        }
    }
    (1..=MOST_VALUES).contains(&members.len()).then(|| largest_first(members.into_iter().collect()))
}

/// Values that differ only in letter case are one.
fn by_value<'a>(cases: &[Case<'a>], value_of: impl Fn(&Example) -> String) -> Parts<'a> {
    let mut members: IndexMap<String, (String, Vec<Case<'a>>)> = IndexMap::new();
    for case in cases {
        let value = value_of(&case.clean.example);
        members.entry(value.to_lowercase()).or_insert((value, Vec::new())).1.push(case.clone());
    }
    largest_first(members.into_values().collect())
}

fn largest_first(mut parts: Parts<'_>) -> Parts<'_> {
    parts.sort_by_key(|(_, cases)| std::cmp::Reverse(cases.len()));
    parts
}
