//! One safetensors file, read at offsets. A memory map would end the process if another program
//! cut the file short, and would mix two models if it wrote other weights over it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use safetensors::tensor::Metadata;

use crate::EngineError;

/// The format's own limit.
const MOST_HEADER_BYTES: u64 = 100_000_000;

pub(super) struct WeightFile {
    file: File,
    path: PathBuf,
    /// Its size and time of writing when it was opened.
    stamp: (u64, SystemTime),
    /// Where its tensors start.
    data: u64,
}

impl WeightFile {
    /// The file and its list of tensors, which fit it exactly.
    pub fn open(path: &Path) -> Result<(Self, Metadata), EngineError> {
        let damaged = |cause| EngineError::damaged(path, cause);
        let file = File::open(path).map_err(damaged)?;
        let stamp = stamp(&file).map_err(damaged)?;
        let mut length = [0; 8];
        read_at(&file, &mut length, 0).map_err(damaged)?;
        let length = u64::from_le_bytes(length);
        if length > MOST_HEADER_BYTES.min(stamp.0) {
            return Err(EngineError::damaged(path, "it does not start with a list of tensors"));
        }
        let mut header = vec![0; length as usize];
        read_at(&file, &mut header, 8).map_err(damaged)?;
        let header: Metadata =
            serde_json::from_slice(&header).map_err(|cause| EngineError::damaged(path, cause))?;
        let expected = (8 + length).saturating_add(header.data_len() as u64);
        if expected != stamp.0 {
            return Err(EngineError::damaged(
                path,
                format!("it has {} bytes, and its header says {expected}", stamp.0),
            ));
        }
        Ok((Self { file, path: path.into(), stamp, data: 8 + length }, header))
    }

    /// Fills `bytes` from `offset` within the tensors' data.
    pub fn read(&self, bytes: &mut [u8], offset: usize) -> Result<(), EngineError> {
        read_at(&self.file, bytes, self.data + offset as u64)
            .or_else(|cause| self.unchanged().and(Err(EngineError::damaged(&self.path, cause))))
    }

    /// Fails if the file has been written since it was opened. Asked after a read, it vouches for that read.
    pub fn unchanged(&self) -> Result<(), EngineError> {
        match stamp(&self.file) {
            Ok(now) if now == self.stamp => Ok(()),
            _ => Err(EngineError::Changed { path: self.path.clone() }),
        }
    }
}

fn stamp(file: &File) -> io::Result<(u64, SystemTime)> {
    let now = file.metadata()?;
    Ok((now.len(), now.modified()?))
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(windows)]
fn read_at(file: &File, mut bytes: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, bytes, offset)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => (bytes, offset) = (&mut bytes[count..], offset + count as u64),
        }
    }
    Ok(())
}
