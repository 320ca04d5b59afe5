//! What git's history says of each orphan, in every kind of checkout.

use crate::support::*;
use std::fs;

fn two_pools() -> Scene {
    let scene = Scene::new();
    scene.units(&["gke/aaa", "gke/bbb"]);
    scene.deployed(&["gke/aaa", "gke/bbb"]);
    scene
}

#[test]
fn a_chain_of_renames_ends_at_a_live_unit_or_in_a_deletion() {
    let scene = two_pools();
    let first = scene.rename("gke/bbb", "gke/ccc");
    fs::rename(scene.repo.join("gke/ccc"), scene.repo.join("ddd")).unwrap();
    assert_eq!(
        scene.findings("status successor commit"),
        [format!("gke/bbb renamed ddd {first}")]
    );
    scene.commit();
    scene.delete(&["ddd"]);
    assert_eq!(scene.findings("status successor"), ["gke/bbb deleted null"]);
    fs::remove_file(scene.repo.join("gke/aaa/terragrunt.hcl")).unwrap();
    scene.write("other/terragrunt.hcl", INCLUDE);
    assert_eq!(scene.findings("status commit")[0], "gke/aaa deleted null");
}

#[test]
fn an_edited_unit_is_renamed_but_a_tie_is_not_guessed() {
    let scene = two_pools();
    let pool = |name: &str| {
        format!(
            "{INCLUDE}terraform {{\n source = \"../m\"\n}}\ninputs = {{\n name = \"{name}\"\n size = 3\n zone = \"b\"\n}}\n"
        )
    };
    scene.write("gke/bbb/terragrunt.hcl", &pool("bbb"));
    scene.commit();
    fs::remove_dir_all(scene.repo.join("gke/bbb")).unwrap();
    scene.write("gke/ccc/terragrunt.hcl", &pool("ccc"));
    assert_eq!(scene.findings("successor"), ["gke/bbb gke/ccc"]);
    scene
        .run("move --unit bbb --auto-approve")
        .exits(1)
        .says("--to gke/ccc");
    scene.write("gke/ddd/terragrunt.hcl", &pool("ddd"));
    assert_eq!(scene.findings("status"), ["gke/bbb deleted"]);
    scene.ok("plan").says("added gke/ccc, gke/ddd");
}

#[test]
fn a_unit_born_and_removed_inside_a_merged_branch() {
    let scene = two_pools();
    scene.git("switch -q -c feature");
    scene.units(&["trial"]);
    scene.deployed(&["trial"]);
    scene.git("switch -q main");
    assert_eq!(scene.findings("status orphan"), ["trial on-branch false"]);
    scene.git("switch -q feature");
    let removal = scene.delete(&["trial", "gke/bbb"]);
    scene.git("switch -q main");
    scene.units(&["dns"]);
    scene.git("merge -q --no-ff -m merge feature");
    assert_eq!(
        scene.findings("status commit"),
        [
            format!("gke/bbb deleted {removal}"),
            format!("trial deleted {removal}")
        ]
    );
}

#[test]
fn any_file_that_an_address_reads_can_re_key_a_unit() {
    let scene = two_pools();
    scene.write("space.yaml", "name: live\n");
    scene.write(
        "root.hcl",
        &root_config("${yamldecode(file(\"space.yaml\")).name}/${path_relative_to_include()}"),
    );
    scene.commit();
    scene.write("space.yaml", "name: v2\n");
    let change = scene.commit();
    scene.put("v2/gke/aaa/default.tfstate", &state(&[]));
    scene.write(
        "gke/root.hcl",
        &root_config("v3/${path_relative_to_include()}"),
    );
    let nearer = scene.commit();
    let expected = [
        format!("gke/aaa gke/aaa {change}"),
        format!("gke/bbb gke/bbb {change}"),
        format!("v2/gke/aaa gke/aaa {nearer}"),
    ];
    assert_eq!(scene.findings("successor commit"), expected);
}

#[test]
fn stack_units_are_dropped_and_renamed_in_their_stack_file() {
    let scene = two_pools();
    let block = |path: &str, size: u32| {
        format!(
            "unit \"{path}\" {{\n source = \"../catalog\"\n path = \"{path}\"\n values = {{ size = {size} }}\n}}\n"
        )
    };
    scene.write("catalog/terragrunt.hcl", INCLUDE);
    scene.write("eu/terragrunt.stack.hcl", &(block("a", 1) + &block("b", 2)));
    scene.commit();
    scene.deployed(&["eu/.terragrunt-stack/a", "eu/.terragrunt-stack/b"]);
    scene.write("eu/terragrunt.stack.hcl", &block("c", 2));
    scene.write("eu/.terragrunt-stack/a/terragrunt.hcl", INCLUDE);
    scene.commit();
    assert_eq!(
        scene.findings("successor"),
        [
            "eu/.terragrunt-stack/a null",
            "eu/.terragrunt-stack/b eu/.terragrunt-stack/c"
        ]
    );
}

#[test]
fn buckets_that_only_history_names_are_scanned_and_may_be_gone() {
    let scene = two_pools();
    scene.write("solo/terragrunt.hcl", &backend("solo", "x", ""));
    scene.write("lost/terragrunt.hcl", &backend("lost", "x", ""));
    scene.commit();
    scene.delete(&["solo", "lost"]);
    scene.gcs.put("solo", "x/default.tfstate", &state(&["x"]));
    assert_eq!(scene.findings("status"), ["gs://solo/x deleted"]);
    scene
        .run("check")
        .exits(2)
        .says("Only history names gs://lost, and it is gone");
}

#[test]
fn shallow_and_partial_clones_say_what_would_help() {
    for (flags, remedy) in [
        ("--depth=1", "git fetch --unshallow"),
        ("--filter=blob:none", "--refetch"),
        ("--filter=tree:0", "--refetch"),
    ] {
        let mut scene = two_pools();
        scene.delete(&["gke/bbb"]);
        scene.git("config uploadpack.allowFilter true");
        scene.clone_with(flags);
        let packs = scene.git("count-objects -v");
        assert_eq!(scene.findings("status"), ["gke/bbb unclaimed"], "{flags}");
        scene.run("check").exits(2).says(remedy);
        assert_eq!(
            scene.git("count-objects -v"),
            packs,
            "something was fetched"
        );
    }
}

#[test]
fn sparse_detached_and_linked_checkouts_give_the_same_answer() {
    let mut scene = two_pools();
    scene.units(&["dns"]);
    scene.delete(&["gke/bbb"]);
    for step in [
        "worktree add -q --detach inner HEAD~1",
        "sparse-checkout set dns",
        "sparse-checkout set --sparse-index dns",
        "switch -q --detach",
    ] {
        scene.git(step);
        assert_eq!(scene.findings("status"), ["gke/bbb deleted"], "{step}");
    }
    scene.git("worktree add -q --detach ../linked main");
    scene.repo.set_file_name("linked");
    assert_eq!(scene.findings("status"), ["gke/bbb deleted"]);
}

#[test]
fn a_missing_submodule_hides_its_units_without_deleting_them() {
    let (mut scene, inner) = (two_pools(), Scene::bare());
    inner.units(&["app"]);
    scene.git(&format!(
        "-c protocol.file.allow=always submodule add -q '{}' team",
        inner.repo.display()
    ));
    scene.commit();
    scene.deployed(&["team/app"]);
    scene.ok("check");
    scene.cwd = "team".into();
    scene.ok("check");
    scene.cwd.clear();
    scene.clone_with("");
    assert_eq!(scene.findings("status"), ["team/app uncertain"]);
    scene.ok("plan").says("git submodule update --init");
}

#[test]
fn no_commits_and_no_git_program() {
    let mut scene = Scene::new();
    scene.write("app/terragrunt.hcl", INCLUDE);
    scene.deployed(&["app", "old"]);
    scene.run("check").exits(2).says("no commits");
    scene.set("PATH", "");
    scene.run("check").exits(2).says("cannot run git");
}

#[cfg(unix)]
#[test]
fn a_scan_runs_no_hook_or_filter_and_changes_nothing() {
    let scene = two_pools();
    scene.write(".gitattributes", "*.hcl filter=spy\n");
    scene.delete(&["gke/bbb"]);
    scene.write(
        "gke/aaa/terragrunt.hcl",
        &fs::read_to_string(scene.repo.join("gke/aaa/terragrunt.hcl")).unwrap(),
    );
    for setting in ["filter.spy.clean", "core.fsmonitor", "diff.external"] {
        scene.git(&format!("config {setting} 'touch RAN'"));
    }
    let snapshot = || {
        let files = walkdir::WalkDir::new(&scene.repo)
            .sort_by_file_name()
            .into_iter()
            .map(Result::unwrap);
        files
            .map(|entry| {
                (
                    entry.path().to_owned(),
                    entry.metadata().unwrap().modified().unwrap(),
                )
            })
            .collect::<Vec<_>>()
    };
    let before = snapshot();
    scene.run("check --base HEAD~1").exits(2);
    assert_eq!(snapshot(), before);
}

#[test]
fn a_path_that_is_used_again_does_not_break_a_chain() {
    let scene = two_pools();
    scene.rename("gke/bbb", "b");
    scene.rename("b", "c");
    scene.units(&["b"]);
    assert_eq!(scene.findings("successor"), ["gke/bbb c"]);
}

#[test]
fn a_former_parent_is_no_evidence_and_a_folder_that_became_a_submodule_is_not_deleted() {
    let (mut scene, inner) = (two_pools(), Scene::bare());
    scene.write(
        "team/terragrunt.hcl",
        &root_config("live/t/${path_relative_to_include()}"),
    );
    scene.write(
        "team/db/terragrunt.hcl",
        "include {\n path = find_in_parent_folders()\n}\n",
    );
    scene.commit();
    scene.deployed(&["t", "t/db"]);
    scene.delete(&["team"]);
    assert_eq!(scene.findings("status"), ["t/db deleted", "t unclaimed"]);
    inner.commit();
    scene.git(&format!(
        "-c protocol.file.allow=always submodule add -q '{}' team",
        inner.repo.display()
    ));
    scene.commit();
    scene.clone_with("");
    assert_eq!(scene.findings("status"), ["t/db uncertain", "t uncertain"]);
}
