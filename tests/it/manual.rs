//! The parts of the manual that the program writes. `TGORPHAN_UPDATE_DOCS=1 cargo test manual` rewrites the reference.

use crate::support::*;
use regex::Regex;
use std::fs;

#[test]
fn the_cli_reference_is_the_programs_own_help() {
    let scene = Scene::bare();
    let overview = scene.ok("--help").out;
    let mut page = format!(
        "# Command line\n\nThis page is the program's own help. A test keeps it current.\n\n```text\n{overview}```\n"
    );
    let commands = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .take_while(|line| !line.is_empty());
    let shared = Regex::new(r"(?s)Options of every command:.*?\n\n").unwrap();
    for command in commands
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
    {
        let help = scene.ok(&format!("{command} --help")).says("Example").out;
        let own = shared.replace(&help, "");
        page += &format!("\n## {command}\n\n```text\n{own}```\n");
    }
    if std::env::var_os("TGORPHAN_UPDATE_DOCS").is_some() {
        fs::write(project_file("docs/cli.md"), &page).unwrap();
    }
    assert_eq!(
        fs::read_to_string(project_file("docs/cli.md")).unwrap(),
        page
    );
    scene.ok("completions bash").says("--auto-approve");
}

#[cfg(unix)]
#[test]
fn the_readme_shows_what_the_demo_prints() {
    let mut scene = Scene::bare();
    scene.set("TGORPHAN", BINARY);
    let printed = Ran::of(&mut scene.command(project_file("scripts/demo").to_str().unwrap(), ""))
        .exits(0)
        .out;
    // The demo's commits are dated from today, so their IDs differ each time.
    let without_ids = |text: &str| {
        Regex::new(" in [0-9a-f]{7},")
            .unwrap()
            .replace_all(text, " in ID,")
            .into_owned()
    };
    assert!(
        printed.contains("orphans")
            && without_ids(&fs::read_to_string(project_file("README.md")).unwrap())
                .contains(&without_ids(&printed)),
        "{printed}"
    );
}

#[cfg(unix)]
#[test]
fn the_actions_script_annotates_writes_the_summary_and_fails() {
    let mut scene = Scene::new();
    scene.units(&["my app", "db"]);
    scene.deployed(&["db"]);
    scene.delete(&["db"]);
    scene.set(
        "PATH",
        &format!(
            "{}:{}",
            std::path::Path::new(BINARY).parent().unwrap().display(),
            scene.env["PATH"]
        ),
    );
    let inputs = [
        ("WORKING_DIRECTORY", "."),
        ("BASE", "HEAD~1"),
        ("FAIL_ON", "orphans"),
        ("ALLOW_INCOMPLETE", "false"),
    ];
    inputs
        .iter()
        .for_each(|(name, value)| scene.set(&format!("CHECK_{name}"), value));
    scene.set("GITHUB_STEP_SUMMARY", "../summary");
    scene.set("GITHUB_OUTPUT", "../output");
    Ran::of(
        scene
            .command("bash", "")
            .arg(project_file(".github/actions/check/run")),
    )
    .exits(2)
    .says("::error title=Orphaned state of db::");
    let read = |name: &str| fs::read_to_string(scene.scratch.path().join(name)).unwrap();
    assert!(read("summary").contains("`tgorphan destroy --unit db`"));
    assert_eq!(read("output"), "exit-code=2\n");
}
