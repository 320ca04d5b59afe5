//! Waiting for something that another process does.

use std::time::{Duration, Instant};

/// This is long because a busy machine must not fail a test.
const PATIENCE: Duration = Duration::from_secs(120);

/// Polls until the condition holds, and panics if it has not after two minutes.
#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}
