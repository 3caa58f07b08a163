//! What a job tells while it runs: notes, warnings and progress.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexSet;

use crate::message::Message;

/// One thing that a job tells.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// What is happening.
    Note(&'a Message),
    /// Something to know before trusting the result.
    Warning(&'a Message),
    /// A task has begun or moved on.
    Progress(&'a Progress),
    /// That task is over, done or not.
    Finished,
}

/// How far a task has come.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done.
    pub task: String,
    /// The work that is over.
    pub done: u64,
    /// All of it.
    pub total: u64,
    /// What those two count.
    pub unit: Unit,
}

/// What a task's work is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Rows, files or steps.
    Items,
    /// Bytes.
    Bytes,
    /// Parts of a whole, of which only the ratio means something.
    Parts,
}

/// The parts in a whole. With fewer, an estimate of the time left would jump about.
const WHOLE: u64 = 1 << 40;

type Listener = Arc<dyn Fn(Event<'_>) + Send + Sync>;

/// Where events go. The default tells nobody.
#[derive(Clone, Default)]
pub struct Events(Option<Listener>);

/// The distinct warnings that have passed through [`Events::recorded`].
#[derive(Clone, Default)]
pub struct Warnings(Arc<Mutex<IndexSet<Message>>>);

impl Events {
    /// Hands each event to `listener`, on whichever thread it arises.
    pub fn to(listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    /// Whether nobody listens.
    pub fn is_silent(&self) -> bool {
        self.0.is_none()
    }

    /// The same events, with each distinct warning told once and kept for the job's result.
    pub fn recorded(&self) -> (Self, Warnings) {
        let (outer, warnings) = (self.clone(), Warnings::default());
        let kept = warnings.clone();
        let listener = move |event: Event<'_>| match event {
            Event::Warning(warning) if !kept.insert(warning) => {}
            _ => outer.tell(event),
        };
        (Self::to(listener), warnings)
    }

    /// The same events, less the warnings.
    #[must_use]
    pub fn without_warnings(self) -> Self {
        Self::to(move |event| {
            if !matches!(event, Event::Warning(_)) {
                self.tell(event);
            }
        })
    }

    /// Tells what is happening.
    pub fn note(&self, message: impl Into<Message>) {
        self.tell(Event::Note(&message.into()));
    }

    /// Tells something to know before trusting the result.
    pub fn warn(&self, message: impl Into<Message>) {
        self.tell(Event::Warning(&message.into()));
    }

    /// Begins a task of `total` items.
    pub fn task(&self, task: &str, total: usize) -> Task {
        self.begin(Progress { task: task.into(), done: 0, total: total as u64, unit: Unit::Items })
    }

    /// Begins a task of `total` bytes, of which `done` are already there.
    pub fn transfer(&self, task: &str, done: u64, total: u64) -> Task {
        self.begin(Progress { task: task.into(), done, total, unit: Unit::Bytes })
    }

    /// Begins a task that is measured from 0 to 1, and stands at `share`.
    pub fn fraction(&self, task: &str, share: f64) -> Task {
        let done = (share * WHOLE as f64) as u64;
        self.begin(Progress { task: task.into(), done, total: WHOLE, unit: Unit::Parts })
    }

    fn begin(&self, progress: Progress) -> Task {
        self.tell(Event::Progress(&progress));
        Task { events: self.clone(), progress: Mutex::new(progress) }
    }

    fn tell(&self, event: Event<'_>) {
        if let Some(listener) = &self.0 {
            listener(event);
        }
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Events").field("silent", &self.is_silent()).finish()
    }
}

impl Warnings {
    /// Those so far, in order.
    pub fn list(&self) -> Vec<Message> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Keeps a warning without telling it. Gives false if it was kept already.
    pub fn insert(&self, warning: &Message) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.clone())
    }
}

/// A task that has begun. It finishes when it is dropped.
pub struct Task {
    events: Events,
    progress: Mutex<Progress>,
}

impl Task {
    /// Counts more items or bytes as done.
    pub fn advance(&self, count: usize) {
        self.update(|progress| progress.done += count as u64);
    }

    /// Moves an [`Events::fraction`] on to `share`, under a new name.
    pub fn reach(&self, share: f64, task: String) {
        self.update(|progress| (progress.done, progress.task) = ((share * WHOLE as f64) as u64, task));
    }

    fn update(&self, change: impl FnOnce(&mut Progress)) {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut progress);
        self.events.tell(Event::Progress(&progress));
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.events.tell(Event::Finished);
    }
}
