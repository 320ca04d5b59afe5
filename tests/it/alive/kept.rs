//! What an earlier destroy has kept.

use super::scene::*;
use crate::support::engines::file;
use crate::support::*;
use serde_json::json;

const RECORD: &str = ".tgorphan/backups/20260102T150405Z-destroy-3fa91c/gs/acme-state/live/pool/default.tfstate.kept";

#[test]
fn a_record_guards_what_holds_the_resource_and_a_damaged_one_is_unread() {
    let scene = deleted_pool();
    let cluster = |name: &str| {
        let id = format!("projects/p/clusters/{name}");
        state_of(&[("google_container_cluster", json!({"id": id}))])
    };
    let pool = json!({"address": "a.b", "type": "google_container_node_pool", "attributes": {"id": [POOL_ID]}});
    let pool = json!({"address": "a.b", "resource": pool});
    scene.put(RECORD, &json!({"lineage": "x", "kept": [pool]}).to_string());
    scene.put(&key("old"), &cluster("c"));
    assert_eq!(guards_against(&scene, "old"), ["shared-resources"]);
    scene.put(&key("old"), &cluster("d"));
    assert_eq!(guards_against(&scene, "old"), NONE);

    scene.put(RECORD, "{");
    assert_eq!(guards_against(&scene, "old"), ["unread-states"]);
}

#[test]
fn only_what_was_kept_by_name_guards_its_contents() {
    let scene = deleted_pool();
    let id = "projects/p/clusters/c";
    let address = "google_container_cluster.r0";
    let cluster =
        json!({"address": address, "type": "google_container_cluster", "attributes": {"id": [id]}});
    for (named, expected) in [(true, &["shared-resources"][..]), (false, &[])] {
        let kept = json!({"address": address, "resource": cluster, "named": named});
        scene.put(RECORD, &json!({"lineage": "x", "kept": [kept]}).to_string());
        assert_eq!(guards_against(&scene, "old"), expected);
    }
    scene.write(".tgorphan.hcl", "keep = [\"google_container_cluster\"]\n");
    assert_eq!(guards_against(&scene, "old"), ["shared-resources"]);
}

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn a_kept_resource_is_alive_until_it_is_restored_and_destroyed() {
    let scene = Scene::new().with_engines();
    scene.units(&["app"]);
    scene.deploy("network", &file("network", ""), "");
    let secret = "resource \"random_password\" \"admin\" { length = 20 }\n";
    scene.deploy(
        "shop",
        &(file("db", "") + secret),
        &depends_on("../network"),
    );
    let shop: serde_json::Value = serde_json::from_str(&scene.everything()[&key("shop")]).unwrap();
    let password = shop["resources"][1]["instances"][0]["attributes"]["result"].to_string();
    scene.delete(&["network", "shop"]);

    let done = scene.json("destroy --unit shop --keep '*' --auto-approve");
    let mut objects = scene.everything().into_iter();
    let (_, record) = objects.find(|(name, _)| name.ends_with(".kept")).unwrap();
    assert!(
        record.contains("local_file.db") && !record.contains(&password),
        "{record}"
    );
    let restore = format!("restore {}", done["backup"].as_str().unwrap());
    scene
        .refused(&["dependents"], "destroy --unit network --auto-approve")
        .says(&restore);

    scene.ok(&format!("{restore} --auto-approve"));
    scene.ok("destroy --unit shop --auto-approve");
    scene.ok("destroy --unit network --auto-approve");
    assert_eq!(scene.files(), NONE);
}

#[test]
fn a_forget_keeps_nothing() {
    let scene = deleted_pool();
    scene.ok("forget --unit old --auto-approve");
    scene.put(&key("old"), &state(&["pool"]));
    assert_eq!(guards_against(&scene, "old"), NONE);
}
