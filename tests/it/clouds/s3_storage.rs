//! The keys, ACLs and tags that writes to S3 must name.

use super::add_one_orphan;
use crate::support::clouds::{KEY, root_in};
use crate::support::gcs::{Request, Response, respond};
use crate::support::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::http::response::Builder;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const KEY_HEADER: &str = "x-amz-server-side-encryption-customer-key";

/// The customer's key of each object that has one, by its path.
type Keys = Arc<Mutex<BTreeMap<String, String>>>;

/// Holds each read to the key that its object was written with, as S3 does and moto does not.
fn enforce_keys(keys: &Keys, request: &Request) -> Option<Response> {
    let mut keys = keys.lock().unwrap();
    let (path, given) = (
        request.head.uri.path().to_string(),
        request.header(KEY_HEADER),
    );
    match (request.head.method.as_str(), keys.get(&path)) {
        ("PUT", _) => drop(keys.insert(path, given.into())),
        ("DELETE", _) => drop(keys.remove(&path)),
        ("GET" | "HEAD", Some(own)) if own != given => {
            let status = if own.is_empty() || given.is_empty() {
                400
            } else {
                403
            };
            return Some(respond(Builder::new().status(status), ""));
        }
        _ => {}
    }
    None
}

#[test]
#[ignore = "needs moto"]
fn every_write_has_the_headers_that_a_policy_may_demand() {
    let kms_key = "arn:aws:kms:us-east-1:123456789012:alias/state";
    let settings = format!(
        "encrypt = true\nkms_key_id = {kms_key:?}\nacl = \"bucket-owner-full-control\"\n\
         state_tags = {{ team = \"a b\" }}\nlock_tags = {{ team = \"a b\" }}"
    );
    let (scene, bucket) = Scene::on_s3(|_| settings);
    scene.units(&["old"]);
    scene.deployed(&["old"]);
    scene.rename("old", "new");
    scene.front().stand_in(move |request| {
        let is_allowed = request.header("x-amz-server-side-encryption-aws-kms-key-id") == kms_key
            && request.header("x-amz-acl") == "bucket-owner-full-control"
            && request.header("x-amz-tagging") == "team=a%20b";
        (request.head.method == "PUT" && !is_allowed)
            .then(|| respond(Builder::new().status(403), ""))
    });
    scene.ok("move --unit old --auto-approve");
    assert_eq!(bucket.head(&key("new")).ssekms_key_id(), Some(kms_key));
}

#[test]
#[ignore = "needs moto"]
fn a_moved_state_gets_its_new_units_key_and_its_backup_keeps_the_old_one() {
    let [old_key, new_key] = [1, 2].map(|byte| BASE64_STANDARD.encode([byte; 32]));
    let with_key = |key: &str| format!("encrypt = true\nsse_customer_key = {key:?}");
    let (scene, bucket) = Scene::on_s3(|_| with_key(&old_key));
    scene.units(&["old"]);
    scene.deployed(&["old"]);
    scene.write(
        "root.hcl",
        &root_in(bucket.as_ref(), KEY, &with_key(&new_key)),
    );
    scene.rename("old", "new");
    let path = |name: &str| format!("/{}/{name}", bucket.name);
    let keys = Keys::new(Mutex::new([(path(&key("old")), old_key.clone())].into()));
    let enforced = keys.clone();
    scene
        .front()
        .stand_in(move |request| enforce_keys(&enforced, request));

    let log = scene.ok("move --unit old --to new --auto-approve -vvv").err;
    assert!(!log.contains(&old_key) && !log.contains(&new_key), "{log}");
    let keys = keys.lock().unwrap().clone();
    assert_eq!(keys[&path(&key("new"))], new_key);
    let backup = keys.iter().find(|(name, _)| name.ends_with(".backup"));
    assert_eq!(backup.unwrap().1, &old_key);
}

#[test]
#[ignore = "needs moto"]
fn a_state_under_a_key_that_we_lack_is_unread_and_not_empty() {
    let (scene, bucket) = Scene::on_s3(|_| String::new());
    add_one_orphan(&scene);
    let path = format!("/{}/{}", bucket.name, key("gone"));
    let keys = Keys::new(Mutex::new([(path, "another".into())].into()));
    scene
        .front()
        .stand_in(move |request| enforce_keys(&keys, request));
    let report = scene
        .fails("plan --format json", "AWS_SSE_CUSTOMER_KEY")
        .json();
    assert_eq!(report["findings"][0]["action"], "review");
}
