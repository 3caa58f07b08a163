//! A checkpoint as a [`Reader`]: tokenise, cut into windows, run, decode.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use indexmap::IndexSet;
use rayon::prelude::*;
use truespan_core::decode::{TokenEdges, WindowLogits, decode};
use truespan_core::reader::{Outcome, Query, ReadError, Reader, Reading};
use truespan_core::span::Span;

use crate::encoder::{Encoder, Logits};
use crate::schedule::Scheduler;
use crate::tokenizer::Tokenizer;
use crate::{Config, EngineError, Sequence, Weights, WindowOptions, WindowSettings};

/// Windows that each thread is given at a time, which bounds the memory of a long passage.
const WINDOWS_A_THREAD: usize = 256;

/// A loaded question-answering checkpoint.
pub struct Engine {
    config: Config,
    settings: WindowSettings,
    tokenizer: Tokenizer,
    encoder: Encoder,
    scheduler: Scheduler,
}

struct Passage {
    ids: Vec<u32>,
    edges: TokenEdges,
}

/// A tokenised query.
struct Job<'a> {
    question: Vec<u32>,
    question_cut: bool,
    passage: &'a Passage,
    /// The passage tokens of each window, and the window's place among the distinct ones.
    windows: Vec<(Range<usize>, usize)>,
}

impl Engine {
    /// Loads the checkpoint in `folder`, to run on `threads` threads.
    pub fn load(folder: &Path, options: WindowOptions, threads: usize) -> Result<Self, EngineError> {
        let config = Config::load(folder)?;
        let weights = Weights::open(folder)?;
        let scheduler = Scheduler::new(threads.max(1))?;
        let (tokenizer, encoder) =
            scheduler.pool.join(|| Tokenizer::load(folder, &config), || Encoder::load(&config, &weights));
        let (encoder, tokenizer) = (encoder?, tokenizer?);
        let settings = options.resolve(config.max_tokens(), tokenizer.special_tokens())?;
        Ok(Self { config, settings, tokenizer, encoder, scheduler })
    }

    /// The window sizes in use.
    pub fn settings(&self) -> WindowSettings {
        self.settings
    }

    /// The encoder's inputs for a query, a window each.
    pub fn sequences(&self, query: Query<'_>) -> Result<Vec<Sequence>, ReadError> {
        let passage = self.passage(query.passage)?;
        let job = self.job(query.question, &passage)?;
        let sequence = |(tokens, _)| self.tokenizer.sequence(&job.question, passage.tokens(tokens));
        Ok(job.windows.iter().cloned().map(sequence).collect())
    }

    /// Start and end logits of each of [`Self::sequences`]: the first token's, then the passage's.
    pub fn logits(&self, sequences: &[Sequence]) -> Vec<Vec<[f32; 2]>> {
        self.scheduler.run(&self.encoder, sequences)
    }

    fn encode(&self, text: &str) -> Result<(Vec<u32>, Vec<Span>), ReadError> {
        let invalid = |cause: String| {
            ReadError::Invalid(format!("{cause}; check that the tokenizer belongs to the model"))
        };
        let (ids, spans) = self.tokenizer.encode(text).map_err(|cause| invalid(cause.to_string()))?;
        match ids.iter().find(|&&id| id as usize >= self.config.vocab_size) {
            Some(id) => Err(invalid(format!("token {id} is not in the model's vocabulary"))),
            None => Ok((ids, spans)),
        }
    }

    fn passage(&self, text: &str) -> Result<Passage, ReadError> {
        let (ids, spans) = self.encode(text)?;
        Ok(Passage { ids, edges: TokenEdges::new(text, spans) })
    }

    fn job<'a>(&self, question: &str, passage: &'a Passage) -> Result<Job<'a>, ReadError> {
        let (mut question, _) = self.encode(question.trim())?;
        let question_cut = question.len() > self.settings.max_question_len;
        question.truncate(self.settings.max_question_len);
        let taken = question.len() + self.tokenizer.special_tokens();
        let windows = self.settings.windows(passage.ids.len(), taken).map(|tokens| (tokens, 0)).collect();
        Ok(Job { question, question_cut, passage, windows })
    }

    /// Runs each distinct window once. An attack on a long passage leaves most of its windows as
    /// they were.
    fn run(&self, jobs: &mut [Result<Job<'_>, ReadError>]) -> Vec<Logits> {
        let mut distinct = IndexSet::new();
        for Job { question, passage, windows, .. } in jobs.iter_mut().flatten() {
            for (tokens, place) in windows {
                *place = distinct.insert_full((&question[..], passage.tokens(tokens.clone()))).0;
            }
        }
        let distinct: Vec<_> = distinct.into_iter().collect();
        let run = |windows: &[(&[u32], &[u32])]| {
            let sequences =
                windows.iter().map(|(question, tokens)| self.tokenizer.sequence(question, tokens));
            self.logits(&sequences.collect::<Vec<_>>())
        };
        distinct.chunks(WINDOWS_A_THREAD * self.scheduler.threads()).flat_map(run).collect()
    }

    fn decode(&self, job: &Job<'_>, logits: &[Logits], top_k: usize) -> Outcome {
        let mut windows = Vec::with_capacity(job.windows.len());
        for (tokens, place) in &job.windows {
            let logits = &logits[*place];
            if !logits.as_flattened().iter().all(|logit| logit.is_finite()) {
                let why = "the model gave a score that is not a number; its weights are damaged, so save or download it again";
                return Err(ReadError::Invalid(why.into()));
            }
            let null = logits[0][0] + logits[0][1];
            windows.push(WindowLogits { first_token: tokens.start, tokens: &logits[1..], null });
        }
        let reading = decode(&job.passage.edges, &windows, self.settings.max_answer_len, top_k);
        Ok(Reading { question_cut: job.question_cut, ..reading })
    }
}

impl Passage {
    fn tokens(&self, window: Range<usize>) -> &[u32] {
        &self.ids[window]
    }
}

impl Reader for Engine {
    fn read(&self, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        let pool = &self.scheduler.pool;
        let texts: IndexSet<&str> = queries.iter().map(|query| query.passage).collect();
        let texts: Vec<&str> = texts.into_iter().collect();
        let passages: HashMap<&str, _> =
            pool.install(|| texts.par_iter().map(|&text| (text, self.passage(text))).collect());
        let job = |query: &Query<'_>| {
            self.job(query.question, passages[query.passage].as_ref().map_err(Clone::clone)?)
        };
        let mut jobs: Vec<_> = pool.install(|| queries.par_iter().map(job).collect());
        let logits = self.run(&mut jobs);
        pool.install(|| jobs.into_par_iter().map(|job| self.decode(&job?, &logits, top_k)).collect())
    }
}
