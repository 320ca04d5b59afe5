//! The guards that need no engine. Each is tripped, and each that can be allowed is passed.

use crate::support::gcs::{Attributes, Target};
use crate::support::*;
use serde_json::json;

fn deleted_db() -> Scene {
    let mut scene = Scene::new();
    scene.units(&["app", "db"]);
    scene.deployed(&["app", "db"]);
    scene.delete(&["db"]);
    scene.set("TG_TF_PATH", "no-such-engine");
    scene
}

/// A destroy that has passed its guards gets as far as looking for the engine.
#[track_caller]
fn trips_until_allowed(scene: &Scene, guard: &str, arguments: &str) {
    scene
        .refused(guard, &format!("{arguments} --auto-approve"))
        .says(&format!("--allow {guard}"));
    let allowed = scene.run(&format!("{arguments} --auto-approve --allow {guard}"));
    if arguments.starts_with("destroy") {
        allowed.exits(1).says("cannot find the engine")
    } else {
        allowed.exits(0)
    };
}

#[test]
fn a_refusal_names_every_guard_that_stands() {
    let scene = deleted_db();
    scene.put(&lock_key("db"), LOCK);
    scene.put(&key("app"), &state(&["db"]));
    for guard in ["unconfirmed", "locked", "shared-resources"] {
        scene.refused(guard, "destroy --unit db").says("ci@runner");
    }
    let guards = scene.json("show --unit db")["guards"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| each["guard"].clone())
        .collect::<Vec<_>>();
    assert_eq!(guards, ["locked", "shared-resources"]);
}

#[test]
fn a_lock_or_a_write_that_comes_after_the_scan() {
    for (name, guard) in [(lock_key("db"), "locked"), (key("db"), "changed")] {
        let scene = deleted_db();
        scene.gcs.inject(move |_, request, store| {
            (request.op == "write").then(|| {
                store.write(
                    &Target::new(BUCKET, &name),
                    LOCK.into(),
                    Attributes::default(),
                )
            });
            None
        });
        scene
            .run("forget --unit db --auto-approve")
            .exits(3)
            .says(guard);
        assert!(scene.names().contains(&key("db")));
    }
}

#[test]
fn not_orphan_and_occupied() {
    let scene = deleted_db();
    scene.refused("not-orphan", "forget --unit app --auto-approve");
    scene.refused("occupied", "move --unit db --to app --auto-approve");
    scene.write(
        "root.hcl",
        &root_config("${get_env(\"STAGE\", \"dev\")}/${path_relative_to_include()}"),
    );
    for command in ["forget", "destroy", "prune", "move --to app"] {
        scene.refused(
            "not-orphan",
            &format!(
                "{command} --unit gs://acme-state/{} --auto-approve",
                key("app")
            ),
        );
    }
}

#[test]
fn another_environments_state_is_not_destroyed_or_moved_with_these_variables() {
    let mut scene = Scene::new();
    scene.write(
        "root.hcl",
        &root_config("${get_env(\"STAGE\", \"dev\")}/${path_relative_to_include()}"),
    );
    scene.units(&["db"]);
    scene.deployed(&["db"]);
    scene.rename("db", "sql");
    scene
        .refused(
            "plan-mismatch",
            "destroy --unit db --allow renamed --auto-approve",
        )
        .says("Set STAGE");
    scene.refused("plan-mismatch", "move --unit db --auto-approve");
    scene.set("STAGE", "live");
    scene.ok("move --unit db --auto-approve");
    assert_eq!(scene.names(), [key("sql")]);
}

#[test]
fn unresolved_and_no_history() {
    let scene = deleted_db();
    scene.write("broken/terragrunt.hcl", "remote_state {");
    trips_until_allowed(&scene, "unresolved", "forget --unit db");
    let mut scene = deleted_db();
    scene.clone_with("--depth=1");
    trips_until_allowed(&scene, "no-history", "forget --unit db");
}

#[test]
fn in_use_counts_from_the_merge_and_not_our_own_writes() {
    for (merged, is_in_use) in [("", false), ("2020-01-01T00:00:00Z", true)] {
        let mut scene = Scene::new();
        scene.set("GIT_COMMITTER_DATE", "2019-01-01T00:00:00Z");
        scene.units(&["app", "db"]);
        scene.git("switch -q -c feature");
        scene.delete(&["db"]);
        scene.git("switch -q main");
        scene.set("GIT_COMMITTER_DATE", merged);
        scene.git("merge -q --no-ff -m merge feature");
        scene.deployed(&["db"]);
        if is_in_use {
            trips_until_allowed(&scene, "in-use", "forget --unit db");
            scene.ok(&format!(
                "restore {} --auto-approve",
                scene.json("restore")["backups"][0]["id"].as_str().unwrap()
            ));
        }
        scene.ok("forget --unit db --auto-approve");
    }
}

#[test]
fn live_renamed_and_dependents() {
    let scene = deleted_db();
    trips_until_allowed(&scene, "live", "destroy --unit app");
    scene.write(
        "app/terragrunt.hcl",
        &format!("{INCLUDE}dependencies {{\n paths = [\"../db\"]\n}}\n"),
    );
    trips_until_allowed(&scene, "dependents", "destroy --unit db");
    scene.commit();
    scene.rename("app", "web");
    trips_until_allowed(&scene, "renamed", "destroy --unit app");
    scene
        .refused("dependents", "destroy --unit db --auto-approve")
        .says("needed by app");
}

#[test]
fn shared_resources_and_unread_states() {
    let scene = deleted_db();
    scene.put(
        &key("db"),
        &state_of(&[
            (
                "google_container_cluster",
                json!({"id": "projects/p/clusters/c"}),
            ),
            ("random_integer", json!({"id": "4"})),
        ]),
    );
    trips_until_allowed(&scene, "shared-resources", "destroy --unit db");
    scene.put(
        &key("app"),
        &state_of(&[("random_integer", json!({"id": "4"}))]),
    );
    scene.put(
        "other-team/default.tfstate",
        &std::fs::read_to_string(project_file("fixtures/states/encrypted.tfstate")).unwrap(),
    );
    trips_until_allowed(&scene, "unread-states", "destroy --unit db");
}

#[test]
fn protected_resources_and_state_buckets_can_only_be_kept() {
    let scene = deleted_db();
    let protected = (
        "google_sql_database_instance",
        json!({"id": "sql", "settings": [{"deletion_protection_enabled": true}]}),
    );
    scene.put(
        &key("db"),
        &state_of(&[
            protected,
            (
                "google_storage_bucket",
                json!({"id": BUCKET, "name": BUCKET}),
            ),
        ]),
    );
    scene
        .refused("deletion-protection", "destroy --unit db --auto-approve")
        .says("--keep google_sql_database_instance.r0")
        .says("git restore");
    scene.refused(
        "state-bucket",
        "destroy --unit db --keep '*.r0' --auto-approve",
    );
    scene
        .run("destroy --unit db --keep '*' --auto-approve")
        .exits(1)
        .says("cannot find the engine");
    scene
        .run("destroy --unit db --keep a.typo --auto-approve")
        .exits(1)
        .says("matches no resource");
}

#[test]
fn an_encrypted_state_and_a_missing_terragrunt_name_a_way_on() {
    let mut scene = deleted_db();
    scene.set("TG_TF_PATH", "git");
    scene
        .run("destroy --unit db --terragrunt-path absent --auto-approve")
        .exits(1)
        .says("cannot find Terragrunt");
    scene.put(
        &key("db"),
        &std::fs::read_to_string(project_file("fixtures/states/encrypted.tfstate")).unwrap(),
    );
    scene
        .run("destroy --unit db --auto-approve")
        .exits(1)
        .says("is encrypted")
        .says("terragrunt destroy");
    assert_eq!(scene.names(), [key("app"), key("db")]);
}

#[test]
fn all_orphans_leaves_what_the_default_branch_declares_and_what_needs_a_decision() {
    let mut scene = deleted_db();
    scene.units(&["cache"]);
    scene.clone_with("");
    scene.git("switch -q -c feature");
    scene.delete(&["cache"]);
    scene.rename("app", "web");
    ["db", "cache"]
        .iter()
        .for_each(|unit| drop(scene.put(&key(unit), &state(&[]))));
    scene
        .ok("destroy --orphans --auto-approve")
        .says("origin/main still declares it")
        .says("tgorphan move --unit app --to web");
    assert_eq!(scene.names(), [key("app"), key("cache")]);
}

#[test]
fn a_protection_that_another_environment_may_have_counts() {
    let scene = deleted_db();
    scene.write(
        "root.hcl",
        &root_config("${get_env(\"STAGE\", \"dev\")}/${path_relative_to_include()}"),
    );
    scene.write(
        "db/terragrunt.hcl",
        &format!("{INCLUDE}prevent_destroy = get_env(\"STAGE\", \"dev\") == \"live\"\n"),
    );
    scene.commit();
    scene.put("prod/db/default.tfstate", &state(&["prod"]));
    scene.delete(&["db"]);
    trips_until_allowed(
        &scene,
        "prevent-destroy",
        "destroy --unit gs://acme-state/prod/db --from state",
    );
}
