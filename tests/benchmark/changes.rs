//! What it costs to change many states, or to choose among many instances.

use crate::measure::Cost;
use crate::results::Results;
use crate::support::engines::file;
use crate::support::{BINARY, NONE, Scene, copy_folder, key};
use serde_json::{Value, json};
use std::time::Duration;

const BUILT_IN_PROVIDER: &str = r#"provider["terraform.io/builtin/terraform"]"#;

const LATENCY: Duration = Duration::from_millis(30);

fn old_units(scene: &Scene, count: usize) -> Vec<String> {
    let units = Vec::from_iter((0..count).map(|n| format!("old/unit{n}")));
    scene.units(&["dns"]);
    scene.units(&units);
    units
}

/// Returns how many requests a change makes for each round trip that it waits for.
fn requests_at_once(scene: &Scene, arguments: &str) -> f64 {
    scene.gcs.server().latency = LATENCY;
    let cost = Cost::of(
        &mut scene.command(BINARY, &format!("{arguments} --auto-approve")),
        0,
    );
    let round_trips = (cost.wall - cost.cpu).max(0.0) / LATENCY.as_secs_f64();
    scene.gcs.requests().len() as f64 / round_trips.max(1.0)
}

pub fn bulk(results: &mut Results) {
    let scene = Scene::new();
    scene.deployed(&old_units(&scene, 300));
    scene.rename("old", "new");
    let at_once = requests_at_once(&scene, "move --unit old/**");
    results.add(
        "requests for each wait, in a move of 300 units",
        at_once,
        12.0..,
    );

    let scene = Scene::new();
    scene.emptied(&old_units(&scene, 1_000));
    scene.delete(&["old"]);
    let at_once = requests_at_once(&scene, "prune");
    results.add(
        "requests for each wait, in a prune of 1,000",
        at_once,
        12.0..,
    );
}

/// Each `record` depends on the `vm` of its own index.
fn fleet(size: usize) -> String {
    let resource = |name: &str, instance: fn(usize) -> Value| {
        let instances = Vec::from_iter((0..size).map(instance));
        json!({"mode": "managed", "type": "terraform_data", "name": name,
               "provider": BUILT_IN_PROVIDER, "instances": instances})
    };
    let vms = resource(
        "vm",
        |n| json!({"index_key": n, "attributes": {"id": format!("fleet-vm-{n}")}}),
    );
    let records = resource("record", |n| {
        let attributes = json!({"id": format!("fleet-record-{n}"), "vm": format!("fleet-vm-{n}")});
        json!({"index_key": n, "attributes": attributes, "dependencies": ["terraform_data.vm"]})
    });
    json!({"version": 4, "serial": 1, "lineage": "fleet", "resources": [vms, records]}).to_string()
}

/// The `live` guard refuses each run before an engine starts, so all the work is our own.
pub fn one_instance_of_many(results: &mut Results) {
    type MakeState = fn(usize) -> String;
    let cases: [(&str, MakeState, &str); 2] = [
        ("instances", fleet, "terraform_data.vm[1]"),
        (
            "instances of a module",
            fleet_of_modules,
            "module.m[1].terraform_data.vm",
        ),
    ];
    for (what, state, only) in cases {
        let [few, many] = [1_000, 10_000].map(|size| {
            let scene = Scene::new();
            scene.units(&["fleet"]);
            scene.put(&key("fleet"), &state(size));
            let arguments = format!("destroy --unit fleet --only {only} --auto-approve");
            Cost::of(&mut scene.command(BINARY, &arguments), 3).cpu
        });
        let what = format!("destroy --only among ten times the {what}");
        results.add(&what, many / few, ..12.0);
    }
}

/// Returns a state with many instances of a module, each with a machine and a record of it.
fn fleet_of_modules(size: usize) -> String {
    let resource = |n: usize, name: &str, dependencies: &[&str]| {
        let instance =
            json!({"attributes": {"id": format!("{name}-{n}")}, "dependencies": dependencies});
        json!({"module": format!("module.m[{n}]"), "mode": "managed", "type": "terraform_data",
               "name": name, "provider": BUILT_IN_PROVIDER, "instances": [instance]})
    };
    let module = |n: usize| {
        [
            resource(n, "vm", &[]),
            resource(n, "record", &["module.m.terraform_data.vm"]),
        ]
    };
    let resources = Vec::from_iter((0..size).flat_map(module));
    json!({"version": 4, "serial": 1, "lineage": "fleet", "resources": resources}).to_string()
}

pub fn destroy(results: &mut Results) {
    if std::env::var_os("TGORPHAN_TEST_PROVIDERS").is_none() {
        return println!("Left out: destroy, which needs TGORPHAN_TEST_PROVIDERS.");
    }
    let mut scene = Scene::new().with_engines();
    // OpenTofu can crash if `run --all` has several units fill that cache at once.
    scene.set("TG_NO_AUTO_PROVIDER_CACHE_DIR", "true");
    scene.units(&["dns"]);
    for n in 0..10 {
        scene.deploy(&format!("old/unit{n}"), &file(&format!("f{n}"), ""), "");
    }
    let states = scene.everything();
    let saved = scene.scratch.path().join("saved");
    copy_folder(&scene.cloud(), &saved);
    scene.clone_with("");
    let cost_of = |scene: &Scene, program: &str, arguments: &str| {
        scene.put_all(&states);
        copy_folder(&saved, &scene.cloud());
        let cost = Cost::of(&mut scene.command(program, arguments), 0);
        assert_eq!(scene.files(), NONE);
        cost
    };

    let peer = cost_of(&scene, "terragrunt", "run --all --working-dir old destroy");
    scene.git("remote remove origin");
    scene.delete(&["old"]);
    let ours = cost_of(
        &scene,
        BINARY,
        "destroy --orphans --auto-approve --parallelism 4",
    );
    let what = "destroy of 10 units against terragrunt run --all";
    results.add(&format!("{what}, in CPU"), ours.cpu / peer.cpu, ..2.0);
    results.add(&format!("{what}, in wait"), ours.wall / peer.wall, ..2.0);
}
