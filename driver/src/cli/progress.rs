//! A line on the terminal that shows how far a long run has come.

use std::{
    io::{self, IsTerminal},
    time::{Duration, Instant},
};

use super::report;

/// A shorter run shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(200);
const CLEAR_LINE: &str = "\r\x1b[K";

pub(super) struct Progress {
    /// When to draw next, unless standard error is no terminal.
    due: Option<Instant>,
    is_drawn: bool,
}

impl Progress {
    pub fn new() -> Self {
        Self { due: io::stderr().is_terminal().then(|| Instant::now() + PATIENCE), is_drawn: false }
    }

    pub fn show(&mut self, what: &str, done: u64, total: u64) {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            report(&format!("{CLEAR_LINE}{what}: block {done} of {total}"));
            (self.due, self.is_drawn) = (Some(Instant::now() + INTERVAL), true);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_drawn {
            report(CLEAR_LINE);
        }
    }
}
