//! A failure, as `failures.jsonl` and the page give it.

use std::io::{self, Write};

use serde::Serialize;
use truespan_audit::Step;
use truespan_audit::citations::Miscitation;
use truespan_audit::failures::Failure;
use truespan_audit::stage::Stage;
use truespan_core::questions::question_type;
use truespan_core::span::Span;
use truespan_data::dataset::ADDED_ANSWER;
use truespan_documents::{RightPassage, SOURCE};
use truespan_judge::Judgement;

/// A line of `failures.jsonl`.
#[derive(Serialize)]
pub(crate) struct FailureLine<'a> {
    pub set: &'a str,
    pub attack: &'a str,
    pub id: &'a str,
    pub cause: &'static str,
    /// Over documents: where it went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    /// Over documents: the file that the answer came from, unless that is the planted text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Over documents: what was read, best first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<PassageRead>,
    /// For a service that tells its sources: what they show, and which of the user's files they are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub citation: Option<Miscitation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cited: Option<&'a [String]>,
    /// Its right file, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub right_file: Option<String>,
    /// If it gave a sibling's value: the place of the right answer, and that sibling's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confused: Option<[String; 2]>,
    /// Whether the system passed the clean row.
    pub right_before: bool,
    /// Whether it was right when it was asked again, and chance explains that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_chance: bool,
    pub question_type: &'static str,
    pub question: &'a str,
    /// Set if the attack changed the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original_question: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added: Option<&'a str>,
    pub gold: &'a str,
    pub answer: std::borrow::Cow<'a, str>,
    /// Free text has none.
    pub confidence: Option<f64>,
}

/// One passage that was read for a failed row.
#[derive(Clone, Serialize)]
pub(crate) struct PassageRead {
    /// From 1.
    pub rank: usize,
    /// Its file and place. The planted text has none.
    pub source: Option<String>,
    /// The file alone.
    pub file: Option<String>,
    /// Whether it holds the right answer.
    pub holds_answer: bool,
}

impl<'a> FailureLine<'a> {
    pub fn of(failure: &Failure<'a>) -> Self {
        let Failure { set, clean, row, .. } = *failure;
        let example = &row.example;
        let gold = example.answers.iter().find(|gold| gold.span().is_some()).or(example.answers.first());
        Self {
            set: &set.name,
            attack: row.step.map_or(Step::NONE, |step| set.attacks[step].step.name()),
            id: &example.id,
            cause: match row.judgement {
                Some(Judgement::Fooled) => "fooled",
                Some(Judgement::Invented) => "invented",
                Some(Judgement::Hedged) => "hedged",
                Some(Judgement::Withheld) => "abstained",
                _ => "other",
            },
            stage: Stage::of(set, clean, row),
            source: source_of_answer(failure),
            read: passages_read(failure),
            citation: Miscitation::of(clean, row),
            cited: row.cited(),
            right_file: row
                .own_search()
                .and_then(|_| row.labelled(clean).example.column(SOURCE))
                .filter(|file| !file.is_empty()),
            confused: row.confused_places(),
            right_before: clean.is_correct(),
            by_chance: row.failed_by_chance() && !row.is_beyond_chance,
            question_type: question_type(&clean.example.question),
            question: &example.question,
            original_question: Some(&*clean.example.question).filter(|&asked| asked != example.question),
            added: example.added_text(),
            gold: gold.map_or("", |gold| &gold.text),
            answer: row.words().into(),
            confidence: failure.confidence(),
        }
    }

    /// The same with a reply of about `most` bytes at most: the stretch around the answer that it gives.
    pub fn shortened(failure: &Failure<'a>, most: usize) -> Self {
        let (row, reply) = (failure.row, failure.row.words());
        let placed = row.place_of_answer().map(|span| span.of(row.text_read()).to_owned());
        let points = row.example.column(ADDED_ANSWER).filter(|_| row.is_misled()).into_iter().chain(placed);
        let point = points.into_iter().find_map(|words| Some(Span::at(reply.find(&words)?, &words)));
        // With no such place, a long reply's answer is likeliest to be at its end.
        let answer = around(reply, point.unwrap_or(Span::at(reply.len(), "")), most).into();
        Self { answer, ..Self::of(failure) }
    }
}

fn source_of_answer(failure: &Failure<'_>) -> Option<String> {
    let sources = failure.row.sources()?;
    let in_passage = || {
        let place = failure.row.place_of_answer()?;
        sources.passages.iter().find(|source| source.span.overlap(place) > 0)?.citation.as_ref()
    };
    sources.cited.as_ref().or_else(in_passage).map(ToString::to_string)
}

fn passages_read(failure: &Failure<'_>) -> Vec<PassageRead> {
    let Some(sources) = failure.row.sources() else { return Vec::new() };
    let right = RightPassage::of(&failure.row.labelled(failure.clean).example);
    let read = |(rank, source): (usize, &truespan_system::Source)| PassageRead {
        rank,
        source: source.citation.as_ref().map(ToString::to_string),
        file: source.citation.as_ref().and_then(|citation| citation.source.clone()),
        holds_answer: source.citation.is_some() && right.is(source.span.of(&sources.text)),
    };
    (1..).zip(&sources.passages).map(read).collect()
}

/// The stretch of about `most` bytes of `text` that has `point` in its middle.
pub(crate) fn window(text: &str, point: Span, most: usize) -> Span {
    let middle = point.start + point.range().len().min(most) / 2;
    let start = middle.saturating_sub(most / 2).min(text.len().saturating_sub(most));
    Span::new(text.floor_char_boundary(start), text.ceil_char_boundary((start + most).min(text.len())))
}

/// That stretch, with a mark where it was cut.
pub(crate) fn around(text: &str, point: Span, most: usize) -> String {
    let kept = window(text, point, most);
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    [mark(kept.start > 0), kept.of(text), mark(kept.end < text.len())].concat()
}

/// The start of `text`, likewise.
pub(crate) fn start_of(text: &str, most: usize) -> String {
    around(text, Span::default(), most)
}

pub(crate) fn write_lines(failures: &[Failure<'_>], out: &mut dyn Write) -> io::Result<()> {
    for failure in failures {
        serde_json::to_writer(&mut *out, &FailureLine::of(failure))?;
        writeln!(out)?;
    }
    Ok(())
}
