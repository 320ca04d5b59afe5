//! The snippets for GitLab, Atlantis and pre-commit. The tests of `preflight` run Terragrunt's.

use super::forge::{Forge, TOKEN};
use super::yaml::{read_yaml, text};
use super::*;

/// Runs a job's lines in one shell that stops at the first failure, as GitLab does.
fn run_gitlab_job(scene: &Scene, forge: &Forge, name: &str) -> Ran {
    let pipeline = read_yaml("docs/workflows/snippets/gitlab-ci.yml");
    let job = &pipeline[name];
    let before = items(&pipeline[text(&job["extends"])]["before_script"]);
    let lines: Vec<&str> = before
        .iter()
        .chain(items(&job["script"]))
        .map(text)
        .collect();
    let mut command = scene.command("sh", "-ec");
    command.arg(lines.join("\n")).envs([
        ("CI_API_V4_URL", format!("{}/api/v4", forge.url).as_str()),
        ("CI_MERGE_REQUEST_PROJECT_ID", "3"),
        ("CI_MERGE_REQUEST_IID", "7"),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
        ("CI_COMMIT_BRANCH", "main"),
        ("CI_COMMIT_SHA", "abc1234"),
        ("CI_JOB_URL", &forge.url),
    ]);
    Ran::of(&mut command)
}

#[test]
#[ignore = "needs curl and jq"]
fn on_gitlab_one_comment_follows_the_merge_request() {
    let (mut scene, forge) = (undeclared_rename(), Forge::start());
    forge.add_discussion("<!-- tgorphan -->");
    let check = |scene: &Scene| run_gitlab_job(scene, &forge, "orphaned-state");
    check(&scene).exits(2).says("could not be written");

    scene.set("TGORPHAN_COMMENT_TOKEN", TOKEN);
    check(&scene).exits(2);
    assert!(forge.own_comment().contains("The check failed at abc1234"));
    declare(&scene);
    check(&scene).exits(0);
    let passing = forge.own_comment();
    assert!(passing.contains("The check passed"), "{passing}");
    assert!(passing.contains("google_container_node_pool"), "{passing}");

    scene.write(".tgorphan.hcl", "moved {");
    check(&scene).exits(1);
    assert!(forge.own_comment().contains("could not check this change"));
}

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn on_gitlab_the_state_is_moved_before_terragrunt_runs() {
    let forge = Forge::start();
    assert_deploys_a_rename(|scene| run_gitlab_job(scene, &forge, "deploy"));
}

#[test]
fn the_hooks_of_atlantis_and_pre_commit_fail_until_a_rename_is_declared() {
    let atlantis = read_yaml("docs/workflows/snippets/atlantis.yml");
    let pre_commit = read_yaml("docs/workflows/snippets/pre-commit.yml");
    let scripts = [
        text(&atlantis["repos"][0]["pre_workflow_hooks"][0]["run"]),
        text(&pre_commit["repos"][0]["hooks"][0]["entry"]),
    ];
    let mut scene = undeclared_rename();
    scene.set("BASE_BRANCH_NAME", "main");
    let run = |script: &str| Ran::of(scene.command("sh", "-c").arg(script)).code;
    assert_eq!(scripts.map(run), [Some(2); 2]);
    declare(&scene);
    assert_eq!(scripts.map(run), [Some(0); 2]);
}
