//! Files are written whole or not at all, and never over what the same job reads.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// How the name of a file starts and ends until it is whole.
const TEMPORARY: [&str; 2] = [".truespan-", ".part"];

/// What one job reads and writes. No file may be on both sides, or be written twice.
#[derive(Clone, Default)]
pub struct Files {
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
}

impl Files {
    /// Adds inputs. `-` is standard input.
    pub fn reads(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        for path in paths {
            let path = path.as_ref();
            let input = resolved(if path == Path::new("-") { Path::new("/dev/stdin") } else { path });
            if self.outputs.contains(&input) {
                return Err(overwrites(path));
            }
            self.inputs.push(input);
        }
        Ok(())
    }

    /// Whether the job reads this file.
    pub fn is_input(&self, path: &Path) -> bool {
        self.inputs.contains(&resolved(path))
    }

    /// Adds a file that the job will write or remove.
    pub fn replaces(&mut self, path: &Path) -> Result<()> {
        let output = resolved(path);
        if is_stream(&output) {
            return Ok(());
        } else if self.inputs.contains(&output) || self.outputs.contains(&output) {
            return Err(overwrites(path));
        }
        self.outputs.push(output);
        Ok(())
    }

    /// Adds an output. It fails now, and not after the work, if `path` cannot be written.
    pub fn writes(&mut self, path: &Path) -> Result<Output> {
        let output = Output::prepare(path)?;
        self.replaces(path)?;
        Ok(output)
    }
}

fn overwrites(path: &Path) -> Error {
    Error::usage(format!(
        "{} would overwrite another file of this command; choose another name",
        path.display()
    ))
}

/// A file that is going to be written.
pub struct Output(PathBuf);

impl Output {
    /// For a file in a folder that is the job's own. Any other goes through [`Files::writes`].
    pub fn prepare(path: &Path) -> Result<Self> {
        if path.is_dir() || path == Path::new("-") {
            return Err(Error::usage(format!(
                "{} is not a file name; give the file to write",
                path.display()
            )));
        }
        fs::create_dir_all(folder_of(path)).map_err(|cause| Error::writing(path, cause))?;
        let output = Self(resolved(path));
        if !is_stream(&output.0) {
            remove_leftovers(folder_of(&output.0));
            output.temporary().map_err(|cause| Error::writing(path, cause.kind().into()))?;
        }
        Ok(output)
    }

    /// Replaces the file with what `content` writes. A reader that has gone away is no error.
    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match self.fill(content) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::writing(&self.0, cause)),
            _ => Ok(()),
        }
    }

    /// Replaces the file with indented JSON.
    pub fn write_json(&self, value: &impl Serialize) -> Result<()> {
        self.write(|out| {
            serde_json::to_writer_pretty(&mut *out, value)?;
            writeln!(out)
        })
    }

    fn fill(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let fill = |file: &File| {
            let mut buffered = BufWriter::new(file);
            content(&mut buffered)?;
            buffered.flush()
        };
        if is_stream(&self.0) {
            return fill(&File::create(&self.0)?);
        }
        let temporary = self.temporary()?;
        if let Ok(earlier) = fs::metadata(&self.0) {
            // Not every file system has modes.
            let _ = temporary.as_file().set_permissions(earlier.permissions());
        }
        fill(temporary.as_file())?;
        temporary.as_file().sync_all()?;
        temporary.persist(&self.0).map(drop).map_err(|failure| failure.error)
    }

    /// It is locked for as long as it is open, which tells it from a leftover.
    fn temporary(&self) -> io::Result<NamedTempFile> {
        loop {
            // Unlike the default, this takes its permissions from the umask.
            let file = tempfile::Builder::new()
                .prefix(TEMPORARY[0])
                .suffix(TEMPORARY[1])
                .make_in(folder_of(&self.0), |path| File::create_new(path))?;
            let _ = file.as_file().lock();
            // Another run can have taken it for a leftover before it was locked.
            if file.path().exists() {
                return Ok(file);
            }
        }
    }
}

/// Removes the half-written files of runs that were killed.
pub fn remove_leftovers(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(TEMPORARY[0])
            && name.ends_with(TEMPORARY[1])
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Whether `path` is `folder` or lies in it, whether or not either exists yet.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    let whole = |path: &Path| {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        let existing = path
            .ancestors()
            .find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)));
        existing.unwrap_or(path)
    };
    whole(path).starts_with(whole(folder))
}

/// A device or a pipe, which a rename would replace.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|kind| !kind.is_file())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.is_empty()).unwrap_or(Path::new("."))
}

/// `path` without links, whether or not the file exists yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into())
}
