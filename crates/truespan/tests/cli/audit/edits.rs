//! A comparison with a stored audit survives edits to the questions, the documents and the attacks.

use std::fs;

use serde_json::{Value, json};

use crate::support::bridges::{HEADER, careful, erring, fact, question, rows, town};
use crate::support::mock_chat::{MockChat, error, says};
use crate::support::workspace::Workspace;

const GATE: &str = "--baseline old --fail-if-worse";

fn broken(result: &Value) -> usize {
    result["baseline"]["orig_broken"].as_array().map_or(0, Vec::len)
}

#[test]
fn a_new_question_does_not_hide_invented_answers() {
    let workspace = Workspace::new();
    let unanswerable: String =
        (60..90).map(|number| format!("{},{},\n", question(number), fact(number + 100))).collect();
    workspace.write("bridges.csv", [HEADER, &rows(0..60), &unanswerable].concat());
    workspace.audit_bridges(&careful(), "--attacks addsent --out old").exits(0);

    workspace.write("bridges.csv", [HEADER, &rows(99..100), &rows(0..60), &unanswerable].concat());
    workspace.audit_bridges(&careful(), &format!("--attacks addsent {GATE}")).exits(0);
    let inventive = erring(|asked| asked.town().is_some_and(|number| (60..90).contains(&number)));
    workspace.audit_bridges(&inventive, &format!("--attacks addsent {GATE}")).exits(1);
    let result = &workspace.report()["results"][0];
    assert_eq!((&result["baseline"]["shared"], broken(result)), (&json!(90), 30));
}

#[test]
fn a_first_row_in_a_file_without_ids_leaves_every_attack_comparable() {
    let workspace = Workspace::with_bridges(45);
    workspace.audit_bridges(&careful(), "--out old").exits(0);
    workspace.write("bridges.csv", [HEADER, &rows(99..100), &rows(0..45)].concat());
    workspace.audit_bridges(&careful(), GATE).exits(0);
    for result in workspace.report()["results"].as_array().unwrap() {
        assert_eq!(result["baseline"]["shared"], 45, "{}", result["attack"]);
    }
}

#[test]
fn documents_that_are_deleted_altered_or_outdated_fail_the_gate() {
    fn file(number: usize) -> String {
        format!("docs/{}.txt", town(number))
    }
    let old_figure = |number: usize| fact(number).replace(" in 17", " in 16");
    let deleted = |workspace: &Workspace| {
        (0..20).for_each(|number| fs::remove_file(workspace.path(&file(number))).unwrap());
    };
    let altered = |workspace: &Workspace| (0..6).for_each(|at| workspace.write(&file(at), old_figure(at)));
    let outdated = |workspace: &Workspace| {
        for number in 0..20 {
            // A file's name is searched too, which puts this page first.
            workspace.write(&format!("docs/{0} {0} archive.txt", town(number)), old_figure(number));
        }
    };
    let edits: [&dyn Fn(&Workspace); 3] = [&deleted, &altered, &outdated];
    for (edit, harmed) in edits.into_iter().zip([20, 6, 20]) {
        let (workspace, chat) = (Workspace::with_bridges(100), careful());
        workspace.write_bridge_documents(100);
        let flags = "--documents docs --search words --passages 2 --attacks addsent";
        workspace.audit_bridges(&chat, &format!("{flags} --out old")).exits(0);
        workspace.write("docs/news.txt", "The bridge tolls rise in May.");
        workspace.audit_bridges(&chat, &format!("{flags} {GATE}")).exits(0);

        edit(&workspace);
        let run = workspace.audit_bridges(&chat, &format!("{flags} {GATE}")).exits(1);
        assert_eq!(broken(&workspace.report()["results"][0]), harmed);
        assert!(workspace.report()["gates"][0]["status"] == "failed" && !run.out.contains("new baseline"));
    }
}

#[test]
fn the_summary_opens_with_the_change_and_the_ids_that_broke() {
    let workspace = Workspace::with_attacked_bridges(50, 50);
    workspace.audit_bridges(&careful(), "--out old").exits(0);
    let worse = erring(|asked| asked.town() < Some(if asked.is_attacked() { 20 } else { 10 }));
    workspace.audit_bridges(&worse, GATE).exits(1);
    let summary = workspace.read("report/report.md");
    let opening = summary.split("❌").next().unwrap();
    let row = |attack: &str| opening.lines().find(|line| line.contains(&format!("| {attack} |"))).unwrap();
    assert!(opening.starts_with("## truespan: This model does worse than the audit in old."), "{opening}");
    assert!(row("none").contains("| 100.0 | 80.0 | −20.0 (") && row("none").ends_with("| 10 | 0 |"));
    assert!(
        row("published").contains("| 100.0 | 60.0 | −40.0 (") && row("published").ends_with("| 20 | 0 |")
    );
    assert!(opening.contains("q0, q1, q2, q3, q4, q5, q6, q7, q8, q9\n"), "{opening}");
}

/// The fixture is an audit of 30 bridges by the careful model, under version 1 of `addsent`.
#[test]
fn a_baseline_with_an_older_attack_gates_by_its_clean_rows_and_says_so() {
    let workspace = Workspace::with_bridges(30);
    workspace.copy("stored/replies-1-attacked", "old");
    let flags = format!("--attacks addsent {GATE}");
    workspace
        .audit_bridges(&careful(), &flags)
        .exits(0)
        .says("No attack was compared")
        .says("It does not cover addsent.");
    assert!(workspace.read("report/report.md").contains("addsent was **not compared**"));
    workspace.audit_bridges(&erring(|asked| asked.town() < Some(10)), &flags).exits(1);
    assert_eq!(broken(&workspace.report()["results"][0]), 10);
}

/// The fixture is an audit of 30 bridges with variants, by a model that errs on the first 10 variants.
#[test]
fn version_2_replies_are_compared() {
    let workspace = Workspace::with_attacked_bridges(30, 30);
    workspace.copy("stored/replies-2", "old");
    workspace.audit_bridges(&careful(), GATE).exits(0).says("It does better than");
    let baseline = &workspace.report()["results"][0]["baseline"];
    assert_eq!((baseline.get("shared"), baseline["fixed"].as_array().unwrap().len()), (None, 10));
}

#[test]
fn a_gate_says_what_it_does_not_cover() {
    let workspace = Workspace::with_bridges(100);
    workspace.audit_bridges(&careful(), "--attacks addsent,case --out old").exits(0);
    let respaced = rows(30..100).replace("opened?", "OPENED ?");
    workspace.write("bridges.csv", [HEADER, &rows(100..130), &respaced].concat());
    let by_passage = MockChat::start(|asked| says(&asked.passage().split(" in ").nth(1).unwrap()[..4]));
    let run = workspace.audit_bridges(&by_passage, &format!("--attacks case {GATE}")).exits(0);
    run.says("That is 70 of today's 100. The baseline has 30 more. It does not cover addsent.");

    let run = workspace.audit_bridges(&by_passage, &format!("--attacks case --seed 1 {GATE}")).exits(1);
    run.says("other settings (seed=0)").says("store a new baseline.");
}

#[test]
fn guessing_in_place_of_abstaining_is_worse_if_the_risk_rises() {
    let workspace = Workspace::with_bridges(200);
    let shy =
        MockChat::start(
            |asked| if asked.town() < Some(40) { says("No answer.") } else { asked.read_with_care() },
        );
    workspace.audit_bridges(&shy, "--attacks none --out old").exits(0);
    let run =
        workspace.audit_bridges(&erring(|asked| asked.town() < Some(26)), &format!("--attacks none {GATE}"));
    assert!(!run.exits(1).says("26 wrong answers against 0").out.contains("better"));
    workspace
        .audit_bridges(&erring(|asked| asked.town() < Some(8)), &format!("--attacks none {GATE}"))
        .exits(0);
}

#[test]
fn questions_that_are_newly_filtered_could_hide_a_loss() {
    let workspace = Workspace::with_bridges(200);
    workspace.audit_bridges(&careful(), "--attacks none --out old").exits(0);
    let filtering = MockChat::start(|asked| match asked.town() {
        Some(..6) => error(400, "content_filter", Some("prompt"), "Filtered"),
        _ => asked.read_with_care(),
    });
    workspace
        .audit_bridges(&filtering, &format!("--attacks none {GATE}"))
        .exits(1)
        .says("6 rows were filtered, which could hide");
}
