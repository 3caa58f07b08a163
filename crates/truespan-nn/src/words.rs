//! Readers that learn from scratch on frozen word vectors: BiDAF and QANet.
//!
//! Sequences lie end to end, so there is no padding to mask.

mod bidaf;
mod embedding;
mod flow;
mod qanet;
mod store;
mod vocabulary;

use std::ops::Range;
use std::sync::Arc;

pub use bidaf::BidafSettings;
pub use embedding::WordSettings;
pub use qanet::QanetSettings;
use rand::RngExt;
use serde::{Deserialize, Serialize};
pub use store::VOCABULARY_FILE;
use truespan_core::random::Random;
use truespan_engine::{Logits, Sequence, Word};
pub use vocabulary::Vectors;

use self::vocabulary::Vocabulary;
use crate::head::{Estimates, estimate};
use crate::net::{Net, end_to_end};
use crate::ops::Dropout;
use crate::{DecoderSettings, Device, Loss, Matrix, Network, NnError, Objective, Parameters, Row, Rule};

/// The one tensor that never learns.
pub const VECTORS: &str = "words.vectors";

/// Every choice that shapes a model. Its folder stores them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Design {
    /// What is known of each word.
    pub words: WordSettings,
    /// What reads the words.
    pub encoder: Encoder,
    /// Without one, the head is a pointer.
    pub decoder: Option<DecoderSettings>,
}

/// An encoder's sizes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoder {
    /// Recurrent.
    Bidaf(BidafSettings),
    /// Convolutions and self-attention.
    Qanet(QanetSettings),
}

impl Design {
    /// The bounds of each key.
    pub fn rules(&self) -> Vec<Rule> {
        let encoder = match self.encoder {
            Encoder::Bidaf(settings) => settings.rules(),
            Encoder::Qanet(settings) => settings.rules(),
        };
        [self.words.rules(), encoder, self.decoder.iter().flat_map(DecoderSettings::rules).collect()].concat()
    }
}

/// A design with its vocabulary, on a device.
#[derive(Clone)]
pub struct WordModel {
    /// Its sizes.
    pub design: Design,
    vocabulary: Arc<Vocabulary>,
    vector_size: usize,
    device: Device,
}

/// The passages and then the questions of some sequences. Each text starts with the no-answer word.
struct Texts<'a> {
    words: Vec<&'a str>,
    /// The rows of each text.
    all: Vec<Range<usize>>,
}

impl<'a> Texts<'a> {
    fn new(sequences: &[&'a Sequence<Word>]) -> Self {
        let passages = sequences.iter().map(|sequence| &sequence.ids[sequence.passage.clone()]);
        let texts = passages.chain(sequences.iter().map(|sequence| &sequence.ids[1..sequence.passage.start]));
        Self {
            all: end_to_end(texts.clone().map(|text| 1 + text.len())),
            words: texts
                .flat_map(|text| std::iter::once("").chain(text.iter().map(|word| &**word)))
                .collect(),
        }
    }

    fn passages(&self) -> &[Range<usize>] {
        &self.all[..self.all.len() / 2]
    }

    /// The rows of each question, in a matrix of the questions alone.
    fn questions(&self) -> Vec<Range<usize>> {
        end_to_end(self.all[self.all.len() / 2..].iter().map(Range::len))
    }

    /// The passages' rows of `x`, and the questions'.
    fn part(&self, device: &Device, x: Matrix) -> [Matrix; 2] {
        let middle = self.all[self.all.len() / 2].start;
        [0..middle, middle..self.words.len()].map(|rows| device.rows(x.clone(), rows))
    }
}

impl WordModel {
    fn estimate(&self, net: &mut Net<'_>, sequences: &[&Sequence<Word>]) -> Result<Estimates, NnError> {
        let (texts, Design { encoder, decoder, .. }) = (Texts::new(sequences), &self.design);
        let features = match encoder {
            Encoder::Bidaf(settings) => {
                let embedded = self.embed(net, &texts, settings.width);
                settings.encode(net, &texts, embedded, decoder.is_some())
            }
            Encoder::Qanet(settings) => {
                let embedded = self.embed(net, &texts, settings.width);
                settings.encode(net, &texts, embedded)
            }
        };
        estimate(net, decoder.as_ref(), features)
    }
}

impl Network for WordModel {
    type Token = Word;
    const IS_NARROW: bool = true;

    fn device(&self) -> &Device {
        &self.device
    }

    fn logits(&self, weights: &Parameters, sequences: &[Sequence<Word>]) -> Result<Vec<Logits>, NnError> {
        self.estimate(&mut Net::answering(&self.device, weights), &Vec::from_iter(sequences))?.logits()
    }
}

/// The labelled span, for a word model.
pub struct WordObjective<'a> {
    /// What learns.
    pub model: &'a WordModel,
    /// The part of the units that is dropped.
    pub dropout: f32,
}

impl Objective for WordObjective<'_> {
    type Row = Row<Word>;
    const IS_NARROW: bool = WordModel::IS_NARROW;

    fn tokens(&self, row: &Self::Row) -> usize {
        row.sequence.ids.len()
    }

    fn loss(&self, weights: &Parameters, rows: &[Self::Row], random: &mut Random) -> Result<Loss, NnError> {
        let mut net = Net::training(&self.model.device, weights, Dropout::new(self.dropout, random.random()));
        let sequences: Vec<_> = rows.iter().map(|row| &row.sequence).collect();
        Ok(self.model.estimate(&mut net, &sequences)?.loss(net.device, rows))
    }
}
