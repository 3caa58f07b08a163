//! Puts the answer where the other party stood: "_ defeated Oak" becomes "Oak defeated _".

use crate::clause::Clause;
use crate::contrasts::is_reversible;
use crate::names::phrase;
use crate::nouns::PARTIES;
use crate::passage::Passage;
use crate::verbs::Verb;
use crate::words::{BE, Word, is_function_word};

/// What one can be to another, who is then not that to them.
const TIES: &[&str] = &[
    "father", "mother", "son", "daughter", "uncle", "nephew", "grandfather", "grandson", "teacher",
    "student", "pupil", "tutor", "mentor", "successor", "predecessor", "heir", "manager", "employer",
    "assistant", "adviser", "advisor", "coach", "patron",
];

/// The clause with its two parties exchanged: "Oak's teacher was _" becomes "_'s teacher was Oak". `None` if
/// the verb does not reverse, or the passage states the reverse already.
pub fn reversed(clause: &Clause, passage: &Passage<'_>) -> Option<Clause> {
    let ([start, verb], gap, all) = (clause.subject_and_verb?, clause.gap_at(), &clause.words);
    let tie = all[start..verb].iter().position(|word| word.among(TIES)).map(|at| start + at);
    let is_passive = all[verb].among(&["was", "is"]) && all.get(verb + 2).is_some_and(|by| by.is("by"));
    let object = verb + if is_passive { 3 } else { 1 };
    let forms = Verb::of(&all[verb + usize::from(is_passive)].text);
    let acts = forms.is_some_and(|forms| is_reversible(forms.base) && forms.base != all[verb].text);
    let (party, gap_is_subject) = match tie {
        // "Oak's teacher was _" and "the teacher of Oak was _".
        Some(tie)
            if all[verb].among(BE)
                && gap == verb + 1
                && tie + 1 == verb
                && tie > start
                && all[tie - 1].is_possessive() =>
        {
            (start..tie, false)
        }
        Some(tie) if all[verb].among(BE) && gap == verb + 1 && all[tie + 1].is("of") => {
            (tie + 2..verb, false)
        }
        _ if acts && gap == object => (start..verb, false),
        _ if acts && gap == start && gap + 1 == verb => {
            let ends =
                |&at: &usize| at > object && (is_function_word(&all[at].text) || all[at - 1].ends_phrase());
            (object..(object..all.len()).find(ends).unwrap_or(all.len()), true)
        }
        _ => return None,
    };
    let named = all.get(party.clone())?;
    let head = named.last()?;
    let is_party = head.is_capitalised() || PARTIES.contains(&head.entry().category);
    let goes_on = gap_is_subject && all.get(party.end).is_some_and(|next| next.among(&["of", "and", "to"]));
    // What the passage itself says of the reverse could be contradicted.
    let action = phrase(&all[verb..object.min(all.len())]);
    let reverse = if gap_is_subject {
        format!("{} {action}", head.text)
    } else {
        format!("{action} {}", phrase(named))
    };
    let is_plain = named.len() <= 4 && named[..named.len() - 1].iter().all(|word| word.after.is_empty());
    if !is_party || !is_plain || goes_on || passage.holds(&reverse) {
        return None;
    }
    let (mut named, mut moved) = (named.to_vec(), all[gap].clone());
    std::mem::swap(&mut named.last_mut()?.after, &mut moved.after);
    let moved = [moved];
    let (first, second): (&[Word], &[Word]) =
        if gap_is_subject { (&named, &moved) } else { (&moved, &named) };
    let (left, right) = if gap_is_subject { (gap..gap + 1, party) } else { (party, gap..gap + 1) };
    let words = [&all[..left.start], first, &all[left.end..right.start], second, &all[right.end..]].concat();
    Some(Clause {
        words,
        subject_and_verb: Some([start, verb + first.len() - left.len()]),
        may_be_ungrammatical: clause.may_be_ungrammatical,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, or_dash, shown, statement};

    #[test]
    fn the_parties_change_places() {
        let rule = |text: &str| {
            or_dash(
                reversed(&statement(text).clause, &Passage::new("Novak defeated them."))
                    .map(|new| shown(&new)),
            )
        };
        let cases = [
            ("Who defeated Oster?", "Oster defeated _"),
            ("Who did Oster defeat?", "_ defeated Oster"),
            ("Who was Oster's teacher?", "_'s teacher was Oster"),
            ("Who built the mill?", "-"),
            ("Who defeated Novak?", "-"),
        ];
        check(rule, &cases);
    }
}
