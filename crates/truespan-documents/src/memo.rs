//! What the search's models have computed for one job: the vectors of questions and planted texts, and the reranker's
//! logits. Each is filed under a hash of the model and its input, so changed documents cannot take a stale one.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use truespan_core::hash::digest;
use truespan_core::{Error, Result, message};

/// The file's first line. The values of another version are made again.
const HEADER: &str = "{\"searches\":1}\n";

#[derive(Default)]
pub(crate) struct Memo {
    values: Mutex<HashMap<String, Vec<f32>>>,
    file: Option<(PathBuf, File)>,
}

#[derive(Serialize, Deserialize)]
struct Line {
    key: String,
    values: Vec<f32>,
}

impl Memo {
    /// One that starts from the file at `path`, and adds to it.
    pub fn open(path: &Path) -> Result<Self> {
        let unwritable = |cause| Error::writing(path, cause);
        let mut file = File::options().read(true).append(true).create(true).open(path).map_err(unwritable)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unwritable)?;
        if !bytes.is_empty() && !bytes.starts_with(b"{\"searches\":") {
            return Err(Error::usage(
                message!({path.display()} " is not an audit's own file; move it, or choose another " [out]),
            ));
        } else if !bytes.starts_with(HEADER.as_bytes()) {
            std::fs::write(path, HEADER).map_err(unwritable)?;
            bytes.clear();
        } else if !bytes.ends_with(b"\n") {
            // A kill cut the last line short. It is passed over, and must not spoil the next.
            file.write_all(b"\n").map_err(unwritable)?;
        }
        let lines =
            bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        let values = Mutex::new(lines.map(|line| (line.key, line.values)).collect());
        Ok(Self { values, file: Some((path.into(), file)) })
    }

    fn values(&self) -> MutexGuard<'_, HashMap<String, Vec<f32>>> {
        self.values.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The values of each of `texts` under `model`, which also names any other input. `compute` gets those that are not known.
    pub fn get(
        &self,
        model: &[&str],
        texts: &[&str],
        compute: impl FnOnce(&[&str]) -> Result<Vec<Vec<f32>>>,
    ) -> Result<Vec<Vec<f32>>> {
        let keys: Vec<String> =
            texts.iter().map(|text| hex::encode(&digest(&[model, &[text]].concat())[..16])).collect();
        let unknown: Vec<usize> =
            (0..keys.len()).filter(|&at| !self.values().contains_key(&keys[at])).collect();
        if !unknown.is_empty() {
            let made = compute(&unknown.iter().map(|&at| texts[at]).collect::<Vec<_>>())?;
            let line = |(&at, values): (&usize, Vec<f32>)| Line { key: keys[at].clone(), values };
            self.keep(unknown.iter().zip(made).map(line).collect())?;
        }
        let values = self.values();
        Ok(keys.iter().map(|key| values.get(key).cloned().unwrap_or_default()).collect())
    }

    fn keep(&self, lines: Vec<Line>) -> Result<()> {
        let mut values = self.values();
        if let Some((path, file)) = &self.file {
            let write = |mut file: &File| -> io::Result<()> {
                let mut bytes = Vec::new();
                for line in &lines {
                    serde_json::to_writer(&mut bytes, line)?;
                    bytes.push(b'\n');
                }
                file.write_all(&bytes)
            };
            write(file).map_err(|cause| Error::writing(path, cause))?;
        }
        values.extend(lines.into_iter().map(|line| (line.key, line.values)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_no_run_has_stored_is_computed_even_after_a_kill() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("searches.jsonl");
        let computed = |model: &str, texts: &[&str]| {
            let mut seen = Vec::new();
            let lengths = |texts: &[&str]| {
                seen.extend(texts.iter().map(ToString::to_string));
                Ok(texts.iter().map(|text| vec![text.len() as f32 / 3.0]).collect())
            };
            let values = Memo::open(&path).unwrap().get(&[model], texts, lengths).unwrap();
            assert_eq!(values.concat(), Vec::from_iter(texts.iter().map(|text| text.len() as f32 / 3.0)));
            seen
        };
        assert_eq!(computed("a", &["x", "yy"]), ["x", "yy"]);
        let whole = std::fs::read(&path).unwrap();
        std::fs::write(&path, &whole[..whole.len() - 5]).unwrap();
        assert_eq!(computed("a", &["x", "yy", "zzz"]), ["yy", "zzz"]);
        assert_eq!((computed("a", &["zzz", "yy"]).len(), computed("b", &["x"]).len()), (0, 1));
        std::fs::write(&path, "my own notes").unwrap();
        assert!(Memo::open(&path).is_err());
    }
}
