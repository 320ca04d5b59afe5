//! What a destroy takes from a deleted unit's configuration: providers, protections and hooks.

use super::scene::scene;
use crate::support::engines::{data, file, file_at, on_destroy};
use crate::support::*;

fn cluster(name: &str, more: &str) -> String {
    format!(
        r#"
        resource "google_container_cluster" "{name}" {{
          name                = "{name}"
          location            = "z-z1-a"
          initial_node_count  = 1
          deletion_protection = false
          {more}
        }}
        "#
    )
}

#[test]
#[ignore = "needs Terragrunt"]
fn aliased_and_child_module_providers_get_their_settings_from_the_old_configuration() {
    let mut scene = scene();
    let gke = scene.start_gke();
    // Only the providers' own settings can lead them to the server.
    let endpoint = scene.env.remove("GOOGLE_CONTAINER_CUSTOM_ENDPOINT");
    let endpoint = endpoint.unwrap();
    let child = r#"
        variable "url" {}
        locals { endpoint = var.url }
        provider "google" {
          project                   = "acme"
          container_custom_endpoint = local.endpoint
        }
    "#;
    let root = r#"
        variable "path" {}
        variable "url" {}
        data "local_file" "url" { filename = var.path }
        locals { endpoint = data.local_file.url.content }
        provider "google" {
          alias                     = "eu"
          project                   = "acme"
          container_custom_endpoint = local.endpoint
        }
        module "child" {
          source = "./child"
          url    = var.url
        }
    "#;
    let config = format!(
        r#"
        inputs = {{
          url  = "{endpoint}"
          path = "${{get_repo_root()}}/endpoint.txt"
        }}
        "#
    );
    scene.write("endpoint.txt", &endpoint);
    scene.write("two/child/main.tf", &(cluster("inner", "") + child));
    let module = cluster("outer", "provider = google.eu") + root;
    scene.deploy("two", &module, &config);
    scene.delete(&["two"]);
    let running = ["default-pool", "default-pool", "inner", "outer"];
    assert_eq!(gke.running(), running);

    scene.ok("destroy --unit two --from state --terragrunt-path absent --auto-approve");
    assert_eq!(gke.running(), NONE);
    assert_eq!(scene.names(), NONE);
}

/// `many` is deleted, and has the files `a` and `b`, each from its own instance of a provider.
fn deleted_unit_with_provider_for_each() -> Scene {
    let mut scene = scene();
    scene.set("TG_TF_PATH", "tofu");
    let provider = r#"
        locals { keys = toset(["a", "b"]) }
        provider "local" {
          alias    = "by"
          for_each = local.keys
        }
    "#;
    let for_each = r#"
        for_each = toset(["a", "b"])
        provider = local.by[each.key]
    "#;
    let module = file_at("f", "${each.key}", for_each) + provider;
    scene.deploy("many", &module, "");
    scene.delete(&["many"]);
    scene
}

#[test]
#[ignore = "needs Terragrunt"]
fn opentofus_provider_for_each_with_history() {
    let scene = deleted_unit_with_provider_for_each();
    scene.ok(r#"destroy --unit many --keep 'local_file.f["b"]' --auto-approve"#);
    assert_eq!(scene.files(), ["b"]);
    assert_eq!(scene.names(), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn opentofus_provider_for_each_without_history() {
    let mut scene = deleted_unit_with_provider_for_each();
    scene.clone_with("--depth=1");
    scene.ok(r#"destroy --unit many --keep 'local_file.f["b"]' --allow no-history --auto-approve"#);
    assert_eq!(scene.files(), ["b"]);
    assert_eq!(scene.names(), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn protections_and_provisioners_outlive_the_folder_also_in_a_remote_module() {
    let scene = scene();
    let protection = "lifecycle { prevent_destroy = true }";
    let remote = Scene::bare();
    remote.write("main.tf", &scene.in_cloud(&file("far", protection)));
    remote.commit();
    let source = format!("git::file://{}//.", remote.repo.display());
    scene.write_unit("far", &format!("terraform {{ source = {source:?} }}\n"));
    scene.apply("far");
    scene.deploy("vault", &file("vault", ""), "prevent_destroy = true\n");
    scene.deploy("ledger", &file("ledger", protection), "");
    let hooked = file("node", &on_destroy("touch CLOUD/drained")) + &data("spare", "");
    scene.deploy("hooked", &hooked, "");
    scene.delete(&["far", "vault", "ledger", "hooked"]);

    for unit in ["far", "vault", "ledger"] {
        for source in ["config", "state"] {
            let command = format!("destroy --unit {unit} --from {source} --auto-approve");
            scene.refused(&["prevent-destroy"], &command);
        }
    }
    let command = "destroy --unit hooked --from state --auto-approve";
    scene.refused(&["lost-config"], command);
    scene
        .refused(
            &["lost-config"],
            &format!("{command} --keep terraform_data.spare"),
        )
        .says("Only a generated root can keep terraform_data.spare");

    let allowed = "destroy --allow prevent-destroy --auto-approve";
    scene.ok(&format!(
        "{allowed} --unit hooked --unit vault --unit ledger"
    ));
    scene.ok(&format!("{allowed} --unit far --from state"));
    assert_eq!(scene.files(), ["drained"]);
    assert_eq!(scene.names(), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_git_ignored_file_is_named_and_a_narrowed_plan_fails_the_gate() {
    let scene = scene();
    scene.write(".git/info/exclude", "secret.txt\n");
    scene.write("secret.txt", "x");
    let reads = r#"inputs = { x = file("../secret.txt") }"#;
    scene.deploy("reads", &file("reads", ""), reads);
    let narrows = r#"
        terraform {
          extra_arguments "x" {
            commands  = ["plan"]
            arguments = ["-target=a.b"]
          }
        }
    "#;
    scene.deploy("sly", &file("sly", ""), narrows);
    scene.delete(&["reads", "sly"]);

    scene.fails(
        "destroy --unit reads --auto-approve",
        "reads secret.txt, which is not in that commit",
    );
    scene
        .refused(&["plan-mismatch"], "destroy --unit sly --auto-approve")
        .says("leave local_file.sly alone");

    scene.ok("destroy --unit reads --unit sly --from state --auto-approve");
    assert_eq!(scene.files(), NONE);
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn destroy_hooks_run_and_the_plan_is_applied_in_its_own_environment() {
    let scene = scene();
    // The key has a no-break space, which the engines print as an escape.
    let for_each = "for_each = toset([\"a\u{a0}b\"])";
    let provisioner = on_destroy("touch CLOUD/$WHO");
    let module = data("x", &format!("{for_each}\n{provisioner}")) + "variable \"a\" {}\n";
    let arguments = r#"
        extra_arguments "v" {
          commands  = get_terraform_commands_that_need_vars()
          arguments = ["-var", "a=1"]
        }
        extra_arguments "e" {
          commands = ["plan"]
          env_vars = { WHO = "planner" }
        }
    "#;
    let hook = r#"
        before_hook "drain" {
          commands = ["destroy"]
          execute  = ["touch", "CLOUD/drained"]
        }
    "#;
    let plain = format!("terraform {{{arguments}}}\n");
    let hooked = format!("terraform {{{arguments}{hook}}}\n");
    scene.deploy("plain", &(file("f", "") + &module), &plain);
    scene.deploy("hooked", &module, &hooked);
    scene.delete(&["plain", "hooked"]);

    scene
        .ok("destroy --unit hooked --from state --allow lost-config --dry-run")
        .says("hooks will not run: drain");

    scene.ok("destroy --orphans --auto-approve");
    assert_eq!(scene.files(), ["drained", "planner"]);
    assert_eq!(scene.names(), NONE);
}
