//! What goes and what stays: whole units, workspaces, `--keep` and `--only`.

use super::scene::scene;
use crate::support::engines::{file, file_at};
use crate::support::*;
use serde_json::json;

#[test]
#[ignore = "needs Terragrunt"]
fn a_whole_unit_goes_in_every_workspace_even_when_its_deletion_is_not_committed() {
    let mut scene = scene();
    scene.deploy("app", &file_at("f", "${terraform.workspace}", ""), "");
    scene.set("TF_WORKSPACE", "blue");
    scene.put("live/app/blue.tfstate", &state(&[]));
    scene.apply("app");
    scene.remove_folder("app");
    // Neither this nor TF_WORKSPACE may reach the engine.
    scene.set("TF_CLI_ARGS_plan", "-target=a.b");

    let before = scene.everything();
    scene
        .ok("destroy --unit app --dry-run")
        .says("2 resources to destroy");
    assert_eq!(scene.everything(), before);
    assert_eq!(scene.files(), ["blue", "default"]);

    scene.ok("destroy --unit app --workspace default --auto-approve");
    assert_eq!(scene.files(), ["blue"]);

    scene.ok("destroy --unit app --auto-approve");
    assert_eq!(scene.files(), NONE);
    assert_eq!(scene.names(), NONE);
    scene.commit();
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_unit_dropped_from_a_stack() {
    let scene = scene();
    let unit = |name: &str| {
        format!(
            r#"
            unit "{name}" {{
              source = "../catalog"
              path   = "{name}"
              values = {{ name = "{name}" }}
            }}
            "#
        )
    };
    scene.write_unit("catalog", "inputs = { name = values.name }\n");
    scene.write("catalog/variables.tf", r#"variable "name" {}"#);
    scene.write_module("catalog/main.tf", &file_at("f", "${var.name}", ""));
    scene.write("eu/terragrunt.stack.hcl", &(unit("a") + &unit("b")));
    scene.commit();
    scene.terragrunt("eu", "stack generate").exits(0);
    scene.apply("eu/.terragrunt-stack/a");
    scene.apply("eu/.terragrunt-stack/b");
    scene.write("eu/terragrunt.stack.hcl", &unit("a"));
    scene.commit();

    scene.ok("destroy --unit b --auto-approve");
    assert_eq!(scene.files(), ["a"]);
    assert_eq!(scene.names(), [key("eu/.terragrunt-stack/a")]);
}

#[test]
#[ignore = "needs Terragrunt"]
fn keep_spares_instances_in_modules_and_all_that_they_need() {
    let scene = scene();
    scene.write(".tgorphan.hcl", r#"keep = ["local_file.db"]"#);
    let sql = file("db", "count = 1") + &file("dump", "depends_on = [local_file.db]");
    scene.write_module("shop/sql/main.tf", &sql);
    let call = r#"
        module "sql" {
          source     = "./sql"
          for_each   = toset(["a.b \"c\" $${d}"])
          depends_on = [local_file.net]
        }
        output "o" { value = 1 }
    "#;
    let module = file("net", "") + &file("app", "") + &file("logs", "") + call;
    scene.deploy("shop", &module, "");
    scene.delete(&["shop"]);

    scene
        .ok("destroy --orphans --keep local_file.logs --auto-approve")
        .says("kept too, because a kept resource depends on them: local_file.net");
    assert_eq!(scene.files(), ["db", "logs", "net"]);
    assert_eq!(scene.names(), NONE);
}

#[test]
fn keeping_a_server_in_one_orphan_keeps_its_databases_in_another() {
    let scene = Scene::new();
    scene.units(&["dns", "server", "app"]);
    scene.delete(&["server", "app"]);
    let server = json!({"id": "main", "name": "main", "project": "acme"});
    let id = "projects/acme/instances/main/databases/shop";
    let database = json!({"id": id, "instance": "main", "project": "acme"});
    let resources = [
        ("google_sql_database_instance", server),
        ("google_sql_database", database),
    ];
    scene.put(&key("server"), &state_of(&resources[..1]));
    scene.put(&key("app"), &state_of(&resources[1..]));

    scene.write(
        ".tgorphan.hcl",
        r#"keep = ["google_sql_database_instance"]"#,
    );

    // A unit that keeps something needs a generated root, and the error names the first such unit.
    scene.fails(
        "destroy --unit app --unit server --from config --dry-run",
        "app cannot be destroyed --from config: keeping a resource",
    );
}

#[test]
#[ignore = "needs Terragrunt"]
fn only_takes_one_instance_with_its_own_dependents_and_forget_leaves_it_running() {
    let scene = scene();
    let module = r#"
        resource "random_uuid" "vm" { count = 3 }
        resource "local_file" "role" {
          count    = 3
          filename = "CLOUD/role${count.index}"
          content  = random_uuid.vm[count.index].result
        }
        output "kept" { value = 1 }
    "#;
    scene.deploy("vms", module, "");

    scene
        .ok("destroy --unit vms --only 'random_uuid.vm[1]' --allow live --auto-approve")
        .says("next apply will create these resources again");
    assert_eq!(scene.files(), ["role0", "role2"]);

    scene
        .ok("forget --unit 'v*' --only 'local_file.role[2]' --auto-approve")
        .says("next apply will create these resources again");
    assert_eq!(scene.files(), ["role0", "role2"]);
    let left = [
        "local_file.role[0]",
        "random_uuid.vm[0]",
        "random_uuid.vm[2]",
    ];
    assert_eq!(scene.tracked("vms"), json!(left));
    assert!(scene.everything()[&key("vms")].contains(r#""kept""#));
}
