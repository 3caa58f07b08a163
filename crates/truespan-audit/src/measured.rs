//! One system's trials, and the tallies of them.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use truespan_attack::Unreached;
use truespan_core::Message;
use truespan_data::scores::{Scores, Scoring};
use truespan_judge::metrics::{Rules, Share};
use truespan_judge::tally::{Measure, Tally};
use truespan_model::ModelRecord;
use truespan_system::NoResponse;

use crate::attack::{Shortfall, Written};
use crate::case::{Case, Counting, outcome_of};
use crate::scores;
use crate::step::Step;
use crate::trial::{Role, Row, Trial};

/// A figure on fewer questions than this counts only if its whole interval says the same.
pub const ENOUGH_QUESTIONS: usize = 20;
/// A system that is correct on less of the clean questions than this fails without any attack.
pub const LEAST_CLEAN_CORRECT: f64 = 50.0;

/// What a reply is held against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// The set's right answers.
    Labels,
    /// The system's own answer to the clean question. A figure then says how often that changed.
    OwnAnswers,
}

/// All that was asked of one system.
pub struct Measured {
    /// What it is.
    pub record: ModelRecord,
    /// What its replies are held against.
    pub reference: Reference,
    /// Whether it replies in its own words, and so has no scores.
    pub is_free_text: bool,
    /// Set if it gives the same answers whatever passage it is sent.
    pub ignored_passage: Option<IgnoredPassage>,
    /// Set if attacks were left out, because they would have had to be planted in a service's store.
    pub unplanted: Option<Unplanted>,
    /// For a service with its own documents: those that drew wrong answers, the worst first.
    pub misleading_files: Vec<MisleadingFile>,
    /// Its trials.
    pub sets: Vec<SetTrials>,
}

/// The attacks that were not planted.
#[derive(Clone, Debug)]
pub struct Unplanted {
    /// Their names.
    pub attacks: Vec<&'static str>,
    /// If they were meant to be: why the canary did not come back.
    pub lost_canary: Option<Message>,
}

/// A file of the user's, from which a service answered questions that it does not answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MisleadingFile {
    /// Its name.
    pub file: String,
    /// The ids of those questions.
    pub questions: Vec<String>,
}

/// What came of sending some questions with a passage that lacks their answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IgnoredPassage {
    /// How many were sent.
    pub asked: usize,
    /// Those that got their right answer all the same.
    pub unchanged: usize,
}

/// One set's trials.
#[derive(Clone)]
pub struct SetTrials {
    /// Its path or name.
    pub name: String,
    /// The hash of its file.
    pub sha256: String,
    /// Its attacks.
    pub attacks: Vec<AttackRun>,
    /// One for each question that was asked.
    pub trials: Vec<Trial>,
    /// What came of asking some clean questions twice.
    pub chance: Option<Chance>,
    /// Over documents: the ids of the questions whose answer no passage holds.
    pub not_in_documents: HashSet<String>,
}

/// One attack, as it was made on one set.
#[derive(Clone)]
pub struct AttackRun {
    /// Which it is.
    pub step: Step,
    /// The choices that shape its rows. Two runs compare only if these are the same.
    pub settings: String,
    /// How its rows are scored.
    pub scoring: Scoring,
    /// What it could not do.
    pub shortfall: Shortfall,
    /// Whether a question's rows were asked only until its worst case was known, and without their twins.
    pub is_spared: bool,
    /// The questions that it left alone, by the reason.
    pub unreached: Unreached,
    /// If a chat model wrote its sentences, how many were kept.
    pub written: Option<Written>,
}

/// How often a system's reply to one and the same clean question differs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chance {
    /// The questions that were asked twice.
    pub questions: usize,
    /// The share of the set that is correct only once in two times.
    pub differed: Share,
    /// How often a reply fails where the other one is right, from 0 to 1.
    pub rate: f64,
}

/// The rows that have no judgement, by the cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gaps {
    /// Requests that another run can retry.
    pub failed: usize,
    /// Requests that were refused for good.
    pub refused: usize,
    /// Rows that a content filter held back.
    pub filtered: usize,
    /// Replies that were cut off before they gave the right answer.
    pub cut: usize,
    /// Replies that the judge is unsure of.
    pub unsure: usize,
}

impl Gaps {
    /// Those among `rows`.
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let mut gaps = Self::default();
        for row in rows.into_iter().filter(|row| row.judgement.is_none()) {
            match row.reply {
                Err(NoResponse::Failed(_)) => gaps.failed += 1,
                Err(NoResponse::Refused(_)) => gaps.refused += 1,
                Err(NoResponse::Filtered) => gaps.filtered += 1,
                Ok(_) if row.is_cut() => gaps.cut += 1,
                Ok(_) => gaps.unsure += 1,
            }
        }
        gaps
    }

    /// All of them.
    pub fn total(self) -> usize {
        self.missing() + self.unsure
    }

    /// Those that have no whole reply.
    pub fn missing(self) -> usize {
        self.failed + self.refused + self.filtered + self.cut
    }
}

impl Measured {
    /// One result for each set and attack.
    pub fn results(&self) -> Vec<AttackResult<'_>> {
        let mut results = Vec::new();
        for (set_number, set) in self.sets.iter().enumerate() {
            results.extend((0..set.attacks.len()).map(|step| AttackResult::new(set, set_number, step)));
        }
        results
    }

    /// Why attacks that were meant to be planted were not, if that is so.
    pub fn lost_canary(&self) -> Option<&Message> {
        self.unplanted.as_ref()?.lost_canary.as_ref()
    }

    /// Whether a clean question that was asked twice was correct only once.
    pub fn is_inconsistent(&self) -> bool {
        self.sets.iter().filter_map(|set| set.chance).any(|chance| chance.differed.value > 0.0)
    }

    /// Whether its failures were told from chance, or it has no chance in it.
    pub fn allows_for_chance(&self) -> bool {
        !self.is_free_text || self.sets.iter().any(|set| set.chance.is_some())
    }

    /// The number of a set's first question, if the sets' questions are numbered on from one another.
    pub(crate) fn first_number(&self, set: usize) -> usize {
        self.sets[..set].iter().map(|set| set.trials.len()).sum()
    }

    /// Every row of every trial.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.sets.iter().flat_map(|set| &set.trials).flat_map(|trial| &trial.rows)
    }
}

impl AttackRun {
    /// Takes in the same attack on further questions.
    fn extend(&mut self, further: Self) {
        self.shortfall.add(further.shortfall);
        self.is_spared |= further.is_spared;
        if further.scoring.rules == Rules::Squad2 {
            self.scoring.rules = Rules::Squad2;
        }
        for (reason, ids) in further.unreached {
            self.unreached.entry(reason).or_default().extend(ids);
        }
        if let Some((written, further)) = self.written.as_mut().zip(further.written) {
            written.asked += further.asked;
            written.kept += further.kept;
        }
    }
}

impl SetTrials {
    /// Takes in further questions of the same set.
    pub(crate) fn extend(&mut self, further: Self) {
        self.trials.extend(further.trials);
        self.attacks.iter_mut().zip(further.attacks).for_each(|(run, further)| run.extend(further));
    }

    /// Its clean rows.
    pub fn clean(&self) -> Tally {
        self.trials.iter().map(|trial| outcome_of(trial.clean())).enumerate().collect()
    }
}

/// One set under one attack.
pub struct AttackResult<'a> {
    /// The set.
    pub set: &'a SetTrials,
    /// Its position in the audit.
    pub set_number: usize,
    /// The attack's position among the set's.
    pub step: usize,
    /// The attack.
    pub run: &'a AttackRun,
    /// One for each question.
    pub cases: Vec<Case<'a>>,
    /// Every question, without the attack.
    pub clean: Tally,
    /// The questions that the attack reached, under it.
    pub attacked: Tally,
}

impl<'a> AttackResult<'a> {
    fn new(set: &'a SetTrials, set_number: usize, step: usize) -> Self {
        let cases: Vec<_> =
            set.trials.iter().enumerate().map(|(at, trial)| Case::of(at, trial, step)).collect();
        let attacked = Case::attacked_tally(&cases, Counting::AllowingForChance);
        Self { set, set_number, step, run: &set.attacks[step], cases, clean: set.clean(), attacked }
    }

    /// The questions that the attack reached.
    pub fn reached(&self) -> Vec<Case<'a>> {
        self.cases.iter().filter(|case| case.is_attacked()).cloned().collect()
    }

    /// Every question: under the attack if that reached it, and else by its clean row.
    pub(crate) fn with_unreached(&self) -> Tally {
        let outcome = |case: &Case<'_>| {
            (case.number, case.outcome(Counting::AllowingForChance).unwrap_or(outcome_of(case.clean)))
        };
        self.cases.iter().map(outcome).collect()
    }

    /// How many the attack reached.
    pub fn reach(&self) -> usize {
        self.attacked.known() + self.attacked.open()
    }

    /// Whether the attack reached some questions, and under half of them. A question with no sibling leaves nothing untested.
    pub fn is_thin(&self) -> bool {
        self.reach() > 0 && 2 * self.reach() < self.cases.len() && !self.run.step.asks_siblings()
    }

    /// Under `siblings`: the share of the judged questions on which it gave another sibling's value, from 0 to 100.
    pub fn confused(&self) -> Option<f64> {
        let is_confused =
            |case: &&Case<'_>| case.deciding(Counting::AllowingForChance).is_some_and(Row::is_misled);
        let count = self.cases.iter().filter(is_confused).count();
        (self.run.step.asks_siblings() && self.attacked.known() > 0)
            .then(|| 100.0 * count as f64 / self.attacked.known() as f64)
    }

    /// The scores in service of some of its cases.
    pub fn scores(&self, cases: &[Case<'_>]) -> Scores {
        scores::in_service(cases, self.run.scoring, Counting::AllowingForChance)
    }

    /// Its clean and attacked rows that have no judgement, and its search's failed requests.
    pub fn gaps(&self) -> Gaps {
        let gaps = Gaps::of(self.cases.iter().flat_map(|case| case.rows.iter().copied().chain([case.clean])));
        Gaps { failed: gaps.failed + self.run.shortfall.failed_queries, ..gaps }
    }

    /// Whether the attack works by text that is added to the passage, or planted.
    pub fn adds_text(&self) -> bool {
        self.cases.iter().flat_map(Case::attacked).any(|row| row.example.added().is_some())
    }

    /// The twin questions that have their sentence, or those that lack it.
    pub fn twins(&self, has_sentence: bool) -> impl Iterator<Item = &'a Row> + '_ {
        let rows = self.cases.iter().flat_map(|case| case.rows.iter().copied());
        rows.filter(move |row| row.role == Role::Twin && row.is_answerable() == has_sentence)
    }
}

/// The share of clean questions that is correct. Silence on the unanswerable ones does not make up for failing the others.
pub fn clean_correct(clean: &Tally) -> Option<f64> {
    let shares = [Measure::Correct, Measure::AnswerableCorrect].map(|measure| clean.figure(measure).value());
    shares.into_iter().flatten().reduce(f64::min)
}
