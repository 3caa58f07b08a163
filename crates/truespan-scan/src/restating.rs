//! A general page, such as an FAQ, restates the facts of other pages and says whose they are: "The Team plan has 10 seats".
//! Such a fact can contradict only the one that it restates.

use std::collections::{HashMap, HashSet};

use crate::corpus::Corpus;
use crate::terms::Terms;

/// A page is general if its facts name so many other documents, and this part of those that are in a group name one.
/// A sibling's page can seem to name another by a word such as "office", but then it is always the same one.
const LEAST_DOCUMENTS: usize = 4;
const LEAST_PART: f32 = 0.3;

/// By each fact of a general page, the fact that it restates. `siblings` has those of each document.
pub(crate) fn restated(
    corpus: &Corpus,
    groups: &[Vec<usize>],
    siblings: &[Vec<usize>],
) -> HashMap<usize, usize> {
    let mut by_document = vec![Vec::new(); corpus.documents.len()];
    for group in groups {
        for &fact in group {
            by_document[corpus.facts[fact].document].push((fact, named_by(corpus, fact, group, siblings)));
        }
    }
    let mut restated = HashMap::new();
    for facts in by_document {
        let naming: Vec<(usize, usize)> =
            facts.iter().filter_map(|&(fact, other)| Some((fact, other?))).collect();
        let documents: HashSet<usize> =
            naming.iter().map(|&(_, other)| corpus.facts[other].document).collect();
        if documents.len() >= LEAST_DOCUMENTS && naming.len() as f32 >= LEAST_PART * facts.len() as f32 {
            restated.extend(naming);
        }
    }
    restated
}

/// The one fact of `group` whose place is named best by the words around `fact`. Its own words count double.
fn named_by(corpus: &Corpus, fact: usize, group: &[usize], siblings: &[Vec<usize>]) -> Option<usize> {
    let own = corpus.placed(fact);
    let others: Vec<usize> =
        group.iter().copied().filter(|&other| corpus.facts[other].document != own.fact.document).collect();
    let (nearby, mut scores) = (&own.nearby_terms() - &own.document.title_terms, Vec::new());
    for &other in &others {
        let names = &names_of(corpus, other, &others, siblings) & &nearby;
        scores.push((names.len() + names.intersection(&own.fact.terms).count(), other));
    }
    scores.sort_unstable();
    match scores[..] {
        [.., (second, _), (best, _)] if second == best => None,
        [.., (1.., other)] => Some(other),
        _ => None,
    }
}

/// The terms that set the place of `fact` apart from those of `others`: its heading's within one document, and else its title's.
fn names_of(corpus: &Corpus, fact: usize, others: &[usize], siblings: &[Vec<usize>]) -> Terms {
    let own = corpus.placed(fact);
    let others = others.iter().filter(|&&other| other != fact).map(|&other| corpus.placed(other));
    let (near, far): (Vec<_>, Vec<_>) = others.partition(|other| other.fact.document == own.fact.document);
    if !near.is_empty() {
        return near.iter().fold(own.heading_terms().clone(), |left, other| &left - other.heading_terms());
    }
    let documents =
        far.iter().map(|other| other.fact.document).chain(siblings[own.fact.document].iter().copied());
    documents
        .fold(own.document.title_terms.clone(), |left, other| &left - &corpus.documents[other].title_terms)
}
