//! Takes apart and spells the addresses within a state, such as `module.m["a"].type.name[0]`.

use regex::{Captures, Regex};
use serde_json::Value as Json;
use std::sync::LazyLock;

/// One dotted part of an address.
///
/// In an instance's address they come in pairs: `module` and a name, or a type and a name.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The part before any bracket.
    pub name: &'a str,
    /// The index with its brackets, or the empty string.
    pub index: &'a str,
}

impl<'a> Step<'a> {
    fn parse(text: &'a str) -> Self {
        let (name, index) = text.split_at(text.find('[').unwrap_or(text.len()));
        Self { name, index }
    }
}

/// Splits an address at each dot that is not inside a quoted key.
pub fn steps(address: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    let mut start = 0;
    let mut is_quoted = false;
    let mut is_escaped = false;
    for (offset, character) in address.char_indices() {
        if character == '.' && !is_quoted {
            steps.push(Step::parse(&address[start..offset]));
            start = offset + 1;
        } else if character == '"' && !is_escaped {
            is_quoted = !is_quoted;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    steps.push(Step::parse(&address[start..]));
    steps
}

/// Spells an instance's `index_key` with its brackets.
///
/// It escapes just what the engines do, so that an address compares equal to those in their plans.
pub fn spell_index(key: &Json) -> String {
    // This finds the start of a template, a quote, a backslash, and whatever Go calls unprintable.
    static NEEDS_ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"[$%]\{|["\\]|[\p{C}\p{Z}&&[^ ]]"#).expect("the pattern is valid")
    });
    match key {
        Json::String(key) => format!("[\"{}\"]", NEEDS_ESCAPE.replace_all(key, escape)),
        number => format!("[{number}]"),
    }
}

fn escape(found: &Captures<'_>) -> String {
    let character = found[0].chars().next().unwrap_or_default();
    match character {
        '$' => "$${".into(),
        '%' => "%%{".into(),
        '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(character)),
        _ => format!("\\U{:08x}", u32::from(character)),
    }
}
