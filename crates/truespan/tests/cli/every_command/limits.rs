//! No input makes a command destroy a file, hang or grow without bound.

use std::fs;

use crate::support::workspace::Workspace;

#[test]
fn a_models_files_are_inputs() {
    let workspace = Workspace::new();
    let before = workspace.files("bert");
    for command in ["predict", "attack --kind typo", "attack --kind addany"] {
        for file in ["model.safetensors", "config.json", "truespan.json"] {
            workspace
                .run(&format!("{command} set.csv --model bert --out bert/{file}"))
                .refuses(2, &["would overwrite"]);
        }
    }
    workspace.run("audit set.csv --model bert --out bert/audit").refuses(2, &["outside bert"]);
    assert!(workspace.files("bert") == before);
}

#[test]
fn a_vocabulary_that_is_cut_short_is_refused() {
    let workspace = Workspace::new();
    for (model, file) in [("bert", "vocab.txt"), ("roberta", "merges.txt")] {
        let whole = workspace.read(&format!("{model}/{file}"));
        let lines: Vec<_> = whole.lines().collect();
        workspace.write(&format!("{model}/{file}"), lines[..lines.len() - 30].join("\n"));
        workspace.run(&format!("ask Who? set.csv --model {model}")).refuses(2, &[file, "cut off"]);
    }
}

#[test]
fn rows_past_the_limit_are_refused_even_if_they_all_repeat_one() {
    let workspace = Workspace::new();
    workspace.write("set.csv", format!("question,context,answer\n{}", "Who?,Ada won.,Ada\n".repeat(11)));
    workspace.run("check set.csv --max-rows 10").refuses(2, &["10 rows", "--max-rows"]);
    workspace.run("check set.csv --max-rows 11").exits(0);
}

#[test]
fn json_is_never_written_under_another_formats_name() {
    let workspace = Workspace::new();
    for command in
        ["check set.csv --fix", "attack set.csv --kind typo --out", "predict set.csv --model bert --out"]
    {
        for name in ["fixed.xlsx", "fixed.CSV"] {
            workspace.run(&format!("{command} {name}")).refuses(2, &["fixed.json"]);
        }
    }
}

#[test]
fn a_killed_runs_temporary_file_goes_at_the_next_run() {
    let workspace = Workspace::new();
    workspace.write(".truespan-a1b2c3.part", "half");
    workspace.run("attack set.csv --kind typo --out a.json").exits(0);
    assert!(!workspace.path(".truespan-a1b2c3.part").exists());
}

#[test]
fn the_page_is_bounded_and_every_failure_is_in_a_file() {
    let workspace = Workspace::new();
    // Spaces are no tokens, which keeps the passages large and the reading quick.
    let rows: String =
        (0..400).map(|at| format!("Who is {at}?,It is {at}.{}So.,nobody\n", " ".repeat(30_000))).collect();
    workspace.write("set.csv", format!("question,context,answer\n{rows}"));
    workspace.run("audit set.csv --model bert --attacks none").exits(0);
    assert!(fs::metadata(workspace.path("report/report.html")).unwrap().len() < 6 << 20);
    assert_eq!(workspace.read("report/failures.jsonl").lines().count(), 400);
}

#[cfg(unix)]
#[test]
fn a_file_that_is_written_again_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;

    let workspace = Workspace::new();
    workspace.run("audit set.csv --model bert").exits(0);
    let files: Vec<_> = workspace.files("report").into_keys().collect();
    files.iter().for_each(|file| fs::set_permissions(file, fs::Permissions::from_mode(0o600)).unwrap());
    workspace.run("audit set.csv --model roberta").exits(0);
    assert!(
        files.len() == 8
            && files.iter().all(|file| fs::metadata(file).unwrap().permissions().mode() & 0o777 == 0o600)
    );
}

/// Followed along every path, these links would take hours.
#[cfg(unix)]
#[test]
fn a_folder_is_searched_once_however_many_links_lead_to_it() {
    let workspace = Workspace::new();
    (0..=30).for_each(|depth| fs::create_dir_all(workspace.path(&format!("tree/d{depth}"))).unwrap());
    for (depth, link) in (0..30).flat_map(|depth| [(depth, "a"), (depth, "b")]) {
        std::os::unix::fs::symlink(
            workspace.path(&format!("tree/d{}", depth + 1)),
            workspace.path(&format!("tree/d{depth}/{link}")),
        )
        .unwrap();
    }
    workspace.write("tree/d30/note.txt", "The walrus sleeps.");
    assert_eq!(workspace.run("ask walrus tree --search-only --json").json().as_array().unwrap().len(), 1);
}
