//! An audit on one screen of a terminal.

use comfy_table::{CellAlignment, Table, presets};
use truespan_audit::{Reference, Step};
use truespan_core::text::printable;

use crate::failure::{FailureLine, start_of};
use crate::json::{AuditResult, Report};
use crate::overview::{ChangeRow, Overview, SharesRow};
use crate::report::Audit;
use crate::words;

/// The bytes of a question, an added sentence or an answer that are shown.
const QUOTED_BYTES: usize = 110;

/// Columns of text. Those from `first_number` on are set to the right.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>, first_number: usize) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if index < first_number {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

/// Paragraphs with an empty line between each two. The findings and most tables are left to the page.
pub(crate) fn summary(audit: &Audit<'_>, report: &Report, overview: &Overview) -> String {
    let Some(verdict) = &report.verdict else { return String::new() };
    let mut opening = Vec::new();
    for gate in &overview.gates {
        opening.push(format!("{}. {}", gate.summary, gate.meaning));
    }
    opening.extend([verdict.headline.clone(), verdict.evidence.clone()]);
    let mut paragraphs = vec![lines(opening)];
    let caveats = words::caveats(report, &audit.results, &audit.names);
    paragraphs.push([figures(report, overview), lines(caveats)].join("\n").trim_end().into());
    paragraphs.extend(telling_failure(audit));
    paragraphs.extend(f1(report));
    paragraphs.extend(breakdowns(report));
    paragraphs.extend(ranking(report));
    paragraphs.extend(
        verdict
            .next_step
            .as_ref()
            .map(|step| format!("Next step: {}\n  {}", printable(&step.reason), step.command)),
    );
    paragraphs.join("\n\n")
}

fn lines(lines: Vec<String>) -> String {
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}

fn figure(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.1}"))
}

/// One row for each set's clean questions and each attack, with the change from the first baseline.
fn figures(report: &Report, overview: &Overview) -> String {
    let has_sets = overview.rows.iter().any(|row| row.set != overview.rows[0].set);
    let changes = overview.changes.first().map(|table| &table.rows);
    let cells = |(at, row): (usize, &SharesRow)| {
        let attack = if row.attack == Step::NONE { "no attack" } else { row.attack };
        let mut cells = vec![
            if has_sets { format!("{}: {attack}", row.set) } else { attack.into() },
            (row.questions + row.open).to_string(),
        ];
        cells.extend([0, 1, 2].map(|share| match row.ranges {
            Some(ranges) => format!("{:.1} to {:.1}", ranges[share][0], ranges[share][1]),
            None => figure(row.shares.map(|shares| shares[share].0)),
        }));
        cells.extend(changes.into_iter().flat_map(|rows| change_cells(&rows[at])));
        cells
    };
    let mut header =
        vec![if report.unlabelled.is_empty() { "in service, %" } else { "answers, %" }, "questions"];
    header.extend(overview.heads);
    header.extend(changes.into_iter().flat_map(|_| ["broken", "fixed", "change"]));
    table(&header, overview.rows.iter().enumerate().map(cells), 1)
}

fn change_cells(row: &ChangeRow) -> [String; 3] {
    match row.figures {
        Some(_) => [
            row.broken.len().to_string(),
            row.fixed.len().to_string(),
            row.trend
                .unwrap_or(if row.broken.len() + row.fixed.len() == 0 { "none" } else { "unclear" })
                .into(),
        ],
        None => ["-", "-", "not compared"].map(String::from),
    }
}

fn telling_failure(audit: &Audit<'_>) -> Option<String> {
    let failure = FailureLine::shortened(audit.failures.first()?, QUOTED_BYTES);
    let (noun, reference) = match audit.findings.measured.reference {
        Reference::Labels => ("failure", "Right"),
        Reference::OwnAnswers => ("change", "Before"),
    };
    let or_none =
        |text: &str| if text.is_empty() { "(no answer)".into() } else { start_of(text, 2 * QUOTED_BYTES) };
    let mut said = vec![format!("The most telling {noun}: {}", start_of(failure.question, QUOTED_BYTES))];
    said.extend(failure.added.map(|added| format!("  Added: {}", start_of(added, QUOTED_BYTES))));
    said.push(format!("  {reference}: {}  Answered: {}", or_none(failure.gold), or_none(&failure.answer)));
    if let Some([right, other]) = &failure.confused {
        said.extend([
            format!("  Asked about: {}", or_none(right)),
            format!("  Confused with: {}", or_none(other)),
        ]);
    }
    Some(lines(said))
}

/// The figures that papers give. F1 would mostly measure how wordy free text is, so that has none.
fn f1(report: &Report) -> Option<String> {
    let mut said = Vec::new();
    for results in report.results.chunk_by(|a, b| a.set == b.set) {
        // A forced answer to an unanswerable question scores 0, whatever the model is worth.
        let is_forced = results[0].deployed.orig_answerable_correct.is_none();
        let scores = |result: &AuditResult| {
            result.forced.as_ref().map(|forced| if is_forced { forced } else { &result.deployed }.clone())
        };
        let mut figures = vec![format!("clean {}", figure(scores(&results[0])?.orig_f1))];
        for result in results.iter().filter(|result| result.is_attacked()) {
            figures.push(format!("{} {}", result.attack, figure(scores(result)?.adv_f1)));
        }
        let how = if is_forced { "forced to answer" } else { "in service" };
        said.push(format!(
            "F1 on all of {}, {how}: {}",
            report.set_name(&results[0].set),
            figures.join(", ")
        ));
    }
    (!said.is_empty()).then(|| lines(said))
}

/// The tables that were asked for with `by`.
fn breakdowns(report: &Report) -> Vec<String> {
    let (mut tables, name) =
        (Vec::new(), |value: &str| if value.is_empty() { "(none)".into() } else { value.to_owned() });
    for result in &report.results {
        for by in &result.by {
            let mut rows = Vec::new();
            for part in &by.parts {
                let sides = [part.deployed.clean, part.deployed.attacked.filter(|_| part.attacked > 0)];
                let mut row = vec![name(&part.value), part.questions.to_string()];
                row.extend(sides.map(|shares| figure(shares.map(|shares| shares.correct.value))));
                row.extend(sides.map(|shares| figure(shares.map(|shares| shares.wrong.value))));
                rows.push(row);
            }
            let title = printable(&format!("{} by {}", result.attack, by.column));
            tables.push(table(
                &[&title, "questions", "correct %", "attacked", "wrong %", "attacked"],
                rows,
                1,
            ));
        }
    }
    for result in &report.unlabelled {
        let parts = result.by.iter().filter(|part| part.column != truespan_audit::breakdown::FAMILY);
        let rows: Vec<_> = parts
            .map(|part| {
                vec![
                    format!("{}: {}", part.column, name(&part.value)),
                    part.changes.attacked.to_string(),
                    figure(part.changes.changed),
                ]
            })
            .collect();
        tables
            .extend((!rows.is_empty()).then(|| table(&[&result.attack, "questions", "changed %"], rows, 1)));
    }
    tables
}

/// With one baseline, the headline says as much.
fn ranking(report: &Report) -> Option<String> {
    let mut rows = Vec::new();
    for model in &report.ranking {
        let figures =
            [Some(model.risk), model.orig_correct, model.adv_correct, model.orig_wrong, model.adv_wrong];
        let note = if model.fails_without_attack { " (last: it fails without an attack)" } else { "" };
        rows.push([format!("{}{note}", model.name)].into_iter().chain(figures.map(figure)).collect());
    }
    (rows.len() > 2).then(|| {
        table(&["models, best first", "risk", "correct %", "attacked", "wrong %", "attacked"], rows, 1)
    })
}
