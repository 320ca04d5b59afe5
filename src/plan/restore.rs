//! Lists backups, and plans to put one back.

use super::guards::{self, Objection, Occupant};
use super::steps::{Command, Operation, Plan, Seen, Step};
use crate::base::parallel::map_waiting;
use crate::base::text::printable;
use crate::base::{Error, Notice, Result};
use crate::scan::Scan;
use crate::store::{Backup, BackupFolder, BackupId, Stores};
use crate::tfstate::Detail;

use miette::bail;
use std::collections::{BTreeMap, BTreeSet};

/// The backups of the scanned buckets.
pub struct BackupListing {
    /// From the oldest to the newest, with those of one run next to each other.
    pub backups: Vec<Backup>,
    /// The places that could not be listed, and that may hold more.
    pub errors: Vec<Notice>,
}

/// Looks in every `backups` folder, and in each scanned bucket's own.
pub fn list_backups(scan: &Scan, stores: &Stores) -> BackupListing {
    let named = scan.tree.settings.all_backups();
    let configured: Vec<BackupFolder> = named.map(BackupFolder::configured).collect();
    // Backups from before `backups` was set are still in their states' own buckets.
    let defaults = scan.listing.buckets.iter().map(BackupFolder::default_in);
    let folders: BTreeSet<BackupFolder> = defaults.chain(configured.clone()).collect();

    let mut backups = Vec::new();
    let mut errors: Vec<Notice> = scan.listing.failures_in_scanned_clouds().collect();
    for (folder, listed) in map_waiting(&folders, |folder| (folder, folder.list(stores))) {
        let is_superseded = !configured.is_empty() && !configured.contains(folder);
        match listed {
            Ok(found) => backups.extend(found),
            Err(error) if is_superseded => {
                tracing::debug!(%folder, cause = ?error.detail, "cannot look for older backups");
            }
            Err(error) => {
                let error = Error::new(error).wrap_err(format!("cannot list {folder}"));
                errors.push(error.into());
            }
        }
    }
    sort_oldest_first(&mut backups);
    BackupListing { backups, errors }
}

/// An ID tells only the second, so runs within one second go by when they first wrote.
fn sort_oldest_first(backups: &mut [Backup]) {
    backups.sort_by_cached_key(|backup| (backup.created, backup.object.write_order()));
    let mut ranks = BTreeMap::<BackupId, usize>::new();
    for (rank, backup) in backups.iter().enumerate() {
        ranks.entry(backup.id.clone()).or_insert(rank);
    }
    backups.sort_by_key(|backup| ranks[&backup.id]);
}

/// Plans to put back every state of one backup. It fails if there is no such backup.
pub fn plan(scan: &Scan, stores: &Stores, id: &BackupId) -> Result<Plan> {
    let BackupListing {
        mut backups,
        mut errors,
    } = list_backups(scan, stores);
    backups.retain(|backup| backup.id == *id);
    if backups.is_empty() && !errors.is_empty() {
        return Err(Error::new(errors.remove(0)));
    }
    if backups.is_empty() {
        bail!(
            help = "`tgorphan restore` lists them.",
            "there is no backup `{}`",
            printable(&id.0)
        );
    }

    let mut plan = Plan::new(Command::Restore);
    // More of this backup may lie where we could not look.
    plan.omissions = errors;
    for planned in map_waiting(&backups, |backup| step_for(stores, backup)) {
        let (step, objection) = planned?;
        plan.steps.push(step);
        plan.objections.extend(objection);
    }
    Ok(plan)
}

fn step_for(stores: &Stores, backup: &Backup) -> Result<(Step, Option<Objection>)> {
    let restore = Operation::Restore {
        backup: backup.object.clone(),
    };
    let Some(there) = stores.read_current(&backup.state.address, Detail::Identifiers)? else {
        return Ok((Step::new(&backup.state, None, restore), None));
    };
    let seen = Some(Seen::of(&there));
    let saved = stores.read_current(&backup.object.address, Detail::Identifiers)?;
    if saved.is_some_and(|saved| saved.state.digest == there.state.digest) {
        let mut step = Step::new(&backup.state, seen, Operation::Leave);
        step.notes.push("An exact copy is already there.".into());
        return Ok((step, None));
    }

    let occupant = Occupant::StateOtherThanBackup(&backup.object.address);
    let is_occupied = !there.state.content.is_vacant();
    let objection = is_occupied.then(|| guards::occupied(&backup.state, occupant));
    Ok((Step::new(&backup.state, seen, restore), objection))
}
