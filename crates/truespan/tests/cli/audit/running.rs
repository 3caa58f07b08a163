use serde_json::{Value, json};

use crate::support::workspace::{TABLE, Workspace};

fn column(report: &Value, key: &str) -> Value {
    report["results"].as_array().unwrap().iter().map(|result| result[key].clone()).collect()
}

#[test]
fn with_no_data_the_sample_is_audited_with_a_warning() {
    let workspace = Workspace::new();
    let report =
        workspace.run("audit --model bert --json --seed 5").exits(0).says("too small to judge").json();
    assert_eq!(report, workspace.read_json("report/report.json"));
    assert_eq!([&report["schema_version"], &report["seed"], &report["results"][0]["questions"]], [1, 5, 40]);
    assert_eq!(column(&report, "attack"), json!(["nearmiss", "published"]));
    let page = workspace.read("report/report.html");
    for recorded in [&report["model"]["revision"], &report["results"][0]["sha256"]] {
        assert!(page.contains(recorded.as_str().unwrap()));
    }
    assert!(page.contains("model-written") && !page.contains("src=") && !page.contains("href="));
}

#[test]
fn a_plain_set_gets_the_default_suite_and_several_sets_one_report() {
    let workspace = Workspace::new();
    let report = workspace.run("audit set.csv SAMPLE --model bert --limit 2 --json").exits(0).json();
    assert_eq!(
        column(&report, "attack"),
        json!(["nearmiss", "addsent", "paraphrase", "typo", "case", "published"])
    );
    assert_eq!(column(&report, "attack_version"), json!([3, 2, 2, 2, 2, null]));
    assert_eq!(column(&report, "coverage"), json!([1.0, 1.0, 1.0, 1.0, 1.0, 1.0]));
    workspace.run("audit set.csv --attacks typo,shout").refuses(2, &["\"shout\"", "addsent"]);
}

#[test]
fn a_set_with_unanswerable_questions_is_judged_in_service() {
    let workspace = Workspace::new();
    workspace.write("set.csv", format!("{TABLE}9,Who sold the farm?,Ada bought the farm.,\n"));
    let run = workspace.run("audit set.csv --model bert --attacks case");
    assert!(
        run.exits(0)
            .says("score 0 on its 1 unanswerable question")
            .out
            .contains("F1 on all of set.csv, in service")
    );
}

#[test]
fn an_audit_scores_the_rows_that_attack_writes() {
    let workspace = Workspace::new();
    let flags = "--model bert --json --seed 3 --position random --query-budget 9";
    for kind in ["addsent", "unanswerable", "addany", "typo"] {
        workspace.run(&format!("attack set.csv --kind {kind} --out attacked.json {flags}")).exits(0);
        let [made, read] = [&format!("set.csv --attacks {kind}"), "attacked.json"]
            .map(|data| workspace.run(&format!("audit {data} {flags}")).exits(0).json()["results"][0].take());
        assert_eq!([&made["forced"], &made["failures"]], [&read["forced"], &read["failures"]], "{kind}");
    }
}

#[test]
fn an_attack_that_did_nothing_passes_no_gate() {
    let workspace = Workspace::new();
    workspace.write("zh.csv", "question,context,answer\n图书馆在哪里？,图书馆在三楼，食堂在一楼。,三楼\n");
    let run = workspace.run("audit zh.csv --model bert --attacks addsent --fail-under adv_f1=0");
    run.exits(1).says("not English").says("says nothing about robustness").says("proves nothing");
}

#[test]
fn a_failed_gate_exits_with_one_and_still_reports() {
    let workspace = Workspace::new();
    workspace.run("audit set.csv --model bert --fail-under adv_f1=100").exits(1).says("under 100");
    assert!(workspace.path("report/report.html").exists());
    workspace.run("audit set.csv --model bert --fail-under adv_f1=0 --fail-under f1=0").exits(0);
    workspace.run("audit set.csv --model bert --fail-under bleu=1").refuses(2, &["not a metric", "adv_f1"]);
}

#[test]
fn an_interrupted_audit_goes_on_to_the_same_report() {
    let workspace = Workspace::new();
    let whole = workspace.run("audit --model bert --attacks published --json").exits(0).json();
    let journal = workspace.read("report/answers.jsonl");
    let (cut, _) = journal.match_indices('\n').nth(50).unwrap();
    workspace.write("report/answers.jsonl", &journal[..cut + 30]);
    assert_eq!(
        workspace.run("audit --model bert --attacks published --json").says("resuming: 50 of 120").json(),
        whole
    );
    assert_eq!(workspace.read("report/answers.jsonl").lines().count(), 121);
}

#[test]
fn other_settings_or_data_take_no_stale_answer() {
    let workspace = Workspace::new();
    let audit =
        |flags: &str| workspace.run(&format!("audit set.csv --attacks none --model {flags}")).exits(0);
    audit("bert");
    workspace.write("set.csv", workspace.read("set.csv").replace("wet", "dry"));
    audit("bert").says("resuming: 1 of 2");
    audit("bert --max-answer-len 3").says("differ in max_answer_len");
    audit("roberta --max-answer-len 3").says("differ in model");
}

#[test]
fn markup_in_the_data_stays_text_in_the_page() {
    let workspace = Workspace::new();
    let markup = "</script><img src=x onerror=alert(1)>{{ 7*7 }}";
    let row = json!({"id": markup, "question": markup, "context": markup, "answer": "absent"});
    workspace.write("<i>.json", row.to_string());
    workspace.run("audit <i>.json --model bert --baseline roberta --attacks case").exits(0);
    let page = workspace.read("report/report.html");
    assert!(page.contains("img src=x") && !page.contains("<img") && !page.contains("<i>"));
    assert_eq!(page.matches("</script>").count(), 2);
}

#[test]
fn an_attack_named_twice_runs_once_and_clean_rows_fail_no_gate() {
    let run = Workspace::new()
        .run("audit set.csv --model bert --attacks none,typo,TYPO --fail-under adv_f1=0 --json");
    assert_eq!(column(&run.exits(0).json(), "attack"), json!(["none", "typo"]));
}

#[test]
fn a_file_on_standard_input_is_never_overwritten() {
    let workspace = Workspace::new();
    let input = std::fs::File::open(workspace.path("set.csv")).unwrap();
    let output = workspace.command("check - --fix set.csv", &[]).stdin(input).output().unwrap();
    assert_eq!(
        (output.status.code(), &*workspace.read("set.csv")),
        (Some(2), crate::support::workspace::TABLE)
    );
}
