//! Records what commands print and change, and holds that to a snapshot in `tests/it/snapshots`.
//!
//! `INSTA_UPDATE=always cargo test --test it output` records the snapshots again.

use super::ran::Ran;
use super::scene::Scene;
use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

/// When the commits and the writes of a frozen scene happen.
const FROZEN_AT: &str = "2020-01-02T03:04:05Z";

/// Patterns for what differs from run to run, each with the text that stands for it.
const FILTERS: [(&str, &str); 6] = [
    // The times that the scenes fix are all in 2020, and stay as they are.
    (
        r"20(?:2[1-9]|[3-9]\d)\d{4}T\d{6}Z-([a-z]+)-[0-9a-f]{6}",
        "[TIME]-$1-[RANDOM]",
    ),
    // Prose may be wrapped at any space.
    (r"\d+\s+(minute|hour|day|month|year)s?\s+ago", "[AGO]"),
    (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[UUID]"),
    (
        r"20(2[1-9]|[3-9]\d)-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z",
        "[NOW]",
    ),
    (r"127\.0\.0\.1:\d{4,}", "[SERVER]"),
    (r"tgorphan-[A-Za-z0-9]{6}\b", "tgorphan-[RANDOM]"),
];

impl Scene {
    /// Stops the clocks of git and of the bucket, so that commit IDs and generations repeat.
    pub fn frozen(mut self) -> Self {
        self.set("GIT_AUTHOR_DATE", FROZEN_AT);
        self.set("GIT_COMMITTER_DATE", FROZEN_AT);
        self.set_bucket_clock(FROZEN_AT);
        self
    }

    /// Stamps every later write with this RFC 3339 time.
    pub fn set_bucket_clock(&self, time: &str) {
        let time: jiff::Timestamp = time.parse().unwrap();
        let since_epoch = Duration::from_secs(time.as_second().cast_unsigned());
        self.gcs.server().store.clock = Some(UNIX_EPOCH + since_epoch);
    }
}

/// A series of commands, each with its exit code, its two streams and what it did to the bucket.
#[derive(Default)]
pub struct Transcript {
    text: String,
}

impl Transcript {
    /// Tells the reader of the snapshot what the next commands are about.
    pub fn note(&mut self, text: &str) {
        self.text += &format!("######## {text}\n\n");
    }

    /// Runs tgorphan and records the run, whatever its exit code.
    pub fn run(&mut self, scene: &Scene, arguments: &str) -> Ran {
        let before = scene.everything();
        let ran = scene.run(arguments);
        let after = scene.everything();

        let mut entry = format!("$ tgorphan {arguments}\n");
        entry += &section("stdout", &ran.out);
        entry += &section("stderr", &without_engine_lines(&ran.err));
        entry += &section("bucket", &differences(&before, &after));
        entry += &format!("---- exit {}\n\n", ran.code.unwrap());

        let scratch = dunce::canonicalize(scene.scratch.path()).unwrap();
        self.text += &entry.replace(scratch.to_str().unwrap(), "[SCRATCH]");
        ran
    }

    /// Runs each of the commands in turn.
    pub fn run_all(&mut self, scene: &Scene, commands: &[&str]) {
        for arguments in commands {
            self.run(scene, arguments);
        }
    }

    /// Fails unless the transcript equals `tests/it/snapshots/NAME.snap`.
    pub fn assert_matches(self, name: &str) {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("../snapshots");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        for (pattern, replacement) in FILTERS {
            settings.add_filter(pattern, replacement);
        }
        settings.bind(|| insta::assert_snapshot!(name, self.text));
    }
}

/// Leaves out what tgorphan passes on from the engine, which differs between engines and versions.
fn without_engine_lines(stderr: &str) -> String {
    stderr
        .split_inclusive('\n')
        .filter(|line| !line.starts_with('│'))
        .collect()
}

/// Puts a heading over the text, unless there is no text.
fn section(heading: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!("---- {heading}\n{text}")
}

/// Gives a line for each object that was removed, changed or added.
fn differences(before: &BTreeMap<String, String>, after: &BTreeMap<String, String>) -> String {
    let mut lines = String::new();
    for (name, text) in before {
        match after.get(name) {
            None => lines += &format!("removed {name}\n"),
            Some(new_text) if new_text != text => lines += &format!("changed {name}\n"),
            Some(_) => {}
        }
    }
    for name in after.keys() {
        if !before.contains_key(name) {
            lines += &format!("added   {name}\n");
        }
    }
    lines
}
