//! Makes two parties in a question change places.

use std::ops::Range;

use crate::details::can_change;
use crate::lexicon::Form;
use crate::nouns::{PARTIES, is_lone_noun};
use crate::swap::Swap;
use crate::verbs::Verb;
use crate::words::Word;
use crate::{contrasts, names};

/// Two parties change places, as in "from Oak to Ash" or "the landlord pays the tenant".
pub fn exchanged(question: &[Word]) -> Option<Swap> {
    let is_party = |&at: &usize| {
        PARTIES.contains(&question[at].entry().category)
            && is_lone_noun(question, at)
            && can_change(question, at)
    };
    let nouns: Vec<Range<usize>> = (0..question.len()).filter(is_party).map(|at| at..at + 1).collect();
    let is_directed = |pair: &&[Range<usize>]| {
        let (first, second) = (&pair[0], &pair[1]);
        let has_article =
            |run: &Range<usize>| run.start > 0 && question[run.start - 1].among(&["the", "a", "an"]);
        let stands_alone = |run: &Range<usize>| {
            !question[run.end - 1].is_possessive()
                && !question.get(run.end).is_some_and(|next| next.is("of") || next.entry().noun >= 80)
        };
        let is_plural = |run: &Range<usize>| question[run.start].entry().can_be(Form::Plural);
        let lead = first.start.checked_sub(1 + usize::from(has_article(first))).map(|at| &question[at]);
        let between = &question[first.end..(second.start - usize::from(has_article(second))).max(first.end)];
        let has_verb = |is_wanted: &dyn Fn(Verb) -> bool| {
            between.iter().any(|word| word.entry().verb >= 50 && Verb::of(&word.text).is_some_and(is_wanted))
        };
        let points = match between {
            [to] if to.is("to") => lead.is_some_and(|lead| lead.is("from")),
            [_] => has_verb(&|verb| contrasts::is_reversible(verb.base)),
            [_, by] if by.is("by") => has_verb(&|verb| contrasts::is_reversible(verb.base)),
            [_, .., last] if between.len() <= 4 && last.among(&["to", "from"]) => has_verb(&|verb| {
                [
                    "give", "sell", "send", "pay", "lend", "lose", "cede", "owe", "buy", "take", "receive",
                    "borrow", "export", "import", "write", "offer",
                ]
                .contains(&verb.base)
            }),
            _ => false,
        };
        points
            && has_article(first) == has_article(second)
            && is_plural(first) == is_plural(second)
            && pair.iter().all(stands_alone)
    };
    let names = names::runs(question, false);
    let pair = names.windows(2).chain(nouns.windows(2)).find(is_directed)?;
    let [first, second] = [0, 1].map(|at| names::phrase(&question[pair[at].clone()]));
    let pairs = vec![[first.clone(), second.clone()], [second, first]];
    (pairs[0] != pairs[1]).then(|| Swap { pairs, needs_all: true, ..Swap::default() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, or_dash};
    use crate::words::{join, words};

    #[test]
    fn only_directed_parties_change_places() {
        let rule = |text: &str| {
            let question = words(text);
            or_dash(exchanged(&question).map(|swap| join(&swap.applied(&question).unwrap())))
        };
        let cases = [
            ("What is the fare from Leeds to York?", "What is the fare from York to Leeds?"),
            ("When was Oster defeated by Novak?", "When was Novak defeated by Oster?"),
            ("When did Oster and Novak meet?", "-"),
        ];
        check(rule, &cases);
    }
}
