//! What a change made of a state, kept beside that state's backup so that `restore` can undo it.
//! Every later release must read these records. A backup restores without one.

use super::backup_names::UNDO_SUFFIX;
use super::error::StoreResult;
use super::stores::Stores;
use super::writable::WritableStores;
use crate::backend::Address;
use serde::{Deserialize, Serialize};
use std::io::Read;

/// More than this is not read of a record. Anyone who can write to the bucket can make one.
const LARGEST_RECORD: u64 = 4 << 20;

/// What became of a state after its backup was made. It holds no secret.
#[derive(Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "lowercase")]
pub enum UndoRecord {
    /// It was to be moved to this address, which the unit at this path owns.
    Moved { to: String, unit: String },
    /// It stayed at its address, and its new content had this SHA-256, in hexadecimal.
    Rewritten { sha256: String },
    /// It was to give some instances to another state.
    Gave(Gift),
    /// It was to get instances from the state at `from`, and then to have this SHA-256.
    Received { from: String, sha256: String },
}

/// What `move --only` was to do with its source.
#[derive(Serialize, Deserialize)]
pub struct Gift {
    /// The address of the destination.
    pub to: String,
    /// The path of the unit that owns the destination.
    pub unit: String,
    /// The addresses of the instances.
    pub instances: Vec<String>,
    /// The SHA-256 of what was to be left of the source, unless that was to be removed.
    pub sha256: Option<String>,
    pub arrival: Arrival,
}

/// What `move --only` was to do with its destination.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Arrival {
    /// It had no state or an empty one, and was to get one with this SHA-256.
    NewState { sha256: String },
    /// It had a state, which has a backup and a record of its own.
    Added,
    /// It tracked all the instances already, and was not to be written.
    AlreadyThere,
}

impl UndoRecord {
    /// Returns where the record of a backup lies: `OBJECT.undo.json` for `OBJECT.backup`.
    pub fn address_beside(backup: &Address) -> Address {
        let name = &backup.object;
        let stem = name
            .rsplit_once('.')
            .map_or(name.as_str(), |(stem, _)| stem);
        backup.bucket.object(format!("{stem}{UNDO_SUFFIX}"))
    }

    /// Returns the record of a backup, or `None` if it has none that makes sense.
    pub fn read(stores: &Stores, backup: &Address) -> StoreResult<Option<Self>> {
        let Some(object) = stores.stat(&Self::address_beside(backup))? else {
            return Ok(None);
        };
        let mut json = Vec::new();
        stores.read_bytes(&object, &mut |bytes| {
            json.clear();
            bytes.take(LARGEST_RECORD).read_to_end(&mut json)?;
            Ok(())
        })?;
        Ok(serde_json::from_slice(&json).ok())
    }

    /// Writes the record of a backup. It fails if there is one already.
    pub fn write(&self, stores: &WritableStores, backup: &Address) -> StoreResult<()> {
        let json = serde_json::to_vec(self).expect("a record is only text");
        stores.create_record(&Self::address_beside(backup), json)
    }
}
