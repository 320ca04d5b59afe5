//! The hook that stops a renamed unit from starting from nothing.

mod cost;
mod in_terragrunt;
mod verdicts;

use crate::support::*;

const UNMOVED: [&str; 1] = ["unmoved"];

/// A scene in which `dns` and `db` are deployed.
fn deployed() -> Scene {
    let scene = Scene::new();
    scene.units(&["dns", "db"]);
    scene.deployed(&["dns", "db"]);
    scene
}

/// A scene in which `dns` has been renamed to `zones`, and its state has not been moved.
fn renamed() -> Scene {
    let scene = deployed();
    scene.rename("dns", "zones");
    scene
}

#[track_caller]
fn passes(scene: &Scene, unit: &str) -> Ran {
    scene.ok(&format!("preflight --working-dir '{unit}'"))
}

#[track_caller]
fn refuses(scene: &Scene, unit: &str) -> Ran {
    scene.refused(&UNMOVED, &format!("preflight --working-dir '{unit}'"))
}
