//! The names, years, modifiers and answers of a data set, by the company that they keep.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_core::sentences::sentences;
use truespan_data::DataSet;

use super::other_answer::Gold;
use super::{names, quantities};
use crate::english::lexicon::Form;
use crate::english::mutate::FRAMING;
use crate::english::words::{DETERMINERS, PREPOSITIONS, Word, is_function_word, stem, words};

/// About this much text is read, and this many answers, from all over the set.
const MOST_BYTES: usize = 16 << 20;
const MOST_ANSWERS: usize = 100_000;
const FEW_FRAMES: usize = 500;
const DRAWS: usize = 8;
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
            if let Some((frame, answer)) = Gold::new(row, None).and_then(|gold| gold.as_sibling()) {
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

/// If the word at `at` is the one modifier of a noun, as in "the meal allowance", what its siblings share.
pub(super) fn modifier_frame(text: &[Word], at: usize) -> Option<String> {
    let (word, head) = (&text[at], text.get(at + 1)?);
    let opens = at == 0 || DETERMINERS.iter().chain(PREPOSITIONS).any(|opener| text[at - 1].is(opener));
    let closes = !head.after.is_empty()
        || text.get(at + 2).is_none_or(|next| is_function_word(&next.text) || !next.is_noun());
    if !(opens && closes && word.after.is_empty() && head.is_noun() && head.entry().verb < 30) {
        return None;
    }
    let is_plain_noun = word.is_noun() && !word.entry().can_be(Form::Plural) && !word.among(FRAMING);
    (is_plain_noun && !quantities::is_quantity(word)).then(|| format!("noun before {}", stem(&head.text)))
}
