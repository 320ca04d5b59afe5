//! Removes empty states.

use super::target::Target;
use super::{Change, Command, Objection, Step};
use crate::backend::Address;
use crate::base::text::command;
use crate::base::{Error, ErrorExt, Result};
use crate::scan::{Action, Scan};
use crate::select::Choice;
use crate::store::{BackupId, Locks, Object, Stores};
use crate::tfstate::{Content, Detail};

pub struct Prune<'a> {
    scan: &'a Scan,
    targets: Vec<Target<'a>>,
    objections: Vec<Objection>,
    notes: Vec<String>,
}

impl<'a> Prune<'a> {
    /// With no choices, every empty orphan.
    pub fn new(scan: &'a Scan, buckets: &Stores, choices: Option<Vec<Choice<'a>>>) -> Result<Self> {
        let empty = scan
            .findings
            .iter()
            .filter(|finding| finding.action == Action::Prune);
        let choices =
            choices.unwrap_or_else(|| empty.map(|finding| Choice::of(finding, true)).collect());
        let chosen = Target::read_all(scan, buckets, &choices, Detail::Identifiers)?;
        let objections: Vec<Objection> = chosen.iter().filter_map(Target::not_orphan).collect();
        let (targets, mut others): (Vec<_>, Vec<_>) = chosen
            .into_iter()
            .partition(|target| target.state.content == Content::Empty);
        others.retain(|target| target.object.is_some());
        if let Some(full) = others
            .iter()
            .find(|target| !target.in_bulk)
            .filter(|_| targets.is_empty() && objections.is_empty())
        {
            let failure = Error::msg(format!(
                "the state of {} is not empty: its content is `{}`",
                full.name(),
                full.state.content.name()
            ));
            return Err(failure.with_hint(format!(
                "See it with `{}`.",
                command("show", &full.address.url())
            )));
        }
        let notes = others
            .iter()
            .map(|target| format!("{} is not empty, so it stays.", target.name()))
            .collect();
        Ok(Self {
            scan,
            targets,
            objections,
            notes,
        })
    }
}

impl Change for Prune<'_> {
    fn command(&self) -> Command {
        Command::Prune
    }

    fn objections(&self) -> Vec<Objection> {
        self.objections.clone()
    }

    fn involved(&self) -> Vec<(&Address, Option<&Object>)> {
        self.targets.iter().map(Target::involved).collect()
    }

    fn steps(&self) -> Vec<Step> {
        self.targets
            .iter()
            .map(|target| Step {
                removes_state: true,
                ..target.step()
            })
            .collect()
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }

    fn at_stake(&self, _: usize) -> Option<&Object> {
        None
    }

    fn act(&mut self, step: usize, locks: &Locks<'_>) -> Result<()> {
        self.targets[step]
            .object
            .iter()
            .try_for_each(|object| locks.delete(object, &self.scan.listings.markers))
    }

    fn undo(&self, _: Option<&BackupId>) -> String {
        "There is nothing to undo: `terragrunt init` makes an empty state again.".into()
    }
}
