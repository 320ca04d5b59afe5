//! What stops `move --only` before any engine is needed.

use super::states::{move_db_to, state_with, three_units};
use crate::support::*;

/// Running an engine would fail here, so each answer comes from the plan alone.
fn scene() -> Scene {
    let mut scene = three_units(Scene::new());
    scene.set("TG_TF_PATH", "no-such-engine");
    scene
}

#[test]
fn an_address_at_which_the_destination_has_another_resource_is_occupied() {
    let scene = scene();
    scene.put(&key("storage"), &state_with(&["db"]));
    scene
        .refused(&["occupied"], &move_db_to("storage"))
        .says("storage already has another resource at terraform_data.db");
}

#[test]
fn two_sources_do_not_write_one_destination() {
    let both = "move --unit shop --unit storage --only '*' --to database --auto-approve";
    scene()
        .refused(&["occupied"], both)
        .says("one of them at a time");
}

#[test]
fn a_lock_on_either_state_refuses() {
    for unit in ["shop", "database"] {
        let scene = scene();
        scene.put(&lock_key(unit), LOCK);
        scene.refused(&["locked"], &move_db_to("database"));
    }
}

#[test]
fn an_orphan_that_history_does_not_explain_gives_nothing_away() {
    let scene = scene();
    scene.put(&key("stray"), &state_with(&["queue"]));
    let command = "move --unit stray --only '*' --to storage --auto-approve";
    scene.refused(&["no-history"], command);
}

#[test]
fn a_mistaken_command_says_what_is_wrong() {
    let scene = scene();
    let before = scene.everything();
    let typo = move_db_to("storage") + " --only terraform_data.wbe";
    scene.fails(&typo, "`terraform_data.wbe` selects no resource of shop");
    scene.fails(&move_db_to("shop"), "both the source and the destination");
    scene.fails("move --unit shop --only terraform_data.db", "--to");
    scene.fails(&move_db_to("storage"), "cannot find the engine");
    assert_eq!(scene.everything(), before);
}

#[test]
fn a_move_that_is_done_has_nothing_to_do() {
    let scene = scene();
    scene.put(&key("shop"), &state_with(&["web"]));
    scene.put(&key("storage"), &state_with(&["db", "files"]));
    let before = scene.everything();
    scene
        .ok(&move_db_to("storage"))
        .says("terraform_data.db is in storage already. Nothing to move.");
    assert_eq!(scene.everything(), before);
}

#[test]
fn nothing_moves_into_or_out_of_an_encrypted_state() {
    for unit in ["shop", "storage"] {
        let scene = scene();
        scene.put(&key(unit), &encrypted_state());
        let message = format!("{} is encrypted by OpenTofu", key(unit));
        scene.fails(&move_db_to("storage"), &message);
    }

    let scene = scene();
    scene.write_unit("database", "");
    scene.write("database/main.tf", "terraform {\n  encryption {}\n}\n");
    scene.fails(&move_db_to("database"), "has OpenTofu encrypt its state");
}
