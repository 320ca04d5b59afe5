//! What `prune`, `move`, `forget`, `restore` and `unlock` print, in a dry run and in a real one.

use super::scenes::{deleted_db, every_finding};
use crate::support::transcript::Transcript;
use crate::support::*;

const BACKUP_ID: &str = "20200102T150405Z-forget-3fa91c";

/// Records a dry run and a real run of the command in each format, each pair in a fresh scene.
fn record_change(transcript: &mut Transcript, new_scene: fn() -> Scene, command: &str) {
    for format in ["", " --format json"] {
        let scene = new_scene();
        transcript.run(&scene, &format!("{command} --dry-run{format}"));
        transcript.run(&scene, &format!("{command} --auto-approve{format}"));
    }
}

/// `db` is deleted and has two workspaces.
fn two_workspaces() -> Scene {
    let scene = deleted_db();
    scene.put("live/db/blue.tfstate", &state(&["b1", "b2"]));
    scene
}

fn empty_states() -> Scene {
    let scene = deleted_db();
    scene.units(&["tmp"]);
    scene.delete(&["tmp"]);
    scene.put(&key("tmp"), &state(&[]));
    scene.put("live/tmp/", "");
    scene.put(&key("stray"), &state(&[]));
    scene
}

/// `old` is renamed to `new`, and has two workspaces. `new` has an empty state in one of them.
fn renamed_unit() -> Scene {
    let scene = deleted_db();
    scene.units(&["old"]);
    scene.deployed(&["old"]);
    scene.put("live/old/blue.tfstate", &state(&["blue"]));
    scene.put(&key("new"), &state(&[]));
    scene.rename("old", "new");
    scene
}

/// One backup holds two states, and an older one holds a third.
fn backups() -> Scene {
    let scene = deleted_db();
    let backups = [
        (BACKUP_ID, "live/old/default.tfstate"),
        (BACKUP_ID, "live/old/blue.tfstate"),
        ("20200101T000000Z-move-000abc", "live/a/default.tfstate"),
    ];
    for (id, name) in backups {
        let backup = format!(".tgorphan/backups/{id}/gs/acme-state/{name}.backup");
        scene.put(&backup, &state(&[name]));
    }
    scene
}

fn locked_app() -> Scene {
    let scene = deleted_db();
    scene.put(&lock_key("app"), LOCK);
    scene
}

#[test]
fn prune() {
    let mut transcript = Transcript::default();
    record_change(&mut transcript, empty_states, "prune");
    transcript.note("No state is empty.");
    record_change(&mut transcript, deleted_db, "prune");
    transcript.note("A live unit's state is empty.");
    let scene = deleted_db();
    scene.put(&key("app"), &state(&[]));
    transcript.run(&scene, "prune --unit app --auto-approve");
    transcript.assert_matches("prune");
}

#[test]
fn forget() {
    let mut transcript = Transcript::default();
    record_change(&mut transcript, two_workspaces, "forget --unit db");
    transcript.note("States that track no resource, or cannot be understood.");
    let command = "forget --unit empty --unit outputs --unit sealed --unit garbled --auto-approve";
    transcript.run(&every_finding(), command);
    transcript.note("The successor tracks one of the two resources.");
    let scene = renamed_unit();
    scene.put("live/old/blue.tfstate", &state(&["b1", "b2"]));
    scene.put("live/new/blue.tfstate", &state(&["b1"]));
    transcript.run(&scene, "forget --unit old --workspace blue --dry-run");
    transcript.note("One workspace is locked.");
    let scene = two_workspaces();
    scene.put(&lock_key("db"), LOCK);
    transcript.run(&scene, "forget --unit db --skip-refused --auto-approve");
    transcript.assert_matches("forget");
}

#[test]
fn move_states() {
    let mut transcript = Transcript::default();
    record_change(&mut transcript, renamed_unit, "move --unit old");
    transcript.note("A glob also fits an orphan with no successor.");
    transcript.run(&renamed_unit(), "move --unit '**' --auto-approve");
    transcript.note("The destination is not the successor.");
    let command = "move --unit db --to new --auto-approve";
    transcript.run(&renamed_unit(), command);
    transcript.note("An earlier run made the copy, and did not remove the source.");
    let scene = renamed_unit();
    scene.put(&key("new"), &scene.everything()[&key("old")]);
    transcript.run(&scene, "move --unit old --auto-approve");
    transcript.assert_matches("move");
}

#[test]
fn restore() {
    let mut transcript = Transcript::default();
    let listings = ["restore", "restore --format json"];
    transcript.run_all(&deleted_db(), &listings);
    transcript.run_all(&backups(), &listings);
    record_change(&mut transcript, backups, &format!("restore {BACKUP_ID}"));

    transcript.note("The backup has been restored already.");
    let scene = backups();
    let command = format!("restore {BACKUP_ID} --auto-approve");
    scene.ok(&command);
    transcript.run(&scene, &command);

    transcript.note("A move is undone.");
    let scene = renamed_unit();
    let moved = scene.json("move --unit old --workspace blue --auto-approve");
    let id = moved["backup"].as_str().unwrap();
    transcript.run(&scene, &format!("restore {id} --auto-approve"));
    transcript.assert_matches("restore");
}

#[test]
fn unlock() {
    let id = locked_app().gcs.objects(BUCKET)[&lock_key("app")].generation;
    let mut transcript = Transcript::default();
    let command = format!("unlock --unit app --lock-id {id}");
    record_change(&mut transcript, locked_app, &command);
    transcript.assert_matches("unlock");
}

#[test]
fn destroy_without_resources_needs_no_engine() {
    let mut transcript = Transcript::default();
    let empty_and_renamed = || {
        let scene = renamed_unit();
        scene.put(&key("db"), &state(&[]));
        scene
    };
    record_change(&mut transcript, empty_and_renamed, "destroy --orphans");
    transcript.assert_matches("destroy_without_engine");
}

#[test]
fn changes_that_the_bucket_refuses() {
    // What is forbidden, as an operation and a part of an object's name.
    let cases = [
        ("write", "db/default.tflock"),
        ("rewrite", "db/default.tfstate"),
        ("delete", "db/blue.tfstate"),
        ("delete", "db/default.tflock"),
    ];
    let mut transcript = Transcript::default();
    for (op, part) in cases {
        transcript.note(&format!("It is forbidden to {op} *{part}*."));
        for format in ["", " --format json"] {
            let scene = two_workspaces();
            scene
                .gcs
                .forbid(move |request| request.op == op && request.object.contains(part));
            transcript.run(&scene, &format!("forget --unit db --auto-approve{format}"));
        }
    }
    transcript.assert_matches("failed_changes");
}
