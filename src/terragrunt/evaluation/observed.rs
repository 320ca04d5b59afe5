//! The record of what an evaluation read.

use crate::terragrunt::trace::Key;
use std::collections::BTreeSet;

/// What an evaluation turned out to depend on.
#[derive(Default)]
pub struct Observed {
    /// The files and the items in them, in no order and with repeats.
    pub trace: Vec<Key>,
    /// The environment variables by name, and the features as `feature.NAME`.
    pub variables: BTreeSet<String>,
    /// The values that `path_relative_to_include()` returned.
    pub relative_paths: Vec<String>,
    /// Whether it came upon a file that Terragrunt generated in an earlier run.
    pub met_leftover: bool,
    /// Whether the name of the checkout's folder may have reached the result.
    pub may_read_checkout_name: bool,
}

impl Observed {
    /// Adds what one of a site's evaluations read to this record of the whole site. The trace is
    /// moved, since only sites are traced, and the variables are copied.
    pub fn absorb(&mut self, evaluation: &mut Self) {
        self.trace.append(&mut evaluation.trace);
        self.variables.extend(evaluation.variables.iter().cloned());
        self.may_read_checkout_name |= evaluation.may_read_checkout_name;
    }
}
