//! The scenes that several snapshots share. Each is frozen, so its commit IDs never change.

use crate::support::*;
use serde_json::json;

/// A state with an output and no resource.
fn outputs_only() -> String {
    let outputs = json!({"url": {"value": "s3cr3t", "type": "string"}});
    json!({"version": 4, "serial": 1, "lineage": "l", "outputs": outputs, "resources": []})
        .to_string()
}

/// `app` is live and `db` is deleted. Each has a state with one resource.
pub fn deleted_db() -> Scene {
    let mut scene = Scene::new().frozen();
    scene.units(&["app", "db"]);
    scene.deployed(&["app", "db"]);
    scene.delete(&["db"]);
    scene.set("TG_TF_PATH", "no-such-engine");
    scene
}

/// A complete scan with every action, every content, and every status but `uncertain`.
pub fn every_finding() -> Scene {
    let scene = Scene::new().frozen();
    scene.units(&["app"]);
    scene.deployed(&["app"]);
    add_deleted_units(&scene);
    add_renamed_units(&scene);
    add_states_that_are_not_orphans(&scene);

    scene.deployed(&["stray"]);
    scene.put(&lock_key("only-a-lock"), LOCK);

    scene.units(&["uncommitted"]);
    scene.deployed(&["uncommitted"]);
    scene.git("rm -q -r uncommitted");
    scene
}

fn add_deleted_units(scene: &Scene) {
    let units = [
        "gone/db",
        "gone/big",
        "gone/empty",
        "gone/outputs",
        "gone/sealed",
        "gone/garbled",
    ];
    scene.units(&units);
    scene.deployed(&["gone/db"]);
    scene.put("live/gone/db/blue.tfstate", &state(&["blue-1", "blue-2"]));
    scene.put("live/gone/db/blue.tflock", LOCK);
    let kinds = ["disk", "disk", "disk", "vm", "vm", "ip", "route", "rule"];
    let resources: Vec<_> = kinds
        .into_iter()
        .enumerate()
        .map(|(index, kind)| (kind, json!({"id": format!("big-{index}")})))
        .collect();
    scene.put(&key("gone/big"), &state_of(&resources));
    scene.put(&key("gone/empty"), &state(&[]));
    scene.put(&key("gone/outputs"), &outputs_only());
    scene.put(&key("gone/sealed"), &encrypted_state());
    scene.put(&key("gone/garbled"), "not a state");
    scene.delete(&["gone"]);
}

fn add_renamed_units(scene: &Scene) {
    // Each unit's name, the pools in its old state, and those in its successor's.
    let renames: [(&str, &[&str], &[&str]); 3] = [
        ("copied", &["c1"], &["c1"]),
        ("replaced", &["r1"], &["r2"]),
        ("half", &["h1", "h2"], &["h1"]),
    ];
    for (name, old_pools, new_pools) in renames {
        let successor = format!("{name}-v2");
        scene.units(&[name]);
        scene.put(&key(name), &state(old_pools));
        scene.put(&key(&successor), &state(new_pools));
        scene.rename(name, &successor);
    }

    scene.units(&["my cache"]);
    scene.deployed(&["my cache"]);
    scene.rename("my cache", "redis");

    scene.write("rekeyed/terragrunt.hcl", &root_config("live/first-key"));
    scene.commit();
    scene.deployed(&["first-key"]);
    scene.write("rekeyed/terragrunt.hcl", &root_config("live/second-key"));
    scene.commit();
}

fn add_states_that_are_not_orphans(scene: &Scene) {
    let staged = root_config("live/staged/${get_env(\"STAGE\", \"dev\")}");
    scene.write("staged/terragrunt.hcl", &staged);
    scene.deployed(&["staged/prod"]);

    let settings = "ignore_states = [\"gs://acme-state/live/legacy/**\"]\n";
    scene.write(".tgorphan.hcl", settings);
    scene.deployed(&["legacy/a"]);
    scene.put("other-team/default.tfstate", &state(&["theirs"]));
    scene.commit();

    scene.git("switch -q -c feature");
    scene.units(&["trial"]);
    scene.deployed(&["trial"]);
    scene.git("switch -q main");
}
