//! Each fact's nearest others. A large folder is first split at random into parts of facts that are alike,
//! several times over, as in a forest of random projection trees (Dasgupta and Freund 2008). So time grows as n log n.

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use truespan_core::random::{Random, stream};
use truespan_kernels::gemm::{Factor, Matrix, Plus, product};

use crate::similarity::WIDTH;

/// So many are kept for each fact.
pub(crate) const KEPT: usize = 20;
/// Within a part of at most so many facts, each is compared with every other.
const MOST_IN_A_PART: usize = 3000;
const TREES: usize = 4;
const ROWS_AT_A_TIME: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Neighbour {
    pub fact: usize,
    /// The cosine of the two vectors, plus their bonus.
    pub score: f32,
}

/// For each of `vectors`, its neighbours, the nearest first. `bonus` is at most `most_bonus`, and `None` for a pair that cannot be.
pub(crate) fn nearest(
    vectors: &[f32],
    most_bonus: f32,
    bonus: impl Fn(usize, usize) -> Option<f32> + Sync,
) -> Vec<Vec<Neighbour>> {
    let (count, mut parts) = (vectors.len() / WIDTH, Vec::new());
    for tree in 0..if count <= MOST_IN_A_PART { 1 } else { TREES } {
        split(vectors, (0..count).collect(), &mut stream(tree as u64, &["neighbours"]), &mut parts);
    }
    let mut all = vec![Vec::new(); count];
    for part in parts {
        let own: Vec<f32> = part.iter().flat_map(|&fact| vector(vectors, fact)).copied().collect();
        let mut lists: Vec<Vec<Neighbour>> =
            part.iter().map(|&fact| std::mem::take(&mut all[fact])).collect();
        let rows = lists
            .par_chunks_mut(ROWS_AT_A_TIME)
            .zip(own.par_chunks(ROWS_AT_A_TIME * WIDTH))
            .zip(part.par_chunks(ROWS_AT_A_TIME));
        rows.for_each(|((lists, rows), facts)| {
            let columns = Factor::Scaled(Matrix::dense(&own, WIDTH).transposed(), 1.0);
            let cosines = product(Matrix::dense(rows, WIDTH), columns, Plus::Nothing);
            for ((list, &fact), cosines) in lists.iter_mut().zip(facts).zip(cosines.chunks(part.len())) {
                for (&other, &cosine) in part.iter().zip(cosines) {
                    let least = list.get(KEPT - 1).map_or(f32::MIN, |last: &Neighbour| last.score);
                    if cosine + most_bonus + 1e-3 >= least
                        && let Some(bonus) = bonus(fact, other).filter(|_| other != fact)
                    {
                        keep(
                            list,
                            fact,
                            Neighbour { fact: other, score: ((cosine + bonus) * 1e3).round() / 1e3 },
                        );
                    }
                }
            }
        });
        part.into_iter().zip(lists).for_each(|(fact, list)| all[fact] = list);
    }
    all
}

/// Of a thousand facts in the same words, each keeps those that stand nearest in the folder, so that all are grouped.
fn keep(list: &mut Vec<Neighbour>, fact: usize, new: Neighbour) {
    let rank = |own: &Neighbour| (-own.score, own.fact.abs_diff(fact));
    let at = list.partition_point(|own| rank(own) <= rank(&new));
    if at < KEPT && list.iter().all(|own| own.fact != new.fact) {
        list.insert(at, new);
        list.truncate(KEPT);
    }
}

fn vector(vectors: &[f32], fact: usize) -> &[f32] {
    &vectors[fact * WIDTH..][..WIDTH]
}

/// Halves `facts` by which of two of them they are nearer to, until the parts are small.
fn split(vectors: &[f32], mut facts: Vec<usize>, random: &mut Random, parts: &mut Vec<Vec<usize>>) {
    if facts.len() <= MOST_IN_A_PART {
        return parts.push(facts);
    }
    let poles: Vec<&[f32]> = facts.sample(random, 2).map(|&fact| vector(vectors, fact)).collect();
    let direction: Vec<f32> = poles[0].iter().zip(poles[1]).map(|(a, b)| a - b).collect();
    let along = |&fact: &usize| {
        (1e4 * vector(vectors, fact).iter().zip(&direction).map(|(a, b)| a * b).sum::<f32>()) as i32
    };
    facts.par_sort_by_cached_key(along);
    let upper = facts.split_off(facts.len() / 2);
    split(vectors, facts, random, parts);
    split(vectors, upper, random, parts);
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    /// Each vector is followed by one that is nearly the same.
    fn twins(count: usize) -> Vec<f32> {
        let (mut random, mut vectors) = (stream(0, &[]), Vec::new());
        for _ in 0..count / 2 {
            let own: Vec<f32> = (0..WIDTH).map(|_| random.random_range(-0.09..0.09)).collect();
            vectors.extend(&own);
            vectors.extend(own.iter().map(|value| value + random.random_range(-0.02..0.02)));
        }
        vectors
    }

    #[test]
    fn a_small_folder_has_the_neighbours_that_a_plain_search_finds() {
        let vectors = twins(200);
        for (fact, found) in nearest(&vectors, 0.0, |_, _| Some(0.0)).iter().enumerate() {
            let cosine =
                |other| vector(&vectors, fact).iter().zip(vector(&vectors, other)).map(|(a, b)| a * b).sum();
            let mut plain: Vec<f32> = (0..200).filter(|&other| other != fact).map(cosine).collect();
            plain.sort_by(|a, b| b.total_cmp(a));
            assert_eq!(found.len(), KEPT);
            assert!(found.iter().zip(plain).all(|(own, cosine)| (own.score - cosine).abs() < 1e-3));
        }
    }

    #[test]
    fn a_split_folder_loses_few_twins() {
        let count = 3 * MOST_IN_A_PART;
        let found = nearest(&twins(count), 0.0, |_, _| Some(0.0));
        let kept = (0..count).filter(|&fact| found[fact][0].fact == fact ^ 1).count();
        assert!(kept > count * 99 / 100, "{kept} of {count}");
    }
}
