//! Putting rows to a system, many at a time, and judging its replies.

use truespan_core::Result;
use truespan_judge::Judgement;
use truespan_system::{Ask, System};

use crate::drafting::Unasked;
use crate::judging::Judging;
use crate::trial::{Row, Trial, probe};

/// A system, with what settles its replies.
pub(crate) struct Examiner<'a> {
    pub system: &'a dyn System,
    pub judging: &'a Judging<'a>,
}

impl Examiner<'_> {
    /// A trial for each list of rows.
    pub fn ask(&self, drafts: Vec<Vec<Unasked>>) -> Result<Vec<Trial>> {
        let sizes: Vec<usize> = drafts.iter().map(Vec::len).collect();
        let mut rows = self.rows(drafts.into_iter().flatten().collect(), Ask::FIRST)?.into_iter();
        Ok(sizes.into_iter().map(|size| Trial { rows: rows.by_ref().take(size).collect() }).collect())
    }

    /// What the judge makes of another reply to each of `rows`.
    pub fn ask_again(&self, rows: &[&Row], ask: Ask) -> Result<Vec<Option<Judgement>>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let again =
            rows.iter().map(|row| Unasked { example: row.example.clone(), step: row.step, role: row.role });
        Ok(self.rows(again.collect(), ask)?.into_iter().map(|row| row.judgement).collect())
    }

    fn rows(&self, unasked: Vec<Unasked>, ask: Ask) -> Result<Vec<Row>> {
        let probes: Vec<_> =
            unasked.iter().map(|row| probe(&row.example, self.system.has_documents())).collect();
        let replies = self.system.respond(&probes, ask)?;
        let row = |(Unasked { example, step, role }, reply)| Row::new(example, step, role, reply);
        let mut rows: Vec<Row> = unasked.into_iter().zip(replies).map(row).collect();
        self.judging.settle(rows.iter_mut())?;
        Ok(rows)
    }
}
