//! Files are written whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::{Error, Result};

/// How the name of a file starts until it is whole.
pub(crate) const TEMPORARY_PREFIX: &str = ".truespan";

/// A file that is going to be written.
pub(crate) struct Output(PathBuf);

impl Output {
    /// Fails now, not after the work, if `path` cannot be written or is one of `others`.
    pub fn prepare(path: &Path, others: &[&Path]) -> Result<Self> {
        if path.is_dir() || path == Path::new("-") {
            return Err(Error::usage(format!(
                "{} is not a file name; give the file to write",
                path.display()
            )));
        }
        fs::create_dir_all(folder_of(path)).map_err(|cause| Error::writing(path, cause))?;
        let output = Self(resolved(path));
        let input =
            |path: &&Path| resolved(if *path == Path::new("-") { Path::new("/dev/stdin") } else { path });
        if !output.is_stream() && others.iter().map(input).any(|other| other == output.0) {
            return Err(Error::usage(format!(
                "{} would overwrite another file of this command; choose another name",
                path.display()
            )));
        }
        if !output.is_stream() {
            output.temporary().map_err(|cause| Error::writing(path, cause.kind()))?;
        }
        Ok(output)
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |file: &fs::File| {
            let mut buffered = BufWriter::new(file);
            content(&mut buffered).and_then(|()| buffered.flush())
        };
        let written = if self.is_stream() {
            fs::File::create(&self.0).and_then(|stream| fill(&stream))
        } else {
            self.temporary().and_then(|temporary| {
                fill(temporary.as_file())?;
                temporary.as_file().sync_all()?;
                temporary.persist(&self.0).map(drop).map_err(|failure| failure.error)
            })
        };
        written.or_else(|cause| {
            if cause.kind() == io::ErrorKind::BrokenPipe {
                Ok(())
            } else {
                Err(Error::writing(&self.0, cause))
            }
        })
    }

    pub fn write_json(&self, value: &impl Serialize) -> Result<()> {
        self.write(|out| {
            serde_json::to_writer_pretty(&mut *out, value)?;
            writeln!(out)
        })
    }

    /// A device or a pipe, which a rename would replace.
    fn is_stream(&self) -> bool {
        fs::metadata(&self.0).is_ok_and(|kind| !kind.is_file())
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        // Unlike the default, this takes its permissions from the umask.
        tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .make_in(folder_of(&self.0), |path| fs::File::create_new(path))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `path` without links, whether or not the file exists yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into())
}
