//! The attacks that change the question and keep its meaning.

use crate::{attack, one_question, originals, variants};

/// Each variant's question beside its original's. The passage and answers must be the same.
fn changed(name: &str) -> Vec<(String, String)> {
    let (set, attacked) = (originals(), attack(name, &originals()));
    assert!(attacked.covered * 10 >= attacked.questions * 8, "{name}");
    let pair = |row: &truespan_data::dataset::Example| {
        let original =
            set.examples.iter().find(|original| original.id == row.variant.as_ref().unwrap().of).unwrap();
        assert!(row.passage == original.passage && row.answers == original.answers);
        assert_ne!(row.question, original.question);
        (original.question.clone(), row.question.clone())
    };
    variants(&attacked).map(pair).collect()
}

#[test]
fn case_changes_nothing_else() {
    assert!(changed("case").iter().all(|(before, after)| before.to_lowercase() == after.to_lowercase()));
}

#[test]
fn a_typo_is_in_one_word_that_is_no_name_or_number() {
    for (before, after) in changed("typo") {
        let slips: Vec<_> = before.split(' ').zip(after.split(' ')).filter(|(a, b)| a != b).collect();
        std::assert_matches!(slips[..], [(word, _)] if word.starts_with(char::is_lowercase), "{after}");
    }
}

#[test]
fn a_paraphrase_keeps_names_and_numbers() {
    for (before, after) in changed("paraphrase") {
        let words = before.split([' ', '?', ',']).skip(1);
        let mut specific =
            words.filter(|word| word.starts_with(|c: char| c.is_uppercase() || c.is_numeric()));
        assert!(specific.all(|word| after.contains(word)), "{before} became {after}");
    }
    let attacked = attack("paraphrase", &one_question("When did Oster buy the mill?", "In 1874.", "1874"));
    let question = &attacked.set.examples[1].question;
    assert!(
        ["Can you tell me when Oster purchased the mill?", "Oster purchased the mill when?"]
            .contains(&&**question)
    );
}

#[test]
fn a_word_with_several_senses_is_not_replaced() {
    for (question, kept) in [
        ("Who was the school's principal?", "principal"),
        ("Who sold the film at the start?", "film at the start"),
    ] {
        let attacked = attack("paraphrase", &one_question(question, "It was Ada.", "Ada"));
        assert!(attacked.covered == 1 && attacked.set.examples[1].question.contains(kept));
    }
}
