//! An audit, in the terminal.

use truespan_core::text::{counted, printable};

use crate::cli::print;
use crate::{AuditResult, Estimate, Report, Result, Scores};

pub(super) fn show_estimates(estimates: &[Estimate]) -> Result<()> {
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
    print::line(
        "Nothing was sent. --limit, --attacks and --variants make an audit smaller, and --max-requests bounds it.",
    )
}

pub(super) fn show(report: &Report) -> Result<()> {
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
        // F1 would mostly measure how wordy free text is.
        if results.iter().any(|result| result.forced.is_some()) {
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
        }
        results.iter().try_for_each(show_breakdowns)?;
    }
    show_changes(report)?;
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
    let mut rows = Vec::from_iter(result.forced.as_ref().map(|forced| row("forced", forced)));
    let failures = result.failures;
    let counts = [failures.fooled, failures.abstained, failures.other + failures.invented + failures.hedged];
    rows.push([row("in service", &result.deployed), counts.map(|count| count.to_string()).into()].concat());
    for (number, other) in (1..).zip(result.comparisons()) {
        let name = if result.further_baselines.is_empty() {
            "baseline".into()
        } else {
            format!("baseline {number}")
        };
        rows.extend(other.forced.as_ref().map(|forced| row(&format!("{name}, forced"), forced)));
        rows.push(row(&format!("{name}, in service"), &other.deployed));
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

fn show_changes(report: &Report) -> Result<()> {
    for results in report.unlabelled.chunk_by(|a, b| a.set == b.set) {
        let mut rows = Vec::new();
        for result in results {
            let parts =
                result.by.iter().map(|part| (format!("  {}: {}", part.column, part.value), part.changes));
            for (name, changes) in [(result.attack.clone(), result.changes)].into_iter().chain(parts) {
                let changed = changes
                    .changed
                    .map_or("-".into(), |changed| print::with_interval(changed, changes.changed_ci));
                rows.push(vec![
                    name,
                    changes.attacked.to_string(),
                    changed,
                    figure(changes.to_another),
                    figure(changes.to_none),
                ]);
            }
        }
        print::line(format!("\n{}", printable(&results[0].set)))?;
        print::table(&["attack", "questions", "changed, % (95%)", "to another", "to none"], rows, 1)?;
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
