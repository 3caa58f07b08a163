//! Mirrors of the Hub, whose 404 does not say that a file is absent.

use crate::support::mock_hub::{COMMIT, Hub};
use crate::support::workspace::{Run, Workspace};

const SETTINGS: &str = "tokenizer_config.json";
const MARKS: &str = "home/.cache/huggingface/hub/models--tiny--qa/.no_exist";

fn ask(workspace: &mut Workspace, hub: &Hub) -> Run {
    workspace.environment = vec![("HF_HUB_OFFLINE", "0".into()), ("HF_ENDPOINT", hub.url.clone())];
    workspace.run(&format!("ask Where? set.csv --model tiny/qa@{COMMIT}"))
}

fn mirror(has_listing: bool, failures: usize) -> Hub {
    let hub = Hub::start();
    let mut state = hub.state();
    (state.is_mirror, state.has_listing, state.failing) = (true, has_listing, Some((SETTINGS, failures)));
    drop(state);
    hub
}

#[test]
fn only_the_hubs_own_word_marks_a_file_as_absent_for_python() {
    let mut workspace = Workspace::new();
    ask(&mut workspace, &Hub::start()).exits(0);
    assert!(workspace.path(&format!("{MARKS}/{COMMIT}/truespan.json")).exists());
    for has_listing in [true, false] {
        let (mut workspace, hub) = (Workspace::new(), mirror(has_listing, 1));
        assert!(!ask(&mut workspace, &hub).exits(0).err.contains(SETTINGS));
        assert!(!workspace.path(MARKS).exists());
        assert!(workspace.files("home/.cache/huggingface").keys().any(|file| file.ends_with(SETTINGS)));
    }
}

#[test]
fn a_listed_file_that_a_mirror_withholds_stops_the_run_until_it_is_given() {
    let (mut workspace, hub) = (Workspace::new(), mirror(true, usize::MAX));
    ask(&mut workspace, &hub).refuses(3, &[SETTINGS, "404"]);
    hub.state().failing = None;
    assert!(!ask(&mut workspace, &hub).exits(0).err.contains("warning"));
    let requests = hub.state().requests;
    ask(&mut workspace, &hub).exits(0);
    assert_eq!(hub.state().requests, requests);
}

#[test]
fn with_no_list_to_ask_missing_tokenizer_settings_are_warned_of_each_time() {
    let (mut workspace, hub) = (Workspace::new(), mirror(false, usize::MAX));
    ask(&mut workspace, &hub).exits(0).says("runs without tokenizer_config.json");
    workspace.environment.clear();
    workspace
        .run(&format!("ask Where? set.csv --model tiny/qa@{COMMIT}"))
        .says("runs without tokenizer_config.json");
    hub.state().failing = None;
    assert!(!ask(&mut workspace, &hub).exits(0).err.contains(SETTINGS));
}
