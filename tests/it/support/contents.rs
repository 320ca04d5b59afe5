//! A scene's bucket, reached directly. None of this is logged or meets a fault.

use super::configs::BUCKET;
use super::gcs::Object;
use super::scene::Scene;
use super::states::{key, lock_key, state};
use std::collections::BTreeMap;

/// How the names of a backup and of the records beside it end.
const BACKUP_SUFFIXES: [&str; 3] = [".backup", ".undo.json", ".kept"];

impl Scene {
    /// Returns the address of an object, as tgorphan prints it.
    pub fn url(&self, name: &str) -> String {
        match &self.bucket {
            Some(bucket) => bucket.url(name),
            None => format!("gs://{BUCKET}/{name}"),
        }
    }

    /// Writes a new version of an object.
    pub fn put(&self, name: &str, text: &str) {
        match &self.bucket {
            Some(bucket) => assert!(bucket.put(name, text), "{name} is leased"),
            None => drop(self.gcs.put(BUCKET, name, text)),
        }
    }

    /// Locks a unit's default state with this label, and returns the ID that the engines would show.
    pub fn lock(&self, unit: &str, label: &str) -> String {
        let Some(bucket) = &self.bucket else {
            return self
                .gcs
                .put(BUCKET, &lock_key(unit), label)
                .generation
                .to_string();
        };
        bucket.lock(&key(unit), label);
        let label: serde_json::Value = serde_json::from_str(label).unwrap();
        label["ID"].as_str().unwrap().into()
    }

    /// Returns the label of each lock, of whatever kind.
    pub fn locks(&self) -> Vec<String> {
        if let Some(bucket) = &self.bucket {
            return bucket.locks();
        }
        let objects = self.everything().into_iter();
        let files = objects.filter(|(name, _)| name.ends_with(".tflock"));
        files.map(|(_, label)| label).collect()
    }

    /// Returns the names whose digest in a lock table would stop an engine.
    pub fn stale_digests(&self) -> Vec<String> {
        self.bucket
            .iter()
            .flat_map(|it| it.stale_digests())
            .collect()
    }

    /// Removes every object and every lock.
    pub fn clear_bucket(&self) {
        match &self.bucket {
            Some(bucket) => bucket.clear(),
            None => self.reset_buckets(BUCKET),
        }
    }

    /// Writes each of these objects, such as those that [`Self::everything`] gave earlier.
    pub fn put_all(&self, objects: &BTreeMap<String, String>) {
        for (name, text) in objects {
            self.put(name, text);
        }
    }

    /// Gives each unit a state with one resource of its own.
    pub fn deployed(&self, units: &[impl AsRef<str>]) {
        for unit in units {
            let unit = unit.as_ref();
            self.put(&key(unit), &state(&[unit]));
        }
    }

    /// Gives each unit an empty state.
    pub fn emptied(&self, units: &[impl AsRef<str>]) {
        for unit in units {
            self.put(&key(unit.as_ref()), &state(&[]));
        }
    }

    /// Removes every bucket, and starts again with an empty one of this name.
    pub fn reset_buckets(&self, name: &str) {
        let mut server = self.gcs.server();
        server.store = Default::default();
        server.store.ensure_bucket(name);
    }

    /// Has someone else write an object just before the next run's first write, which is its lock.
    pub fn put_after_the_scan(&self, name: String, text: String) {
        let mut is_pending = true;
        self.gcs.inject(move |_, request, store| {
            if is_pending && request.op == "write" {
                store.put(BUCKET, &name, &text);
                is_pending = false;
            }
            None
        });
    }

    /// Returns the text of every live object by its name.
    pub fn everything(&self) -> BTreeMap<String, String> {
        if let Some(bucket) = &self.bucket {
            return bucket.everything();
        }
        let text = |object: Object| String::from_utf8_lossy(&object.data).into_owned();
        let objects = self.gcs.objects(BUCKET).into_iter();
        objects.map(|(name, object)| (name, text(object))).collect()
    }

    /// Returns the sorted names of all objects but the backups and their records.
    pub fn names(&self) -> Vec<String> {
        let names = self.everything().into_keys();
        names.filter(|name| !is_backup(name)).collect()
    }

    /// Is like [`Self::everything`], but without the backups and their records.
    pub fn objects(&self) -> BTreeMap<String, String> {
        let mut objects = self.everything();
        objects.retain(|name, _| !is_backup(name));
        objects
    }
}

fn is_backup(name: &str) -> bool {
    BACKUP_SUFFIXES.iter().any(|each| name.ends_with(each))
}
