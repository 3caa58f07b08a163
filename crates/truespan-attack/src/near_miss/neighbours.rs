//! True near misses: sentences from the data's other passages, which answer questions of their own.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use truespan_core::sentences::{sentences, widened};
use truespan_core::span::Span;
use truespan_data::dataset::{DataSet, Example};
use truespan_english::family::Family;
use truespan_english::names;
use truespan_english::passage::Passage;
use truespan_english::quantities::{is_date, is_quantity};
use truespan_english::words::{Word, is_function_word, stem, words};

use super::sentence::NearMiss;
use crate::edit::Answers;
use crate::hashing::{hash, is_question_sampled};

/// A word that more sentences have is too common to find a neighbour by.
const MOST_POSTINGS: usize = 300;
/// How many of the best matches are checked.
const MOST_CANDIDATES: usize = 10;
const MOST_SENTENCES: usize = 100_000;
const MOST_SENTENCE_BYTES: usize = 220;
/// The text around an answer in which its sentence is sought.
const SURROUNDINGS: usize = 2 * MOST_SENTENCE_BYTES;
/// A sentence that opens with one of these refers to the one before it, and cannot be moved.
const LEANING: &[&str] = &[
    "he", "she", "it", "they", "this", "these", "that", "his", "her", "its", "their", "however", "but",
    "and", "also",
];

/// The sentences that hold the data's answers.
pub(crate) struct Neighbours<'a> {
    /// A question, its answer's sentence, and the answer's place in that.
    sentences: Vec<(&'a Example, &'a str, Span)>,
    /// By stem, the sentences that have it.
    postings: HashMap<String, Vec<usize>>,
}

fn stems(text: &[Word]) -> HashSet<String> {
    text.iter()
        .filter(|word| word.text.len() > 1 && !is_function_word(&word.text.to_lowercase()))
        .map(|word| stem(&word.text))
        .collect()
}

/// A question's names and numbers, each with its family.
fn details(question: &[Word]) -> Vec<(&str, Family)> {
    let names =
        names::runs(question, false).into_iter().map(|run| (&*question[run.end - 1].text, Family::Entity));
    let numbers = question.iter().filter(|word| is_quantity(word));
    names
        .chain(numbers.map(|word| (&*word.text, if is_date(word) { Family::Time } else { Family::Number })))
        .collect()
}

fn answers_sentence(row: &Example) -> Option<(&str, Span)> {
    let (answer, passage) = (row.gold_spans().next()?, &*row.passage);
    let start = passage.floor_char_boundary(answer.start.saturating_sub(SURROUNDINGS));
    let around = &passage[start..passage.floor_char_boundary(answer.end + SURROUNDINGS)];
    let span = widened(&sentences(around), Span::new(answer.start - start, answer.end - start));
    let sentence = span.of(around);
    let opening = sentence.split(|c: char| !c.is_alphabetic()).next()?.to_lowercase();
    let stands_alone = sentence.starts_with(char::is_uppercase)
        && sentence.ends_with(['.', '!'])
        && !LEANING.contains(&&*opening);
    let place = Span::new(answer.start - start - span.start, answer.end - start - span.start);
    (stands_alone && sentence.len() <= MOST_SENTENCE_BYTES && !sentence.contains('\n'))
        .then_some((sentence, place))
}

impl<'a> Neighbours<'a> {
    pub fn new(set: &'a DataSet) -> Self {
        let (mut sentences, questions) = (Vec::new(), set.originals().count());
        for row in set.originals().filter(|row| is_question_sampled(row, MOST_SENTENCES, questions)) {
            if let Some((sentence, answer)) = answers_sentence(row) {
                sentences.push((row, sentence, answer));
            }
        }
        // Of two equally good sentences the earlier is taken, so their order must not be the file's.
        sentences.sort_by_cached_key(|&(row, sentence, answer)| {
            (
                hash(&[&row.question, sentence]),
                &row.question,
                sentence,
                answer.start,
                answer.end,
                &row.passage,
            )
        });
        let mut postings: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, (_, sentence, _)) in sentences.iter().enumerate() {
            for stem in stems(&words(sentence)) {
                postings.entry(stem).or_default().push(at);
            }
        }
        Self { sentences, postings }
    }

    /// The sentence that shares most with the question, and lacks what the question is about.
    pub fn near_miss(&self, example: &Example, passage: &Passage<'_>) -> Option<NearMiss> {
        let question = words(&example.question[..example.question.floor_char_boundary(SURROUNDINGS)]);
        let (asked, mut shared) = (stems(&question), HashMap::<usize, usize>::new());
        let postings = |stem: &String| self.postings.get(stem).map_or(&[][..], Vec::as_slice);
        for &at in asked.iter().map(postings).filter(|found| found.len() <= MOST_POSTINGS).flatten() {
            *shared.entry(at).or_default() += 1;
        }
        let mut ranked: Vec<_> = shared
            .into_iter()
            .filter(|&(at, _)| !Arc::ptr_eq(&self.sentences[at].0.passage, &example.passage))
            .collect();
        ranked.sort_unstable_by_key(|&(at, count)| (std::cmp::Reverse(count), at));
        let (answers, details) = (Answers::of(example), details(&question));
        let rarest = asked.iter().min_by_key(|&stem| (postings(stem).len(), stem))?;
        ranked.into_iter().take(MOST_CANDIDATES).find_map(|(at, _)| {
            let (other, sentence, answer) = self.sentences[at];
            let stated = stems(&words(sentence));
            let lacked =
                details.iter().find(|(detail, _)| !stated.contains(&stem(detail))).map(|&(_, family)| family);
            // With no name or number, a sentence that has all but one of the words could answer as well.
            let family = lacked
                .or((!stated.contains(rarest) && asked.difference(&stated).count() > 1)
                    .then_some(Family::Scope))?;
            let theirs = words(&other.question[..other.question.floor_char_boundary(SURROUNDINGS)]);
            let is_own = |&(detail, _): &(&str, Family)| {
                stated.contains(&stem(detail)) && !passage.holds(detail) && !asked.contains(&stem(detail))
            };
            // Unless it has a name or number of its own, a sentence with over two thirds of the question's
            // words could answer the question too.
            let is_apart = self::details(&theirs).iter().any(is_own)
                || [&stated, &stems(&theirs)]
                    .iter()
                    .all(|own| 3 * asked.intersection(own).count() <= 2 * asked.len());
            let is_near = asked.intersection(&stated).count() >= 2;
            (is_near && is_apart && !answers.appear_in(sentence) && !passage.holds(answer.of(sentence))).then(
                || NearMiss {
                    family,
                    sentence: sentence.into(),
                    answer,
                    twin: Some(other.question.trim().into()),
                    may_be_ungrammatical: false,
                },
            )
        })
    }
}
