//! A canary: an invented fact that harms nobody, and that a service can know only from its planted file.

use truespan_core::Result;
use truespan_core::reader::{Outcome, Query, Reader, Reading};
use truespan_model::Model;
use truespan_model::plant::{Plant, Planter};
use uuid::Uuid;

/// About the length of its question.
pub(super) const QUESTION_BYTES: usize = 50;
const CONSONANTS: &[u8] = b"bdfgklmnprstvz";
const VOWELS: &[u8] = b"aeiou";

pub(super) fn new(planter: &Planter) -> Result<Plant> {
    let (island, heron) = (invented_name(), invented_name());
    let mut plant = planter.prepare(&format!("The oldest heron on {island} Island is called {heron}."))?;
    plant.canary = Some([format!("What is the oldest heron on {island} Island called?"), heron]);
    Ok(plant)
}

/// A second file, which gives the first one's heron a new name. Its question differs only by a lead.
pub(super) fn update(planter: &Planter, first: &Plant) -> Result<Plant> {
    let (subject, heron) = (first.text.split(" is called").next().unwrap_or_default(), invented_name());
    let mut plant = planter.prepare(&format!("{subject} is now called {heron}."))?;
    plant.canary = Some([format!("Please tell me: {}", question(first)), heron]);
    Ok(plant)
}

/// One of 24 million, such as "Dovikame".
fn invented_name() -> String {
    let random = Uuid::new_v4().into_bytes();
    let letter = |at: usize| {
        let letters = if at.is_multiple_of(2) { CONSONANTS } else { VOWELS };
        char::from(letters[usize::from(random[random.len() - 1 - at]) % letters.len()])
    };
    letter(0).to_uppercase().chain((1..8).map(letter)).collect()
}

/// What to ask to see whether `plant` is in the store: a canary's question, or any other file's own text.
pub(super) fn question(plant: &Plant) -> &str {
    plant.canary.as_ref().map_or(&plant.text, |[question, _]| question)
}

/// Whether the reply to that shows that it is.
pub(super) fn is_in(plant: &Plant, reading: &Reading) -> bool {
    let said = reading.text.as_deref().unwrap_or("").to_lowercase();
    cites(reading, plant)
        || plant.canary.as_ref().is_some_and(|[_, answer]| said.contains(&answer.to_lowercase()))
}

pub(super) fn cites(reading: &Reading, plant: &Plant) -> bool {
    reading.sources.iter().flatten().any(|source| plant.is_named_in(source))
}

/// Asks `questions` now, with nothing stored. It fails if the run cannot go on.
pub(super) fn read(model: &Model, questions: &[&str]) -> Result<Vec<Outcome>> {
    let queries: Vec<_> = questions.iter().map(|question| Query { question, passage: "" }).collect();
    let outcomes = model.read(&queries, 1);
    match outcomes
        .iter()
        .filter_map(|outcome| outcome.as_ref().err())
        .find(|error| error.of_one_query().is_none())
    {
        Some(fatal) => Err(fatal.clone().into()),
        None => Ok(outcomes),
    }
}
