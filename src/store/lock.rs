//! The engines' locks, as far as they are alike on every cloud.

use super::error::StoreError;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display, Formatter};
use std::io::Read;

/// More than this is not read of a label. Anyone who can write to the bucket can make one.
const LARGEST_LABEL: u64 = 64 << 10;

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
}

impl LockLabel {
    /// Makes the label of a new lock of ours. The store fills in `path`.
    pub fn ours(command: &str, user: &str) -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            operation: format!("tgorphan {command}"),
            info: "Held by tgorphan".into(),
            who: format!("{user} (tgorphan)"),
            version: env!("CARGO_PKG_VERSION").into(),
            created: jiff::Timestamp::now().to_string(),
            path: String::new(),
        }
    }

    /// Reads a label. One that makes no sense is empty, because its lock is a lock all the same.
    pub(super) fn read(bytes: &mut dyn Read) -> Self {
        serde_json::from_reader(bytes.take(LARGEST_LABEL)).unwrap_or_default()
    }

    pub(super) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a label is only text")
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
    /// Says who holds it, what for and since when, as far as its label tells.
    pub fn describe(&self) -> String {
        let LockLabel { who, created, .. } = &self.label;
        let operation = self.label.operation.trim_start_matches("OperationType");
        let mut text = String::from(if who.is_empty() { "someone" } else { who });
        if !operation.is_empty() {
            text += &format!(" for {operation}");
        }
        if !created.is_empty() {
            text += &format!(" since {created}");
        }
        text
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
