//! What must be the same in every cloud.

use super::add_one_orphan;
use crate::every_cloud::in_every_cloud;
use crate::support::clouds::Cloud;
use crate::support::engines::{data, file};
use crate::support::gcs::Effect;
use crate::support::*;

fn a_refused_listing_is_an_error_and_no_empty_bucket(cloud: Cloud) {
    let scene = Scene::on(cloud);
    add_one_orphan(&scene);
    assert_eq!(scene.findings("status"), ["gone deleted"]);
    for status in [403, 404] {
        scene.inject(move |request| (request.op == "list").then_some(Effect::Refuse(status)));
        let report = scene.fails("check --format json", "cannot list").json();
        assert_eq!(report["complete"], false, "{status}");
    }
}

fn blocks_are_reviewed_and_applied(cloud: Cloud) {
    let scene = Scene::on(cloud);
    scene.units(&["old", "gone"]);
    scene.deployed(&["old", "gone"]);
    let text = scene.everything()[&key("old")].clone();
    scene.git("switch -q -c change");
    scene.remove_folder("gone");
    scene.rename("old", "new");
    scene.ok("declare --base main --deleted forget");
    scene.commit();
    scene.ok("check --base main");
    scene.refused(&["unmoved"], "preflight --working-dir new");
    assert!(!scene.requests().iter().any(|it| it.changes_something()));

    scene.git("switch -q main");
    scene.git("merge -q change");
    scene.ok("apply --auto-approve");
    assert_eq!(scene.objects(), [(key("new"), text)].into());
    scene.ok("preflight --working-dir new");
}

fn a_destroy_spares_what_another_state_tracks(cloud: Cloud) {
    let scene = Scene::on(cloud);
    add_one_orphan(&scene);
    scene.put("other-team/app/default.tfstate", &state(&["gone"]));
    scene.refused(&["shared-resources"], "destroy --unit gone --auto-approve");
}

fn a_dry_run_and_a_restore_are_no_sign_of_use(cloud: Cloud) {
    let mut scene = Scene::on(cloud);
    for name in ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"] {
        scene.set(name, "2020-01-01T00:00:00Z");
    }
    add_one_orphan(&scene);
    assert_eq!(scene.findings("action"), ["gone review"]);

    let forgotten = scene.json("forget --unit gone --allow in-use --auto-approve");
    let backup = forgotten["backup"].as_str().unwrap();
    scene.ok(&format!("restore {backup} --auto-approve"));
    scene.ok("forget --unit gone --dry-run");
    assert_eq!(scene.findings("action"), ["gone destroy"]);
}

in_every_cloud!(
    a_refused_listing_is_an_error_and_no_empty_bucket,
    blocks_are_reviewed_and_applied,
    a_destroy_spares_what_another_state_tracks,
    a_dry_run_and_a_restore_are_no_sign_of_use
);

/// Takes one unit through every change that runs an engine, and has the engine read each result.
fn the_engine_accepts_what_each_change_leaves(cloud: Cloud) {
    let scene = Scene::on(cloud).with_engines();
    let assert_settled = |unit: &str| scene.terragrunt(unit, "plan -detailed-exitcode").exits(0);
    let (kept, split) = (file("kept", ""), data("split", ""));
    scene.deploy("old", &format!("{kept}{split}{}", file("spare", "")), "");
    scene
        .terragrunt("old", "run -- workspace new blue")
        .exits(0);
    scene.git("clean -fdxq");

    scene.rename("old", "app");
    scene.terragrunt("app", "init").exits(0);
    scene.ok("move --unit old --verify --auto-approve");
    assert_settled("app");

    scene.ok("destroy --unit app --only local_file.spare --allow live --auto-approve");
    assert_eq!(scene.files(), ["kept"]);

    scene.write_module("app/main.tf", &kept);
    scene.write_unit("part", "");
    scene.write("part/main.tf", &split);
    scene.commit();
    scene.ok("move --unit app --only terraform_data.split --to part --auto-approve");
    assert_settled("app");
    assert_settled("part");

    scene.delete(&["app"]);
    scene.ok("destroy --unit app --auto-approve");
    assert_eq!((scene.files(), scene.names()), (vec![], vec![key("part")]));
    assert_eq!(scene.stale_digests(), NONE);
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt and moto"]
fn the_engine_accepts_what_each_change_leaves_on_s3() {
    the_engine_accepts_what_each_change_leaves(Cloud::S3);
}

#[test]
#[ignore = "needs Terragrunt and Azurite"]
fn the_engine_accepts_what_each_change_leaves_on_azure() {
    the_engine_accepts_what_each_change_leaves(Cloud::Azure);
}
