//! `prune`, `move`, `forget`, `restore` and `unlock`, and what `--unit` selects.

use crate::support::*;
use serde_json::json;

#[test]
fn prune_removes_exactly_the_empty_orphans_and_their_bare_markers() {
    let scene = Scene::new();
    scene.units(&["keep", "old/app", "old/app/child", "gone/app", "gone/app2"]);
    scene.git("rm -q old/app/terragrunt.hcl");
    scene.delete(&["gone"]);
    scene.emptied(&["keep", "old/app", "gone/app"]);
    scene.deployed(&["old/app/child", "gone/app2"]);
    for marker in ["live/", "live/gone/", "live/gone/app/", "live/old/app/"] {
        scene.put(marker, "");
    }

    let before = scene.everything();
    scene.refused(&["unconfirmed"], "prune");
    let planned = scene.json("prune --dry-run");
    assert_eq!(column(&planned["changes"], "unit"), ["gone/app", "old/app"]);
    scene.fails("prune --unit app2 --auto-approve", "not empty");
    assert_eq!(scene.everything(), before);

    scene.ok("prune --auto-approve");
    let left: Vec<String> = scene.everything().into_keys().collect();
    let expected = [
        "live/",
        "live/gone/",
        "live/gone/app2/default.tfstate",
        "live/keep/default.tfstate",
        "live/old/app/",
        "live/old/app/child/default.tfstate",
    ];
    assert_eq!(left, expected);
    scene.ok("prune").says("Nothing to prune");

    scene.ok("prune --unit keep --auto-approve");
    assert!(!scene.names().contains(&key("keep")));

    for request in scene.gcs.requests() {
        if request.changes_something() {
            assert!(request.conditional, "{request:?}");
            assert!(!request.names_generation, "{request:?}");
        }
    }
}

#[test]
fn the_reports_one_command_repairs_a_moved_subtree_in_every_workspace() {
    let scene = Scene::new();
    scene.units(&["my gke", "my gke/a", "my gke/b/c", "my gke/dead", "dns"]);
    scene.deployed(&["my gke", "my gke/a", "my gke/b/c", "my gke/dead"]);
    scene.put("live/my gke/a/blue.tfstate", &state(&["blue"]));
    scene.emptied(&["eu/gke/a"]);
    let before = scene.everything();
    scene.delete(&["my gke/dead"]);
    scene.rename("my gke", "eu/gke");

    let report = scene.ok("plan").says("my gke/ moved to eu/gke/").out;
    let moves: Vec<&str> = report
        .lines()
        .filter_map(|line| line.trim().strip_prefix("tgorphan move "))
        .collect();
    assert_eq!(moves.len(), 1, "{report}");

    let command = format!("move {} --auto-approve", moves[0]);
    scene.ok(&command).says("To undo it");
    assert_eq!(scene.findings("status"), ["my gke/dead deleted"]);
    assert_eq!(
        scene.everything()[&key("eu/gke/a")],
        before[&key("my gke/a")]
    );
    let expected = [
        "live/eu/gke/a/blue.tfstate",
        "live/eu/gke/a/default.tfstate",
        "live/eu/gke/b/c/default.tfstate",
        "live/eu/gke/default.tfstate",
        "live/my gke/dead/default.tfstate",
    ];
    assert_eq!(scene.names(), expected);
}

#[test]
fn a_re_keyed_unit_moves_between_buckets() {
    let scene = Scene::new();
    scene.units(&["app"]);
    scene.deployed(&["app"]);
    scene.gcs.put("new", "readme", "");
    let root = backend("new", "${path_relative_to_include()}", "");
    scene.write("root.hcl", &root);
    scene.fails("forget --unit app --auto-approve", "fits more than one");

    let record = scene.json("move --unit app --auto-approve");
    assert_eq!(record["changes"][0]["to"], "gs://new/app/default.tfstate");
    assert_eq!(scene.names(), NONE);
    assert!(scene.gcs.objects("new").contains_key("app/default.tfstate"));
}

#[test]
fn a_forgotten_orphan_comes_back_whole_from_a_configured_place() {
    let scene = Scene::new();
    scene.units(&["app", "a/db", "b/db"]);
    scene.deployed(&["a/db", "b/db"]);
    scene.put("live/a/db/blue.tfstate", "not even a state");
    scene.gcs.put("vault", "readme", "");
    scene.write(".tgorphan.hcl", r#"backups = "gs://vault/saved/""#);
    scene.delete(&["a", "b"]);
    let before = scene.everything();
    scene
        .fails("forget --unit db --auto-approve", "a/db (deleted)")
        .says("b/db (deleted)");

    let record = scene.json("forget --unit '*/db' --auto-approve");
    let id = record["backup"].as_str().unwrap();
    assert!(scene.everything().is_empty());
    let backup = format!("saved/{id}/gs/acme-state/live/a/db/blue.tfstate.backup");
    assert!(scene.gcs.objects("vault").contains_key(&backup));
    assert_eq!(column(&scene.json("restore")["backups"], "id"), [id; 3]);

    let restore = format!("restore {id} --auto-approve");
    scene.ok(&restore);
    assert_eq!(scene.everything(), before);
    scene.ok(&restore);
    assert_eq!(scene.everything(), before, "after a second restore");

    scene.deployed(&["b/db"]);
    scene.refused(&["occupied"], &restore);
    scene.fails("restore absent --auto-approve", "no backup");
}

/// This is the layout that every later release must go on restoring.
#[test]
fn a_backup_in_the_first_layout_restores() {
    let scene = Scene::new();
    scene.units(&["app"]);
    let text = state(&["a"]);
    let backup = ".tgorphan/backups/20260102T150405Z-forget-3fa91c\
                  /gs/acme-state/live/gs/old one/blue.tfstate.backup";
    scene.put(backup, &text);

    let listed = json!([{
        "id": "20260102T150405Z-forget-3fa91c",
        "address": "gs://acme-state/live/gs/old one/blue.tfstate",
        "created": "2026-01-02T15:04:05Z",
        "command": "forget",
    }]);
    assert_eq!(scene.json("restore")["backups"], listed);
    scene.ok("restore 20260102T150405Z-forget-3fa91c --auto-approve");
    assert_eq!(scene.everything()["live/gs/old one/blue.tfstate"], text);
}

#[test]
fn names_workspaces_and_addresses_select_what_they_say() {
    const APP: &str = "gs://acme-state/live/app/terraform.tfstate/default.tfstate";
    const DB: &str = "gs://acme-state/live/eu/db/terraform.tfstate/default.tfstate";
    const DB_BLUE: &str = "gs://acme-state/live/eu/db/terraform.tfstate/blue.tfstate";

    let mut scene = Scene::new();
    let root = root_config("live/${path_relative_to_include()}/terraform.tfstate");
    scene.write("root.hcl", &root);
    scene.units(&["app", "eu/app", "eu/db"]);
    for address in [APP, DB, DB_BLUE] {
        scene.put(address.trim_start_matches("gs://acme-state/"), &state(&[]));
    }
    scene.delete(&["eu/db"]);
    scene.clone_with("--depth=1");

    let folder = DB.trim_end_matches("/default.tfstate");
    let selections: [(&str, &[&str]); 8] = [
        ("db", &[DB_BLUE, DB]),
        ("eu/db/", &[DB_BLUE, DB]),
        ("'**'", &[DB_BLUE, DB]),
        (folder, &[DB_BLUE, DB]),
        ("app", &[APP]),
        ("./app", &[APP]),
        ("db --workspace 'b*'", &[DB_BLUE]),
        (DB_BLUE, &[DB_BLUE]),
    ];
    for (unit, expected) in selections {
        let planned = scene.json(&format!("prune --dry-run --unit {unit}"));
        assert_eq!(column(&planned["changes"], "address"), expected, "{unit}");
    }

    let mistakes = [
        ("b", "fits no unit"),
        ("eu", "fits no unit"),
        ("'ap*'", "fits no orphan"),
        ("db --workspace green", "no state in such a workspace"),
    ];
    for (unit, message) in mistakes {
        scene.fails(&format!("prune --dry-run --unit {unit}"), message);
    }
}

#[test]
fn a_lock_is_removed_only_by_its_own_id() {
    let scene = Scene::new();
    scene.units(&["app"]);
    let id = scene
        .gcs
        .put(BUCKET, "live/app/blue.tflock", LOCK)
        .generation;
    scene
        .refused(&["locked"], "unlock --unit app --lock-id 1 --auto-approve")
        .says(&id.to_string());

    let unlock = format!("unlock --unit app --lock-id {id}");
    scene.refused(&["unconfirmed"], &unlock);
    let record = scene.json(&format!("{unlock} --auto-approve"));
    assert_eq!(record["changes"][0]["outcome"], "done");
    assert_eq!(scene.names(), NONE);
}

#[test]
fn a_mirror_refuses_every_change() {
    let scene = Scene::new();
    let commands = [
        "prune",
        "forget --unit a",
        "move --unit a",
        "destroy --orphans",
        "restore id",
        "unlock --unit a --lock-id 1",
    ];
    for command in commands {
        scene.fails(&format!("{command} --mirror . --auto-approve"), "read-only");
    }
}
