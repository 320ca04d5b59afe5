//! What long histories and many branches cost a scan.

use crate::measure::{cpu_seconds, seconds};
use crate::results::Results;
use crate::support::{INCLUDE, Scene, key, root_config, state};
use crate::trees::{ROOT_LOCALS, UNIT_PREFIX, root_on_yaml, tree};
use std::io::Write;
use std::process::Stdio;

/// The path and the new text of the one file that a commit changes.
type Edit = (String, String);

fn edit_to_other_file(n: usize) -> Edit {
    (format!("app/{}/file{}.txt", n % 10, n % 100), n.to_string())
}

fn edit_to_inputs(n: usize) -> Edit {
    let path = format!("account0/region{}/unit{}/terragrunt.hcl", n % 10, n % 19);
    (path, format!("{INCLUDE}inputs = {{ n = {n} }}\n"))
}

fn edit_to_provider(n: usize) -> Edit {
    let backend = root_config(UNIT_PREFIX);
    (
        "root.hcl".into(),
        format!("{ROOT_LOCALS}{backend}{}", provider(n)),
    )
}

fn provider(n: usize) -> String {
    format!(
        r#"generate "provider" {{
  path      = "provider.tf"
  if_exists = "overwrite"
  contents  = "provider \"google\" {{ request_timeout = \"{n}s\" }}"
}}
"#
    )
}

fn new_unit(n: usize) -> Edit {
    (format!("topic/unit{n}/terragrunt.hcl"), INCLUDE.into())
}

pub fn long_histories(results: &mut Results) {
    let cases = [
        (edit_to_other_file as fn(usize) -> Edit, "other files", 1.0),
        (edit_to_inputs, "units' inputs", 5.0),
    ];
    for (edit, changed, most_seconds) in cases {
        let scene = tree(1_000);
        let before = seconds(&scene, "plan");
        add_commits(&scene, (0..1_000).map(edit));
        let few = seconds(&scene, "plan");
        add_commits(&scene, (1_000..10_000).map(edit));
        let many = seconds(&scene, "plan");

        let what = format!("seconds added by 10,000 commits to {changed}");
        results.add(&what, many - before, ..most_seconds);
        results.add("plan on ten times those commits", many / few, ..12.0);
    }
}

pub fn edits_to_shared_files(results: &mut Results) {
    let yaml = |n: usize| ("common.yaml".into(), format!("space: live\nimage: v{n}\n"));
    let cases = [
        (
            edit_to_provider as fn(usize) -> Edit,
            None,
            "the root's provider block",
        ),
        (
            yaml,
            Some(root_on_yaml()),
            "an unused key of a shared YAML file",
        ),
    ];
    for (edit, root, changed) in cases {
        let scene = tree(1_000);
        let root = root.map(|text| ("root.hcl".to_string(), text));
        add_commits(&scene, [edit(0)].into_iter().chain(root));
        let before = cpu_seconds(&scene, "plan");
        add_commits(&scene, (1..=50).map(edit));
        let what = format!("plan after 50 edits to {changed}, against none");
        results.add(&what, cpu_seconds(&scene, "plan") / before, ..4.0);
    }
}

/// The branches start at even distances along 2,000 commits.
pub fn branches(results: &mut Results) {
    let cases = [
        (
            30,
            edit_to_provider as fn(usize) -> Edit,
            "bump the provider",
        ),
        (300, new_unit, "add a unit"),
    ];
    for (count, edit, purpose) in cases {
        let scene = tree(1_000);
        add_commits(&scene, [edit_to_provider(count)].into_iter());
        add_commits(&scene, (0..2_000).map(edit_to_other_file));
        scene.put(&key("stray"), &state(&["stray"]));
        let before = cpu_seconds(&scene, "plan");

        let start_of = |n: usize| format!("refs/heads/main~{}", n * 2_000 / count);
        let commits = (0..count).map(|n| (format!("topic{n}"), Some(start_of(n)), edit(n)));
        import(&scene, commits);
        let what = format!("plan with {count} branches that {purpose}, against none");
        results.add(&what, cpu_seconds(&scene, "plan") / before, ..4.0);
    }
}

/// The root's six conditions give each unit 64 addresses. Of its 70 edits, one changes them.
pub fn conditional_root(results: &mut Results) {
    let root = |n: usize| {
        let way = |name: char| format!(r#"${{get_env("{name}", "") == "on" ? "{name}" : "x"}}"#);
        let ways: String = "ABCDEF".chars().map(way).collect();
        let space = if n < 35 { "old" } else { "live" };
        let backend = root_config(&format!("{space}/{ways}/${{path_relative_to_include()}}"));
        let rest = format!("locals {{\n  release = {}\n}}\n", n / 2);
        (
            "root.hcl".to_string(),
            backend + &provider(n.div_ceil(2)) + &rest,
        )
    };
    let scene = Scene::new();
    scene.write("root.hcl", &root(0).1);
    scene.units(&Vec::from_iter((0..47).map(|n| format!("unit{n}"))));
    add_commits(&scene, (1..=70).map(root));
    let ratio = cpu_seconds(&scene, "graph") / cpu_seconds(&scene, "units");
    results.add(
        "graph against units, where the root has many conditions",
        ratio,
        ..6.0,
    );
}

/// Adds commits to `main`, and checks out the last.
fn add_commits(scene: &Scene, edits: impl Iterator<Item = Edit>) {
    let mut start = Some("refs/heads/main^0".to_string());
    import(scene, edits.map(|edit| ("main".into(), start.take(), edit)));
    scene.git("reset -q --hard");
    scene.git("gc -q");
}

/// Makes commits, each given by its branch, its parent unless that is the branch's tip, and its edit.
fn import(scene: &Scene, commits: impl Iterator<Item = (String, Option<String>, Edit)>) {
    let mut command = scene.command("git", "fast-import --quiet");
    let mut import = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut stream = import.stdin.take().unwrap();
    for (branch, parent, (path, text)) in commits {
        let now = jiff::Timestamp::now().as_second();
        let mut commit = format!("commit refs/heads/{branch}\n");
        commit += &format!("committer test <test@example.invalid> {now} +0000\n");
        commit += "data 0\n";
        if let Some(parent) = parent {
            commit += &format!("from {parent}\n");
        }
        commit += &format!("M 100644 inline {path}\n");
        commit += &format!("data {}\n{text}\n", text.len());
        stream.write_all(commit.as_bytes()).unwrap();
    }
    drop(stream);
    assert!(import.wait().unwrap().success());
}
