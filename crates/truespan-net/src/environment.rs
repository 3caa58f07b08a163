//! The Hub's settings, read from the environment as Python's `huggingface_hub` reads them.

use std::path::PathBuf;
use std::time::Duration;

use truespan_core::{Error, Result};

use crate::client::token;

const A_DAY: f64 = 86_400.0;

pub(crate) struct HubSettings {
    /// Without a closing slash.
    pub endpoint: String,
    pub cache: PathBuf,
    pub token: Option<String>,
    /// The variable that forbids requests, if one does.
    pub offline: Option<&'static str>,
    /// The wait for what a revision's file is.
    pub lookup_timeout: Duration,
    /// The longest silence within a download.
    pub download_timeout: Duration,
}

impl HubSettings {
    pub fn read() -> Result<Self> {
        let home = || match path("HF_HOME").or_else(|| Some(path("XDG_CACHE_HOME")?.join("huggingface"))) {
            Some(home) => Some(home),
            None => Some(std::env::home_dir()?.join(".cache/huggingface")),
        };
        let cache = path("HF_HUB_CACHE")
            .or_else(|| path("HUGGINGFACE_HUB_CACHE"))
            .or_else(|| Some(home()?.join("hub")));
        let given = token(text("HF_TOKEN").or_else(|| text("HUGGING_FACE_HUB_TOKEN")), "HF_TOKEN")?;
        let file = path("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")));
        let token = match given {
            _ if is_true("HF_HUB_DISABLE_IMPLICIT_TOKEN") => None,
            Some(token) => Some(token),
            None => token(file.and_then(|file| std::fs::read_to_string(file).ok()), "the Hub's token file")?,
        };
        Ok(Self {
            endpoint: text("HF_ENDPOINT")
                .as_deref()
                .unwrap_or("https://huggingface.co")
                .trim_end_matches('/')
                .into(),
            cache: cache
                .ok_or_else(|| Error::usage("there is no home folder to keep models in; set HF_HOME"))?,
            token,
            offline: offline(),
            lookup_timeout: seconds("HF_HUB_ETAG_TIMEOUT", 10.0),
            download_timeout: seconds("HF_HUB_DOWNLOAD_TIMEOUT", 60.0),
        })
    }
}

/// The variable that forbids requests, if one does. The first that is set decides.
pub fn offline() -> Option<&'static str> {
    ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"]
        .into_iter()
        .find(|name| text(name).is_some())
        .filter(|name| is_true(name))
}

fn text(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_true(name: &str) -> bool {
    text(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()))
}

fn seconds(name: &str, default: f64) -> Duration {
    let given = text(name).and_then(|value| value.trim().parse().ok()).filter(|&seconds: &f64| seconds > 0.0);
    Duration::from_secs_f64(given.unwrap_or(default).min(A_DAY))
}

/// With `~` and `$VARIABLES` expanded, which a quoted value or an env file leaves as they are.
fn path(name: &str) -> Option<PathBuf> {
    let home = || Some(std::env::home_dir()?.to_str()?.to_owned());
    Some(shellexpand::full_with_context_no_errors(&text(name)?, home, text).as_ref().into())
}
