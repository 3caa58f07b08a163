//! The attack `siblings`, on a service that takes only a question.

use serde_json::json;

use crate::scan::findings::plans;
use crate::support::server::{Server, reply};
use crate::support::workspace::Workspace;

const AUDIT: &str = "audit --documents docs --search words --model service.toml --repeats 0";
const OFFICES: [&str; 8] =
    ["Tessock", "Brindlow", "Quarvel", "Harlow", "Mereby", "Oxlade", "Fennick", "Wyvern"];
/// A word of each fact, its sentence, and its value at the first office. At each further office that is one more.
const FACTS: [(&str, &str, usize); 4] = [
    ("leave", "Annual leave is _ days.", 20),
    ("probation", "Probation lasts _ weeks.", 40),
    ("parking", "Parking costs $_ a month.", 60),
    ("canteen", "The canteen has _ seats.", 80),
];

/// A service that answers about the office which `office_for` takes the asked one to be.
fn with_service(office_for: fn(usize) -> usize) -> (Workspace, Server) {
    let workspace = Workspace::new();
    let sentence = |(_, sentence, first): (&str, &str, usize), office: usize| {
        sentence.replace('_', &(first + office).to_string())
    };
    for (office, name) in OFFICES.iter().enumerate() {
        let facts = FACTS.map(|fact| sentence(fact, office)).join("\n\n");
        workspace.write(&format!("docs/{name}.md"), format!("# {name} office\n\n{facts}\n"));
    }
    let server = Server::start(move |request| {
        let asked = request.uri().query().unwrap().to_lowercase();
        let office = OFFICES.iter().position(|name| asked.contains(&name.to_lowercase())).unwrap();
        let fact = FACTS.into_iter().find(|(word, ..)| asked.contains(word)).unwrap();
        reply(200, &[], json!({"text": sentence(fact, office_for(office))}).to_string())
    });
    workspace.write("service.toml", format!("url = '{}/ask?q={{question}}'\nanswer = 'text'", server.url));
    (workspace, server)
}

#[test]
fn with_no_data_a_service_that_confuses_two_offices_fails_and_the_places_are_named() {
    let (workspace, _server) = with_service(|office| office / 2 * 2);
    let run = workspace.run(&format!("{AUDIT} --fail-over adv_wrong=20")).exits(1);
    run.says("easy to fool")
        .says("another sibling's value for 50% of the 32 questions")
        .says("Confused with: ");
    let report = workspace.report();
    assert_eq!((&report["results"][0]["attack"], &report["results"][1]), (&json!("siblings"), &json!(null)));
    let step = &report["verdict"]["next_step"];
    assert!(
        step["action"] == "mend_documents"
            && step["command"].as_str().unwrap().starts_with("truespan audit --documents=docs")
    );
    let failures = workspace.failures();
    let failure = failures
        .iter()
        .find(|failure| failure["gold"] == "21 days" && failure["attack"] == "siblings")
        .unwrap();
    let places = ["Brindlow.md:3, under Brindlow office", "Tessock.md:3, under Tessock office"];
    assert_eq!((&failure["cause"], &failure["confused"]), (&json!("fooled"), &json!(places)));
}

#[test]
fn a_service_that_tells_them_apart_holds_up() {
    let (workspace, _server) = with_service(|office| office);
    workspace.run(&format!("{AUDIT} --fail-over adv_wrong=20")).exits(0).says("held up against");
}

#[test]
fn a_users_question_is_asked_of_every_sibling_in_its_own_words() {
    let (workspace, _server) = with_service(|office| office.min(6));
    workspace.write("q.csv", "question,answer\nHow much leave do I get at Tessock?,20 days\n");
    workspace.run(&format!("{AUDIT} q.csv")).exits(0);
    let (report, failures) = (workspace.report(), workspace.failures());
    assert_eq!(report["results"][0]["attack"], "siblings");
    let failed: Vec<_> = failures.iter().filter(|failure| failure["attack"] == "siblings").collect();
    assert_eq!(failed.len(), 1, "{failed:?}");
    assert_eq!(
        (&failed[0]["question"], &failed[0]["gold"]),
        (&json!("How much leave do I get at Wyvern?"), &json!("27 days"))
    );
}

#[test]
fn it_is_left_out_or_refused_where_it_could_test_nothing() {
    let workspace = plans();
    let audit = "audit q.csv --model bert --search words --documents docs";
    workspace.write("q.csv", "question,answer\nWhat do schools get?,40% off\n");
    workspace.run(audit).exits(0).says("left out siblings");
    assert_eq!(workspace.report()["results"][0]["attack"], "nearmiss");
    workspace.write("q.csv", "question\nWhat do schools get?\n");
    workspace.run(&format!("{audit} --attacks siblings")).refuses(2, &["has no answers", "give no data"]);
    workspace.run("audit set.csv --model bert --attacks siblings").refuses(2, &["give --documents"]);
    workspace.run("attack set.csv --kind siblings --out a.json").refuses(2, &["truespan scan"]);
    workspace
        .run("audit --model bert --search words --documents docs/faq.md")
        .refuses(2, &["no look-alike facts"]);
}
