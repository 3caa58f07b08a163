//! A statement with a gap for its answer.

use truespan_core::span::Span;

use crate::answer::OtherAnswer;
use crate::swap::Swap;
use crate::words::{PREPOSITIONS, Word, capitalised, join};

/// The word that stands for the answer: a letter with no case, so that it is neither a name nor punctuation.
pub const GAP: &str = "\u{3007}";

/// A statement such as "Oak built the mill in _".
#[derive(Clone, Debug)]
pub struct Clause {
    /// The words, of which one is [`GAP`].
    pub words: Vec<Word>,
    /// Where the subject starts and where the verb with the tense stands, if the gap is in their clause.
    pub subject_and_verb: Option<[usize; 2]>,
    /// Whether it is too involved to be sure that it reads well.
    pub may_be_ungrammatical: bool,
}

/// An answer, with the words that it needs around it.
#[derive(Default)]
pub struct Filler {
    /// What comes before the answer, such as "in the".
    pub lead: Vec<Word>,
    /// The answer itself.
    pub answer: Vec<Word>,
    /// What follows it, such as "boats" after "12".
    pub tail: Vec<Word>,
    /// Whether it may not suit the gap.
    pub may_be_ungrammatical: bool,
}

impl Filler {
    /// The answer with no words around it.
    pub fn bare(other: &OtherAnswer) -> Self {
        Self {
            answer: other.words.clone(),
            may_be_ungrammatical: other.may_be_ungrammatical,
            ..Self::default()
        }
    }
}

pub(crate) fn gap() -> Word {
    Word { text: GAP.into(), ..Word::default() }
}

impl Clause {
    /// The place of the gap among the words.
    pub fn gap_at(&self) -> usize {
        self.words.iter().position(|word| word.is(GAP)).unwrap_or(self.words.len())
    }

    /// With a detail replaced. The words can shift, so the result has no `subject_and_verb`.
    pub fn swapped(&self, swap: &Swap) -> Option<Self> {
        Some(Self {
            words: swap.applied(&self.words)?,
            subject_and_verb: None,
            may_be_ungrammatical: self.may_be_ungrammatical || swap.may_be_ungrammatical,
        })
    }

    /// The words of the subject up to its noun, with `filler` in any gap. "The owner of the mill was _" gives
    /// "the owner".
    pub fn subject(&self, filler: &Filler) -> Vec<Word> {
        let [start, verb] = self.subject_and_verb.unwrap_or_default();
        let fill = |word: &Word| {
            if word.is(GAP) {
                [&filler.lead[..], &filler.answer, &filler.tail].concat()
            } else {
                vec![word.clone()]
            }
        };
        let subject: Vec<Word> = self.words[start..verb].iter().flat_map(fill).collect();
        let is_share =
            |at: usize| subject[at].after == "%" || subject[at].among(&["percent", "some", "most", "many"]);
        let end = (1..subject.len()).find(|&at| {
            subject[at].among(PREPOSITIONS) && !is_share(at - 1) && subject[at - 1].entry().verb < 80
        });
        subject[..end.unwrap_or(subject.len())].to_vec()
    }

    /// The whole sentence, and where its answer stands. "_ built the mill" and "the abbot" give "The abbot
    /// built the mill."
    pub fn sentence(&self, Filler { lead, mut answer, tail, .. }: Filler) -> Option<(String, Span)> {
        let at = self.gap_at();
        let (place, first) = (self.words.get(at)?, at + lead.len());
        if first == 0 {
            answer.first_mut()?.text = capitalised(&answer.first()?.text);
        }
        let answer_text = join(&answer);
        let mut filled = [lead, answer, tail].concat();
        filled.first_mut()?.before.insert_str(0, &place.before);
        filled.last_mut()?.after.push_str(&place.after);
        let mut all = [&self.words[..at], &filled, &self.words[at + 1..]].concat();
        all[0].text = capitalised(&all[0].text);
        let joined = capitalised(join(&all).trim_end_matches([',', ';', ':', ' ']));
        let is_closed = joined.trim_end_matches(['"', '”', ')']).ends_with(['.', '!']);
        let sentence = if is_closed { joined } else { joined + "." };
        let from: usize = sentence.split(' ').take(first).map(|word| word.len() + 1).sum();
        let start = from + sentence.get(from..)?.find(&answer_text)?;
        Some((sentence, Span::at(start, &answer_text)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, statement};
    use crate::words::words;

    #[test]
    fn a_filled_clause_is_a_sentence() {
        let rule = |text: &str| {
            let filler = Filler { answer: words("the abbot"), ..Filler::default() };
            let (sentence, answer) = statement(text).clause.sentence(filler).unwrap();
            format!("{sentence} / {}", answer.of(&sentence))
        };
        let cases = [
            ("Who built the mill?", "The abbot built the mill. / The abbot"),
            ("Who did Oster hire?", "Oster hired the abbot. / the abbot"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn a_subject_ends_at_its_noun() {
        let rule = |text: &str| join(&statement(text).clause.subject(&Filler::default()));
        let cases = [
            ("Who was the owner of the mill?", "the owner"),
            ("When did the old miller leave?", "the old miller"),
        ];
        check(rule, &cases);
    }
}
