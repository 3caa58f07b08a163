//! Questions wait here, and the model takes them in batches of a number of tokens.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use tokio::sync::oneshot;
use truespan_core::reader::{Query, ReadError, Reader};

use crate::metrics::Metrics;
use crate::schema::Inputs;
use truespan_core::Result;
use truespan_model::{Answer, Model};

/// The second takes over each core as the first one's batch leaves it idle.
const WORKERS: usize = 2;

/// What the questions of one request share.
pub(crate) struct Order {
    pub model: Model,
    pub top_k: usize,
    /// Set when the client has gone.
    pub gone: Arc<AtomicBool>,
}

/// A question in the queue.
pub(crate) struct Waiting {
    pub order: Arc<Order>,
    pub inputs: Inputs,
    pub tokens: usize,
    pub reply: oneshot::Sender<Result<Vec<Answer>>>,
}

pub(crate) struct Queue {
    waiting: Mutex<VecDeque<Waiting>>,
    arrived: Condvar,
    batch_tokens: usize,
    metrics: Arc<Metrics>,
}

impl Waiting {
    pub fn query(&self) -> Query<'_> {
        Query { question: &self.inputs.question, passage: &self.inputs.context }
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
        for _ in 0..WORKERS {
            let queue = Arc::clone(&queue);
            std::thread::Builder::new().spawn(move || {
                loop {
                    // A panic fails its batch alone.
                    let _ = catch_unwind(AssertUnwindSafe(|| queue.answer(queue.next_batch())));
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

    /// The oldest question, and those after it that can be read with it. Nothing waits for a batch to fill.
    fn next_batch(&self) -> Vec<Waiting> {
        let waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let is_idle = |waiting: &mut VecDeque<Waiting>| {
            self.drop_abandoned(waiting);
            waiting.is_empty()
        };
        let mut waiting = self.arrived.wait_while(waiting, is_idle).unwrap_or_else(PoisonError::into_inner);
        let (mut batch, mut tokens, mut at) = (Vec::<Waiting>::new(), 0, 0);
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
        let outcomes = model.read(&batch.iter().map(Waiting::query).collect::<Vec<_>>(), top_k);
        for (Waiting { order, inputs, reply, .. }, outcome) in batch.into_iter().zip(outcomes) {
            match &outcome {
                Ok(_) => _ = self.metrics.answered.inc(),
                Err(ReadError::Stopped) => _ = self.metrics.dropped.inc(),
                Err(cause) => model.events().warn(format!("a question failed: {cause}")),
            }
            let answers = outcome
                .map_err(Into::into)
                .map(|reading| order.model.answers(&reading, &inputs.context, order.top_k));
            let _ = reply.send(answers);
        }
    }
}
