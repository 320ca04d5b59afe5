//! `move --orphans`, `--base` and `--skip-refused`.

use crate::support::engines::file;
use crate::support::*;
use serde_json::Value;

/// The three units of `old` have moved to `new`, and `c` was edited on the way.
fn moved_folder() -> Scene {
    let scene = Scene::new();
    scene.units(&["old/a", "old/b", "old/c", "gone"]);
    scene.deployed(&["old/a", "old/b", "old/c", "gone"]);
    scene.delete(&["gone"]);
    let config = std::fs::read_to_string(scene.repo.join("old/c/terragrunt.hcl")).unwrap();
    scene.write(
        "old/c/terragrunt.hcl",
        &format!("{config}inputs = {{ size = 2 }}\n"),
    );
    scene.rename("old", "new");
    scene
}

/// Gives a line for each state that a change has passed by, with the guard.
fn passed_by(record: &Value) -> Vec<String> {
    let line = |each: &Value| {
        let address = each["address"].as_str().unwrap();
        let unit = address.trim_start_matches("gs://acme-state/live/");
        let unit = unit.trim_end_matches("/default.tfstate");
        format!("{unit} {}", each["guard"].as_str().unwrap())
    };
    items(&record["refused"]).iter().map(line).collect()
}

#[test]
fn all_orphans_are_moved_whose_action_is_move() {
    let scene = moved_folder();
    scene.ok("move --orphans --auto-approve");
    assert_eq!(scene.names(), ["gone", "new/a", "new/b", "new/c"].map(key));
    scene.ok("move --orphans").says("Nothing to move");
}

#[test]
fn a_rename_that_is_not_committed_is_passed_by() {
    let scene = Scene::new();
    scene.units(&["old"]);
    scene.deployed(&["old"]);
    scene.move_folder("old", "new");
    scene
        .ok("move --orphans --auto-approve")
        .says("old is left alone");
    assert_eq!(scene.names(), [key("old")]);
    scene.ok("move --orphans --allow unmerged --auto-approve");
    assert_eq!(scene.names(), [key("new")]);
}

#[test]
fn a_glob_that_leaves_a_rename_behind_fails_and_is_not_advised() {
    let scene = moved_folder();
    scene
        .ok("plan")
        .says("tgorphan move --unit old/a --unit old/b");
    scene.fails(
        "move --unit 'old/**' --auto-approve",
        "`tgorphan move --unit gs://acme-state/live/old/c/default.tfstate --to new/c`",
    );
    assert_eq!(scene.names(), ["gone", "new/a", "new/b", "old/c"].map(key));
}

#[test]
fn a_base_leaves_older_orphans_alone() {
    let cases = [
        ("prune", "new/x"),
        ("destroy --orphans", "new/x"),
        ("move --orphans", "new/y"),
    ];
    for (command, expected) in cases {
        let scene = Scene::new();
        scene.units(&["app", "old/x", "old/y", "new/x", "new/y"]);
        scene.emptied(&["old/x", "new/x"]);
        scene.deployed(&["old/y", "new/y"]);
        scene.remove_folder("old/x");
        let base = scene.rename("old/y", "older");
        scene.remove_folder("new/x");
        scene.rename("new/y", "newer");

        let record = scene.json(&format!("{command} --base {base} --auto-approve"));
        assert_eq!(column(&record["changes"], "unit"), [expected], "{command}");
        scene.fails(&format!("{command} --base absent"), "absent");
    }
}

#[test]
fn a_move_passes_by_a_state_whose_destination_is_locked() {
    let scene = moved_folder();
    scene.put(&lock_key("new/a"), LOCK);
    scene.refused(&["locked"], "move --orphans --auto-approve");
    scene.refused(&["unconfirmed", "locked"], "move --orphans --skip-refused");
    // This lock is met only when the change comes to take it.
    scene.put_after_the_scan(lock_key("new/b"), LOCK.into());
    let record = scene.json("move --orphans --skip-refused --auto-approve");
    assert_eq!(passed_by(&record), ["old/a locked", "old/b locked"]);
    assert_eq!(column(&record["changes"], "unit"), ["old/c"]);
}

#[test]
fn neither_of_two_rivals_for_one_address_is_moved() {
    let scene = Scene::new();
    scene.units(&["first"]);
    scene.rename("first", "second");
    scene.rename("second", "third");
    scene.deployed(&["first", "second"]);
    let record = scene.json("move --orphans --skip-refused --auto-approve");
    assert_eq!(passed_by(&record), ["first occupied", "second occupied"]);
    assert_eq!(scene.names(), ["first", "second"].map(key));
}

#[test]
#[ignore = "needs Terragrunt"]
fn what_a_protected_orphan_needs_is_passed_by_with_it() {
    let scene = Scene::new().with_engines();
    scene.units(&["app"]);
    scene.deploy("net", &file("net", ""), "");
    let config = "prevent_destroy = true\ndependencies {\n  paths = [\"../net\"]\n}\n";
    scene.deploy("vault", &file("vault", ""), config);
    scene.deploy("trial", &file("trial", ""), "");
    scene.deploy("lost", &file("lost", ""), "");
    std::fs::remove_file(scene.cloud().join("lost")).unwrap();
    scene.delete(&["net", "vault", "trial", "lost"]);

    let record = scene.json("destroy --orphans --skip-refused --auto-approve");
    let expected = [
        "net dependents",
        "vault prevent-destroy",
        "lost already-gone",
    ];
    assert_eq!(passed_by(&record), expected);
    assert_eq!(scene.files(), ["net", "vault"]);
    assert_eq!(scene.names(), ["lost", "net", "vault"].map(key));
    scene.assert_nothing_left_behind();
}

#[test]
fn allow_lists_only_a_commands_own_guards_and_takes_any() {
    let scene = moved_folder();
    let lists =
        |command: &str, word: &str| scene.ok(&format!("{command} --help")).out.contains(word);
    assert!(lists("destroy", "recreated") && lists("move", "renamed"));
    assert!(
        !lists("move", "recreated") && !lists("forget", "recreated") && !lists("prune", "--allow")
    );
    scene.ok("prune --allow recreated,live");
    scene.ok("move --orphans --dry-run --allow recreated");
    scene.fails("prune --allow locked", "invalid value");
}
