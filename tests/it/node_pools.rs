//! The story behind the project, with real Terragrunt, a real engine and the real google provider over a mock GKE API.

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

fn write_pool(scene: &Scene, name: &str) {
    let source = "terraform {\n  source = \"${get_path_to_repo_root()}/modules/pool\"\n}\n";
    let dependency = "dependency \"cluster\" {\n  config_path = \"../cluster\"\n}\n";
    let inputs = format!(
        "inputs = {{\n  project = dependency.cluster.outputs.project\n  name = \"{name}\"\n}}\n"
    );
    scene.write(
        &format!("gke/{name}/terragrunt.hcl"),
        &format!("{INCLUDE}{source}{dependency}{inputs}"),
    );
    scene.commit();
}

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
    std::fs::rename(
        scene.repo.join("gke/bbb-node-pool"),
        scene.repo.join("gke/ccc-node-pool"),
    )
    .unwrap();
    write_pool(&scene, "ccc-node-pool");
    scene.apply("gke/ccc-node-pool");
    assert_eq!(
        scene.findings("status action"),
        ["gke/bbb-node-pool renamed destroy"]
    );
    scene
        .ok("destroy --unit bbb-node-pool --auto-approve")
        .says("will be destroyed");
    assert_eq!(gke.running(), ["ccc-node-pool", "test"]);

    scene.ok("check");
    scene.delete(&["gke/ccc-node-pool"]);
    assert_eq!(
        scene.findings("status resources"),
        [r#"gke/ccc-node-pool deleted ["google_container_node_pool.pool"]"#]
    );
    scene.run("check").exits(2);
    // The project is a dependency's output, so only Terragrunt can say what the provider's settings are.
    scene.ok("destroy --unit ccc-node-pool --from state --auto-approve");
    assert_eq!(
        (gke.running(), scene.names()),
        (vec!["test".into()], vec![key("gke/cluster")])
    );
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn after_a_move_terragrunt_plans_no_change_and_all_orphans_go_dependents_first() {
    let (scene, gke) = cluster_and_pool();
    scene.rename("gke/bbb-node-pool", "gke/pool");
    scene
        .terragrunt("gke/pool", "plan -detailed-exitcode")
        .exits(2);
    scene.ok("move --unit bbb-node-pool --auto-approve");
    scene
        .terragrunt("gke/pool", "plan -detailed-exitcode")
        .exits(0);

    scene.units(&["dns"]);
    scene.delete(&["gke"]);
    let record = scene
        .run("destroy --orphans --auto-approve --format json")
        .exits(0)
        .json();
    assert_eq!(
        [&record["changes"][0]["unit"], &record["changes"][1]["unit"]],
        ["gke/pool", "gke/cluster"]
    );
    assert!(gke.running().is_empty() && scene.names().is_empty());
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_wrong_endpoint_does_not_empty_the_state_unless_that_is_allowed() {
    let (mut scene, gke) = cluster_and_pool();
    scene.delete(&["gke/bbb-node-pool"]);
    scene.set(
        "GOOGLE_CONTAINER_CUSTOM_ENDPOINT",
        &format!("{}/elsewhere/v1/", gke.url),
    );
    scene.refused(
        "already-gone",
        "destroy --unit bbb-node-pool --auto-approve",
    );
    scene.refused(
        "already-gone",
        "destroy --unit bbb-node-pool --from state --auto-approve",
    );
    scene.ok("destroy --unit bbb-node-pool --allow already-gone --auto-approve");
    assert_eq!(scene.names(), [key("gke/cluster")]);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_dependency_that_is_gone_is_named_and_does_not_come_back() {
    let (mut scene, gke) = cluster_and_pool();
    scene.units(&["dns"]);
    scene.delete(&["gke"]);
    scene.ok("forget --unit cluster --auto-approve");
    scene
        .run("destroy --unit bbb-node-pool --auto-approve")
        .exits(1)
        .says("gke/cluster, which is already gone")
        .says("--from state");
    scene
        .refused(
            "lost-config",
            "destroy --unit bbb-node-pool --from state --auto-approve",
        )
        .says("`project` of the provider google");
    scene.set("GOOGLE_PROJECT", "acme");
    scene.ok("destroy --unit bbb-node-pool --from state --allow lost-config --auto-approve");
    assert_eq!(
        (gke.running(), scene.names()),
        (vec!["test".into()], vec![])
    );
}
