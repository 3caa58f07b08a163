use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Serialize;
use truespan_core::text::printable;

use super::flags::{Common, ModelFlags};
use super::{EVENTS, Ending, print};
use crate::documents::{self, Citation, Documents, Excerpt, Found, Match, SearchOptions};
use crate::{Error, LoadOptions, Reader, Result};

#[derive(clap::Args)]
#[command(mut_arg("columns", |flag| flag.hide(true)), mut_arg("max_nesting", |flag| flag.hide(true)))]
pub(super) struct Arguments {
    question: String,
    /// Files and folders of text, Markdown, HTML, PDF and Office documents. With none and no --context, standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The text to look in
    #[arg(long, value_name = "TEXT", conflicts_with = "paths", allow_hyphen_values = true)]
    context: Option<String>,
    /// How many distinct answers to give
    #[arg(long, value_name = "N", default_value = "1")]
    top_k: NonZeroUsize,
    /// List the best-matching passages, and load no reader
    #[arg(long, conflicts_with_all = ["whole", "context"])]
    search_only: bool,
    /// Read every document in full, without searching
    #[arg(long)]
    whole: bool,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    input: LoadOptions,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    citation: Citation,
    #[serde(flatten)]
    matched: Match,
    text: &'a str,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    truespan_model::check_request(&arguments.question, arguments.top_k.get())?;
    let has_text = arguments.context.is_some() || !arguments.paths.is_empty() || arguments.search_only;
    if !has_text && arguments.model.has_own_documents(common)? {
        return ask_service(arguments, common).map(|()| Ending::Passed);
    }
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

fn ask_service(Arguments { question, model, input, .. }: &Arguments, common: &Common) -> Result<()> {
    input.limits.admit("the input", &String::new, question, "")?;
    let answer = model.load(common)?.ask(question, "")?;
    if common.json {
        return print::json(&[answer]);
    }
    let words = if answer.answer.is_empty() { "(no answer)".into() } else { printable(&answer.answer) };
    let cited = answer.sources.iter().flatten().map(|name| format!("\n    from {}", printable(name)));
    print::line(words + &cited.collect::<String>())
}

fn excerpts(arguments: &Arguments) -> Result<Vec<Excerpt>> {
    let Arguments { question, context, paths, input, .. } = arguments;
    input.limits.admit("the input", &String::new, question, "")?;
    let excerpts = if let Some(text) = context {
        truespan_documents::cached::forget_removed_files(&EVENTS);
        vec![Excerpt::of_text(text)?]
    } else if paths.is_empty() && std::io::stdin().is_terminal() {
        return Err(Error::usage("there is no text to look in; give --context, a file, or pipe text in"));
    } else {
        let (standard_input, mut search) = ([PathBuf::from("-")], arguments.search.clone());
        search.document_encoding.get_or_insert(input.encoding);
        let documents =
            Documents::find(if paths.is_empty() { &standard_input } else { paths }, &search, &EVENTS)?;
        match (arguments.search_only, arguments.whole) {
            (true, _) => documents.search(question),
            (_, true) => documents.whole(),
            _ => documents.excerpts(question),
        }?
    };
    for excerpt in &excerpts {
        let name = excerpt.citation().source.unwrap_or("the input".into());
        input.limits.admit(&name, &String::new, "", excerpt.text())?;
    }
    Ok(excerpts)
}

fn list<'a>(excerpts: &'a [Excerpt], common: &Common) -> Result<()> {
    let entry = |excerpt: &'a Excerpt| Listed {
        citation: excerpt.citation(),
        matched: excerpt.matched,
        text: excerpt.text(),
    };
    let listed: Vec<_> = excerpts.iter().map(entry).collect();
    if common.json {
        return print::json(&listed);
    }
    listed.iter().try_for_each(|Listed { citation, matched, text }| {
        print::line(format!("match {:.1}{}\n    {}", matched.score, named(citation), printable(text)))
    })
}

fn named(citation: &Citation) -> String {
    citation.source.as_ref().map(|_| format!("  {}", printable(&citation.to_string()))).unwrap_or_default()
}

/// The answer, and under it its sentence with the answer marked.
fn describe(Found { answer, citation, around, .. }: &Found, is_scored: bool) -> String {
    let score = if is_scored { format!("  score {:.3}", answer.score) } else { String::new() };
    let shown = printable(&answer.answer);
    let marked = match console::colors_enabled() {
        true => console::style(&shown).bold().reverse().to_string(),
        false => format!("[{shown}]"),
    };
    match around {
        _ if answer.nothing_read => "(no answer)  nothing was found to read".into(),
        _ if answer.evidence => format!("(evidence for yes or no){score}{}\n    {marked}", named(citation)),
        Some([before, after]) => format!(
            "{shown}{score}{}\n    {}{marked}{}",
            named(citation),
            printable(before),
            printable(after)
        ),
        None if shown.is_empty() => format!("(no answer){score}"),
        None => format!("{shown}  in the model's own words"),
    }
}
