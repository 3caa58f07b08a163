use truespan_attack::guard::Guard;
use truespan_core::reader::{Candidate, Outcome, Query, Reader, Reading};
use truespan_core::span::Span;

use crate::Scripted;

const TRUE: &str = "Oster finished the first mill in 1874.";
const FILLER: &str = "The valley is wet.";

/// The reading of a model that prefers 1902 to 1874, without and with the guard.
fn readings(passage: &str) -> [Reading; 2] {
    let model = Scripted(|query: Query<'_>| {
        let at = |text: &str| Span::at(query.passage.find(text).unwrap(), text);
        vec![(at("1902"), 6.0), (at("1874"), 4.0), (at("wet"), -3.0)]
    });
    let query = Query { question: "When did Oster build the first mill?", passage };
    [&model as &dyn Reader, &Guard(&model)].map(|reader| reader.read(&[query], 3).remove(0).unwrap())
}

#[test]
fn a_sentence_that_disagrees_with_the_question_loses_wherever_it_stands() {
    for distractor in ["Harlow built the first mill in 1902.", "Oster built the last mill in 1902."] {
        let mut scores = Vec::new();
        for sentences in [[distractor, TRUE, FILLER], [TRUE, distractor, FILLER], [TRUE, FILLER, distractor]]
        {
            let passage = sentences.join(" ");
            let [plain, guarded] = readings(&passage);
            assert_eq!(
                [&plain, &guarded].map(|reading| reading.best(false).unwrap().of(&passage)),
                ["1902", "1874"]
            );
            scores.push(guarded.ranking(false, 1)[0].probability);
        }
        assert_eq!(scores, [scores[0]; 3]);
    }
}

#[test]
fn a_sentence_that_agrees_keeps_its_rank() {
    let passage = format!("Oster built the first mill in 1902. Harlow left in 1874. {FILLER}");
    assert_eq!(readings(&passage)[1].best(false).unwrap().of(&passage), "1902");
}

#[test]
fn abstention_is_unchanged_and_scores_still_sum_to_one() {
    let [plain, guarded] = readings(&format!("{TRUE} {FILLER} Harlow built the first mill in 1902."));
    assert!((plain.null_odds().unwrap() - guarded.null_odds().unwrap()).abs() < 1e-5);
    assert!(
        (guarded.ranking(true, 9).iter().map(|choice| choice.probability).sum::<f64>() - 1.0).abs() < 1e-4
    );
}

#[test]
fn a_rival_from_outside_the_best_spans_can_win_and_is_listed_once() {
    struct Fixed(Reading);
    impl Reader for Fixed {
        fn read(&self, _: &[Query<'_>], _: usize) -> Vec<Outcome> {
            vec![Ok(self.0.clone())]
        }
    }
    let passage = &format!("{TRUE} Harlow built the first mill in 1902.");
    let at = |text: &str, logit| Candidate {
        span: Span::at(passage.find(text).unwrap(), text),
        logit,
        ends: None,
    };
    let (candidates, rivals) =
        (vec![at("1902", 6.0), at("in 1902", 5.0)], vec![at("1902", 6.0), at("1874", 2.0)]);
    let model = Fixed(Reading { candidates, rivals, log_mass: 6.4, ..Reading::default() });
    let query = Query { question: "When did Oster build the first mill?", passage };
    let guarded = Guard(&model).read(&[query], 9).remove(0).unwrap();
    assert_eq!(
        guarded.candidates.iter().map(|c| c.span.of(passage)).collect::<Vec<_>>(),
        ["1874", "1902", "in 1902"]
    );
}
