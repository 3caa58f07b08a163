use std::path::PathBuf;

use truespan_core::text::printable;

use super::flags::{AttackFlags, Common, ModelFlags, open};
use super::{EVENTS, Ending, print};
use crate::verdict::verdict;
use crate::{Audit, AuditResult, DataSet, Error, Gate, LoadOptions, Report, Result, Scores, Selection};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, published sets' names, or - for standard input. With none, the built-in sample
    data: Vec<PathBuf>,
    /// The folder for report.html, report.json and the answers so far
    #[arg(long, value_name = "DIR", default_value = "report")]
    out: PathBuf,
    /// Any of addsent, addonesent, unanswerable, addany, addcommon, paraphrase, typo, case, published
    /// and none [default: published if the set has variants, else addsent,paraphrase,typo,case]
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    attacks: Vec<String>,
    /// Exit with 1 if a deployed score is under a value, as in adv_f1=70. Can be repeated
    #[arg(long, value_name = "METRIC=VALUE", value_delimiter = ',')]
    fail_under: Vec<Gate>,
    /// A second model to compare with on the very same rows. It runs without --guard
    #[arg(long, value_name = "MODEL")]
    baseline: Option<String>,
    #[command(flatten)]
    attack: AttackFlags,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    input: LoadOptions,
}

pub(super) fn run(arguments: &Arguments, common: &Common) -> Result<Ending> {
    // Whatever can be refused is refused before a model is downloaded.
    arguments.attacks.iter().try_for_each(|name| Audit::check_attack(name))?;
    if arguments.out.is_file() {
        return Err(Error::usage(format!("{} is a file; give --out a folder", arguments.out.display())));
    }
    let options = arguments.attack.options(common)?;
    let labelled = |path: &PathBuf| {
        let set = open(path, &arguments.input)?;
        set.groups().and(set.require_labels())?;
        Ok(set)
    };
    let sets = if arguments.data.is_empty() {
        vec![DataSet::sample()?]
    } else {
        arguments.data.iter().map(labelled).collect::<Result<_>>()?
    };
    let vectors = arguments.attack.vectors(&arguments.input)?;
    let model = arguments.model.load(common)?;
    let baseline = arguments.model.load_baselines(arguments.baseline.as_slice(), common)?;

    let mut audit = Audit::new(&model)
        .attacks(&arguments.attacks)
        .out(&arguments.out)
        .selection(arguments.selection)
        .options(options);
    if let Some(vectors) = &vectors {
        audit = audit.vectors(vectors);
    }
    if let Some(baseline) = baseline.first() {
        audit = audit.baseline(baseline);
    }
    let report = audit.run(&sets)?;
    if common.json { print::json(&report) } else { show(&report) }?;
    EVENTS.note(format!("wrote {} and report.json", arguments.out.join("report.html").display()));

    let breaches = Gate::check(&arguments.fail_under, &report)?;
    breaches.iter().for_each(|breach| EVENTS.note(format!("gate failed: {breach}")));
    Ok(if breaches.is_empty() { Ending::Passed } else { Ending::Failed })
}

fn show(report: &Report) -> Result<()> {
    let verdict = verdict(report);
    print::line(verdict.headline)?;
    verdict.findings.iter().try_for_each(|finding| print::line(printable(finding)))?;
    for results in report.results.chunk_by(|a, b| a.set == b.set) {
        print::line(format!("\n{}", printable(&results[0].set)))?;
        let header = [
            "attack",
            "answers",
            "coverage",
            "clean F1",
            "worst-case F1 (95%)",
            "mean F1",
            "fooled",
            "abstained",
            "other",
        ];
        print::table(&header, results.iter().flat_map(rows), 2)?;
    }
    Ok(())
}

fn rows(result: &AuditResult) -> Vec<Vec<String>> {
    let row = |name: &str, scores: &Scores| {
        let worst = scores
            .adv_f1
            .filter(|_| result.coverage > 0.0)
            .map_or("not tested".into(), |f1| print::with_interval(f1, scores.adv_f1_ci));
        let coverage = format!("{:.1}%", 100.0 * result.coverage);
        vec![
            result.attack.clone(),
            name.into(),
            coverage,
            format!("{:.1}", scores.orig_f1.unwrap_or(0.0)),
            worst,
            format!("{:.1}", scores.f1),
        ]
    };
    let mut rows = vec![row("forced", &result.forced), row("deployed", &result.deployed)];
    rows[1].extend(
        [result.failures.fooled, result.failures.abstained, result.failures.other]
            .map(|count| count.to_string()),
    );
    if let Some(baseline) = &result.baseline {
        rows.extend([
            row("baseline, forced", &baseline.forced),
            row("baseline, deployed", &baseline.deployed),
        ]);
    }
    rows
}
