//! What the Python package calls. Requests and results are JSON. It is not part of the library's API.

mod host;
mod options;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};
use truespan_attack::{AnswerPool, Context};
use truespan_core::formats::{load_null_odds, load_predictions, write_squad};
use truespan_core::metrics::Graded;
use truespan_core::reader::{Query, ReadError, Reader};

pub use self::host::Callback;
use self::options::{Input, Options};
use crate::audit::gate::Gate;
use crate::error::OrError;
use crate::model::{Profile, Served, read_all};
use crate::output::Output;
use crate::status::counted;
use crate::{Abstain, Audit, DataSet, Error, ErrorKind, Model, Result};

/// The size of a main thread's stack, which the limits on nesting assume.
pub const STACK_BYTES: usize = 8 << 20;

/// Where a request's model reads.
pub enum Source {
    /// In this process.
    Loaded(Arc<Model>),
    /// In the calling program.
    Hosted(Callback),
}

#[derive(Deserialize)]
struct Request {
    job: Job,
    options: Options,
    /// One for each source.
    models: Vec<Settings>,
}

#[derive(Deserialize)]
struct Settings {
    options: Options,
    profile: Option<Profile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Job {
    /// The model's profile.
    Describe {},
    /// What its `truespan.json` says of abstention. With none, never.
    Abstains {},
    Ask {
        pairs: Vec<[String; 2]>,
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
    },
    Audit {
        data: Vec<Input>,
        attacks: Vec<String>,
        out: Option<PathBuf>,
        fail_under: Vec<String>,
    },
}

/// Loads a model under `options`, which is JSON.
pub fn load(model: &str, options: &str) -> Result<Model> {
    let load = || Model::load(model, &parse::<Options>(options)?.for_model(None)?);
    load().map_err(Error::naming_parameters)
}

/// Whether the attack called `kind` asks a model.
pub fn needs_model(kind: &str) -> bool {
    truespan_attack::by_name(kind).is_some_and(|attack| attack.needs_reader())
}

/// Carries out `request`, or gives up once `stop` is set. The result is `{value, warnings}`.
pub fn run(request: &str, sources: Vec<Source>, stop: &Arc<AtomicBool>) -> Result<String> {
    let run = || {
        let Request { job, options, models } = parse(request)?;
        let model = |(source, Settings { options, profile })| match (source, profile) {
            (Source::Loaded(model), _) => model.adjusted(&options.for_model(Some(stop))?),
            (Source::Hosted(callback), Some(profile)) => {
                Ok(host::model(profile, callback, &options.for_model(Some(stop))?))
            }
            (Source::Hosted(_), None) => Err(Error::usage("a hosted model needs a profile")),
        };
        let models: Vec<Model> = sources.into_iter().zip(models).map(model).collect::<Result<_>>()?;
        let mut call = Call { options, models: &models, warnings: Vec::new() };
        let value = match job {
            Job::Attack { .. } | Job::Audit { .. } => own_pool()?.install(|| call.run(job)),
            _ => call.run(job),
        }?;
        Ok(json!({"value": value, "warnings": call.warnings}).to_string())
    };
    run().map_err(Error::naming_parameters)
}

/// The threads of the global pool would not survive a fork.
fn own_pool() -> Result<rayon::ThreadPool> {
    let built = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    built.map_err(|cause| Error::new(ErrorKind::System, format!("cannot start threads: {cause}")))
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(|cause| {
        let (path, cause) = (cause.path().to_string(), cause.inner().to_string());
        let name = path.rsplit('.').next().unwrap_or_default();
        Error::usage(format!("{name}: {}", cause.rsplit_once(" at line ").map_or(&*cause, |(why, _)| why)))
    })
}

fn queries(pairs: &[[String; 2]]) -> Vec<Query<'_>> {
    pairs.iter().map(|[question, passage]| Query { question, passage }).collect()
}

struct Call<'a> {
    options: Options,
    models: &'a [Model],
    warnings: Vec<String>,
}

impl<'a> Call<'a> {
    fn run(&mut self, job: Job) -> Result<Value> {
        match job {
            Job::Describe {} => Ok(json!(self.model()?.profile()?)),
            Job::Abstains {} => {
                let own = self.model()?.own_abstention;
                Ok(json!(if own.is_stored() && own.decision.may_abstain {
                    Abstain::Allow
                } else {
                    Abstain::Never
                }))
            }
            Job::Ask { pairs, top_k } => {
                let (model, mut answers) = (self.model()?, Vec::new());
                for [question, passage] in &pairs {
                    self.options.limits().admit("the input", &String::new, question, passage).or_error()?;
                }
                self.read(&queries(&pairs), top_k, |row, reading| {
                    answers.push(model.answers(reading, &pairs[row][1], top_k))
                })?;
                Ok(json!(answers))
            }
            Job::Read { pairs, top_k } => {
                let readings = self.model()?.raw().read(&queries(&pairs), top_k);
                Ok(json!(readings.into_iter().collect::<Result<Vec<_>, _>>().or_error()?))
            }
            Job::Predict { data } => self.predict(&data),
            Job::Score { data, predictions, null_odds, null_threshold } => {
                self.score(&data, &predictions, null_odds.as_ref(), null_threshold)
            }
            Job::Attack { data, kind, out } => self.attack(&data, &kind, out),
            Job::Audit { data, attacks, out, fail_under } => self.audit(&data, &attacks, out, &fail_under),
        }
    }

    fn model(&self) -> Result<&'a Model> {
        self.models.first().ok_or_else(|| Error::usage("this needs a model"))
    }

    fn read(
        &mut self,
        queries: &[Query<'_>],
        top_k: usize,
        mut each: impl FnMut(usize, &truespan_core::reader::Reading),
    ) -> Result<()> {
        let (model, mut cut) = (self.model()?, 0);
        read_all(&Served(model, model.raw()), queries, top_k, model, |row, outcome| {
            let reading = match outcome {
                Err(ReadError::Failed(why)) if model.is_function() => Err(ReadError::Invalid(why)),
                other => other,
            }
            .or_error()?;
            cut += usize::from(reading.question_cut);
            each(row, &reading);
            Ok(())
        })?;
        let warning =
            || format!("{} had to be cut; raise max_question_len to keep more", counted(cut, "question"));
        self.warnings.extend((cut > 0).then(warning));
        Ok(())
    }

    fn predict(&mut self, data: &Input) -> Result<Value> {
        let mut set = self.options.open(data)?;
        self.options.select(&mut set)?;
        set.require_questions().or_error()?;
        let queries: Vec<_> = set.examples.iter().map(|example| example.query()).collect();
        let (decision, mut answers) = (self.model()?.abstention.decision, IndexMap::new());
        self.read(&queries, 1, |row, reading| {
            answers.insert(
                &set.examples[row].id,
                decision.best(reading).unwrap_or_default().of(queries[row].passage),
            );
        })?;
        Ok(json!(answers))
    }

    fn score(
        &mut self,
        data: &Input,
        predictions: &Input,
        odds: Option<&Input>,
        threshold: f64,
    ) -> Result<Value> {
        let mut set = self.options.open(data)?;
        let has_variants = set.has_variants();
        self.options.select(&mut set)?;
        let groups = set.require_labels().and(set.groups()).or_error()?;
        self.warnings.extend(crate::data::doubts(&set));
        let plain = self.options.for_json();
        let predictions = load_predictions(&[predictions.source(&plain)?], &plain).or_error()?;
        let answers = set.examples.iter().map(|example| predictions.get(&example.id).map(String::as_str));
        let mut graded = Graded::new(&set, &groups, answers.collect());
        let mut search = |odds: &Input| {
            let odds = load_null_odds(&[odds.source(&plain)?], &plain).or_error()?;
            graded.apply_null_odds(&odds, threshold).map_err(|id| Error::no_null_odds(&id))
        };
        let thresholds = odds.map(&mut search).transpose()?;
        let mut scores = graded.scores(has_variants, self.options.seed);
        scores.thresholds = thresholds;
        let missing =
            || format!("{} of {} rows have no prediction and score 0", scores.missing, scores.total);
        self.warnings.extend((scores.missing > 0).then(missing));
        Ok(json!(scores))
    }

    fn attack(&mut self, data: &Input, kind: &str, out: Option<PathBuf>) -> Result<Value> {
        let attack = crate::attack::find(kind, &[])?;
        let out = out.map(|path| Output::prepare(&path, &Vec::from_iter(data.path()))).transpose()?;
        let mut set = self.options.open(data)?;
        let pool = AnswerPool::new(&set);
        self.options.select(&mut set)?;
        let (model, settings) = (self.models.first(), self.options.for_attack()?);
        let reader = model.map(|model| Served(model, model.raw()));
        let reader = reader.as_ref().map(|reader| reader as &dyn Reader);
        let context = Context { settings, pool: &pool, vectors: None, reader };
        let mut run = crate::attack::run(attack, &set, &context, model, self.options.status())?;
        run.keep_sound_labels()?;
        self.warnings.append(&mut run.warnings);
        let mut text = Vec::new();
        let failed = |cause: String| Error::new(ErrorKind::System, cause);
        write_squad(&run.attacked.set, Some(&crate::attack::about(attack, &settings)), &mut text)
            .map_err(|cause| failed(cause.to_string()))?;
        out.map_or(Ok(()), |out| out.write(|out| out.write_all(&text)))?;
        serde_json::from_slice(&text).map_err(|cause| failed(cause.to_string()))
    }

    fn audit(
        &mut self,
        data: &[Input],
        attacks: &[String],
        out: Option<PathBuf>,
        gates: &[String],
    ) -> Result<Value> {
        let gates: Vec<Gate> =
            gates.iter().map(|gate| gate.parse().map_err(Error::usage)).collect::<Result<_>>()?;
        let sets: Vec<DataSet> = match data {
            [] => vec![DataSet::sample()?],
            _ => data.iter().map(|input| self.options.open(input).map(DataSet)).collect::<Result<_>>()?,
        };
        let mut audit = Audit::new(self.model()?).attacks(attacks);
        audit.inputs = data.iter().filter_map(|input| Some(input.path()?.into())).collect();
        (audit.limit, audit.shard) = (self.options.limit, self.options.shard()?);
        audit.settings = self.options.for_attack()?;
        if let Some(out) = out {
            audit = audit.out(out);
        }
        if let Some(baseline) = self.models.get(1) {
            audit = audit.baseline(baseline);
        }
        let report = audit.run(&sets)?;
        self.warnings.extend(report.warnings.iter().cloned());
        Ok(json!({"breaches": Gate::check(&gates, &report)?, "report": report}))
    }
}
