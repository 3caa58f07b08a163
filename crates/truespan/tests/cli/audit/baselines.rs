//! What a pull request needs: a summary, JUnit's XML, and a comparison with a stored audit.

use crate::support::mock_chat::{MockChat, reader};
use crate::support::workspace::{Run, Workspace};

fn audit(workspace: &Workspace, chat: &MockChat, flags: &str) -> Run {
    workspace.run(&format!("audit mills.csv --json {} {flags}", chat.flags()))
}

#[test]
fn a_clear_loss_against_a_stored_audit_fails_and_nothing_else_does() {
    let (workspace, [sound, gullible]) = (Workspace::with_attacked_mills(30), [false, true].map(reader));
    audit(&workspace, &sound, "--out good").exits(0);
    audit(&workspace, &sound, "--baseline good --fail-if-worse")
        .exits(0)
        .says("not clearly different from the audit in good");
    let report = audit(&workspace, &gullible, "--baseline good --fail-if-worse --out bad").exits(1).json();
    assert_eq!(report["results"][0]["baseline"]["broken"].as_array().unwrap().len(), 30);
    let (summary, junit) = (workspace.read("bad/report.md"), workspace.read("bad/junit.xml"));
    assert!(
        summary.contains("❌")
            && summary.contains("| mills.csv | published | 30 | 0.0 (0.0 to 11.4) | 100.0"),
        "{summary}"
    );
    assert!(junit.contains("failures=\"1\"") && junit.contains("30 broken and 0 fixed"), "{junit}");
    assert!(!(summary + &junit).contains("Oster"));
    audit(&workspace, &sound, "--baseline bad --fail-if-worse").exits(0).says("It does better than");

    audit(&workspace, &sound, "--baseline good --out good").refuses(2, &["would replace"]);
    audit(&workspace, &sound, "--baseline good --attacks typo").exits(0).says("the baseline did not run it");
    audit(&workspace, &sound, "--fail-if-worse").refuses(2, &["needs a --baseline"]);
}

#[test]
fn new_questions_are_scored_but_not_compared() {
    let (workspace, sound) = (Workspace::with_attacked_mills(50), reader(false));
    for (stored, code) in [(30, 0), (20, 1)] {
        audit(&workspace, &sound, &format!("--limit {stored} --out old")).exits(0);
        let result =
            audit(&workspace, &sound, "--baseline old --fail-if-worse").exits(code).json()["results"][0]
                .take();
        assert_eq!([&result["questions"], &result["failed"], &result["baseline"]["shared"]], [50, 0, stored]);
    }
}

#[test]
fn a_stored_audit_of_a_local_model_equals_that_model() {
    let workspace = Workspace::new();
    workspace.run("audit SAMPLE --model bert --guard --out old").exits(0);
    let result =
        workspace.run("audit SAMPLE --model bert --guard --baseline old --json").json()["results"][0].take();
    assert_eq!(result["baseline"]["deployed"], result["deployed"]);
    assert!(workspace.read("report/junit.xml").contains("<skipped message=\"No gate was set."));
}

#[test]
fn version_1_replies_are_compared() {
    let workspace = Workspace::new();
    workspace.copy("stored/replies-1", "old");
    let result =
        workspace.run("audit set.csv --attacks none --model bert --baseline old --json").json()["results"][0]
            .take();
    assert_eq!(
        [&result["baseline"]["deployed"]["orig_correct"], &result["baseline"]["deployed"]["total"]],
        [100.0, 2.0]
    );
}

#[test]
fn a_files_name_stays_text() {
    let (workspace, name) = (Workspace::new(), "<b>|@ada*[x](y)&.csv");
    workspace.write(name, crate::support::workspace::TABLE);
    workspace.run_with("audit --model bert --attacks typo --fail-under f1=99", &[name], "").exits(1);
    assert!(workspace.read("report/report.md").contains(r"| \<b\>\|@&#8288;ada\*\[x\](y)\&.csv | typo |"));
    assert!(workspace.read("report/junit.xml").contains("&lt;b&gt;|@ada*[x](y)&amp;.csv"));
}
