//! In a large folder, any sentence has some other that sounds like it. So a pair in different words keeps its
//! chance only if more speaks for it: its two places agree in many facts, or one fact names the other's document.

use std::collections::{HashMap, HashSet};

use crate::corpus::{Corpus, Place};
use crate::grouping::Chances;
use crate::terms::{SAME_WORDS, overlap};

/// About the facts of a folder that the networks were fitted on.
const USUAL_FACTS: f32 = 200.0;
/// Two places support their pairs if so many of their facts have a likely match in the other, and this part of the larger one's.
const LEAST_MATCHES: usize = 3;
const LEAST_PART: f32 = 0.25;

/// Lowers the odds of each pair that nothing supports, by as much as the folder is larger than usual.
pub(crate) fn discount(corpus: &Corpus, chances: &mut Chances, threshold: f32) {
    let (sizes, mut matched) = (corpus.place_sizes(), HashMap::<[Place; 2], [HashSet<usize>; 2]>::new());
    for (&pair, _) in chances.0.iter().filter(|(_, chance)| **chance >= threshold) {
        let sides = matched.entry(corpus.places(pair)).or_default();
        sides.iter_mut().zip(pair).for_each(|(side, fact)| _ = side.insert(fact));
    }
    let factor = (USUAL_FACTS / corpus.facts.len() as f32).min(1.0);
    for (&pair, chance) in &mut chances.0 {
        let (places, [a, b]) = (corpus.places(pair), pair.map(|fact| corpus.placed(fact)));
        let matches = matched.get(&places).map_or(0, |[ours, theirs]| ours.len().min(theirs.len()));
        let are_siblings = places[0] != places[1]
            && matches >= LEAST_MATCHES
            && matches as f32 >= LEAST_PART * sizes[&places[0]].max(sizes[&places[1]]) as f32;
        let names_other = [[a, b], [b, a]].iter().any(|[own, other]| {
            let mut shared = own.fact.terms.intersection(&other.document.title_terms);
            shared.any(|term| {
                !own.document.title_terms.contains(term) && corpus.names.is_of_few_documents(term)
            })
        });
        let is_same_wording = !a.is_name() && overlap(&a.fact.terms, &b.fact.terms) >= SAME_WORDS;
        if !are_siblings && !names_other && !is_same_wording {
            *chance = factor * *chance / (factor * *chance + 1.0 - *chance);
        }
    }
}
