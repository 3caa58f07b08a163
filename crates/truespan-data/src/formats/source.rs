//! A user's file as bytes and as text: decompressed, decoded and held to the size limit.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use truespan_core::hash::sha256;
use truespan_core::panics::catching_panics;
use truespan_core::{Message, message};

use super::limits::Limits;
use super::options::LoadOptions;
use crate::error::{DataError, Limit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Container {
    Text,
    Gzip,
    Zip,
    Parquet,
}

/// An open input that can be read more than once, and is within the size limit.
pub struct Source {
    name: String,
    file: File,
    container: Container,
}

impl Source {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, limits: &Limits) -> Result<Self, DataError> {
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin().lock(), limits);
        }
        let name = path.display().to_string();
        let unreadable = |cause| DataError::Unreadable { file: name.clone(), cause };
        let file = File::open(path).map_err(unreadable)?;
        match file.metadata().map_err(unreadable)? {
            kind if kind.is_dir() => {
                Err(DataError::Malformed { file: name, problem: "this is a folder; give a file".into() })
            }
            kind if kind.is_file() => Self::new(name, file, limits),
            _ => Self::from_reader(&name, file, limits),
        }
    }

    /// Takes in a stream that can be read only once.
    pub fn from_reader(name: &str, reader: impl Read, limits: &Limits) -> Result<Self, DataError> {
        let spool = |cause| DataError::Spool { file: name.into(), cause };
        let mut file = tempfile::tempfile().map_err(spool)?;
        io::copy(&mut reader.take(limits.data_bytes().saturating_add(1)), &mut file).map_err(spool)?;
        Self::new(name.into(), file, limits)
    }

    fn new(name: String, file: File, limits: &Limits) -> Result<Self, DataError> {
        let mut source = Self { name, file, container: Container::Text };
        source.container = source.identify()?;
        let mut size = source.file.metadata().map_err(|e| source.unreadable(e))?.len();
        if source.container == Container::Gzip {
            // Counting first costs no memory, and is far quicker than parsing up to the limit.
            size = count_bytes(source.bytes()?, limits.data_bytes()).map_err(|e| {
                source.malformed(format!(
                    "the gzip data is damaged or cut off ({e}); copy or download it again"
                ))
            })?;
            if source.identify()? != Container::Text {
                return Err(source.malformed("only text is read from gzip; unpack the file"));
            }
        }
        source.admit_size(size, limits)?;
        Ok(source)
    }

    fn identify(&self) -> Result<Container, DataError> {
        let mut magic = Vec::new();
        self.bytes()?.take(6).read_to_end(&mut magic).map_err(|e| self.unreadable(e))?;
        let unsupported = match magic[..] {
            [0x1f, 0x8b, ..] => return Ok(Container::Gzip),
            [b'P', b'K', 3, 4, ..] => return Ok(Container::Zip),
            [b'P', b'A', b'R', b'1', ..] => return Ok(Container::Parquet),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                "an old or password-protected Office file; save it as plain .xlsx or CSV"
            }
            [b'A', b'R', b'R', b'O', b'W', b'1'] | [0xff, 0xff, 0xff, 0xff, ..] => {
                "an Arrow file; export the set as Parquet or JSON Lines"
            }
            [b'B', b'Z', b'h', _, b'1', b'A'] | [0xfd, b'7', b'z', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
                "compressed with bzip2, xz or zstd; unpack it, or use gzip"
            }
            _ => return Ok(Container::Text),
        };
        Err(self.malformed(format!("this is {unsupported}")))
    }

    /// What messages call this input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The SHA-256 of the input as stored, in hexadecimal.
    pub fn sha256(&self) -> Result<String, DataError> {
        sha256(self.file()?).map_err(|e| self.unreadable(e))
    }

    /// The whole input as one passage, without its byte order mark.
    pub fn passage(&self, options: &LoadOptions) -> Result<String, DataError> {
        self.verify_encoding(options)?;
        let most = options.limits.max_passage_chars.saturating_mul(4);
        let mut bytes = Vec::new();
        self.text(options)?
            .take(most.saturating_add(1))
            .read_to_end(&mut bytes)
            .map_err(|e| self.unreadable(e))?;
        if bytes.len() as u64 > most {
            return Err(options.limits.exceeded(&self.name, "the passage", Limit::Passage));
        }
        let text = String::from_utf8(bytes).map_err(|e| {
            let line = 1 + e.as_bytes()[..e.utf8_error().valid_up_to()]
                .iter()
                .filter(|&&byte| byte == b'\n')
                .count();
            self.bad_encoding(&format!("line {line}"))
        })?;
        // NULs are UTF-16 read as bytes.
        if text.contains('\0') {
            return Err(self.bad_encoding("the text"));
        }
        Ok(text)
    }

    /// Calls `read` with each line. What it fails with is reported with the line's number.
    pub fn each_line(
        &self,
        options: &LoadOptions,
        mut read: impl FnMut(&str) -> Result<(), String>,
    ) -> Result<(), DataError> {
        for (index, line) in BufReader::new(self.text(options)?).lines().enumerate() {
            let place = || format!("line {}", index + 1);
            let line = line.map_err(|_| self.bad_encoding(&place()))?;
            read(&line).map_err(|problem| self.malformed(format!("{}: {problem}", place())))?;
        }
        Ok(())
    }

    pub(super) fn container(&self) -> Container {
        self.container
    }

    /// The stored bytes, from the start.
    pub(super) fn file(&self) -> Result<File, DataError> {
        let mut file = self.file.try_clone().map_err(|e| self.unreadable(e))?;
        file.rewind().map_err(|e| self.unreadable(e))?;
        Ok(file)
    }

    fn bytes(&self) -> Result<Box<dyn Read>, DataError> {
        Ok(match self.container {
            Container::Gzip => Box::new(MultiGzDecoder::new(self.file()?)),
            _ => Box::new(self.file()?),
        })
    }

    /// The input as UTF-8. Bytes that claim to be UTF-8 pass unchecked, for the parser to refuse.
    pub(super) fn text(&self, options: &LoadOptions) -> Result<impl Read + use<>, DataError> {
        Ok(DecodeReaderBytesBuilder::new()
            .encoding(options.encoding.0.filter(|&encoding| encoding != encoding_rs::UTF_8))
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(true)
            .build(self.bytes()?))
    }

    /// Refuses the bytes that [`Self::text`] would replace without a word.
    pub(super) fn verify_encoding(&self, options: &LoadOptions) -> Result<(), DataError> {
        let mut decoder = options.encoding.0.unwrap_or(encoding_rs::UTF_8).new_decoder();
        let (mut bytes, mut text, mut line) = (BufReader::new(self.bytes()?), [0; 1 << 13], 1);
        loop {
            let block = bytes.fill_buf().map_err(|e| self.unreadable(e))?;
            let is_last = block.is_empty();
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(block, &mut text, is_last);
            line += text[..written].iter().filter(|&&byte| byte == b'\n').count();
            if matches!(result, encoding_rs::DecoderResult::Malformed(..)) {
                return Err(self.bad_encoding(&format!("line {line}")));
            } else if is_last || decoder.encoding() == encoding_rs::UTF_8 {
                return Ok(());
            }
            bytes.consume(read);
        }
    }

    /// The start of the text: enough to hold a title and a header.
    pub(super) fn opening(&self, options: &LoadOptions) -> Result<Vec<u8>, DataError> {
        let mut bytes = Vec::new();
        self.text(options)?.take(1 << 16).read_to_end(&mut bytes).map_err(|e| self.unreadable(e))?;
        if bytes.iter().take(8).any(|&byte| byte == 0) {
            return Err(self.bad_encoding("line 1"));
        }
        Ok(bytes)
    }

    /// Whether the text opens an object, or an array of objects. `[Draft]` can be a table's title.
    pub(super) fn starts_like_json(&self, options: &LoadOptions) -> Result<bool, DataError> {
        let bytes = self.opening(options)?;
        let mut marks = bytes.iter().filter(|byte| !byte.is_ascii_whitespace());
        Ok(matches!(
            (marks.next(), marks.next()),
            (Some(b'{') | None, _) | (Some(b'['), None | Some(b'{' | b'[' | b']' | b'"'))
        ))
    }

    pub(super) fn admit_size(&self, bytes: u64, limits: &Limits) -> Result<(), DataError> {
        if bytes > limits.data_bytes() {
            return Err(limits.exceeded(&self.name, "its uncompressed size", Limit::Size));
        }
        Ok(())
    }

    pub(super) fn unreadable(&self, cause: io::Error) -> DataError {
        DataError::Unreadable { file: self.name.clone(), cause }
    }

    pub(super) fn malformed(&self, problem: impl Into<Message>) -> DataError {
        DataError::Malformed { file: self.name.clone(), problem: problem.into() }
    }

    pub(super) fn bad_encoding(&self, place: &str) -> DataError {
        self.malformed(message!(
            "{place} is not valid text in this encoding; name the right one with " [encoding]
            " (such as windows-1252 or utf-16le), or save the file as UTF-8"
        ))
    }

    /// Runs a third-party parser of a binary format. Some of them panic on damaged input.
    pub(super) fn guarded(
        &self,
        format: &str,
        parse: impl FnOnce() -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        catching_panics(parse).unwrap_or_else(|| Err(self.damaged(format, "its structure is inconsistent")))
    }

    pub(super) fn damaged(&self, format: &str, cause: impl std::fmt::Display) -> DataError {
        self.malformed(format!("this is not a readable {format} file ({cause}); export it again"))
    }
}

/// The length of a stream, or any number above `most`.
pub(super) fn count_bytes(reader: impl Read, most: u64) -> io::Result<u64> {
    io::copy(&mut BufReader::with_capacity(1 << 18, reader.take(most.saturating_add(1))), &mut io::sink())
}
