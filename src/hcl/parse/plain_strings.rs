//! Hides from hcl-rs the text of the strings that need no decoding.
//!
//! Most lines of a unit are like `name = "text"`. hcl-rs tries several parsers on each character of
//! a string, which would be a quarter of the time that it takes to read a tree.

use crate::hcl::source::Span;

/// A string with none of these has no escape and no template, and cannot end a comment.
const SPECIAL: [u8; 6] = *b"\"\\$%*\r";

/// Returns text of the same length, in which each such string is `""` and then spaces.
///
/// The line may just as well lie in a comment or in a heredoc, whose text is never taken from here.
pub fn mask(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let Some(string) = plain_string_in(line) else {
            masked.push_str(line);
            continue;
        };
        masked.push_str(&line[..string.start]);
        masked.push_str("\"\"");
        masked.extend(std::iter::repeat_n(' ', string.len() - 2));
        masked.push_str(&line[string.end..]);
    }
    masked
}

/// Returns the true span of a string that hcl-rs has seen as empty, if [`mask`] made it so.
pub fn unmasked(original: &str, seen: &Span) -> Option<Span> {
    let inside = original.get(seen.start..)?.strip_prefix('"')?;
    let length = inside.find('"').filter(|&length| length > 0)?;
    Some(seen.start..seen.start + length + 2)
}

/// Returns where the string is, with its quotes, if a line is just `name = "text"`.
fn plain_string_in(line: &str) -> Option<Span> {
    let (before, rest) = line.split_once('"')?;
    let name = before.trim_ascii().strip_suffix('=')?.trim_ascii_end();
    let inside = rest.trim_ascii_end().strip_suffix('"')?;

    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let is_name = !name.is_empty() && name.bytes().all(is_in_name);
    let is_plain = !inside.bytes().any(|byte| SPECIAL.contains(&byte));
    (is_name && is_plain).then(|| before.len()..before.len() + inside.len() + 2)
}

#[cfg(test)]
mod tests {
    use crate::hcl::{Source, encode_json, evaluate_constant, parse};

    #[test]
    fn a_line_that_looks_like_a_plain_string_keeps_its_meaning_anywhere() {
        #[rustfmt::skip]
        let cases = [
            // An expression, and its value as JSON, or nothing if it does not parse.
            ("{\n a = \"é #\"\r\n b = \"\"\n (\"c\") = \"x\"\n}", r#"{"a":"é #","b":"","c":"x"}"#),
            ("{\n a = \"first\"\n a = \"last\"\n}", r#"{"a":"last"}"#),
            ("<<-EOF\n  a = \"text\"\n  EOF", r#""a = \"text\"\n""#),
            ("<<EOF\n${{\n a = \"text\"\n}.a}!\nEOF", r#""text!\n""#),
            ("<<EOF\nEOF = \"text\"\nEOF", r#""EOF = \"text\"\n""#),
            ("[/*\n a = \"*/\"\n]", ""),
            ("\"open\n a = \"text\"\n\"", ""),
        ];
        for (expression, expected) in cases {
            let document = parse(Source::new("x.hcl", format!("x = {expression}\n")));
            let json = document.map(|document| {
                let value = evaluate_constant(&document.source, &document.body.attributes[0].value);
                encode_json(&value.unwrap()).unwrap()
            });
            assert_eq!(json.unwrap_or_default(), expected, "{expression}");
        }
    }

    #[test]
    fn a_masked_string_keeps_its_span() {
        let document = parse(Source::new("x.hcl", "x = \"text\"\n")).unwrap();
        assert_eq!(document.body.attributes[0].value.span, 4..10);
    }
}
