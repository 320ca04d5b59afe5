//! The sentences that sum a scan up. Every format for people starts or ends with them.

use super::blocks::{effect_of, once_caught_up};
use super::finding::FindingEntry;
use super::scan::ScanReport;
use crate::base::text::count;
use crate::scan::Action;
use std::collections::{BTreeMap, BTreeSet};

impl ScanReport {
    /// Sums the scan up in a few sentences. For a check, the first word says how it has ended.
    pub fn verdict(&self) -> String {
        let mut sentences = Vec::from_iter(self.on_misplaced_states());
        if !self.blocks().is_empty() {
            sentences.extend(self.on_blocks());
        } else if sentences.is_empty() || !self.orphans().is_empty() {
            sentences.push(self.on_orphans());
        }
        let text = sentences.join(" ");
        let outcome = match self.has_passed {
            Some(true) => "Passed",
            Some(false) => "Failed",
            None => return text,
        };
        let mut rest = text.chars();
        let first = rest.next().unwrap_or_default().to_ascii_lowercase();
        format!("{outcome}: {first}{}", rest.as_str())
    }

    /// Whether there is nothing that needs anyone's attention now.
    pub fn is_good_news(&self) -> bool {
        let is_clean = self.orphans().is_empty() && self.blocks().is_empty() && self.is_complete();
        self.has_passed.unwrap_or(is_clean)
    }

    fn on_misplaced_states(&self) -> Option<String> {
        (!self.misplaced.is_empty()).then(|| {
            format!(
                "This change hands {} to the wrong unit, whose next apply would destroy the \
                 resources.",
                count(self.misplaced.len(), "state")
            )
        })
    }

    fn on_blocks(&self) -> Vec<String> {
        // The blocks that wait are added last.
        let first_waiting = self.blocks().partition_point(|it| it.waits_for.is_empty());
        let (due, waiting) = self.blocks().split_at(first_waiting);
        let effect = effect_of(due).unwrap_or("change nothing".into());
        let mut sentences = match self.base {
            Some(_) => vec![format!("The merge will {effect}.")],
            None => vec![self.on_orphans(), format!("The saved plan will {effect}.")],
        };
        if let Some(effect) = effect_of(waiting) {
            let branches = BTreeSet::from_iter(waiting.iter().flat_map(|it| it.waits_for.clone()));
            let when = once_caught_up(&Vec::from_iter(branches));
            sentences.push(format!("Later, {when}, the blocks will {effect}."));
        }
        let blocks = self.blocks().iter();
        let stopped = blocks
            .filter(|it| it.counts().unwrap_or(it.is_stopped()))
            .count();
        if stopped > 0 {
            sentences.push(format!("{} cannot be applied.", count(stopped, "block")));
        }
        let undeclared = self.undeclared_orphans();
        if undeclared > 0 {
            sentences.push(format!(
                "It leaves {}.",
                count(undeclared, "undeclared orphan")
            ));
        }
        sentences
    }

    fn on_orphans(&self) -> String {
        let (older, own): (Vec<_>, Vec<_>) = self.orphans().into_iter().partition(|it| it.is_older);
        let besides = match older.len() {
            0 => String::new(),
            older => format!(" ({})", count(older, "older orphan")),
        };
        if own.is_empty() {
            return format!("{}{besides}.", self.on_no_orphans());
        }
        let tally = tally_of(&own);
        let mut text = match self.base {
            Some(_) => format!("This change leaves {tally}{besides}."),
            None => format!("{tally}."),
        };
        let billing = own.iter().filter(|orphan| orphan.may_bill()).count();
        if billing > 0 {
            text += &format!(" {billing} may bill.");
        }
        let tolerated = own.iter().filter(|orphan| orphan.is_tolerated()).count();
        if tolerated > 0 {
            text += &format!(" This check tolerates {tolerated} of them.");
        }
        text
    }

    fn on_no_orphans(&self) -> &'static str {
        match (
            self.is_complete(),
            self.buckets.is_empty(),
            self.base.is_some(),
        ) {
            (false, true, _) => "No bucket could be scanned",
            (true, true, _) => "No bucket was scanned: these units name none that is not ignored",
            (false, false, true) => "This change orphans nothing in what could be scanned",
            (false, false, false) => "No orphans in what could be scanned",
            (true, false, true) => "This change orphans nothing",
            (true, false, false) => "No orphans",
        }
    }

    /// Says in one sentence why the scan is incomplete, if it is.
    pub fn incompleteness(&self) -> Option<String> {
        if self.is_complete() {
            return None;
        }
        let mut reasons = self.incomplete_because.clone();
        if !self.errors.is_empty() {
            reasons.insert(0, count(self.errors.len(), "error"));
        }
        Some(format!("The scan is incomplete: {}.", reasons.join("; ")))
    }
}

/// Counts orphans by their action, as in "3 orphans: 1 to move, 2 to destroy".
fn tally_of(orphans: &[&FindingEntry]) -> String {
    let mut actions = BTreeMap::<Action, usize>::new();
    for orphan in orphans {
        *actions.entry(orphan.action).or_default() += 1;
    }
    let to_do = actions
        .iter()
        .map(|(action, number)| format!("{number} to {}", action.name()));
    let to_do = Vec::from_iter(to_do).join(", ");
    format!("{}: {to_do}", count(orphans.len(), "orphan"))
}
