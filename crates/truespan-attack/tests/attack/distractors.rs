use std::collections::{HashMap, HashSet};

use truespan_attack::{AttackOptions, Context, Position, ReplacementPool, Vectors};

use crate::{added, attack, attack_with, one_question, originals, variants};

#[test]
fn each_form_of_question_becomes_a_statement() {
    for (question, answer, part) in [
        ("When did Oster build the mill?", "1874", " built the mill in 1"),
        ("Who founded the Harlow school?", "Ada Oak", " founded the "),
        ("How many boats does Oster own?", "12", " owns "),
        ("Where was the Harlow treaty signed?", "Leeds", " treaty was signed in "),
        ("In 1990, what did Oster give to the museum?", "a clock", " gave "),
        ("What is the Oster mill made of?", "granite", " mill is made of "),
        ("Which boats are steamers in Leeds?", "the ferries", " are steamers in "),
        ("Who are the only remaining weavers in Leeds?", "the Osters", "he only remaining "),
        ("In what century did Oster live?", "19th", "th century."),
        ("What county is the Oster mill located?", "Kent", " is located in "),
        ("When did Oster build and open the mill?", "1874", " built and "),
    ] {
        let attacked = attack("addsent", &one_question(question, &format!("It says {answer}."), answer));
        let sentences: Vec<&str> = variants(&attacked).map(added).collect();
        assert!(!sentences.is_empty(), "{question}");
        let is_statement = |text: &&str| text.contains(part) && text.ends_with('.') && !text.contains('?');
        assert!(sentences.iter().all(is_statement), "{question}: {sentences:?}");
    }
}

#[test]
fn distractors_are_varied_and_hold_no_gold_answer() {
    let attacked = attack("addsent", &originals());
    assert!(attacked.covered * 10 >= attacked.questions * 8);
    let mut by_question: HashMap<&str, HashSet<&str>> = HashMap::new();
    for row in variants(&attacked) {
        let (of, text) = (&row.variant.as_ref().unwrap().of, added(row));
        assert!(row.id.starts_with(&format!("{of}-")));
        assert!(row.answers.iter().all(|gold| !text.to_lowercase().contains(&gold.text.to_lowercase())));
        assert!(by_question.entry(of).or_default().insert(text), "{text}");
    }
    assert_eq!(by_question.values().map(HashSet::len).max(), Some(5));
}

#[test]
fn a_question_with_nothing_to_change_is_not_covered() {
    let attacked = attack("addsent", &one_question("What is it?", "It is granite.", "granite"));
    assert_eq!((attacked.questions, attacked.covered, attacked.set.examples.len()), (1, 0, 1));
}

#[test]
fn a_word_is_no_name_for_opening_the_question() {
    let set = one_question("Avoiding it does what?", "Avoiding it saves coal.", "saves coal");
    assert_eq!(attack("addsent", &set).covered, 0);
}

#[test]
fn an_article_suits_the_word_that_is_swapped_in() {
    let set = one_question("Who had an important job?", "It was Ada Oak.", "Ada Oak");
    let attacked = attack("addsent", &set);
    assert!(variants(&attacked).any(|row| added(row).ends_with(" had an unimportant job.")));
}

#[test]
fn addonesent_is_one_of_addsents() {
    let (all, one) = (attack("addsent", &originals()), attack("addonesent", &originals()));
    let sentences: HashSet<&str> = variants(&all).map(added).collect();
    assert!(variants(&one).all(|row| sentences.contains(added(row))));
    assert_eq!(variants(&one).count(), all.covered);
}

#[test]
fn a_distractor_stands_where_it_is_told() {
    let places = |position| -> HashSet<(bool, bool)> {
        let attacked = attack_with(
            "addsent",
            &originals(),
            AttackOptions { position, ..AttackOptions::default() },
            None,
        );
        variants(&attacked)
            .map(|row| (row.passage.starts_with(added(row)), row.passage.ends_with(added(row))))
            .collect()
    };
    assert_eq!(places(Position::Start), [(true, false)].into());
    assert_eq!(places(Position::End), [(false, true)].into());
    assert_eq!(places(Position::Random).len(), 3);
}

#[test]
fn text_that_is_not_english_is_counted_and_left_alone() {
    for (question, passage, answer) in [
        ("图书馆在哪里？", "图书馆在三楼，食堂在一楼。", "三楼"),
        (
            "Wann wurde die Mühle gebaut?",
            "Die Mühle wurde im Jahr 1874 von einer Familie aus dem Dorf gebaut.",
            "1874",
        ),
    ] {
        let attacked = attack("addsent", &one_question(question, passage, answer));
        assert_eq!((attacked.foreign, attacked.covered), (1, 0), "{question}");
    }
}

#[test]
fn a_users_vectors_give_the_names() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "oster 1 0\nquill 0 1\nbrandvold 0.9 0.1\n").unwrap();
    let vectors = Vectors::open(file.path(), Default::default(), &Default::default()).unwrap();
    let set = one_question("When did Oster arrive?", "He came in 1874.", "1874");
    let pool = &ReplacementPool::new(&set);
    let context = Context { options: AttackOptions::default(), pool, vectors: Some(&vectors), reader: None };
    let attacked =
        truespan_attack::run(truespan_attack::by_name("addsent", &[]).unwrap(), &set, &context, &|| {});
    assert!(variants(&attacked.unwrap()).any(|row| added(row).starts_with("Brandvold arrived")));
}
