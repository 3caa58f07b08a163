//! Published sets, from a mirror on loopback.

use serde_json::Value;

use crate::support::server::{Server, reply};
use crate::support::workspace::{TABLE, Workspace};

#[test]
fn a_published_name_is_fetched_with_its_licence_and_checked() {
    let mirror =
        Server::start(|request| reply(if request.uri() == "/addsent" { 200 } else { 404 }, &[], TABLE));
    let mut workspace = Workspace::new();
    workspace.environment = vec![("TRUESPAN_DATA_MIRROR", mirror.url.clone())];
    for line in ["data fetch addsent", "audit addsent --model bert"] {
        workspace.run(line).says("Licence: MIT").refuses(3, &["sha256", "nothing was kept"]);
    }
    workspace.run("data fetch squad-dev").refuses(3, &["404"]);
    workspace.run("data fetch squid").refuses(2, &["truespan data list"]);
    let listed = workspace.run("data list --json").json();
    let is_sound = |entry: &Value| entry["cached"] == false && entry["sha256"].as_str().unwrap().len() == 64;
    assert!(listed.as_array().unwrap().iter().all(is_sound));
}
