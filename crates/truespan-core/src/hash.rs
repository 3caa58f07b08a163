//! Hashes that name content.

use std::io::{self, BufRead, BufReader, Read};

use sha2::{Digest, Sha256};

/// The SHA-256 of a stream, in hexadecimal.
pub fn sha256(stream: impl Read) -> io::Result<String> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 18, stream), Sha256::new());
    while let block @ [_, ..] = reader.fill_buf()? {
        let length = block.len();
        hasher.update(block);
        reader.consume(length);
    }
    Ok(hex::encode(hasher.finalize()))
}

/// The SHA-256 of a list of texts. Moving text from one item to the next changes it.
pub fn digest(parts: &[&str]) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

/// The SHA-256 of some bytes, in hexadecimal.
pub fn sha256_of(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
