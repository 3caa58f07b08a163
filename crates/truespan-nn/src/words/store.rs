//! A word model's beginnings, and its folder: `config.json`, `vocab.txt` and `model.safetensors`.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use truespan_engine::{EngineError, ModelKind, Tokenise, Weights, WordTokenizer};

use super::{Design, Encoder, VECTORS, Vectors, Vocabulary, WordModel};
use crate::checkpoint::serialise;
use crate::net::{Net, Origin};
use crate::{Answering, Device, NnError, Parameters, broken_rule};

/// One word a line, in the order of the vectors' rows from the second on.
pub const VOCABULARY_FILE: &str = "vocab.txt";

#[derive(Serialize, Deserialize)]
struct Stored {
    design: Design,
    vector_size: usize,
}

impl WordModel {
    /// A model with new weights, drawn from `seed`. `design` keeps its rules, and `vectors` has a word.
    pub fn new(
        design: Design,
        vectors: Vectors,
        device: &Device,
        seed: u64,
    ) -> Result<Answering<Self>, NnError> {
        let Vectors { vocabulary, values } = vectors;
        let vector_size = values.len() / vocabulary.rows();
        Self { design, vocabulary: Arc::new(vocabulary), vector_size, device: device.clone() }
            .with_weights(values, Origin::Drawn(seed))
    }

    /// Loads the model in `folder`.
    pub fn load(folder: &Path, device: &Device) -> Result<Answering<Self>, NnError> {
        let damaged = |why: String| EngineError::damaged(&folder.join("config.json"), why);
        let Stored { design, vector_size } =
            ModelKind::Words.settings(folder)?.ok_or_else(|| damaged("it is no word model".into()))?;
        let rules = [design.rules(), vec![("vector_size", vector_size > 0, "at least 1")]].concat();
        broken_rule(rules).map_or(Ok(()), |why| Err(damaged(why)))?;
        let path = folder.join(VOCABULARY_FILE);
        let words = std::fs::read_to_string(&path).map_err(|cause| EngineError::damaged(&path, cause))?;
        let vocabulary = Arc::new(Vocabulary(words.lines().map(Box::from).collect()));
        let file = Weights::open(folder)?;
        let vectors = file.values(VECTORS, &[vocabulary.rows(), vector_size])?;
        Self { design, vocabulary, vector_size, device: device.clone() }
            .with_weights(vectors, Origin::Stored(&file))
    }

    fn with_weights(self, vectors: Vec<f32>, origin: Origin<'_>) -> Result<Answering<Self>, NnError> {
        let vectors = self.device.matrix(vectors, [self.vocabulary.rows(), self.vector_size]);
        let known = Parameters([(VECTORS.into(), vectors)].into());
        let probe = WordTokenizer.sequence(&["a".into()], &["a".into()]);
        let weights =
            Net::discover(&self.device, &known, origin, |net| self.estimate(net, &[&probe]).map(drop))?;
        Ok(Answering(self, weights))
    }

    /// Whether `word` has a vector.
    pub fn knows(&self, word: &str) -> bool {
        self.vocabulary.row(word) > 0
    }

    /// The content of `config.json`.
    pub fn config(&self) -> Value {
        let name = match self.design.encoder {
            Encoder::Bidaf(_) => "truespan-bidaf",
            Encoder::Qanet(_) => "truespan-qanet",
        };
        let own =
            ModelKind::Words.entries(json!(Stored { design: self.design, vector_size: self.vector_size }));
        [("model_type".into(), json!(name))].into_iter().chain(own).collect()
    }

    /// The content of [`VOCABULARY_FILE`].
    pub fn word_list(&self) -> String {
        self.vocabulary.0.iter().flat_map(|word| [word, "\n"]).collect()
    }

    /// The bytes of `model.safetensors`.
    pub fn save(&self, weights: &Parameters) -> Result<Vec<u8>, NnError> {
        let tensors =
            weights.0.iter().map(|(name, tensor)| (name.clone(), tensor.dims().into(), tensor.clone()));
        serialise(tensors, ("format", "pt".into()))
    }
}
