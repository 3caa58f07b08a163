//! Questions wait here, and the model takes them in batches of a number of tokens.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use tokio::sync::oneshot;
use truespan_core::reader::{Outcome, Query, ReadError, Reader, Reading};

use crate::metrics::Metrics;
use truespan_core::{Error, Result};
use truespan_documents::Retrieved;
use truespan_model::{Answer, Model};

/// A question of more tokens takes many seconds.
const LONG_TOKENS: usize = 4096;

/// Which waiting question a worker takes. There is one of each, and either takes over each core as
/// the other's batch leaves it idle.
#[derive(Clone, Copy)]
enum Worker {
    /// The oldest, so that none waits for ever.
    InTurn,
    /// One from the lightest request, and never a long passage, so that no ordinary request waits for one.
    Express,
}

impl Worker {
    fn choose(self, waiting: &VecDeque<Waiting>) -> Option<usize> {
        let mut questions = waiting.iter().enumerate();
        let chosen = match self {
            Self::InTurn => questions.next(),
            Self::Express => questions
                .filter(|(_, question)| question.tokens <= LONG_TOKENS)
                .min_by_key(|(_, question)| question.request_tokens),
        };
        chosen.map(|(at, _)| at)
    }
}

/// What the questions of one request share.
pub(crate) struct Order {
    pub model: Model,
    pub top_k: usize,
    /// Set when the client has gone.
    pub gone: Arc<AtomicBool>,
    /// How much more text its answers can have.
    pub reply_bytes_left: AtomicUsize,
}

/// A question and what is read for it.
pub(crate) struct Asked {
    pub question: String,
    pub passage: Arc<str>,
    /// Set if the passage is what a search found.
    pub retrieved: Option<Arc<Retrieved>>,
}

/// A question in the queue.
pub(crate) struct Waiting {
    pub order: Arc<Order>,
    pub asked: Asked,
    pub tokens: usize,
    /// Those of all the questions of its request.
    pub request_tokens: usize,
    pub reply: oneshot::Sender<Result<Vec<Answer>>>,
}

pub(crate) struct Queue {
    waiting: Mutex<VecDeque<Waiting>>,
    arrived: Condvar,
    batch_tokens: usize,
    metrics: Arc<Metrics>,
}

impl Order {
    /// The size of the answers is known from their spans, before any is copied.
    fn answers(&self, reading: &Reading, passage: &str) -> Result<Vec<Answer>> {
        let bytes: usize =
            reading.candidates.iter().take(self.top_k).map(|candidate| candidate.span.range().len()).sum();
        let taken = self
            .reply_bytes_left
            .try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes));
        if taken.is_err() {
            return Err(Error::usage(
                "the answers together are larger than a body may be; lower top_k, or raise --max-body-mib",
            ));
        }
        Ok(self.model.answers(reading, passage, self.top_k))
    }
}

impl Waiting {
    pub fn query(&self) -> Query<'_> {
        Query { question: &self.asked.question, passage: &self.asked.passage }
    }

    /// What the model is asked for it.
    fn queries(&self) -> Vec<Query<'_>> {
        match &self.asked.retrieved {
            Some(retrieved) => retrieved.queries(&self.order.model, &self.asked.question),
            None => vec![self.query()],
        }
    }

    fn reads_like(&self, other: &Self) -> bool {
        let settings = |model: &Model| {
            (model.description().windows, model.options().align_to_words, model.options().guard)
        };
        settings(&self.order.model) == settings(&other.order.model)
    }
}

impl Queue {
    /// Its workers last as long as the process.
    pub fn start(batch_tokens: usize, metrics: Arc<Metrics>) -> std::io::Result<Arc<Self>> {
        let queue =
            Arc::new(Self { waiting: Mutex::default(), arrived: Condvar::new(), batch_tokens, metrics });
        for worker in [Worker::InTurn, Worker::Express] {
            let queue = Arc::clone(&queue);
            std::thread::Builder::new().spawn(move || {
                loop {
                    // A panic fails its batch alone.
                    let _ = catch_unwind(AssertUnwindSafe(|| queue.answer(queue.next_batch(worker))));
                }
            })?;
        }
        Ok(queue)
    }

    pub fn push(&self, questions: Vec<Waiting>) {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        self.drop_abandoned(&mut waiting);
        waiting.extend(questions);
        self.arrived.notify_all();
    }

    fn drop_abandoned(&self, waiting: &mut VecDeque<Waiting>) {
        let before = waiting.len();
        waiting.retain(|question| !question.order.gone.load(Ordering::Relaxed));
        self.metrics.dropped.inc_by((before - waiting.len()) as u64);
    }

    /// The worker's next question, and those that can be read with it. Nothing waits for a batch to fill.
    fn next_batch(&self, worker: Worker) -> Vec<Waiting> {
        let waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let is_idle = |waiting: &mut VecDeque<Waiting>| {
            self.drop_abandoned(waiting);
            worker.choose(waiting).is_none()
        };
        let mut waiting = self.arrived.wait_while(waiting, is_idle).unwrap_or_else(PoisonError::into_inner);
        let mut batch = Vec::from_iter(worker.choose(&waiting).and_then(|at| waiting.remove(at)));
        let (mut tokens, mut at) = (batch.iter().map(|first| first.tokens).sum::<usize>(), 0);
        while let Some(question) = waiting.get(at) {
            if batch.first().is_none_or(|first| {
                first.reads_like(question) && tokens + question.tokens <= self.batch_tokens
            }) {
                tokens += question.tokens;
                batch.extend(waiting.remove(at));
            } else {
                at += 1;
            }
        }
        self.metrics.batch_tokens.observe(tokens as f64);
        batch
    }

    fn answer(&self, batch: Vec<Waiting>) {
        let first = Arc::clone(&batch[0].order);
        // A long passage is a batch of its own, and stops midway if its client goes.
        let mut options = first.model.options().clone();
        if batch.iter().all(|question| Arc::ptr_eq(&question.order, &first)) {
            options.stop = Arc::clone(&first.gone);
        }
        let Ok(model) = first.model.adjusted(&options).map(|model| model.with_guard(options.guard)) else {
            return;
        };
        let top_k = batch.iter().map(|question| question.order.top_k).max().unwrap_or(1);
        let outcomes = read(&model, &batch, top_k);
        for (Waiting { order, asked, reply, .. }, outcome) in batch.into_iter().zip(outcomes) {
            match &outcome {
                Ok(_) => _ = self.metrics.answered.inc(),
                Err(ReadError::Stopped) => _ = self.metrics.dropped.inc(),
                Err(cause) => model.events().warn(format!("a question failed: {cause}")),
            }
            let answers =
                outcome.map_err(Into::into).and_then(|reading| order.answers(&reading, &asked.passage));
            let _ = reply.send(answers);
        }
    }
}

/// One outcome for each question, from one pass over all that they read.
fn read(model: &Model, batch: &[Waiting], top_k: usize) -> Vec<Outcome> {
    let has_search = batch.iter().any(|question| question.asked.retrieved.is_some());
    let queries: Vec<Vec<Query<'_>>> = batch.iter().map(Waiting::queries).collect();
    let depth = if has_search { Retrieved::depth(top_k) } else { top_k };
    let (mut parts, mut outcomes) = (model.read(&queries.concat(), depth).into_iter(), Vec::new());
    for (question, queries) in batch.iter().zip(&queries) {
        let own = parts.by_ref().take(queries.len());
        match &question.asked.retrieved {
            Some(retrieved) => outcomes.push(retrieved.reading(model, own)),
            None => outcomes.extend(own),
        }
    }
    outcomes
}
