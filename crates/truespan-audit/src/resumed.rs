//! What stands behind a URL can be replaced between two runs. Before a verdict rests on the replies of an
//! earlier run, some of them are asked again.

use truespan_core::Result;
use truespan_core::text::counted;
use truespan_judge::Judgement;
use truespan_system::{Ask, System};

use crate::asking::Examiner;
use crate::measured::SetTrials;
use crate::question::shuffled;
use crate::trial::{Role, Row, Trial};

/// A change in a tenth of the questions shows in so many of them 998 times in 1,000.
const MOST_QUESTIONS: usize = 60;
/// Of fewer stored questions, one in this many is asked.
const ONE_IN: usize = 3;
/// A row that was right and now is not is asked so many more times, to tell a change from chance.
const CONFIRMATIONS: usize = 3;
/// Chance makes as many rows better as worse. A gap of so many standard errors is no chance.
const CLEAR_GAP: f64 = 2.2;

/// The rows to ask again, out of those that are `stored`. They take at most half of a run's requests, so
/// that a bounded run can always get to its end.
pub(crate) fn sample<T>(stored: impl ExactSizeIterator<Item = Vec<T>>, system: &dyn System) -> Vec<T> {
    let questions = stored.len().div_ceil(ONE_IN).min(MOST_QUESTIONS);
    let most_rows = system.model().options().max_requests.map_or(usize::MAX, |most| most.div_ceil(2));
    stored.take(questions).flatten().take(most_rows).collect()
}

/// Whether the system no longer answers as the stored replies say.
pub(crate) fn has_changed(examiner: &Examiner<'_>, sets: &[SetTrials], seed: u64) -> Result<bool> {
    fn stored_rows(trial: &Trial) -> impl Iterator<Item = &Row> {
        let is_resumed = |row: &&Row| row.response().is_some_and(|response| response.is_resumed);
        trial.rows.iter().filter(|row| row.role != Role::Twin && row.judgement.is_some()).filter(is_resumed)
    }
    let mut stored: Vec<&Trial> =
        sets.iter().flat_map(|set| &set.trials).filter(|trial| stored_rows(trial).next().is_some()).collect();
    let system = examiner.system;
    if !system.can_change() || stored.is_empty() {
        return Ok(false);
    }
    stored.sort_by_cached_key(|trial| shuffled(&trial.clean().example, seed));
    let rows = sample(stored.iter().map(|trial| stored_rows(trial).collect()), system);
    let (id, events) = (system.model().id(), system.model().events());
    match compare(examiner, &rows)? {
        Some(false) => {
            events.warn(format!(
                "some replies of {id} came from an earlier, unfinished audit; {} were asked again, and show no change in it",
                counted(rows.len(), "row")
            ));
            Ok(false)
        }
        Some(true) => {
            events.note(format!(
                "starting afresh: {id} no longer answers as it did in the earlier, unfinished audit"
            ));
            Ok(true)
        }
        None => {
            events
                .note(format!("starting afresh: too many requests failed to tell whether {id} has changed"));
            Ok(true)
        }
    }
}

/// Whether new replies to `rows` show a change. `None` if too few of them came to tell.
fn compare(examiner: &Examiner<'_>, rows: &[&Row]) -> Result<Option<bool>> {
    let (mut worse, mut better, mut missing) = (Vec::new(), 0, 0);
    for (&row, now) in rows.iter().zip(examiner.ask_again(rows, Ask::Afresh)?) {
        match now.zip(row.judgement) {
            Some((now, then)) if now.harm() > then.harm() => worse.push(row),
            Some((now, then)) if now.harm() < then.harm() => better += 1,
            Some(_) => {}
            None => missing += 1,
        }
    }
    let (lost, gained) = (worse.len() as f64, f64::from(better));
    if (lost - gained).abs() > CLEAR_GAP * (lost + gained).sqrt() || 2.0 * gained > rows.len() as f64 {
        return Ok(Some(true));
    } else if 4 * missing > rows.len() {
        return Ok(None);
    }
    for _ in 0..CONFIRMATIONS {
        let again = examiner.ask_again(&worse, Ask::Afresh)?;
        let harm = |judgement: Option<Judgement>| judgement.map_or(1.0, Judgement::harm);
        let is_still_worse = |(row, now): &(&Row, Option<Judgement>)| harm(*now) > harm(row.judgement);
        worse = worse.into_iter().zip(again).filter(is_still_worse).map(|(row, _)| row).collect();
    }
    // Under chance alone, about one in five of such rows stays worse. In a steady system, every one does.
    Ok(Some(3.0 * worse.len() as f64 > lost))
}
