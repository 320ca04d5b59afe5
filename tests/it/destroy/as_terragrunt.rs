//! A destroy does no more than `terragrunt destroy` would, and works wherever that would.

use super::scene::scene;
use crate::support::engines::{data, file, file_at, on_destroy};
use crate::support::*;
use serde_json::{Value, json};
use std::fs;

/// A hook that adds its own name to the file `log`. `commands` is an HCL list.
fn logging_hook(name: &str, commands: &str) -> String {
    format!(
        r#"
        before_hook "{name}" {{
          commands = {commands}
          execute  = ["sh", "-c", "mkdir -p CLOUD; echo {name} >> CLOUD/log"]
        }}
        "#
    )
}

/// Returns the hooks that have run since the last call.
fn hooks_run(scene: &Scene) -> Vec<String> {
    let log = scene.cloud().join("log");
    let names = fs::read_to_string(&log).unwrap_or_default();
    let _ = fs::remove_file(log);
    names.lines().map(String::from).collect()
}

#[test]
#[ignore = "needs Terragrunt"]
fn plan_hooks_plan_destroy_hooks_destroy_and_no_apply_hook_runs() {
    let scene = scene();
    let hooks = logging_hook("lint", r#"["plan"]"#)
        + &logging_hook("switch", r#"["apply"]"#)
        + &logging_hook("report", r#"["show"]"#)
        + &logging_hook("notify", r#"["apply", "destroy"]"#);
    let hooked = format!("terraform {{{hooks}}}\n");
    let exclude = "exclude {\nif = true\nno_run = true\nactions = [\"destroy\"]\n}\n";
    scene.deploy("app", &data("x", ""), &hooked);
    scene.deploy("vault", &data("y", ""), &(hooked + exclude));
    scene.delete(&["app", "vault"]);
    hooks_run(&scene);

    scene.ok("destroy --unit app --dry-run");
    assert_eq!(hooks_run(&scene), ["lint"]);
    scene.ok("destroy --unit app --auto-approve");
    assert_eq!(hooks_run(&scene), ["lint", "notify"]);

    scene
        .ok("destroy --unit vault --allow prevent-destroy --auto-approve")
        .says("hooks will not run: notify");
    assert_eq!(hooks_run(&scene), ["lint"]);
    assert_eq!(scene.names(), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_hook_that_runs_the_engine_elsewhere_is_not_given_the_units_plan() {
    let scene = scene();
    let config = r#"
        terraform {
          before_hook "addons" {
            commands    = ["destroy"]
            execute     = ["sh", "-c", "$TG_CTX_TF_PATH apply -auto-approve"]
            working_dir = "${get_repo_root()}/drain"
          }
        }
    "#;
    let drain = r#"provisioner "local-exec" { command = "touch CLOUD/drained" }"#;
    scene.write_module("drain/main.tf", &data("drain", drain));
    scene.deploy("app", &file("f", ""), config);
    scene.delete(&["app"]);

    scene.ok("destroy --unit app --auto-approve");
    assert_eq!(scene.files(), ["drained"]);
}

#[test]
fn an_exclude_block_protects_a_unit_only_if_it_may_be_for_destroy() {
    let cases = [
        (r#"true"#, r#"["destroy"]"#, true),
        (r#"true"#, r#"["all"]"#, true),
        (r#"true"#, r#"["all_except_output"]"#, true),
        (r#"run_cmd("false") == "x""#, r#"["destroy"]"#, true),
        (r#"run_cmd("false") == "x""#, r#"["apply"]"#, false),
        (r#"true"#, r#"["apply", "plan"]"#, false),
        (r#"false"#, r#"["destroy"]"#, false),
    ];
    let scene = Scene::new();
    scene.units(&["dns"]);
    for (number, (condition, actions, is_protected)) in cases.into_iter().enumerate() {
        let unit = format!("u{number}");
        let exclude = format!("exclude {{\nif = {condition}\nactions = {actions}\n}}\n");
        scene.write_unit(&unit, &exclude);
        scene.commit();
        scene.deployed(&[&unit]);
        scene.delete(&[&unit]);

        let shown = scene.json(&format!("show --unit {unit}"));
        let expected = Vec::from_iter(is_protected.then_some("prevent-destroy"));
        assert_eq!(column(&shown["guards"], "guard"), expected, "{exclude}");
    }
}

#[test]
fn a_generated_root_would_lose_an_action() {
    let scene = Scene::new();
    scene.units(&["dns"]);
    scene.write_unit("app", "");
    let module = r#"
        resource "terraform_data" "r0" {
          lifecycle {
            action_trigger {
              events  = [before_destroy]
              actions = [action.local_command.drain]
            }
          }
        }
    "#;
    scene.write("app/main.tf", module);
    scene.commit();
    let tracked = [("terraform_data", json!({"id": "a"}))];
    scene.put(&key("app"), &state_of(&tracked));
    scene.delete(&["app"]);

    scene
        .refused(
            &["lost-config"],
            "destroy --unit app --from state --dry-run",
        )
        .says("destroy-time action of terraform_data.r0");
}

#[test]
#[ignore = "needs Terragrunt"]
fn what_a_remote_module_has_let_go_is_kept() {
    let scene = scene();
    let remote = Scene::bare();
    remote.write(
        "main.tf",
        &scene.in_cloud(&(file("db", "") + &file("web", ""))),
    );
    remote.commit();
    let source = format!("git::file://{}//.", remote.repo.display());
    scene.write_unit("shop", &format!("terraform {{ source = {source:?} }}\n"));
    scene.apply("shop");
    let removed = "removed {\nfrom = local_file.db\nlifecycle { destroy = false }\n}\n";
    remote.write("main.tf", &scene.in_cloud(&(file("web", "") + removed)));
    remote.commit();
    scene.commit();
    scene.delete(&["shop"]);

    scene
        .ok("destroy --unit shop --auto-approve")
        .says("`destroy = false`: local_file.db");
    assert_eq!(scene.files(), ["db"]);
    assert_eq!(scene.names(), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn arguments_for_destroy_a_workspace_script_and_ephemeral_values_all_work() {
    let scene = scene();
    let module = data("x", &on_destroy("touch CLOUD/$WHO"))
        + &file("f", "")
        + r#"
        variable "size" {}
        variable "token" { ephemeral = true }
        ephemeral "random_password" "p" { length = var.token }
        "#;
    let config = r#"
        terraform {
          before_hook "workspace" {
            commands = ["plan", "apply", "destroy"]
            execute  = ["sh", "select.sh"]
          }
          extra_arguments "ci" {
            commands  = ["plan"]
            arguments = ["-detailed-exitcode"]
          }
          extra_arguments "changing" {
            commands           = ["apply", "destroy"]
            arguments          = ["-auto-approve", "-var", "token=8"]
            optional_var_files = ["${get_terragrunt_dir()}/size.vars", "absent.vars"]
            env_vars           = { WHO = run_cmd("--terragrunt-quiet", "echo", "destroyer") }
          }
        }
    "#;
    scene.write("app/size.vars", "size = 2\n");
    scene.write(
        "app/select.sh",
        "$TG_CTX_TF_PATH workspace select -or-create blue\n",
    );
    scene.deploy("app", &module, config);
    scene.delete(&["app"]);

    scene.ok("destroy --unit app --auto-approve");
    assert_eq!(scene.files(), ["destroyer"]);
    assert_eq!(scene.names(), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_hook_may_select_the_workspace_in_a_way_that_its_text_does_not_show() {
    let scene = scene();
    let config = r#"
        terraform {
          before_hook "workspace" {
            commands = ["plan", "apply", "destroy"]
            execute  = ["sh", "-c", "how=select; $TG_CTX_TF_PATH workspace $how default"]
          }
        }
    "#;
    scene.deploy("app", &data("x", ""), config);
    scene.delete(&["app"]);

    scene.ok("destroy --unit app --auto-approve");
    assert_eq!(scene.names(), NONE);
}

#[cfg(unix)]
#[test]
fn a_generated_root_has_the_ephemeral_resource_that_a_provider_reads() {
    let scene = Scene::new();
    scene.units(&["dns"]);
    let provider = r#"
        ephemeral "random_password" "token" { length = 12 }
        provider "google" { access_token = ephemeral.random_password.token.result }
    "#;
    scene.write_unit("app", "");
    scene.write("app/main.tf", provider);
    scene.commit();
    let state = state_of(&[("google_service_account", json!({"id": "a"}))]);
    scene.put(&key("app"), &state);
    scene.delete(&["app"]);

    // With no engine, the plan fails only after the guards on a generated root have passed.
    scene.fails(
        "destroy --unit app --from state --tf-path false --dry-run",
        "`false init` failed",
    );
}

#[test]
#[ignore = "needs Terragrunt"]
fn an_orphan_of_a_listed_environment_gets_that_blocks_values() {
    let mut scene = scene();
    scene.write("root.hcl", &staged_root());
    let block = r#"environment "prod" { env = { STAGE = "prod", WHO = "prod-" } }"#;
    scene.write(".tgorphan.hcl", block);
    scene.set("STAGE", "prod");
    let module = file_at("f", "f", &on_destroy("touch CLOUD/$${WHO}drained"));
    scene.deploy("app", &module, "");
    scene.write_unit(
        "vault",
        r#"prevent_destroy = get_env("STAGE", "") == "prod""#,
    );
    scene.put("prod/vault/default.tfstate", &state(&["vault"]));
    scene.commit();
    scene.env.remove("STAGE");
    scene.delete(&["app", "vault"]);

    scene.refused(&["prevent-destroy"], "destroy --unit vault --auto-approve");
    scene
        .ok("destroy --unit app --auto-approve")
        .says("values of the environment prod");
    assert_eq!(scene.files(), ["prod-drained"]);
    assert_eq!(scene.names(), ["prod/vault/default.tfstate"]);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_moved_block_that_was_never_applied_counts_for_keep_protection_and_the_gate() {
    let scene = scene();
    let moved = |more: &str| {
        let block = "moved {\nfrom = local_file.old\nto = local_file.db\n}\n";
        file_at("db", "old", more).replace("content  = \"db\"", "content = \"old\"") + block
    };
    scene.deploy("shop", &file("old", ""), "");
    let protected = moved("lifecycle { prevent_destroy = true }");
    scene.write_module("shop/main.tf", &protected);
    let from_state = "destroy --unit shop --from state --allow live --auto-approve";
    scene.refused(&["prevent-destroy"], from_state);

    scene.write_module("shop/main.tf", &moved(""));
    scene.write(".tgorphan.hcl", "keep = [\"local_file.db\"]\n");
    scene
        .ok("destroy --unit shop --dry-run")
        .says("These are kept, because a `moved` block");

    fs::remove_file(scene.repo.join(".tgorphan.hcl")).unwrap();
    scene.ok("destroy --unit shop --allow live --auto-approve");
    assert_eq!(scene.files(), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn an_error_that_terragrunt_takes_to_be_passing_is_retried() {
    let scene = scene();
    let timeout = "echo Client.Timeout exceeded while awaiting headers; exit 1";
    let fails_once = format!("[ -e CLOUD ] || {{ mkdir CLOUD; {timeout}; }}");
    scene.deploy("app", &data("x", &on_destroy(&fails_once)), "");
    scene.delete(&["app"]);

    scene
        .ok("destroy --unit app --auto-approve")
        .says("retryable error");
    assert_eq!(scene.names(), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_deposed_object_and_a_data_source_pass_the_gate() {
    let scene = scene();
    let read = "data \"local_file\" \"read\" { filename = local_file.f.filename }\n";
    for source in ["config", "state"] {
        scene.deploy(source, &(data("x", "") + &file("f", "") + read), "");
        let mut state: Value = serde_json::from_str(&scene.objects()[&key(source)]).unwrap();
        let mut resources = state["resources"].as_array_mut().unwrap().iter_mut();
        let x = resources.find(|resource| resource["name"] == "x").unwrap();
        let mut deposed = x["instances"][0].clone();
        deposed["deposed"] = "00000001".into();
        deposed["attributes"]["id"] = "older".into();
        x["instances"].as_array_mut().unwrap().push(deposed);
        scene.put(&key(source), &state.to_string());
        scene.delete(&[source]);

        let destroy = format!("destroy --unit {source} --from {source} --auto-approve");
        scene.ok(&destroy).says("3 destroyed");
        assert_eq!(scene.names(), NONE);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs Terragrunt"]
fn a_version_manager_finds_its_file_outside_the_repository_too() {
    use std::os::unix::fs::PermissionsExt;

    let mut scene = scene();
    scene.write(".tool-versions", "opentofu 1\n");
    scene.deploy("old", &(file("a", "") + &file("b", "")), "");
    scene.deploy("new", &data("x", ""), "");
    scene.write_module("new/main.tf", &(data("x", "") + &file("b", "")));
    scene.delete(&["old"]);

    let manager = scene.scratch.path().join("manager");
    let real = &scene.env["TG_TF_PATH"];
    let script = format!(
        r#"#!/bin/sh
        folder=$(pwd -P)
        until [ -f "$folder/.tool-versions" ]; do
          [ "$folder" != / ] || exit 126
          folder=$(dirname "$folder")
        done
        exec {real} "$@"
        "#
    );
    fs::write(&manager, script).unwrap();
    fs::set_permissions(&manager, fs::Permissions::from_mode(0o755)).unwrap();
    scene.set("TG_TF_PATH", manager.to_str().unwrap());

    scene.ok("move --unit old --only local_file.b --to new --auto-approve");
    scene.ok("destroy --unit old --from state --allow renamed --auto-approve");
    assert_eq!(scene.files(), ["b"]);
}
