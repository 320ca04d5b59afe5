//! One file for each output format. Each returns text, and every name in it has been made safe for that format.

pub mod change;
pub mod github;
pub mod graph;
pub mod json;
pub mod markdown;
mod page;
pub mod show;
pub mod text;
pub mod units;
mod wording;

pub use page::Page;

use crate::scan::{Finding, Scan};
use jiff::Timestamp;
use std::cmp::Reverse;

/// A scan as it is to be shown.
pub struct Report<'a> {
    pub scan: &'a Scan,
    pub now: Timestamp,
    /// For `check`: whether an orphan fails it.
    pub fails: Option<&'a dyn Fn(&Finding) -> bool>,
}

impl<'a> Report<'a> {
    fn is_tolerated(&self, finding: &Finding) -> bool {
        self.fails.is_some_and(|fails| !fails(finding))
    }

    /// The most urgent first.
    fn orphans(&self) -> Vec<&'a Finding> {
        let mut orphans: Vec<&Finding> = self.scan.orphans().collect();
        orphans.sort_by_key(|finding| {
            (
                self.is_tolerated(finding),
                finding.action,
                Reverse(finding.state.as_ref().map(|state| state.instances.len())),
            )
        });
        orphans
    }
}
