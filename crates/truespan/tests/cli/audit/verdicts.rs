//! What an audit says is true, and leads to a step that can be taken.

use serde_json::{Value, json};
use truespan::{
    Audit, DataSet, Gate, Grade, Model, ModelOptions, Outcome, Query, Reader, Reading, Row, Weakness,
};

use crate::support::workspace::Workspace;

/// Gives the reach of the last lamp in the passage, as long as `answers` lets it.
struct LastLamp(fn(&Query<'_>) -> bool);

impl Reader for LastLamp {
    fn read(&self, queries: &[Query<'_>], _: usize) -> Vec<Outcome> {
        let answer = |query: &Query<'_>| {
            let last = query.passage.rsplit("reaches ").next().unwrap().trim_end_matches('.');
            Ok(Reading::of_text(query.passage, if self.0(query) { last } else { "" }))
        };
        queries.iter().map(answer).collect()
    }
}

fn model(name: &str, answers: fn(&Query<'_>) -> bool) -> Model {
    Model::from_reader(name, LastLamp(answers), &ModelOptions::default()).unwrap()
}

/// The first `attacked` of 30 questions have a variant, whose distractor shares the answer's unit.
fn lamps(attacked: usize) -> [DataSet; 1] {
    let mut rows = Vec::new();
    for number in 0..30 {
        let mut row = Row::new(
            &format!("How far does lamp {number} shine?"),
            "The lamp reaches 12 miles.",
            &["12 miles"],
        );
        (row.id, row.columns) =
            (Some(number.to_string()), vec![("Coast".into(), ["east", "East ", "west"][number % 3].into())]);
        rows.push(row.clone());
        (row.variant_of, row.id) = (row.id, Some(format!("{number}v")));
        row.passage += " The buoy reaches 7 miles.";
        rows.extend((number < attacked).then_some(row));
    }
    [DataSet::from_rows("lamps", rows).unwrap()]
}

#[test]
fn a_shared_unit_is_fooled_and_wrong_answers_rank_below_withheld_ones() {
    let (eager, shy) = (model("eager", |_| true), model("shy", |query| !query.passage.contains("buoy")));
    let mute = model("mute", |_| false);
    let report = Audit::new(&eager).baseline(&mute).baseline(&shy).by("coast").run(&lamps(30)).unwrap();
    let (result, verdict) = (&report.results[0], report.verdict.as_ref().unwrap());
    assert_eq!((result.deployed.adv_f1, result.failures.fooled), (Some(50.0), 30));
    assert_eq!((verdict.grade, verdict.weakness), (Grade::Weak, Some(Weakness::WrongAnswers)));
    assert!(verdict.headline.ends_with("shy does better.") && report.ranking[0].name == "shy", "{verdict:?}");
    assert!(report.ranking[2].name == "mute" && report.ranking[2].fails_without_attack);
    let parts: Vec<_> = result.by[0].parts.iter().map(|part| (&*part.value, part.questions)).collect();
    assert_eq!(parts, [("east", 20), ("west", 10)]);

    let verdict = Audit::new(&shy).run(&lamps(30)).unwrap().verdict.unwrap();
    assert!(
        verdict.headline.contains("loses many of its answers")
            && verdict.evidence.contains("from 0% to 100%")
    );
    let error = Audit::new(&shy).by("shore").run(&lamps(30)).unwrap_err();
    assert!(error.to_string().contains("Coast"), "{error}");
}

#[test]
fn one_attacked_question_in_thirty_passes_no_gate() {
    let eager = model("eager", |_| true);
    let report = Audit::new(&eager).gate(Gate::at_least("adv_f1", 40.0).unwrap()).run(&lamps(1)).unwrap();
    assert!(
        report.results[0].deployed.adv_f1 > Some(95.0)
            && report.verdict.as_ref().unwrap().grade == Grade::TooFewQuestions
    );
    assert!(!report.passes() && report.breaches().unwrap()[0].contains("1 of 30"));
}

#[test]
fn gates_and_the_verdict_read_alike_in_the_terminal_the_page_and_the_json() {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 30);
    let run = workspace
        .run("audit mills.tsv --model bert --attacks case --fail-under adv_f1=99 --fail-over adv_wrong=100")
        .exits(1);
    let (report, page) = (workspace.read_json("report/report.json"), workspace.read("report/report.html"));
    assert_eq!([&report["gates"][0]["status"], &report["gates"][1]["status"]], ["failed", "passed"]);
    assert!(
        run.out.starts_with("Gate adv_f1 at least 99: FAILED")
            && page.find("99: FAILED").unwrap() < page.find("<h1>").unwrap()
    );
    assert_eq!(report["verdict"]["grade"], "fails_without_attack");
    for said in [
        &report["verdict"]["headline"],
        &report["verdict"]["evidence"],
        &report["verdict"]["next_step"]["reason"],
    ] {
        assert!(run.out.contains(said.as_str().unwrap()) && page.contains(said.as_str().unwrap()), "{said}");
    }
}

#[cfg(unix)]
#[test]
fn the_next_step_can_be_pasted_whatever_the_file_is_called() {
    let workspace = Workspace::new();
    let name = "it's $(touch ran).csv";
    workspace.write(name, "Q,context,answer\nWho won the race?,Ada won the race.,Ada\n");
    let run = workspace.run_with(
        "audit --model bert --attacks none --columns question=Q --json --max-answer-len 5 --seed 3",
        &[name],
        "",
    );
    let command = run.json()["verdict"]["next_step"]["command"].as_str().unwrap().replacen(
        "truespan",
        env!("CARGO_BIN_EXE_truespan"),
        1,
    );
    let pasted = std::process::Command::new("sh")
        .args(["-c", &command])
        .current_dir(workspace.path(""))
        .output()
        .unwrap();
    assert!(pasted.status.success() && !workspace.path("ran").exists(), "{command}");
    let report = workspace.read_json("report/report.json");
    assert!(
        report["results"][0]["attack"] == "nearmiss"
            && report["model"]["max_answer_len"] == 5
            && report["seed"] == 3
    );
}

#[test]
fn removed_answers_have_their_own_figures_and_distractors_alone_are_still_an_attack() {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 30);
    let audit = "audit mills.tsv --model bert --baseline roberta --attacks unanswerable";
    workspace.run(audit).says("rightly abstains on 0%");
    let page = workspace.read("report/report.html");
    assert!(page.contains("roberta abstains on 0%"));
    assert!(page.matches("Abstains: 0.0").count() == 2 && !page.contains("F1, forced"));
    let run = workspace.run(&format!("{audit} --share 0")).says("removed no answer");
    assert!(!run.out.contains("No attack was applied"));
}

#[test]
fn a_clean_failure_is_listed_once_and_an_idle_attack_is_not_compared() {
    let workspace = Workspace::new();
    let rows: String =
        (0..14).map(|at| format!("第{at}座磨坊在哪里？,磨坊在河边，农场在山上。,天上\n")).collect();
    workspace.write("zh.csv", format!("question,context,answer\n{rows}"));
    let run = workspace
        .run("audit zh.csv --model bert --baseline roberta")
        .says("fails without any attack")
        .says("not in English");
    let lines: Vec<Value> =
        workspace.read("report/failures.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert!(lines.len() == 14 && lines.iter().all(|line| line["attack"] == "none"));
    let page = workspace.read("report/report.html");
    let comparison = page.split("id=\"comparison\"").nth(1).unwrap();
    assert!(
        comparison.contains("Not compared, because it reached no question")
            && run.out.contains("not compared")
    );
}

#[test]
fn nothing_to_read_has_no_confidence() {
    let workspace = Workspace::new();
    workspace.copy("../../examples/harbour", "docs");
    let run = workspace
        .run("ask zyzzyva docs --model bert --passages 1")
        .exits(0)
        .says("nothing was found to read");
    assert!(!run.out.contains("score"));
    let model = Model::load(workspace.path("bert").to_str().unwrap(), &ModelOptions::default()).unwrap();
    let answer = model.ask("Who?", "  ").unwrap();
    assert!(answer.nothing_read && answer.score == 0.0);
}

#[test]
fn a_window_past_the_trained_length_and_answers_past_the_longest_span_are_named() {
    let workspace = Workspace::new();
    workspace.write("bert/truespan.json", json!({"schema_version": 3, "trained_seq_len": 64}).to_string());
    workspace.run("ask Who? set.csv --model bert").says("trained on windows of 64 tokens");
    let long = "the ".repeat(40) + "mill";
    workspace
        .write("long.csv", format!("question,context,answer\nWhat?,It is {long}.,{long}\nWho?,Ada.,Ada\n"));
    workspace.run("check long.csv").exits(0).says("1 question has over 30 words").says("--max-answer-len");
    workspace.run("audit long.csv --model bert --attacks none").says("--max-answer-len 4");
}

#[test]
fn an_answer_at_two_places_takes_the_likelier_and_is_called_a_guess() {
    let workspace = Workspace::new();
    workspace.write("set.csv", "question,context,answer\nWhen did the pier close?,The mill opened in 1901. The pier did close in 1901.,1901\n");
    workspace.run("check set.csv --fix fixed.json").exits(0).says("is a guess");
    assert_eq!(
        workspace.read_json("fixed.json")["data"][0]["paragraphs"][0]["qas"][0]["answers"][0]["answer_start"],
        47
    );
}
