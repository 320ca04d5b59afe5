//! What makes `check` pass, fail or find orphans, and the exit code of a mistake.

use crate::support::*;

fn two_units() -> Scene {
    let scene = Scene::new();
    scene.units(&["dev/app", "prod/app"]);
    scene.deployed(&["dev/app", "prod/app"]);
    scene
}

#[test]
fn a_template_only_warns_but_an_unknown_bucket_or_another_backend_is_incomplete() {
    let scene = two_units();
    let template = r#"include { path = "absent.hcl" }"#;
    scene.write("template/terragrunt.hcl", template);
    scene.ok("check").says("template is unresolved");

    let unknown_bucket = backend(r#"${run_cmd("touch", "RAN")}"#, "odd", "");
    scene.write("odd/terragrunt.hcl", &unknown_bucket);
    scene.fails("check", "the bucket of 1 unit is unknown");
    assert!(!scene.repo.join("odd/RAN").exists());

    let s3 = r#"
        remote_state {
          backend = "s3"
          config  = { bucket = "aws", key = "k" }
        }
    "#;
    scene.write("odd/terragrunt.hcl", s3);
    scene.fails("check", "no usable AWS credentials");
    for glob in ["s3://aws/**", "s3://**", "s3://*"] {
        scene.write(".tgorphan.hcl", &format!("ignore_states = [{glob:?}]"));
        scene.ok("check");
    }
}

#[test]
fn base_and_fail_on_choose_what_counts() {
    let scene = two_units();
    scene.units(&["empty"]);
    scene.emptied(&["empty"]);
    scene.delete(&["dev"]);
    scene.git("switch -q -c feature");
    scene
        .ok("check --base main")
        .says("orphans nothing (1 older orphan)");

    scene.remove_folder("empty");
    scene.run("check --base main").exits(2);
    scene.commit();
    scene.run("check --base main").exits(2);
    scene.ok("check --base main --fail-on resources");

    scene.write("root.hcl", &root_config("v2/${path_relative_to_include()}"));
    scene.run("check --base main --fail-on resources").exits(2);
    scene.fails("check --base absent", "fetch-depth: 0");
}

#[test]
fn a_tree_with_no_units_exits_1() {
    Scene::new().fails("plan", "no Terragrunt units");
}

/// A usage error must not exit 2, which says that there are orphans.
#[test]
fn usage_errors_exit_1() {
    let scene = two_units();
    scene.fails("check --no-such-flag", "unexpected argument");
    scene.fails("destroy", "required arguments were not provided");
}

#[test]
fn a_guard_that_cannot_be_lifted_is_no_value_for_allow() {
    let scene = two_units();
    scene.delete(&["dev"]);
    let forget = "forget --unit dev/app --dry-run";
    scene.ok(&format!("{forget} --allow in-use"));

    let guards = [
        "unconfirmed",
        "locked",
        "changed",
        "not-orphan",
        "occupied",
        "plan-mismatch",
        "deletion-protection",
        "state-bucket",
    ];
    for guard in guards {
        let message = format!("invalid value '{guard}' for '--allow");
        scene.fails(&format!("{forget} --allow {guard}"), &message);
    }
}
