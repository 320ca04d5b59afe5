//! The phrases that several parts of the model share.

use crate::base::text::count;
use crate::history::Former;
use jiff::Timestamp;

const HOUR: usize = 60;
const DAY: usize = 24 * HOUR;
const YEAR: usize = 365 * DAY;
const MONTH: usize = YEAR / 12;
/// As many digits of a commit's ID as git shows by default.
const SHORT_COMMIT_LENGTH: usize = 7;

/// Says roughly how long ago something was, as in "3 days ago".
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    let minutes = usize::try_from(now.duration_since(then).as_mins()).unwrap_or(0);
    // "45 days" and "18 months" say more than "1 month" and "1 year".
    let (unit, length) = match minutes {
        0 => return "just now".into(),
        _ if minutes < HOUR => ("minute", 1),
        _ if minutes < DAY => ("hour", HOUR),
        _ if minutes < 2 * MONTH => ("day", DAY),
        _ if minutes < 2 * YEAR => ("month", MONTH),
        _ => ("year", YEAR),
    };
    format!("{} ago", count(minutes / length, unit))
}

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
