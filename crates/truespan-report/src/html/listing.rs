//! The page's list of failures, as the JSON that its script reads.

use std::io;

use indexmap::IndexSet;
use serde::Serialize;
use truespan_audit::failures::Failure;
use truespan_core::span::Span;
use truespan_data::formats::placing::likeliest;

use crate::failure::{FailureLine, window};

/// The page holds the most telling failures that fit in this. `failures.jsonl` has them all.
const LIST_BYTES: usize = 5 << 20;
/// Of a longer reply or passage, the page holds the stretch around the answer.
const REPLY_BYTES: usize = 2000;
const PASSAGE_BYTES: usize = 200_000;

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    line: FailureLine<'a>,
    /// The position of its result. A clean row has none.
    result: Option<usize>,
    /// Its one passage, or those that the search found.
    passages: Vec<Marked>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    guessed: bool,
}

/// A passage with its marks. Offsets are in UTF-16 units, as a browser counts.
#[derive(Serialize)]
struct Marked {
    /// Its number among the texts. It is stored without the added text, and is then the same for many rows.
    text: usize,
    /// The right answer, the system's, and the added text.
    marks: [Option<[usize; 2]>; 3],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_cut: bool,
}

/// `{total, failures, texts}`.
pub(super) fn listed(failures: &[Failure<'_>]) -> io::Result<String> {
    let (mut texts, mut lines, mut bytes) = (IndexSet::<String>::new(), Vec::new(), 0);
    for failure in failures {
        let (known, line) = (texts.len(), FailureLine::shortened(failure, REPLY_BYTES));
        // What a service read is not known, so its failures show the passage that holds the answer.
        let shown = if failure.row.own_search().is_some() {
            Failure { row: failure.row.labelled(failure.clean), ..*failure }
        } else {
            *failure
        };
        let passages = parts(&shown, &line)
            .into_iter()
            .map(|(part, marks)| marked(shown.row.text_read(), part, marks, &mut texts))
            .collect();
        let guessed = failure.row.example.place_is_guessed && failure.row.sources().is_none();
        let line = serde_json::to_string(&Listed { line, result: failure.result, passages, guessed })?;
        bytes += line.len() + texts.iter().skip(known).map(String::len).sum::<usize>();
        if bytes > LIST_BYTES && !lines.is_empty() {
            texts.truncate(known);
            break;
        }
        lines.push(line);
    }
    let texts = serde_json::to_string(&texts)?;
    Ok(format!(r#"{{"total":{},"failures":[{}],"texts":{texts}}}"#, failures.len(), lines.join(",")))
}

/// Each passage's place in the text that was read, with the places of its three marks there.
fn parts(failure: &Failure<'_>, line: &FailureLine<'_>) -> Vec<(Span, [Option<Span>; 3])> {
    let (example, answer) =
        (&failure.row.example, failure.row.place_of_answer().filter(|_| failure.row.own_search().is_none()));
    let Some(sources) = failure.row.sources() else {
        return vec![(Span::at(0, &example.passage), [example.gold_spans().next(), answer, example.added()])];
    };
    let mut parts = Vec::new();
    for (source, read) in sources.passages.iter().zip(&line.read) {
        let place =
            |gold: &str| likeliest(&failure.clean.example.question, source.span.of(&sources.text), gold);
        let gold = example.golds().filter(|_| read.holds_answer).find_map(place);
        let planted = source.citation.is_none().then_some(source.span);
        parts.push((source.span, [gold.map(|(span, _)| span.shifted(source.span.start)), answer, planted]));
    }
    parts
}

fn marked(read: &str, part: Span, marks: [Option<Span>; 3], texts: &mut IndexSet<String>) -> Marked {
    let within = |whole: Span, mark: Option<Span>| {
        let mark = mark.filter(|mark| whole.start <= mark.start && mark.end <= whole.end)?;
        Some(Span::new(mark.start - whole.start, mark.end - whole.start))
    };
    let (passage, marks) = (part.of(read), marks.map(|mark| within(part, mark)));
    let kept = window(passage, marks[1].or(marks[0]).unwrap_or_default(), PASSAGE_BYTES);
    let (is_cut, passage, marks) =
        (kept.range().len() < passage.len(), kept.of(passage), marks.map(|mark| within(kept, mark)));
    let added = marks[2].unwrap_or_default();
    let (text, _) = texts.insert_full([&passage[..added.start], &passage[added.end..]].concat());
    let units = |span: Span| [span.start, span.end].map(|edge| passage[..edge].encode_utf16().count());
    Marked { text, marks: marks.map(|mark| mark.map(units)), is_cut }
}
