//! A model as a report names it.

use serde::{Deserialize, Serialize};
use truespan_attack::guard;
use truespan_core::Result;
use truespan_core::reader::Reader;

use crate::abstain::Abstention;
use crate::model::Model;

/// A model, and the settings that decide its answers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelRecord {
    /// Its Hub id, its folder, or its URL without credentials.
    pub id: String,
    /// The Hub's commit, or a hash of the folder's files. An endpoint has none.
    pub revision: Option<String>,
    /// The precision that it ran in. An endpoint's is not known.
    pub dtype: Option<String>,
    /// `never`, `allow`, or `endpoint` for an endpoint's own choice.
    pub abstain: String,
    /// The version of the guard, if it was on.
    pub guard: Option<u32>,
    /// Tokens in a window. For an endpoint, this and the next three are set only if they were sent.
    pub max_seq_len: Option<usize>,
    /// Tokens that neighbouring windows share.
    pub doc_stride: Option<usize>,
    /// The longest question, in tokens.
    pub max_question_len: Option<usize>,
    /// The longest answer, in tokens.
    pub max_answer_len: Option<usize>,
    /// The dynamic decoder's most iterations, if the model has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decoder_iterations: Option<usize>,
    /// Whether answers were widened to whole words.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub align_to_words: bool,
    /// For a calibrated model: the confidence under which it abstains.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// For a chat model or a service: the URL that was asked, without credentials.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// The hash of its prompt, or of its `.toml` file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_sha256: Option<String>,
    /// The file of its prompt, if it took one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// Whether it was asked the question alone, and searched documents of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own_documents: bool,
    /// Whether it is the folder of an earlier audit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stored: bool,
}

impl ModelRecord {
    /// That of the earlier audit in `folder`.
    #[doc(hidden)]
    pub fn of_stored_audit(folder: &str) -> Self {
        Self {
            id: folder.into(),
            abstain: Abstention::default().name().into(),
            stored: true,
            ..Self::default()
        }
    }
}

impl Model {
    /// What it is, and the settings that decide its answers.
    pub fn record(&self) -> Result<ModelRecord> {
        let (description, asked) = (self.description(), self.options());
        let windows = description.windows;
        Ok(ModelRecord {
            id: description.id.clone(),
            revision: self.backend.revision()?,
            dtype: description.dtype.map(|dtype| dtype.to_string()),
            abstain: self.abstention().name().into(),
            guard: asked.guard.then_some(guard::VERSION),
            max_seq_len: windows.map(|windows| windows.max_seq_len).or(asked.max_seq_len),
            doc_stride: windows.map(|windows| windows.doc_stride).or(asked.doc_stride),
            max_question_len: windows.map(|windows| windows.max_question_len).or(asked.max_question_len),
            max_answer_len: windows.map(|windows| windows.max_answer_len).or(asked.max_answer_len),
            decoder_iterations: description.decoder_iterations,
            align_to_words: asked.align_to_words,
            threshold: self.decision().threshold(),
            server: description.server.clone(),
            prompt_sha256: description.prompt_sha256.clone(),
            prompt: description.prompt.as_ref().map(|file| file.display().to_string()),
            own_documents: self.abilities().own_documents,
            stored: false,
        })
    }
}
