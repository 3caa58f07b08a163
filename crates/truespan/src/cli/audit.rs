mod show;

use std::path::PathBuf;

use self::show::{show, show_estimates};
use super::flags::{AttackFlags, Common, DocumentFlags, ModelFlags, open};
use super::{EVENTS, Ending, print};
use crate::{Audit, DataSet, Error, Gate, LoadOptions, Result, Selection, Spelling};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, published sets' names, or - for standard input. With none, the built-in sample
    data: Vec<PathBuf>,
    /// The folder for the report, the failures and the answers so far
    #[arg(long, value_name = "DIR", default_value = "report")]
    out: PathBuf,
    #[arg(long, value_name = "KINDS", value_delimiter = ',', help = Audit::describe_attacks())]
    attacks: Vec<String>,
    /// Exit with 1 if a score in service is under a value from 0 to 100, as in adv_correct=70. Can be repeated
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',', value_parser = |text: &str| as_flag(Gate::fail_under(text)))]
    fail_under: Vec<Gate>,
    /// The same for a score that should be low, as in adv_wrong=5
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',', value_parser = |text: &str| as_flag(Gate::fail_over(text)))]
    fail_over: Vec<Gate>,
    /// Exit with 1 if the model does clearly worse than a --baseline
    #[arg(long)]
    fail_if_worse: bool,
    /// Print the requests and tokens that the audit would send, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// For a model that replies in free text: the clean questions to ask twice, to measure its randomness
    #[arg(long, value_name = "N", default_value_t = Audit::REPEATS)]
    repeats: usize,
    /// Another model to compare with on the same questions, without --guard, or the folder of an earlier audit.
    /// Repeat it to rank several
    #[arg(long, value_name = "MODEL")]
    baseline: Vec<String>,
    /// Break the results down by this column of the data. Can be repeated
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,
    #[command(flatten)]
    attack: AttackFlags,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    documents: DocumentFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    input: LoadOptions,
}

fn as_flag(gate: Result<Gate>) -> Result<Gate, String> {
    gate.map_err(|error| error.message().spelled(Spelling::Flags))
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    // Whatever can be refused is refused before a model is downloaded.
    arguments.attacks.iter().try_for_each(|name| Audit::check_attack(name))?;
    if arguments.out.is_file() {
        return Err(Error::usage(format!("{} is a file; give --out a folder", arguments.out.display())));
    }
    let options = arguments.attack.options(common)?;
    let grouped = |path: &PathBuf| {
        let set = open(path, &arguments.documents.input(&arguments.input))?;
        set.groups()?;
        if !set.is_unlabelled() {
            set.require_labels()?;
        }
        Ok(set)
    };
    let documents = arguments.documents.find()?;
    let sets = if arguments.data.is_empty() && documents.is_some() {
        return Err(Error::usage(
            "give a file of questions about the documents; they need no answers, and `truespan draft` can write some",
        ));
    } else if arguments.data.is_empty() {
        vec![DataSet::sample()?]
    } else {
        arguments.data.iter().map(grouped).collect::<Result<_>>()?
    };
    let vectors = arguments.attack.vectors(&arguments.input)?;
    let writer = arguments.model.writer(&arguments.attack, common)?;
    let model = arguments.model.load(common)?;
    let baselines = arguments.model.load_baselines(&arguments.baseline, common)?;

    let mut audit = Audit::new(&model)
        .attacks(&arguments.attacks)
        .out(&arguments.out)
        .selection(arguments.selection)
        .repeats(arguments.repeats)
        .options(options);
    audit = documents.iter().fold(audit, Audit::documents);
    audit = writer.iter().fold(audit, Audit::writer);
    if arguments.fail_if_worse {
        audit = audit.fail_if_worse();
    }
    if let Some(vectors) = &vectors {
        audit = audit.vectors(vectors);
    }
    audit = baselines.iter().fold(audit, Audit::baseline);
    audit = arguments.by.iter().fold(audit, Audit::by);
    audit = arguments.fail_under.iter().chain(&arguments.fail_over).copied().fold(audit, Audit::gate);
    if arguments.dry_run {
        let estimates = audit.estimate(&sets)?;
        return if common.json { print::json(&estimates) } else { show_estimates(&estimates) }
            .map(|()| Ending::Passed);
    }
    let report = audit.run(&sets)?;
    if common.json { print::json(&report) } else { show(&report) }?;
    EVENTS.note(format!(
        "wrote {}, with report.json, report.md and junit.xml beside it",
        arguments.out.join("report.html").display()
    ));

    for breach in report.breaches()? {
        EVENTS.note(format!("gate failed: {breach}"));
    }
    Ok(if report.passes() { Ending::Passed } else { Ending::Failed })
}
