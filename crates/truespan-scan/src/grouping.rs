//! From the chances of pairs to groups, by average linkage: the likeliest pairs come first, and two groups
//! are joined if their facts are likely pairs on average.

use std::collections::HashMap;

use crate::corpus::Corpus;

/// No group grows past this.
const MOST_FACTS: usize = 24;

/// Those of the pairs that were weighed. Any other has no chance.
#[derive(Default)]
pub(crate) struct Chances(pub HashMap<[usize; 2], f32>);

impl Chances {
    pub fn of(&self, [one, other]: [usize; 2]) -> f32 {
        self.0.get(&[one.min(other), one.max(other)]).copied().unwrap_or(0.0)
    }
}

/// Each two of `facts`.
pub(crate) fn pairs_of(facts: &[usize]) -> impl Iterator<Item = [usize; 2]> + '_ {
    facts
        .iter()
        .enumerate()
        .flat_map(move |(at, &one)| facts[at + 1..].iter().map(move |&other| [one, other]))
}

/// The groups in which some values differ, each in the order of the documents. Each of `lines` stays whole, and
/// counts as one fact, with the best chance that any of its cells has.
pub(crate) fn groups(
    corpus: &Corpus,
    chances: &Chances,
    lines: &[Vec<usize>],
    threshold: f32,
) -> Vec<Vec<usize>> {
    let mut first_of: Vec<usize> = (0..corpus.facts.len()).collect();
    lines.iter().for_each(|line| line.iter().for_each(|&fact| first_of[fact] = line[0]));
    let mut best = Chances(HashMap::new());
    for (&pair, &chance) in &chances.0 {
        let ([one, other], [a, b]) = (pair.map(|fact| first_of[fact]), pair.map(|fact| corpus.placed(fact)));
        if !a.shares_table(&b) {
            let known = best.0.entry([one.min(other), one.max(other)]).or_default();
            *known = known.max(chance);
        }
    }
    let mut likely: Vec<_> = best.0.iter().filter(|(_, chance)| **chance >= threshold).collect();
    likely.sort_unstable_by(|a, b| b.1.total_cmp(a.1).then(a.0.cmp(b.0)));
    let (mut group_of, mut members) = (first_of.clone(), vec![Vec::new(); first_of.len()]);
    first_of.iter().enumerate().for_each(|(fact, &first)| members[first].push(fact));
    for (pair, _) in likely {
        let [into, from] = pair.map(|fact| group_of[fact]);
        if into == from || members[into].len() + members[from].len() > MOST_FACTS {
            continue;
        }
        let [ours, theirs] = [into, from].map(|group| {
            Vec::from_iter(members[group].iter().copied().filter(|&fact| first_of[fact] == fact))
        });
        let sum: f32 = ours
            .iter()
            .flat_map(|&one| theirs.iter().map(move |&other| [one, other]))
            .map(|pair| best.of(pair))
            .sum();
        if sum >= threshold * (ours.len() * theirs.len()) as f32 {
            let moved = std::mem::take(&mut members[from]);
            moved.iter().for_each(|&fact| group_of[fact] = into);
            members[into].extend(moved);
        }
    }
    members.retain(|group| group.iter().any(|&fact| corpus.differ([group[0], fact])));
    members.iter_mut().for_each(|group| group.sort_unstable());
    members.sort_unstable();
    members
}
