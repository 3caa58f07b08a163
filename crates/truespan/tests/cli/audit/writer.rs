//! A chat model as the writer of near misses and of questions.

use crate::support::mock_chat::{MockChat, says};
use crate::support::workspace::Workspace;

/// Its near misses differ each time, and only those about another entity are fair.
fn german_writer() -> MockChat {
    MockChat::start(|asked| {
        let (who, days) = (
            if asked.prompt.contains("another person") { "Praktikanten" } else { "Azubis" },
            500 + asked.number,
        );
        says(&format!(
            "Question: Wie viele Urlaubstage haben die {who} im Werk?\nAnswer: {days}\nSentence: Die {who} im Werk haben {days} Urlaubstage."
        ))
    })
}

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    let row = |days| {
        format!(
            "Wie viele Urlaubstage haben die Azubis im Werk {days}?;Die Azubis im Werk {days} haben {} Urlaubstage. Der Antrag geht an die Leitung.;{0}\n",
            100 + days
        )
    };
    workspace
        .write("urlaub.csv", format!("question;context;answer\n{}", (1..=8).map(row).collect::<String>()));
    workspace
}

#[test]
fn written_near_misses_are_checked_and_a_second_audit_meets_the_same() {
    let (workspace, writer) = (workspace(), german_writer());
    let audit = |flags: &str| {
        workspace.run(&format!("audit urlaub.csv --model bert --attacks nearmiss --variants 5 --json --writer openai:w@{} {flags}", writer.url()))
    };
    assert_eq!(audit("--dry-run").json()[1]["requests"], 40);
    let result = audit("--out first").exits(0).json()["results"][0].take();
    assert_eq!([&result["written"]["asked"], &result["written"]["kept"], &result["attacked"]], [40, 8, 8]);
    assert_eq!(result["deployed"]["control_total"], 8);
    assert_eq!(audit("--out first").json()["results"][0], result);
    assert_eq!(
        audit("--baseline first --out second").json()["results"][0]["baseline"]["deployed"],
        result["deployed"]
    );
    assert_eq!(audit("--out second").json()["results"][0], result);
    assert_eq!(writer.seen().len(), 40);
}

#[cfg(feature = "train")]
#[test]
fn harden_trains_on_written_near_misses() {
    let (workspace, writer) = (workspace(), german_writer());
    let line = format!(
        "attack urlaub.csv --kind nearmiss --variants 5 --out near.json --writer openai:w --base-url {}",
        writer.url()
    );
    workspace.run("harden urlaub.csv --model bert --out hardened").refuses(2, &["English", "--writer"]);
    workspace.run(&line).exits(0).says("the checks kept 8 of 40");
    assert!(
        workspace.read("near.json").contains("Praktikanten im Werk haben")
            && workspace.path("near.written.jsonl").exists()
    );
    // SQuAD cannot be had here, so a run that wanted it beside German would warn.
    workspace.run("harden near.json --model bert --out hardened").exits(0).never_says("general questions");
    workspace.run(&line.replace("nearmiss", "typo")).refuses(2, &["--writer goes with --kind nearmiss"]);
}

#[test]
fn drafted_answers_are_spans_and_the_file_can_be_audited() {
    let writer = MockChat::start(|asked| match asked.prompt.split("The sentence: ").nth(1).unwrap() {
        sentence if sentence.starts_with("=") => {
            says("**Question:** How cold does the store get?\n**Answer:** -18 degrees.")
        }
        sentence if sentence.starts_with("Ada") => says("Question: Who runs the store?\nAnswer: Bob"),
        _ => says("Question: Is the gate shut at dusk?\nAnswer: dusk"),
    });
    let workspace = Workspace::new();
    workspace.write("store.txt", "=The cold store is kept at -18 degrees.\nAda has run the cold store since May.\nThe gate of the yard is shut at dusk.");
    let line = format!("draft store.txt --out questions.csv --writer openai:w@{}", writer.url());
    workspace.run(&line).exits(0).says("kept 1 of 3");
    let table = workspace.read("questions.csv");
    assert!(
        table.contains("\" =The cold")
            && table.contains("\" -18 degrees\",\"store.txt:1\",\"model-written by openai:w"),
        "{table}"
    );
    workspace.run("check questions.csv").exits(0);
    workspace.run("audit questions.csv --model bert").exits(0);
    workspace.run(&line).refuses(2, &["--overwrite"]);
    workspace.run(&format!("{line} --overwrite")).exits(0);
    assert_eq!(writer.seen().len(), 3);
}

#[test]
fn version_1_written_replies_are_taken_up() {
    let workspace = Workspace::new();
    workspace.copy("stored/written-1", ".");
    let line = format!(
        "attack set.csv --kind nearmiss --variants 1 --out near.json --writer openai:w@{}",
        crate::support::server::unreachable()
    );
    workspace.run(&line).exits(0).says("the checks kept 1 of 2");
}
