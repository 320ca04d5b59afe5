//! A command that has finished, and assertions on what it printed.

use super::files::read_project_file;
use serde_json::Value;
use std::fmt;
use std::process::Command;
use std::sync::LazyLock;

/// The empty list, with a type that a list of names can be compared with.
pub const NONE: [&str; 0] = [];

static SCHEMA: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
    let schema = serde_json::from_str(&read_project_file("docs/schema.json")).unwrap();
    jsonschema::validator_for(&schema).unwrap()
});

/// What a command left. Each assertion returns it, so that several can be chained.
pub struct Ran {
    /// The exit code, unless a signal ended the command.
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    /// Runs the command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            out: String::from_utf8_lossy(&output.stdout).into_owned(),
            err: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that either stream has this text, however its lines were wrapped.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let both = format!("{} {}", self.out, self.err);
        let words: Vec<&str> = both.split_whitespace().collect();
        assert!(words.join(" ").contains(text), "no {text:?} in{self}");
        self
    }

    /// Asserts a refusal that names just these guards, in this order, and prints no result.
    #[track_caller]
    pub fn refused_by(self, guards: &[&str]) -> Self {
        assert_eq!(self.code, Some(3), "{self}");
        assert_eq!(guards_named_in(&self.err), guards, "{self}");
        assert_eq!(self.out, "");
        self
    }

    /// Parses stdout, and asserts that the published schema allows it.
    #[track_caller]
    pub fn json(&self) -> Value {
        let Ok(json) = serde_json::from_str(&self.out) else {
            panic!("stdout is not JSON:{self}");
        };
        assert!(SCHEMA.is_valid(&json), "the schema does not allow {json:#}");
        json
    }
}

/// Shows both streams, for the message of an assertion.
impl fmt::Display for Ran {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\n{}\n{}", self.out, self.err)
    }
}

/// Lists the guards that a refusal names. Text with no refusal in it names none.
///
/// A search for a guard's name would not do: every refusal says "Nothing was changed".
pub fn guards_named_in(text: &str) -> Vec<&str> {
    let Some((_, refusal)) = text.split_once("Refused.") else {
        return Vec::new();
    };
    // A guard's name is indented by two spaces, and its explanation by four.
    refusal
        .lines()
        .filter_map(|line| line.strip_prefix("  "))
        .filter(|line| !line.starts_with(' '))
        .collect()
}

/// Returns the items of a JSON array, and panics on any other value.
#[track_caller]
pub fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// Returns one field of each object in a JSON array.
#[track_caller]
pub fn column(array: &Value, field: &str) -> Vec<Value> {
    items(array)
        .iter()
        .map(|item| item[field].clone())
        .collect()
}
