//! What sort of thing an answer is, and how it stands in its passage.

use truespan_core::span::Span;

use crate::lexicon::{Form, SwapKind, lexicon};
use crate::nouns::PARTIES;
use crate::quantities::is_quantity;
use crate::shape::{Shape, shape};
use crate::words::{CLAUSE_OPENERS, DETERMINERS, PREPOSITIONS, Word, is_function_word, words};

const MOST_WORDS: usize = 60;
/// What sort of thing an answer is, which decides how another is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// "12 crates", "May 1874".
    Quantity,
    /// "Ada Oak".
    Name,
    /// "The bridge".
    Noun,
    /// "Wooden".
    Adjective,
    /// A clause, or anything else that fits only its own sentence.
    Other,
}

/// The right answer, and how it stands in its passage.
pub struct GoldAnswer {
    /// Its words, without any article.
    pub words: Vec<Word>,
    /// Their place. The placeholder for an unanswerable question has none.
    pub span: Option<Span>,
    /// What sort of thing it is.
    pub sort: Sort,
    /// "A" or "the", if a determiner stands before it.
    pub article: Option<&'static str>,
    /// The word before it and its article, in lower case.
    pub preposition: Option<String>,
    /// The word after it.
    pub next_word: Option<String>,
}

/// An answer to give in place of the right one.
pub struct OtherAnswer {
    /// Its words.
    pub words: Vec<Word>,
    /// Whether it is surely not the right answer in other words, so that it can be denied.
    pub is_distinct: bool,
    /// Whether it may not suit the sentence.
    pub may_be_ungrammatical: bool,
    /// Whether it is made for the question's statement, with its own article, and so cannot take the
    /// right answer's place in its sentence.
    pub is_stand_in: bool,
}

impl OtherAnswer {
    /// One that can take the right answer's place in its own sentence.
    pub fn new(words: Vec<Word>, is_distinct: bool, may_be_ungrammatical: bool) -> Self {
        Self { words, is_distinct, may_be_ungrammatical, is_stand_in: false }
    }
}

impl GoldAnswer {
    /// Reads the answer at `span`: "a bridge" in "by a bridge" is the noun "bridge", with the article "a" and
    /// the preposition "by". `None` if it is empty or very long.
    pub fn new(passage: &str, mut span: Span) -> Option<Self> {
        span = Span::at(span.start, span.of(passage).trim_end_matches(['.', ',', ';', ':', '!', ' ']))
            .trimmed(passage);
        let article = ["the ", "a ", "an "].into_iter().find(|article| {
            span.of(passage).get(..article.len()).is_some_and(|opening| opening.eq_ignore_ascii_case(article))
        });
        span.start += article.map_or(0, str::len);
        let mut own = words(span.of(passage));
        if own.is_empty() || own.len() > MOST_WORDS {
            return None;
        }
        let before = words(&passage[passage.ceil_char_boundary(span.start.saturating_sub(40))..span.start]);
        let after = &passage[span.end..passage.floor_char_boundary(span.end + 40)];
        let opens = before.last().is_none_or(|last| last.after.contains('.'));
        let lower = own[0].text.to_lowercase();
        if opens
            && own.get(1).is_none_or(|next| !next.is_capitalised())
            && (lexicon().knows(&lower) || is_function_word(&lower))
            && lexicon().swaps(&lower, SwapKind::Name).is_empty()
        {
            own[0].text = lower;
        }
        let mut before = before
            .iter()
            .rev()
            .take_while(|word| word.after.is_empty())
            .map(|word| word.text.to_lowercase())
            .peekable();
        let article = before
            .next_if(|word| DETERMINERS.contains(&&**word))
            .map(|word| if word == "a" || word == "an" { "a" } else { "the" });
        let next_word =
            after.starts_with(' ').then(|| words(after).into_iter().next().map(|word| word.text)).flatten();
        Some(Self {
            sort: sort(&own),
            words: own,
            span: Some(span),
            article,
            preposition: before.next(),
            next_word,
        })
    }

    /// An answer that stands in no passage, and only shows a form: "12" for a question that asks how many.
    pub(crate) fn unplaced(text: &str) -> Self {
        let words = words(text);
        Self { sort: sort(&words), words, span: None, article: None, preposition: None, next_word: None }
    }

    /// Where its main noun stands: at "owner" in "owner of the mill".
    pub fn head(&self) -> Option<usize> {
        let ends = |word: &Word| word.among(PREPOSITIONS) || word.among(CLAUSE_OPENERS);
        self.words.iter().position(ends).unwrap_or(self.words.len()).checked_sub(1)
    }

    /// Whether its passage has a noun right after it, as "granite" has in "a granite bridge".
    pub fn is_modifier(&self) -> bool {
        self.next_word
            .as_deref()
            .is_some_and(|next| !is_function_word(next) && lexicon().entry(next).noun >= 60)
    }

    /// Whether it can act, or be acted against: a name, or a noun for a person or a group such as "the
    /// council".
    pub fn is_party(&self) -> bool {
        self.sort == Sort::Name
            || (self.sort == Sort::Noun
                && self.head().is_some_and(|at| PARTIES.contains(&self.words[at].entry().category)))
    }
}

fn sort(answer: &[Word]) -> Sort {
    let content: Vec<&Word> = answer.iter().filter(|word| !is_function_word(&word.text)).collect();
    let quantities = content.iter().filter(|word| is_quantity(word)).count();
    let has_verb = answer.iter().any(|word| word.is_auxiliary() || word.verb_odds(Form::Past) > 80);
    let opens_with_name = content.first().is_some_and(|first| first.is_capitalised() && !is_quantity(first));
    match shape(answer) {
        _ if quantities > 0
            && !opens_with_name
            && content.len() <= quantities + 3
            && !has_verb
            && answer[0].entry().verb < 70 =>
        {
            Sort::Quantity
        }
        _ if opens_with_name && !has_verb && content.iter().filter(|word| word.is_lower()).count() <= 1 => {
            Sort::Name
        }
        Shape::Adjective => Sort::Adjective,
        Shape::Noun | Shape::Plural
            if content.iter().any(|word| word.is_noun() || !lexicon().knows(&word.text)) =>
        {
            Sort::Noun
        }
        _ => Sort::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, marked_span, or_dash};
    use crate::words::join;

    #[test]
    fn an_answer_is_read_with_its_surroundings() {
        let rule = |text: &str| {
            let (passage, span) = marked_span(text);
            let gold = GoldAnswer::new(&passage, span).unwrap();
            format!(
                "{:?}: {} {} [{}]",
                gold.sort,
                or_dash(gold.preposition),
                or_dash(gold.article),
                join(&gold.words)
            )
        };
        let cases = [
            ("It stands by [a bridge].", "Noun: by a [bridge]"),
            ("It holds [12 crates].", "Quantity: holds - [12 crates]"),
            ("It went to [Ada Oak.]", "Name: to - [Ada Oak]"),
            ("[Wooden] boats sank.", "Adjective: - - [wooden]"),
            ("They say [it was late].", "Other: say - [it was late]"),
        ];
        check(rule, &cases);
    }

    #[test]
    fn parties_and_modifiers_are_recognised() {
        let rule = |text: &str| {
            let (passage, span) = marked_span(text);
            let gold = GoldAnswer::new(&passage, span).unwrap();
            format!("{} {}", gold.is_party(), gold.is_modifier())
        };
        let cases =
            [("It went to [the council].", "true false"), ("It is a [granite] bridge.", "false true")];
        check(rule, &cases);
    }
}
