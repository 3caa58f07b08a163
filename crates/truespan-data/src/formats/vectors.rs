//! Word vectors as text: GloVe's lines of a word and its numbers, with or without word2vec's line
//! of counts.

use super::{LoadOptions, Source};
use crate::error::DataError;

/// Calls `take` with each word and its vector, and gives the vectors' size.
pub fn each_vector(
    source: &Source,
    options: &LoadOptions,
    mut take: impl FnMut(&str, &[f32]) -> Result<(), String>,
) -> Result<usize, DataError> {
    let (mut size, mut is_first) = (0, true);
    let mut read = |line: &str| -> Result<(), String> {
        // Some of GloVe's words hold a no-break space.
        let mut fields = line.split_ascii_whitespace();
        let Some(word) = fields.next() else { return Ok(()) };
        let vector: Vec<f32> = fields
            .map(str::parse)
            .collect::<Result<_, _>>()
            .map_err(|_| "give a word and then its numbers, with spaces between and a point for decimals")?;
        let is_heading = vector.is_empty() || (vector.len() == 1 && word.parse::<u64>().is_ok());
        if std::mem::take(&mut is_first) && is_heading {
            return Ok(());
        }
        match (size, vector.len()) {
            (0, 0 | 1) => return Err("a vector has at least two numbers; correct or remove the line".into()),
            (0, found) => size = found,
            (_, found) if found != size => {
                return Err(format!(
                    "it has {found} numbers and the lines above have {size}; correct or remove what is wrong"
                ));
            }
            _ => {}
        }
        take(word, &vector)
    };
    source.each_line(options, |line| line.split('\r').try_for_each(&mut read))?;
    if size == 0 {
        let problem = "it holds no vectors; give a GloVe text file".into();
        return Err(DataError::Malformed { file: source.name().into(), problem });
    }
    Ok(size)
}
