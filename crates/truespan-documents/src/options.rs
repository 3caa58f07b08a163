//! How documents are read and searched.

use serde::{Deserialize, Serialize};
use truespan_core::options::one_of;
use truespan_core::{Error, Result, deserialize_from_text, message};
use truespan_data::formats::Encoding;

/// How documents are read and searched. Start from the default, and set the fields that you need.
#[derive(Clone, Debug, clap::Args, Deserialize)]
#[command(next_help_heading = "Search", about = None, long_about = None)]
#[serde(default)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The most passages that the model reads. One that points at spans skips those that match far worse than the best
    #[arg(long, value_name = "N", default_value_t = Self::default().passages)]
    pub passages: usize,
    /// words needs no further model. meaning also searches by meaning, and reranks. auto is meaning for English,
    /// if its two models can be had
    #[arg(long, value_name = "auto|words|meaning", default_value = "auto")]
    pub search: SearchKind,
    /// The model that searches by meaning: a Hub id or a folder of the E5 family [default: intfloat/e5-small-v2]
    #[arg(long, value_name = "M")]
    pub embedder: Option<String>,
    /// The cross-encoder that reranks [default: cross-encoder/ms-marco-MiniLM-L6-v2]
    #[arg(long, value_name = "M")]
    pub reranker: Option<String>,
    /// The encoding of documents that do not state their own [default: utf-8]
    #[arg(long, value_name = "NAME")]
    pub document_encoding: Option<Encoding>,
    /// The largest document
    #[arg(long, value_name = "MIB", default_value_t = Self::default().max_document_mib)]
    pub max_document_mib: u64,
}

impl Default for SearchOptions {
    fn default() -> Self {
        let (search, embedder, reranker, document_encoding) = Default::default();
        Self { passages: 5, search, embedder, reranker, document_encoding, max_document_mib: 256 }
    }
}

impl SearchOptions {
    /// Whether the search's models are to be used whatever the language, and are an error if they cannot be had.
    pub(crate) fn insists_on_meaning(&self) -> bool {
        self.search == SearchKind::Meaning || self.embedder.is_some() || self.reranker.is_some()
    }

    /// For a job without documents: fails if an option is set that would have no effect.
    #[doc(hidden)]
    pub fn require_unused(&self) -> Result<()> {
        match self.flags().first().and_then(|flag| flag.split('=').next()) {
            Some(flag) => Err(Error::usage(message!("{flag} is for a search; give " [documents] " too"))),
            None => Ok(()),
        }
    }

    /// The flags that give these options.
    pub(crate) fn flags(&self) -> Vec<String> {
        let usual = Self::default();
        let flags = [
            (self.passages != usual.passages).then(|| format!("--passages={}", self.passages)),
            (self.search != usual.search).then(|| format!("--search={}", self.search)),
            self.embedder.as_ref().map(|name| format!("--embedder={name}")),
            self.reranker.as_ref().map(|name| format!("--reranker={name}")),
            self.document_encoding.map(|encoding| format!("--document-encoding={encoding}")),
            (self.max_document_mib != usual.max_document_mib)
                .then(|| format!("--max-document-mib={}", self.max_document_mib)),
        ];
        flags.into_iter().flatten().collect()
    }
}

/// How passages are found. It parses from `auto`, `words` and `meaning`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = one_of::<SearchKind>)]
#[non_exhaustive]
pub enum SearchKind {
    /// By meaning where the text is English and the models can be had, and else by words.
    #[default]
    Auto,
    /// By BM25 alone.
    Words,
    /// By BM25 and by vectors, and then reranked.
    Meaning,
}

deserialize_from_text!(SearchKind);
