//! Predictions and null odds: the official `{id: value}`, or the rows that Hugging Face's `evaluate` takes.

use indexmap::IndexMap;
use serde::Deserializer;
use serde::de::{DeserializeOwned, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::fields::{self, Record};
use super::json_text::each_value;
use super::{LoadOptions, Source};
use crate::error::DataError;

const ANSWER: &str = "prediction_text";
const ODDS: &str = "no_answer_probability";

/// What files of predictions hold, by id and in file order.
#[derive(Clone, Debug)]
pub struct Predicted {
    /// The answers.
    pub answers: IndexMap<String, String>,
    /// Each row's chance of having no answer, if the files give that.
    pub null_odds: Option<IndexMap<String, f64>>,
}

/// Reads predictions. Several sources are shards of one set, and must not disagree.
pub fn load_predictions(sources: &[Source], options: &LoadOptions) -> Result<Predicted, DataError> {
    let shape = "an object of answers by id, such as {\"q1\": \"Paris\", \"q2\": \"\"}";
    let (answers, has_odds) = load(sources, options, shape, ANSWER)?;
    Ok(Predicted { answers, null_odds: has_odds.then(|| load_null_odds(sources, options)).transpose()? })
}

/// Reads null odds, in file order.
pub fn load_null_odds(sources: &[Source], options: &LoadOptions) -> Result<IndexMap<String, f64>, DataError> {
    Ok(load(sources, options, "an object of numbers by id, such as {\"q1\": -3.5}", ODDS)?.0)
}

/// The values, which a row has under `key`, and whether any row has odds.
fn load<T: DeserializeOwned + PartialEq>(
    sources: &[Source],
    options: &LoadOptions,
    shape: &str,
    key: &str,
) -> Result<(IndexMap<String, T>, bool), DataError> {
    let mut entries = Entries { found: IndexMap::new(), has_odds: false, shape, key };
    for source in sources {
        source.verify_encoding(options)?;
        let mut values = 0;
        each_value(source, options, |parser| {
            values += 1;
            parser.deserialize_any(&mut entries)
        })?;
        if values == 0 {
            return Err(source.malformed(format!("it is empty; it should hold {shape}")));
        }
    }
    Ok((entries.found, entries.has_odds))
}

struct Entries<'a, T> {
    found: IndexMap<String, T>,
    has_odds: bool,
    shape: &'a str,
    key: &'a str,
}

impl<T: DeserializeOwned + PartialEq> Entries<'_, T> {
    fn insert(&mut self, id: String, value: Value) -> Result<(), String> {
        let value = T::deserialize(value)
            .map_err(|_| format!("the entry for {id:?} has the wrong type for {}", self.shape))?;
        if self.found.get(&id).is_some_and(|earlier| *earlier != value) {
            return Err(format!("{id:?} has two different entries, so remove one"));
        }
        self.found.insert(id, value);
        Ok(())
    }

    fn insert_row(&mut self, mut row: Record) -> Result<(), String> {
        self.has_odds |= row.contains_key(ODDS);
        match fields::id(row.get("id"))?.zip(row.remove(self.key)) {
            Some((id, value)) => self.insert(id, value),
            None => Err(format!("each row needs \"id\" and {:?}", self.key)),
        }
    }
}

impl<'de, T: DeserializeOwned + PartialEq> Visitor<'de> for &mut Entries<'_, T> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.shape)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while let Some(row) = rows.next_element()? {
            self.insert_row(row).map_err(Error::custom)?;
        }
        Ok(())
    }

    /// In JSON Lines, an object is one row.
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut all: Vec<(String, Value)> = Vec::new();
        while let Some(entry) = entries.next_entry()? {
            all.push(entry);
        }
        if all.iter().any(|(key, _)| key == ANSWER) {
            return self.insert_row(all.into_iter().collect()).map_err(Error::custom);
        }
        all.into_iter().try_for_each(|(id, value)| self.insert(id, value)).map_err(Error::custom)
    }
}
