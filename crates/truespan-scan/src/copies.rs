//! Files that are copies of one document: they have one title, and mostly the same sentences but for their numbers.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use rayon::prelude::*;

use crate::corpus::{Corpus, Document};

/// The part of the longer file's statements that a copy has too.
const SHARED: f32 = 0.6;
const LEAST_STATEMENTS: usize = 3;
/// A file is compared with the first files that share one of its smallest hashes, as in MinHash.
const SMALLEST_HASHES: usize = 6;
const MOST_COMPARED: usize = 8;

/// For each document, the first that it is a copy of, or else itself.
pub(crate) fn originals(corpus: &Corpus) -> Vec<usize> {
    let hashes: Vec<BTreeSet<u64>> = corpus.documents.par_iter().map(statement_hashes).collect();
    let (mut originals, mut holders) = (Vec::new(), HashMap::<_, Vec<usize>>::new());
    for (number, (document, own)) in corpus.documents.iter().zip(&hashes).enumerate() {
        // A file with no title is called by its name, and a copy has another.
        let title = (!document.outline.title.is_empty()).then_some(&document.title_terms);
        let keys = || own.iter().take(SMALLEST_HASHES).map(|&hash| (title, hash));
        let is_copy_of = |&other: &usize| {
            let shared = own.intersection(&hashes[other]).count();
            shared >= LEAST_STATEMENTS && shared as f32 >= SHARED * own.len().max(hashes[other].len()) as f32
        };
        let original = keys().filter_map(|key| holders.get(&key)).flatten().copied().find(is_copy_of);
        for key in keys().filter(|_| original.is_none()) {
            let holders = holders.entry(key).or_default();
            holders.extend((holders.len() < MOST_COMPARED).then_some(number));
        }
        originals.push(original.unwrap_or(number));
    }
    originals
}

fn statement_hashes(document: &Document) -> BTreeSet<u64> {
    let mut hashes = BTreeSet::new();
    for statement in &document.outline.statements {
        let mut hasher = DefaultHasher::new();
        statement.cell.as_ref().map(|cell| [&cell.row, &cell.column]).hash(&mut hasher);
        statement
            .text
            .split(' ')
            .filter(|word| !word.contains(char::is_numeric))
            .for_each(|word| word.hash(&mut hasher));
        hashes.insert(hasher.finish());
    }
    hashes
}
