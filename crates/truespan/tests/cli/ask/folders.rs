//! `ask` over folders. The tiny model's answers are arbitrary, so these look at what it is given
//! and at where each span is said to be.

use std::fs;

use serde_json::Value;

use crate::support::workspace::Workspace;

const EXAMPLES: &str = "../../examples/harbour";

fn harbour() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy(EXAMPLES, "docs");
    workspace
}

fn search(workspace: &Workspace, question: &str) -> Vec<Value> {
    let run = workspace
        .run_with("ask --search-only --search words --json --passages 1", &[question, "docs"], "")
        .exits(0);
    run.json().as_array().unwrap().clone()
}

fn every_span(workspace: &Workspace, path: &str, flags: &str) -> Vec<Value> {
    let line = format!("ask What? {path} --model bert --json --top-k 99999 --max-answer-len 12{flags}");
    workspace.run(&line).exits(0).json().as_array().unwrap().clone()
}

#[test]
fn each_kind_of_file_is_found_as_prose() {
    let workspace = harbour();
    for (question, file, words) in [
        ("Who built the towers?", "lighthouse.txt", "The harbour guild built"),
        (
            "What do moorings cost?",
            "moorings.md",
            "east pontoon. A night's mooring costs 18 euros, and includes",
        ),
        (
            "When is the MUSEUM closed?",
            "museum.html",
            "house & its yard. It is closed on Mondays.\n\nIts oldest",
        ),
        (
            "When does the ferry leave? +(\"title:[a TO",
            "timetable.pdf",
            "and the crossing takes fifty minutes.",
        ),
    ] {
        let [hit] = &search(&workspace, question)[..] else { panic!("{question}") };
        let text = hit["text"].as_str().unwrap();
        assert!(
            hit["source"] == format!("docs/{file}") && text.contains(words) && !text.contains("Sundays"),
            "{hit}"
        );
    }
    workspace.write("docs/楼.txt", "图书馆在三楼，食堂在一楼。");
    assert_eq!(search(&workspace, "食堂在哪里？")[0]["source"], "docs/楼.txt");
}

#[test]
fn an_answer_names_its_line_or_page() {
    let workspace = harbour();
    let spans = every_span(&workspace, "docs", " --passages 99");
    let place = |words: &str| {
        let span = spans.iter().find(|span| span["answer"] == words).unwrap_or_else(|| panic!("no {words}"));
        (span["source"].as_str().unwrap(), span["line"].as_u64(), span["page"].as_u64())
    };
    assert_eq!(place("1902"), ("docs/lighthouse.txt", Some(6), None));
    assert_eq!(place("Q4"), ("docs/moorings.md", Some(8), None));
    assert_eq!(place("customs"), ("docs/museum.html", Some(8), None));
    assert_eq!(place("Mondays"), ("docs/museum.html", Some(9), None));
    assert_eq!(place("fifty"), ("docs/timetable.pdf", None, Some(2)));
}

#[test]
fn offsets_count_from_the_start_of_a_long_file() {
    let workspace = Workspace::new();
    let paragraph = |at| {
        format!(
            "# 🚀 {at}\r\n\r\nThe *mill* &amp; [farm](u) {at} stand\r\nby the `sea`. {}\r\n\r\n",
            "It is old. ".repeat(at)
        )
    };
    let text: String = (0..24).map(paragraph).collect();
    let characters: Vec<char> = text.chars().collect();
    for name in ["long.txt", "long.md"] {
        fs::create_dir_all(workspace.path(&name[5..])).unwrap();
        workspace.write(&format!("{}/{name}", &name[5..]), format!("\u{feff}{text}"));
        let spans = every_span(&workspace, &name[5..], " --passages 99");
        let mut seen = std::collections::HashSet::new();
        for span in &spans {
            let [start, end] = ["start", "end"].map(|key| span[key].as_u64().unwrap() as usize);
            let (own, shown) =
                (characters[start..end].iter().collect::<String>(), span["answer"].as_str().unwrap());
            let letters = |text: &str| {
                text.replace("&amp;", "&")
                    .replace("(u)", "")
                    .replace(|c: char| "*[]`#".contains(c) || c.is_whitespace(), "")
            };
            assert!(
                own == shown || (name == "long.md" && letters(&own) == letters(shown)),
                "{own:?} {shown:?}"
            );
            assert_eq!(span["line"], 1 + characters[..start].iter().filter(|&&c| c == '\n').count());
            assert!(seen.insert((start, end)));
        }
        assert!(spans.iter().any(|span| span["answer"] == "23"));
    }
}

#[test]
fn html_is_read_as_shown_and_placed_in_its_file_within_markdown_too() {
    let page = "<div title='a; b'>\r\n<!-- old -> 50 --><style>p {}</style>Boats < 8 pay &pound;9 at the\r\n  \
        <tt>caf&eacute;</tt> of AT&T<table><tr><td>Adult<td>12</table></div>";
    let characters: Vec<char> = format!("Fees\n\n{page}").chars().collect();
    for name in ["fees.html", "fees.md"] {
        let workspace = Workspace::new();
        fs::create_dir(workspace.path("docs")).unwrap();
        workspace.write(&format!("docs/{name}"), characters.iter().collect::<String>());
        let shown = "Fees\n\nBoats < 8 pay £9 at the café of AT&T\n\nAdult: 12.";
        assert_eq!(search(&workspace, "boats")[0]["text"], shown);
        let own = |span: &Value| {
            let [start, end] = ["start", "end"].map(|key| span[key].as_u64().unwrap() as usize);
            (characters[start..end].iter().collect::<String>(), span["line"].as_u64().unwrap())
        };
        let places: Vec<_> = every_span(&workspace, "docs", "").iter().map(own).collect();
        for (words, line) in [("Boats", 4), ("&pound;9", 4), ("caf&eacute;", 5), ("AT&T", 5), ("12", 5)] {
            assert!(places.contains(&(words.into(), line)), "{name}: {words}");
        }
    }
}

#[test]
fn a_name_is_found_however_it_is_encoded_or_stemmed() {
    let workspace = harbour();
    workspace.write("docs/a.txt", "Doe rows.");
    workspace.write("docs/b.txt", "Zoe\u{308} is a coxs\u{ad}wain.");
    workspace.write(
        "docs/c.txt",
        "\u{1112}\u{1161}\u{11bc}\u{1100}\u{116e}\u{1102}\u{1173}\u{11ab} \u{110f}\u{1173}\u{1103}\u{1161}",
    );
    for (question, file) in [("항구", "c"), ("Who does Doe?", "a"), ("Zoë", "b"), ("coxswain", "b")] {
        assert_eq!(search(&workspace, question)[0]["source"], format!("docs/{file}.txt"));
    }
}

#[test]
fn the_index_follows_the_files_and_mends_itself() {
    let workspace = harbour();
    let found = |word: &str| search(&workspace, word).first().map(|hit| hit["source"].clone());
    assert_eq!(found("walrus"), None);
    let cache = fs::read_dir(workspace.path("home/.cache/truespan/indexes")).unwrap();
    let meta = cache.map(|entry| entry.unwrap().path()).find(|path| path.is_dir()).unwrap().join("meta.json");
    let built = fs::metadata(&meta).unwrap().modified().unwrap();
    assert!(found("compass").is_some() && fs::metadata(&meta).unwrap().modified().unwrap() == built);

    workspace.write("docs/seal.TXT", "A walrus came.");
    assert_eq!(found("walrus").unwrap(), "docs/seal.TXT");
    workspace.write("docs/seal.TXT", "A marlin came.");
    fs::remove_file(workspace.path("docs/museum.html")).unwrap();
    assert!(found("walrus").is_none() && found("compass").is_none() && found("marlin").is_some());
    let refreshed = search(&workspace, "marlin");
    let newer = fs::read_to_string(&meta).unwrap().replace(r#"{\"version\":3"#, r#"{\"version\":9"#);
    for damage in [newer, "{".into()] {
        fs::write(&meta, damage).unwrap();
        let run = workspace
            .run("ask marlin docs --search words --search-only --json --passages 1")
            .says("built again");
        assert_eq!(run.json()[0]["text"], refreshed[0]["text"]);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_rest_answer() {
    let mut workspace = harbour();
    workspace.copy("pdf", "docs");
    workspace.write("docs/latin.txt", b"caf\xe9");
    workspace.write("docs/cut.pdf", "%PDF-1.4\n1 0 obj");
    workspace.write("docs/huge.txt", " ".repeat(2 << 20));
    workspace.write("docs/plan.docx", "PK");
    workspace.write("docs/plan.odt", "PK");
    // The second run answers from the cache, and the third has none.
    for cache in ["cache", "cache", "set.csv"] {
        workspace.environment = vec![("TRUESPAN_CACHE", cache.into())];
        let run = workspace.run("ask lamp docs --model bert --json --max-document-mib 1").exits(0);
        assert_eq!(run.json()[0]["source"], "docs/lighthouse.txt");
        let causes = [
            "latin.txt: line 1",
            "cut.pdf: this is not a readable PDF",
            "locked.pdf: this PDF needs a password",
            "scan.pdf: this PDF has no text",
            "ring.pdf: 1 page had too many drawing commands",
            "mixed.pdf: 1 page had pictures and no text, such as page 3",
            "huge.txt: the document is past",
            "plan.docx: this is not a readable Word file",
            "such as docs/plan.odt",
        ];
        causes.into_iter().fold(run, |run, cause| run.says(cause));
    }
    workspace.run("ask lamp docs/cut.pdf docs/lighthouse.txt --model bert").exits(0).says("cut.pdf");
    workspace.run("ask lamp docs/plan.odt --model bert").refuses(2, &["save it as .docx"]);
    workspace.run("ask lamp missing.txt docs/lighthouse.txt --model bert").refuses(2, &["missing.txt"]);
    workspace.run("ask walrus docs --model bert --passages 1").exits(0).says("(no answer)");
    fs::create_dir(workspace.path("empty")).unwrap();
    workspace.run("ask lamp empty").refuses(2, &["no document", "pdf"]);
}
