//! One contract, for the mirror and for GCS through the real client.

#[allow(dead_code, unused_imports)]
#[path = "../../tests/it/support/gcs/mod.rs"]
mod server;

use super::*;
use crate::base::Environment;
use crate::tfstate::{Content, Detail};
use std::collections::BTreeSet;

const EMPTY: &str =
    r#"{"version": 4, "serial": 1, "lineage": "l", "outputs": {}, "resources": []}"#;
const NAMES: [&str; 5] = [
    "a/default.tfstate",
    "a/größe +&%20#?/x.tfstate",
    "a2/default.tfstate",
    "b/default.tflock",
    "top.tfstate",
];

fn at(name: &str) -> Address {
    Address::parse(&format!("gs://bucket/{name}")).unwrap()
}

fn keeps_the_contract(buckets: &Stores) {
    let list = |prefix: &str| {
        buckets
            .list(&at(prefix), |_| true)
            .unwrap()
            .into_iter()
            .map(|object| object.address.object)
            .collect::<Vec<_>>()
    };
    assert_eq!(list(""), NAMES);
    assert_eq!(list("a"), NAMES[..3]);
    assert_eq!(list("a/"), NAMES[..2]);
    assert!(list("nothing/").is_empty());
    assert_eq!(
        buckets
            .list(&Address::parse("gs://absent").unwrap(), |_| true)
            .unwrap_err()
            .trouble,
        StoreErrorKind::NotFound
    );
    for name in NAMES {
        let read = buckets
            .read_current(&at(name), Detail::Identifiers)
            .unwrap()
            .unwrap();
        assert_eq!(
            (read.state.content, read.object.size),
            (Content::Empty, EMPTY.len() as u64)
        );
    }
    for absent in ["a", "a/absent.tfstate", "a/../top.tfstate"] {
        assert!(buckets.stat(&at(absent)).unwrap().is_none(), "{absent}");
    }
    let vanished = Object {
        address: at("gone.tfstate"),
        ..buckets.stat(&at(NAMES[0])).unwrap().unwrap()
    };
    assert_eq!(
        buckets
            .read_state(&vanished, Detail::Identifiers)
            .err()
            .unwrap()
            .trouble,
        StoreErrorKind::NotFound
    );
}

fn cloud() -> (server::Gcs, WritableStores) {
    let gcs = server::Gcs::start();
    NAMES
        .iter()
        .for_each(|name| drop(gcs.put("bucket", name, EMPTY)));
    gcs.server().store.page_size = Some(2);
    let environment = [("STORAGE_EMULATOR_HOST", &gcs.url)].into_iter().collect();
    (gcs, WritableStores::new(&environment).unwrap())
}

#[test]
fn the_mirror_keeps_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    for file in NAMES.map(|name| folder.path().join("bucket").join(name)) {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, EMPTY).unwrap();
    }
    keeps_the_contract(&Stores::new(Some(folder.path()), &Environment::default()).unwrap());
}

#[test]
fn gcs_keeps_the_contract() {
    let (_gcs, buckets) = cloud();
    keeps_the_contract(buckets.readable());
}

#[test]
fn no_write_is_sent_without_the_lock() {
    let (gcs, buckets) = cloud();
    let state = buckets.readable().stat(&at(NAMES[0])).unwrap().unwrap();
    let mut locks = Locks::new(&buckets, "test");
    assert!(
        locks.delete(&state, &BTreeSet::new()).is_err()
            && locks.back_up(&state, &BackupId::new("test"), None).is_err()
    );
    assert!(locks.take(&[&state.address]).is_empty());
    assert!(locks.put(&state, &at("new.tfstate"), None, None).is_err());
    drop(locks);
    assert!(
        gcs.requests()
            .iter()
            .filter(|request| request.changes_something())
            .all(|request| request.object.ends_with(".tflock"))
    );
    assert_eq!(gcs.objects("bucket").len(), NAMES.len());
}
