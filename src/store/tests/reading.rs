//! What every store promises a reader.

use super::rigs::{BUCKET, at, on_every_store};
use crate::backend::Address;
use crate::store::contract::Store;
use crate::store::error::StoreErrorKind;
use crate::store::mirror::Mirror;
use crate::store::object::{Listed, Object};

/// Each object's text is its own name.
const NAMES: [&str; 4] = [
    "a/default.tfstate",
    "a/größe +&%20#?/x.tfstate",
    "a2/default.tfstate",
    "top.tfstate",
];

fn listed_names(store: &dyn Store, prefix: &str) -> Vec<String> {
    let mut names = Vec::new();
    let listed = store.list(&at(prefix), &mut |entry| match entry {
        Listed::Object(object) => names.push(object.address.object),
        Listed::Lock(lock) => panic!("{lock:?}"),
    });
    listed.unwrap();
    names
}

fn assert_lists_by_prefix(store: &dyn Store) {
    assert_eq!(listed_names(store, ""), NAMES);
    assert_eq!(listed_names(store, "a"), NAMES[..3]);
    assert_eq!(listed_names(store, "a/"), NAMES[..2]);
    assert_eq!(listed_names(store, "nothing/"), NAMES[..0]);

    let absent = Address::parse("gs://absent").unwrap();
    let error = store.list(&absent, &mut |_| {}).unwrap_err();
    assert_eq!(error.kind, StoreErrorKind::NotFound);
}

fn assert_reads_exact_names(store: &dyn Store) {
    for name in NAMES {
        let object = store.stat(&at(name)).unwrap().unwrap();
        let mut text = String::new();
        let read = store.read(&object, &mut |bytes| {
            text = std::io::read_to_string(bytes)?;
            Ok(())
        });
        read.unwrap();
        assert_eq!(text, name);
        assert_eq!(object.size, name.len() as u64);
    }
    for absent in ["a", "a/absent.tfstate", "a/../top.tfstate"] {
        assert_eq!(store.stat(&at(absent)).unwrap(), None, "{absent}");
    }
    let vanished = Object {
        address: at("gone.tfstate"),
        ..store.stat(&at(NAMES[0])).unwrap().unwrap()
    };
    let error = store.read(&vanished, &mut |_| Ok(())).unwrap_err();
    assert_eq!(error.kind, StoreErrorKind::NotFound);
}

#[test]
fn a_store_lists_by_prefix_and_reads_exact_names() {
    on_every_store(|rig| {
        for name in NAMES {
            rig.put(name, name);
        }
        assert_lists_by_prefix(rig.store.as_ref());
        assert_reads_exact_names(rig.store.as_ref());
    });
}

#[test]
fn so_does_the_mirror() {
    let folder = tempfile::tempdir().unwrap();
    for name in NAMES {
        let file = folder.path().join(BUCKET).join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, name).unwrap();
    }
    let mirror = Mirror::open(folder.path()).unwrap();
    assert_lists_by_prefix(&mirror);
    assert_reads_exact_names(&mirror);
}

#[test]
fn an_old_version_is_not_read_in_place_of_the_one_that_was_named() {
    on_every_store(|rig| {
        rig.put(NAMES[0], "old");
        let old = rig.store.stat(&at(NAMES[0])).unwrap().unwrap();
        rig.put(NAMES[0], "new");
        let error = rig.store.read(&old, &mut |_| Ok(())).unwrap_err();
        assert_eq!(error.kind, StoreErrorKind::Changed);
    });
}
