//! Scanning a GCS server through the real client.

use crate::support::gcs::{Attributes, Effect, Target, json_reply, serve};
use crate::support::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::GzEncoder;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::io::Read;

const KMS_KEY: &str = "projects/p/locations/l/keyRings/r/cryptoKeys/k";

/// Five states, of which the last is an orphan. A scan takes three pages and one read.
fn one_orphan() -> Scene {
    let scene = Scene::new();
    scene.units(&["a", "b", "c", "d", "zebra"]);
    scene.deployed(&["a", "b", "c", "d", "zebra"]);
    scene.delete(&["zebra"]);
    scene.gcs.server().store.page_size = Some(2);
    scene
}

/// Reaches the server as a custom endpoint, because an emulator is sent no credentials.
fn one_orphan_behind_credentials() -> Scene {
    let mut scene = one_orphan();
    let url = scene.env.remove("STORAGE_EMULATOR_HOST").unwrap();
    scene.set(
        "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
        &format!("{url}/storage/v1/"),
    );
    scene
}

fn user_credentials(token_service: &str) -> String {
    let credentials = json!({
        "type": "authorized_user",
        "client_id": "i",
        "client_secret": "s",
        "refresh_token": "r",
        "token_uri": format!("http://{token_service}"),
    });
    credentials.to_string()
}

fn write(scene: &Scene, name: &str, bytes: Vec<u8>, attributes: Attributes) {
    let store = &mut scene.gcs.server().store;
    let target = Target::new(BUCKET, name);
    store.write(&target, bytes.into(), attributes).unwrap();
}

fn authorizations(scene: &Scene) -> Vec<String> {
    let requests = scene.gcs.requests().into_iter();
    requests.map(|request| request.authorization).collect()
}

#[test]
fn a_scan_lists_every_page_and_reads_only_orphans() {
    let scene = one_orphan();
    assert_eq!(
        scene.findings("status content"),
        ["zebra deleted resources"]
    );

    let requests = scene.gcs.requests().into_iter();
    let requests: Vec<String> = requests
        .map(|request| format!("{} {}", request.op, request.object))
        .collect();
    let expected = ["list ", "list ", "list ", "read live/zebra/default.tfstate"];
    assert_eq!(requests, expected);
}

#[test]
fn passing_faults_are_retried() {
    let scene = one_orphan();
    scene.gcs.inject(|number, _, _| match number % 4 {
        0 => Some(Effect::Refuse(503)),
        2 => Some(Effect::Refuse(429)),
        _ => None,
    });
    assert_eq!(scene.findings("content"), ["zebra resources"]);
}

#[test]
fn a_listing_that_fails_after_its_first_page_is_never_complete() {
    let scene = one_orphan();
    let cases = [
        (403, "storage.objects.list"),
        (404, "does not exist"),
        (401, "no usable Google credentials"),
        (500, "not answering"),
    ];
    for (status, message) in cases {
        let refusal = Effect::Refuse(status);
        scene
            .gcs
            .inject(move |number, _, _| (number > 0).then_some(refusal));
        let report = scene.fails("plan --format json", message).json();
        assert_eq!(report["complete"], false, "{status}");
    }
}

#[test]
fn an_orphan_that_cannot_be_read_is_left_to_review() {
    let scene = one_orphan();
    scene.gcs.forbid(|request| request.op == "read");
    let report = scene.run("plan --format json").exits(1).json();
    assert_eq!(column(&report["findings"], "unit"), ["zebra"]);
    assert_eq!(report["findings"][0]["content"], json!(null));
    assert_eq!(report["findings"][0]["action"], "review");
    scene.fails("check", "incomplete");
}

#[test]
fn permission_to_list_the_namespace_is_enough() {
    let scene = one_orphan();
    scene
        .gcs
        .forbid(|request| !request.object.starts_with("live/"));
    let report = scene.run("check --format json").exits(2).json();
    assert_eq!(report["complete"], true);
}

#[test]
fn a_dead_server_fails_soon() {
    let mut scene = one_orphan();
    scene.set("STORAGE_EMULATOR_HOST", "127.0.0.1:9");
    scene.fails("check", "the server is not answering");
}

#[test]
fn every_request_of_a_change_goes_through_the_proxy() {
    let mut scene = one_orphan();
    scene.set("HTTP_PROXY", &scene.gcs.url.clone());
    scene.set("NO_PROXY", "");
    scene.set("STORAGE_EMULATOR_HOST", "127.0.0.1:9");
    scene.ok("forget --unit zebra --auto-approve");
    assert_eq!(scene.names(), ["a", "b", "c", "d"].map(key));
}

#[test]
fn the_quota_project_goes_with_every_request() {
    let mut scene = one_orphan_behind_credentials();
    scene.set("GOOGLE_CLOUD_QUOTA_PROJECT", "payer");
    scene.ok("forget --unit zebra --auto-approve");
    for request in scene.gcs.requests() {
        assert_eq!(request.quota_project, "payer", "{request:?}");
    }
}

#[test]
fn a_token_service_that_refuses_gives_its_reason() {
    let mut scene = one_orphan_behind_credentials();
    scene.env.remove("GOOGLE_OAUTH_ACCESS_TOKEN");
    let refusal = json!({"error": "invalid_grant", "error_description": "Token has been revoked."});
    let (_runtime, address) = serve(move |_| std::future::ready(json_reply(400, refusal.clone())));
    scene.set("GOOGLE_CREDENTIALS", &user_credentials(&address));
    scene.fails("plan", "credentials (Token has been revoked)");
}

#[test]
fn a_write_that_a_policy_refuses_is_not_taken_for_a_lock() {
    let scene = one_orphan();
    scene
        .gcs
        .inject(|_, request, _| (request.op == "write").then_some(Effect::Refuse(412)));
    scene.fails("forget --unit zebra --auto-approve", "a policy refuses");
}

#[test]
fn a_lock_is_released_after_more_failures_than_any_other_request_outlasts() {
    let scene = one_orphan();
    let mut failures = 0..6;
    scene.gcs.inject(move |_, request, _| {
        let is_release = request.op == "delete" && request.object.ends_with(".tflock");
        (is_release && failures.next().is_some()).then_some(Effect::Refuse(503))
    });
    scene.ok("forget --unit zebra --auto-approve");
    assert_eq!(scene.names(), ["a", "b", "c", "d"].map(key));
}

#[test]
fn a_compressed_state_is_read_and_keeps_its_encoding_in_copies() {
    let scene = Scene::new();
    scene.units(&["old"]);
    scene.rename("old", "new");
    let mut compressed = Vec::new();
    let text = state(&["a"]);
    let mut encoder = GzEncoder::new(text.as_bytes(), Compression::fast());
    encoder.read_to_end(&mut compressed).unwrap();
    let attributes = Attributes {
        content_encoding: "gzip".into(),
        cache_control: "no-store".into(),
        ..Attributes::default()
    };
    write(&scene, &key("old"), compressed.clone(), attributes);
    assert_eq!(scene.findings("content"), ["old resources"]);

    let moved = scene.json("move --unit old --auto-approve");
    let backup = moved["backup"].as_str().unwrap();
    scene.ok(&format!("restore {backup} --auto-approve"));
    let restored = &scene.gcs.objects(BUCKET)[&key("old")];
    assert_eq!(restored.data, compressed);
    assert_eq!(restored.attributes.content_encoding, "gzip");
    assert_eq!(restored.attributes.cache_control, "no-store");
}

#[test]
fn a_state_under_a_hold_is_refused_before_anything_is_locked() {
    let scene = one_orphan();
    let attributes = Attributes {
        temporary_hold: true,
        ..Attributes::default()
    };
    write(&scene, &key("zebra"), state(&["z"]).into(), attributes);
    let ran = scene.refused(&["retained"], "destroy --unit zebra --auto-approve");
    ran.says("a temporary hold");
    assert!(!scene.gcs.requests().iter().any(|it| it.changes_something()));
}

#[test]
fn a_backup_in_another_bucket_is_under_that_buckets_own_kms_key() {
    let scene = one_orphan();
    scene.gcs.server().store.ensure_bucket("vault");
    scene.write(".tgorphan.hcl", r#"backups = "gs://vault""#);
    let attributes = Attributes {
        kms_key_name: KMS_KEY.into(),
        ..Attributes::default()
    };
    write(&scene, &key("zebra"), state(&["z"]).into(), attributes);

    scene.ok("forget --unit zebra --auto-approve");
    let backups = scene.gcs.objects("vault").into_values();
    let keys: Vec<String> = backups.map(|it| it.attributes.kms_key_name).collect();
    assert_eq!(keys, [""]);
}

#[test]
fn the_backends_token_beats_the_variables_and_is_never_logged() {
    let scene = one_orphan_behind_credentials();
    let token = r#"access_token = "from-the-tree""#;
    let root = backend(BUCKET, "live/${path_relative_to_include()}", token);
    scene.write("root.hcl", &root);

    let log = scene.ok("plan -vvv").err;
    assert!(!log.contains("from-the-tree"), "{log}");
    assert_eq!(authorizations(&scene), ["Bearer from-the-tree"; 4]);
}

#[test]
fn a_credentials_file_is_exchanged_for_a_token_and_none_is_a_plain_message() {
    let mut scene = one_orphan_behind_credentials();
    scene.env.remove("GOOGLE_OAUTH_ACCESS_TOKEN");
    scene.fails("plan", "gcloud auth application-default login");

    let token = json!({"access_token": "exchanged", "token_type": "Bearer", "expires_in": 3600});
    let (_runtime, address) = serve(move |_| std::future::ready(json_reply(200, token.clone())));
    let credentials = user_credentials(&address);
    // An editor on Windows leaves a byte order mark and a CRLF.
    scene.write("my key.json", &format!("\u{feff}{credentials}\r\n"));
    scene.set("GOOGLE_CREDENTIALS", "my key.json");
    scene.run("check").exits(2);
    assert_eq!(authorizations(&scene), ["Bearer exchanged"; 4]);
}

#[test]
fn keys_carry_over_to_copies_and_backups_of_large_objects() {
    const CUSTOMER_KEY: [u8; 32] = [7; 32];

    let mut scene = Scene::new();
    scene.units(&["sealed", "managed", "plain"]);
    // The server takes several calls to copy this much.
    let text = state(&["a"]) + &" ".repeat(3 << 20);
    let write = |target: Target, attributes: Attributes| {
        let store = &mut scene.gcs.server().store;
        store
            .write(&target, text.clone().into(), attributes)
            .unwrap();
    };
    let sealed = Target::new(BUCKET, &key("sealed"))
        .keyed(&CUSTOMER_KEY, &Sha256::digest(CUSTOMER_KEY))
        .unwrap();
    write(sealed, Attributes::default());
    let managed = Attributes {
        kms_key_name: KMS_KEY.into(),
        ..Attributes::default()
    };
    write(Target::new(BUCKET, &key("managed")), managed);

    scene.rename("managed", "managed2");
    scene.ok("move --unit managed --auto-approve");

    scene.rename("sealed", "sealed2");
    scene.fails("plan", "GOOGLE_ENCRYPTION_KEY");
    scene.set(
        "GOOGLE_ENCRYPTION_KEY",
        &BASE64_STANDARD.encode(CUSTOMER_KEY),
    );
    scene.ok("move --unit sealed --auto-approve");

    let mut objects = scene.gcs.objects(BUCKET);
    objects.retain(|name, _| !name.ends_with(".undo.json"));
    assert_eq!(
        objects.len(),
        4,
        "there should be two states and two backups"
    );
    for (name, object) in objects {
        // `assert_eq!` would print megabytes.
        assert!(object.data == text, "{name} has other data");
        let has_customer_key = object.key_sha256.is_some();
        assert_eq!(has_customer_key, name.contains("sealed"), "{name}");
        let has_kms_key = object.attributes.kms_key_name == KMS_KEY;
        assert_eq!(has_kms_key, name.contains("managed"), "{name}");
    }
}

#[test]
fn listing_the_backups_downloads_no_state() {
    let scene = Scene::new();
    scene.units(&["keep", "gone"]);
    scene.deployed(&["gone"]);
    scene.delete(&["gone"]);
    scene.ok("restore");
    let requests = scene.gcs.requests();
    assert!(!requests.is_empty() && requests.iter().all(|it| it.op == "list"));
}
