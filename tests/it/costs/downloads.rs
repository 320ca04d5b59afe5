//! A state may be hundreds of megabytes.

use super::*;

#[test]
fn show_downloads_its_state_once() {
    let scene = Scene::new();
    scene.write(".tgorphan.hcl", "keep = [\"*\"]");
    scene.units(&["dns", "shop/db"]);
    scene.deployed(&["dns", "shop/db"]);
    scene.delete(&["shop"]);

    let address = scene.url(&key("shop/db"));
    for (name, unit) in [("db", "shop/db"), (&address, "shop/db"), ("dns", "dns")] {
        scene.gcs.heal();
        let shown = scene.json(&format!("show --unit {name}"));
        assert_eq!(items(&shown["states"][0]["resources"]).len(), 1);
        let mut reads = requested(&scene, "read");
        reads.retain(|object| *object == key(unit));
        assert_eq!(reads.len(), 1, "{name}");
    }
}
