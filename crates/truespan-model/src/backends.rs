//! The back ends, a file each. To add one, write its file and list it in [`ALL`].

mod chat;
pub(crate) mod custom;
mod endpoint;
mod local;
mod service;

use std::sync::Arc;

use truespan_core::Result;

use crate::backend::Backend;
use crate::options::ModelOptions;

/// Loads the model of this name, or gives `None` if the name is not of its form.
type Open = fn(&str, &ModelOptions) -> Result<Option<Arc<dyn Backend>>>;

/// Each is asked in turn. The last takes any name.
pub(crate) const ALL: &[Open] = &[chat::open, endpoint::open, service::open, local::open];
