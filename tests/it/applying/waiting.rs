//! The review of a block that must wait, because another deployed branch still has its unit.

use super::scene::*;
use crate::support::*;
use serde_json::json;

fn with_lagging_production() -> Scene {
    let scene = pull_request(&["app", "shop"]);
    scene.git("push -q origin main:production");
    scene
}

#[test]
fn the_review_lists_what_will_be_destroyed_once_the_branch_has_caught_up() {
    let scene = with_lagging_production();
    scene.delete(&["shop"]);
    declare(&scene, &[destroyed("shop", "")]);
    for format in ["text", "markdown"] {
        scene
            .ok(&format!("{REVIEW} --format {format}"))
            .says("once origin/production has caught up, the blocks will destroy 1 resource")
            .says("google_container_node_pool.r0");
    }
    let block = &scene.json(REVIEW)["blocks"][0];
    assert_eq!(block["waits_for"], json!(["origin/production"]));
    let destroys = &block["changes"][0]["destroys"];
    assert_eq!(*destroys, json!(["google_container_node_pool.r0"]));

    merge(&scene);
    scene.ok(APPLY).says("Nothing to apply.");
    assert_states(&scene, &["app", "shop"]);
}

#[test]
fn a_destroy_that_waits_may_not_run_what_the_diff_hides() {
    let scene = with_lagging_production();
    scene.write("shop/extra.tf", "");
    scene.commit();
    scene.delete(&["shop"]);
    declare(&scene, &[destroyed("shop", "")]);
    scene.run(REVIEW).exits(2).says("shop/extra.tf");
}
