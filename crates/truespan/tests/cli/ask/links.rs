//! Links in a folder of documents.

use std::fs;
use std::os::unix::fs::symlink;

use crate::ask::search::with_mills;
use crate::support::mock_chat::{MockChat, says};

const PRIVATE: &str = "The walrus of Oster keeps the key to the mill in the third drawer.";

#[test]
fn no_command_sends_what_a_link_brings_in_from_outside_or_from_a_hidden_file() {
    let (workspace, chat) = (with_mills(2), MockChat::start(|_| says("NO ANSWER")));
    fs::create_dir(workspace.path("private")).unwrap();
    workspace.write("private/notes.txt", PRIVATE);
    workspace.write("docs/.env", PRIVATE);
    workspace.write("docs/inner.log", "Oster sold the mill to an otter.");
    for (target, link) in
        [("../private/notes.txt", "a.txt"), ("../private", "b"), (".env", "c.txt"), ("inner.log", "d.txt")]
    {
        symlink(target, workspace.path(&format!("docs/{link}"))).unwrap();
    }
    for line in [
        format!("ask Oster docs --search words {}", chat.flags()),
        format!("ask Oster docs --whole {}", chat.flags()),
        format!("predict set.csv --out p.json --documents docs --search words {}", chat.flags()),
        format!("draft docs --out drafted.csv --writer openai:w@{}", chat.url()),
        "index docs --search words".into(),
    ] {
        workspace.run(&line).says("left out 3 links");
    }
    let sent = format!("{:?}", chat.seen());
    assert!(sent.contains("otter") && !sent.contains("walrus"));
    workspace.run("ask walrus docs private --search words --search-only").says("third drawer");
}

#[test]
fn a_cached_index_drops_a_file_that_is_now_reached_by_a_link() {
    let workspace = with_mills(2);
    workspace.write("docs/notes.txt", PRIVATE);
    let found = || workspace.run("ask walrus docs --search words --search-only").exits(0).out;
    assert!(found().contains("third drawer"));
    fs::rename(workspace.path("docs/notes.txt"), workspace.path("notes.txt")).unwrap();
    symlink("../notes.txt", workspace.path("docs/notes.txt")).unwrap();
    assert!(!found().contains("third drawer"));
}
