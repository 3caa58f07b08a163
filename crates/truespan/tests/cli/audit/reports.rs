//! What the reports hold, and what they must not.

use serde_json::json;

use crate::support::bridges::{HEADER, careful, erring, fact, question, rows, town};
use crate::support::mock_chat::{MockChat, error, says};
use crate::support::workspace::Workspace;

const BY_WORDS: &str = "--documents docs --search words --passages 2";

#[test]
fn a_users_file_in_the_report_folder_is_never_overwritten() {
    let row = json!({"question": "Who?", "context": "Ada won.", "answer": "Ada"}).to_string();
    let own = ["report.md", "report.html", "junit.xml", "answers.jsonl", "review.csv"]
        .map(|file| (file, "set.csv"));
    for (file, data) in own.into_iter().chain([("report.json", "report.json")]) {
        let workspace = Workspace::new();
        workspace.write(file, &row);
        workspace.run(&format!("audit {data} --model bert --out .")).refuses(2, &[file]);
        assert_eq!(workspace.read(file), row);
    }
}

#[test]
fn a_refusal_that_echoes_the_request_puts_no_data_in_the_summaries() {
    let chat = MockChat::start(|asked| match asked.town() {
        Some(3) => error(422, "invalid", None, &format!("Cannot take {} {}", question(3), asked.passage())),
        _ => asked.read_with_care(),
    });
    let workspace = Workspace::with_attacked_bridges(30, 30);
    workspace.audit_bridges(&chat, "").exits(0).says("422");
    for file in ["report.json", "report.md", "junit.xml"] {
        assert!(!workspace.read(&format!("report/{file}")).contains(&town(3)), "{file}");
    }
}

#[test]
fn the_summary_fits_a_terminal_and_a_comment_whatever_the_replies() {
    let long = "The bridge was opened. ".repeat(400_000);
    let chat = MockChat::start(move |asked| match asked.town() {
        Some(0) if asked.is_attacked() => says(&format!("{long}It was opened in 2100.")),
        _ if asked.is_attacked() => says("1066"),
        _ => asked.read_with_care(),
    });
    let workspace = Workspace::with_attacked_bridges(200, 200);
    workspace.audit_bridges(&careful(), "--out old").exits(0);
    let run =
        workspace.audit_bridges(&chat, "--baseline old --fail-if-worse --fail-over adv_wrong=5").exits(1);
    let [summary, page] = ["md", "html"].map(|kind| workspace.read(&format!("report/report.{kind}")));
    assert!(run.out.lines().count() <= 24 && run.out.len() < 2000, "{}", run.out);
    assert!(summary.len() < 5000 && page.len() < 500_000, "{} and {}", summary.len(), page.len());
    assert!(page.contains("was opened. It was opened in 2100."));
    let order =
        ["class=\"gate", "<h1>", "id=\"picture\"", "id=\"telling\"", "id=\"comparison\"", "id=\"failures\""];
    assert!(order.map(|part| page.find(part).unwrap()).is_sorted());
    assert!(page.contains("At most 5% of the attacked questions may get a wrong answer."));
    assert_eq!(workspace.read("report/junit.xml").matches(" time=\"").count(), 4);
}

#[test]
fn every_failure_without_an_attack_is_listed_as_such() {
    let workspace = Workspace::with_attacked_bridges(40, 34);
    workspace.audit_bridges(&erring(|asked| asked.town() >= Some(32)), "").exits(0);
    assert_eq!(workspace.failures().iter().filter(|failure| failure["attack"] == "none").count(), 8);
}

#[test]
fn a_failure_over_documents_names_each_passage_by_rank_and_file() {
    let workspace = Workspace::with_bridges(30);
    workspace.write_bridge_documents(30);
    workspace
        .audit_bridges(&erring(|asked| asked.town() == Some(4)), &format!("{BY_WORDS} --attacks none"))
        .exits(0);
    let failure = &workspace.failures()[0];
    let [first, second] = [0, 1].map(|rank| &failure["read"][rank]);
    assert!(first["file"].as_str().unwrap().ends_with(&format!("{}.txt", town(4))), "{failure}");
    assert_eq!(
        [&first["rank"], &first["holds_answer"], &second["holds_answer"]],
        [&json!(1), &json!(true), &json!(false)]
    );
    assert_eq!(failure["stage"], "reader_other");
}

#[test]
fn the_advice_goes_to_whatever_is_to_blame() {
    let action = |workspace: &Workspace| workspace.report()["verdict"]["next_step"]["action"].take();
    let workspace = Workspace::with_bridges(40);
    workspace.write_bridge_documents(25);
    workspace.audit_bridges(&careful(), &format!("{BY_WORDS} --attacks addsent")).exits(0);
    assert_eq!(workspace.report()["results"][0]["search"]["clean"]["not_in_documents"], 15);
    assert_eq!(action(&workspace), "check_labels");

    workspace.write_bridge_documents(40);
    // Two pages that lack the answer crowd out the right one for 15 towns.
    for number in 0..30 {
        let (name, page) =
            (town(number / 2), fact(number / 2).replace(" in 17", &format!(" at gate {number}")));
        workspace.write(&format!("docs/{name} {name} {number}.txt"), page);
    }
    workspace
        .audit_bridges(&careful(), &format!("{BY_WORDS} --attacks addsent"))
        .says("are the search's")
        .says("--passages=4");

    let run = workspace.audit_bridges(&erring(|asked| asked.is_attacked()), "--attacks addsent");
    assert!(action(&workspace) == "change_prompt" && !run.out.contains("roberta"));
}

#[test]
fn an_unanswerable_question_is_never_outranked() {
    let workspace = Workspace::new();
    let unanswerable = format!("u,,{0},{1},\nua,u,{0},{1} {2},\n", question(50), fact(0), fact(50));
    workspace.write("bridges.csv", format!("id,variant_of,{HEADER}q,,{}{unanswerable}", rows(0..1)));
    workspace.write_bridge_documents(10);
    workspace.audit_bridges(&careful(), BY_WORDS).exits(0);
    assert_eq!([&workspace.failures()[0]["id"], &workspace.failures()[0]["stage"]], ["ua", "reader_fooled"]);
}

#[test]
fn a_twin_that_a_siblings_file_answers_is_not_called_unanswerable() {
    let (workspace, mut table) = (Workspace::new(), HEADER.to_owned());
    workspace.write_bridge_documents(0);
    for number in 10..40 {
        let fact = format!("The F{number}0 carries {} cars.", number + 40);
        workspace.write(&format!("docs/F{number}0.txt"), &fact);
        table += &format!("How many cars does the F{number}0 carry?,{fact},{}\n", number + 40);
    }
    workspace.write("bridges.csv", table);
    let chat = MockChat::start(|asked| {
        let ferry = asked.prompt.rsplit("does the ").next().unwrap().replace("carry?", "carries ");
        says(
            asked
                .passage()
                .split_once(&ferry)
                .map_or("No answer.", |(_, rest)| rest.split(' ').next().unwrap()),
        )
    });
    let twins = |flags: &str| {
        workspace.audit_bridges(&chat, &format!("--attacks nearmiss {flags}")).exits(0);
        let scores = workspace.report()["results"][0]["deployed"].take();
        assert_eq!(scores["control_abstained"], 100.0);
        scores["control_unanswerable_total"].as_u64().unwrap()
    };
    assert!(twins(BY_WORDS) < twins(""));
}

#[test]
fn another_search_than_the_one_that_is_served_is_not_measured() {
    let (workspace, chat) = (Workspace::with_bridges(60), careful());
    workspace.write_bridge_documents(60);
    workspace.audit_bridges(&chat, "--documents docs").refuses(3, &["--search words"]);
    assert!(chat.seen().is_empty());
    workspace
        .run("calibrate bridges.csv --documents docs --model bert --out final")
        .refuses(3, &["--search words"]);
}
