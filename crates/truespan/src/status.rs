//! Notes, warnings and progress, on standard error.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

/// How often progress is logged when there is no terminal to draw a bar on.
const LOG_EVERY: Duration = Duration::from_secs(30);
/// The length of a bar that shows percent. With fewer steps, the time left would jump about.
const WHOLE: u64 = 1 << 40;

/// Where messages go. The library is silent unless asked.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Status {
    pub visible: bool,
}

impl Status {
    pub fn note(self, message: impl AsRef<str>) {
        if self.visible {
            // With standard error closed there is nobody to tell.
            let _ = writeln!(std::io::stderr(), "{}", printable(message.as_ref()));
        }
    }

    pub fn warn(self, message: impl AsRef<str>) {
        self.note(format!("warning: {}", message.as_ref()));
    }

    pub fn progress(self, label: &str, total: usize) -> Progress {
        self.bar(label, total as u64, "{pos}/{len}")
    }

    /// A bar for work that is measured as a part of the whole, of which `done` is already over.
    #[cfg(feature = "train")]
    pub fn percent(self, label: &str, done: f64) -> Progress {
        let progress = self.bar(label, WHOLE, "{percent}%");
        progress.bar.set_position((done * WHOLE as f64) as u64);
        progress.bar.reset_eta();
        progress
    }

    pub fn download(self, label: &str, total: u64) -> Progress {
        self.bar(label, total, "{bytes}/{total_bytes}")
    }

    fn bar(self, label: &str, total: u64, count: &str) -> Progress {
        let bar = if self.visible { ProgressBar::new(total) } else { ProgressBar::hidden() };
        if let Ok(style) =
            ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {count}, {{eta}} left"))
        {
            bar.set_style(style);
        }
        bar.set_length(total);
        bar.set_message(printable(label));
        Progress { bar, status: self, logged: Mutex::new(Instant::now()) }
    }
}

/// A bar with the time left, or a line now and then in a log.
pub(crate) struct Progress {
    pub bar: ProgressBar,
    status: Status,
    logged: Mutex<Instant>,
}

impl Progress {
    /// Moves a [`Status::percent`] bar on to `done`, from 0 to 1.
    #[cfg(feature = "train")]
    pub fn reach(&self, done: f64, message: String) {
        self.bar.set_message(message);
        self.bar.set_position((done * WHOLE as f64) as u64);
        self.advance(0);
    }

    pub fn advance(&self, count: usize) {
        self.bar.inc(count as u64);
        let mut logged = self.logged.lock().unwrap_or_else(PoisonError::into_inner);
        if logged.elapsed() > LOG_EVERY && !std::io::stderr().is_terminal() {
            *logged = Instant::now();
            let (done, total) = (self.bar.position(), self.bar.length().unwrap_or(0));
            let count =
                if total == WHOLE { format!("{}%", 100 * done / WHOLE) } else { format!("{done}/{total}") };
            self.note(format!("{}: {count}, {} left", self.bar.message(), HumanDuration(self.bar.eta())));
        }
    }

    pub fn note(&self, message: impl AsRef<str>) {
        self.bar.suspend(|| self.status.note(message));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// `text` on one line, with what a terminal would obey spelled out.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\r' => {}
            '\n' | '\t' => safe.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => safe.extend(c.escape_unicode()),
            _ if c.is_control() => safe.extend(c.escape_unicode()),
            _ => safe.push(c),
        }
    }
    safe
}

/// "1 question", "2 questions".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
