//! The training loop, for any model: steps, evaluations and checkpoints, until the run is over.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use truespan_core::reader::ReadError;
use truespan_core::terminal::{about, at_mean_pace};
use truespan_nn::checkpoint::{self, Checkpoint};
use truespan_nn::{NnError, Objective, Parameters, Trainer};

use crate::folder::{CHECKPOINT, METRICS, PLOT, RECIPE, RunFolders};
use crate::log::{self, Entry};
use crate::recipe::Recipe;
use truespan_core::Events;
use truespan_core::{Error, ErrorKind, Message, Result, message};

/// The loss that is shown is a mean over this many steps.
const SHOWN_STEPS: usize = 20;
/// The time that a run will take is told after this many steps.
const TIMED_STEPS: usize = 20;
/// Skipped questions in a row that end a run.
const MOST_SKIPPED: usize = 100;

/// What a checkpoint holds beside its tensors.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// The model, data and settings, which a resumed run must share.
    pub identity: Value,
    /// The position in the data.
    pub questions: usize,
    /// The position in the schedule, from 0 to 1.
    pub progress: f64,
    pub seconds: f64,
    /// The step and held-out F1 of the weights that are kept.
    pub best: Option<(usize, f64)>,
    /// The questions and the weight averaging with which that F1 was measured.
    #[serde(rename = "yardstick")]
    pub eval_settings: Option<(usize, f64)>,
    pub log: Vec<Entry>,
}

pub(super) struct TrainingLoop<'a> {
    pub recipe: &'a Recipe,
    /// The steps to take, unless the minutes run out first.
    pub steps: usize,
    pub folder: &'a RunFolders,
    pub seed: u64,
    /// Once either is set, the run saves a checkpoint and ends.
    pub stops: [&'a AtomicBool; 2],
    pub events: &'a Events,
}

impl TrainingLoop<'_> {
    /// The folder's checkpoint, restored into `trainer`, or a new state if there is none.
    pub fn start(&self, trainer: &mut Trainer, identity: Value) -> Result<State> {
        let Some(path) = self.folder.checkpoint() else { return Ok(State { identity, ..State::default() }) };
        let refuse = |why: Message| {
            Error::new(ErrorKind::Data, message!("cannot resume from " {path.display()} ": " (why)))
        };
        let bytes = std::fs::read(&path).map_err(|cause| refuse(message!("{cause}")).because(cause))?;
        let stored = Checkpoint::<State>::read(&path, &bytes)?;
        if let Some(change) = difference("", &stored.state.identity, &identity) {
            return Err(refuse(message!(
                "{change}; give the same as before, or start again with "[overwrite]
            )));
        }
        let state = stored.restore(trainer)?;
        self.events.note(format!("resuming after step {}", trainer.steps()));
        Ok(state)
    }

    /// `rows` gives the rows of the questions at some positions, and `evaluate` the held-out F1.
    pub fn train<O: Objective>(
        &self,
        (trainer, state): (&mut Trainer, &mut State),
        objective: &O,
        mut rows: impl FnMut(Range<usize>) -> Result<Vec<O::Row>>,
        evaluate: impl Fn(Parameters) -> Result<f64, ReadError>,
    ) -> Result<()> {
        let Recipe { run: plan, optimiser, .. } = self.recipe;
        let bar = self.events.fraction("training", state.progress);
        let (started, earlier, mut saved) = (Instant::now(), state.seconds, Instant::now());
        let seconds = || earlier + started.elapsed().as_secs_f64();
        let progress = |steps: f64| {
            (steps / self.steps as f64)
                .max(plan.minutes.map_or(0.0, |minutes| seconds() / (60.0 * minutes)))
                .min(1.0)
        };
        let (first_step, first_progress) = (trainer.steps(), state.progress);
        let eval_settings = (plan.evaluation_questions, plan.keep_original);
        let changed =
            state.eval_settings.replace(eval_settings).is_some_and(|earlier| earlier != eval_settings);
        if (changed || plan.evaluations == 0) && state.progress < 1.0 {
            // An earlier score cannot be compared with the weights to come.
            state.best = None;
            trainer.forget_best();
        }
        while state.progress < 1.0 {
            let (batch, next_question) = self.batch(state.questions, &mut rows)?;
            let tokens = batch.iter().map(|row| objective.tokens(row)).sum();
            let learning_rate = optimiser.rate_at(progress(trainer.steps() as f64 + 0.5));
            let (step, gradients) = trainer
                .gradients(objective, batch, plan.pass_tokens, self.seed)
                .map_err(|cause| self.failure(cause))?;
            // Only now are the weights known to give a finite loss.
            let interrupted = self.stops.iter().any(|stop| stop.load(Ordering::Relaxed));
            if interrupted || saved.elapsed().as_secs_f64() >= 60.0 * plan.checkpoint_minutes {
                self.save(trainer, state)?;
                saved = Instant::now();
            }
            if interrupted {
                let message = message!("interrupted after step " {trainer.steps()} "; run the same command with " [resume]);
                return Err(Error::new(ErrorKind::System, message));
            }
            trainer.update(&step, gradients, optimiser, learning_rate)?;

            let before = std::mem::replace(&mut state.progress, progress(trainer.steps() as f64));
            let evaluations = |progress: f64| (progress * plan.evaluations as f64 + 1e-9) as usize;
            let due = evaluations(state.progress) > evaluations(before);
            let held_out_f1 = due.then(|| evaluate(trainer.weights(plan.keep_original as f32))).transpose();
            let held_out_f1 = held_out_f1.map_err(|cause| match cause {
                ReadError::NotANumber => {
                    self.failure(NnError::NotFinite { what: "held-out score", step: trainer.steps() })
                }
                _ => cause.into(),
            })?;
            if let Some(f1) = held_out_f1 {
                self.events.note(format!("step {}: held-out F1 {f1:.1}", trainer.steps()));
                if state.best.is_none_or(|(_, best)| f1 >= best) {
                    state.best = Some((trainer.steps(), f1));
                    trainer.keep_as_best();
                }
            }
            (state.questions, state.seconds) = (next_question, seconds());
            state.log.push(Entry {
                step: trainer.steps(),
                seconds: state.seconds,
                learning_rate,
                tokens,
                loss: step.loss,
                terms: step.terms,
                gradient_norm: step.gradient_norm,
                held_out_f1,
            });
            if trainer.steps() == first_step + TIMED_STEPS {
                let left =
                    at_mean_pace(started.elapsed(), state.progress - first_progress, 1.0 - state.progress);
                if left.as_secs() >= 60 {
                    self.events.note(message!("training will take about " {about(left)} " more; " [minutes] " ends it sooner, with less learned"));
                }
            }
            let recent = &state.log[state.log.len().saturating_sub(SHOWN_STEPS)..];
            let loss = recent.iter().map(|entry| entry.loss).sum::<f32>() / recent.len() as f32;
            bar.reach(state.progress, format!("step {}, loss {loss:.3}", trainer.steps()));
        }
        let mut probe = self.batch(state.questions, &mut rows)?.0;
        probe.truncate(1);
        trainer
            .gradients(objective, probe, plan.pass_tokens, self.seed)
            .map_err(|cause| self.failure(cause))?;
        self.save(trainer, state)
    }

    /// The first batch from `position` on that has a row, and the position after it.
    fn batch<Row>(
        &self,
        position: usize,
        rows: &mut impl FnMut(Range<usize>) -> Result<Vec<Row>>,
    ) -> Result<(Vec<Row>, usize)> {
        let size = self.recipe.run.batch_size;
        for start in (position..position + size.max(MOST_SKIPPED)).step_by(size) {
            let batch = rows(start..start + size)?;
            if !batch.is_empty() {
                return Ok((batch, start + size));
            }
        }
        Err(Error::new(
            ErrorKind::Data,
            "question after question was skipped; check that the model suits the data",
        ))
    }

    fn save(&self, trainer: &Trainer, state: &State) -> Result<()> {
        let bytes = checkpoint::write(trainer, state)?;
        let written = self.folder.record(CHECKPOINT)?.write(|out| out.write_all(&bytes));
        written.map_err(|cause| cause.between("", message!(", then run the same command with "[resume])))?;
        self.folder.record(METRICS)?.write(|out| log::write_lines(&state.log, out))?;
        self.folder.record(PLOT)?.write(|out| log::write_plot(&state.log, out))
    }

    fn failure(&self, cause: NnError) -> Error {
        let kept = if self.folder.checkpoint().is_some() { "the last good checkpoint is kept; " } else { "" };
        match cause {
            NnError::NotFinite { .. } => Error::from(cause).between("", message!(
                "; {kept}run `truespan train` on a copy of " {self.folder.unfinished(RECIPE).display()} " with a lower optimiser.learning_rate, "
                "and " [resume] " or " [overwrite]
            )),
            _ => cause.into(),
        }
    }
}

/// The first setting that was stored with another value. Settings that came later are not compared.
fn difference(key: &str, stored: &Value, now: &Value) -> Option<String> {
    match (stored, now) {
        (Value::Object(stored), Value::Object(now)) => stored.iter().find_map(|(name, value)| {
            difference(
                format!("{key}.{name}").trim_start_matches('.'),
                value,
                now.get(name).unwrap_or(&Value::Null),
            )
        }),
        _ => (stored != now).then(|| format!("{key} was {stored} and is now {now}")),
    }
}
