//! What each way of planting must do.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use truespan_core::{Message, Result};
use truespan_net::ServiceOptions;

use super::ledger::{Ledger, Plant};
use crate::table::Headers;
use crate::variables::Variables;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// What a store takes from outside `[plant]`.
pub(super) struct Surroundings {
    /// The service's file. Paths in it are from its folder.
    pub file: PathBuf,
    /// Where questions go, and with which headers.
    pub url: String,
    pub headers: Headers,
    pub variables: Variables,
    pub options: ServiceOptions,
    /// How long one step may take.
    pub patience: Duration,
}

pub(super) trait Store: Send + Sync {
    /// Tells it from another store, and holds no secret.
    fn identity(&self) -> String;

    /// Hands `plant` over, and records each id as it comes. The inner error says why the store did not take it.
    fn add(&self, plant: &mut Plant, ledger: &Ledger) -> Result<Result<(), Message>>;

    /// Takes `plant` out.
    fn remove(&self, plant: &Plant, ledger: &Ledger) -> Result<Removal>;

    /// What the store says of `plant` now.
    fn indexing(&self, _plant: &Plant) -> Indexing {
        Indexing::Unknown
    }

    /// Looks up the ids of a plant whose upload got no reply. It gives false while the store has no such file.
    fn recover(&self, _plant: &mut Plant, _ledger: &Ledger) -> Result<bool> {
        Ok(true)
    }

    /// Whether the store's own list has `plant`, if it has such a list.
    fn lists(&self, _plant: &Plant) -> Result<Option<bool>> {
        Ok(None)
    }

    /// Fails if the service would take in what is written at `path`.
    fn require_outside(&self, _path: &Path) -> Result<()> {
        Ok(())
    }
}

/// What a store said when it was told to remove a file.
#[derive(PartialEq, Eq)]
pub(super) enum Removal {
    Done,
    NoSuchFile,
}

/// How far a store is with a planted file.
pub enum Indexing {
    /// It does not tell.
    Unknown,
    /// It is not finished, in these words.
    Running(Message),
    /// It has indexed the file.
    Done,
    /// It has given up, in these words.
    Failed(Message),
}

/// The pauses between looks at something that takes its time. Each is half as long again as the last.
pub struct Pauses {
    deadline: Instant,
    next: Duration,
}

impl Pauses {
    /// The last one ends at `deadline`.
    pub fn until(deadline: Instant) -> Self {
        Self { deadline, next: FIRST_PAUSE }
    }

    /// Makes the next pause, and tells whether there was time for one.
    pub fn sleep(&mut self) -> bool {
        let left = self.deadline.saturating_duration_since(Instant::now());
        std::thread::sleep(self.next.min(left));
        self.next = self.next.mul_f64(1.5).min(LONGEST_PAUSE);
        !left.is_zero()
    }
}
