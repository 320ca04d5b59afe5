//! Lines for a terminal. Colours are always written, and are stripped on the way out where they
//! are not wanted. Every text is made safe to print here.

use crate::base::text::{printable, without_ci_commands};
use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const COMMAND: Style = AnsiColor::Cyan.on_default();

/// The indent of a heading, and of what stands under one.
pub const HEADING: usize = 2;
pub const DETAIL: usize = 6;

/// However narrow the terminal, prose gets this many columns.
const NARROWEST_PROSE: usize = 20;
/// Stands in for a space while text is wrapped. Unicode never assigns this character.
const UNBREAKABLE_SPACE: &str = "\u{fdd2}";

/// Some text in one style.
pub type Piece<'a> = (Style, &'a str);

/// A report that is being written.
pub struct Page {
    text: String,
    width: usize,
}

impl Page {
    /// Starts an empty page whose prose is wrapped at this many columns.
    pub fn new(width: usize) -> Self {
        Self {
            text: String::new(),
            width,
        }
    }

    /// Writes one line that is never broken, so that a name or a command can be copied.
    pub(super) fn line(&mut self, indent: usize, pieces: &[Piece<'_>]) {
        self.text += &" ".repeat(indent);
        for (style, text) in pieces {
            self.text += &format!("{style}{}{style:#}", printable(text));
        }
        self.text.push('\n');
    }

    /// Writes a mark, a name and what happened to it, on one line if that fits.
    pub(super) fn heading(&mut self, mark: Piece<'_>, name: &str, rest: &str) {
        let mut pieces = vec![mark, (PLAIN, " "), (BOLD, name)];
        let fits = DETAIL + name.chars().count() + rest.chars().count() <= self.width;
        if fits && !rest.is_empty() {
            pieces.extend([(PLAIN, "  "), (PLAIN, rest)]);
        }
        self.line(HEADING, &pieces);
        if !fits && !rest.is_empty() {
            self.prose(DETAIL, rest);
        }
    }

    /// Writes sentences. They are broken at spaces, but never within a command in backticks.
    pub(super) fn prose(&mut self, indent: usize, text: &str) {
        let mut pieces: Vec<String> = printable(text).split('`').map(String::from).collect();
        for command in pieces.iter_mut().skip(1).step_by(2) {
            *command = command.replace(' ', UNBREAKABLE_SPACE);
        }
        let options = Options::new(self.width.saturating_sub(indent).max(NARROWEST_PROSE))
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(WrapAlgorithm::FirstFit);
        for line in textwrap::wrap(&pieces.join("`"), options) {
            self.line(indent, &[(PLAIN, &line.replace(UNBREAKABLE_SPACE, " "))]);
        }
    }

    /// Writes a report's verdict on one line, or else with a line for each sentence.
    pub(super) fn verdict(&mut self, style: Style, text: &str) {
        if text.chars().count() <= self.width {
            return self.line(0, &[(style, text)]);
        }
        for sentence in text.split_inclusive(". ") {
            self.line(0, &[(style, sentence.trim_end())]);
        }
    }

    /// Writes one line for each item, but at most `most` lines. The last then counts the rest.
    pub(super) fn list(&mut self, indent: usize, items: &[impl AsRef<str>], most: usize) {
        let shown = if items.len() > most {
            most - 1
        } else {
            items.len()
        };
        for item in &items[..shown] {
            self.line(indent, &[(PLAIN, item.as_ref())]);
        }
        if shown < items.len() {
            self.line(
                indent,
                &[(DIM, &format!("and {} more", items.len() - shown))],
            );
        }
    }

    /// Returns how many lines have been written.
    pub(super) fn line_count(&self) -> usize {
        self.text.lines().count()
    }

    /// Leaves one empty line, unless the page is empty or has just had one.
    pub(super) fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Returns the text. A CI runner finds no command in it, not even in a line that starts with
    /// `::` only once its colours are gone.
    pub(super) fn finish(self) -> String {
        let mut text = String::new();
        for line in self.text.split_inclusive('\n') {
            let without_colours = anstream::adapter::strip_str(line).to_string();
            if without_colours.trim_start().starts_with("::") {
                text += &line.replacen("::", "\\::", 1);
            } else {
                text += line;
            }
        }
        without_ci_commands(&text).into_owned()
    }
}
