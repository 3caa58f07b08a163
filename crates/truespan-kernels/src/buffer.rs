//! Scratch memory that is kept from one batch to the next.

/// The first `len` values of `buffer`, whatever they hold.
pub fn reuse(buffer: &mut Vec<f32>, len: usize) -> &mut [f32] {
    if buffer.len() < len {
        buffer.resize(len, 0.0);
    }
    &mut buffer[..len]
}
