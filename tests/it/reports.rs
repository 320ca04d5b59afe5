//! What must be true of a report whatever its wording. `output/` pins the wording.

use crate::support::*;
use std::process::Stdio;

/// A unit's name that would be markup, a workflow command, an escape sequence or a shell command.
const NASTY: &str = "x\n::error::forged\u{1b}[2J<img src=x>|`@here`$(id)\"##[error]";

fn nasty_names() -> Scene {
    let scene = Scene::new();
    scene.units(&["app", NASTY]);
    scene.deployed(&[NASTY, "::warning::x"]);
    scene.delete(&[NASTY]);
    scene
}

#[test]
fn names_stay_text_and_values_stay_private() {
    let scene = nasty_names();
    let commands = [
        "plan",
        "plan --format json",
        "plan --format markdown",
        "plan --format github",
        "graph",
        "graph --format dot",
        "graph --format mermaid",
        "show --unit 'x*'",
        "forget --unit 'x*' --dry-run",
    ];
    for command in commands {
        let ran = scene.ok(&format!("{command} -vv")).says("forged");
        for unwanted in ["\n::error::forged", "\u{1b}", "s3cr3t"] {
            assert!(!ran.out.contains(unwanted), "{command}:{ran}");
            assert!(!ran.err.contains(unwanted), "{command}:{ran}");
        }
    }
}

#[test]
fn formats_that_a_browser_shows_hold_no_html_from_a_name() {
    let scene = nasty_names();
    for command in ["plan --format markdown", "graph --format mermaid"] {
        let ran = scene.ok(command).says("forged");
        assert!(!ran.out.contains("<img"), "{ran}");
    }
}

#[test]
fn a_suggested_command_reaches_that_very_state_through_a_real_shell() {
    let scene = nasty_names();
    let report = scene.json("plan");
    let suggested = report["findings"][1]["command"].as_str().unwrap();
    let selection = suggested.strip_prefix("tgorphan destroy ").unwrap();
    let command = format!("{BINARY} forget --auto-approve {selection}");
    Ran::of(scene.command("bash", "-c").arg(command)).exits(0);
    assert_eq!(scene.names(), [key("::warning::x")]);
}

/// 400 deleted units with resources, 100 with none, and one that is renamed.
fn many_findings() -> Scene {
    let scene = Scene::new();
    let paths: Vec<String> = (0..500)
        .map(|number| format!("a-rather-long-folder-name/of-some-region/unit-{number}"))
        .collect();
    scene.units(&paths);
    scene.deployed(&paths[..400]);
    scene.emptied(&paths[400..]);
    scene.units(&["app"]);
    scene.deployed(&["app"]);
    scene.delete(&["a-rather-long-folder-name"]);
    scene.rename("app", "web");
    scene
}

#[test]
fn many_findings_stay_readable_and_fit_a_comment() {
    const LONGEST_GITHUB_COMMENT: usize = 65_536;
    let scene = many_findings();

    let text = scene
        .ok("plan")
        .says("To prune (100)")
        .says("501 orphans: 1 to move, 400 to destroy, 100 to prune.")
        .out;
    let first_finding = text.lines().nth(4).unwrap();
    assert!(first_finding.contains("renamed to web"), "{text}");
    assert!(text.lines().count() < 525, "{text}");

    let markdown = scene.ok("plan --format markdown").says("did not fit").out;
    assert!(markdown.len() < LONGEST_GITHUB_COMMENT);
    assert!(markdown.contains("tgorphan move --unit app --to web"));

    let command = "check --format github --fail-on resources";
    let annotations = scene.run(command).exits(2).out;
    let first = "::error file=web/terragrunt.hcl,line=1,title=Orphaned state of app::";
    assert!(annotations.starts_with(first), "{annotations}");
    let lines = annotations.lines();
    let warnings = lines.filter(|line| line.starts_with("::warning"));
    assert_eq!(warnings.count(), 100);
}

#[test]
fn a_reader_that_goes_away_changes_neither_the_exit_code_nor_stderr() {
    // This report is larger than a pipe's buffer, so writing it is sure to fail.
    let scene = many_findings();
    let mut child = scene
        .command(BINARY, "check --format json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout = None;

    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(2));
    assert_eq!(String::from_utf8_lossy(&ended.stderr), "");
}

#[test]
fn the_graph_marks_former_units_and_survives_a_cycle() {
    let scene = Scene::new();
    scene.write_unit("pool", &depends_on("../cluster"));
    scene.write_unit("old", &depends_on("../cluster"));
    scene.write_unit("x", &depends_on("../y"));
    scene.write_unit("y", &depends_on("../x"));
    scene.units(&["cluster"]);
    scene.delete(&["old"]);

    let tree = "\
cluster
├── old (deleted)
└── pool
x
└── y
    └── x (see above)
";
    assert_eq!(scene.ok("graph").out, tree);
    scene
        .ok("graph --format dot")
        .says(r#""old" -> "cluster";"#)
        .says(r#"[label="old (deleted)""#);
    scene
        .ok("graph --format mermaid")
        .says(r#"n1["old (deleted)"]:::former"#)
        .says("n1 --> n0");
    assert_eq!(scene.json("graph")["nodes"][1]["status"], "deleted");
    assert!(scene.gcs.requests().is_empty());
    scene.ok("plan").says("in a circle: x, y");
}

#[test]
fn show_gives_the_evidence_and_the_resources_by_type() {
    let scene = Scene::new();
    scene.units(&["app", "db"]);
    scene.put(&key("db"), &state(&["a", "b"]));
    let removal = scene.delete(&["db"]);
    scene
        .ok("show --unit db")
        .says(&removal)
        .says("author test")
        .says("2 × google_container_node_pool")
        .says("No guard stands");
    scene
        .ok("show --unit app")
        .says("status live")
        .says("content absent");
}

#[test]
fn plan_and_show_say_what_a_keep_setting_spares() {
    let scene = Scene::new();
    scene.units(&["app", "shop"]);
    scene.write(
        "shop/.tgorphan.hcl",
        r#"keep = ["google_container_node_pool.r2"]"#,
    );
    scene.commit();
    scene.delete(&["shop"]);
    let mut shop: serde_json::Value = serde_json::from_str(&state(&["a", "b", "c"])).unwrap();
    let kept = [
        "google_container_node_pool.r0",
        "google_container_node_pool.r2",
    ];
    shop["resources"][2]["instances"][0]["dependencies"] = serde_json::json!([kept[0]]);
    scene.put(&key("shop"), &shop.to_string());

    assert_eq!(items(&scene.json("plan")["findings"][0]["kept"]), kept);
    assert_eq!(
        items(&scene.json("show --unit shop")["states"][0]["kept"]),
        kept
    );
    for command in ["plan", "plan --format github", "show --unit shop"] {
        scene
            .ok(command)
            .says("A destroy leaves 2 resources running");
    }
    scene
        .ok("plan --format markdown")
        .says(&format!("keeps `{}`", kept.join(", ")));
}
