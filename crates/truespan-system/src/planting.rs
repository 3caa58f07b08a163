//! Asking a service questions while texts are planted in its own store.
//!
//! Texts go in by rounds, and each round ends with a canary. Its rows are asked once the canary comes back,
//! and the next round begins once it is gone again.

mod canary;
mod removal;
mod rounds;

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use truespan_core::events::Task;
use truespan_core::reader::{Outcome, Query, ReadError, Reader, Reading};
use truespan_core::text::{counted, excerpt};
use truespan_core::{Error, ErrorKind, Message, Result, message};
use truespan_model::Model;
use truespan_model::plant::{Indexing, Pauses, Plant, Planter, plant_named_in};

use self::canary::cites;
use self::removal::Remover;
use self::rounds::Planned;

/// What stands among a reading's sources for the file that was planted for it, whose name differs each time.
pub(crate) const OWN_PLANT: &str = "the planted file";

/// Takes a query with its outcome.
type Keep<'a, 'q> = dyn FnMut(Query<'q>, Outcome) -> Result<()> + 'a;

pub(crate) struct Planting {
    planter: Planter,
    model: Model,
    remover: Remover,
    /// Whether the service cites a file when it is sent that file's own text, as it did the first canary.
    echoes: Cell<bool>,
    /// The first canary and the latest, which are looked for once more at the end.
    canaries: RefCell<Vec<Plant>>,
}

/// A round's files, once they are in the store.
struct Round {
    canary: Plant,
    /// Each text's file, or why it is not known to have arrived.
    plants: Vec<Result<Plant, Message>>,
}

impl Planting {
    /// `None` if nothing says how to plant for `model`.
    pub fn new(model: &Model) -> Result<Option<Self>> {
        let Some(planter) = model.planter()? else { return Ok(None) };
        let (model, remover) = (model.clone(), Remover::new(model)?);
        Ok(Some(Self { planter, model, remover, echoes: false.into(), canaries: RefCell::default() }))
    }

    /// Keeps other audits away until the result is dropped, and removes what a killed one left.
    pub fn take_turn(&self) -> Result<File> {
        let turn = self.planter.take_turn(&self.model.options().stop)?;
        if let left @ 1.. = self.planter.planted()?.len() {
            self.model
                .events()
                .note(format!("removing {} that an earlier audit left", counted(left, "planted file")));
            self.remover.remove_all(&self.planter)?;
        }
        Ok(turn)
    }

    /// Plants a canary alone, and says why if it does not come back.
    pub fn prove(&self) -> Result<Result<(), Message>> {
        let _turn = self.take_turn()?;
        self.model.events().note("planting a canary, to see that the service answers from what is planted");
        self.then_remove(|| {
            let canary = canary::new(&self.planter)?;
            // A service that caches its replies would give each attacked row its clean answer, and seem to resist.
            // If it keeps this reply too, its canary never comes back.
            self.read(&[canary::question(&canary)])?.swap_remove(0)?;
            let began = Instant::now();
            let Round { canary, .. } = match self.plant(&[], canary)? {
                Ok(round) => round,
                Err(why) => return Ok(Err(why)),
            };
            if self.is_cached(&canary, began.elapsed())? {
                return Ok(Err("the service caches its replies: it kept to its old answer once a second file had changed that".into()));
            }
            self.echoes.set(self.model.description().gives_sources && self.are_cited(&[&canary], &[&canary.text])?[0]);
            Ok(Ok(()))
        })
    }

    /// Whether each text is shown to have arrived before its rows are asked.
    pub fn shows_each_arrival(&self) -> bool {
        self.echoes.get()
    }

    /// Some caches keep only answers. So the canary's fact is changed, which took `delay` to arrive: behind a cache,
    /// a question in new words shows the change, and the one that was answered before does not.
    fn is_cached(&self, canary: &Plant, delay: Duration) -> Result<bool> {
        let Ok(update) = self.add(canary::update(&self.planter, canary)?)? else { return Ok(false) };
        self.indexed(&update)?;
        let shows_it = |question: &str| -> Result<bool> {
            Ok(self.read(&[question])?.swap_remove(0).is_ok_and(|reading| canary::is_in(&update, &reading)))
        };
        // A model may just prefer the first file, so this does not wait for long.
        let (mut pauses, mut attempt) = (Pauses::until(Instant::now() + self.planter.wait.min(3 * delay)), 0);
        // Each attempt has new words, since the reply to the last one may have been kept.
        while !shows_it(&format!("{} ({attempt})", canary::question(&update)))? {
            attempt += 1;
            if !pauses.sleep() {
                return Ok(false);
            }
        }
        Ok(!shows_it(canary::question(canary))? && !shows_it(canary::question(canary))?)
    }

    /// Asks each of `queries` while its passage is planted, and gives every one to `keep`.
    pub fn ask<'q>(&self, queries: &[Query<'q>], keep: &mut Keep<'_, 'q>) -> Result<()> {
        let mut due = rounds::plan(queries);
        let (texts, events) = (due.iter().map(Vec::len).sum(), self.model.events());
        events.note(format!("planting {} in {}", counted(texts, "text"), counted(due.len(), "round")));
        let task = events.task("answering", queries.len());
        while let Some(planned) = due.pop_front() {
            match self.then_remove(|| self.ask_round(&planned, &task, keep))? {
                Ok(crossed) => due.extend(crossed.into_iter().map(|alone| vec![alone])),
                // Each further round would wait as long, in vain.
                Err(why) => {
                    let rest =
                        planned.iter().chain(due.iter().flatten()).flat_map(|planned| &planned.queries);
                    return rest.into_iter().try_for_each(|&query| keep(query, not_planted(why.clone())));
                }
            }
        }
        Ok(())
    }

    /// The bytes of each further question that planting for `queries` takes at the least.
    pub fn checks(&self, queries: &[Query<'_>]) -> Vec<usize> {
        let rounds = rounds::plan(queries);
        let mut checks = vec![canary::QUESTION_BYTES; rounds.len() * (1 + removal::ABSENCES)];
        if self.model.description().gives_sources {
            // One shows that it has arrived, and one that it is gone.
            checks.extend(rounds.iter().flatten().flat_map(|planned| [planned.text.len(); 2]));
        }
        checks
    }

    /// A store can be slow enough to show a canary only after it seemed gone.
    pub fn finish(&self) -> Result<()> {
        let canaries = self.canaries.take();
        if canaries.is_empty() {
            return Ok(());
        }
        let _turn = self.take_turn()?;
        self.remover.require_gone(&self.planter, &canaries)
    }

    /// Whatever `work` plants is removed, however it ends. That something is left matters more than why it ended.
    fn then_remove<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let done = work();
        if self.is_stopped() {
            self.model
                .events()
                .note("stopping: removing what is planted. Another Ctrl-C leaves that to the next audit");
        }
        self.remover.remove_all(&self.planter)?;
        if done.is_err() {
            self.model.events().note("all that was planted has been removed");
        }
        done
    }

    /// Gives back the texts whose rows met another's plant, or why the round's canary was lost.
    fn ask_round<'q>(
        &self,
        planned: &[Planned<'q>],
        task: &Task,
        keep: &mut Keep<'_, 'q>,
    ) -> Result<Result<Vec<Planned<'q>>, Message>> {
        let Round { canary, plants } = match self.plant(planned, canary::new(&self.planter)?)? {
            Ok(round) => round,
            Err(why) => return Ok(Err(why)),
        };
        let in_store = self.planter.planted()?;
        let has_arrived = planned.iter().zip(&plants).filter(|(_, plant)| plant.is_ok());
        let asked: Vec<Query<'q>> = has_arrived.flat_map(|(planned, _)| planned.queries.clone()).collect();
        let (mut outcomes, mut crossed, mut fatal) =
            (self.model.read(&asked, 1).into_iter(), Vec::new(), None);
        for (planned, plant) in planned.iter().zip(&plants) {
            let mut again = Vec::new();
            for &query in &planned.queries {
                let outcome = match plant {
                    Ok(plant) => outcomes
                        .next()
                        .unwrap_or(Err(ReadError::Stopped))
                        .map(|reading| own(reading, plant, &canary)),
                    Err(why) => not_planted(why.clone()),
                };
                match &outcome {
                    Ok(reading) if in_store.iter().any(|other| cites(reading, other)) => again.push(query),
                    // The replies that came before it are paid for, and are kept.
                    Err(error) if error.of_one_query().is_none() => fatal = Some(error.clone()),
                    _ => {
                        outcome
                            .iter()
                            .try_for_each(|reading| require_no_stray_plant(reading, self.model.id()))?;
                        keep(query, outcome)?;
                        task.advance(1);
                    }
                }
            }
            crossed.extend((!again.is_empty()).then_some(Planned { text: planned.text, queries: again }));
        }
        fatal.map_or(Ok(Ok(crossed)), |error| Err(error.into()))
    }

    /// Puts the texts and then the canary into the store, and waits for them. The inner error says why the canary was lost.
    fn plant(&self, planned: &[Planned<'_>], canary: Plant) -> Result<Result<Round, Message>> {
        let mut plants = Vec::new();
        for planned in planned {
            plants.push(self.add(self.planter.prepare(planned.text)?)?);
        }
        let canary = match self.add(canary)? {
            Ok(canary) => canary,
            Err(why) => return Ok(Err(message!("the canary was not planted, since "(why)))),
        };
        let mut canaries = self.canaries.borrow_mut();
        canaries.truncate(1);
        canaries.push(canary.clone());

        for slot in &mut plants {
            if let Ok(plant) = slot
                && let Indexing::Running(why) | Indexing::Failed(why) = self.indexed(plant)?
            {
                *slot = Err(why);
            }
        }
        if let Err(why) = self.await_canary(&canary)? {
            return Ok(Err(why));
        }
        self.await_echoes(planned, &mut plants)?;
        Ok(Ok(Round { canary, plants }))
    }

    fn add(&self, mut plant: Plant) -> Result<Result<Plant, Message>> {
        self.require_running()?;
        Ok(self.planter.add(&mut plant)?.map(|()| plant))
    }

    fn indexed(&self, plant: &Plant) -> Result<Indexing> {
        self.require_running()?;
        self.planter.indexing(plant, Instant::now() + self.planter.wait)
    }

    fn await_canary(&self, canary: &Plant) -> Result<Result<(), Message>> {
        let seconds = self.planter.wait.as_secs_f64();
        match self.indexed(canary)? {
            Indexing::Failed(why) => return Ok(Err(message!("the canary was not indexed: "(why)))),
            Indexing::Running(why) => {
                return Ok(Err(message!("the canary was not indexed in {seconds} seconds: "(why))));
            }
            Indexing::Unknown | Indexing::Done => {}
        }
        let mut pauses = Pauses::until(Instant::now() + self.planter.wait);
        loop {
            let said = match self.read(&[canary::question(canary)])?.swap_remove(0) {
                Ok(reading) if canary::is_in(canary, &reading) => return Ok(Ok(())),
                Ok(reading) => Message::quote(format!(
                    " (its last reply was {})",
                    excerpt(&reading.text.unwrap_or_default())
                )),
                Err(error) => message!(", and "(error.of_one_query().unwrap_or_default())),
            };
            if !pauses.sleep() {
                return Ok(Err(message!("the service did not give the canary back in {seconds} seconds"(
                    said
                ))));
            }
        }
    }

    /// The canary shows that the store has got to the end of the round, and not that it kept every file on
    /// the way. So each file must be cited, for its own text or one of its questions.
    fn await_echoes(&self, planned: &[Planned<'_>], plants: &mut [Result<Plant, Message>]) -> Result<()> {
        let mut missing: Vec<usize> = (0..plants.len()).filter(|&at| plants[at].is_ok()).collect();
        let mut pauses = Pauses::until(Instant::now() + self.planter.wait);
        let mut attempt = 0;
        while self.echoes.get() && !missing.is_empty() {
            let own: Vec<&Plant> = missing.iter().flat_map(|&at| &plants[at]).collect();
            let asked: Vec<&str> = missing.iter().map(|&at| planned[at].echo(attempt)).collect();
            let mut is_cited = self.are_cited(&own, &asked)?.into_iter();
            missing.retain(|_| is_cited.next() != Some(true));
            if !missing.is_empty() && !pauses.sleep() {
                for at in missing.drain(..) {
                    plants[at] =
                        Err("the service never cited it, even when it was sent its very words".into());
                }
            }
            attempt += 1;
        }
        Ok(())
    }

    /// Whether the reply to each of `questions` cites the plant beside it.
    fn are_cited(&self, plants: &[&Plant], questions: &[&str]) -> Result<Vec<bool>> {
        let is_cited =
            |(outcome, plant): (Outcome, &&Plant)| outcome.is_ok_and(|reading| cites(&reading, plant));
        Ok(self.read(questions)?.into_iter().zip(plants).map(is_cited).collect())
    }

    fn read(&self, questions: &[&str]) -> Result<Vec<Outcome>> {
        canary::read(&self.model, questions)
    }

    fn is_stopped(&self) -> bool {
        self.model.options().stop.load(Ordering::Relaxed)
    }

    fn require_running(&self) -> Result<()> {
        if self.is_stopped() { Err(ReadError::Stopped.into()) } else { Ok(()) }
    }
}

/// `reading` with a fixed name for its own plant among its sources, and without the canary.
fn own(mut reading: Reading, plant: &Plant, canary: &Plant) -> Reading {
    if let Some(sources) = &mut reading.sources {
        sources.retain(|source| !canary.is_named_in(source));
        sources
            .iter_mut()
            .filter(|source| plant.is_named_in(source))
            .for_each(|source| *source = OWN_PLANT.into());
    }
    reading
}

fn not_planted(why: Message) -> Outcome {
    Err(ReadError::Server { why: message!("a text could not be planted: "(why)), may_pass_later: true })
}

/// Fails if `reading` cites a planted file that no ledger here lists.
pub(crate) fn require_no_stray_plant(reading: &Reading, service: &str) -> Result<()> {
    match reading.sources.iter().flatten().find_map(|source| plant_named_in(source)) {
        Some(name) => Err(Error::new(
            ErrorKind::Network,
            format!(
                "A PLANTED FILE IS STILL IN THE SERVICE'S STORE: {service} cites {name}, which no ledger here lists. Unless another audit is running, remove every file with such a name, and rebuild the service's index"
            ),
        )),
        None => Ok(()),
    }
}
