//! Without labels, the system's answer to each clean question is what its attacked rows are held against.

use std::collections::HashMap;
use std::sync::Arc;

use truespan_core::Result;
use truespan_core::sentences::sentences;
use truespan_core::span::Span;
use truespan_data::dataset::{DataSet, Example, Gold, GoldOffset};
use truespan_documents::Retriever;
use truespan_judge::{Stance, place_of_reply};

use crate::reply_source;
use crate::trial::{OWN_REPLY, Row, Trial};

/// The questions of `set` whose answer in `clean` can be found in the text, with that answer as their label.
/// Their own variants come too. Twins do not, since no answer of the system's labels them.
pub(crate) fn labelled_by(
    set: &DataSet,
    clean: &[Trial],
    retriever: Option<&Retriever<'_>>,
) -> Result<DataSet> {
    let mut originals: HashMap<&str, Example> = HashMap::new();
    for row in clean.iter().map(Trial::clean).filter(|row| row.is_correct()) {
        let labelled = match row.own_search() {
            Some(_) => Some(with_own_reply(row, retriever)?),
            None => with_own_answer(row),
        };
        originals.extend(labelled.map(|labelled| (&*row.example.id, labelled)));
    }
    let mut rows = Vec::new();
    for row in set.examples.iter().filter(|row| !row.is_control()) {
        let Some(original) = originals.get(&**row.variant.as_ref().map_or(&row.id, |variant| &variant.of))
        else {
            continue;
        };
        let unplaced =
            original.answers.iter().map(|gold| Gold { offset: GoldOffset::Absent, ..gold.clone() });
        rows.push(match row.variant {
            Some(_) => {
                let extra = row.extra.with(OWN_REPLY, &original.column(OWN_REPLY).unwrap_or_default());
                Example { answers: unplaced.collect(), flaw: None, extra, ..row.clone() }
            }
            None => original.clone(),
        });
    }
    Ok(set.with_examples(rows))
}

/// Over documents, the row's passage becomes the one that gave the answer.
fn with_own_answer(row: &Row) -> Option<Example> {
    let (text, place) = (row.text_read(), row.place_of_answer()?);
    let Some(sources) = row.sources() else { return placed_in(row, Arc::clone(&row.example.passage), place) };
    let holds = |span: &Span| span.start <= place.start && place.end <= span.end;
    let home = sources.passages.iter().map(|source| source.span).find(holds)?;
    placed_in(row, home.of(text).into(), Span::new(place.start - home.start, place.end - home.start))
}

/// What a service read is not known. Where no text here has its answer, the reply's own first claim is the label.
fn with_own_reply(row: &Row, retriever: Option<&Retriever<'_>>) -> Result<Example> {
    let source = retriever.map(|retriever| reply_source::find(row, retriever)).transpose()?.flatten();
    let placed =
        with_own_answer(row).or_else(|| source.and_then(|own| placed_in(row, own.passage.into(), own.place)));
    let reply = row.words();
    let opening = sentences(reply).first().map_or(reply, |sentence| sentence.of(reply));
    let claim =
        place_of_reply(opening, &row.example.question, opening).map_or(reply, |place| place.of(opening));
    Ok(placed.unwrap_or_else(|| labelled(row, Gold { text: claim.into(), offset: GoldOffset::Absent })))
}

/// `row` on `passage`, with the words at `place` as its label.
fn placed_in(row: &Row, passage: Arc<str>, place: Span) -> Option<Example> {
    let gold = Gold { text: place.of(&passage).into(), offset: GoldOffset::At(place) };
    let example = Example { passage, ..labelled(row, gold) };
    // A reply in free text can share words with the passage, and yet give another answer.
    let text = if row.sources().is_some() { row.text_read() } else { &example.passage };
    let reply = example.reply(row.words(), text, None);
    let gives_it = reply
        .stance()
        .map_or_else(|| reply.mentions(place.of(&example.passage)), |stance| stance == Stance::Right);
    gives_it.then(|| example.clone())
}

fn labelled(row: &Row, gold: Gold) -> Example {
    let extra = row.example.extra.with(OWN_REPLY, row.words());
    Example { flaw: None, answers: vec![gold], extra, ..row.example.clone() }
}
