//! What the server lets in: so many questions and so many bytes, with room always left for ordinary requests.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::StatusCode;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::refusal::Refusal;
use crate::schema::Limits;

/// An ordinary body or reply is within this, and is never turned away for the sake of memory.
pub(crate) const ORDINARY_BYTES: usize = 32 << 10;
/// Larger ones that are held at once come to at most this many of the largest body.
const BODIES_HELD: usize = 8;
/// This part of the queue is kept for ordinary requests.
const KEPT_PART: usize = 8;

pub(crate) struct Admission {
    limits: Limits,
    slots: Arc<Semaphore>,
    kibibytes: Arc<Semaphore>,
    /// Only one large request is parsed or tokenised at a time.
    large_turn: Arc<Semaphore>,
}

/// A request's place in the queue and its share of memory, from before its body is read until its work has ended.
pub(crate) struct Ticket {
    _slot: OwnedSemaphorePermit,
    memory: Vec<OwnedSemaphorePermit>,
    bytes: usize,
}

/// A reply, which has its share of memory until it is sent.
struct Held {
    reply: Vec<u8>,
    _memory: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.reply
    }
}

impl Admission {
    pub fn new(limits: Limits) -> Self {
        let kibibytes =
            (limits.max_body_bytes >> 10).saturating_mul(BODIES_HELD).clamp(64 << 10, u32::MAX as usize);
        let [slots, kibibytes, large_turn] =
            [limits.max_queue, kibibytes, 1].map(|permits| Arc::new(Semaphore::new(permits)));
        Self { limits, slots, kibibytes, large_turn }
    }

    pub fn queue_depth(&self) -> usize {
        self.limits.max_queue - self.slots.available_permits()
    }

    pub fn ticket(&self) -> Result<Ticket, Refusal> {
        Ok(Ticket { _slot: self.slots(1)?, memory: Vec::new(), bytes: 0 })
    }

    pub fn slots(&self, questions: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        Arc::clone(&self.slots).try_acquire_many_owned(questions as u32).map_err(|_| self.queue_is_full())
    }

    /// For a heavy request that has its slots: fails if it has taken those that are kept for ordinary ones.
    pub fn leave_room(&self) -> Result<(), Refusal> {
        let Limits { max_queue, max_batch_size, .. } = self.limits;
        let kept = (max_queue / KEPT_PART).min(max_queue - max_batch_size);
        if self.slots.available_permits() < kept { Err(self.queue_is_full()) } else { Ok(()) }
    }

    /// Counts `bytes` more of a request's body.
    pub fn take_in(&self, ticket: &mut Ticket, bytes: usize) -> Result<(), Refusal> {
        let before = ticket.bytes.max(ORDINARY_BYTES) >> 10;
        ticket.bytes += bytes;
        if let more @ 1.. = (ticket.bytes >> 10).saturating_sub(before) {
            self.leave_room()?;
            ticket.memory.push(self.memory(more)?);
        }
        Ok(())
    }

    pub fn send_out(&self, reply: Vec<u8>) -> Result<Bytes, Refusal> {
        let memory = self.memory(reply.len().saturating_sub(ORDINARY_BYTES) >> 10)?;
        Ok(Bytes::from_owner(Held { reply, _memory: memory }))
    }

    /// Runs `work` off the thread that answers `/health`. The ticket is kept until it ends, client or no client.
    pub async fn aside<T: Send + 'static>(
        &self,
        ticket: &Arc<Ticket>,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let mut turn = None;
        if ticket.bytes > ORDINARY_BYTES {
            turn = Some(Arc::clone(&self.large_turn).acquire_owned().await.map_err(Refusal::broken)?);
        }
        let held = (Arc::clone(ticket), turn);
        tokio::task::spawn_blocking(move || (work(), held).0).await.map_err(Refusal::broken)?
    }

    fn memory(&self, kibibytes: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        Arc::clone(&self.kibibytes).try_acquire_many_owned(kibibytes.try_into().unwrap_or(u32::MAX)).map_err(
            |_| {
                Refusal::new(
                    StatusCode::TOO_MANY_REQUESTS,
                    "the server holds too many large requests and replies; try again later",
                )
            },
        )
    }

    fn queue_is_full(&self) -> Refusal {
        let why = format!("the queue of {} questions is full; try again later", self.limits.max_queue);
        Refusal::new(StatusCode::TOO_MANY_REQUESTS, why)
    }
}
