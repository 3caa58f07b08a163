//! With no flag given, nothing is wrong, lost or leaked.

use std::fs;
use std::io::Write;

use serde_json::json;
use truespan::{Model, ModelOptions};

use crate::support::workspace::{TABLE, Workspace};

#[test]
fn weights_that_are_written_over_stop_a_run_and_leave_a_detached_model_alone() {
    let workspace = Workspace::new();
    let load = || Model::load(workspace.path("bert").to_str().unwrap(), &ModelOptions::default()).unwrap();
    let ask = |model: &Model| model.ask("When?", "Oster built the mill in 1874.");
    let (attached, detached) = (load(), load());
    detached.detach().unwrap();
    let before = ask(&detached).unwrap();
    workspace.write("bert/model.safetensors", "");
    assert!(ask(&attached).unwrap_err().to_string().contains("changed while the model was in use"));
    assert!(attached.record().is_err());
    assert_eq!(ask(&detached).unwrap(), before);
}

#[test]
fn a_documents_text_leaves_the_cache_when_its_file_goes() {
    let workspace = Workspace::new();
    for folder in ["hr", "other"] {
        workspace.copy("../../examples/harbour", folder);
        workspace.run(&format!("ask ferry {folder} --search-only")).exits(0);
    }
    let listed = || workspace.run("cache list --json").json().as_array().unwrap().len();
    assert_eq!(listed(), 2);
    fs::remove_dir_all(workspace.path("hr")).unwrap();
    workspace.run("ask ferry other --search-only").exits(0);
    let left = fs::read_dir(workspace.path("home/.cache/truespan/indexes")).unwrap();
    assert_eq!(left.filter(|entry| entry.as_ref().unwrap().path().is_dir()).count(), 1);
    workspace.run("cache clear").says("5 documents");
    assert_eq!(listed(), 0);
}

#[test]
fn a_gate_off_its_scale_or_its_direction_is_refused() {
    let workspace = Workspace::new();
    for (gate, words) in [
        ("--fail-under adv_f1=0.7", "adv_f1=70"),
        ("--fail-under adv_f1=-1", "0 to 100"),
        ("--fail-under adv_f1=700", "0 to 100"),
        ("--fail-under adv_f1=nan", "0 to 100"),
        ("--fail-under adv_wrong=5", "--fail-over"),
        ("--fail-over adv_correct=70", "--fail-under"),
    ] {
        workspace.run(&format!("audit set.csv --model bert {gate}")).refuses(2, &[words]);
    }
}

#[test]
fn each_model_meets_its_own_search() {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 6);
    let audit = |models: &str| {
        let line = format!("audit mills.tsv --attacks addany --query-budget 30 --json --model {models}");
        workspace.run(&line).exits(0).json()["results"][0].take()
    };
    let (alone, beside) = (audit("roberta"), audit("bert --baseline roberta"));
    assert_eq!(beside["baseline"]["forced"], alone["forced"]);
    // It has the search's queries, and not only the twelve rows.
    assert!(workspace.read("report/baseline-answers.jsonl").lines().count() > 20);
}

#[test]
fn the_judge_respects_numbers_and_letters_while_f1_stays_official() {
    let workspace = Workspace::new();
    let rows = "id,question,context,answer\n1,Dose?,2.5 mg or 25 mg.,2.5 mg\n2,Cold?,-18 or 18.,-18\n3,Grade?,It got an A.,A\n4,Who?,It got an A.,\n";
    workspace.write("set.csv", rows);
    let score = |answers: [&str; 4]| {
        workspace.write(
            "p.json",
            json!({"1": answers[0], "2": answers[1], "3": answers[2], "4": answers[3]}).to_string(),
        );
        let scores = workspace.run("score set.csv p.json --json").exits(0).json();
        ["f1", "orig_correct", "orig_wrong", "orig_withheld", "orig_precision"]
            .map(|key| scores[key].as_f64().unwrap())
    };
    assert_eq!(score(["25 mg", "18", "", ""]), [100.0, 25.0, 50.0, 25.0, 0.0]);
    assert_eq!(score(["2.5 mg", "-18", "A", ""])[1..], [100.0, 0.0, 0.0, 100.0]);
}

#[test]
fn other_scripts_and_quotes_are_scored_by_mlqas_rules_and_named() {
    let workspace = Workspace::new();
    for (row, answer, language, f1) in [
        ("邮局在哪里？,邮局在东门外面，银行在西门。,东门外面", "在东门外面", json!("zh"), 89.0),
        (
            "Wie heißt der Hund?,Der Hund heißt „Bello“ und schläft im Garten.,Bello",
            "„Bello“",
            json!("de"),
            100.0,
        ),
        ("What is the dog called?,The dog is called «Bello» and sleeps.,Bello", "«Bello»", json!(null), 0.0),
    ] {
        workspace.write("set.csv", format!("id,question,context,answer\n1,{row}\n"));
        workspace.write("p.json", json!({"1": answer}).to_string());
        let scores = workspace.run("score set.csv p.json --json").json();
        assert_eq!((&scores["mlqa_language"], scores["f1"].as_f64().unwrap().round()), (&language, f1));
        assert_eq!(workspace.run("score set.csv p.json").out.contains("MLQA"), !language.is_null());
        assert_eq!(workspace.run("score set.csv p.json --json --language en").json()["f1"], 0.0);
    }
}

#[test]
fn a_model_with_no_card_is_measured_both_ways() {
    let workspace = Workspace::new();
    workspace.write("set.csv", format!("{TABLE}9,Who sold the farm?,Ada bought the farm.,\n"));
    let audit = |flags: &str| workspace.run(&format!("audit set.csv --model bert --attacks none{flags}"));
    audit("").says("Nothing says whether it may abstain").says("is the better here");
    let [guessed, told] =
        [" --json", " --json --abstain allow"].map(|flags| audit(flags).json()["results"][0].take());
    assert_eq!(guessed["other_rule"], json!({"abstain": "allow", "deployed": told["deployed"]}));
    assert!(told["other_rule"].is_null());
}

#[test]
fn a_repaired_copy_keeps_the_users_other_columns() {
    let workspace = Workspace::new();
    workspace.write("set.csv", "question,context,answer,category,qid,id\nWho?,Ada won.,Ada,people,x,1\n");
    workspace.write(
        "set.json",
        json!([{"question": "Who?", "context": "Ada won.", "answer": "Ada", "tags": ["a"], "year": 7}])
            .to_string(),
    );
    for (file, kept) in [
        ("set.csv", json!({"category": "people", "original_qid": "x"})),
        ("set.json", json!({"tags": ["a"], "year": 7})),
    ] {
        workspace.run(&format!("check {file} --fix once.json")).exits(0);
        workspace.run("check once.json --fix twice.json").exits(0);
        let entry = workspace.read_json("twice.json")["data"][0]["paragraphs"][0]["qas"][0].take();
        assert!(kept.as_object().unwrap().iter().all(|(key, value)| entry[key] == *value), "{entry}");
    }
}

#[test]
fn a_pdf_whose_objects_unpack_past_the_limit_is_refused_unopened() {
    let workspace = Workspace::new();
    let mut packed = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&vec![b' '; 3 << 20]).unwrap();
    let packed = packed.finish().unwrap();
    let head = format!(
        "%PDF-1.5\n1 0 obj\n<< /Type /ObjStm /N 1 /First 4 /Filter /FlateDecode /Length {} >>\nstream\n",
        packed.len()
    );
    workspace.write("bomb.pdf", [head.as_bytes(), &packed, b"\nendstream\nendobj\n%%EOF"].concat());
    workspace.run("ask Who? bomb.pdf --search-only --max-document-mib 2").exits(2).says("--max-document-mib");
}
