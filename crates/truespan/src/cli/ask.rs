use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde::Serialize;
use truespan_core::formats::Source;
use truespan_core::sentences::{sentences, widened};
use truespan_core::span::{CharSpan, CodePoints};

use super::flags::{Common, ModelFlags, TextFlags, at_least_one};
use super::{Ending, print};
use crate::error::OrError;
use crate::status::printable;
use crate::{Answer, Error, ErrorKind, Result};

/// The most of a sentence that is shown on each side of the answer.
const SIDE_BYTES: usize = 300;

#[derive(clap::Args)]
pub(super) struct Arguments {
    question: String,
    /// Text files to look in. With none and no --context, standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The text to look in
    #[arg(long, value_name = "TEXT", conflicts_with = "paths", allow_hyphen_values = true)]
    context: Option<String>,
    /// How many distinct answers to give
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 1)]
    top_k: usize,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    input: TextFlags,
}

struct Document {
    /// The path, if it is a file.
    source: Option<String>,
    text: String,
}

#[derive(Serialize)]
struct Found<'a> {
    #[serde(flatten)]
    answer: Answer,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip)]
    text: &'a str,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    if arguments.question.trim().is_empty() {
        return Err(Error::empty_question());
    }
    let documents = read_documents(arguments)?;
    let texts: Vec<&str> = documents.iter().map(|document| document.text.as_str()).collect();
    let answers = arguments.model.load(common)?.ask_across(&arguments.question, &texts, arguments.top_k)?;
    let locate = |(document, answer): (usize, Answer)| {
        let Document { source, text } = &documents[document];
        let source = source.as_deref().filter(|_| !answer.answer.is_empty());
        let line = source.map(|_| 1 + text.chars().take(answer.start).filter(|&c| c == '\n').count());
        Found { answer, source, line, text }
    };
    let found: Vec<Found<'_>> = answers.into_iter().map(locate).collect();
    if common.json {
        print::json(&found)?;
    } else {
        print::line(found.iter().map(describe).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Ending::Passed)
}

fn read_documents(arguments: &Arguments) -> Result<Vec<Document>> {
    let options = arguments.input.options();
    let read = |path: &Path| {
        let text =
            Source::open(path, &options.limits).and_then(|source| source.passage(&options)).or_error()?;
        Ok(Document { source: (path != Path::new("-")).then(|| path.display().to_string()), text })
    };
    let documents: Vec<Document> = match (&arguments.context, &arguments.paths[..]) {
        (Some(text), _) => vec![Document { source: None, text: text.clone() }],
        (None, []) if std::io::stdin().is_terminal() => {
            return Err(Error::usage("there is no text to look in; give --context, a file, or pipe text in"));
        }
        (None, []) => vec![read(Path::new("-"))?],
        (None, paths) => paths.iter().map(|path| read(path)).collect::<Result<_>>()?,
    };
    for Document { source, text } in &documents {
        options
            .limits
            .admit(source.as_deref().unwrap_or("the input"), &String::new, &arguments.question, text)
            .or_error()?;
    }
    if documents.iter().all(|document| document.text.trim().is_empty()) {
        return Err(Error::new(
            ErrorKind::Data,
            "the text to look in is empty; give --context, a file, or pipe text in",
        ));
    }
    Ok(documents)
}

/// The answer, and under it its sentence with the answer marked.
fn describe(Found { answer, source, line, text }: &Found<'_>) -> String {
    let span = CodePoints::new(text)
        .to_bytes(text, CharSpan { start: answer.start, end: answer.end })
        .unwrap_or_default();
    if span.is_empty() {
        return format!("(no answer)  score {:.3}", answer.score);
    }
    let sentence = widened(&sentences(text), span);
    let start = text.ceil_char_boundary(span.start.saturating_sub(SIDE_BYTES)).max(sentence.start);
    let end = text.floor_char_boundary(span.end + SIDE_BYTES).min(sentence.end);
    let cut = |is_cut: bool| if is_cut { "…" } else { "" };
    let shown = printable(&answer.answer);
    let marked = if console::colors_enabled() {
        console::style(&shown).bold().reverse().to_string()
    } else {
        format!("[{shown}]")
    };
    let place =
        source.zip(*line).map(|(source, line)| format!("  {}:{line}", printable(source))).unwrap_or_default();
    format!(
        "{shown}  score {:.3}{place}\n    {}{}{marked}{}{}",
        answer.score,
        cut(start > sentence.start),
        printable(&text[start..span.start]),
        printable(&text[span.end..end]),
        cut(end < sentence.end)
    )
}
