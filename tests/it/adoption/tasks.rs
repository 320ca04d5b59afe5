//! The manual's task pages, each in the repository that it describes.

use super::examples::assert_page_is_true;
use super::open_pull_request;
use crate::support::engines::data;
use crate::support::*;
use serde_json::json;

/// Deploys a unit whose state has one resource, of the kind that a team would have.
fn deploy(scene: &Scene, unit: &str, resource: &str, id: &str) {
    let (kind, name) = resource.split_once('.').unwrap();
    let state = state_of(&[(kind, json!({"id": id}))]);
    scene.units(&[unit]);
    scene.put(&key(unit), &state.replace("\"r0\"", &format!("{name:?}")));
}

fn team() -> Scene {
    let scene = Scene::new();
    let zone = "projects/acme/managedZones/public";
    deploy(&scene, "dns", "google_dns_managed_zone.public", zone);
    let network = "projects/acme/global/networks/main";
    deploy(&scene, "network", "google_compute_network.main", network);
    scene
}

#[test]
fn rename_a_unit() {
    let mut scene = team();
    open_pull_request(&mut scene);
    assert_page_is_true(&scene, "docs/tasks/rename.md");
    assert_eq!(scene.names(), ["network", "zones"].map(key));
}

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn delete_a_unit_and_keep_its_database() {
    let mut scene = team().with_engines();
    let app = data("app", "input = terraform_data.database.id");
    let database = data("database", "input = terraform_data.subnet.id");
    let module = [app, database, data("subnet", ""), data("cache", "")];
    scene.deploy("shop", &module.concat(), "");
    open_pull_request(&mut scene);
    assert_page_is_true(&scene, "docs/tasks/delete.md");
    assert_eq!(scene.names(), ["dns", "network"].map(key));
}

#[test]
fn recover_from_a_mistake() {
    let mut scene = team();
    let before = scene.objects();
    scene.units(&["mail"]);
    open_pull_request(&mut scene);
    assert_page_is_true(&scene, "docs/tasks/recover.md");
    assert_eq!(scene.objects()[&key("zones")], before[&key("dns")]);
    assert_eq!(scene.objects()[&key("network")], before[&key("network")]);
}

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn split_or_merge_units() {
    let mut scene = team().with_engines();
    let module = ["web", "db", "queue"].map(|name| data(name, ""));
    scene.deploy("shop", &module.concat(), "");
    open_pull_request(&mut scene);
    assert_page_is_true(&scene, "docs/tasks/split-or-merge.md");
    assert_eq!(
        scene.names(),
        ["database", "dns", "network", "shop"].map(key)
    );
    scene.terragrunt("shop", "plan -detailed-exitcode").exits(0);
}
