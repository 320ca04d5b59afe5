//! `moved` blocks with `only` whose source is a live unit.

use super::states::{names_at, state_with};
use crate::support::blocks::{moved, publish};
use crate::support::engines::data;
use crate::support::*;

const REVIEW: &str = "check --base origin/main";
const APPLY: &str = "apply --auto-approve";
/// With this in its block, only a plan can tell whether a unit has the resource.
const OPTIONAL: &str = "count = var.has_db ? 1 : 0";

/// A pull request in which `shop` gives `db` to `storage`, and has not let go of it yet.
fn pull_request(scene: Scene) -> Scene {
    for (unit, names) in [("shop", &["db", "web"][..]), ("storage", &["files"])] {
        declare(&scene, unit, names);
        scene.put(&key(unit), &state_with(names));
    }
    scene.commit();
    publish(&scene);
    declare(&scene, "storage", &["db", "files"]);
    write_block(&scene, "terraform_data.db");
    scene
}

fn declare(scene: &Scene, unit: &str, names: &[&str]) {
    let module: String = names.iter().map(|name| data(name, "")).collect();
    scene.write_unit(unit, "");
    scene.write(&format!("{unit}/main.tf"), &module);
}

fn write_block(scene: &Scene, only: &str) {
    let block = moved("shop", "storage", &format!("only = [{only:?}]"));
    scene.write(".tgorphan.hcl", &block);
    scene.commit();
}

fn make_db_optional(scene: &Scene, has_db: bool) {
    let variable = "variable \"has_db\" { type = bool }\n";
    let module = [variable, &data("db", OPTIONAL), &data("web", "")].concat();
    scene.write("shop/main.tf", &module);
    scene.write_unit("shop", &format!("inputs = {{ has_db = {has_db} }}"));
}

fn merge(scene: &Scene) {
    scene.commit();
    scene.git("push -q origin HEAD:main");
}

#[track_caller]
fn assert_nothing_to_do(scene: &Scene) {
    let before = scene.everything();
    scene.ok(APPLY);
    scene.ok("check");
    assert_eq!(scene.everything(), before);
}

#[test]
fn a_block_is_refused_while_its_source_declares_the_resource_and_its_review_only_reads() {
    let mut scene = pull_request(Scene::new());
    scene.set("TG_TF_PATH", "no-such-engine");
    scene.gcs.forbid(|request| request.changes_something());
    let declared = "shop still declares terraform_data.db";
    scene.run(REVIEW).exits(2).says(declared);

    declare(&scene, "shop", &["web"]);
    scene.commit();
    scene.ok(REVIEW).says("terraform_data.db");

    declare(&scene, "shop", &["db", "web"]);
    merge(&scene);
    scene.refused(&["not-orphan"], APPLY).says(declared);
}

#[test]
fn the_review_fails_a_misspelt_address_and_one_that_the_destination_has() {
    let scene = pull_request(Scene::new());
    declare(&scene, "shop", &["web"]);
    write_block(&scene, "terraform_data.bd");
    scene
        .run(REVIEW)
        .exits(2)
        .says("selects no resource of shop");

    write_block(&scene, "terraform_data.db");
    scene.put(&key("storage"), &state_with(&["db", "files"]));
    scene
        .run(REVIEW)
        .exits(2)
        .says("already has another resource");
}

#[test]
fn a_block_that_is_done_leaves_a_new_resource_at_the_same_address_alone() {
    let scene = pull_request(Scene::new());
    merge(&scene);
    scene.put(&key("storage"), &state_with(&["db", "files"]));
    for tracked in [&["web"][..], &["db", "web"]] {
        declare(&scene, "shop", tracked);
        scene.put(&key("shop"), &state_with(tracked));
        assert_nothing_to_do(&scene);
    }
}

#[test]
fn a_destination_that_made_its_own_resource_does_not_pass_for_a_block_that_is_done() {
    let scene = pull_request(Scene::new());
    scene.put(&key("storage"), &state_with(&["db", "files"]));
    declare(&scene, "shop", &["web"]);
    merge(&scene);
    scene.refused(&["occupied"], APPLY);

    make_db_optional(&scene, false);
    merge(&scene);
    scene.refused(&["occupied"], APPLY);
}

#[test]
#[ignore = "needs Terragrunt"]
fn where_the_files_do_not_tell_the_sources_plan_and_the_backups_do() {
    let scene = pull_request(Scene::new().with_engines());
    make_db_optional(&scene, true);
    scene.apply("shop");
    merge(&scene);
    scene
        .refused(&["not-orphan"], APPLY)
        .says("still declares terraform_data.db[0]");

    make_db_optional(&scene, false);
    merge(&scene);
    scene.ok(APPLY);
    assert_eq!(names_at(&scene, &key("storage")), ["db", "files"]);

    make_db_optional(&scene, true);
    merge(&scene);
    scene.apply("shop");
    assert_eq!(names_at(&scene, &key("shop")), ["db", "web"]);
    assert_nothing_to_do(&scene);
}

#[test]
#[ignore = "needs Terragrunt"]
fn verify_holds_a_block_back_until_it_allows_the_harm() {
    let scene = pull_request(Scene::new().with_engines());
    declare(&scene, "shop", &["web"]);
    scene.move_folder("storage", "files");
    declare(&scene, "files", &["other"]);
    declare(&scene, "database", &["other"]);
    let blocks = |more: &str| {
        let part = moved("shop", "database", &format!("only = [\"*.db\"]\n{more}"));
        scene.write(".tgorphan.hcl", &(moved("storage", "files", more) + &part));
        merge(&scene);
    };
    blocks("verify = true");
    scene
        .refused(&["would-destroy", "would-destroy"], APPLY)
        .says("of files would delete terraform_data.files")
        .says("of database would delete terraform_data.db");

    blocks("verify = true\nallow = [\"would-destroy\"]");
    scene.ok(APPLY);
    assert_eq!(scene.names(), ["database", "files", "shop"].map(key));
}
