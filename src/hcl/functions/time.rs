use super::{Function, error, unsupported};
use crate::hcl::number::Number;
use crate::hcl::{Cause, Gap, Outcome, Value};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::Regex;
use std::sync::LazyLock;

pub const FUNCTIONS: &[Function] = &[
    Function::new("formatdate", 2..=2, format_date),
    Function::new("timeadd", 2..=2, add),
    Function::new("timecmp", 2..=2, |a| {
        let order = parse(&a[0].to_text()?)?
            .timestamp()
            .cmp(&parse(&a[1].to_text()?)?.timestamp());
        Ok(Number::from(order as i64).into())
    }),
    Function::new("timestamp", 0..=0, |_| {
        Err(Gap::unknown("timestamp() changes with every run").because(Cause::Impure))
    }),
];

fn parse(text: &str) -> Result<ZonedDateTime, Gap> {
    static RFC_3339: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]+)?(?:Z|([-+][0-9]{2}):([0-9]{2}))$",
        )
        .expect("the pattern is valid")
    });
    let Some(found) = RFC_3339.captures(text) else {
        return error("this is not an RFC 3339 timestamp");
    };
    let part = |index: usize| found.get(index).map_or("0", |part| part.as_str());
    let size =
        part(1).parse::<i32>().unwrap_or(0).abs() * 3600 + part(2).parse::<i32>().unwrap_or(0) * 60;
    let offset = Offset::from_seconds(if part(1).starts_with('-') {
        -size
    } else {
        size
    })
    .or_else(error)?;
    let instant = text
        .parse::<Timestamp>()
        .or_else(|_| unsupported("this timestamp"))?;
    Ok(instant.to_zoned_datetime(TimeZone::fixed(offset)))
}

fn is_utc(time: &ZonedDateTime) -> bool {
    time.offset().seconds() == 0
}

fn print(time: &ZonedDateTime) -> String {
    time.strftime(if is_utc(time) {
        "%Y-%m-%dT%H:%M:%SZ"
    } else {
        "%Y-%m-%dT%H:%M:%S%:z"
    })
    .to_string()
}

/// An RFC 3339 timestamp as the library prints it.
pub fn normalize(text: &str) -> Result<String, Gap> {
    parse(text).map(|time| print(&time))
}

fn add(args: &[Value]) -> Outcome {
    static DURATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[-+]?([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))+$").expect("the pattern is valid")
    });
    let (time, text) = (parse(&args[0].to_text()?)?, args[1].to_text()?);
    let duration = text
        .parse::<SignedDuration>()
        .ok()
        .filter(|_| DURATION.is_match(&text));
    match duration.and_then(|duration| time.checked_add(duration).ok()) {
        Some(later) => Ok(print(&later).into()),
        None => unsupported("this duration"),
    }
}

fn format_date(args: &[Value]) -> Outcome {
    let (layout, time) = (args[0].to_text()?, parse(&args[1].to_text()?)?);
    let (mut out, mut rest, mut quoted) = (String::new(), &*layout, false);
    while let Some(first) = rest.chars().next() {
        let mut taken = first.len_utf8();
        if rest.starts_with("''") {
            out.push('\'');
            taken = 2;
        } else if first == '\'' {
            quoted = !quoted;
        } else if quoted || !first.is_ascii_alphabetic() {
            out.push(first);
        } else {
            taken = rest.len() - rest.trim_start_matches(first).len();
            out += &time
                .strftime(directive(&rest[..taken], is_utc(&time))?)
                .to_string();
        }
        rest = &rest[taken..];
    }
    if quoted {
        error("the date format has an open quote")
    } else {
        Ok(out.into())
    }
}

fn directive(verb: &str, utc: bool) -> Result<&'static str, Gap> {
    Ok(match verb {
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
        "Z" if utc => "Z",
        "ZZZ" if utc => "UTC",
        "ZZZZZ" | "Z" => "%:z",
        "ZZZZ" | "ZZZ" => "%z",
        _ => return error(format_args!("`{verb}` is not a date format verb")),
    })
}
