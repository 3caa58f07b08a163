//! A question as a statement. It takes only the questions and answers whose statement is sure to read well.

use truespan_data::dataset::Example;

use super::clause::{Clause, gap};
use super::swap::Swap;
use crate::Passage;
use crate::english::lexicon::{Form, lexicon};
use crate::english::parse::{Question, Role};
use crate::english::verbs::Verb;
use crate::english::words::{
    BE, CLAUSE_OPENERS, DETERMINERS, DO, HAVE, PREPOSITIONS, PRONOUNS, QUESTION_WORDS, Word, capitalised,
    is_function_word, join, words,
};

const MOST_WORDS: usize = 22;
const MOST_KEYWORDS: usize = 5;
const SURE_WORDS: usize = 14;
/// With one of these a question compares, or asks for a verb.
const UNFIT: &[&str] =
    &["or", "do", "doing", "done", "else", "happen", "happened", "happens", "besides", "why"];

#[derive(Clone)]
pub(super) struct Asked {
    pub question: Question,
    pub clause: Clause,
}

pub(super) fn is_yes_or_no(question: &[Word]) -> bool {
    let lower = |word: &Word| Word { text: word.text.to_lowercase().replace("n't", ""), ..Word::default() };
    question.first().is_some_and(|first| lower(first).is_auxiliary() && first.text != "May")
        && !question.iter().any(|word| lower(word).among(QUESTION_WORDS) || word.is("or"))
}

/// "Can I" becomes "can you", and keywords that end in a noun become a question about it.
fn impersonal(question: &[Word]) -> String {
    let is_keywords = question.len() <= MOST_KEYWORDS
        && question.iter().all(|word| {
            word.after.is_empty()
                && (word.among(PREPOSITIONS) || !is_function_word(&word.text.to_lowercase()))
        });
    let is_about_a_noun =
        question.last().is_some_and(|last| last.entry().noun >= 30 && !last.entry().can_be(Form::Plural));
    if is_keywords && is_about_a_noun {
        return format!("What is the {}", join(question));
    }
    let mut question = question.to_vec();
    // After a name, "I" is a number.
    for at in (1..question.len())
        .filter(|&at| question[at].text != "I" || !question[at - 1].is_capitalised())
        .collect::<Vec<_>>()
    {
        let pairs = [("I", "you"), ("my", "your"), ("me", "you"), ("am", "are")];
        if let Some((_, other)) = pairs.into_iter().find(|(own, _)| question[at].text == *own) {
            question[at].text = other.into();
        }
    }
    join(&question)
}

impl Asked {
    pub fn new(example: &Example, passage: &Passage<'_>) -> Option<Self> {
        let question = Question::parse(&impersonal(&words(&example.question)))?;
        let around = [&question.before_gap[..], &[gap()], &question.after_gap].concat();
        let is_misspelt = |word: &Word| {
            word.is_lower()
                && !is_function_word(&word.text)
                && !lexicon().knows(&word.text)
                && !passage.holds(&word.text)
        };
        let is_unfit = |word: &Word| {
            UNFIT.iter().any(|unfit| word.is(unfit))
                || word.among(&["what", "how", "which", "whom"])
                || is_misspelt(word)
        };
        let stutters = around.windows(2).any(|pair| pair[0].is(&pair[1].text));
        let text = join(&around);
        let is_unbalanced = text.matches(['"', '“', '”']).count() % 2 == 1
            || text.matches('(').count() != text.matches(')').count();
        let at = question.before_gap.len();
        let subject_and_verb = question.subject_and_verb.map(|[subject, verb]| {
            let adverbs = around[at + 1..].iter().take_while(|word| word.is_adverb()).count();
            [subject, if verb == at { at + 1 + adverbs } else { verb }]
        });
        let is_involved = |word: &Word| {
            word.among(CLAUSE_OPENERS)
                || word.among(&["they", "it", "he", "she", "some", "another", "other", "one", "two"])
        };
        let commas = around.iter().filter(|word| word.ends_phrase()).count();
        let verbs = around.iter().filter(|word| word.entry().verb > 70).count();
        let is_loose = around.len() > SURE_WORDS || around.iter().any(is_involved) || commas > 1 || verbs > 2;
        let asked = Self { question, clause: Clause { words: around, subject_and_verb, is_loose } };
        let is_plain = asked.clause.words.len() <= MOST_WORDS
            && !asked.clause.words.iter().any(is_unfit)
            && !is_unbalanced
            && !stutters;
        (is_plain && asked.is_trusted()).then_some(asked)
    }

    /// The parser guesses where it must. These are the signs of a wrong guess.
    fn is_trusted(&self) -> bool {
        let (Self { question, clause }, at) = (self, self.clause.gap_at());
        let (all, last) = (&clause.words, clause.words.len() - 1);
        let is_finite = |word: &Word| {
            word.is_auxiliary() || word.verb_odds(Form::Past).max(word.verb_odds(Form::ThirdPerson)) > 60
        };
        if question.phrase[1..]
            .iter()
            .any(|word| word.verb_odds(Form::Past) > 60 || word.is_possessive() || word.among(&["and", "to"]))
        {
            return false;
        }
        let Some([subject, verb]) = clause.subject_and_verb else {
            let follows = at.checked_sub(1).map(|before| &all[before]);
            let has_place = follows
                .is_some_and(|word| word.among(PREPOSITIONS) || word.among(BE) || word.entry().verb > 50);
            return has_place
                && all[..at].iter().any(is_finite)
                && (at == last || all[at + 1].among(PREPOSITIONS));
        };
        let Some(finite) = all.get(verb) else { return false };
        let (subject, predicate) = (&all[subject..verb], &all[verb + 1..]);
        let opens_clause =
            |word: &Word| word.among(CLAUSE_OPENERS) || word.is_auxiliary() || word.ends_phrase();
        let ends_in_noun = subject.last().is_some_and(|word| {
            !word.among(PREPOSITIONS)
                && !word.among(DETERMINERS)
                && !word.is_possessive()
                && word.entry().verb < 80
                && !word.is("and")
        });
        let is_copula = finite.among(BE);
        let inner_clause = all[verb.min(at)..at].iter().skip(1).any(|word| {
            word.among(CLAUSE_OPENERS)
                || word.among(&["after", "before", "if", "as"]) && question.role == Role::Adjunct
        });
        // "Oak said that Ash won _" and "Oak told Ash _" can have their gap in either of two places.
        let is_far = question.inverted
            && question.role == Role::Argument
            && at > verb + 1
            && !all[at - 1].among(PREPOSITIONS)
            && all[at - 1].entry().verb < 50
            && !is_copula;
        let tense_is_lost = question.inverted && !finite.is_auxiliary() && Verb::of(&finite.text).is_none();
        let second_verb = !finite.is_auxiliary()
            && predicate
                .iter()
                .take_while(|word| !word.among(CLAUSE_OPENERS) && !word.is("to"))
                .any(|word| word.is_auxiliary());
        let dangles = all[last].among(PREPOSITIONS)
            || all[last].among(DETERMINERS)
            || (all[last].is_auxiliary() && verb == last);
        let lost_verb = is_copula
            && question.inverted
            && subject.last().is_some_and(|word| word.verb_odds(Form::Participle) > 50);
        // In "what is it used to make", the answer is the object of the second verb.
        let skips_verb = question.inverted
            && at < last
            && question.role == Role::Argument
            && !all[at - 1].among(PREPOSITIONS)
            && (all[at + 1].is("to") || !(is_function_word(&all[at + 1].text) || all[at + 1].is_adverb()));
        let next_is_verb =
            predicate.first().is_some_and(|next| next.is("last") || next.verb_odds(Form::Base) > 50)
                || Verb::of(&finite.text).is_some_and(|verb| verb.base == "down");
        let is_mistaken = (next_is_verb && (!finite.is_auxiliary() || finite.among(BE)))
            || (finite.among(BE) && subject.len() > 1 && subject[subject.len() - 1].entry().adverb > 30);
        ends_in_noun
            && !skips_verb
            && (subject.len() == 1 || !subject[0].among(PRONOUNS))
            && !is_mistaken
            && (!subject.iter().any(opens_clause) || question.role == Role::Identity)
            && !(inner_clause || is_far || tense_is_lost || second_verb || dangles || lost_verb)
    }

    /// `None` if the question lacks the detail.
    pub fn swapped(&self, swap: &Swap) -> Option<Self> {
        let mut changed = self.clone();
        match (self.clause.swapped(swap), swap.applied(&self.question.phrase)) {
            (Some(clause), None) => changed.clause = clause,
            (None, Some(phrase)) => {
                (changed.question.phrase, changed.question.phrase_changed) = (phrase, true);
                changed.clause.is_loose |= swap.is_loose;
            }
            _ => return None,
        }
        Some(changed)
    }

    /// The question that a changed statement answers.
    pub fn question_for(&self, clause: &Clause) -> Option<String> {
        let (mut all, at, phrase) = (clause.words.clone(), clause.gap_at(), &self.question.phrase);
        let moved = clause.subject_and_verb.filter(|&[_, verb]| at > verb);
        let Some([subject, verb]) = moved else {
            let phrase = if all.get(at)?.is_possessive() { &words("whose") } else { phrase };
            all.splice(at..=at, phrase.iter().cloned());
            return Some(format!("{}?", capitalised(&join(&all))));
        };
        let mut front = phrase.clone();
        all.remove(at);
        if at == all.len() && all[at - 1].among(&["in", "on", "at", "during"]) {
            front.insert(0, all.remove(at - 1));
        }
        let verb = (verb..all.len()).find(|&at| !all[at].is_adverb() && !all[at].is("never"))?;
        let has_participle = all[verb + 1..]
            .iter()
            .find(|word| !word.is_adverb())
            .is_some_and(|word| word.verb_odds(Form::Participle) > 0);
        if all[verb].is_auxiliary()
            && (has_participle || !all[verb].among(HAVE))
            && (!all[verb].among(DO) || all.get(verb + 1)?.is("not"))
        {
            front.push(all.remove(verb));
        } else {
            let forms = Verb::of(&all[verb].text)?;
            let form = std::mem::replace(&mut all[verb].text, forms.base.into());
            front.extend(words(if form == forms.past {
                "did"
            } else if form == forms.base {
                "do"
            } else {
                "does"
            }));
        }
        all.splice(subject..subject, front);
        Some(format!("{}?", capitalised(&join(&all))))
    }
}
