//! JSON and JSON Lines, read a record at a time and handed to the format that each belongs to.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufReader, Read};

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::builder::Builder;
use super::columns::{Layout, same_name};
use super::fields::{self, Record};
use super::plain::Plain;
use super::{Limits, LoadOptions, Source, haystack, mrqa, rows, squad};
use crate::error::{DataError, Limit};

/// The keys under which a file or an article lists its records.
const LISTS: [&str; 2] = ["data", "paragraphs"];
/// The keys that are read beside those of a flat row.
const NESTED_KEYS: [&str; 3] = ["qas", "document_id", "version"];
/// Bounds the memory of a file whose keys all differ.
const MOST_KNOWN_KEYS: usize = 1000;

pub(super) type Parser<'a> = serde_json::Deserializer<serde_json::de::IoRead<BufReader<Bounded<'a>>>>;

pub(super) fn read(source: &Source, builder: &mut Builder<'_>) -> Result<(), DataError> {
    let options = builder.options;
    let mut walk = Walk { builder, layout: Layout::default(), is_read: HashMap::new(), error: None };
    let parsed = each_value(source, options, |parser| (&mut walk).deserialize(parser));
    walk.error.map_or(parsed, Err)
}

/// Calls `read` for each top-level value of a file.
pub(super) fn each_value(
    source: &Source,
    options: &LoadOptions,
    mut read: impl FnMut(&mut Parser<'_>) -> serde_json::Result<()>,
) -> Result<(), DataError> {
    source.opening(options)?;
    let exceeded = Cell::new(None);
    let inner = Box::new(source.text(options)?);
    let bounded = Bounded {
        inner,
        limits: options.limits,
        exceeded: &exceeded,
        depth: 0,
        string: None,
        escaped: false,
    };
    let mut parser = serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 16, bounded));
    parser.disable_recursion_limit();
    let error = loop {
        match parser.end() {
            Ok(()) => return Ok(()),
            Err(error) if error.is_io() => break error,
            Err(_) => {}
        }
        if let Err(error) = read(&mut parser) {
            break error;
        }
    };
    Err(match exceeded.get() {
        Some(Limit::Nesting) => options.limits.exceeded(source.name(), "its nesting", Limit::Nesting),
        Some(limit) => options.limits.exceeded(source.name(), "a text in it", limit),
        None if error.to_string().starts_with("invalid unicode") => {
            source.bad_encoding(&format!("line {}", error.line()))
        }
        None if error.is_eof() => {
            source.malformed(format!("the JSON is cut off ({error}); copy or export it again"))
        }
        None if error.is_data() => source.malformed(format!("{error}; docs/data.md describes the formats")),
        None => source.malformed(format!("the JSON is broken ({error}); correct it there")),
    })
}

/// Stops a stream that nests too deeply or holds too long a string, before the parser stores it.
pub(super) struct Bounded<'a> {
    inner: Box<dyn Read>,
    limits: Limits,
    exceeded: &'a Cell<Option<Limit>>,
    depth: u64,
    /// The length so far of the string that is open.
    string: Option<u64>,
    escaped: bool,
}

impl Read for Bounded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let deepest = self.limits.max(Limit::Nesting);
        for &byte in &buffer[..count] {
            match (&mut self.string, byte) {
                (Some(_), b'"') if !self.escaped => self.string = None,
                (Some(length), _) => {
                    *length += 1;
                    self.escaped = byte == b'\\' && !self.escaped;
                }
                (None, b'"') => self.string = Some(0),
                (None, b'[' | b'{') if self.depth == deepest => self.exceeded.set(Some(Limit::Nesting)),
                (None, b'[' | b'{') => self.depth += 1,
                (None, b']' | b'}') => self.depth = self.depth.saturating_sub(1),
                (None, _) => {}
            }
        }
        if self.string.is_some_and(|length| length > self.limits.text_bytes()) {
            self.exceeded.set(Some(Limit::Passage));
        }
        self.exceeded.get().map_or(Ok(count), |_| Err(io::Error::other("past a limit")))
    }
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
                is_list = true;
                entries.next_value_seed(&mut *self)?;
            } else if self.builder.options.keeps_lists {
                record.insert(key, entries.next_value()?);
            } else {
                record.insert(key, entries.next_value_seed(Plain)?);
            }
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
