//! A scan in every kind of checkout: shallow, partial, sparse, with submodules, and without git.

use crate::support::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

fn two_pools() -> Scene {
    let scene = Scene::new();
    scene.units(&["gke/aaa", "gke/bbb"]);
    scene.deployed(&["gke/aaa", "gke/bbb"]);
    scene
}

/// Commits the repository of `inner` as the submodule `team`.
fn add_submodule(scene: &Scene, inner: &Scene) {
    let add = format!("submodule add -q '{}' team", inner.repo.display());
    scene.git(&format!("-c protocol.file.allow=always {add}"));
    scene.commit();
}

#[test]
fn shallow_and_partial_clones_say_what_would_help() {
    let cases = [
        ("--depth=1", "git fetch --unshallow"),
        ("--filter=blob:none", "--refetch"),
        ("--filter=tree:0", "--refetch"),
    ];
    for (flags, remedy) in cases {
        let mut scene = two_pools();
        scene.delete(&["gke/bbb"]);
        scene.git("config uploadpack.allowFilter true");
        scene.clone_with(flags);
        let before = scene.git("count-objects -v");

        assert_eq!(scene.findings("status"), ["gke/bbb unclaimed"], "{flags}");
        scene.run("check").exits(2).says(remedy);
        let after = scene.git("count-objects -v");
        assert_eq!(after, before, "something was fetched");
    }
}

#[test]
fn sparse_detached_and_linked_checkouts_give_the_same_answer() {
    let mut scene = two_pools();
    scene.units(&["dns"]);
    scene.delete(&["gke/bbb"]);
    let steps = [
        "worktree add -q --detach inner HEAD~1",
        "sparse-checkout set dns",
        "sparse-checkout set --sparse-index dns",
        "switch -q --detach",
    ];
    for step in steps {
        scene.git(step);
        assert_eq!(scene.findings("status"), ["gke/bbb deleted"], "{step}");
    }

    scene.git("worktree add -q --detach ../linked main");
    scene.repo.set_file_name("linked");
    assert_eq!(scene.findings("status"), ["gke/bbb deleted"]);
}

#[test]
fn a_missing_submodule_hides_its_units_without_deleting_them() {
    let inner = Scene::bare();
    inner.units(&["app"]);
    let mut scene = two_pools();
    add_submodule(&scene, &inner);
    scene.deployed(&["team/app"]);
    scene.ok("check");
    scene.cwd = "team".into();
    scene.ok("check");

    scene.cwd.clear();
    scene.clone_with("");
    assert_eq!(scene.incomplete_findings("status"), ["team/app uncertain"]);
    scene.ok("plan").says("git submodule update --init");
}

#[test]
fn a_former_parent_is_no_evidence_and_a_folder_that_became_a_submodule_is_not_deleted() {
    let mut scene = two_pools();
    let parent = root_config("live/t/${path_relative_to_include()}");
    scene.write("team/terragrunt.hcl", &parent);
    let child = "include { path = find_in_parent_folders() }";
    scene.write("team/db/terragrunt.hcl", child);
    scene.commit();
    scene.deployed(&["t", "t/db"]);
    scene.delete(&["team"]);
    assert_eq!(scene.findings("status"), ["t/db deleted", "t unclaimed"]);

    let inner = Scene::bare();
    inner.commit();
    add_submodule(&scene, &inner);
    scene.clone_with("");
    assert_eq!(
        scene.incomplete_findings("status"),
        ["t/db uncertain", "t uncertain"]
    );
}

#[test]
fn no_commits_and_no_git_program() {
    let mut scene = Scene::new();
    scene.write_unit("app", "");
    scene.deployed(&["app", "old"]);
    scene.run("check").exits(2).says("no commits");

    scene.set("PATH", "");
    scene.run("check").exits(2).says("cannot run git");
}

/// Returns when each file and folder was last changed, those in `.git` included.
#[cfg(unix)]
fn modification_times(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let mut times = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry.unwrap();
        let time = entry.metadata().unwrap().modified().unwrap();
        times.insert(entry.path().to_owned(), time);
    }
    times
}

#[cfg(unix)]
#[test]
fn a_scan_runs_no_hook_or_filter_and_changes_nothing() {
    let scene = two_pools();
    scene.write(".gitattributes", "*.hcl filter=spy\n");
    scene.delete(&["gke/bbb"]);
    // A file with a new time and the same text makes git want to run the filter.
    let touched = scene.repo.join("gke/aaa/terragrunt.hcl");
    let text = fs::read(&touched).unwrap();
    fs::write(&touched, text).unwrap();
    for setting in ["filter.spy.clean", "core.fsmonitor", "diff.external"] {
        scene.git(&format!("config {setting} 'touch RAN'"));
    }

    let before = modification_times(&scene.repo);
    scene.run("check --base HEAD~1").exits(2);
    assert_eq!(modification_times(&scene.repo), before);
}
