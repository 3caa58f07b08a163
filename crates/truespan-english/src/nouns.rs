//! Nouns: their number, their kind, and whether they stand alone.

use crate::lexicon::{Form, lexicon};
use crate::quantities::is_quantity;
use crate::words::Word;

/// WordNet's categories for groups and people.
pub(crate) const PARTIES: [u8; 2] = [14, 18];
/// Whether the word at `at` is a noun that is no part of a compound: "tower" is in "the tower", and is not in
/// "the church tower".
pub fn is_lone_noun(text: &[Word], at: usize) -> bool {
    let joined = |a: usize| {
        text[a].after.is_empty()
            && text[a].entry().noun >= 40
            && text.get(a + 1).is_some_and(|next| next.entry().noun >= 40)
    };
    text[at].is_noun() && !joined(at) && (at == 0 || !joined(at - 1))
}

/// The regular plural: "ferry" gives "ferries", and "box" "boxes".
pub fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|ending| noun.ends_with(ending)) => format!("{noun}es"),
        _ => format!("{noun}s"),
    }
}

/// Whether a subject takes "were". "The ferries", "the Dutch" and "Oak and Ash" do.
pub fn is_plural(subject: &[Word]) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, marked_word};
    use crate::words::words;

    #[test]
    fn plurals_are_regular() {
        let rule = |text: &str| plural(text);
        let cases = [("ferry", "ferries"), ("day", "days"), ("box", "boxes")];
        check(rule, &cases);
    }

    #[test]
    fn a_plural_subject_is_known() {
        let rule = |text: &str| is_plural(&words(text));
        let cases =
            [("the ferries", "true"), ("the Dutch", "true"), ("Oak and Ash", "true"), ("the ferry", "false")];
        check(rule, &cases);
    }

    #[test]
    fn a_noun_in_a_compound_is_not_lone() {
        let rule = |text: &str| {
            let (text, at) = marked_word(text);
            is_lone_noun(&text, at)
        };
        let cases =
            [("the [tower]", "true"), ("the church [tower]", "false"), ("the [church] tower", "false")];
        check(rule, &cases);
    }
}
