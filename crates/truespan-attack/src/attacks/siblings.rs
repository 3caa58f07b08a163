//! Asks a question of every sibling that the user's documents have: the other plan, last year's edition.
//!
//! No text is added. A reply is fooled if it gives another sibling's value.

use truespan_core::random::Random;
use truespan_core::reader::ReadError;
use truespan_core::span::Span;
use truespan_data::dataset::{Example, Gold, GoldOffset};
use truespan_english::swap::Swap;
use truespan_english::words::{join, words};

use crate::info::VariantLimit;
use crate::real_siblings::SiblingFact;
use crate::{Attack, AttackInfo, Context, Target};

pub(super) struct Siblings;

const INFO: AttackInfo = AttackInfo {
    adds_text: false,
    needs_scan: true,
    // The most facts that a scan's group has.
    variants: VariantLimit::Fixed(24),
    ..AttackInfo::new("siblings", 1, "each question is asked of every sibling in the documents")
};

impl Attack for Siblings {
    fn info(&self) -> &AttackInfo {
        &INFO
    }

    fn needs_english(&self, _: &Target<'_>) -> bool {
        false
    }

    /// The question itself comes first. A sibling that another question asks for is left to that one, or else
    /// one failure would count against each question of its group.
    fn variants(
        &self,
        target: &Target<'_>,
        context: &Context<'_, '_>,
        _: &mut Random,
    ) -> Result<Vec<Example>, ReadError> {
        let (original, mut rows) = (target.original, Vec::new());
        let Some(group) = context.pool.real_siblings(original) else { return Ok(rows) };
        rows.push(group.with_rivals(Example { id: String::new(), ..original.clone() }, &group.own));
        for fact in group.others.iter().filter(|fact| !fact.is_asked && !original.answers.is_empty()) {
            let swap = group.own.name.as_ref().zip(fact.name.as_ref()).map(|(old, new)| Swap::of(old, new));
            let in_own_words = swap
                .and_then(|swap| swap.applied(&words(&original.question)))
                .map(|question| join(&question));
            let question = in_own_words.or_else(|| fact.question.clone());
            if let Some(question) =
                question.filter(|question| rows.iter().all(|row| row.question != *question))
            {
                rows.push(group.with_rivals(asking(fact, question, original), fact));
            }
        }
        Ok(rows)
    }

    fn why_unreached(&self, _: &Target<'_>, _: &Context<'_, '_>) -> Option<&'static str> {
        Some("the scan found no sibling of the fact that answers the question")
    }
}

fn asking(fact: &SiblingFact, question: String, original: &Example) -> Example {
    let offset = fact
        .text
        .rfind(&fact.value)
        .map_or(GoldOffset::Absent, |start| GoldOffset::At(Span::at(start, &fact.value)));
    Example {
        question,
        passage: fact.text.as_str().into(),
        answers: vec![Gold { text: fact.value.clone(), offset }],
        extra: original.extra.with("source", &fact.source),
        ..Example::default()
    }
}
