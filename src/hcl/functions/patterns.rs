//! Regular expressions, in Go's dialect.

use super::{Function, Needs, error};
use crate::hcl::limits::{self, ELEMENT_BYTES};
use crate::hcl::value::SequenceKind;
use crate::hcl::{Gap, Outcome, Value};
use regex::{Captures, Regex, RegexBuilder};
use std::cell::RefCell;
use std::collections::HashMap;

const CACHED_PATTERNS: usize = 64;
/// Matching can cost the product of the two lengths.
const MOST_WORK: usize = 1 << 30;

pub const FUNCTIONS: &[Function] = &[
    Function::new("regex", 2..=2, first_match),
    Function::new("regexall", 2..=2, all_matches),
    // Anything longer than one character could match across the edge of a hole.
    Function::new("replace", 3..=3, replace).needing(Needs::Text(|args| {
        args[1].to_text().is_ok_and(|search| search.len() == 1)
            && args[2].to_text().is_ok_and(|new| !new.contains('/'))
    })),
];

fn compile(pattern: &str, text: &str) -> Result<Regex, Gap> {
    thread_local!(static COMPILED: RefCell<HashMap<String, Regex>> = RefCell::default());
    if pattern.len().saturating_mul(text.len()) > MOST_WORK {
        return Err(limits::exceeded(
            "a regular expression and its text are too long",
        ));
    }
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(regex) = compiled.get(pattern) {
            return Ok(regex.clone());
        }
        // The dialects differ in what they reject, so a failure here is not known to be one there.
        let regex = RegexBuilder::new(&translate(pattern))
            .size_limit(4 << 20)
            .build();
        let regex = regex
            .map_err(|_| Gap::unknown("the regular expression is invalid or not supported"))?;
        if compiled.len() >= CACHED_PATTERNS {
            compiled.clear();
        }
        compiled.insert(pattern.into(), regex.clone());
        Ok(regex)
    })
}

/// Go's classes are ASCII only, and it takes literally some characters that are operators here.
fn translate(pattern: &str) -> String {
    let mut out = String::new();
    let mut rest = pattern;
    let mut in_class = false;
    while let Some(first) = rest.chars().next() {
        let mut taken = first.len_utf8();
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        match (first, rest[taken..].chars().next()) {
            ('\\', Some('Q')) => {
                taken = through("\\E");
                out += &regex::escape(rest[2..taken].trim_end_matches("\\E"));
            }
            ('\\', Some('p' | 'P' | 'x')) if rest[2..].starts_with('{') => {
                taken = through("}");
                out += &rest[..taken];
            }
            ('\\', Some(escaped)) => {
                taken += escaped.len_utf8();
                out += match escaped {
                    'd' => "[0-9]",
                    'D' => "[^0-9]",
                    'w' => "[0-9A-Za-z_]",
                    'W' => "[^0-9A-Za-z_]",
                    's' => "[\\t\\n\\f\\r ]",
                    'S' => "[^\\t\\n\\f\\r ]",
                    'b' => "(?-u:\\b)",
                    'B' => "(?-u:\\B)",
                    '<' | '>' => &rest[1..2],
                    _ => &rest[..taken],
                };
            }
            ('[', Some(':')) if in_class => {
                taken = through(":]");
                out += &rest[..taken];
            }
            ('[', _) if !in_class => {
                in_class = true;
                taken = ["[^]", "[]", "["]
                    .iter()
                    .find(|start| rest.starts_with(**start))
                    .map_or(1, |start| start.len());
                out += &rest[..taken];
            }
            (']', _) if in_class => {
                in_class = false;
                out.push(first);
            }
            ('[' | '&' | '~', _) if in_class => out.extend(['\\', first]),
            ('-', _) if in_class && out.ends_with('-') => out += "\\-",
            ('{', _) if !in_class && !is_repetition(&rest[1..through("}")]) => out += "\\{",
            _ => out.push(first),
        }
        rest = &rest[taken..];
    }
    out
}

fn is_repetition(after_brace: &str) -> bool {
    let counts = after_brace.strip_suffix('}').unwrap_or("");
    counts.starts_with(|c: char| c.is_ascii_digit())
        && counts
            .replacen(',', "", 1)
            .bytes()
            .all(|b| b.is_ascii_digit())
}

fn result(regex: &Regex, found: &Captures<'_>) -> Outcome {
    let group = |index: usize| {
        found
            .get(index)
            .map_or(Value::Null, |group| group.as_str().into())
    };
    let names: Vec<&str> = regex.capture_names().flatten().collect();
    match (regex.captures_len() - 1, names.len()) {
        (0, _) => Ok(group(0)),
        (groups, 0) => Value::tuple((1..=groups).map(group).collect()),
        (groups, named) if groups == named => Value::object(
            names
                .into_iter()
                .zip(1..)
                .map(|(name, index)| (name.into(), group(index)))
                .collect(),
        ),
        _ => error("a pattern cannot mix named and unnamed groups"),
    }
}

fn first_match(args: &[Value]) -> Outcome {
    let text = args[1].to_text()?;
    let regex = compile(&args[0].to_text()?, &text)?;
    regex.captures(&text).map_or_else(
        || error("the pattern matches no part of the string"),
        |found| result(&regex, &found),
    )
}

fn all_matches(args: &[Value]) -> Outcome {
    let text = args[1].to_text()?;
    let regex = compile(&args[0].to_text()?, &text)?;
    let (mut results, mut bytes) = (Vec::new(), ELEMENT_BYTES);
    for found in regex.captures_iter(&text) {
        let value = result(&regex, &found)?;
        bytes += value.bytes();
        limits::check_size(bytes)?;
        results.push(value);
    }
    Value::sequence(SequenceKind::List, results)
}

fn replace(args: &[Value]) -> Outcome {
    let (text, search, new) = (args[0].to_text()?, args[1].to_text()?, args[2].to_text()?);
    let Some(pattern) = search
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'))
    else {
        limits::check_size(text.matches(&*search).count().saturating_mul(new.len()))?;
        return Ok(text.replace(&*search, &new).into());
    };
    let (mut out, mut copied) = (String::new(), 0);
    let references = new.matches('$').count();
    for found in compile(pattern, &text)?.captures_iter(&text) {
        let whole = found.get_match();
        limits::check_size(out.len() + references.saturating_mul(whole.len()))?;
        out += &text[copied..whole.start()];
        found.expand(&new, &mut out);
        copied = whole.end();
    }
    Ok((out + &text[copied..]).into())
}
