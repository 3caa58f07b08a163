//! Joins data sets, and parts their questions so that no article is on two sides.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use rand::seq::SliceRandom;
use truespan_core::check::repair_labels;
use truespan_core::dataset::{Dataset, Example};
use truespan_core::metrics::Rules;
use truespan_core::random::{digest, stream};

use crate::error::OrError;
use crate::status::{Status, counted};
use crate::{Error, ErrorKind, Result};

/// With fewer articles than this, whole ones would make the parts too uneven.
const LEAST_UNITS: usize = 10;

/// The usable questions of `sets`, each once. Labels are repaired or skipped with a count.
pub(crate) fn join(sets: &[Dataset], status: Status) -> Result<Dataset> {
    let (mut examples, mut asked) = (Vec::new(), HashSet::new());
    let mut repeats = 0;
    for (number, set) in sets.iter().enumerate() {
        set.require_labels().and(set.groups()).or_error()?;
        let mut set = set.clone();
        let repairs = repair_labels(&mut set);
        if repairs.repaired > 0 {
            status.warn(format!(
                "{}: repaired the offset of {}",
                set.name,
                counted(repairs.repaired, "answer")
            ));
        }
        if let count @ 1.. = repairs.unusable.len() {
            let questions = counted(count, "question");
            status.warn(format!(
                "{}: skipped {questions} with a bad label; `truespan check` lists them",
                set.name
            ));
        }
        for (_, mut example) in
            set.examples.into_iter().enumerate().filter(|(row, _)| !repairs.unusable.contains(row))
        {
            if !asked.insert(digest(&[example.question.trim(), &example.passage])) {
                repeats += 1;
                continue;
            }
            // Tables with no ids all number their rows alike.
            let ids = [Some(&mut example.id), example.variant.as_mut().map(|variant| &mut variant.of)];
            ids.into_iter()
                .flatten()
                .filter(|_| number > 0)
                .for_each(|id| *id = format!("{}:{id}", number + 1));
            examples.push(example);
        }
    }
    if repeats > 0 {
        status.note(format!("left out {} that the data repeats", counted(repeats, "question")));
    }
    let hashes: Vec<&str> = sets.iter().map(|set| set.sha256.as_str()).collect();
    Ok(Dataset {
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
        notes: Vec::new(),
    })
}

/// Sets aside about each of `shares` of the questions, shuffled and without variants. Gives the rest
/// and those parts.
pub(crate) fn split<const N: usize>(
    set: &Dataset,
    shares: [f64; N],
    seed: u64,
    status: Status,
) -> Result<(Dataset, [Dataset; N])> {
    let mut units = units(&set.examples, Unit::Article);
    if units.len() < LEAST_UNITS {
        units = self::units(&set.examples, Unit::Passage);
    }
    if units.len() < LEAST_UNITS {
        status.warn(format!(
            "with only {}, held-out questions share passages with the others, so their scores can flatter",
            counted(units.len(), "passage")
        ));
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
