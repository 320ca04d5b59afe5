//! Trees that use several clouds, or have gone from one to another.

use super::add_one_orphan;
use crate::support::buckets::{AzureContainer, S3Bucket, S3Server, TestBucket};
use crate::support::clouds::{KEY, LOCK_FILE, root_in};
use crate::support::*;

const S3_ROOT: &str = r#"remote_state {
  backend = "s3"
  config  = { bucket = "old", key = "${path_relative_to_include()}.tfstate", region = "eu-west-1" }
}"#;

#[test]
#[ignore = "needs moto and Azurite"]
fn a_state_follows_its_unit_from_cloud_to_cloud_and_back() {
    let mut scene = Scene::new();
    let (s3, azure) = (S3Bucket::new(S3Server::Moto), AzureContainer::new());
    let _fronts = [scene.reach(&s3), scene.reach(&azure)];
    scene.units(&["app"]);
    scene.deployed(&["app"]);
    let moved = scene.objects();
    let on_gcs = root_config("live/${path_relative_to_include()}");

    let mut last_backup = String::new();
    for root in [
        root_in(&s3, KEY, LOCK_FILE),
        root_in(&azure, KEY, ""),
        on_gcs,
    ] {
        scene.write("root.hcl", &root);
        scene.commit();
        assert_eq!(column(&scene.json("plan")["findings"], "action"), ["move"]);
        let record = scene.json("move --orphans --auto-approve");
        last_backup = record["backup"].as_str().unwrap().into();
        scene.ok("check");
    }
    assert_eq!(scene.objects(), moved);

    scene.ok(&format!("restore {last_backup} --auto-approve"));
    assert_eq!(azure.everything()[&key("app")], moved[&key("app")]);
    assert_eq!(scene.names(), NONE);
}

#[test]
#[ignore = "needs moto and Azurite"]
fn backups_may_lie_in_another_cloud() {
    let s3 = S3Bucket::new(S3Server::Moto);
    for vault in [&s3 as &dyn TestBucket, &AzureContainer::new()] {
        let mut scene = Scene::new();
        let _front = scene.reach(vault);
        scene.write(
            ".tgorphan.hcl",
            &format!("backups = {:?}", vault.url("vault")),
        );
        add_one_orphan(&scene);
        let before = scene.everything();

        let record = scene.json("forget --unit gone --auto-approve");
        let id = record["backup"].as_str().unwrap();
        let backup = format!("vault/{id}/gs/{BUCKET}/{}.backup", key("gone"));
        assert_eq!(
            vault.everything(),
            [(backup, before[&key("gone")].clone())].into()
        );

        scene.ok(&format!("restore {id} --auto-approve"));
        assert_eq!(scene.everything(), before);
    }
}

#[test]
#[ignore = "needs moto"]
fn a_destroy_spares_what_a_plain_roots_workspace_in_another_cloud_tracks() {
    let mut scene = Scene::new();
    let s3 = S3Bucket::new(S3Server::Moto);
    let _front = scene.reach(&s3);
    let (_, names) = s3.backend();
    let root = format!("terraform {{\n backend \"s3\" {{\n{names}\nkey = \"aws/state\"\n}}\n}}\n");
    scene.write("aws/main.tf", &root);
    add_one_orphan(&scene);
    s3.put("env:/blue/aws/state", &state(&["gone"]));
    scene.refused(&["shared-resources"], "destroy --unit gone --auto-approve");
}

#[test]
#[ignore = "needs moto and Azurite"]
fn a_tree_on_gcs_asks_no_other_cloud() {
    let mut scene = Scene::new();
    let fronts = [
        scene.reach(&S3Bucket::new(S3Server::Moto)),
        scene.reach(&AzureContainer::new()),
    ];
    scene.write_unit("billing", "inputs = { account = get_aws_account_id() }");
    add_one_orphan(&scene);
    scene.ok("forget --unit gone --auto-approve");
    assert!(fronts.iter().all(|front| front.requests().is_empty()));
}

#[test]
fn a_cloud_that_the_tree_has_left_needs_no_credentials() {
    let scene = Scene::new();
    scene.write("root.hcl", S3_ROOT);
    scene.units(&["app"]);
    scene.write(
        "root.hcl",
        &root_config("live/${path_relative_to_include()}"),
    );
    scene.commit();
    scene.deployed(&["app"]);
    let notes = scene.json("check")["notes"].to_string();
    assert!(notes.contains("Only history names s3://old"), "{notes}");
}

#[test]
fn a_cloud_that_the_tree_uses_needs_them() {
    let scene = Scene::new();
    scene.write("root.hcl", S3_ROOT);
    scene.units(&["app"]);
    scene.fails("check", "there are no usable AWS credentials");
}
