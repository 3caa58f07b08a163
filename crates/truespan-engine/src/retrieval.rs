//! Models that read one sequence for each text: the two of a search, and the judge's classifier.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use rayon::prelude::*;
use truespan_core::reader::ReadError;

use crate::encoder::Encoder;
use crate::head::{ClassHead, Head, MeanHead};
use crate::layers::Source;
use crate::schedule::Scheduler;
use crate::{Checkpoint, Config, EngineError, Precision, Sequence, Tokenise, Tokenizer, Weights};

const MOST_TOKENS: usize = 512;

/// Turns a text into a vector of length 1, as sentence-transformers does with mean pooling.
pub struct Embedder(Loaded<MeanHead>);

/// A cross-encoder, which scores how well a passage answers a question.
pub struct Reranker(Loaded<ClassHead>);

/// A cross-encoder that an adapter has taught to sort pairs of texts into classes.
pub struct Classifier(Loaded<ClassHead>);

struct Loaded<H> {
    tokenizer: Tokenizer,
    encoder: Encoder,
    head: H,
    scheduler: Scheduler,
    /// The tokens of a pair that are left for text.
    room: usize,
}

impl Embedder {
    /// Loads a checkpoint, with any adapter merged in.
    pub fn load<'a>(
        checkpoint: impl Into<Checkpoint<'a>>,
        threads: usize,
        precision: Precision,
    ) -> Result<Self, EngineError> {
        let checkpoint = checkpoint.into();
        Loaded::load(checkpoint.folder, Weights::open(checkpoint)?, threads, precision, |source| {
            Ok(MeanHead { width: source.config.hidden_size })
        })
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
        Loaded::load(folder, Weights::open(folder)?, threads, precision, |source| ClassHead::load(source, 1))
            .map(Self)
    }

    /// The logit of each passage.
    pub fn score(&self, question: &str, passages: &[&str]) -> Result<Vec<f32>, ReadError> {
        let mut question = self.0.tokenizer.encode(question.trim())?.0;
        question.truncate(self.0.room / 4);
        let pair = |tokens: &[u32]| {
            let pair = self.0.tokenizer.pair(&question, tokens);
            Sequence { passage: 1..1, ..pair }
        };
        Ok(self.0.run(passages, self.0.room - question.len(), pair)?.concat())
    }

    /// After this, nothing is read from its files.
    pub fn detach(&self) -> Result<(), EngineError> {
        self.0.encoder.embeddings.detach()
    }
}

impl Classifier {
    /// Loads the checkpoint in `folder` with `adapter` merged in. It runs in f32, so that every CPU sorts alike.
    pub fn load(folder: &Path, adapter: &[u8], classes: usize, threads: usize) -> Result<Self, EngineError> {
        let weights = Weights::open(Checkpoint { folder, adapter: Some(adapter) })?;
        Loaded::load(folder, weights, threads, Precision::F32, |source| ClassHead::load(source, classes))
            .map(Self)
    }

    /// Each pair's logits, or `None` for a pair that is too long to be read whole.
    pub fn logits(&self, pairs: &[[String; 2]]) -> Result<Vec<Option<Vec<f32>>>, ReadError> {
        let Loaded { tokenizer, encoder, head, scheduler, room } = &self.0;
        let (mut sequences, mut fits) = (Vec::new(), Vec::new());
        for [first, second] in pairs {
            let (first, second) = (tokenizer.encode(first)?.0, tokenizer.encode(second)?.0);
            let is_whole = first.len() + second.len() <= *room;
            sequences.extend(is_whole.then(|| Sequence { passage: 1..1, ..tokenizer.pair(&first, &second) }));
            fits.push(is_whole);
        }
        let mut logits = scheduler.run(encoder, head, &sequences, &AtomicBool::new(false))?.into_iter();
        Ok(fits.into_iter().map(|is_whole| if is_whole { logits.next() } else { None }).collect())
    }
}

impl<H: Head> Loaded<H> {
    fn load(
        folder: &Path,
        weights: Weights,
        threads: usize,
        precision: Precision,
        head: impl Fn(Source<'_>) -> Result<H, EngineError>,
    ) -> Result<Self, EngineError> {
        let config = Config::load(folder)?;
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
