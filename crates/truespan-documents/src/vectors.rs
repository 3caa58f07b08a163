//! The vectors of passages or of statements, each under the hash of its text. They are a file in the index's folder for
//! each model: records of the hash and then 16-bit values, little-endian, appended as they are made.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use truespan_core::hash::digest;

const EXTENSION: &str = "vectors";
const HASH_BYTES: usize = 8;
const SCALE: f32 = i16::MAX as f32;

/// Starts the name of a file of statements' vectors.
const STATEMENTS: &str = "statements-";
/// The bits of a statement's hash that tell its file.
const TAG: u64 = 0xffff_ff00_0000_0000;

/// What a file of vectors is of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Embedded {
    Passages,
    Statements,
}

/// The index does not know a file's statements. So their hashes start with a tag of the file as it
/// is now, by which their vectors can go when it changes.
pub(crate) fn file_tag(key: &str, stamp: &str) -> u64 {
    hash_of(&digest(&[key, stamp])) & TAG
}

pub(crate) fn statement_hash(tag: u64, text: &str) -> u64 {
    tag | (hash_of(&digest(&[text])) & !TAG)
}

pub(crate) struct Vectors {
    /// The name of its file, which says the model and the width.
    name: String,
    record_bytes: usize,
    records: Vec<u8>,
    starts: HashMap<u64, usize>,
}

impl Vectors {
    /// Those that `folder` has of a model. A record that a killed run left unfinished is ignored.
    pub fn open(folder: Option<&Path>, texts: Embedded, model: &str, width: usize) -> Self {
        let start = if texts == Embedded::Statements { STATEMENTS } else { "" };
        let name = format!("{start}{model}-{width}.{EXTENSION}");
        let records = folder.and_then(|folder| fs::read(folder.join(&name)).ok()).unwrap_or_default();
        let mut vectors =
            Self { name, record_bytes: HASH_BYTES + 2 * width, records, starts: HashMap::new() };
        vectors.records.truncate(vectors.records.len() - vectors.records.len() % vectors.record_bytes);
        vectors.note_from(0);
        vectors
    }

    fn note_from(&mut self, first: usize) {
        for start in (first..self.records.len()).step_by(self.record_bytes) {
            self.starts.insert(hash_of(&self.records[start..]), start);
        }
    }

    pub fn has(&self, hash: u64) -> bool {
        self.starts.contains_key(&hash)
    }

    /// The values of a vector. One that is missing has none.
    pub fn values(&self, hash: u64) -> impl Iterator<Item = f32> {
        let bytes = self
            .starts
            .get(&hash)
            .map_or(&[][..], |&start| &self.records[start..][HASH_BYTES..self.record_bytes]);
        bytes.as_chunks().0.iter().map(|value| f32::from(i16::from_le_bytes(*value)) / SCALE)
    }

    /// The cosine of a passage's vector and `query`.
    pub fn similarity(&self, hash: u64, query: &[f32]) -> Option<f32> {
        let record = &self.records[*self.starts.get(&hash)?..][..self.record_bytes];
        // Several sums, so that the compiler can use vector instructions.
        let mut sums = [0.0; 16];
        for (values, query) in record[HASH_BYTES..].as_chunks().0.chunks(16).zip(query.chunks(16)) {
            for ((sum, value), factor) in sums.iter_mut().zip(values).zip(query) {
                *sum += f32::from(i16::from_le_bytes(*value)) * factor;
            }
        }
        Some(sums.iter().sum::<f32>() / SCALE)
    }

    pub fn add(&mut self, records: &[u8]) {
        let first = self.records.len();
        self.records.extend(records);
        self.note_from(first);
    }

    /// Records for those of `hashes` whose text has a vector of this model in `folder`. A statement's file does not matter.
    pub fn found_in(&self, folder: &Path, texts: Embedded, hashes: &[u64]) -> Vec<u8> {
        let Ok(theirs) = fs::read(folder.join(&self.name)) else { return Vec::new() };
        let of_text = |hash: u64| if texts == Embedded::Statements { hash & !TAG } else { hash };
        let by_text: HashMap<u64, &[u8]> =
            theirs.chunks_exact(self.record_bytes).map(|record| (of_text(hash_of(record)), record)).collect();
        let mut found = Vec::new();
        for &hash in hashes {
            if let Some(record) = by_text.get(&of_text(hash)) {
                found.extend(hash.to_le_bytes());
                found.extend(&record[HASH_BYTES..]);
            }
        }
        found
    }

    /// The caller holds the folder's lock.
    pub fn append_to(&self, folder: &Path, records: &[u8]) -> io::Result<()> {
        let mut file =
            File::options().create(true).write(true).truncate(false).open(folder.join(&self.name))?;
        let length = file.metadata()?.len();
        // This writes over a record that a kill cut short.
        file.seek(SeekFrom::Start(length - length % self.record_bytes as u64))?;
        file.write_all(records)
    }
}

/// Each vector after its hash, as it is stored.
pub(crate) fn records(vectors: impl Iterator<Item = (u64, Vec<f32>)>) -> Vec<u8> {
    let mut records = Vec::new();
    for (hash, vector) in vectors {
        records.extend(hash.to_le_bytes());
        records.extend(vector.iter().flat_map(|value| ((value * SCALE).round() as i16).to_le_bytes()));
    }
    records
}

/// A vector tells much of its text, and so goes when that does. The caller holds the folder's lock.
pub(crate) fn keep_only(
    folder: &Path,
    is_passage: impl Fn(u64) -> bool,
    file_tags: &HashSet<u64>,
) -> io::Result<()> {
    for path in fs::read_dir(folder)?.flatten().map(|entry| entry.path()) {
        let width =
            path.file_name().and_then(|name| name.to_str()?.strip_suffix(EXTENSION)?.rsplit_once('-'));
        let Some(width) = width.and_then(|(_, width)| width.trim_end_matches('.').parse::<u16>().ok()) else {
            continue;
        };
        let has_statements =
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STATEMENTS));
        let is_live =
            |hash| if has_statements { file_tags.contains(&(hash & TAG)) } else { is_passage(hash) };
        let all = fs::read(&path)?;
        let kept =
            all.chunks_exact(HASH_BYTES + 2 * usize::from(width)).filter(|record| is_live(hash_of(record)));
        let kept = kept.collect::<Vec<_>>().concat();
        if kept.len() < all.len() {
            let staged = folder.join("vectors.new");
            fs::write(&staged, kept).and_then(|()| fs::rename(&staged, &path))?;
        }
    }
    Ok(())
}

fn hash_of(record: &[u8]) -> u64 {
    record.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}
