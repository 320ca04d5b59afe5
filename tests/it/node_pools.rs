//! The story behind the project: node pools that are renamed and deleted.
//!
//! It runs real Terragrunt, a real engine and the real google provider, over a mock GKE API.

use crate::support::gke::Gke;
use crate::support::*;

const CLUSTER: &str = r#"
provider "google" { project = "acme" }
resource "google_container_cluster" "cluster" {
  name                     = "test"
  location                 = "asia-east1-b"
  remove_default_node_pool = true
  initial_node_count       = 1
  deletion_protection      = false
}
output "project" { value = "acme" }
"#;
const POOL: &str = r#"
variable "project" { type = string }
variable "name" { type = string }
provider "google" { project = var.project }
resource "google_container_node_pool" "pool" {
  name       = var.name
  cluster    = "test"
  location   = "asia-east1-b"
  node_count = 0
}
"#;

/// Commits the unit `gke/NAME`, a pool that takes its project from the cluster's output.
fn write_pool(scene: &Scene, name: &str) {
    let config = format!(
        r#"
        terraform {{
          source = "${{get_path_to_repo_root()}}/modules/pool"
        }}
        dependency "cluster" {{
          config_path = "../cluster"
        }}
        inputs = {{
          project = dependency.cluster.outputs.project
          name    = "{name}"
        }}
        "#
    );
    scene.write_unit(&format!("gke/{name}"), &config);
    scene.commit();
}

/// The cluster `test` and the pool `bbb-node-pool` are both applied.
fn cluster_and_pool() -> (Scene, Gke) {
    let mut scene = Scene::new().with_engines();
    let gke = scene.start_gke();
    scene.write("modules/pool/main.tf", POOL);
    scene.deploy("gke/cluster", CLUSTER, "");
    write_pool(&scene, "bbb-node-pool");
    scene.apply("gke/bbb-node-pool");
    (scene, gke)
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_pool_is_renamed_applied_and_deleted() {
    let (scene, gke) = cluster_and_pool();
    scene.move_folder("gke/bbb-node-pool", "gke/ccc-node-pool");
    write_pool(&scene, "ccc-node-pool");
    scene.apply("gke/ccc-node-pool");
    let expected = ["gke/bbb-node-pool renamed destroy"];
    assert_eq!(scene.findings("status action"), expected);

    scene
        .ok("destroy --unit bbb-node-pool --auto-approve")
        .says("will be destroyed");
    assert_eq!(gke.running(), ["ccc-node-pool", "test"]);
    scene.ok("check");

    scene.delete(&["gke/ccc-node-pool"]);
    let expected = [r#"gke/ccc-node-pool deleted ["google_container_node_pool.pool"]"#];
    assert_eq!(scene.findings("status resources"), expected);
    scene.run("check").exits(2);

    // The project is a dependency's output, so only Terragrunt can give the provider's settings.
    scene.ok("destroy --unit ccc-node-pool --from state --auto-approve");
    assert_eq!(gke.running(), ["test"]);
    assert_eq!(scene.names(), [key("gke/cluster")]);
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn after_a_move_terragrunt_plans_no_change_and_all_orphans_go_dependents_first() {
    let (scene, gke) = cluster_and_pool();
    scene.rename("gke/bbb-node-pool", "gke/pool");
    let plan = "plan -detailed-exitcode";
    scene.terragrunt("gke/pool", plan).exits(2);
    scene.ok("move --unit bbb-node-pool --auto-approve");
    scene.terragrunt("gke/pool", plan).exits(0);

    scene.units(&["dns"]);
    scene.delete(&["gke"]);
    let record = scene.json("destroy --orphans --auto-approve");
    assert_eq!(
        column(&record["changes"], "unit"),
        ["gke/pool", "gke/cluster"]
    );
    assert_eq!(gke.running(), NONE);
    assert_eq!(scene.names(), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_wrong_endpoint_does_not_empty_the_state_unless_that_is_allowed() {
    let (mut scene, gke) = cluster_and_pool();
    scene.delete(&["gke/bbb-node-pool"]);
    let wrong_endpoint = format!("{}/elsewhere/v1/", gke.url);
    scene.set("GOOGLE_CONTAINER_CUSTOM_ENDPOINT", &wrong_endpoint);

    let destroy = "destroy --unit bbb-node-pool --auto-approve";
    scene.refused(&["already-gone"], destroy);
    scene.refused(&["already-gone"], &format!("{destroy} --from state"));
    scene.ok(&format!("{destroy} --allow already-gone"));
    assert_eq!(scene.names(), [key("gke/cluster")]);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_dependency_that_is_gone_is_named_and_does_not_come_back() {
    let (mut scene, gke) = cluster_and_pool();
    scene.units(&["dns"]);
    scene.delete(&["gke"]);
    scene.ok("forget --unit cluster --auto-approve");

    let destroy = "destroy --unit bbb-node-pool --auto-approve";
    scene
        .fails(destroy, "gke/cluster, which has no state at")
        .says("--from state");
    scene
        .refused(&["lost-config"], &format!("{destroy} --from state"))
        .says("`project` of the provider google");

    scene.set("GOOGLE_PROJECT", "acme");
    scene.ok(&format!("{destroy} --from state --allow lost-config"));
    assert_eq!(gke.running(), ["test"]);
    assert_eq!(scene.names(), NONE);
}
