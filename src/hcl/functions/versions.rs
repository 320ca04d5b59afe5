//! `constraint_check`, for versions that are only numbers.

use super::{Function, unsupported};
use crate::hcl::{Gap, Outcome, Value};

pub const FUNCTIONS: &[Function] = &[Function::new("constraint_check", 2..=2, check)];

/// The three numbers of a version, and how many of them were written.
fn version(text: &str) -> Result<([u64; 3], usize), Gap> {
    let parts: Result<Vec<u64>, _> = text
        .trim()
        .trim_start_matches('v')
        .split('.')
        .map(str::parse)
        .collect();
    match parts {
        Ok(parts) if parts.len() <= 3 => Ok((
            std::array::from_fn(|at| parts.get(at).copied().unwrap_or(0)),
            parts.len(),
        )),
        _ => unsupported("a version that is not up to three numbers"),
    }
}

fn check(args: &[Value]) -> Outcome {
    let (actual, _) = version(&args[0].to_text()?)?;
    let mut satisfied = true;
    for constraint in args[1].to_text()?.split(',').map(str::trim) {
        let bound = constraint.trim_start_matches(['<', '>', '=', '!', '~']);
        let (wanted, written) = version(bound)?;
        satisfied &= match &constraint[..constraint.len() - bound.len()] {
            "" | "=" => actual == wanted,
            "!=" => actual != wanted,
            "<" => actual < wanted,
            "<=" => actual <= wanted,
            ">" => actual > wanted,
            ">=" => actual >= wanted,
            "~>" => actual >= wanted && actual[..written - 1] == wanted[..written - 1],
            _ => return unsupported("this version constraint"),
        };
    }
    Ok(satisfied.into())
}
