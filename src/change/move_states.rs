//! Gives orphans' states to live units.

use super::target::{Target, fetch};
use super::{Change, Command, Guard, Objection, Step};
use crate::backend::Address;
use crate::base::Notice;
use crate::base::parallel::map_waiting;
use crate::base::text::{command, printable, shell_flag};
use crate::base::{Error, ErrorExt, Result};
use crate::scan::Scan;
use crate::select::Choice;
use crate::store::{BackupId, Connection, Fetched, Locks, Object, Stores};
use crate::terragrunt::Unit;
use crate::tfstate::Detail;
use std::collections::BTreeSet;

pub struct Move<'a> {
    scan: &'a Scan,
    moves: Vec<Planned<'a>>,
    objections: Vec<Objection>,
    notes: Vec<String>,
}

struct Planned<'a> {
    source: Target<'a>,
    unit: &'a Unit,
    to: Address,
    there: Option<Fetched>,
}

impl Planned<'_> {
    /// An earlier run got this far.
    fn is_copied(&self) -> bool {
        self.there
            .as_ref()
            .is_some_and(|there| there.state.digest == self.source.state.digest)
    }
}

impl<'a> Move<'a> {
    pub fn new(
        scan: &'a Scan,
        buckets: &Stores,
        choices: &[Choice<'a>],
        to: Option<&'a Unit>,
    ) -> Result<Self> {
        let mut this = Self {
            scan,
            moves: Vec::new(),
            objections: Vec::new(),
            notes: Vec::new(),
        };
        for source in Target::read_all(scan, buckets, choices, Detail::Identifiers)? {
            if let Some(objection) = source.live_objection().or_else(|| source.not_orphan()) {
                this.objections.push(objection);
                continue;
            }
            match to.map_or_else(|| obvious_successor(scan, &source), Ok) {
                Ok(unit) => this.add(source, unit)?,
                Err(failure) if source.in_bulk => this.notes.push(Notice::from(failure).sentence()),
                Err(failure) => return Err(failure),
            }
        }
        if this.moves.is_empty() && this.objections.is_empty() {
            return Err(Error::msg(format!(
                "none of these can be moved without --to:\n{}",
                this.notes.join("\n")
            )));
        }
        let found = map_waiting(&this.moves, |planned| {
            fetch(buckets, &planned.to, Detail::Identifiers)
        });
        for (planned, there) in this.moves.iter_mut().zip(found) {
            planned.there = there?;
        }
        Ok(this)
    }

    fn add(&mut self, source: Target<'a>, unit: &'a Unit) -> Result<()> {
        let own = unit.address().ok_or_else(|| unit.no_address())?;
        if own.bucket.scheme != source.address.bucket.scheme {
            return Err(Error::msg(format!(
                "cannot move a state to {own}: only states in GCS can be changed"
            )));
        }
        self.objections.extend(source.doubts(self.scan));
        let plain = || Some(own.in_workspace(source.address.workspace()));
        match source.former.map_or_else(plain, |former| {
            former
                .unit
                .counterpart(&source.address.state_ref(), unit)
                .map(|state| state.address)
        }) {
            Some(to) => {
                // A unit that was last applied from Windows has its state under that spelling.
                let to = self
                    .scan
                    .listings
                    .state(&to)
                    .map_or(to.clone(), |there| there.address.clone());
                self.moves.push(Planned {
                    source,
                    unit,
                    to,
                    there: None,
                });
            }
            None => self.objections.push(Guard::PlanMismatch.objects(
                format!(
                    "{} belongs to another environment than {own}.",
                    source.address
                ),
                "Set that environment's variables, and run the command again.",
            )),
        }
        Ok(())
    }
}

fn obvious_successor<'a>(scan: &'a Scan, source: &Target<'a>) -> Result<&'a Unit> {
    source
        .finding
        .and_then(|finding| scan.unchanged_successor(finding))
        .ok_or_else(|| {
            match source
                .finding
                .and_then(|finding| finding.successor.as_ref())
            {
                Some(path) => Error::msg(format!(
                    "{} seems to be {} now, but its configuration has changed",
                    source.name(),
                    printable(path)
                ))
                .with_hint(format!(
                    "If it is the same unit, pass {}.",
                    shell_flag("--to", path)
                )),
                None => Error::msg(format!("{} has no successor", source.name()))
                    .with_hint("Name the unit that should have its state with --to."),
            }
        })
}

impl Change for Move<'_> {
    fn command(&self) -> Command {
        Command::Move
    }

    fn objections(&self) -> Vec<Objection> {
        let (mut objections, mut taken) = (self.objections.clone(), BTreeSet::new());
        for planned in self
            .moves
            .iter()
            .filter(|planned| planned.source.object.is_some())
        {
            if !taken.insert(&planned.to) {
                let why = format!("More than one of these states would go to {}.", planned.to);
                objections.push(
                    Guard::Occupied
                        .objects(why, "Name only the one that is current, by its address."),
                );
            }
            if planned
                .there
                .as_ref()
                .is_some_and(|there| !there.state.content.is_vacant())
                && !planned.is_copied()
            {
                let show = command("show", &planned.source.address.url());
                let why = format!(
                    "{} already has a state at {}, and it is not empty.",
                    printable(&planned.unit.path),
                    planned.to
                );
                objections.push(Guard::Occupied.objects(
                    why,
                    format!("Compare the two with `{show}`, then forget or destroy the old one."),
                ));
            }
        }
        objections
    }

    fn involved(&self) -> Vec<(&Address, Option<&Object>)> {
        let both = self.moves.iter().map(|planned| {
            [
                planned.source.involved(),
                (
                    &planned.to,
                    planned.there.as_ref().map(|there| &there.object),
                ),
            ]
        });
        both.flatten().collect()
    }

    fn steps(&self) -> Vec<Step> {
        let step = |planned: &Planned<'_>| Step {
            to: Some(planned.to.clone()),
            removes_state: true,
            notes: planned
                .is_copied()
                .then(|| "An exact copy is already there.".into())
                .into_iter()
                .collect(),
            ..planned.source.step()
        };
        self.moves.iter().map(step).collect()
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }

    fn at_stake(&self, step: usize) -> Option<&Object> {
        self.moves[step].source.at_stake()
    }

    /// The source goes only once the copy is there, so a crash between the two leaves both.
    fn act(&mut self, step: usize, locks: &Locks<'_>) -> Result<()> {
        let planned = &self.moves[step];
        let Some(source) = &planned.source.object else {
            return Ok(());
        };
        if !planned.is_copied() {
            let reader = Connection {
                backend: planned.unit.backend.clone(),
                folder: self.scan.tree.root.join(&planned.unit.path),
            };
            locks.put(
                source,
                &planned.to,
                planned.there.as_ref().map(|there| &there.object),
                Some(&reader),
            )?;
        }
        locks.delete(source, &self.scan.listings.markers)
    }

    fn undo(&self, backup: Option<&BackupId>) -> String {
        let restore = backup.map(|id| {
            format!(
                " `tgorphan restore {}` puts the old states back beside the new ones.",
                id.0
            )
        });
        format!(
            "To undo it, revert the rename and run `tgorphan move` the other way.{}",
            restore.unwrap_or_default()
        )
    }
}
