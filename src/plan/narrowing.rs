//! What `--base` and `--skip-refused` take out of a change.

use super::objection::Objection;
use super::steps::Plan;
use crate::backend::Address;
use crate::base::Result;
use crate::base::text::{count, printable};
use crate::scan::{Check, FailOn, Scan};
use crate::select::LeftOut;

/// The states that a change leaves out, and why.
#[derive(Default)]
pub struct Narrowing {
    pub(super) left_out: LeftOut,
    notes: Vec<String>,
    /// The objections to the targets that were passed by.
    refused: Vec<Objection>,
}

impl Narrowing {
    /// Leaves out the orphans that `check` would tolerate with this `base`. It fails if git cannot
    /// find the merge base.
    pub fn since(scan: &Scan, base: Option<&str>) -> Result<Self> {
        let mut narrowing = Self::default();
        let Some(base) = base else {
            return Ok(narrowing);
        };
        let check = Check::of(scan, FailOn::Orphans, Some(base))?;
        let older = scan.orphans().filter(|orphan| check.is_older(orphan));
        narrowing.left_out.older = older.map(|each| each.state().address.clone()).collect();
        if !narrowing.left_out.older.is_empty() {
            narrowing.notes.push(format!(
                "--base leaves out {} that no unit owned at the merge base with {}.",
                count(narrowing.left_out.older.len(), "orphan"),
                printable(base)
            ));
        }
        Ok(narrowing)
    }

    /// Leaves out the targets of these objections, and returns whether the change is then worth
    /// planning again. It is not if any objection is against the whole change.
    ///
    /// A target that is passed by stays alive, so the next plan may object to what it needs.
    pub fn pass_by(&mut self, objections: &[Objection]) -> bool {
        let targets = objections.iter().map(|each| each.state.clone());
        let Some(targets) = targets.collect::<Option<Vec<Address>>>() else {
            return false;
        };
        if targets.iter().all(|each| self.left_out.contains(each)) {
            return false;
        }
        self.left_out.refused.extend(targets);
        self.refused.extend_from_slice(objections);
        self.refused.sort();
        true
    }

    /// Has a plan say what was left out. That a state among those could not be read fails nothing.
    pub(super) fn explain_in(&self, plan: &mut Plan) {
        plan.notes.extend_from_slice(&self.notes);
        plan.refused.clone_from(&self.refused);
        plan.omissions.retain(|omission| {
            let subject = Address::parse(&omission.subject);
            !subject.is_some_and(|address| self.left_out.contains(&address))
        });
    }
}
