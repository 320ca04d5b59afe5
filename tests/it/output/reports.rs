//! What `plan`, `check`, `units`, `graph` and `show` print.

use super::scenes::{deleted_db, every_finding};
use crate::support::gcs::Effect;
use crate::support::transcript::Transcript;
use crate::support::*;

const PLAN_IN_EVERY_FORMAT: [&str; 4] = [
    "plan",
    "plan --format markdown",
    "plan --format github",
    "plan --format json",
];
const CHECK_IN_EVERY_FORMAT: [&str; 4] = [
    "check",
    "check --format markdown",
    "check --format github",
    "check --format json",
];

fn assert_snapshot(name: &str, scene: &Scene, commands: &[&str]) {
    let mut transcript = Transcript::default();
    transcript.run_all(scene, commands);
    transcript.assert_matches(name);
}

/// Gives the paths `FOLDER/u00`, `FOLDER/u01` and so on.
fn numbered(folder: &str, count: usize) -> Vec<String> {
    (0..count)
        .map(|number| format!("{folder}/u{number:02}"))
        .collect()
}

#[test]
fn plan_with_every_finding() {
    assert_snapshot(
        "plan_every_finding",
        &every_finding(),
        &PLAN_IN_EVERY_FORMAT,
    );
}

#[test]
fn show_with_every_finding() {
    let commands = [
        "show --unit app",
        "show --unit redis",
        "show --unit gone/db",
        "show --unit big",
        "show --unit empty --unit outputs",
        "show --unit sealed",
        "show --unit garbled",
        "show --unit 'my cache'",
        "show --unit copied",
        "show --unit replaced",
        "show --unit half",
        "show --unit gs://acme-state/live/first-key",
        "show --unit stray",
        "show --unit uncommitted",
        "show --unit gs://acme-state/live/only-a-lock/default.tfstate",
        "show --unit gs://acme-state/live/trial/default.tfstate",
        "show --unit gs://acme-state/live/staged/prod/default.tfstate",
        "show --unit app --format json",
        "show --unit redis --format json",
        "show --unit gone/db --format json",
        "show --unit half --format json",
        "show --unit sealed --format json",
    ];
    assert_snapshot("show", &every_finding(), &commands);
}

#[test]
fn check_with_no_orphans() {
    let scene = Scene::new().frozen();
    scene.units(&["app"]);
    scene.deployed(&["app"]);
    let mut transcript = Transcript::default();
    transcript.run_all(&scene, &CHECK_IN_EVERY_FORMAT);

    transcript.note("The only bucket is ignored.");
    let settings = "ignore_states = [\"gs://acme-state/**\"]";
    scene.write(".tgorphan.hcl", settings);
    transcript.run(&scene, "check");
    transcript.assert_matches("check_no_orphans");
}

#[test]
fn check_with_tolerated_orphans() {
    let scene = deleted_db();
    scene.units(&["empty", "old"]);
    scene.put(&key("empty"), &state(&[]));
    scene.deployed(&["old"]);
    scene.git("switch -q -c feature");
    scene.delete(&["empty"]);
    scene.rename("old", "new");
    let commands = [
        "check",
        "check --base HEAD",
        "check --fail-on resources",
        "check --base main",
        "check --base main --format markdown",
        "check --base main --format github",
        "check --base main --fail-on resources --format json",
    ];
    assert_snapshot("check_tolerated", &scene, &commands);
}

#[test]
fn moved_subtrees_and_many_empty_states() {
    let scene = Scene::new().frozen();
    let moved = numbered("gke", 7);
    let empty = numbered("tmp", 12);
    scene.units(&moved);
    scene.units(&empty);
    scene.deployed(&moved);
    scene.emptied(&empty);
    scene.delete(&["tmp"]);
    scene.rename("gke", "eu/gke");
    let commands = ["plan", "plan --format markdown", "plan --format github"];
    assert_snapshot("plan_moved_subtree", &scene, &commands);
}

#[test]
fn changed_addresses_and_namesakes() {
    let scene = Scene::new().frozen();
    scene.units(&["a", "b", "c", "d"]);
    scene.deployed(&["a", "b", "c", "d"]);
    scene.write("root.hcl", &root_config("v2/${path_relative_to_include()}"));
    let mut transcript = Transcript::default();
    transcript.run(&scene, "plan");

    transcript.note("The change is committed, and d is applied at its new address and deleted.");
    scene.commit();
    scene.put("v2/d/default.tfstate", &state(&["d2"]));
    scene.delete(&["d"]);
    transcript.run_all(&scene, &PLAN_IN_EVERY_FORMAT);
    transcript.assert_matches("plan_changed_addresses");
}

#[test]
fn more_findings_than_are_shown_in_full() {
    let scene = Scene::new().frozen();
    let deleted = numbered("old", 22);
    scene.write("root.hcl", &staged_root());
    scene.units(&["app"]);
    scene.units(&deleted);
    for unit in &deleted {
        scene.put(&format!("dev/{unit}/default.tfstate"), &state(&[unit]));
    }
    for stage in ["a", "b", "c", "d", "e"] {
        scene.put(&format!("{stage}/app/default.tfstate"), &state(&[stage]));
    }
    scene.delete(&["old"]);
    assert_snapshot("plan_many_findings", &scene, &["plan"]);
}

/// A tree with a collision, a cycle, a former unit, a broken template and a bucket that is gone.
fn untidy_tree() -> Scene {
    let scene = Scene::new().frozen();
    scene.units(&["cluster", "was"]);
    scene.write_unit("pool", &depends_on("../cluster"));
    scene.write_unit("old \"pool\"", &depends_on("../cluster"));
    scene.write_unit("x", &depends_on("../y"));
    scene.write_unit("y", &depends_on("../x"));
    scene.write("twin/terragrunt.hcl", &root_config("live/cluster"));
    scene.write("lost/terragrunt.hcl", &backend("lost", "x", ""));
    let template = "include {\n  path = \"absent.hcl\"\n}\n";
    scene.write("template/terragrunt.hcl", template);
    scene.commit();
    scene.deployed(&["cluster", "old \"pool\""]);
    scene.delete(&["old \"pool\"", "lost"]);
    scene.rename("was", "is");
    scene
}

#[test]
fn collisions_notes_and_unresolved_units() {
    assert_snapshot("plan_warnings", &untidy_tree(), &PLAN_IN_EVERY_FORMAT);
}

#[test]
fn graph_in_every_format() {
    let commands = [
        "graph",
        "graph --format dot",
        "graph --format mermaid",
        "graph --format json",
        "graph --working-dir pool",
    ];
    assert_snapshot("graph", &untidy_tree(), &commands);
}

/// A tree with a unit of each kind that makes a scan incomplete, and one with a local state.
fn incomplete_tree() -> Scene {
    let scene = deleted_db();
    scene.write("sql/terragrunt.hcl", &root_config("live/postgres"));
    scene.commit();
    scene.deployed(&["postgres"]);
    scene.write("sql/terragrunt.hcl", "remote_state {");
    let unknown_bucket = backend("${run_cmd(\"echo\", \"b\")}", "odd", "");
    scene.write("odd/terragrunt.hcl", &unknown_bucket);
    let s3 = "remote_state {\n backend = \"s3\"\n config = { bucket = \"aws\", key = \"k\" }\n}\n";
    scene.write("aws/terragrunt.hcl", s3);
    scene.write("local/terragrunt.hcl", "");
    scene.write("local/main.tf", "");
    scene
}

#[test]
fn units_in_every_format() {
    let commands = ["units", "units --format json", "units --working-dir app"];
    assert_snapshot("units", &incomplete_tree(), &commands);
}

#[test]
fn an_incomplete_tree() {
    let scene = incomplete_tree();
    let mut transcript = Transcript::default();
    transcript.run_all(&scene, &CHECK_IN_EVERY_FORMAT);
    transcript.run(&scene, "check --allow incomplete");
    transcript.run(&scene, "plan");
    transcript.run(&scene, "show --unit gs://acme-state/live/postgres");
    transcript.assert_matches("check_incomplete_tree");
}

#[test]
fn a_bucket_that_cannot_be_listed_or_read() {
    let scene = deleted_db();
    let mut transcript = Transcript::default();
    transcript.note("Every request is forbidden.");
    scene.gcs.forbid(|_| true);
    transcript.run_all(&scene, &CHECK_IN_EVERY_FORMAT);
    transcript.run_all(&scene, &["restore", "show --unit db", "prune --dry-run"]);

    for status in [401, 404] {
        transcript.note(&format!("Every request gets a {status}."));
        scene
            .gcs
            .inject(move |_, _, _| Some(Effect::Refuse(status)));
        transcript.run(&scene, "plan");
    }

    transcript.note("Only reading is forbidden.");
    scene.gcs.forbid(|request| request.op == "read");
    transcript.run_all(&scene, &PLAN_IN_EVERY_FORMAT);
    transcript.run_all(&scene, &["show --unit db", "prune --dry-run"]);
    transcript.assert_matches("check_incomplete_bucket");
}

#[test]
fn checkouts_with_little_history() {
    let mut scene = deleted_db();
    let mut transcript = Transcript::default();
    transcript.note("A shallow clone.");
    scene.clone_with("--depth=1");
    transcript.run_all(&scene, &["plan", "plan --format json"]);

    transcript.note("No repository.");
    std::fs::remove_dir_all(scene.repo.join(".git")).unwrap();
    transcript.run(&scene, "plan");

    transcript.note("No commits.");
    scene.git("init -q -b main");
    transcript.run(&scene, "plan");
    transcript.assert_matches("plan_little_history");
}
