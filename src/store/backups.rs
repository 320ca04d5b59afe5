//! The backup layout: `<backups>/<id>/<scheme>/<bucket>/<object>.backup`. Every later release must
//! read it.
//!
//! Beside the backup of a destroy that kept something lies `<object>.kept`, the record of that.

use super::backup_names::{KEPT_SUFFIX, SUFFIX};
use super::error::StoreResult;
use super::object::{Listed, Object};
use super::stores::{Sought, Stores};
use crate::backend::{Address, Bucket, StateRef};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use std::fmt::{self, Display, Formatter};

const DEFAULT_FOLDER: &str = ".tgorphan/backups/";
const TIME_FORMAT: &str = "%Y%m%dT%H%M%SZ";
const RANDOM_DIGITS: usize = 6;

/// Names all the backups that one run makes, as `<time>-<command>-<random>`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BackupId(pub String);

impl BackupId {
    /// Makes a new ID for a run of this command.
    pub fn new(command: &str) -> Self {
        let time = Timestamp::now().strftime(TIME_FORMAT);
        let random = uuid::Uuid::new_v4().simple().to_string();
        Self(format!("{time}-{command}-{}", &random[..RANDOM_DIGITS]))
    }

    /// Returns the command that made the backup.
    pub fn command(&self) -> &str {
        self.0.split('-').nth(1).unwrap_or_default()
    }

    fn created(&self) -> Option<Timestamp> {
        let time = DateTime::strptime(TIME_FORMAT, self.0.split('-').next()?).ok()?;
        Offset::UTC.to_timestamp(time).ok()
    }
}

impl Display for BackupId {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The copy of one state, or a record beside it.
#[derive(Clone)]
pub struct Backup {
    pub id: BackupId,
    /// The state that it is a copy of.
    pub state: StateRef,
    pub created: Timestamp,
    /// The copy itself.
    pub object: Object,
}

impl Backup {
    /// Reads the whole object, which must be small, as a record is.
    pub fn bytes(&self, stores: &Stores) -> StoreResult<Vec<u8>> {
        stores.download(&self.object)
    }

    /// Whether a later run made it than made `other`.
    pub fn is_later_than(&self, other: &Self) -> bool {
        let order = |backup: &Self| (backup.created, backup.object.write_order());
        self.id != other.id && order(self) > order(other)
    }
}

/// A place for backups. Its name is empty or ends in a slash.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct BackupFolder(Address);

impl BackupFolder {
    /// Returns where a bucket's states are backed up unless `backups` is set.
    pub fn default_in(bucket: &Bucket) -> Self {
        Self(bucket.object(DEFAULT_FOLDER))
    }

    /// Returns the folder that the `backups` setting names.
    pub fn configured(setting: &Address) -> Self {
        if setting.object.is_empty() {
            return Self(setting.clone());
        }
        Self(setting.bucket.object(format!("{}/", setting.object)))
    }

    /// Returns where the backup of a state goes.
    pub fn address_for(&self, id: &BackupId, state: &Address) -> Address {
        let folder = &self.0.object;
        let scheme = state.bucket.scheme.name();
        let path = format!("{}/{}", state.bucket.name, state.object);
        let name = format!("{folder}{id}/{scheme}/{path}{SUFFIX}");
        self.0.bucket.object(name)
    }

    /// Returns where the record of what a destroy kept goes, given the address of its backup.
    pub fn kept_record_beside(backup: &Address) -> Address {
        let stem = backup.object.strip_suffix(SUFFIX).unwrap_or(&backup.object);
        backup.bucket.object([stem, KEPT_SUFFIX].concat())
    }

    /// Lists the backups in the folder. Objects that do not follow the layout are left out.
    pub fn list(&self, stores: &Stores) -> StoreResult<Vec<Backup>> {
        self.list_ending_in(SUFFIX, stores)
    }

    /// Lists the records of what was kept.
    pub fn list_kept_records(&self, stores: &Stores) -> StoreResult<Vec<Backup>> {
        self.list_ending_in(KEPT_SUFFIX, stores)
    }

    fn list_ending_in(&self, suffix: &str, stores: &Stores) -> StoreResult<Vec<Backup>> {
        let is_backup = |entry: &Listed| match entry {
            Listed::Object(object) => object.address.object.ends_with(suffix),
            Listed::Lock(_) => false,
        };
        let mut backups = Vec::new();
        for entry in stores.list(&self.0, Sought::Anything, is_backup)? {
            if let Listed::Object(object) = entry {
                backups.extend(self.parse(object, suffix));
            }
        }
        Ok(backups)
    }

    fn parse(&self, object: Object, suffix: &str) -> Option<Backup> {
        let name = object.address.object.strip_prefix(&self.0.object)?;
        let (id, rest) = name.strip_suffix(suffix)?.split_once('/')?;
        let (scheme, path) = rest.split_once('/')?;
        let id = BackupId(id.into());
        Some(Backup {
            state: StateRef::at(&Address::parse_path(scheme, path)?)?,
            created: id.created().or(object.written)?,
            id,
            object,
        })
    }
}

impl Display for BackupFolder {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
