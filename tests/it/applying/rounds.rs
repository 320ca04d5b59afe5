//! What `apply` takes, in which order, and how it ends.

use super::scene::*;
use crate::support::*;

#[test]
fn it_moves_before_it_forgets_and_leaves_undeclared_orphans_alone() {
    let scene = pull_request(&["app", "dns", "legacy", "stray"]);
    let dns = scene.objects()[&key("dns")].clone();
    scene.rename("dns", "zones");
    scene.delete(&["legacy", "stray"]);
    declare(
        &scene,
        &[forgotten("legacy", ""), moved("dns", "zones", "")],
    );
    merge(&scene);
    scene.run("check").exits(2).says("tgorphan apply");

    assert_eq!(outcomes_of(&scene, APPLY, 0), ["move done", "forget done"]);
    assert_states(&scene, &["app", "stray", "zones"]);
    assert_eq!(scene.objects()[&key("zones")], dns);
    scene.ok("apply").says("Nothing to apply.");
}

#[test]
fn each_block_has_a_backup_that_undoes_it_alone() {
    let scene = pull_request(&["app", "gke/a", "gke/b", "legacy"]);
    scene.delete(&["gke", "legacy"]);
    declare(&scene, &[forgotten("gke", ""), forgotten("legacy", "")]);
    merge(&scene);

    let ids = column(&scene.json(APPLY)["blocks"], "backup");
    assert_states(&scene, &["app"]);
    scene.ok(&format!("restore {} --auto-approve", ids[0]));
    assert_states(&scene, &["app", "gke/a", "gke/b"]);
}

#[test]
fn both_the_removal_and_the_block_must_be_on_the_trunk() {
    let scene = pull_request(&["app", "legacy"]);
    scene.delete(&["legacy"]);
    declare(&scene, &[forgotten("legacy", "")]);
    let ran = scene.refused(&["unmerged"], APPLY).says("still has legacy");
    assert!(!ran.err.contains("allow"), "{ran}");

    declare(&scene, &[]);
    merge(&scene);
    declare(&scene, &[forgotten("legacy", "")]);
    scene.refused(&["unmerged"], APPLY);
    scene.git("push -q origin main");
    scene.ok(APPLY);
}

#[test]
fn a_refusal_holds_up_its_whole_block_and_no_other() {
    let scene = pull_request(&["app", "gke/a", "gke/b", "legacy"]);
    scene.delete(&["gke", "legacy"]);
    declare(&scene, &[forgotten("gke", ""), forgotten("legacy", "")]);
    merge(&scene);
    scene.put(&lock_key("gke/b"), LOCK);

    let before = scene.everything();
    let rehearsed = outcomes_of(&scene, "apply --dry-run", 3);
    assert_eq!(rehearsed, ["forget refused locked", "forget planned"]);
    assert_eq!(scene.everything(), before);

    let applied = outcomes_of(&scene, APPLY, 1);
    assert_eq!(applied, ["forget refused locked", "forget done"]);
    assert!(scene.names().contains(&key("gke/a")));
    scene.refused(&["locked"], APPLY);
}

#[test]
fn a_lock_that_is_taken_after_the_scan_holds_up_only_its_own_block() {
    let scene = pull_request(&["a", "app", "b"]);
    scene.delete(&["a", "b"]);
    declare(&scene, &[forgotten("a", ""), forgotten("b", "")]);
    merge(&scene);
    scene.put_after_the_scan(lock_key("b"), LOCK.into());
    assert_eq!(
        outcomes_of(&scene, APPLY, 1),
        ["forget refused locked", "forget done"]
    );
    assert_eq!(scene.names(), [key("app"), lock_key("b"), key("b")]);
}

#[test]
fn allow_holds_for_its_own_block_alone() {
    let scene = pull_request(&["app"]);
    scene.deployed(&["a", "b"]);
    let address = |unit| format!("gs://{BUCKET}/{}", key(unit));
    let lifting = forgotten(&address("a"), r#"allow = ["no-history"]"#);
    declare(&scene, &[lifting, forgotten(&address("b"), "")]);
    merge(&scene);

    let ran = scene.run(&format!("{APPLY} --format json")).exits(1);
    assert_eq!(
        outcomes(&ran.json()),
        ["forget refused no-history", "forget done"]
    );
    ran.says(r#"add `allow = ["no-history"]` to the block"#);
    assert_states(&scene, &["app", "b"]);
}

#[test]
fn an_empty_state_is_removed_and_not_moved_over_another() {
    let scene = pull_request(&["dns"]);
    scene.rename("dns", "zones");
    declare(&scene, &[moved("dns", "zones", "")]);
    merge(&scene);
    scene.emptied(&["dns"]);
    scene.deployed(&["zones"]);
    let zones = scene.objects()[&key("zones")].clone();
    scene.ok(APPLY).says("remove gs://").says("pruned");
    assert_eq!(Vec::from_iter(scene.objects()), [(key("zones"), zones)]);
}

#[test]
fn a_block_that_cannot_be_planned_fails_by_itself() {
    let scene = pull_request(&["app", "broken", "dns"]);
    scene.rename("dns", "zones");
    scene.delete(&["broken"]);
    declare(
        &scene,
        &[destroyed("broken", ""), moved("dns", "zones", "")],
    );
    merge(&scene);
    scene.put(&key("broken"), "{");
    assert_eq!(
        outcomes_of(&scene, APPLY, 1),
        ["destroy failed", "move done"]
    );
}

#[test]
fn a_bucket_that_cannot_be_listed_is_not_nothing_to_do() {
    let scene = pull_request(&["app", "legacy"]);
    scene.delete(&["legacy"]);
    declare(&scene, &[forgotten("legacy", "")]);
    merge(&scene);
    scene.gcs.inject(|_, _, _| Some(gcs::Effect::Refuse(403)));
    scene.fails(APPLY, "Nothing was applied.");
}

#[test]
fn a_block_says_why_it_leaves_a_state_that_another_branch_deploys() {
    let scene = pull_request(&["app", "legacy"]);
    scene.git("push -q origin main:staging");
    scene.delete(&["legacy"]);
    declare(&scene, &[forgotten("legacy", "")]);
    let note = "cannot take gs://acme-state/live/legacy/default.tfstate, which is on-branch";
    scene.ok(REVIEW).says(note);
    merge(&scene);
    scene.ok(APPLY).says(note);
    assert_states(&scene, &["app", "legacy"]);
}

#[test]
fn a_state_of_an_unknown_environment_does_not_hold_up_the_rest_of_its_block() {
    let mut scene = Scene::new();
    scene.write("root.hcl", &staged_root());
    scene.units(&["app", "dns"]);
    for name in ["dev/app", "dev/dns", "prod/app", "prod/dns"] {
        scene.put(&format!("{name}/default.tfstate"), &state(&[name]));
    }
    scene.rename("dns", "zones");
    declare(&scene, &[moved("dns", "zones", "")]);
    assert_eq!(
        outcomes_of(&scene, APPLY, 1),
        ["move refused plan-mismatch", "move done"]
    );
    scene.set("STAGE", "prod");
    assert_eq!(outcomes_of(&scene, APPLY, 0), ["move done"]);
}
