//! The CSV parser's records, each with the text that it came from. The parser accepts any quoting
//! without a word, and counts lines only by LF.

use std::collections::VecDeque;
use std::io::{self, Read};

pub(super) fn parser<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

/// The rows of a CSV file.
pub struct Records<R> {
    parser: csv::Reader<Tape<R>>,
    line: usize,
    after_cr: bool,
}

/// One row.
pub struct Record {
    /// Its cells, without their quotes.
    pub cells: csv::StringRecord,
    /// The line on which it starts.
    pub line: usize,
    /// Its text in the file.
    pub written: String,
}

/// How a row uses its quotes.
pub enum Quoting {
    /// As CSV asks.
    Sound,
    /// Text follows a closing quote.
    Stray,
    /// A quote is never closed.
    Open,
}

impl<R: Read> Records<R> {
    /// A row that grows past `most_row_bytes` is an error.
    pub fn new(text: R, separator: u8, most_row_bytes: u64) -> Self {
        let tape = Tape { inner: text, bytes: VecDeque::new(), most: most_row_bytes };
        Self { parser: parser(tape, separator), line: 1, after_cr: false }
    }

    /// The next record. An error comes with its line.
    pub fn read(&mut self) -> Result<Option<Record>, (usize, io::Error)> {
        let (before, mut cells) = (self.parser.position().byte(), csv::StringRecord::new());
        let found = self.parser.read_record(&mut cells);
        let length = (self.parser.position().byte() - before) as usize;
        let mut written: Vec<u8> = self.parser.get_mut().bytes.drain(..length).collect();
        let blank = written.iter().take_while(|byte| b"\r\n".contains(byte)).count();
        written.drain(..blank).for_each(|byte| self.count_lines(byte));
        let line = self.line;
        written.iter().for_each(|&byte| self.count_lines(byte));
        match (found.map_err(csv::Error::into_kind), String::from_utf8(written)) {
            (Ok(found), Ok(written)) => Ok(found.then_some(Record { cells, line, written })),
            (Err(csv::ErrorKind::Io(cause)), _) => Err((line, cause)),
            _ => Err((line, io::ErrorKind::InvalidData.into())),
        }
    }

    fn count_lines(&mut self, byte: u8) {
        self.line += usize::from(byte == b'\r' || (byte == b'\n' && !self.after_cr));
        self.after_cr = byte == b'\r';
    }
}

impl Record {
    /// How it uses its quotes.
    pub fn quoting(&self, separator: u8) -> Quoting {
        enum Place {
            CellStart,
            Plain,
            Quoted,
            Closed,
            Spaced,
        }
        let mut place = Place::CellStart;
        for byte in self.written.bytes() {
            place = match (place, byte) {
                (Place::Quoted, b'"') => Place::Closed,
                (Place::Quoted, _) | (Place::CellStart | Place::Closed, b'"') => Place::Quoted,
                _ if byte == separator => Place::CellStart,
                (Place::Closed | Place::Spaced, b' ' | b'\r' | b'\n') => Place::Spaced,
                (Place::Closed | Place::Spaced, _) => return Quoting::Stray,
                (Place::CellStart | Place::Plain, _) => Place::Plain,
            };
        }
        if matches!(place, Place::Quoted) { Quoting::Open } else { Quoting::Sound }
    }

    /// Its lines, split at every tab.
    pub fn unquoted(&self) -> impl Iterator<Item = Vec<&str>> {
        self.written
            .split(['\r', '\n'])
            .filter(|line| !line.is_empty())
            .map(|line| line.split('\t').collect())
    }
}

/// Keeps what the parser has read and not yet given out, and stops a row that grows past `most` bytes.
struct Tape<R> {
    inner: R,
    bytes: VecDeque<u8>,
    most: u64,
}

impl<R: Read> Read for Tape<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.bytes.extend(&buffer[..count]);
        if self.bytes.len() as u64 > self.most { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(count) }
    }
}
