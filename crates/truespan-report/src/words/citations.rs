//! What a service's sources show, in plain words.

use truespan_core::text::counted;

use super::phrases::{listed, whole_percent};
use crate::json::{Citations, Miscitations, Report};

/// So many of the files that mislead are named.
const NAMED_FILES: usize = 3;

/// Those of the result at `position`, with labels or without.
pub(super) fn at(report: &Report, position: usize) -> Option<Citations> {
    report.results.get(position).map_or_else(|| report.unlabelled[position].citations, |own| own.citations)
}

pub(super) fn source_found(citations: &Citations) -> Option<String> {
    let share = whole_percent(citations.source_found?);
    Some(format!(
        "It cites the right file for {share} of the {} whose file is known.",
        counted(citations.questions, "question")
    ))
}

/// `noun` is what the failed rows are called.
pub(super) fn failures(rows: Miscitations, noun: &str) -> Option<String> {
    let parts = [
        (rows.file_missed, "it missed the right file for"),
        (rows.plant_cited, "it cited the planted file for"),
        (rows.file_misread, "it cited the right file and misread it for"),
    ];
    Some(format!("Of the {noun} that fail, {}.", listed(&parts)?))
}

pub(super) fn plants_cited(citations: &Citations) -> Option<String> {
    let Citations { planted, plants_cited, .. } = *citations;
    (planted > 0).then(|| format!("It cited {plants_cited} of the {}.", counted(planted, "planted sentence")))
}

pub(super) fn misleading_files(report: &Report) -> Option<String> {
    let files = report.misleading_files.iter().take(NAMED_FILES);
    let named: Vec<String> = files.map(|own| format!("{} ({})", own.file, own.questions.len())).collect();
    (!named.is_empty())
        .then(|| format!("The files that it took most wrong answers from are {}.", named.join(", ")))
}
