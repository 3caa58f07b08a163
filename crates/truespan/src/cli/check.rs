use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;
use truespan_data::check::{LONG_ANSWER_WORDS, Problem, Severity, long_answers, repair, shared_passages};
use truespan_data::formats::{require_json_name, write_repaired};

use super::flags::{Common, open_other, open_questions};
use super::{Ending, print};
use crate::{LoadOptions, Result};
use truespan_core::output::Files;
use truespan_core::text::{counted, printable};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, a published set's name, or - for standard input
    data: PathBuf,
    /// Write a copy as SQuAD JSON, with what is unambiguous repaired
    #[arg(long, value_name = "FILE")]
    fix: Option<PathBuf>,
    /// Report passages that this other set has too
    #[arg(long, value_name = "FILE")]
    against: Vec<PathBuf>,
    #[command(flatten)]
    input: LoadOptions,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    let input = LoadOptions { keeps_all_keys: arguments.fix.is_some(), ..arguments.input.clone() };
    let mut set = open_questions(&arguments.data, &input)?;
    let mut files = Files::default();
    files.reads(arguments.against.iter().chain(&set.file))?;
    let copy = arguments.fix.as_ref().map(|path| files.writes(path)).transpose()?;
    arguments.fix.as_deref().map_or(Ok(()), require_json_name)?;
    let mut shared = Vec::new();
    for other in &arguments.against {
        shared.extend(shared_passages(&set, &open_other(other, &arguments.input)?));
    }
    let problems = [repair(&mut set), shared].concat();
    if let Some(copy) = &copy {
        copy.write(|out| write_repaired(&mut set, out))?;
    }

    let is_repaired = |problem: &Problem| problem.fixable && copy.is_some();
    let repaired = problems.iter().filter(|problem| is_repaired(problem)).count();
    let errors = problems
        .iter()
        .filter(|problem| problem.severity == Severity::Error && !is_repaired(problem))
        .count();
    let unanswerable =
        set.examples.iter().filter(|example| example.answers.is_empty() && example.flaw.is_none()).count();
    let (questions, long_answers) = (set.examples.len(), long_answers(&set));
    if common.json {
        print::json(
            &json!({"questions": questions, "unanswerable": unanswerable, "long_answers": long_answers, "repaired": repaired, "problems": problems}),
        )?;
    } else {
        let mut kinds: BTreeMap<String, usize> = BTreeMap::new();
        for problem in &problems {
            let kind = json!(problem.kind).as_str().unwrap_or_default().replace('_', " ");
            if !is_repaired(problem) {
                let level = if problem.severity == Severity::Error { "error" } else { "warning" };
                print::line(printable(&format!("{level}: {}: {kind}: {}", problem.id, problem.message)))?;
            }
            *kinds.entry(kind).or_default() += 1;
        }
        let kinds: String = kinds.iter().map(|(kind, count)| format!("\n  {kind}: {count}")).collect();
        print::line(format!(
            "{}, {unanswerable} unanswerable; {}{kinds}",
            counted(questions, "question"),
            counted(problems.len(), "problem")
        ))?;
        if long_answers > 0 {
            print::line(format!(
                "the answer to {} has over {LONG_ANSWER_WORDS} words; a model gives none so long unless --max-answer-len is raised",
                counted(long_answers, "question")
            ))?;
        }
        match (&arguments.fix, problems.iter().filter(|problem| problem.fixable).count()) {
            (Some(path), _) => print::line(printable(&format!(
                "wrote {}: {repaired} repaired, {} left",
                path.display(),
                problems.len() - repaired
            )))?,
            (None, 0) => {}
            (None, fixable) => print::line(format!("--fix FILE would repair {fixable}"))?,
        }
    }
    Ok(if errors == 0 { Ending::Passed } else { Ending::Failed })
}
