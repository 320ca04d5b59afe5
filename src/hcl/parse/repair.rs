//! Rewrites what hcl-rs misreads or rejects into text of the same length, so that every span stays true.
//!
//! Lowering takes all literal text from the original, so a rewrite that lands inside a heredoc changes no value.

use super::SyntaxError;
use crate::hcl::Span;
use hcl::edit::parser::{parse_body, parse_expr};
use hcl::edit::structure::Body;
use std::borrow::Cow;
use std::collections::HashMap;

/// Each repair parses the file again.
const MOST_PARSED_BYTES: usize = 32 << 20;
const MOST_REPAIRS: usize = 500;

#[derive(Default)]
pub struct Repairs {
    /// Repeated object keys that were given another name: their spans, by where they start.
    renamed_keys: HashMap<usize, Span>,
    /// Line breaks that were blanked, with the error that stands if the break was not allowed after all.
    joined_lines: Vec<SyntaxError>,
}

impl Repairs {
    pub fn parse(original: &str) -> Result<(Body, Self), SyntaxError> {
        let mut text = mask_heredocs(original);
        // The keyword is known by what follows it, and a carriage return does not count.
        if text.contains("for\r\n") {
            text = text.replace("for\r\n", "for \n").into();
        }
        let mut repairs = Self::default();
        let mut attempt = 0;
        loop {
            let error = match parse_body(&text) {
                Ok(body) => return Ok((body, repairs)),
                Err(error) => SyntaxError::from(error),
            };
            attempt += 1;
            let offset = error.span.start;
            if attempt > MOST_REPAIRS
                || attempt * text.len() > MOST_PARSED_BYTES
                || !text.is_char_boundary(offset)
            {
                return Err(error);
            }
            if error.message.contains("redefined object key") {
                let span = key_span(original, offset).ok_or(error)?;
                text.to_mut()
                    .replace_range(span.clone(), &stand_in(attempt, span.len()));
                repairs.renamed_keys.insert(offset, span);
            } else if let Some(span) = break_in_expression(&text, offset) {
                text.to_mut()
                    .replace_range(span.clone(), &" ".repeat(span.len()));
                repairs.joined_lines.push(error);
            } else {
                return Err(repairs.joined_lines.into_iter().next().unwrap_or(error));
            }
        }
    }

    pub fn renamed_key(&self, start: usize) -> Option<&Span> {
        self.renamed_keys.get(&start)
    }

    /// HCL ignores line breaks only within the given spans.
    pub fn check_joined_lines(self, multiline: &[Span]) -> Result<(), SyntaxError> {
        let allowed = |error: &SyntaxError| {
            multiline
                .iter()
                .any(|span| span.contains(&error.span.start))
        };
        self.joined_lines
            .into_iter()
            .find(|error| !allowed(error))
            .map_or(Ok(()), Err)
    }
}

/// Replaces empty heredocs, which swallow what follows them, and disguises lines that merely begin with the terminator.
fn mask_heredocs(original: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(original);
    let mut masked_until = 0;
    let mut unterminated = 0;
    for (start, _) in original.match_indices("<<") {
        let mut lines = original[start..].split_inclusive('\n');
        let opening = lines.next().unwrap_or_default();
        let delimiter = opening[2..]
            .trim_start_matches('-')
            .trim_end_matches(['\r', '\n']);
        if start < masked_until || unterminated > 16 || hcl::Identifier::new(delimiter).is_err() {
            continue;
        }
        let mut offset = start + opening.len();
        let mut lookalikes = Vec::new();
        let terminator = lines.find(|line| {
            let indent = line.len() - line.trim_start().len();
            if line.trim() == delimiter {
                return true;
            }
            if line[indent..].starts_with(delimiter) {
                lookalikes.push(offset + indent..offset + indent + delimiter.len());
            }
            offset += line.len();
            false
        });
        let Some(terminator) = terminator else {
            unterminated += 1;
            continue;
        };
        masked_until = offset + terminator.trim_end().len();
        if offset == start + opening.len() {
            text.to_mut().replace_range(
                start..masked_until,
                &format!("\"\"{}", " ".repeat(masked_until - start - 2)),
            );
        }
        for span in lookalikes {
            text.to_mut()
                .replace_range(span.clone(), &"?".repeat(span.len()));
        }
    }
    text
}

/// The key that starts at `start`: the shortest expression there that an `=` or `:` follows.
fn key_span(text: &str, start: usize) -> Option<Span> {
    let line = text[start..].lines().next()?;
    let mut keys = line
        .match_indices(['=', ':'])
        .take(8)
        .map(|(end, _)| line[..end].trim_end());
    keys.find(|key| parse_expr(key).is_ok())
        .map(|key| start..start + key.len())
}

/// An identifier of the given length. Should it be taken too, the next attempt tries another.
fn stand_in(mut serial: usize, length: usize) -> String {
    let mut letter = || {
        let digit = serial % 26;
        serial /= 26;
        char::from(b'A' + digit as u8)
    };
    (0..length).map(|_| letter()).collect()
}

/// The line break at `offset`, if an operator stands on one side of it and no comment could grow by losing it.
fn break_in_expression(text: &str, offset: usize) -> Option<Span> {
    const OPERATORS: [char; 8] = ['?', ':', '&', '|', '!', '-', '+', '='];
    let (before, after) = (text[..offset].trim_end(), text[offset..].trim_start());
    let span = before.len()..text.len() - after.len();
    let last_line = before.lines().next_back()?;
    let commented = last_line.contains('#') || last_line.contains("//");
    let continues = before.ends_with(OPERATORS) || after.starts_with(OPERATORS);
    (text[span.clone()].contains('\n') && continues && !commented).then_some(span)
}
