//! Hides from hcl-rs most of each run of **plain lines**, which are like `name = "text"`.
//!
//! Most lines of a unit are such inputs, and hcl-rs would spend half of a scan's time on them. It
//! still sees the first and the last of a run, and so it still decides what the run is a part of.
//! That may be a comment or a heredoc too, whose text is never taken from what hcl-rs has seen.

use crate::hcl::source::Span;
use std::collections::HashMap;

/// A string with none of these has no escape and no template, and cannot end a comment.
const SPECIAL: [u8; 6] = *b"\"\\$%*\r";
const BLANKS: [char; 2] = [' ', '\t'];
/// As keys, these are not mere names.
const KEYWORDS: [&str; 4] = ["true", "false", "null", "for"];

/// Where the parts of one plain line are in its file.
#[derive(Clone)]
pub struct PlainLine {
    pub name: Span,
    /// The string with its quotes.
    pub string: Span,
}

/// The lines that were hidden, by where the string of their run's first line starts.
pub type HiddenLines = HashMap<usize, Vec<PlainLine>>;

/// Returns text of the same length, in which the lines within each run are blank.
pub fn hide(text: &str) -> (String, HiddenLines) {
    let mut start = 0;
    let lines: Vec<Option<PlainLine>> = text
        .split_inclusive('\n')
        .map(|line| {
            start += line.len();
            PlainLine::read(line, start - line.len())
        })
        .collect();

    let mut shown = String::with_capacity(text.len());
    let mut hidden = HiddenLines::new();
    for run in lines.split(Option::is_none) {
        let [Some(first), within @ .., _] = run else {
            continue;
        };
        let within: Vec<PlainLine> = within.iter().flatten().cloned().collect();
        if let Some((from, to)) = within.first().zip(within.last()) {
            shown.push_str(&text[shown.len()..from.name.start]);
            shown.push_str(&" ".repeat(to.string.end - from.name.start));
            hidden.insert(first.string.start, within);
        }
    }
    shown.push_str(&text[shown.len()..]);
    (shown, hidden)
}

impl PlainLine {
    /// Reads the line that starts at an offset, if it is plain. An empty string does not count,
    /// since that is what an empty heredoc is masked as.
    fn read(line: &str, offset: usize) -> Option<Self> {
        let (before, rest) = line.split_once('"')?;
        let from_name = before.trim_start_matches(BLANKS);
        let name = from_name.trim_end_matches(BLANKS).strip_suffix('=')?;
        let name = name.trim_end_matches(BLANKS);
        let rest = rest.strip_suffix('\n')?;
        let inside = rest.strip_suffix('\r').unwrap_or(rest).strip_suffix('"')?;

        let is_plain = !inside.is_empty() && !inside.bytes().any(|byte| SPECIAL.contains(&byte));
        let name_start = offset + before.len() - from_name.len();
        let string_start = offset + before.len();
        (is_plain && is_mere_name(name)).then(|| Self {
            name: name_start..name_start + name.len(),
            string: string_start..string_start + inside.len() + 2,
        })
    }
}

fn is_mere_name(name: &str) -> bool {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
    starts_well && name.bytes().all(is_in_name) && !KEYWORDS.contains(&name)
}

#[cfg(test)]
mod tests {
    use crate::hcl::{Source, encode_json, evaluate_constant, parse};

    /// A run whose middle two lines are hidden.
    const RUN: &str = "a = \"1\"\n b = \"é #\"\r\n\tc=\"3\"\nd = \"4\"\n";

    #[test]
    fn a_run_keeps_its_meaning_wherever_it_stands() {
        #[rustfmt::skip]
        let cases = [
            // An expression, and its value as JSON, or nothing if it does not parse.
            ("{\nRUN}", r#"{"a":"1","b":"é #","c":"3","d":"4"}"#),
            ("{\nb = 0\nRUN(\"c\") = 5\n}", r#"{"a":"1","b":"é #","c":5,"d":"4"}"#),
            ("{\nRUNa = \"5\"\ne = \"6\"\n}.a", r#""5""#),
            ("{\nRUNe = <<EOF\nEOF\nf = \"6\"\n}.e", r#""""#),
            ("{\n/*\nRUN*/\n}", "{}"),
            ("<<EOF\nRUNEOF", r#""a = \"1\"\n b = \"é #\"\r\n\tc=\"3\"\nd = \"4\"\n""#),
            ("<<EOF\n${{\nRUN}.c}!\nEOF", r#""3!\n""#),
            ("[\nRUN]", ""),
            ("\"open\nRUN\"", ""),
            ("1\nc = 2\nRUN", ""),
        ];
        for (expression, expected) in cases {
            let text = format!("x = {}\n", expression.replace("RUN", RUN));
            let json = parse(Source::new("x.hcl", text)).map(|document| {
                let value = evaluate_constant(&document.source, &document.body.attributes[0].value);
                encode_json(&value.unwrap()).unwrap()
            });
            assert_eq!(json.unwrap_or_default(), expected, "{expression}");
        }
    }

    #[test]
    fn hidden_attributes_keep_their_order_and_their_places() {
        let document = parse(Source::new("x.hcl", RUN)).unwrap();
        let attributes = document.body.attributes.iter();
        let written = attributes.map(|it| format!("{}{}", it.name, &RUN[it.value.span.clone()]));
        assert_eq!(String::from_iter(written), r#"a"1"b"é #"c"3"d"4""#);
    }
}
