//! Lists backups, and plans to put one back.

use super::guards::{self, Objection, Occupant};
use super::steps::{Command, Operation, Plan, Seen, Step, StepId, StepUnit};
use crate::backend::{Address, StateRef};
use crate::base::parallel::map_waiting;
use crate::base::text::{command, printable, some_of};
use crate::base::{Error, Notice, Result};
use crate::scan::Scan;
use crate::store::{Arrival, Backup, BackupFolder, BackupId, Gift, Stores, UndoRecord};
use crate::tfstate::Detail;

use miette::{WrapErr, bail};
use std::collections::BTreeMap;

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
    let folders = scan.backup_folders();

    let mut backups = Vec::new();
    let mut errors: Vec<Notice> = scan.listing.failures.values().cloned().collect();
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
    let restorations = map_waiting(&backups, |backup| Restoration::of(stores, backup));
    let restorations: Vec<Restoration> = restorations.into_iter().collect::<Result<_>>()?;
    let (receivers, others): (Vec<_>, Vec<_>) = restorations
        .into_iter()
        .partition(|each| each.giver.is_some());

    let mut removals = Vec::new();
    for restoration in others {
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
    for receiver in receivers {
        add_receiver(&mut plan, receiver);
    }
    Ok(plan)
}

/// Puts back a state that `move --only` added instances to. It lets go of them only once the state
/// that gave them has them again.
fn add_receiver(plan: &mut Plan, receiver: Restoration) {
    let Restoration { step, giver, .. } = receiver;
    let giver = giver.unwrap_or_default();
    let is_giver = |each: &Step| each.state.address.url() == giver;
    match plan.steps.iter().position(is_giver) {
        None => plan.notes.push(format!(
            "{} stays as it is. It got resources from {}, whose backup was not found, so nothing \
             else might track them.",
            step.state,
            printable(&giver)
        )),
        Some(position) if receiver.objection.is_some() => {
            let note = written_since(&step.state, &plan.steps[position].state);
            plan.notes.push(note);
        }
        Some(position) => plan.steps.push(Step {
            after: vec![StepId(position)],
            ..step
        }),
    }
}

/// How the backup of one state is put back.
struct Restoration {
    step: Step,
    objection: Option<Objection>,
    copy: MovedCopy,
    /// The address of the state that gave it instances, if it was the destination of `move --only`.
    giver: Option<String>,
}

/// The state that a move has made where there was none.
enum MovedCopy {
    /// The move made none, or that is gone.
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
                objection = Some(occupied(backup, record.as_ref()));
            }
            Some(_) | None => {}
        }
        let giver = match &record {
            Some(UndoRecord::Received { from, .. }) => Some(from.clone()),
            _ => None,
        };
        Ok(Self {
            step,
            objection,
            giver,
            copy: MovedCopy::of(stores, backup, record, saved_digest)?,
        })
    }
}

/// Whether a state is byte for byte what the change that made a backup left in its place.
fn is_as_left(seen: &Seen, record: Option<&UndoRecord>) -> bool {
    let left = match record {
        Some(UndoRecord::Rewritten { sha256 } | UndoRecord::Received { sha256, .. }) => {
            Some(sha256)
        }
        Some(UndoRecord::Gave(gift)) => gift.sha256.as_ref(),
        Some(UndoRecord::Moved { .. }) | None => None,
    };
    left == Some(&hex::encode(seen.sha256))
}

/// Objects to putting a backup over a state that has been written since.
fn occupied(backup: &Backup, record: Option<&UndoRecord>) -> Objection {
    if let Some(UndoRecord::Gave(gift)) = record
        && let Some(to) = state_at(&gift.to)
    {
        return guards::occupied(&backup.state, Occupant::SourceWrittenSince { to: &to });
    }
    let occupant = Occupant::StateOtherThanBackup(&backup.object.address);
    guards::occupied(&backup.state, occupant)
}

impl MovedCopy {
    fn of(
        stores: &Stores,
        backup: &Backup,
        record: Option<UndoRecord>,
        saved_digest: Option<[u8; 32]>,
    ) -> Result<Self> {
        let source = &backup.state;
        let (to, unit, sha256) = match record {
            Some(UndoRecord::Moved { to, unit }) => (to, unit, saved_digest.map(hex::encode)),
            Some(UndoRecord::Gave(gift)) => match gift.arrival {
                Arrival::NewState { sha256 } => (gift.to, gift.unit, Some(sha256)),
                Arrival::Added => return Ok(Self::None),
                Arrival::AlreadyThere => return Ok(Self::Stays(had_them_before(&gift, source))),
            },
            Some(UndoRecord::Received { .. }) => return Ok(Self::None),
            Some(UndoRecord::Rewritten { .. }) | None => return Ok(Self::unrecorded(backup)),
        };
        let Some(copy) = state_at(&to).filter(|copy| copy != source) else {
            return Ok(Self::unrecorded(backup));
        };
        let Some(there) = stores.read_current(&copy.address, Detail::Identifiers)? else {
            return Ok(Self::None);
        };
        if there.state.content.is_vacant() {
            return Ok(Self::None);
        }
        if Some(hex::encode(there.state.digest)) != sha256 {
            return Ok(Self::Stays(written_since(&copy, source)));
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

    /// Returns what there is to say of a backup that names no destination.
    fn unrecorded(backup: &Backup) -> Self {
        if backup.id.command() != Command::Move.name() {
            return Self::None;
        }
        Self::Stays(format!(
            "The backup does not say where {} was moved to, so any copy stays there. If the wrong \
             unit has it, remove it before that unit is applied.",
            backup.state
        ))
    }
}

fn written_since(destination: &StateRef, source: &StateRef) -> String {
    let forget = command("forget", &destination.address.url());
    format!(
        "{destination} has been written since the move, so it stays, and may track the same \
         resources as {source}. Take those that are not its own out of it with `{forget} --only \
         ADDR`."
    )
}

fn had_them_before(gift: &Gift, source: &StateRef) -> String {
    format!(
        "{} tracked {} before this move, so it stays, and {source} will track the same. If an \
         earlier move stopped halfway, restore its backup too.",
        printable(&gift.to),
        some_of(&gift.instances, 5)
    )
}

fn state_at(url: &str) -> Option<StateRef> {
    StateRef::at(&Address::parse(url)?)
}
