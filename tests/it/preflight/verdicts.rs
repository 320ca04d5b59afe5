//! When a unit with no state may start from nothing.

use super::*;
use crate::support::blocks::{forgotten, moved};
use serde_json::{Value, json};

const MOVE: &str = "move --unit dns --to zones --auto-approve";
const POOL: &str = "terraform {\n  source = \"tfr:///acme/pool/x\"\n}\n\
    inputs = {\n  name = \"batch\"\n  machine_type = \"n2-highmem-8\"\n}\n";
const ALL_ACKNOWLEDGED: &str = r#"acknowledged {
  state  = "gs://acme-state/live/**"
  reason = "later"
  until  = "2999-01-01"
}
"#;

/// Runs the command that a refusal advises, as it is printed.
#[track_caller]
fn follow_advice(scene: &Scene, refusal: &Ran) {
    let (_, rest) = refusal.err.split_once("`tgorphan ").unwrap();
    let (arguments, _) = rest.split_once('`').unwrap();
    scene.ok(&format!("{arguments} --auto-approve"));
}

/// What OpenTofu's encryption makes of an empty state: the same keys, and less data.
fn encrypted_empty_state() -> String {
    let mut state: Value = serde_json::from_str(&encrypted_state()).unwrap();
    state["encrypted_data"] = json!("A".repeat(240));
    state.to_string()
}

#[test]
fn a_renamed_unit_is_refused_until_the_advised_move_has_run() {
    let scene = renamed();
    refuses(&scene, "zones").says("Its state is still at gs://acme-state/live/dns/");
    scene.emptied(&["zones"]);
    let refusal = refuses(&scene, "zones");
    follow_advice(&scene, &refusal);
    passes(&scene, "zones").says("zones has its state");
}

#[test]
fn an_encrypted_state_counts_unless_it_is_too_small_to_hold_a_resource() {
    let scene = renamed();
    scene.put(&key("zones"), &encrypted_empty_state());
    refuses(&scene, "zones");
    scene.put(&key("zones"), &encrypted_state());
    passes(&scene, "zones");
}

#[test]
fn a_new_unit_passes_whatever_is_wrong_with_its_neighbours() {
    let scene = renamed();
    scene.write_unit("fresh", "");
    scene.write("broken/terragrunt.hcl", "inputs = {");
    scene.write("far/terragrunt.hcl", &backend("no-such-bucket", "far", ""));
    scene.write(".tgorphan.hcl", &forgotten("db", ""));
    passes(&scene, "fresh").says("fresh has no state, and none was found");
    refuses(&scene, "zones");
}

#[test]
fn a_removed_block_or_an_allowance_lets_it_start_anew_and_an_acknowledgement_does_not() {
    let mut scene = renamed();
    scene.ok("preflight --working-dir zones --allow unmoved");
    scene.write(".tgorphan.hcl", &forgotten("dns", ""));
    passes(&scene, "zones");
    scene.write(".tgorphan.hcl", ALL_ACKNOWLEDGED);
    refuses(&scene, "zones");
    scene.set("TGORPHAN_PREFLIGHT_ALLOW", "unmoved");
    passes(&scene, "zones");
}

#[test]
fn a_block_outranks_history_in_saying_which_unit_waits() {
    let scene = renamed();
    scene.units(&["domains"]);
    scene.write(".tgorphan.hcl", &moved("dns", "domains", ""));
    refuses(&scene, "domains")
        .says("The block at .tgorphan.hcl:1 gives it gs://acme-state/live/dns/")
        .says("Run `tgorphan apply` first");
    passes(&scene, "zones");
}

#[test]
fn the_new_half_of_a_split_waits_while_its_resources_are_in_the_old_one() {
    let scene = deployed();
    scene.put(&key("db"), &state(&["main", "replica"]));
    scene.units(&["replica"]);
    let only = r#"only = ["google_container_node_pool.r1"]"#;
    scene.write(".tgorphan.hcl", &moved("db", "replica", only));
    refuses(&scene, "replica").says("gives it google_container_node_pool.r1, which is still in");
    scene.put(&key("db"), &state(&["main"]));
    passes(&scene, "replica");
}

#[test]
fn a_possible_heir_waits_unless_the_orphan_is_acknowledged() {
    let scene = deployed();
    for unit in ["old/pool", "new/pool"] {
        scene.write_unit(unit, POOL);
        scene.commit();
    }
    scene.deployed(&["old/pool"]);
    scene.delete(&["old"]);
    let refusal = refuses(&scene, "new/pool").says("It may take the place of old/pool");

    scene.write(".tgorphan.hcl", ALL_ACKNOWLEDGED);
    passes(&scene, "new/pool").says("may be waiting for gs://acme-state/live/old/pool/");
    follow_advice(&scene, &refusal);
    passes(&scene, "new/pool").says("has its state");
}

#[test]
fn only_the_workspace_and_the_environment_that_are_being_applied_count() {
    let mut scene = Scene::new();
    scene.write("root.hcl", &staged_root());
    scene.units(&["dns"]);
    scene.put("prod/dns/blue.tfstate", &state(&["dns"]));
    scene.rename("dns", "zones");

    scene.set("TF_WORKSPACE", "blue");
    passes(&scene, "zones");
    scene.set("STAGE", "prod");
    refuses(&scene, "zones").says("zones (workspace blue) has no state");
    scene.set("TF_WORKSPACE", "");
    passes(&scene, "zones").says("may be waiting for gs://acme-state/prod/dns/blue.tfstate");

    // The engine records its choice in the cache, which also holds a copy of the unit's file.
    let cache = "zones/.terragrunt-cache/a/b";
    scene.write_unit(cache, "");
    scene.write(&format!("{cache}/.terraform/environment"), "blue");
    refuses(&scene, cache).says("zones (workspace blue) has no state");
}

#[test]
fn a_former_address_counts_though_something_else_has_a_claim_to_it() {
    let scene = deployed();
    scene.git("branch staging");
    scene.rename("dns", "zones");
    refuses(&scene, "zones").says("The branch staging still deploys dns.");
    scene.write(".tgorphan.hcl", &forgotten("dns", ""));
    passes(&scene, "zones");

    let scene = renamed();
    scene.units(&["dns"]);
    refuses(&scene, "zones").says("dns has that address now.");
    scene.set_bucket_clock("2199-01-01T00:00:00Z");
    scene.deployed(&["dns"]);
    passes(&scene, "zones");
}

#[test]
fn a_checkout_from_before_a_move_is_refused_though_it_has_no_branch_with_the_rename() {
    let scene = renamed();
    scene.ok(MOVE);
    scene.rename("zones", "domains");
    scene.ok("move --unit zones --to domains --auto-approve");
    let latest = scene.git("rev-parse HEAD");
    scene.git("reset -q --hard HEAD~2");
    refuses(&scene, "dns").says("moved to gs://acme-state/live/domains/default.tfstate");

    // Once the checkout knows of the move, a unit of the old name is a new one.
    scene.git(&format!("reset -q --hard {latest}"));
    scene.units(&["dns"]);
    passes(&scene, "dns");
}

#[test]
fn a_state_that_another_tool_has_moved_is_found_through_the_branch_that_renames_its_unit() {
    let scene = deployed();
    scene.units(&["fresh"]);
    scene.git("switch -q -c change");
    scene.rename("dns", "zones");
    scene.git("switch -q main");
    scene.emptied(&["dns"]);
    passes(&scene, "dns");
    scene.deployed(&["zones"]);
    refuses(&scene, "dns").says("The branch change has it as zones");
    passes(&scene, "fresh");
}

#[test]
fn what_hides_the_state_is_an_error_for_its_own_address_and_otherwise_a_warning() {
    let mut scene = renamed();
    scene.gcs.forbid(|request| request.op == "list");
    refuses(&scene, "zones").says("Its bucket could not be listed.");
    scene.gcs.forbid(|_| true);
    scene.fails("preflight --working-dir db", "permission is denied");
    scene.gcs.heal();
    scene.fails("preflight", "there is no Terragrunt unit in");
    scene.clone_with("--depth 1");
    passes(&scene, "zones").says("The clone is shallow");
}

#[test]
fn a_unit_that_comes_back_after_it_was_forgotten_is_told_of_its_backup() {
    let scene = deployed();
    scene.delete(&["dns"]);
    scene.ok("forget --unit dns --auto-approve");
    scene.git("revert --no-edit HEAD");
    let warned = passes(&scene, "dns").says("was forgotten");
    follow_advice(&scene, &warned);
    passes(&scene, "dns").says("dns has its state");
}
