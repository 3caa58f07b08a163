//! The sentence that holds an answer, as a statement with a gap.

use truespan_core::sentences::widened;
use truespan_core::span::Span;

use crate::clause::{Clause, GAP};
use crate::lexicon::{Form, lexicon};
use crate::passage::Passage;
use crate::words::{CLAUSE_OPENERS, DETERMINERS, PREPOSITIONS, PRONOUNS, Word, is_function_word, words};

const MOST_BYTES: usize = 600;
const MOST_WORDS: usize = 45;
const SURE_WORDS: usize = 24;
const MOST_SUBJECT_WORDS: usize = 10;
/// Openings that refer to the sentence before, and are dropped.
const CONNECTIVES: &[&str] = &[
    "however", "also", "thus", "therefore", "moreover", "furthermore", "additionally", "meanwhile",
    "nevertheless", "consequently", "but", "and", "so", "yet", "then", "instead", "still", "plus", "finally",
    "similarly",
];
const CONJUNCTIONS: &[&str] = &["and", "but", "while", "whereas", "although", "though", "so", "yet"];
const SUBORDINATORS: &[&str] =
    &["if", "when", "while", "although", "though", "because", "once", "unless", "whereas"];

/// The answer's own clause, and then its whole sentence, as far as each is short and plain. "Oak built it in
/// 1874, and Ash sold it." gives "Oak built it in _," and then the whole, with the same gap.
pub fn clauses(passage: &Passage<'_>, answer: Span) -> Vec<Clause> {
    let text = passage.text();
    let sentence = widened(passage.sentences(), answer);
    let (before, after) = (&text[sentence.start..answer.start], &text[answer.end..sentence.end]);
    if sentence.of(text).len() > MOST_BYTES
        || sentence.of(text).contains([GAP.chars().next().unwrap_or('?'), '?'])
    {
        return Vec::new();
    }
    let mut whole = words(&without_asides(&[before, GAP, after].concat()));
    if whole.first().is_some_and(|first| CONNECTIVES.iter().any(|word| first.is(word))) {
        whole.remove(0);
    }
    if let Some(first) = whole.first_mut().filter(|first| is_ordinary(first, text)) {
        first.text = first.text.to_lowercase();
    }
    let mut pieces = vec![own_clause(&whole), &whole];
    pieces.dedup();
    pieces.into_iter().filter(|piece| is_plain(piece)).map(clause).collect()
}

/// Whether a word has its capital only because it opens the sentence.
fn is_ordinary(word: &Word, text: &str) -> bool {
    let lower = word.text.to_lowercase();
    let is_name = || {
        text.len() < 20_000
            && text
                .match_indices(&word.text)
                .any(|(at, _)| text[..at].trim_end_matches(' ').ends_with(char::is_lowercase))
    };
    let is_known = lexicon().knows(&lower)
        && !lexicon().lists("first name", &word.text)
        && !lexicon().lists("place", &word.text);
    word.text != "I" && word.text != "US" && (is_function_word(&lower) || (is_known && !is_name()))
}

/// Drops what stands in brackets, unless the answer does. "The mill (a ruin) costs _" gives "The mill costs
/// _".
fn without_asides(sentence: &str) -> String {
    let (mut kept, mut rest) = (String::new(), sentence);
    while let Some(open) = rest.find(['(', '[']) {
        let Some(close) = rest[open..].find([')', ']']).map(|length| open + length + 1) else { break };
        kept += if rest[open..close].contains(GAP) { &rest[..close] } else { rest[..open].trim_end() };
        rest = &rest[close..];
    }
    kept + rest
}

fn is_plain(piece: &[Word]) -> bool {
    let marks = |marks: &[char]| {
        piece
            .iter()
            .map(|word| [&word.before, &word.after].map(|edge| edge.matches(marks).count()))
            .map(|[a, b]| a + b)
            .sum::<usize>()
    };
    piece.iter().any(|word| word.is(GAP))
        && (3..=MOST_WORDS).contains(&piece.len())
        && marks(&['"', '“', '”']) % 2 == 0
        && marks(&['(', '[']) == marks(&[')', ']'])
}

/// Cuts off the clauses that are joined to the answer's. "Ash left; Oak won _" gives "Oak won _".
fn own_clause(whole: &[Word]) -> &[Word] {
    let Some(gap) = whole.iter().position(|word| word.is(GAP)) else { return whole };
    let has_subject = |piece: &[Word]| subject_and_verb(piece).is_some();
    let opens_subject =
        |word: &Word| word.among(DETERMINERS) || word.among(PRONOUNS) || word.is_capitalised();
    let joins = |at: usize| whole[at - 1].among(CONJUNCTIONS) || whole[at - 1].after.contains(';');
    let starts = |&at: &usize| {
        joins(at) && opens_subject(&whole[at]) && has_subject(&whole[..at]) && has_subject(&whole[at..])
    };
    let start = (2..=gap).rev().find(starts).unwrap_or(0);
    let ends = |&at: &usize| {
        let (last, next) = (&whole[at - 1], &whole[at]);
        let adds_on = next.among(&["which", "who", "where", "with", "including", "as"])
            || next.verb_odds(Form::Gerund) > 60;
        let goes_on = next.among(CONJUNCTIONS)
            && whole.get(at + 1).is_some_and(|after| {
                is_finite(whole, at + 1) || (opens_subject(after) && has_subject(&whole[at + 1..]))
            });
        (last.after.contains(';') || (last.ends_phrase() && adds_on) || goes_on)
            && has_subject(&whole[start..at])
    };
    &whole[start..(gap + 1..whole.len()).find(ends).unwrap_or(whole.len())]
}

fn clause(piece: &[Word]) -> Clause {
    let gap = piece.iter().position(|word| word.is(GAP)).unwrap_or(0);
    let holds_gap = |&[subject, verb]: &[usize; 2]| {
        let leaves_clause = |at: usize| {
            let word = &piece[at];
            word.among(CLAUSE_OPENERS)
                || word.among(CONJUNCTIONS)
                || word.after.contains([',', ';', ':'])
                || word.among(&["after", "before"]) && at + 1 < gap
        };
        gap >= subject && !(verb..gap).any(leaves_clause)
    };
    let (found, commas) = (subject_and_verb(piece), piece.iter().filter(|word| word.ends_phrase()).count());
    // In "Descale the machine", the lexicon cannot tell that the first word gives an order.
    let may_be_order =
        found.is_none() && piece.get(1).is_some_and(|second| second.among(&["the", "a", "your"]));
    let may_be_ungrammatical = piece.len() > SURE_WORDS
        || commas > 2
        || (may_be_order && !is_command(piece) && !is_function_word(&piece[0].text.to_lowercase()))
        || piece[0].among(&["this", "these", "that"]);
    Clause { words: piece.to_vec(), subject_and_verb: found.filter(holds_gap), may_be_ungrammatical }
}

/// Whether a sentence tells the reader to do something, and so cannot follow "said that". "To reset it, hold
/// the button" does.
pub(crate) fn is_command(sentence: &[Word]) -> bool {
    let has_opening = sentence[0].among(&["to", "if", "when", "always", "never", "please"]);
    let start = if has_opening {
        sentence.iter().position(Word::ends_phrase).map_or(1, |comma| comma + 1)
    } else {
        0
    };
    let least_odds = if has_opening { 20 } else { 60 };
    sentence
        .get(start)
        .is_some_and(|first| first.verb_odds(Form::Base) > least_odds && first.verb_odds(Form::Past) == 0)
}

/// Where the subject starts and where its verb stands, after any opening phrase. In "In 1874, the mill
/// opened" those are "the" and "opened". `None` if they are in doubt.
fn subject_and_verb(piece: &[Word]) -> Option<[usize; 2]> {
    let first = piece.first()?;
    let has_opening = first.among(PREPOSITIONS)
        || first.among(SUBORDINATORS)
        || first.is_adverb()
        || first.entry().verb > 80;
    let subject = if has_opening { 1 + piece.iter().position(Word::ends_phrase)? } else { 0 };
    let verb = (subject + 1..piece.len()).take(MOST_SUBJECT_WORDS).find(|&at| is_finite(piece, at))?;
    let is_odd = |word: &Word| word.among(CLAUSE_OPENERS) || word.ends_phrase() || word.is("to");
    let opens_well = !piece[subject].among(PREPOSITIONS)
        && piece[subject].entry().verb < 80
        && !piece[subject].among(CONJUNCTIONS);
    // In "the mill built by Oak was large", the first verb is not the main one.
    let rest = piece[verb + 1..]
        .iter()
        .take_while(|word| !word.among(CLAUSE_OPENERS) && !word.among(CONJUNCTIONS) && !word.ends_phrase());
    let is_reduced = !piece[verb].is_auxiliary()
        && (piece.get(verb + 1)?.is("by") || rest.into_iter().any(Word::is_auxiliary));
    let next_is_verb = !piece[verb].is_auxiliary() && piece[verb + 1].verb_odds(Form::Base) > 50;
    (opens_well && !is_reduced && !next_is_verb && !piece[subject..verb].iter().any(is_odd))
        .then_some([subject, verb])
}

fn is_finite(piece: &[Word], at: usize) -> bool {
    let (word, previous) = (&piece[at], &piece[at - 1]);
    let in_noun_phrase = (previous.among(DETERMINERS) && !previous.is("this"))
        || previous.among(PREPOSITIONS)
        || previous.is_possessive()
        || previous.entry().adjective > 70;
    let is_plural = previous.entry().can_be(Form::Plural)
        || ["i", "you", "we", "they", "people", "staff"].iter().any(|subject| previous.is(subject));
    let has_object = piece.get(at + 1).is_some_and(|next| next.among(DETERMINERS) || next.is(GAP));
    let odds = word.verb_odds(Form::Past).max(word.verb_odds(Form::ThirdPerson)).max(if is_plural {
        word.verb_odds(Form::Base)
    } else {
        0
    });
    word.is_auxiliary() || (!in_noun_phrase && odds > if has_object { 15 } else { 60 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, marked_span, shown};

    #[test]
    fn the_answers_clause_comes_before_its_sentence() {
        let rule = |text: &str| {
            let (text, answer) = marked_span(text);
            let found: Vec<_> = clauses(&Passage::new(&text), answer).iter().map(shown).collect();
            found.join(" / ")
        };
        let cases = [
            (
                "Oster built it in [1874], and Novak sold it.",
                "Oster built it in _, / Oster built it in _, and Novak sold it.",
            ),
            ("However, the mill (a ruin) costs [$40].", "the mill costs _."),
            ("Novak left the town; Oster won [a prize].", "Oster won _. / Novak left the town; Oster won _."),
        ];
        check(rule, &cases);
    }

    #[test]
    fn a_command_is_recognised() {
        let rule = |text: &str| is_command(&words(text));
        let cases = [("to reset it, hold the button", "true"), ("the button is red", "false")];
        check(rule, &cases);
    }
}
