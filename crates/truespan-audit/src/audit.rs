//! The main job: attack, answer, score, report.

mod assess;
mod attacked_rows;
mod breakdown;
mod compare;
mod failures;
mod gate;
mod html;
mod next_step;
mod plan;
mod report;
mod sheet;
mod verdict;

use std::path::PathBuf;

pub use gate::Gate;
pub use report::*;
use truespan_attack::{AttackOptions, Position, Vectors};
use truespan_core::output::{Files, Output, is_within};
use truespan_core::{Error, Result, Spelling, message};
use truespan_data::DataSet;
use truespan_data::selection::Selection;
use truespan_model::{Journaled, Model};

use self::assess::Assessor;
use self::next_step::Situation;
use self::plan::{Plan, Step};

/// An audit that is being set up. [`Audit::run`] carries it out.
#[must_use]
pub struct Audit<'a> {
    model: &'a Model,
    baselines: Vec<&'a Model>,
    attacks: Vec<String>,
    gates: Vec<Gate>,
    columns: Vec<String>,
    out: Option<PathBuf>,
    selection: Selection,
    options: AttackOptions,
    vectors: Option<&'a Vectors>,
    amend: fn(&mut Report),
}

impl<'a> Audit<'a> {
    /// An audit of `model`. A set that has variants is scored on those, and any other on the default attacks.
    pub fn new(model: &'a Model) -> Self {
        let (baselines, attacks, gates, columns, selection, options) = Default::default();
        Self {
            model,
            baselines,
            attacks,
            gates,
            columns,
            out: None,
            selection,
            options,
            vectors: None,
            amend: |_| (),
        }
    }

    /// Fails unless [`Self::attacks`] takes this name.
    pub fn check_attack(name: &str) -> Result<()> {
        Step::named(name).map(drop)
    }

    /// Every name that [`Self::attacks`] takes, and its default.
    #[doc(hidden)]
    pub fn describe_attacks() -> String {
        plan::describe_attacks()
    }

    /// Chooses the attacks by name. `published` is the set's own variants, and `none` its clean rows alone.
    pub fn attacks(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { attacks: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Compares the model with another on the same questions. With several, the report ranks them all.
    pub fn baseline(mut self, baseline: &'a Model) -> Self {
        self.baselines.push(baseline);
        self
    }

    /// Adds a gate, whose outcome the report holds. [`Report::passes`] tells whether all have passed.
    pub fn gate(mut self, gate: Gate) -> Self {
        self.gates.push(gate);
        self
    }

    /// Breaks each result down by a column of the data. It can be called for several.
    pub fn by(mut self, column: impl Into<String>) -> Self {
        self.columns.push(column.into());
        self
    }

    /// Takes only the first `questions` original questions of each set.
    pub fn limit(mut self, questions: usize) -> Self {
        self.selection.limit = Some(questions);
        self
    }

    /// Takes only a part of each set.
    pub fn selection(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Fixes the attacks and the intervals. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { options: AttackOptions { seed, ..self.options }, ..self }
    }

    /// Sets how attacks are made, the seed included.
    pub fn options(self, options: AttackOptions) -> Self {
        Self { options, ..self }
    }

    /// Takes the names in distractors from these vectors' neighbours.
    pub fn vectors(self, vectors: &'a Vectors) -> Self {
        Self { vectors: Some(vectors), ..self }
    }

    /// Writes `report.json`, `report.html` and `failures.jsonl` to this folder, and keeps the answers there as they
    /// come, so that an interrupted audit goes on from them.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// Lets another job put its own verdict on the report before that is written.
    #[doc(hidden)]
    pub fn amended_by(self, amend: fn(&mut Report)) -> Self {
        Self { amend, ..self }
    }

    /// Audits the model on each of `sets`.
    pub fn run(&self, sets: &[DataSet]) -> Result<Report> {
        self.options.check()?;
        if sets.is_empty() {
            return Err(Error::usage("there is no data to audit on; give at least one set"));
        }
        let (model, warnings) = self.model.recorded();
        let mut plans = Vec::new();
        for whole in sets {
            plans.push(Plan::new(whole, self.selection, &self.attacks, &model)?);
        }
        breakdown::check(&self.columns, &plans.iter().map(|plan| &plan.set).collect::<Vec<_>>())?;
        let outputs = self.outputs(sets)?;
        let mut journals = vec![self.journal(&model, 0)?];
        for (number, &baseline) in (1..).zip(&self.baselines) {
            for warning in baseline.warnings() {
                warnings.insert(warning);
            }
            journals.push(self.journal(&baseline.clone().with_events(model.events().clone()), number)?);
        }

        let mut attacked = Vec::new();
        for plan in &plans {
            attacked.extend(plan.attack(&journals, self.options, self.vectors)?);
        }
        for (number, journal) in journals.iter().enumerate() {
            let rows = attacked.iter().flat_map(|attacked| &attacked.for_model(number).set.examples);
            journal.fill(rows.map(|example| example.query()))?;
        }
        let mut assessor = Assessor::new(&journals, &self.columns, self.options.seed);
        let results = attacked.iter().map(|attacked| assessor.assess(attacked)).collect::<Result<_>>()?;
        journals.iter().for_each(Journaled::warn_of_doubts);

        let warnings = warnings.list().iter().map(|warning| warning.spelled(Spelling::Flags)).collect();
        let mut report = self.report(&journals, results, warnings);
        let details = assessor.finish();
        let next_step =
            |verdict: &Verdict| Situation::of(&report, &model, sets, self.options).next_step(verdict);
        let mut verdict = verdict::of(&report);
        verdict.next_step = Some(next_step(&verdict));
        verdict.telling_failure = details.failures.first().map(|failure| failure.id.into());
        report.verdict = Some(verdict);
        (self.amend)(&mut report);

        if let Some([page, list, json]) = outputs {
            page.write(|out| html::write(&report, &details, out))?;
            list.write(|out| failures::write_lines(&details.failures, out))?;
            json.write_json(&report)?;
        }
        journals.into_iter().for_each(Journaled::close);
        Ok(report)
    }

    fn outputs(&self, sets: &[DataSet]) -> Result<Option<[Output; 3]>> {
        let Some(folder) = &self.out else { return Ok(None) };
        if folder.is_file() {
            return Err(Error::usage(message!({folder.display()} " is a file; give " [out] " a folder")));
        }
        for model in self.baselines.iter().chain([&self.model]).filter_map(|model| model.folder()) {
            if is_within(folder, &model.path) {
                let why = message!("a report quotes the data, and a model's folder can be published; give " [out] " a folder outside " {model.id});
                return Err(Error::usage(why));
            }
        }
        let mut files = Files::default();
        files.reads(sets.iter().filter_map(|set| set.file.as_ref()))?;
        files.reads(self.vectors.map(|vectors| &vectors.file))?;
        files.reads(self.baselines.iter().chain([&self.model]).flat_map(|model| model.files()))?;
        let mut prepare = |name| files.writes(&folder.join(name));
        Ok(Some([prepare("report.html")?, prepare("failures.jsonl")?, prepare("report.json")?]))
    }

    /// The model has the number 0, and its baselines those after it.
    fn journal(&self, model: &Model, number: usize) -> Result<Journaled> {
        let file = match number {
            0 => "answers.jsonl".into(),
            1 => "baseline-answers.jsonl".into(),
            _ => format!("baseline-{number}-answers.jsonl"),
        };
        Journaled::open(model, self.out.as_ref().map(|folder| folder.join(file)))
    }

    /// All but the verdict.
    fn report(&self, journals: &[Journaled], results: Vec<AuditResult>, warnings: Vec<String>) -> Report {
        let mut baselines = journals[1..].iter().map(|journal| journal.record.clone());
        let attacks = results.iter().filter_map(|result| truespan_attack::by_name(&result.attack, &[]).ok());
        let places: Vec<_> = attacks
            .filter(|attack| attack.adds_text())
            .map(|attack| self.options.position.under(attack))
            .collect();
        let position = match (&places[..], self.options.position) {
            ([], Position::Auto) => Position::End,
            ([first, others @ ..], _) if others.iter().all(|other| other == first) => *first,
            (_, given) => given,
        };
        let mut report = Report {
            schema_version: SCHEMA_VERSION,
            truespan_version: env!("CARGO_PKG_VERSION").into(),
            gates: self.gates.iter().map(|gate| gate.outcome(&results)).collect(),
            verdict: None,
            ranking: Vec::new(),
            model: journals[0].record.clone(),
            baseline: baselines.next(),
            further_baselines: baselines.collect(),
            seed: self.options.seed,
            settings: RunSettings {
                limit: self.selection.limit,
                shard: self.selection.shard.map(|shard| shard.to_string()),
                position: position.to_string(),
                variants: results
                    .iter()
                    .any(|result| result.attack == "nearmiss")
                    .then_some(self.options.variants),
                share: self.options.share,
                query_budget: self.options.query_budget,
                vectors_sha256: self.vectors.map(|vectors| vectors.sha256.clone()),
            },
            warnings,
            results,
        };
        report.ranking = compare::ranking(&report);
        report
    }
}
