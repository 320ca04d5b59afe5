//! The review of a change that gives one unit's address, and so its state, to another.

use super::scene::*;
use crate::support::*;

/// Returns the units that get another's state, and asserts that the check fails just if any do.
#[track_caller]
fn wrong_owners(scene: &Scene) -> Vec<String> {
    let ran = scene.run(&format!("{REVIEW} --format json"));
    let report = ran.json();
    let entries = report["misplaced"].as_array().into_iter().flatten();
    let mut units = Vec::from_iter(entries.map(|it| it["unit"].as_str().unwrap().to_string()));
    units.sort();
    ran.exits(if units.is_empty() { 0 } else { 2 });
    units
}

/// Runs the commands that `declare` prints for a swap or a shift.
fn put_right(scene: &Scene) {
    let ran = scene.ok("declare --base origin/main");
    for line in ran.err.lines().map(str::trim) {
        if let Some(arguments) = line.strip_prefix("git ") {
            scene.git(arguments);
        } else if let Some(arguments) = line.strip_prefix("tgorphan ") {
            scene.ok(&format!("{arguments} --auto-approve"));
        }
    }
}

#[test]
fn a_swap_fails_until_its_states_are_swapped_too() {
    let scene = pull_request(&["a", "b"]);
    scene.move_folder("a", "x");
    scene.move_folder("b", "a");
    scene.rename("x", "b");
    assert_eq!(wrong_owners(&scene), ["a", "b"]);
    scene
        .run(REVIEW)
        .says("hands 2 states to the wrong unit")
        .says("tgorphan declare");
    scene.ok("check");
    check_out_trial_merge(&scene);
    assert_eq!(wrong_owners(&scene), ["a", "b"]);

    scene.git("switch -q change");
    put_right(&scene);
    assert!(wrong_owners(&scene).is_empty());
}

#[test]
fn a_new_unit_in_a_renamed_units_folder_fails_only_while_the_old_resources_are_there() {
    let scene = pull_request(&["app", "db"]);
    scene.move_folder("db", "legacy");
    scene.units(&["db"]);
    scene.emptied(&["db"]);
    assert!(wrong_owners(&scene).is_empty());
    scene.deployed(&["db"]);
    assert_eq!(wrong_owners(&scene), ["db"]);

    put_right(&scene);
    scene.put(&key("db"), &state(&["new"]));
    assert!(wrong_owners(&scene).is_empty());
}

#[test]
fn an_edit_in_place_and_a_copy_misplace_nothing() {
    let scene = pull_request(&["app", "db"]);
    scene.units(&["app"]);
    let config = std::fs::read_to_string(scene.repo.join("db/terragrunt.hcl")).unwrap();
    scene.write("copy/terragrunt.hcl", &config);
    scene.write(
        "db/terragrunt.hcl",
        &format!("{config}inputs = {{ size = 2 }}\n"),
    );
    scene.commit();
    assert!(wrong_owners(&scene).is_empty());
}

#[test]
fn an_older_orphan_may_go_back_to_its_unit_but_not_to_a_stranger() {
    let scene = pull_request(&["app", "old"]);
    scene.delete(&["old"]);
    merge(&scene);
    scene.git("switch -q -c change");
    scene.git("revert --no-edit HEAD");
    assert!(wrong_owners(&scene).is_empty());
    let config = std::fs::read_to_string(scene.repo.join("old/terragrunt.hcl")).unwrap();
    scene.git("reset -q --hard origin/main");
    scene.write(
        "old/terragrunt.hcl",
        &format!("{config}inputs = {{ size = 2 }}\n"),
    );
    scene.commit();
    assert!(wrong_owners(&scene).is_empty());

    scene.git("reset -q --hard origin/main");
    scene.units(&["old"]);
    assert_eq!(wrong_owners(&scene), ["old"]);
    merge(&scene);
    assert!(wrong_owners(&scene).is_empty());
}

#[test]
fn a_block_that_was_never_applied_is_not_tidied_when_its_name_is_reused() {
    let scene = pull_request(&["app", "search"]);
    scene.rename("search", "find");
    declare(&scene, &[moved("search", "find", "")]);
    merge(&scene);
    scene.units(&["search"]);
    let blocks = || std::fs::read_to_string(scene.repo.join(".tgorphan.hcl")).unwrap_or_default();
    scene.ok("declare --tidy");
    assert!(blocks().contains("moved"));
    scene.deployed(&["find"]);
    scene.ok("declare --tidy");
    assert!(!blocks().contains("moved"));
}
