//! Functions of timestamps, which in Terraform are strings in the format of RFC 3339.

use super::function::{Function, error, unsupported};
use crate::hcl::number::Number;
use crate::hcl::problem::Cause;
use crate::hcl::value::{Gap, Outcome, Value};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::{Captures, Regex};
use std::sync::LazyLock;

pub const FUNCTIONS: &[Function] = &[
    Function::new("formatdate", 2..=2, formatdate),
    Function::new("timeadd", 2..=2, timeadd),
    Function::new("timecmp", 2..=2, timecmp),
    Function::new("timestamp", 0..=0, timestamp),
];

/// The timestamps that Go accepts. jiff alone would accept many more forms.
static RFC_3339: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"^[0-9]{4}-[0-9]{2}-[0-9]{2}",
        r"T[0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]+)?",
        r"(?:Z|(?<sign>[-+])(?<hours>[0-9]{2}):(?<minutes>[0-9]{2}))$",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// The durations that Go and jiff read alike, such as `1h30m`.
static DURATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[-+]?([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))+$").expect("the pattern is valid")
});

/// Rewrites a timestamp as Terraform prints it. It fails unless the text follows RFC 3339.
pub fn normalize(text: &str) -> Result<String, Gap> {
    Ok(print(&parse(text)?))
}

/// Each run of one letter is a verb. Text in single quotes is literal, and `''` is a quote.
fn formatdate(args: &[Value]) -> Outcome {
    let layout = args[0].to_text()?;
    let time = parse(&args[1].to_text()?)?;
    let mut output = String::new();
    let mut is_quoted = false;
    let mut rest = &*layout;
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        if rest.starts_with("''") {
            output.push('\'');
            length = "''".len();
        } else if next == '\'' {
            is_quoted = !is_quoted;
        } else if is_quoted || !next.is_ascii_alphabetic() {
            output.push(next);
        } else {
            length = rest.len() - rest.trim_start_matches(next).len();
            let directive = strftime_directive(&rest[..length], &time)?;
            output += &time.strftime(directive).to_string();
        }
        rest = &rest[length..];
    }
    if is_quoted {
        return error("the date format has an open quote");
    }
    Ok(output.into())
}

/// Translates a verb of `formatdate`. Note that its `h` has 24 hours and its `H` has 12.
fn strftime_directive(verb: &str, time: &ZonedDateTime) -> Result<&'static str, Gap> {
    let directive = match verb {
        "YYYY" => "%Y",
        "YY" => "%y",
        "MMMM" => "%B",
        "MMM" => "%b",
        "MM" => "%m",
        "M" => "%-m",
        "DD" => "%d",
        "D" => "%-d",
        "EEEE" => "%A",
        "EEE" => "%a",
        "hh" => "%H",
        "h" => "%-H",
        "HH" => "%I",
        "H" => "%-I",
        "AA" => "%p",
        "aa" => "%P",
        "mm" => "%M",
        "m" => "%-M",
        "ss" => "%S",
        "s" => "%-S",
        "Z" if is_utc(time) => "Z",
        "ZZZ" if is_utc(time) => "UTC",
        "ZZZZZ" | "Z" => "%:z",
        "ZZZZ" | "ZZZ" => "%z",
        _ => return error(format_args!("`{verb}` is not a date format verb")),
    };
    Ok(directive)
}

fn timeadd(args: &[Value]) -> Outcome {
    let time = parse(&args[0].to_text()?)?;
    let duration = args[1].to_text()?;
    if DURATION.is_match(&duration)
        && let Ok(duration) = duration.parse::<SignedDuration>()
        && let Ok(sum) = time.checked_add(duration)
    {
        return Ok(print(&sum).into());
    }
    unsupported("this duration")
}

/// Gives -1, 0 or 1, as the first instant is before, at or after the second.
fn timecmp(args: &[Value]) -> Outcome {
    let first = parse(&args[0].to_text()?)?.timestamp();
    let second = parse(&args[1].to_text()?)?.timestamp();
    Ok(Number::from(first.cmp(&second) as i64).into())
}

fn timestamp(_args: &[Value]) -> Outcome {
    Err(Gap::unknown("timestamp() changes with every run").because(Cause::Impure))
}

/// Reads a timestamp, and keeps its offset, in which Terraform prints whatever is computed from it.
fn parse(text: &str) -> Result<ZonedDateTime, Gap> {
    let Some(captures) = RFC_3339.captures(text) else {
        return error("this is not an RFC 3339 timestamp");
    };
    let offset = Offset::from_seconds(offset_seconds(&captures)).or_else(error)?;
    let Ok(instant) = text.parse::<Timestamp>() else {
        return unsupported("this timestamp");
    };
    Ok(instant.to_zoned_datetime(TimeZone::fixed(offset)))
}

/// Reads the offset from a match of [`RFC_3339`]. With `Z` the groups are absent, and it is zero.
fn offset_seconds(captures: &Captures<'_>) -> i32 {
    let group = |name| captures.name(name).map_or("", |found| found.as_str());
    let hours: i32 = group("hours").parse().unwrap_or(0);
    let minutes: i32 = group("minutes").parse().unwrap_or(0);
    let seconds = hours * 3600 + minutes * 60;
    if group("sign") == "-" {
        -seconds
    } else {
        seconds
    }
}

/// Like Terraform, this drops any fraction of a second.
fn print(time: &ZonedDateTime) -> String {
    let layout = if is_utc(time) {
        "%Y-%m-%dT%H:%M:%SZ"
    } else {
        "%Y-%m-%dT%H:%M:%S%:z"
    };
    time.strftime(layout).to_string()
}

fn is_utc(time: &ZonedDateTime) -> bool {
    time.offset().seconds() == 0
}
