//! The lines of a table whose cells are siblings. Where its rows are plans, each column is such a line, and where its
//! columns are plans, each row. The layout tells that more surely than the words do.

use indexmap::{IndexMap, IndexSet};

use crate::corpus::{Corpus, Placed};
use crate::terms::{Terms, terms};
use crate::value::Sort;

/// A line has values of one kind if this part of them has.
const UNIFORM: f32 = 0.75;
/// An odd cell or two does not show which way a table runs.
const CLEARLY_MORE_UNIFORM: f32 = 0.15;
/// A row with a longer label is a description of an attribute, and no thing.
pub(crate) const MOST_LABEL_WORDS: usize = 5;
/// A longer line is cut into parts, so that another table's can still join them.
const MOST_CELLS: usize = 12;

/// The facts of each line, in the order of the documents.
pub(crate) fn sibling_lines(corpus: &Corpus) -> Vec<Vec<usize>> {
    let mut tables: IndexMap<[usize; 2], Vec<usize>> = IndexMap::new();
    for fact in 0..corpus.facts.len() {
        let own = corpus.placed(fact);
        // A value within a cell's sentence is about whatever that sentence is.
        let is_short = own.text().split(' ').count() <= MOST_LABEL_WORDS && own.fact.other_values.is_empty();
        if let Some(cell) = own.cell().filter(|_| is_short && !own.is_name()) {
            tables.entry([own.fact.document, cell.table]).or_default().push(fact);
        }
    }
    let lines = tables
        .values()
        .flat_map(|facts| lines_of(corpus, facts))
        .filter(|line| uniformity(corpus, line) >= UNIFORM);
    let parts = |line: Vec<usize>| {
        line.chunks(line.len().div_ceil(line.len().div_ceil(MOST_CELLS))).map(Vec::from).collect::<Vec<_>>()
    };
    lines.flat_map(parts).filter(|part| part.len() > 1).collect()
}

fn lines_of(corpus: &Corpus, facts: &[usize]) -> Vec<Vec<usize>> {
    let (mut rows, mut columns) = <(IndexMap<&str, Vec<usize>>, IndexMap<&str, Vec<usize>>)>::default();
    for (fact, cell) in facts.iter().filter_map(|&fact| Some((fact, corpus.placed(fact).cell()?))) {
        rows.entry(&cell.row).or_default().push(fact);
        columns.entry(&cell.column).or_default().push(fact);
    }
    let uniform = |lines: &IndexMap<&str, Vec<usize>>| {
        lines.values().map(|line| uniformity(corpus, line) * line.len() as f32).sum::<f32>()
            / facts.len() as f32
    };
    let (across, down) = (uniform(&rows), uniform(&columns));
    let (rows_are_things, columns_are_things) =
        (are_things(corpus, rows.keys()), are_things(corpus, columns.keys()));
    let has_short_labels = rows.keys().all(|row| row.split(' ').count() <= MOST_LABEL_WORDS);
    let lines = if columns.len() == 1 {
        if rows_are_things && has_short_labels { columns } else { IndexMap::new() }
    } else if (across - down).abs() > CLEARLY_MORE_UNIFORM {
        if across > down { rows } else { columns }
    } else if columns_are_things && !(has_short_labels && rows_are_things) {
        rows
    } else if has_short_labels {
        columns
    } else {
        IndexMap::new()
    };
    lines.into_values().collect()
}

/// Whether most of `labels` have a name, or all have a word in common, as "Zone A" and "All zones" do.
fn are_things<'a>(corpus: &Corpus, labels: impl Iterator<Item = &'a &'a str>) -> bool {
    let labels: Vec<Terms> = labels.map(|label| terms(label)).collect();
    let named = labels.iter().filter(|label| label.iter().any(|term| corpus.names.has(term))).count();
    2 * named > labels.len() || labels[0].iter().any(|term| labels.iter().all(|label| label.contains(term)))
}

/// The part of `line` that has its commonest kind of value.
fn uniformity(corpus: &Corpus, line: &[usize]) -> f32 {
    let kind = |own: Placed<'_>| {
        (own.fact.value.sort as u8, own.fact.value.sort == Sort::Amount && own.unit().is_empty())
    };
    let kinds: IndexSet<_> = line.iter().map(|&fact| kind(corpus.placed(fact))).collect();
    let count = |wanted| line.iter().filter(|&&fact| kind(corpus.placed(fact)) == wanted).count();
    kinds.into_iter().map(count).max().unwrap_or(0) as f32 / line.len() as f32
}
