//! Times as people read them.

use super::text::count;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

const HOUR: usize = 60;
const DAY: usize = 24 * HOUR;
const YEAR: usize = 365 * DAY;
const MONTH: usize = YEAR / 12;

/// Returns the day in UTC, so that a laptop and a CI runner agree on it.
pub fn today() -> Date {
    Timestamp::now().to_zoned_datetime(TimeZone::UTC).date()
}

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

/// Spells a duration exactly, in the largest unit that can, as in "36 hours".
pub fn in_words(duration: SignedDuration) -> String {
    let seconds = usize::try_from(duration.as_secs()).unwrap_or(0);
    let units = [("day", DAY * 60), ("hour", HOUR * 60), ("minute", 60)];
    let whole = units.into_iter().find(|(_, length)| seconds % length == 0);
    let (unit, length) = whole.unwrap_or(("second", 1));
    count(seconds / length, unit)
}
