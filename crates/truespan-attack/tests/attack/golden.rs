//! Holds each attack to the rows in `tests/fixtures/attacks`, since reports name an attack by its version.
//!
//! With `TRUESPAN_UPDATE_GOLDEN=1`, the file of an attack whose version has risen is written again.

use std::fs;
use std::path::Path;

use truespan_attack::{
    Attack, AttackOptions, Context, Family, Order, Position, ReplacementPool, Trigger, Triggers,
    WrittenNearMisses,
};
use truespan_data::DataSet;

use crate::{FIXTURES, attack, from_csv, hashing_reader, questions_csv, rows_by_question};

const UPDATE: &str = "TRUESPAN_UPDATE_GOLDEN";

fn options() -> AttackOptions {
    AttackOptions { position: Position::Random, query_budget: 60, ..AttackOptions::default() }
}

fn listing(attack: &dyn Attack, set: &DataSet) -> String {
    let (pool, reader) = (ReplacementPool::new(set), hashing_reader());
    let context = Context { options: options(), pool: &pool, vectors: None, reader: Some(&reader) };
    let mut text = String::new();
    for (question, rows) in
        rows_by_question(&truespan_attack::run(attack, set, &context, &|| {}).unwrap().set)
    {
        if !rows.is_empty() {
            text += &format!("{question}\n    {}\n", rows.join("\n    "));
        }
    }
    text
}

/// The attack's rows, by each of the ways in which it can make them.
fn current_rows(kind: &dyn Attack, set: &DataSet) -> String {
    let mut text = listing(kind, set);
    if kind.info().can_be_written {
        let orders = Order::all(set, &options());
        let reply = "Question: When did Oster build the bridge?\nAnswer: 1902\nSentence: Oster built the bridge in 1902.";
        text += "\nWith a writer that always gives the same reply:\n";
        text += &listing(&WrittenNearMisses::new(&orders, &vec![reply.to_owned(); orders.len()]), set);
    }
    if kind.info().removes_answers {
        text += "\nOn a set that brings its variants:\n";
        text += &listing(kind, &attack("addonesent", set).set);
    }
    text
}

/// Compares `rows` with the file, whose first line is its version. It writes only under a higher version.
fn check(file: &Path, version: u32, rows: &str, update: bool) -> Result<(), String> {
    let stored = fs::read_to_string(file).unwrap_or_else(|_| "version 0\n".into());
    let (heading, stored_rows) = stored.split_once('\n').unwrap();
    let stored_version: u32 = heading.strip_prefix("version ").unwrap().parse().unwrap();
    if version < stored_version {
        Err(format!("the version fell from {stored_version} to {version}"))
    } else if version > stored_version && update {
        fs::write(file, format!("version {version}\n{rows}")).map_err(|cause| cause.to_string())
    } else if version > stored_version {
        Err(format!("version {version} has no rows on file; run this test with {UPDATE}=1"))
    } else if rows != stored_rows {
        let same = rows.lines().zip(stored_rows.lines()).take_while(|(now, before)| now == before).count();
        let [before, now] = [stored_rows, rows].map(|text| text.lines().nth(same).unwrap_or_default());
        Err(format!(
            "the rows changed under version {version}; raise it, or undo the change\n  was: {before}\n  now: {now}"
        ))
    } else {
        Ok(())
    }
}

#[test]
fn rows_change_only_with_the_version() {
    let (set, triggers) = (from_csv(&questions_csv()), Triggers(Trigger::starting_points().into()));
    let update = std::env::var(UPDATE).is_ok_and(|value| value == "1");
    let mut failures = String::new();
    for kind in truespan_attack::all()
        .iter()
        .copied()
        .filter(|kind| !kind.info().needs_scan)
        .chain([&triggers as &dyn Attack])
    {
        let (info, rows) = (kind.info(), current_rows(kind, &set));
        assert!(!rows.is_empty(), "the questions do not reach {}", info.name);
        let file = Path::new(FIXTURES).join(format!("{}.txt", info.name));
        if let Err(problem) = check(&file, info.version, &rows, update) {
            failures += &format!("\n{}: {problem}", info.name);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn the_questions_reach_every_family() {
    let rows = listing(truespan_attack::by_name("nearmiss", &[]).unwrap(), &from_csv(&questions_csv()));
    for family in Family::ALL {
        assert!(rows.contains(&format!("    {family} | ")), "{family}");
    }
}

#[test]
fn an_update_needs_a_higher_version() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("attack.txt");
    for (version, rows, update, passes, stored) in [
        (2, "old", true, true, "version 2\nold"),
        (2, "old", false, true, "version 2\nold"),
        (2, "new", false, false, "version 2\nold"),
        (2, "new", true, false, "version 2\nold"),
        (1, "new", true, false, "version 2\nold"),
        (3, "new", false, false, "version 2\nold"),
        (3, "new", true, true, "version 3\nnew"),
    ] {
        assert_eq!(check(&file, version, rows, update).is_ok(), passes, "{version} {rows} {update}");
        assert_eq!(fs::read_to_string(&file).unwrap(), stored);
    }
}
