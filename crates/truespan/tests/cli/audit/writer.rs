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
    with_questions(8)
}

fn with_questions(count: usize) -> Workspace {
    let workspace = Workspace::new();
    let row = |days| {
        format!(
            "Wie viele Urlaubstage haben die Azubis im Werk {days}?;Die Azubis im Werk {days} haben {} Urlaubstage. Der Antrag geht an die Leitung.;{0}\n",
            100 + days
        )
    };
    workspace.write(
        "urlaub.csv",
        format!("question;context;answer\n{}", (1..=count).map(row).collect::<String>()),
    );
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
    let run = workspace.run("harden near.json --model bert --out hardened --json");
    let found = run.exits(0).never_says("general questions").json();
    // The held-out questions are audited with the sentences that were written for them.
    assert_eq!(found["measures"][0]["name"], "adv_f1");
    workspace.run(&line.replace("nearmiss", "typo")).refuses(2, &["--writer goes with --kind nearmiss"]);
}

#[cfg(feature = "train")]
#[test]
fn hardening_asks_a_writer_once_for_both_training_and_the_closing_audit() {
    let workspace = with_questions(20);
    let writer = MockChat::start(|_| {
        says(
            "Question: Wie viele Urlaubstage haben die Praktikanten im Werk?\nAnswer: 555\n\
             Sentence: Die Praktikanten im Werk haben 555 Urlaubstage.",
        )
    });
    let harden = |flags: &str| {
        workspace.run(&format!("harden --model bert --json --writer openai:w@{} {flags}", writer.url()))
    };
    let found = harden("urlaub.csv --out out").exits(0).says("kept 20 of 40").json();
    assert_eq!((&found["measures"][0]["name"], writer.seen().len()), (&"adv_f1".into(), 40));
    assert_eq!(found["audit"]["results"][0]["written"]["kept"], found["measures"][0]["questions"]);
    assert!(workspace.read("out-run/training/recipe.toml").contains("written = 0.0"));
    assert!(!workspace.mentions("out", "Praktikanten"));
    harden("urlaub.csv --out out --overwrite").exits(0);
    assert_eq!(writer.seen().len(), 40);

    // Over documents, the search gives each question the passage that the writer is sent.
    let mut table = String::from("question;answer\n");
    for (number, row) in workspace.read("urlaub.csv").lines().skip(1).enumerate() {
        let cells: Vec<&str> = row.split(';').collect();
        workspace.write(&format!("werke/{number}.txt"), cells[1]);
        table += &format!("{};{}\n", cells[0], cells[2]);
    }
    workspace.write("fragen.csv", table);
    let found = harden("fragen.csv --documents werke --search words --out over").exits(0).json();
    assert_eq!(found["measures"][0]["name"], "adv_f1");

    // A stop in the closing audit loses neither the training nor a reply.
    workspace.write("test.csv", workspace.read("urlaub.csv").replace("Azubis", "Meister"));
    let before = writer.seen().len();
    harden("urlaub.csv --test test.csv --out cut --max-requests 45").says("--resume goes on");
    harden("urlaub.csv --test test.csv --out cut --resume").exits(0).says("For this audit, openai:w");
    assert_eq!(writer.seen().len() - before, 40 + 20);

    workspace.run("harden urlaub.csv --out new --writer openai:w").refuses(2, &["only English", "--model"]);
    harden("--out new").refuses(2, &["your own questions"]);
    harden("urlaub.csv --out new --method esc").refuses(2, &["--writer goes with --method distractors"]);
}

#[cfg(feature = "train")]
#[test]
fn a_writer_that_gives_no_near_miss_hardens_nothing() {
    let (workspace, writer) = (workspace(), MockChat::start(|_| says("Das kann ich nicht.")));
    workspace
        .run(&format!("harden urlaub.csv --model bert --out out --writer openai:w@{}", writer.url()))
        .refuses(2, &["kept 0 of 16", "stronger --writer", "written.jsonl"]);
}

#[cfg(feature = "train")]
#[test]
fn questions_without_a_distractor_are_no_evidence_of_robustness() {
    let workspace = with_questions(35);
    workspace.write_mills("mills.tsv", 23);
    let mills = workspace.read("mills.tsv");
    let lines: Vec<&str> = mills.lines().collect();
    workspace.write("own.tsv", lines[..=20].join("\n"));
    let german = workspace.read("urlaub.csv").replace(';', "\t");
    let english = lines[21..].join("\n");
    workspace.write("test.tsv", format!("{german}{english}"));

    let run = workspace.run("harden own.tsv --test test.tsv --general none --model bert --out out --json");
    let found = run.exits(0).says("test.tsv is not in English").json();
    let questions: Vec<_> =
        found["measures"].as_array().unwrap().iter().map(|own| &own["questions"]).collect();
    assert_eq!(questions, [3, 38]);
    assert!(found["headline"].as_str().unwrap().starts_with("Too few questions had a distractor"));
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
