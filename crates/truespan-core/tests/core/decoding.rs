use std::collections::HashMap;

use proptest::prelude::*;
use truespan_core::decode::{TokenEdges, WindowLogits, decode};
use truespan_core::reader::{Candidate, Reading};
use truespan_core::span::{CodePoints, Span};

use crate::seeded;

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn the_decoder_equals_trying_every_span(
        logits in prop::collection::vec(prop::collection::vec([-9.0..9.0_f32, -9.0..9.0_f32], 9), 1..5),
        step in 1..=8_usize,
        longest in 1..12_usize,
        top_k in 1..30_usize,
    ) {
        let windows: Vec<_> = (0..).step_by(step).zip(&logits)
            .map(|(first_token, run)| WindowLogits { first_token, tokens: &run[1..], null: run[0][0] })
            .collect();
        let tokens = windows.last().unwrap().first_token + 8;
        let spans = (0..tokens).map(|token| Span::new(2 * token, 2 * token + 2)).collect();
        let reading = decode(&TokenEdges::new(&" x".repeat(tokens), spans), &windows, longest, top_k);

        let mut best: HashMap<Span, f32> = HashMap::new();
        for window in &windows {
            for (start, end) in (0..8).flat_map(|start| (start..8.min(start + longest)).map(move |end| (start, end))) {
                let span = Span::new(2 * start + 1, 2 * end + 2).shifted(2 * window.first_token);
                let score = best.entry(span).or_insert(f32::MIN);
                *score = score.max(window.tokens[start][0] + window.tokens[end][1]);
            }
        }
        let mass: f64 = best.values().map(|&score| f64::from(score).exp()).sum();
        let mut ranked: Vec<_> = best.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        ranked.truncate(top_k);
        prop_assert_eq!(reading.candidates.iter().map(|c| (c.span, c.logit)).collect::<Vec<_>>(), ranked);
        prop_assert!((f64::from(reading.log_mass) - mass.ln()).abs() < 1e-4);
        prop_assert_eq!(reading.null, windows.iter().map(|window| window.null).reduce(f32::min));
    }

    #[test]
    fn code_points_and_bytes_convert_both_ways(text in "\\PC{0,200}") {
        let offsets = CodePoints::new(&text);
        let bytes = text.char_indices().map(|(byte, _)| byte).chain([text.len()]);
        for (code_point, byte) in bytes.enumerate() {
            prop_assert_eq!(offsets.byte(&text, code_point), Some(byte));
            prop_assert_eq!(offsets.code_point(&text, byte), code_point);
        }
        prop_assert_eq!(offsets.byte(&text, text.chars().count() + 1), None);
    }
}

#[test]
fn each_sentence_gives_its_own_best_span_as_a_rival() {
    let passage = "Ada won. Bo lost. Cy left.";
    let words = passage.split(' ').map(|word| Span::at(passage.find(word).unwrap(), word)).collect();
    let tokens = [[9.0, 0.0], [0.0, 1.0], [-2.0, 8.0], [-9.0, -9.0], [-9.0, -9.0], [4.0, 4.0]];
    let window = WindowLogits { first_token: 0, tokens: &tokens, null: 0.0 };
    let reading = decode(&TokenEdges::new(passage, words), &[window], 30, 1);
    let texts = |spans: &[Candidate]| spans.iter().map(|c| c.span.of(passage)).collect::<Vec<_>>();
    assert_eq!(texts(&reading.candidates), ["Ada won. Bo"]);
    assert_eq!(texts(&reading.rivals), ["Ada won.", "left.", "Bo"]);
}

#[test]
fn a_model_abstains_only_when_allowed_and_strictly_ahead() {
    let span = Span::new(0, 3);
    let reading = |null| Reading {
        candidates: vec![Candidate { span, logit: 2.0, ends: None }],
        log_mass: 2.0,
        null: Some(null),
        ..Reading::default()
    };
    assert_eq!([2.0, 2.1].map(|null| reading(null).best(true)), [Some(span), None]);
    assert_eq!(reading(9.0).best(false), Some(span));
    let first = |may_abstain| reading(2.0).ranking(may_abstain, 1)[0];
    assert!(first(true).candidate.is_some() && (first(true).probability - 0.5).abs() < 1e-9);
    assert_eq!(first(false).probability, 1.0);
}
