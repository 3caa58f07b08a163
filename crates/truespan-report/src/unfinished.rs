//! What the four reports say from the start of an audit until its end, so that CI never posts an earlier result.

use truespan_audit::gate::GateStatus;
use truespan_audit::verdict::Grade;

use crate::json::{GateOutcome, Report, SCHEMA_VERSION, Verdict};

const HEADLINE: &str = "The audit did not finish.";
const REMEDY: &str = "Its log says why.";

/// `began` is a time in UTC, as `2027-03-14T09:26:53`.
pub(crate) fn page(began: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>FAILED: {HEADLINE}</title>\n\
         <p>truespan audit of {began} UTC</p>\n<h1>{HEADLINE}</h1>\n<p>{REMEDY}</p>\n</html>\n"
    )
}

pub(crate) fn markdown(began: &str) -> String {
    format!("## truespan: {HEADLINE}\n\nIt began at {began} UTC. {REMEDY}\n")
}

pub(crate) fn junit(began: &str) -> String {
    let counts = r#"tests="1" failures="0" errors="1" time="0""#;
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="truespan" {counts}>
  <testsuite name="truespan" {counts} skipped="0" timestamp="{began}">
    <testcase classname="truespan" name="audit" time="0"><error message="{HEADLINE} {REMEDY}"/></testcase>
  </testsuite>
</testsuites>
"#
    )
}

/// It has a gate that is not passed, for a script that looks at nothing else.
pub(crate) fn report(date: String) -> Report {
    let gate = GateOutcome {
        metric: "finished".into(),
        at_least: None,
        at_most: None,
        value: None,
        status: GateStatus::Incomplete,
        reasons: vec![HEADLINE.into()],
    };
    let verdict = Verdict {
        grade: Grade::Unfinished,
        weakness: None,
        result: None,
        headline: HEADLINE.into(),
        evidence: REMEDY.into(),
        findings: Vec::new(),
        telling_failure: None,
        next_step: None,
    };
    Report {
        schema_version: SCHEMA_VERSION,
        truespan_version: env!("CARGO_PKG_VERSION").into(),
        date: Some(date),
        gates: vec![gate],
        verdict: Some(verdict),
        ..Report::default()
    }
}
