//! The published sets that can be named in place of a file.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// A published set.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "`truespan data list` shows them")]
pub struct Entry {
    pub name: &'static str,
    pub description: &'static str,
    pub licence: &'static str,
    pub credit: &'static str,
    pub url: &'static str,
    pub bytes: Option<u64>,
    pub sha256: &'static str,
    /// The file to take, if the download is a zip archive.
    #[serde(skip_serializing)]
    pub member: Option<&'static str>,
}

/// Every published set.
pub fn all() -> &'static [Entry] {
    static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
        serde_json::from_str(include_str!("../assets/catalog.json"))
            .expect("the built-in catalog is well formed")
    });
    &ENTRIES
}

/// The set of this name, in any letter case.
pub fn find(name: &str) -> Option<&'static Entry> {
    all().iter().find(|entry| entry.name.eq_ignore_ascii_case(name))
}
