use serde_json::{Value, json};

use crate::support::workspace::Workspace;

const CALIBRATE: &str = "calibrate labelled.json --model bert --json --out";

/// Writes `labelled.json`: the tiny model is right on its surest questions, and the others are unanswerable.
pub fn write_labelled(workspace: &Workspace) -> Vec<Value> {
    let words = ["mill", "farm", "river", "valley", "wheel", "tower", "ship", "bridge", "road", "town"];
    let row = |at: usize| {
        let context = format!("The {} is by the {}. It has {at} doors.", words[at % 10], words[at / 10]);
        json!({"id": at.to_string(), "question": "What is there?", "context": context})
    };
    let mut rows: Vec<Value> = (0..100).map(row).collect();
    workspace.write("labelled.json", json!(rows).to_string());
    workspace.run("predict labelled.json --model bert --out p.json --nbest n.json --top-k 1").exits(0);
    let nbest = workspace.read_json("n.json");
    let best = |row: &Value| &nbest[row["id"].as_str().unwrap()][0];
    rows.sort_by(|a, b| {
        best(b)["probability"].as_f64().partial_cmp(&best(a)["probability"].as_f64()).unwrap()
    });
    for (rank, row) in rows.iter_mut().enumerate() {
        row["answer"] = if rank < 50 && rank % 10 != 5 { best(row)["text"].clone() } else { json!("") };
    }
    workspace.write("labelled.json", json!(rows).to_string());
    rows
}

#[test]
fn every_command_follows_the_calibration() {
    let workspace = Workspace::new();
    let rows = write_labelled(&workspace);
    let summary = workspace.run(&format!("{CALIBRATE} fitted")).exits(0).says("small set").json();
    assert!(
        summary["held_out"]["f1"].as_f64() > summary["before"]["f1"].as_f64().map(|f1| f1 + 20.0),
        "{summary}"
    );
    assert!(summary["held_out"]["ece"].as_f64() < summary["before"]["ece"].as_f64(), "{summary}");
    assert!(workspace.read("fitted/calibration/reliability.svg").contains("calibrated: error"));
    assert!(workspace.read("fitted/calibration/precision.svg").contains("in service"));

    workspace.run("predict labelled.json --model fitted --out p.json").says("calibrated to answer from");
    let (answers, threshold) = (workspace.read_json("p.json"), summary["threshold"].as_f64());
    for (row, answers_it) in [(&rows[0], true), (&rows[99], false)] {
        let ask = |abstain: &str| {
            let more =
                ["What is there?", "--context", row["context"].as_str().unwrap(), "--abstain", abstain];
            workspace.run_with("ask --model fitted --json", &more, "").json()[0].take()
        };
        assert_eq!(ask("auto")["answer"], answers[row["id"].as_str().unwrap()]);
        assert_eq!(
            [ask("auto")["answer"] != "", ask("never")["score"].as_f64() >= threshold],
            [answers_it; 2]
        );
    }
    let report = workspace.run("audit labelled.json --model fitted --attacks none --json").json();
    assert_eq!(report["model"]["threshold"].as_f64(), threshold);
    let scores = workspace.run("score labelled.json p.json --json").json();
    assert_eq!(report["results"][0]["deployed"]["f1"], scores["f1"]);
    assert!(workspace.read("report/report.html").contains("under a calibrated confidence"));
}

#[test]
fn a_target_is_met_or_said_to_be_out_of_reach() {
    let workspace = Workspace::new();
    write_labelled(&workspace);
    workspace
        .run(&format!("{CALIBRATE} fitted --target-precision 1"))
        .refuses(2, &["100.0% cannot be reached"]);
    assert!(!workspace.path("fitted").exists());
    for out in ["fitted", "fitted", "bert"] {
        let summary = workspace.run(&format!("{CALIBRATE} {out} --target-precision 70%")).exits(0).json();
        assert!((summary["held_out"]["precision"].as_f64().unwrap() - 0.85).abs() < 0.1, "{summary}");
        assert_eq!(
            workspace.read_json(&format!("{out}/truespan.json"))["calibration"]["target_precision"],
            0.7
        );
    }
}

#[test]
fn little_data_and_a_foreign_folder_are_refused() {
    let workspace = Workspace::new();
    let rows = write_labelled(&workspace);
    workspace.run("calibrate set.csv --out fitted").refuses(2, &["too small", "2 questions"]);
    workspace.run(&format!("{CALIBRATE} roberta")).refuses(2, &["other than this model"]);
    workspace.run(&format!("{CALIBRATE} fitted --target-precision 1.5")).refuses(2, &["such as 0.9"]);
    workspace.write("labelled.json", json!(rows[46..]).to_string());
    workspace.run(&format!("{CALIBRATE} fitted")).refuses(2, &["too small", "gets wrong"]);
}

#[test]
fn without_unanswerable_questions_the_answers_stay_as_they_were() {
    let workspace = Workspace::new();
    let mut rows = write_labelled(&workspace);
    rows.iter_mut().filter(|row| row["answer"] == "").for_each(|row| row["answer"] = json!("doors"));
    workspace.write("labelled.json", json!(rows).to_string());
    let summary = workspace.run(&format!("{CALIBRATE} fitted")).says("no question is unanswerable").json();
    assert!(summary["threshold"].is_null() && summary["held_out"]["f1"].as_f64().is_some());
    workspace.run("predict labelled.json --model fitted --out q.json").exits(0);
    assert_eq!(workspace.read_json("q.json"), workspace.read_json("p.json"));
}

#[test]
fn neither_a_project_s_files_nor_a_threshold_is_lost() {
    let workspace = Workspace::new();
    let mut rows = write_labelled(&workspace);
    std::fs::create_dir_all(workspace.path("project/calibration")).unwrap();
    workspace.write("project/README.md", "Ours.");
    workspace.run(&format!("{CALIBRATE} project")).refuses(2, &["something other than this model"]);

    workspace.run(&format!("{CALIBRATE} fitted")).exits(0);
    rows.iter_mut().filter(|row| row["answer"] == "").for_each(|row| row["answer"] = json!("doors"));
    workspace.write("labelled.json", json!(rows).to_string());
    workspace.run("calibrate labelled.json --model fitted --out fitted").refuses(2, &["has a threshold"]);
}

#[test]
fn the_guard_never_changes_whether_a_calibrated_model_answers() {
    let workspace = Workspace::new();
    write_labelled(&workspace);
    workspace.run(&format!("{CALIBRATE} fitted")).exits(0);
    let [plain, guarded] = ["", " --guard"].map(|guard| {
        workspace
            .run(&format!("predict SAMPLE --model fitted --abstain never --out p.json --nbest n.json{guard}"))
            .exits(0);
        let best =
            |answers: &Value| (answers[0]["text"].clone(), answers[0]["probability"].as_f64().unwrap());
        workspace.read_json("n.json").as_object().unwrap().values().map(best).collect::<Vec<_>>()
    });
    assert!(plain.iter().zip(&guarded).any(|(plain, guarded)| plain.0 != guarded.0), "the guard did nothing");
    assert!(plain.iter().zip(&guarded).all(|(plain, guarded)| (plain.1 - guarded.1).abs() < 1e-4));
}

#[test]
fn a_calibration_is_for_its_own_weights_and_settings() {
    let workspace = Workspace::new();
    write_labelled(&workspace);
    workspace.run(&format!("{CALIBRATE} fitted --max-seq-len 96 --guard --dtype int8")).exits(0);
    let audit = || workspace.run("audit set.csv --model fitted --attacks none --json");
    let model = audit().json()["model"].take();
    assert!(
        model["max_seq_len"] == 96
            && model["guard"] == 1
            && model["dtype"] == "int8"
            && model["threshold"].is_f64()
    );
    workspace.alter_weights("fitted");
    assert!(audit().says("is for other weights").json()["model"]["threshold"].is_null());
}

#[cfg(all(unix, feature = "train"))]
#[test]
fn one_lock_guards_a_folder_from_every_job() {
    let workspace = Workspace::new();
    write_labelled(&workspace);
    workspace.write_mills("mills.tsv", 40);
    let held = std::fs::File::open(workspace.path("bert")).unwrap();
    held.lock().unwrap();
    workspace.run(&format!("{CALIBRATE} bert")).refuses(2, &["another run"]);
    workspace.run("harden mills.tsv --model roberta --out bert --overwrite").refuses(2, &["another run"]);
}

#[test]
fn a_refused_run_changes_nothing_and_the_folder_names_no_data() {
    let workspace = Workspace::new();
    let mut rows = write_labelled(&workspace);
    rows.push(rows[0].clone());
    workspace.write("labelled.json", json!(rows).to_string().replace(r#""answer":"""#, r#""answer":[]"#));
    workspace.run(&format!("{CALIBRATE} fitted")).exits(0);
    let before = workspace.files("fitted");
    workspace.run(&format!("{CALIBRATE} fitted --target-precision 1")).exits(2);
    assert!(workspace.files("fitted") == before && !workspace.mentions("fitted", "labelled"));
    assert!(workspace.path("fitted-run/calibration/answers.jsonl").exists());
}

#[test]
fn the_summary_shows_the_cost_and_never_answering_is_refused() {
    let workspace = Workspace::new();
    let mut rows = write_labelled(&workspace);
    let run = workspace.run("calibrate labelled.json --model bert --out fitted");
    run.says("HasAns_f1").says("55 of 55").says("Always abstaining would score F1 55.0");
    for (rank, row) in rows.iter_mut().enumerate().filter(|(rank, _)| rank % 7 != 0) {
        row["answer"] = json!(if rank % 5 == 0 { "doors" } else { "" });
    }
    workspace.write("labelled.json", json!(rows).to_string());
    workspace.run(&format!("{CALIBRATE} silent")).refuses(2, &["than never answering"]);
}

#[test]
fn the_card_is_true_of_its_folder() {
    let workspace = Workspace::new();
    write_labelled(&workspace);
    workspace.write("bert/README.md", "---\nlicense: mit\n---\nIt scores 99 F1.\n");
    for out in ["fitted", "bert", "bert"] {
        workspace.run(&format!("{CALIBRATE} {out}")).exits(0);
        let card = workspace.read(&format!("{out}/README.md"));
        assert!(
            card.starts_with("---\n")
                && card.contains("mit")
                && card.matches("transformers ignores").count() == 1,
            "{card}"
        );
        assert_eq!(card.contains("99 F1"), out == "bert");
    }
}
