use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;
use truespan_core::options::at_least_one;
use truespan_core::output::Files;
use truespan_core::text::{counted, printable};

use super::flags::{Common, DocumentFlags, ModelFlags, open};
use super::{Ending, print};
use crate::documents::{self, Documents};
use crate::{LoadOptions, Predict, Predictions, Result, Selection};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, a published set's name, or - for standard input
    data: PathBuf,
    /// Where to write {id: answer}
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Also write {id: null score less the best span's}
    #[arg(long, value_name = "FILE")]
    null_odds: Option<PathBuf>,
    /// Also write each question's best answers
    #[arg(long, value_name = "FILE")]
    nbest: Option<PathBuf>,
    /// With --documents, where to write each answer's file and place [default: beside --out, as NAME.sources.json]
    #[arg(long, value_name = "FILE", requires = "documents")]
    sources: Option<PathBuf>,
    /// How many answers a question has in the --nbest file
    #[arg(long, value_name = "N", default_value_t = 20)]
    top_k: usize,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    documents: DocumentFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    input: LoadOptions,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    at_least_one("top_k", arguments.top_k)?;
    let mut input = arguments.documents.input(&arguments.input);
    input.has_documents |= arguments.model.has_own_documents(common)?;
    let set = arguments.selection.of(&open(&arguments.data, &input)?)?;
    set.require_questions()?;
    let mut files = Files::default();
    let documents = arguments.documents.find()?;
    files.reads(set.file.iter().chain(documents.iter().flat_map(Documents::paths)))?;
    let out = files.writes(&arguments.out)?;
    let odds_file = arguments.null_odds.as_ref().map(|path| files.writes(path)).transpose()?;
    let nbest_file = arguments.nbest.as_ref().map(|path| files.writes(path)).transpose()?;
    let sources = documents
        .as_ref()
        .map(|_| arguments.sources.clone().unwrap_or(arguments.out.with_extension("sources.json")));
    let sources_file = sources.as_ref().map(|path| files.writes(path)).transpose()?;
    for path in arguments.null_odds.iter().chain(&arguments.nbest).chain(&sources).chain([&arguments.out]) {
        truespan_data::formats::require_json_name(path)?;
    }
    let model = arguments.model.load(common)?;
    files.reads(model.files())?;

    let mut job = Predict::new(&model);
    (job.null_odds, job.nbest) = (odds_file.is_some(), nbest_file.as_ref().map(|_| arguments.top_k));
    let started = Instant::now();
    let Predictions { answers, null_odds, nbest, failures, .. } = match &documents {
        Some(documents) => documents::predict(&job, documents, &set),
        None => job.run(&set),
    }?;
    let seconds = started.elapsed().as_secs_f64();
    if let Some(failure) = failures.first().filter(|_| answers.is_empty()) {
        return Err(failure.clone().between("every request failed: ", ""));
    }
    out.write_json(&answers)?;
    odds_file.map_or(Ok(()), |file| file.write_json(&null_odds))?;
    nbest_file.map_or(Ok(()), |file| file.write_json(&nbest))?;
    let best: serde_json::Map<_, _> =
        nbest.iter().map(|(id, ranked)| (id.clone(), json!(ranked.first()))).collect();
    sources_file.map_or(Ok(()), |file| file.write_json(&best))?;

    let path = arguments.out.display().to_string();
    if common.json {
        let abstained = answers.values().filter(|answer| answer.is_empty()).count();
        print::json(
            &json!({"out": path, "predictions": answers.len(), "abstained": abstained, "failed": failures.len(), "seconds": seconds}),
        )?;
    } else {
        let beside =
            sources.map(|path| format!(", and their sources to {}", path.display())).unwrap_or_default();
        print::line(printable(&format!("wrote {} to {path}{beside}", counted(answers.len(), "answer"))))?;
    }
    let Some(failure) = failures.first() else { return Ok(Ending::Passed) };
    let requests = counted(failures.len(), "request");
    Err(failure.clone().between(format!("{requests} failed, and {path} lacks those answers. For one, "), ""))
}
