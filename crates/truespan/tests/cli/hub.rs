//! Downloads from a Hub on loopback that offers the tiny RoBERTa as `tiny/qa`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use sha2::{Digest, Sha256};
use tiny_http::Method;

use crate::server::{Server, reply, unreachable};
use crate::workspace::{FIXTURES, Workspace};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const ASK: &str = "ask Where? set.csv --json --model";

/// While `damaged` is set, `damage` is done to the weights on their way out.
fn hub(damaged: Arc<AtomicBool>, damage: fn(&mut Vec<u8>)) -> Server {
    Server::start(move |request| {
        let Some((_, file)) =
            request.url().strip_prefix("/tiny/qa/resolve/").and_then(|rest| rest.split_once('/'))
        else {
            return reply(404, &[("X-Error-Code", "RepoNotFound")], "");
        };
        let Ok(mut bytes) = std::fs::read(format!("{FIXTURES}/models/roberta/{file}")) else {
            return reply(404, &[("X-Error-Code", "EntryNotFound"), ("X-Repo-Commit", COMMIT)], "");
        };
        let tag = format!("\"{}\"", hex::encode(Sha256::digest(&bytes)));
        if file == "model.safetensors" && *request.method() == Method::Get && damaged.load(SeqCst) {
            damage(&mut bytes);
        }
        reply(200, &[("X-Repo-Commit", COMMIT), ("ETag", &tag)], bytes)
    })
}

fn online(url: &str) -> Vec<(&'static str, String)> {
    vec![("HF_HUB_OFFLINE", "0".into()), ("HF_ENDPOINT", url.into())]
}

#[test]
fn a_model_is_downloaded_once_and_its_commit_recorded() {
    let (mut workspace, hub) = (Workspace::new(), hub(Arc::default(), |_| {}));
    let expected = workspace.run_with(ASK, &["roberta"], "").json();
    workspace.environment = online(&hub.url);
    assert_eq!(workspace.run("audit set.csv --json --model tiny/qa").json()["model"]["revision"], COMMIT);
    workspace.run_with(ASK, &["tiny/other"], "").refuses(2, &["unknown model tiny/other", "check the name"]);

    workspace.environment = online(&unreachable());
    assert_eq!(workspace.run_with(ASK, &[&format!("tiny/qa@{COMMIT}")], "").json(), expected);
    assert_eq!(workspace.run_with(ASK, &["tiny/qa"], "").json(), expected);
    let busy = Server::start(|_| reply(429, &[], ""));
    workspace.environment = online(&busy.url);
    assert_eq!(workspace.run_with(ASK, &["tiny/qa"], "").json(), expected);
    workspace.environment.clear();
    assert_eq!(workspace.run_with(ASK, &["tiny/qa"], "").json(), expected);
}

#[test]
fn a_cut_off_or_wrong_download_is_named_and_not_kept() {
    for damage in [(|bytes| bytes.truncate(5000)) as fn(&mut Vec<u8>), |bytes| bytes[9000] ^= 1] {
        let damaged = Arc::new(AtomicBool::new(true));
        let (mut workspace, hub) = (Workspace::new(), hub(Arc::clone(&damaged), damage));
        workspace.environment = online(&hub.url);
        workspace.run_with(ASK, &["tiny/qa"], "").refuses(3, &["model.safetensors", "run again"]);
        damaged.store(false, SeqCst);
        workspace.run_with(ASK, &["tiny/qa"], "").exits(0);
    }
}

#[test]
fn no_network_names_the_ways_around_it() {
    let mut workspace = Workspace::new();
    workspace.run("audit").refuses(3, &["HF_HUB_OFFLINE", "folder"]);
    workspace.environment = online(&unreachable());
    workspace.run("audit").refuses(3, &["check the network", "folder"]);
}
