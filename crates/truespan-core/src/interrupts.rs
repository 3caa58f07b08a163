//! Ctrl-C, for a job that has something to do before it ends.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::error::{Error, Result};

/// Has the first Ctrl-C or SIGTERM set `flag`. A second one ends the process as usual.
pub fn catch(flag: &Arc<AtomicBool>) -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(flag))
            .and_then(|_| signal_hook::flag::register(signal, Arc::clone(flag)))
            .map_err(|cause| Error::system("cannot listen for Ctrl-C", cause))?;
    }
    Ok(())
}
