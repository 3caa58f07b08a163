//! BiDAF, QANet and the dynamic decoder, from a recipe to an answer.

use std::fs;

use crate::support::workspace::Workspace;

const RECIPE: &str = r#"
[words]
vectors = "vectors.txt"
[bidaf]
width = 6
[decoder]
width = 4
pool = 2
[data]
files = ["mills.tsv"]
held_out = 0.2
[optimiser]
learning_rate = 0.03
average = 0.5
[run]
steps = 2
batch_size = 4
evaluations = 1
"#;
const WORDS: &str = "when did build built the mill in ? . it has is wheels ada oster unseen";

fn vectors() -> String {
    let line = |(number, word): (u8, &str)| {
        let [a, b, c] = [1.0, 2.0, 5.0].map(|rate| (f32::from(number) * rate).sin());
        format!("{word} {a} {b} {c}\n")
    };
    (1..).zip(WORDS.split(' ')).map(line).collect()
}

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 60);
    workspace.write("vectors.txt", vectors());
    workspace.write("recipe.toml", RECIPE);
    workspace
}

#[test]
fn a_model_from_scratch_learns_and_then_needs_only_its_folder() {
    let workspace = workspace();
    workspace.write("recipe.toml", RECIPE.replace("steps = 2", "epochs = 6"));
    workspace.run("train recipe.toml --out out").exits(0);
    fs::remove_file(workspace.path("vectors.txt")).unwrap();
    assert!(workspace.read("out/vocab.txt").ends_with("unseen\n"));
    assert!(workspace.metrics("out")[0]["terms"]["iteration 2"].is_f64());

    let audit = workspace
        .run("audit mills.tsv --model out --attacks addonesent --decoder-iterations 4 --json")
        .exits(0)
        .json();
    assert!(audit["results"][0]["forced"]["orig_f1"].as_f64().unwrap() > 80.0);
    assert_eq!(audit["model"]["decoder_iterations"], 4);
    for passage in ["磨坊 zzq 🙂 qqz".into(), "The mill has wheels. ".repeat(600)] {
        let found =
            workspace.run_with("ask When? --model out --json --context", &[&passage], "").exits(0).json();
        let answer = found[0]["answer"].as_str().unwrap();
        assert!(!answer.is_empty() && passage.contains(answer));
    }

    workspace.write("further.toml", "[run]\nsteps = 1\n");
    workspace.run("train further.toml --model out --data mills.tsv --out further").exits(0);
    workspace.run("harden mills.tsv --model out --out hard").refuses(2, &["[distractors]"]);
    workspace.run("attack mills.tsv --kind trigger --model out --out t.json").refuses(2, &["transformer"]);
}

#[test]
fn vectors_are_read_in_the_forms_that_people_have_or_refused_by_line() {
    let (workspace, clean) = (workspace(), vectors());
    let weights = |text: String| {
        workspace.write("given.txt", text);
        workspace.run("train recipe.toml --vectors given.txt --out out --overwrite").exits(0);
        fs::read(workspace.path("out/model.safetensors")).unwrap()
    };
    let expected = weights(clean.clone());
    assert!(
        weights(format!("\u{feff}16 3\r\n\r\n{}", clean.replace(' ', "\t").replace('\n', " \r\n")))
            == expected
    );
    assert!(weights(clean.replace('\n', "\r")) == expected);
    for (text, parts) in [
        (format!("{clean}barn 0.5 0.25\n"), &["given.txt", "line 17", "2 numbers", "have 3"][..]),
        (format!("{clean}barn 0,5 1 1\n"), &["line 17", "a point for decimals"]),
        (format!("{clean}barn nan 1 1\n"), &["line 17", "not finite"]),
        (format!("16 3\nbarn 0.5\n{clean}"), &["line 2", "at least two numbers"]),
        ("16 3\n".into(), &["no vectors"]),
    ] {
        workspace.write("given.txt", text);
        workspace.run("train recipe.toml --vectors given.txt --out bad").refuses(2, parts);
    }
    workspace.write("given.txt", "mühle 1 2 3\n");
    workspace.run("train recipe.toml --vectors given.txt --encoding windows-1252 --out latin").exits(0);
    assert!(workspace.read("latin/vocab.txt").contains("mühle"));
    workspace
        .run("train recipe.toml --vectors given.txt --out other")
        .exits(0)
        .says("only 0% of the questions' words");
}

#[test]
fn tables_that_do_not_go_together_are_refused() {
    let workspace = workspace();
    for (from, to, parts) in [
        ("vectors = \"vectors.txt\"", "", &["--vectors"][..]),
        ("[decoder]", "[qanet]\n[decoder]", &["[qanet] must be"]),
        ("[decoder]", "[esc]\n[decoder]", &["[esc] is not for"]),
        ("[words]", "[model]\nfrom = \"bert\"\n[words]", &["make a new model"]),
        ("[bidaf]\nwidth = 6", "", &["add [bidaf] or [qanet]"]),
        ("[bidaf]", "[qanet]\nheads = 4", &["qanet.heads must be"]),
        ("pool = 2", "pool = 0", &["decoder.pool must be"]),
    ] {
        workspace.write("recipe.toml", RECIPE.replace(from, to));
        workspace.run("train recipe.toml --out out").refuses(2, parts);
    }
}

#[test]
fn the_shipped_recipes_run() {
    let (workspace, recipes) = (workspace(), format!("{}/../../recipes", env!("CARGO_MANIFEST_DIR")));
    let table = fs::read_dir(format!("{recipes}/table-2")).unwrap().map(|file| file.unwrap().path());
    let own = ["bidaf", "bidaf-dd", "bidaf-dd-4", "bidaf-dd-robust", "qanet-dd", "qanet-dd-robust"]
        .map(|name| format!("{recipes}/{name}-cpu.toml").into());
    for recipe in table.chain(own) {
        // One short step of each is enough.
        let shortened =
            fs::read_to_string(recipe).unwrap().replace("batch_size =", "steps = 1\nbatch_size = 2 #");
        workspace.write("recipe.toml", shortened);
        workspace
            .run("train recipe.toml --vectors vectors.txt --data mills.tsv --limit 20 --out out --overwrite")
            .exits(0);
        assert!(workspace.metrics("out")[0]["loss"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn a_transformer_takes_the_decoder_as_its_head() {
    let workspace = workspace();
    workspace.write("recipe.toml", &RECIPE[RECIPE.find("[decoder]").unwrap()..]);
    workspace.run("train recipe.toml --model roberta --out out").exits(0);
    assert_eq!(workspace.read_json("out/config.json")["architectures"][0], "RobertaModel");
    workspace.run("predict set.csv --model out --out p.json").exits(0);
    assert_ne!(workspace.read_json("p.json")["7"], "");
    workspace.write("more.toml", "[decoder]\ntraining_iterations = 4");
    workspace
        .run("train more.toml --data mills.tsv --model out --out more")
        .refuses(2, &["has a trained decoder", "width = "]);
}

#[test]
fn version_1_folders_give_their_stored_answers_and_later_ones_are_refused() {
    let workspace = workspace();
    for name in ["words-1", "decoder-1"] {
        workspace.copy("models/bert", name);
        workspace.copy(&format!("stored/{name}"), name);
        workspace.run(&format!("predict set.csv --model {name} --out p.json --null-odds odds.json")).exits(0);
        let [stored, found] = [&format!("{name}/odds.json"), "odds.json"]
            .map(|file| workspace.read_json(file)["7"].as_f64().unwrap());
        assert!((stored - found).abs() < 1e-4, "{name}: {stored} and {found}");
    }
    workspace.write("words-1/config.json", r#"{"truespan_version": 2}"#);
    workspace.run("ask When? --context Now. --model words-1").refuses(2, &["version 2", "upgrade"]);
}
