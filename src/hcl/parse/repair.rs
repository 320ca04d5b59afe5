//! Rewrites the valid HCL that hcl-rs misreads or rejects, until it parses.
//!
//! Each rewrite keeps the length of the text, so that every span stays true. Lowering takes all
//! literal text from the original, so a rewrite that lands inside a heredoc changes no value.

use super::error::SyntaxError;
use super::heredocs;
use super::plain_lines::{self, HiddenLines, PlainLine};
use crate::hcl::source::Span;
use hcl::edit::parser::{self, parse_expr};
use hcl::edit::structure::Body;
use hcl::edit::template::Template;
use std::borrow::Cow;
use std::collections::HashMap;

/// Each repair parses the file again, so both their number and the total work are bounded.
const MOST_REPAIRS: usize = 500;
const MOST_PARSED_BYTES: usize = 32 << 20;
/// How many of the `=` and `:` on a line are tried as the end of a key.
const MOST_KEY_ENDS: usize = 8;

/// The rewrites that later stages must know of.
#[derive(Default)]
pub struct Repairs {
    /// The spans of repeated object keys that were given another name, by where they start.
    /// hcl-rs rejects a repeated key, but in Terragrunt the last one wins.
    renamed_keys: HashMap<usize, Span>,
    /// For each line break that was blanked, the error that stands if HCL allows no break there.
    joined_lines: Vec<SyntaxError>,
    hidden_lines: HiddenLines,
}

impl Repairs {
    /// Returns the span of the original key, if the key that starts here was renamed.
    pub fn renamed_key(&self, start: usize) -> Option<&Span> {
        self.renamed_keys.get(&start)
    }

    /// Returns the lines that were hidden just after the value that starts here.
    pub fn hidden_after(&self, start: usize) -> &[PlainLine] {
        self.hidden_lines.get(&start).map_or(&[], Vec::as_slice)
    }

    /// Fails if a line break was blanked outside the spans in which HCL ignores line breaks.
    pub fn check_joined_lines(self, multiline_spans: &[Span]) -> Result<(), SyntaxError> {
        for error in self.joined_lines {
            let offset = error.span.start;
            if !multiline_spans.iter().any(|span| span.contains(&offset)) {
                return Err(error);
            }
        }
        Ok(())
    }
}

/// Parses a file of attributes and blocks with hcl-rs, and tries again after each error that can be
/// repaired.
///
/// Only the finished tree shows where line breaks are allowed, so the caller must go on to call
/// [`Repairs::check_joined_lines`].
pub fn parse_body(original: &str) -> Result<(Body, Repairs), SyntaxError> {
    let (shown, hidden_lines) = plain_lines::hide(&heredocs::mask(original));
    let (body, repairs) = parse_with_repairs(original, shown.into(), parser::parse_body)?;
    Ok((
        body,
        Repairs {
            hidden_lines,
            ..repairs
        },
    ))
}

/// Parses a template that has no quotes around it, as [`parse_body`] parses a file.
pub fn parse_template(original: &str) -> Result<(Template, Repairs), SyntaxError> {
    parse_with_repairs(original, original.into(), parser::parse_template)
}

fn parse_with_repairs<T>(
    original: &str,
    mut text: Cow<'_, str>,
    parse: fn(&str) -> Result<T, parser::Error>,
) -> Result<(T, Repairs), SyntaxError> {
    // hcl-rs knows this keyword by the white space after it, and a carriage return does not count.
    if text.contains("for\r\n") {
        text = text.replace("for\r\n", "for \n").into();
    }
    let mut repairs = Repairs::default();
    let mut attempts = 0;
    loop {
        let error = match parse(&text) {
            Ok(tree) => return Ok((tree, repairs)),
            Err(error) => SyntaxError::from(error),
        };
        attempts += 1;
        let offset = error.span.start;
        let is_too_costly = attempts > MOST_REPAIRS || attempts * text.len() > MOST_PARSED_BYTES;
        if is_too_costly || !text.is_char_boundary(offset) {
            return Err(error);
        }

        if error.message.contains("redefined object key") {
            let span = key_span(original, offset).ok_or(error)?;
            let name = stand_in_name(attempts, span.len());
            text.to_mut().replace_range(span.clone(), &name);
            repairs.renamed_keys.insert(offset, span);
        } else if let Some(span) = line_break_in_expression(&text, offset) {
            let blanks = " ".repeat(span.len());
            text.to_mut().replace_range(span, &blanks);
            repairs.joined_lines.push(error);
        } else {
            // Joining lines may be what caused this error, so the one before that is reported.
            let first_join = repairs.joined_lines.into_iter().next();
            return Err(first_join.unwrap_or(error));
        }
    }
}

/// Finds the key that starts at `start`, as the shortest expression that `=` or `:` follows.
fn key_span(text: &str, start: usize) -> Option<Span> {
    let line = text[start..].lines().next()?;
    for (end, _) in line.match_indices(['=', ':']).take(MOST_KEY_ENDS) {
        let key = line[..end].trim_end();
        if parse_expr(key).is_ok() {
            return Some(start..start + key.len());
        }
    }
    None
}

/// Spells `serial` in capital letters, as an identifier of the given length. If that name is taken
/// too, the next attempt tries another.
fn stand_in_name(mut serial: usize, length: usize) -> String {
    const LETTERS: usize = 26;
    let mut name = String::with_capacity(length);
    for _ in 0..length {
        name.push(char::from(b'A' + (serial % LETTERS) as u8));
        serial /= LETTERS;
    }
    name
}

/// Finds the white space around `offset`, if it is a line break in the middle of an expression.
///
/// hcl-rs rejects some that HCL allows, such as one after `!`, one in a conditional in a `for`, or
/// one in a template's directive.
fn line_break_in_expression(text: &str, offset: usize) -> Option<Span> {
    const OPERATORS: &[char] = &[
        '?', ':', '&', '|', '!', '-', '+', '=', '*', '/', '%', '<', '>',
    ];
    let before = text[..offset].trim_end();
    let after = text[offset..].trim_start();
    let white_space = before.len()..text.len() - after.len();
    let previous_line = before.lines().next_back()?;

    let is_line_break = text[white_space.clone()].contains('\n');
    let is_next_to_operator = before.ends_with(OPERATORS) || after.starts_with(OPERATORS);
    // Without its line break, a comment would swallow the next line.
    let may_end_comment = previous_line.contains('#') || previous_line.contains("//");
    if is_line_break && is_next_to_operator && !may_end_comment {
        Some(white_space)
    } else {
        None
    }
}
