//! A span can say neither yes nor no, so such a question gets the sentence that settles it.

use truespan_core::reader::{Candidate, Query, Reading};
use truespan_core::sentences::{sentences, widened};
use truespan_english::question_statement::is_yes_or_no;
use truespan_english::words::words;

/// If `query` asks for yes or no, each span of `reading` becomes its sentence, with the best score in it.
pub(crate) fn give_evidence(reading: &mut Reading, query: Query<'_>, top_k: usize) {
    if !is_yes_or_no(&words(query.question)) {
        return;
    }
    let bounds = sentences(query.passage);
    // The best spans mostly share a sentence, and the rivals fill the places that this frees.
    let mut spans = [&reading.candidates[..], &reading.rivals].concat();
    spans.sort_by(|a, b| b.logit.total_cmp(&a.logit));
    let mut whole: Vec<Candidate> = Vec::new();
    for own in spans {
        let span = widened(&bounds, own.span);
        if whole.len() < top_k && whole.iter().all(|better| better.span.overlap(span) == 0) {
            whole.push(Candidate { span, ..own });
        }
    }
    for rival in &mut reading.rivals {
        rival.span = widened(&bounds, rival.span);
    }
    reading.candidates = whole;
    reading.is_evidence = true;
}

#[cfg(test)]
mod tests {
    use truespan_core::span::Span;

    use super::*;

    #[test]
    fn only_a_question_for_yes_or_no_gets_whole_sentences_and_each_once() {
        let passage = "Staff get leave. Contractors are not eligible.";
        let span = |text: &str, logit| Candidate {
            span: Span::at(passage.find(text).unwrap(), text),
            logit,
            ends: None,
        };
        let given = Reading {
            candidates: vec![span("not", 3.0), span("not eligible", 2.0)],
            rivals: vec![span("not", 3.0), span("leave", 1.0)],
            ..Reading::default()
        };
        let read = |question| {
            let mut reading = given.clone();
            give_evidence(&mut reading, Query { question, passage }, 2);
            reading
        };
        assert_eq!(read("Who gets leave?"), given);
        let settled = read("Do contractors get leave?");
        assert!(settled.is_evidence);
        assert_eq!(
            settled.candidates,
            [span("Contractors are not eligible.", 3.0), span("Staff get leave.", 1.0)]
        );
    }
}
