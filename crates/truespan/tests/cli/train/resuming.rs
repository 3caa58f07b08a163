use std::fs;
use std::process::{Child, Command, Stdio};

use crate::support::workspace::Workspace;

/// Where version 1 kept it.
const CHECKPOINT: &str = "out/training/checkpoint.safetensors";
/// It draws on every source of randomness, and passes the end of an epoch.
const RECIPE: &str = r#"
[model]
from = "bert"
[data]
files = ["mills.tsv"]
crop = [20, 200]
[distractors]
twins = 0.2
[distil]
weight = 1
garbled = 0.3
[esc]
layers = 1
[optimiser]
learning_rate = 0.01
[run]
epochs = 100
steps = 8
batch_size = 6
pass_tokens = 100
checkpoint_minutes = 0
"#;

fn workspace(steps: usize) -> Workspace {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 30);
    workspace.write("recipe.toml", RECIPE.replace("steps = 8", &format!("steps = {steps}")));
    workspace
}

/// Starts a run, and returns once it has logged `steps` steps.
fn run_for(workspace: &Workspace, steps: usize) -> Child {
    let mut child = workspace
        .command("train recipe.toml --out out --resume", &[])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let logged = || {
        fs::read_to_string(workspace.path("out-run/unfinished/metrics.jsonl"))
            .unwrap_or_default()
            .lines()
            .count()
    };
    while logged() < steps {
        assert!(child.try_wait().unwrap().is_none(), "it ended early");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child
}

fn assert_ends_as_an_unbroken_run(workspace: &Workspace) {
    workspace.run("train recipe.toml --out out --resume").exits(0).says("resuming after step");
    workspace.run("train recipe.toml --out whole").exits(0);
    let [resumed, whole] = ["out", "whole"].map(|out| {
        let losses: Vec<_> = workspace.metrics(out).iter().map(|line| line["loss"].clone()).collect();
        (losses, fs::read(workspace.path(&format!("{out}/model.safetensors"))).unwrap())
    });
    assert_eq!(resumed.0, whole.0);
    assert!(resumed.1 == whole.1);
}

#[test]
fn a_kill_and_a_ctrl_c_change_nothing() {
    let workspace = workspace(120);
    let mut child = run_for(&workspace, 4);
    child.kill().unwrap();
    child.wait().unwrap();
    workspace.run("train recipe.toml --out out").refuses(2, &["unfinished run", "--resume"]);
    workspace.run("train recipe.toml --out out --resume --seed 1").refuses(2, &["seed was 0 and is now 1"]);
    workspace
        .run("train recipe.toml --out out --resume --limit 25")
        .refuses(2, &["questions was 30 and is now 25"]);

    let child = run_for(&workspace, 35);
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("interrupted after step"));
    assert_ends_as_an_unbroken_run(&workspace);
}

#[test]
fn a_kill_changes_nothing_for_adadelta_and_averaged_weights() {
    let workspace = workspace(8);
    workspace.write("vectors.txt", "the 1 0\nmill 0 1\nin 1 1\n");
    let tables = "[words]\nvectors = 'vectors.txt'\n[bidaf]\nwidth = 2\n[data]\nfiles = ['mills.tsv']\n[optimiser]\nkind = 'adadelta'\naverage = 0.9";
    workspace.write(
        "recipe.toml",
        format!("{tables}\n[run]\nepochs = 100\nsteps = 60\nbatch_size = 4\ncheckpoint_minutes = 0"),
    );
    let mut child = run_for(&workspace, 4);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_ends_as_an_unbroken_run(&workspace);
}

#[test]
fn a_checkpoint_that_cannot_be_written_leaves_the_one_before() {
    let workspace = workspace(8);
    // The first evaluation adds the best weights, and with them the file passes this size.
    let limited = format!(
        "trap '' XFSZ; ulimit -f 360; exec '{}' train recipe.toml --out out",
        env!("CARGO_BIN_EXE_truespan")
    );
    workspace.write("recipe.toml", format!("{RECIPE}evaluations = 2"));
    let ended = Command::new("sh").args(["-c", &limited]).current_dir(workspace.path("")).output().unwrap();
    let message = String::from_utf8_lossy(&ended.stderr);
    assert!(ended.status.code() == Some(3) && message.contains("free space, then run"), "{message}");
    assert_eq!(workspace.metrics("out").len(), 3);
    assert_ends_as_an_unbroken_run(&workspace);
}

#[test]
fn a_loss_that_is_not_finite_keeps_a_checkpoint_that_can_go_on() {
    let workspace = workspace(8);
    workspace.write("recipe.toml", RECIPE.replace("0.01", "1e30"));
    workspace
        .run("train recipe.toml --out out")
        .refuses(3, &["not a finite number at step 2", "learning_rate"]);
    assert!(!workspace.path("out/model.safetensors").exists());
    workspace.write("recipe.toml", RECIPE);
    workspace.run("train recipe.toml --out out --resume").exits(0);
}

#[test]
fn a_version_1_checkpoint_and_recipe_resume_and_a_cut_one_is_refused() {
    let workspace = Workspace::new();
    workspace.copy("stored/training-1", "out/training");
    let resume = "train out/training/given.toml --model bert --out out --resume --json";
    let whole = fs::read(workspace.path(CHECKPOINT)).unwrap();
    workspace.write(CHECKPOINT, &whole[..whole.len() / 2]);
    workspace.run(resume).refuses(2, &["damaged", "--overwrite"]);
    workspace.write(CHECKPOINT, whole);
    assert_eq!(workspace.run(resume).exits(0).says("resuming after step 5").json()["steps"], 8);
}

#[test]
fn a_run_that_stops_evaluating_keeps_its_last_weights() {
    let workspace = workspace(8);
    let recipe = RECIPE.replace("steps = 8", "steps = 60");
    workspace.write("recipe.toml", format!("{recipe}evaluations = 30"));
    let mut child = run_for(&workspace, 4);
    child.kill().unwrap();
    child.wait().unwrap();
    workspace.write("recipe.toml", format!("{recipe}evaluations = 0"));
    assert_ends_as_an_unbroken_run(&workspace);
}

#[test]
fn other_labels_from_the_same_file_do_not_resume() {
    let workspace = workspace(8);
    let table = workspace.read("mills.tsv").replace('\n', "\twheels\n");
    workspace.write("mills.tsv", table.replacen("\twheels\n", "\tother\n", 1));
    workspace.write("recipe.toml", RECIPE.replace("0.01", "1e30"));
    workspace.run("train recipe.toml --out out").exits(3);
    workspace
        .run("train recipe.toml --out out --resume --columns answer=other")
        .refuses(2, &["hash of the answers"]);
}
