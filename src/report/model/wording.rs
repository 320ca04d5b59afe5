//! The phrases that several parts of the model share.

use crate::base::time::ago;
use crate::history::Former;
use jiff::Timestamp;

/// As many digits of a commit's ID as git shows by default.
const SHORT_COMMIT_LENGTH: usize = 7;

/// Says when a unit was removed, in words that go on from a verb such as "deleted".
pub fn when_removed(former: Option<&Former>, now: Timestamp) -> String {
    match former.map(|former| &former.removal) {
        None => String::new(),
        Some(None) => ", not yet committed".into(),
        Some(Some(commit)) => {
            let id = &commit.id[..SHORT_COMMIT_LENGTH];
            format!(" in {id}, {}", ago(commit.time, now))
        }
    }
}
