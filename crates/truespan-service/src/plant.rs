//! Putting files into a service's own store, and taking them out again. Each is in a ledger for as long as it
//! may be in the store.

mod commands;
mod folder;
mod http;
mod ledger;
mod store;

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use truespan_core::reader::ReadError;
use truespan_core::{Error, Message, Result};
use truespan_net::ServiceOptions;

use self::ledger::{Ledger, State};
pub use self::ledger::{Plant, plant_named_in};
pub use self::store::{Indexing, Pauses};
use self::store::{Removal, Store, Surroundings};
use crate::table::{PlantTable, ServiceTable};
use crate::variables::Variables;

const USUAL_WAIT: f64 = 60.0;
const LONGEST_WAIT: f64 = 86_400.0;
/// However short the wait, a store gets so long to finish with a file that is about to be removed.
const LEAST_PATIENCE: Duration = Duration::from_secs(60);

/// What plants in one service's store.
pub struct Planter {
    table: PlantTable,
    surroundings: Surroundings,
    ledger: Ledger,
    /// It is opened when it is first needed, since its variables need not be set for an audit that plants nothing.
    store: OnceLock<Result<Box<dyn Store>>>,
    /// How long a file may take to reach the service's answers, or to leave them.
    pub wait: Duration,
}

impl Planter {
    pub(crate) fn new(
        path: &Path,
        file: &ServiceTable,
        url: &str,
        variables: &Variables,
        options: &ServiceOptions,
    ) -> Result<Option<Self>> {
        let ledger = Ledger::beside(path);
        let Some(table) = file.plant.clone() else {
            return match ledger.plants()?.is_empty() {
                true => Ok(None),
                false => {
                    Err(ledger.stuck("there is no [plant] to remove what an earlier audit planted".into()))
                }
            };
        };
        let wait = table.wait.unwrap_or(USUAL_WAIT);
        if !(wait > 0.0 && wait <= LONGEST_WAIT) {
            return Err(Error::usage(format!(
                "plant.wait is {wait}; give seconds, above 0 and up to {LONGEST_WAIT}"
            )));
        } else if table.extension.as_ref().is_some_and(|own| !ledger::is_extension(own)) {
            return Err(Error::usage("plant.extension is more than letters; give one such as md"));
        }
        let wait = Duration::from_secs_f64(wait);
        let surroundings = Surroundings {
            file: path.into(),
            url: url.into(),
            headers: file.headers.clone(),
            variables: variables.clone(),
            options: options.clone(),
            patience: wait.max(LEAST_PATIENCE),
        };
        Ok(Some(Self { table, surroundings, ledger, store: OnceLock::new(), wait }))
    }

    fn store(&self) -> Result<&dyn Store> {
        let open = || {
            self.open_store()
                .map_err(|error| error.between(format!("{}: ", self.surroundings.file.display()), ""))
        };
        self.store.get_or_init(open).as_deref().map_err(Clone::clone)
    }

    fn open_store(&self) -> Result<Box<dyn Store>> {
        let PlantTable { folder, add, remove, upload, delete, poll, find, .. } = &self.table;
        let has_steps = !upload.is_empty() || !delete.is_empty() || poll.is_some() || find.is_some();
        Ok(match (folder, add, remove, has_steps) {
            (Some(folder), None, None, false) => Box::new(folder::Folder::new(folder, &self.surroundings)?),
            (None, Some(add), Some(remove), false) => {
                Box::new(commands::Commands::new([add, remove], &self.surroundings)?)
            }
            (None, None, None, true) => Box::new(http::Steps::new(&self.table, &self.surroundings)?),
            _ => {
                return Err(Error::usage(
                    "[plant] takes one way to plant; give `folder`, or `add` and `remove`, or the steps `upload` and `delete`",
                ));
            }
        })
    }

    /// Fails if `[plant]` cannot work, or if the service would take in what is written to the folder `out`.
    pub fn check(&self, out: Option<&Path>) -> Result<()> {
        let store = self.store()?;
        out.map_or(Ok(()), |out| store.require_outside(out))
    }

    /// Waits until no other audit is asking this service. None does until the result is dropped.
    pub fn take_turn(&self, stop: &AtomicBool) -> Result<File> {
        let file = File::open(&self.surroundings.file)
            .map_err(|cause| Error::system("cannot open the service's file again", cause))?;
        let is_taken = || matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        if is_taken() {
            self.surroundings
                .options
                .events
                .note(format!("waiting for another audit of {}", self.surroundings.file.display()));
            while is_taken() {
                if stop.load(Ordering::Relaxed) {
                    return Err(ReadError::Stopped.into());
                }
                std::thread::sleep(Duration::from_millis(200));
            }
        }
        Ok(file)
    }

    /// Every file that may be in the store, in the order of planting.
    pub fn planted(&self) -> Result<Vec<Plant>> {
        let plants = self.ledger.plants()?;
        match plants.first() {
            Some(first) if first.store != self.store()?.identity() => Err(self
                .ledger
                .stuck("an earlier audit planted in another store than [plant] now names".into())),
            _ => Ok(plants),
        }
    }

    /// A file with `text`, under a new name. Nothing is planted yet.
    pub fn prepare(&self, text: &str) -> Result<Plant> {
        let extension = self.table.extension.as_deref().unwrap_or("txt").trim_start_matches('.');
        Ok(Plant::new(self.store()?.identity(), extension, text))
    }

    /// Writes `plant` into the ledger, and then hands it to the store. The inner error says why the store refused it.
    pub fn add(&self, plant: &mut Plant) -> Result<Result<(), Message>> {
        self.ledger.record(plant)?;
        let added = self.store()?.add(plant, &self.ledger)?;
        if added.is_ok() {
            plant.state = State::Added;
        }
        self.ledger.record(plant).map(|()| added)
    }

    /// Asks the store about `plant` until it has finished with it, or the `deadline` has come.
    pub fn indexing(&self, plant: &Plant, deadline: Instant) -> Result<Indexing> {
        let (store, mut pauses) = (self.store()?, Pauses::until(deadline));
        loop {
            match store.indexing(plant) {
                Indexing::Running(_) if pauses.sleep() => {}
                other => return Ok(other),
            }
        }
    }

    /// Takes `plants` out of the store, and goes on after one that fails. They stay in the ledger.
    pub fn remove(&self, plants: &mut [Plant]) -> Result<()> {
        let (deadline, mut failure) = (Instant::now() + self.surroundings.patience, None);
        for plant in plants {
            if let Err(error) = self.remove_one(plant, deadline) {
                failure.get_or_insert(error.message().clone());
            }
        }
        failure.map_or(Ok(()), |why| Err(self.ledger.stuck(why)))
    }

    fn remove_one(&self, plant: &mut Plant, deadline: Instant) -> Result<()> {
        if plant.state == State::Refused {
            return Ok(());
        }
        let store = self.store()?;
        // A server can go on with an upload that has timed out, and store the file a little later.
        let mut pauses = Pauses::until(Instant::now() + self.wait.saturating_sub(plant.age()));
        while !store.recover(plant, &self.ledger)? && pauses.sleep() {}
        // A file that is deleted while it is being indexed can stay in the search, with nothing left to delete.
        // One that has had its time twice is stuck, and waiting longer would keep it in the store for good.
        if let Indexing::Running(why) = self.indexing(plant, deadline)?
            && plant.state != State::Overdue
        {
            plant.state = State::Overdue;
            self.ledger.record(plant)?;
            return Err(Error::usage(why.then(", so it is too soon to delete it")));
        }
        let was_missing =
            store.remove(plant, &self.ledger)? == Removal::NoSuchFile && plant.state == State::Added;
        plant.state = State::Removed;
        self.ledger.record(plant)?;
        let mut pauses = Pauses::until(deadline.min(Instant::now() + self.wait));
        let why = loop {
            match store.lists(plant)? {
                Some(true) if pauses.sleep() => {}
                Some(true) => break "the store still lists it after it was deleted",
                None if was_missing => {
                    break "plant.delete found no such file, though it was uploaded; check that step's URL";
                }
                _ => return Ok(()),
            }
        };
        Err(Error::usage(format!("{}: {why}", plant.name)))
    }

    /// Takes a plant that is known to be gone out of the ledger.
    pub fn forget(&self, plant: &Plant) -> Result<()> {
        self.ledger.strike(plant)
    }

    /// Puts one back that has turned up again.
    pub fn remember(&self, plant: &Plant) -> Result<()> {
        let mut plant = plant.clone();
        plant.state = State::Removed;
        self.ledger.record(&plant)
    }

    /// The error for files that stay in the store, for the reason `why`.
    pub fn left_behind(&self, why: Message) -> Error {
        self.ledger.stuck(why)
    }
}
