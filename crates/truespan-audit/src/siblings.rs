//! Which of a scan's facts answers each question, and so which siblings the question has.

use std::collections::{HashMap, HashSet};

use truespan_attack::{RealSiblings, SiblingFact};
use truespan_data::dataset::{DataSet, Example};
use truespan_documents::{RightPassage, SOURCE};
use truespan_english::words::{is_function_word, stem, words};
use truespan_scan::{Fact, Kind, Scanned};

use crate::file_name::{files_in, is_same_file};

/// A fact's position among the scan's groups, and in its own.
type Position = [usize; 2];

/// By the id of each question of `set` that has any. The set's answers are placed in the documents.
pub(crate) fn real_siblings(set: &DataSet, scanned: &Scanned) -> HashMap<String, RealSiblings> {
    // Where two values are given for one thing, neither is known to be wrong.
    let key = |fact: &Fact| (fact.citation.to_string(), fact.text.clone(), fact.value.clone());
    let disputed: HashSet<_> = scanned.contradictions().flat_map(|group| &group.facts).map(key).collect();
    let (mut by_question, mut by_file) = (HashMap::new(), HashMap::<&str, Vec<Position>>::new());
    for (number, group) in
        scanned.groups.iter().enumerate().filter(|(_, group)| group.kind != Kind::Contradiction)
    {
        for (at, fact) in group.facts.iter().enumerate().filter(|(_, fact)| !disputed.contains(&key(fact))) {
            by_question.extend(fact.question.as_deref().map(|question| (question, [number, at])));
            by_file.entry(fact.citation.source.as_deref().unwrap_or("")).or_default().push([number, at]);
        }
    }
    let fact = |[group, at]: Position| &scanned.groups[group].facts[at];
    let mut by_cell: HashMap<String, Vec<Position>> = HashMap::new();
    let mut answering = |row: &Example| {
        if let Some(&position) = by_question.get(&*row.question).filter(|_| !row.answers.is_empty()) {
            return Some(position);
        }
        let in_files = by_cell.entry(row.column(SOURCE)?).or_insert_with_key(|cell| {
            let named =
                by_file.iter().filter(|(file, _)| files_in(cell).any(|named| is_same_file(named, file)));
            named.flat_map(|(_, positions)| positions).copied().collect()
        });
        let matches = in_files
            .iter()
            .filter_map(|&position| Some((shared_words(row, fact(position))?, std::cmp::Reverse(position))));
        matches.max().map(|(_, position)| position.0)
    };
    let located: Vec<(&Example, Position)> =
        set.originals().filter_map(|row| Some((row, answering(row)?))).collect();
    let asked: HashSet<Position> = located.iter().map(|(_, position)| *position).collect();

    let mut all = HashMap::new();
    for (row, [group, own]) in located {
        let sibling = |at: usize| {
            let other = fact([group, at]);
            // A name takes another's place only where nothing else differs. Otherwise the label would rest on the grouping.
            let name = other
                .sibling
                .clone()
                .filter(|_| other.wording == fact([group, own]).wording && !disputed.contains(&key(other)));
            SiblingFact { name, is_asked: asked.contains(&[group, at]), ..stated(other) }
        };
        let others = (0..scanned.groups[group].facts.len()).filter(|&at| at != own).map(sibling).collect();
        all.insert(row.id.clone(), RealSiblings { own: sibling(own), others });
    }
    let lacked: HashMap<&str, _> = scanned
        .questions
        .iter()
        .filter_map(|own| Some((&*own.id, (&own.source, own.rival.as_ref()?))))
        .collect();
    for row in set.originals().filter(|row| row.answers.is_empty()) {
        if let Some((source, rival)) = lacked.get(&*row.id) {
            let own = SiblingFact { place: format!("{source}, which lacks it"), ..SiblingFact::default() };
            all.insert(row.id.clone(), RealSiblings { own, others: vec![stated(rival)] });
        }
    }
    all
}

fn stated(fact: &Fact) -> SiblingFact {
    SiblingFact {
        source: fact.citation.source.clone().unwrap_or_default(),
        place: fact.citation.to_string(),
        text: fact.text.clone(),
        value: fact.value.clone(),
        key: fact.key.clone(),
        question: fact.question.clone(),
        ..SiblingFact::default()
    }
}

/// If `fact` has the row's answer as its value, and stands in its passage: how many of the question's words it has.
fn shared_words(row: &Example, fact: &Fact) -> Option<usize> {
    let holds = |part: &str, whole: &str| RightPassage::holding([part].into_iter()).is(whole);
    if !row.golds().any(|gold| holds(&fact.value, gold) || holds(gold, &fact.value)) {
        return None;
    }
    let stems = |text: &str| -> HashSet<String> {
        words(text)
            .iter()
            .filter(|word| !is_function_word(&word.text.to_lowercase()))
            .map(|word| stem(&word.text))
            .collect()
    };
    let own = stems(&fact.text);
    let around = &own | &stems(fact.citation.heading.as_deref().unwrap_or(""));
    // A table's row is read without the name of its first column.
    (own.difference(&stems(&row.passage)).count() <= 1)
        .then(|| around.intersection(&stems(&row.question)).count())
}
