//! Hides from hcl-rs the heredocs whose end it would get wrong.
//!
//! It misses the terminator of an empty heredoc, and silently swallows the file up to a later one
//! of the same name. It also takes a line such as `EOF.txt` for the terminator `EOF`.

use crate::hcl::source::Span;
use std::borrow::Cow;

/// Each heredoc without an end costs a search of the rest of the file, so we stop after this many.
const MOST_UNTERMINATED: usize = 16;
/// A line may hold many `<<`, so no more than this many bytes after each are looked at.
const LONGEST_OPENING: usize = 256;

/// Returns text of the same length, in which each empty heredoc is `""`, and no line of a heredoc
/// begins with its delimiter except the last.
pub fn mask(original: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(original);
    if !original.contains("<<") {
        return text;
    }
    let mut previous_end = 0;
    let mut unterminated = 0;
    for (start, _) in original.match_indices("<<") {
        if unterminated > MOST_UNTERMINATED {
            break;
        }
        let is_inside_previous = start < previous_end;
        if is_inside_previous {
            continue;
        }
        let Some(opening) = Opening::at(original, start) else {
            continue;
        };
        let Some(heredoc) = opening.read_to_terminator(original) else {
            unterminated += 1;
            continue;
        };
        previous_end = heredoc.end;
        if heredoc.is_empty {
            let padding = " ".repeat(heredoc.end - start - "\"\"".len());
            let empty_string = format!("\"\"{padding}");
            text.to_mut()
                .replace_range(start..heredoc.end, &empty_string);
        }
        for span in heredoc.lookalikes {
            let disguise = "?".repeat(span.len());
            text.to_mut().replace_range(span, &disguise);
        }
    }
    text
}

/// The `<<EOF` or `<<-EOF` at the end of a line.
struct Opening<'a> {
    delimiter: &'a str,
    /// Where the next line starts.
    content_start: usize,
}

/// What was found between an opening and its terminator.
struct Heredoc {
    /// Where the terminator's delimiter ends.
    end: usize,
    is_empty: bool,
    /// The spans of the delimiter in lines that merely begin with it.
    lookalikes: Vec<Span>,
}

impl<'a> Opening<'a> {
    /// Reads the opening whose `<<` is at `start`, unless the rest of the line is no delimiter.
    fn at(text: &'a str, start: usize) -> Option<Self> {
        let nearby = &text[start..text.floor_char_boundary(start + LONGEST_OPENING)];
        let line = &nearby[..=nearby.find('\n')?];
        let delimiter = line
            .strip_prefix("<<")?
            .trim_start_matches('-')
            .trim_end_matches(['\r', '\n']);
        if hcl::Identifier::new(delimiter).is_err() {
            return None;
        }
        Some(Self {
            delimiter,
            content_start: start + line.len(),
        })
    }

    /// Reads up to the first line that holds only the delimiter, if there is one.
    fn read_to_terminator(&self, text: &str) -> Option<Heredoc> {
        let mut lookalikes = Vec::new();
        let mut line_start = self.content_start;
        for line in text[self.content_start..].split_inclusive('\n') {
            if line.trim() == self.delimiter {
                return Some(Heredoc {
                    end: line_start + line.trim_end().len(),
                    is_empty: line_start == self.content_start,
                    lookalikes,
                });
            }
            let unindented = line.trim_start();
            if unindented.starts_with(self.delimiter) {
                let start = line_start + line.len() - unindented.len();
                lookalikes.push(start..start + self.delimiter.len());
            }
            line_start += line.len();
        }
        None
    }
}
