//! Questions in other words, from which a model learns that not every difference makes a near miss.

use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_data::dataset::Example;
use truespan_english::lexicon::{SwapKind, lexicon};
use truespan_english::passage::Passage;
use truespan_english::words::{is_function_word, join, words};

const MOST_CHANGES: usize = 2;

/// `example` with synonyms for a word or two that its question shares with its passage.
pub fn reword_question(example: &Example, random: &mut Random) -> Example {
    let (mut asked, passage) = (words(&example.question), Passage::new(&example.passage));
    let mut changes = Vec::new();
    for (at, word) in asked.iter().enumerate().filter(|(_, word)| !is_function_word(&word.text)) {
        let mut synonyms = lexicon().swaps(&word.text, SwapKind::Synonym);
        synonyms.retain(|synonym| passage.holds(&word.text) && !passage.holds(synonym));
        changes.extend(synonyms.choose(random).map(|&synonym| (at, synonym)));
    }
    for &(at, synonym) in changes.sample(random, MOST_CHANGES) {
        asked[at].text = synonym.into();
    }
    Example { question: join(&asked), ..example.clone() }
}
