//! What the other pairs say of a pair, once each has a first chance. Two facts are likelier to be a pair if both match
//! a third, if their documents have other pairs, and if neither has a better match in the other's place.

use std::collections::HashMap;

use crate::corpus::{Corpus, Place};
use crate::grouping::Chances;

pub(crate) struct Surroundings<'a> {
    corpus: &'a Corpus,
    chances: &'a Chances,
    /// For each fact, the others that it may be a pair with, and their chances.
    matches: Vec<Vec<(usize, f32)>>,
    /// The sum of the chances between two documents, or two sections.
    between: HashMap<[Place; 2], f32>,
    sizes: HashMap<Place, usize>,
}

impl<'a> Surroundings<'a> {
    pub fn new(corpus: &'a Corpus, chances: &'a Chances) -> Self {
        let (mut matches, mut between) = (vec![Vec::new(); corpus.facts.len()], HashMap::new());
        // Sums of floats in a fixed order give the same groups in every run.
        let mut pairs = Vec::from_iter(&chances.0);
        pairs.sort_unstable_by_key(|(pair, _)| **pair);
        for (&[one, other], &chance) in pairs {
            matches[one].push((other, chance));
            matches[other].push((one, chance));
            let (places, sections) = (corpus.places([one, other]), sections(corpus, [one, other]));
            *between.entry(sections).or_default() += chance;
            if places != sections {
                *between.entry(places).or_default() += chance;
            }
        }
        Self { corpus, chances, matches, between, sizes: corpus.place_sizes() }
    }

    /// `pair` is in the order of the documents.
    pub fn features(&self, pair: [usize; 2]) -> Vec<f32> {
        let (corpus, chance, [one, other]) = (self.corpus, self.chances.of(pair), pair);
        let (mut best_third, mut thirds) = (0.0_f32, 0.0);
        for &(third, ours) in &self.matches[one] {
            let theirs = self.chances.of([other, third]);
            best_third = best_third.max(ours.min(theirs));
            thirds += ours * theirs;
        }
        let (ours, theirs) = (self.rivals([one, other]), self.rivals([other, one]));
        let [places, sections] = [corpus.places(pair), sections(corpus, pair)].map(|places| {
            let others = self.between.get(&places).map_or(0.0, |sum| sum - chance);
            [others.min(6.0), others / self.sizes[&places[0]].min(self.sizes[&places[1]]) as f32]
        });
        let [first, second] = pair.map(|fact| {
            let own = &corpus.placed(fact).document.facts;
            ((fact - own.start) as f32 + 0.5) / own.len() as f32
        });
        let shared = (thirds / (ours[2].min(theirs[2]) + 0.3)).min(1.0);
        let mut features = vec![chance, best_third, thirds.min(3.0), shared, (first - second).abs()];
        features.extend([places[0], places[1].min(2.0), sections[1].min(2.0)]);
        features.extend(ours.into_iter().zip(theirs).flat_map(|(a, b)| [a.min(b), a.max(b)]));
        features
    }

    /// Of the matches of `fact` besides `other`: the best in the same place as that, the best anywhere, and their sum.
    fn rivals(&self, [fact, other]: [usize; 2]) -> [f32; 3] {
        let (places, [mut best_there, mut best, mut sum]) = (self.corpus.places([fact, other]), [0.0_f32; 3]);
        for &(rival, chance) in self.matches[fact].iter().filter(|(rival, _)| *rival != other) {
            if self.corpus.places([fact, rival]) == places {
                best_there = best_there.max(chance);
            }
            best = best.max(chance);
            sum += chance;
        }
        [best_there, best, sum.min(4.0)]
    }
}

fn sections(corpus: &Corpus, pair: [usize; 2]) -> [Place; 2] {
    pair.map(|fact| corpus.placed(fact)).map(|own| (own.fact.document, Some(own.statement.section)))
}
