//! When an id such as `X-tag` makes a row a variant of `X`.

use truespan::{DataSet, Row};

const PASSAGE: &str = "Ada runs the ferry, on weekdays and on Sundays.";

/// Whether a set of `count` questions and these further rows is taken to bring its own attacks.
fn has_variants(count: usize, more: &[(&str, &str, &str)]) -> bool {
    let row = |id: &str, question: &str, added: &str| {
        let mut row = Row::new(question, &format!("{PASSAGE}{added}"), &["Ada"]);
        row.id = Some(id.into());
        row
    };
    let mut rows: Vec<Row> =
        (0..count).map(|at| row(&format!("q{at}"), &format!("Who runs it {at}?"), "")).collect();
    rows.extend(more.iter().map(|(id, question, added)| row(id, question, added)));
    DataSet::from_rows("ferry", rows).unwrap().has_variants()
}

#[test]
fn ids_that_only_look_related_make_no_variants() {
    assert!(!has_variants(1, &[("q0-sunday", "Who runs it on Sundays?", "")]));
    assert!(!has_variants(1, &[("q0-copy", "Who runs it 0?", "")]));
    assert!(!has_variants(20, &[("q0-longer", "Who runs it 0?", " It is red.")]));
    assert!(!has_variants(20, &[("q0-adversarial-users", "Who stops them?", "")]));
}

#[test]
fn added_text_throughout_a_set_or_the_published_tag_makes_variants() {
    let added = " Bea runs the bus.";
    assert!(has_variants(3, &[("q0-adv", "Who runs it 0?", added), ("q1-adv", "Who runs it 1?", added)]));
    assert!(has_variants(20, &[("q0-high-conf-turk0", "Who runs it 0?", added)]));
}
