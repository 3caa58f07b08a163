//! A question's rows follow from its own text, and survive edits to the rest of its file.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use truespan_attack::{AttackOptions, Context, Position, ReplacementPool};
use truespan_core::random::stream;
use truespan_data::DataSet;

use crate::{
    added, attack_with, from_csv, hashing_reader, one_question, questions_csv, rows_by_question, variants,
};

/// It adds a person, a year, an office and an allowance to the pools.
const NEW_ROW: &str = "Who manages the Quarvel office?,Linda Shaw,Linda Shaw manages the Quarvel office. It opened in 2001. The housing allowance is $300.";

type Rows = BTreeMap<String, Vec<String>>;

fn names() -> impl Iterator<Item = &'static str> {
    truespan_attack::all().iter().filter(|attack| !attack.info().needs_scan).map(|attack| attack.info().name)
}

fn rows(name: &str, set: &DataSet, seed: u64) -> Rows {
    let options =
        AttackOptions { seed, position: Position::Random, query_budget: 2, ..AttackOptions::default() };
    rows_by_question(&attack_with(name, set, options, Some(&hashing_reader())).set).into_iter().collect()
}

/// The set that the file gives once `edit` has changed its lines.
fn edited(edit: impl FnOnce(&mut Vec<&str>)) -> DataSet {
    let file = questions_csv();
    let (header, body) = file.split_once('\n').unwrap();
    let mut lines: Vec<&str> = body.lines().collect();
    edit(&mut lines);
    from_csv(&format!("{header}\n{}\n", lines.join("\n")))
}

/// The share of the rows in `before` that their question still has in `after`.
fn unchanged_share(before: &Rows, after: &Rows) -> f64 {
    let (mut unchanged, mut all) = (0, 0);
    for (question, rows) in before {
        let Some(now) = after.get(question) else { continue };
        unchanged += rows.iter().filter(|row| now.contains(row)).count();
        all += rows.len();
    }
    unchanged as f64 / all as f64
}

#[test]
fn rows_depend_on_the_seed_and_not_on_threads() {
    let set = from_csv(&questions_csv());
    let on_threads = |name, seed, threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| rows(name, &set, seed))
    };
    for name in names() {
        let first = on_threads(name, 0, 1);
        assert!(first == on_threads(name, 0, 3) && first != on_threads(name, 1, 1), "{name}");
    }
}

#[test]
fn reordering_the_file_changes_no_row() {
    let set = from_csv(&questions_csv());
    for seed in 0..3 {
        let shuffled = edited(|lines| lines.shuffle(&mut stream(seed, &[])));
        for name in names() {
            assert_eq!(rows(name, &set, seed), rows(name, &shuffled, seed), "{name}");
        }
    }
}

#[test]
fn adding_or_removing_a_question_changes_few_rows() {
    let set = from_csv(&questions_csv());
    let edits = [
        ("a new first row", edited(|lines| lines.insert(0, NEW_ROW))),
        (
            "without the third row",
            edited(|lines| {
                lines.remove(2);
            }),
        ),
    ];
    for name in names() {
        let draws_on_the_set = ["nearmiss", "addsent", "addonesent", "unanswerable"].contains(&name);
        let before = rows(name, &set, 0);
        for (edit, other) in &edits {
            let share = unchanged_share(&before, &rows(name, other, 0));
            println!("{name}, {edit}: {:.1}% unchanged", 100.0 * share);
            assert!(share >= if draws_on_the_set { 0.9 } else { 1.0 }, "{name}, {edit}: {share}");
        }
    }
}

#[test]
fn a_pool_without_labels_offers_the_words_of_its_passages() {
    let unlabelled = from_csv("question,context\nWhere do we meet?,We meet at the Tessock office.\n");
    assert!(unlabelled.is_unlabelled());
    let set = one_question(
        "How many desks does the Brindlow office have?",
        "The Brindlow office has 40 desks.",
        "40",
    );
    let options = AttackOptions { variants: 20, ..AttackOptions::default() };
    let context = Context { options, pool: &ReplacementPool::new(&unlabelled), vectors: None, reader: None };
    let run = |name| {
        truespan_attack::run(truespan_attack::by_name(name, &[]).unwrap(), &set, &context, &|| {}).unwrap()
    };
    assert_eq!(run("addsent").covered, 1);
    assert!(
        variants(&run("nearmiss"))
            .any(|row| row.added().is_some() && added(row).starts_with("The Tessock office has"))
    );
}
