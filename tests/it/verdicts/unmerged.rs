//! The `unmerged` guard: a removal that the trunk has not had, or has undone.

use super::scene::*;
use crate::support::*;

const REQUIRE_MERGED: &str = "require_merged = true\n";

/// Goes on in a clone, on a branch that has deleted `queue`.
fn open_pull_request(scene: &mut Scene) {
    scene.clone_with("");
    scene.git("switch -q -c retire-queue");
    scene.delete(&["queue"]);
}

/// Moves the trunk to HEAD, as a merge and a fetch would.
fn merge(scene: &Scene) {
    scene.git("update-ref refs/remotes/origin/main HEAD");
}

#[test]
fn all_orphans_passes_by_a_removal_until_it_is_merged_or_allowed() {
    let mut scene = web_and_queue();
    open_pull_request(&mut scene);
    bulk_destroy_takes_nothing(&scene).says("queue is left alone. origin/main still has it.");
    passes_guards(&scene, "--orphans --allow unmerged");

    merge(&scene);
    passes_guards(&scene, "--orphans");
}

#[test]
fn a_squashed_removal_is_merged() {
    let mut scene = web_and_queue();
    open_pull_request(&mut scene);
    scene.git("switch -q main");
    scene.write("CHANGES.md", "The queue is retired.\n");
    scene.delete(&["queue"]);
    merge(&scene);
    scene.git("switch -q retire-queue");
    passes_guards(&scene, "--orphans");
}

#[test]
fn a_named_unit_gets_a_warning_that_names_the_trunk() {
    let mut scene = web_and_queue();
    open_pull_request(&mut scene);
    assert_eq!(scene.findings("action"), ["queue destroy"]);
    passes_guards(&scene, "--unit queue");
    let forget = "forget --unit queue --dry-run";
    scene.ok(forget).says("origin/main still has queue.");

    merge(&scene);
    let merged = scene.ok(forget);
    assert!(!merged.to_string().contains("origin/main"), "{merged}");
}

#[test]
fn require_merged_refuses_a_named_unit() {
    let mut scene = web_and_queue();
    open_pull_request(&mut scene);
    scene.write(".tgorphan.hcl", REQUIRE_MERGED);
    scene.commit();
    assert_eq!(scene.findings("action"), ["queue review"]);
    guarded_by(&scene, "unmerged", "queue").says("sets require_merged");
    scene.refused(&["unmerged"], "forget --unit queue --auto-approve");

    merge(&scene);
    assert_eq!(scene.findings("action"), ["queue destroy"]);
    passes_guards(&scene, "--unit queue");
}

#[test]
fn a_pull_request_cannot_turn_off_the_trunks_require_merged() {
    let mut scene = web_and_queue();
    scene.write(".tgorphan.hcl", REQUIRE_MERGED);
    scene.commit();
    open_pull_request(&mut scene);
    scene.write(".tgorphan.hcl", "require_merged = false\n");
    scene.commit();
    guarded_by(&scene, "unmerged", "queue");

    merge(&scene);
    passes_guards(&scene, "--unit queue");
}

#[test]
fn a_removal_that_is_not_committed_is_not_merged() {
    let scene = web_and_queue();
    scene.remove_folder("queue");
    bulk_destroy_takes_nothing(&scene).says("queue is left alone");
    passes_guards(&scene, "--unit queue");

    scene.write(".tgorphan.hcl", REQUIRE_MERGED);
    guarded_by(&scene, "unmerged", "queue");

    scene.commit();
    passes_guards(&scene, "--orphans");
}

#[test]
fn a_unit_that_the_trunk_brought_back_is_refused_with_no_setting() {
    let mut scene = web_and_queue();
    let removal = scene.delete(&["queue"]);
    scene.git(&format!("revert --no-edit {removal}"));
    scene.clone_with("");
    scene.git(&format!("reset -q --hard {removal}"));
    assert_eq!(scene.findings("action"), ["queue review"]);
    guarded_by(&scene, "unmerged", "queue").says("origin/main has brought queue back");
    bulk_destroy_takes_nothing(&scene);

    // The trunk is ahead again, but with other work.
    scene.units(&["mail"]);
    merge(&scene);
    scene.git(&format!("reset -q --hard {removal}"));
    assert_eq!(scene.findings("action"), ["queue destroy"]);
    passes_guards(&scene, "--orphans");
}

#[test]
fn a_remote_with_no_trunk_in_sight_proves_no_merge() {
    let mut scene = web_and_queue();
    scene.git("switch -q -c retire-queue");
    scene.delete(&["queue"]);
    scene.clone_with("--single-branch");
    scene.git("remote set-head origin --delete");
    bulk_destroy_takes_nothing(&scene).says("No trunk can be told");

    merge(&scene);
    passes_guards(&scene, "--orphans");
}
