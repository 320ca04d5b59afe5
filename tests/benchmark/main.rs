//! Speed and memory, as ratios within one run: `cargo bench`. docs/performance.md has the method and the figures.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

#[allow(dead_code, unused_imports)]
#[path = "../it/support/mod.rs"]
mod support;

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use support::*;

const FIND_AND_CAT: &str = r#"-c "find . -name .git -prune -o -name '*.hcl' -exec cat {} +""#;

/// Units in groups of 20, each depending on its group's first. One in a hundred is deleted, each in its own commit.
fn tree(count: usize) -> Scene {
    let scene = Scene::new();
    let locals = "locals {\n  account = read_terragrunt_config(find_in_parent_folders(\"account.hcl\"))\n  \
                  region = yamldecode(file(find_in_parent_folders(\"region.yaml\")))\n}\n";
    let prefix =
        "${local.account.locals.space}/${path_relative_to_include()}${local.region.suffix}";
    scene.write("root.hcl", &format!("{locals}{}", root_config(prefix)));
    let inputs: String = (0..25)
        .map(|n| format!("  setting_{n} = \"value-{n}-of-a-typical-length\"\n"))
        .collect();
    let paths: Vec<String> = (0..count)
        .map(|n| format!("account{}/region{}/unit{}", n / 200, n / 20 % 10, n % 20))
        .collect();
    for (n, path) in paths.iter().enumerate() {
        let needs = if n % 20 == 0 {
            ""
        } else {
            "dependencies {\n  paths = [\"../unit0\"]\n}\n"
        };
        scene.write(
            &format!("{path}/terragrunt.hcl"),
            &format!("{INCLUDE}{needs}locals {{\n  n = {n}\n}}\ninputs = {{\n{inputs}}}\n"),
        );
        scene.write(&format!("{path}/../region.yaml"), "suffix: \"\"\n");
        scene.write(
            &format!("{path}/../../account.hcl"),
            "locals {\n  space = \"live\"\n}\n",
        );
        scene.deployed(&[path]);
    }
    scene.git("config gc.auto 0");
    scene.commit();
    paths
        .iter()
        .skip(99)
        .step_by(100)
        .for_each(|path| drop(scene.delete(&[path])));
    scene.git("gc -q");
    scene
}

/// Adds commits that each give one file a new text.
fn add_commits(scene: &Scene, count: usize, file: impl Fn(usize) -> (String, String)) {
    let mut import = scene
        .command("git", "fast-import --quiet")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stream = import.stdin.take().unwrap();
    for (n, (path, text)) in (0..count).map(file).enumerate() {
        let from = if n == 0 {
            "from refs/heads/main^0\n"
        } else {
            ""
        };
        let head = format!(
            "commit refs/heads/main\ncommitter test <test@example.invalid> {} +0000\ndata 0\n{from}",
            jiff::Timestamp::now().as_second()
        );
        write!(
            stream,
            "{head}M 100644 inline {path}\ndata {}\n{text}\n",
            text.len()
        )
        .unwrap();
    }
    drop(stream);
    assert!(import.wait().unwrap().success());
    scene.git("reset -q --hard");
    scene.git("gc -q");
}

/// The median.
fn seconds(runs: usize, command: &mut Command) -> f64 {
    let mut time = || {
        let started = Instant::now();
        assert!(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status()
                .unwrap()
                .success()
        );
        started.elapsed().as_secs_f64()
    };
    let mut times: Vec<f64> = (0..runs).map(|_| time()).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

fn ours(scene: &Scene, arguments: &str) -> f64 {
    seconds(
        7,
        &mut scene.command(BINARY, &format!("{arguments} --format json")),
    )
}

/// Peak resident memory. A fresh copy of this program runs it, since the system keeps one peak for all children.
fn megabytes(scene: &Scene, arguments: &str) -> f64 {
    let own = std::env::current_exe().unwrap();
    Ran::of(&mut scene.command(own.to_str().unwrap(), &format!("--peak-of {arguments}")))
        .exits(0)
        .out
        .trim()
        .parse()
        .unwrap()
}

#[cfg(unix)]
fn print_peak(arguments: &[String]) {
    use nix::sys::resource::{UsageWho, getrusage};
    assert!(
        Command::new(BINARY)
            .args(arguments)
            .stdout(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
    let unit = if cfg!(target_os = "macos") {
        1e6
    } else {
        1e6 / 1024.0
    };
    println!(
        "{}",
        getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() as f64 / unit
    );
}

#[derive(Default)]
struct Results {
    missed: usize,
}

impl Results {
    fn add(
        &mut self,
        what: &str,
        figure: f64,
        goal: impl std::ops::RangeBounds<f64> + std::fmt::Debug,
    ) {
        self.missed += usize::from(!goal.contains(&figure));
        println!(
            "{figure:8.2}  {what} (goal {goal:?}){}",
            if goal.contains(&figure) {
                ""
            } else {
                "  MISSED"
            }
        );
    }
}

fn units_and_plan(results: &mut Results) {
    let (small, large) = (tree(1_000), tree(10_000));
    let (few, many, floor) = (
        ours(&small, "units"),
        ours(&large, "units"),
        seconds(7, &mut large.command("sh", FIND_AND_CAT)),
    );
    println!(
        "units takes {few:.3} s on 990 and {many:.3} s on 9,900; find and cat take {floor:.3} s"
    );
    if which::which("terragrunt").is_ok() {
        let peer = seconds(
            1,
            &mut small.command("terragrunt", "render --all --json --non-interactive"),
        );
        results.add(
            &format!("times as fast as terragrunt render --all, which takes {peer:.1} s"),
            peer / few,
            50.0..,
        );
    }
    results.add("units against find and cat", many / floor, ..3.0);
    results.add("units on ten times the units", many / few, ..12.0);
    assert_eq!(large.findings("status").len(), 100);
    results.add(
        "plan on ten times the units and states",
        ours(&large, "plan") / ours(&small, "plan"),
        ..12.0,
    );
    results.add(
        "MB for the guards' pass over 10,000 states",
        megabytes(&large, "show --unit account0/region4/unit19"),
        ..200.0,
    );
    large.gcs.server().latency = Duration::from_millis(30);
    let plan = ours(&large, "plan");
    results.add(
        &format!("plan at 30 ms a request against find and cat; it takes {plan:.2} s"),
        plan / floor,
        ..8.0,
    );
    results.add("MB for that plan", megabytes(&large, "plan"), ..200.0);
}

fn long_histories(results: &mut Results) {
    let unrelated = |n: usize| (format!("app/{}/file{}.txt", n % 10, n % 100), n.to_string());
    let inputs = |n: usize| {
        (
            format!("account0/region{}/unit{}/terragrunt.hcl", n % 10, n % 19),
            format!("{INCLUDE}inputs = {{ n = {n} }}\n"),
        )
    };
    for (kind, file, goal) in [
        ("other files", unrelated as fn(_) -> _, 1.0),
        ("units' inputs", inputs, 5.0),
    ] {
        let scene = tree(1_000);
        let before = ours(&scene, "plan");
        add_commits(&scene, 1_000, file);
        let few = ours(&scene, "plan");
        add_commits(&scene, 9_000, file);
        let many = ours(&scene, "plan");
        results.add(
            &format!("seconds added by 10,000 commits to {kind}"),
            many - before,
            ..goal,
        );
        results.add("plan on ten times those commits", many / few, ..12.0);
    }
}

fn large_state(results: &mut Results) {
    let scene = tree(100);
    let resource = |n: usize| {
        (
            "google_storage_bucket_object",
            serde_json::json!({"id": format!("bucket/object-{n}"), "content": "x".repeat(1_900)}),
        )
    };
    let text = state_of(&(0..100_000).map(resource).collect::<Vec<_>>());
    scene.put(&key("account0/region4/unit19"), &text);
    assert_eq!(
        scene.findings("content"),
        ["account0/region4/unit19 resources"]
    );
    results.add(
        &format!(
            "MB to judge a state of {} MB with 100,000 resources",
            text.len() / 1_000_000
        ),
        megabytes(&scene, "plan"),
        ..100.0,
    );
}

fn main() {
    #[cfg(unix)]
    if let [_, flag, arguments @ ..] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--peak-of"
    {
        return print_peak(arguments);
    }
    let mut results = Results::default();
    units_and_plan(&mut results);
    long_histories(&mut results);
    large_state(&mut results);
    assert_eq!(results.missed, 0, "some goals were missed");
}
