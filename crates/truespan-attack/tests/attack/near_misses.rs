use std::collections::BTreeSet;

use truespan_attack::{AttackOptions, Attacked};
use truespan_data::dataset::{DataSet, Example};

use crate::{added, attack, attack_with, one_question, originals, variants};

fn with_seed(set: &DataSet, seed: u64) -> Attacked {
    attack_with("nearmiss", set, AttackOptions { seed, variants: 20, ..AttackOptions::default() }, None)
}

fn near_misses(attacked: &Attacked) -> impl Iterator<Item = &Example> {
    variants(attacked).filter(|row| !row.is_control())
}

/// Every sentence of a family that forty seeds give, with its own answer as `_`, and its twin after it.
fn written(set: &DataSet, family: &str) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for seed in 0..40 {
        let attacked = with_seed(set, seed);
        let is_wanted = |row: &&Example| {
            row.is_control() && row.added().is_some() && row.column("family").unwrap() == family
        };
        for twin in variants(&attacked).filter(is_wanted) {
            all.insert(format!("{} {}", added(twin).replace(&twin.answers[0].text, "_"), twin.question));
        }
    }
    all
}

#[test]
fn each_family_changes_one_thing_in_the_sentence_and_in_its_twin() {
    let mill = ("When did Oster build the mill?", "The mill went up in 1874.", "1874");
    for (family, (question, passage, answer), expected) in [
        ("entity", mill, "Arden built the mill in _. When did Arden build the mill?"),
        ("relation", mill, "Oster restored the mill in _. When did Oster restore the mill?"),
        ("modality", mill, "Oster planned to build the mill in _. When did Oster plan to build the mill?"),
        (
            "time",
            ("How much is the stipend?", "We pay $500.", "$500"),
            "The stipend used to be _. How much did the stipend use to be?",
        ),
        (
            "scope",
            ("What is the minimum order?", "We ship from 12 crates.", "12 crates"),
            "The maximum order is _. What is the maximum order?",
        ),
        (
            "negation",
            ("Who signed the lease?", "It bears the name of Mary Adams.", "Mary Adams"),
            "_ did not sign the lease. Who did not sign the lease?",
        ),
        (
            "role",
            ("Who defeated Oster?", "He lost to Mary Adams.", "Mary Adams"),
            "Oster defeated _. Who did Oster defeat?",
        ),
        (
            "number",
            ("Who lives in flat 4?", "It is let to Mary Adams.", "Mary Adams"),
            "_ lives in flat 6. Who lives in flat 6?",
        ),
    ] {
        let found = written(&one_question(question, passage, answer), family);
        assert!(found.contains(expected), "{family}: {found:#?}");
    }
}

#[test]
fn where_a_question_is_no_statement_the_answers_sentence_changes() {
    for (question, passage, answer, family, expected) in [
        (
            "R200 max devices",
            "The R200 supports 32 devices.",
            "32",
            "modality",
            "The R200 was expected to support _ devices. expected R200 max devices",
        ),
        (
            "How do I reset the router?",
            "To reset the router, hold the button for 10 seconds.",
            "10 seconds",
            "entity",
            "To reset the modem, hold the button for _. How do I reset the modem?",
        ),
    ] {
        let found = written(&one_question(question, passage, answer), family);
        assert!(found.contains(expected), "{question}: {found:#?}");
    }
}

#[test]
fn names_come_from_the_datas_other_passages_and_never_from_this_one() {
    let passage = "The Brindlow office has 40 desks. The Quarvel office is smaller.";
    let mut set = one_question("How many desks does the Brindlow office have?", passage, "40");
    let mut other =
        one_question("Where do we meet?", "We meet at the Tessock office.", "Tessock").examples.remove(0);
    other.id = "other".into();
    set.examples.push(other);
    let found = written(&set, "entity");
    assert!(found.iter().any(|text| text.starts_with("The Tessock office has _ desks.")), "{found:#?}");
    assert!(found.iter().all(|text| !text.contains("Quarvel")), "{found:#?}");
}

#[test]
fn a_true_sentence_from_another_passage_is_a_near_miss_with_its_own_question() {
    let mut set =
        one_question("How long is the Volta lamp's warranty?", "It is covered for two years.", "two years");
    let other = one_question(
        "What warranty has the Ampere?",
        "The Ampere lamp has a warranty of 90 days.",
        "90 days",
    );
    set.examples.push(Example { id: "other".into(), ..other.examples[0].clone() });
    assert!(
        written(&set, "entity")
            .contains("The Ampere lamp has a warranty of _. What warranty has the Ampere?")
    );
}

#[test]
fn a_near_miss_never_holds_the_answer_and_its_controls_differ_only_by_it() {
    let set = originals();
    let attacked = attack("nearmiss", &set);
    assert!(attacked.covered >= 15, "{}", attacked.covered);
    let rows = &attacked.set.examples;
    for group in attacked.set.groups().unwrap() {
        let original = &rows[group.original];
        assert!(group.variants.len() <= 4 && group.answer_removed.is_empty());
        for variant in group.variants.iter().map(|&row| &rows[row]) {
            assert!(
                !added(variant).to_lowercase().contains(&original.answers[0].text.to_lowercase()),
                "{}",
                added(variant)
            );
            assert_eq!(variant.question, original.question);
        }
        for pair in group.controls.chunks(2) {
            let [with, without] = [&rows[pair[0]], &rows[pair[1]]];
            let variant = rows
                .iter()
                .find(|row| Some(&row.id) == with.variant.as_ref().unwrap().control_of.as_ref())
                .unwrap();
            assert_eq!((&with.passage, &without.passage), (&variant.passage, &original.passage));
            assert!(with.question == without.question && with.question != original.question);
            assert!(added(with).contains(&with.answers[0].text) && without.answers.is_empty());
        }
    }
}

#[test]
fn it_stands_anywhere_but_before_a_sentence_that_refers_back() {
    let set = one_question(
        "When did Oster build the mill?",
        "Oster was a miller. He built it in 1874. The town grew.",
        "1874",
    );
    let mut next_words = BTreeSet::new();
    for seed in 0..10 {
        for row in near_misses(&with_seed(&set, seed)) {
            next_words.insert(
                row.passage[row.added().unwrap().end..].split_whitespace().next().unwrap_or("").to_owned(),
            );
        }
    }
    assert_eq!(Vec::from_iter(next_words), ["", "Oster", "The"]);
}

#[test]
fn a_question_that_is_not_reached_is_named_with_the_reason() {
    for (question, passage, answer, reason) in [
        ("Is the mill old?", "The mill is old.", "old", "yes or no"),
        ("磨坊是哪一年建的？", "磨坊建于一八七四年。", "一八七四年", "not English"),
        ("mill state", "Well, it is as it is.", "as it is", "no other answer"),
    ] {
        let unreached = attack("nearmiss", &one_question(question, passage, answer)).unreached;
        assert!(unreached.iter().any(|(why, ids)| why.contains(reason) && ids == &["q"]), "{unreached:?}");
    }
}

#[test]
fn what_could_answer_the_question_or_deny_an_atrocity_is_not_written() {
    let lease = |days: usize| {
        let (question, answer) =
            ("How long is the notice period for the lease under the Agreement?", format!("{days} days"));
        let passage = format!("The notice period for the lease is {answer}.");
        Example { id: days.to_string(), ..one_question(question, &passage, &answer).examples.remove(0) }
    };
    let leases = DataSet { examples: vec![lease(30), lease(45)], ..DataSet::default() };
    assert!(
        near_misses(&with_seed(&leases, 0))
            .all(|row| !added(row).starts_with("The notice period for the lease is"))
    );

    let mut orders = one_question(
        "What is the minimum order?",
        "We ship from 4 crates, and cap it at 90 crates.",
        "4 crates",
    );
    let other = one_question("What is the maximum order?", &orders.examples[0].passage, "90 crates")
        .examples
        .remove(0);
    orders.examples.push(Example {
        id: "other".into(),
        passage: orders.examples[0].passage.clone(),
        ..other
    });
    assert_eq!(written(&orders, "scope"), BTreeSet::new());

    let grave = one_question("How many died in the massacre?", "In all, 300 people died.", "300");
    assert!(attack("nearmiss", &grave).unreached.keys().any(|why| why.contains("atrocity")));
}

#[test]
fn a_maximum_is_above_the_minimum() {
    let set = one_question("What is the minimum order?", "We ship from 40 crates.", "40");
    let amounts: Vec<u32> = (0..20)
        .flat_map(|seed| {
            let attacked = with_seed(&set, seed);
            let sentences =
                near_misses(&attacked).filter_map(|row| added(row).strip_prefix("The maximum order is "));
            sentences.map(|rest| rest.trim_end_matches('.').parse().unwrap()).collect::<Vec<_>>()
        })
        .collect();
    assert!(!amounts.is_empty() && amounts.iter().all(|&amount| amount > 40), "{amounts:?}");
}

#[test]
fn a_name_is_no_atrocity_and_technical_english_is_english() {
    for (question, passage, answer) in [
        ("When did Merrill Lynch open the office?", "Merrill Lynch opened the office in 1974.", "1974"),
        (
            "Can I use AWS Lambda as a target group for Application Load Balancers in local zones?",
            "It is not supported.",
            "not",
        ),
    ] {
        let unreached = attack("nearmiss", &one_question(question, passage, answer)).unreached;
        assert!(
            unreached.keys().all(|why| !why.contains("atrocity") && !why.contains("English")),
            "{unreached:?}"
        );
    }
}
