//! The same question in other words, by rules that keep its meaning.

use rand::RngExt;
use truespan_core::random::Random;
use truespan_core::reader::ReadError;
use truespan_data::dataset::Example;
use truespan_english::paraphrase::with_equivalents;
use truespan_english::parse::Question;
use truespan_english::words::{join, words};

use crate::edit::with_question;
use crate::{Attack, AttackInfo, Context, Target};

pub(super) struct Paraphrase;

const INFO: AttackInfo = AttackInfo {
    adds_text: false,
    ..AttackInfo::new("paraphrase", 2, "the question is reworded without changing its meaning")
};

impl Attack for Paraphrase {
    fn info(&self) -> &AttackInfo {
        &INFO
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
