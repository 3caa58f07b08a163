//! A folder's facts. A fact is one value of one statement.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;
use truespan_core::span::Span;
use truespan_documents::{Cell, Outline, Statement};
use truespan_english::language::is_foreign;

use crate::editions::editions;
use crate::name::Names;
use crate::quantity::quantities;
use crate::terms::{Terms, placed_terms, terms};
use crate::value::{Sort, Value};

/// A longer statement, or one with more numbers, is a list of data and no sentence.
pub(crate) const MOST_STATEMENT_BYTES: usize = 600;
const MOST_VALUES: usize = 6;
/// A label has at most so many words, and stands at most so many statements above what it heads.
const MOST_LABEL_WORDS: usize = 8;
const LABEL_REACH: usize = 8;
/// With one of these, a statement gives numbers that are made up.
const SUPPOSING: [&str; 4] = ["example", "suppos", "assum", "e.g"];
/// A sentence that has one of these among its first words speaks of the one before it.
const BACK_REFERENCES: [&str; 11] =
    ["it", "its", "they", "them", "their", "this", "that", "these", "those", "one", "then"];

pub(crate) struct Corpus {
    pub documents: Vec<Document>,
    /// In the order of the documents.
    pub facts: Vec<Fact>,
    pub names: Names,
    /// The statements with numbers that were too long to be taken as facts.
    pub too_long: usize,
}

pub(crate) struct Document {
    pub outline: Outline,
    /// The innermost heading of its title, or else its file's name.
    pub title: String,
    pub title_terms: Terms,
    /// For each section, the terms of its headings.
    pub headings: Vec<Terms>,
    pub is_english: bool,
    pub facts: Range<usize>,
}

pub(crate) struct Fact {
    pub document: usize,
    statement: usize,
    pub value: Value,
    /// The keys of the statement's other values.
    pub other_values: Vec<String>,
    /// The terms of the statement without its values, and of its row and column.
    pub terms: Terms,
    /// A short line above it that works as a heading, such as a parameter's name.
    label: Option<usize>,
}

/// A fact with all that stands around it.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub fact: &'a Fact,
    pub document: &'a Document,
    pub statement: &'a Statement,
}

/// A document, or one section of it.
pub(crate) type Place = (usize, Option<usize>);

impl Corpus {
    pub fn of(outlines: Vec<Outline>) -> Self {
        let names = Names::of(&outlines);
        let editions = editions(&outlines);
        let read: Vec<_> = outlines
            .into_par_iter()
            .zip(editions)
            .enumerate()
            .map(|(number, (outline, edition))| {
                let document = Document::of(outline, edition);
                (document.facts(number, &names), document)
            })
            .collect();
        let mut corpus = Self { documents: Vec::new(), facts: Vec::new(), names, too_long: 0 };
        for ((facts, too_long), document) in read {
            let first = corpus.facts.len();
            corpus.facts.extend(facts);
            corpus.too_long += too_long;
            corpus.documents.push(Document { facts: first..corpus.facts.len(), ..document });
        }
        corpus
    }

    pub fn placed(&self, fact: usize) -> Placed<'_> {
        let fact = &self.facts[fact];
        let document = &self.documents[fact.document];
        Placed { fact, document, statement: &document.outline.statements[fact.statement] }
    }

    /// The places of two facts that could be siblings: their documents or, within one document, their sections.
    pub fn places(&self, pair: [usize; 2]) -> [Place; 2] {
        let is_one_document = self.facts[pair[0]].document == self.facts[pair[1]].document;
        pair.map(|fact| self.placed(fact))
            .map(|own| (own.fact.document, is_one_document.then_some(own.statement.section)))
    }

    /// The number of facts in each place.
    pub fn place_sizes(&self) -> HashMap<Place, usize> {
        let mut sizes = HashMap::new();
        for own in (0..self.facts.len()).map(|fact| self.placed(fact)) {
            for section in [None, Some(own.statement.section)] {
                *sizes.entry((own.fact.document, section)).or_default() += 1;
            }
        }
        sizes
    }

    pub fn differ(&self, [one, other]: [usize; 2]) -> bool {
        self.facts[one].value.key != self.facts[other].value.key
    }
}

impl Document {
    fn of(outline: Outline, edition: Option<String>) -> Self {
        let name = || outline.path.file_stem().unwrap_or_default().to_string_lossy().replace(['-', '_'], " ");
        let mut title = outline.title.last().cloned().unwrap_or_else(name);
        title.extend(edition.map(|edition| format!(", {edition}")));
        // A table's cells are too short to tell a language by.
        let prose = outline.statements.iter().filter(|statement| statement.cell.is_none());
        let opening: Vec<&str> = prose.take(10).map(|statement| &*statement.text).collect();
        Self {
            title_terms: terms(&title),
            title,
            headings: outline.sections.iter().map(|headings| terms(&headings.join(". "))).collect(),
            is_english: opening.is_empty() || !is_foreign("", &opening.join(" ")),
            facts: 0..0,
            outline,
        }
    }

    /// Its facts, and the number of statements that were too long.
    fn facts(&self, document: usize, names: &Names) -> (Vec<Fact>, usize) {
        let (mut facts, mut too_long, mut subject) = (Vec::new(), 0, (usize::MAX, Terms::new()));
        let mut addresses: HashMap<_, usize> = HashMap::new();
        let address = |statement: &'_ Statement| {
            statement.cell.as_ref().map(|cell| (cell.table, cell.row.clone(), cell.column.clone()))
        };
        self.outline
            .statements
            .iter()
            .filter_map(address)
            .for_each(|own| *addresses.entry(own).or_default() += 1);
        for (number, statement) in self.outline.statements.iter().enumerate() {
            // Words that share their row's and their column's name with others are items of a list.
            let is_listed = address(statement).is_some_and(|own| addresses[&own] > 1);
            let text = &statement.text;
            if subject.0 != statement.section {
                subject = (statement.section, &self.title_terms | &self.headings[statement.section]);
            }
            let mut values =
                if text.len() <= MOST_STATEMENT_BYTES { quantities(text, &subject.1) } else { Vec::new() };
            if values.len() > MOST_VALUES
                || (text.len() > MOST_STATEMENT_BYTES && text.contains(char::is_numeric))
            {
                too_long += 1;
                continue;
            } else if values.is_empty() && !is_listed {
                values.extend(names.value_of(statement, &subject.1));
            }
            if values.is_empty() || text.ends_with('?') {
                continue;
            }
            let is_outside = |span: Span| values.iter().all(|value| value.core.overlap(span) == 0);
            let mut own: Terms =
                placed_terms(text).filter(|(span, _)| is_outside(*span)).map(|(_, term)| term).collect();
            if SUPPOSING.iter().any(|word| own.contains(*word) || own.contains(word.trim_end_matches('e'))) {
                continue;
            }
            own.extend(
                statement.cell.iter().flat_map(|cell| terms(&format!("{}. {}", cell.row, cell.column))),
            );
            for value in values.iter().filter(|_| !own.is_empty() || statement.cell.is_some()) {
                let other_values = values
                    .iter()
                    .filter(|other| other.span != value.span)
                    .map(|other| other.key.clone())
                    .collect();
                let (value, terms, label) = (value.clone(), own.clone(), self.label_above(number));
                facts.push(Fact { document, statement: number, value, other_values, terms, label });
            }
        }
        (facts, too_long)
    }

    fn label_above(&self, number: usize) -> Option<usize> {
        let (statements, own) = (&self.outline.statements, &self.outline.statements[number]);
        let near = (number.saturating_sub(LABEL_REACH)..number).rev().take_while(|&at| {
            own.cell.is_none()
                && statements[at].section == own.section
                && statements[at].paragraph + 1 >= own.paragraph
        });
        near.into_iter().find(|&at| {
            let Statement { text, paragraph, cell, .. } = &statements[at];
            let opens_paragraph = at == 0 || statements[at - 1].paragraph != *paragraph;
            let is_bare = !text.ends_with(['.', '!', '?', ',', ';']) && !text.contains(": ");
            cell.is_none() && opens_paragraph && is_bare && text.split(' ').count() <= MOST_LABEL_WORDS
        })
    }
}

impl<'a> Placed<'a> {
    pub fn text(&self) -> &'a str {
        &self.statement.text
    }

    pub fn cell(&self) -> Option<&'a Cell> {
        self.statement.cell.as_deref()
    }

    /// What follows its number within the value, such as "working days".
    pub fn unit(&self) -> &'a str {
        self.text()[self.fact.value.core.end..self.fact.value.span.end].trim()
    }

    /// The terms of its statement, of its headings and label, of the statement before it, and of a question that it answers.
    pub fn nearby_terms(&self) -> Terms {
        let around = terms(
            &[self.label(), self.previous(), self.question()].map(Option::unwrap_or_default).join(". "),
        );
        &(&self.fact.terms | self.heading_terms()) | &around
    }

    /// A question that opens its paragraph, or ends the one above, as in an FAQ.
    fn question(&self) -> Option<&'a str> {
        let above = self.document.outline.statements[..self.fact.statement].iter().rev().take(LABEL_REACH);
        let is_near = |own: &&Statement| {
            own.section == self.statement.section && own.paragraph + 1 >= self.statement.paragraph
        };
        let asked = above.take_while(is_near).find(|own| own.text.ends_with('?'))?;
        (asked.text.len() <= MOST_STATEMENT_BYTES).then_some(&asked.text)
    }

    pub fn is_name(&self) -> bool {
        self.fact.value.sort == Sort::Name
    }

    /// Those under the title, the outermost first.
    pub fn headings(&self) -> &'a [String] {
        &self.document.outline.sections[self.statement.section]
    }

    pub fn heading_terms(&self) -> &'a Terms {
        &self.document.headings[self.statement.section]
    }

    pub fn label(&self) -> Option<&'a str> {
        self.fact.label.map(|at| self.document.outline.statements[at].text.trim_end_matches(':'))
    }

    /// The statement before it in its paragraph, or a question just above that it answers.
    pub fn previous(&self) -> Option<&'a str> {
        let previous = &self.document.outline.statements[self.fact.statement.checked_sub(1)?];
        let is_asked = previous.text.ends_with('?') && previous.section == self.statement.section;
        let is_near = previous.paragraph == self.statement.paragraph || is_asked;
        (is_near && self.cell().is_none() && previous.text.len() <= MOST_STATEMENT_BYTES)
            .then_some(&previous.text)
    }

    /// Whether it cannot be understood without what stands before it, as "It has 320 spaces" cannot.
    pub fn leans_back(&self) -> bool {
        let is_reference = |word: &str| BACK_REFERENCES.contains(&&*word.to_lowercase());
        self.cell().is_none() && self.text().split([' ', ',', '\'', '’']).take(3).any(is_reference)
    }

    pub fn is_same_statement(&self, other: &Self) -> bool {
        std::ptr::eq(self.statement, other.statement)
    }

    /// Whether both are cells of one table.
    pub fn shares_table(&self, other: &Self) -> bool {
        self.fact.document == other.fact.document
            && self.cell().zip(other.cell()).is_some_and(|(a, b)| a.table == b.table)
    }
}
