//! Keeps a page within what a comment may hold.

use crate::base::text::count;

/// GitHub refuses a comment of more than 65,536 characters.
pub const MOST_BYTES: usize = 60_000;
/// Leaves room to say what was left out.
const LAST_LINE_BYTES: usize = 200;

/// Joins the lines, and leaves out those at the end that do not fit.
pub fn as_many_as_fit(lines: &[String]) -> String {
    let mut text = String::new();
    for (position, line) in lines.iter().enumerate() {
        if text.len() + line.len() > MOST_BYTES - LAST_LINE_BYTES {
            let rest = count(lines.len() - position, "more line");
            return format!("{text}\n{rest} did not fit. `--format json` shows everything.\n");
        }
        text += line;
    }
    text
}
