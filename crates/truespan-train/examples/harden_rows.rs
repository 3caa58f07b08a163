//! Gives the rows that `harden` would train on, for `scripts/train_reader.py`.
//!
//! The arguments are a number of questions and the data files. Each line of the output is
//! `{title, question, passage, answer, added, guide}`, where `answer` and `added` are ranges of bytes.

use std::error::Error;
use std::io::{Write, stdout};

use serde_json::json;
use truespan_core::span::Span;
use truespan_data::DataSet;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let count = arguments.next().ok_or("give a number of questions, and data files")?.parse()?;
    let sets: Vec<DataSet> = arguments.map(DataSet::open).collect::<Result<_, _>>()?;
    for (row, guide) in truespan_train::harden_rows(&sets, count)? {
        let range = |span: Span| [span.start, span.end];
        let line = json!({
            "title": &*row.title, "question": row.question, "passage": &*row.passage,
            "answer": row.gold_spans().next().map(range), "added": row.added().map(range), "guide": format!("{guide:?}"),
        });
        writeln!(stdout(), "{line}")?;
    }
    Ok(())
}
