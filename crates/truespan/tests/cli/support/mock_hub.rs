//! A Hub on loopback that offers the tiny RoBERTa as `tiny/qa`, and behaves as the real one does:
//! 304 for a known tag, a redirect within itself for a small file, and one to another host for the weights.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::server::{Reply, Request, Server, header, reply};
use crate::support::workspace::FIXTURES;

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
pub const WEIGHTS: &str = "model.safetensors";

/// What a test can change while the Hub runs.
#[derive(Default)]
pub struct State {
    pub commit: String,
    pub files: BTreeMap<String, Vec<u8>>,
    /// What is done to the weights on their way out.
    pub damage: Option<fn(&mut Vec<u8>)>,
    /// The token without which the model is gated.
    pub gate: Option<&'static str>,
    /// Whether its 404 has no header, as a mirror's.
    pub is_mirror: bool,
    /// Whether it lists a commit's files.
    pub has_listing: bool,
    /// A file that it has, and how many more times it replies a bare 404 for it.
    pub failing: Option<(&'static str, usize)>,
    pub requests: usize,
    /// Each `GET` of the weights: its range and its credentials.
    pub fetches: Vec<[String; 2]>,
}

pub struct Hub {
    pub url: String,
    state: Arc<Mutex<State>>,
    /// The weights are not sent while this is locked.
    pub hold: Arc<Mutex<()>>,
    _servers: [Server; 2],
}

pub fn tag(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Hub {
    pub fn start() -> Self {
        let read = |file: std::fs::DirEntry| {
            (file.file_name().into_string().unwrap(), std::fs::read(file.path()).unwrap())
        };
        let files =
            std::fs::read_dir(format!("{FIXTURES}/models/roberta")).unwrap().flatten().map(read).collect();
        let state = Arc::new(Mutex::new(State { commit: COMMIT.into(), files, ..State::default() }));
        let hold = Arc::new(Mutex::new(()));
        let (stored, held) = (Arc::clone(&state), Arc::clone(&hold));
        let storage = Server::start(move |request| {
            stored.lock().unwrap().fetches.push(["Range", "Authorization"].map(|name| header(request, name)));
            drop(held.lock());
            weights(&stored.lock().unwrap(), request)
        });
        let (shared, storage_url) = (Arc::clone(&state), storage.url.clone());
        let hub = Server::start(move |request| resolve(&mut shared.lock().unwrap(), request, &storage_url));
        Self { url: hub.url.clone(), state, hold, _servers: [hub, storage] }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn resolve(state: &mut State, request: &Request, storage: &str) -> Reply {
    let path = request.uri().path_and_query().unwrap().as_str();
    state.requests += 1;
    if state.has_listing && path.starts_with("/api/models/tiny/qa/revision/") {
        let siblings: Vec<_> = state.files.keys().map(|name| json!({"rfilename": name})).collect();
        return reply(200, &[], json!({"sha": state.commit, "siblings": siblings}).to_string());
    }
    let (is_cache, path) = path.strip_prefix("/api/resolve-cache").map_or((false, path), |rest| (true, rest));
    let Some((_, file)) = path.strip_prefix("/tiny/qa/resolve/").and_then(|rest| rest.split_once('/')) else {
        return reply(401, &[("X-Error-Code", "RepoNotFound")], "");
    };
    if let Some((_, times @ 1..)) = state.failing.as_mut().filter(|(name, _)| *name == file) {
        *times -= 1;
        return reply(404, &[], "");
    } else if state.is_mirror && !state.files.contains_key(file) {
        return reply(404, &[], "");
    }
    let commit = ("X-Repo-Commit", state.commit.as_str());
    if state.gate.is_some_and(|token| header(request, "Authorization") != format!("Bearer {token}")) {
        return reply(401, &[("X-Error-Code", "GatedRepo")], "");
    }
    let Some(bytes) = state.files.get(file) else {
        return reply(404, &[("X-Error-Code", "EntryNotFound"), commit], "");
    };
    // A small file's tag is Git's, of 40 digits.
    let tag = format!("\"{}\"", &tag(bytes)[..if file == WEIGHTS { 64 } else { 40 }]);
    if header(request, "If-None-Match") == tag {
        reply(304, &[("ETag", &tag)], "")
    } else if file == WEIGHTS {
        let size = bytes.len().to_string();
        let xet_hash = "f".repeat(64);
        let xet = [("X-Xet-Hash", &*xet_hash), ("X-Xet-Refresh-Route", "/api/xet-read-token")];
        let linked = [commit, ("X-Linked-Etag", &tag), ("X-Linked-Size", &size), ("Location", storage)];
        reply(302, &[&linked[..], &xet].concat(), "Found. Redirecting")
    } else if is_cache {
        reply(200, &[commit, ("ETag", &tag)], bytes.clone())
    } else {
        let location = format!("/api/resolve-cache{path}");
        reply(307, &[commit, ("X-Linked-Etag", &tag), ("Location", &location)], "Temporary Redirect")
    }
}

fn weights(state: &State, request: &Request) -> Reply {
    assert_eq!(request.method(), "GET");
    let mut bytes = state.files[WEIGHTS].clone();
    let size = bytes.len();
    state.damage.inspect(|damage| damage(&mut bytes));
    match header(request, "Range").trim_start_matches("bytes=").trim_end_matches('-').parse::<usize>() {
        Ok(start) => {
            reply(206, &[("Content-Range", &format!("bytes {start}-{}/{size}", size - 1))], &bytes[start..])
        }
        Err(_) => reply(200, &[], bytes),
    }
}
