use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::workspace::Workspace;

const ASK: &str = "ask --model roberta --json Where?";
const TEXT: &str = "🚀🚀 The launch is on Friday.\nShips sail from Rotterdam.\n";

fn slice(text: &str, answer: &Value) -> String {
    let [start, end] = ["start", "end"].map(|key| answer[key].as_u64().unwrap() as usize);
    text.chars().take(end).skip(start).collect()
}

#[test]
fn offsets_count_code_points_and_top_k_changes_no_score() {
    let workspace = Workspace::new();
    let ask = |top_k| workspace.run_with(ASK, &["--top-k", top_k, "--context", TEXT], "").exits(0).json();
    let answers = ask("50");
    assert_eq!(ask("1"), json!([answers[0]]));
    let answers = answers.as_array().unwrap();
    assert!(answers.len() == 50 && answers.iter().all(|answer| answer["answer"] == slice(TEXT, answer)));
    assert!(answers.is_sorted_by(|a, b| a["score"].as_f64() >= b["score"].as_f64()));
}

#[test]
fn a_file_answers_the_same_however_it_was_saved() {
    let workspace = Workspace::new();
    let expected = workspace.run_with(ASK, &[], TEXT).exits(0).json()[0].take();
    assert_eq!(expected, workspace.run_with(ASK, &["--context", TEXT], "").json()[0]);
    let crlf = TEXT.replace('\n', "\r\n");
    let wide = format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (text, bytes) in
        [(TEXT, format!("\u{feff}{TEXT}").into_bytes()), (&crlf, crlf.clone().into()), (&crlf, wide)]
    {
        workspace.write("notes.txt", bytes);
        workspace.write("blank.txt", " \n");
        let found = workspace.run_with(ASK, &["blank.txt", "notes.txt"], "").exits(0).json()[0].take();
        assert_eq!((&found["score"], &found["source"]), (&expected["score"], &json!("notes.txt")));
        assert_eq!(found["answer"], slice(text, &found));
        assert_eq!(found["line"], if found["start"].as_u64() < Some(28) { 1 } else { 2 });
    }
}

#[test]
fn abstention_follows_the_flag_then_the_settings_then_the_card() {
    let workspace = Workspace::new();
    let may_abstain = |flag: &str, reason: &str| {
        let run = workspace.run_with(ASK, &["--abstain", flag, "--top-k", "999"], "At sea.").says(reason);
        let none = run.json().as_array().unwrap().iter().find(|answer| answer["answer"] == "").cloned();
        none.inspect(|none| assert_eq!([&none["start"], &none["end"]], [0, 0])).is_some()
    };
    assert!(!may_abstain("auto", "no model card"));
    workspace.write("roberta/README.md", "---\ndatasets:\n- squad_v2\n---\n");
    assert!(may_abstain("auto", "card lists squad_v2"));
    workspace.copy("stored/settings-1", "roberta");
    assert!(!may_abstain("auto", "truespan.json"));
    assert!(may_abstain("allow", "as asked"));
}

#[test]
fn the_answer_is_marked_and_escapes_stay_text() {
    let text = "\u{1b}[2J\u{9b}0m<b>x</b>\u{7}";
    let workspace = Workspace::new();
    let plain = workspace.run_with("ask --model roberta Where?", &[], text).says("score").says("\\u{1b}");
    let json = workspace.run_with(ASK, &["--top-k", "999"], text).exits(0);
    assert!(!(plain.out + &json.out).contains(['\u{1b}', '\u{9b}', '\u{7}']));
    workspace.run_with("ask --model bert Where?", &[], "sea").says("]").says("[");
}

#[test]
fn a_long_question_is_cut_with_a_warning() {
    let question = format!("{}where?", "please ".repeat(500));
    Workspace::new().run_with("ask --model bert", &[&question], TEXT).exits(0).says("--max-question-len");
}

#[test]
fn bad_input_gets_one_line_and_code_two() {
    let workspace = Workspace::new();
    workspace.write("latin.txt", b"caf\xe9");
    workspace.write("blank.txt", "\n");
    workspace.run_with("ask --model bert", &[" "], TEXT).refuses(2, &["question is empty"]);
    for (flags, parts) in [
        ("missing.txt", ["missing.txt", "check the path"]),
        ("latin.txt", ["line 1", "--document-encoding"]),
        ("blank.txt", ["blank.txt", "has no text"]),
        ("--max-seq-len 2000", ["2000", "limit of 128"]),
        ("--max-seq-len 64 --doc-stride 64", ["--doc-stride 64", "lower"]),
        ("--max-answer-len 0", ["--max-answer-len", "at least 1"]),
        ("--max-passage-chars 9", ["past the limit", "--max-passage-chars"]),
        ("--top-k 0", ["--top-k", "--help"]),
        ("--colour", ["--colour", "--help"]),
    ] {
        workspace.run_with(&format!("ask --model bert Where? {flags}"), &[], TEXT).refuses(2, &parts);
    }
    workspace.run_with("ask --model ./nowhere Where?", &[], TEXT).refuses(2, &["not a folder"]);
    workspace.write("bert/config.json", r#"{"model_type": "t5"}"#);
    workspace
        .run_with("ask --model bert Where?", &[], TEXT)
        .refuses(2, &["unsupported architecture", "BERT"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let workspace = Workspace::new();
    for line in ["data list", "check set.csv --json", "ask --model bert Where? set.csv"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = workspace.command(line, &[]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        let complaints = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.success() && complaints.lines().all(|line| line.starts_with("model ")),
            "{complaints}"
        );
    }
}
