//! Random numbers that depend on a seed and a name, never on order or thread count.

use rand::SeedableRng;
use sha2::{Digest, Sha256};

use crate::hash::digest;

/// A generator whose stream is the same on every platform.
pub type Random = rand::rngs::ChaCha8Rng;

/// The stream for one purpose, such as `["addsent", question_id]`.
pub fn stream(seed: u64, purpose: &[&str]) -> Random {
    let mut hasher = Sha256::new_with_prefix(seed.to_le_bytes());
    hasher.update(digest(purpose));
    Random::from_seed(hasher.finalize().into())
}
