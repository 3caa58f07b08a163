//! An audit that ends early says so, keeps what was paid for, and never lends it to another model.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::bridges::{careful, erring};
use crate::support::mock_chat::{MockChat, error, says};
use crate::support::workspace::Workspace;

const GATE: &str = "--fail-over adv_wrong=5";

/// A careful model, until the switch is set: then it is always wrong. It refuses one row with 413 if `refuses`.
fn redeployable(refuses: bool) -> (MockChat, Arc<AtomicBool>) {
    let switch = Arc::new(AtomicBool::new(false));
    let is_broken = Arc::clone(&switch);
    let chat = MockChat::start(move |asked| match asked.town() {
        Some(7) if refuses && asked.is_attacked() => error(413, "too_large", None, "Too large"),
        _ if is_broken.load(Ordering::Relaxed) => says("1066"),
        _ => asked.read_with_care(),
    });
    (chat, switch)
}

#[test]
fn a_new_model_is_not_judged_by_its_predecessors_replies() {
    for (refuses, first_flags, first_code) in [(false, "--max-requests 195", 3), (true, "", 0)] {
        let (workspace, (chat, switch)) = (Workspace::with_attacked_bridges(100, 100), redeployable(refuses));
        workspace.audit_bridges(&chat, &format!("{GATE} {first_flags}")).exits(first_code);
        switch.store(true, Ordering::Relaxed);
        workspace.audit_bridges(&chat, GATE).exits(1).says("fails without any attack");
        assert_eq!(workspace.report()["results"][0]["deployed"]["orig_correct"], 0.0);
    }
}

#[test]
fn a_pass_does_not_outlive_a_run_that_ends_early() {
    let (workspace, chat) = (Workspace::with_attacked_bridges(100, 100), careful());
    for (flags, code) in
        [("--max-requests 5", 3), ("--attacks shout", 2), ("--no-such-flag", 2), ("absent.csv", 2)]
    {
        workspace.audit_bridges(&chat, GATE).exits(0);
        assert_eq!(workspace.report()["date"].as_str().unwrap().len(), "2027-03-14".len());
        workspace.audit_bridges(&chat, &format!("{GATE} {flags}")).exits(code);
        for file in ["report.html", "report.json", "report.md", "junit.xml"] {
            let text = workspace.read(&format!("report/{file}")).to_lowercase();
            assert!(text.contains("did not finish") && !text.contains("passed"), "{flags}: {text}");
        }
        assert!(workspace.read("report/junit.xml").contains(r#"failures="0" errors="1" time="0""#));
    }
}

#[cfg(unix)]
#[test]
fn the_command_that_retries_is_the_same_request() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = Arc::clone(&is_down);
    let chat = MockChat::start(move |asked| match asked.town() {
        Some(number) if number % 40 < 3 && asked.is_attacked() && down.load(Ordering::Relaxed) => {
            error(500, "server_error", None, "Down")
        }
        _ => asked.read_with_care(),
    });
    let workspace = Workspace::with_attacked_bridges(200, 200);
    workspace.audit_bridges(&chat, &format!("--limit 60 --seed 4 --out r1 {GATE}")).exits(3);
    let first = workspace.read_json("r1/report.json");
    let (command, sent) = (first["verdict"]["next_step"]["command"].as_str().unwrap(), chat.seen().len());
    is_down.store(false, Ordering::Relaxed);
    workspace.run(command.strip_prefix("truespan ").unwrap()).exits(0);
    let second = workspace.read_json("r1/report.json");
    assert_eq!([&second["settings"], &second["seed"]], [&first["settings"], &first["seed"]]);
    assert!(second["gates"][0]["status"] == "passed" && chat.seen().len() - sent < sent / 2, "{command}");
}

#[cfg(unix)]
#[test]
fn each_reply_is_stored_as_it_comes_and_as_privately_as_the_last_report() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;
    use std::sync::{Mutex, mpsc};

    let workspace = Workspace::with_attacked_bridges(100, 100);
    workspace.audit_bridges(&careful(), "").exits(0);
    for file in workspace.files("report").keys() {
        fs::set_permissions(file, Permissions::from_mode(0o600)).unwrap();
    }
    // The 57th request is held until the audit has been killed.
    let ((reached, is_reached), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let released = Mutex::new(released);
    let chat = erring(move |asked| {
        asked.number == 56 && reached.send(()).is_ok() && released.lock().unwrap().recv().is_ok()
    });
    let line = format!("audit bridges.csv --concurrency 1 {}", chat.flags());
    let mut audit = workspace.command(&line, &[]).stderr(std::process::Stdio::null()).spawn().unwrap();
    is_reached.recv().unwrap();
    audit.kill().and_then(|()| audit.wait()).unwrap();
    drop(release);

    assert_eq!(workspace.read("report/answers.jsonl").lines().count(), 1 + 56);
    for file in workspace.files("report").keys() {
        assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600, "{file:?}");
    }
    workspace.run(&line).exits(0).says("resuming: 56 of");
}
