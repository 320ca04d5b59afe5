//! What outlasts a unit that has gone or is broken: its `keep`, its backend and its bucket.

use super::scene::*;
use crate::support::*;
use serde_json::json;

/// `shop/db` has a protected database, so a destroy passes its guards only if that is kept.
fn shop_that_keeps_its_database() -> Scene {
    let scene = web_and_queue();
    let keep = r#"keep = ["google_sql_database_instance"]"#;
    scene.write("shop/.tgorphan.hcl", keep);
    scene.units(&["shop/db", "shop/cart"]);
    scene.put(&key("shop/db"), &protected_database("shop"));
    scene
}

fn protected_database(id: &str) -> String {
    let database = json!({"id": id, "deletion_protection": true});
    state_of(&[("google_sql_database_instance", database)])
}

#[test]
fn a_subfolders_keep_holds_for_its_own_units_after_it_went_with_them() {
    let scene = shop_that_keeps_its_database();
    scene.put(&key("queue"), &protected_database("queue"));
    scene.delete(&["shop", "queue"]);
    passes_guards(&scene, "--unit shop/db");

    let outside = "destroy --unit queue --auto-approve";
    scene.refused(&["deletion-protection"], outside);
}

#[test]
fn a_keep_holds_if_the_change_that_removed_the_unit_dropped_it() {
    // The root's file goes, and another takes its place.
    let scene = shop_that_keeps_its_database();
    scene.rename("shop/.tgorphan.hcl", ".tgorphan.hcl");
    scene.remove_folder("shop/db");
    scene.write(".tgorphan.hcl", "branches = [\"main\"]\n");
    passes_guards(&scene, "--unit shop/db");
    scene.commit();
    passes_guards(&scene, "--unit shop/db");

    // A merge is one change, however many commits it brings.
    let scene = shop_that_keeps_its_database();
    scene.git("switch -q -c change");
    scene.delete(&["shop/db"]);
    scene.write("shop/.tgorphan.hcl", "keep = []\n");
    scene.commit();
    scene.git("switch -q main");
    scene.git("merge -q --no-ff --no-edit change");
    passes_guards(&scene, "--unit shop/db");

    // The state is still at the address that the unit had before a rename.
    let scene = shop_that_keeps_its_database();
    scene.rename("shop/db", "shop/sql");
    scene.write("shop/.tgorphan.hcl", "keep = []\n");
    scene.delete(&["shop/sql"]);
    passes_guards(&scene, "--unit shop/db");
}

#[test]
fn a_keep_that_an_earlier_or_a_later_change_dropped_keeps_nothing() {
    let drop_keep = |scene: &Scene| {
        scene.write("shop/.tgorphan.hcl", "keep = []\n");
        scene.commit()
    };
    let delete_unit = |scene: &Scene| scene.delete(&["shop/db"]);
    for changes in [[drop_keep, delete_unit], [delete_unit, drop_keep]] {
        let scene = shop_that_keeps_its_database();
        for change in changes {
            change(&scene);
        }
        let destroy = "destroy --unit shop/db --auto-approve";
        scene.refused(&["deletion-protection"], destroy);
    }
}

#[test]
fn a_state_that_was_ignored_until_its_unit_went_may_be_someone_elses() {
    let scene = web_and_queue();
    let theirs = "live/shop/db/dba.tfstate";
    let address = format!("gs://{BUCKET}/{theirs}");
    let ignoring = format!("ignore_states = [{address:?}]");
    scene.write("shop/.tgorphan.hcl", &ignoring);
    scene.units(&["shop/db"]);
    scene.deployed(&["shop/db"]);
    scene.put(theirs, &state(&["theirs"]));
    scene.delete(&["shop"]);
    guarded_by(&scene, "no-history", &address).says("ignore_states named");
    passes_guards(&scene, &format!("--unit gs://{BUCKET}/{}", key("shop/db")));
}

#[test]
fn a_backend_that_git_still_tracks_in_a_former_units_folder_keeps_it_uncertain() {
    let scene = web_and_queue();
    scene.git("rm -q queue/terragrunt.hcl");
    scene.write("queue/README.md", "A pipeline applies this folder.\n");
    scene.write("queue/state.tf", "terraform {\n  backend \"gcs\" {}\n}\n");
    scene.commit();
    let expected = ["queue uncertain none"];
    assert_eq!(scene.incomplete_findings("status action"), expected);
    scene.ok("plan").says("queue/state.tf");
    scene.refused(&["not-orphan"], "destroy --unit queue --auto-approve");

    scene.git("rm -q queue/state.tf");
    scene.commit();
    assert_eq!(scene.findings("status action"), ["queue deleted destroy"]);
}

#[test]
fn the_bucket_that_a_broken_unit_last_resolved_to_is_still_scanned() {
    let scene = web_and_queue();
    let vault = backend("acme-vault", "keys", "");
    scene.write("vault/terragrunt.hcl", &vault);
    scene.commit();
    let keys = state(&["keys"]);
    scene.gcs.put("acme-vault", "keys/default.tfstate", &keys);

    scene.write("vault/terragrunt.hcl", &format!("{vault}inputs = {{\n"));
    scene.commit();
    let expected = ["gs://acme-vault/keys uncertain none"];
    assert_eq!(scene.incomplete_findings("status action"), expected);

    scene.delete(&["vault"]);
    let expected = ["gs://acme-vault/keys deleted destroy"];
    assert_eq!(scene.findings("status action"), expected);
}

#[test]
fn a_missing_bucket_is_an_error_for_a_broken_unit_but_not_for_a_deleted_one() {
    let scene = web_and_queue();
    let vault = backend("acme-vault", "keys", "");
    scene.write("vault/terragrunt.hcl", &vault);
    scene.commit();
    scene.write("vault/terragrunt.hcl", &format!("{vault}inputs = {{\n"));
    scene.commit();
    scene.fails("plan", "gs://acme-vault");

    scene.delete(&["vault"]);
    scene.ok("plan").says("Only history names gs://acme-vault");
}

#[test]
fn a_unit_that_is_commented_out_is_reported_as_having_no_backend() {
    let scene = web_and_queue();
    scene.write("queue/terragrunt.hcl", "# Retired.\n");
    scene.commit();
    scene
        .run("plan")
        .says("queue is still a unit, but names no backend");
}
