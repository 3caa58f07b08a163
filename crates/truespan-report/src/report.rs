//! Makes the report, once, from what an audit found.

use truespan_attack::Position;
use truespan_audit::failures::Failure;
use truespan_audit::is_blamed;
use truespan_audit::{AttackResult, AuditRequest, Findings, Reference};
use truespan_core::{Result, Spelling};
use truespan_data::DataSet;

use crate::json::{DocumentsRecord, NextStep, Report, RunSettings, SCHEMA_VERSION, Verdict};
use crate::names::Names;
use crate::next_step::Situation;
use crate::{figures, words};

/// The words that head a report. A job that runs an audit for its own ends can give its own.
#[derive(Clone, Debug)]
pub struct Conclusion {
    /// What it comes to.
    pub headline: String,
    /// The figures behind that.
    pub evidence: String,
    /// What to do now.
    pub next_step: NextStep,
}

/// All that a report is made from.
pub(crate) struct Audit<'a> {
    pub request: &'a AuditRequest<'a>,
    pub sets: &'a [DataSet],
    pub findings: &'a Findings,
    pub results: Vec<AttackResult<'a>>,
    /// The most telling first.
    pub failures: Vec<Failure<'a>>,
    pub names: Names,
}

impl<'a> Audit<'a> {
    pub fn new(request: &'a AuditRequest<'a>, sets: &'a [DataSet], findings: &'a Findings) -> Self {
        let (results, failures) =
            (findings.measured.results(), truespan_audit::failures::list(&findings.measured));
        Self { request, sets, findings, results, failures, names: Names::of(findings, request.searches()) }
    }

    pub fn report(&self, date: String, conclusion: Option<Conclusion>) -> Result<Report> {
        let figures = self.figures(date)?;
        let Conclusion { headline, evidence, next_step } =
            conclusion.unwrap_or_else(|| self.conclusion(&figures));
        let verdict = Verdict {
            grade: self.findings.verdict.grade,
            weakness: self.findings.verdict.weakness,
            result: Some(self.findings.verdict.result),
            headline,
            evidence,
            findings: self.findings_by_result(&figures).into_iter().flatten().flatten().collect(),
            telling_failure: self.failures.first().map(|failure| failure.row.example.id.clone()),
            next_step: Some(next_step),
        };
        Ok(Report { verdict: Some(verdict), ..figures })
    }

    /// For each result: the findings on its set, if it is that set's first, and those on its attack.
    pub fn findings_by_result(&self, report: &Report) -> Vec<[Vec<String>; 2]> {
        let of_result = |own @ (_, result): (usize, &AttackResult<'_>)| {
            let of_set = if result.step == 0 { words::of_set(report, own, &self.names) } else { Vec::new() };
            [of_set, words::of_attack(report, own, self.findings, &self.names)]
        };
        self.results.iter().enumerate().map(of_result).collect()
    }

    fn conclusion(&self, report: &Report) -> Conclusion {
        let Self { request, sets, findings, results, names, .. } = self;
        let mut headline = words::headline(findings, results, names.subject);
        headline
            .extend(words::rivalry(findings, &report.ranking, names).map(|sentence| format!(" {sentence}")));
        Conclusion {
            headline,
            evidence: words::evidence(findings, &results[findings.verdict.result], names),
            next_step: Situation { request, sets, findings, results, report }.next_step(),
        }
    }

    /// All but the verdict.
    fn figures(&self, date: String) -> Result<Report> {
        let Self { request, findings, results, names, .. } = self;
        let (mut labelled, mut unlabelled) = (Vec::new(), Vec::new());
        let blamed = is_blamed(&findings.measured, results, request.options.seed);
        for (own @ (_, result), is_blamed) in results.iter().enumerate().zip(blamed) {
            match findings.measured.reference {
                Reference::Labels => labelled.push(figures::labelled(own, is_blamed, findings, request)),
                Reference::OwnAnswers => unlabelled.push(figures::unlabelled(result, is_blamed, request)),
            }
        }
        let mut baselines = findings.comparisons.iter().map(|comparison| comparison.past.record.clone());
        let documents = request.documents.filter(|_| request.searches()).map(|documents| {
            let paths = documents.roots().iter().map(|root| root.display().to_string()).collect();
            documents.describe().map(|index| DocumentsRecord { paths, index })
        });
        Ok(Report {
            schema_version: SCHEMA_VERSION,
            truespan_version: env!("CARGO_PKG_VERSION").into(),
            date: Some(date),
            gates: findings
                .gates
                .iter()
                .map(|gate| words::gate_outcome(gate, findings, results, names))
                .collect(),
            verdict: None,
            ranking: figures::standings(findings, names),
            model: findings.measured.record.clone(),
            baseline: baselines.next(),
            further_baselines: baselines.collect(),
            documents: documents.transpose()?,
            not_planted: findings
                .measured
                .unplanted
                .iter()
                .flat_map(|own| &own.attacks)
                .map(ToString::to_string)
                .collect(),
            misleading_files: findings.measured.misleading_files.clone(),
            unasked: Some(findings.unasked).filter(|&count| count > 0),
            seed: request.options.seed,
            settings: self.settings(),
            warnings: findings
                .warnings
                .iter()
                .map(|warning| warning.without_quotes().spelled(Spelling::Flags))
                .collect(),
            results: labelled,
            unlabelled,
        })
    }

    fn settings(&self) -> RunSettings {
        let AuditRequest { options, selection, vectors, .. } = self.request;
        let attacks = || self.results.iter().filter_map(|result| result.run.step.info());
        let places: Vec<_> =
            attacks().filter(|info| info.adds_text).map(|info| info.position(options)).collect();
        let position = match (&places[..], options.position) {
            ([], Position::Auto) => Position::End,
            ([first, others @ ..], _) if others.iter().all(|other| other == first) => *first,
            (_, given) => given,
        };
        RunSettings {
            limit: selection.limit,
            shard: selection.shard.map(|shard| shard.to_string()),
            position: position.to_string(),
            variants: attacks().any(|info| info.can_be_written).then_some(options.variants),
            share: options.share,
            query_budget: options.query_budget,
            vectors_sha256: vectors.map(|vectors| vectors.sha256.clone()),
        }
    }
}
