//! The locks that other runs of tgorphan hold, or have left behind in a crash.

use super::objection::Objection;
use crate::backend::{Address, StateGroup};
use crate::base::Notice;
use crate::base::parallel::map_waiting;
use crate::base::text::{count, some_of, unlock_run_command};
use crate::scan::Scan;
use crate::store::{Liveness, Lock, Stores};
use jiff::Timestamp;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

const MOST_STATES: usize = 3;

/// The locks of one run, of which there is at least one.
pub struct RunLocks<'a> {
    pub run: String,
    /// Each with the address of its state, and sorted by that.
    pub locks: Vec<(&'a Address, Lock)>,
}

/// Reads every lock that a scan has listed, and sorts them by the addresses of their states.
pub(super) fn read_locks<'a>(scan: &'a Scan, stores: &Stores) -> Vec<(&'a Address, Lock)> {
    let listing = &scan.listing;
    let listed = listing.addresses().filter_map(|each| listing.lock_on(each));
    let mut locks = map_waiting(listed, |lock| (&lock.state, stores.read_lock(lock)));
    locks.sort_by_key(|(address, _)| *address);
    locks
}

/// Groups those of some locks that are tgorphan's by their run.
pub(super) fn by_run(locks: Vec<(&Address, Lock)>) -> Vec<RunLocks<'_>> {
    let mut runs = BTreeMap::<String, Vec<_>>::new();
    for (address, lock) in locks {
        if let Some(run) = lock.label.run().map(String::from) {
            runs.entry(run).or_default().push((address, lock));
        }
    }
    let runs = runs.into_iter();
    runs.map(|(run, locks)| RunLocks { run, locks }).collect()
}

/// Returns the runs that may have died with a lock on a finding or on a unit of the working
/// directory. A run that is still going on this machine is not among them.
pub fn left_locks<'a>(scan: &'a Scan, stores: &Stores) -> Vec<RunLocks<'a>> {
    let mut runs = by_run(read_locks(scan, stores));
    runs.retain(|run| run.liveness() != Liveness::Running);
    if runs.is_empty() {
        return runs;
    }
    let live = scan.tree.shown_units().flat_map(|unit| unit.states());
    let found = scan.findings.iter().map(|finding| finding.state());
    let groups: FxHashSet<&StateGroup> = live.chain(found).map(|state| &state.group).collect();
    runs.retain(|run| {
        let addresses = run.locks.iter().map(|(address, _)| *address);
        let mut states = addresses.flat_map(|address| scan.listing.readings(address));
        states.any(|state| groups.contains(&state.group))
    });
    runs
}

impl RunLocks<'_> {
    fn liveness(&self) -> Liveness {
        self.locks[0].1.label.liveness(Timestamp::now())
    }

    /// Says who holds the locks, what for and since when.
    pub(super) fn holder(&self) -> String {
        self.locks[0].1.describe()
    }

    /// Says how safe it is to remove the locks, as whole sentences.
    pub(super) fn risk_of_unlocking(&self) -> &'static str {
        match self.liveness() {
            Liveness::Ended => {
                "That run has ended. If it started an engine, let that finish first."
            }
            Liveness::Running => "That run is still going on this machine.",
            Liveness::Unknown => "If that run is still going, both may write these states.",
        }
    }

    /// Whether a refusal already gives the command that removes these locks.
    pub fn is_named_by(&self, objections: &[Objection]) -> bool {
        let unlock = unlock_run_command(&self.run);
        objections.iter().any(|each| each.remedy.contains(&unlock))
    }

    /// Tells of the locks, and of the one command that removes them.
    pub fn warning(&self) -> Notice {
        let locks = count(self.locks.len(), "lock");
        let urls = self.locks.iter().map(|(address, _)| address.url());
        let states = some_of(urls, MOST_STATES);
        let holder = self.holder();
        let unlock = unlock_run_command(&self.run);
        let (what, hint) = if self.liveness() == Liveness::Ended {
            (
                format!("A run that has ended left {locks}"),
                format!("Let any engine that it started finish, then run `{unlock}`."),
            )
        } else {
            (
                format!("Another run holds {locks}"),
                format!("If that run is dead, run `{unlock}`."),
            )
        };
        Notice::warning(format!("{what}, on {states}. The holder is {holder}."))
            .with_hint(hint)
            .about("locks")
    }
}
