//! Cuts a passage down to the sentences around its answer, so that a minute trains on more questions.

use std::collections::HashSet;

use rand::RngExt;
use truespan_core::random::Random;
use truespan_core::sentences::{sentences, touched};
use truespan_core::span::Span;
use truespan_data::dataset::{Example, Gold, GoldOffset};
use truespan_judge::metrics::normalize;

/// `example` with whole sentences added around its first answer until they reach `chars` characters.
/// With no answer, the middle is the sentence that shares most words with the question.
pub(crate) fn crop(example: &Example, chars: usize, random: &mut Random) -> Example {
    let (passage, all) = (&*example.passage, sentences(&example.passage));
    let asked = normalize(&example.question);
    let asked: HashSet<&str> = asked.split(' ').collect();
    let shared = |sentence: &Span| {
        let words = normalize(sentence.of(passage));
        words
            .split(' ')
            .filter(|word| asked.contains(word))
            .collect::<HashSet<_>>()
            .into_iter()
            .map(str::len)
            .sum::<usize>()
    };
    let middle = example.gold_spans().next().or_else(|| all.iter().copied().max_by_key(shared));
    // A row that came with a distractor is kept whole, because the distractor is its point.
    let Some(middle) = middle.filter(|_| example.variant.is_none()) else { return example.clone() };
    let (mut kept, mut span) = (touched(&all, middle), middle);
    loop {
        span = all[kept.clone()]
            .iter()
            .fold(span, |span, next| Span::new(span.start.min(next.start), span.end.max(next.end)));
        if kept.len() == all.len() || span.of(passage).chars().count() >= chars {
            break;
        } else if kept.end == all.len() || (kept.start > 0 && random.random()) {
            kept.start -= 1;
        } else {
            kept.end += 1;
        }
    }
    // An answer that is cut away keeps its text, so that no distractor can hold it.
    let moved = |gold: &Gold| Gold {
        text: gold.text.clone(),
        offset: match gold.span().filter(|at| at.start >= span.start && at.end <= span.end) {
            Some(at) => GoldOffset::At(Span::new(at.start - span.start, at.end - span.start)),
            None => GoldOffset::Absent,
        },
    };
    Example {
        passage: span.of(passage).into(),
        answers: example.answers.iter().map(moved).collect(),
        ..example.clone()
    }
}
