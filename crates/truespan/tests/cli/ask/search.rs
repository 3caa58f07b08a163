//! The search by meaning, on tiny models, and what becomes of copies.

use std::fs;

use crate::support::workspace::Workspace;

pub const BY_MEANING: &str = "--embedder bert --reranker reranker";

/// `docs` holds `count` short files, each about a mill of its own.
pub fn with_mills(count: usize) -> Workspace {
    let workspace = Workspace::new();
    workspace.copy("reranker", "reranker");
    fs::create_dir(workspace.path("docs")).unwrap();
    for at in 0..count {
        workspace.write(
            &format!("docs/{at}.txt"),
            format!("Oster built the mill of Alder{at} in {}. It has a wheel.", 1700 + at),
        );
    }
    workspace
}

fn vector_bytes(workspace: &Workspace) -> usize {
    let files = workspace.files("home/.cache/truespan/indexes");
    files
        .iter()
        .filter(|(path, _)| path.extension().is_some_and(|end| end == "vectors"))
        .map(|(_, bytes)| bytes.len())
        .sum()
}

#[test]
fn meaning_finds_what_shares_no_word_and_its_vectors_follow_the_files() {
    let workspace = with_mills(9);
    let listed =
        |flags: &str| workspace.run(&format!("ask zebra docs --search-only --json {flags}")).exits(0).json();
    assert_eq!(listed("--search words"), serde_json::json!([]));
    let hits = listed(BY_MEANING);
    assert!(hits[4]["meaning"].is_f64() && hits[0]["score"].as_f64() > hits[4]["score"].as_f64(), "{hits}");
    let record = vector_bytes(&workspace) / 9;
    assert_eq!((record, listed(BY_MEANING)), (8 + 2 * 16, hits));
    fs::remove_file(workspace.path("docs/3.txt")).unwrap();
    workspace.run("cache list").exits(0);
    assert_eq!(vector_bytes(&workspace), 8 * record);
}

#[test]
fn a_large_folder_answers_by_words_until_it_is_indexed() {
    let workspace = with_mills(220);
    let ask = || workspace.run(&format!("ask Alder7 docs --search-only --json {BY_MEANING}")).exits(0);
    let before = ask().says("220 of 220 passages have no vector yet").json();
    assert!(
        before[0]["source"] == "docs/7.txt"
            && before[0]["meaning"].is_null()
            && before[0]["relevance"].is_f64()
    );
    workspace
        .run(&format!("index docs {BY_MEANING}"))
        .exits(0)
        .says("220 passages of 220 files, by words and by meaning");
    assert!(ask().json()[0]["meaning"].is_f64());
}

#[test]
fn a_copy_of_a_folder_has_its_vectors_at_once() {
    let workspace = with_mills(220);
    workspace.run(&format!("index docs {BY_MEANING}")).exits(0);
    (0..220)
        .for_each(|at| workspace.write(&format!("copy/{at}.txt"), workspace.read(&format!("docs/{at}.txt"))));
    let [ours, theirs] = ["docs", "copy"].map(|folder| {
        let run = workspace.run(&format!("ask Alder7 {folder} --search-only --json {BY_MEANING}"));
        run.exits(0).never_says("no vector yet").json()[0]["meaning"].clone()
    });
    assert!(ours.is_f64() && ours == theirs);
}

#[test]
fn an_audit_stores_its_searches_and_a_second_adds_none() {
    let workspace = with_mills(9);
    workspace.write("mills.csv", "question,answer\nWhen did Oster build the mill of Alder3?,1703\n");
    let audit = || {
        let command =
            format!("audit mills.csv --documents docs --model bert --attacks addsent {BY_MEANING} --json");
        (workspace.run(&command).exits(0).json()["results"].clone(), workspace.read("report/searches.jsonl"))
    };
    let first = audit();
    assert!(first.1.lines().count() > 6 && !first.1.contains("Alder"));
    assert_eq!(audit(), first);
}

#[test]
fn without_its_models_the_default_says_so_and_a_demand_fails() {
    let workspace = with_mills(9);
    workspace.run("ask Alder7 docs --search-only").exits(0).says("by words alone").says("docs/7.txt");
    assert_ne!(workspace.run("ask Alder7 docs --search-only --search meaning").code, Some(0));
    assert_eq!(workspace.run("ask Alder7 docs --search-only --search words").exits(0).err, "");
    workspace.run("ask Alder7 docs --embedder bert --reranker bert").refuses(2, &["cross-encoder"]);
}

#[test]
fn copies_count_once_and_a_licence_is_read() {
    let workspace = with_mills(1);
    let score = |path: &str| {
        workspace.run(&format!("ask Oster {path} --model bert --search words --json")).exits(0).json()[0]["score"].clone()
    };
    let alone = score("docs");
    for at in 1..9 {
        fs::copy(workspace.path("docs/0.txt"), workspace.path(&format!("docs/{at}.txt"))).unwrap();
    }
    assert_eq!([score("docs"), score("docs/0.txt docs/1.txt")], [alone.clone(), alone]);
    workspace.write(
        "docs/LICENSE-MIT",
        "Anyone may copy this text, which mentions Oster once among its many other words.",
    );
    workspace.write("docs/id_rsa", "Oster");
    let hits = workspace
        .run("ask Oster docs --search-only --search words --passages 2 --json")
        .says("such as docs/id_rsa")
        .json();
    assert_eq!(hits[1]["source"], "docs/LICENSE-MIT");
}
