//! The grammatical form of an answer. Frozen: `addsent` depends on it.

use crate::lexicon::Form;
use crate::numbers::is_number;
use crate::words::{CLAUSE_OPENERS, PREPOSITIONS, PRONOUNS, Word, is_function_word};

/// The grammatical form of an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// "12 crates".
    Number,
    /// "Ada Oak".
    Name,
    /// "Wooden".
    Adjective,
    /// "Quickly".
    Adverb,
    /// "The mill".
    Noun,
    /// "The ferries".
    Plural,
    /// "To save coal".
    Infinitive,
    /// "Selling the mill".
    Gerund,
    /// A clause, or anything else that fits few gaps.
    Other,
}

/// The form of an answer: "12 crates" is a number, "Ada Oak" a name, and "to save coal" an infinitive.
pub fn shape(answer: &[Word]) -> Shape {
    let content: Vec<&Word> =
        answer.iter().filter(|word| !is_function_word(&word.text.to_lowercase())).collect();
    let (Some(first), Some(last)) = (answer.first(), content.last()) else { return Shape::Other };
    let numbers =
        content.iter().filter(|word| is_number(&word.text.to_lowercase()) || is_number(&word.text)).count();
    let has_verb = |word: &Word| {
        word.is_auxiliary()
            || word.among(PRONOUNS)
            || word.among(CLAUSE_OPENERS)
            || word.verb_odds(Form::Past) > 80
    };
    if numbers > 0
        && content.len() <= numbers + 2
        && !(content[0].is_capitalised()
            && !is_number(&content[0].text)
            && !is_number(&content[0].text.to_lowercase()))
    {
        Shape::Number
    } else if content[0].is_capitalised() && !last.is_lower() {
        Shape::Name
    } else if first.is("to") && answer.get(1).is_some_and(|verb| verb.verb_odds(Form::Base) > 20) {
        Shape::Infinitive
    } else if first.verb_odds(Form::Gerund) > 60 {
        Shape::Gerund
    } else if answer.len() == 1 && first.entry().adjective > 50 {
        Shape::Adjective
    } else if answer.len() == 1 && first.is_adverb() {
        Shape::Adverb
    } else if answer.iter().any(has_verb)
        || first.among(PREPOSITIONS)
        || first.entry().verb > 70
        || first.is_capitalised()
    {
        Shape::Other
    } else if last.entry().can_be(Form::Plural) {
        Shape::Plural
    } else {
        Shape::Noun
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::check;
    use crate::words::words;

    #[test]
    fn each_form_of_answer_is_told_apart() {
        let rule = |text: &str| format!("{:?}", shape(&words(text)));
        let cases = [
            ("12 crates", "Number"),
            ("Ada Oak", "Name"),
            ("wooden", "Adjective"),
            ("quickly", "Adverb"),
            ("the mill", "Noun"),
            ("the ferries", "Plural"),
            ("to save coal", "Infinitive"),
            ("selling the mill", "Gerund"),
            ("it was late", "Other"),
        ];
        check(rule, &cases);
    }
}
