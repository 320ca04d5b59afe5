//! What `check --base` adds to the report of a scan.

use super::blocks::BlockEntry;
use super::scan::{Message, MisplacedEntry, ScanReport};
use crate::base::text::{command, printable, shell_flag};
use crate::plan::declared::Review;
use crate::scan::{Misplaced, Scan, Status};
use std::collections::BTreeSet;

impl ScanReport {
    /// Makes it the review of a change.
    pub fn add_review(&mut self, scan: &Scan, review: &Review) {
        self.planned_blocks = Some(reviewed_blocks(scan, review));
        self.base = Some(review.base.clone());
        self.notes.extend(review.notes.iter().map(|text| Message {
            subject: "blocks".into(),
            text: text.clone(),
        }));
    }

    /// Adds to a review what its blocks will do once the other branches have caught up, as the scan
    /// `later` supposes.
    pub fn add_waiting(&mut self, now: &Scan, later: &Scan, review: &Review) {
        let branch_with = |state| match now.finding(state)?.status() {
            Status::OnBranch { branch, .. } => Some(branch.clone()),
            _ => None,
        };
        for (mut block, task) in reviewed_blocks(later, review)
            .into_iter()
            .zip(&review.tasks)
        {
            let branches: BTreeSet<String> = task.states.iter().filter_map(branch_with).collect();
            block.waits_for = branches.into_iter().collect();
            self.planned_blocks.get_or_insert_default().push(block);
        }
    }

    /// Adds to a review the states that its change misplaces.
    pub fn add_misplaced(&mut self, misplaced: &[Misplaced<'_>]) {
        let base = shell_flag("--base", self.base.as_deref().unwrap_or_default());
        for each in misplaced {
            let address = each.state.address.url();
            let newcomer = printable(&each.newcomer.path);
            let (whose, remedy) = match &each.former.successor {
                Some(successor) => (
                    format!("the unit that is now {}", printable(successor)),
                    format!(
                        "No block can move it. Run `tgorphan declare {base}`, which prints the commands that do, or else choose another folder."
                    ),
                ),
                None => (
                    format!("the deleted unit {}", printable(&each.former.unit.path)),
                    "Choose another folder, or first settle that state in a change of its own."
                        .into(),
                ),
            };
            let reason = format!(
                "{newcomer} gets the state of {whose}, so applying {newcomer} would destroy those \
                 resources. `{}` lists them. {remedy}",
                command("show", &address)
            );
            self.notes
                .retain(|note| note.subject != each.newcomer.path || !note.text.contains(&address));
            self.misplaced.push(MisplacedEntry {
                address,
                unit: each.newcomer.path.clone(),
                former_unit: each.former.unit.path.clone(),
                reason,
            });
        }
    }

    /// Returns the command that declares a change's orphans, if the review fails for want of it.
    pub fn declare_command(&self) -> Option<String> {
        let base = self
            .base
            .as_ref()
            .filter(|_| self.undeclared_orphans() > 0)?;
        Some(format!("tgorphan declare {}", shell_flag("--base", base)))
    }

    /// Says how to make a review pass, if it fails for orphans that no block takes.
    pub fn advice_to_declare(&self) -> Option<String> {
        if !self.misplaced.is_empty() {
            return Some(format!(
                "Run `{}`. It prints the commands for a swap or a shift of folders, and writes \
                 blocks for the other states that this change orphans.",
                self.declare_command()?
            ));
        }
        Some(format!(
            "To say what should become of the states that this change orphans, run `{}` and commit \
             what it writes. `tgorphan apply` carries that out after the merge.",
            self.declare_command()?
        ))
    }
}

fn reviewed_blocks(scan: &Scan, review: &Review) -> Vec<BlockEntry> {
    let mut blocks = BlockEntry::previews(scan, &review.tasks);
    for (block, task) in blocks.iter_mut().zip(&review.tasks) {
        block.is_own = Some(review.is_own(task));
    }
    blocks
}
