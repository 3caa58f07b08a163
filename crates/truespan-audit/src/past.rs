//! A baseline's trials, each beside the audit's own trial of the same question.

use truespan_model::ModelRecord;

use crate::measured::Measured;
use crate::trial::Trial;

/// What a baseline did.
pub struct Past {
    /// What it is.
    pub record: ModelRecord,
    /// Whether it has scores to be forced by.
    pub has_scores: bool,
    /// Whether its failures were told from chance, or it has no chance in it.
    pub allows_for_chance: bool,
    /// One for each of the audit's sets.
    pub sets: Vec<PastSet>,
    /// How many of its questions the audit did not ask.
    pub unasked: usize,
    /// Its attacks that the audit did not run.
    pub attacks_not_run: Vec<String>,
}

/// What a baseline did on one set.
pub struct PastSet {
    /// For each of the audit's questions, the baseline's trial of it, if it has one.
    pub trials: Vec<Option<Trial>>,
    /// For each of the audit's attacks, why it cannot be compared, if it cannot.
    pub not_compared: Vec<Option<NotCompared>>,
    /// The requests that failed in this run, and that another can retry.
    pub failed: usize,
}

/// Why a stored audit's rows under an attack say nothing of today's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotCompared {
    /// It did not run that attack.
    NotRun,
    /// It ran the attack at this other version.
    OtherVersion(u32),
    /// It ran the attack with these other settings.
    OtherSettings(String),
}

impl From<Measured> for Past {
    /// A model that met the audit's own rows.
    fn from(measured: Measured) -> Self {
        let mut failed = vec![0; measured.sets.len()];
        for result in measured.results() {
            failed[result.set_number] = failed[result.set_number].max(result.gaps().failed);
        }
        let allows_for_chance = measured.allows_for_chance();
        let mut sets = Vec::new();
        for (set, failed) in measured.sets.into_iter().zip(failed) {
            let not_compared = vec![None; set.attacks.len()];
            sets.push(PastSet { trials: set.trials.into_iter().map(Some).collect(), not_compared, failed });
        }
        let (record, has_scores) = (measured.record, !measured.is_free_text);
        Self { record, has_scores, allows_for_chance, sets, unasked: 0, attacks_not_run: Vec::new() }
    }
}
