//! Adds up the verdicts of many histories.

use super::trial::{Fault, Verdict};
use super::truth::Truth;
use std::collections::BTreeMap;
use std::fmt;

/// The verdicts on every state, each with the seed of its history.
pub struct Tally(pub Vec<(u64, Verdict)>);

impl Tally {
    /// Counts the states of which this is the truth.
    pub fn count(&self, truth: Truth) -> usize {
        self.0
            .iter()
            .filter(|(_, verdict)| verdict.truth == truth)
            .count()
    }

    /// Returns the seed of each state with this fault.
    pub fn seeds_with(&self, fault: Fault) -> Vec<u64> {
        let faulty = self
            .0
            .iter()
            .filter(|(_, verdict)| verdict.fault() == Some(fault));
        faulty.map(|(seed, _)| *seed).collect()
    }
}

/// Shows each fault, and then how often each truth met each action.
impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut counts = BTreeMap::<(Truth, String), usize>::new();
        for (seed, verdict) in &self.0 {
            if let Some(fault) = verdict.fault() {
                writeln!(formatter, "seed {seed}: {fault:?}: {verdict}")?;
            }
            let mut advice = verdict.action.clone();
            if !verdict.guards.is_empty() {
                advice += ", but guarded";
            }
            *counts.entry((verdict.truth, advice)).or_default() += 1;
        }
        for ((truth, advice), count) in counts {
            writeln!(
                formatter,
                "{count:>7} of {:>7} {truth:?}: {advice}",
                self.count(truth)
            )?;
        }
        Ok(())
    }
}
