//! What a scan finds, with facts compared by their words. `tests/full/test_scan.py` has the model.

use std::fs;

use serde_json::{Value, json};

use crate::support::mock_chat::{MockChat, says};
use crate::support::workspace::Workspace;

const SCAN: &str = "scan docs --search words";

pub fn plans() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy("../../examples/plans", "docs");
    workspace
}

fn scanned(files: &[(&str, &str)]) -> Value {
    let workspace = Workspace::new();
    files.iter().for_each(|(name, text)| workspace.write(&format!("docs/{name}"), text));
    workspace.run(&format!("{SCAN} --json")).exits(0).json()
}

/// Each group as its kind and its values.
fn groups(scanned: &Value) -> Vec<String> {
    let shown = |group: &Value| {
        let values: Vec<_> =
            group["facts"].as_array().unwrap().iter().map(|fact| fact["value"].as_str().unwrap()).collect();
        format!("{}: {}", group["kind"].as_str().unwrap(), values.join(", "))
    };
    scanned["groups"].as_array().unwrap().iter().map(shown).collect()
}

#[test]
fn the_contradiction_comes_first_with_each_facts_place() {
    let workspace = plans();
    let scanned = workspace.run(&format!("{SCAN} --json")).exits(0).json();
    assert_eq!(groups(&scanned)[0], "contradiction: 60 days, 30 days");
    let (text, heading) = ("Deleted pages are kept for 30 days.", "Team plan > Limits");
    let expected =
        json!({"source": "team.md", "line": 13, "heading": heading, "text": text, "value": "30 days"});
    assert_eq!(scanned["groups"][0]["facts"][1], expected);
    assert!(groups(&scanned).contains(&"title: 45 days, 14 days, 30 days".into()), "{:?}", groups(&scanned));
    assert_eq!(workspace.read_json("scan/scan.json")["groups"], scanned["groups"]);
}

#[test]
fn each_group_says_what_tells_its_facts_apart() {
    let fee = |title: &str, amount: u32| format!("# {title}\n\nThe joining fee is ${amount}.\n");
    for (files, expected) in [
        (vec![("a.md", fee("Fees for 2026", 40)), ("b.md", fee("Fees for 2027", 45))], "title: $40, $45"),
        (
            vec![("a.md", fee("Joining", 40)), ("b.md", fee("Common questions", 45))],
            "contradiction: $40, $45",
        ),
        (
            vec![(
                "a.md",
                format!("# Fees for adults and children\n\n#{}\n#{}", fee("Adults", 40), fee("Children", 5)),
            )],
            "heading: $40, $5",
        ),
        (
            vec![("a.md", "# Vans\n\nA small van costs £40 a day. A large van costs £65 a day.".into())],
            "sentence: £40, £65",
        ),
        (
            vec![("a.md", "| Van | Price |\n|-|-|\n| Small van | £40 |\n| Large van | £65 |".into())],
            "sentence: £40, £65",
        ),
        (vec![("a.csv", "Limit,Basic,Pro\nStorage,5 GB,50 GB\nPrice,$4,$9".into())], "sentence: 5 GB, 50 GB"),
    ] {
        let files: Vec<_> = files.iter().map(|(name, text)| (*name, &**text)).collect();
        assert!(
            groups(&scanned(&files)).contains(&expected.into()),
            "{files:?}: {:?}",
            groups(&scanned(&files))
        );
    }
}

#[test]
fn rows_with_one_name_and_a_field_that_each_thing_fills_in_are_no_contradiction() {
    let rules = "# Ports\n\n| Protocol | Port | Use |\n|-|-|-|\n| TCP | 80 | Web |\n| TCP | 22 | Shell |\n| UDP | 53 | Names |";
    let fields = [64, 128, 20, 5]
        .map(|length| format!("The field takes text. Its greatest length is {length} characters.\n\n"));
    let found =
        groups(&scanned(&[("ports.md", rules), ("fields.md", &format!("# Fields\n\n{}", fields.concat()))]));
    assert!(!found.is_empty() && found.iter().all(|group| !group.starts_with("contradiction")), "{found:?}");
}

#[test]
fn a_years_folder_tells_two_editions_apart_and_a_period_two_prices() {
    let leave =
        |days: u32| format!("# Leave\n\nAsk your manager. Plan ahead. Staff get {days} days of leave.");
    let scanned_years = scanned(&[("2025/leave.md", &leave(25)), ("2026/leave.md", &leave(28))]);
    assert_eq!(
        (groups(&scanned_years), &scanned_years["copies"]),
        (vec!["title: 25 days, 28 days".into()], &json!([]))
    );
    assert!(scanned_years["groups"][0]["facts"][1]["question"].as_str().unwrap().contains("2026"));
    let prices = [
        ("a.md", "# Help\n\nThe Basic plan costs $9 per month."),
        ("b.md", "# Questions\n\nThe Basic plan costs $90 per year."),
    ];
    assert!(groups(&scanned(&prices)).iter().all(|group| !group.starts_with("contradiction")));
}

#[test]
fn an_equal_value_code_and_an_example_are_no_finding() {
    let other = "# Help\n\nA session lasts 120 minutes.\n\n```\nA session lasts 5 minutes.\n```\n\nFor example, a session lasts 9 minutes.";
    assert_eq!(
        groups(&scanned(&[("a.md", "# Sessions\n\nA session lasts two hours."), ("b.md", other)])),
        [""; 0]
    );
}

#[test]
fn a_stale_copy_is_named_and_its_old_value_is_a_contradiction() {
    let workspace = plans();
    workspace.write("docs/old/starter.md", workspace.read("docs/starter.md").replace("$12", "$9"));
    let scanned =
        workspace.run(&format!("{SCAN} --json --fail-on copy")).exits(1).says("1 copied document").json();
    let (copies, mut sources) =
        (&scanned["copies"][0], scanned["copies"][0]["sources"].as_array().unwrap().clone());
    sources.sort_by_key(Value::to_string);
    assert_eq!(
        (json!(sources), &copies["contradictions"], &scanned["copies"][1]),
        (json!(["old/starter.md", "starter.md"]), &json!(1), &json!(null))
    );
    assert!(groups(&scanned).contains(&"contradiction: $9, $12".into()), "{:?}", groups(&scanned));
}

#[test]
fn a_check_fails_until_its_finding_is_accepted_and_again_if_a_value_changes() {
    let (workspace, check) = (plans(), format!("{SCAN} --fail-on contradiction --accepted accepted.txt"));
    workspace.write("accepted.txt", "");
    workspace.run(&check).exits(1).says("faq.md:5: On the Team plan");
    let id = workspace.read_json("scan/scan.json")["groups"][0]["id"].as_str().unwrap().to_uppercase();
    workspace.write("accepted.txt", format!("\u{feff}# Known\r\n\r\n{id}, until the FAQ is rewritten\r\n"));
    workspace.write("docs/faq.md", format!("\n\n{}", workspace.read("docs/faq.md")));
    workspace.run(&check).exits(0).says("no contradiction besides 1 accepted");
    workspace.write("docs/broken.pdf", "%PDF-1.4 and no more");
    workspace.run(&check).exits(1).says("1 file that could not be read");
    fs::remove_file(workspace.path("docs/broken.pdf")).unwrap();
    workspace.write("docs/faq.md", workspace.read("docs/faq.md").replace("60 days", "75 days"));
    workspace.run(&check).exits(1).says("no longer found");
    workspace.write("accepted.txt", "the FAQ one");
    workspace.run(&check).refuses(2, &["accepted.txt, line 1", "no finding's id"]);
}

#[test]
fn without_its_model_a_scan_says_so_and_a_check_stops() {
    let workspace = plans();
    workspace.run("scan docs").exits(0).says("compares facts by their words alone");
    workspace
        .run("scan docs --fail-on contradiction")
        .says("the scan's model cannot be had")
        .says("--search words");
    assert!(workspace.run("scan docs --fail-on contradiction").code > Some(1));
}

#[test]
fn the_questions_name_their_sibling_and_an_edit_to_them_is_kept() {
    let workspace = plans();
    workspace.run(SCAN).exits(0);
    let rows = workspace.read("scan/questions.csv");
    assert!(rows.contains(r#""Starter plan, Price: Invoices are due within how many days?","14 days","starter.md","made by truespan scan, by rule""#), "{rows}");
    assert!(rows.contains(r#": Each quarter brings a training session of how many minutes?","","#), "{rows}");
    assert!(!rows.contains("60 days") && !rows.contains("Team plan, Limits: Deleted"), "{rows}");
    workspace.run(SCAN).exits(0);
    workspace.write("scan/questions.csv", rows.replace("14 days", "two weeks"));
    workspace.run(SCAN).refuses(2, &["questions.csv", "--overwrite"]);
    workspace.run(&format!("{SCAN} --overwrite")).exits(0);
    assert_eq!(workspace.read("scan/questions.csv"), rows);
    workspace.run(&format!("{SCAN} --out docs/scan")).refuses(2, &["outside docs"]);
}

#[test]
fn a_writers_words_are_kept_only_if_they_name_the_sibling() {
    let (workspace, chat) =
        (plans(), MockChat::start(|_| says("Question: How long do I have to pay on the Starter plan?")));
    workspace.run(&format!("{SCAN} --writer openai:mock --base-url {}", chat.url())).exits(0);
    let rows = workspace.read("scan/questions.csv");
    let reworded: Vec<&str> = rows.lines().filter(|row| row.contains("reworded by openai:mock")).collect();
    assert!(!reworded.is_empty() && reworded.iter().all(|row| row.contains("starter.md")), "{rows}");
}

#[test]
fn a_documents_text_stays_text_on_the_page() {
    let workspace = plans();
    for (name, days) in [("a", 5), ("b", 9)] {
        workspace.write(
            &format!("docs/{name}.txt"),
            format!("Returns\n\nA </p><script>x</script> refund takes {days} days.\u{1b}[2J"),
        );
    }
    workspace.run(SCAN).exits(0).never_says("\u{1b}");
    let page = workspace.read("scan/scan.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script>x"));
}

#[test]
fn a_stored_scan_is_replaced_and_its_accepted_finding_still_passes() {
    let workspace = plans();
    workspace.copy("stored/scan-1", "scan");
    workspace.run("audit scan/questions.csv --documents docs --search words --model bert").exits(0);
    assert_eq!(workspace.report()["results"][0]["attack"], "siblings");
    workspace
        .run(&format!("{SCAN} --fail-on contradiction --accepted scan/accepted.txt"))
        .exits(0)
        .says("1 accepted");
}
