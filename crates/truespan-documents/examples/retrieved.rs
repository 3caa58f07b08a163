//! Gives what the search finds for each question, for `scripts/train_reader.py`.
//!
//! The arguments are a folder of documents and a kind of search. Each line of the input is a question, and
//! gets a line with a list of `{source, text, matched}`, best first.

use std::error::Error;
use std::io::{Write, stdin, stdout};

use serde_json::json;
use truespan_core::Events;
use truespan_documents::{Documents, Retriever, SearchOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, folder, search] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a folder, and words or meaning".into());
    };
    let mut options = SearchOptions::default();
    options.search = search.parse()?;
    let documents = Documents::find(&[folder.into()], &options, &Events::default())?;
    let retriever = Retriever::new(&documents)?;
    for question in stdin().lines() {
        let mut found = Vec::new();
        for (_, own) in retriever.retrieve(&[(&question?, None)])?[0].excerpts() {
            found.push(json!({"source": own.citation().source, "text": own.text(), "matched": own.matched}));
        }
        writeln!(stdout(), "{}", json!(found))?;
    }
    Ok(())
}
