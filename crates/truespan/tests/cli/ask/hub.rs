//! Downloads from a Hub on loopback, and the cache that Python's client shares.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::mock_hub::{COMMIT, Hub, WEIGHTS, tag};
use crate::support::server::{Server, reply, unreachable};
use crate::support::workspace::Workspace;

const ASK: &str = "ask Where? set.csv --json --model";
const REPOSITORY: &str = "home/.cache/huggingface/hub/models--tiny--qa";

fn connected() -> (Workspace, Hub) {
    let (mut workspace, hub) = (Workspace::new(), Hub::start());
    workspace.environment = online(&hub.url);
    (workspace, hub)
}

fn online(url: &str) -> Vec<(&'static str, String)> {
    vec![("HF_HUB_OFFLINE", "0".into()), ("HF_ENDPOINT", url.into())]
}

#[test]
fn a_model_is_downloaded_once_and_its_commit_recorded() {
    let (mut workspace, hub) = (Workspace::new(), Hub::start());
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
        let (workspace, hub) = connected();
        hub.state().damage = Some(damage);
        workspace.run_with(ASK, &["tiny/qa"], "").refuses(3, &["model.safetensors", "run again"]);
        hub.state().damage = None;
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

#[test]
fn a_download_goes_on_from_where_it_broke_off() {
    let (workspace, hub) = connected();
    workspace.run_with(ASK, &["tiny/qa"], "").exits(0);
    let blob =
        fs::canonicalize(workspace.path(&format!("{REPOSITORY}/snapshots/{COMMIT}/model.safetensors")))
            .unwrap();
    fs::write(blob.with_added_extension("incomplete"), &fs::read(&blob).unwrap()[..5000]).unwrap();
    fs::remove_file(blob).unwrap();
    hub.state().fetches.clear();
    workspace.run_with(ASK, &["tiny/qa"], "").exits(0);
    assert_eq!(hub.state().fetches, [["bytes=5000-", ""]]);
}

#[test]
fn new_weights_under_the_same_config_are_the_ones_audited() {
    let (workspace, hub) = connected();
    let audit = || workspace.run("audit set.csv --json --model tiny/qa").exits(0).json();
    let before = audit();
    let newer = "f".repeat(40);
    hub.state().commit.clone_from(&newer);
    hub.state()
        .files
        .get_mut(WEIGHTS)
        .unwrap()
        .iter_mut()
        .rev()
        .step_by(4)
        .take(64)
        .for_each(|byte| *byte ^= 0x80);
    assert_eq!([&before["model"]["revision"], &audit()["model"]["revision"]], [COMMIT, &newer]);
    assert_eq!(workspace.read(&format!("{REPOSITORY}/refs/main")), newer);
    let cached = fs::read(workspace.path(&format!("{REPOSITORY}/snapshots/{newer}/{WEIGHTS}"))).unwrap();
    assert!(cached == hub.state().files[WEIGHTS]);
}

#[cfg(unix)]
#[test]
fn a_blob_that_links_to_a_shared_store_is_used_and_never_deleted() {
    for is_sound in [true, false] {
        let (workspace, hub) = connected();
        let weights = hub.state().files[WEIGHTS].clone();
        let (shared, content) = ("e".repeat(64), if is_sound { &weights[..] } else { &weights[..999] });
        workspace.write(&shared, content);
        let blobs = workspace.path(&format!("{REPOSITORY}/blobs"));
        fs::create_dir_all(&blobs).unwrap();
        std::os::unix::fs::symlink(workspace.path(&shared), blobs.join(tag(&weights))).unwrap();
        workspace.run_with(ASK, &["tiny/qa"], "").exits(0);
        assert_eq!(hub.state().fetches.len(), usize::from(!is_sound));
        assert!(fs::read(workspace.path(&shared)).unwrap() == content);
    }
}

#[test]
fn a_cached_file_that_is_damaged_is_fetched_again() {
    let (workspace, _hub) = connected();
    workspace.run_with(ASK, &["tiny/qa"], "").exits(0);
    workspace.write(&format!("{REPOSITORY}/snapshots/{COMMIT}/{WEIGHTS}"), "cut");
    workspace.run_with(ASK, &["tiny/qa"], "").refuses(3, &["damaged", "downloaded afresh"]);
    workspace.run_with(ASK, &["tiny/qa"], "").exits(0);
}

#[test]
fn a_silent_hub_gives_way_to_the_cache() {
    let (mut workspace, _hub) = connected();
    let expected = workspace.run_with(ASK, &["tiny/qa"], "").json();
    // It accepts, since it listens, and never replies.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    workspace.environment = online(&format!("http://{}", silent.local_addr().unwrap()));
    workspace.environment.push(("HF_HUB_ETAG_TIMEOUT", "1".into()));
    assert_eq!(
        workspace.run_with(ASK, &["tiny/qa"], "").says(&format!("cached commit {COMMIT}")).json(),
        expected
    );
}

#[test]
fn a_cache_without_the_card_starts_and_says_that_abstention_is_a_guess() {
    let mut workspace = Workspace::new();
    let repository = "home/.cache/huggingface/hub/models--tiny--qa-squad2";
    workspace.copy("models/roberta", &format!("{repository}/snapshots/{COMMIT}"));
    fs::create_dir(workspace.path(&format!("{repository}/refs"))).unwrap();
    workspace.write(&format!("{repository}/refs/main"), COMMIT);
    for environment in [Vec::new(), online(&unreachable())] {
        workspace.environment = environment;
        let report = workspace.run("audit set.csv --json --model tiny/qa-squad2").exits(0).json();
        assert!(report["model"]["abstain"] == "allow" && report["warnings"].to_string().contains("a guess"));
    }
}

#[test]
fn a_second_download_waits_for_the_first() {
    let (workspace, hub) = connected();
    let held = hub.hold.lock().unwrap();
    let start =
        || workspace.command(ASK, &["tiny/qa"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut first = start();
    while hub.state().fetches.is_empty() {
        assert!(first.try_wait().unwrap().is_none(), "it ended early");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let mut second = start();
    let mut log = BufReader::new(second.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("waiting for another process")));
    drop(held);
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    assert_eq!(hub.state().fetches.len(), 1);
}

#[test]
fn a_gated_model_is_named_and_its_token_goes_to_the_hub_alone() {
    let (mut workspace, hub) = connected();
    hub.state().gate = Some("hf_s3cret");
    workspace.run_with(ASK, &["tiny/qa"], "").refuses(2, &["is gated", "HF_TOKEN"]);
    workspace
        .environment
        .extend([("HF_TOKEN", "hf_s3cret\n".into()), ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1".into())]);
    workspace.run_with(ASK, &["tiny/qa"], "").refuses(2, &["is gated"]);
    workspace.environment.push(("HF_HUB_DISABLE_IMPLICIT_TOKEN", "0".into()));
    workspace.run_with(ASK, &["tiny/qa"], "").exits(0);
    assert_eq!(hub.state().fetches, [["", ""]]);
}

#[test]
fn the_environment_is_read_as_python_reads_it() {
    let (mut workspace, hub) = connected();
    hub.state().gate = Some("from-a-file");
    fs::create_dir_all(workspace.path("home/hf")).unwrap();
    workspace.write("home/hf/token", "from-a-file\n");
    workspace.environment.extend([
        ("HF_HOME", "~/hf".into()),
        ("HF_HUB_OFFLINE", String::new()),
        ("TRANSFORMERS_OFFLINE", "Yes".into()),
    ]);
    workspace.run_with(ASK, &["tiny/qa"], "").refuses(3, &["TRANSFORMERS_OFFLINE is set"]);
    workspace.environment.pop();
    workspace.run_with(ASK, &["tiny/qa"], "").exits(0);
    assert!(workspace.path("home/hf/hub/models--tiny--qa").is_dir() && !workspace.path("~").exists());
}
