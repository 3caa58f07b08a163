//! One slip of the fingers in the question.

use rand::RngExt;
use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_core::reader::ReadError;
use truespan_data::dataset::Example;

use crate::edit::with_question;
use crate::english::lexicon::lexicon;
use crate::english::words::{is_function_word, join, words};
use crate::{Attack, Context, Target};

const KEYBOARD: [&str; 3] = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];
const ATTEMPTS: usize = 8;

pub(super) struct Typo;

impl Attack for Typo {
    fn name(&self) -> &'static str {
        "typo"
    }

    fn version(&self) -> u32 {
        1
    }

    fn description(&self) -> &'static str {
        "one word of the question is mistyped"
    }

    fn needs_english(&self, _: &Target<'_>) -> bool {
        false
    }

    fn adds_text(&self) -> bool {
        false
    }

    fn variants(
        &self,
        target: &Target<'_>,
        _: &Context<'_, '_>,
        random: &mut Random,
    ) -> Result<Vec<Example>, ReadError> {
        let mut words = words(&target.original.question);
        // A slip in a name, a number or a short word could change what is asked.
        let safe = |text: &str| {
            text.chars().count() >= 4 && text.chars().all(char::is_lowercase) && !is_function_word(text)
        };
        let places: Vec<usize> = (0..words.len()).filter(|&at| safe(&words[at].text)).collect();
        for _ in 0..ATTEMPTS {
            let Some(&place) = places.choose(random) else { break };
            let slipped = slip(&words[place].text, random);
            if slipped != words[place].text && !lexicon().knows(&slipped) && !is_function_word(&slipped) {
                words[place].text = slipped;
                return Ok(with_question(target.original, join(&words)).into_iter().collect());
            }
        }
        Ok(Vec::new())
    }
}

/// Swaps, drops, doubles or misses one letter after the first.
pub(crate) fn slip(word: &str, random: &mut Random) -> String {
    let mut letters: Vec<char> = word.chars().collect();
    let at = random.random_range(1..letters.len() - 1);
    match random.random_range(0..4) {
        0 => letters.swap(at, at + 1),
        1 => drop(letters.remove(at)),
        2 => letters.insert(at, letters[at]),
        _ => {
            let pairs = KEYBOARD.iter().flat_map(|row| row.chars().zip(row.chars().skip(1)));
            let beside: Vec<char> = pairs
                .flat_map(|(a, b)| [(a, b), (b, a)])
                .filter(|pair| pair.0 == letters[at])
                .map(|pair| pair.1)
                .collect();
            letters[at] = *beside.choose(random).unwrap_or(&letters[at]);
        }
    }
    letters.into_iter().collect()
}
