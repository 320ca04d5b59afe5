//! The backup layout: `<backups>/<id>/<scheme>/<bucket>/<object>.backup`. Every later release must read it.

use super::{Answer, Object, Stores};
use crate::backend::{Address, Bucket};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

const DEFAULT_FOLDER: &str = ".tgorphan/backups";
const SUFFIX: &str = ".backup";
const TIME_FORMAT: &str = "%Y%m%dT%H%M%SZ";

/// `<time>-<command>-<random>`. One run makes one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BackupId(pub String);

impl BackupId {
    pub fn new(command: &str) -> Self {
        let random = uuid::Uuid::new_v4().simple().to_string();
        Self(format!(
            "{}-{command}-{}",
            Timestamp::now().strftime(TIME_FORMAT),
            &random[..6]
        ))
    }

    pub fn command(&self) -> &str {
        self.0.split('-').nth(1).unwrap_or_default()
    }

    fn created(&self) -> Option<Timestamp> {
        Offset::UTC
            .to_timestamp(DateTime::strptime(TIME_FORMAT, self.0.split('-').next()?).ok()?)
            .ok()
    }

    pub(super) fn address(&self, state: &Address, configured: Option<&Address>) -> Address {
        let (folder, Bucket { scheme, name }) =
            (Backup::folder(&state.bucket, configured), &state.bucket);
        folder.bucket.object(format!(
            "{}{}/{}/{name}/{}{SUFFIX}",
            folder.object,
            self.0,
            scheme.name(),
            state.object
        ))
    }
}

#[derive(Clone)]
pub struct Backup {
    pub id: BackupId,
    /// The state that it is a copy of.
    pub address: Address,
    pub created: Timestamp,
    pub object: Object,
}

impl Backup {
    /// Where the backups of a bucket's states go. Its name is empty or ends in a slash.
    pub fn folder(bucket: &Bucket, configured: Option<&Address>) -> Address {
        match configured {
            Some(folder) if folder.object.is_empty() => folder.clone(),
            Some(folder) => folder.bucket.object(format!("{}/", folder.object)),
            None => bucket.object(format!("{DEFAULT_FOLDER}/")),
        }
    }

    fn parse(folder: &Address, object: Object) -> Option<Self> {
        let (id, state) = object
            .address
            .object
            .strip_prefix(&folder.object)?
            .strip_suffix(SUFFIX)?
            .split_once("/gs/")?;
        let (id, address) = (
            BackupId(id.into()),
            Address::parse(&format!("gs://{state}"))?,
        );
        let created = id.created().or(object.written)?;
        (address.is_state() && !id.0.contains('/')).then_some(Self {
            id,
            address,
            created,
            object,
        })
    }
}

impl Stores {
    pub fn list_backups(&self, folder: &Address) -> Answer<Vec<Backup>> {
        let objects = self.list(folder, |address| address.object.ends_with(SUFFIX))?;
        Ok(objects
            .into_iter()
            .filter_map(|object| Backup::parse(folder, object))
            .collect())
    }
}
