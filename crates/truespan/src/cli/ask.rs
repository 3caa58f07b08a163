use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Serialize;
use truespan_core::sentences::{sentences, widened};
use truespan_core::text::printable;

use super::flags::{Common, ModelFlags};
use super::{EVENTS, Ending, print};
use crate::documents::{self, Citation, Documents, Excerpt, Found, SearchOptions};
use crate::{Error, Reader, Result};

/// The most of a sentence that is shown on each side of the answer.
const SIDE_BYTES: usize = 300;

#[derive(clap::Args)]
#[command(mut_arg("columns", |flag| flag.hide(true)), mut_arg("max_nesting", |flag| flag.hide(true)))]
pub(super) struct Arguments {
    question: String,
    /// Files and folders of text, Markdown, HTML and PDF. With none and no --context, standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The text to look in
    #[arg(long, value_name = "TEXT", conflicts_with = "paths", allow_hyphen_values = true)]
    context: Option<String>,
    /// How many distinct answers to give
    #[arg(long, value_name = "N", default_value = "1")]
    top_k: NonZeroUsize,
    /// List the best-matching passages, and load no model
    #[arg(long, conflicts_with_all = ["whole", "context"])]
    search_only: bool,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    model: ModelFlags,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    citation: Citation<'a>,
    score: f32,
    text: &'a str,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    truespan_model::check_request(&arguments.question, arguments.top_k.get())?;
    let excerpts = excerpts(arguments)?;
    if arguments.search_only {
        return list(&excerpts, common).map(|()| Ending::Passed);
    }
    let model = arguments.model.load(common)?;
    let found = documents::ask(&model, &arguments.question, &excerpts, arguments.top_k.get())?;
    if common.json {
        print::json(&found)?;
    } else {
        let is_scored = !model.abilities().free_text;
        print::line(found.iter().map(|found| describe(found, is_scored)).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Ending::Passed)
}

fn excerpts(arguments: &Arguments) -> Result<Vec<Excerpt>> {
    let Arguments { question, context, paths, search, .. } = arguments;
    if let Some(text) = context {
        truespan_documents::cached::forget_removed_files(&EVENTS);
        search.input.limits.admit("the input", &String::new, question, text)?;
        return Ok(vec![Excerpt::of_text(text)?]);
    } else if paths.is_empty() && std::io::stdin().is_terminal() {
        return Err(Error::usage("there is no text to look in; give --context, a file, or pipe text in"));
    }
    let input = [PathBuf::from("-")];
    let documents = Documents::find(if paths.is_empty() { &input } else { paths }, search, &EVENTS)?;
    if arguments.search_only { documents.search(question) } else { documents.excerpts(question) }
}

fn list<'a>(excerpts: &'a [Excerpt], common: &Common) -> Result<()> {
    let entry = |excerpt: &'a Excerpt| Listed {
        citation: excerpt.citation(0),
        score: excerpt.matched,
        text: excerpt.text(),
    };
    let listed: Vec<_> = excerpts.iter().map(entry).collect();
    if common.json {
        return print::json(&listed);
    }
    listed.iter().try_for_each(|Listed { citation, score, text }| {
        print::line(format!("match {score:.1}{}\n    {}", named(citation), printable(text)))
    })
}

fn named(Citation { source, line, page, .. }: &Citation<'_>) -> String {
    let within = line.map(|line| format!(":{line}")).or(page.map(|page| format!(", page {page}")));
    source.map(|source| format!("  {}{}", printable(source), within.unwrap_or_default())).unwrap_or_default()
}

/// The answer, and under it its sentence with the answer marked.
fn describe(
    &Found { ref answer, ref citation, read: (text, span), .. }: &Found<'_>,
    is_scored: bool,
) -> String {
    let score = if is_scored { format!("  score {:.3}", answer.score) } else { String::new() };
    if answer.nothing_read {
        return "(no answer)  nothing was found to read".into();
    } else if span.is_empty() && !answer.answer.is_empty() {
        return format!("{}  in the model's own words{}", printable(&answer.answer), named(citation));
    } else if span.is_empty() {
        return format!("(no answer){score}");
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
        "{shown}{score}{}\n    {}{}{marked}{}{}",
        named(citation),
        cut(start > sentence.start),
        printable(&text[start..span.start]),
        printable(&text[span.end..end]),
        cut(end < sentence.end)
    )
}
