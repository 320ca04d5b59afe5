//! A bucket may hold far more logs and archives than states.

use super::*;

/// Has a live unit, an orphan, and someone else's state that tracks the orphan's resource.
fn shared_bucket() -> Scene {
    let scene = Scene::new();
    scene.units(&["dns", "db"]);
    scene.deployed(&["dns", "db"]);
    scene.delete(&["db"]);
    scene.put("theirs/default.tfstate", &state(&["db"]));
    scene
}

#[test]
fn gcs_is_asked_to_leave_out_what_is_no_state_and_no_state_is_missed() {
    let scene = shared_bucket();
    scene.put("a/default.tfstate", &state(&["a"]));
    scene.lock("db", LOCK);
    for n in 0..20_000 {
        scene.put(&format!("archive/{n}.json"), "{}");
    }

    let report = scene.json("plan");
    assert_eq!(requested(&scene, "list").len(), 7);
    assert_eq!(report["summary"]["foreign"], 2);
    assert_eq!(column(&report["findings"], "unit"), ["db"]);
    let guards = column(&scene.json("show --unit db")["guards"], "guard");
    assert_eq!(guards, ["locked", "shared-resources"]);
}

#[test]
fn only_the_trees_own_part_of_a_bucket_in_shared_buckets_is_listed() {
    let scene = shared_bucket();
    let setting = format!("shared_buckets = [\"gs://{BUCKET}\"]");
    scene.write(".tgorphan.hcl", &setting);

    let report = scene.json("plan");
    assert_eq!(requested(&scene, "list"), ["live/"]);
    assert_eq!(report["complete"], true);
    assert_eq!(report["summary"]["foreign"], 0);
    assert_eq!(column(&report["findings"], "unit"), ["db"]);
}

#[test]
fn a_filter_that_finds_nothing_is_not_believed() {
    for (folder, misreads_globs, listings) in
        [("archive", true, 10), ("zoo", true, 9), ("zoo", false, 7)]
    {
        let scene = shared_bucket();
        for n in 0..7_000 {
            scene.put(&format!("{folder}/{n}.json"), "{}");
        }
        scene.gcs.server().store.misreads_globs = misreads_globs;
        assert_eq!(scene.findings("status"), ["db deleted"]);
        assert_eq!(requested(&scene, "list").len(), listings, "{folder}");
    }
}

#[test]
fn a_large_tree_is_listed_in_ranges_that_leave_out_no_name() {
    let scene = Scene::new();
    let live = Vec::from_iter((0..1_700).map(|n| format!("unit{n:04}")));
    // They sort before the first range's states, around the first border, and after all.
    let gone = ["a", "unit0799z", "unit0800-b", "unit0800z", "z"];
    scene.units(&live);
    scene.units(&gone);
    scene.deployed(&gone);
    scene.delete(&gone);
    for unit in &live {
        scene.put(&key(unit), &state(&[]));
    }
    for n in 0..7_000 {
        scene.put(&format!("live/unit0800/logs/{n}.json"), "{}");
    }

    let report = scene.json("plan");
    assert_eq!(column(&report["findings"], "unit"), gone);
    assert_eq!(report["summary"]["owned"], 1_700);
    // The second range is crowded, and takes six pages and a filtered one.
    assert_eq!(requested(&scene, "list").len(), 1 + 7 + 1);
}
