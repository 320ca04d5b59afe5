//! Compiles regular expressions that are written in Go's dialect.
//!
//! The `regex` crate's dialect is nearly the same. But in Go, classes such as `\d` are ASCII only,
//! and some characters are literal that are operators here.

use crate::hcl::value::Gap;
use regex::{Regex, RegexBuilder};
use std::cell::RefCell;
use std::collections::HashMap;

const MOST_CACHED_PATTERNS: usize = 64;
const MOST_COMPILED_BYTES: usize = 4 << 20;

thread_local! {
    /// Compiling is slow, and all the units that include one file use the same few patterns.
    static CACHE: RefCell<HashMap<String, Regex>> = RefCell::default();
}

/// Compiles a pattern. A failure is an unknown, since the dialects differ in what they reject.
pub fn compile(pattern: &str) -> Result<Regex, Gap> {
    if let Some(regex) = CACHE.with_borrow(|cache| cache.get(pattern).cloned()) {
        return Ok(regex);
    }
    let regex = RegexBuilder::new(&translate(pattern))
        .size_limit(MOST_COMPILED_BYTES)
        .build()
        .map_err(|_| Gap::unknown("the regular expression is invalid or not supported"))?;
    CACHE.with_borrow_mut(|cache| {
        if cache.len() >= MOST_CACHED_PATTERNS {
            cache.clear();
        }
        cache.insert(pattern.into(), regex.clone());
    });
    Ok(regex)
}

fn translate(pattern: &str) -> String {
    let mut translator = Translator {
        rest: pattern,
        output: String::new(),
        is_in_class: false,
    };
    while let Some(next) = translator.rest.chars().next() {
        if next == '\\' {
            translator.escape();
        } else if translator.is_in_class {
            translator.inside_class(next);
        } else {
            translator.outside_class(next);
        }
    }
    translator.output
}

/// Moves a pattern to the output piece by piece. All lengths are in bytes.
struct Translator<'a> {
    /// What has not been translated yet.
    rest: &'a str,
    output: String,
    /// Whether `rest` starts within `[...]`.
    is_in_class: bool,
}

impl Translator<'_> {
    /// Translates a backslash and what it governs.
    fn escape(&mut self) {
        let Some(escaped) = self.rest[1..].chars().next() else {
            return self.copy(1);
        };
        let length = 1 + escaped.len_utf8();
        match escaped {
            'Q' => self.quoted_text(),
            // These are `\p{Greek}` and `\x{10FFFF}`, whose brace starts no repetition.
            'p' | 'P' | 'x' if self.rest[length..].starts_with('{') => {
                self.copy(self.length_through("}"));
            }
            _ => match equivalent_of_escape(escaped) {
                Some(equivalent) => self.replace(length, equivalent),
                None => self.copy(length),
            },
        }
    }

    /// Translates `\Q...\E`, within which Go takes everything literally.
    fn quoted_text(&mut self) {
        let length = self.length_through(r"\E");
        let literal = self.rest[r"\Q".len()..length].trim_end_matches(r"\E");
        self.replace(length, &regex::escape(literal));
    }

    fn outside_class(&mut self, next: char) {
        match next {
            '[' => self.open_class(),
            // Go takes a brace literally unless it starts a repetition.
            '{' if !self.starts_repetition() => self.copy_as_literal(),
            _ => self.copy(next.len_utf8()),
        }
    }

    /// A `]` that comes first in a class is a member, and does not close it.
    fn open_class(&mut self) {
        let opening = ["[^]", "[]"]
            .into_iter()
            .find(|opening| self.rest.starts_with(opening))
            .unwrap_or("[");
        self.copy(opening.len());
        self.is_in_class = true;
    }

    fn inside_class(&mut self, next: char) {
        match next {
            // This is a named class, such as `[:alpha:]`.
            '[' if self.rest.starts_with("[:") => self.copy(self.length_through(":]")),
            ']' => {
                self.copy(1);
                self.is_in_class = false;
            }
            // Go has no nested classes, and no `&&`, `~~` or `--` to combine them.
            '[' | '&' | '~' => self.copy_as_literal(),
            '-' if self.output.ends_with('-') => self.copy_as_literal(),
            _ => self.copy(next.len_utf8()),
        }
    }

    /// Tells whether the brace that comes next starts `{2}`, `{2,}` or `{2,5}`.
    fn starts_repetition(&self) -> bool {
        let Some((counts, _)) = self.rest[1..].split_once('}') else {
            return false;
        };
        let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        !least.is_empty() && is_digits(least) && is_digits(most)
    }

    /// Measures up to and including `end`, or all the rest if there is no `end`.
    fn length_through(&self, end: &str) -> usize {
        match self.rest.find(end) {
            Some(start) => start + end.len(),
            None => self.rest.len(),
        }
    }

    fn copy(&mut self, length: usize) {
        self.replace(length, &self.rest[..length]);
    }

    /// Copies the next character, which must be ASCII, with a backslash before it.
    fn copy_as_literal(&mut self) {
        self.output.push('\\');
        self.copy(1);
    }

    fn replace(&mut self, length: usize, replacement: &str) {
        self.output.push_str(replacement);
        self.rest = &self.rest[length..];
    }
}

/// Returns what to write for an escape that means something else in Go.
fn equivalent_of_escape(escaped: char) -> Option<&'static str> {
    match escaped {
        'd' => Some("[0-9]"),
        'D' => Some("[^0-9]"),
        'w' => Some("[0-9A-Za-z_]"),
        'W' => Some("[^0-9A-Za-z_]"),
        's' => Some(r"[\t\n\f\r ]"),
        'S' => Some(r"[^\t\n\f\r ]"),
        'b' => Some(r"(?-u:\b)"),
        'B' => Some(r"(?-u:\B)"),
        // Here, these two would mean the start and the end of a word.
        '<' => Some("<"),
        '>' => Some(">"),
        _ => None,
    }
}
