//! The scene that these tests start from.

use crate::support::*;

/// The ID of the pool that the orphan tracks.
pub const POOL_ID: &str = "projects/p/clusters/c/nodePools/pool";

/// `app` is live and has no state. `old` is deleted, and its state tracks one node pool.
pub fn deleted_pool() -> Scene {
    let scene = Scene::new();
    scene.units(&["app", "old"]);
    scene.put(&key("old"), &state(&["pool"]));
    scene.delete(&["old"]);
    scene
}

/// Returns the names of the guards that `show` lists against destroying a unit, each once.
#[track_caller]
pub fn guards_against(scene: &Scene, unit: &str) -> Vec<String> {
    let shown = scene.json(&format!("show --unit {unit}"));
    assert!(shown["obstacle"].is_null(), "{shown}");
    let names = column(&shown["guards"], "guard");
    let mut names: Vec<String> = names.iter().map(|it| it.as_str().unwrap().into()).collect();
    names.dedup();
    names
}

/// The backend block of a plain root.
pub fn plain_backend(bucket: &str, prefix: &str) -> String {
    format!("terraform {{\nbackend \"gcs\" {{\nbucket = {bucket:?}\nprefix = {prefix:?}\n}}\n}}\n")
}
