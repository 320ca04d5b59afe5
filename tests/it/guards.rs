//! The guards that need no engine. Each is tripped, and each that can be allowed is passed.

use crate::support::*;
use serde_json::json;

/// A destroy that has passed its guards fails with this, because the scene has no engine.
const NO_ENGINE: &str = "cannot find the engine";

/// `app` is live and `db` is deleted. Each has a state with one resource.
fn deleted_db() -> Scene {
    let mut scene = Scene::new();
    scene.units(&["app", "db"]);
    scene.deployed(&["app", "db"]);
    scene.delete(&["db"]);
    scene.set("TG_TF_PATH", "no-such-engine");
    scene
}

/// Asserts that this guard alone refuses the command, and that `--allow` lifts it.
#[track_caller]
fn trips_until_allowed(scene: &Scene, guard: &str, arguments: &str) {
    let command = format!("{arguments} --auto-approve");
    let allow = format!("--allow {guard}");
    scene.refused(&[guard], &command).says(&allow);

    let allowed = format!("{command} {allow}");
    if command.starts_with("destroy") {
        scene.fails(&allowed, NO_ENGINE);
    } else {
        scene.ok(&allowed);
    }
}

#[test]
fn a_refusal_names_every_guard_that_stands() {
    let scene = deleted_db();
    scene.put(&lock_key("db"), LOCK);
    scene.put(&key("app"), &state(&["db"]));

    let guards = ["unconfirmed", "locked", "shared-resources"];
    scene
        .refused(&guards, "destroy --unit db")
        .says("ci@runner");
    let shown = scene.json("show --unit db");
    assert_eq!(
        column(&shown["guards"], "guard"),
        ["locked", "shared-resources"]
    );
}

#[test]
fn a_lock_or_a_write_that_comes_after_the_scan() {
    let cases = [
        ("locked", lock_key("db"), LOCK.to_string()),
        ("changed", key("db"), state(&["newer"])),
    ];
    for (guard, name, text) in cases {
        let scene = deleted_db();
        let mut expected = scene.everything();
        expected.insert(name.clone(), text.clone());
        scene.put_after_the_scan(name, text);

        let ran = scene.run("forget --unit db --auto-approve");
        ran.refused_by(&[guard]);
        assert_eq!(scene.everything(), expected);
    }
}

#[test]
fn not_orphan_and_occupied() {
    let scene = deleted_db();
    scene.refused(&["not-orphan"], "forget --unit app --auto-approve");
    scene.refused(&["occupied"], "move --unit db --to app --auto-approve");

    // This makes the state of `app` another environment's.
    scene.write("root.hcl", &staged_root());
    let unit = format!("--unit gs://{BUCKET}/{}", key("app"));
    for command in ["forget", "destroy", "prune", "move --to app"] {
        scene.refused(&["not-orphan"], &format!("{command} {unit} --auto-approve"));
    }
}

#[test]
fn another_environments_state_is_not_destroyed_or_moved_with_these_variables() {
    let mut scene = Scene::new();
    scene.write("root.hcl", &staged_root());
    scene.units(&["db", "dns"]);
    scene.deployed(&["db", "dns"]);
    scene.rename("db", "sql");

    let destroy = "destroy --unit db --allow renamed --auto-approve";
    scene.refused(&["plan-mismatch"], destroy).says("Set STAGE");
    scene.refused(&["plan-mismatch"], "move --unit db --auto-approve");

    scene.set("STAGE", "live");
    scene.ok("move --unit db --auto-approve");
    assert_eq!(scene.names(), [key("dns"), key("sql")]);
}

#[test]
fn unresolved() {
    let scene = deleted_db();
    scene.write("broken/terragrunt.hcl", "remote_state {");
    trips_until_allowed(&scene, "unresolved", "forget --unit db");
}

#[test]
fn no_history() {
    let mut scene = deleted_db();
    scene.clone_with("--depth=1");
    trips_until_allowed(&scene, "no-history", "forget --unit db");
}

/// `db` was deleted on a branch in 2019, the branch was merged at this time, and the state is new.
fn deletion_merged_at(time: &str) -> Scene {
    let mut scene = Scene::new();
    scene.set("GIT_COMMITTER_DATE", "2019-01-01T00:00:00Z");
    scene.units(&["app", "db"]);
    scene.git("switch -q -c feature");
    scene.delete(&["db"]);
    scene.git("switch -q main");
    scene.set("GIT_COMMITTER_DATE", time);
    scene.git("merge -q --no-ff -m merge feature");
    scene.deployed(&["db"]);
    scene
}

#[test]
fn in_use_counts_from_the_merge() {
    let now = format!("{} +0000", jiff::Timestamp::now().as_second());
    let scene = deletion_merged_at(&now);
    scene.ok("forget --unit db --auto-approve");
}

#[test]
fn in_use_does_not_count_our_own_writes() {
    let scene = deletion_merged_at("2020-01-01T00:00:00Z");
    trips_until_allowed(&scene, "in-use", "forget --unit db");

    let listing = scene.json("restore");
    let id = listing["backups"][0]["id"].as_str().unwrap();
    scene.ok(&format!("restore {id} --auto-approve"));
    scene.ok("forget --unit db --auto-approve");
}

#[test]
fn live_renamed_and_dependents() {
    let scene = deleted_db();
    trips_until_allowed(&scene, "live", "destroy --unit app");

    scene.write_unit("app", &depends_on("../db"));
    trips_until_allowed(&scene, "dependents", "destroy --unit db");

    scene.commit();
    scene.rename("app", "web");
    trips_until_allowed(&scene, "renamed", "destroy --unit app");
    scene
        .refused(&["dependents"], "destroy --unit db --auto-approve")
        .says("needed by app");
}

#[test]
fn shared_resources_and_unread_states() {
    let scene = deleted_db();
    let parent_of_apps_pool = json!({"id": "projects/p/clusters/c"});
    let cluster = ("google_container_cluster", parent_of_apps_pool);
    let number = ("random_integer", json!({"id": "4"}));
    scene.put(&key("db"), &state_of(&[cluster, number.clone()]));
    trips_until_allowed(&scene, "shared-resources", "destroy --unit db");

    // Two random numbers with one ID are not the same resource.
    scene.put(&key("app"), &state_of(&[number]));
    scene.put("other-team/default.tfstate", &encrypted_state());
    trips_until_allowed(&scene, "unread-states", "destroy --unit db");
}

#[test]
fn protected_resources_and_state_buckets_can_only_be_kept() {
    let scene = deleted_db();
    let database = json!({"id": "sql", "settings": [{"deletion_protection_enabled": true}]});
    let bucket = json!({"id": BUCKET, "name": BUCKET});
    let resources = [
        ("google_sql_database_instance", database),
        ("google_storage_bucket", bucket),
    ];
    scene.put(&key("db"), &state_of(&resources));

    let destroy = "destroy --unit db --auto-approve";
    scene
        .refused(&["deletion-protection", "state-bucket"], destroy)
        .says("--keep google_sql_database_instance.r0")
        .says("git restore");
    scene.refused(&["state-bucket"], &format!("{destroy} --keep '*.r0'"));
    scene.fails(&format!("{destroy} --keep '*'"), NO_ENGINE);
    scene.fails(&format!("{destroy} --keep a.typo"), "matches no resource");
}

#[test]
fn an_encrypted_state_and_a_missing_terragrunt_name_a_way_on() {
    let mut scene = deleted_db();
    // Any program will do as the engine, since it is never run.
    scene.set("TG_TF_PATH", "git");
    scene.fails(
        "destroy --unit db --terragrunt-path absent --auto-approve",
        "cannot find Terragrunt",
    );

    scene.put(&key("db"), &encrypted_state());
    scene
        .fails("forget --unit db --only a.b --auto-approve", "is encrypted")
        .says("terragrunt state rm");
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
    scene.emptied(&["db", "cache"]);

    scene
        .ok("destroy --orphans --auto-approve")
        .says("origin/main still has it")
        .says("tgorphan move --unit app --to web");
    assert_eq!(scene.names(), [key("app"), key("cache")]);
}

#[test]
fn a_protection_that_another_environment_may_have_counts() {
    let scene = deleted_db();
    scene.write("root.hcl", &staged_root());
    scene.write_unit(
        "db",
        r#"prevent_destroy = get_env("STAGE", "dev") == "live""#,
    );
    scene.commit();
    scene.put("prod/db/default.tfstate", &state(&["prod"]));
    scene.delete(&["db"]);

    let command = "destroy --unit gs://acme-state/prod/db --from state --allow no-history";
    trips_until_allowed(&scene, "prevent-destroy", command);
}

/// A namespace `shop` in the cluster that gave it this unique ID.
fn namespace(uid: &str) -> String {
    let attributes = json!({"id": "shop", "metadata": [{"name": "shop", "uid": uid}]});
    state_of(&[("kubernetes_namespace_v1", attributes)])
}

#[test]
fn a_release_is_in_the_namespace_whose_state_is_nearest_to_its_own() {
    let mut scene = Scene::new();
    scene.units(&["dev/namespaces", "dev/web", "prod/namespaces", "prod/web"]);
    scene.delete(&["dev/namespaces"]);
    scene.set("TG_TF_PATH", "no-such-engine");
    let release = json!({"id": "web", "name": "web", "namespace": "shop"});
    let release = state_of(&[("helm_release", release)]);
    scene.put(&key("dev/namespaces"), &namespace("1"));
    scene.put(&key("prod/namespaces"), &namespace("2"));
    scene.put(&key("prod/web"), &release);

    let destroy = "destroy --unit dev/namespaces --auto-approve";
    scene.fails(destroy, NO_ENGINE);
    scene.put(&key("dev/web"), &release);
    scene
        .refused(&["shared-resources"], destroy)
        .says("contains helm_release.r0")
        .says(&key("dev/web"));
}

#[test]
fn a_key_that_a_live_disk_names_has_a_dependent() {
    let scene = deleted_db();
    let name = "projects/acme/locations/eu/keyRings/main/cryptoKeys/disks";
    let disk = json!({"id": "data", "disk_encryption_key": [{"kms_key_self_link": name}]});
    scene.put(
        &key("db"),
        &state_of(&[("google_kms_crypto_key", json!({"id": name}))]),
    );
    scene.put(&key("app"), &state_of(&[("google_compute_disk", disk)]));
    trips_until_allowed(&scene, "dependents", "destroy --unit db");
}

#[test]
fn a_refusal_names_all_that_must_be_kept() {
    let scene = deleted_db();
    scene.put(&key("db"), &state(&["a", "own", "b"]));
    scene.put(&key("app"), &state(&["a", "b"]));

    let destroy = "destroy --unit db --auto-approve";
    let keeps = "--keep google_container_node_pool.r0 --keep google_container_node_pool.r2";
    scene.refused(&["shared-resources"], destroy).says(keeps);
    scene.fails(&format!("{destroy} {keeps}"), NO_ENGINE);
}

#[test]
fn a_lock_in_another_state_protects_all_that_is_under_it() {
    let scene = deleted_db();
    let group = "/subscriptions/1/resourceGroups/main";
    let disk = json!({"id": format!("{group}/providers/Microsoft.Compute/disks/data")});
    scene.put(&key("db"), &state_of(&[("azurerm_managed_disk", disk)]));
    let lock_on = |scope: &str| state_of(&[("azurerm_management_lock", json!({"scope": scope}))]);

    let destroy = "destroy --unit db --auto-approve";
    scene.put(&key("app"), &lock_on(group));
    scene
        .refused(&["deletion-protection"], destroy)
        .says("azurerm_management_lock.r0");
    scene.put(&key("app"), &lock_on(&format!("{group}-2")));
    scene.fails(destroy, NO_ENGINE);
}
