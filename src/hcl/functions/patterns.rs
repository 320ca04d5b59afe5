//! Functions that search text, with regular expressions or without.

use super::function::{Function, Needs, error};
use super::go_regex;
use crate::hcl::limits::{self, ELEMENT_BYTES};
use crate::hcl::value::{Fields, Gap, Outcome, SequenceKind, Value};
use regex::{Captures, Regex};

pub const FUNCTIONS: &[Function] = &[
    Function::new("regex", 2..=2, regex),
    Function::new("regexall", 2..=2, regexall),
    Function::new("replace", 3..=3, replace).needing(Needs::Text {
        keeps_holes: replacement_keeps_holes,
    }),
];

/// Matching can cost the product of the lengths of the pattern and the text, so that is bounded.
const MOST_WORK: usize = 1 << 30;

fn regex(args: &[Value]) -> Outcome {
    let text = args[1].to_text()?;
    let regex = compile_for(&args[0].to_text()?, &text)?;
    match regex.captures(&text) {
        Some(captures) => value_of_match(&regex, &captures),
        None => error("the pattern matches no part of the string"),
    }
}

fn regexall(args: &[Value]) -> Outcome {
    let text = args[1].to_text()?;
    let regex = compile_for(&args[0].to_text()?, &text)?;
    let mut matches = Vec::new();
    let mut total_bytes = ELEMENT_BYTES;
    for captures in regex.captures_iter(&text) {
        let value = value_of_match(&regex, &captures)?;
        total_bytes += value.bytes();
        limits::check_size(total_bytes)?;
        matches.push(value);
    }
    Value::sequence(SequenceKind::List, matches)
}

/// A match is a string if the pattern has no groups, a tuple if they are unnamed, and an object if
/// they are named. A group that took no part in the match is null.
fn value_of_match(regex: &Regex, captures: &Captures<'_>) -> Outcome {
    let group = |number: usize| match captures.get(number) {
        Some(found) => Value::from(found.as_str()),
        None => Value::Null,
    };
    // Group 0 is the whole match.
    let group_count = regex.captures_len() - 1;
    if group_count == 0 {
        return Ok(group(0));
    }
    let names: Vec<&str> = regex.capture_names().flatten().collect();
    if names.is_empty() {
        return Value::tuple((1..=group_count).map(group).collect());
    }
    if names.len() != group_count {
        return error("a pattern cannot mix named and unnamed groups");
    }
    let mut fields = Fields::new();
    for (number, name) in (1..).zip(names) {
        fields.insert(name.into(), group(number));
    }
    Value::object(fields)
}

/// The text to search for is a regular expression if it stands between slashes.
fn replace(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    let search = args[1].to_text()?;
    let replacement = args[2].to_text()?;
    if let Some(after_slash) = search.strip_prefix('/')
        && let Some(pattern) = after_slash.strip_suffix('/')
    {
        return replace_matches(&text, pattern, &replacement);
    }
    let occurrences = text.matches(&*search).count();
    limits::check_size(occurrences.saturating_mul(replacement.len()))?;
    Ok(text.replace(&*search, &replacement).into())
}

/// Does what [`Regex::replace_all`] does, but stops before the result grows too large.
fn replace_matches(text: &str, pattern: &str, replacement: &str) -> Outcome {
    let regex = compile_for(pattern, text)?;
    // Each `$` may refer to a group, which is at most as long as the match.
    let most_references = replacement.matches('$').count();
    let mut output = String::new();
    let mut copied_until = 0;
    for captures in regex.captures_iter(text) {
        let matched = captures.get_match();
        limits::check_size(output.len() + most_references.saturating_mul(matched.len()))?;
        output += &text[copied_until..matched.start()];
        captures.expand(replacement, &mut output);
        copied_until = matched.end();
    }
    output += &text[copied_until..];
    Ok(output.into())
}

/// Anything longer than one character could match across the edge of a hole. And a slash in the
/// replacement could end up in a hole that stands for text without one.
fn replacement_keeps_holes(args: &[Value]) -> bool {
    let (Ok(search), Ok(replacement)) = (args[1].to_text(), args[2].to_text()) else {
        return false;
    };
    search.len() == 1 && !replacement.contains('/')
}

/// Compiles a pattern, unless matching it against `text` could take too long.
fn compile_for(pattern: &str, text: &str) -> Result<Regex, Gap> {
    if pattern.len().saturating_mul(text.len()) > MOST_WORK {
        return Err(limits::exceeded(
            "a regular expression and its text are too long",
        ));
    }
    go_regex::compile(pattern)
}
