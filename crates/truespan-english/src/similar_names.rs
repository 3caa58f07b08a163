//! Names and nouns that are used like a given one. Frozen: `addsent` depends on it.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::lexicon::{Form, SwapKind, contrasts, lexicon};
use crate::words::{Word, capitalised};

/// Other things of the same kind and number, among words that read as nouns wherever they stand.
pub(crate) fn kin(noun: &str) -> Vec<&'static str> {
    let mut kin = lexicon().swaps(noun, SwapKind::Kin);
    let is_plural = |word| lexicon().entry(word).can_be(Form::Plural);
    kin.retain(|other| lexicon().entry(other).noun >= 70 && is_plural(*other) == is_plural(noun));
    kin
}

/// Other names that could stand where this one does: "South" for "North", surnames for an unknown name, and
/// other letters for an acronym.
pub fn names_like(word: &Word) -> Vec<String> {
    let lower = word.text.to_lowercase();

    let listed = [
        lexicon().swaps(&lower, SwapKind::Name),
        contrasts(&lower),
        lexicon().swaps(&lower, SwapKind::OppositeAdjective),
        kin(&lower),
    ];
    if let Some(found) = listed.into_iter().find(|found| !found.is_empty()) {
        return found.into_iter().map(capitalised).collect();
    }
    // An unknown name always gets the same few stand-ins, but not those of other names.
    let mut random = truespan_core::random::stream(0, &[&lower]);
    if word.text.chars().all(|c| !c.is_lowercase()) {
        let acronym = |_| {
            word.text
                .chars()
                .map(|c| if c.is_alphabetic() { random.random_range('A'..='W') } else { c })
                .collect()
        };
        return (0..6).map(acronym).collect();
    }
    lexicon().pool("last name").sample(&mut random, 6).map(|&name| name.into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::check;
    use crate::words::words;

    #[test]
    fn a_name_gets_others_of_its_kind() {
        let rule = |text: &str| names_like(&words(text)[0]).join(" ");
        let cases = [
            ("North", "South East West"),
            ("Brindlow", "Warhol Stuyvesant Streisand Campbell Hitchcock Chandler"),
            ("QZX", "RGA BAT DNE OKV PAD NWL"),
        ];
        check(rule, &cases);
    }
}
