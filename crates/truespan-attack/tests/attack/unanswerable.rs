use truespan_attack::{AttackOptions, mix_in_unanswerable};
use truespan_data::dataset::{DataSet, Example};

use crate::{added, attack, attack_with, one_question, originals, published, variants};

fn unanswerable_share(set: &DataSet) -> f64 {
    set.examples.iter().filter(|row| row.answers.is_empty()).count() as f64 / set.examples.len() as f64
}

#[test]
fn answerless_rows_make_up_the_share_on_published_and_plain_sets() {
    for (set, share) in [(published(), 1.0 / 3.0), (published(), 0.1), (originals(), 1.0 / 3.0)] {
        let attacked =
            attack_with("unanswerable", &set, AttackOptions { share, ..AttackOptions::default() }, None);
        assert!((unanswerable_share(&attacked.set) - share).abs() < 0.01);
        assert!(set.examples.iter().all(|row| attacked.set.examples.contains(row)));
    }
}

#[test]
fn an_answerless_row_keeps_the_distractor_and_loses_every_mention_of_the_answer() {
    let passage = "The mill is old. Oster built it in 1874. It has a wheel. A plaque says 1874.";
    let attacked = attack("unanswerable", &one_question("When did Oster build the mill?", passage, "1874"));
    let answerless: Vec<_> = variants(&attacked).filter(|row| row.answers.is_empty()).collect();
    assert_eq!(answerless.len(), 3);
    assert!(
        answerless
            .iter()
            .all(|row| *row.passage == format!("The mill is old. It has a wheel. {}", added(row)))
    );
}

#[test]
fn a_passage_of_one_sentence_has_no_answerless_row() {
    let set = one_question("When did Oster build the mill?", "Oster built the mill in 1874.", "1874");
    assert_eq!(attack("unanswerable", &set).covered, 0);
}

#[test]
fn the_control_takes_only_unanswerable_rows() {
    let row = |at: usize| Example {
        id: format!("donor{at}"),
        answers: originals()
            .examples
            .remove(0)
            .answers
            .into_iter()
            .filter(|_| at.is_multiple_of(2))
            .collect(),
        ..Example::default()
    };
    let (mut set, donor) =
        (originals(), DataSet { examples: (0..60).map(row).collect(), ..DataSet::default() });
    assert_eq!(mix_in_unanswerable(&mut set, &donor, &AttackOptions::default()), 20);
    assert_eq!((set.examples.len(), unanswerable_share(&set)), (60, 1.0 / 3.0));
}
