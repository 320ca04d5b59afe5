//! Speed and memory, as ratios within one run: `cargo bench`, or `cargo bench -- guards` for one part.
//!
//! docs/performance.md has the method and the figures.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod measure;
#[allow(dead_code, unused_imports)]
#[path = "../it/support/mod.rs"]
mod support;
mod trees;

use measure::{RUNS, median_seconds, megabytes, seconds};
use serde_json::json;
use std::fmt::Debug;
use std::ops::RangeBounds;
use std::time::{Duration, Instant};
use support::{Scene, key, state_of};
use trees::{Churn, FIRST_ORPHAN, add_commits, tree, tree_with_modules};

/// The arguments of a shell that only finds and reads the files, which no scan can do without.
const FIND_AND_CAT: &str = r#"-c "find . -name .git -prune -o -name '*.hcl' -exec cat {} +""#;

/// Prints each figure beside its goal, and counts those that miss it.
#[derive(Default)]
struct Results {
    missed: usize,
}

impl Results {
    fn add(&mut self, what: &str, figure: f64, goal: impl RangeBounds<f64> + Debug) {
        let line = format!("{figure:8.2}  {what} (goal {goal:?})");
        if goal.contains(&figure) {
            println!("{line}");
        } else {
            println!("{line}  MISSED");
            self.missed += 1;
        }
    }
}

/// Measures `units`, and returns the time that `find` and `cat` take on the large tree.
fn units(results: &mut Results, small: &Scene, large: &Scene) -> f64 {
    let few = seconds(small, "units");
    let many = seconds(large, "units");
    let floor = median_seconds(RUNS, &mut large.command("sh", FIND_AND_CAT));
    println!(
        "units takes {few:.3} s on 990 and {many:.3} s on 9,900; find and cat take {floor:.3} s"
    );

    if which::which("terragrunt").is_ok() {
        let mut render = small.command("terragrunt", "render --all --json --non-interactive");
        let peer = median_seconds(1, &mut render);
        let what = format!("times as fast as terragrunt render --all, which takes {peer:.1} s");
        results.add(&what, peer / few, 50.0..);
    }
    results.add("units against find and cat", many / floor, ..3.0);
    results.add("units on ten times the units", many / few, ..12.0);
    floor
}

fn plan(results: &mut Results, small: &Scene, large: &Scene, floor: f64) {
    assert_eq!(large.findings("status").len(), 100);
    let growth = seconds(large, "plan") / seconds(small, "plan");
    results.add("plan on ten times the units and states", growth, ..12.0);

    large.gcs.server().latency = Duration::from_millis(30);
    let time = seconds(large, "plan");
    let what = format!("plan at 30 ms a request against find and cat; it takes {time:.2} s");
    results.add(&what, time / floor, ..8.0);
    results.add("MB for that plan", megabytes(large, "plan"), ..200.0);
}

fn large_trees(results: &mut Results) {
    let small = tree(1_000);
    let large = tree(10_000);
    let floor = units(results, &small, &large);
    plan(results, &small, &large, floor);
}

/// Measures `show`, which runs the guards' pass as a destroy does.
fn guards(results: &mut Results) {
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

fn long_histories(results: &mut Results) {
    let cases = [
        (Churn::OtherFiles, "other files", 1.0),
        (Churn::UnitInputs, "units' inputs", 5.0),
    ];
    for (churn, changed, most_seconds) in cases {
        let scene = tree(1_000);
        let before = seconds(&scene, "plan");
        add_commits(&scene, 1_000, churn);
        let few = seconds(&scene, "plan");
        add_commits(&scene, 9_000, churn);
        let many = seconds(&scene, "plan");

        let what = format!("seconds added by 10,000 commits to {changed}");
        results.add(&what, many - before, ..most_seconds);
        results.add("plan on ten times those commits", many / few, ..12.0);
    }
}

fn large_state(results: &mut Results) {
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

fn main() {
    #[cfg(unix)]
    if let [_, flag, arguments @ ..] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == measure::PEAK_OF
    {
        return measure::print_peak(arguments);
    }
    let mut results = Results::default();
    let parts = [
        ("trees", large_trees as fn(&mut Results)),
        ("guards", guards),
        ("histories", long_histories),
        ("state", large_state),
    ];
    let chosen = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    for (name, measure) in parts {
        if chosen.as_ref().is_none_or(|chosen| chosen == name) {
            measure(&mut results);
        }
    }
    assert_eq!(results.missed, 0, "some goals were missed");
}
