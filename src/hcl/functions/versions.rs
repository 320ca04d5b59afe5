//! `constraint_check`, for versions that are only numbers. One such as `1.0.0-rc1` is unknown.

use super::function::{Function, unsupported};
use crate::hcl::value::{Gap, Outcome, Value};

pub const FUNCTIONS: &[Function] = &[Function::new("constraint_check", 2..=2, constraint_check)];

struct Version {
    /// The major, minor and patch numbers, with zero for those that are left out.
    numbers: [u64; 3],
    /// How many numbers are written, which is at least one. Only `~>` cares.
    written: usize,
}

impl Version {
    fn parse(text: &str) -> Result<Self, Gap> {
        let mut version = Self {
            numbers: [0; 3],
            written: 0,
        };
        for part in text.trim().trim_start_matches('v').split('.') {
            let slot = version.numbers.get_mut(version.written);
            let (Some(slot), Ok(number)) = (slot, part.parse()) else {
                return unsupported("a version that is not up to three numbers");
            };
            *slot = number;
            version.written += 1;
        }
        Ok(version)
    }

    /// Checks one constraint, such as `>= 1.2`.
    fn satisfies(&self, constraint: &str) -> Result<bool, Gap> {
        let bound = constraint.trim_start_matches(['<', '>', '=', '!', '~']);
        let operator = &constraint[..constraint.len() - bound.len()];
        let bound = Self::parse(bound)?;
        let order = self.numbers.cmp(&bound.numbers);
        match operator {
            "" | "=" => Ok(order.is_eq()),
            "!=" => Ok(order.is_ne()),
            "<" => Ok(order.is_lt()),
            "<=" => Ok(order.is_le()),
            ">" => Ok(order.is_gt()),
            ">=" => Ok(order.is_ge()),
            "~>" => {
                // Only the last number that is written may grow.
                let fixed = bound.written - 1;
                Ok(order.is_ge() && self.numbers[..fixed] == bound.numbers[..fixed])
            }
            _ => unsupported("this version constraint"),
        }
    }
}

/// Reads every constraint even after one is not met, since a malformed one fails the whole call.
fn constraint_check(args: &[Value]) -> Outcome {
    let version = Version::parse(&args[0].to_text()?)?;
    let mut satisfies_all = true;
    for constraint in args[1].to_text()?.split(',') {
        if !version.satisfies(constraint.trim())? {
            satisfies_all = false;
        }
    }
    Ok(Value::Bool(satisfies_all))
}
