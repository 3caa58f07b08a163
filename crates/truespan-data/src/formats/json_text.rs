//! A file's JSON values, parsed as a stream within the limits, and what to say when they are not JSON.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};

use super::{Limits, LoadOptions, Source};
use crate::error::{DataError, Limit};

pub(super) type Parser<'a> = serde_json::Deserializer<serde_json::de::IoRead<BufReader<Bounded<'a>>>>;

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
        None => source.malformed(match likely_cause(source, options, &error) {
            Some(cause) => format!("line {}: {cause}", error.line()),
            None => format!("the JSON is broken ({error}); correct it there"),
        }),
    })
}

/// What other programs write that is not JSON, if that stands where the parser stopped.
fn likely_cause(source: &Source, options: &LoadOptions, error: &serde_json::Error) -> Option<&'static str> {
    let mut text = BufReader::new(source.text(options).ok()?);
    for _ in 1..error.line() {
        text.skip_until(b'\n').ok()?;
    }
    io::copy(&mut text.by_ref().take(error.column().saturating_sub(1) as u64), &mut io::sink()).ok()?;
    let mut found = Vec::new();
    text.take(8).read_to_end(&mut found).ok()?;
    let causes: [(&[&str], _); 4] = [
        (
            &["NaN", "Infinity"],
            "NaN and Infinity are not JSON; write null for an empty value, as pandas' to_json does",
        ),
        (&["'", "None", "True", "False"], "this is a Python value and not JSON; write it with json.dump"),
        (&["```"], "the JSON stands within a Markdown code fence; delete the lines that start with ```"),
        (&["//", "/*", "#"], "JSON has no comments; delete this one"),
    ];
    let is_there = |starts: &[&str]| starts.iter().any(|start| found.starts_with(start.as_bytes()));
    causes.into_iter().find(|(starts, _)| is_there(starts)).map(|(_, cause)| cause)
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
