//! The names in a folder, and the one that a statement gives as its value.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use truespan_core::span::Span;
use truespan_documents::{Outline, Statement};
use truespan_english::lexicon::{Form, lexicon};
use truespan_english::words::is_function_word;
use unicode_segmentation::UnicodeSegmentation;

use crate::terms::{Terms, placed_terms, terms};
use crate::value::{Sort, Value};

/// A longer statement seldom has a name as its point.
const MOST_WORDS: usize = 20;
const MOST_CELL_WORDS: usize = 4;
/// A name that more documents have is what they are about, and no value.
const MOST_DOCUMENTS: usize = 4;
/// A name that this part of the documents has, or half as many titles, is their owner's. It tells none of them apart.
const EVERYWHERE: f32 = 0.5;
const FEW_DOCUMENTS: usize = 6;

/// How a term is written in a folder's sentences, apart from their first words.
#[derive(Clone, Copy, Default)]
struct Uses {
    capitalised: usize,
    lower_case: usize,
    documents: usize,
    titles: usize,
    /// Whether the lexicon has it, or it is ever written in lower case.
    is_ordinary: bool,
}

pub(crate) struct Names {
    uses: HashMap<String, Uses>,
    documents: usize,
}

impl Names {
    pub fn of(outlines: &[Outline]) -> Self {
        let add = |mut all: HashMap<String, Uses>, more: HashMap<String, Uses>| {
            for (term, own) in more {
                let sum = all.entry(term).or_default();
                sum.capitalised += own.capitalised;
                sum.lower_case += own.lower_case;
                sum.documents += own.documents;
                sum.titles += own.titles;
                sum.is_ordinary |= own.is_ordinary;
            }
            all
        };
        Self { uses: outlines.par_iter().map(uses_in).reduce(HashMap::new, add), documents: outlines.len() }
    }

    /// Whether `term` names one thing among others: "2026", "Kelmsby", or the "Team" of "the Team plan".
    pub fn has(&self, term: &str) -> bool {
        let uses = self.uses.get(term).copied().unwrap_or_default();
        let share = |count: usize| {
            if self.documents < FEW_DOCUMENTS { 0.0 } else { count as f32 / self.documents as f32 }
        };
        let is_everywhere = share(uses.documents) >= EVERYWHERE
            || (uses.titles > 2 && share(uses.titles) >= EVERYWHERE / 2.0);
        // A short word that only titles have, such as "FAQ", is more often a kind of page.
        let is_unknown = uses.lower_case == 0 && !uses.is_ordinary && term.len() > 3;
        term.contains(|c: char| c.is_numeric() || c == '_')
            || (!is_everywhere && (uses.capitalised > uses.lower_case || is_unknown))
    }

    /// Whether a statement that has `term` of a title is likely to be about that document. "Build" in "Building on Windows" is too common for that.
    pub fn can_refer(&self, term: &str) -> bool {
        self.has(term) || self.is_rare(term)
    }

    /// Whether `term` is a name that few documents have.
    pub fn is_of_few_documents(&self, term: &str) -> bool {
        self.is_rare(term) && self.has(term)
    }

    fn is_rare(&self, term: &str) -> bool {
        self.uses.get(term).is_none_or(|uses| uses.documents <= MOST_DOCUMENTS)
    }

    /// The value of a statement that has no number: a short cell, the end of "The … is …", or else its rarest name. `subject` has the terms of its headings.
    pub fn value_of(&self, statement: &Statement, subject: &Terms) -> Option<Value> {
        let (text, count) = (&statement.text, statement.text.split(' ').count());
        let span = if statement.cell.is_some() && count <= MOST_CELL_WORDS {
            Span::at(0, text.trim_end_matches('.'))
        } else if let Some(span) = complement(text) {
            span
        } else if count <= MOST_WORDS && (text.ends_with('.') || text.contains(": ")) {
            let documents = |span: &Span| {
                terms(span.of(text))
                    .iter()
                    .map(|term| self.uses.get(term).map_or(0, |uses| uses.documents))
                    .min()
            };
            let is_value = |span: &Span| {
                let is_ordinary = span.of(text).split(' ').all(|word| lexicon().knows(&word.to_lowercase()));
                documents(span).is_some_and(|count| count <= MOST_DOCUMENTS)
                    && !terms(span.of(text)).is_subset(subject)
                    && span.of(text).split([' ', '-']).all(is_proper)
                    && (span.start > 0 || span.of(text).contains(' '))
                    && !(is_ordinary && is_ordered(&text[..span.start]))
            };
            // Of two that are as rare, the later is what the sentence leads up to.
            capitalised_runs(text).into_iter().rev().filter(is_value).min_by_key(documents)?
        } else {
            return None;
        };
        Some(Value { span, core: span, sort: Sort::Name, key: span.of(text).to_lowercase(), size: None })
    }
}

fn uses_in(outline: &Outline) -> HashMap<String, Uses> {
    let mut uses: HashMap<String, Uses> = HashMap::new();
    let cells = outline
        .statements
        .iter()
        .flat_map(|statement| &statement.cell)
        .flat_map(|cell| [&cell.row, &cell.column]);
    let headings: HashSet<&String> =
        outline.sections.iter().flatten().chain(&outline.title).chain(cells).collect();
    let statements = outline.statements.iter().map(|statement| (&statement.text, true));
    for (text, is_statement) in headings.into_iter().map(|heading| (heading, false)).chain(statements) {
        // A line in Title Case says nothing of its words.
        let is_prose = is_statement
            && text.split(' ').any(|word| word.len() > 3 && word.starts_with(char::is_lowercase));
        for (span, term) in placed_terms(text) {
            let (own, word, before) =
                (uses.entry(term).or_default(), span.of(text), text[..span.start].trim_end());
            own.is_ordinary = own.is_ordinary
                || word.starts_with(char::is_lowercase)
                || lexicon().knows(&word.to_lowercase());
            own.documents = 1;
            if is_prose && !before.is_empty() && !before.ends_with(':') {
                // The "GB" of "5 GB" is a unit.
                let is_capitalised = word.contains(char::is_uppercase) && !before.ends_with(char::is_numeric);
                *if is_capitalised { &mut own.capitalised } else { &mut own.lower_case } += 1;
            }
        }
    }
    for term in outline.title.iter().flat_map(|title| terms(title)) {
        uses.entry(term).or_default().titles = 1;
    }
    uses
}

/// "The north gate" in "The assembly point is the north gate."
fn complement(text: &str) -> Option<Span> {
    let (subject, rest) = text.strip_circumfix("The ", '.')?.split_once(" is ")?;
    let (words, opening) = (rest.split(' ').count(), rest.split(' ').next()?);
    // "Is posted on Fridays" and "is at Tanners Field" say more than what the subject is.
    let is_thing = ["a", "an", "the"].contains(&opening)
        || !(is_function_word(opening) || lexicon().entry(opening).can_be(Form::Participle));
    (is_thing && words < MOST_CELL_WORDS && subject.split(' ').count() <= MOST_CELL_WORDS)
        .then(|| Span::at(text.len() - 1 - rest.len(), rest))
}

/// Whether `word` is spelled as a person's or a place's name is, and not as a keyword or an identifier such as "MaxItems".
fn is_proper(word: &str) -> bool {
    word.chars().skip(1).all(|c| c.is_lowercase() || "'’".contains(c))
}

/// "Ada Oak" and "Leeds" in "Ada Oak runs the shop in Leeds."
fn capitalised_runs(text: &str) -> Vec<Span> {
    let mut runs: Vec<Span> = Vec::new();
    for (start, word) in text.unicode_word_indices() {
        let (span, lower) = (Span::at(start, word), word.to_lowercase());
        let is_ordinary = is_function_word(&lower) || (start == 0 && lexicon().knows(&lower));
        match runs.last_mut() {
            _ if is_ordinary || !word.starts_with(char::is_uppercase) => {}
            Some(run) if [" ", "-"].contains(&&text[run.end..start]) => run.end = span.end,
            _ => runs.push(span),
        }
    }
    runs
}

/// Whether the words before a name make it the object of an order, as in "On the menu, choose Save."
fn is_ordered(before: &str) -> bool {
    let clause = before.rsplit(',').next().unwrap_or(before).to_lowercase();
    let mut words = clause.split_whitespace().filter(|word| !["and", "then", "the"].contains(word));
    let entry = lexicon().entry(words.next().unwrap_or(""));
    entry.can_be(Form::Base) && entry.verb >= 30 && words.next().is_none()
}
