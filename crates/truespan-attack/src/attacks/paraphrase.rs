//! The same question in other words, by rules that keep its meaning.

use rand::RngExt;
use truespan_core::random::Random;
use truespan_core::reader::ReadError;
use truespan_data::dataset::Example;

use crate::edit::with_question;
use crate::english::parse::Question;
use crate::english::words::{Word, capitalised, join, words};
use crate::{Attack, Context, Target};

/// Phrases that can stand for one another in nearly any question, each way round.
const EQUIVALENTS: &[(&str, &str)] = &[
    ("what year", "which year"),
    ("what country", "which nation"),
    ("what city", "which city"),
    ("what kind of", "what sort of"),
    ("what type of", "which kind of"),
    ("what percent of", "what percentage of"),
    ("another name for", "an alternative name for"),
    ("another term for", "an alternative term for"),
    ("an example of", "an instance of"),
    ("bought", "purchased"),
    ("largest", "biggest"),
    ("mainly", "chiefly"),
    ("usually", "typically"),
    ("often", "frequently"),
    ("located", "situated"),
    ("built", "constructed"),
    ("famous", "well-known"),
];
/// Phrases whose replacement has other senses too, and so cannot be replaced in turn.
const ONE_WAY: &[(&str, &str)] = &[
    ("approximately", "roughly"),
    ("begin", "start"),
    ("began", "started"),
    ("take place", "occur"),
    ("took place", "occurred"),
    ("buy", "purchase"),
    ("main", "principal"),
    ("primarily", "mostly"),
    ("founded", "established"),
    ("choose", "select"),
    ("chosen", "selected"),
    ("pass away", "die"),
    ("prior to", "before"),
    ("besides", "apart from"),
    ("movie", "film"),
    ("according to", "going by"),
    ("currently", "presently"),
    ("try to", "attempt to"),
];

pub(super) struct Paraphrase;

impl Attack for Paraphrase {
    fn name(&self) -> &'static str {
        "paraphrase"
    }

    fn version(&self) -> u32 {
        1
    }

    fn description(&self) -> &'static str {
        "the question is reworded without changing its meaning"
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
        let original = words(&target.original.question);
        let reworded = with_equivalents(&original);
        let text = join(reworded.as_ref().unwrap_or(&original));
        let reordered =
            Question::parse(&text).and_then(|question| question.reordered(random.random_bool(0.5)));
        let question = reordered.or(reworded.map(|_| text));
        Ok(question.and_then(|question| with_question(target.original, question)).into_iter().collect())
    }
}

fn with_equivalents(original: &[Word]) -> Option<Vec<Word>> {
    let (mut result, mut at, mut changed) = (Vec::new(), 0, false);
    while at < original.len() {
        let matches = |phrase: &str| {
            phrase.split(' ').enumerate().all(|(offset, part)| {
                // A capital past the first word marks a name.
                original
                    .get(at + offset)
                    .is_some_and(|word| word.text == part || (at + offset == 0 && word.is(part)))
            })
        };
        let both_ways = EQUIVALENTS.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let pair = both_ways.chain(ONE_WAY.iter().copied()).find(|(from, _)| matches(from));
        let length = pair.map_or(1, |(from, _)| from.split(' ').count());
        let mut word = original[at].clone();
        if let Some((_, to)) = pair {
            word.text = if word.is_capitalised() { capitalised(to) } else { to.into() };
            word.after = original[at + length - 1].after.clone();
            changed = true;
        }
        result.push(word);
        at += length;
    }
    changed.then_some(result)
}
