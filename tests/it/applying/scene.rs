//! A pull request against a bare remote.

pub use crate::support::blocks::*;
use crate::support::*;
use serde_json::Value;

pub const APPLY: &str = "apply --auto-approve";
pub const REVIEW: &str = "check --base origin/main";

/// These units are deployed from the remote's `main`, and a branch is checked out for the change.
pub fn pull_request(units: &[&str]) -> Scene {
    let scene = Scene::new();
    scene.units(units);
    scene.deployed(units);
    publish(&scene);
    scene
}

/// Commits these blocks as all that the settings hold.
pub fn declare(scene: &Scene, blocks: &[String]) {
    scene.write(".tgorphan.hcl", &blocks.concat());
    scene.commit();
}

/// Squashes the branch into the remote's `main`, and stays on `main`.
pub fn merge(scene: &Scene) {
    scene.git("switch -q main");
    scene.git("merge -q --squash change");
    scene.commit();
    scene.git("push -q origin main");
    scene.git("branch -q -D change");
}

/// Checks out the detached merge of the branch into `main`, as GitHub does for a pull request.
pub fn check_out_trial_merge(scene: &Scene) {
    scene.git("switch -q --detach origin/main");
    scene.git("merge -q --no-ff -m trial change");
}

/// Gives one line for each block of a report: its action, its outcome and the guards that refuse it.
pub fn outcomes(report: &Value) -> Vec<String> {
    let line = |block: &Value| {
        let mut words = vec![block["action"].clone(), block["outcome"].clone()];
        words.extend(column(&block["refused"], "guard"));
        words.dedup();
        Vec::from_iter(words.iter().map(|word| word.as_str().unwrap())).join(" ")
    };
    items(&report["blocks"]).iter().map(line).collect()
}

/// Runs a command for its JSON, asserts its exit code, and returns the [`outcomes`].
#[track_caller]
pub fn outcomes_of(scene: &Scene, command: &str, code: i32) -> Vec<String> {
    outcomes(
        &scene
            .run(&format!("{command} --format json"))
            .exits(code)
            .json(),
    )
}

/// Asserts that just these units have an object in the bucket.
#[track_caller]
pub fn assert_states(scene: &Scene, units: &[&str]) {
    assert_eq!(
        scene.names(),
        Vec::from_iter(units.iter().map(|unit| key(unit)))
    );
}
