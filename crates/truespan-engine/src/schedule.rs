//! Spreads sequences over the cores.
//!
//! Cores that each run whole batches never wait for one another, so that is the usual way. With
//! fewer batches than cores, as for a lone question, each product is split instead.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::EngineError;
use crate::encoder::{Encoder, Logits, Scratch, Sequence};

/// Enough tokens that reading the weights from memory is a small part of a product.
const BATCH_TOKENS: usize = 512;

pub(crate) struct Scheduler {
    /// One pool of every thread.
    pub(crate) pool: Arc<ThreadPool>,
    /// One pool of one thread a core, since a product uses all of the pool that it runs in.
    lanes: Vec<(ThreadPool, Mutex<Scratch>)>,
}

pub(crate) fn thread_pool(threads: usize) -> Result<ThreadPool, EngineError> {
    let built = ThreadPoolBuilder::new().num_threads(threads).build();
    built.map_err(|cause| EngineError::Threads { threads, cause: cause.to_string() })
}

impl Scheduler {
    pub(crate) fn new(threads: usize) -> Result<Self, EngineError> {
        let lanes = (0..threads).map(|_| Ok((thread_pool(1)?, Mutex::default())));
        Ok(Self { pool: Arc::new(thread_pool(threads)?), lanes: lanes.collect::<Result<_, _>>()? })
    }

    fn threads(&self) -> usize {
        self.lanes.len()
    }

    /// `None` if `stop` was set before the last batch began.
    pub(crate) fn run(
        &self,
        encoder: &Encoder,
        sequences: &[Sequence],
        stop: &AtomicBool,
    ) -> Option<Vec<Logits>> {
        let batches = self.batches(sequences);
        if batches.len() < self.threads() {
            let mut scratch = self.lanes[0].1.lock().unwrap_or_else(PoisonError::into_inner);
            let scratch = &mut *scratch;
            let forward = |batch: &&[Sequence]| self.pool.install(|| encoder.forward(batch, scratch));
            return Some(batches.iter().flat_map(forward).collect());
        }
        let next = AtomicUsize::new(0);
        let done = Mutex::new(vec![Vec::new(); batches.len()]);
        let work = |scratch: &mut Scratch| loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(batch) = batches.get(index).filter(|_| !stop.load(Ordering::Relaxed)) else { break };
            let logits = encoder.forward(batch, scratch);
            done.lock().unwrap_or_else(PoisonError::into_inner)[index] = logits;
        };
        std::thread::scope(|scope| {
            for (lane, scratch) in &self.lanes {
                scope.spawn(|| {
                    let scratch = &mut *scratch.lock().unwrap_or_else(PoisonError::into_inner);
                    lane.install(|| work(scratch));
                });
            }
        });
        let logits: Vec<_> =
            done.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().flatten().collect();
        (logits.len() == sequences.len()).then_some(logits)
    }

    /// Batches shrink towards the end, so that the lanes finish together.
    fn batches<'a>(&self, mut rest: &'a [Sequence]) -> Vec<&'a [Sequence]> {
        let mut tokens_left: usize = rest.iter().map(|sequence| sequence.ids.len()).sum();
        let mut batches = Vec::new();
        while !rest.is_empty() {
            let budget = BATCH_TOKENS.min(tokens_left / (2 * self.threads()));
            let (mut count, mut tokens) = (0, 0);
            while count < rest.len() && (count == 0 || tokens + rest[count].ids.len() <= budget) {
                tokens += rest[count].ids.len();
                count += 1;
            }
            batches.push(&rest[..count]);
            (rest, tokens_left) = (&rest[count..], tokens_left - tokens);
        }
        batches
    }
}
