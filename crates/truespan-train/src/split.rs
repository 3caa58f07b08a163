//! Joins data sets, and parts their questions so that no article is on two sides.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use indexmap::IndexMap;
use rand::seq::SliceRandom;
use truespan_core::hash::digest;
use truespan_core::random::stream;
use truespan_data::check::repair_labels;
use truespan_data::dataset::{DataSet, Example};
use truespan_judge::metrics::Rules;

use truespan_core::Events;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, Result};

/// With fewer articles than this, or one with more than this part of the rows, whole ones would make
/// the parts too uneven.
const LEAST_UNITS: usize = 10;
const LARGEST_UNIT: f64 = 0.25;

/// The usable questions of `sets`, each once. Labels are repaired or skipped with a count.
pub(crate) fn join(sets: &[DataSet], events: &Events) -> Result<DataSet> {
    let (mut examples, mut asked) = (Vec::new(), HashMap::new());
    let mut repeats = 0;
    for (number, set) in sets.iter().enumerate() {
        set.require_labels().and(set.groups())?;
        let mut set = set.clone();
        let repairs = repair_labels(&mut set);
        if repairs.repaired > 0 {
            events.warn(format!(
                "{}: repaired the offset of {}",
                set.name,
                counted(repairs.repaired, "answer")
            ));
        }
        if let count @ 1.. = repairs.unusable.len() {
            let questions = counted(count, "question");
            events.warn(format!(
                "{}: skipped {questions} with a bad label; `truespan check` lists them",
                set.name
            ));
        }
        // Tables with no ids all number their rows alike.
        let unique = |id: &str| if number > 0 { format!("{}:{id}", number + 1) } else { id.into() };
        let (first, mut kept_as) = (examples.len(), HashMap::new());
        for (_, example) in
            set.examples.into_iter().enumerate().filter(|(row, _)| !repairs.unusable.contains(row))
        {
            match asked.entry(digest(&[example.question.trim(), &example.passage])) {
                Entry::Occupied(kept) => {
                    repeats += 1;
                    kept_as.insert(example.id, String::clone(kept.get()));
                }
                Entry::Vacant(place) => {
                    examples.push(Example { id: place.insert(unique(&example.id)).clone(), ..example })
                }
            }
        }
        // A variant stays with its original, even if an earlier file brought that.
        for variant in examples[first..].iter_mut().filter_map(|example| example.variant.as_mut()) {
            variant.of = kept_as.get(&variant.of).cloned().unwrap_or_else(|| unique(&variant.of));
        }
    }
    if repeats > 0 {
        events.note(format!("left out {} that the data repeats", counted(repeats, "question")));
    }
    let hashes: Vec<&str> = sets.iter().map(|set| set.sha256.as_str()).collect();
    Ok(DataSet {
        name: sets.iter().map(|set| set.name.as_str()).collect::<Vec<_>>().join(", "),
        sha256: match hashes[..] {
            [only] => only.into(),
            _ => hex::encode(digest(&hashes)),
        },
        rules: if examples.iter().any(|example| example.answers.is_empty()) {
            Rules::Squad2
        } else {
            Rules::Squad1
        },
        examples,
        language: sets.first().map(|set| set.language).unwrap_or_default(),
        ..DataSet::default()
    })
}

/// Sets aside about each of `shares` of the questions, shuffled and without variants. Gives the rest
/// and those parts.
pub(crate) fn split<const N: usize>(
    set: &DataSet,
    shares: [f64; N],
    seed: u64,
    events: &Events,
) -> Result<(DataSet, [DataSet; N])> {
    let uneven = |units: &[Vec<&Example>]| {
        units.len() < LEAST_UNITS
            || units.iter().any(|unit| unit.len() as f64 > LARGEST_UNIT * set.examples.len() as f64)
    };
    let mut units = units(&set.examples, Unit::Article);
    if uneven(&units) {
        units = self::units(&set.examples, Unit::Passage);
    }
    if uneven(&units) && shares.iter().any(|&share| share > 0.0) {
        events.warn("the questions are about few passages, so held-out ones share passages with the others, and their scores can flatter");
        units = self::units(&set.examples, Unit::Question);
    }
    let mut random = stream(seed, &["split"]);
    units.shuffle(&mut random);
    let parts = shares.map(|share| {
        let (wanted, mut part) = (share * set.examples.len() as f64, Vec::new());
        // A unit far larger than the share is passed over, unless no other is left.
        for most in [2.0 * wanted, f64::MAX] {
            let (mut count, spare) = (0, if part.is_empty() { units.len().saturating_sub(1) } else { 0 });
            let takes = |unit: &mut Vec<&Example>| {
                let fits = (count as f64) < wanted && (count + unit.len()) as f64 <= most;
                count += if fits { unit.len() } else { 0 };
                fits
            };
            part.extend(
                units
                    .extract_if(..spare, takes)
                    .flatten()
                    .filter(|example| example.variant.is_none())
                    .cloned(),
            );
        }
        part.shuffle(&mut random);
        set.with_examples(part)
    });
    if parts.iter().zip(shares).any(|(part, share)| share > 0.0 && part.examples.is_empty()) {
        let questions = counted(set.examples.len(), "usable question");
        return Err(Error::new(
            ErrorKind::Data,
            format!("{}: {questions} cannot be split to hold some out; give more data", set.name),
        ));
    }
    Ok((set.with_examples(units.into_iter().flatten().cloned().collect()), parts))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Unit {
    Question,
    Passage,
    Article,
}

/// Rows go together if they share a title, a passage or an original, as far as `unit` reaches.
fn units(examples: &[Example], unit: Unit) -> Vec<Vec<&Example>> {
    fn root(parents: &mut [usize], mut row: usize) -> usize {
        while parents[row] != row {
            parents[row] = parents[parents[row]];
            row = parents[row];
        }
        row
    }
    let mut parents: Vec<usize> = (0..examples.len()).collect();
    let mut firsts = HashMap::new();
    for (row, example) in examples.iter().enumerate() {
        let original = example.variant.as_ref().map_or(&example.id, |variant| &variant.of);
        let keys = [
            (Unit::Question, original.as_str()),
            (Unit::Passage, example.passage.trim()),
            (Unit::Article, &example.title),
        ];
        for key in keys.into_iter().filter(|(kind, text)| *kind <= unit && !text.is_empty()) {
            let [own, first] = [row, *firsts.entry(key).or_insert(row)].map(|row| root(&mut parents, row));
            parents[own] = first;
        }
    }
    let mut units: IndexMap<usize, Vec<&Example>> = IndexMap::new();
    for (row, example) in examples.iter().enumerate() {
        units.entry(root(&mut parents, row)).or_default().push(example);
    }
    units.into_values().collect()
}

#[cfg(test)]
mod tests {
    use truespan_data::dataset::Variant;

    use super::*;

    fn row(id: usize, title: &str, passage: &str) -> Example {
        let (id, question) = (id.to_string(), format!("Question {id}?"));
        Example { id, question, title: title.into(), passage: passage.into(), ..Example::default() }
    }

    fn parts(files: Vec<Vec<Example>>) -> [Vec<Example>; 3] {
        let sets: Vec<_> = files.into_iter().map(|rows| DataSet::default().with_examples(rows)).collect();
        let (rest, [first, second]) =
            split(&join(&sets, &Events::default()).unwrap(), [0.1, 0.2], 0, &Events::default()).unwrap();
        [rest, first, second].map(|part| part.examples)
    }

    #[test]
    fn an_article_stays_on_one_side_whatever_a_file_calls_it() {
        let file = |name: &str, ids: std::ops::Range<usize>| {
            ids.map(|id| row(id, &format!("{name} {}", id % 20), &format!("Passage {}", id % 40))).collect()
        };
        let parts = parts(vec![file("One", 0..100), file("Other", 100..200)]);
        assert_eq!(parts.each_ref().map(Vec::len), [140, 20, 40]);
        for (a, b) in [(0, 1), (0, 2), (1, 2)] {
            assert!(
                parts[a]
                    .iter()
                    .all(|a| parts[b].iter().all(|b| a.passage != b.passage && a.title != b.title))
            );
        }
    }

    #[test]
    fn one_large_article_does_not_starve_training() {
        let rows = (0..1000).map(|id| row(id, &(id / 10).min(10).to_string(), &(id / 5).to_string()));
        assert_eq!(parts(vec![rows.collect()]).each_ref().map(Vec::len), [700, 100, 200]);
    }

    #[test]
    fn no_attacked_copy_of_a_held_out_question_is_trained_on() {
        let clean: Vec<_> = (0..50).map(|id| row(id, "", &format!("Passage {id}"))).collect();
        let attack = |original: &Example| Example {
            id: format!("{}-added", original.id),
            passage: format!("{} More.", original.passage).into(),
            variant: Some(Box::new(Variant { of: original.id.clone(), ..Variant::default() })),
            ..original.clone()
        };
        let attacked = clean.iter().cloned().chain(clean.iter().map(attack)).collect();
        let [rest, _, held_out] = parts(vec![clean, attacked]);
        assert_eq!((rest.len(), held_out.len()), (70, 10));
        assert!(held_out.iter().all(|held| rest.iter().all(|seen| seen.question != held.question)));
    }
}
