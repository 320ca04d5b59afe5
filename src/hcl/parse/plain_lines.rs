//! Hides from hcl-rs most of each run of **plain lines**, which are like `name = "text"`.
//!
//! Most lines of a unit are such inputs, and hcl-rs would spend half of a scan's time on them. It
//! still sees the first and the last of a run, and so it still decides what the run is a part of.
//! That may be a comment or a heredoc too, whose text is never taken from what hcl-rs has seen.

use crate::hcl::source::Span;
use memchr::memchr_iter;
use rustc_hash::FxHashMap;

/// Most files have no more lines than this.
const USUAL_LINES: usize = 64;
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
pub type HiddenLines = FxHashMap<usize, Vec<PlainLine>>;

/// Returns text of the same length, in which the lines within each run say nothing.
pub fn hide(text: &str) -> (String, HiddenLines) {
    let mut lines: Vec<Option<PlainLine>> = Vec::with_capacity(USUAL_LINES);
    let mut start = 0;
    for line_break in memchr_iter(b'\n', text.as_bytes()) {
        lines.push(PlainLine::read(&text[start..=line_break], start));
        start = line_break + 1;
    }

    // hcl-rs skips a comment much faster than blanks. But ours would end one that is around it.
    let (opening, closing) = if text.contains("/*") {
        ("", "")
    } else {
        ("/*", "*/")
    };
    let mut shown = String::with_capacity(text.len());
    let mut hidden = HiddenLines::default();
    for run in lines.split(Option::is_none) {
        let [Some(first), within @ .., _] = run else {
            continue;
        };
        let mut hidden_lines = Vec::with_capacity(within.len());
        hidden_lines.extend(within.iter().flatten().cloned());
        if let Some((from, to)) = hidden_lines.first().zip(hidden_lines.last()) {
            shown.push_str(&text[shown.len()..from.name.start]);
            shown.push_str(opening);
            shown.push_str(&" ".repeat(to.string.end - shown.len() - closing.len()));
            shown.push_str(closing);
            hidden.insert(first.string.start, hidden_lines);
        }
    }
    shown.push_str(&text[shown.len()..]);
    (shown, hidden)
}

impl PlainLine {
    /// Reads the line that starts at an offset, if it is plain. An empty string does not count,
    /// since that is what an empty heredoc is masked as.
    fn read(line: &str, offset: usize) -> Option<Self> {
        let bytes = line.as_bytes();
        let name_start = skip(bytes, 0, is_blank);
        let name_end = skip(bytes, name_start, is_in_name);
        let sign = skip(bytes, name_end, is_blank);
        if bytes.get(sign) != Some(&b'=') {
            return None;
        }
        let opening_quote = skip(bytes, sign + 1, is_blank);
        let quoted = bytes[opening_quote..].strip_prefix(b"\"")?;
        let inside = quoted
            .strip_suffix(b"\"\n")
            .or(quoted.strip_suffix(b"\"\r\n"))?;

        // With no early end, the processor checks many bytes at once.
        let is_plain_string = inside
            .iter()
            .fold(!inside.is_empty(), |all, byte| all & is_plain_text(*byte));
        let is_plain = is_plain_string && is_mere_name(&line[name_start..name_end]);
        let string_start = offset + opening_quote;
        is_plain.then(|| Self {
            name: offset + name_start..offset + name_end,
            string: string_start..string_start + inside.len() + 2,
        })
    }
}

/// Returns the offset of the first byte from `start` on that is not skipped.
fn skip(bytes: &[u8], start: usize, is_skipped: impl Fn(u8) -> bool) -> usize {
    let skipped = bytes[start..].iter().take_while(|byte| is_skipped(**byte));
    start + skipped.count()
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// A string of such bytes has no escape and no template, and cannot end a comment.
fn is_plain_text(byte: u8) -> bool {
    !matches!(byte, b'"' | b'\\' | b'$' | b'%' | b'*' | b'\r')
}

fn is_mere_name(name: &str) -> bool {
    let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
    starts_well && !KEYWORDS.contains(&name)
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
            ("<<-EOF\n  a=\"1\"\n   b=\"2\"\n  c=\"3\"\n  EOF", r#""a=\"1\"\n b=\"2\"\nc=\"3\"\n""#),
            ("{\nRUNe = \"/*\"\n}.c", r#""3""#),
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
