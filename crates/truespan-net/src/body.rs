//! A reply's body as JSON.

use serde_json::Value;

/// The one value of a body, or the events of a stream. Some servers, such as `transformers serve`, stream unasked.
pub(crate) fn json_parts(body: &[u8]) -> Vec<Value> {
    if let Ok(whole) = serde_json::from_slice(body) {
        return vec![whole];
    }
    let events = body.split(|&byte| byte == b'\n').filter_map(|line| line.strip_prefix(b"data:"));
    events.filter_map(|event| serde_json::from_slice(event).ok()).collect()
}
