//! A statement with a gap for its answer.

use truespan_core::span::Span;

use super::other_answer::OtherAnswer;
use super::quantities::is_quantity;
use super::swap::Swap;
use crate::english::lexicon::{Form, lexicon};
use crate::english::words::{PREPOSITIONS, Word, capitalised, join};

/// The word that stands for the answer: a letter with no case, so that it is neither a name nor punctuation.
pub(super) const GAP: &str = "\u{3007}";

#[derive(Clone, Debug)]
pub(super) struct Clause {
    pub words: Vec<Word>,
    /// Where the subject starts and where the verb with the tense stands, if the gap is in their clause.
    pub subject_and_verb: Option<[usize; 2]>,
    /// Whether it is too involved to be sure that it reads well.
    pub is_loose: bool,
}

/// An answer, with the words that it needs around it.
#[derive(Default)]
pub(super) struct Filler {
    pub lead: Vec<Word>,
    pub answer: Vec<Word>,
    pub tail: Vec<Word>,
    pub is_loose: bool,
}

impl Filler {
    pub fn bare(other: &OtherAnswer) -> Self {
        Self { answer: other.words.clone(), is_loose: other.is_loose, ..Self::default() }
    }
}

pub(super) fn gap() -> Word {
    Word { text: GAP.into(), ..Word::default() }
}

impl Clause {
    pub fn gap_at(&self) -> usize {
        self.words.iter().position(|word| word.is(GAP)).unwrap_or(self.words.len())
    }

    /// It no longer tells where its verb is.
    pub fn swapped(&self, swap: &Swap) -> Option<Self> {
        Some(Self {
            words: swap.applied(&self.words)?,
            subject_and_verb: None,
            is_loose: self.is_loose || swap.is_loose,
        })
    }

    /// The words of the subject up to its noun, with `filler` in any gap.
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

    /// The whole sentence, and where its answer stands.
    pub fn sentence(&self, Filler { lead, mut answer, tail, .. }: Filler) -> Option<(String, Span)> {
        let at = self.gap_at();
        let (place, first) = (self.words.get(at)?, at + lead.len());
        if first == 0 {
            answer.first_mut()?.text = capitalised(&answer.first()?.text);
        }
        let told = join(&answer);
        let mut filled = [lead, answer, tail].concat();
        filled.first_mut()?.before.insert_str(0, &place.before);
        filled.last_mut()?.after.push_str(&place.after);
        let mut all = [&self.words[..at], &filled, &self.words[at + 1..]].concat();
        all[0].text = capitalised(&all[0].text);
        let joined = capitalised(join(&all).trim_end_matches([',', ';', ':', ' ']));
        let is_closed = joined.trim_end_matches(['"', '”', ')']).ends_with(['.', '!']);
        let sentence = if is_closed { joined } else { joined + "." };
        let from: usize = sentence.split(' ').take(first).map(|word| word.len() + 1).sum();
        let start = from + sentence.get(from..)?.find(&told)?;
        Some((sentence, Span::at(start, &told)))
    }
}

/// Whether a subject takes "were".
pub(super) fn is_plural(subject: &[Word]) -> bool {
    let Some(head) = subject.last() else { return false };
    let is_a_people = subject[0].is("the")
        && head.is_capitalised()
        && (head.text.ends_with('s')
            || subject.len() == 2 && ["sh", "ch", "ese"].iter().any(|ending| head.text.ends_with(ending)));
    let is_unknown = !lexicon().knows(&head.text) && (head.is_lower() || subject.iter().any(is_quantity));
    ((head.entry().can_be(Form::Plural) || is_unknown) && head.text.ends_with('s'))
        || is_a_people
        || ["people", "men", "women", "children", "staff", "police", "they", "we", "you"]
            .iter()
            .any(|word| head.is(word))
        || subject.iter().any(|word| word.is("and"))
}
