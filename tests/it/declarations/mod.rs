//! The `moved`, `removed` and `acknowledged` blocks, and `declare`, which writes them.

mod declare;
mod environments;
mod meaning;
mod merges;
mod tidy;

use crate::support::*;
use std::fs;

const FILE: &str = ".tgorphan.hcl";

fn moved(from: &str, to: &str) -> String {
    format!("moved {{\n  from = {from:?}\n  to   = {to:?}\n}}\n")
}

fn removed(from: &str, destroy: bool) -> String {
    format!("removed {{\n  from    = {from:?}\n  destroy = {destroy}\n}}\n")
}

fn acknowledged(state: &str, until: &str) -> String {
    format!(
        "acknowledged {{\n  state  = \"gs://{BUCKET}/{state}\"\n  reason = \"known\"\n  until  = {until:?}\n}}\n"
    )
}

/// Adds one more attribute to a block.
fn with(block: &str, attribute: &str) -> String {
    block.replace("\n}", &format!("\n  {attribute}\n}}"))
}

/// Has these units deployed from `main`, and the branch `change` checked out.
fn pull_request(units: &[&str]) -> Scene {
    let scene = Scene::new();
    scene.units(units);
    scene.deployed(units);
    scene.git("switch -q -c change");
    scene
}

/// Commits a file with just these blocks.
fn commit_blocks(scene: &Scene, blocks: &[String]) {
    scene.write(FILE, &blocks.join("\n"));
    scene.commit();
}

/// Squashes `change` onto `main`, and starts a new branch of that name.
fn merge(scene: &Scene) {
    scene.commit();
    scene.git("switch -q main");
    scene.git("merge -q --squash change");
    scene.commit();
    scene.git("switch -q -C change");
}

fn text_of(scene: &Scene, file: &str) -> String {
    fs::read_to_string(scene.repo.join(file)).unwrap_or_default()
}
