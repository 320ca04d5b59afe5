//! The pure part of Terraform 0.15's function library, which is the one that Terragrunt links.

mod collections;
mod conversion;
pub mod digests;
mod encoding;
mod format;
pub mod json;
mod network;
mod numeric;
pub mod paths;
mod patterns;
mod sets;
mod strings;
mod time;
mod versions;
mod yaml;

use super::{Gap, Outcome, Value};
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

const MANY: usize = usize::MAX;

pub struct Function {
    name: &'static str,
    arity: RangeInclusive<usize>,
    pub needs: Needs,
    pub run: fn(&[Value]) -> Outcome,
}

/// How much of its arguments a function must know.
#[derive(Clone, Copy)]
pub enum Needs {
    Everything,
    /// It only rearranges elements, so it is handed gaps and answers for them itself.
    Outline,
    /// Where the test passes, running it on strings with holes gives the true shape of its result.
    Text(fn(&[Value]) -> bool),
}

impl Function {
    const fn new(
        name: &'static str,
        arity: RangeInclusive<usize>,
        run: fn(&[Value]) -> Outcome,
    ) -> Self {
        Self {
            name,
            arity,
            needs: Needs::Everything,
            run,
        }
    }

    const fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    pub fn check_arity(&self, count: usize) -> Result<(), Gap> {
        if self.arity.contains(&count) {
            return Ok(());
        }
        Err(Gap::error(format!(
            "{}() does not take {count} arguments",
            self.name
        )))
    }
}

pub fn find(name: &str) -> Option<&'static Function> {
    library().get(name).copied()
}

#[cfg(test)]
pub fn names() -> Vec<&'static str> {
    library().keys().copied().collect()
}

fn library() -> &'static FxHashMap<&'static str, &'static Function> {
    static LIBRARY: LazyLock<FxHashMap<&str, &Function>> = LazyLock::new(|| {
        let subjects = [
            collections::FUNCTIONS,
            conversion::FUNCTIONS,
            digests::FUNCTIONS,
            encoding::FUNCTIONS,
            format::FUNCTIONS,
            json::FUNCTIONS,
            network::FUNCTIONS,
            numeric::FUNCTIONS,
            paths::FUNCTIONS,
            patterns::FUNCTIONS,
            sets::FUNCTIONS,
            strings::FUNCTIONS,
            time::FUNCTIONS,
            versions::FUNCTIONS,
            yaml::FUNCTIONS,
        ];
        subjects
            .into_iter()
            .flatten()
            .map(|function| (function.name, function))
            .collect()
    });
    &LIBRARY
}

fn error<T>(reason: impl std::fmt::Display) -> Result<T, Gap> {
    Err(Gap::error(reason.to_string()))
}

/// For a corner in which we cannot promise the real program's answer.
fn unsupported<T>(what: &str) -> Result<T, Gap> {
    Err(Gap::unknown(format!("{what} is not supported")))
}
