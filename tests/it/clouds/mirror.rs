//! Mirrors of buckets on S3 and Azure, and the settings that name such buckets.

use crate::support::*;

/// Has one unit in each cloud, under one bucket's name, and each with an unclaimed neighbour.
fn scene() -> Scene {
    let scene = Scene::bare();
    let backends = [
        (
            "gcs",
            r#"bucket = "state", prefix = "live/${path_relative_to_include()}""#,
        ),
        (
            "s3",
            r#"bucket = "state", key = "live/${path_relative_to_include()}.tfstate""#,
        ),
        (
            "azurerm",
            r#"storage_account_name = "acme", container_name = "state", key = "live/${path_relative_to_include()}.tfstate""#,
        ),
    ];
    for (kind, config) in backends {
        let root = format!("remote_state {{\nbackend = {kind:?}\nconfig = {{ {config} }}\n}}\n");
        scene.write(&format!("{kind}/root.hcl"), &root);
        scene.write_unit(&format!("{kind}/app"), "");
    }
    scene.commit();
    for name in [
        "state/live/stray/default.tfstate",
        "s3/state/live/app.tfstate",
        "s3/state/env:/blue/live/stray.tfstate",
        "acme/state/live/app.tfstateenv:blue",
        "acme/state/live/stray.tfstate",
        "acme/older/stray.tfstate",
    ] {
        scene.write(&format!("../mirror/{name}"), &state(&[name]));
    }
    scene
}

fn addresses(scene: &Scene) -> Vec<serde_json::Value> {
    column(
        &scene.json("plan --mirror ../mirror")["findings"],
        "address",
    )
}

#[test]
fn a_mirror_holds_all_three_kinds_of_bucket() {
    let expected = [
        "gs://state/live/stray/default.tfstate",
        "s3://state/env:/blue/live/stray.tfstate",
        "az://acme/state/live/stray.tfstate",
    ];
    assert_eq!(addresses(&scene()), expected);
}

#[test]
fn settings_name_all_three_kinds_of_bucket() {
    let scene = scene();
    let cases: [(&str, &[&str]); 3] = [
        (
            r#"ignore_states = ["gs://state", "s3://state", "az://acme/state"]"#,
            &[],
        ),
        (
            r#"ignore_states = ["gs://**", "s3://state/live/**", "az://acme"]"#,
            &[],
        ),
        (
            "ignore_states = [\"**/live/**\"]\nbuckets = [\"az://acme/older\"]",
            &["az://acme/older/stray.tfstate"],
        ),
    ];
    for (settings, expected) in cases {
        scene.write(".tgorphan.hcl", settings);
        assert_eq!(addresses(&scene), expected, "{settings}");
    }
    scene.write(".tgorphan.hcl", r#"buckets = ["az://acme"]"#);
    scene.fails("units", "az://ACCOUNT/CONTAINER");
}
