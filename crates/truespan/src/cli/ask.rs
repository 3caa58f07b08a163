use std::io::IsTerminal;
use std::path::PathBuf;

use serde::Serialize;
use truespan_core::sentences::{sentences, widened};

use super::flags::{Common, ModelFlags, TextFlags, at_least_one};
use super::{Ending, STATUS, print};
use crate::documents::{self, Documents, Excerpt, Extractor, Found, Passage, Place};
use crate::error::OrError;
use crate::status::printable;
use crate::{Error, Result};

/// The most of a sentence that is shown on each side of the answer.
const SIDE_BYTES: usize = 300;

#[derive(clap::Args)]
pub(super) struct Arguments {
    question: String,
    /// Files and folders of text, Markdown, HTML and PDF. With none and no --context, standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The text to look in
    #[arg(long, value_name = "TEXT", conflicts_with = "paths", allow_hyphen_values = true)]
    context: Option<String>,
    /// How many distinct answers to give
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 1)]
    top_k: usize,
    /// How many of the best-matching passages the model reads
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 5)]
    passages: usize,
    /// Read every document in full, without searching
    #[arg(long)]
    whole: bool,
    /// List the best-matching passages, and load no model
    #[arg(long, conflicts_with_all = ["whole", "context"])]
    search_only: bool,
    /// The largest document
    #[arg(long, value_name = "MIB", default_value_t = 256, help_heading = "Input")]
    max_document_mib: u64,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    input: TextFlags,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    score: f32,
    text: &'a str,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    if arguments.question.trim().is_empty() {
        return Err(Error::empty_question());
    }
    let excerpts = excerpts(arguments)?;
    if arguments.search_only {
        return list(&excerpts, common).map(|()| Ending::Passed);
    }
    let model = arguments.model.load(common)?;
    let found = documents::ask(&model, &arguments.question, &excerpts, arguments.top_k)?;
    if common.json {
        print::json(&found)?;
    } else {
        print::line(found.iter().map(describe).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Ending::Passed)
}

fn excerpts(arguments: &Arguments) -> Result<Vec<Excerpt>> {
    let Arguments { question, context, paths, passages, .. } = arguments;
    let extractor = Extractor { options: arguments.input.options(), most_mib: arguments.max_document_mib };
    let find = |paths| Documents::find(paths, &extractor, STATUS);
    let input = [PathBuf::from("-")];
    let paths = if paths.is_empty() { &input[..] } else { paths };
    let excerpts = match context {
        Some(text) if text.trim().is_empty() => return Err(documents::nothing_to_read()),
        Some(text) => vec![Excerpt { source: None, passage: Passage::plain(text.clone()), matched: 0.0 }],
        None if arguments.paths.is_empty() && std::io::stdin().is_terminal() => {
            return Err(Error::usage("there is no text to look in; give --context, a file, or pipe text in"));
        }
        None if arguments.whole => find(paths)?.read_all()?,
        None if arguments.search_only => find(paths)?.search(question, *passages)?,
        None => find(paths)?.select(question, *passages)?,
    };
    for Excerpt { source, passage, .. } in &excerpts {
        let name = source.as_deref().unwrap_or("the input");
        extractor.options.limits.admit(name, &String::new, question, &passage.text).or_error()?;
    }
    Ok(excerpts)
}

fn list<'a>(excerpts: &'a [Excerpt], common: &Common) -> Result<()> {
    let entry = |excerpt: &'a Excerpt| Listed {
        place: excerpt.place(0),
        score: excerpt.matched,
        text: &excerpt.passage.text,
    };
    let listed: Vec<_> = excerpts.iter().map(entry).collect();
    if common.json {
        return print::json(&listed);
    }
    listed.iter().try_for_each(|Listed { place, score, text }| {
        print::line(format!("match {score:.1}{}\n    {}", named(place), printable(text)))
    })
}

fn named(Place { source, line, page }: &Place<'_>) -> String {
    let within = line.map(|line| format!(":{line}")).or(page.map(|page| format!(", page {page}")));
    source.map(|source| format!("  {}{}", printable(source), within.unwrap_or_default())).unwrap_or_default()
}

/// The answer, and under it its sentence with the answer marked.
fn describe(&Found { ref answer, ref place, read: (text, span) }: &Found<'_>) -> String {
    if span.is_empty() {
        return format!("(no answer)  score {:.3}", answer.score);
    }
    let sentence = widened(&sentences(text), span);
    let start = text.ceil_char_boundary(span.start.saturating_sub(SIDE_BYTES)).max(sentence.start);
    let end = text.floor_char_boundary(span.end + SIDE_BYTES).min(sentence.end);
    let cut = |is_cut: bool| if is_cut { "…" } else { "" };
    let shown = printable(span.of(text));
    let marked = if console::colors_enabled() {
        console::style(&shown).bold().reverse().to_string()
    } else {
        format!("[{shown}]")
    };
    format!(
        "{shown}  score {:.3}{}\n    {}{}{marked}{}{}",
        answer.score,
        named(place),
        cut(start > sentence.start),
        printable(&text[start..span.start]),
        printable(&text[span.end..end]),
        cut(end < sentence.end)
    )
}
