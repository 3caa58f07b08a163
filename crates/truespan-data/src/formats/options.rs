//! What a user can say about a file that does not say it itself.

use std::str::FromStr;

use serde::Deserialize;
use truespan_core::deserialize_from_text;
use truespan_judge::metrics::Language;

use super::columns::Columns;
use super::limits::Limits;

/// How a data set is read. Start from the default, and set the fields that you need.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[command(next_help_heading = "Input", about = None, long_about = None)]
#[serde(default)]
pub struct LoadOptions {
    /// Which columns hold what, as in question=Q,context=Body,answer=A
    #[arg(long, value_name = "FIELD=COLUMN,...", default_value = "", hide_default_value = true)]
    pub columns: Columns,
    /// The encoding of text files with no byte order mark, such as windows-1252
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    pub encoding: Encoding,
    /// Whose rules score the answers: en, ar, de, es, hi, vi, zh or other [default: by the text]
    #[arg(long, value_name = "CODE")]
    pub language: Option<Language>,
    /// Whether all that a repaired copy needs is kept: a JSON file's own values, and the other columns
    /// that hold lists, objects or null, as plain ones always are.
    #[arg(skip)]
    #[serde(skip)]
    pub keeps_all_keys: bool,
    /// Whether a row needs no passage, because documents will be searched for one.
    #[arg(skip)]
    #[serde(skip)]
    pub has_documents: bool,
    /// How much is accepted.
    #[command(flatten)]
    #[serde(skip)]
    pub limits: Limits,
}

impl LoadOptions {
    /// The flags that say the same of a file's content.
    pub(super) fn flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        flags.extend((!self.columns.is_empty()).then(|| format!("--columns={}", self.columns)));
        let encoding = self.encoding.0.filter(|&encoding| encoding != encoding_rs::UTF_8);
        flags.extend(encoding.map(|encoding| format!("--encoding={}", encoding.name())));
        flags.extend(self.language.map(|language| format!("--language={language}")));
        flags
    }

    /// For the files beside the data: predictions, recipes and word vectors are UTF-8 by their formats.
    pub fn limits_only(&self) -> Self {
        Self { limits: self.limits, ..Self::default() }
    }
}

/// A text encoding, by its WHATWG label.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoding(pub(super) Option<&'static encoding_rs::Encoding>);

impl FromStr for Encoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        // Python spells some as `latin-1`, `utf_8` and `utf-8-sig`.
        let spellings = [label.into(), label.to_lowercase().replace("sig", "").replace(['-', '_'], "")];
        let known = |label: &String| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        match spellings.iter().find_map(known) {
            None => {
                Err("unknown encoding; use a name such as utf-8, utf-16le, windows-1252 or shift_jis".into())
            }
            found => Ok(Self(found)),
        }
    }
}

deserialize_from_text!(Encoding);

impl std::fmt::Display for Encoding {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.0.unwrap_or(encoding_rs::UTF_8).name())
    }
}
