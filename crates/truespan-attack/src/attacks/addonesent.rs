//! AddOneSent (Jia and Liang 2017): one of AddSent's distractors, at random.

use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_core::reader::ReadError;
use truespan_data::dataset::Example;

use super::addsent::{self, distractors};
use crate::edit::with_added_text;
use crate::{Attack, AttackInfo, Context, Target};

pub(super) struct AddOneSent;

const INFO: AttackInfo = AttackInfo::new("addonesent", addsent::INFO.version, addsent::INFO.description);

impl Attack for AddOneSent {
    fn info(&self) -> &AttackInfo {
        &INFO
    }

    fn variants(
        &self,
        target: &Target<'_>,
        context: &Context<'_, '_>,
        random: &mut Random,
    ) -> Result<Vec<Example>, ReadError> {
        let sentences = distractors(target, context, random);
        let Some(sentence) = sentences.choose(random) else { return Ok(Vec::new()) };
        Ok(vec![with_added_text(
            target.original,
            context.options.position.choose(target.original, target.passage, random),
            sentence,
        )])
    }
}
