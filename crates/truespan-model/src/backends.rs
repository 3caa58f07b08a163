//! The back ends, a file each. To add one, write its file and list it in [`ALL`].

mod chat;
pub(crate) mod custom;
mod endpoint;
mod local;
mod service;

use std::sync::Arc;

use truespan_core::Result;

use crate::backend::Backend;
use crate::chat_name::ChatName;
use crate::options::ModelOptions;

/// Loads the model of this name, or gives `None` if the name is not of its form.
type Open = fn(&str, &ModelOptions) -> Result<Option<Arc<dyn Backend>>>;

/// Whether `name` is that of a model behind HTTP, whose weights nobody here has.
pub fn is_remote(name: &str) -> bool {
    ChatName::parse(name).is_some() || truespan_net::origin(name).is_some() || service::is_named(name)
}

/// Each is asked in turn. The last takes any name.
pub(crate) const ALL: &[Open] = &[chat::open, endpoint::open, service::open, local::open];
