//! Lists backups, and puts them back.

use super::target::fetch;
use super::{Change, Command, Guard, Objection, Step};
use crate::backend::Address;
use crate::base::Notice;
use crate::base::parallel::map_waiting;
use crate::base::text::{command, printable};
use crate::base::{Error, ErrorExt, Result};
use crate::scan::Scan;
use crate::store::{Backup, BackupId, Fetched, Locks, Object, Stores};
use crate::tfstate::Detail;
use std::collections::BTreeSet;

/// The backups of the scanned buckets, the oldest first, and the places that could not be listed.
pub fn list_backups(scan: &Scan, buckets: &Stores) -> (Vec<Backup>, Vec<Notice>) {
    let configured = scan
        .tree
        .settings
        .backups
        .as_ref()
        .map(|folder| Backup::folder(&folder.bucket, Some(folder)));
    // Backups from before `backups` was set are still in their states' own buckets.
    let folders = scan
        .listings
        .listed
        .iter()
        .map(|bucket| Backup::folder(bucket, None))
        .chain(configured.clone());
    let folders: Vec<Address> = folders.collect::<BTreeSet<_>>().into_iter().collect();
    let (mut backups, mut failures) = (Vec::new(), Vec::from_iter(scan.listings.gcs_failures()));
    for (folder, listed) in folders
        .iter()
        .zip(map_waiting(&folders, |folder| buckets.list_backups(folder)))
    {
        match listed {
            Ok(found) => backups.extend(found),
            Err(error)
                if configured
                    .as_ref()
                    .is_some_and(|configured| configured != folder) =>
            {
                tracing::debug!(%folder, cause = ?error.detail, "cannot look for older backups");
            }
            Err(error) => failures.push(
                error
                    .explain(format_args!("list {folder}"), "storage.objects.list")
                    .into(),
            ),
        }
    }
    backups.sort_by(|a, b| {
        (a.created, a.object.generation, &a.address).cmp(&(
            b.created,
            b.object.generation,
            &b.address,
        ))
    });
    (backups, failures)
}

pub struct Restore(Vec<Restoration>);

struct Restoration {
    backup: Backup,
    there: Option<Fetched>,
    /// What is there is just like the backup.
    is_back: bool,
}

impl Restoration {
    fn replaced(&self) -> Option<&Object> {
        self.there.as_ref().map(|there| &there.object)
    }
}

impl Restore {
    pub fn new(backups: Vec<Backup>, buckets: &Stores, id: &str) -> Result<Self> {
        let chosen: Vec<Backup> = backups
            .into_iter()
            .filter(|backup| backup.id.0 == id)
            .collect();
        if chosen.is_empty() {
            return Err(
                Error::msg(format!("there is no backup `{}`", printable(id)))
                    .with_hint("`tgorphan restore` lists them."),
            );
        }
        let compare = |backup: &Backup| {
            let there = fetch(buckets, &backup.address, Detail::Identifiers)?;
            let saved = if there.is_some() {
                fetch(buckets, &backup.object.address, Detail::Identifiers)?
            } else {
                None
            };
            let is_back = there
                .as_ref()
                .zip(saved)
                .is_some_and(|(there, saved)| there.state.digest == saved.state.digest);
            Ok(Restoration {
                backup: backup.clone(),
                there,
                is_back,
            })
        };
        map_waiting(&chosen, compare)
            .into_iter()
            .collect::<Result<_>>()
            .map(Self)
    }
}

impl Change for Restore {
    fn command(&self) -> Command {
        Command::Restore
    }

    fn objections(&self) -> Vec<Objection> {
        let is_occupied = |each: &&Restoration| {
            !each.is_back
                && each
                    .there
                    .as_ref()
                    .is_some_and(|there| !there.state.content.is_vacant())
        };
        let object = |Restoration { backup, .. }: &Restoration| {
            let (forget, file) = (
                command("forget", &backup.address.url()),
                &backup.object.address,
            );
            let way = format!(
                "If it is an orphan, put it aside with `{forget}`. For a live unit, download {file} and use `terragrunt state push -force`."
            );
            Guard::Occupied.objects(
                format!("{} holds a state that is not empty.", backup.address),
                way,
            )
        };
        self.0.iter().filter(is_occupied).map(object).collect()
    }

    fn involved(&self) -> Vec<(&Address, Option<&Object>)> {
        self.0
            .iter()
            .map(|each| (&each.backup.address, each.replaced()))
            .collect()
    }

    fn steps(&self) -> Vec<Step> {
        let notes = |each: &Restoration| {
            Vec::from_iter(
                each.is_back
                    .then(|| "An exact copy is already there.".into()),
            )
        };
        self.0
            .iter()
            .map(|each| Step {
                notes: notes(each),
                ..Step::new(&each.backup.address, None)
            })
            .collect()
    }

    fn at_stake(&self, _: usize) -> Option<&Object> {
        None
    }

    fn act(&mut self, step: usize, locks: &Locks<'_>) -> Result<()> {
        let each = &self.0[step];
        if !each.is_back {
            locks.put(
                &each.backup.object,
                &each.backup.address,
                each.replaced(),
                None,
            )?;
        }
        Ok(())
    }

    fn undo(&self, _: Option<&BackupId>) -> String {
        "The backup stays. To undo this, run `tgorphan forget` on each orphan that came back."
            .into()
    }
}
