//! A data set's names, years, modifiers and answers, grouped by what they can replace.
//!
//! Phrases of one group are siblings, and the group's key is their frame. "Tessock" and "Brindlow" are
//! siblings if each stands before "office".

use std::collections::{BTreeSet, HashMap};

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

use crate::hashing::{HashRing, Points, is_question_sampled, is_sampled};

/// About this much text is read, and this many answers, from all over the set.
const MOST_BYTES: usize = 16 << 20;
const MOST_ANSWERS: usize = 100_000;
const FEW_FRAMES: usize = 500;
const PHRASES_TRIED: usize = 8;
/// A longer answer seldom fits another sentence.
pub(super) const MOST_SIBLING_WORDS: usize = 3;
const MOST_NAME_WORDS: usize = 3;

/// A set's phrases, by their frame.
pub(crate) struct Siblings(HashMap<String, Frame>);

/// The phrases that have one frame.
struct Frame {
    /// A phrase stands here once for each article that has it, so a common one is drawn more often.
    all: HashRing,
    by_title: HashMap<Box<str>, HashRing>,
}

/// By frame, each phrase that was found, after the title of its article.
#[derive(Default)]
struct Mentions<'a>(HashMap<String, BTreeSet<(&'a str, String)>>);

impl<'a> Mentions<'a> {
    fn read(&mut self, title: &'a str, sentence: &[Word]) {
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

    fn add(&mut self, frame: String, title: &'a str, phrase: &str) {
        self.0.entry(frame).or_default().insert((title, phrase.into()));
    }
}

impl Frame {
    fn new(mentions: &BTreeSet<(&str, String)>) -> Self {
        let mentions: Vec<(&str, &str)> =
            mentions.iter().map(|(title, phrase)| (*title, phrase.as_str())).collect();
        let mut by_title = HashMap::new();
        for article in mentions.chunk_by(|a, b| a.0 == b.0) {
            by_title.insert(article[0].0.into(), HashRing::new(article.iter().copied()));
        }
        Self { all: HashRing::new(mentions), by_title }
    }
}

impl Siblings {
    pub fn new(set: &DataSet) -> Self {
        // A passage is read once. If it has several titles, it takes the alphabetically first.
        let mut passages: HashMap<*const u8, &Example> = HashMap::new();
        for row in set.originals() {
            let chosen = passages.entry(row.passage.as_ptr()).or_insert(row);
            if row.title < chosen.title {
                *chosen = row;
            }
        }
        let mut mentions = Mentions::default();
        let bytes = passages.values().map(|row| row.passage.len()).sum();
        for row in passages.values().filter(|row| is_sampled(&[&row.passage], MOST_BYTES, bytes)) {
            for sentence in sentences(&row.passage) {
                mentions.read(&row.title, &words(sentence.of(&row.passage)));
            }
        }
        let questions = set.originals().count();
        for row in set.originals().filter(|row| is_question_sampled(row, MOST_ANSWERS, questions)) {
            if let Some((frame, answer)) = gold_answer(row).and_then(|gold| as_sibling(&gold, &row.question))
            {
                mentions.add(frame, &row.title, &answer);
            }
        }
        Self(mentions.0.into_iter().map(|(frame, found)| (frame, Frame::new(&found))).collect())
    }

    fn of_article(&self, frame: &str, title: &str) -> Option<&HashRing> {
        self.0.get(frame)?.by_title.get(title)
    }

    /// A phrase of this frame that `fits`, from the same article if it has one.
    pub(super) fn draw(
        &self,
        frame: &str,
        title: &str,
        fits: &dyn Fn(&str) -> bool,
        random: &mut Random,
    ) -> Option<&str> {
        let points = Points::draw(random);
        let near = self.of_article(frame, title).and_then(|ring| first_that_fits(ring, &points, fits));
        near.or_else(|| first_that_fits(&self.0.get(frame)?.all, &points, fits))
    }

    /// The same, from that article alone.
    pub(super) fn draw_near(
        &self,
        frame: &str,
        title: &str,
        fits: &dyn Fn(&str) -> bool,
        random: &mut Random,
    ) -> Option<&str> {
        let points = Points::draw(random);
        first_that_fits(self.of_article(frame, title)?, &points, fits)
    }

    /// Whether the set is about many unrelated things.
    pub(super) fn is_large(&self) -> bool {
        self.0.len() > FEW_FRAMES
    }

    /// Whether an article has this phrase in this frame.
    pub(super) fn has(&self, frame: &str, title: &str, phrase: &str) -> bool {
        self.of_article(frame, title).is_some_and(|ring| ring.contains(title, phrase))
    }
}

fn first_that_fits<'a>(ring: &'a HashRing, points: &Points, fits: &dyn Fn(&str) -> bool) -> Option<&'a str> {
    ring.walk(points).take(PHRASES_TRIED).find(|phrase| fits(phrase))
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
