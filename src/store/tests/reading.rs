//! What every store promises a reader.

use super::rigs::{Rig, on_every_store};
use crate::backend::{Address, Bucket};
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

fn listed_names(store: &dyn Store, bucket: &Bucket, prefix: &str) -> Vec<String> {
    let mut names = Vec::new();
    let listed = store.list(&bucket.object(prefix), &mut |entry| match entry {
        Listed::Object(object) => names.push(object.address.object),
        Listed::Lock(lock) => panic!("{lock:?}"),
    });
    listed.unwrap();
    names
}

fn assert_lists_by_prefix(store: &dyn Store, bucket: &Bucket) {
    assert_eq!(listed_names(store, bucket, ""), NAMES);
    assert_eq!(listed_names(store, bucket, "a"), NAMES[..3]);
    assert_eq!(listed_names(store, bucket, "a/"), NAMES[..2]);
    assert_eq!(listed_names(store, bucket, "nothing/"), NAMES[..0]);
}

fn assert_is_not_found(store: &dyn Store, absent: &Bucket) {
    let error = store.list(&absent.object(""), &mut |_| {}).unwrap_err();
    assert_eq!(error.kind, StoreErrorKind::NotFound);
}

fn absent_beside(bucket: &Bucket) -> Bucket {
    Address::parse(&format!("{}-absent", bucket.url()))
        .unwrap()
        .bucket
}

fn assert_reads_exact_names(store: &dyn Store, bucket: &Bucket) {
    for name in NAMES {
        let object = store.stat(&bucket.object(name)).unwrap().unwrap();
        let mut text = String::new();
        let read = store.read(&object, &mut |bytes| {
            text = std::io::read_to_string(bytes)?;
            Ok(())
        });
        read.unwrap();
        assert_eq!(text, name);
        assert_eq!(object.size, name.len() as u64);
    }
    for absent in ["a", "a/absent.tfstate"] {
        assert_eq!(
            store.stat(&bucket.object(absent)).unwrap(),
            None,
            "{absent}"
        );
    }
    // Some servers refuse such a name outright.
    let uncleaned = store.stat(&bucket.object("a/../top.tfstate"));
    assert_eq!(uncleaned.unwrap_or_default(), None);

    let vanished = Object {
        address: bucket.object("gone.tfstate"),
        ..store.stat(&bucket.object(NAMES[0])).unwrap().unwrap()
    };
    let error = store.read(&vanished, &mut |_| Ok(())).unwrap_err();
    assert_eq!(error.kind, StoreErrorKind::NotFound);
}

fn a_store_lists_by_prefix_and_reads_exact_names(rig: &Rig) {
    for name in NAMES {
        rig.put(name, name);
    }
    assert_lists_by_prefix(rig.store.as_ref(), &rig.bucket);
    assert_reads_exact_names(rig.store.as_ref(), &rig.bucket);
}

fn a_bucket_that_is_not_there_is_no_empty_one(rig: &Rig) {
    let absent = absent_beside(&rig.bucket);
    assert_is_not_found((rig.open)(&absent).as_ref(), &absent);
}

#[test]
fn the_mirror_keeps_the_same_promises() {
    let bucket = Address::parse("az://account/container").unwrap().bucket;
    let folder = tempfile::tempdir().unwrap();
    for name in NAMES {
        let file = folder.path().join(&bucket.name).join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, name).unwrap();
    }
    let mirror = Mirror::open(folder.path()).unwrap();
    assert_lists_by_prefix(&mirror, &bucket);
    assert_reads_exact_names(&mirror, &bucket);
    assert_is_not_found(&mirror, &absent_beside(&bucket));
}

fn an_old_version_is_not_read_in_place_of_the_one_that_was_named(rig: &Rig) {
    rig.put(NAMES[0], "old");
    let old = rig.store.stat(&rig.at(NAMES[0])).unwrap().unwrap();
    rig.put(NAMES[0], "new");
    let error = rig.store.read(&old, &mut |_| Ok(())).unwrap_err();
    assert_eq!(error.kind, StoreErrorKind::Changed);
}

on_every_store!(
    a_bucket_that_is_not_there_is_no_empty_one,
    a_store_lists_by_prefix_and_reads_exact_names,
    an_old_version_is_not_read_in_place_of_the_one_that_was_named,
);
