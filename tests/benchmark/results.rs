//! The figures of one run, each beside its goal.

use std::fmt::Debug;
use std::ops::RangeBounds;

/// Prints each figure beside its goal, and counts those that miss it.
#[derive(Default)]
pub struct Results {
    pub missed: usize,
}

impl Results {
    pub fn add(&mut self, what: &str, figure: f64, goal: impl RangeBounds<f64> + Debug) {
        let line = format!("{figure:8.2}  {what} (goal {goal:?})");
        if goal.contains(&figure) {
            println!("{line}");
        } else {
            println!("{line}  MISSED");
            self.missed += 1;
        }
    }
}
