//! A snapshot of the process's environment variables.
//!
//! Only `cli` reads the real ones. Everything else is handed a snapshot, and so can change its own
//! copy for a program that it starts.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::process::Command;

/// A set of environment variables. It may hold secrets, so it has no `Debug`.
///
/// A name or a value that is not UTF-8 cannot be read, but is still passed on to other programs.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let variables = pairs
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()));
        Self(variables.collect())
    }
}

impl Environment {
    /// Returns a variable's value, even if that is empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(OsStr::new(name))?.to_str()
    }

    /// Returns the value of the first of these variables that is set and not empty.
    pub fn first(&self, names: &[&str]) -> Option<&str> {
        names
            .iter()
            .filter_map(|name| self.get(name))
            .find(|value| !value.is_empty())
    }

    /// Returns each name with its value, sorted by name.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .filter_map(|(name, value)| name.to_str().zip(value.to_str()))
    }

    /// Sets a variable in this snapshot only.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    /// Removes the variables whose names are unwanted.
    pub fn remove_if(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        self.0
            .retain(|name, _| !name.to_str().is_some_and(&is_unwanted));
    }

    /// Returns a command that sees exactly these variables, and inherits none from the process.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.0);
        command
    }
}
