//! What must hold for any text, whatever the weights.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use proptest::prelude::*;
use truespan_core::reader::{Query, ReadError, Reader};
use truespan_engine::{Engine, Forward, Logits, Sequence, WindowOptions};
use unicode_segmentation::UnicodeSegmentation;

use crate::{FAMILIES, engine, read, seeded};

const ALL: usize = 100_000;

static ENGINES: LazyLock<[Engine; FAMILIES.len()]> = LazyLock::new(|| FAMILIES.map(engine));

fn answers<'a>(engine: &Engine, passage: &'a str) -> Vec<&'a str> {
    read(engine, "Where?", passage, ALL).candidates.iter().map(|found| found.span.of(passage)).collect()
}

#[test]
fn whole_words_can_be_answers_in_any_script() {
    let cases = [
        ("🚀🚀 The launch is on Friday.", "Friday"),
        ("Wait… the bus leaves at noon.", "noon"),
        ("Cafe\u{301} Bleu opens at nine.", "Cafe\u{301}"),
        ("Ships sail from Rotterdam.", "Rotterdam"),
        ("Line one.\r\nThe code is 4471 now.", "4471"),
        ("It ends [SEP] or </s> or <mask> at noon.", "noon"),
    ];
    for (engine, family) in ENGINES.iter().zip(FAMILIES) {
        for (passage, word) in cases {
            assert!(answers(engine, passage).contains(&word), "{family}: {word}");
        }
    }
}

#[test]
fn text_without_spaces_is_not_widened() {
    for family in ["bert", "roberta"] {
        assert!(answers(&engine(family), "图书馆在三楼，食堂在一楼。").contains(&"三楼"), "{family}");
    }
}

#[test]
fn special_tokens_in_a_passage_are_text() {
    for engine in ENGINES.iter() {
        let passage = "[CLS] a [SEP] b </s> c <s> d <mask> e";
        let sequence =
            engine.pipeline.windows(Query { question: "What?", passage }).unwrap().remove(0).sequence;
        let frame = [sequence.ids[0], *sequence.ids.last().unwrap()];
        assert!(sequence.ids[sequence.passage].iter().all(|id| !frame.contains(id)));
    }
}

#[test]
fn space_before_a_question_changes_nothing() {
    for engine in ENGINES.iter() {
        let [plain, spaced] = [0, 1000]
            .map(|spaces| read(engine, &format!("{}Who won?", " ".repeat(spaces)), "The mill won.", 5));
        assert_eq!(plain, spaced);
    }
}

#[test]
fn a_long_question_is_cut_and_says_so() {
    let cut = |question: &str| read(&ENGINES[0], question, "The mill won.", 1).question_cut;
    assert!(cut(&format!("{}who won?", "please ".repeat(500))));
    assert!(!cut("Who won?"));
}

#[test]
fn batch_mates_change_nothing() {
    let long = "The ferry leaves the north quay at seven. ".repeat(60);
    let short = Query { question: "Who won?", passage: "The mill won the prize." };
    let mate = Query { question: "When does the ferry leave?", passage: &long };
    for engine in ENGINES.iter() {
        let [alone, beside] = [&[short][..], &[mate, short]]
            .map(|batch| engine.read(batch, 1).pop().unwrap().unwrap().ranking(true, 1)[0]);
        assert_eq!(alone.candidate.map(|c| c.span), beside.candidate.map(|c| c.span));
        assert!((alone.probability - beside.probability).abs() < 1e-5);
    }
}

#[test]
fn the_last_word_of_a_long_passage_is_read() {
    let passage = format!("{}Friday", "the mill and the river ".repeat(300));
    for engine in ENGINES.iter() {
        let candidates = read(engine, "When?", &passage, 10 * ALL).candidates;
        assert!(candidates.iter().any(|found| found.span.of(&passage) == "Friday"));
    }
}

#[test]
fn a_blank_passage_has_no_answer() {
    for engine in ENGINES.iter() {
        for passage in ["", " \r\n\t "] {
            assert_eq!(read(engine, "Who?", passage, 3).best(false), None);
        }
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn spans_are_distinct_trimmed_and_whole_characters(
        family in 0..FAMILIES.len(),
        passage in "([a-zA-Z]{1,8} |e\u{301}|👩‍🚀|图书馆|\r\n|  |ﬁ|İ|\\PC){1,60}",
    ) {
        let engine = &ENGINES[family];
        let reading = read(engine, "What?", &passage, ALL);
        let mut inner = HashSet::new();
        for (start, cluster) in passage.grapheme_indices(true).filter(|(_, c)| !c.contains(char::is_whitespace)) {
            inner.extend(start + 1..start + cluster.len());
        }
        let mut seen = HashSet::new();
        for span in reading.candidates.iter().map(|found| found.span) {
            prop_assert!(seen.insert(span) && !span.is_empty() && span.trimmed(&passage) == span);
            prop_assert!(!inner.contains(&span.start) && !inner.contains(&span.end));
        }
        let ranking = reading.ranking(true, ALL);
        prop_assert!((ranking.iter().map(|choice| choice.probability).sum::<f64>() - 1.0).abs() < 1e-4);
        prop_assert_eq!(read(engine, "What?", &passage, 1).ranking(true, 1)[0], ranking[0]);
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn every_accepted_setting_covers_every_token(
        sizes in [0..600_usize, 0..300, 0..100],
        tokens in 0..3000_usize,
        asked in 0..100_usize,
    ) {
        let [max_seq_len, doc_stride, max_question_len] = sizes.map(Some);
        let options = WindowOptions { max_seq_len, doc_stride, max_question_len, max_answer_len: None };
        if let Ok(settings) = options.resolve(512, 4) {
            let taken = 4 + asked.min(settings.max_question_len);
            let mut covered = 0;
            for window in settings.windows(tokens, taken) {
                prop_assert!(window.end > covered && taken + window.len() <= settings.max_seq_len);
                prop_assert_eq!(window.start, covered.saturating_sub(settings.doc_stride));
                covered = window.end;
            }
            prop_assert_eq!(covered, tokens);
        } else {
            let [window, overlap, question] = sizes;
            prop_assert!(window > 512 || question == 0 || overlap + question + 4 >= window);
        }
    }
}

#[test]
fn windows_before_an_added_sentence_are_read_once() {
    struct Counting(Box<dyn Forward>, Arc<AtomicUsize>);
    impl Forward for Counting {
        fn forward(&self, sequences: &[Sequence]) -> Result<Vec<Logits>, ReadError> {
            self.1.fetch_add(sequences.len(), Ordering::Relaxed);
            self.0.forward(sequences)
        }
    }
    let (Engine { pipeline, model }, count) = (engine("bert"), Arc::default());
    let counting = Engine::new(pipeline, Counting(model, Arc::clone(&count)));
    let clean: String = (0..100).map(|number| format!("Mill {number} is old. ")).collect();
    let attacked = format!("{clean} The barn is new.");
    let queries = [&clean, &attacked].map(|passage| Query { question: "What is old?", passage });
    let together = counting.read(&queries, 1).remove(1).unwrap();
    let windows = counting.pipeline.windows(queries[0]).unwrap().len();
    assert!(windows > 8 && count.load(Ordering::Relaxed) <= windows + 2);
    assert_eq!(together, read(&counting, "What is old?", &attacked, 1));
}
