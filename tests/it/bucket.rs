//! Scanning a GCS server through the real client.

use crate::support::gcs::{Attributes, Effect, Target, json_reply, serve};
use crate::support::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

fn one_orphan() -> Scene {
    let scene = Scene::new();
    scene.units(&["a", "b", "c", "d", "zebra"]);
    scene.deployed(&["a", "b", "c", "d", "zebra"]);
    scene.delete(&["zebra"]);
    scene.gcs.server().store.page_size = Some(2);
    scene
}

/// Reaches the server as a custom endpoint, which is sent credentials as an emulator is not.
fn with_credentials(mut scene: Scene) -> Scene {
    let url = scene.env.remove("STORAGE_EMULATOR_HOST").unwrap();
    scene.set(
        "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
        &format!("{url}/storage/v1/"),
    );
    scene
}

#[test]
fn a_scan_lists_every_page_and_reads_only_orphans() {
    let scene = one_orphan();
    assert_eq!(
        scene.findings("status content"),
        ["zebra deleted resources"]
    );
    let requests: Vec<String> = scene
        .gcs
        .requests()
        .iter()
        .map(|request| format!("{} {}", request.op, request.object))
        .collect();
    assert_eq!(
        requests,
        ["list ", "list ", "list ", "read live/zebra/default.tfstate"]
    );
}

#[test]
fn passing_faults_are_retried_and_lasting_ones_are_never_an_empty_bucket() {
    let scene = one_orphan();
    scene.gcs.inject(|number, _, _| {
        (number % 2 == 0).then_some(Effect::Refuse(if number % 4 == 0 { 503 } else { 429 }))
    });
    assert_eq!(scene.findings("content"), ["zebra resources"]);
    for (status, message) in [
        (403, "storage.objects.list"),
        (404, "does not exist"),
        (401, "no usable Google credentials"),
        (500, "not answering"),
    ] {
        scene
            .gcs
            .inject(move |number, _, _| (number > 0).then_some(Effect::Refuse(status)));
        assert_eq!(
            scene
                .run("plan --format json")
                .exits(1)
                .says(message)
                .json()["complete"],
            false
        );
    }
    scene
        .gcs
        .inject(|_, request, _| (request.op == "read").then_some(Effect::Refuse(403)));
    assert_eq!(scene.findings("content action"), ["zebra null review"]);
    scene.run("check").exits(1);
}

#[test]
fn permission_to_list_the_namespace_is_enough() {
    let scene = one_orphan();
    scene.gcs.inject(|_, request, _| {
        (!request.object.starts_with("live/")).then_some(Effect::Refuse(403))
    });
    assert_eq!(
        scene.run("check --format json").exits(2).json()["complete"],
        true
    );
}

#[test]
fn a_dead_server_fails_soon_and_mentions_the_proxy() {
    let mut scene = one_orphan();
    scene.set("STORAGE_EMULATOR_HOST", "127.0.0.1:9");
    scene
        .run("check")
        .exits(1)
        .says("listing does not use the proxy");
}

#[test]
fn the_backends_token_beats_the_variables_on_both_transports_and_is_never_logged() {
    let scene = with_credentials(one_orphan());
    scene.write(
        "root.hcl",
        &backend(
            BUCKET,
            "live/${path_relative_to_include()}",
            "access_token = \"from-the-tree\"",
        ),
    );
    assert!(!scene.ok("plan -vvv").err.contains("from-the-tree"));
    assert_eq!(
        scene
            .gcs
            .requests()
            .iter()
            .filter(|request| request.authorization == "Bearer from-the-tree")
            .count(),
        4
    );
}

#[test]
fn a_credentials_file_is_exchanged_for_a_token_and_none_is_a_plain_message() {
    let mut scene = with_credentials(one_orphan());
    scene.env.remove("GOOGLE_OAUTH_ACCESS_TOKEN");
    scene
        .run("plan")
        .exits(1)
        .says("gcloud auth application-default login");
    let token = json!({"access_token": "exchanged", "token_type": "Bearer", "expires_in": 3600});
    let (_runtime, address) = serve(move |_| std::future::ready(json_reply(200, token.clone())));
    let file = json!({"type": "authorized_user", "client_id": "i", "client_secret": "s", "refresh_token": "r", "token_uri": format!("http://{address}")});
    scene.write("my key.json", &format!("\u{feff}{file}\r\n"));
    scene.set("GOOGLE_CREDENTIALS", "my key.json");
    scene.run("check").exits(2);
    assert_eq!(
        scene
            .gcs
            .requests()
            .iter()
            .filter(|request| request.authorization == "Bearer exchanged")
            .count(),
        4
    );
}

#[test]
fn keys_carry_over_to_copies_and_backups_of_large_objects() {
    let (mut scene, secret) = (Scene::new(), [7; 32]);
    scene.units(&["sealed", "managed", "plain"]);
    let text = state(&["a"]) + &" ".repeat(3 << 20);
    let sealed = Target::new(BUCKET, &key("sealed"))
        .keyed(&secret, &Sha256::digest(secret))
        .unwrap();
    let managed = Attributes {
        kms_key_name: "projects/p/locations/l/keyRings/r/cryptoKeys/k".into(),
        ..Attributes::default()
    };
    scene
        .gcs
        .server()
        .store
        .write(&sealed, text.clone().into(), Attributes::default())
        .unwrap();
    scene
        .gcs
        .server()
        .store
        .write(
            &Target::new(BUCKET, &key("managed")),
            text.clone().into(),
            managed.clone(),
        )
        .unwrap();
    scene.rename("managed", "managed2");
    scene.ok("move --unit managed --auto-approve");
    scene.rename("sealed", "sealed2");
    scene.run("plan").exits(1).says("GOOGLE_ENCRYPTION_KEY");
    scene.set("GOOGLE_ENCRYPTION_KEY", &BASE64_STANDARD.encode(secret));
    scene.ok("move --unit sealed --auto-approve");
    let objects = scene.gcs.objects(BUCKET);
    assert_eq!(objects.len(), 4);
    for (name, object) in objects {
        assert!(object.data == text);
        assert_eq!(
            object.key_sha256.is_some(),
            name.contains("sealed"),
            "{name}"
        );
        assert_eq!(
            object.attributes.kms_key_name == managed.kms_key_name,
            name.contains("managed"),
            "{name}"
        );
    }
}
