//! The blocks of `.tgorphan.hcl`, and a remote to merge them into. `more` is further lines of a
//! block.

use super::scene::Scene;

pub fn moved(from: &str, to: &str, more: &str) -> String {
    format!("moved {{\n  from = {from:?}\n  to   = {to:?}\n  {more}\n}}\n")
}

pub fn forgotten(from: &str, more: &str) -> String {
    format!("removed {{\n  from    = {from:?}\n  destroy = false\n  {more}\n}}\n")
}

pub fn destroyed(from: &str, more: &str) -> String {
    forgotten(from, more).replace("destroy = false", "destroy = true")
}

/// Pushes `main` to a new bare remote, and starts the branch `change`.
pub fn publish(scene: &Scene) {
    scene.git("init -q --bare -b main ../origin.git");
    scene.git("remote add origin ../origin.git");
    scene.git("push -q origin main");
    scene.git("remote set-head origin main");
    scene.git("switch -q -c change");
}
