//! Changes what a question is about, so that a sentence that answers it does not answer the original.

use rand::RngExt;
use rand::seq::IndexedRandom;
use truespan_core::random::Random;
use truespan_core::span::{Span, whole_word_matches};

use crate::lexicon::{Form, SwapKind, contrasts, lexicon};
use crate::numbers::{another, is_number};
use crate::parse::Question;
use crate::passage::Passage;
use crate::similar_names::kin;
use crate::words::{DETERMINERS, FRAMING, PREPOSITIONS, Word, is_function_word};

/// Words whose swaps do not fit the same sentence, as in "made down of".
const FIXED: &[&str] = &["up", "down", "out", "off", "little", "leave", "leaves", "leaving", "left", "today"];

/// A word that can be swapped.
struct Site {
    /// Its place in the phrase, the words before the gap and the words after it, end to end.
    at: usize,
    /// `None` for a number.
    swaps: Option<Vec<String>>,
    /// Whether this change alone is sure to make it another question.
    decisive: bool,
}

/// The words of one question that can be swapped. "When did Oak buy the mill?" can get another name for
/// "Oak", or "sold" for "bought".
pub struct Mutator<'a> {
    question: &'a Question,
    sites: Vec<Site>,
}

impl<'a> Mutator<'a> {
    /// `text` is the question as written, and `names_like` gives the names that could replace one.
    pub fn new(
        question: &'a Question,
        text: &str,
        passage: &Passage<'_>,
        names_like: &dyn Fn(&Word) -> Vec<String>,
    ) -> Self {
        let all: Vec<&Word> =
            question.phrase.iter().chain(&question.before_gap).chain(&question.after_gap).collect();
        let asked = Passage::new(text);
        // A preamble such as "According to Oak," can change and leave the question standing.
        let preamble = question.before_gap.iter().position(Word::ends_phrase).map_or(0, |last| last + 1);
        let mut sites = Vec::new();
        for (at, word) in all.iter().enumerate().skip(1) {
            let lower = word.text.to_lowercase();
            let aside = at < question.phrase.len() + preamble
                || all[at.saturating_sub(3)..at].iter().any(|w| w.is("according"));
            let next = all.get(at + 1).filter(|_| {
                word.after.is_empty() && at + 1 != question.phrase.len() + question.before_gap.len()
            });
            let (mut swaps, decisive) = if Some(at) == question.head() || (at == 1 && all[0].is("how")) {
                continue;
            } else if is_number(&word.text) {
                sites.push(Site { at, swaps: None, decisive: !aside });
                continue;
            } else if opens_as_common_word(word, text, passage.text()) {
                continue;
            } else if word.is_capitalised() && word.text.len() > 1 && !is_function_word(&lower)
                || word.is("US") && !word.is_lower()
            {
                // A new first name alone could pass for the same person, so it changes with the last.
                let mut names = names_like(word);
                names.retain(|name| !passage.holds(name));
                (names, !next.is_some_and(|next| next.is_capitalised() || is_number(&next.text)))
            } else if word.is_lower() && !word.among(FRAMING) && !word.among(FIXED) {
                let (mut swaps, is_opposite) = common_swaps(word, all[at - 1], next.copied());
                swaps.retain(|swap| is_opposite || !passage.holds(swap));
                (swaps.into_iter().map(String::from).collect(), is_opposite)
            } else {
                continue;
            };
            swaps.retain(|swap| !asked.holds(swap));
            if !swaps.is_empty() {
                sites.push(Site { at, swaps: Some(swaps), decisive: decisive && !aside });
            }
        }
        Self { question, sites }
    }

    /// A changed question and its new words. Successive attempts lead with different words.
    pub fn mutate(&self, attempt: usize, random: &mut Random) -> Option<(Question, Vec<String>)> {
        let decisive: Vec<usize> =
            self.sites.iter().filter(|site| site.decisive).map(|site| site.at).collect();
        let lead = decisive.get(attempt % decisive.len().max(1)).copied();
        // With no decisive word, two nouns change.
        let count = if lead.is_some() { 0 } else { 2 };
        let pair: Vec<usize> = self.sites.sample(random, count).map(|site| site.at).collect();
        let mut changed = self.question.clone();
        let phrase_length = changed.phrase.len();
        let mut all: Vec<&mut Word> =
            changed.phrase.iter_mut().chain(&mut changed.before_gap).chain(&mut changed.after_gap).collect();
        let mut swapped = Vec::new();
        for site in &self.sites {
            let same_name =
                |lead: usize| site.at < lead && (site.at..lead).all(|at| all[at].is_capitalised());
            let chosen = pair.contains(&site.at)
                || lead.is_some_and(|lead| {
                    site.at == lead
                        || (same_name(lead) && random.random_bool(0.7))
                        || (site.decisive
                            && all[site.at].text.starts_with(|c: char| !c.is_lowercase())
                            && random.random_bool(0.15))
                });
            if chosen {
                let text = match &site.swaps {
                    Some(swaps) => swaps.choose(random)?.clone(),
                    None => another(&all[site.at].text, random),
                };
                if std::mem::replace(&mut all[site.at].text, text) == all[site.at].text {
                    return None;
                }
                swapped.push(site.at);
            }
        }
        let new_words: Vec<String> = swapped.iter().map(|&at| all[at].text.clone()).collect();
        changed.phrase_changed = swapped.iter().any(|&at| at < phrase_length);
        (!swapped.is_empty()).then_some((changed, new_words))
    }
}

/// Whether a word has its capital only because it opens the question, as in "Avoiding what is wise?"
fn opens_as_common_word(word: &Word, question: &str, passage: &str) -> bool {
    let stands_inside = |span: Span| passage[..span.start].trim_end().ends_with(char::is_alphanumeric);
    question.trim_start().starts_with(&word.text)
        && lexicon().knows(&word.text.to_lowercase())
        && !whole_word_matches(passage, &word.text).any(stands_inside)
}

/// Swaps for a lower-case word in its likeliest class, and whether they are opposites.
fn common_swaps(word: &Word, previous: &Word, next: Option<&Word>) -> (Vec<&'static str>, bool) {
    let contrasting = contrasts(&word.text);
    if !(contrasting.is_empty() || (previous.is("to") && word.is("last"))) {
        return (contrasting, true);
    }
    let entry = word.entry();
    let in_noun_phrase = previous.among(DETERMINERS)
        || previous.is_possessive()
        || (previous.among(PREPOSITIONS) && !previous.is("to"));
    let before_noun = next.is_some_and(|next| !is_function_word(&next.text));
    let classes = [
        (entry.noun, SwapKind::OppositeNoun),
        (if in_noun_phrase { 0 } else { entry.verb }, SwapKind::OppositeVerb),
        (if before_noun || !in_noun_phrase { entry.adjective } else { 0 }, SwapKind::OppositeAdjective),
        (entry.adverb, SwapKind::OppositeAdverb),
    ];
    let Some((1.., class)) = classes.into_iter().max_by_key(|&(share, _)| share) else {
        return (Vec::new(), false);
    };
    // "Began to mix" has no "ended to mix", nor "next to it" a "previous to it".
    if (class == SwapKind::OppositeVerb || word.is("next")) && next.is_some_and(|next| next.is("to")) {
        return (Vec::new(), false);
    }
    let opposites = lexicon().swaps(&word.text, class);
    if opposites.is_empty() && class == SwapKind::OppositeNoun && !entry.can_be(Form::Gerund) {
        return (if previous.is("to") && entry.verb > 0 { Vec::new() } else { kin(&word.text) }, false);
    }
    (opposites, true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, or_dash, random};

    #[test]
    fn a_deciding_word_changes() {
        let rule = |text: &str| {
            let (question, passage) = (Question::parse(text).unwrap(), Passage::new(""));
            let mutator = Mutator::new(&question, text, &passage, &|_| vec!["Ash".into()]);
            or_dash(
                mutator.mutate(0, &mut random()).map(|(changed, _)| changed.statement("X", &mut random())),
            )
        };
        let cases = [
            ("When did Oak arrive?", "Ash arrived in X."),
            ("Who bought it?", "X sold it."),
            ("What is it?", "-"),
        ];
        check(rule, &cases);
    }
}
