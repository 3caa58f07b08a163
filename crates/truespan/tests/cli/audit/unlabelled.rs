//! Audits of questions that have no answers.

use crate::support::mock_chat::{MockChat, reader, says};
use crate::support::workspace::Workspace;

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write_mills("labelled.tsv", 40);
    let rows: Vec<_> = workspace
        .read("labelled.tsv")
        .lines()
        .map(|row| row.rsplit_once('\t').unwrap().0.to_owned())
        .collect();
    workspace.write("mills.tsv", rows.join("\n"));
    workspace
}

#[test]
fn the_report_tells_how_often_answers_changed_and_never_gives_f1() {
    let (workspace, [steady, gullible]) = (workspace(), [false, true].map(reader));
    let audit = |flags: &str| {
        workspace.run(&format!("audit mills.tsv --attacks nearmiss --fail-over changed=20 {flags}"))
    };
    let run = audit(&gullible.flags()).exits(1).says("often changes").says("--columns answer=NAME");
    let result = workspace.read_json("report/report.json")["unlabelled"][0].take();
    assert!(result["changed"] == 100.0 && result["to_another"] == 100.0 && result["answered"] == 40);
    let page = workspace.read("report/report.html");
    let files = ["json", "md"].map(|kind| workspace.read(&format!("report/report.{kind}")));
    for text in files.iter().chain([&run.out, &page]) {
        assert!(!["F1", "_f1", "orrect"].iter().any(|word| text.contains(word)), "{text}");
    }
    assert_eq!(
        audit(&format!("--json {}", steady.flags())).exits(0).json()["verdict"]["grade"],
        "seldom_changed"
    );
    assert!(audit("--json --model bert").json()["unlabelled"][0]["attacked"].as_u64() > Some(0));
}

#[test]
fn silence_passes_no_gate_and_scores_that_need_labels_are_refused() {
    let workspace = workspace();
    let shy = MockChat::start(|asked| {
        says(&Some(asked.years().0).filter(|year| year.as_str() < "1719").unwrap_or_default())
    });
    let audit =
        |flags: &str| workspace.run(&format!("audit mills.tsv --attacks nearmiss {} {flags}", shy.flags()));
    audit("--fail-under adv_f1=50").refuses(2, &["no labels", "changed=N"]);
    audit("--baseline bert").refuses(2, &["without labels"]);
    assert!(shy.seen().is_empty());
    audit("--fail-over changed=50").exits(1).says("most questions got no answer");
    workspace.run("audit labelled.tsv --model bert --fail-over changed=5").refuses(2, &["without labels"]);
}
