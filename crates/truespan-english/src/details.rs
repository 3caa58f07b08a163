//! Which words of a question are details that can change.

use crate::lexicon::Form;
use crate::names;
use crate::quantities::is_quantity;
use crate::words::{DETERMINERS, FRAMING, PREPOSITIONS, Word, is_function_word, stem};

/// Phrases that have no counterpart with one word changed.
const FIXED: &[&str] = &[
    "high school", "civil war", "civil rights", "cold war", "social media", "natural selection", "at least",
    "at most", "at first", "in front", "hard drive", "most of", "more than", "less than", "as early",
    "as late", "named after", "look like", "the following", "of course", "in common", "common name",
    "so long", "no longer", "most likely", "take place", "took place", "paid for", "other hand", "able to",
    "public domain", "to lead", "third party", "first name", "made of", "once a", "second to",
];

/// Whether changing the word at `at` makes another question. In "According to Oak, which city has a mill?"
/// only "mill" does: "Oak" is in an aside, and "city" only names the sort of answer.
pub fn can_change(question: &[Word], at: usize) -> bool {
    let before = &question[..at];
    let is_aside = before.iter().rev().take_while(|word| !word.ends_phrase()).take(6).any(|word| {
        ["according", "besides", "aside", "along", "addition", "other", "unlike", "like", "despite"]
            .iter()
            .any(|aside| word.is(aside))
    });
    let opener =
        before.iter().rev().find(|word| is_function_word(&word.text.to_lowercase()) && !word.is("of"));
    let in_phrase =
        opener.is_some_and(|word| ["what", "which", "many", "much", "how"].iter().any(|asks| word.is(asks)));
    let names_the_sort = in_phrase
        && (before[at - 1].is("how")
            || (question[at].entry().noun >= 30 && !question.get(at + 1).is_some_and(Word::is_noun)));
    let is_fixed = |pair: &[Word]| FIXED.contains(&&*names::phrase(pair).to_lowercase());
    !is_aside
        && !names_the_sort
        && !question[at.saturating_sub(1)..question.len().min(at + 2)].windows(2).any(is_fixed)
}

/// Whether an uninflected word has the sense in which `contrasts.txt` lists it. "First" can become "second"
/// in "the first mill", and cannot in "who first built it".
pub fn suits_word(text: &[Word], at: usize) -> bool {
    let (word, next) = (&text[at], text.get(at + 1));
    let after_determiner =
        at > 0 && (DETERMINERS.iter().any(|word| text[at - 1].is(word)) || text[at - 1].is_possessive());
    match word.text.as_str() {
        "with" => next.is_some_and(|next| next.among(&["a", "an"])),
        "first" | "second" | "third" | "fourth" => after_determiner,
        "before" | "after" => next.is_some_and(|next| !next.among(PREPOSITIONS)),
        "standard" | "single" | "major" | "more" | "less" => false,
        "north" | "south" | "east" | "west" | "minimum" | "maximum" => true,
        "most" | "least" => {
            next.is_some_and(|next| next.entry().adjective > 50)
                || (after_determiner && text[at - 1].is("the"))
        }
        _ => word.entry().noun < 70 || next.is_some_and(Word::is_noun),
    }
}

/// If the word at `at` is the one modifier of a noun, a key that it shares with that noun's other modifiers.
/// "Meal" in "the meal allowance" has the key of "travel" in "a travel allowance".
pub fn modifier_frame(text: &[Word], at: usize) -> Option<String> {
    let (word, head) = (&text[at], text.get(at + 1)?);
    let opens = at == 0 || DETERMINERS.iter().chain(PREPOSITIONS).any(|opener| text[at - 1].is(opener));
    let closes = !head.after.is_empty()
        || text.get(at + 2).is_none_or(|next| is_function_word(&next.text) || !next.is_noun());
    if !(opens && closes && word.after.is_empty() && head.is_noun() && head.entry().verb < 30) {
        return None;
    }
    let is_plain_noun = word.is_noun() && !word.entry().can_be(Form::Plural) && !word.among(FRAMING);
    (is_plain_noun && !is_quantity(word)).then(|| format!("noun before {}", stem(&head.text)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, marked_word, or_dash};

    #[test]
    fn asides_and_fixed_phrases_stay() {
        let rule = |text: &str| {
            let (text, at) = marked_word(text);
            can_change(&text, at)
        };
        let cases = [
            ("According to [Oak], which city has a mill?", "false"),
            ("According to Oak, which [city] has a mill?", "false"),
            ("According to Oak, which city has a [mill]?", "true"),
            ("Who runs the [high] school?", "false"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn a_word_must_have_its_listed_sense() {
        let rule = |text: &str| {
            let (text, at) = marked_word(text);
            suits_word(&text, at)
        };
        let cases = [("the [first] mill", "true"), ("who [first] built it", "false")];
        check(rule, &cases);
    }

    #[test]
    fn a_lone_modifier_is_filed_under_its_noun() {
        let rule = |text: &str| {
            let (text, at) = marked_word(text);
            or_dash(modifier_frame(&text, at))
        };
        let cases = [("the [meal] allowance", "noun before allowanc"), ("the [meal] allowance policy", "-")];
        check(rule, &cases);
    }
}
