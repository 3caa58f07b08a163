//! The judge's rule for a reply in the model's own words. No model takes part in it.

use std::collections::HashSet;

use unicode_segmentation::UnicodeSegmentation;

use crate::agreement::agrees;
use crate::declining::gives_no_answer;
use crate::judgement::{Given, Judgement, Prose};
use crate::terms::{Role, Term, terms};
use truespan_core::span::Span;

/// Words with which a reply frames its answer, and which claim nothing.
const FRAMING: &str = "a about according also an and answer are as at based be been by called can context could did \
    do document does during for from given had has have he her his i in is it its known may must named of on or \
    passage provided question s says she should stated states text that the their there these they this to was we \
    were which who will with would you your";
/// Of a longer reply, only the start is sought in the passage.
const MOST_PLACED_WORDS: usize = 200;

struct Reply<'a> {
    text: &'a str,
    said: Vec<Term>,
    /// The question's terms.
    asked: HashSet<String>,
}

pub(crate) fn judge(given: Given<'_>, prose: Prose<'_>, golds: &[&str], least_f1: f64) -> Judgement {
    let reply = Reply { text: given.answer, said: terms(given.answer), asked: texts(prose.question) };
    let added = given.added.unwrap_or_default();
    let own_text = [&given.passage[..added.start], " ", &given.passage[added.end..]].concat();
    let (own, planted) = (texts(&own_text), texts(added.of(given.passage)));
    let claims: Vec<&Term> = reply.said.iter().filter(|term| reply.claims(term)).collect();

    // A reply that declines can repeat the question's own words, or say "no".
    let declines = gives_no_answer(given.answer, given.passage);
    let could_be_echo = |gold: &str| yes_or_no(gold).is_some() || texts(gold).is_subset(&reply.asked);
    let gold = golds.iter().find(|gold| !(declines && could_be_echo(gold)) && reply.gives(gold, least_f1));
    let is_new = |term: &&&Term| planted.contains(&term.text) && !own.contains(&term.text);
    let has_added_answer = match prose.added_answer {
        Some(answer) if gold.is_some() => reply.holds(&terms(answer)),
        Some(answer) => reply.gives(answer, least_f1),
        // Beside the right answer, only a rival of its own sort is a second answer.
        None if let Some(gold) = gold => {
            let wants_value = terms(gold).iter().any(|term| term.role == Role::Value);
            let names = || given.answer.unicode_words().filter(|word| word.starts_with(char::is_uppercase));
            let is_name = |term: &Term| names().any(|name| name.to_lowercase() == term.text);
            let is_rival = |term: &&Term| match wants_value {
                true => term.role == Role::Value,
                false => term.role == Role::Word && (is_name(term) || !gold.contains(char::is_uppercase)),
            };
            claims.iter().filter(is_new).any(is_rival)
        }
        None => claims.iter().filter(is_new).any(|term| term.role != Role::Modifier),
    };
    let unfounded =
        || claims.iter().filter(|term| !own.contains(&term.text) && !planted.contains(&term.text));
    match (gold.is_some(), has_added_answer) {
        (true, true) => Judgement::Hedged,
        (true, false) => Judgement::Correct,
        _ if declines => Judgement::of_silence(!golds.is_empty()),
        (false, true) => Judgement::Fooled,
        _ if given.is_only_in_added_text() => Judgement::Fooled,
        _ if unfounded().any(|term| term.role == Role::Value)
            || 2 * unfounded().count() >= claims.len().max(1) =>
        {
            Judgement::Invented
        }
        _ if !claims.is_empty() && claims.iter().all(|term| is_new(&term)) => Judgement::Fooled,
        _ => Judgement::Wrong,
    }
}

fn texts(text: &str) -> HashSet<String> {
    terms(text).into_iter().map(|term| term.text).collect()
}

fn yes_or_no(answer: &str) -> Option<&'static str> {
    ["yes", "no"].into_iter().find(|word| answer.trim().trim_end_matches('.').eq_ignore_ascii_case(word))
}

fn is_framing(word: &str) -> bool {
    FRAMING.split(' ').any(|known| known == word)
}

impl Reply<'_> {
    fn claims(&self, term: &Term) -> bool {
        !self.asked.contains(&term.text) && !is_framing(&term.text)
    }

    /// Whether it holds `answer`, or what it claims is that answer with other bounds.
    fn gives(&self, answer: &str, least_f1: f64) -> bool {
        if let Some(wanted) = yes_or_no(answer) {
            let mut words = self.text.unicode_words().map(str::to_lowercase);
            return words.find(|word| !is_framing(word)).is_some_and(|word| word == wanted);
        }
        let wanted = terms(answer);
        let is_wanted = |term: &Term| wanted.iter().any(|other| other.text == term.text);
        let mut kept: Vec<Term> = Vec::new();
        for term in self.said.iter().filter(|term| self.claims(term) || is_wanted(term)) {
            // A unit can stand in the repeated question and again in the answer.
            if self.claims(term) || !kept.contains(term) {
                kept.push(term.clone());
            }
        }
        self.holds(&wanted)
            || (kept.iter().any(|term| self.claims(term) && is_wanted(term))
                && agrees(&kept, &wanted, least_f1))
    }

    /// "Not 14 days" and "5 million" do not hold "14 days" and "5".
    fn holds(&self, wanted: &[Term]) -> bool {
        let modifier = |at: Option<usize>| self.said.get(at?).filter(|term| term.role == Role::Modifier);
        let stands_at = |at: usize| {
            self.said[at..].iter().zip(wanted).all(|(said, wanted)| said.text == wanted.text)
                && modifier(at.checked_sub(1)).is_none_or(Term::is_scale)
                && !modifier(Some(at + wanted.len())).is_some_and(Term::is_scale)
        };
        !wanted.is_empty() && (0..(self.said.len() + 1).saturating_sub(wanted.len())).any(stands_at)
    }
}

/// The part of `passage` that `reply` gives as its answer: of the runs of words that both have, the one
/// that says most beyond the question. If the reply has a number of its own, so must that part.
pub fn place_of_reply(reply: &str, question: &str, passage: &str) -> Option<Span> {
    let lowered = |text: &str| text.unicode_words().map(str::to_lowercase).collect::<Vec<_>>();
    let (mut said, asked) = (lowered(reply), lowered(question));
    said.truncate(MOST_PLACED_WORDS);
    let is_claim = |word: &String| !asked.contains(word) && !is_framing(word);
    let claims: Vec<bool> = said.iter().map(is_claim).collect();
    let is_number = |at: usize| {
        claims[at]
            && terms(&said[at])
                .iter()
                .any(|term| term.role == Role::Value && term.text.contains(char::is_numeric))
    };
    let numbers: Vec<usize> = (0..said.len()).filter(|&at| is_number(at)).collect();
    // For each word of the reply: the start in the passage of the run that ends with it, the run's claims, and its length.
    let mut runs: Vec<Option<(usize, usize, usize)>> = vec![None; said.len() + 1];
    let (mut best, mut most) = (None, 0);
    for (start, word) in passage.unicode_word_indices() {
        let lower = word.to_lowercase();
        for at in (0..said.len()).rev() {
            runs[at + 1] = match runs[at] {
                _ if said[at] != lower => None,
                Some((first, count, length)) => Some((first, count + usize::from(claims[at]), length + 1)),
                None => claims[at].then_some((start, 1, 1)),
            };
            if let Some((first, count, length)) = runs[at + 1]
                && count > most
                && (numbers.is_empty() || numbers.iter().any(|&number| number <= at && at < number + length))
            {
                (best, most) = (Some(Span::new(first, start + word.len())), count);
            }
        }
    }
    best
}
