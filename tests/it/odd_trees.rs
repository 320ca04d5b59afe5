//! Trees with odd files, templates, stacks of Terragrunt 1.1, and keys that hold the checkout's name.

use crate::support::*;
use serde_json::{Value, json};

/// Returns one field of each unit whose role is `unit`, by the unit's path.
fn of_each_unit(scene: &Scene, field: &str) -> Value {
    let listed = scene.json("units");
    let units = items(&listed["units"]).iter();
    units
        .filter(|unit| unit["role"] == "unit")
        .map(|unit| (unit["path"].as_str().unwrap(), unit[field].clone()))
        .collect()
}

fn address(prefix: &str) -> String {
    format!("gs://{BUCKET}/{prefix}/default.tfstate")
}

/// Writes a `unit` or a `stack` block whose label is its path. The source starts at the root.
fn block(kind: &str, name: &str, source: &str, more: &str) -> String {
    let source = format!("${{get_repo_root()}}/{source}");
    format!("{kind} \"{name}\" {{\n  source = \"{source}\"\n  path = \"{name}\"\n{more}\n}}\n")
}

#[test]
fn a_latin_1_comment_does_no_harm_in_any_file() {
    let scene = Scene::new();
    let read = r#"read_terragrunt_config("../env.hcl").locals.top"#;
    let tfvars = r#"jsondecode(read_tfvars_file("../x.tfvars")).name"#;
    let plain =
        "terraform {\n backend \"gcs\" {\n bucket = \"acme-state\"\n prefix = \"plain\"\n }\n}\n";
    let files = [
        (
            "root.hcl",
            root_config(&format!("${{{read}}}/${{{tfvars}}}")),
        ),
        ("env.hcl", "locals { top = \"live\" }\n".into()),
        ("x.tfvars", "name = \"db\"\n".into()),
        ("db/terragrunt.hcl", INCLUDE.into()),
        ("plain/terragrunt.hcl", String::new()),
        ("plain/main.tf", plain.into()),
    ];
    for (path, text) in files {
        scene.write(path, "");
        let bytes = [b"# Gr\xf6\xdfe\n", text.as_bytes()].concat();
        std::fs::write(scene.repo.join(path), bytes).unwrap();
    }
    let expected = json!({"db": address("live/db"), "plain": address("plain")});
    assert_eq!(of_each_unit(&scene, "address"), expected);
}

#[test]
fn an_overgrown_file_costs_its_own_unit_and_a_short_warning() {
    let long = "a".repeat(100_000);
    let files = [
        (
            format!("inputs = {{ a = \"{long}\" b = \"{long}\" }}\n"),
            "syntax error",
        ),
        (
            root_config(&format!("${{get_env(\"{long}\")}}")),
            "is not set",
        ),
        (root_config(&long), "the key is longer"),
        (
            root_config(&format!("${{fileset(\".\", \"*{long}\")}}")),
            "the pattern is longer",
        ),
        ("a {}\n".repeat(20_001), "side by side"),
    ];
    for (text, reason) in files {
        let scene = Scene::new();
        scene.units(&["good"]);
        scene.write("odd/terragrunt.hcl", &text);
        let ran = scene.ok("units").says(reason).says(&address("live/good"));
        assert!(ran.err.len() < 3_000, "{}", ran.err);
    }
}

#[test]
fn stacks_that_multiply_are_refused_with_the_limit() {
    for (names, levels, limit) in [
        (2, 30, "nest more than 8 deep"),
        (150, 2, "more than 20000 units"),
    ] {
        let scene = Scene::new();
        scene.units(&["app"]);
        for level in 0..levels {
            let source = format!("level{}", level + 1);
            let blocks = (0..names).map(|name| block("stack", &format!("s{name}"), &source, ""));
            let file = format!("level{level}/terragrunt.stack.hcl");
            scene.write(&file, &blocks.collect::<String>());
        }
        scene.write(&format!("level{levels}/terragrunt.stack.hcl"), "");
        let ran = scene.ok("units").says(limit).says(&address("live/app"));
        assert!(!ran.err.contains("--render-unresolved"), "{}", ran.err);
    }
}

#[test]
fn only_a_unit_that_is_meant_for_copying_gets_no_warning() {
    let missing_root = "include {\n  path = find_in_parent_folders(\"base.hcl\")\n}\n";
    let with_values = format!("{missing_root}inputs = {{ a = values.a }}\n");
    let named_by_values = root_config("${values.name}");
    let placeholder = "inputs = {\n{{ range .Variables }}\n}\n";
    let missing_settings = root_config(r#"${file("../secret.txt")}"#);
    let cases = [
        ("parts/db", &*named_by_values, false),
        ("parts/db", &with_values, false),
        ("catalog/units/db", missing_root, false),
        ("live/_template", missing_root, false),
        ("modules/db/.boilerplate", placeholder, false),
        ("live/db", missing_root, true),
        ("live/catalog/db", missing_root, true),
        ("live/db", placeholder, true),
        ("templates/db", &missing_settings, true),
        ("templates/db", "inputs = {", true),
    ];
    for (path, text, is_warned_of) in cases {
        let scene = Scene::new();
        scene.write(&format!("{path}/terragrunt.hcl"), text);
        let warnings = scene.ok("units").err;
        assert_eq!(
            warnings.contains("unresolved"),
            is_warned_of,
            "{path}: {text}"
        );
    }
}

#[test]
fn the_suggested_globs_match_only_the_broken_units() {
    let scene = Scene::new();
    scene.units(&["envs/dev/net", "envs/prod/net", "outer/inner"]);
    for path in [
        "envs/dev/old/a",
        "envs/dev/old/b",
        "envs/prod/{a,net}",
        "outer",
    ] {
        scene.write(
            &format!("{path}/terragrunt.hcl"),
            &root_config("${local.absent}"),
        );
    }
    let setting = r#"ignore_units = ["envs/dev/old/**", "envs/prod/[{]a,net[}]/**", "outer"]"#;
    let ran = scene.ok("units").says(setting);
    assert!(!ran.err.contains("--render-unresolved"), "{}", ran.err);

    scene.write(".tgorphan.hcl", setting);
    let left = json!({"envs/dev/net": "unit", "envs/prod/net": "unit", "outer/inner": "unit"});
    assert_eq!(of_each_unit(&scene, "role"), left);
}

#[test]
fn try_catches_only_what_a_configuration_cannot_have() {
    let scene = Scene::new();
    scene.write("env.hcl", "locals { top = \"live\" }\n");
    for name in ["top", "download_dir"] {
        let prefix = format!(r#"${{try(read_terragrunt_config("../env.hcl").{name}, "caught")}}"#);
        scene.write(&format!("{name}/terragrunt.hcl"), &root_config(&prefix));
    }
    let expected = json!({"top": address("caught"), "download_dir": null});
    assert_eq!(of_each_unit(&scene, "address"), expected);
}

#[test]
fn an_autoinclude_block_is_evaluated_in_its_stack_and_merged_over_the_unit() {
    let needs = |path: &str| format!("dependency \"x\" {{\n  config_path = {path}\n}}\n");
    let autoinclude = |body: &str| format!("autoinclude {{\n{body}}}");
    let unit = |name: &str, body: &str| block("unit", name, "catalog/unit", &autoinclude(body));
    let scene = Scene::new();
    scene.write_unit("catalog/unit", "");
    let inner = unit("kept", "") + &unit("replaced", "");
    scene.write("catalog/stack/terragrunt.stack.hcl", &inner);

    let own_state = root_config("${local.top}/${basename(get_terragrunt_dir())}");
    let injected = unit("replaced", &root_config("${local.top}/new"))
        + &unit("added", &needs("unit.kept.path"));
    let stack = [
        "locals { top = \"own\" }\n".into(),
        unit("app", &(needs("unit.vpc.path") + &own_state)),
        unit(
            "vpc",
            &(needs("stack.net.path") + "errors {}\ninputs = { a = dependency.x.outputs.a }\n"),
        ),
        block("stack", "net", "catalog/stack", &autoinclude(&injected)),
    ];
    scene.write("env/terragrunt.stack.hcl", &stack.concat());

    let [app, vpc, net] = ["app", "vpc", "net"].map(|name| format!("env/.terragrunt-stack/{name}"));
    let [added, kept, replaced] =
        ["added", "kept", "replaced"].map(|name| format!("{net}/.terragrunt-stack/{name}"));
    let usual = |path: &str| address(&format!("live/{path}"));
    let addresses = json!({
        &app: address("own/env"),
        &vpc: usual(&vpc),
        &added: usual(&added),
        &kept: usual(&kept),
        &replaced: address("own/new"),
    });
    assert_eq!(of_each_unit(&scene, "address"), addresses);
    let dependencies = json!({&app: [vpc], &vpc: [net], &added: [kept], &kept: [], &replaced: []});
    assert_eq!(of_each_unit(&scene, "dependencies"), dependencies);
}

#[test]
fn a_source_map_gives_a_remote_stack_source_a_local_checkout() {
    let mut scene = Scene::new();
    let stack = r#"
        unit "db" {
          source = "git::https://example.invalid/c.git//units/db?ref=${get_env("REF")}"
          path   = "db"
        }
    "#;
    scene.write("env/terragrunt.stack.hcl", stack);
    scene.write("../catalog/units/db/terragrunt.hcl", INCLUDE);
    let checkout = scene.repo.with_file_name("catalog");
    let entry = format!("git::https://example.invalid/c.git={}", checkout.display());
    scene.ok("units").says("--source-map");

    let expected = address("live/env/.terragrunt-stack/db");
    scene
        .ok(&format!("units --source-map '{entry}'"))
        .says(&expected);
    scene.set("TG_SOURCE_MAP", &entry);
    scene.ok("units").says(&expected);
}

/// Returns the findings for a live unit's state under another name, and for a deleted unit's.
fn findings_with_prefix(first_folder: &str, own: &str, other: &str) -> Vec<String> {
    let scene = Scene::new();
    let prefix = format!("${{{first_folder}}}/${{path_relative_to_include()}}");
    scene.write("root.hcl", &root_config(&prefix));
    scene.write("top.txt", "live");
    scene.units(&["app", "old"]);
    scene.delete(&["old"]);
    for prefix in [
        format!("{own}/app"),
        format!("{own}/old"),
        format!("{other}/app"),
    ] {
        scene.put(&format!("{prefix}/default.tfstate"), &state(&[&prefix]));
    }
    scene.findings("status")
}

#[test]
fn the_name_of_the_checkout_is_a_variable_wherever_it_reaches_the_address() {
    let cases = [
        ("basename(get_repo_root())", "repo"),
        ("upper(basename(dirname(get_terragrunt_dir())))", "REPO"),
        (
            r#"reverse(split("/", get_parent_terragrunt_dir()))[0]"#,
            "repo",
        ),
        (r#"regex("[a-z]+$", get_repo_root())"#, "repo"),
        (
            r#"basename(get_repo_root()) == "infra" ? "a" : "test""#,
            "test",
        ),
    ];
    for (expression, own) in cases {
        let mut findings = findings_with_prefix(expression, own, "a");
        findings.sort_by_key(|finding| finding.ends_with("deleted"));
        let expected = [
            "a/app other-environment".into(),
            format!("{own}/old deleted"),
        ];
        assert_eq!(findings, expected, "{expression}");
    }
}

#[test]
fn a_path_that_only_passes_through_the_checkout_is_no_variable() {
    for expression in [
        r#"file(format("%s/top.txt", get_repo_root()))"#,
        r#"file(join("/", concat(split("/", get_repo_root()), ["top.txt"])))"#,
        r#"replace("${get_repo_root()}live", get_repo_root(), "")"#,
    ] {
        let findings = findings_with_prefix(expression, "live", "a");
        assert_eq!(findings, ["old deleted"], "{expression}");
    }
}

#[test]
fn a_template_gets_its_warning_once_it_might_own_a_state() {
    let scene = Scene::new();
    scene.units(&["app"]);
    scene.write(
        "parts/db/terragrunt.hcl",
        &root_config("live/${values.name}/db"),
    );
    assert_eq!(scene.ok("plan").err, "");

    scene.deployed(&["eu/db"]);
    assert_eq!(scene.incomplete_findings("status"), ["eu/db uncertain"]);
    scene.ok("plan").says("parts/db is unresolved");
}

#[cfg(unix)]
#[test]
fn nothing_on_standard_error_is_a_command_to_a_ci_runner() {
    let scene = Scene::new();
    let config = root_config(r#"${get_env("A\n::error::forged ##vso[task.complete]")}"#);
    scene.write("##[error]forged/terragrunt.hcl", &config);
    scene.write("../##[warning]/terragrunt.hcl", "");
    let commands = [
        "units",
        "units -v --working-dir '../##[warning]'",
        "show --unit '##[group]'",
        "units '--##[group]'",
    ];
    for command in commands {
        let complaints = scene.run(command).err;
        assert!(complaints.contains(r"##\["), "{complaints}");
        for line in complaints.lines() {
            let is_command = line.trim_start().starts_with("::")
                || line.contains("##[")
                || line.contains("##vso[");
            assert!(!is_command, "{line}");
        }
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_removed_unit_with_a_mapped_source_is_generated_from_the_checkout() {
    let scene = Scene::new().with_engines();
    let unit = r#"
        unit "db" {
          source = "git::http://127.0.0.1:9/c.git//db?ref=v1"
          path   = "db"
        }
    "#;
    scene.write("env/terragrunt.stack.hcl", unit);
    scene.write("../catalog/db/terragrunt.hcl", INCLUDE);
    scene.write(
        "../catalog/db/main.tf",
        r#"resource "terraform_data" "db" {}"#,
    );
    scene.units(&["app"]);
    let checkout = scene.repo.with_file_name("catalog");
    let flag = format!(
        "--source-map 'git::http://127.0.0.1:9/c.git={}'",
        checkout.display()
    );
    scene
        .terragrunt("env", &format!("stack generate {flag}"))
        .exits(0);
    scene.apply("env/.terragrunt-stack/db");
    scene.delete(&["env"]);

    scene.ok(&format!("destroy --unit db --auto-approve {flag}"));
    assert!(!scene.names().contains(&key("env/.terragrunt-stack/db")));
}
