//! A user's own word vectors, as a source of neighbouring names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use truespan_core::{Events, Result};
use truespan_data::formats::{Limits, LoadOptions, Source, each_vector};
use truespan_english::lexicon::lexicon;
use truespan_english::similar_names::names_like;
use truespan_english::words::{Word, capitalised, is_function_word};

const NEIGHBOURS: usize = 6;

/// The unit vectors of those words in a GloVe text file that are not ordinary English words.
pub struct Vectors {
    /// The file, which no job writes over.
    pub file: PathBuf,
    /// Its SHA-256.
    pub sha256: String,
    words: Vec<String>,
    rows: HashMap<String, usize>,
    values: Vec<f32>,
    width: usize,
    found: Mutex<HashMap<usize, Vec<String>>>,
}

impl Vectors {
    /// Reads a file of vectors, or a published one by its name.
    pub fn open(path: &Path, limits: Limits, events: &Events) -> Result<Self> {
        let file = truespan_data::open::locate(path, events)?;
        let (source, options) =
            (&Source::open(&file, &limits)?, &LoadOptions { limits, ..LoadOptions::default() });
        let mut vectors = Self {
            file,
            sha256: source.sha256()?,
            words: Vec::new(),
            rows: HashMap::new(),
            values: Vec::new(),
            width: 0,
            found: Mutex::default(),
        };
        vectors.width = each_vector(source, options, |word, row| {
            let word = word.to_lowercase();
            let length = row.iter().map(|value| value * value).sum::<f32>().sqrt();
            let is_name =
                word.chars().all(char::is_alphabetic) && !lexicon().knows(&word) && !is_function_word(&word);
            if is_name && length.is_normal() && !vectors.rows.contains_key(&word) {
                vectors.values.extend(row.iter().map(|value| value / length));
                vectors.rows.insert(word.clone(), vectors.words.len());
                vectors.words.push(word);
            }
            Ok(())
        })?;
        Ok(vectors)
    }

    /// The nearest names to a lower-case word, capitalised.
    fn neighbours(&self, word: &str) -> Option<Vec<String>> {
        let row = *self.rows.get(word)?;
        let found = || self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = found().get(&row) {
            return Some(known.clone());
        }
        let vector = &self.values[row * self.width..][..self.width];
        let closeness = |other: &[f32]| other.iter().zip(vector).map(|(a, b)| a * b).sum::<f32>();
        let mut others: Vec<(f32, &String)> =
            self.values.chunks(self.width).map(closeness).zip(&self.words).collect();
        others.retain(|(_, other)| !other.chars().take(3).eq(word.chars().take(3)));
        let nearer = |a: &(f32, &String), b: &(f32, &String)| b.0.total_cmp(&a.0).then(a.1.cmp(b.1));
        if others.len() > NEIGHBOURS {
            others.select_nth_unstable_by(NEIGHBOURS, nearer);
            others.truncate(NEIGHBOURS);
        }
        others.sort_by(nearer);
        let names: Vec<String> = others.iter().map(|(_, other)| capitalised(other)).collect();
        found().insert(row, names.clone());
        Some(names)
    }
}

/// Names that could stand where `name` does: from the user's vectors if they have any, else from the tables.
pub(crate) fn neighbouring_names(name: &Word, vectors: Option<&Vectors>) -> Vec<String> {
    match vectors.and_then(|vectors| vectors.neighbours(&name.text.to_lowercase())) {
        Some(names) if !names.is_empty() => names,
        _ => names_like(name),
    }
}
