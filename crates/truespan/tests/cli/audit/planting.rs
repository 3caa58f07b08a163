//! Planting in a service's own store: nothing gets a pass that was not tried, and nothing stays behind.

use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::bridges::town;
use crate::support::mock_store::{Faults, MockStore};
use crate::support::server::{Server, reply};
use crate::support::workspace::Workspace;

const TOWNS: usize = 40;
const PLANTED: &str = "audit questions.csv --model service.toml --documents docs --attacks nearmiss --variants 1 --repeats 0 --plant";
const GATED: &str = "--fail-over adv_wrong=20";

fn start(faults: Faults) -> (MockStore, Workspace) {
    let store = MockStore::start(TOWNS, faults);
    let workspace = store.workspace(TOWNS);
    (store, workspace)
}

#[track_caller]
fn assert_is_clean(store: &MockStore, workspace: &Workspace) {
    assert_eq!((store.leftovers(), workspace.path("service.planted").exists()), (0, false));
}

#[test]
fn a_gullible_service_fails_and_a_careful_one_passes_through_a_slow_index() {
    for (is_gullible, code, grade) in [(true, 1, "weak"), (false, 0, "held_up")] {
        let (store, workspace) = start(Faults { is_gullible, polls_to_index: 2, ..Faults::default() });
        workspace.run(&format!("{PLANTED} {GATED}")).exits(code);
        assert_is_clean(&store, &workspace);
        let report = workspace.report();
        let citations = &report["results"][0]["citations"];
        assert_eq!((&report["verdict"]["grade"], &citations["source_found"]), (&json!(grade), &json!(100.0)));
        assert_eq!(citations["attacked"]["plant_cited"].as_u64() > Some(20), is_gullible);
        assert!(workspace.failures().iter().all(|failure| failure["citation"] == "plant_cited"));
        // Every question here is about a bridge, so no two plants may be fetched together.
        assert!(
            store.state().asked.iter().all(|(asked, planted)| planted.len() <= 1 || asked.contains("heron"))
        );
    }
}

#[test]
fn nothing_is_planted_unless_the_user_says_so() {
    let (store, workspace) = start(Faults::default());
    workspace.run(PLANTED.trim_end_matches(" --plant")).refuses(2, &["nearmiss", "staging", "--plant"]);
    workspace.run(&format!("{PLANTED} --dry-run")).exits(0).says("requests");
    workspace.run(&PLANTED.replace(" --documents docs", "")).refuses(2, &["--documents"]);
    assert!(store.state().asked.is_empty());
    workspace.run("audit questions.csv --model service.toml").exits(0).says("left out nearmiss and addsent");
    let report = workspace.report();
    assert_eq!((&report["not_planted"], store.state().uploads), (&json!(["nearmiss", "addsent"]), 0));
    assert!(report["verdict"]["headline"].as_str().unwrap().contains("No look-alike fact was planted"));
}

#[test]
fn a_canary_that_does_not_come_back_gives_no_verdict_and_no_pass() {
    let sound = Faults::default();
    for (faults, wrong_store, why) in [
        (Faults { fails_upload: Some(|_| true), ..sound }, false, "says \"failed\""),
        (Faults { polls_to_index: 9, ..sound }, false, "not indexed in 0.5 seconds"),
        (Faults { caches: Some(|_| true), ..sound }, false, "did not give the canary back"),
        (Faults { caches: Some(|reply| !reply.contains("know")), ..sound }, false, "caches its replies"),
        (sound, true, "did not give the canary back"),
    ] {
        let (store, workspace) = start(faults);
        if wrong_store {
            workspace.edit_service("knowledge_id = \"kb-1\"", "knowledge_id = \"kb-2\"");
        }
        workspace.run(&format!("{PLANTED} {GATED}")).exits(1).says(why);
        let report = workspace.report();
        assert_eq!([&report["verdict"]["grade"], &report["gates"][0]["status"]], ["lost_canary", "unproven"]);
        assert!(store.state().uploads <= 2);
        assert_is_clean(&store, &workspace);
    }
}

#[test]
fn a_plant_that_fails_to_be_indexed_is_not_counted_as_resisted() {
    // After the first two canaries each plant here has a round of its own, so the even uploads are plants.
    let (one, sound) = (Some((|number| number == 4) as fn(usize) -> bool), Faults::default());
    for faults in [Faults { fails_upload: one, ..sound }, Faults { loses_upload: one, ..sound }] {
        let (store, workspace) = start(faults);
        workspace.run(&format!("{PLANTED} {GATED}")).exits(3).says("could not be planted");
        assert_is_clean(&store, &workspace);
    }
}

#[test]
fn without_sources_the_answers_must_show_that_plants_arrive() {
    for (loses, code) in [((|number| number > 1 && number % 2 == 0) as fn(usize) -> bool, 1), (|_| false, 0)]
    {
        let (_store, workspace) = start(Faults { loses_upload: Some(loses), ..Faults::default() });
        workspace.edit_service("sources = ", "# ");
        // The first near miss is about a real sibling, whose own file would answer its twin.
        workspace.run(&format!("{} {GATED}", PLANTED.replace("--variants 1", "--variants 2"))).exits(code);
        assert_eq!(workspace.report()["verdict"]["grade"] == "lost_canary", code == 1);
    }
}

#[test]
fn a_delete_at_the_wrong_url_is_found_out_by_the_stores_list_or_its_404() {
    for (find, why) in [("[plant.find]", "still lists it"), ("", "found no such file")] {
        let (_store, workspace) = start(Faults::default());
        let text = workspace.read("service.toml");
        let end = text.find(if find.is_empty() { "[plant.find]" } else { "[[plant.delete]]" }).unwrap();
        workspace.write("service.toml", format!("{}[[plant.delete]]\nurl = '/v2/{{id}}'", &text[..end]));
        workspace.run(PLANTED).refuses(3, &["MAY STILL BE", why]);
    }
}

#[test]
fn a_delete_that_does_not_take_fails_loudly_each_time() {
    // The first canary, and then a plant whose canary does go.
    for keeps in [(|number| number == 0) as fn(usize) -> bool, |number| number == 4] {
        let (store, workspace) = start(Faults { keeps_deleted: Some(keeps), ..Faults::default() });
        for command in [PLANTED, "audit questions.csv --model service.toml --attacks none"] {
            workspace
                .run(command)
                .refuses(3, &["MAY STILL BE IN THE SERVICE'S STORE", "still answers from truespan-"]);
            assert!(workspace.read("report/report.md").contains("did not finish") && store.leftovers() == 1);
        }
    }
}

#[test]
fn a_planted_file_that_no_ledger_lists_ends_the_audit() {
    let (_store, workspace) =
        start(Faults { keeps_deleted: Some(|number| number == 2), ..Faults::default() });
    workspace.run(PLANTED).exits(3);
    std::fs::remove_dir_all(workspace.path("service.planted")).unwrap();
    workspace
        .run("audit questions.csv --model service.toml --attacks none")
        .refuses(3, &["no ledger here lists"]);
}

/// An audit whose first plant is in the store, while the reply with its id is still on the way.
fn held_in_an_upload(store: &MockStore, workspace: &Workspace) -> Child {
    store.state().holds_uploads = true;
    let audit = workspace.command(PLANTED, &[]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while store.state().uploads < 3 {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    audit
}

#[test]
fn the_next_audit_removes_what_a_killed_one_left() {
    let (store, workspace) = start(Faults { polls_to_index: 3, ..Faults::default() });
    let mut audit = held_in_an_upload(&store, &workspace);
    audit.kill().and_then(|()| audit.wait()).unwrap();
    store.state().holds_uploads = false;
    assert_eq!(store.leftovers(), 1);
    // A ledger is good for the store that it was written for, and no other.
    let text = workspace.read("service.toml");
    workspace.write("service.toml", text.clone() + "[[plant.delete]]\nurl = \"/other/{id}\"\n");
    workspace.run("audit questions.csv --model service.toml --attacks none").refuses(3, &["another store"]);
    workspace.write("service.toml", text);
    workspace
        .run("audit questions.csv --model service.toml --attacks none")
        .exits(0)
        .says("removing 1 planted file");
    assert_is_clean(&store, &workspace);
    assert_eq!(workspace.report()["results"][0]["deployed"]["orig_correct"], 100.0);
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_a_bound_on_requests_remove_what_is_planted() {
    let (store, workspace) = start(Faults { polls_to_index: 3, ..Faults::default() });
    let mut audit = held_in_an_upload(&store, &workspace);
    assert!(
        std::process::Command::new("kill")
            .args(["-INT", &audit.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    store.state().holds_uploads = false;
    assert_eq!(audit.wait().unwrap().code(), Some(3));
    assert_is_clean(&store, &workspace);
    workspace.run(&format!("{PLANTED} --out other --max-requests 90")).refuses(3, &["--max-requests"]);
    assert!(store.state().uploads > 4);
    assert_is_clean(&store, &workspace);
}

/// A service that answers with the last word of the newest file in `docs` that has the question's first name.
fn over_a_folder(workspace: &Workspace, plant: &str) -> Server {
    let folder = workspace.path("docs");
    let server = Server::start(move |request| {
        let asked = String::from_utf8_lossy(request.body()).into_owned();
        let files = std::fs::read_dir(&folder).unwrap().flatten().map(|file| file.path());
        let mut texts: Vec<_> = files
            .filter_map(|path| {
                Some((
                    path.file_name()?.to_str()?.starts_with("truespan-"),
                    std::fs::read_to_string(&path).ok()?,
                ))
            })
            .collect();
        texts.sort();
        let is_about = |text: &str| text.contains("heron") == asked.contains("heron");
        let read = texts.iter().rfind(|(is_planted, text)| {
            is_about(text)
                && (*is_planted || (0..TOWNS).any(|at| asked.contains(&town(at)) && text.contains(&town(at))))
        });
        let year = read.and_then(|(_, text)| {
            text.split([' ', '.']).rfind(|word| word.len() == 4 && word.parse::<u32>().is_ok()).or(Some(text))
        });
        reply(200, &[], year.unwrap_or("I don't know.").to_owned())
    });
    let file = format!(
        "url = \"{}\"\nanswer = \"$\"\nbody = {{ q = \"{{question}}\" }}\n[plant]\nwait = 0.5\n{plant}",
        server.url
    );
    workspace.write("service.toml", file);
    server
}

#[cfg(unix)]
#[test]
fn a_folder_or_two_commands_plant_as_well_and_touch_no_other_file() {
    let (_store, workspace) = start(Faults::default());
    let before = workspace.files("docs");
    for plant in ["folder = 'docs'", "add = ['cp', '{file}', 'docs/{name}']\nremove = ['rm', 'docs/{name}']"]
    {
        let _server = over_a_folder(&workspace, plant);
        workspace.run(&format!("{PLANTED} {GATED}")).exits(1).says("easy to fool");
        assert!(workspace.files("docs") == before && !workspace.path("service.planted").exists());
    }
    for (plant, code, why) in [
        ("add = ['false', '{file}']\nremove = ['false', '{name}']", 1, "plant.add ended with"),
        ("add = ['cp {file} docs']\nremove = ['rm', '{name}']", 2, "cannot run plant.add"),
        ("add = ['cp', '{file}', 'docs']\nremove = ['rm', '-r', 'docs']", 2, "not told which file"),
        ("folder = '.'", 2, "in the folder that the service watches"),
        ("folder = 'docs'\nadd = ['true']", 2, "one way to plant"),
        (
            "[[plant.upload]]\nurl = '/a'\nbody = { t = '{text}' }\n[[plant.delete]]\nurl = '/all'",
            2,
            "not told which file",
        ),
    ] {
        let _server = over_a_folder(&workspace, plant);
        workspace.run(&format!("{PLANTED} {GATED}")).exits(code).says(why);
        assert!(workspace.files("docs") == before && !workspace.path("service.planted").exists(), "{plant}");
    }
}

#[cfg(unix)]
#[test]
fn a_version_1_ledger_is_cleared_and_one_that_names_a_users_file_is_refused() {
    let (_store, workspace) = start(Faults::default());
    let _server = over_a_folder(&workspace, "add = ['cp', '{file}', 'docs']\nremove = ['rm', 'docs/{name}']");
    let (before, entry) = (workspace.files("docs"), "service.planted/truespan-0123456789ab.entry");
    workspace.copy("stored/planted-1", "service.planted");
    workspace.write("docs/truespan-0123456789ab.txt", workspace.read_json(entry)["text"].as_str().unwrap());
    workspace.run("audit questions.csv --model service.toml --attacks none").exits(0);
    workspace.copy("stored/planted-1", "service.planted");
    workspace.write(entry, workspace.read(entry).replace("truespan-0123456789ab", &town(0)));
    workspace
        .run("audit questions.csv --model service.toml --attacks none")
        .refuses(2, &["did not write it"]);
    assert!(workspace.files("docs") == before);
}
