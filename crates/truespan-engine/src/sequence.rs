//! What goes into a model and what comes out, and the traits on each side of that.

use std::hash::Hash;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use truespan_core::reader::ReadError;
use truespan_core::span::Span;

/// One input to the encoder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sequence<Token = u32> {
    /// The tokens, special ones included.
    pub ids: Vec<Token>,
    /// The position from which tokens belong to the second segment.
    pub second_segment: usize,
    /// The tokens whose logits are wanted, besides the first, which stands for no answer.
    pub passage: Range<usize>,
}

/// Start and end logits: the first token's, then the passage's.
pub type Logits = Vec<[f32; 2]>;

/// An encoder with a span head, wherever it runs.
pub trait Forward<Token = u32>: Send + Sync {
    /// The logits of each sequence.
    fn forward(&self, sequences: &[Sequence<Token>]) -> Result<Vec<Logits>, ReadError>;

    /// The same, but it may give up once `stop` is set.
    fn forward_until(
        &self,
        sequences: &[Sequence<Token>],
        _stop: &AtomicBool,
    ) -> Result<Vec<Logits>, ReadError> {
        self.forward(sequences)
    }

    /// Reads into memory whatever it still takes from its files, so that they can be replaced.
    fn detach(&self) -> Result<(), ReadError> {
        Ok(())
    }
}

/// A way to turn text into a model's input.
pub trait Tokenise: Send + Sync {
    /// All that the model learns of a piece of text.
    type Token: Clone + Eq + Hash + Send + Sync + 'static;

    /// The tokens of `text`, and where each stands.
    fn encode(&self, text: &str) -> Result<(Vec<Self::Token>, Vec<Span>), ReadError>;

    /// As [`Self::encode`], with each token's span widened to its word.
    fn encode_words(&self, text: &str) -> Result<(Vec<Self::Token>, Vec<Span>), ReadError> {
        self.encode(text)
    }

    /// How many tokens a sequence has besides its question and its passage.
    fn special_tokens(&self) -> usize;

    /// The input for a question and a window of a passage. Its first token stands for no answer.
    fn sequence(&self, question: &[Self::Token], passage: &[Self::Token]) -> Sequence<Self::Token>;
}
