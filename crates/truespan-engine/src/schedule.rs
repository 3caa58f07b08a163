//! Spreads sequences over the cores.
//!
//! Cores that each run whole batches never wait for one another, so that is the usual way. With
//! fewer batches than cores, as for a lone question, each product is split instead.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};
use truespan_core::reader::ReadError;

use crate::encoder::{Encoder, Scratch};
use crate::head::Head;
use crate::{EngineError, Sequence};

/// Enough tokens that reading the weights from memory is a small part of a product.
const BATCH_TOKENS: usize = 512;

pub(crate) struct Scheduler {
    /// One pool of every thread.
    pub(crate) pool: Arc<ThreadPool>,
    /// One pool of one thread a core, since a product uses all of the pool that it runs in.
    lanes: Vec<ThreadPool>,
    /// Buffers that no call is using. A call takes its own, so that a short one need not wait for a long one.
    spare: Mutex<Vec<Scratch>>,
}

pub(crate) fn thread_pool(threads: usize) -> Result<ThreadPool, EngineError> {
    let built = ThreadPoolBuilder::new().num_threads(threads).build();
    built.map_err(|cause| EngineError::Threads { threads, cause })
}

impl Scheduler {
    pub(crate) fn new(threads: usize) -> Result<Self, EngineError> {
        let lanes = (0..threads).map(|_| thread_pool(1));
        Ok(Self {
            pool: Arc::new(thread_pool(threads)?),
            lanes: lanes.collect::<Result<_, _>>()?,
            spare: Mutex::default(),
        })
    }

    fn threads(&self) -> usize {
        self.lanes.len()
    }

    /// Gives up once `stop` is set.
    pub(crate) fn run<H: Head>(
        &self,
        encoder: &Encoder,
        head: &H,
        sequences: &[Sequence],
        stop: &AtomicBool,
    ) -> Result<Vec<H::Output>, ReadError> {
        let pass = |batch: &[Sequence], scratch: &mut Scratch| {
            let (states, spare) =
                encoder.encode(batch, scratch).map_err(|cause| ReadError::Fatal(cause.into()))?;
            Ok(head.apply(batch, states, spare))
        };
        let batches = self.batches(sequences);
        let done = Mutex::new(vec![Err(ReadError::Stopped); batches.len()]);
        let next = AtomicUsize::new(0);
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |pool: &ThreadPool| {
            let mut scratch = spare().pop().unwrap_or_default();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(batch) = batches.get(index).filter(|_| !stop.load(Ordering::Relaxed)) else { break };
                // Between two batches, the pool takes another call's.
                let outputs = pool.install(|| pass(batch, &mut scratch));
                done.lock().unwrap_or_else(PoisonError::into_inner)[index] = outputs;
            }
            spare().push(scratch);
        };
        if batches.len() < self.threads() {
            work(&self.pool);
        } else {
            std::thread::scope(|scope| {
                for lane in &self.lanes {
                    scope.spawn(|| work(lane));
                }
            });
        }
        let mut outputs = Vec::with_capacity(sequences.len());
        for batch in done.into_inner().unwrap_or_else(PoisonError::into_inner) {
            outputs.extend(batch?);
        }
        Ok(outputs)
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
