//! What large trees, large states and crowded buckets cost a scan.

use crate::measure::{cpu_seconds, median_seconds, megabytes, seconds, seconds_beside_shell};
use crate::results::Results;
use crate::support::{Scene, key, state_of};
use crate::trees::{FIRST_ORPHAN, tree, tree_with_modules, tree_with_shared_yaml};
use serde_json::json;
use std::time::{Duration, Instant};

/// The arguments of a shell that only finds and reads the files, which no scan can do without.
const FIND_AND_CAT: &str = r#"-c "find . -name .git -prune -o -name '*.hcl' -exec cat {} +""#;

fn units(results: &mut Results, small: &Scene, large: &Scene) {
    let few = seconds(small, "units");
    let (many, floor) = seconds_beside_shell(large, "units", FIND_AND_CAT);
    println!(
        "units takes {few:.3} s on 990 and {many:.3} s on 9,900; find and cat take {floor:.3} s"
    );

    if which::which("terragrunt").is_ok() {
        let mut render = small.command("terragrunt", "render --all --json --non-interactive");
        let peer = median_seconds(1, &mut render);
        let what = format!("times as fast as terragrunt render --all, which takes {peer:.1} s");
        results.add(&what, peer / few, 100.0..);
    }
    results.add("units against find and cat", many / floor, ..2.0);
    results.add("units on ten times the units", many / few, ..12.0);
}

fn plan(results: &mut Results, small: &Scene, large: &Scene) {
    assert_eq!(large.findings("status").len(), 100);
    let growth = seconds(large, "plan") / seconds(small, "plan");
    results.add("plan on ten times the units and states", growth, ..12.0);

    large.gcs.server().latency = Duration::from_millis(30);
    let (time, floor) = seconds_beside_shell(large, "plan", FIND_AND_CAT);
    let what = format!("plan at 30 ms a request against find and cat; it takes {time:.2} s");
    results.add(&what, time / floor, ..4.0);
    results.add("MB for that plan", megabytes(large, "plan"), ..200.0);
}

pub fn large_trees(results: &mut Results) {
    let small = tree(1_000);
    let large = tree(10_000);
    units(results, &small, &large);
    plan(results, &small, &large);
}

/// Measures `show`, which runs the guards' pass as a destroy does.
pub fn guards(results: &mut Results) {
    let show = format!("show --unit {FIRST_ORPHAN}");
    let measure = |count: usize| {
        let scene = tree_with_modules(count);
        let started = Instant::now();
        let peak = megabytes(&scene, &show);
        (started.elapsed().as_secs_f64(), peak)
    };
    let (few, _) = measure(1_000);
    let (many, peak) = measure(10_000);
    println!("show takes {few:.1} s on 1,000 states and {many:.1} s on 10,000");
    results.add(
        "the guards' pass on ten times the states",
        many / few,
        ..12.0,
    );
    results.add("MB for the guards' pass over 10,000 states", peak, ..200.0);
}

pub fn large_state(results: &mut Results) {
    let resource = |n: usize| {
        let attributes = json!({"id": format!("bucket/object-{n}"), "content": "x".repeat(1_900)});
        ("google_storage_bucket_object", attributes)
    };
    let resources: Vec<_> = (0..100_000).map(resource).collect();
    let text = state_of(&resources);
    drop(resources);
    let scene = tree(100);
    scene.put(&key(FIRST_ORPHAN), &text);
    assert_eq!(
        scene.findings("content"),
        [format!("{FIRST_ORPHAN} resources")]
    );

    let size = text.len() / 1_000_000;
    let what = format!("MB to judge a state of {size} MB with 100,000 resources");
    results.add(&what, megabytes(&scene, "plan"), ..100.0);
}

/// The YAML file has an entry for each unit, so both it and its readers grow tenfold.
pub fn shared_yaml(results: &mut Results) {
    let [few, many] = [100, 1_000].map(|count| cpu_seconds(&tree_with_shared_yaml(count), "units"));
    results.add(
        "units, ten times as many that share a YAML file",
        many / few,
        ..12.0,
    );
}

pub fn crowded_bucket(results: &mut Results) {
    let [few, many] = [20_000, 200_000].map(|count| {
        let scene = tree(100);
        for n in 0..count {
            scene.put(&format!("logs/{}/{n}.json", n / 1_000), "{}");
        }
        scene.ok("plan");
        let requests = scene.gcs.requests();
        requests
            .iter()
            .filter(|request| request.op == "list")
            .count() as f64
    });
    let what = format!("listings with ten times the foreign objects; 200,000 take {many}");
    results.add(&what, many / few, ..2.0);
}
