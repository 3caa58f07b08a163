//! One detail for another, wherever it stands and in whichever form.

use crate::english::verbs::Verb;
use crate::english::words::{BE, DETERMINERS, HAVE, PREPOSITIONS, Word, capitalised, words};

#[derive(Default)]
pub(super) struct Swap {
    /// Old and new phrases. An earlier pair wins.
    pub pairs: Vec<[String; 2]>,
    pub verbs: Option<[Verb; 2]>,
    /// Whether every pair must be found, as when two names change places.
    pub needs_all: bool,
    /// Whether a date or an amount in the answer must rise, or fall, to make sense.
    pub later: Option<bool>,
    /// Whether the new word may not suit its sentence.
    pub is_loose: bool,
}

impl Swap {
    pub fn loose(self, is_loose: bool) -> Self {
        Self { is_loose, ..self }
    }

    pub fn of(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { pairs: vec![[old.into(), new.into()]], ..Self::default() }
    }

    /// `None` if `text` lacks the detail.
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

/// Whether the word before allows a verb here.
pub(super) fn can_be_verb(text: &[Word], at: usize) -> bool {
    let Some(previous) = at.checked_sub(1).map(|before| &text[before]) else { return true };
    let is_determiner = DETERMINERS.iter().chain(&["what", "which", "whose"]).any(|word| previous.is(word));
    let is_noun_here = (is_determiner && text[at].entry().verb < 95) || previous.is_possessive();
    !is_noun_here && (previous.is("to") || !previous.among(PREPOSITIONS)) && text[at].is_lower()
}
