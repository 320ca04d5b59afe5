//! The phrases that several parts of the model share.

use crate::base::text::{count, some_of};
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

/// Says what the `keep` settings would spare, if anything, and names at most `most` instances.
pub fn what_is_kept(kept: &[String], most: usize) -> Option<String> {
    if kept.is_empty() {
        return None;
    }
    Some(format!(
        "A destroy leaves {} running, because of `keep` in .tgorphan.hcl: {}.",
        count(kept.len(), "resource"),
        some_of(kept, most)
    ))
}
