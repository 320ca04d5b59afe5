//! Roles, settings, remedies and limits of `units`.

use crate::support::*;
use serde_json::{Value, json};

fn unit(scene: &Scene, path: &str) -> Value {
    scene.json("units")["units"]
        .as_array()
        .unwrap()
        .iter()
        .find(|unit| unit["path"] == path)
        .unwrap()
        .clone()
}

fn with_local(scene: &Scene, path: &str, expression: &str) {
    scene.write(
        &format!("{path}/terragrunt.hcl"),
        &format!(
            "locals {{\n  x = {expression}\n}}\n{}",
            root_config("${sha1(jsonencode(local.x))}")
        ),
    );
}

#[test]
fn roles_and_dependencies() {
    let scene = Scene::new();
    scene.write(
        "legacy/terragrunt.hcl",
        &root_config("legacy/${path_relative_to_include()}"),
    );
    let needs = "dependency \"db\" {\n config_path = \"../../live/.terragrunt-stack/db\"\n}\ndependencies {\n paths = [\"../../templates/x\"]\n}\n";
    scene.write(
        "legacy/app/terragrunt.hcl",
        &format!("include {{\n path = find_in_parent_folders()\n}}\n{needs}"),
    );
    scene.write("catalog/db/terragrunt.hcl", INCLUDE);
    scene.write(
        "live/terragrunt.stack.hcl",
        "unit \"db\" {\n source = \"../catalog/db\"\n path = \"db\"\n}\n",
    );
    scene.write(
        "boot/main.tf",
        "terraform {\n backend \"gcs\" {\n bucket = \"b\"\n }\n}\n",
    );
    scene.write("templates/x/terragrunt.hcl", "{{ not HCL }}");
    scene.write(
        ".tgorphan.hcl",
        "\u{feff}ignore_units = [\"templates/**\"]\r\n",
    );
    let listed = scene.json("units");
    let roles: Value = listed["units"]
        .as_array()
        .unwrap()
        .iter()
        .map(|unit| (unit["path"].as_str().unwrap(), unit["role"].clone()))
        .collect();
    let expected = json!({
        "boot": "terraform-root", "catalog/db": "stack-source", "legacy": "parent", "legacy/app": "unit",
        "live/.terragrunt-stack/db": "unit", "templates/x": "ignored",
    });
    assert_eq!(roles, expected);
    assert_eq!(
        unit(&scene, "legacy/app")["dependencies"],
        json!(["live/.terragrunt-stack/db", "templates/x"])
    );
    assert_eq!(scene.ok("units").err, "");
}

#[test]
fn one_cause_makes_one_message_with_its_place_and_remedy() {
    let scene = Scene::new();
    scene.write(
        "root.hcl",
        &root_config("${get_env(\"STAGE\")}/${path_relative_to_include()}"),
    );
    (0..300).for_each(|number| scene.write(&format!("u{number}/terragrunt.hcl"), INCLUDE));
    let ran = scene
        .ok("units")
        .says("300 units are unresolved")
        .says("root.hcl:6")
        .says("Set STAGE");
    assert_eq!(ran.err.matches("unresolved").count(), 1);
    assert_eq!(
        unit(&scene, "u7")["unresolved"]["pattern"],
        "gs://acme-state/**/u7/default.tfstate"
    );
}

#[test]
fn environment_blocks_and_a_renamed_unit_file() {
    let mut scene = Scene::new();
    scene.write(
        "root.hcl",
        &root_config("${get_env(\"STAGE\", \"dev\")}/${path_relative_to_include()}"),
    );
    scene.write("app/unit.hcl", INCLUDE);
    scene.write(
        ".tgorphan.hcl",
        "environment \"prod\" {\n env = { STAGE = \"prod\" }\n}\n",
    );
    scene.set("TG_CONFIG", "unit.hcl");
    assert_eq!(
        unit(&scene, "app")["environments"],
        json!({"prod": "gs://acme-state/prod/app/default.tfstate"})
    );
    for wrong in [
        "keeps = []",
        "keep = 1",
        "buckets = [\"b\"]",
        "environment \"a\" {\n vars = {}\n}",
        "other_trees = [\"absent\"]",
    ] {
        scene.write(".tgorphan.hcl", wrong);
        scene.run("units").exits(1).says(".tgorphan.hcl:");
    }
}

#[test]
fn a_remote_stack_source_is_read_from_its_generated_folder() {
    let scene = Scene::new();
    scene.write(
        "live/terragrunt.stack.hcl",
        "unit \"db\" {\n source = \"git::https://example.invalid/c.git//db\"\n path = \"db\"\n}\n",
    );
    scene.ok("units").says("terragrunt stack generate");
    scene.write("live/.terragrunt-stack/db/terragrunt.hcl", INCLUDE);
    assert_eq!(
        unit(&scene, "live/.terragrunt-stack/db")["address"],
        format!("gs://{BUCKET}/{}", key("live/.terragrunt-stack/db"))
    );
}

#[test]
fn an_autoinclude_replaces_the_remote_state() {
    let scene = Scene::new();
    scene.write("app/terragrunt.hcl", INCLUDE);
    scene.write("app/terragrunt.autoinclude.hcl", &root_config("auto"));
    assert_eq!(
        unit(&scene, "app")["address"],
        "gs://acme-state/auto/default.tfstate"
    );
}

#[cfg(unix)]
#[test]
fn cycles_and_blow_ups_cost_only_their_own_units() {
    let scene = Scene::new();
    scene.units(&["good"]);
    let bomb: String = (1..40)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1))
        .collect();
    scene.write("bomb.yaml", &format!("a0: &a0 [x]\n{bomb}"));
    scene.write("again.tpl", "${templatefile(\"again.tpl\", {})}");
    scene.write("huge.txt", &"x".repeat(9 << 20));
    Ran::of(&mut scene.command("mkfifo", "pipe")).exits(0);
    std::os::unix::fs::symlink("loop", scene.repo.join("loop")).unwrap();
    std::os::unix::fs::symlink("..", scene.repo.join("good/up")).unwrap();
    let nested = |depth| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
    let cases = [
        ("local.x", "depends on itself"),
        ("try(local.x, 1)", "depends on itself"),
        (
            "read_terragrunt_config(\"terragrunt.hcl\").locals.x",
            "depends on itself",
        ),
        (
            "setproduct(range(1000), range(1000), range(1000))",
            "limit exceeded",
        ),
        (
            "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : 1]]]",
            "limit exceeded",
        ),
        (
            "\"%{for a in range(1000)}%{for b in range(1000)}%{for c in range(1000)}x%{endfor}%{endfor}%{endfor}\"",
            "limit exceeded",
        ),
        ("format(\"%999999999d\", 1)", "limit exceeded"),
        ("range(1e18)", "1024"),
        ("yamldecode(file(\"../bomb.yaml\"))", "limit exceeded"),
        (
            "templatefile(\"../again.tpl\", {})",
            "cannot call templatefile",
        ),
        ("file(\"../huge.txt\")", "larger than 8 MiB"),
        ("file(\"/dev/zero\")", "not a regular file"),
        ("file(\"../pipe\")", "not a regular file"),
        ("file(\"../loop\")", "cannot read"),
        (&nested(5000), "syntax error"),
    ];
    cases
        .iter()
        .enumerate()
        .for_each(|(index, (expression, _))| {
            with_local(&scene, &format!("u{index:02}"), expression)
        });
    scene.write(
        "zz/terragrunt.stack.hcl",
        "stack \"self\" {\n source = \".\"\n path = \"again\"\n}\n",
    );
    // The caps are on memory that is written, and on seconds of processor time.
    let capped =
        format!("-c 'ulimit -d 2000000; ulimit -t 100; exec {BINARY} units --format json'");
    let listed = Ran::of(&mut scene.command("sh", &capped)).exits(0).json();
    let units: Vec<&Value> = listed["units"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|unit| unit["role"] == "unit")
        .collect();
    assert!(units[0]["address"].is_string());
    for ((_, reason), unit) in cases
        .iter()
        .chain([&("", "contains itself")])
        .zip(&units[1..])
    {
        assert!(
            unit["unresolved"]["reason"]
                .as_str()
                .unwrap()
                .contains(reason),
            "{unit:#}"
        );
    }
    assert_eq!(units.len(), cases.len() + 2);
}

#[test]
#[ignore = "needs Terragrunt"]
fn rendering_resolves_commands_but_does_not_trust_an_empty_string() {
    let scene = Scene::new().with_engines();
    scene.write(
        "asks/terragrunt.hcl",
        &root_config("live/${run_cmd(\"--terragrunt-quiet\", \"echo\", \"told\")}"),
    );
    scene.write(
        "fails/terragrunt.hcl",
        &root_config("live/${run_cmd(\"false\")}"),
    );
    scene.write(
        "hollow/terragrunt.hcl",
        &root_config("live/${run_cmd(\"--terragrunt-quiet\", \"true\")}"),
    );
    let listed = scene.json("units --render-unresolved");
    let addresses: Vec<Value> = listed["units"]
        .as_array()
        .unwrap()
        .iter()
        .map(|unit| unit["address"].clone())
        .collect();
    assert_eq!(
        addresses,
        [
            json!("gs://acme-state/live/told/default.tfstate"),
            Value::Null,
            Value::Null
        ]
    );
    scene
        .run("units --render-unresolved --terragrunt-path absent")
        .exits(1)
        .says("--terragrunt-path");
}
