//! The two models of a search. Each reads as much of a text as fits one sequence.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use rayon::prelude::*;
use truespan_core::reader::ReadError;

use crate::encoder::Encoder;
use crate::head::{Head, MeanHead, RelevanceHead};
use crate::layers::Source;
use crate::schedule::Scheduler;
use crate::{Config, EngineError, Precision, Sequence, Tokenise, Tokenizer, Weights};

const MOST_TOKENS: usize = 512;

/// Turns a text into a vector of length 1, as sentence-transformers does with mean pooling.
pub struct Embedder(Loaded<MeanHead>);

/// A cross-encoder, which scores how well a passage answers a question.
pub struct Reranker(Loaded<RelevanceHead>);

struct Loaded<H> {
    tokenizer: Tokenizer,
    encoder: Encoder,
    head: H,
    scheduler: Scheduler,
    /// The tokens of a pair that are left for text.
    room: usize,
}

impl Embedder {
    /// Loads the checkpoint in `folder`.
    pub fn load(folder: &Path, threads: usize, precision: Precision) -> Result<Self, EngineError> {
        Loaded::load(folder, threads, precision, |source| Ok(MeanHead { width: source.config.hidden_size }))
            .map(Self)
    }

    /// The length of its vectors.
    pub fn width(&self) -> usize {
        self.0.head.width
    }

    /// The vector of each text.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, ReadError> {
        let frame = self.0.tokenizer.lone_sequence(&[]).ids.len();
        self.0.run(texts, self.0.room + self.0.tokenizer.special_tokens() - frame, |tokens| {
            self.0.tokenizer.lone_sequence(tokens)
        })
    }

    /// After this, nothing is read from its files.
    pub fn detach(&self) -> Result<(), EngineError> {
        self.0.encoder.embeddings.detach()
    }
}

impl Reranker {
    /// Loads the checkpoint in `folder`.
    pub fn load(folder: &Path, threads: usize, precision: Precision) -> Result<Self, EngineError> {
        Loaded::load(folder, threads, precision, RelevanceHead::load).map(Self)
    }

    /// The logit of each passage.
    pub fn score(&self, question: &str, passages: &[&str]) -> Result<Vec<f32>, ReadError> {
        let mut question = self.0.tokenizer.encode(question.trim())?.0;
        question.truncate(self.0.room / 4);
        let pair = |tokens: &[u32]| {
            let pair = self.0.tokenizer.pair(&question, tokens);
            Sequence { passage: 1..1, ..pair }
        };
        self.0.run(passages, self.0.room - question.len(), pair)
    }

    /// After this, nothing is read from its files.
    pub fn detach(&self) -> Result<(), EngineError> {
        self.0.encoder.embeddings.detach()
    }
}

impl<H: Head> Loaded<H> {
    fn load(
        folder: &Path,
        threads: usize,
        precision: Precision,
        head: fn(Source<'_>) -> Result<H, EngineError>,
    ) -> Result<Self, EngineError> {
        let (config, weights) = (Config::load(folder)?, Weights::open(folder)?);
        let source = Source { config: &config, weights: &weights };
        let (head, scheduler) = (head(source)?, Scheduler::new(threads.max(1))?);
        let (tokenizer, encoder) =
            scheduler.pool.join(|| Tokenizer::load(folder, &config), || Encoder::load(source, precision));
        let tokenizer = tokenizer?;
        let room = config.max_tokens().min(MOST_TOKENS).checked_sub(tokenizer.special_tokens());
        let room = room
            .ok_or_else(|| EngineError::damaged(&folder.join("config.json"), "it has too few positions"))?;
        Ok(Self { tokenizer, encoder: encoder?, head, scheduler, room })
    }

    fn run(
        &self,
        texts: &[impl AsRef<str> + Sync],
        most_tokens: usize,
        framed: impl Fn(&[u32]) -> Sequence + Sync,
    ) -> Result<Vec<H::Output>, ReadError> {
        let sequence = |text: &str| {
            let tokens = self.tokenizer.encode(text)?.0;
            Ok(framed(&tokens[..tokens.len().min(most_tokens)]))
        };
        let sequences: Result<Vec<Sequence>, ReadError> =
            self.scheduler.pool.install(|| texts.par_iter().map(|text| sequence(text.as_ref())).collect());
        self.scheduler.run(&self.encoder, &self.head, &sequences?, &AtomicBool::new(false))
    }
}
