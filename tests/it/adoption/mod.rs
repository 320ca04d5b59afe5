//! The workflows, the actions and the snippets that the manual offers.
//!
//! Their steps are read from the files themselves, and run against stand-ins on loopback.
#![cfg(unix)]

mod examples;
mod forge;
mod github;
mod install;
mod runner;
mod snippets;
mod tasks;
mod yaml;

use crate::support::*;

/// Gives a scene a bare remote that has `main`, and starts the branch `change`.
fn open_pull_request(scene: &mut Scene) {
    scene.put_binary_on_path();
    blocks::publish(scene);
}

/// A pull request that renames the deployed unit `dns` to `zones`, and does not declare that.
fn undeclared_rename() -> Scene {
    let mut scene = Scene::new();
    scene.units(&["my app", "dns"]);
    scene.deployed(&["dns"]);
    open_pull_request(&mut scene);
    scene.rename("dns", "zones");
    scene
}

fn declare(scene: &Scene) {
    scene.ok("declare --base origin/main");
    scene.commit();
}

/// Runs a job after the merge of a declared rename, and asserts that Terragrunt found the state in
/// its new place. Otherwise it would have made the resource again.
fn assert_deploys_a_rename(run_job: impl Fn(&Scene) -> Ran) {
    let mut scene = Scene::new().with_engines();
    let made = scene.scratch.path().join("made");
    let provisioner = format!(
        "provisioner \"local-exec\" {{\n command = \"echo once >>'{}'\"\n}}",
        made.display()
    );
    scene.deploy("dns", &engines::data("zone", &provisioner), "");
    open_pull_request(&mut scene);
    scene.rename("dns", "zones");
    declare(&scene);
    scene.git("push -q origin change:main");
    scene.git("switch -q --detach origin/main");

    run_job(&scene).exits(0).says("Apply complete!");
    assert_eq!(scene.names(), [key("zones")]);
    assert_eq!(std::fs::read_to_string(made).unwrap(), "once\n");
}
