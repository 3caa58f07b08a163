//! The Hub's list of a commit's files.

use std::io::Read;

use reqwest::Url;
use serde_json::Value;

use crate::client::Fetcher;

const MOST_BYTES: u64 = 16 << 20;

/// `None` if the server gives no such list, as a plain mirror of the files does not.
pub(super) fn fetch(fetcher: &Fetcher, endpoint: &str, id: &str, commit: &str) -> Option<Vec<String>> {
    let url = Url::parse(&format!("{endpoint}/api/models/{id}/revision/{commit}")).ok()?;
    let response = fetcher.get(&url, 0).ok().filter(|response| response.status().is_success())?;
    let mut body = Vec::new();
    response.take(MOST_BYTES).read_to_end(&mut body).ok()?;
    let model = serde_json::from_slice::<Value>(&body).ok().filter(|model| model["sha"] == commit)?;
    let files = model["siblings"].as_array()?;
    files.iter().map(|file| file["rfilename"].as_str().map(String::from)).collect()
}
