//! What a job that measures the search asks of documents.

use std::fs;

use truespan::documents::{Documents, SearchKind, SearchOptions};
use truespan::{Events, Spelling};

use crate::ask::search::with_mills;

const CHILD: &str = "TEST_WORKSPACE";

/// The caches and the offline switch come from the environment, so the checks run in a process of their own.
#[test]
fn a_search_without_its_models_is_refused_unless_it_is_meant_to_be_by_words() {
    let Some(folder) = std::env::var_os(CHILD).map(std::path::PathBuf::from) else {
        let workspace = with_mills(2);
        fs::create_dir(workspace.path("german")).unwrap();
        workspace.write(
            "german/urlaub.txt",
            "Jeder Mitarbeiter hat im Jahr dreißig Tage Urlaub, die er bis Ende März nehmen muss.",
        );
        let mut child = assert_cmd::Command::new(std::env::current_exe().unwrap());
        child.arg("ask::full_search").env_clear().env("HF_HUB_OFFLINE", "1");
        child.env("HOME", workspace.path("home")).env(CHILD, workspace.path("")).assert().success();
        return;
    };
    let require = |name: &str, search| {
        let ((events, warnings), mut options) = (Events::default().recorded(), SearchOptions::default());
        options.search = search;
        let outcome = Documents::find(&[folder.join(name)], &options, &events).unwrap().require_full_search();
        assert_eq!(warnings.list(), []);
        outcome.map_err(|error| error.message().spelled(Spelling::Flags))
    };
    let why = require("docs", SearchKind::Auto).unwrap_err();
    assert!(why.contains("HF_HUB_OFFLINE") && why.ends_with("give --search words"), "{why}");
    assert_eq!([require("docs", SearchKind::Words), require("german", SearchKind::Auto)], [Ok(()), Ok(())]);
}
