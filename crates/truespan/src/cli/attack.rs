use std::path::{Path, PathBuf};

use serde_json::json;
use truespan_core::output::Files;
use truespan_core::text::{counted, printable};

use truespan_data::formats::require_json_name;

use super::flags::{AttackFlags, Common, ModelFlags, open_other, open_questions};
use super::{EVENTS, Ending, print};
use crate::{Attack, AttackSummary, LoadOptions, Result, Selection};

/// The kinds that are a job of their own.
const SEARCHES: &[&str] = if cfg!(feature = "train") { &["trigger"] } else { &[] };

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, a published set's name, or - for standard input
    data: PathBuf,
    #[arg(long, help = format!("One of {}", truespan_attack::names(SEARCHES)))]
    kind: String,
    /// Where to write each original and its variants
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// For unanswerable: mix in this SQuAD 2.0 file's unanswerable questions in place of rows whose answer is removed
    #[arg(long, value_name = "FILE")]
    control: Option<PathBuf>,
    #[command(flatten)]
    attack: AttackFlags,
    #[cfg(feature = "train")]
    #[command(flatten)]
    effort: crate::SearchEffort,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    input: LoadOptions,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    #[cfg(feature = "train")]
    if arguments.kind.trim().eq_ignore_ascii_case(SEARCHES[0]) {
        return search_triggers(arguments, common);
    }
    let mut attack = Attack::of(truespan_attack::by_name(&arguments.kind, SEARCHES)?);
    (attack.options, attack.selection, attack.events) =
        (arguments.attack.options(common)?, arguments.selection, EVENTS.clone());
    let set = open_questions(&arguments.data, &arguments.input)?;
    let control = arguments.control.as_ref().map(|path| open_other(path, &arguments.input)).transpose()?;
    let vectors = arguments.attack.vectors(&arguments.input)?;
    (attack.control, attack.vectors) = (control.as_ref(), vectors.as_ref());
    let writer = arguments.model.writer(&arguments.attack, common)?;
    (attack.writer, attack.store) = (writer.as_ref(), truespan_model::Store::beside(&arguments.out));
    attack.check(&set)?;
    let mut files = Files::default();
    files.reads(
        set.file
            .iter()
            .chain(control.iter().flat_map(|set| &set.file))
            .chain(vectors.iter().map(|vectors| &vectors.file)),
    )?;
    files.reads(arguments.model.files())?;
    let out = files.writes(&arguments.out)?;
    require_json_name(&arguments.out)?;
    let model = attack.needs_model().then(|| arguments.model.load(common)).transpose()?;
    files.reads(model.iter().flat_map(|model| model.files()))?;
    attack.model = model.as_ref();

    let attacked = attack.run(&set)?;
    out.write(|out| attacked.write(out))?;
    let AttackSummary { attack, questions, covered, coverage, queries, mixed_in, .. } = attacked.summary;
    if common.json {
        print::json(&with_path(&attacked.summary, &arguments.out))?;
        return Ok(Ending::Passed);
    }
    let mut reach = match mixed_in {
        Some(count) => format!("mixed in {}", counted(count, "unanswerable question")),
        None => format!(
            "{attack} covered {covered} of {} ({:.1}%)",
            counted(questions, "question"),
            100.0 * coverage
        ),
    };
    if let Some(queries) = queries {
        reach += &format!(", at {:.0} queries a question", queries as f64 / questions as f64);
    }
    reach.extend(attacked.summary.written.as_ref().map(|written| format!("; {written}")));
    print_written(&reach, &attacked.summary, &arguments.out)
}

#[cfg(feature = "train")]
fn search_triggers(arguments: &Arguments, common: &Common) -> Result<Ending> {
    if arguments.control.is_some() {
        return Err(crate::Error::usage("--control goes with --kind unanswerable"));
    } else if arguments.attack.has_writer() {
        return Err(crate::Error::usage("--writer goes with --kind nearmiss"));
    }
    let mut search = crate::TriggerSearch::default();
    (search.effort, search.options, search.selection) =
        (arguments.effort, arguments.attack.options(common)?, arguments.selection);
    let set = super::flags::open(&arguments.data, &arguments.input)?;
    let mut files = Files::default();
    files.reads(&set.file)?;
    let out = files.writes(&arguments.out)?;
    require_json_name(&arguments.out)?;
    search.check(&set)?;
    let model = arguments.model.load(common)?;
    files.reads(model.files())?;

    let crate::FoundTriggers { attacked, triggers, .. } = search.run(&model, &set)?;
    out.write(|out| attacked.write(out))?;
    if common.json {
        let mut summary = with_path(&attacked.summary, &arguments.out);
        summary["triggers"] = json!(triggers);
        return print::json(&summary).map(|()| Ending::Passed);
    }
    let mut rows = Vec::new();
    for trigger in triggers {
        let mut cells = vec![trigger.question_type.into(), trigger.text, trigger.questions.to_string()];
        cells.extend(
            [trigger.target_exact, trigger.clean_f1, trigger.attacked_f1]
                .map(|figure| format!("{figure:.1}")),
        );
        rows.push(cells);
    }
    print::table(&["type", "trigger", "questions", "% on target", "clean F1", "attacked F1"], rows, 2)?;
    let AttackSummary { covered, questions, .. } = attacked.summary;
    let reach = format!("triggers covered {covered} of {}", counted(questions, "held-out question"));
    print_written(&reach, &attacked.summary, &arguments.out)
}

fn with_path(summary: &AttackSummary, out: &Path) -> serde_json::Value {
    let mut summary = json!(summary);
    summary["out"] = out.display().to_string().into();
    summary
}

fn print_written(reach: &str, summary: &AttackSummary, out: &Path) -> Result<Ending> {
    print::line(printable(&format!("{reach}; wrote {} to {}", counted(summary.rows, "row"), out.display())))?;
    for (reason, ids) in &summary.unreached {
        print::line(printable(&format!(
            "not reached: {}, such as {:?}, because {reason}",
            counted(ids.len(), "question"),
            ids[0]
        )))?;
    }
    Ok(Ending::Passed)
}
