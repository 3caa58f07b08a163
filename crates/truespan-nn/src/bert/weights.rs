//! The tensors of a Hugging Face checkpoint: reading, freezing and writing them.

use rand::RngExt;
use truespan_core::random::stream;
use truespan_engine::{Checkpoint, Config, EngineError, ModelKind, Relative, Sequence, Weights};

use super::{Bert, EMBEDDING_NORM, HEAD, POSITIONS, PROJECTION, Pass, SEGMENTS, WORDS};
use crate::checkpoint::serialise;
use crate::net::{Net, Origin};
use crate::{DecoderSettings, Device, NnError, Parameters, broken_rule};

/// How the names of the dynamic decoder's tensors start.
const DECODER: &str = "decoder.";
/// A new head is uniform within this, which gives BERT's standard deviation of 0.02.
const NEW_HEAD_RANGE: f32 = 0.0346;

impl Bert {
    /// Loads `checkpoint`. A bare encoder gets a new head, drawn from `seed`.
    pub fn load<'a>(
        checkpoint: impl Into<Checkpoint<'a>>,
        device: &Device,
        seed: u64,
    ) -> Result<(Self, Parameters), NnError> {
        let checkpoint @ Checkpoint { folder, .. } = checkpoint.into();
        let (mut config, file) = (Config::load(folder)?, Weights::open(checkpoint)?);
        if let Some(name) = config.lacks_gradients() {
            return Err(NnError::EngineOnly(name));
        }
        config.layers = file.layers(&config)?;
        let decoder: Option<DecoderSettings> = ModelKind::WithDecoder.settings(folder)?;
        if let Some(why) = decoder.and_then(|settings| broken_rule(settings.rules())) {
            return Err(EngineError::damaged(&folder.join("config.json"), why).into());
        }
        let had_head = decoder.is_some() || file.has(&format!("{HEAD}.weight"));
        let model = Self { config, had_head, decoder, device: device.clone() };
        let (mut weights, mut random) = (Parameters::default(), stream(seed, &["head"]));
        for (name, shape) in model.tensors() {
            let values = match shape[..] {
                _ if model.had_head || !name.starts_with(HEAD) => file.values(&name, &shape)?,
                [rows, width] => {
                    (0..rows * width).map(|_| random.random_range(-NEW_HEAD_RANGE..NEW_HEAD_RANGE)).collect()
                }
                _ => vec![0.0; shape[0]],
            };
            let width = shape[shape.len() - 1];
            let rows = values.len() / width;
            weights.0.insert(name, device.matrix(values, [rows, width]));
        }
        let weights = model.with_decoder_weights(weights, Origin::Stored(&file))?;
        Ok((model, weights))
    }

    /// Makes a dynamic decoder the head. A pointer gives way to one drawn from `seed`. A decoder keeps
    /// its weights, so `settings` must have its sizes.
    pub fn use_decoder(
        &mut self,
        settings: DecoderSettings,
        weights: &mut Parameters,
        seed: u64,
    ) -> Result<(), NnError> {
        if self.decoder.replace(settings).is_none() {
            self.had_head = false;
            weights.0.retain(|name, _| !name.starts_with(HEAD));
            *weights = self.with_decoder_weights(weights.clone(), Origin::Drawn(seed))?;
        }
        Ok(())
    }

    fn with_decoder_weights(&self, weights: Parameters, origin: Origin<'_>) -> Result<Parameters, NnError> {
        if self.decoder.is_none() {
            return Ok(weights);
        }
        let (probe, width) =
            (Sequence { ids: vec![0; 2], second_segment: 1, passage: 1..2 }, self.config.hidden_size);
        let (pass, hidden) =
            (Pass::new(self, &weights, [&probe]), self.device.matrix(vec![0.0; 2 * width], [2, width]));
        Net::discover(&self.device, &weights, origin, |net| pass.decode(net, hidden).map(drop))
    }

    /// The bytes of `model.safetensors`, as transformers names and shapes the tensors.
    pub fn save(&self, weights: &Parameters) -> Result<Vec<u8>, NnError> {
        let prefix = self.config.architecture.prefix;
        let tensors = self.tensors().into_iter().map(|(name, shape)| {
            let tensor = weights.get(&name);
            (if name.starts_with(HEAD) { name } else { format!("{prefix}.{name}") }, shape, tensor)
        });
        let decoder = weights.0.iter().filter(|(name, _)| name.starts_with(DECODER));
        let decoder = decoder.map(|(name, tensor)| (name.clone(), tensor.dims().into(), tensor.clone()));
        serialise(tensors.chain(decoder), ("format", "pt".into()))
    }

    /// Tells which tensors learn when the lowest `layers` layers, and perhaps the embeddings, do not.
    pub fn unfrozen(&self, layers: usize, embeddings: bool) -> impl Fn(&str) -> bool + use<> {
        let parts =
            (0..layers.min(self.config.layers)).flat_map(|layer| self.config.architecture.layer_names(layer));
        let tables = ["embeddings", Relative::TABLE, Relative::NORM].into_iter().filter(|_| embeddings);
        let frozen: Vec<String> = parts.chain(tables.map(String::from)).collect();
        move |name| !frozen.iter().any(|part| name.starts_with(part))
    }

    /// Each tensor's name and its shape in a checkpoint, the decoder's aside.
    fn tensors(&self) -> Vec<(String, Vec<usize>)> {
        let Config { embedding_size: narrow, hidden_size: width, intermediate_size: wide, .. } = self.config;
        let config = &self.config;
        let (relative, has_positions) =
            (config.particulars.relative, !config.particulars.lacks_position_table);
        let tables = [
            Some((WORDS, vec![config.vocab_size, narrow])),
            has_positions.then(|| (POSITIONS, vec![config.position_rows, narrow])),
            (config.segments > 0).then(|| (SEGMENTS, vec![config.segments, narrow])),
            relative.map(|rule| (Relative::TABLE, vec![rule.rows(), width])),
        ];

        let mut parts = vec![(EMBEDDING_NORM.to_owned(), vec![narrow])];
        parts.extend(relative.filter(|rule| rule.is_normed).map(|_| (Relative::NORM.into(), vec![width])));
        parts.extend((narrow != width).then(|| (PROJECTION.into(), vec![width, narrow])));
        let (square, norm): (&[usize], &[usize]) = (&[width, width], &[width]);
        let layer =
            [square, square, square, square, norm, &[wide, width], &[width, wide], norm].map(Vec::from);
        parts.extend(
            (0..config.layers)
                .flat_map(|at| config.architecture.layer_names(at).into_iter().zip(layer.clone())),
        );
        parts.extend(self.decoder.is_none().then(|| (HEAD.into(), vec![2, width])));
        let parts = parts.into_iter().flat_map(|(name, shape)| {
            [(format!("{name}.bias"), vec![shape[0]]), (format!("{name}.weight"), shape)]
        });
        tables.into_iter().flatten().map(|(name, shape)| (name.into(), shape)).chain(parts).collect()
    }
}
