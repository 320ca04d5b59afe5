//! The few lines of a file that a notice quotes.

use super::text::{is_unprintable, printable};
use miette::{MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};
use std::ops::Range;

/// How many bytes of a line are shown on each side of the place that it is quoted for.
const MARGIN_BYTES: usize = 160;
/// Stands where a line has been cut.
const CUT: &str = "…";

/// One line of a file with the lines around it, cut to a length that can be shown.
#[derive(Debug, PartialEq)]
pub struct Excerpt {
    file_name: String,
    text: String,
    /// The bytes of `text` to underline.
    pub span: Range<usize>,
    /// How many lines of the file come before `text`.
    lines_before: usize,
    /// How far along its line the span starts in the file, in bytes.
    column: usize,
}

impl Excerpt {
    /// Quotes the bytes of a file that `span` names, as far as the end of their first line.
    pub fn new(file_name: &str, file: &str, span: Range<usize>) -> Self {
        let start = file.floor_char_boundary(span.start);
        let line_start = start_of_line(file, start);
        let previous_start = start_of_line(file, line_start.saturating_sub(1));
        let mut lines = file[start..].split_inclusive('\n');
        let rest_of_line = lines.next().unwrap_or_default();
        let next_line = lines.next().unwrap_or_default();

        let mut text = beginning_of(&file[previous_start..line_start]);
        text += &ending_of(&file[line_start..start]);
        let underline_start = text.len();
        let rest_shown = beginning_of(rest_of_line);
        let underlined = rest_shown.trim_end_matches(['\r', '\n']);
        let underline_length = underlined.floor_char_boundary(span.len());
        text += &rest_shown;
        text += &beginning_of(next_line);
        Self {
            file_name: printable(file_name).into(),
            text,
            span: underline_start..underline_start + underline_length,
            lines_before: file[..previous_start].matches('\n').count(),
            column: start - line_start,
        }
    }
}

/// Returns where the line that holds the byte at `offset` starts.
fn start_of_line(file: &str, offset: usize) -> usize {
    let before = &file.as_bytes()[..offset];
    let line_break = before.iter().rposition(|&byte| byte == b'\n');
    line_break.map_or(0, |position| position + 1)
}

/// Returns as much of the beginning of a line as is shown, with its line break if it has one.
fn beginning_of(line: &str) -> String {
    let content = line.trim_end_matches(['\r', '\n']);
    let end = content.floor_char_boundary(MARGIN_BYTES);
    let mut shown = blanked(&content[..end]);
    if end < content.len() {
        shown += CUT;
    }
    if line.ends_with('\n') {
        shown.push('\n');
    }
    shown
}

/// Returns as much of the end of a piece of a line as is shown.
fn ending_of(piece: &str) -> String {
    let start = piece.floor_char_boundary(piece.len().saturating_sub(MARGIN_BYTES));
    let cut = if start > 0 { CUT } else { "" };
    format!("{cut}{}", blanked(&piece[start..]))
}

/// Puts blanks of equal length in the place of control characters, so that every span stays true.
fn blanked(text: &str) -> String {
    let mut blanked = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) && character != '\t' {
            blanked += &" ".repeat(character.len_utf8());
        } else {
            blanked.push(character);
        }
    }
    blanked
}

/// Gives the renderer the excerpt's text under the line and column numbers of the whole file.
impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        lines_above: usize,
        lines_below: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let contents = self.text.read_span(span, lines_above, lines_below)?;
        let starts_at_underline = contents.span().offset() == self.span.start;
        let column = if starts_at_underline {
            self.column
        } else {
            contents.column()
        };
        Ok(Box::new(MietteSpanContents::new_named(
            self.file_name.clone(),
            contents.data(),
            *contents.span(),
            self.lines_before + contents.line(),
            column,
            contents.line_count(),
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_around_the_place_and_keeps_its_numbers() {
        let long = "é".repeat(70_000);
        let file = format!("one\ntwo\n{long}\r\n{long}HERE\u{1b}{long}\n{long}\nsix\n");
        let start = file.find("HERE").unwrap();
        let excerpt = Excerpt::new("a.hcl", &file, start..start + 4);

        let margin = "é".repeat(80);
        let after = "é".repeat(77);
        let expected = format!("{margin}…\n…{margin}HERE {after}…\n{margin}…\n");
        assert_eq!(excerpt.text, expected);
        assert_eq!(&excerpt.text[excerpt.span.clone()], "HERE");
        let place = excerpt
            .read_span(&excerpt.span.clone().into(), 0, 0)
            .unwrap();
        assert_eq!((place.line(), place.column()), (3, 140_000));
    }
}
