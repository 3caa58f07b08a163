//! When the next request to a service may go, and whether it may go at all.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use truespan_core::reader::ReadError;
use truespan_core::text::counted;
use truespan_core::{Error, ErrorKind, message};

/// How often a waiting request looks whether it is still wanted.
const GLANCE: Duration = Duration::from_secs(1);

pub(crate) struct Pace {
    /// A pause holds back every request, and not only the one that was refused.
    not_before: Mutex<Instant>,
    /// Since when every request has been refused for its rate.
    limited_since: Mutex<Option<Instant>>,
    gap: Duration,
    most_requests: Option<usize>,
    sent: AtomicUsize,
}

impl Pace {
    pub fn new(requests_a_minute: Option<f64>, most_requests: Option<usize>) -> Self {
        let gap = requests_a_minute.and_then(|rate| Duration::try_from_secs_f64(60.0 / rate).ok());
        Self {
            not_before: Mutex::new(Instant::now()),
            limited_since: Mutex::new(None),
            gap: gap.unwrap_or_default(),
            most_requests,
            sent: 0.into(),
        }
    }

    fn not_before(&self) -> MutexGuard<'_, Instant> {
        self.not_before.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns when one request may be sent to the service `name`.
    pub fn wait_for_turn(&self, name: &str, stop: &AtomicBool) -> Result<(), ReadError> {
        let number = self.sent.fetch_add(1, Ordering::Relaxed);
        if let Some(most) = self.most_requests.filter(|&most| number >= most) {
            let why = message!(
                "{name} has had " {counted(most, "request")} ", the most that " [max_requests] " allows; "
                "run again to go on from any replies that are stored, or raise it"
            );
            return Err(ReadError::Fatal(Error::new(ErrorKind::Network, why)));
        }
        while !stop.load(Ordering::Relaxed) {
            let (mut not_before, now) = (self.not_before(), Instant::now());
            if *not_before <= now {
                *not_before = now + self.gap;
                return Ok(());
            }
            let wait = *not_before - now;
            drop(not_before);
            std::thread::sleep(wait.min(GLANCE));
        }
        Err(ReadError::Stopped)
    }

    /// Notes a refusal for the rate, and gives how long no request has got through.
    pub fn limited_for(&self) -> Duration {
        self.limited_since
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get_or_insert_with(Instant::now)
            .elapsed()
    }

    /// Notes that a request got through.
    pub fn end_limit(&self) {
        *self.limited_since.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// Holds back every request, and tells whether that is news.
    pub fn pause(&self, time: Duration) -> bool {
        let (mut not_before, now) = (self.not_before(), Instant::now());
        let was_running = *not_before <= now + self.gap;
        *not_before = (*not_before).max(now + time);
        was_running
    }
}
