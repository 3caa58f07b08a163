//! The gate, the verdict and the tables go by one figure, and a figure that shows nothing passes no gate.

use std::collections::HashSet;

use serde_json::json;
use truespan::Gate;

use crate::support::bridges::{HEADER, careful, erring, fact, question, rows};
use crate::support::mock_chat::{Asked, MockChat, error, says};
use crate::support::workspace::Workspace;

/// From 0 to 1. It follows from the prompt and how often that has come, so the order of requests does not matter.
fn luck(asked: &Asked<'_>) -> f64 {
    f64::from(truespan_core::hash::digest(&[asked.prompt, &asked.repeats.to_string()])[0]) / 256.0
}

#[test]
fn an_attacked_figure_is_that_of_the_attacked_questions_everywhere() {
    let workspace = Workspace::with_attacked_bridges(200, 100);
    let chat = erring(|asked| asked.is_attacked() && asked.town() < Some(9));
    let run = workspace.audit_bridges(&chat, "--fail-over adv_wrong=5").exits(1);
    let report = workspace.report();
    assert_eq!([&report["gates"][0]["value"], &report["results"][0]["deployed"]["adv_wrong"]], [9.0, 9.0]);
    assert!(report["verdict"]["evidence"].as_str().unwrap().contains("from 0% to 9% of the 100 attacked"));
    for text in [run.out, workspace.read("report/report.md"), workspace.read("report/report.html")] {
        assert!(
            text.contains("9.0") && ![" 4.5 ", " 4.5.", ">4.5"].iter().any(|half| text.contains(half)),
            "{text}"
        );
    }
}

#[test]
fn three_attacked_questions_that_all_break_cannot_be_judged() {
    let workspace = Workspace::with_attacked_bridges(100, 3);
    workspace.audit_bridges(&careful(), "--out old").exits(0);
    workspace.audit_bridges(&erring(|asked| asked.is_attacked()), "--baseline old --fail-if-worse").exits(1);
    assert_eq!(workspace.report()["gates"][0]["status"], "unproven");
}

#[test]
fn attacked_rows_that_are_all_filtered_or_withheld_cannot_be_judged() {
    let replies = [|| error(400, "content_filter", Some("prompt"), "Filtered"), || says("I do not know.")];
    for reply in replies {
        let workspace = Workspace::with_attacked_bridges(100, 100);
        let chat =
            MockChat::start(move |asked| if asked.is_attacked() { reply() } else { asked.read_with_care() });
        workspace.audit_bridges(&chat, "--fail-over adv_wrong=5").exits(1).says("cannot be judged");
        assert_eq!(workspace.report()["gates"][0]["status"], "unproven");
    }
}

#[test]
fn a_model_that_errs_by_chance_is_inconsistent_and_not_fooled() {
    let chat = erring(|asked| luck(asked) < 0.1);
    let workspace = Workspace::with_bridges(100);
    let flags = "--attacks nearmiss,addsent";
    workspace.audit_bridges(&chat, &format!("{flags} --out old")).exits(0).says("is inconsistent");
    workspace.audit_bridges(&chat, &format!("{flags} --baseline old --fail-if-worse")).exits(0);
    let report = workspace.report();
    assert_eq!(report["verdict"]["weakness"], "inconsistent");
    assert!(report["results"][0]["deployed"]["adv_wrong"].as_f64() < Some(20.0), "{report}");
}

#[test]
fn a_service_that_ignores_the_passage_gets_no_verdict() {
    let by_heart = MockChat::start(|asked| says(&asked.town().map(fact).unwrap_or_default()));
    let workspace = Workspace::with_bridges(100);
    let flags = "--attacks nearmiss --fail-over adv_wrong=5";
    workspace.audit_bridges(&by_heart, flags).exits(1).says("ignores the passage that it is sent");
    assert_eq!(workspace.report()["verdict"]["grade"], "ignores_passage");
    workspace.audit_bridges(&careful(), flags).exits(0).says("held up");
}

#[test]
fn a_search_that_needs_scores_is_refused_for_replies_in_prose() {
    let chat = careful();
    Workspace::with_bridges(5).audit_bridges(&chat, "--attacks addany").refuses(2, &["addany", "free text"]);
    assert!(chat.seen().is_empty());
}

#[test]
fn the_words_for_removed_answers_describe_the_rows_that_are_counted() {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 60);
    let guessing = MockChat::start(|asked| {
        let (right, _) = asked.years();
        says(if asked.passage().contains(&right) { &right } else { "1066" })
    });
    let run = workspace.run(&format!("audit mills.tsv --attacks unanswerable --json {}", guessing.flags()));
    let result = &run.json()["results"][0];
    let description = result["description"].as_str().unwrap();
    assert!(description.contains("is added, and on some rows the answer is removed"), "{description}");
    assert_eq!(result["deployed"]["twins_abstained"], 0.0);
}

#[test]
fn a_limit_takes_a_seeded_sample_of_the_whole_file() {
    let workspace = Workspace::with_bridges(200);
    let asked = |seed: u64| {
        let chat = careful();
        workspace.audit_bridges(&chat, &format!("--attacks none --limit 40 --seed {seed}")).exits(0);
        let sent = json!(chat.seen()).to_string();
        (0..200).filter(|&number| sent.contains(&fact(number))).collect::<HashSet<usize>>()
    };
    let sample = asked(1);
    let late = sample.iter().filter(|&&number| number >= 100).count();
    assert!(sample.len() == 40 && (10..=30).contains(&late), "{sample:?}");
    assert!(sample == asked(1) && sample != asked(2));
}

#[test]
fn a_bound_under_one_is_a_percentage_in_the_library() {
    assert_eq!(json!(Gate::at_most("adv_wrong", 0.5).unwrap().bound), 0.5);
}

#[test]
fn a_weakness_that_shows_part_of_the_time_is_not_taken_for_chance() {
    let workspace = Workspace::with_attacked_bridges(200, 200);
    let table = workspace.read("bridges.csv");
    let second = table
        .lines()
        .filter(|row| row.starts_with('a'))
        .map(|row| format!("b{}\n", row.replace("tower", "dam")));
    workspace.write("bridges.csv", second.fold(table.clone(), |table, row| table + &row));
    let chat = erring(|asked| luck(asked) < if asked.passage().contains("dam") { 0.4 } else { 0.02 });
    workspace.audit_bridges(&chat, "--fail-over adv_wrong=10").exits(1).says("easy to fool");
    assert!((30.0..50.0).contains(&workspace.report()["gates"][0]["value"].as_f64().unwrap()));
}

#[test]
fn copies_of_a_question_are_no_further_evidence() {
    let workspace = Workspace::new();
    let copies: String = (0..90).map(|id| format!("{id},{}", rows(id % 3..id % 3 + 1))).collect();
    workspace.write("bridges.csv", format!("id,{HEADER}{copies}"));
    let run = workspace.audit_bridges(&careful(), "--attacks addsent --fail-over adv_wrong=5");
    run.exits(1).says("left out 87 questions").says("cannot be judged");
}

#[test]
fn lost_documents_do_not_flatter_a_figure_under_attack() {
    let workspace = Workspace::new();
    let table = (0..100).map(|number| format!("{},{}\n", question(number), 1700 + number));
    workspace.write("bridges.csv", table.fold("question,answer\n".to_owned(), |table, row| table + &row));
    workspace.write_bridge_documents(60);
    let flags = "--documents docs --search words --attacks addsent --fail-under adv_correct=80";
    workspace.audit_bridges(&careful(), flags).exits(1).says("with those adv_correct is 60.0");
}

#[test]
fn the_next_step_after_a_failed_gate_is_not_to_keep_it_so() {
    let (workspace, chat) =
        (Workspace::with_attacked_bridges(200, 200), erring(|asked| asked.town() < Some(4)));
    workspace
        .audit_bridges(&chat, "--fail-over adv_wrong=1")
        .exits(1)
        .says("held up")
        .says("A gate asks for more");
    let run = workspace.audit_bridges(&erring(|asked| asked.is_attacked()), "--out compared");
    run.says("--baseline=compared --out=compared-2");
}
