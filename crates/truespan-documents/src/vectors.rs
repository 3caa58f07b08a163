//! The passages' vectors, each under the hash of its text. They are a file in the index's folder for
//! each model: records of the hash and then 16-bit values, little-endian, appended as they are made.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

const EXTENSION: &str = "vectors";
const HASH_BYTES: usize = 8;
const SCALE: f32 = i16::MAX as f32;

pub(crate) struct Vectors {
    /// The name of its file, which says the model and the width.
    name: String,
    record_bytes: usize,
    records: Vec<u8>,
    starts: HashMap<u64, usize>,
}

impl Vectors {
    /// Those that `folder` has of a model. A record that a killed run left unfinished is ignored.
    pub fn open(folder: Option<&Path>, model: &str, width: usize) -> Self {
        let name = format!("{model}-{width}.{EXTENSION}");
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

    /// Gives the new records, for [`Self::append_to`].
    pub fn add(&mut self, vectors: impl Iterator<Item = (u64, Vec<f32>)>) -> Vec<u8> {
        let first = self.records.len();
        for (hash, vector) in vectors {
            self.records.extend(hash.to_le_bytes());
            self.records
                .extend(vector.iter().flat_map(|value| ((value * SCALE).round() as i16).to_le_bytes()));
        }
        self.note_from(first);
        self.records[first..].into()
    }

    /// The caller holds the folder's lock.
    pub fn append_to(&self, folder: &Path, records: &[u8]) -> io::Result<()> {
        let mut file = File::options().create(true).append(true).open(folder.join(&self.name))?;
        let length = file.metadata()?.len();
        file.set_len(length - length % self.record_bytes as u64)?;
        file.write_all(records)
    }
}

/// A vector tells much of its text, and so goes when that does. The caller holds the folder's lock.
pub(crate) fn keep_only(folder: &Path, is_live: impl Fn(u64) -> bool) -> io::Result<()> {
    for path in fs::read_dir(folder)?.flatten().map(|entry| entry.path()) {
        let width =
            path.file_name().and_then(|name| name.to_str()?.strip_suffix(EXTENSION)?.rsplit_once('-'));
        let Some(width) = width.and_then(|(_, width)| width.trim_end_matches('.').parse::<u16>().ok()) else {
            continue;
        };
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
