//! The official `{id: answer}` and `{id: null odds}` files.

use indexmap::IndexMap;
use serde::Deserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};

use super::{LoadOptions, Source, json};
use crate::error::DataError;

/// Reads predictions. Several sources are shards of one set, and must not disagree.
pub fn load_predictions(
    sources: &[Source],
    options: &LoadOptions,
) -> Result<IndexMap<String, String>, DataError> {
    load(sources, options, "an object of answers by id, such as {\"q1\": \"Paris\", \"q2\": \"\"}")
}

/// Reads null odds, in file order.
pub fn load_null_odds(sources: &[Source], options: &LoadOptions) -> Result<IndexMap<String, f64>, DataError> {
    load(sources, options, "an object of numbers by id, such as {\"q1\": -3.5}")
}

fn load<T: DeserializeOwned + PartialEq>(
    sources: &[Source],
    options: &LoadOptions,
    shape: &str,
) -> Result<IndexMap<String, T>, DataError> {
    let mut found = IndexMap::new();
    for source in sources {
        source.verify_encoding(options)?;
        let mut objects = 0;
        json::each_value(source, options, |parser| {
            objects += 1;
            parser.deserialize_map(Entries { found: &mut found, shape })
        })?;
        if objects == 0 {
            return Err(source.malformed(format!("it is empty; it should hold {shape}")));
        }
    }
    Ok(found)
}

struct Entries<'a, T> {
    found: &'a mut IndexMap<String, T>,
    shape: &'a str,
}

impl<'de, T: DeserializeOwned + PartialEq> Visitor<'de> for Entries<'_, T> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.shape)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        use serde::de::Error;
        while let Some((id, value)) = entries.next_entry::<String, serde_json::Value>()? {
            let wrong_type =
                |_| Error::custom(format!("the entry for {id:?} has the wrong type for {}", self.shape));
            let value = T::deserialize(value).map_err(wrong_type)?;
            if self.found.get(&id).is_some_and(|earlier| *earlier != value) {
                return Err(Error::custom(format!("{id:?} has two different entries, so remove one")));
            }
            self.found.insert(id, value);
        }
        Ok(())
    }
}
