//! The built-in reader: a published model, with an adapter that `scripts/train_reader.py` makes.

/// The name of the built-in reader, which is the default model. The number changes whenever its weights do.
pub const DEFAULT_MODEL: &str = "truespan-reader-1";
/// The Hub id of the model that it is made from. Without `@revision` that is loaded at a pinned revision.
pub const BASE_MODEL: &str = "deepset/tinyroberta-squad2";
pub(crate) const BASE_REVISION: &str = "12b287c9df677e28b07f0a023850dba68c997dbf";
pub(crate) static ADAPTER: &[u8] = include_bytes!("../assets/reader.safetensors");
