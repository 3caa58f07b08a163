use truespan_core::reader::Query;
use truespan_core::span::Span;
use truespan_engine::Window;
use truespan_nn::Row;

use crate::engine;

#[test]
fn a_window_has_the_answer_only_if_it_holds_all_of_it() {
    let answer = "Zoë of the Café Bleu";
    for family in ["bert", "roberta", "xlm-roberta"] {
        let (pipeline, mut cut) = (engine(family).pipeline, 0);
        for lead in 0..60 {
            let passage = format!("{}{answer} did.{}", "It was so. ".repeat(lead), " And so on.".repeat(30));
            let span = Span::at(passage.find(answer).unwrap(), answer);
            let mut found = 0;
            let windows = || pipeline.windows(Query { question: "Who did?", passage: &passage }).unwrap();
            for (Window { spans, sequence, .. }, row) in
                windows().into_iter().zip(Row::label(windows(), Some(span), None))
            {
                let first = sequence.passage.start;
                match row.answer {
                    [0, 0] => cut += usize::from(spans.iter().any(|token| token.overlap(span) > 0)),
                    [start, end] => {
                        assert_eq!(
                            Span::new(spans[start - first].start, spans[end - first].end),
                            span,
                            "{family}"
                        );
                        found += 1;
                    }
                }
            }
            assert!(found > 0);
        }
        assert!(cut > 0);
    }
}

#[test]
fn an_answer_with_no_token_gives_no_row() {
    let windows = engine("bert").pipeline.windows(Query { question: "What?", passage: "It is \u{200b} so." });
    assert!(Row::label(windows.unwrap(), Some(Span::at(6, "\u{200b}")), None).is_empty());
}
