//! A data set's names, years, modifiers and answers, grouped by what they can replace.
//!
//! Phrases of one group are siblings, and the group's key is their frame. "Tessock" and "Brindlow" are
//! siblings if each stands before "office".

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_core::sentences::sentences;
use truespan_data::dataset::{DataSet, Example};
use truespan_english::answer::{GoldAnswer, Sort};
use truespan_english::details::modifier_frame;
use truespan_english::lexicon::Form;
use truespan_english::parse::Question;
use truespan_english::statement::KIND_NOUNS;
use truespan_english::words::{FRAMING, Word, is_function_word, join, stem, words};
use truespan_english::{names, quantities};

/// About this much text is read, and this many answers, from all over the set.
const MOST_BYTES: usize = 16 << 20;
const MOST_ANSWERS: usize = 100_000;
const FEW_FRAMES: usize = 500;
const DRAWS: usize = 8;
/// A longer answer seldom fits another sentence.
pub(super) const MOST_SIBLING_WORDS: usize = 3;
const MOST_NAME_WORDS: usize = 3;

/// Phrases by what they share with their siblings. Each list is sorted by article.
#[derive(Default)]
pub(crate) struct Siblings(HashMap<String, Vec<Sibling>>);

/// An article's title, and a phrase in it.
type Sibling = (Arc<str>, Box<str>);

impl Siblings {
    pub fn new(set: &DataSet) -> Self {
        let (mut siblings, mut seen) = (Self::default(), HashSet::new());
        let originals: Vec<_> = set.originals().collect();
        let passages: Vec<_> = originals.iter().filter(|row| seen.insert(row.passage.as_ptr())).collect();
        let bytes: usize = passages.iter().map(|row| row.passage.len()).sum();
        for row in passages.into_iter().step_by(bytes.div_ceil(MOST_BYTES).max(1)) {
            for sentence in sentences(&row.passage) {
                siblings.read(&row.title, &words(sentence.of(&row.passage)));
            }
        }
        for row in originals.iter().step_by(originals.len().div_ceil(MOST_ANSWERS).max(1)) {
            if let Some((frame, answer)) = gold_answer(row).and_then(|gold| as_sibling(&gold, &row.question))
            {
                siblings.add(frame, &row.title, &answer);
            }
        }
        for phrases in siblings.0.values_mut() {
            phrases.sort_unstable();
            phrases.dedup();
        }
        siblings
    }

    fn read(&mut self, title: &Arc<str>, sentence: &[Word]) {
        for run in names::runs(sentence, false).into_iter().filter(|run| run.len() <= MOST_NAME_WORDS) {
            let is_plain = names::is_plain(&sentence[run.clone()]);
            let is_owner = sentence[run.end - 1].is_possessive() && run.len() > 1;
            let goes_on = is_owner || sentence.get(run.end).is_some_and(|next| next.is("of"));
            if let Some((part, frame)) = names::frame(sentence, run).filter(|_| is_plain && !goes_on) {
                self.add(frame, title, &names::phrase(&sentence[part]));
            }
        }
        for (at, word) in sentence.iter().enumerate() {
            if quantities::year(word).is_some() {
                self.add("year".into(), title, &word.text);
            } else if let Some(frame) = modifier_frame(sentence, at) {
                self.add(frame, title, &word.text);
            }
        }
    }

    fn add(&mut self, frame: String, title: &Arc<str>, phrase: &str) {
        self.0.entry(frame).or_default().push((Arc::clone(title), phrase.into()));
    }

    /// The phrases of one article, and those of all.
    fn of(&self, frame: &str, title: &str) -> [&[Sibling]; 2] {
        let all = self.0.get(frame).map_or(&[][..], Vec::as_slice);
        [
            &all[all.partition_point(|(own, _)| **own < *title)
                ..all.partition_point(|(own, _)| **own <= *title)],
            all,
        ]
    }

    /// A phrase of this frame that `fits`, from the same article if it has one.
    pub(super) fn draw(
        &self,
        frame: &str,
        title: &str,
        fits: &dyn Fn(&str) -> bool,
        random: &mut Random,
    ) -> Option<&str> {
        self.draw_near(frame, title, fits, random).or_else(|| draw(self.of(frame, title)[1], fits, random))
    }

    /// The same, from that article alone.
    pub(super) fn draw_near(
        &self,
        frame: &str,
        title: &str,
        fits: &dyn Fn(&str) -> bool,
        random: &mut Random,
    ) -> Option<&str> {
        draw(self.of(frame, title)[0], fits, random)
    }

    /// Whether the set is about many unrelated things.
    pub(super) fn is_large(&self) -> bool {
        self.0.len() > FEW_FRAMES
    }

    pub(super) fn has(&self, frame: &str, title: &str, phrase: &str) -> bool {
        self.of(frame, title)[0].binary_search_by(|(_, own)| (**own).cmp(phrase)).is_ok()
    }
}

fn draw<'a>(phrases: &'a [Sibling], fits: &dyn Fn(&str) -> bool, random: &mut Random) -> Option<&'a str> {
    phrases.sample(random, DRAWS).map(|(_, phrase)| &**phrase).find(|phrase| fits(phrase))
}

/// The shortest of a row's placed answers.
pub(super) fn gold_answer(example: &Example) -> Option<GoldAnswer> {
    let shortest = example.gold_spans().min_by_key(|span| span.end - span.start)?;
    GoldAnswer::new(&example.passage, shortest)
}

/// What an answer shares with those that can replace it: its form, and the noun that its question asks for.
/// The answers to "which city" and "what city" have one frame.
pub(super) fn answer_frame(gold: &GoldAnswer, question: &str) -> Option<String> {
    if !matches!(gold.sort, Sort::Noun | Sort::Adjective | Sort::Name) {
        return None;
    }
    let is_plural = gold.head().is_some_and(|at| gold.words[at].entry().can_be(Form::Plural));
    let form = format!(
        "{:?} {is_plural} {} {}",
        gold.sort,
        !is_plural && gold.article.is_some(),
        gold.is_modifier()
    );
    let sort_noun = Question::parse(question).and_then(|question| {
        let at = question.head().filter(|_| !question.phrase[0].is("how"))?;
        let noun = if question.phrase[at].among(KIND_NOUNS) {
            question.phrase.last()?
        } else {
            &question.phrase[at]
        };
        (!noun.among(FRAMING)).then(|| stem(&noun.text))
    });
    let category = gold.head().map_or(0, |at| gold.words[at].entry().category);
    sort_noun.map(|noun| format!("answer {form} {category} {noun}"))
}

/// Its frame and its text, if it can stand for other answers.
fn as_sibling(gold: &GoldAnswer, question: &str) -> Option<(String, String)> {
    let is_plain = |word: &Word| {
        word.is_lower() == (gold.sort != Sort::Name) && word.after.is_empty() && !is_function_word(&word.text)
    };
    let is_fit = gold.words.len() <= MOST_SIBLING_WORDS
        && gold.words.iter().all(is_plain)
        && names::is_plain(&gold.words);
    Some((answer_frame(gold, question).filter(|_| is_fit)?, join(&gold.words)))
}
