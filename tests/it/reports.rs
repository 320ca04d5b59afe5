//! The output formats.

use crate::support::*;
use std::process::Stdio;

const NASTY: &str = "x\n::error::forged\u{1b}[2J<img src=x>|`@here`$(id)\"##[error]";

#[test]
fn names_stay_text_and_values_stay_private() {
    let scene = Scene::new();
    scene.units(&["app", NASTY]);
    scene.deployed(&[NASTY, "::warning::x"]);
    scene.delete(&[NASTY]);
    let commands = [
        "plan",
        "plan --format json",
        "plan --format markdown",
        "plan --format github",
        "graph",
        "graph --format dot",
        "graph --format mermaid",
    ];
    for command in commands
        .into_iter()
        .chain(["show --unit 'x*'", "forget --unit 'x*' --dry-run"])
    {
        let ran = scene.ok(&format!("{command} -vv")).says("forged");
        for unwanted in ["\n::error::forged", "\u{1b}", "s3cr3t"] {
            assert!(
                !ran.out.contains(unwanted) && !ran.err.contains(unwanted),
                "{command}: {}",
                ran.out
            );
        }
        assert!(
            !(command.contains("markdown") || command.contains("mermaid"))
                || !ran.out.contains("<img"),
            "{}",
            ran.out
        );
    }
    // The suggested command, given to a real shell, reaches that very state.
    let report = scene.json("plan");
    let command = report["findings"][1]["command"].as_str().unwrap().replace(
        "tgorphan destroy",
        &format!("{BINARY} forget --auto-approve"),
    );
    Ran::of(scene.command("bash", "-c").arg(command)).exits(0);
    assert_eq!(scene.names(), [key("::warning::x")]);
}

#[test]
fn many_findings_stay_readable_and_fit_a_comment() {
    let scene = Scene::new();
    let paths: Vec<String> = (0..500)
        .map(|number| format!("a-rather-long-folder-name/of-some-region/unit-{number}"))
        .collect();
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    scene.units(&[&paths[..], &["app"]].concat());
    scene.deployed(&[&paths[..400], &["app"]].concat());
    paths[400..]
        .iter()
        .for_each(|unit| drop(scene.put(&key(unit), &state(&[]))));
    scene.delete(&["a-rather-long-folder-name"]);
    scene.rename("app", "web");

    let text = scene
        .ok("plan")
        .says("100 empty states")
        .says("501 orphans: 1 to move, 400 to destroy, 100 to prune.")
        .out;
    assert!(
        text.lines().nth(2).unwrap().contains("renamed to web") && text.lines().count() < 1700,
        "{text}"
    );
    let markdown = scene.ok("plan --format markdown").says("did not fit").out;
    assert!(markdown.len() < 65_536 && markdown.contains("tgorphan move --unit app --to web"));
    let annotations = scene
        .run("check --format github --fail-on resources")
        .exits(2)
        .out;
    assert!(
        annotations
            .starts_with("::error file=web/terragrunt.hcl,line=1,title=Orphaned state of app::"),
        "{annotations}"
    );
    assert_eq!(
        annotations
            .lines()
            .filter(|line| line.starts_with("::warning"))
            .count(),
        100
    );

    let mut unread = scene
        .command(BINARY, "check --format json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(unread.stdout.take());
    let ended = unread.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(2), Vec::new()));
}

#[test]
fn the_graph_marks_former_units_and_survives_a_cycle() {
    let scene = Scene::new();
    let needs = |unit: &str, other: &str| {
        scene.write(
            &format!("{unit}/terragrunt.hcl"),
            &format!("{INCLUDE}dependencies {{\n paths = [\"../{other}\"]\n}}\n"),
        )
    };
    [
        ("pool", "cluster"),
        ("old", "cluster"),
        ("x", "y"),
        ("y", "x"),
    ]
    .into_iter()
    .for_each(|(unit, other)| needs(unit, other));
    scene.units(&["cluster"]);
    scene.delete(&["old"]);
    assert_eq!(
        scene.ok("graph").out,
        "cluster\n├── old (deleted)\n└── pool\nx\n└── y\n    └── x (see above)\n"
    );
    scene
        .ok("graph --format dot")
        .says("\"old\" -> \"cluster\";")
        .says("[label=\"old (deleted)\"");
    scene
        .ok("graph --format mermaid")
        .says("n1[\"old (deleted)\"]:::former")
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
