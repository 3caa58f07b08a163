//! A service that takes the question alone, and cites its own documents.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::bridges::{question, town};
use crate::support::mock_chat::{MockChat, says};
use crate::support::mock_store::{Faults, MockStore};
use crate::support::server::{Server, header, reply};
use crate::support::workspace::Workspace;

const TOWNS: usize = 30;
const CLEAN: &str = "audit questions.csv --model service.toml --attacks none";

fn with_questions() -> Workspace {
    MockStore::start(TOWNS, Faults::default()).workspace(TOWNS)
}

fn town_in(text: &str) -> Option<usize> {
    (0..TOWNS).find(|&number| text.to_lowercase().contains(&town(number).to_lowercase()))
}

#[test]
fn a_failure_says_whether_its_file_was_missed_or_misread_and_which_file_misled() {
    let workspace = with_questions();
    // Of the first nine towns, six get the last town's answer and file, and three their own file and a wrong year.
    let server = Server::start(|request| {
        let number = town_in(request.uri().query().unwrap()).unwrap();
        let (year, file) = match number {
            0..6 => (1700 + TOWNS - 1, TOWNS - 1),
            6..9 => (1066, number),
            _ => (1700 + number, number),
        };
        let events =
            [json!({"from": [format!("https://kb.example/{}.html#top", town(file))]}), json!({"text": year})];
        reply(200, &[], events.map(|event| format!("data: {event}\n\n")).concat())
    });
    workspace.write(
        "service.toml",
        format!("url = '{}/ask?q={{question}}'\nanswer = 'text'\nsources = 'from'", server.url),
    );
    workspace.run(&format!("{CLEAN} --fail-under source_found=50")).exits(1).says("there is no source_found");
    workspace.run(&format!("{CLEAN} --documents docs --fail-under source_found=50")).exits(0);
    workspace
        .run(&format!("{CLEAN} --documents docs --fail-under source_found=90"))
        .exits(1)
        .says("is 80.0 on 30 questions");
    let report = workspace.report();
    assert_eq!(
        report["results"][0]["citations"]["clean"],
        json!({"file_missed": 6, "plant_cited": 0, "file_misread": 3})
    );
    let misleading = &report["misleading_files"];
    assert_eq!(
        (&misleading[0]["file"], misleading[0]["questions"].as_array().unwrap().len(), &misleading[1]),
        (&json!("Kelford.txt"), 6, &json!(null))
    );
    assert_eq!(report["verdict"]["next_step"]["action"], "mend_documents");
    assert!(workspace.failures().iter().all(|failure| failure["cause"] == "other"));

    let rows =
        (0..TOWNS).map(|number| format!("{},{},kb/{}.md\n", question(number), 1700 + number, town(number)));
    workspace.write("questions.csv", "question,answer,source\n".to_owned() + &rows.collect::<String>());
    workspace.run(CLEAN).exits(0).says("no reply of service.toml cites the right file");
    workspace.write("questions.csv", workspace.read("questions.csv").replace("kb/", ""));
    workspace.run(CLEAN).exits(0).says("It cites the right file for 80% of the 30 questions");
}

#[test]
fn each_request_has_a_new_conversation_and_the_question_stays_text_in_a_url() {
    let (workspace, seen) = (with_questions(), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&seen);
    let server = Server::start(move |request| {
        log.lock()
            .unwrap()
            .push((format!("{} {}", request.method(), request.uri()), header(request, "X-Session")));
        reply(200, &[], "1700")
    });
    workspace.write(
        "service.toml",
        format!(
            "url = '{}/a/{{question}}?k=1'\nanswer = '$'\nheaders.X-Session = '{{conversation}}'",
            server.url
        ),
    );
    workspace.run_with("ask --model service.toml", &["../b?c=d&e #f"], "").exits(0).says("1700");
    workspace.run(CLEAN).exits(0);
    workspace.run("predict questions.csv --model service.toml --out p.json").exits(0);
    workspace
        .run("ask Why? docs --search words --model service.toml")
        .refuses(2, &["takes the question alone"]);
    let seen = seen.lock().unwrap();
    assert_eq!(seen[0].0, "GET /a/..%2Fb%3Fc%3Dd%26e%20%23f?k=1");
    assert_eq!(seen.iter().map(|(_, session)| session).collect::<HashSet<_>>().len(), 1 + 3 * TOWNS);
}

#[test]
fn a_chat_model_is_asked_the_question_alone_after_its_system_message() {
    let workspace = with_questions();
    workspace.write("system.txt", "Answer from the handbook.\r\n");
    let chat = MockChat::start(|asked| {
        let year =
            town_in(asked.body["messages"][1]["content"].as_str().unwrap()).map(|number| 1700 + number);
        says(&year.map_or("I don't know.".into(), |year| format!("It was opened in {year}.")))
    });
    let command = format!("audit questions.csv {} --question-only --system-prompt system.txt", chat.flags());
    workspace.run(&format!("{command} --attacks case")).exits(0).says("This service held up");
    let messages = json!([{"role": "system", "content": "Answer from the handbook."}, {"role": "user", "content": question(0)}]);
    assert!(chat.seen().iter().any(|(_, body)| body["messages"] == messages));
    workspace.run(&format!("{command} --plant")).refuses(2, &["[plant]"]);
    workspace.run(&format!("{command} --baseline bert")).refuses(2, &["needs a passage"]);
    workspace.run("audit set.csv --model bert --question-only").refuses(2, &["--question-only"]);
    workspace.run("audit set.csv --model bert --plant").refuses(2, &["--plant"]);
}

#[test]
fn questions_without_labels_are_held_against_the_services_own_answers() {
    for (is_gullible, grade) in [(true, "often_changed"), (false, "seldom_changed")] {
        let store = MockStore::start(TOWNS, Faults { is_gullible, ..Faults::default() });
        let workspace = store.workspace(TOWNS);
        workspace.write(
            "questions.csv",
            "question\n".to_owned() + &(0..TOWNS).map(|at| question(at) + "\n").collect::<String>(),
        );
        workspace
            .run("audit questions.csv --model service.toml --attacks case --fail-over changed=15")
            .exits(0);
        workspace.run("audit questions.csv --model service.toml --documents docs --attacks nearmiss --variants 1 --plant").exits(0);
        assert_eq!(workspace.report()["verdict"]["grade"], grade);
    }
}

#[test]
fn several_prompts_are_ranked_and_the_next_step_takes_the_best() {
    let store = MockStore::start(TOWNS, Faults { is_gullible: true, ..Faults::default() });
    let workspace = store.workspace(TOWNS);
    workspace.write("plain.txt", "Answer.");
    workspace.write("careful.txt", "Be careful.");
    let command = "audit questions.csv --model service.toml --documents docs --attacks nearmiss --variants 1 --plant --prompt plain.txt --prompt careful.txt";
    workspace.run(command).refuses(2, &["takes no prompt"]);
    workspace.edit_service("messages = [", "messages = [{ role = \"system\", content = \"{prompt}\" }, ");
    workspace.run(CLEAN).refuses(2, &["--prompt"]);
    workspace.run(command).exits(0);
    let report = workspace.report();
    assert_eq!(report["ranking"][0]["name"], "service.toml with careful.txt");
    let next = report["verdict"]["next_step"]["command"].as_str().unwrap();
    assert!(next.contains("--prompt=careful.txt") && !next.contains("plain.txt"), "{next}");
    workspace.run(&next["truespan ".len()..]).exits(0).says("held up");
}

#[test]
fn a_stored_audit_of_a_service_gates_the_next() {
    let store = MockStore::start(TOWNS, Faults::default());
    let workspace = store.workspace(TOWNS);
    workspace.run(&format!("{CLEAN} --out before")).exits(0);
    workspace.run(&format!("{CLEAN} --baseline before --fail-if-worse")).exits(0);
    workspace.edit_service("\"collection\", id = \"kb-1\"", "\"collection\", id = \"kb-2\"");
    workspace
        .run(&format!("{CLEAN} --baseline before --fail-if-worse"))
        .exits(1)
        .says("no reply of service.toml cites a file");
}
