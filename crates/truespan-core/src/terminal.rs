//! Events on standard error: a bar with the time left, or a line now and then in a log.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::events::{Event, Events, Progress, Unit};
use crate::message::Spelling;
use crate::text::printable;

/// How often progress is logged when there is no terminal to draw a bar on.
const LOG_EVERY: Duration = Duration::from_secs(30);

/// Events that are shown on standard error.
pub fn terminal(spelling: Spelling) -> Events {
    let shown: Mutex<Option<Bar>> = Mutex::default();
    Events::to(move |event| {
        let mut shown = shown.lock().unwrap_or_else(PoisonError::into_inner);
        let line = match event {
            Event::Note(note) => note.spelled(spelling),
            Event::Warning(warning) => format!("warning: {}", warning.spelled(spelling)),
            Event::Progress(progress) => {
                return shown.get_or_insert_with(|| Bar::new(progress)).show(progress);
            }
            Event::Finished => return *shown = None,
        };
        match &*shown {
            Some(Bar { bar, .. }) => bar.suspend(|| print(&line)),
            None => print(&line),
        }
    })
}

/// "3 minutes".
pub fn about(time: Duration) -> String {
    HumanDuration(time).to_string()
}

/// The time that `left` takes, if `done` took `elapsed`. It is zero until something is done.
pub fn at_mean_pace(elapsed: Duration, done: f64, left: f64) -> Duration {
    Duration::try_from_secs_f64(elapsed.as_secs_f64() * left / done).unwrap_or_default()
}

fn print(line: &str) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{}", printable(line));
}

struct Bar {
    bar: ProgressBar,
    logged: Instant,
    /// The work that was over when the bar appeared.
    done_before: u64,
}

impl Bar {
    fn new(progress: &Progress) -> Self {
        let count = match progress.unit {
            Unit::Items => "{pos}/{len}",
            Unit::Bytes => "{bytes}/{total_bytes}",
            Unit::Parts => "{percent}%",
        };
        let bar = ProgressBar::new(progress.total).with_position(progress.done);
        if let Ok(style) =
            ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {count}, {{prefix}} left"))
        {
            bar.set_style(style);
        }
        bar.reset_eta();
        Self { bar, logged: Instant::now(), done_before: progress.done }
    }

    fn show(&mut self, &Progress { ref task, done, total, unit }: &Progress) {
        let task = printable(task);
        if self.bar.message() != task {
            self.bar.set_message(task.clone());
        }
        self.bar.set_position(done);
        let left = match unit {
            // The bar's own estimate follows the last seconds, so a pause for an evaluation or a slow index turns minutes into hours.
            Unit::Parts | Unit::Items => at_mean_pace(
                self.bar.elapsed(),
                done.saturating_sub(self.done_before) as f64,
                total.saturating_sub(done) as f64,
            ),
            Unit::Bytes => self.bar.eta(),
        };
        let brief = format!("{:#}", HumanDuration(left));
        if self.bar.prefix() != brief {
            self.bar.set_prefix(brief);
        }
        if self.logged.elapsed() > LOG_EVERY && !std::io::stderr().is_terminal() {
            self.logged = Instant::now();
            let count = if unit == Unit::Parts {
                format!("{}%", 100 * done / total)
            } else {
                format!("{done}/{total}")
            };
            print(&format!("{task}: {count}, {} left", about(left)));
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resumed_run_has_its_time_left_from_all_that_it_did_itself() {
        let at = |done| Progress { task: "training".into(), done, total: 100, unit: Unit::Parts };
        let mut bar = Bar::new(&at(20));
        bar.show(&at(20));
        assert_eq!(bar.bar.prefix(), "0s");
        bar.bar.set_elapsed(Duration::from_secs(4 * 3600));
        bar.show(&at(40));
        assert_eq!(bar.bar.prefix(), "12h");
    }
}
