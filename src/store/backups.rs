//! The backup layout: `<backups>/<id>/<scheme>/<bucket>/<object>.backup`. Every later release must
//! read it.

use super::error::StoreResult;
use super::object::{Listed, Object};
use super::stores::Stores;
use crate::backend::{Address, Bucket, StateRef};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use std::fmt::{self, Display, Formatter};

const DEFAULT_FOLDER: &str = ".tgorphan/backups/";
const SUFFIX: &str = ".backup";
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

/// The copy of one state.
#[derive(Clone)]
pub struct Backup {
    pub id: BackupId,
    /// The state that it is a copy of.
    pub state: StateRef,
    pub created: Timestamp,
    /// The copy itself.
    pub object: Object,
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

    /// Lists the backups in the folder. Objects that do not follow the layout are left out.
    pub fn list(&self, stores: &Stores) -> StoreResult<Vec<Backup>> {
        let is_backup = |entry: &Listed| match entry {
            Listed::Object(object) => object.address.object.ends_with(SUFFIX),
            Listed::Lock(_) => false,
        };
        let mut backups = Vec::new();
        for entry in stores.list(&self.0, is_backup)? {
            if let Listed::Object(object) = entry {
                backups.extend(self.parse(object));
            }
        }
        Ok(backups)
    }

    fn parse(&self, object: Object) -> Option<Backup> {
        let name = object.address.object.strip_prefix(&self.0.object)?;
        let (id, rest) = name.strip_suffix(SUFFIX)?.split_once('/')?;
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
