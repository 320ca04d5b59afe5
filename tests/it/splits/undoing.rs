//! `restore` as the way back from `move --only`.

use super::states::{move_db_to, names_at, state_with, three_units};
use crate::support::*;

fn scene() -> Scene {
    three_units(Scene::new().with_engines())
}

/// Runs a move, and returns the command that undoes it.
fn moved(scene: &Scene, command: &str) -> String {
    let record = scene.json(command);
    format!(
        "restore {} --auto-approve",
        record["backup"].as_str().unwrap()
    )
}

#[test]
#[ignore = "needs Terragrunt"]
fn both_states_come_back_as_they_were() {
    let scene = scene();
    scene.delete(&["shop"]);
    let before = scene.objects();
    let merge = "move --unit shop --only '*' --to storage --auto-approve".into();
    for command in [move_db_to("storage"), move_db_to("database"), merge] {
        let restore = moved(&scene, &command);
        assert_ne!(scene.objects(), before);
        for _ in 0..2 {
            scene.ok(&restore);
            assert_eq!(scene.objects(), before, "after {command}");
        }
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn the_destination_keeps_the_resource_unless_the_source_gets_it_back() {
    let scene = scene();
    let restore = moved(&scene, &move_db_to("storage"));
    scene
        .gcs
        .forbid(|request| request.op == "rewrite" && request.object == key("shop"));
    scene.fails(&restore, "cannot copy");
    assert_eq!(names_at(&scene, &key("storage")), ["db", "files"]);

    scene.gcs.heal();
    scene.put(&key("shop"), &state_with(&["web", "cache"]));
    scene
        .refused(&["occupied"], &restore)
        .says("move the resources back");
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_destination_that_has_been_written_since_stays() {
    for unit in ["storage", "database"] {
        let scene = scene();
        let mut expected = scene.objects();
        let restore = moved(&scene, &move_db_to(unit));
        let applied = state_with(&["db", "replica"]);
        scene.put(&key(unit), &applied);

        scene.ok(&restore).says("has been written since the move");
        expected.insert(key(unit), applied);
        assert_eq!(scene.objects(), expected);
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_move_that_stopped_halfway_is_undone_too() {
    let scene = scene();
    let before = scene.objects();
    scene
        .gcs
        .forbid(|request| request.op == "write" && request.object == key("shop"));
    let failed = scene.fails(
        &(move_db_to("storage") + " --format json"),
        "Both states may track",
    );
    scene.gcs.heal();
    assert_eq!(names_at(&scene, &key("storage")), ["db", "files"]);

    let finished = moved(&scene, &move_db_to("storage"));
    scene.ok(&finished).says("restore its backup too");
    let id = failed.json()["backup"].clone();
    scene.ok(&format!("restore {id} --auto-approve"));
    assert_eq!(scene.objects(), before);
}
