//! `restore` as the way back from a `move` and from a `forget --only`.

use crate::support::engines::data;
use crate::support::*;

/// `db` is deleted and has two workspaces, and `cache` has nothing to do with it.
fn deleted_db() -> Scene {
    let scene = Scene::new();
    scene.units(&["db", "cache"]);
    scene.deployed(&["db"]);
    scene.put("live/db/blue.tfstate", &state(&["blue"]));
    scene.delete(&["db"]);
    scene
}

/// Runs a change, and returns the command that undoes it.
fn change(scene: &Scene, command: &str) -> String {
    let record = scene.json(&format!("{command} --auto-approve"));
    let restore = format!("restore {}", record["backup"].as_str().unwrap());
    assert!(record["undo"].as_str().unwrap().contains(&restore));
    format!("{restore} --auto-approve")
}

const WRONG_MOVE: &str = "move --unit db --to cache";

#[test]
fn a_restored_move_leaves_no_copy() {
    let scene = deleted_db();
    let before = scene.objects();
    let restore = change(&scene, WRONG_MOVE);
    for way_back in ["run the `tgorphan move` again", "nothing to undo"] {
        scene.ok(&restore).says(way_back);
        assert_eq!(scene.objects(), before);
    }
}

#[test]
fn a_copy_that_has_been_written_since_stays() {
    let scene = deleted_db();
    let mut expected = scene.objects();
    let restore = change(&scene, WRONG_MOVE);
    let applied = state(&["db", "cache"]);
    scene.put(&key("cache"), &applied);

    scene.ok(&restore).says("has been written since the move");
    expected.insert(key("cache"), applied);
    assert_eq!(scene.objects(), expected);
}

#[test]
fn a_copy_stays_while_it_is_locked_or_its_source_cannot_come_back() {
    let scene = deleted_db();
    let restore = change(&scene, WRONG_MOVE);
    scene
        .gcs
        .forbid(|request| request.op == "rewrite" && request.object == key("db"));
    scene.fails(&restore, "cannot copy");
    assert_eq!(scene.names(), [key("cache"), "live/db/blue.tfstate".into()]);

    scene.gcs.heal();
    scene.put(&lock_key("cache"), LOCK);
    scene.refused(&["locked"], &restore);
}

#[test]
fn the_backup_of_a_move_restores_without_a_record_that_makes_sense() {
    let stem =
        ".tgorphan/backups/20260102T150405Z-move-3fa91c/gs/acme-state/live/old/default.tfstate";
    let to_itself =
        r#"{"change":"moved","to":"gs://acme-state/live/old/default.tfstate","unit":"a"}"#;
    for record in [None, Some("{"), Some(to_itself)] {
        let scene = deleted_db();
        let text = state(&["old"]);
        scene.put(&format!("{stem}.backup"), &text);
        scene.put(&key("old"), &text);
        if let Some(record) = record {
            scene.put(&format!("{stem}.undo.json"), record);
        }
        scene
            .ok("restore 20260102T150405Z-move-3fa91c --auto-approve")
            .says("any copy stays there");
        assert_eq!(scene.objects()[&key("old")], text);
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_forgotten_resource_comes_back_until_the_state_is_written_again() {
    const FORGET: &str = "forget --unit app --only terraform_data.vm";
    let scene = Scene::new().with_engines();
    scene.deploy("app", &(data("vm", "") + &data("disk", "")), "");
    let before = scene.objects();

    let restore = change(&scene, FORGET);
    assert_ne!(scene.objects(), before);
    scene.ok(&restore);
    assert_eq!(scene.objects(), before);
    scene.terragrunt("app", "plan -detailed-exitcode").exits(0);

    let restore = change(&scene, FORGET);
    scene.apply("app");
    scene.refused(&["occupied"], &restore);
}
