//! Where truespan keeps what it can download or compute again.

use std::path::PathBuf;

use crate::error::{Error, Result};

/// The part of the cache called `name`. It may not exist yet.
pub fn folder(name: &str) -> Result<PathBuf> {
    let setting = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || setting("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let cache = setting("TRUESPAN_CACHE").or_else(|| Some(shared()?.join("truespan")));
    Ok(cache
        .ok_or_else(|| Error::usage("there is no home folder to keep a cache in; set TRUESPAN_CACHE"))?
        .join(name))
}
