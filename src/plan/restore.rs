//! Lists backups, and plans to put one back.

use super::guards::{self, Objection, Occupant};
use super::steps::{Command, Operation, Plan, Seen, Step, StepId, StepUnit};
use crate::backend::{Address, StateRef};
use crate::base::parallel::map_waiting;
use crate::base::text::{command, printable};
use crate::base::{Error, Notice, Result};
use crate::scan::Scan;
use crate::store::{Backup, BackupFolder, BackupId, Stores, UndoRecord};
use crate::tfstate::Detail;

use miette::{WrapErr, bail};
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

/// Plans to put back every state of one backup, and to remove the unchanged copies that a move has
/// made of them. It fails if there is no such backup.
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
    let mut removals = Vec::new();
    for restoration in map_waiting(&backups, |backup| Restoration::of(stores, backup)) {
        let restoration = restoration?;
        // The copy goes only once the state is back, so a crash between the two leaves both.
        let after = vec![StepId(plan.steps.len())];
        plan.steps.push(restoration.step);
        plan.objections.extend(restoration.objection);
        match restoration.copy {
            MovedCopy::None => {}
            MovedCopy::Unchanged(removal) => removals.push(Step { after, ..*removal }),
            MovedCopy::Stays(note) => plan.notes.push(note),
        }
    }
    plan.steps.extend(removals);
    Ok(plan)
}

/// How the backup of one state is put back.
struct Restoration {
    step: Step,
    objection: Option<Objection>,
    copy: MovedCopy,
}

/// The copy that a move has made of a state.
enum MovedCopy {
    /// The state was not moved, or its copy is gone.
    None,
    /// It is as the move left it, and this step removes it.
    Unchanged(Box<Step>),
    /// It has changed or cannot be found, and this note says so.
    Stays(String),
}

impl Restoration {
    fn of(stores: &Stores, backup: &Backup) -> Result<Self> {
        let address = &backup.object.address;
        let record = UndoRecord::read(stores, address)
            .wrap_err_with(|| format!("cannot read {}", UndoRecord::address_beside(address)))?;
        let there = stores.read_current(&backup.state.address, Detail::Identifiers)?;
        let seen = there.as_ref().map(Seen::of);

        // The backup is downloaded only if there is something to compare it with.
        let mut saved_digest = None;
        if seen.is_some() || matches!(record, Some(UndoRecord::Moved { .. })) {
            let saved = stores.read_current(address, Detail::Identifiers)?;
            saved_digest = saved.map(|saved| saved.state.digest);
        }

        let restore = Operation::Restore {
            backup: backup.object.clone(),
        };
        let mut step = Step::new(&backup.state, seen.clone(), restore);
        let mut objection = None;
        match seen {
            Some(seen) if Some(seen.sha256) == saved_digest => {
                step.operation = Operation::Leave;
                step.notes.push("An exact copy is already there.".into());
            }
            Some(seen) if is_as_left(&seen, record.as_ref()) => {
                let note = "It replaces the state there, which has not been written since.";
                step.notes.push(note.into());
            }
            Some(seen) if !seen.content.is_vacant() => {
                let occupant = Occupant::StateOtherThanBackup(address);
                objection = Some(guards::occupied(&backup.state, occupant));
            }
            Some(_) | None => {}
        }
        Ok(Self {
            step,
            objection,
            copy: MovedCopy::of(stores, backup, record, saved_digest)?,
        })
    }
}

/// Whether a state is byte for byte what the change that made a backup left in its place.
fn is_as_left(seen: &Seen, record: Option<&UndoRecord>) -> bool {
    matches!(record, Some(UndoRecord::Rewritten { sha256 }) if *sha256 == hex::encode(seen.sha256))
}

impl MovedCopy {
    fn of(
        stores: &Stores,
        backup: &Backup,
        record: Option<UndoRecord>,
        saved_digest: Option<[u8; 32]>,
    ) -> Result<Self> {
        if backup.id.command() != Command::Move.name() {
            return Ok(Self::None);
        }
        let source = &backup.state;
        let Some((copy, unit)) = destination_in(record).filter(|(copy, _)| copy != source) else {
            return Ok(Self::Stays(format!(
                "The backup does not say where {source} was moved to, so any copy stays there. If \
                 the wrong unit has it, remove it before that unit is applied."
            )));
        };
        let Some(there) = stores.read_current(&copy.address, Detail::Identifiers)? else {
            return Ok(Self::None);
        };
        if there.state.content.is_vacant() {
            return Ok(Self::None);
        }
        if Some(there.state.digest) != saved_digest {
            let forget = command("forget", &copy.address.url());
            return Ok(Self::Stays(format!(
                "{copy} has been written since the move, so it stays, and may track the same \
                 resources as {source}. Take those that are not its own out of it with \
                 `{forget} --only ADDR`."
            )));
        }

        let forgets = Vec::new();
        let mut removal = Step::new(&copy, Some(Seen::of(&there)), Operation::Remove { forgets });
        removal.notes.push(format!(
            "This is the copy that the move made. Without it, applying {} starts from nothing.",
            printable(&unit)
        ));
        removal.unit = Some(StepUnit {
            path: unit,
            former: None,
        });
        Ok(Self::Unchanged(Box::new(removal)))
    }
}

/// Returns the state that a record names as a move's destination, with the path of its unit.
fn destination_in(record: Option<UndoRecord>) -> Option<(StateRef, String)> {
    let UndoRecord::Moved { to, unit } = record? else {
        return None;
    };
    Some((StateRef::at(&Address::parse(&to)?)?, unit))
}
