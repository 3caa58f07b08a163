//! From words to an encoder's input: vectors, perhaps characters and flags, then two highway layers.

use std::collections::HashSet;

use burn::tensor::Tensor;
use burn::tensor::activation::{relu, sigmoid};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{Texts, VECTORS, WordModel};
use crate::net::{Net, Start};
use crate::ops::maxout;
use crate::{Matrix, Rule};

const HIGHWAY_LAYERS: usize = 2;
/// Only this many of a word's characters are read.
const WORD_CHARACTERS: usize = 16;
const CHARACTER_TAPS: usize = 5;
/// Latin-1's characters have a row each. All others share as many rows again, by their lowest byte.
const ALPHABET: usize = 512;

/// What is known of a word besides its vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WordSettings {
    /// The size of the character embeddings, and of what a convolution makes of them. 0 is none.
    pub characters: usize,
    /// Whether each word says if it is in the other text, and if it is capitalised. No paper has these.
    pub flags: bool,
}

impl WordSettings {
    pub(super) fn rules(&self) -> Vec<Rule> {
        vec![("words.characters", self.characters <= 512, "at most 512")]
    }
}

impl WordModel {
    /// `[words, width]`. An unknown word, like the no-answer word, has a vector of zeros.
    pub(super) fn embed(&self, net: &mut Net<'_>, texts: &Texts<'_>, width: usize) -> Matrix {
        let WordSettings { characters, flags: has_flags } = self.design.words;
        let table = net.weight(VECTORS, [self.vocabulary.rows(), self.vector_size], Start::All(0.0));
        let vectors = net.device.rows(table, texts.words.iter().map(|word| self.vocabulary.row(word)));
        let mut parts = vec![net.drop(vectors)];
        if characters > 0 {
            let spelt = spell(net, &texts.words, characters);
            parts.push(net.drop(spelt));
        }
        parts.extend(has_flags.then(|| net.device.matrix(flags(texts), [texts.words.len(), 2])));

        let mut x = net.project("words.projection", Tensor::cat(parts, 1), width);
        for layer in 0..HIGHWAY_LAYERS {
            let gate = sigmoid(net.linear(&format!("highway.{layer}.gate"), x.clone(), width));
            let transform = relu(net.linear(&format!("highway.{layer}.transform"), x.clone(), width));
            // g t + (1 − g) x
            x = gate * (transform - x.clone()) + x;
        }
        x
    }
}

/// A convolution over each word's characters, and its largest value in each channel: `[words, size]`.
fn spell(net: &mut Net<'_>, words: &[&str], size: usize) -> Matrix {
    let device = net.device;
    let distinct: IndexSet<&str> = words.iter().copied().collect();
    let mut seen = Vec::new();
    for word in &distinct {
        let row = |letter: char| letter as usize % 256 + if letter > 'ÿ' { 256 } else { 0 };
        let letters: Vec<usize> = word.chars().take(WORD_CHARACTERS).map(row).collect();
        // A short word repeats its last position, so that no padding can win the maximum.
        for centre in (0..WORD_CHARACTERS).map(|at| at.min(letters.len().saturating_sub(1))) {
            let letter = |tap: usize| letters.get((centre + tap).checked_sub(CHARACTER_TAPS / 2)?).copied();
            seen.extend((0..CHARACTER_TAPS).map(|tap| letter(tap).unwrap_or(ALPHABET)));
        }
    }
    let table = net.weight("characters.vectors", [ALPHABET, size], Start::Scaled { inputs: 1 });
    let with_zeros = Tensor::cat(vec![table, device.matrix(vec![0.0; size], [1, size])], 0);
    let windows =
        device.rows(with_zeros, seen).reshape([distinct.len() * WORD_CHARACTERS, CHARACTER_TAPS * size]);
    let filtered =
        net.linear("characters.filter", windows, size).reshape([distinct.len(), WORD_CHARACTERS * size]);
    let spelt = relu(maxout(device, filtered, WORD_CHARACTERS));
    device.rows(spelt, words.iter().filter_map(|word| distinct.get_index_of(word)))
}

/// For each word, whether the other text has it in any letter case, and whether it is capitalised.
fn flags(texts: &Texts<'_>) -> Vec<f32> {
    let lowered: Vec<String> = texts.words.iter().map(|word| word.to_lowercase()).collect();
    let others = texts.all.iter().cycle().skip(texts.all.len() / 2);
    let mut flags = Vec::with_capacity(2 * lowered.len());
    for (own, other) in texts.all.iter().zip(others) {
        let other: HashSet<&String> = lowered[other.start + 1..other.end].iter().collect();
        for row in own.clone() {
            flags.extend(
                [other.contains(&lowered[row]), texts.words[row].starts_with(char::is_uppercase)]
                    .map(f32::from),
            );
        }
    }
    flags
}
