use std::path::PathBuf;

use truespan_core::text::printable;

use super::flags::{AttackFlags, Common, ModelFlags, open};
use super::{EVENTS, Ending, print};
use crate::{
    Audit, AuditResult, DataSet, Error, Gate, LoadOptions, Report, Result, Scores, Selection, Spelling,
};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, published sets' names, or - for standard input. With none, the built-in sample
    data: Vec<PathBuf>,
    /// The folder for report.html, report.json, failures.jsonl and the answers so far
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
    /// Another model to compare with on the same questions, without --guard. Repeat it to rank several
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
    let baselines = arguments.model.load_baselines(&arguments.baseline, common)?;

    let mut audit = Audit::new(&model)
        .attacks(&arguments.attacks)
        .out(&arguments.out)
        .selection(arguments.selection)
        .options(options);
    if let Some(vectors) = &vectors {
        audit = audit.vectors(vectors);
    }
    audit = baselines.iter().fold(audit, Audit::baseline);
    audit = arguments.by.iter().fold(audit, Audit::by);
    audit = arguments.fail_under.iter().chain(&arguments.fail_over).copied().fold(audit, Audit::gate);
    let report = audit.run(&sets)?;
    if common.json { print::json(&report) } else { show(&report) }?;
    EVENTS.note(format!(
        "wrote {}, report.json and failures.jsonl",
        arguments.out.join("report.html").display()
    ));

    for breach in report.breaches()? {
        EVENTS.note(format!("gate failed: {breach}"));
    }
    Ok(if report.passes() { Ending::Passed } else { Ending::Failed })
}

fn show(report: &Report) -> Result<()> {
    let Some(verdict) = &report.verdict else { return Ok(()) };
    let mut lines: Vec<String> = report.gates.iter().map(|gate| gate.summary()).collect();
    lines.extend([verdict.headline.clone(), verdict.evidence.clone(), String::new()]);
    lines.extend(verdict.findings.clone());
    lines.iter().try_for_each(|line| print::line(printable(line)))?;
    for results in report.results.chunk_by(|a, b| a.set == b.set) {
        print::line(format!("\n{}", printable(&results[0].set)))?;
        let mut rows = vec![print::shares("no attack", results[0].deployed.clean)];
        for result in results.iter().filter(|result| result.tries_an_attack()) {
            rows.push(print::shares(
                &result.attack,
                result.deployed.attacked.filter(|_| result.is_attacked()),
            ));
        }
        print::table(&print::shares_header("in service, % (95%)"), rows, 1)?;
        print::line("")?;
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
        print::table(&header, results.iter().flat_map(f1_rows), 2)?;
        results.iter().try_for_each(show_breakdowns)?;
    }
    show_ranking(report)?;
    match &verdict.next_step {
        Some(step) => print::line(format!("\nNext step: {}\n  {}", printable(&step.reason), step.command)),
        None => Ok(()),
    }
}

fn f1_rows(result: &AuditResult) -> Vec<Vec<String>> {
    let row = |name: &str, scores: &Scores| {
        let worst = scores.adv_f1.filter(|_| result.is_attacked());
        vec![
            result.attack.clone(),
            name.into(),
            format!("{:.1}%", 100.0 * result.coverage),
            figure(scores.orig_f1),
            worst.map_or("not tested".into(), |f1| print::with_interval(f1, scores.adv_f1_ci)),
            format!("{:.1}", scores.f1),
        ]
    };
    let mut rows = vec![row("forced", &result.forced), row("in service", &result.deployed)];
    let failures = result.failures;
    rows[1].extend([failures.fooled, failures.abstained, failures.other].map(|count| count.to_string()));
    for (number, other) in (1..).zip(result.comparisons()) {
        let name = if result.further_baselines.is_empty() {
            "baseline".into()
        } else {
            format!("baseline {number}")
        };
        rows.extend([
            row(&format!("{name}, forced"), &other.forced),
            row(&format!("{name}, in service"), &other.deployed),
        ]);
    }
    if let Some(floor) = result.deployed.always_abstain_f1 {
        let answerable = figure(result.deployed.has_answer_f1);
        for (name, f1) in [("in service, HasAns_f1", answerable), ("always abstaining", figure(Some(floor)))]
        {
            rows.push([&result.attack, name, "", "", "", &f1].map(String::from).into());
        }
    }
    rows
}

fn show_breakdowns(result: &AuditResult) -> Result<()> {
    for table in result.families.iter().chain(&result.by) {
        let mut rows = Vec::new();
        for part in &table.parts {
            let (clean, attacked) =
                (part.deployed.clean, part.deployed.attacked.filter(|_| part.attacked > 0));
            let mut row = vec![
                if part.value.is_empty() { "(none)".into() } else { part.value.clone() },
                part.questions.to_string(),
            ];
            row.extend([clean, attacked].map(|shares| figure(shares.map(|shares| shares.correct.value))));
            row.extend([clean, attacked].map(|shares| figure(shares.map(|shares| shares.wrong.value))));
            rows.push(row);
        }
        let title = printable(&format!("{} by {}", result.attack, table.column));
        print::line("")?;
        print::table(&[&title, "questions", "correct %", "attacked", "wrong %", "attacked"], rows, 1)?;
    }
    Ok(())
}

fn show_ranking(report: &Report) -> Result<()> {
    if report.ranking.is_empty() {
        return Ok(());
    }
    let mut rows = Vec::new();
    for model in &report.ranking {
        let figures =
            [Some(model.risk), model.orig_correct, model.adv_correct, model.orig_wrong, model.adv_wrong];
        rows.push([model.name.clone()].into_iter().chain(figures.map(figure)).collect());
    }
    print::line("")?;
    print::table(&["models, best first", "risk", "correct %", "attacked", "wrong %", "attacked"], rows, 1)
}

fn figure(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.1}"))
}
