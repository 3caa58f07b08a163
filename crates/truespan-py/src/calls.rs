//! Translates Python's calls into the library's jobs. Requests and results are JSON.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use truespan::documents::{self, Documents};
use truespan::{
    Attack, Audit, ChatReferee, DataSet, Error, Events, Gate, LocalReferee, Model, ModelOptions, Predict,
    Query, Reader, Result, Score, Spelling, StoredAudit, Writer,
};
use truespan_core::options::from_keywords;
use truespan_core::output::Files;
use truespan_core::terminal::terminal;
use truespan_data::formats::{load_null_odds, load_predictions, require_json_name};
use truespan_model::{Basis, Profile, Store};

use crate::host::{Callback, Host};
use crate::options::{Input, JobOptions, Keywords};

/// The size of a main thread's stack, which the limits on nesting assume.
pub const STACK_BYTES: usize = 8 << 20;

/// Where a request's model reads.
pub enum Source {
    /// In this process.
    Loaded(Box<Model>),
    /// In the calling program.
    Hosted(Callback),
}

#[derive(Deserialize)]
struct Request {
    call: Call,
    options: Keywords,
    /// One for each source.
    models: Vec<ModelRequest>,
}

#[derive(Deserialize)]
struct ModelRequest {
    options: Keywords,
    profile: Option<Profile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    /// The model's profile.
    Describe {},
    /// What its `truespan.json` makes the defaults.
    Stored {},
    Ask {
        pairs: Vec<[String; 2]>,
        top_k: usize,
    },
    /// Questions for the documents.
    Find {
        questions: Vec<String>,
        top_k: usize,
    },
    /// A worker's part of another process's job.
    Read {
        pairs: Vec<[String; 2]>,
        top_k: usize,
    },
    Predict {
        data: Input,
    },
    Score {
        data: Input,
        predictions: Input,
        null_odds: Option<Input>,
        null_threshold: f64,
    },
    Attack {
        data: Input,
        kind: String,
        out: Option<PathBuf>,
        writer: Option<String>,
    },
    Audit(AuditCall),
}

#[derive(Deserialize)]
struct AuditCall {
    data: Vec<Input>,
    attacks: Vec<String>,
    out: Option<PathBuf>,
    fail_under: Vec<String>,
    fail_over: Vec<String>,
    by: Vec<String>,
    /// For each baseline in order: the folder of a stored audit, or nothing for the next of the models.
    baselines: Vec<Option<PathBuf>>,
    writer: Option<String>,
    judge: Option<String>,
    overrides: Option<PathBuf>,
    fail_if_worse: bool,
    plant: bool,
    until_settled: bool,
    within: Option<f64>,
    /// Those after the model's own, each of which makes a baseline.
    further_prompts: Vec<PathBuf>,
    repeats: Option<usize>,
    dry_run: bool,
}

/// Loads a model under `options`, which is JSON. For a baseline, `earlier` names the models before it.
pub fn load(name: &str, options: &str, earlier: &[String]) -> Result<Model> {
    let mut options = ModelOptions::default().with(parse(options)?)?;
    if options.progress {
        options.events = showing_no_warning();
    }
    if !earlier.is_empty() {
        options = options.for_baseline(name, &earlier.iter().map(String::as_str).collect::<Vec<_>>());
    }
    Model::load(name, &options)
}

/// Carries out `request`, or gives up once `stop` is set. The result is `{value, warnings}`.
pub fn run(request: &str, sources: Vec<Source>, stop: &Arc<AtomicBool>) -> Result<String> {
    let Request { call, options, models } = parse(request)?;
    let mut options = JobOptions::new(options)?;
    let (events, warnings) =
        if options.progress { showing_no_warning() } else { Events::default() }.recorded();
    let mut shared = ModelOptions::default();
    (shared.events, shared.stop) = (events.clone(), Arc::clone(stop));
    let model = |(source, ModelRequest { options, profile })| match source {
        Source::Loaded(model) => model.adjusted(&shared.with(options)?),
        Source::Hosted(callback) => {
            let profile: Profile = profile.unwrap_or_default();
            let host = Host {
                name: profile.description.id.clone(),
                callback,
                gives_readings: profile.abilities.logits,
            };
            Model::from_profile(profile, host, &shared.with(options)?)
        }
    };
    let models: Vec<Model> = sources.into_iter().zip(models).map(model).collect::<Result<_>>()?;
    options.input.has_documents |= models.first().is_some_and(|model| model.abilities().own_documents);
    let context = Context { options, models, shared, events };
    let value = match call {
        // The threads of the global pool would not survive a fork.
        _ if matches!(call, Call::Attack { .. } | Call::Audit(_))
            || !context.options.documents.is_empty() =>
        {
            let threads = context.models.first().and_then(|model| model.options().threads);
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads.unwrap_or(0))
                .stack_size(STACK_BYTES)
                .build();
            pool.map_err(|cause| Error::system("cannot start threads", cause))?.install(|| context.run(call))
        }
        _ => context.run(call),
    }?;
    let warnings: Vec<String> = warnings.list().iter().map(ToString::to_string).collect();
    Ok(json!({"value": value, "warnings": warnings}).to_string())
}

/// Warnings go to Python's own module.
fn showing_no_warning() -> Events {
    terminal(Spelling::Parameters).without_warnings()
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let value: Value = serde_json::from_str(text)
        .map_err(|cause| Error::usage(format!("an argument cannot be used: {cause}")))?;
    from_keywords(value)
}

fn queries(pairs: &[[String; 2]]) -> Vec<Query<'_>> {
    pairs.iter().map(|[question, passage]| Query { question, passage }).collect()
}

struct Context {
    options: JobOptions,
    /// The model, and then its baselines.
    models: Vec<Model>,
    /// The defaults, with this call's events and its signal to stop.
    shared: ModelOptions,
    events: Events,
}

impl Context {
    fn run(&self, call: Call) -> Result<Value> {
        match call {
            Call::Describe {} => Ok(json!(self.model()?.profile()?)),
            Call::Stored {} => {
                let description = self.model()?.description();
                let abstains = description.abstention.basis == Basis::Stored
                    && description.abstention.decision.may_abstain;
                Ok(json!({"abstains": abstains, "defaults": description.defaults}))
            }
            Call::Ask { pairs, top_k } => {
                for [question, passage] in &pairs {
                    self.options.input.limits.admit("the input", &String::new, question, passage)?;
                }
                Ok(json!(self.model()?.ask_each(&queries(&pairs), top_k)?))
            }
            Call::Find { questions, top_k } => {
                let documents = self
                    .documents()?
                    .ok_or_else(|| Error::usage("documents is empty; give a file or a folder"))?;
                let mut found = Vec::new();
                for question in &questions {
                    truespan_model::check_request(question, top_k)?;
                    self.options.input.limits.admit("the input", &String::new, question, "")?;
                    found.push(documents::ask(
                        self.model()?,
                        question,
                        &documents.excerpts(question)?,
                        top_k,
                    )?);
                }
                Ok(json!(found))
            }
            Call::Read { pairs, top_k } => {
                // The process that gathers the readings applies the guard.
                let readings = self.model()?.clone().with_guard(false).read(&queries(&pairs), top_k);
                Ok(json!(readings.into_iter().collect::<Result<Vec<_>, _>>()?))
            }
            Call::Predict { data } => {
                let mut job = Predict::new(self.model()?);
                job.selection = self.options.selection;
                let set = self.open(&data)?;
                let predictions = match self.documents()? {
                    Some(documents) => documents::predict(&job, &documents, &set),
                    None => job.run(&set),
                };
                Ok(json!(predictions?.complete()?.answers))
            }
            Call::Score { data, predictions, null_odds, null_threshold } => {
                let (set, plain) = (self.open(&data)?, self.options.input.limits_only());
                let predicted = load_predictions(&[predictions.source(&plain.limits)?], &plain)?;
                let mut job = Score::new(predicted.answers);
                job.null_odds = predicted.null_odds;
                if let Some(odds) = null_odds {
                    job.null_odds = Some(load_null_odds(&[odds.source(&plain.limits)?], &plain)?);
                }
                (job.null_threshold, job.selection) = (null_threshold, self.options.selection);
                (job.seed, job.events) = (self.options.attack.seed, self.events.clone());
                Ok(json!(job.run_with(&set, Some(&LocalReferee::new(&self.events)))?.scores))
            }
            Call::Attack { data, kind, out, writer } => {
                self.attack(&data, &kind, out, self.writer(writer)?.as_ref())
            }
            Call::Audit(call) => self.audit(call),
        }
    }

    fn model(&self) -> Result<&Model> {
        self.models.first().ok_or_else(|| Error::usage("this needs a model"))
    }

    fn documents(&self) -> Result<Option<Documents>> {
        let JobOptions { documents, search, .. } = &self.options;
        if documents.is_empty() {
            return search.require_unused().map(|()| None);
        }
        Documents::find(documents, search, &self.events).map(Some)
    }

    fn writer(&self, name: Option<String>) -> Result<Option<Writer>> {
        name.map(|name| Writer::open(&name, &self.shared.with(self.options.model.clone())?)).transpose()
    }

    fn open(&self, input: &Input) -> Result<DataSet> {
        self.options.open(input, &self.events)
    }

    fn attack(
        &self,
        data: &Input,
        kind: &str,
        out: Option<PathBuf>,
        writer: Option<&Writer>,
    ) -> Result<Value> {
        let mut job = Attack::named(kind)?;
        (job.options, job.selection) = (self.options.attack, self.options.selection);
        (job.model, job.events) = (self.models.first(), self.events.clone());
        (job.writer, job.store) = (writer, out.as_deref().map(Store::beside).unwrap_or_default());
        let (set, mut files) = (self.open(data)?, Files::default());
        files.reads(self.models.iter().flat_map(Model::files).chain(set.file.clone()))?;
        out.as_deref().map_or(Ok(()), require_json_name)?;
        let out = out.map(|path| files.writes(&path)).transpose()?;
        let mut text = Vec::new();
        job.run(&set)?
            .write(&mut text)
            .map_err(|cause| Error::system("cannot hold the attacked set", cause))?;
        out.map_or(Ok(()), |out| out.write(|out| out.write_all(&text)))?;
        serde_json::from_slice(&text).map_err(|cause| Error::system("cannot hold the attacked set", cause))
    }

    fn audit(&self, call: AuditCall) -> Result<Value> {
        let AuditCall {
            data,
            attacks,
            out,
            fail_under,
            fail_over,
            by,
            baselines,
            writer,
            judge,
            overrides,
            fail_if_worse,
            plant,
            until_settled,
            within,
            further_prompts,
            repeats,
            dry_run,
        } = call;
        let writer = self.writer(writer)?;
        let judge = judge
            .map(|name| ChatReferee::open(&name, &self.shared.with(self.options.model.clone())?))
            .transpose()?;
        let (floors, ceilings) = (
            fail_under.iter().map(|gate| Gate::fail_under(gate)),
            fail_over.iter().map(|gate| Gate::fail_over(gate)),
        );
        let gates: Vec<Gate> = floors.chain(ceilings).collect::<Result<_>>()?;
        let mut sets: Vec<DataSet> = data.iter().map(|input| self.open(input)).collect::<Result<_>>()?;
        let documents = self.documents()?;
        if sets.is_empty() && documents.is_none() {
            sets.push(DataSet::sample()?);
        }
        let stored: Vec<_> = baselines
            .into_iter()
            .map(|folder| folder.map(StoredAudit::open).transpose())
            .collect::<Result<_>>()?;
        let prompted: Vec<Model> =
            further_prompts.into_iter().map(|file| self.model()?.with_prompt(file)).collect::<Result<_>>()?;
        let mut audit = Audit::new(self.model()?)
            .attacks(attacks)
            .selection(self.options.selection)
            .options(self.options.attack);
        if let Some(out) = out {
            audit = audit.out(out);
        }
        audit = prompted.iter().fold(audit, Audit::baseline);
        let mut models = self.models[1..].iter();
        for baseline in &stored {
            audit = match baseline {
                Some(stored) => audit.stored_baseline(stored),
                None => models.next().into_iter().fold(audit, Audit::baseline),
            };
        }
        audit = documents.iter().fold(audit, Audit::documents);
        audit = by.into_iter().fold(audit, Audit::by);
        audit = gates.into_iter().fold(audit, Audit::gate);
        audit = writer.iter().fold(audit, Audit::writer).repeats(repeats.unwrap_or(Audit::REPEATS));
        audit = overrides.into_iter().fold(judge.iter().fold(audit, Audit::judge), Audit::overrides);
        if fail_if_worse {
            audit = audit.fail_if_worse();
        }
        if until_settled {
            audit = audit.until_settled();
        }
        audit = within.into_iter().fold(audit, Audit::within);
        if plant {
            audit = audit.plant();
        }
        if dry_run {
            return Ok(json!({"breaches": [], "report": {"estimates": audit.estimate(&sets)?}}));
        }
        let report = audit.run(&sets)?;
        Ok(json!({"breaches": report.breaches()?, "report": report}))
    }
}
