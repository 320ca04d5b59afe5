//! Statuses, actions and exit codes of `plan` and `check`.

use crate::support::*;
use serde_json::json;

const NONE: [&str; 0] = [];

fn two_units() -> Scene {
    let scene = Scene::new();
    scene.units(&["dev/app", "prod/app"]);
    scene.deployed(&["dev/app", "prod/app"]);
    scene
}

#[test]
fn a_unit_owns_its_workspaces_and_its_windows_spelling_and_nothing_deeper() {
    let scene = two_units();
    for name in [
        "live/dev/app/blue.tfstate",
        "live/dev\\app/default.tfstate",
        "other-team/default.tfstate",
        "live/dev/app/notes.txt",
    ] {
        scene.put(name, &state(&["x"]));
    }
    assert_eq!(
        scene.run("check --format json").exits(0).json()["summary"],
        json!({"units": 2, "states": 5, "owned": 4, "orphans": 0, "ignored": 0, "foreign": 1})
    );
    scene.deployed(&["dev/app/deeper", "dev/app2"]);
    assert_eq!(
        scene.findings("status action"),
        [
            "dev/app/deeper unclaimed review",
            "dev/app2 unclaimed review"
        ]
    );
    scene.run("check").exits(2);
    scene.ok("plan");
}

#[test]
fn the_successors_state_decides_the_action() {
    let scene = two_units();
    scene.put(&key("dev/app"), &state(&["a", "b"]));
    scene.rename("dev/app", "dev/web");
    assert_eq!(
        scene.findings("command"),
        ["dev/app tgorphan move --unit dev/app --to dev/web"]
    );
    for (pools, action) in [
        (&[][..], "move"),
        (&["a", "b"], "forget"),
        (&["x", "y"], "destroy"),
        (&["x"], "review"),
        (&["a", "y"], "review"),
    ] {
        scene.put(&key("dev/web"), &state(pools));
        assert_eq!(scene.findings("action"), [format!("dev/app {action}")]);
    }
}

#[test]
fn other_values_of_a_variable_are_other_environments_until_they_are_listed() {
    let scene = two_units();
    scene.write(
        "root.hcl",
        &root_config("live/${get_env(\"STAGE\", \"a\")}/${path_relative_to_include()}"),
    );
    scene.commit();
    scene.deployed(&["b/dev/app", "c/dev/app", "b/prod/app"]);
    scene.delete(&["prod"]);
    let expected = [
        "b/dev/app other-environment",
        "b/prod/app deleted",
        "c/dev/app other-environment",
        "dev/app other-environment",
        "prod/app deleted",
    ];
    assert_eq!(scene.findings("status"), expected);
    scene.write(
        ".tgorphan.hcl",
        "environment \"b\" {\n env = { STAGE = \"b\" }\n}\n",
    );
    assert_eq!(
        scene.findings("status"),
        [
            "b/prod/app deleted",
            "c/dev/app unclaimed",
            "dev/app renamed",
            "prod/app deleted"
        ]
    );
}

#[test]
fn a_variable_that_picks_from_a_map_or_a_branch_owns_every_choice() {
    let scene = two_units();
    let choice = "${{ a = \"live\", b = \"x/y\" }[get_env(\"STAGE\", \"b\")]}${feature.on.value ? \"/on\" : \"\"}";
    scene.write(
        "root.hcl",
        &format!(
            "feature \"on\" {{\n default = true\n}}\n{}",
            root_config(&format!("{choice}/${{path_relative_to_include()}}"))
        ),
    );
    assert_eq!(
        scene.findings("status"),
        ["dev/app other-environment", "prod/app other-environment"]
    );
}

#[test]
fn a_unit_that_stops_resolving_keeps_even_a_hand_written_address_in_doubt() {
    let scene = two_units();
    scene.write("db/terragrunt.hcl", &root_config("live/postgres"));
    scene.commit();
    scene.deployed(&["postgres"]);
    scene.write("db/terragrunt.hcl", "remote_state {");
    assert_eq!(scene.findings("status unit"), ["postgres uncertain db"]);
    scene.commit();
    scene.run("check").exits(1).says("incomplete");
    scene.ok("check --allow incomplete");
}

#[test]
fn a_broken_stack_keeps_its_units_in_doubt() {
    let scene = two_units();
    scene.write(
        "catalog/terragrunt.hcl",
        &root_config("live/${values.name}"),
    );
    scene.write(
        "eu/terragrunt.stack.hcl",
        "unit \"a\" {\n source = \"../catalog\"\n path = \"a\"\n values = { name = \"named\" }\n}\n",
    );
    scene.commit();
    scene.deployed(&["named"]);
    assert_eq!(scene.findings("status"), NONE);
    scene.write("eu/terragrunt.stack.hcl", "unit \"a\" {");
    assert_eq!(scene.findings("status"), ["named uncertain"]);
}

#[test]
fn a_template_only_warns_but_an_unknown_bucket_or_another_backend_is_incomplete() {
    let scene = two_units();
    scene.write(
        "template/terragrunt.hcl",
        "include {\n path = \"absent.hcl\"\n}\n",
    );
    scene.ok("check").says("template is unresolved");
    scene.write(
        "odd/terragrunt.hcl",
        &backend("${run_cmd(\"touch\", \"RAN\")}", "odd", ""),
    );
    scene
        .run("check")
        .exits(1)
        .says("the bucket of 1 unit is unknown");
    assert!(!scene.repo.join("odd/RAN").exists());
    scene.write(
        "odd/terragrunt.hcl",
        "remote_state {\n backend = \"s3\"\n config = { bucket = \"aws\", key = \"k\" }\n}\n",
    );
    scene
        .run("check")
        .exits(1)
        .says("ignore_states = [\"s3://aws/**\"]");
    for glob in ["s3://aws/**", "s3://**", "s3://*"] {
        scene.write(".tgorphan.hcl", &format!("ignore_states = [\"{glob}\"]"));
        scene.ok("check");
    }
}

#[test]
fn the_working_directory_narrows_only_what_is_shown() {
    let mut scene = two_units();
    scene.units(&["dev/old", "prod/old"]);
    scene.deployed(&["dev/old", "prod/old", "stray"]);
    scene.delete(&["dev/old", "prod/old"]);
    scene.cwd = "dev".into();
    assert_eq!(
        scene.findings("status"),
        ["dev/old deleted", "stray unclaimed"]
    );
    std::fs::remove_dir_all(scene.repo.join(".git")).unwrap();
    assert_eq!(
        scene.findings("status"),
        ["dev/old unclaimed", "prod/old unclaimed", "stray unclaimed"]
    );
    assert_eq!(scene.json("plan")["history"], "none");
}

#[test]
fn settings_add_owners_and_buckets_and_take_states_away() {
    let scene = two_units();
    scene.write("../other/terragrunt.hcl", &root_config("live/theirs"));
    scene.write(".tgorphan.hcl", "ignore_states = [\"gs://acme-state/live/legacy/**\"]\nother_trees = [\"../other\"]\nbuckets = [\"gs://old\"]\n");
    scene.deployed(&["legacy/a/b", "theirs"]);
    scene.gcs.put("old", "x/default.tfstate", &state(&[]));
    assert_eq!(
        scene.findings("status action"),
        ["gs://old/x unclaimed prune"]
    );
}

#[test]
fn collisions_and_locks() {
    let scene = two_units();
    scene.write("twin/terragrunt.hcl", &root_config("live/dev/app"));
    let lock = scene.put(&lock_key("gone"), LOCK);
    scene.put(&lock_key("dev/app"), LOCK);
    assert_eq!(
        scene.json("plan")["collisions"][0]["units"],
        json!(["dev/app", "twin"])
    );
    let command = format!(
        "tgorphan unlock --unit gs://acme-state/live/gone/default.tfstate --lock-id {}",
        lock.generation
    );
    assert_eq!(
        scene.findings("content command"),
        [format!("gone absent {command}")]
    );
    scene.ok(&format!("{} --auto-approve", &command[9..]));
    assert_eq!(scene.findings(""), NONE);
}

#[test]
fn base_and_fail_on_choose_what_counts() {
    let scene = two_units();
    scene.units(&["empty"]);
    scene.put(&key("empty"), &state(&[]));
    scene.delete(&["dev"]);
    scene.git("switch -q -c feature");
    scene.ok("check --base main").says("tolerates 1");
    std::fs::remove_dir_all(scene.repo.join("empty")).unwrap();
    scene.run("check --base main").exits(2);
    scene.commit();
    scene.run("check --base main").exits(2);
    scene.ok("check --base main --fail-on resources");
    scene.write("root.hcl", &root_config("v2/${path_relative_to_include()}"));
    scene.run("check --base main --fail-on resources").exits(2);
    scene
        .run("check --base absent")
        .exits(1)
        .says("fetch-depth: 0");
}

#[test]
fn usage_errors_and_empty_trees_exit_1() {
    let scene = Scene::new();
    scene.run("plan").exits(1).says("no Terragrunt units");
    scene.run("check --no-such-flag").exits(1);
    scene.run("destroy").exits(1);
    scene.run("destroy --unit a --allow locked").exits(1);
}

/// In each case `db` is still deployed at its old address, which the tree no longer plainly says.
#[test]
fn a_live_state_that_went_out_of_sight_is_never_an_orphan() {
    let root = |prefix: &str| {
        format!(
            "terraform {{\n backend \"gcs\" {{\n bucket = \"{BUCKET}\"\n prefix = {prefix}\n }}\n}}\n"
        )
    };
    let by_flags = "terraform {\n extra_arguments \"x\" {\n commands = [\"init\"]\n arguments = split(\" \", file(\"ignored.txt\"))\n }\n}\n";
    let cases = [
        (
            "db/main.tf",
            root("\"live/postgres\"") + "resource \"x\" \"y\" {",
        ),
        ("db/main.tf", root("var.prefix")),
        (
            "db/terragrunt.hcl",
            "terraform {\n source = \"git::https://example.invalid/with-backend.git\"\n}\n".into(),
        ),
        ("db/terragrunt.hcl", format!("{INCLUDE}{by_flags}")),
    ];
    for (file, text) in cases {
        let scene = two_units();
        scene.write("db/terragrunt.hcl", &root_config("live/postgres"));
        scene.commit();
        scene.deployed(&["postgres"]);
        scene.git("rm -q db/terragrunt.hcl");
        scene.write(file, &text);
        assert_eq!(scene.findings("status"), ["postgres uncertain"], "{text}");
    }
}

#[test]
fn a_stack_unit_whose_path_stops_resolving_keeps_its_state() {
    let scene = two_units();
    let stack = |path: &str| {
        scene.write(
            "eu/terragrunt.stack.hcl",
            &format!("unit \"db\" {{\n source = \"../catalog\"\n path = \"{path}/sql\"\n}}\n"),
        )
    };
    scene.write("catalog/terragrunt.hcl", INCLUDE);
    stack("a");
    scene.commit();
    scene.deployed(&["eu/.terragrunt-stack/a/sql"]);
    stack("${file(\"absent\")}");
    assert_eq!(
        scene.findings("orphan"),
        ["eu/.terragrunt-stack/a/sql false"]
    );
}

#[test]
fn an_ignored_unit_keeps_its_other_environments_and_trimming_hides_no_orphan() {
    let scene = two_units();
    scene.units(&["old"]);
    scene.deployed(&["old"]);
    scene.delete(&["old"]);
    scene.write(".tgorphan.hcl", "ignore_units = [\"prod/**\"]");
    for prefix in [
        "trimprefix(\"${get_env(\"S\", \"\")}/${path_relative_to_include()}\", \"/\")",
        "try({ a = \"live\" }[get_env(\"S\", \"\")], \"x/y\")}/${path_relative_to_include()",
    ] {
        scene.write("root.hcl", &root_config(&format!("${{{prefix}}}")));
        assert_eq!(
            scene.findings("status"),
            [
                "dev/app other-environment",
                "old deleted",
                "prod/app other-environment"
            ],
            "{prefix}"
        );
    }
}

#[test]
fn files_left_by_earlier_runs_own_only_what_terragrunt_would_use() {
    let scene = two_units();
    let backend_file = |unit: &str| {
        format!(
            "terraform {{\n backend \"gcs\" {{\n bucket = \"{BUCKET}\"\n prefix = \"live/{unit}\"\n }}\n}}\n"
        )
    };
    scene.write(
        "root.hcl",
        &root_config("live/${path_relative_to_include()}").replace("overwrite", "skip"),
    );
    scene.write(
        "dev/app/backend.tf",
        &format!(
            "# Generated by Terragrunt. Sig: nIlQXj57tbuaRZEa\n{}",
            backend_file("dev/app")
        ),
    );
    scene.rename("dev/app", "dev/web");
    scene.deployed(&["dev/web"]);
    scene.delete(&["prod/app"]);
    scene.write("prod/app/backend.tf", &backend_file("prod/app"));
    assert_eq!(
        scene.findings("status"),
        ["dev/web other-environment", "prod/app deleted"]
    );
}

#[test]
fn another_tree_is_read_through_a_sparse_checkout_and_may_not_be_empty() {
    let (scene, other) = (two_units(), Scene::new());
    other.units(&["theirs"]);
    other.git("sparse-checkout set nothing");
    scene.deployed(&["theirs"]);
    scene.write(
        ".tgorphan.hcl",
        &format!("other_trees = [{:?}]", other.repo),
    );
    assert_eq!(scene.findings(""), NONE);
    other.git("sparse-checkout disable");
    other.delete(&["theirs"]);
    scene.run("plan").exits(1).says("has no units");
}
