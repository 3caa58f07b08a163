//! JSON and JSON Lines, read a record at a time and handed to the format that each belongs to.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::builder::Builder;
use super::columns::{Layout, same_name};
use super::fields::{self, Record};
use super::json_text::each_value;
use super::plain::Plain;
use super::{Source, haystack, labelled, mrqa, rows, squad};
use crate::error::DataError;

/// The keys under which a file or an article lists its records.
const LISTS: [&str; 2] = ["data", "paragraphs"];
/// The keys that are read beside those of a flat row.
const NESTED_KEYS: [&str; 4] = ["qas", "document_id", "version", mrqa::DETECTED];
/// Bounds the memory of a file whose keys all differ.
const MOST_KNOWN_KEYS: usize = 1000;

pub(super) fn read(source: &Source, builder: &mut Builder<'_>) -> Result<(), DataError> {
    let options = builder.options;
    let mut walk = Walk { builder, layout: Layout::default(), is_read: HashMap::new(), error: None };
    let parsed = each_value(source, options, |parser| (&mut walk).deserialize(parser));
    walk.error.map_or(parsed, Err)?;
    if options.keeps_all_keys {
        let values = &mut builder.set.file_values;
        each_value(source, options, |parser| Value::deserialize(parser).map(|value| values.push(value)))?;
    }
    Ok(())
}

struct Walk<'a, 'b> {
    builder: &'a mut Builder<'b>,
    layout: Layout,
    is_read: HashMap<String, bool>,
    /// Kept here because serde can carry only a message.
    error: Option<DataError>,
}

impl Walk<'_, '_> {
    fn read_record(&mut self, record: &Record) -> Result<(), DataError> {
        match fields::get(record, "qas") {
            Some(_) if mrqa::matches(record) => mrqa::read_paragraph(record, self.builder),
            Some(_) if haystack::matches(record) => haystack::read_paragraph(record, self.builder),
            Some(_) => squad::read_paragraph(record, self.builder),
            None if mrqa::is_header(record) => Ok(()),
            None => rows::read_row(record, &mut self.layout, self.builder),
        }
    }

    /// Whether the value under `key` is a field of a question.
    fn reads(&mut self, key: &str) -> bool {
        self.is_read.get(key).copied().unwrap_or_else(|| {
            let reads = self.builder.options.columns.reads(key)
                || labelled::reads(key)
                || NESTED_KEYS.iter().any(|name| same_name(name, key));
            if self.is_read.len() < MOST_KNOWN_KEYS {
                self.is_read.insert(key.into(), reads);
            }
            reads
        })
    }
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an article, a paragraph, a row, or a list of them")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let first = self.builder.set.examples.len();
        let (mut record, mut is_list) = (Record::new(), false);
        // A flat row can have a column called `data` too.
        let is_row =
            |record: &Record| ["question", "context"].iter().any(|key| fields::get(record, key).is_some());
        while let Some(key) = entries.next_key::<String>()? {
            if self.reads(&key) {
                record.insert(key, entries.next_value()?);
            } else if LISTS.iter().any(|list| list.eq_ignore_ascii_case(&key)) && !is_row(&record) {
                match entries.next_value_seed(ListOrObject(self))? {
                    Some(object) => drop(record.insert(key, object)),
                    None => is_list = true,
                }
            } else if self.builder.options.keeps_all_keys {
                record.insert(key, entries.next_value()?);
            } else {
                record.insert(key, entries.next_value_seed(Plain)?);
            }
        }
        let list = LISTS.iter().find(|&&list| record.get(list).is_some_and(Value::is_object));
        if let Some(object) = list
            .filter(|_| !is_row(&record) && !record.contains_key("annotations"))
            .and_then(|&list| record.remove(list))
        {
            is_list = true;
            self.deserialize(object).map_err(de::Error::custom)?;
        }
        is_list &= self.builder.set.examples.len() > first || !is_row(&record);
        if !is_list && let Err(error) = self.read_record(&record) {
            self.error = Some(error);
            return Err(de::Error::custom("a record is wrong"));
        }
        if is_list || record.contains_key("qas") {
            squad::read_heading(&record, first, self.builder);
        }
        Ok(())
    }
}

/// Walks a list, and gives back an object: under `data`, that can be one task's fields.
struct ListOrObject<'w, 'a, 'b>(&'w mut Walk<'a, 'b>);

impl<'de> DeserializeSeed<'de> for ListOrObject<'_, '_, '_> {
    type Value = Option<Value>;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ListOrObject<'_, '_, '_> {
    type Value = Option<Value>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a list of articles, paragraphs or rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        self.0.visit_seq(items).map(|()| None)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        Value::deserialize(MapAccessDeserializer::new(entries)).map(Some)
    }
}
