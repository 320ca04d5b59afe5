//! `prune`, `move`, `forget`, `restore` and `unlock`, and what `--unit` selects.

use crate::support::*;
use serde_json::json;

#[test]
fn prune_removes_exactly_the_empty_orphans_and_their_bare_markers() {
    let scene = Scene::new();
    scene.units(&["keep", "old/app", "old/app/child", "gone/app", "gone/app2"]);
    scene.git("rm -q old/app/terragrunt.hcl");
    scene.delete(&["gone"]);
    ["keep", "old/app", "gone/app"]
        .iter()
        .for_each(|unit| drop(scene.put(&key(unit), &state(&[]))));
    scene.deployed(&["old/app/child", "gone/app2"]);
    ["live/", "live/gone/", "live/gone/app/", "live/old/app/"]
        .iter()
        .for_each(|marker| drop(scene.put(marker, "")));
    let before = scene.everything();
    scene.refused("unconfirmed", "prune");
    assert_eq!(
        scene.json("prune --dry-run")["changes"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    scene
        .run("prune --unit app2 --auto-approve")
        .exits(1)
        .says("not empty");
    assert_eq!(scene.everything(), before);

    scene.ok("prune --auto-approve");
    assert_eq!(
        scene.everything().into_keys().collect::<Vec<_>>(),
        [
            "live/",
            "live/gone/",
            &key("gone/app2"),
            &key("keep"),
            "live/old/app/",
            &key("old/app/child")
        ]
    );
    scene.ok("prune").says("Nothing to prune");
    scene.ok("prune --unit keep --auto-approve");
    assert!(!scene.names().contains(&key("keep")));
    assert!(
        scene
            .gcs
            .requests()
            .iter()
            .filter(|request| request.changes_something())
            .all(|request| request.conditional && !request.names_generation)
    );
}

#[test]
fn the_reports_one_command_repairs_a_moved_subtree_in_every_workspace() {
    let scene = Scene::new();
    scene.units(&["my gke", "my gke/a", "my gke/b/c", "my gke/dead", "dns"]);
    scene.deployed(&["my gke", "my gke/a", "my gke/b/c", "my gke/dead"]);
    scene.put("live/my gke/a/blue.tfstate", &state(&["blue"]));
    scene.put(&key("eu/gke/a"), &state(&[]));
    let text = scene.everything()[&key("my gke/a")].clone();
    scene.delete(&["my gke/dead"]);
    scene.rename("my gke", "eu/gke");
    let report = scene.ok("plan").says("my gke/ moved to eu/gke/").out;
    let commands: Vec<&str> = report
        .lines()
        .filter_map(|line| line.trim().strip_prefix("tgorphan move "))
        .collect();
    assert_eq!(commands.len(), 1, "{report}");
    scene
        .ok(&format!("move {} --auto-approve", commands[0]))
        .says("To undo it");
    assert_eq!(scene.findings("status"), ["my gke/dead deleted"]);
    assert_eq!(
        (
            scene.everything()[&key("eu/gke/a")].clone(),
            scene.names().len()
        ),
        (text, 5)
    );
}

#[test]
fn a_re_keyed_unit_moves_between_buckets() {
    let scene = Scene::new();
    scene.units(&["app"]);
    scene.deployed(&["app"]);
    scene.gcs.put("new", "readme", "");
    scene.write(
        "root.hcl",
        &backend("new", "${path_relative_to_include()}", ""),
    );
    scene
        .run("forget --unit app --auto-approve")
        .exits(1)
        .says("fits more than one");
    assert_eq!(
        scene.json("move --unit app --auto-approve")["changes"][0]["to"],
        "gs://new/app/default.tfstate"
    );
    assert!(
        scene.names().is_empty() && scene.gcs.objects("new").contains_key("app/default.tfstate")
    );
}

#[test]
fn a_forgotten_orphan_comes_back_whole_from_a_configured_place() {
    let scene = Scene::new();
    scene.units(&["app", "a/db", "b/db"]);
    scene.deployed(&["a/db", "b/db"]);
    scene.put("live/a/db/blue.tfstate", "not even a state");
    scene.gcs.put("vault", "readme", "");
    scene.write(".tgorphan.hcl", "backups = \"gs://vault/saved/\"");
    scene.delete(&["a", "b"]);
    let before = scene.everything();
    scene
        .run("forget --unit db --auto-approve")
        .exits(1)
        .says("a/db (deleted)")
        .says("b/db (deleted)");
    let id = scene.json("forget --unit '*/db' --auto-approve")["backup"]
        .as_str()
        .unwrap()
        .to_string();
    assert!(
        scene.everything().is_empty()
            && scene.gcs.objects("vault").contains_key(&format!(
                "saved/{id}/gs/acme-state/live/a/db/blue.tfstate.backup"
            ))
    );
    assert_eq!(
        scene.json("restore")["backups"].as_array().unwrap().len(),
        3
    );
    for _ in 0..2 {
        scene.ok(&format!("restore {id} --auto-approve"));
        assert_eq!(scene.everything(), before);
    }
    scene.deployed(&["b/db"]);
    scene.refused("occupied", &format!("restore {id} --auto-approve"));
    scene
        .run("restore absent --auto-approve")
        .exits(1)
        .says("no backup");
}

/// This is the layout that every later release must go on restoring.
#[test]
fn a_backup_in_the_first_layout_restores() {
    let (scene, text) = (Scene::new(), state(&["a"]));
    scene.units(&["app"]);
    scene.put(
        ".tgorphan/backups/20260102T150405Z-forget-3fa91c/gs/acme-state/live/gs/old one/blue.tfstate.backup",
        &text,
    );
    let listed = json!([{
        "id": "20260102T150405Z-forget-3fa91c", "address": "gs://acme-state/live/gs/old one/blue.tfstate",
        "created": "2026-01-02T15:04:05Z", "command": "forget",
    }]);
    assert_eq!(scene.json("restore")["backups"], listed);
    scene.ok("restore 20260102T150405Z-forget-3fa91c --auto-approve");
    assert_eq!(scene.everything()["live/gs/old one/blue.tfstate"], text);
}

#[test]
fn names_workspaces_and_addresses_select_what_they_say() {
    let mut scene = Scene::new();
    scene.write(
        "root.hcl",
        &root_config("live/${path_relative_to_include()}/terraform.tfstate"),
    );
    scene.units(&["app", "eu/app", "eu/db"]);
    for name in [
        "app/terraform.tfstate/default",
        "eu/db/terraform.tfstate/default",
        "eu/db/terraform.tfstate/blue",
    ] {
        scene.put(&format!("live/{name}.tfstate"), &state(&[]));
    }
    scene.delete(&["eu/db"]);
    scene.clone_with("--depth=1");
    let selected = |flags: &str| {
        scene.json(&format!("prune --dry-run {flags}"))["changes"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        [
            "--unit db",
            "--unit eu/db/",
            "--unit '**'",
            "--unit gs://acme-state/live/eu/db/terraform.tfstate"
        ]
        .map(selected),
        [2; 4]
    );
    assert_eq!(
        [
            "--unit app",
            "--unit ./app",
            "--unit db --workspace 'b*'",
            "--unit gs://acme-state/live/eu/db/terraform.tfstate/blue.tfstate"
        ]
        .map(selected),
        [1; 4]
    );
    for wrong in [
        "--unit b",
        "--unit eu",
        "--unit 'ap*'",
        "--unit db --workspace green",
    ] {
        scene.run(&format!("prune --dry-run {wrong}")).exits(1);
    }
}

#[test]
fn a_lock_is_removed_only_by_its_own_id() {
    let scene = Scene::new();
    scene.units(&["app"]);
    let id = scene.put("live/app/blue.tflock", LOCK).generation;
    scene
        .refused("locked", "unlock --unit app --lock-id 1 --auto-approve")
        .says(&id.to_string());
    scene.refused("unconfirmed", &format!("unlock --unit app --lock-id {id}"));
    assert_eq!(
        scene.json(&format!("unlock --unit app --lock-id {id} --auto-approve"))["changes"][0]["outcome"],
        "done"
    );
    assert!(scene.names().is_empty());
}

#[test]
fn a_mirror_refuses_every_change() {
    let scene = Scene::new();
    for command in [
        "prune",
        "forget --unit a",
        "move --unit a",
        "destroy --orphans",
        "restore id",
        "unlock --unit a --lock-id 1",
    ] {
        scene
            .run(&format!("{command} --mirror . --auto-approve"))
            .exits(1)
            .says("read-only");
    }
}
