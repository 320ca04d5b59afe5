//! Stops tracking whole orphans, and leaves their resources alone.

use super::target::Target;
use super::{Change, Command, Objection, Step};
use crate::backend::Address;
use crate::base::Result;
use crate::scan::Scan;
use crate::select::Choice;
use crate::store::{BackupId, Locks, Object, Stores};
use crate::tfstate::Detail;

pub struct Forget<'a> {
    scan: &'a Scan,
    targets: Vec<Target<'a>>,
}

impl<'a> Forget<'a> {
    pub fn new(scan: &'a Scan, buckets: &Stores, choices: &[Choice<'a>]) -> Result<Self> {
        Ok(Self {
            scan,
            targets: Target::read_all(scan, buckets, choices, Detail::Identifiers)?,
        })
    }
}

impl Change for Forget<'_> {
    fn command(&self) -> Command {
        Command::Forget
    }

    fn objections(&self) -> Vec<Objection> {
        self.targets
            .iter()
            .flat_map(|target| {
                target
                    .doubts(self.scan)
                    .into_iter()
                    .chain(target.live_objection())
            })
            .collect()
    }

    fn involved(&self) -> Vec<(&Address, Option<&Object>)> {
        self.targets.iter().map(Target::involved).collect()
    }

    fn steps(&self) -> Vec<Step> {
        let step = |target: &Target<'_>| Step {
            forgets: target
                .state
                .addresses()
                .into_iter()
                .map(String::from)
                .collect(),
            removes_state: true,
            notes: (!target.state.content.is_legible())
                .then(|| "What this state tracks cannot be read.".into())
                .into_iter()
                .collect(),
            ..target.step()
        };
        self.targets.iter().map(step).collect()
    }

    fn at_stake(&self, step: usize) -> Option<&Object> {
        self.targets[step].at_stake()
    }

    fn act(&mut self, step: usize, locks: &Locks<'_>) -> Result<()> {
        self.targets[step]
            .object
            .iter()
            .try_for_each(|object| locks.delete(object, &self.scan.listings.markers))
    }

    fn undo(&self, backup: Option<&BackupId>) -> String {
        backup.map_or(
            "There is nothing to undo: the states were empty.".into(),
            |id| format!("To undo it, run `tgorphan restore {}`.", id.0),
        )
    }
}
