//! Text for people to read, and commands for them to paste.
//!
//! Names come from buckets and trees that anyone may write to. So a name must never reach a
//! terminal as a control sequence, or a shell as anything but one word.

use globset::{GlobBuilder, GlobMatcher, GlobSet};
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

/// The punctuation that means nothing to a shell inside a word.
const PLAIN_PUNCTUATION: &str = "_-./:@+=,";

/// Whether a character could move the cursor, break the line, or change the direction of the text.
pub(super) fn is_unprintable(character: char) -> bool {
    let is_separator = matches!(character, '\u{2028}' | '\u{2029}');
    let sets_direction = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    character.is_control() || is_separator || sets_direction
}

/// Returns text as one line, with control characters spelled out, as in `\n` or `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut line = String::new();
    for character in text.chars() {
        if is_unprintable(character) {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line.into()
}

/// Does what [`printable`] does to each line. It is for our own messages, whose breaks are meant.
pub fn printable_lines(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(printable).collect();
    lines.join("\n")
}

/// Returns output in which a CI runner finds no command. All of standard error goes through this.
///
/// Runners obey a line that starts with `::`, and `##[` or `##vso[` and the like anywhere in a
/// line. A backslash before the `::` or the `[` leaves each readable, and without effect.
pub fn without_ci_commands(output: &str) -> Cow<'_, str> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?mR)(^\s*)(::)|(##[A-Za-z]*)(\[)").expect("the pattern is valid")
    });
    COMMAND.replace_all(output, r"$1$3\$2$4")
}

/// Returns text of at most about `most` characters. A longer one loses its middle, and says so.
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    // No text has more characters than bytes, which spares most texts the count.
    if text.len() <= most {
        return text.into();
    }
    let length = text.chars().count();
    if length <= most {
        return text.into();
    }
    let kept = most / 2;
    let start: String = text.chars().take(kept).collect();
    let end: String = text.chars().skip(length - kept).collect();
    let left_out = count(length - 2 * kept, "character");
    format!("{start}…({left_out})…{end}").into()
}

/// Quotes text as little as it takes for a shell to read it back as one word.
///
/// The result is always printable. Where that takes escapes, it is in the `$'...'` of bash and zsh.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || PLAIN_PUNCTUATION.contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.into()
    } else if text.contains(is_unprintable) {
        quote_with_escapes(text).into()
    } else {
        // Single quotes have no escapes, so a quote is written between two quoted parts.
        let quoted = format!("'{}'", text.replace('\'', r"'\''"));
        // Written as two parts, `##` is no command to a CI runner, and so is printed as it is.
        quoted.replace("##", "#''#''").into()
    }
}

fn quote_with_escapes(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if is_unprintable(character) || character == '#' {
            // Bytes mean the same in every locale, and `\u` does not.
            for byte in character.to_string().bytes() {
                escaped += &format!("\\x{byte:02x}");
            }
        } else if matches!(character, '\'' | '\\') {
            escaped.extend(['\\', character]);
        } else {
            escaped.push(character);
        }
    }
    format!("$'{escaped}'")
}

/// Returns a flag with its value, quoted for a shell.
pub fn shell_flag(flag: &str, value: &str) -> String {
    // After a space, a value that starts with a dash would be taken for another flag.
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    format!("{flag}{separator}{}", shell_word(value))
}

/// Returns one of our own commands, such as `tgorphan show --unit app`, for a unit or an address.
pub fn command(verb: &str, unit: &str) -> String {
    format!("tgorphan {verb} {}", shell_flag("--unit", unit))
}

/// Returns the command that breaks the lock with this ID on a unit's state.
pub fn unlock_command(unit: &str, id: &str) -> String {
    let unlock = command("unlock", unit);
    format!("{unlock} {}", shell_flag("--lock-id", id))
}

/// Returns the command that breaks all the locks of one of our own runs.
pub fn unlock_run_command(run: &str) -> String {
    format!("tgorphan unlock {}", shell_flag("--run", run))
}

/// Compiles a glob in which `*` stays within one folder and `**` crosses folders.
///
/// A backslash escapes the next character on every platform. Fails if the glob is malformed.
pub fn glob(text: &str) -> Result<GlobMatcher, globset::Error> {
    let glob = GlobBuilder::new(text)
        .literal_separator(true)
        .backslash_escape(true)
        .build()?;
    // A set reports a glob that is too large to compile, where a matcher would panic.
    GlobSet::new([&glob])?;
    Ok(glob.compile_matcher())
}

/// Returns `1 state` or `2 states`. The noun must be one whose plural only adds an `s`.
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// Lists at most `most` names, made printable, and counts the rest, as in `a, b and 3 more`.
pub fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names
        .by_ref()
        .take(most)
        .map(|name| printable(name.as_ref()).into_owned())
        .collect();
    let shown = shown.join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_loses_its_middle() {
        assert_eq!(shortened("größe", 5), "größe");
        assert_eq!(shortened("größenwahn", 6), "grö…(4 characters)…ahn");
    }

    #[test]
    fn a_ci_runner_finds_no_command() {
        for (output, expected) in [
            ("::error::a\n  :::b\r::c", "\\::error::a\n  \\:::b\r\\::c"),
            ("a ##[error] ###[b]", r"a ##\[error] ###\[b]"),
            ("##vso[task.complete]", r"##vso\[task.complete]"),
            ("git::https://a ## b [c]", "git::https://a ## b [c]"),
        ] {
            assert_eq!(without_ci_commands(output), expected);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_shell_reads_each_word_back_unchanged() {
        for name in [
            "plain/name",
            "my team",
            "it's",
            "$(touch x)",
            "a\nb\u{1b}[2J'\\",
            "größe",
            "*",
            "",
            "a\u{202e}b",
            "###[error]",
            "##[\n::a::",
        ] {
            let script = format!("printf %s {}", shell_word(name));
            let output = std::process::Command::new("bash")
                .args(["-c", &script])
                .output()
                .unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), name);
            assert_eq!(printable(&script), script);
            assert_eq!(without_ci_commands(&script), script);
        }
    }
}
