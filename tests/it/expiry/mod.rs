//! `expire` blocks.

mod destroying;
mod statuses;

use crate::support::*;
use std::time::Duration;

/// Returns a block for the states in the scene's bucket that fit a glob.
fn expire(scene: &Scene, glob: &str, after: &str) -> String {
    format!(
        "expire {{\n  state = {:?}\n  after = {after:?}\n}}\n",
        scene.url(glob)
    )
}

/// Commits settings, and waits until all that was written is a second old. Some stores round their
/// times to seconds.
fn settle(scene: &Scene, settings: &str) {
    scene.write(".tgorphan.hcl", settings);
    scene.commit();
    std::thread::sleep(Duration::from_millis(1100));
}

fn workspace(unit: &str, name: &str) -> String {
    format!("live/{unit}/{name}.tfstate")
}

/// Returns the sorted names of the objects that have expired.
fn expired(scene: &Scene) -> Vec<String> {
    let report = scene.json("plan");
    let findings = items(&report["findings"])
        .iter()
        .filter(|it| it["status"] == "expired");
    findings
        .map(|it| it["address"].as_str().unwrap().replace(&scene.url(""), ""))
        .collect()
}
