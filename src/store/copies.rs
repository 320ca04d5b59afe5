//! Keeps the bytes of a few objects in memory, so that each is downloaded only once.

use super::contract::{Store, download};
use super::error::StoreResult;
use super::object::Object;
use crate::backend::Address;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// One version of an object, as its store described it, with all its bytes. Those hold secrets.
pub struct KeptCopy {
    pub object: Object,
    pub bytes: Vec<u8>,
}

/// The copies of the objects at the addresses that a command has chosen.
pub struct Copies {
    is_chosen: Box<dyn Fn(&Address) -> bool + Send + Sync>,
    kept: Mutex<BTreeMap<Address, Arc<KeptCopy>>>,
}

impl Default for Copies {
    fn default() -> Self {
        Self {
            is_chosen: Box::new(|_| false),
            kept: Mutex::default(),
        }
    }
}

impl Copies {
    /// Replaces the choice of addresses, and drops the copies that are no longer chosen.
    pub fn choose(&mut self, is_chosen: impl Fn(&Address) -> bool + Send + Sync + 'static) {
        let kept = self.kept.get_mut().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|address, _| is_chosen(address));
        self.is_chosen = Box::new(is_chosen);
    }

    /// Returns the copy of exactly this version, and downloads it if it is not kept yet. An object
    /// that is not chosen has none.
    pub fn of(&self, object: &Object, store: &dyn Store) -> StoreResult<Option<Arc<KeptCopy>>> {
        let address = &object.address;
        if !(self.is_chosen)(address) {
            return Ok(None);
        }
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept().get(address).cloned();
        if let Some(copy) = known.filter(|copy| copy.object.version == object.version) {
            return Ok(Some(copy));
        }
        let (object, bytes) = download(store, object)?;
        let copy = Arc::new(KeptCopy { object, bytes });
        kept().insert(address.clone(), copy.clone());
        Ok(Some(copy))
    }
}
