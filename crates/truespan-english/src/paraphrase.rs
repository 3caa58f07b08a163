//! Phrases that mean the same.

use crate::words::{Word, capitalised};

/// Phrases that can stand for one another in nearly any question, each way round.
const EQUIVALENTS: &[(&str, &str)] = &[
    ("what year", "which year"),
    ("what country", "which nation"),
    ("what city", "which city"),
    ("what kind of", "what sort of"),
    ("what type of", "which kind of"),
    ("what percent of", "what percentage of"),
    ("another name for", "an alternative name for"),
    ("another term for", "an alternative term for"),
    ("an example of", "an instance of"),
    ("bought", "purchased"),
    ("largest", "biggest"),
    ("mainly", "chiefly"),
    ("usually", "typically"),
    ("often", "frequently"),
    ("located", "situated"),
    ("built", "constructed"),
    ("famous", "well-known"),
];
/// Phrases whose replacement has other senses too, and so cannot be replaced in turn.
const ONE_WAY: &[(&str, &str)] = &[
    ("approximately", "roughly"),
    ("begin", "start"),
    ("began", "started"),
    ("take place", "occur"),
    ("took place", "occurred"),
    ("buy", "purchase"),
    ("main", "principal"),
    ("primarily", "mostly"),
    ("founded", "established"),
    ("choose", "select"),
    ("chosen", "selected"),
    ("pass away", "die"),
    ("prior to", "before"),
    ("besides", "apart from"),
    ("movie", "film"),
    ("according to", "going by"),
    ("currently", "presently"),
    ("try to", "attempt to"),
];

/// Replaces each phrase that has an equivalent: "What year did it begin?" becomes "Which year did it start?"
/// `None` if there is no such phrase.
pub fn with_equivalents(original: &[Word]) -> Option<Vec<Word>> {
    let (mut result, mut at, mut changed) = (Vec::new(), 0, false);
    while at < original.len() {
        let matches = |phrase: &str| {
            phrase.split(' ').enumerate().all(|(offset, part)| {
                // A capital past the first word marks a name.
                original
                    .get(at + offset)
                    .is_some_and(|word| word.text == part || (at + offset == 0 && word.is(part)))
            })
        };
        let both_ways = EQUIVALENTS.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let pair = both_ways.chain(ONE_WAY.iter().copied()).find(|(from, _)| matches(from));
        let length = pair.map_or(1, |(from, _)| from.split(' ').count());
        let mut word = original[at].clone();
        if let Some((_, to)) = pair {
            word.text = if word.is_capitalised() { capitalised(to) } else { to.into() };
            word.after = original[at + length - 1].after.clone();
            changed = true;
        }
        result.push(word);
        at += length;
    }
    changed.then_some(result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, or_dash};
    use crate::words::{join, words};

    #[test]
    fn phrases_give_way_to_their_equivalents() {
        let rule = |text: &str| or_dash(with_equivalents(&words(text)).map(|new| join(&new)));
        let cases = [
            ("What year did it begin?", "Which year did it start?"),
            ("Who purchased it?", "Who bought it?"),
            ("When did it start?", "-"),
            ("Who owns Main Street?", "-"),
        ];
        check(rule, &cases);
    }
}
