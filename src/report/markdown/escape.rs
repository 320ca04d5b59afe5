//! Keeps the names from buckets and trees from becoming Markdown.

use crate::base::text::printable;

/// No single name may use up the page.
const LONGEST_TEXT: usize = 2_000;
/// GitHub finds mentions and links after unescaping, so only this invisible character stops them.
const WORD_JOINER: &str = "&#8288;";

/// Returns text that can hold no markup, link or mention.
pub fn plain(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars().take(LONGEST_TEXT) {
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '@' | '#' => escaped += &format!("\\{character}{WORD_JOINER}"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => {
                escaped += &format!("\\{character}");
            }
            _ => escaped.push(character),
        }
    }
    escaped
        .replace("://", &format!(":{WORD_JOINER}//"))
        .replace("www.", &format!("www{WORD_JOINER}."))
}

/// Returns a code span, in which everything is text.
pub fn code(text: &str) -> String {
    let text = printable(text);
    let could_leave_backticks = text.contains(['`', '<', '>', '|']);
    if could_leave_backticks || text.len() > LONGEST_TEXT {
        format!("<code>{}</code>", plain(&text))
    } else {
        format!("`{text}`")
    }
}

/// Returns sentences in which only what stands in backticks is markup, as a code span.
pub fn prose(text: &str) -> String {
    let pieces = text
        .split('`')
        .enumerate()
        .filter(|(_, piece)| !piece.is_empty());
    let escaped = pieces.map(|(position, piece)| match position % 2 {
        0 => plain(piece),
        _ => code(piece),
    });
    escaped.collect()
}
