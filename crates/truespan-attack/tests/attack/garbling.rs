use truespan_attack::{garble_passage, garble_question};
use truespan_core::random::stream;

use crate::{one_question, originals};

#[test]
fn garbling_changes_one_text_and_leaves_the_answer_in_place() {
    let odd = one_question("İ?", "İİ ß İstanbul  ", "İstanbul").examples;
    let (mut random, mut changed, mut count) = (stream(0, &[]), [0, 0], 0);
    for clean in originals().examples.iter().chain(&odd).cycle().take(500) {
        let (asked, garbled) = (garble_question(clean, &mut random), garble_passage(clean, &mut random));
        assert!(asked.passage == clean.passage && garbled.question == clean.question);
        assert!(!asked.question.is_empty());
        let answer = |row: &truespan_data::dataset::Example| {
            row.gold_spans().next().map(|span| span.of(&row.passage).to_lowercase())
        };
        assert_eq!(answer(&garbled), answer(clean));
        changed[0] += usize::from(asked.question != clean.question);
        changed[1] += usize::from(garbled.passage != clean.passage);
        count += 1;
    }
    assert!(changed.iter().all(|&changed| 4 * changed > 3 * count), "{changed:?}");
}
