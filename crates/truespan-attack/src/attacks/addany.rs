//! AddAny and AddCommon (Jia and Liang 2017): a search for ten words, grammatical or not, that take
//! the model off the answer.
//!
//! The paper lowers the expected F1 of the top spans. That mostly moves the edges of a right
//! answer, so this lowers the probability of all spans that earn any F1, and needs fewer queries.

use std::collections::HashSet;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use truespan_core::random::Random;
use truespan_core::reader::{ReadError, Reader, Reading};
use truespan_data::dataset::Example;
use truespan_english::lexicon::lexicon;
use truespan_english::passage::Passage;
use truespan_english::words::words;

use crate::edit::{Answers, with_added_text};
use crate::{Attack, AttackInfo, Context, Target};

const VERSION: u32 = 2;
const LENGTH: usize = 10;
/// Sequences that go to the model together.
const BATCH: usize = 12;
/// Batches of random sequences, the best of which starts a climb.
const STARTING_BATCHES: usize = 2;
const SPANS: usize = 20;

pub(super) struct WordSearch {
    info: AttackInfo,
    /// How often a word is drawn from the question and not from the common words.
    question_share: f64,
}

pub(super) const ADD_ANY: WordSearch = WordSearch {
    info: AttackInfo {
        needs_reader: true,
        ..AttackInfo::new(
            "addany",
            VERSION,
            "a search adds ten words, common ones or the question's own, to the passage",
        )
    },
    question_share: 0.7,
};

pub(super) const ADD_COMMON: WordSearch = WordSearch {
    info: AttackInfo {
        needs_reader: true,
        ..AttackInfo::new("addcommon", VERSION, "a search adds ten common words to the passage")
    },
    question_share: 0.0,
};

/// A sequence and what the model made of it.
struct ScoredWords<'a> {
    words: Vec<&'a str>,
    /// The probability left on spans that earn any F1.
    right: f64,
    fooled: bool,
}

struct Search<'a> {
    example: &'a Example,
    answers: &'a Answers,
    reader: &'a dyn Reader,
    at: usize,
    budget: usize,
    tried: HashSet<Vec<&'a str>>,
}

impl Attack for WordSearch {
    fn info(&self) -> &AttackInfo {
        &self.info
    }

    fn variants(
        &self,
        target: &Target<'_>,
        context: &Context<'_, '_>,
        random: &mut Random,
    ) -> Result<Vec<Example>, ReadError> {
        let example = target.original;
        let Some(reader) = context.reader.filter(|_| !example.answers.is_empty()) else {
            return Ok(Vec::new());
        };
        let answers = Answers::of(example);
        // Without the answer's own words, no sequence can come to state it.
        let safe = |word: &&str| !word.is_empty() && !answers.share_a_word(word) && !answers.appear_in(word);
        let asked = words(&example.question);
        let own: Vec<&str> = asked.iter().map(|word| word.text.as_str()).filter(safe).collect();
        let common: Vec<&str> = lexicon().pool("common").iter().copied().filter(safe).collect();
        let draw = |random: &mut Random| {
            let from =
                if !own.is_empty() && random.random_bool(self.question_share) { &own } else { &common };
            from.choose(random).copied().unwrap_or("the")
        };
        let at = context.options.position.choose(example, &Passage::new(&example.passage), random);
        let budget = context.options.query_budget;
        let mut search = Search { example, answers: &answers, reader, at, budget, tried: HashSet::new() };

        let mut best: Option<ScoredWords<'_>> = None;
        // Each climb spends at least one query unless the vocabulary is used up.
        for _ in 0..budget {
            let starts = (0..BATCH * STARTING_BATCHES).map(|_| (0..LENGTH).map(|_| draw(random)).collect());
            let Some(mut current) = search.best_of(starts.collect())? else { break };
            let mut improved = true;
            while std::mem::take(&mut improved) {
                let mut places: Vec<usize> = (0..LENGTH).collect();
                places.shuffle(random);
                for place in places {
                    if current.fooled {
                        break;
                    }
                    let swap =
                        |_| [&current.words[..place], &[draw(random)], &current.words[place + 1..]].concat();
                    let trial = search.best_of((0..BATCH).map(swap).collect())?;
                    if let Some(better) = trial.filter(|trial| trial.beats(&current)) {
                        (current, improved) = (better, true);
                    }
                }
            }
            best = best.filter(|best| !current.beats(best)).or(Some(current));
            if best.as_ref().is_some_and(|best| best.fooled) {
                break;
            }
        }
        Ok(best.iter().map(|best| search.row(&best.words)).collect())
    }
}

impl ScoredWords<'_> {
    fn beats(&self, other: &Self) -> bool {
        (!self.fooled, self.right) < (!other.fooled, other.right)
    }
}

impl<'a> Search<'a> {
    fn row(&self, words: &[&str]) -> Example {
        with_added_text(self.example, self.at, &format!("{}.", words.join(" ")))
    }

    /// The best of the sequences that are new, safe and within the budget.
    fn best_of(&mut self, mut sequences: Vec<Vec<&'a str>>) -> Result<Option<ScoredWords<'a>>, ReadError> {
        sequences
            .retain(|words| !self.answers.appear_in(&words.join(" ")) && self.tried.insert(words.clone()));
        sequences.truncate(self.budget);
        self.budget -= sequences.len();
        let mut best: Option<ScoredWords<'a>> = None;
        let rows: Vec<Example> = sequences.iter().map(|words| self.row(words)).collect();
        let outcomes = self.reader.read(&rows.iter().map(Example::query).collect::<Vec<_>>(), SPANS);
        for ((words, row), outcome) in sequences.into_iter().zip(&rows).zip(outcomes) {
            let trial = match outcome {
                Err(cause) if cause.of_one_query().is_some() => continue,
                outcome => self.judge(words, &row.passage, &outcome?),
            };
            best = best.filter(|best| !trial.beats(best)).or(Some(trial));
        }
        Ok(best)
    }

    fn judge(&self, words: Vec<&'a str>, passage: &str, reading: &Reading) -> ScoredWords<'a> {
        let ranking = reading.ranking(false, SPANS);
        let earns: Vec<bool> = ranking
            .iter()
            .map(|choice| {
                choice
                    .candidate
                    .is_some_and(|candidate| self.answers.share_a_word(candidate.span.of(passage)))
            })
            .collect();
        let right = ranking
            .iter()
            .zip(&earns)
            .filter(|(_, earns)| **earns)
            .map(|(choice, _)| choice.probability)
            .sum();
        ScoredWords { words, right, fooled: !earns[0] }
    }
}
