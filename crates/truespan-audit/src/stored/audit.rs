//! Opening the folder of an earlier audit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use truespan_core::{Error, ErrorKind, Result};
use truespan_data::dataset::Example;

use super::file::{Header, Line, REPLIES_FILE, StoredAttack, VERSION, key_of};
use crate::question::short_hash;
use crate::step::Step;

/// What an earlier audit recorded, to compare a new one with.
pub struct StoredAudit {
    folder: PathBuf,
    pub(super) header: Header,
    pub(super) lines: Vec<Line>,
    /// Whatever its clean rows are known by: hashes of their questions or, in version 1, their ids and keys.
    known: HashSet<String>,
}

impl StoredAudit {
    /// Whether `folder` is an audit's, and not a model's.
    pub fn is_at(folder: impl AsRef<Path>) -> bool {
        let has = |file: &str| folder.as_ref().join(file).is_file();
        !has("config.json") && (has(REPLIES_FILE) || has("report.json"))
    }

    /// Reads the `replies.jsonl` in `folder`.
    pub fn open(folder: impl Into<PathBuf>) -> Result<Self> {
        let folder = folder.into();
        let path = folder.join(REPLIES_FILE);
        let fault = |why: String| Error::new(ErrorKind::Data, format!("{}: {why}", path.display()));
        let text = std::fs::read_to_string(&path).map_err(|cause| {
            fault(format!("{cause}; run that audit again, to store its replies")).because(cause)
        })?;
        let damaged = |number: usize, cause: serde_json::Error| {
            fault(format!("line {number} is damaged; run that audit again")).because(cause)
        };
        let mut numbered = (1..)
            .zip(text.trim_start_matches('\u{feff}').lines())
            .filter(|(_, line)| !line.trim().is_empty());
        let (number, first) = numbered.next().unwrap_or((1, ""));
        let mut header: Header = serde_json::from_str(first).map_err(|cause| damaged(number, cause))?;
        if header.version > VERSION {
            return Err(fault("a later truespan wrote it; upgrade".into()));
        }
        let mut lines: Vec<Line> = Vec::new();
        for (number, line) in numbered {
            lines.push(serde_json::from_str(line).map_err(|cause| damaged(number, cause))?);
        }
        if header.version == 1 {
            complete_version_1(&mut header, &lines);
        }
        let mut known = HashSet::new();
        for line in lines.iter().filter(|line| line.attack == Step::NONE) {
            match &line.name {
                Some(name) => known.extend([name.question.clone()]),
                None => known.extend([line.id.clone(), line.query.clone()]),
            }
        }
        Ok(Self { folder, header, lines, known })
    }

    /// Its folder, as it was given.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether it seems to have this question.
    pub(crate) fn has(&self, example: &Example) -> bool {
        let key = || key_of(&example.question, &example.passage);
        match self.header.version {
            1 => self.known.contains(&example.id) || self.known.contains(&key()),
            _ => self.known.contains(&short_hash(&example.question)),
        }
    }
}

/// Every attack had version 1 when that format was written, and only a reply in free text could be chance.
fn complete_version_1(header: &mut Header, lines: &[Line]) {
    header.allows_for_chance = lines.iter().all(|line| line.span.is_some() || line.reply.is_empty());
    for Line { attack, .. } in lines {
        let version = (attack != Step::NONE && attack != Step::PUBLISHED).then_some(1);
        header.attacks.insert(StoredAttack { name: attack.clone(), version, settings: String::new() });
    }
}
