//! The facts that one document has and its sibling plainly lacks. Asked of that sibling, they have no answer.

use std::collections::HashMap;

use crate::grouping::Chances;
use crate::tables::MOST_LABEL_WORDS;
use crate::telling::Telling;
use crate::terms::{Terms, overlap, terms};

/// Titles with this much overlap name things of one kind.
const PARALLEL: f32 = 0.2;
/// A pair with this chance may be the same fact in other words.
const POSSIBLE: f32 = 0.05;
/// The sibling must lack so many of the fact's terms, and half of them.
const LEAST_LACKED: usize = 2;
/// A fact is tried on so many of its document's siblings.
const MOST_TRIED: usize = 8;

/// Facts, each with a sibling document that lacks it.
pub(crate) fn lacking(telling: &Telling<'_>, chances: &Chances) -> Vec<(usize, usize)> {
    let (corpus, mut found) = (telling.corpus, Vec::new());
    let mut matches: HashMap<usize, Vec<usize>> = HashMap::new();
    for (&[one, other], _) in chances.0.iter().filter(|(_, chance)| **chance >= POSSIBLE) {
        matches.entry(one).or_default().push(corpus.facts[other].document);
        matches.entry(other).or_default().push(corpus.facts[one].document);
    }
    let mut vocabularies: HashMap<usize, Terms> = HashMap::new();
    for (number, document) in corpus.documents.iter().enumerate() {
        let is_parallel = |&&other: &&usize| {
            overlap(&document.title_terms, &corpus.documents[other].title_terms) >= PARALLEL
                && !telling.subjects[other].is_subset(&document.title_terms)
        };
        let siblings: Vec<usize> =
            telling.siblings[number].iter().filter(is_parallel).take(MOST_TRIED).copied().collect();
        for fact in document.facts.clone() {
            let (own, matches) = (corpus.placed(fact), matches.get(&fact).map_or(&[][..], Vec::as_slice));
            // A page that is no sibling could state the fact for all of them.
            let is_general =
                matches.iter().any(|other| *other != number && !telling.siblings[number].contains(other));
            if is_general
                || own.is_name()
                || own.cell().is_some_and(|cell| is_long(&cell.row) || is_long(own.text()))
                || own.leans_back()
                || own.label().is_some()
                || !own.fact.terms.is_disjoint(&telling.subjects[number])
            {
                continue;
            }
            let lacks = |sibling: &&usize| {
                let said = vocabularies.entry(**sibling).or_insert_with(|| vocabulary(telling, **sibling));
                let lacked = own.fact.terms.difference(said).count();
                !matches.contains(sibling) && lacked >= LEAST_LACKED && 2 * lacked >= own.fact.terms.len()
            };
            found.extend(siblings.iter().find(lacks).map(|&sibling| (fact, sibling)));
        }
    }
    found
}

/// A row that says so much is a record, such as a change in a log, and no attribute that a sibling could have.
fn is_long(cell: &str) -> bool {
    cell.split(' ').count() > MOST_LABEL_WORDS
}

fn vocabulary(telling: &Telling<'_>, document: usize) -> Terms {
    let document = &telling.corpus.documents[document];
    let mut all: Terms = document.headings.iter().flatten().chain(&document.title_terms).cloned().collect();
    for statement in &document.outline.statements {
        all.extend(terms(&statement.text));
        all.extend(statement.cell.iter().flat_map(|cell| terms(&format!("{}. {}", cell.row, cell.column))));
    }
    all
}
