//! Each store under test, with a way to reach its bucket behind the store's back.

use super::gcs_server;
use super::memory::{LockKind, MemoryStore};
use crate::backend::{Address, StateRef};
use crate::base::Environment;
use crate::store::clouds::Clouds;
use crate::store::connection::Connection;
use crate::store::contract::WritableStore;
use std::sync::Arc;

pub const BUCKET: &str = "bucket";

/// Returns the address of an object in the bucket.
pub fn at(name: &str) -> Address {
    Address::parse(&format!("gs://{BUCKET}/{name}")).unwrap()
}

/// Returns the state with this object's name.
pub fn state(name: &str) -> StateRef {
    StateRef::at(&at(name)).unwrap()
}

enum Backdoor {
    Gcs(gcs_server::Gcs),
    Memory(MemoryStore),
}

/// A store whose bucket starts empty.
pub struct Rig {
    pub store: Arc<dyn WritableStore>,
    backdoor: Backdoor,
}

impl Rig {
    fn gcs() -> Self {
        let server = gcs_server::Gcs::start();
        server.server().store.ensure_bucket(BUCKET);
        server.server().store.page_size = Some(2);
        let environment: Environment = [("STORAGE_EMULATOR_HOST", &server.url)]
            .into_iter()
            .collect();
        let clouds = Clouds::new(&environment).unwrap();
        Self {
            store: clouds
                .open(at("").bucket.scheme, &Connection::default())
                .unwrap(),
            backdoor: Backdoor::Gcs(server),
        }
    }

    fn memory(kind: LockKind) -> Self {
        let store = MemoryStore::new(BUCKET, kind);
        Self {
            store: Arc::new(store.clone()),
            backdoor: Backdoor::Memory(store),
        }
    }

    /// Writes with no regard for locks, and returns whether the bucket accepted that.
    pub fn put(&self, name: &str, text: &str) -> bool {
        match &self.backdoor {
            Backdoor::Gcs(server) => {
                server.put(BUCKET, name, text);
                true
            }
            Backdoor::Memory(store) => store.write_without_lock(&at(name), text),
        }
    }

    /// Returns the name of everything in the bucket, whatever the store makes of it.
    pub fn names(&self) -> Vec<String> {
        match &self.backdoor {
            Backdoor::Gcs(server) => server.objects(BUCKET).into_keys().collect(),
            Backdoor::Memory(store) => store.names(),
        }
    }

    /// Returns what the store reads at a name, if anything is there.
    pub fn text(&self, name: &str) -> Option<String> {
        let object = self.store.stat(&at(name)).unwrap()?;
        let mut text = String::new();
        let read = self.store.read(&object, &mut |bytes| {
            text = std::io::read_to_string(bytes)?;
            Ok(())
        });
        read.unwrap();
        Some(text)
    }
}

/// Runs a test on each writable store. The output of a failure names the store.
pub fn on_every_store(test: impl Fn(&Rig)) {
    let mut rigs = vec![("GCS".to_string(), Rig::gcs())];
    for kind in [LockKind::Object, LockKind::TableRow, LockKind::Lease] {
        rigs.push((format!("memory with {kind:?} locks"), Rig::memory(kind)));
    }
    for (name, rig) in rigs {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(&rig)));
        assert!(outcome.is_ok(), "{name} breaks the contract");
    }
}
