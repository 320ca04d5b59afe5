//! The workflows for GitHub, and the action that checks.

use super::forge::{Forge, TOKEN};
use super::runner::Runner;
use super::*;
use serde_json::json;

fn check(scene: &Scene, forge: &Forge) -> Ran {
    Runner::new(scene, forge).run_job("pull-request.yml", "check")
}

#[test]
fn with_its_first_inputs_the_action_annotates_writes_the_summary_and_fails() {
    let (scene, forge) = (undeclared_rename(), Forge::start());
    let with = json!({
        "working-directory": ".",
        "base": "HEAD~1",
        "fail-on": "orphans",
        "allow-incomplete": "true",
    });
    let step = json!({"uses": "OWNER/tgorphan/.github/actions/check@COMMIT", "with": with});
    let mut runner = Runner::new(&scene, &forge);
    let ran = runner.run_steps(&json!([step])).exits(2);
    ran.says("::error ").says("title=Orphaned state of dns::");
    assert!(runner.summary().contains("zones"), "{}", runner.summary());
    assert_eq!(runner.context["outputs.exit-code"], "2");
    Runner::new(&scene, &forge)
        .run_job("nightly.yml", "audit")
        .exits(2);
}

#[test]
#[ignore = "needs curl and jq"]
fn one_comment_follows_the_pull_request_and_nobody_elses_is_taken_for_it() {
    let (scene, first_forge) = (undeclared_rename(), Forge::start());
    check(&scene, &first_forge).exits(2);
    let failing = first_forge.own_comment();
    assert!(failing.contains("The check failed at abc1234"), "{failing}");
    assert!(failing.contains("zones"), "{failing}");

    let forge = Forge::start();
    forge.add_discussion(&failing);
    check(&scene, &forge).exits(2);
    declare(&scene);
    check(&scene, &forge).exits(0);
    let passing = forge.own_comment();
    assert!(passing.contains("The check passed"), "{passing}");
    assert!(passing.contains("google_container_node_pool"), "{passing}");

    scene.write(".tgorphan.hcl", "moved {");
    check(&scene, &forge).exits(1);
    assert!(forge.own_comment().contains("could not check this change"));
    let mut requests = scene.gcs.requests().into_iter();
    assert!(!requests.any(|request| request.changes_something()));
}

#[test]
#[ignore = "needs curl and jq"]
fn a_comment_that_is_refused_leaves_the_verdict_as_it_is() {
    let (scene, forge) = (undeclared_rename(), Forge::start());
    declare(&scene);
    let mut runner = Runner::new(&scene, &forge);
    runner.context.insert("github.token".into(), "other".into());
    let ran = runner.run_job("pull-request.yml", "check").exits(0);
    ran.says("::warning::The comment could not be written.");
}

#[test]
#[ignore = "needs curl and jq"]
fn names_stay_text_and_the_tree_cannot_read_the_token() {
    let mut scene = Scene::new();
    let name = "a\"$(touch made)`touch made`";
    scene.units(&["app", name]);
    scene.deployed(&[name]);
    open_pull_request(&mut scene);
    scene.delete(&[name]);
    let by_token = r#"x${get_env("COMMENT_TOKEN", "")}"#;
    scene.write("other/terragrunt.hcl", &backend(by_token, "other", ""));
    let base = "a$(touch${IFS}made)";
    scene.git(&format!("push -q origin 'main:{base}'"));

    let forge = Forge::start();
    let mut runner = Runner::new(&scene, &forge);
    runner.context.insert("github.base_ref".into(), base.into());
    let ran = runner.run_job("pull-request.yml", "check");
    ran.exits(1).says("cannot list gs://x:");
    let comment = forge.own_comment();
    assert!(comment.contains("touch made"), "{comment}");
    assert!(!comment.contains(TOKEN), "{comment}");
    assert!(!scene.repo.join("made").exists());
}

#[test]
fn a_forks_pull_request_is_checked_with_git_alone() {
    let (scene, forge) = (undeclared_rename(), Forge::start());
    let run = || Runner::new(&scene, &forge).run_job("pull-request.yml", "fork");
    run().exits(2);
    declare(&scene);
    run().exits(0);
    assert!(scene.gcs.requests().is_empty());
}

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn after_the_merge_the_state_is_moved_before_terragrunt_runs() {
    let forge = Forge::start();
    assert_deploys_a_rename(|scene| Runner::new(scene, &forge).run_job("deploy.yml", "deploy"));
}
