//! Who owns each state, and the status and the action of those that no live unit owns.

use crate::support::*;
use serde_json::json;

fn two_units() -> Scene {
    let scene = Scene::new();
    scene.units(&["dev/app", "prod/app"]);
    scene.deployed(&["dev/app", "prod/app"]);
    scene
}

/// Adds the unit `db`, whose state is at the hand-written prefix `live/postgres`.
fn two_units_and_db() -> Scene {
    let scene = two_units();
    scene.write("db/terragrunt.hcl", &root_config("live/postgres"));
    scene.commit();
    scene.deployed(&["postgres"]);
    scene
}

/// A backend block for a `.tf` file. The prefix is an HCL expression.
fn backend_block(prefix: &str) -> String {
    format!(
        r#"
        terraform {{
          backend "gcs" {{
            bucket = "{BUCKET}"
            prefix = {prefix}
          }}
        }}
        "#
    )
}

#[test]
fn a_unit_owns_its_workspaces_and_its_windows_spelling_and_nothing_deeper() {
    let scene = two_units();
    let names = [
        "live/dev/app/blue.tfstate",
        r"live/dev\app/default.tfstate",
        "other-team/default.tfstate",
        "live/dev/app/notes.txt",
    ];
    for name in names {
        scene.put(name, &state(&["x"]));
    }
    let summary = json!({
        "units": 2, "states": 5, "owned": 4, "orphans": 0, "ignored": 0, "foreign": 1,
    });
    assert_eq!(scene.json("check")["summary"], summary);

    scene.deployed(&["dev/app/deeper", "dev/app2"]);
    let expected = [
        "dev/app/deeper unclaimed review",
        "dev/app2 unclaimed review",
    ];
    assert_eq!(scene.findings("status action"), expected);
    scene.run("check").exits(2);
    scene.ok("plan");
}

#[test]
fn the_successors_state_decides_the_action() {
    let scene = two_units();
    scene.put(&key("dev/app"), &state(&["a", "b"]));
    scene.rename("dev/app", "dev/web");
    let expected = ["dev/app tgorphan move --unit dev/app --to dev/web"];
    assert_eq!(scene.findings("command"), expected);

    let cases: [(&[&str], &str); 5] = [
        (&[], "dev/app move"),
        (&["a", "b"], "dev/app forget"),
        (&["x", "y"], "dev/app destroy"),
        (&["x"], "dev/app review"),
        (&["a", "y"], "dev/app review"),
    ];
    for (successors_pools, expected) in cases {
        scene.put(&key("dev/web"), &state(successors_pools));
        assert_eq!(scene.findings("action"), [expected], "{successors_pools:?}");
    }
}

#[test]
fn other_values_of_a_variable_are_other_environments_until_they_are_listed() {
    let scene = two_units();
    let prefix = r#"live/${get_env("STAGE", "a")}/${path_relative_to_include()}"#;
    scene.write("root.hcl", &root_config(prefix));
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

    let settings = r#"environment "b" { env = { STAGE = "b" } }"#;
    scene.write(".tgorphan.hcl", settings);
    let expected = [
        "b/prod/app deleted",
        "c/dev/app unclaimed",
        "dev/app renamed",
        "prod/app deleted",
    ];
    assert_eq!(scene.findings("status"), expected);
}

#[test]
fn a_variable_that_picks_from_a_map_or_a_branch_owns_every_choice() {
    let scene = two_units();
    let feature = r#"feature "on" { default = true }"#;
    let from_map = r#"${{ a = "live", b = "x/y" }[get_env("STAGE", "b")]}"#;
    let from_branch = r#"${feature.on.value ? "/on" : ""}"#;
    let prefix = [from_map, from_branch, "/${path_relative_to_include()}"].concat();
    scene.write("root.hcl", &format!("{feature}\n{}", root_config(&prefix)));

    let expected = ["dev/app other-environment", "prod/app other-environment"];
    assert_eq!(scene.findings("status"), expected);
}

#[test]
fn a_unit_that_stops_resolving_keeps_even_a_hand_written_address_in_doubt() {
    let scene = two_units_and_db();
    scene.write("db/terragrunt.hcl", "remote_state {");
    assert_eq!(
        scene.incomplete_findings("status unit"),
        ["postgres uncertain db"]
    );

    scene.commit();
    scene.fails("check", "incomplete");
    scene.ok("check --allow incomplete");
}

#[test]
fn a_broken_stack_keeps_its_units_in_doubt() {
    let scene = two_units();
    let stack = r#"
        unit "a" {
          source = "../catalog"
          path   = "a"
          values = { name = "named" }
        }
    "#;
    scene.write(
        "catalog/terragrunt.hcl",
        &root_config("live/${values.name}"),
    );
    scene.write("eu/terragrunt.stack.hcl", stack);
    scene.commit();
    scene.deployed(&["named"]);
    assert_eq!(scene.findings("status"), NONE);

    scene.write("eu/terragrunt.stack.hcl", r#"unit "a" {"#);
    assert_eq!(scene.incomplete_findings("status"), ["named uncertain"]);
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

    scene.remove_folder(".git");
    let expected = ["dev/old unclaimed", "prod/old unclaimed", "stray unclaimed"];
    assert_eq!(scene.findings("status"), expected);
    assert_eq!(scene.json("plan")["history"], "none");
}

#[test]
fn settings_add_owners_and_buckets_and_take_states_away() {
    let scene = two_units();
    let settings = r#"
        ignore_states = ["gs://acme-state/live/legacy/**"]
        other_trees   = ["../other"]
        buckets       = ["gs://old"]
    "#;
    scene.write(".tgorphan.hcl", settings);
    scene.write("../other/terragrunt.hcl", &root_config("live/theirs"));
    scene.deployed(&["legacy/a/b", "theirs"]);
    scene.gcs.put("old", "x/default.tfstate", &state(&[]));
    assert_eq!(
        scene.findings("status action"),
        ["gs://old/x unclaimed prune"]
    );
}

#[test]
fn two_units_on_one_address_collide() {
    let scene = two_units();
    scene.write("twin/terragrunt.hcl", &root_config("live/dev/app"));
    let report = scene.json("plan");
    assert_eq!(report["collisions"][0]["units"], json!(["dev/app", "twin"]));
}

#[test]
fn a_lock_with_no_owner_is_a_finding_that_its_command_settles() {
    let scene = two_units();
    let id = scene.gcs.put(BUCKET, &lock_key("gone"), LOCK).generation;
    scene.put(&lock_key("dev/app"), LOCK);

    let unlock = format!("unlock --unit gs://acme-state/live/gone/default.tfstate --lock-id {id}");
    let expected = [format!("gone absent tgorphan {unlock}")];
    assert_eq!(scene.findings("content command"), expected);
    scene.ok(&format!("{unlock} --auto-approve"));
    assert_eq!(scene.findings(""), NONE);
}

/// In each case `db` is still deployed at its old address, which the tree does not plainly say.
#[test]
fn a_live_state_that_went_out_of_sight_is_never_an_orphan() {
    let broken_module = backend_block(r#""live/postgres""#) + r#"resource "x" "y" {"#;
    let prefix_in_variable = backend_block("var.prefix");
    let backend_in_remote_module = r#"
        terraform {
          source = "git::https://example.invalid/with-backend.git"
        }
    "#;
    let flags = r#"
        terraform {
          extra_arguments "x" {
            commands  = ["init"]
            arguments = split(" ", file("ignored.txt"))
          }
        }
    "#;
    let backend_in_flags = format!("{INCLUDE}{flags}");
    let cases = [
        ("db/main.tf", broken_module.as_str()),
        ("db/main.tf", &prefix_in_variable),
        ("db/terragrunt.hcl", backend_in_remote_module),
        ("db/terragrunt.hcl", &backend_in_flags),
    ];
    for (file, text) in cases {
        let scene = two_units_and_db();
        scene.git("rm -q db/terragrunt.hcl");
        scene.write(file, text);
        let findings = scene.incomplete_findings("status");
        assert_eq!(findings, ["postgres uncertain"], "{text}");
    }
}

#[test]
fn a_stack_unit_whose_path_stops_resolving_keeps_its_state() {
    let scene = two_units();
    let stack = |folder: &str| {
        format!(
            r#"
            unit "db" {{
              source = "../catalog"
              path   = "{folder}/sql"
            }}
            "#
        )
    };
    scene.write_unit("catalog", "");
    scene.write("eu/terragrunt.stack.hcl", &stack("a"));
    scene.commit();
    scene.deployed(&["eu/.terragrunt-stack/a/sql"]);

    scene.write("eu/terragrunt.stack.hcl", &stack(r#"${file("absent")}"#));
    let expected = ["eu/.terragrunt-stack/a/sql false"];
    assert_eq!(scene.incomplete_findings("orphan"), expected);
}

#[test]
fn an_ignored_unit_keeps_its_other_environments_and_trimming_hides_no_orphan() {
    let scene = two_units();
    scene.units(&["old"]);
    scene.deployed(&["old"]);
    scene.delete(&["old"]);
    scene.write(".tgorphan.hcl", r#"ignore_units = ["prod/**"]"#);

    let prefixes = [
        r#"${trimprefix("${get_env("S", "")}/${path_relative_to_include()}", "/")}"#,
        r#"${try({ a = "live" }[get_env("S", "")], "x/y")}/${path_relative_to_include()}"#,
    ];
    let expected = [
        "dev/app other-environment",
        "old deleted",
        "prod/app other-environment",
    ];
    for prefix in prefixes {
        scene.write("root.hcl", &root_config(prefix));
        assert_eq!(scene.findings("status"), expected, "{prefix}");
    }
}

#[test]
fn files_left_by_earlier_runs_own_only_what_terragrunt_would_use() {
    let scene = two_units();
    let root = root_config("live/${path_relative_to_include()}");
    scene.write("root.hcl", &root.replace("overwrite", "skip"));

    // Terragrunt keeps this file, so here `dev/web` goes on using the old address.
    let signature = "# Generated by Terragrunt. Sig: nIlQXj57tbuaRZEa";
    let generated = format!("{signature}\n{}", backend_block(r#""live/dev/app""#));
    scene.write("dev/app/backend.tf", &generated);
    scene.rename("dev/app", "dev/web");
    scene.deployed(&["dev/web"]);

    // Git ignores this file, so it outlives its unit.
    scene.delete(&["prod/app"]);
    scene.write("prod/app/backend.tf", &backend_block(r#""live/prod/app""#));

    let expected = ["dev/web other-environment", "prod/app deleted"];
    assert_eq!(scene.findings("status"), expected);
}

#[test]
fn another_tree_is_read_through_a_sparse_checkout_and_may_not_be_empty() {
    let other = Scene::new();
    other.units(&["theirs"]);
    other.git("sparse-checkout set nothing");
    let scene = two_units();
    scene.deployed(&["theirs"]);
    scene.write(
        ".tgorphan.hcl",
        &format!("other_trees = [{:?}]", other.repo),
    );
    assert_eq!(scene.findings(""), NONE);

    other.git("sparse-checkout disable");
    other.delete(&["theirs"]);
    scene.fails("plan", "has no units");
}
