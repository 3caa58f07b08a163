//! Without labels, the system's answer to each clean question is what its attacked rows are held against.

use std::collections::HashMap;

use truespan_core::span::Span;
use truespan_data::dataset::{DataSet, Example, Gold, GoldOffset};
use truespan_judge::Stance;

use crate::trial::{OWN_REPLY, Row, Trial};

/// The questions of `set` whose answer in `clean` can be found in the text, with that answer as their label.
/// Their own variants come too. Twins do not, since no answer of the system's labels them.
pub(crate) fn labelled_by(set: &DataSet, clean: &[Trial]) -> DataSet {
    let originals: HashMap<&str, Example> = clean
        .iter()
        .filter_map(|trial| Some((&*trial.clean().example.id, with_own_answer(trial.clean())?)))
        .collect();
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
    set.with_examples(rows)
}

/// Over documents, the row's passage becomes the one that gave the answer.
fn with_own_answer(row: &Row) -> Option<Example> {
    let (text, place) = (row.text_read(), row.place_of_answer().filter(|_| row.is_correct())?);
    let mut labelled = Example { flaw: None, ..row.example.clone() };
    let mut start = 0;
    if let Some(sources) = row.sources() {
        let holds = |span: &Span| span.start <= place.start && place.end <= span.end;
        let home = sources.passages.iter().map(|source| source.span).find(holds)?;
        (labelled.passage, start) = (home.of(text).into(), home.start);
    }
    let offset = GoldOffset::At(Span::new(place.start - start, place.end - start));
    labelled.answers = vec![Gold { text: place.of(text).into(), offset }];
    // A reply in free text can share words with the passage, and yet give another answer.
    let reply = labelled.reply(row.words(), text, None);
    let gives_it =
        reply.stance().map_or_else(|| reply.mentions(place.of(text)), |stance| stance == Stance::Right);
    gives_it.then(|| Example { extra: labelled.extra.with(OWN_REPLY, row.words()), ..labelled.clone() })
}
