//! Putting rows to a system, many at a time, and judging its replies.

use std::collections::HashSet;

use truespan_core::Result;
use truespan_judge::Judgement;
use truespan_judge::metrics::{Language, Rules};
use truespan_system::{Ask, System};

use crate::drafting::Unasked;
use crate::judging::Judging;
use crate::step::Step;
use crate::trial::{Role, Row, Trial, probe};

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

    /// The same without twins, and with an attack's rows asked one after another until one has done the most harm.
    pub fn ask_sparingly(
        &self,
        mut left: Vec<Vec<Unasked>>,
        steps: &[Step],
        language: Language,
    ) -> Result<Vec<Trial>> {
        let mut trials = vec![Trial { rows: Vec::new() }; left.len()];
        left.iter_mut().for_each(|rows| rows.retain(|row| row.role != Role::Twin));
        while left.iter().any(|rows| !rows.is_empty()) {
            let next_of_each_attack = |rows: &mut Vec<Unasked>| {
                let mut seen = HashSet::new();
                rows.extract_if(.., |row| seen.insert(row.step)).collect::<Vec<_>>()
            };
            let asked = self.ask(left.iter_mut().map(next_of_each_attack).collect())?;
            for ((trial, left), asked) in trials.iter_mut().zip(&mut left).zip(asked) {
                for row in asked.rows {
                    if row.step.is_some_and(|step| is_worst(&row, steps[step], language)) {
                        left.retain(|own| own.step != row.step || own.role != Role::Attacked);
                    }
                    trial.rows.push(row);
                }
            }
        }
        trials.iter_mut().for_each(|trial| trial.rows.sort_by_key(|row| row.step));
        Ok(trials)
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

/// Whether no other row of the attack could make the question's outcome or its F1 worse. A wrong reply in free text can
/// be chance, unless it was misled. Under `siblings` it also matters whether the wrong answer is a sibling's.
fn is_worst(row: &Row, step: Step, language: Language) -> bool {
    let is_wrong_span = row.judgement.is_some_and(Judgement::is_wrong)
        && row.response().is_some_and(|response| response.scored.is_some());
    row.role == Role::Attacked
        && (row.is_misled() || (is_wrong_span && !step.asks_siblings()))
        && Rules::Squad2.compare(language, row.words(), row.example.golds()).f1 == 0.0
}
