//! `report.html`: one file of a bounded size that needs nothing else. The template escapes every value.

mod listing;

use std::collections::HashMap;
use std::io::{self, Write};

use indexmap::IndexMap;
use minijinja::value::Serde;
use minijinja::{Value, context};
use serde::Serialize;
use truespan_audit::compare::{CasePair, Comparison, Paired};
use truespan_audit::{AttackResult, Case, Counting, Reference, Row, breakdown};
use truespan_judge::metrics::Share;

use crate::failure::{FailureLine, start_of};
use crate::json::Report;
use crate::report::Audit;
use crate::{figures, summaries};

/// Of the questions that an attack left alone for one reason, so many are shown.
const SHOWN_UNREACHED: usize = 20;
/// And of those that one figure has fixed, or broken.
const SHOWN_CHANGED: usize = 100;
/// The bytes of a reply on the first screen, and in those lists.
const QUOTED_BYTES: usize = 300;

/// A question that one side gets right and the other does not.
#[derive(Serialize)]
struct Changed {
    id: String,
    question: String,
    gold: String,
    now: String,
    then: String,
}

/// `shared` has what the summaries are made from too.
pub(crate) fn write(
    audit: &Audit<'_>,
    report: &Report,
    shared: &Value,
    out: &mut dyn Write,
) -> io::Result<()> {
    let is_labelled = audit.findings.measured.reference == Reference::Labels;
    let by_type = |result: &AttackResult<'_>| {
        figures::breakdown(result, "question type", breakdown::by_type(&result.cases))
    };
    let values = context! {
        models => Serde(report.models().collect::<Vec<_>>()),
        sets => Serde(audit.results.iter().map(|result| &audit.names.sets[result.set_number]).collect::<Vec<_>>()),
        findings => Serde(audit.findings_by_result(report)),
        failure_counts => report.results.iter().map(|result| result.failures.to_string()).collect::<Vec<_>>(),
        comparisons => Serde(report.results.iter().map(|result| result.comparisons().collect::<Vec<_>>()).collect::<Vec<_>>()),
        telling => Serde(audit.failures.first().map(|failure| FailureLine::shortened(failure, QUOTED_BYTES))),
        types => Serde(audit.results.iter().filter(|_| is_labelled).map(by_type).collect::<Vec<_>>()),
        unreached => Serde(audit.results.iter().map(unreached).collect::<Vec<_>>()),
        changed => Serde(audit.findings.comparisons.iter().map(|own| changed(audit, own)).collect::<Vec<_>>()),
        // Inside a script element only "<" can end the data, and in JSON it stands only in strings.
        failures => Value::from_safe_string(listing::listed(&audit.failures)?.replace('<', "\\u003c")),
        style => Value::from_safe_string(include_str!("../assets/report.css").into()),
        script => Value::from_safe_string(include_str!("../assets/report.js").into()),
        ..shared.clone()
    };
    let mut environment = summaries::environment()?;
    environment.add_filter("interval", |value: f64, count: usize| Share::at(value, count).interval.to_vec());
    environment.add_template("parts.html", include_str!("../assets/parts.html")).map_err(io::Error::other)?;
    let page = environment.render_named_str("report.html", include_str!("../assets/report.html"), values);
    out.write_all(page.map_err(io::Error::other)?.as_bytes())
}

/// For each reason, the first of the questions that the attack left alone.
fn unreached<'a>(result: &AttackResult<'a>) -> IndexMap<&'a str, Vec<&'a str>> {
    let clean = result.cases.iter().map(|case| &case.clean.example);
    let asked: HashMap<&str, &str> = clean.map(|row| (&*row.id, &*row.question)).collect();
    let first = |ids: &Vec<String>| {
        ids.iter().filter_map(|id| asked.get(&**id).copied()).take(SHOWN_UNREACHED).collect()
    };
    result.run.unreached.iter().map(|(reason, ids)| (&**reason, first(ids))).collect()
}

/// For each row of the baseline's table of changes, its broken and its fixed questions.
fn changed(audit: &Audit<'_>, comparison: &Comparison) -> Vec<[Vec<Changed>; 2]> {
    let mut rows = Vec::new();
    for (position, result) in audit.results.iter().enumerate() {
        let pairs: HashMap<usize, CasePair<'_>> =
            comparison.cases(result).into_iter().map(|pair| (pair[0].number, pair)).collect();
        let lists = |paired: &Paired, counting: Option<Counting>| {
            [paired.broken(), paired.fixed()].map(|numbers| {
                numbers.iter().take(SHOWN_CHANGED).map(|number| change(&pairs[number], counting)).collect()
            })
        };
        if result.step == 0 {
            rows.push(lists(&comparison.clean[result.set_number], None));
        }
        if result.run.step.is_attack() {
            rows.push(lists(&comparison.attacked[position], Some(comparison.counting)));
        }
    }
    rows
}

/// With no `counting`, by the clean rows.
fn change([now, then]: &CasePair<'_>, counting: Option<Counting>) -> Changed {
    fn deciding<'a>(case: &Case<'a>, counting: Option<Counting>) -> &'a Row {
        counting.and_then(|counting| case.deciding(counting)).unwrap_or(case.clean)
    }
    let (mut ours, mut theirs) = (deciding(now, counting), deciding(then, counting));
    // Where both were asked the row that one of them fails, both answers are to that row.
    let failed = if ours.has_failed() { ours } else { theirs };
    let same =
        |case: &Case<'_>| case.rows.iter().position(|row| row.example.query() == failed.example.query());
    if let Some((own, other)) = same(now).zip(same(then)).filter(|_| counting.is_some()) {
        (ours, theirs) = (now.rows[own], then.rows[other]);
    }
    let short = |text: &str| start_of(text, QUOTED_BYTES);
    Changed {
        id: short(&now.clean.example.id),
        question: short(&ours.example.question),
        gold: short(ours.example.golds().next().unwrap_or_default()),
        now: short(ours.words()),
        then: short(theirs.words()),
    }
}
