//! One detail for another, wherever it stands and in whichever form.

use crate::verbs::Verb;
use crate::words::{BE, DETERMINERS, HAVE, PREPOSITIONS, Word, capitalised, words};

/// A replacement that keeps capitals, punctuation and tense. "Oak" for "Ash" makes "Ash's mill" into "Oak's
/// mill", and "sell" for "build" makes "was built" into "was sold".
#[derive(Default)]
pub struct Swap {
    /// Old and new phrases. An earlier pair wins.
    pub pairs: Vec<[String; 2]>,
    /// The old and the new verb, which are matched in any form.
    pub verbs: Option<[Verb; 2]>,
    /// Whether every pair must be found, as when two names change places.
    pub needs_all: bool,
    /// Whether a date or an amount in the answer must rise, or fall, to make sense.
    pub later: Option<bool>,
    /// Whether the new word may not suit its sentence.
    pub may_be_ungrammatical: bool,
}

impl Swap {
    /// The same swap, marked as one that may not suit its sentence, or not.
    pub fn doubtful_if(self, may_be_ungrammatical: bool) -> Self {
        Self { may_be_ungrammatical, ..self }
    }

    /// A swap of one phrase for another.
    pub fn of(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { pairs: vec![[old.into(), new.into()]], ..Self::default() }
    }

    /// `text` with every mention of the detail replaced. `None` if it has none.
    pub fn applied(&self, text: &[Word]) -> Option<Vec<Word>> {
        let (mut changed, mut found, mut at) = (Vec::new(), vec![false; self.pairs.len() + 1], 0);
        while at < text.len() {
            let Some((pair, length, new)) = self.at(text, at) else {
                changed.push(text[at].clone());
                at += 1;
                continue;
            };
            let mut new = words(&new);
            new.first_mut()?.before.insert_str(0, &text[at].before);
            if let ([_, second], 2) = (&mut new[..], length) {
                second.before.clone_from(&text[at + 1].before);
            }
            let (old, last) = (&text[at + length - 1], new.last_mut()?);
            let is_bare_apostrophe = old.after == "'" && old.is_possessive() && !last.text.ends_with('s');
            last.after.push_str(if is_bare_apostrophe { "'s" } else { &old.after });
            if text[at].is_capitalised() {
                new[0].text = capitalised(&new[0].text);
            }
            changed.extend(new);
            (found[pair], at) = (true, at + length);
        }
        let is_done =
            if self.needs_all { !found[..self.pairs.len()].contains(&false) } else { found.contains(&true) };
        is_done.then_some(changed)
    }

    /// The pair that matches at a place, the number of words that it takes, and their replacement.
    fn at(&self, text: &[Word], at: usize) -> Option<(usize, usize, String)> {
        for (pair, [old, new]) in self.pairs.iter().enumerate() {
            let length = old.split(' ').count();
            if text
                .get(at..at + length)
                .is_some_and(|run| run.iter().zip(old.split(' ')).all(|(word, old)| word.is(old)))
            {
                return Some((pair, length, new.clone()));
            }
        }
        let [old, new] = self.verbs.filter(|_| can_be_verb(text, at))?;
        let lower = text[at].text.to_lowercase();
        let is_passive =
            text[..at].iter().any(|word| word.among(BE) || word.among(HAVE) || word.among(&["be", "being"]))
                || text.get(at + 1).is_some_and(|next| next.is("by"));
        let form = match old.forms().iter().position(|form| *form == lower)? {
            _ if is_passive && lower == old.participle => new.participle,
            form => new.forms()[form],
        };
        Some((self.pairs.len(), 1, form.into()))
    }
}

/// Whether the word before allows a verb here. "Plan" can be one in "they plan", and cannot in "the plan".
pub fn can_be_verb(text: &[Word], at: usize) -> bool {
    let Some(previous) = at.checked_sub(1).map(|before| &text[before]) else { return true };
    let is_determiner = DETERMINERS.iter().chain(&["what", "which", "whose"]).any(|word| previous.is(word));
    let is_noun_here = (is_determiner && text[at].entry().verb < 95) || previous.is_possessive();
    !is_noun_here && (previous.is("to") || !previous.among(PREPOSITIONS)) && text[at].is_lower()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, or_dash};
    use crate::words::join;

    #[test]
    fn a_phrase_keeps_its_capital_and_punctuation() {
        let rule =
            |text: &str| or_dash(Swap::of("weavers", "guild").applied(&words(text)).map(|new| join(&new)));
        let cases = [
            ("Weavers, mostly", "Guild, mostly"),
            ("the weavers' hall", "the guild's hall"),
            ("the mill", "-"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn a_verb_keeps_its_form() {
        let rule = |text: &str| {
            let verbs = ["build", "take"].map(|base| Verb::named(base).unwrap());
            let swap = Swap { verbs: Some(verbs), ..Swap::default() };
            or_dash(swap.applied(&words(text)).map(|new| join(&new)))
        };
        let cases = [
            ("Oak built it", "Oak took it"),
            ("it was built", "it was taken"),
            ("Oak builds it", "Oak takes it"),
            ("the building", "-"),
        ];
        check(rule, &cases);
    }
}
