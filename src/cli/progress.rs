//! Shows that long work is going on: as a spinner on a terminal, and as a line now and then in a log.

use super::stderr;
use crate::base::parallel::Pieces;
use anstream::ColorChoice;
use indicatif::{HumanCount, ProgressBar};
use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Work that is quicker than this shows no spinner.
const SPINNER_DELAY: Duration = Duration::from_secs(1);
/// How often the spinner turns.
const TICK: Duration = Duration::from_millis(100);
/// How often a log gets a line.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// Shows progress until it is dropped.
pub struct Progress {
    /// Closing it ends the thread.
    stages: Option<Sender<Stage>>,
    thread: Option<JoinHandle<()>>,
}

/// One part of the work.
struct Stage {
    message: String,
    /// What had been counted before it began.
    before: Pieces,
}

impl Stage {
    fn begin(message: String) -> Self {
        let before = Pieces::so_far();
        Self { message, before }
    }

    fn describe(&self, now: Pieces, elapsed: Duration) -> String {
        let message = &self.message;
        let seconds = elapsed.as_secs();
        let done = HumanCount(now.done.saturating_sub(self.before.done));
        match now.known - self.before.known {
            0 => format!("{message} ({seconds} s)"),
            known => format!("{message}: {done} of {} ({seconds} s)", HumanCount(known)),
        }
    }
}

impl Progress {
    /// Begins with a message that says what is being done.
    pub fn start(message: &str) -> Self {
        let first = Stage::begin(message.into());
        let (stages, later) = mpsc::channel();
        Self {
            stages: Some(stages),
            thread: Some(std::thread::spawn(move || show(first, &later))),
        }
    }

    /// Goes on to the next part of the work.
    pub fn say(&self, message: String) {
        tracing::info!("{message}");
        if let Some(stages) = &self.stages {
            // If the thread has gone, the work merely goes unseen.
            let _ = stages.send(Stage::begin(message));
        }
    }
}

impl Drop for Progress {
    /// Waits until the spinner is cleared, so that nothing is printed over it.
    fn drop(&mut self) {
        self.stages.take();
        self.thread.take().map(JoinHandle::join);
    }
}

fn show(first: Stage, later: &Receiver<Stage>) {
    if io::stderr().is_terminal() {
        let spinner = ProgressBar::new_spinner();
        report(first, later, (SPINNER_DELAY, TICK), |text| {
            spinner.set_message(text);
            spinner.tick();
        });
        if !spinner.message().is_empty() {
            spinner.finish_and_clear();
        }
    } else {
        report(first, later, (LOG_INTERVAL, LOG_INTERVAL), |text| {
            stderr::write(&format!("{text}\n"), ColorChoice::Never);
        });
    }
}

/// Describes the current stage after a delay and then at each interval, until the work ends.
fn report(
    mut stage: Stage,
    later: &Receiver<Stage>,
    (delay, interval): (Duration, Duration),
    mut tell: impl FnMut(String),
) {
    let started = Instant::now();
    let mut due = started + delay;
    loop {
        match later.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(next) => stage = next,
            Err(RecvTimeoutError::Timeout) => {
                tell(stage.describe(Pieces::so_far(), started.elapsed()));
                due = Instant::now() + interval;
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_counts_only_its_own_pieces() {
        let pieces = |done, known| Pieces { done, known };
        let stage = Stage {
            message: "Reading".into(),
            before: pieces(5, 5),
        };
        let after = |now| stage.describe(now, Duration::from_secs(30));
        assert_eq!(after(pieces(5, 5)), "Reading (30 s)");
        assert_eq!(after(pieces(45, 10_005)), "Reading: 40 of 10,000 (30 s)");
    }
}
