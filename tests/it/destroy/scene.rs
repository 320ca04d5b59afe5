//! The scene that these tests start from.

use crate::support::Scene;

/// A scene with engines, and with a live unit that keeps the tree from becoming empty.
pub fn scene() -> Scene {
    let scene = Scene::new().with_engines();
    scene.units(&["dns"]);
    scene
}
