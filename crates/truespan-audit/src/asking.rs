//! Putting rows to a system, many at a time.

use truespan_core::Result;
use truespan_judge::Judgement;
use truespan_system::{Ask, System};

use crate::drafting::Unasked;
use crate::trial::{Row, Trial, judged, probe};

/// A trial for each list of rows.
pub(crate) fn ask(system: &dyn System, drafts: Vec<Vec<Unasked>>) -> Result<Vec<Trial>> {
    let probes: Vec<_> =
        drafts.iter().flatten().map(|row| probe(&row.example, system.has_documents())).collect();
    let mut replies = system.respond(&probes, Ask::FIRST)?.into_iter();
    let mut trials = Vec::with_capacity(drafts.len());
    for draft in drafts {
        let row = |(Unasked { example, step, role }, reply)| Row::new(example, step, role, reply);
        trials.push(Trial { rows: draft.into_iter().zip(replies.by_ref()).map(row).collect() });
    }
    Ok(trials)
}

/// What the judge makes of another reply to each of `rows`.
pub(crate) fn ask_again(system: &dyn System, rows: &[&Row], ask: Ask) -> Result<Vec<Option<Judgement>>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let probes: Vec<_> = rows.iter().map(|row| probe(&row.example, system.has_documents())).collect();
    let replies = system.respond(&probes, ask)?;
    Ok(rows.iter().zip(&replies).map(|(row, reply)| judged(&row.example, reply)).collect())
}
