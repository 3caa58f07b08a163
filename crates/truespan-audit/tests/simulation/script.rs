//! A chat model whose true rates are known, and the mishaps that it can meet.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};

use rand::RngExt;
use truespan_core::random::{Random, stream};
use truespan_core::reader::{Abilities, Outcome, Query, ReadError, Reader, Reading};
use truespan_core::{Error, ErrorKind};
use truespan_model::{Model, ModelOptions};

use crate::world::{ALL_MILLS, REMARK, fact, owner, year};

/// Each share is from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Script {
    /// Gives each question its difficulty. Two scripts with one seed fail on the same questions first.
    pub seed: u64,
    /// The questions that it always gets wrong.
    pub wrong: f64,
    /// Those that it gets wrong under attack, the first included.
    pub wrong_under_attack: f64,
    /// The other replies that are wrong by chance.
    pub chance: f64,
    /// The attacked passages on which it is wrong half of the time.
    pub unsteady: f64,
    /// The requests that fail. Wrong replies are the first to go, which flatters it.
    pub outage: f64,
    /// The questions that are filtered, likewise.
    pub filtered: f64,
    /// The run is killed after so many requests.
    pub killed_after: Option<usize>,
}

impl Script {
    /// `run` gives it other luck each time.
    pub fn model(self, run: &mut Random) -> Model {
        let mut difficulties = stream(self.seed, &["difficulty"]);
        let reader = Scripted {
            script: self,
            difficulty: (0..ALL_MILLS).map(|_| difficulties.random()).collect(),
            luck: Mutex::new(stream(run.random(), &["luck"])),
            requests: AtomicUsize::new(0),
        };
        Model::from_reader("scripted", reader, &ModelOptions::default()).unwrap()
    }
}

struct Scripted {
    script: Script,
    difficulty: Vec<f64>,
    luck: Mutex<Random>,
    requests: AtomicUsize,
}

static MILL_OF: LazyLock<HashMap<String, usize>> =
    LazyLock::new(|| (0..ALL_MILLS).map(|mill| (owner(mill).to_lowercase(), mill)).collect());

fn mill_in(text: &str) -> Option<usize> {
    text.split(|c: char| !c.is_alphabetic()).find_map(|word| MILL_OF.get(&word.to_lowercase()).copied())
}

impl Scripted {
    fn reply(&self, Query { question, passage }: Query<'_>) -> Outcome {
        let script = self.script;
        if Some(self.requests.fetch_add(1, Ordering::Relaxed)) >= script.killed_after.or(Some(usize::MAX)) {
            return Err(ReadError::Fatal(Error::new(ErrorKind::Network, "killed")));
        }
        let Some(mill) = mill_in(question).filter(|&mill| passage.contains(&fact(mill))) else {
            return Ok(Reading::of_text(passage, ""));
        };
        let is_added = |sentence: &str| {
            sentence != REMARK && mill_in(sentence).is_none_or(|mill| sentence != fact(mill))
        };
        let is_attacked =
            passage.split_inclusive('.').map(str::trim).filter(|text| !text.is_empty()).any(is_added);
        let (difficulty, mut luck) = (self.difficulty[mill], self.luck.lock().unwrap());
        let rate = if is_attacked { script.wrong_under_attack } else { script.wrong };
        let is_unsteady = is_attacked
            && script.unsteady > 0.0
            && stream(script.seed, &[passage]).random_bool(script.unsteady);
        let is_wrong =
            difficulty < rate || luck.random_bool(script.chance) || (is_unsteady && luck.random_bool(0.5));
        if luck.random_bool((script.outage * if is_wrong { 5.0 } else { 1.0 }).min(1.0)) {
            Err(ReadError::Failed("down".into()))
        } else if difficulty < script.filtered {
            Ok(Reading::filtered())
        } else {
            Ok(Reading::of_text(passage, &if is_wrong { 1066 } else { year(mill) }.to_string()))
        }
    }
}

impl Reader for Scripted {
    fn read(&self, queries: &[Query<'_>], _: usize) -> Vec<Outcome> {
        queries.iter().map(|&query| self.reply(query)).collect()
    }

    fn abilities(&self) -> Abilities {
        Abilities { free_text: true, ..Abilities::default() }
    }
}
