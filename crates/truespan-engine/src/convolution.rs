//! DeBERTa-v2's convolution over the embeddings, which joins the first layer's output.

use crate::layers::{LayerNorm, Linear, Source, add};
use crate::product::Packing;
use crate::{Activation, EngineError, Sequence};

pub(crate) struct Convolution {
    /// Its input is `[width, taps]` for each token.
    linear: Linear,
    taps: usize,
    activation: Activation,
    norm: LayerNorm,
}

impl Convolution {
    pub fn load(source: Source<'_>, (taps, activation): (usize, Activation)) -> Result<Self, EngineError> {
        let (name, width) = ("encoder.conv.conv", source.config.hidden_size);
        let weight = source.weight(name, &[width, width, taps])?;
        let linear = Linear::new(&weight, width * taps, source.bias(name, width)?, Packing::default());
        Ok(Self { linear, taps, activation, norm: source.norm("encoder.conv.LayerNorm", width)? })
    }

    /// `[tokens, width]`, as `embedded` is. Zeros stand beyond the ends of each sequence.
    pub fn apply(&self, batch: &[Sequence], embedded: &[f32]) -> Vec<f32> {
        let (width, mut first) = (self.linear.bias.len(), 0);
        let (mut inputs, mut out) = (vec![0.0; embedded.len() * self.taps], Vec::new());
        for sequence in batch {
            let own = first..first + sequence.ids.len();
            for (token, tap) in own.clone().flat_map(|token| (0..self.taps).map(move |tap| (token, tap))) {
                if let Some(seen) = (token + tap).checked_sub(self.taps / 2).filter(|seen| own.contains(seen))
                {
                    let places = inputs[token * width * self.taps + tap..].iter_mut().step_by(self.taps);
                    places.zip(&embedded[seen * width..][..width]).for_each(|(place, value)| *place = *value);
                }
            }
            first = own.end;
        }
        self.activation.apply(self.linear.apply(&inputs, &mut out));
        out
    }

    pub fn join(&self, hidden: &mut [f32], convolved: &[f32]) {
        add(hidden, convolved);
        self.norm.apply(hidden);
    }
}
