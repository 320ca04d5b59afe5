//! Lists backups, and puts them back.

use super::target::fetch;
use super::{Change, Guard, Objection, Step};
use crate::audit::Audit;
use crate::base::parallel::map_waiting;
use crate::base::text::{printable, shell_flag};
use crate::base::{Failure, Result};
use crate::state::{Address, Detail};
use crate::store::{Backup, BackupId, Buckets, Fetched, Locks, Object};
use std::collections::BTreeSet;

/// The backups of the scanned buckets, the oldest first, and the places that could not be listed.
pub fn list_backups(audit: &Audit, buckets: &Buckets) -> (Vec<Backup>, Vec<Failure>) {
    let configured = audit.tree.settings.backups.as_ref();
    // Backups from before `backups` was set are still in their states' own buckets.
    let folders =
        audit.listed.iter().flat_map(|bucket| [Backup::folder(bucket, None), Backup::folder(bucket, configured)]);
    let folders: Vec<Address> = folders.collect::<BTreeSet<_>>().into_iter().collect();
    let (mut backups, mut failures) = (Vec::new(), Vec::new());
    for (folder, listed) in folders.iter().zip(map_waiting(&folders, |folder| buckets.list_backups(folder))) {
        match listed {
            Ok(found) => backups.extend(found),
            Err(error) if configured.is_some_and(|own| Backup::folder(&own.bucket, configured) != *folder) => {
                tracing::debug!(%folder, cause = ?error.detail, "cannot look for older backups");
            }
            Err(error) => failures.push(error.explain(format_args!("list {folder}"), "storage.objects.list")),
        }
    }
    backups.sort_by(|a, b| {
        (a.created, a.object.generation, &a.address).cmp(&(b.created, b.object.generation, &b.address))
    });
    (backups, failures)
}

pub struct Restore {
    /// Each backup, whether its state is already just like it, and what is there.
    copies: Vec<(Backup, bool, Option<Fetched>)>,
}

impl Restore {
    pub fn new(backups: Vec<Backup>, buckets: &Buckets, id: &str) -> Result<Self> {
        let chosen: Vec<Backup> = backups.into_iter().filter(|backup| backup.id.0 == id).collect();
        if chosen.is_empty() {
            return Err(
                Failure::new(format!("there is no backup `{}`", printable(id))).help("`tgorphan restore` lists them.")
            );
        }
        let compare = |backup: &Backup| {
            let there = fetch(buckets, &backup.address, Detail::Identifiers)?;
            let saved = there
                .as_ref()
                .map(|_| fetch(buckets, &backup.object.address, Detail::Identifiers))
                .transpose()?
                .flatten();
            let is_back =
                there.as_ref().zip(saved).is_some_and(|(there, saved)| there.state.digest == saved.state.digest);
            Ok((backup.clone(), is_back, there))
        };
        Ok(Self { copies: map_waiting(&chosen, compare).into_iter().collect::<Result<_>>()? })
    }
}

impl Change for Restore {
    fn command(&self) -> &'static str {
        "restore"
    }

    fn objections(&self) -> Vec<Objection> {
        let occupied = self.copies.iter().filter(|(_, is_back, there)| {
            !is_back && there.as_ref().is_some_and(|there| !there.state.content.is_vacant())
        });
        let object = |(backup, ..): &(Backup, bool, Option<Fetched>)| {
            let forget = format!("tgorphan forget {}", shell_flag("--unit", &backup.address.url()));
            let way = format!(
                "If it is an orphan, put it aside with `{forget}`. For a live unit, download {} and use `terragrunt state push -force`.",
                backup.object.address
            );
            Guard::Occupied.objects(format!("{} holds a state that is not empty.", backup.address), way)
        };
        occupied.map(object).collect()
    }

    fn involved(&self) -> Vec<(&Address, Option<&Object>)> {
        self.copies
            .iter()
            .map(|(backup, _, there)| (&backup.address, there.as_ref().map(|there| &there.object)))
            .collect()
    }

    fn steps(&self) -> Vec<Step> {
        let note = |is_back: bool| is_back.then(|| "An exact copy is already there.".into()).into_iter().collect();
        self.copies
            .iter()
            .map(|(backup, is_back, _)| Step { notes: note(*is_back), ..Step::new(&backup.address, None) })
            .collect()
    }

    fn at_stake(&self, _: usize) -> Option<&Object> {
        None
    }

    fn act(&mut self, step: usize, locks: &Locks<'_>) -> Result<()> {
        match &self.copies[step] {
            (_, true, _) => Ok(()),
            (backup, false, there) => {
                locks.put(&backup.object, &backup.address, there.as_ref().map(|there| &there.object), None).map(drop)
            }
        }
    }

    fn undo(&self, _: Option<&BackupId>) -> String {
        "The backup stays. To undo this, run `tgorphan forget` on each orphan that came back.".into()
    }
}
