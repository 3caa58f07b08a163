use std::path::{Path, PathBuf};
use std::time::Instant;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;
use truespan_core::decision::Decision;
use truespan_core::reader::{Choice, Reading};
use truespan_core::span::CodePoints;

use super::flags::{Common, DataFlags, ModelFlags, Selection, at_least_one};
use super::{Ending, STATUS, print};
use crate::error::OrError;
use crate::model::{Served, read_all};
use crate::output::Output;
use crate::status::{counted, printable};
use crate::{Answer, Error, ErrorKind, Result};

/// The null odds of a row that has no span, and less that of a row that has no null score.
const CERTAIN: f32 = 1e4;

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
    /// How many answers a question has in the --nbest file
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 20)]
    top_k: usize,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    input: DataFlags,
}

/// An entry of transformers' n-best file, with offsets too.
#[derive(Serialize)]
struct Ranked {
    text: String,
    probability: f64,
    start_logit: Option<f32>,
    end_logit: Option<f32>,
    start: usize,
    end: usize,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let mut set = arguments.input.open(&arguments.data)?;
    arguments.selection.apply(&mut set)?;
    set.require_questions().or_error()?;
    let mut paths: Vec<&Path> = vec![&arguments.data];
    let out = Output::prepare(&arguments.out, &paths)?;
    paths.push(&arguments.out);
    let odds_file = arguments.null_odds.as_ref().map(|path| Output::prepare(path, &paths)).transpose()?;
    paths.extend(arguments.null_odds.as_deref());
    let nbest_file = arguments.nbest.as_ref().map(|path| Output::prepare(path, &paths)).transpose()?;
    let model = arguments.model.load(common)?;

    let (decision, top_k) =
        (model.abstention.decision, if nbest_file.is_some() { arguments.top_k } else { 1 });
    let queries: Vec<_> = set.examples.iter().map(|example| example.query()).collect();
    let (mut answers, mut odds, mut nbest) = (IndexMap::new(), IndexMap::new(), IndexMap::new());
    let (started, mut failures) = (Instant::now(), Vec::new());
    read_all(&Served(&model, model.raw()), &queries, top_k, &model, |row, outcome| {
        let (id, passage) = (set.examples[row].id.as_str(), queries[row].passage);
        match outcome {
            Err(failure) => failures.push(failure),
            Ok(reading) => {
                answers.insert(id, decision.best(&reading).unwrap_or_default().of(passage));
                odds.insert(
                    id,
                    reading.null_odds().unwrap_or(if reading.candidates.is_empty() {
                        CERTAIN
                    } else {
                        -CERTAIN
                    }),
                );
                nbest.extend(nbest_file.as_ref().map(|_| (id, ranked(&reading, passage, decision, top_k))));
            }
        }
        Ok(())
    })?;
    let seconds = started.elapsed().as_secs_f64();

    if let Some(failure) = failures.first().filter(|_| answers.is_empty()) {
        return Err(Error::new(
            ErrorKind::Network,
            format!("every request failed: {failure}; check the endpoint and run again"),
        ));
    }
    out.write_json(&answers)?;
    odds_file.map_or(Ok(()), |file| file.write_json(&odds))?;
    nbest_file.map_or(Ok(()), |file| file.write_json(&nbest))?;
    if let repeats @ 1.. = queries.len() - answers.len() - failures.len() {
        STATUS.note(format!(
            "{} with the id and question of an earlier one gave no further entry",
            counted(repeats, "row")
        ));
    }
    let path = arguments.out.display().to_string();
    if common.json {
        let abstained = answers.values().filter(|answer| answer.is_empty()).count();
        print::json(
            &json!({"out": path, "predictions": answers.len(), "abstained": abstained, "failed": failures.len(), "seconds": seconds}),
        )?;
    } else {
        print::line(format!("wrote {} to {}", counted(answers.len(), "answer"), printable(&path)))?;
    }
    failures.first().map_or(Ok(Ending::Passed), |failure| {
        let requests = counted(failures.len(), "request");
        Err(Error::new(
            ErrorKind::Network,
            format!("{requests} failed, and {path} lacks those answers; run again. For one, {failure}"),
        ))
    })
}

fn ranked(reading: &Reading, passage: &str, decision: Decision, top_k: usize) -> Vec<Ranked> {
    let offsets = CodePoints::new(passage);
    let entry = |choice: Choice| {
        let Answer { answer, score, start, end, .. } = Answer::new(choice, reading, passage, &offsets);
        // Only the sum of the null logits is kept, and only sums are ever compared.
        let ends =
            choice.candidate.map_or(reading.null.map(|null| [null / 2.0; 2]), |candidate| candidate.ends);
        Ranked {
            text: answer,
            probability: score,
            start_logit: ends.map(|ends| ends[0]),
            end_logit: ends.map(|ends| ends[1]),
            start,
            end,
        }
    };
    decision.ranking(reading, top_k).into_iter().map(entry).collect()
}
