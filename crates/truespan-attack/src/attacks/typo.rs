//! One slip of the fingers in the question.

use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_core::reader::ReadError;
use truespan_data::dataset::Example;
use truespan_english::lexicon::lexicon;
use truespan_english::spelling::slip;
use truespan_english::words::{is_function_word, join, words};

use crate::edit::with_question;
use crate::{Attack, AttackInfo, Context, Target};

const ATTEMPTS: usize = 8;

pub(super) struct Typo;

const INFO: AttackInfo =
    AttackInfo { adds_text: false, ..AttackInfo::new("typo", 2, "one word of the question is mistyped") };

impl Attack for Typo {
    fn info(&self) -> &AttackInfo {
        &INFO
    }

    fn needs_english(&self, _: &Target<'_>) -> bool {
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
