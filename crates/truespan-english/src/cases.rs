//! What the tables of test cases share.

use truespan_core::random::{Random, stream};
use truespan_core::span::Span;

use crate::clause::{Clause, GAP};
use crate::passage::Passage;
use crate::question_statement::QuestionStatement;
use crate::words::{Word, join, words};

/// Runs `rule` on each input, and fails with every case whose output is not the expected one.
#[track_caller]
pub fn check<Output: ToString>(rule: impl Fn(&str) -> Output, cases: &[(&str, &str)]) {
    let mut failures = String::new();
    for (input, expected) in cases {
        let output = rule(input).to_string();
        if output != *expected {
            failures += &format!("\n{input:?} gave {output:?}, not {expected:?}");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// The same random numbers in every test.
pub fn random() -> Random {
    stream(0, &[])
}

/// A rule's output, or "-" if it has none.
pub fn or_dash(output: Option<impl ToString>) -> String {
    output.map_or("-".into(), |output| output.to_string())
}

/// The words of "the [first] mill", and the place of the one in square brackets.
pub fn marked_word(text: &str) -> (Vec<Word>, usize) {
    let at = text.split(' ').position(|word| word.contains('[')).unwrap();
    (words(&text.replace(['[', ']'], "")), at)
}

/// The text of "built in [1874].", and the span in square brackets.
pub fn marked_span(text: &str) -> (String, Span) {
    (text.replace(['[', ']'], ""), Span::new(text.find('[').unwrap(), text.find(']').unwrap() - 1))
}

/// The statement of a question that has one.
pub fn statement(question: &str) -> QuestionStatement {
    QuestionStatement::new(question, &Passage::new("")).expect(question)
}

/// A clause with "_" for its gap.
pub fn shown(clause: &Clause) -> String {
    join(&clause.words).replace(GAP, "_")
}
