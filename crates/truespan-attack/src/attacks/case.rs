//! The question in another letter case.

use rand::seq::SliceRandom;
use truespan_core::random::Random;
use truespan_core::reader::ReadError;
use truespan_data::dataset::Example;
use truespan_english::words::capitalised;

use crate::edit::with_question;
use crate::{Attack, AttackInfo, Context, Target};

pub(super) struct Case;

const INFO: AttackInfo = AttackInfo {
    adds_text: false,
    ..AttackInfo::new("case", 2, "the question is typed in another letter case")
};

impl Attack for Case {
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
        let question = &target.original.question;
        let mut forms = [
            question.to_lowercase(),
            question.to_uppercase(),
            question.split_inclusive(' ').map(capitalised).collect(),
        ];
        forms.shuffle(random);
        Ok(forms.into_iter().find_map(|form| with_question(target.original, form)).into_iter().collect())
    }
}
