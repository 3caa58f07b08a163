//! The rows that a model gets wrong, why, and their passages marked up for the page.

use serde::Serialize;
use truespan_core::span::Span;
use truespan_data::dataset::{DataSet, Group};
use truespan_data::scores::Graded;

use super::Failures;
use truespan_core::questions::question_type;

/// An answer with less F1 than this has failed.
pub(super) const PASS_F1: f64 = 0.5;
/// An unmarked stretch of passage keeps this many bytes at each end.
const CONTEXT_BYTES: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Cause {
    Fooled,
    Abstained,
    Other,
}

#[derive(Serialize)]
pub(super) struct Failure {
    id: String,
    cause: Cause,
    question_type: &'static str,
    question: String,
    /// Set if the attack changed the question.
    original_question: Option<String>,
    gold: String,
    answer: String,
    /// Whether the model passed the clean row.
    right_before: bool,
    /// The passage in pieces, each with its marks: `g` for gold, `m` for the model's, `a` for added.
    /// Pieces need no offsets, which a browser would count in UTF-16.
    pieces: Vec<(String, String)>,
}

pub(super) fn list(
    set: &DataSet,
    groups: &[Group],
    deployed: &Graded<'_>,
    answer: impl Fn(usize) -> Option<Span>,
) -> Vec<Failure> {
    let mut failures = Vec::new();
    for group in groups {
        let original = &set.examples[group.original];
        let tested = group.rows().skip(usize::from(group.attacked().next().is_some()));
        for row in tested.filter(|&row| deployed.row(row).f1 < PASS_F1) {
            let (example, answer) = (&set.examples[row], answer(row));
            let mostly_added = |span: Span| {
                example.added().is_some_and(|added| 2 * added.overlap(span) > span.range().len())
            };
            let gold = example.answers.iter().find(|gold| gold.span().is_some()).or(example.answers.first());
            failures.push(Failure {
                id: example.id.clone(),
                cause: answer.map_or(Cause::Abstained, |span| {
                    if mostly_added(span) { Cause::Fooled } else { Cause::Other }
                }),
                question_type: question_type(&original.question),
                question: example.question.clone(),
                original_question: (example.question != original.question).then(|| original.question.clone()),
                gold: gold.map(|gold| gold.text.clone()).unwrap_or_default(),
                answer: deployed.prediction(row).into(),
                right_before: deployed.row(group.original).f1 >= PASS_F1,
                pieces: pieces(
                    &example.passage,
                    [('g', gold.and_then(|gold| gold.span())), ('m', answer), ('a', example.added())],
                ),
            });
        }
    }
    // What the attack broke comes first.
    failures.sort_by_key(|failure| (!failure.right_before, failure.cause));
    failures
}

pub(super) fn count(failures: &[Failure]) -> Failures {
    let count = |cause| failures.iter().filter(|failure| failure.cause == cause).count();
    Failures { fooled: count(Cause::Fooled), abstained: count(Cause::Abstained), other: count(Cause::Other) }
}

fn pieces(passage: &str, marks: [(char, Option<Span>); 3]) -> Vec<(String, String)> {
    let spans = || marks.iter().filter_map(|&(mark, span)| Some((mark, span?)));
    let mut edges: Vec<usize> =
        spans().flat_map(|(_, span)| [span.start, span.end]).chain([0, passage.len()]).collect();
    edges.sort_unstable();
    edges.dedup();
    let piece = |edges: &[usize]| {
        let span = Span::new(edges[0], edges[1]);
        let (text, marks) =
            (span.of(passage), spans().filter(|(_, marked)| marked.overlap(span) > 0).map(|(mark, _)| mark));
        if text.len() <= 3 * CONTEXT_BYTES {
            return (text.into(), marks.collect());
        }
        let (head, tail) =
            (text.floor_char_boundary(CONTEXT_BYTES), text.ceil_char_boundary(text.len() - CONTEXT_BYTES));
        (format!("{} […] {}", &text[..head], &text[tail..]), marks.collect())
    };
    edges.windows(2).map(piece).collect()
}
