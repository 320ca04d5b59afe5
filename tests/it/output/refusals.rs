//! The refusal of each guard that needs no engine. `destroy.rs` has the others.

use super::scenes::deleted_db;
use crate::support::transcript::Transcript;
use crate::support::*;
use serde_json::json;

const DESTROY_DB: &str = "destroy --unit db --auto-approve";
const FORGET_DB: &str = "forget --unit db --auto-approve";

#[test]
fn guards_of_every_change() {
    let mut transcript = Transcript::default();
    let scene = deleted_db();
    transcript.note("unconfirmed");
    transcript.run_all(
        &scene,
        &["forget --unit db", "forget --unit db --format json"],
    );

    transcript.note("locked");
    scene.put(&lock_key("db"), LOCK);
    transcript.run(&scene, FORGET_DB);
    transcript.run(&scene, "forget --unit db --dry-run");
    transcript.run(&scene, "unlock --unit db --lock-id 1 --auto-approve");

    transcript.note("locked, after the scan");
    let scene = deleted_db();
    scene.put_after_the_scan(lock_key("db"), LOCK.into());
    transcript.run(&scene, FORGET_DB);

    transcript.note("changed");
    let scene = deleted_db();
    scene.put_after_the_scan(key("db"), state(&["newer"]));
    transcript.run(&scene, FORGET_DB);

    transcript.note("More objections than are spelled out");
    let scene = deleted_db();
    for workspace in ["a", "b", "c", "d", "e", "f", "g"] {
        let name = format!("live/db/{workspace}");
        scene.put(&format!("{name}.tfstate"), &state(&[workspace]));
        scene.put(&format!("{name}.tflock"), LOCK);
    }
    transcript.run(&scene, FORGET_DB);
    transcript.assert_matches("refusals_of_every_change");
}

#[test]
fn guards_of_the_target() {
    let mut transcript = Transcript::default();
    let scene = deleted_db();
    transcript.note("not-orphan");
    transcript.run(&scene, "forget --unit app --auto-approve");
    transcript.run(&scene, "move --unit app --to app --auto-approve");

    transcript.note("occupied");
    transcript.run(&scene, "move --unit db --to app --auto-approve");
    let id = "20200102T150405Z-forget-3fa91c";
    let backup = format!(".tgorphan/backups/{id}/gs/acme-state/{}.backup", key("db"));
    scene.put(&backup, &state(&["older"]));
    transcript.run(&scene, &format!("restore {id} --auto-approve"));

    transcript.note("not-orphan, in another environment");
    scene.write("root.hcl", &staged_root());
    let command = "destroy --unit gs://acme-state/live/app --auto-approve";
    transcript.run(&scene, command);

    transcript.note("plan-mismatch, in another environment");
    let scene = Scene::new().frozen();
    scene.write("root.hcl", &staged_root());
    scene.units(&["app"]);
    scene.deployed(&["app"]);
    scene.rename("app", "web");
    transcript.run(&scene, "move --unit app --auto-approve");
    transcript.run(&scene, "destroy --unit app --allow renamed --auto-approve");

    transcript.note("unresolved");
    let scene = deleted_db();
    scene.write("broken/terragrunt.hcl", "remote_state {");
    transcript.run(&scene, FORGET_DB);

    transcript.note("no-history");
    let mut scene = deleted_db();
    scene.deployed(&["stray"]);
    transcript.run(&scene, "forget --unit stray --auto-approve");
    scene.clone_with("--depth=1");
    transcript.run(&scene, FORGET_DB);

    transcript.note("in-use");
    let scene = deleted_db();
    scene.set_bucket_clock("2020-03-09T00:00:00Z");
    scene.deployed(&["db"]);
    transcript.run(&scene, FORGET_DB);
    transcript.assert_matches("refusals_of_the_target");
}

#[test]
fn guards_of_destroy() {
    let mut transcript = Transcript::default();
    let scene = deleted_db();
    transcript.note("live");
    transcript.run(&scene, "destroy --unit app --auto-approve");

    transcript.note("dependents");
    scene.write_unit("app", &depends_on("../db"));
    transcript.run(&scene, DESTROY_DB);

    transcript.note("renamed");
    let scene = deleted_db();
    scene.rename("app", "web");
    transcript.run(&scene, "destroy --unit app --auto-approve");

    transcript.note("shared-resources: the same resource, a parent, and the same state");
    let scene = deleted_db();
    scene.put(&key("db"), &state(&["app"]));
    transcript.run(&scene, DESTROY_DB);
    let cluster = json!({"id": "projects/p/clusters/c"});
    scene.put(
        &key("db"),
        &state_of(&[("google_container_cluster", cluster)]),
    );
    transcript.run(&scene, DESTROY_DB);
    scene.write("twin/terragrunt.hcl", &root_config("live/app"));
    transcript.run(&scene, "destroy --unit app --allow live --auto-approve");

    transcript.note("unread-states");
    let scene = deleted_db();
    scene.put("other-team/default.tfstate", &encrypted_state());
    transcript.run(&scene, DESTROY_DB);

    transcript.note("deletion-protection and state-bucket");
    let scene = deleted_db();
    let database = json!({"id": "sql", "deletion_protection": true});
    let bucket = json!({"id": BUCKET, "name": BUCKET});
    let resources = [
        ("google_sql_database_instance", database),
        ("google_storage_bucket", bucket),
    ];
    scene.put(&key("db"), &state_of(&resources));
    transcript.run(&scene, DESTROY_DB);

    transcript.note("prevent-destroy, Terragrunt's and a resource's, and lost-config");
    let scene = deleted_db();
    let module = r#"
        resource "google_container_node_pool" "r0" {
          lifecycle { prevent_destroy = true }
          provisioner "local-exec" {
            when    = destroy
            command = "true"
          }
        }
    "#;
    let config = format!("{INCLUDE}prevent_destroy = true\n");
    scene.write("db/terragrunt.hcl", &config);
    scene.write("db/main.tf", module);
    scene.commit();
    scene.delete(&["db"]);
    transcript.run(&scene, "destroy --unit db --from state --auto-approve");

    transcript.note("Several guards at once");
    scene.put(&lock_key("db"), LOCK);
    scene.put(&key("app"), &state(&["db"]));
    transcript.run(&scene, "destroy --unit db");
    transcript.assert_matches("refusals_of_destroy");
}
