//! What earlier destroys have kept. No state tracks it, so each destroy leaves a record.

use super::doomed::Doomed;
use super::places::bucket_of;
use super::unread::{Cause, Unread};
use crate::backend::StateRef;
use crate::base::parallel::map_waiting;
use crate::base::text::{printable, shell_word, some_of};
use crate::plan::destruction::Destruction;
use crate::plan::guards::survey::Survey;
use crate::plan::objection::{Guard, Objection};
use crate::plan::steps::Treatment;
use crate::scan::Scan;
use crate::store::{Backup, BackupFolder, StoreErrorKind, Stores};
use crate::tfstate::{self, Detail, Instance, Selector, State};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The record beside one backup. Every later release must read it, so fields may only be added.
#[derive(Serialize, Deserialize)]
struct Record {
    /// The lineage of the state that tracked the resources.
    lineage: String,
    kept: Vec<Kept>,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    address: String,
    /// Which resource it is, and where it lies. A type whose IDs identify nothing has none.
    resource: Option<tfstate::Record>,
    /// Whether `--keep` or the module named it. The `keep` settings are still there to be asked.
    #[serde(default)]
    named: bool,
}

impl Kept {
    /// Returns what a destruction keeps.
    fn by(destruction: &Destruction<'_>) -> Vec<Self> {
        let asked = destruction.run.asked.keep.iter();
        let selectors: Vec<Selector> = asked.flat_map(|text| Selector::new(text)).collect();
        let mut named_by_module = destruction.let_go();
        named_by_module.extend(destruction.selected_once_moved(&selectors));
        let kept = |instance: &Instance| Self {
            address: instance.address.clone(),
            resource: tfstate::Record::of(instance),
            named: selectors.iter().any(|it| it.selects(&instance.address))
                || named_by_module.contains(&instance.address),
        };
        destruction.instances(Treatment::Forget).map(kept).collect()
    }

    fn instance(&self) -> Option<Instance> {
        self.resource.as_ref().map(tfstate::Record::to_instance)
    }

    /// A live unit may have made a new resource at the same address, so the ID must agree too.
    fn is_tracked_in(&self, state: &State) -> bool {
        let recorded = self.instance();
        let id = recorded.as_ref().and_then(|it| it.attributes.get("id"));
        let mut objects = state.objects_at(&self.address).iter();
        objects.any(|object| id.is_none() || object.attributes.get("id") == id)
    }
}

/// Returns the record to write beside the backup of a destroy, unless that keeps nothing.
pub fn kept_record(destruction: &Destruction<'_>) -> Option<Vec<u8>> {
    let record = Record {
        lineage: destruction.target.contents.lineage.clone(),
        kept: Kept::by(destruction),
    };
    if record.kept.is_empty() {
        return None;
    }
    serde_json::to_vec_pretty(&record).ok()
}

/// Returns the addresses of the instances that earlier destroys have kept of some states. A record
/// that cannot be read adds none.
pub fn kept_earlier(
    scan: &Scan,
    stores: &Stores,
    is_wanted: impl Fn(&StateRef) -> bool,
) -> Vec<String> {
    let folders = scan.backup_folders().into_iter();
    let listed = folders.flat_map(|folder| folder.list_kept_records(stores).unwrap_or_default());
    let read = |listed: Backup| serde_json::from_slice::<Record>(&listed.bytes(stores).ok()?).ok();
    let records = listed
        .filter(|each| is_wanted(&each.state))
        .filter_map(read);
    let kept = records.flat_map(|record| record.kept);
    kept.map(|kept| kept.address).collect()
}

/// A destroy, to be held against the records.
pub struct Question<'a> {
    pub scan: &'a Scan,
    pub stores: &'a Stores,
    pub survey: &'a Survey,
    pub doomed: &'a Doomed<'a>,
    pub destructions: &'a [&'a Destruction<'a>],
}

impl Question<'_> {
    /// Objects to destroying what was kept, what holds it, and what it needs.
    pub fn objections(&self, unread: &mut Unread) -> Vec<Objection> {
        let folders = self.folders_with_records(unread);
        let records = folders.iter().flat_map(|(_, records)| records);
        let answers = map_waiting(records, |listed| {
            let bytes = listed.bytes(self.stores).map_err(|_| Cause::NotFetched)?;
            let mut record: Record = serde_json::from_slice(&bytes).map_err(|_| Cause::Damaged)?;
            // Most records have nothing to do with this destroy, and cost no further request.
            if !self.objections_of(listed, &record).is_empty() {
                self.drop_what_was_tracked_again(listed, &mut record, &folders);
            }
            Ok(self.objections_of(listed, &record))
        });

        let mut objections = Vec::new();
        let records = folders.iter().flat_map(|(_, records)| records);
        for (listed, answer) in records.zip(answers) {
            match answer {
                Ok(found) => objections.extend(found),
                Err(cause) => unread.add(cause, listed.object.address.url()),
            }
        }
        objections
    }

    /// Keeping a resource keeps what is inside it, unless it was kept only as a dependency.
    fn objections_to_emptying(&self, kept: &Kept, origin: &str) -> Vec<Objection> {
        let settings = self.scan.tree.settings.keep_for(None);
        let is_named = kept.named || settings.iter().any(|it| it.selects(&kept.address));
        match kept.instance() {
            Some(container) if is_named => {
                let alive = format!("{}, which {origin}", printable(&kept.address));
                self.doomed.index.objections_to_emptying(&container, &alive)
            }
            _ => Vec::new(),
        }
    }

    /// Looks in every `backups` folder, and in the own folder of each bucket that was listed.
    fn folders_with_records(&self, unread: &mut Unread) -> Vec<(BackupFolder, Vec<Backup>)> {
        let named = self.scan.tree.settings.all_backups();
        let configured: BTreeSet<BackupFolder> = named.map(BackupFolder::configured).collect();
        let buckets = self.survey.places.iter().map(bucket_of);
        let mut folders: BTreeSet<BackupFolder> = buckets.map(BackupFolder::default_in).collect();
        folders.extend(configured.iter().cloned());

        let mut found = Vec::new();
        let list = |folder: BackupFolder| (folder.list_kept_records(self.stores), folder);
        for (answer, folder) in map_waiting(folders, list) {
            // Credentials that may list only part of a bucket have their backups elsewhere.
            let is_out_of_bounds =
                |kind| kind == StoreErrorKind::Forbidden && !configured.contains(&folder);
            match answer {
                Ok(records) => found.push((folder, records)),
                Err(error)
                    if error.kind == StoreErrorKind::NotFound || is_out_of_bounds(error.kind) => {}
                Err(_) => unread.add(Cause::NotFetched, format!("the records in {folder}")),
            }
        }
        found
    }

    /// Once a resource is back in its state, as after a `restore`, that state speaks for it, and
    /// whatever is done with the state next has the last word. A later backup shows that.
    fn drop_what_was_tracked_again(
        &self,
        listed: &Backup,
        record: &mut Record,
        folders: &[(BackupFolder, Vec<Backup>)],
    ) {
        let mut drop_those_in = |state: &State| {
            if state.lineage == record.lineage {
                record.kept.retain(|kept| !kept.is_tracked_in(state));
            }
        };
        for Destruction { target, .. } in self.destructions {
            if target.state().address == listed.state.address {
                drop_those_in(&target.contents);
            }
        }
        let backups = folders
            .iter()
            .flat_map(|(folder, _)| folder.list(self.stores));
        for backup in backups.flatten() {
            if backup.state.address == listed.state.address
                && backup.is_later_than(listed)
                && let Ok(fetched) = self.stores.read_version(&backup.object, Detail::Full)
            {
                drop_those_in(&fetched.state);
            }
        }
    }

    fn objections_of(&self, listed: &Backup, record: &Record) -> Vec<Objection> {
        let when = listed.created.strftime("%Y-%m-%d");
        let origin = format!("the destroy of {} kept on {when}", listed.state);
        let remedy = format!(
            "To have that destroyed too, run `tgorphan restore {}` and destroy the state without \
             keeping it. If it is gone already, delete {}.",
            shell_word(&listed.id.0),
            listed.object.address
        );

        let mut objections = Vec::new();
        for kept in &record.kept {
            objections.extend(self.objections_to_emptying(kept, &origin));
        }
        for instance in record.kept.iter().filter_map(Kept::instance) {
            let alive = format!("{}, which {origin}", printable(&instance.address));
            for harm in self.doomed.index.harms(&instance) {
                let reason = harm.objection(&alive).reason;
                let objection = harm.guard().objects(reason, &remedy);
                objections.push(objection.about(&harm.target.state().address));
            }
        }
        if record.kept.is_empty() {
            return objections;
        }
        let dependents = self.survey.dependents.iter();
        for dependent in dependents.filter(|it| it.group.as_ref() == Some(&listed.state.group)) {
            let mut targets = self.survey.changing.iter();
            if let Some(target) = targets.find(|it| it.state.address == dependent.target) {
                let kept = some_of(record.kept.iter().map(|kept| &kept.address), 3);
                let reason = format!("{} is needed by {kept}, which {origin}.", target.name);
                let objection = Guard::Dependents.objects(reason, &remedy);
                objections.push(objection.about(&dependent.target));
            }
        }
        objections
    }
}
