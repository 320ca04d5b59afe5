//! History names a former unit, but the state may be someone else's, or still in use.

use super::scene::*;
use crate::support::*;

/// `queue` joined `web` 90 days ago, and was deleted 60 days ago. Neither has a state yet.
fn queue_deleted_long_ago() -> Scene {
    let mut scene = without_engine();
    commit_days_ago(&mut scene, 90);
    scene.units(&["web"]);
    scene.units(&["queue"]);
    commit_days_ago(&mut scene, 60);
    scene.delete(&["queue"]);
    scene
}

#[test]
fn a_state_that_fits_only_through_a_variable_needs_a_neighbour_with_the_same_value() {
    let scene = without_engine();
    scene.write("root.hcl", &staged_root());
    scene.units(&["web", "queue"]);
    scene.delete(&["queue"]);
    scene.put("dev/web/default.tfstate", &state(&["web"]));
    scene.put("partner/queue/default.tfstate", &state(&["queue"]));
    assert_eq!(scene.findings("action"), ["partner/queue review"]);
    let forget = format!("forget --unit gs://{BUCKET}/partner/queue --auto-approve");
    scene
        .refused(&["no-history"], &forget)
        .says("only with another value for STAGE");

    scene.put("partner/web/default.tfstate", &state(&["partner-web"]));
    let expected = ["partner/queue destroy", "partner/web none"];
    assert_eq!(scene.findings("action"), expected);
}

#[test]
fn a_state_last_written_over_a_week_before_its_unit_was_not_written_by_it() {
    let scene = queue_deleted_long_ago();
    deployed_days_ago(&scene, "queue", 98);
    assert_eq!(scene.findings("status action"), ["queue deleted review"]);
    guarded_by(&scene, "no-history", "queue").says("queue never wrote it");

    deployed_days_ago(&scene, "queue", 96);
    assert_eq!(scene.findings("status action"), ["queue deleted destroy"]);
    passes_guards(&scene, "--orphans");
}

#[test]
fn a_first_commit_may_import_a_tree_that_was_deployed_long_before() {
    let scene = web_and_queue();
    deployed_days_ago(&scene, "queue", 400);
    scene.delete(&["queue"]);
    assert_eq!(scene.findings("status action"), ["queue deleted destroy"]);
}

#[test]
fn a_repository_that_began_as_a_copy_does_not_own_the_originals_states() {
    let mut scene = queue_deleted_long_ago();
    commit_days_ago(&mut scene, 59);
    let own_prefix = root_config("spin-off/${path_relative_to_include()}");
    scene.write("root.hcl", &own_prefix);
    scene.commit();
    deployed_days_ago(&scene, "queue", 70);
    deployed_days_ago(&scene, "web", 1);
    assert_eq!(scene.findings("action"), ["queue review", "web review"]);
    guarded_by(&scene, "no-history", "queue").says("copied from");

    // Nobody has written the old addresses since, so this is a tree that changed its prefix.
    deployed_days_ago(&scene, "web", 70);
    assert_eq!(scene.findings("action"), ["queue destroy", "web move"]);
}

#[test]
fn a_state_in_use_is_for_review_until_the_guard_is_allowed() {
    let scene = queue_deleted_long_ago();
    deployed_days_ago(&scene, "queue", 5);
    assert_eq!(scene.findings("action"), ["queue review"]);
    bulk_destroy_takes_nothing(&scene).says("queue is left alone");
    scene
        .ok("destroy --orphans --allow no-history --auto-approve")
        .says("queue is left alone");
    passes_guards(&scene, "--orphans --allow in-use");

    deployed_days_ago(&scene, "queue", 61);
    assert_eq!(scene.findings("action"), ["queue destroy"]);
    passes_guards(&scene, "--orphans");
}
