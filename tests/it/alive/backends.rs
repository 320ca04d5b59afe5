//! What the backends stand on.

use super::scene::*;
use crate::support::*;
use serde_json::{Value, json};

const RING: &str = "projects/vault/locations/eu/keyRings/main";
const PREFIX: &str = "live/${path_relative_to_include()}";

/// Whether `state-bucket` stands once the orphan tracks only this resource.
#[track_caller]
fn is_guarded(scene: &Scene, kind: &str, attributes: Value) -> bool {
    scene.put(&key("old"), &state_of(&[(kind, attributes)]));
    guards_against(scene, "old").contains(&"state-bucket".into())
}

fn is_key_guarded(scene: &Scene, name: &str) -> bool {
    let id = format!("{RING}/cryptoKeys/{name}");
    is_guarded(
        scene,
        "google_kms_crypto_key",
        json!({"id": id, "name": name}),
    )
}

fn is_project_guarded(scene: &Scene, name: &str) -> bool {
    let attributes = json!({"id": format!("projects/{name}"), "project_id": name});
    is_guarded(scene, "google_project", attributes)
}

#[test]
fn the_key_of_any_listed_environment_is_guarded_with_what_holds_it() {
    let scene = deleted_pool();
    let key = format!(r#"kms_encryption_key = "{RING}/cryptoKeys/${{get_env("STAGE", "dev")}}""#);
    scene.write("root.hcl", &backend(BUCKET, PREFIX, &key));
    let settings = "environment \"prod\" {\nenv = { STAGE = \"prod\" }\n}\n";
    scene.write(".tgorphan.hcl", settings);

    assert!(is_key_guarded(&scene, "dev"));
    assert!(is_key_guarded(&scene, "prod"));
    assert!(!is_key_guarded(&scene, "disks"));
    assert!(is_guarded(
        &scene,
        "google_kms_key_ring",
        json!({"id": RING})
    ));
    assert!(is_project_guarded(&scene, "vault"));
}

#[test]
fn a_key_that_fits_a_variable_is_guarded_if_its_name_is_partly_spelled() {
    let scene = deleted_pool();
    let key =
        format!(r#"kms_encryption_key = "{RING}/cryptoKeys/${{get_env("STAGE", "dev")}}-states""#);
    scene.write("root.hcl", &backend(BUCKET, PREFIX, &key));
    assert!(is_key_guarded(&scene, "prod-states"));
    assert!(!is_key_guarded(&scene, "prod-disks"));
}

#[test]
fn the_project_of_a_state_bucket_is_guarded_if_anything_names_it() {
    let scene = deleted_pool();
    assert!(!is_project_guarded(&scene, "seed"));

    let bucket = json!({"id": BUCKET, "name": BUCKET, "project": "seed"});
    scene.put(&key("app"), &state_of(&[("google_storage_bucket", bucket)]));
    assert!(is_project_guarded(&scene, "seed"));

    scene.write("root.hcl", &backend(BUCKET, PREFIX, "project = \"admin\""));
    assert!(is_project_guarded(&scene, "admin"));
}

#[test]
fn a_bucket_that_fits_a_variable_is_guarded_if_it_holds_a_state() {
    let scene = deleted_pool();
    let by_tenant = r#"${get_env("TENANT", "acme")}-state"#;
    scene.write("root.hcl", &backend(by_tenant, PREFIX, ""));
    scene.gcs.put("globex-state", &key("app"), &state(&["app"]));
    scene.gcs.put("session-state", "sessions/1.json", "{}");

    for (name, expected) in [("globex-state", true), ("session-state", false)] {
        let bucket = json!({"id": name, "name": name});
        assert_eq!(
            is_guarded(&scene, "google_storage_bucket", bucket),
            expected,
            "{name}"
        );
    }
}

#[test]
fn what_the_other_clouds_backends_name_is_guarded() {
    let scene = deleted_pool();
    let root = |kind: &str, arguments: &str| {
        format!("terraform {{\nbackend {kind:?} {{\nkey = \"k\"\n{arguments}\n}}\n}}\n")
    };
    let s3 = "bucket = \"states\"\ndynamodb_table = \"locks\"\nkms_key_id = \"1234abcd-12ab-34cd-56ef-1234567890ab\"";
    scene.write("aws/main.tf", &root("s3", s3));
    let azure = "storage_account_name = \"acme\"\ncontainer_name = \"states\"\nresource_group_name = \"seed\"";
    scene.write("azure/main.tf", &root("azurerm", azure));

    let table = |name: &str| {
        let arn = format!("arn:aws:dynamodb:eu-west-1:111122223333:table/{name}");
        json!({"id": name, "name": name, "arn": arn})
    };
    let key_id = "1234abcd-12ab-34cd-56ef-1234567890ab";
    let key_arn = format!("arn:aws:kms:eu-west-1:111122223333:key/{key_id}");
    let group = "/subscriptions/1/resourceGroups/seed";
    let account = format!("{group}/providers/Microsoft.Storage/storageAccounts/acme");
    let container = |name: &str| {
        let id = format!("{account}/blobServices/default/containers/{name}");
        json!({"id": id, "name": name, "storage_account_id": account})
    };
    let cases = [
        (
            "aws_s3_bucket",
            json!({"id": "states", "bucket": "states", "arn": "arn:aws:s3:::states"}),
            true,
        ),
        ("aws_dynamodb_table", table("locks"), true),
        ("aws_dynamodb_table", table("orders"), false),
        (
            "aws_kms_key",
            json!({"id": key_id, "key_id": key_id, "arn": key_arn}),
            true,
        ),
        (
            "azurerm_resource_group",
            json!({"id": group, "name": "seed"}),
            true,
        ),
        (
            "azurerm_storage_account",
            json!({"id": account, "name": "acme", "resource_group_name": "seed"}),
            true,
        ),
        ("azurerm_storage_container", container("states"), true),
        ("azurerm_storage_container", container("images"), false),
    ];
    for (kind, attributes, expected) in cases {
        assert_eq!(
            is_guarded(&scene, kind, attributes.clone()),
            expected,
            "{attributes}"
        );
    }
}
