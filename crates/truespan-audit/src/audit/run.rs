//! The course of an audit: plan, attack, answer, assess, report.

use std::borrow::Cow;
use std::path::PathBuf;

use truespan_attack::Position;
use truespan_core::output::is_within;
use truespan_core::{Error, Events, Result, Spelling, message};
use truespan_data::DataSet;
use truespan_documents::{Documents, Gatherer};
use truespan_model::{Journaled, Model, Store};

use super::assess::{Assessor, answered_in};
use super::attacked_rows::AttackedRows;
use super::estimate::{self, Estimate};
use super::next_step::Situation;
use super::noise::Repeats;
use super::outputs::Outputs;
use super::plan::{Means, Plan};
use super::report::{AuditResult, DocumentsRecord, Report, RunSettings, SCHEMA_VERSION, Verdict};
use super::{Audit, breakdown, compare, no_worse, sheet, unlabelled, verdict};

const WRITTEN: &str = "written.jsonl";

impl<'a> Audit<'a> {
    /// What [`Self::run`] would send to each model. Nothing is sent or written.
    pub fn estimate(&self, sets: &[DataSet]) -> Result<Vec<Estimate>> {
        let (gatherer, sets) = self.searching(sets, self.model)?;
        let models: Vec<Model> = self.models().map(|model| reading(model, gatherer.as_ref())).collect();
        let models: Vec<_> =
            (0..).zip(&models).map(|(number, model)| (model, self.journal_file(model, number))).collect();
        estimate::of(&self.plans(&sets, self.model)?, &models, &self.means(gatherer.as_ref()), self.repeats)
    }

    /// Audits the model on each of `sets`. If they have no labels, its own clean answers are the reference.
    pub fn run(&self, sets: &[DataSet]) -> Result<Report> {
        let (model, warnings) = self.model.recorded();
        let (gatherer, sets) = self.searching(sets, &model)?;
        let (gatherer, sets) = (gatherer.as_ref(), &sets[..]);
        for problem in gatherer.into_iter().flat_map(Gatherer::problems) {
            warnings.insert(&problem.into());
        }
        let model = reading(&model, gatherer);
        let mut plans = self.plans(sets, &model)?;
        let inputs = sets
            .iter()
            .filter_map(|set| set.file.clone())
            .chain(self.vectors.map(|vectors| vectors.file.clone()))
            .chain(self.documents.into_iter().flat_map(|documents| documents.paths().cloned()));
        let outputs =
            self.out.as_ref().map(|folder| Outputs::prepare(folder, self.models(), inputs)).transpose()?;
        let mut journals = vec![Journaled::open(&model, self.journal_file(&model, 0))?];
        for (number, &baseline) in (1..).zip(&self.baselines) {
            for warning in baseline.warnings() {
                warnings.insert(warning);
            }
            let baseline = reading(&baseline.clone().with_events(model.events().clone()), gatherer);
            journals.push(Journaled::open(&baseline, self.journal_file(&baseline, number))?);
        }

        plans.iter_mut().try_for_each(|plan| plan.label_by(&journals[0], gatherer))?;
        let (attacked, asked) = self.attack(&plans, &journals, &self.means(gatherer))?;
        let is_asked =
            |&(number, journal): &(usize, &Journaled)| number == 0 || !journal.model.is_stored_audit();
        for (number, journal) in journals.iter().enumerate().filter(is_asked) {
            let rows = attacked.iter().flat_map(|attacked| &attacked.for_model(number).set.examples);
            journal.fill(rows.map(|example| example.query()))?;
        }
        let repeats = (self.repeats > 0 && journals[0].gives_free_text() && !model.is_stored_audit())
            .then(|| self.repeat(&model, &plans, gatherer))
            .transpose()?;
        let mut assessor = Assessor::new(&journals, repeats.as_ref(), &self.columns, self.options.seed);
        let results = attacked.iter().map(|attacked| assessor.assess(attacked)).collect::<Result<_>>()?;
        journals.iter().enumerate().filter(is_asked).for_each(|(_, journal)| journal.warn_of_doubts());

        let warnings =
            warnings.list().iter().map(|warning| warning.without_quotes().spelled(Spelling::Flags)).collect();
        let mut report = self.report(&journals, results, warnings);
        if let Some(documents) = self.documents {
            let paths = documents.roots().iter().map(|root| root.display().to_string()).collect();
            report.documents = Some(DocumentsRecord { paths, index: documents.describe()? });
        }
        let details = assessor.finish();
        let mut situation = Situation::of(&report, &model, sets, self.options);
        situation.data.extend(self.documents.into_iter().flat_map(Documents::flags));
        if plans[0].is_unlabelled {
            let next_step = situation.step_to_labels();
            unlabelled::retell(&mut report, &asked, next_step);
        } else {
            let verdict = verdict::of(&report);
            report.verdict = Some(Verdict { next_step: Some(situation.next_step(&verdict)), ..verdict });
        }
        if let Some(verdict) = &mut report.verdict {
            verdict.telling_failure = details.failures.first().map(|failure| failure.id.into());
            if self.documents.is_some() {
                verdict.headline = verdict.headline.replace("his model", "his system");
            }
        }
        (self.amend)(&mut report);

        outputs.map_or(Ok(()), |outputs| outputs.write(&report, &details))?;
        journals.into_iter().chain(repeats.map(|repeats| repeats.journal)).for_each(Journaled::close);
        Ok(report)
    }

    fn models(&self) -> impl Iterator<Item = &'a Model> + Clone {
        std::iter::once(self.model).chain(self.baselines.iter().copied())
    }

    /// With documents: their search, and the sets with a passage for each row that brought none.
    fn searching<'s>(
        &self,
        sets: &'s [DataSet],
        model: &Model,
    ) -> Result<(Option<Gatherer<'a>>, Cow<'s, [DataSet]>)> {
        let Some(documents) = self.documents else { return Ok((None, sets.into())) };
        if let Some(root) =
            documents.roots().iter().find(|root| self.out.as_ref().is_some_and(|out| is_within(out, root)))
        {
            return Err(Error::usage(
                message!("a report quotes the planted sentences, and would be searched next time; give " [out] " a folder outside " {root.display()}),
            ));
        }
        // Making the vectors can take long.
        self.plans(sets, &model.clone().with_events(Events::default()))?
            .iter()
            .try_for_each(Plan::require_plantable)?;
        let gatherer = Gatherer::new(documents)?;
        let sets: Vec<_> =
            sets.iter().map(|set| gatherer.with_passages(set, model.events())).collect::<Result<_>>()?;
        Ok((Some(gatherer), sets.into()))
    }

    /// Fails on whatever can be refused before a request is sent.
    fn plans<'s>(&self, sets: &'s [DataSet], model: &Model) -> Result<Vec<Plan<'s>>> {
        self.options.check()?;
        let plans: Vec<Plan<'_>> = sets
            .iter()
            .map(|whole| Plan::new(whole, self.selection, &self.attacks, model))
            .collect::<Result<_>>()?;
        let Some(is_unlabelled) = plans.first().map(|plan| plan.is_unlabelled) else {
            return Err(Error::usage("there is no data to audit on; give at least one set"));
        };
        breakdown::check(&self.columns, &plans.iter().map(|plan| &plan.set).collect::<Vec<_>>())?;
        let has_attack = |test| plans.iter().any(|plan| plan.has_attack(test));
        let why = if plans.iter().any(|plan| plan.is_unlabelled != is_unlabelled) {
            message!("some of the sets have labels and some have none; audit them apart")
        } else if is_unlabelled && !self.baselines.is_empty() {
            message!("without labels, nothing says which model is the better; audit each alone, perhaps with " [fail_over] " changed=N")
        } else if self.fails_if_worse && self.baselines.is_empty() {
            message!([fail_if_worse] " needs a " [baseline] ": a model, or the folder of an earlier audit")
        } else if self.writer.is_some() && !has_attack(|kind| kind.info().can_be_written) {
            message!([writer] " writes near misses; add nearmiss to " [attacks])
        } else if self.models().any(Model::is_stored_audit) && has_attack(|kind| kind.info().needs_reader) {
            message!("a stored audit cannot be searched against; leave addany and addcommon out of "[attacks])
        } else {
            return self.gates.iter().try_for_each(|gate| gate.check(is_unlabelled)).map(|()| plans);
        };
        Err(Error::usage(why))
    }

    fn means<'m>(&'m self, gatherer: Option<&'m Gatherer<'m>>) -> Means<'m> {
        let stored = self.baselines.iter().filter_map(|model| model.description().stored_audit.as_ref());
        let store = Store {
            file: self.out.as_ref().map(|folder| folder.join(WRITTEN)),
            earlier: stored.map(|folder| folder.join(WRITTEN)).collect(),
        };
        Means { options: self.options, vectors: self.vectors, writer: self.writer, store, gatherer }
    }

    /// The rows of each set and attack, and the number of questions that each began with.
    fn attack(
        &self,
        plans: &[Plan<'_>],
        journals: &[Journaled],
        means: &Means<'_>,
    ) -> Result<(Vec<AttackedRows>, Vec<usize>)> {
        let models: Vec<_> = journals.iter().map(|journal| &journal.model).collect();
        let mut attacked = Vec::new();
        for plan in plans {
            let material = plan.material();
            for &step in &plan.steps {
                let rows = plan.attack(step, &material, &models, means)?;
                let own = rows.for_model(0);
                for stored in models.iter().filter(|model| model.is_stored_audit()) {
                    if answered_in(&own.groups, &sheet::readings(stored, &own.set)).is_empty() {
                        return Err(Error::usage(message!(
                            "the audit in " {stored.id()} " has no question of " {plan.set.name} " under " {rows.name} "; give the same data, " [attacks] " and " [seed] " as it had"
                        )));
                    }
                }
                attacked.push((rows, plan.questions));
            }
        }
        Ok(attacked.into_iter().unzip())
    }

    fn repeat(&self, model: &Model, plans: &[Plan<'_>], gatherer: Option<&Gatherer<'_>>) -> Result<Repeats> {
        let journal =
            Journaled::open(model, self.out.as_ref().map(|folder| folder.join("second-answers.jsonl")))?;
        let repeats = Repeats { journal, count: self.repeats, is_unlabelled: plans[0].is_unlabelled };
        let sets: Vec<_> = plans.iter().map(|plan| plan.clean(gatherer)).collect::<Result<_>>()?;
        repeats.ask(sets.iter()).map(|()| repeats)
    }

    /// The model has the number 0, and its baselines those after it.
    fn journal_file(&self, model: &Model, number: usize) -> Option<PathBuf> {
        let file = match number {
            0 => "answers.jsonl".into(),
            1 => "baseline-answers.jsonl".into(),
            _ => format!("baseline-{number}-answers.jsonl"),
        };
        self.out.as_ref().filter(|_| !model.is_stored_audit()).map(|folder| folder.join(file))
    }

    /// All but the verdict.
    fn report(&self, journals: &[Journaled], results: Vec<AuditResult>, warnings: Vec<String>) -> Report {
        let mut baselines = journals[1..].iter().map(|journal| journal.record.clone());
        let attacks = results.iter().filter_map(|result| truespan_attack::by_name(&result.attack, &[]).ok());
        let places: Vec<_> = attacks
            .filter(|attack| attack.info().adds_text)
            .map(|attack| attack.info().position(&self.options))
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
            documents: None,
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
            unlabelled: Vec::new(),
        };
        if self.fails_if_worse {
            report.gates.push(no_worse::outcome(&report));
        }
        report.ranking = compare::ranking(&report);
        report
    }
}

/// `model` as it reads the audit's rows.
fn reading(model: &Model, gatherer: Option<&Gatherer<'_>>) -> Model {
    gatherer.map_or_else(
        || {
            model.warn_if_calibrated_otherwise(false);
            model.clone()
        },
        |gatherer| gatherer.model(model),
    )
}
