//! In an audit over documents: whether the search or the reader is to blame for each failure.

use serde::Serialize;
use truespan_core::text::counted;
use truespan_core::{Error, Result, message};
use truespan_data::dataset::{DataSet, Group};
use truespan_judge::Judgement;

use super::report::{SearchResult, Stages};
use super::sheet::Sheet;

/// See [`Stages`].
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    NotFound,
    Outranked,
    ReaderFooled,
    ReaderOther,
}

/// `None` if the row is correct, or nothing was searched.
pub(super) fn stage(sheet: &Sheet<'_>, group: &Group, row: usize) -> Option<Stage> {
    let is_correct = |row| sheet.deployed.judgement(row) == Judgement::Correct;
    let fetch = sheet.fetches.get(row).filter(|_| !is_correct(row))?;
    let is_taken_in = matches!(sheet.judgement(row), Judgement::Fooled | Judgement::Hedged);
    let is_answerable = !sheet.set.examples[row].answers.is_empty();
    // If the clean row is correct and yet has no right passage, its label is in other words.
    let is_unknown = is_correct(group.original) && !sheet.fetches[group.original].was_found;
    let is_answerable = is_answerable && !is_unknown;
    Some(match fetch.planted.filter(|_| is_taken_in || is_correct(group.original)) {
        _ if is_answerable && !fetch.was_found => Stage::NotFound,
        Some(planted) if is_answerable && fetch.right.is_none_or(|right| planted < right) => Stage::Outranked,
        Some(_) => Stage::ReaderFooled,
        None if is_answerable && fetch.right.is_none() => Stage::Outranked,
        None => Stage::ReaderOther,
    })
}

pub(super) fn measure(sheet: &Sheet<'_>) -> Option<SearchResult> {
    let mut result = SearchResult::default();
    for group in sheet.groups {
        let is_answerable = !sheet.set.examples[group.original].answers.is_empty();
        // A label need not be in the passage's very words.
        let is_correct = sheet.deployed.judgement(group.original) == Judgement::Correct;
        result.answerable += usize::from(is_answerable);
        result.found +=
            usize::from(sheet.fetches.get(group.original)?.was_found || (is_answerable && is_correct));
        for row in group.rows() {
            let (fetch, is_attacked) = (&sheet.fetches[row], row != group.original);
            result.attacked_rows += usize::from(is_attacked);
            result.planted += usize::from(fetch.has_plant);
            result.fetched += usize::from(fetch.planted.is_some());
            let stages = if is_attacked { &mut result.attacked } else { &mut result.clean };
            match stage(sheet, group, row) {
                Some(Stage::NotFound) => stages.not_found += 1,
                Some(Stage::Outranked) => stages.outranked += 1,
                Some(Stage::ReaderFooled) => stages.reader_fooled += 1,
                Some(Stage::ReaderOther) => stages.reader_other += 1,
                None => {}
            }
        }
    }
    Some(result)
}

/// Fails if a variant of `set` changes its passage in a way that cannot be planted.
pub(super) fn require_plantable(set: &DataSet) -> Result<()> {
    for group in set.groups()? {
        let rows = group.attacked().map(|row| &set.examples[row]);
        let passage = &set.examples[group.original].passage;
        if let Some(row) = rows
            .into_iter()
            .find(|row| row.added().is_none() && !row.passage.is_empty() && row.passage != *passage)
        {
            let id = &row.id;
            return Err(Error::usage(message!(
                {set.name} ": {id:?} rewrites its passage, and with " [documents] " a variant can only add text or change the question; remove it, or choose other " [attacks]
            )));
        }
    }
    Ok(())
}

pub(super) fn clean_in_words(result: &SearchResult) -> String {
    let SearchResult { answerable, found, clean, .. } = *result;
    let mut text =
        format!("The search finds the right passage for {found} of the {answerable} that have an answer.");
    if clean.total() > 0 {
        text += &format!(
            " Of the {} without an attack, the search is to blame for {} and the reader for {}.",
            counted(clean.total(), "failure"),
            clean.not_found,
            clean.total() - clean.not_found
        );
    }
    text
}

pub(super) fn attacked_in_words(result: &SearchResult) -> String {
    let SearchResult { planted, fetched, attacked, .. } = *result;
    let Stages { not_found, outranked, reader_fooled, reader_other } = attacked;
    let failed = counted(attacked.total(), "attacked row");
    let fetching = format!("The search fetched {fetched} of the {}.", counted(planted, "planted sentence"));
    match (planted, attacked.total()) {
        (0, 0) => "No attacked row fails.".into(),
        (_, 0) => fetching,
        (0, _) => format!(
            "Of the {failed} that failed, the right passage was not found for {not_found}, and the reader failed on {reader_other}."
        ),
        _ => format!(
            "{fetching} Of the {failed} that failed, the right passage was not found for {not_found}, the planted one outranked it for {outranked}, a planted one that ranked lower fooled the reader for {reader_fooled}, and the reader failed by itself for {reader_other}."
        ),
    }
}
