//! Addresses that vary with a variable, or with the name of the checkout's folder.

use super::scene::*;
use crate::support::*;

fn deployed_under(scene: &Scene, prefixes: &[&str]) {
    for prefix in prefixes {
        scene.put(&format!("{prefix}/default.tfstate"), &state(&[prefix]));
    }
}

#[test]
fn a_value_that_no_environment_block_lists_is_unclaimed() {
    let scene = without_engine();
    scene.write("root.hcl", &staged_root());
    let settings = r#"environment "prod" { env = { STAGE = "prod" } }"#;
    scene.write(".tgorphan.hcl", settings);
    scene.units(&["web", "queue"]);
    scene.delete(&["queue"]);
    deployed_under(&scene, &["demo/web", "prod/web", "prod/queue"]);
    // No unit would have this with any value, so it is someone else's.
    deployed_under(&scene, &["finance/payroll"]);

    let expected = ["demo/web unclaimed review", "prod/queue deleted destroy"];
    assert_eq!(scene.findings("status action"), expected);
}

#[test]
fn the_checkouts_name_is_a_variable_even_in_one_segment_with_the_path() {
    let mut scene = without_engine();
    let prefix = "${basename(get_repo_root())}-${path_relative_to_include()}";
    scene.write("root.hcl", &root_config(prefix));
    scene.units(&["web", "queue", "old-web"]);
    scene.delete(&["queue", "old-web"]);
    // `repo-old-web` is also what `web` would have in a checkout named `repo-old`.
    deployed_under(&scene, &["repo-web", "repo-queue", "repo-old-web"]);
    let expected = ["repo-old-web deleted destroy", "repo-queue deleted destroy"];
    assert_eq!(scene.findings("status action"), expected);

    let renamed = scene.repo.with_file_name("workspace");
    std::fs::rename(&scene.repo, &renamed).unwrap();
    scene.repo = renamed;
    let expected = [
        "repo-old-web other-environment",
        "repo-queue deleted",
        "repo-web other-environment",
    ];
    assert_eq!(scene.findings("status"), expected);
}
