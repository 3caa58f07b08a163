use std::path::{Path, PathBuf};

use clap::ArgMatches;
use truespan_audit::Step;
use truespan_core::text::{counted, printable};
use truespan_report::{Audited, ReportFolder, is_same_folder};

use super::flags::{AttackFlags, Common, DocumentFlags, LoadedBaseline, ModelFlags, open};
use super::{EVENTS, Ending, print};
use crate::{
    Audit, BASE_MODEL, DEFAULT_MODEL, DataSet, Error, Estimate, Gate, LoadOptions, Result, Selection,
    Spelling,
};

/// So many of the reasons why gates failed are printed.
const SHOWN_BREACHES: usize = 3;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, published sets' names, or - for standard input. With none, the questions that a scan makes
    /// of --documents, or else the built-in sample
    data: Vec<PathBuf>,
    /// The folder for the report, the failures and the answers so far
    #[arg(long, value_name = "DIR", default_value = "report")]
    out: PathBuf,
    #[arg(long, value_name = "KINDS", value_delimiter = ',', help = Step::describe_all())]
    attacks: Vec<String>,
    /// Exit with 1 if a score in service is under a value from 0 to 100, as in adv_correct=70. Can be repeated
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',', value_parser = |text: &str| as_flag(Gate::fail_under(text)))]
    fail_under: Vec<Gate>,
    /// The same for a score that should be low, as in adv_wrong=5
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',', value_parser = |text: &str| as_flag(Gate::fail_over(text)))]
    fail_over: Vec<Gate>,
    /// Exit with 1 unless the model is shown to be no worse than each --baseline
    #[arg(long)]
    fail_if_worse: bool,
    /// Ask the questions in a shuffled order, and stop once the verdict and every gate are decided
    #[arg(long)]
    until_settled: bool,
    /// Stop once the correct, wrong and withheld shares are known to N points, and every gate is decided
    #[arg(long, value_name = "N", value_parser = |text: &str| text.trim_end_matches('%').parse::<f64>())]
    within: Option<f64>,
    /// Plant attacks in the service's own store, as its file's [plant] says. Use a staging copy
    #[arg(long)]
    plant: bool,
    /// Print the requests and tokens that the audit would send, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// For a model that replies in free text: the clean questions to ask twice, to measure its randomness
    #[arg(long, value_name = "N", default_value_t = Audit::REPEATS)]
    repeats: usize,
    /// A chat model, as openai:NAME, that settles the replies which the judge is unsure of
    #[arg(long, value_name = "MODEL")]
    judge: Option<String>,
    /// An audit's review.csv, with correct, wrong or withheld in its column override
    #[arg(long, value_name = "FILE")]
    overrides: Option<PathBuf>,
    /// Another model to compare with on the same questions, without --guard, or the folder of an earlier audit.
    /// Repeat it to rank several
    #[arg(long, value_name = "MODEL")]
    baseline: Vec<String>,
    /// Break the results down by this column of the data. Can be repeated
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,
    /// Do not read truespan.toml, which otherwise gives the flags that are left out here
    #[arg(long)]
    no_config: bool,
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

/// Has an earlier report in the audit's folder say that this one did not finish, before anything can end the
/// command. `flags` can come from a command line that is going to be refused.
pub(super) fn outdate_report(flags: &ArgMatches) -> Result<()> {
    let given = |name: &str| flags.get_raw(name).into_iter().flatten().map(Path::new);
    let Some(out) = given("out").next_back() else { return Ok(()) };
    let is_dry_run = flags.value_source("dry_run") == Some(clap::parser::ValueSource::CommandLine);
    if is_dry_run || given("baseline").any(|baseline| is_same_folder(baseline, out)) {
        return Ok(());
    }
    ReportFolder::outdate(out)
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    // Whatever can be refused is refused before a model is downloaded.
    arguments.attacks.iter().try_for_each(|name| Audit::check_attack(name))?;
    if arguments.out.is_file() {
        return Err(Error::usage(format!("{} is a file; give --out a folder", arguments.out.display())));
    }
    let options = arguments.attack.options(common)?;
    let mut input = arguments.documents.input(&arguments.input);
    input.has_documents |= arguments.model.has_own_documents(common)?;
    let grouped = |path: &PathBuf| {
        let set = open(path, &input)?;
        set.groups()?;
        if !set.is_unlabelled() {
            set.require_labels()?;
        }
        Ok(set)
    };
    let documents = arguments.documents.find()?;
    let takes_sample = arguments.data.is_empty() && documents.is_none();
    let sets = if takes_sample {
        vec![DataSet::sample()?]
    } else {
        arguments.data.iter().map(grouped).collect::<Result<_>>()?
    };
    let vectors = arguments.attack.vectors(&arguments.input)?;
    let writer = arguments.model.writer(&arguments.attack, common)?;
    let judge = arguments.model.judge(arguments.judge.as_deref(), common)?;
    let model = arguments.model.load_with_first_prompt(common)?;
    let shows_both = takes_sample && arguments.baseline.is_empty() && model.id() == DEFAULT_MODEL;
    let names = if shows_both { &[BASE_MODEL.into()][..] } else { &arguments.baseline };
    let baselines = arguments.model.load_baselines(&model, names, common)?;

    let mut audit = Audit::new(&model)
        .attacks(&arguments.attacks)
        .out(&arguments.out)
        .selection(arguments.selection)
        .repeats(arguments.repeats)
        .options(options);
    audit = documents.iter().fold(audit, Audit::documents);
    audit = writer.iter().fold(audit, Audit::writer);
    audit = arguments.overrides.iter().fold(judge.iter().fold(audit, Audit::judge), Audit::overrides);
    if arguments.fail_if_worse {
        audit = audit.fail_if_worse();
    }
    if arguments.until_settled {
        audit = audit.until_settled();
    }
    audit = arguments.within.into_iter().fold(audit, Audit::within);
    if arguments.plant {
        truespan_core::interrupts::catch(&model.options().stop)?;
        audit = audit.plant();
    }
    if let Some(vectors) = &vectors {
        audit = audit.vectors(vectors);
    }
    for baseline in &baselines {
        audit = match baseline {
            LoadedBaseline::Model(model) => audit.baseline(model),
            LoadedBaseline::Stored(stored) => audit.stored_baseline(stored),
        };
    }
    audit = arguments.by.iter().fold(audit, Audit::by);
    audit = arguments.fail_under.iter().chain(&arguments.fail_over).copied().fold(audit, Audit::gate);
    if arguments.dry_run {
        let estimates = audit.estimate(&sets)?;
        return if common.json {
            print::json(&estimates)
        } else {
            show_estimates(&estimates, arguments.plant)
        }
        .map(|()| Ending::Passed);
    }
    let Audited { report, summary } = audit.run_with_summary(&sets)?;
    if common.json { print::json(&report) } else { print::line(summary) }?;
    EVENTS.note(format!(
        "wrote {}, with report.json, report.md and junit.xml beside it",
        arguments.out.join("report.html").display()
    ));

    let breaches = report.breaches()?;
    for breach in breaches.iter().take(SHOWN_BREACHES) {
        EVENTS.note(format!("gate failed: {breach}"));
    }
    if breaches.len() > SHOWN_BREACHES {
        EVENTS.note(format!("the report has {}", counted(breaches.len() - SHOWN_BREACHES, "more reason")));
    }
    Ok(if report.passes() { Ending::Passed } else { Ending::Failed })
}

fn show_estimates(estimates: &[Estimate], plants: bool) -> Result<()> {
    for Estimate { model, is_remote, requests, at_most, input_tokens, first_request, .. } in estimates {
        let bound = if *at_most { "up to " } else { "" };
        print::line(printable(&match is_remote {
            true => format!(
                "{model} would get {bound}{}, with about {input_tokens} tokens in all. Its replies come on top.",
                counted(*requests, "request")
            ),
            false => format!("{model} would read {bound}{} here.", counted(*requests, "row")),
        }))?;
        if let Some(body) = first_request {
            print::line("The first is:")?;
            print::json(body)?;
        }
    }
    if plants {
        print::line(
            "It gets more while its store is indexing, and if it is inconsistent its failed rows again.",
        )?;
    } else if estimates.iter().any(|estimate| estimate.is_remote) {
        print::line(
            "A model that replies in free text can get a few more: failed rows again if it is inconsistent, and 8 to see that it reads the passage.",
        )?;
    }
    print::line(
        "Nothing was sent. --until-settled stops an audit once its verdict is plain. --limit, --attacks and --variants make it smaller, and --max-requests bounds it.",
    )
}
