//! Roles, settings, remedies and limits of `units`.

use crate::support::*;
use serde_json::{Value, json};

/// Returns what `units` says of the unit at this path.
#[track_caller]
fn unit(scene: &Scene, path: &str) -> Value {
    let listed = scene.json("units");
    let mut units = items(&listed["units"]).iter();
    units.find(|unit| unit["path"] == path).unwrap().clone()
}

#[test]
fn roles_and_dependencies() {
    let parent = root_config("legacy/${path_relative_to_include()}");
    let child = r#"
        include { path = find_in_parent_folders() }
        dependency "db" { config_path = "../../live/.terragrunt-stack/db" }
        dependencies { paths = ["../../templates/x"] }
    "#;
    let stack = r#"
        unit "db" {
          source = "../catalog/db"
          path   = "db"
        }
    "#;
    let terraform_root = r#"
        terraform {
          backend "gcs" { bucket = "b" }
        }
    "#;
    let scene = Scene::new();
    scene.write("legacy/terragrunt.hcl", &parent);
    scene.write("legacy/app/terragrunt.hcl", child);
    scene.write_unit("catalog/db", "");
    scene.write("live/terragrunt.stack.hcl", stack);
    scene.write("boot/main.tf", terraform_root);
    scene.write("templates/x/terragrunt.hcl", "{{ not HCL }}");
    scene.write(
        ".tgorphan.hcl",
        "\u{feff}ignore_units = [\"templates/**\"]\r\n",
    );

    let roles: Value = items(&scene.json("units")["units"])
        .iter()
        .map(|unit| (unit["path"].as_str().unwrap(), unit["role"].clone()))
        .collect();
    let expected = json!({
        "boot": "terraform-root",
        "catalog/db": "stack-source",
        "legacy": "parent",
        "legacy/app": "unit",
        "live/.terragrunt-stack/db": "unit",
        "templates/x": "ignored",
    });
    assert_eq!(roles, expected);
    let dependencies = json!(["live/.terragrunt-stack/db", "templates/x"]);
    assert_eq!(unit(&scene, "legacy/app")["dependencies"], dependencies);
    assert_eq!(scene.ok("units").err, "");
}

#[test]
fn one_cause_makes_one_message_with_its_place_and_remedy() {
    let scene = Scene::new();
    let prefix = r#"${get_env("STAGE")}/${path_relative_to_include()}"#;
    scene.write("root.hcl", &root_config(prefix));
    for number in 0..300 {
        scene.write_unit(&format!("u{number}"), "");
    }

    let ran = scene
        .ok("units")
        .says("300 units are unresolved")
        .says("root.hcl:6")
        .says("Set STAGE");
    assert_eq!(ran.err.matches("unresolved").count(), 1);
    let pattern = "gs://acme-state/**/u7/default.tfstate";
    assert_eq!(unit(&scene, "u7")["unresolved"]["pattern"], pattern);
}

#[test]
fn environment_blocks_and_a_renamed_unit_file() {
    let mut scene = Scene::new();
    scene.write("root.hcl", &staged_root());
    scene.write("app/unit.hcl", INCLUDE);
    let settings = r#"environment "prod" { env = { STAGE = "prod" } }"#;
    scene.write(".tgorphan.hcl", settings);
    scene.set("TG_CONFIG", "unit.hcl");

    let expected = json!({"prod": "gs://acme-state/prod/app/default.tfstate"});
    assert_eq!(unit(&scene, "app")["environments"], expected);
}

#[test]
fn a_mistake_in_the_settings_is_an_error_that_names_the_file() {
    let scene = Scene::new();
    scene.units(&["app"]);
    let mistakes = [
        "keeps = []",
        "keep = 1",
        r#"buckets = ["b"]"#,
        r#"environment "a" { vars = {} }"#,
        r#"other_trees = ["absent"]"#,
    ];
    for settings in mistakes {
        scene.write(".tgorphan.hcl", settings);
        scene.fails("units", ".tgorphan.hcl:");
    }
}

#[test]
fn a_remote_stack_source_is_read_from_its_generated_folder() {
    let scene = Scene::new();
    let stack = r#"
        unit "db" {
          source = "git::https://example.invalid/c.git//db"
          path   = "db"
        }
    "#;
    scene.write("live/terragrunt.stack.hcl", stack);
    scene.ok("units").says("terragrunt stack generate");

    let generated = "live/.terragrunt-stack/db";
    scene.write_unit(generated, "");
    let expected = format!("gs://{BUCKET}/{}", key(generated));
    assert_eq!(unit(&scene, generated)["address"], expected);
}

#[test]
fn an_autoinclude_replaces_the_remote_state() {
    let scene = Scene::new();
    scene.write_unit("app", "");
    scene.write("app/terragrunt.autoinclude.hcl", &root_config("auto"));
    let expected = "gs://acme-state/auto/default.tfstate";
    assert_eq!(unit(&scene, "app")["address"], expected);
}

/// Writes files that never end, that are too large, or that expand without bound.
#[cfg(unix)]
fn write_troublesome_files(scene: &Scene) {
    let mut bomb = String::from("a0: &a0 [x]\n");
    for level in 1..40 {
        let below = format!("*a{}", level - 1);
        bomb += &format!("a{level}: &a{level} [{below}, {below}, {below}]\n");
    }
    scene.write("bomb.yaml", &bomb);
    scene.write("again.tpl", r#"${templatefile("again.tpl", {})}"#);
    scene.write("huge.txt", &"x".repeat(9 << 20));
    Ran::of(&mut scene.command("mkfifo", "pipe")).exits(0);
    std::os::unix::fs::symlink("loop", scene.repo.join("loop")).unwrap();
    std::os::unix::fs::symlink("..", scene.repo.join("good/up")).unwrap();
}

#[cfg(unix)]
#[test]
fn cycles_and_blow_ups_cost_only_their_own_units() {
    const CYCLE: &str = "depends on itself";
    const LIMIT: &str = "limit exceeded";
    let own_local = r#"read_terragrunt_config("terragrunt.hcl").locals.x"#;
    let huge_list = "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : 1]]]";
    let loops = "%{for a in range(1000)}%{for b in range(1000)}%{for c in range(1000)}";
    let huge_text = format!("\"{loops}x{}\"", "%{endfor}".repeat(3));
    let deep_list = format!("{}1{}", "[".repeat(5000), "]".repeat(5000));
    let cases = [
        ("local.x", CYCLE),
        ("try(local.x, 1)", CYCLE),
        (own_local, CYCLE),
        ("setproduct(range(1000), range(1000), range(1000))", LIMIT),
        (huge_list, LIMIT),
        (&huge_text, LIMIT),
        (r#"format("%999999999d", 1)"#, LIMIT),
        ("range(1e18)", "1024"),
        (r#"yamldecode(file("../bomb.yaml"))"#, LIMIT),
        (
            r#"templatefile("../again.tpl", {})"#,
            "cannot call templatefile",
        ),
        (r#"file("../huge.txt")"#, "larger than 8 MiB"),
        (r#"file("/dev/zero")"#, "not a regular file"),
        (r#"file("../pipe")"#, "not a regular file"),
        (r#"file("../loop")"#, "cannot read"),
        (&deep_list, "syntax error"),
    ];

    // The units are listed by path: `good`, then the cases, then the stack's.
    let scene = Scene::new();
    scene.units(&["good"]);
    write_troublesome_files(&scene);
    let remote_state = root_config("${sha1(jsonencode(local.x))}");
    let mut reasons = Vec::new();
    for (index, (expression, reason)) in cases.into_iter().enumerate() {
        let config = format!("locals {{\n  x = {expression}\n}}\n{remote_state}");
        scene.write(&format!("u{index:02}/terragrunt.hcl"), &config);
        reasons.push(reason);
    }
    let stack = r#"
        stack "self" {
          source = "."
          path   = "again"
        }
    "#;
    scene.write("zz/terragrunt.stack.hcl", stack);
    reasons.push("contains itself");

    // The caps are on memory that is written, and on seconds of processor time.
    let capped = format!("ulimit -d 2000000; ulimit -t 100; exec {BINARY} units --format json");
    let listed = Ran::of(scene.command("sh", "-c").arg(capped))
        .exits(0)
        .json();
    let mut units = items(&listed["units"]).to_vec();
    units.retain(|unit| unit["role"] == "unit");
    let (good, broken) = units.split_first().unwrap();
    assert!(good["address"].is_string(), "{good:#}");
    assert_eq!(broken.len(), reasons.len());
    for (unit, reason) in broken.iter().zip(reasons) {
        let given = unit["unresolved"]["reason"].as_str().unwrap();
        assert!(given.contains(reason), "no {reason:?} in {unit:#}");
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn rendering_resolves_commands_but_does_not_trust_an_empty_string() {
    let scene = Scene::new().with_engines();
    let calls = [
        ("asks", r#"run_cmd("--terragrunt-quiet", "echo", "told")"#),
        ("fails", r#"run_cmd("false")"#),
        ("hollow", r#"run_cmd("--terragrunt-quiet", "true")"#),
    ];
    for (unit, call) in calls {
        let config = root_config(&format!("live/${{{call}}}"));
        scene.write(&format!("{unit}/terragrunt.hcl"), &config);
    }

    let listed = scene.json("units --render-unresolved");
    let expected = json!(["gs://acme-state/live/told/default.tfstate", null, null]);
    assert_eq!(column(&listed["units"], "address"), items(&expected));
    let command = "units --render-unresolved --terragrunt-path absent";
    scene.fails(command, "--terragrunt-path");
}
