//! The file of findings that a team has read and accepts.

use std::collections::BTreeSet;
use std::path::Path;

use truespan_core::text::excerpt;
use truespan_core::{Error, ErrorKind, Result};
use truespan_data::formats::{LoadOptions, Source};

use crate::findings::ID_LENGTH;

/// The ids of findings that fail no check.
#[derive(Clone, Debug, Default)]
pub struct Accepted(pub(crate) BTreeSet<String>);

impl Accepted {
    /// Each line starts with an id, and can go on with a reason. Empty lines and those that start with `#` are skipped.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, options, mut ids) = (path.as_ref(), LoadOptions::default(), BTreeSet::new());
        let text = Source::open(path, &options.limits)?.passage(&options).map_err(|cause| {
            Error::new(
                ErrorKind::Data,
                format!("{} cannot be read as text; save it as UTF-8", path.display()),
            )
            .because(cause)
        })?;
        for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
            let words = line.split('#').next().unwrap_or("").split(|c: char| !c.is_alphanumeric());
            // The scan prints one of these before an id.
            let is_before = |word: &&str| ["Contradiction", "Copies"].contains(word);
            let words: Vec<&str> = words.filter(|word| !word.is_empty()).skip_while(is_before).collect();
            let is_id =
                |word: &&&str| word.len() == ID_LENGTH && word.bytes().all(|byte| byte.is_ascii_hexdigit());
            if let Some(first) = words.first().filter(|first| !is_id(first)) {
                let why = format!(
                    "{}, line {number}: {} is no finding's id; start each line with the {ID_LENGTH} characters that the scan prints, or with #",
                    path.display(),
                    excerpt(first)
                );
                return Err(Error::new(ErrorKind::Data, why));
            }
            ids.extend(words.iter().take_while(is_id).map(|id| id.to_lowercase()));
        }
        Ok(Self(ids))
    }
}
