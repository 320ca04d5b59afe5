//! The states of known owners in buckets that no unit of the tree names.

use super::scene::*;
use crate::support::*;

const ELSEWHERE: &str = "network-state";
const OTHER_TREES: &str = "other_trees = [\"../network\"]\n";

fn with_pool_elsewhere() -> Scene {
    let scene = deleted_pool();
    scene
        .gcs
        .put(ELSEWHERE, "pool/default.tfstate", &state(&["pool"]));
    scene
}

#[test]
fn a_plain_root_shares_a_resource_and_its_neighbours_are_not_read() {
    let scene = with_pool_elsewhere();
    assert_eq!(guards_against(&scene, "old"), NONE);

    scene
        .gcs
        .put(ELSEWHERE, "pool2/default.tfstate", &encrypted_state());
    scene.write("plain/main.tf", &plain_backend(ELSEWHERE, "pool"));
    assert_eq!(guards_against(&scene, "old"), ["shared-resources"]);
}

#[test]
fn a_unit_of_another_tree_shares_a_resource_or_depends_on_the_target() {
    let scene = with_pool_elsewhere();
    let unit = backend(ELSEWHERE, "pool", "");
    scene.write(".tgorphan.hcl", OTHER_TREES);
    scene.write("../network/pool/terragrunt.hcl", &unit);
    assert_eq!(guards_against(&scene, "old"), ["shared-resources"]);

    let dependency = depends_on(&scene.repo.join("old").to_string_lossy().replace('\\', "/"));
    scene.write("../network/pool/terragrunt.hcl", &(unit + &dependency));
    scene
        .gcs
        .put(ELSEWHERE, "pool/default.tfstate", &state(&["other"]));
    assert_eq!(guards_against(&scene, "old"), ["dependents"]);

    scene
        .gcs
        .put(ELSEWHERE, "pool/default.tfstate", &state(&[]));
    assert_eq!(guards_against(&scene, "old"), NONE);
}

#[test]
fn a_unit_of_a_deployed_branch_shares_a_resource() {
    let scene = with_pool_elsewhere();
    scene.git("switch -q -c production");
    scene.write("pool/terragrunt.hcl", &backend(ELSEWHERE, "pool", ""));
    scene.commit();
    scene.git("switch -q main");
    assert_eq!(guards_against(&scene, "old"), ["shared-resources"]);

    // A branch may outlive its bucket.
    scene.reset_buckets(BUCKET);
    scene.put(&key("old"), &state(&["pool"]));
    assert_eq!(guards_against(&scene, "old"), NONE);
}

#[test]
fn an_owners_bucket_is_unread_unless_it_is_ignored() {
    let scene = with_pool_elsewhere();
    scene.write("plain/main.tf", &plain_backend("misspelt", "pool"));
    assert_eq!(guards_against(&scene, "old"), ["unread-states"]);

    scene.write("plain/main.tf", &plain_backend(ELSEWHERE, "pool"));
    scene
        .gcs
        .forbid(|request| request.op == "list" && request.object == "pool");
    assert_eq!(guards_against(&scene, "old"), ["shared-resources"]);
    scene
        .gcs
        .forbid(|request| request.op == "list" && request.object.starts_with("pool"));
    assert_eq!(guards_against(&scene, "old"), ["unread-states"]);

    scene.write(
        ".tgorphan.hcl",
        &format!("ignore_states = [\"gs://{ELSEWHERE}/**\"]\n"),
    );
    assert_eq!(guards_against(&scene, "old"), NONE);
}

#[test]
fn a_unit_in_an_unknown_bucket_is_unread_and_a_hosted_one_is_not() {
    let scene = deleted_pool();
    let hosted = "terraform {\ncloud {\norganization = \"acme\"\n}\n}\n";
    scene.write("hosted/terragrunt.hcl", "");
    scene.write("hosted/main.tf", hosted);
    assert_eq!(guards_against(&scene, "old"), NONE);

    let unknown = backend(r#"${run_cmd("echo", "x")}"#, "pool", "");
    scene.write("network/terragrunt.hcl", &unknown);
    assert_eq!(guards_against(&scene, "old"), ["unread-states"]);

    scene
        .gcs
        .put(ELSEWHERE, "pool/default.tfstate", &state(&["other"]));
    scene.write(
        ".tgorphan.hcl",
        &format!("buckets = [\"gs://{ELSEWHERE}\"]\n"),
    );
    assert_eq!(guards_against(&scene, "old"), NONE);
}
