//! Lines for a terminal. Colours are always written, and stripped on the way out where they are not wanted.

use crate::base::text::printable;
use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSeparator, WordSplitter};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const COMMAND: Style = AnsiColor::Cyan.on_default();

pub struct Page {
    text: String,
    width: usize,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self {
            text: String::new(),
            width,
        }
    }

    /// One line that is never broken, so that a name or a command can be copied.
    pub fn line(&mut self, indent: usize, pieces: &[(Style, &str)]) {
        self.text += &" ".repeat(indent);
        self.text.extend(
            pieces
                .iter()
                .map(|(style, text)| format!("{style}{}{style:#}", printable(text))),
        );
        self.text.push('\n');
    }

    /// A name and what happened to it, on one line if that fits.
    pub fn heading(&mut self, mark: (Style, &str), name: &str, rest: &str) {
        if rest.is_empty() {
            self.line(2, &[mark, (PLAIN, " "), (BOLD, name)]);
        } else if 6 + name.chars().count() + rest.chars().count() <= self.width {
            self.line(
                2,
                &[
                    mark,
                    (PLAIN, " "),
                    (BOLD, name),
                    (PLAIN, "  "),
                    (PLAIN, rest),
                ],
            );
        } else {
            self.heading(mark, name, "");
            self.prose(6, rest);
        }
    }

    /// Broken at spaces, but never within a quoted command.
    pub fn prose(&mut self, indent: usize, text: &str) {
        const UNBREAKABLE: &str = "\u{fdd2}";
        let text = printable(text);
        let pieces = text.split('`').enumerate().map(|(index, piece)| {
            if index % 2 == 1 {
                piece.replace(' ', UNBREAKABLE)
            } else {
                piece.into()
            }
        });
        let options = Options::new(self.width.saturating_sub(indent).max(20)).break_words(false);
        let options = options
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation);
        for line in textwrap::wrap(
            &pieces.collect::<Vec<_>>().join("`"),
            options.wrap_algorithm(textwrap::WrapAlgorithm::FirstFit),
        ) {
            self.line(indent, &[(PLAIN, &line.replace(UNBREAKABLE, " "))]);
        }
    }

    /// At most `most` lines.
    pub fn list<T: AsRef<str>>(&mut self, indent: usize, items: &[T], most: usize) {
        let shown = if items.len() > most {
            most - 1
        } else {
            items.len()
        };
        items[..shown]
            .iter()
            .for_each(|item| self.line(indent, &[(PLAIN, item.as_ref())]));
        if shown < items.len() {
            self.line(
                indent,
                &[(DIM, &format!("and {} more", items.len() - shown))],
            );
        }
    }

    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// A CI runner obeys a line that starts with `::`, or holds `##[`, whoever wrote it.
    pub fn finish(self) -> String {
        let defuse = |line: &str| {
            let bare = anstream::adapter::strip_str(line).to_string();
            if bare.trim_start().starts_with("::") {
                line.replacen("::", "\\::", 1)
            } else {
                line.into()
            }
        };
        self.text
            .split_inclusive('\n')
            .map(defuse)
            .collect::<String>()
            .replace("##[", "##\\[")
    }
}
