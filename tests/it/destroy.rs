//! `destroy` and `forget --only` with real Terragrunt and a real engine, on resources that are files.

use crate::support::engines::{file, on_destroy};
use crate::support::*;
use serde_json::json;

const NONE: [&str; 0] = [];

fn scene() -> Scene {
    let scene = Scene::new().with_engines();
    scene.units(&["dns"]);
    scene
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_whole_unit_goes_in_every_workspace_even_when_its_deletion_is_not_committed() {
    let mut scene = scene();
    scene.deploy(
        "app",
        &file("f", "").replace("CLOUD/f", "CLOUD/${terraform.workspace}"),
        "",
    );
    scene.set("TF_WORKSPACE", "blue");
    scene.put("live/app/blue.tfstate", &state(&[]));
    scene.apply("app");
    std::fs::remove_dir_all(scene.repo.join("app")).unwrap();
    scene.set("TF_CLI_ARGS_plan", "-target=a.b");
    let before = scene.everything();
    scene
        .ok("destroy --unit app --dry-run")
        .says("2 resources to destroy");
    assert_eq!((scene.everything(), scene.files().len()), (before, 2));
    scene.ok("destroy --unit app --workspace default --auto-approve");
    assert_eq!(scene.files(), ["blue"]);
    scene.ok("destroy --unit app --auto-approve");
    assert!(scene.files().is_empty() && scene.names().is_empty());
    scene.commit();
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_unit_dropped_from_a_stack() {
    let scene = scene();
    let block = |name: &str| {
        format!(
            "unit \"{name}\" {{\n source = \"../catalog\"\n path = \"{name}\"\n values = {{ name = \"{name}\" }}\n}}\n"
        )
    };
    scene.write(
        "catalog/terragrunt.hcl",
        &format!("{INCLUDE}inputs = {{ name = values.name }}\n"),
    );
    scene.write_module(
        "catalog/main.tf",
        &format!(
            "variable \"name\" {{}}\n{}",
            file("f", "").replace("CLOUD/f", "CLOUD/${var.name}")
        ),
    );
    scene.write("eu/terragrunt.stack.hcl", &(block("a") + &block("b")));
    scene.commit();
    scene.terragrunt("eu", "stack generate").exits(0);
    ["a", "b"]
        .iter()
        .for_each(|name| scene.apply(&format!("eu/.terragrunt-stack/{name}")));
    scene.write("eu/terragrunt.stack.hcl", &block("a"));
    scene.commit();
    scene.ok("destroy --unit b --auto-approve");
    assert_eq!(
        (scene.files(), scene.names()),
        (vec!["a".into()], vec![key("eu/.terragrunt-stack/a")])
    );
}

#[test]
#[ignore = "needs Terragrunt"]
fn keep_spares_instances_in_modules_and_all_that_they_need() {
    let scene = scene();
    scene.write(".tgorphan.hcl", "keep = [\"local_file.db\"]\n");
    scene.write_module(
        "shop/sql/main.tf",
        &(file("db", "count = 1") + &file("dump", "depends_on = [local_file.db]")),
    );
    let module = "module \"sql\" {\n source = \"./sql\"\n for_each = toset([\"a.b \\\"c\\\" $${d}\"])\n depends_on = [local_file.net]\n}\n";
    scene.deploy(
        "shop",
        &format!(
            "{module}{}{}{}output \"o\" {{ value = 1 }}\n",
            file("net", ""),
            file("app", ""),
            file("logs", "")
        ),
        "",
    );
    scene.delete(&["shop"]);
    scene
        .ok("destroy --orphans --keep local_file.logs --auto-approve")
        .says("kept too, because a kept resource depends on them: local_file.net");
    assert_eq!(
        (scene.files(), scene.names()),
        (["db", "logs", "net"].map(String::from).into(), vec![])
    );
}

#[test]
#[ignore = "needs Terragrunt"]
fn only_takes_one_instance_with_its_own_dependents_and_forget_leaves_it_running() {
    let scene = scene();
    let roles = "resource \"local_file\" \"role\" {\n count = 3\n filename = \"CLOUD/role${count.index}\"\n content = random_uuid.vm[count.index].result\n}\n";
    scene.deploy(
        "vms",
        &format!("resource \"random_uuid\" \"vm\" {{ count = 3 }}\n{roles}output \"kept\" {{ value = 1 }}\n"),
        "",
    );
    scene
        .ok("destroy --unit vms --only 'random_uuid.vm[1]' --allow live --auto-approve")
        .says("next apply will create these resources again");
    assert_eq!(scene.files(), ["role0", "role2"]);
    scene
        .ok("forget --unit 'v*' --only 'local_file.role[2]' --auto-approve")
        .says("next apply will create these resources again");
    assert_eq!(scene.files(), ["role0", "role2"]);
    assert_eq!(
        scene.tracked("vms"),
        json!([
            "local_file.role[0]",
            "random_uuid.vm[0]",
            "random_uuid.vm[2]"
        ])
    );
    assert!(scene.everything()[&key("vms")].contains("\"kept\""));
}

#[test]
#[ignore = "needs Terragrunt"]
fn aliased_and_child_module_providers_get_their_settings_from_the_old_configuration() {
    let mut scene = scene();
    let gke = scene.start_gke();
    let endpoint = scene
        .env
        .remove("GOOGLE_CONTAINER_CUSTOM_ENDPOINT")
        .unwrap();
    let cluster = |name: &str, provider: &str| {
        format!(
            "resource \"google_container_cluster\" \"{name}\" {{\n {provider}\n name = \"{name}\"\n location = \"z-z1-a\"\n initial_node_count = 1\n deletion_protection = false\n}}\n"
        )
    };
    let provider = |more: &str| {
        format!(
            "provider \"google\" {{\n {more}\n project = \"acme\"\n container_custom_endpoint = local.endpoint\n}}\n"
        )
    };
    scene.write(
        "two/child/main.tf",
        &format!(
            "variable \"url\" {{}}\nlocals {{ endpoint = var.url }}\n{}{}",
            provider(""),
            cluster("inner", "")
        ),
    );
    scene.write_module("endpoint.txt", &endpoint);
    let read = format!(
        "data \"local_file\" \"url\" {{ filename = var.path }}\nvariable \"path\" {{}}\nlocals {{ endpoint = data.local_file.url.content }}\n{}",
        provider("alias = \"eu\"")
    );
    let root = format!(
        "{read}{}variable \"url\" {{}}\nmodule \"child\" {{\n source = \"./child\"\n url = var.url\n}}\n",
        cluster("outer", "provider = google.eu")
    );
    scene.deploy(
        "two",
        &root,
        &format!("inputs = {{\n url = \"{endpoint}\"\n path = \"${{get_repo_root()}}/endpoint.txt\"\n}}\n"),
    );
    scene.delete(&["two"]);
    assert_eq!(gke.running().len(), 4);
    scene.ok("destroy --unit two --from state --terragrunt-path absent --auto-approve");
    assert!(gke.running().is_empty() && scene.names().is_empty());
}

#[test]
#[ignore = "needs Terragrunt"]
fn opentofus_provider_for_each_with_and_without_history() {
    for has_history in [true, false] {
        let mut scene = scene();
        scene.set("TG_TF_PATH", "tofu");
        let provider = "locals { keys = toset([\"a\", \"b\"]) }\nprovider \"local\" {\n alias = \"by\"\n for_each = local.keys\n}\n";
        let files = file(
            "f",
            "for_each = toset([\"a\", \"b\"])\n provider = local.by[each.key]",
        )
        .replace("CLOUD/f", "CLOUD/${each.key}");
        scene.deploy("many", &format!("{provider}{files}"), "");
        scene.delete(&["many"]);
        if !has_history {
            scene.clone_with("--depth=1");
        }
        scene.ok(
            "destroy --unit many --keep 'local_file.f[\"b\"]' --allow no-history --auto-approve",
        );
        assert_eq!((scene.files(), scene.names()), (vec!["b".into()], vec![]));
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn protections_and_provisioners_outlive_the_folder_also_in_a_remote_module() {
    let (scene, remote) = (scene(), Scene::bare());
    let cloud = scene.scratch.path().join("cloud");
    remote.write(
        "main.tf",
        &file("far", "lifecycle { prevent_destroy = true }")
            .replace("CLOUD", cloud.to_str().unwrap()),
    );
    remote.commit();
    scene.write(
        "far/terragrunt.hcl",
        &format!(
            "{INCLUDE}terraform {{\n source = \"git::file://{}//.\"\n}}\n",
            remote.repo.display()
        ),
    );
    scene.apply("far");
    scene.deploy("vault", &file("vault", ""), "prevent_destroy = true\n");
    scene.deploy(
        "ledger",
        &file("ledger", "lifecycle { prevent_destroy = true }"),
        "",
    );
    scene.deploy(
        "hooked",
        &file("node", &on_destroy("touch CLOUD/drained")),
        "",
    );
    scene.delete(&["far", "vault", "ledger", "hooked"]);
    for (unit, source) in ["far", "vault", "ledger"]
        .iter()
        .flat_map(|unit| [(unit, "config"), (unit, "state")])
    {
        scene.refused(
            "prevent-destroy",
            &format!("destroy --unit {unit} --from {source} --auto-approve"),
        );
    }
    scene.refused(
        "lost-config",
        "destroy --unit hooked --from state --auto-approve",
    );
    scene.ok(
        "destroy --unit hooked --unit vault --unit ledger --allow prevent-destroy --auto-approve",
    );
    scene.ok("destroy --unit far --from state --allow prevent-destroy --auto-approve");
    assert_eq!(
        (scene.files(), scene.names()),
        (vec!["drained".into()], vec![])
    );
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_git_ignored_file_is_named_and_a_narrowed_plan_fails_the_gate() {
    let scene = scene();
    scene.write(".git/info/exclude", "secret.txt\n");
    scene.write("secret.txt", "x");
    scene.deploy(
        "reads",
        &file("reads", ""),
        "inputs = { x = file(\"../secret.txt\") }\n",
    );
    scene.deploy(
        "sly",
        &file("sly", ""),
        "terraform {\n extra_arguments \"x\" {\n commands = [\"plan\"]\n arguments = [\"-target=a.b\"]\n }\n}\n",
    );
    scene.delete(&["reads", "sly"]);
    scene
        .run("destroy --unit reads --auto-approve")
        .exits(1)
        .says("reads secret.txt, which is not in that commit");
    scene
        .refused("plan-mismatch", "destroy --unit sly --auto-approve")
        .says("leave local_file.sly alone");
    scene.ok("destroy --unit reads --unit sly --from state --auto-approve");
    assert_eq!(scene.files(), NONE);
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_failure_keeps_the_state_stops_what_it_depends_on_and_can_be_run_again() {
    let mut scene = scene();
    scene.deploy("net", &file("net", ""), "");
    let module = file("base", &on_destroy("test -e CLOUD/mended"))
        + &file("top", "depends_on = [local_file.base]");
    scene.deploy("app", &module, "dependencies {\n paths = [\"../net\"]\n}\n");
    scene.set("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    scene.delete(&["app", "net"]);
    let ran = scene
        .run("destroy --orphans --allow in-use --auto-approve --format json")
        .exits(1)
        .says("Left: local_file.base");
    assert_eq!(
        [
            &ran.json()["changes"][0]["outcome"],
            &ran.json()["changes"][1]["outcome"]
        ],
        ["failed", "skipped"]
    );
    assert_eq!(scene.files(), ["base", "net"]);
    scene.assert_nothing_left_behind();
    std::fs::write(scene.scratch.path().join("cloud/mended"), "").unwrap();
    scene.ok("destroy --unit app --auto-approve");
    assert_eq!(scene.names(), [key("net")]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs Terragrunt"]
fn the_engines_and_we_respect_each_others_lock_and_ctrl_c_lets_the_engine_stop_first() {
    let scene = scene();
    let slow = on_destroy("touch CLOUD/started; while [ ! -e CLOUD/go ]; do sleep 0.1; done");
    scene.deploy(
        "app",
        &(file("base", &slow) + &file("top", "depends_on = [local_file.base]")),
        "",
    );
    let terminal = scene.on_terminal("destroy --unit app").wait_for("Type yes");
    scene
        .terragrunt("app", "plan")
        .exits(1)
        .says("tgorphan destroy");
    let terminal = terminal.send("yes\n");
    wait_until(|| scene.files().contains(&"started".into()));
    let (code, screen) = terminal.send("\u{3}").finish();
    assert!(
        code == Some(1) && screen.contains("local_file.base"),
        "{screen}"
    );
    assert_eq!(scene.tracked("app"), json!(["local_file.base"]));
    scene.assert_nothing_left_behind();

    std::thread::scope(|threads| {
        let theirs = threads.spawn(|| scene.terragrunt("app", "destroy -auto-approve"));
        wait_until(|| scene.names().contains(&lock_key("app")));
        let ours = scene.run("destroy --unit app --allow live --auto-approve");
        std::fs::write(scene.scratch.path().join("cloud/go"), "").unwrap();
        theirs.join().unwrap().exits(0);
        ours.exits(3).says("locked");
    });
}

#[test]
#[ignore = "needs Terragrunt"]
fn destroy_hooks_run_and_the_plan_is_applied_in_its_own_environment() {
    let scene = scene();
    let module =
        "variable \"a\" {}\nresource \"terraform_data\" \"x\" {\n for_each = toset([\"a\u{a0}b\"])\n HOOK\n}\n"
            .replace("HOOK", &on_destroy("touch CLOUD/$WHO"));
    let arguments = "extra_arguments \"v\" {\n commands = get_terraform_commands_that_need_vars()\n arguments = [\"-var\", \"a=1\"]\n}\n\
                     extra_arguments \"e\" {\n commands = [\"plan\"]\n env_vars = { WHO = \"planner\" }\n}\n";
    let hook = format!(
        "before_hook \"drain\" {{\n commands = [\"destroy\"]\n execute = [\"touch\", {:?}]\n}}\n",
        scene.scratch.path().join("cloud/drained")
    );
    scene.deploy(
        "plain",
        &(file("f", "") + &module),
        &format!("terraform {{\n{arguments}}}\n"),
    );
    scene.deploy(
        "hooked",
        &module,
        &format!("terraform {{\n{arguments}{hook}}}\n"),
    );
    scene.delete(&["plain", "hooked"]);
    scene
        .ok("destroy --unit hooked --from state --allow lost-config --dry-run")
        .says("hooks will not run: drain");
    scene.ok("destroy --orphans --auto-approve");
    assert_eq!(
        (scene.files(), scene.names()),
        (vec!["drained".into(), "planner".into()], vec![])
    );
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_state_that_the_engine_could_not_write_is_saved_and_an_excluded_unit_is_named() {
    let scene = scene();
    scene.deploy("app", &file("f", ""), "");
    scene.write(
        "app/terragrunt.hcl",
        &format!("{INCLUDE}exclude {{\n if = true\n no_run = true\n actions = [\"plan\"]\n}}\n"),
    );
    scene
        .run("destroy --unit app --allow live --auto-approve")
        .exits(1)
        .says("`exclude` block");
    scene.delete(&["app"]);
    scene.gcs.inject(|_, request, _| {
        (request.op == "write" && request.object == key("app")).then_some(gcs::Effect::Refuse(403))
    });
    let ran = scene
        .run("destroy --unit app --auto-approve")
        .exits(1)
        .says("--allow already-gone");
    let saved = ran
        .err
        .split([' ', ','])
        .find(|word| word.starts_with('/') && word.ends_with("errored.tfstate"))
        .unwrap();
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&std::fs::read(saved).unwrap()).unwrap()["resources"],
        json!([])
    );
}
