//! The chance that two facts state the same attribute. A small network finds it from their vectors' cosine, from
//! whether each is the other's best match in its document, and from their values and headings. A second one
//! corrects that by the [surroundings](crate::surroundings).

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Deserialize;

use crate::corpus::{Corpus, Place};
use crate::grouping::Chances;
use crate::neighbours::{KEPT, Neighbour, nearest};
use crate::surroundings::Surroundings;
use crate::terms::{SAME_WORDS, Terms, overlap, terms};
use crate::value::Sort;

/// What two facts' values gain for being of one sort.
const SAME_SORT: f32 = 0.15;
/// From this score on, a fact's best match in another place counts towards the two places' likeness.
const LIKELY: f32 = 0.7;
const FEW_TITLES: usize = 2;
const FEW_FACTS: usize = 3;
/// A pair with less of a chance is dropped, which leaves few for the next pass.
const LEAST_CHANCE: f32 = 0.01;

/// `scripts/train_scan.py` fits one for vectors of meaning, and one for vectors of words.
#[derive(Deserialize)]
pub(crate) struct Networks {
    pub meaning: Network,
    pub words: Network,
}

#[derive(Deserialize)]
pub(crate) struct Network {
    /// Each after the first also sees the chances that the one before it gave.
    pub passes: Vec<Pass>,
    /// The least mean chance between two groups that are joined.
    pub threshold: f32,
}

/// One hidden layer with ReLU. Each row of weights ends with its bias.
#[derive(Deserialize)]
pub(crate) struct Pass {
    hidden: Vec<Vec<f32>>,
    output: Vec<f32>,
}

impl Networks {
    pub fn built_in() -> Self {
        serde_json::from_str(include_str!("../assets/pairs.json"))
            .expect("the built-in networks are well formed")
    }
}

impl Pass {
    fn chance(&self, features: &[f32]) -> f32 {
        let affine = |weights: &[f32], inputs: &[f32]| {
            weights.iter().zip(inputs.iter().chain(&[1.0])).map(|(a, b)| a * b).sum::<f32>()
        };
        let hidden: Vec<f32> = self.hidden.iter().map(|row| affine(row, features).max(0.0)).collect();
        1.0 / (1.0 + (-affine(&self.output, &hidden)).exp())
    }
}

/// The pairs in which one fact is among the other's neighbours.
pub(crate) struct Candidates<'a> {
    corpus: &'a Corpus,
    pub neighbours: Vec<Vec<Neighbour>>,
    /// How many facts of one place have a likely match in another, weighted by how good it is.
    likeness: HashMap<[Place; 2], f32>,
    sizes: HashMap<Place, usize>,
    mentions: Vec<Terms>,
}

impl<'a> Candidates<'a> {
    pub fn new(corpus: &'a Corpus, vectors: &[f32]) -> Self {
        let bonus = |one: usize, other: usize| {
            let is_same_sort = corpus.facts[one].value.sort == corpus.facts[other].value.sort;
            (!corpus.placed(one).is_same_statement(&corpus.placed(other))).then_some(if is_same_sort {
                SAME_SORT
            } else {
                0.0
            })
        };
        let (neighbours, mut likeness) = (nearest(vectors, SAME_SORT, bonus), HashMap::new());
        for (fact, list) in neighbours.iter().enumerate() {
            let mut seen = Vec::new();
            for other in list.iter().take_while(|other| other.score > LIKELY) {
                let places = corpus.places([fact, other.fact]);
                if !seen.contains(&places) {
                    *likeness.entry(places).or_default() += other.score - LIKELY;
                    seen.push(places);
                }
            }
        }
        Self { corpus, neighbours, likeness, sizes: corpus.place_sizes(), mentions: mentions(corpus) }
    }

    /// The chances after `passes`, of which there may be none.
    pub fn chances(&self, passes: &[Pass]) -> Option<Chances> {
        let mut chances: Option<Chances> = None;
        for pass in passes {
            let mut pairs = self.pairs(chances.as_ref(), |features| pass.chance(features));
            for (pair, chance) in &mut pairs {
                let earlier = chances.as_ref().filter(|_| self.stands_alone(*pair));
                *chance = chance.max(earlier.map_or(0.0, |earlier| earlier.of(*pair)));
            }
            chances =
                Some(Chances(pairs.into_iter().filter(|(_, chance)| *chance >= LEAST_CHANCE).collect()));
        }
        chances
    }

    /// Whether a pair loses nothing by having no others around it: it is in the same words, or a document has hardly another fact.
    fn stands_alone(&self, pair: [usize; 2]) -> bool {
        let [a, b] = pair.map(|fact| self.corpus.placed(fact));
        a.document.facts.len().min(b.document.facts.len()) <= FEW_FACTS
            || (!a.is_name() && overlap(&a.fact.terms, &b.fact.terms) >= SAME_WORDS)
    }

    /// What `use_features` makes of each pair that the `earlier` pass has left. The lesser fact comes first.
    pub fn pairs<T: Send>(
        &self,
        earlier: Option<&Chances>,
        use_features: impl Fn(&[f32]) -> T + Sync,
    ) -> Vec<([usize; 2], T)> {
        let surroundings = earlier.map(|chances| Surroundings::new(self.corpus, chances));
        let of_fact = |(fact, list): (usize, &'_ Vec<Neighbour>)| {
            let is_new = |other: &&Neighbour| {
                (fact < other.fact || self.neighbours[other.fact].iter().all(|own| own.fact != fact))
                    && earlier.is_none_or(|chances| chances.of([fact, other.fact]) > 0.0)
            };
            let pair = |other: &Neighbour| {
                let pair = [fact.min(other.fact), fact.max(other.fact)];
                let mut features = self.features(pair, other.score);
                features.extend(surroundings.iter().flat_map(|own| own.features(pair)));
                (pair, use_features(&features))
            };
            list.iter().filter(is_new).map(pair).collect::<Vec<_>>()
        };
        self.neighbours.par_iter().enumerate().flat_map_iter(of_fact).collect()
    }

    /// By how much `other` beats the next best match of `fact` in the same place, and how far it is from the best anywhere.
    fn leads(&self, [fact, other]: [usize; 2], score: f32) -> [f32; 2] {
        let (list, places) = (&self.neighbours[fact], self.corpus.places([fact, other]));
        let rival =
            list.iter().find(|own| own.fact != other && self.corpus.places([fact, own.fact]) == places);
        // In a folder of a few facts, the last neighbour can be `other` itself.
        let floor = list.get(KEPT - 1).map_or(SAME_SORT, |last| last.score);
        [rival.map_or(floor, |own| own.score), list.first().map_or(score, |own| own.score)]
            .map(|own| score - own)
    }

    fn features(&self, pair: [usize; 2], score: f32) -> Vec<f32> {
        let ([a, b], places) = (pair.map(|fact| self.corpus.placed(fact)), self.corpus.places(pair));
        let (ours, theirs) = (self.leads(pair, score), self.leads([pair[1], pair[0]], score));
        let likeness =
            [places, [places[1], places[0]]].map(|places| self.likeness.get(&places).copied().unwrap_or(0.0));
        let (likeness, size) =
            (likeness[0].min(likeness[1]), self.sizes[&places[0]].min(self.sizes[&places[1]]));
        let mentioned = || {
            self.mentions[pair[0]]
                .intersection(&b.document.title_terms)
                .chain(self.mentions[pair[1]].intersection(&a.document.title_terms))
        };
        let ratio = a
            .fact
            .value
            .size
            .zip(b.fact.value.size)
            .map(|(a, b)| ((a.abs() + 0.1) / (b.abs() + 0.1)).ln().abs().min(5.0) as f32);
        let is_one_document = a.fact.document == b.fact.document;
        let mut features = vec![
            score,
            ours[0].min(theirs[0]),
            ours[0].max(theirs[0]),
            ours[1].min(theirs[1]),
            ours[1].max(theirs[1]),
            likeness.min(3.0),
            likeness / (size + 1) as f32,
            overlap(&a.fact.terms, &b.fact.terms),
            overlap(a.heading_terms(), b.heading_terms()),
            if is_one_document { 0.0 } else { overlap(&a.document.title_terms, &b.document.title_terms) },
            overlap(&terms(a.unit()), &terms(b.unit())),
            ratio.unwrap_or(1.0),
        ];
        let flags = [
            a.fact.value.sort == b.fact.value.sort,
            a.is_name() && b.is_name(),
            a.is_name() != b.is_name(),
            a.fact.value.sort == Sort::Amount && b.fact.value.sort == Sort::Amount,
            !self.corpus.differ(pair),
            !a.fact.other_values.is_empty() || !b.fact.other_values.is_empty(),
            is_one_document,
            places[0] == places[1],
            mentioned().next().is_some(),
            mentioned().any(|term| self.corpus.names.has(term)),
            a.cell().is_some() != b.cell().is_some(),
        ];
        features.extend(flags.map(f32::from));
        features
    }
}

/// For each fact, the terms around it that few titles have. With one, an FAQ says which page's fact it restates.
fn mentions(corpus: &Corpus) -> Vec<Terms> {
    let mut titles: HashMap<&String, usize> = HashMap::new();
    corpus
        .documents
        .iter()
        .flat_map(|document| &document.title_terms)
        .for_each(|term| *titles.entry(term).or_default() += 1);
    let is_rare = |term: &String| titles.get(term).is_some_and(|&count| count <= FEW_TITLES);
    let of_fact = |fact| {
        (&corpus.placed(fact).nearby_terms() - &corpus.placed(fact).document.title_terms)
            .into_iter()
            .filter(is_rare)
            .collect()
    };
    (0..corpus.facts.len()).into_par_iter().map(of_fact).collect()
}
