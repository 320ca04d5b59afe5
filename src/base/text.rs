//! Names come from buckets and trees that anyone may write to, so they are shown as text and never obeyed.

use globset::{GlobBuilder, GlobMatcher};
use std::borrow::Cow;

fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, with control characters spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if is_unsafe(c) {
                c.escape_default().to_string()
            } else {
                c.into()
            }
        })
        .collect()
}

/// For our own messages, whose line breaks are meant.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// One word of a shell command.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    if !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "_-./:@+=,".contains(c))
    {
        return text.into();
    }
    if !text.contains(is_unsafe) {
        return format!("'{}'", text.replace('\'', r"'\''")).into();
    }
    let spell = |c: char| match c {
        '\'' | '\\' => format!("\\{c}"),
        c if is_unsafe(c) => c
            .to_string()
            .bytes()
            .map(|byte| format!("\\x{byte:02x}"))
            .collect(),
        c => c.into(),
    };
    format!("$'{}'", text.chars().map(spell).collect::<String>()).into()
}

/// A flag with its value, also where the value looks like a flag.
pub fn shell_flag(flag: &str, value: &str) -> String {
    format!(
        "{flag}{}{}",
        if value.starts_with('-') { '=' } else { ' ' },
        shell_word(value)
    )
}

/// One of our own commands, for one unit or address.
pub fn command(verb: &str, unit: &str) -> String {
    format!("tgorphan {verb} {}", shell_flag("--unit", unit))
}

pub fn unlock_command(unit: &str, id: &str) -> String {
    format!(
        "{} {}",
        command("unlock", unit),
        shell_flag("--lock-id", id)
    )
}

/// `*` stays within one folder, and `**` crosses folders.
pub fn glob(text: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(text)
        .literal_separator(true)
        .backslash_escape(true)
        .build()?
        .compile_matcher())
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names
        .by_ref()
        .take(most)
        .map(|name| printable(name.as_ref()).into_owned())
        .collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        ] {
            let script = format!("printf %s {}", shell_word(name));
            let output = std::process::Command::new("bash")
                .args(["-c", &script])
                .output()
                .unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), name);
            assert_eq!(printable(&script), script);
        }
    }
}
