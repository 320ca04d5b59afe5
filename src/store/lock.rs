//! The engines' locks, as far as they are alike on every cloud.

use super::error::StoreError;
use crate::base::process::{host_name, is_running};
use crate::base::time::ago;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display, Formatter};
use std::io::Read;

/// More than this is not read of a label. Anyone who can write to the bucket can make one.
const LARGEST_LABEL: u64 = 64 << 10;
/// What our own labels have before the command, before the process ID, and after the holder.
const OUR_OPERATION: &str = "tgorphan ";
const OUR_INFO: &str = "Held by tgorphan, process ";
const OUR_MARK: &str = " (tgorphan)";
/// The ID of a lock whose label does not give one, such as a lease that was taken by hand.
const UNLABELLED: &str = "unlabelled";
/// After this long, a process with the ID in a label is more likely to be another one.
const LONGEST_RUN: SignedDuration = SignedDuration::from_hours(24);

/// The ID that the engines print for a lock, and take for `force-unlock`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LockId(pub String);

impl Display for LockId {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The JSON that the engines keep in a lock. Any field may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct LockLabel {
    #[serde(rename = "ID")]
    pub id: String,
    pub operation: String,
    pub info: String,
    pub who: String,
    pub version: String,
    pub created: String,
    pub path: String,
    /// What the store said, if it did not hand the label over. The other fields are then empty.
    #[serde(skip)]
    pub unread_because: Option<String>,
}

/// Whether the run that took one of our locks is still there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    Running,
    Ended,
    /// It was on another machine, or its label does not say.
    Unknown,
}

impl LockLabel {
    /// Makes the label for all the locks of one run of ours, whose ID it has. The store fills in
    /// `path`.
    pub fn ours(command: &str, user: &str) -> Self {
        let at_host = host_name()
            .map(|host| format!("@{host}"))
            .unwrap_or_default();
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            operation: format!("{OUR_OPERATION}{command}"),
            info: format!("{OUR_INFO}{}", std::process::id()),
            who: format!("{user}{at_host}{OUR_MARK}"),
            version: env!("CARGO_PKG_VERSION").into(),
            created: Timestamp::now().to_string(),
            path: String::new(),
            unread_because: None,
        }
    }

    /// Returns the ID of the run that took the lock, if that was a run of tgorphan.
    pub fn run(&self) -> Option<&str> {
        let is_ours = self.operation.starts_with(OUR_OPERATION) && !self.id.is_empty();
        is_ours.then_some(&self.id)
    }

    /// Looks for the process that took one of our locks, if that was on this machine.
    pub fn liveness(&self, now: Timestamp) -> Liveness {
        let Some(process_id) = self.process_on_this_machine() else {
            return Liveness::Unknown;
        };
        let is_recent = |created| now.duration_since(created) < LONGEST_RUN;
        // In a container, each run may get the same process ID.
        let may_be_another_process =
            process_id == std::process::id() || !self.created.parse().is_ok_and(is_recent);
        match is_running(process_id) {
            Some(false) => Liveness::Ended,
            Some(true) if !may_be_another_process => Liveness::Running,
            Some(true) | None => Liveness::Unknown,
        }
    }

    fn process_on_this_machine(&self) -> Option<u32> {
        let (_, host) = self.who.strip_suffix(OUR_MARK)?.rsplit_once('@')?;
        let process_id = self.info.strip_prefix(OUR_INFO)?.parse().ok()?;
        (host_name()? == host).then_some(process_id)
    }

    /// Says who holds the lock, what for and since when, as far as the label tells.
    fn describe(&self, now: Timestamp) -> String {
        let who = self.who.trim_end_matches(OUR_MARK);
        let operation = self.operation.trim_start_matches("OperationType");
        let mut text = String::from(if who.is_empty() { "someone" } else { who });
        if !operation.is_empty() {
            text += &format!(" for {operation}");
        }
        if let Ok(created) = self.created.parse::<Timestamp>() {
            let time = created.strftime("%Y-%m-%d %H:%M UTC");
            text += &format!(" since {time} ({})", ago(created, now));
        } else if !self.created.is_empty() {
            text += &format!(" since {}", self.created);
        }
        text
    }

    /// Reads a label. One that makes no sense is empty, because its lock is a lock all the same.
    pub(super) fn read(bytes: &mut dyn Read) -> Self {
        serde_json::from_reader(bytes.take(LARGEST_LABEL)).unwrap_or_default()
    }

    /// Returns the label byte for byte as Go would write it. OpenTofu's `force-unlock` removes a
    /// row from a lock table only if that equals its own encoding.
    pub(super) fn to_json(&self) -> String {
        let json = serde_json::to_string(self).expect("a label is only text");
        json.replace('<', r"\u003c")
            .replace('>', r"\u003e")
            .replace('&', r"\u0026")
    }
}

/// A lock that somebody holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lock {
    /// On GCS this is the lock object's generation, and not the ID in its label.
    pub id: LockId,
    pub label: LockLabel,
}

impl Lock {
    /// Returns the lock that has a label, where the ID in that is the real one.
    pub(super) fn labelled(label: LockLabel) -> Self {
        let id = match label.id.as_str() {
            "" => UNLABELLED,
            id => id,
        };
        Self {
            id: LockId(id.into()),
            label,
        }
    }

    /// Says who holds it, what for and since when, as far as its label tells.
    pub fn describe(&self) -> String {
        self.label.describe(Timestamp::now())
    }
}

/// What someone can do to a state in spite of our lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interference {
    /// They have written or removed it, as an engine with `-lock=false` does.
    Written,
    /// They have forced our lock.
    Unlocked,
}

/// Why a state is not ours to change.
#[derive(Debug)]
pub enum LockError {
    /// Someone else holds the lock. It is `None` if they let go before it could be read.
    Held(Option<Box<Lock>>),
    /// Someone has touched the state since it was seen.
    Touched(Interference),
    /// The store could not tell.
    Failed(StoreError),
}

impl From<StoreError> for LockError {
    fn from(error: StoreError) -> Self {
        Self::Failed(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_holder_is_told_with_the_locks_age() {
        let now = "2026-01-02T18:30:00Z".parse().unwrap();
        let cases = [
            (
                r#"{"Who": "ci@runner", "Operation": "OperationTypeApply",
                    "Created": "2026-01-02T16:04:05.123456789+01:00"}"#,
                "ci@runner for Apply since 2026-01-02 15:04 UTC (3 hours ago)",
            ),
            (
                r#"{"Who": "kim@desk (tgorphan)", "Operation": "tgorphan move"}"#,
                "kim@desk for tgorphan move",
            ),
            (r#"{"Created": "Monday"}"#, "someone since Monday"),
            ("no label", "someone"),
        ];
        for (json, expected) in cases {
            assert_eq!(
                LockLabel::read(&mut json.as_bytes()).describe(now),
                expected
            );
        }
    }

    #[test]
    fn a_label_is_written_just_as_go_would_write_it() {
        let label = LockLabel {
            id: "1".into(),
            created: "2026-01-02T15:04:05.120Z"
                .parse::<Timestamp>()
                .unwrap()
                .to_string(),
            path: "b/r&d/<größe>".into(),
            ..LockLabel::default()
        };
        let expected = concat!(
            r#"{"ID":"1","Operation":"","Info":"","Who":"","Version":"","#,
            r#""Created":"2026-01-02T15:04:05.12Z","Path":"b/r\u0026d/\u003cgröße\u003e"}"#
        );
        assert_eq!(label.to_json(), expected);
    }

    #[cfg(unix)]
    #[test]
    fn a_run_is_known_to_have_ended_only_on_its_own_machine() {
        let of_process = |id: u32| LockLabel {
            info: format!("{OUR_INFO}{id}"),
            ..LockLabel::ours("move", "kim")
        };
        let mut child = std::process::Command::new("true").spawn().unwrap();
        child.wait().unwrap();
        let ended = of_process(child.id());
        let running = of_process(std::os::unix::process::parent_id());
        let elsewhere = LockLabel {
            who: format!("kim@another-machine.invalid{OUR_MARK}"),
            ..ended.clone()
        };

        let now = Timestamp::now();
        assert_eq!(ended.liveness(now), Liveness::Ended);
        assert_eq!(running.liveness(now), Liveness::Running);
        assert_eq!(running.liveness(now + LONGEST_RUN), Liveness::Unknown);
        assert_eq!(elsewhere.liveness(now), Liveness::Unknown);
    }
}
