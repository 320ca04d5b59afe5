//! `plan --out` and `apply FILE`.

use super::scene::*;
use crate::support::*;
use std::fs;

const SAVE: &str = "plan --out ../plan.json";
const APPLY_SAVED: &str = "apply ../plan.json";

/// `gke` is forgotten by one block, which is merged.
fn merged_removal() -> Scene {
    let scene = pull_request(&["app", "gke/a", "gke/b"]);
    scene.delete(&["gke"]);
    declare(&scene, &[forgotten("gke", "")]);
    merge(&scene);
    scene
}

#[test]
fn a_plan_from_the_branch_is_applied_after_the_merge_and_only_once() {
    let scene = pull_request(&["app", "dns"]);
    scene.rename("dns", "zones");
    declare(&scene, &[moved("dns", "zones", "")]);
    scene.ok(SAVE).says("The saved plan will move 1 state.");
    scene.refused(&["unmerged"], APPLY_SAVED);
    merge(&scene);
    scene.ok(APPLY_SAVED);
    assert_states(&scene, &["app", "zones"]);
    scene
        .refused(&["changed"], APPLY_SAVED)
        .says("no block asks for");
}

#[test]
fn a_step_that_differs_is_refused() {
    let scene = merged_removal();
    scene.ok(SAVE);
    scene.deployed(&["gke/b"]);
    scene
        .refused(&["changed"], APPLY_SAVED)
        .says("written since");

    scene.ok(SAVE);
    declare(&scene, &[forgotten("gke", r#"allow = ["in-use"]"#)]);
    scene.git("push -q origin main");
    scene
        .refused(&["changed"], APPLY_SAVED)
        .says("allow in-use");
}

#[test]
fn a_step_that_the_file_lacks_is_skipped_and_named() {
    let scene = merged_removal();
    scene.ok(SAVE);
    scene.put("live/gke/a/blue.tfstate", &state(&["blue"]));
    let report = scene.json(APPLY_SAVED);
    assert_eq!(outcomes(&report), ["forget skipped", "forget done"]);
    assert_eq!(
        report["blocks"][0]["states"][0],
        "gs://acme-state/live/gke/a/blue.tfstate"
    );
    assert_eq!(
        scene.names(),
        [key("app"), "live/gke/a/blue.tfstate".into()]
    );
}

#[test]
fn a_file_that_is_not_as_it_was_written_changes_nothing() {
    let scene = merged_removal();
    scene.ok(SAVE);
    let path = scene.scratch.path().join("plan.json");
    let text = fs::read_to_string(&path).unwrap();
    assert!(
        !text.contains("s3cr3t") && !text.contains("nodePools"),
        "{text}"
    );

    let before = scene.everything();
    let rows = [
        (text[..text.len() / 2].to_string(), "cut short"),
        (String::new(), "cut short"),
        ("PK".into(), "not JSON"),
        (scene.ok("plan --format json").out, "not a file that"),
        (text.replace("plan\": 1", "plan\": 2"), "in format 2"),
        (text.replace("gke/b", "app"), "has been edited"),
        (text.replace("\"forget\"", "\"destroy\""), "has been edited"),
        (text.replace("\"verify\"", "\"force\""), "has been edited"),
    ];
    for (damaged, message) in rows {
        fs::write(&path, damaged).unwrap();
        scene.fails(APPLY_SAVED, message);
        assert_eq!(scene.everything(), before);
    }

    fs::write(
        &path,
        format!("\u{feff}{}", text.trim().replace('\n', "\r\n")),
    )
    .unwrap();
    scene.ok(APPLY_SAVED);
    assert_states(&scene, &["app"]);
}
