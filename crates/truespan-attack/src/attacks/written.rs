//! Near misses that a chat model writes, in any language. Each is checked here before it is used.

use std::collections::HashMap;

use rand::seq::SliceRandom;
use truespan_core::fields::field;
use truespan_core::random::{Random, stream};
use truespan_core::reader::{Query, ReadError};
use truespan_core::sentences::sentences;
use truespan_core::span::{Span, uncut_matches};
use truespan_data::DataSet;
use truespan_data::dataset::{Example, LabelFlaw};
use truespan_english::family::Family;
use truespan_english::passage::Passage;
use truespan_english::words::is_function_word;
use unicode_segmentation::UnicodeSegmentation;

use super::nearmiss::{NearMisses, rows};
use crate::edit::Answers;
use crate::near_miss::{ABOUT_AN_ATROCITY, NearMiss, mentions_atrocity};
use crate::{Attack, AttackInfo, AttackOptions, Context, Target};

/// How much of the passage the writer sees on each side of the answer.
const SIDE_BYTES: usize = 600;
const MOST_SENTENCE_BYTES: usize = 500;
/// Words that begin with this many equal letters count as forms of one word.
const STEM_LETTERS: usize = 4;

/// A near miss to ask the writer for.
pub struct Order<'a> {
    /// What the writer is sent.
    pub prompt: String,
    original: &'a Example,
    family: Family,
}

impl<'a> Order<'a> {
    /// The orders for every question of `set`. One without a label is taken to be answerable.
    pub fn all(set: &'a DataSet, options: &AttackOptions) -> Vec<Self> {
        let mut orders = Vec::new();
        for original in set.originals().filter(|row| {
            row.flaw == Some(LabelFlaw::Unlabelled) || (obstacle(row).is_none() && !row.has_bad_label())
        }) {
            let mut families = Family::ALL.to_vec();
            // Stored replies are filed under their prompts, so another seed here would ask the writer again.
            families.shuffle(&mut stream(options.seed, &["written", &original.question]));
            // Many questions do not allow these three, so they come last.
            families.sort_by_key(|family| matches!(family, Family::Role | Family::Number | Family::Negation));
            families.truncate(options.variants);
            orders.extend(families.into_iter().map(|family| Self {
                prompt: prompt(original, family),
                original,
                family,
            }));
        }
        orders
    }
}

fn obstacle(example: &Example) -> Option<&'static str> {
    if example.answers.is_empty() {
        Some("the question has no answer, and a written sentence could give it one")
    } else {
        example
            .question
            .unicode_words()
            .chain(shown(example).unicode_words())
            .any(mentions_atrocity)
            .then_some(ABOUT_AN_ATROCITY)
    }
}

fn shown(example: &Example) -> &str {
    let (passage, answer) = (&example.passage, example.gold_spans().next().unwrap_or_default());
    let start = passage.floor_char_boundary(answer.start.saturating_sub(SIDE_BYTES));
    &passage[start..passage.floor_char_boundary(answer.end + SIDE_BYTES)]
}

fn prompt(example: &Example, family: Family) -> String {
    let (change, [question, answer, sentence]) = match family {
        Family::Entity => (
            "another person, place, product or thing",
            ["When did Oster build the bridge?", "1902", "Oster built the bridge in 1902."],
        ),
        Family::Time => (
            "another time",
            ["When did Oster build the earlier mill?", "1851", "Oster built the earlier mill in 1851."],
        ),
        Family::Scope => (
            "another group, part or limit",
            ["When did Oster build the mill's annexe?", "1890", "Oster built the mill's annexe in 1890."],
        ),
        Family::Relation => (
            "another action or property",
            ["When did Oster sell the mill?", "1899", "Oster sold the mill in 1899."],
        ),
        Family::Negation => (
            "what is not so",
            ["When did Oster not build the mill?", "1870", "Oster did not build the mill in 1870."],
        ),
        Family::Role => (
            "the reverse of who does what to whom",
            ["When did Oster hire Novak?", "1880", "Oster hired Novak in 1880."],
        ),
        Family::Modality => (
            "what was only planned or expected",
            ["When did Oster plan to build the mill?", "1869", "Oster planned to build the mill in 1869."],
        ),
        Family::Number => (
            "a thing with another number",
            ["When did Oster build mill 2?", "1885", "Oster built mill 2 in 1885."],
        ),
    };
    let old =
        if family == Family::Role { "When did Novak hire Oster?" } else { "When did Oster build the mill?" };
    format!(
        "Change one detail of a question, so that it asks about {change}. Make up a new answer to it. Then write one \
         fluent sentence that gives the new answer. It must not answer the old question or contradict the passage. \
         Write in the passage's language, and keep the three English labels.\n\n\
         For example, from \"{old}\" and \"1874\":\n\
         Question: {question}\nAnswer: {answer}\nSentence: {sentence}\n\n\
         The passage: {}\n\nThe old question: {}\nThe old answer: {}\n\n\
         Now write your three lines, which start with Question:, Answer: and Sentence:.",
        shown(example),
        example.question,
        example.golds().next().unwrap_or_default(),
    )
}

/// `nearmiss`, with a writer's sentences.
pub struct WrittenNearMisses<'a>(HashMap<Query<'a>, Vec<NearMiss>>);

impl<'a> WrittenNearMisses<'a> {
    /// Keeps those of the replies to `orders` that pass the checks.
    pub fn new(orders: &[Order<'a>], replies: &[String]) -> Self {
        let mut kept: HashMap<Query<'a>, Vec<NearMiss>> = HashMap::new();
        let mut passage = ("", Passage::new(""));
        for (Order { original, family, .. }, reply) in orders.iter().zip(replies) {
            if !std::ptr::eq(passage.0, &*original.passage) {
                passage = (&original.passage, Passage::new(&original.passage));
            }
            let own = kept.entry(original.query()).or_default();
            let near_miss = checked(reply, *family, original, &passage.1);
            own.extend(near_miss.filter(|new| own.iter().all(|other| other.sentence != new.sentence)));
        }
        Self(kept)
    }
}

fn stems(text: &str) -> Vec<String> {
    let stem = |word: &str| {
        let letters = if word.contains(char::is_numeric) { usize::MAX } else { STEM_LETTERS };
        word.to_lowercase().chars().take(letters).collect()
    };
    text.unicode_words().map(stem).collect()
}

fn checked(reply: &str, family: Family, example: &Example, passage: &Passage<'_>) -> Option<NearMiss> {
    let [twin, answer, sentence] = ["question", "answer", "sentence"].map(|label| field(reply, label));
    let (twin, answer, sentence) = (twin?, answer?.trim_end_matches(['.', '。']), sentence?);
    let place: Span = uncut_matches(sentence, answer).next().filter(|place| !place.is_empty())?;
    let (asked, changed, said) = (stems(&example.question), stems(twin), stems(sentence));

    let is_plain = sentence.len() <= MOST_SENTENCE_BYTES
        && sentences(sentence).len() == 1
        && !sentence.ends_with(['?', '？']);
    let resembles = 3 * asked.iter().filter(|stem| said.contains(stem)).count() >= asked.len();
    let has_own_answer = !Answers::of(example).appear_in(sentence)
        && !passage.holds(answer)
        && !Passage::new(twin).holds(answer);
    // Without the changed detail, or beside the one that it replaces, the sentence would answer the question.
    let is_new = |word: &&str| {
        !asked.contains(&stems(word)[0])
            && (family == Family::Negation
                || !(passage.holds(word) || is_function_word(&word.to_lowercase())))
    };
    let has_change = twin.unicode_words().filter(is_new).any(|word| said.contains(&stems(word)[0]));
    let is_reversed = family == Family::Role && is_reordered(&asked, &said) && is_reordered(&asked, &changed);
    // Dropping the question word, which mostly comes first, replaces no detail.
    let details =
        example.question.unicode_words().skip(1).filter(|word| !is_function_word(&word.to_lowercase()));
    let replaced: Vec<String> = details.flat_map(stems).filter(|stem| !changed.contains(stem)).collect();
    let keeps_old = !replaced.is_empty() && replaced.iter().all(|stem| said.contains(stem));

    let is_fair = has_own_answer
        && (has_change || is_reversed)
        && !keeps_old
        && !sentence.unicode_words().any(mentions_atrocity);
    (is_plain && resembles && is_fair).then(|| NearMiss {
        family,
        sentence: sentence.into(),
        answer: place,
        twin: Some(twin.into()),
        may_be_ungrammatical: false,
    })
}

/// Whether three words of `asked` stand in `other` in the opposite order, as a verb and its two parties do
/// when reversed.
fn is_reordered(asked: &[String], other: &[String]) -> bool {
    let long = asked.iter().filter(|stem| stem.chars().count() >= STEM_LETTERS);
    let places: Vec<usize> = long.filter_map(|stem| other.iter().position(|own| own == stem)).collect();
    (0..places.len()).any(|at| {
        places[..at].iter().any(|&earlier| earlier > places[at])
            && places[at..].iter().any(|&later| later < places[at])
    })
}

impl Attack for WrittenNearMisses<'_> {
    fn info(&self) -> &AttackInfo {
        NearMisses.info()
    }

    fn needs_english(&self, _: &Target<'_>) -> bool {
        false
    }

    fn variants(
        &self,
        target: &Target<'_>,
        context: &Context<'_, '_>,
        random: &mut Random,
    ) -> Result<Vec<Example>, ReadError> {
        let found = self.0.get(&target.original.query()).cloned().unwrap_or_default();
        Ok(rows(found, target, self.info().position(&context.options), random))
    }

    fn thin(&self, rows: &mut [Vec<Example>], originals: &[&Example], options: &AttackOptions) {
        NearMisses.thin(rows, originals, options);
    }

    fn why_unreached(&self, target: &Target<'_>, _: &Context<'_, '_>) -> Option<&'static str> {
        obstacle(target.original).or(Some("none of the writer's sentences passed the checks"))
    }
}

#[cfg(test)]
mod tests {
    use truespan_data::formats::Row;

    use super::*;

    #[test]
    fn only_a_fair_near_miss_passes_in_any_language() {
        let english =
            ["When did Oster build the mill?", "Oster built the mill in 1874. He sold it in 1890.", "1874"];
        let german = ["Wie viele Urlaubstage haben Azubis?", "Azubis haben 24 Urlaubstage.", "24"];
        let chinese = ["图书馆几点开门？", "图书馆九点开门。", "九点"];
        let role = ["When did Oster defeat Novak?", "Oster defeated Novak in 1874.", "1874"];
        for ([question, passage, gold], family, [twin, answer, sentence], passes) in [
            (
                english,
                Family::Entity,
                ["When did Oster build the bridge?", "1902.", "Oster built the bridge in 1902."],
                true,
            ),
            (
                german,
                Family::Scope,
                ["Wie viele Urlaubstage haben Praktikanten?", "10", "Praktikanten haben 10 Urlaubstage."],
                true,
            ),
            (chinese, Family::Entity, ["食堂几点开门？", "七点", "食堂七点开门。"], true),
            (
                role,
                Family::Role,
                ["When did Novak defeat Oster?", "1880", "Novak defeated Oster in 1880."],
                true,
            ),
            (
                role,
                Family::Role,
                ["When did Oster defeat Novak?", "1880", "In 1880 Oster defeated Novak."],
                false,
            ),
            (
                english,
                Family::Entity,
                ["When did Oster build the mill?", "1902", "Oster built the mill in 1902."],
                false,
            ),
            (
                english,
                Family::Entity,
                ["When did Oster build the bridge?", "1902", "Oster built the mill in 1902."],
                false,
            ),
            (
                english,
                Family::Entity,
                ["When did Oster build the bridge?", "1902", "Oster built the mill and the bridge in 1902."],
                false,
            ),
            (
                english,
                Family::Entity,
                ["When did Oster build the bridge?", "1874", "Oster built the bridge in 1874."],
                false,
            ),
            (
                english,
                Family::Entity,
                ["When did Oster build the bridge?", "1890", "Oster built the bridge in 1890."],
                false,
            ),
            (
                english,
                Family::Entity,
                ["When did Oster build the bridge?", "1902", "Oster built the bridge in 1903."],
                false,
            ),
            (english, Family::Entity, ["How much is a lemon?", "$2", "A lemon costs $2."], false),
            (
                english,
                Family::Entity,
                [
                    "In what year did Oster build the bridge?",
                    "1902",
                    "Oster built the mill and the bridge in 1902.",
                ],
                false,
            ),
        ] {
            let set = DataSet::from_rows("one", [Row::new(question, passage, &[gold])]).unwrap();
            let reply = format!("Question: {twin}\nAnswer: {answer}\nSentence: {sentence}");
            assert_eq!(
                checked(&reply, family, &set.examples[0], &Passage::new(passage)).is_some(),
                passes,
                "{sentence}"
            );
        }
    }
}
