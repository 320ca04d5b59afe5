//! The parts of the manual that the program writes, and the scripts that the manual describes.
//!
//! `TGORPHAN_UPDATE_DOCS=1 cargo test manual` rewrites the reference.

use crate::support::*;
use regex::Regex;
use std::fs;

/// Lists the commands in the output of `--help`, without `help` itself.
fn commands_in(overview: &str) -> Vec<&str> {
    overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        // The second line of a description gives an empty name.
        .filter(|name| !name.is_empty() && *name != "help")
        .collect()
}

fn cli_reference(scene: &Scene) -> String {
    let overview = scene.ok("--help").out;
    let mut page = String::from("# Command line\n\n");
    page += "This page is the program's own help. A test keeps it current.\n\n";
    page += &format!("```text\n{overview}```\n");

    let shared_options = Regex::new(r"(?s)Options of every command:.*?\n\n").unwrap();
    for command in commands_in(&overview) {
        let help = scene.ok(&format!("{command} --help")).says("Example").out;
        let own_help = shared_options.replace(&help, "");
        page += &format!("\n## {command}\n\n```text\n{own_help}```\n");
    }
    page
}

#[test]
fn the_cli_reference_is_the_programs_own_help() {
    let page = cli_reference(&Scene::bare());
    if std::env::var_os("TGORPHAN_UPDATE_DOCS").is_some() {
        fs::write(project_file("docs/cli.md"), &page).unwrap();
    }
    assert_eq!(read_project_file("docs/cli.md"), page);
}

#[test]
fn completions_know_the_flags() {
    Scene::bare().ok("completions bash").says("--auto-approve");
}

#[cfg(unix)]
#[test]
fn the_manual_shows_what_the_demo_prints() {
    let mut scene = Scene::bare();
    scene.set("TGORPHAN", BINARY);
    let demo = project_file("scripts/demo");
    // The demo's commits are dated from today, so their IDs differ each time.
    let commit_id = Regex::new(" in [0-9a-f]{7},").unwrap();
    let without_ids = |text: &str| commit_id.replace_all(text, " in ID,").into_owned();

    for (page, arguments) in [
        ("docs/tasks/adopt.md", ""),
        ("README.md", "check --base main"),
    ] {
        let page = without_ids(&read_project_file(page));
        let mut command = scene.command(demo.to_str().unwrap(), arguments);
        let printed = Ran::of(&mut command).exits(0).says("orphans").out;
        assert!(page.contains(&without_ids(&printed)), "{printed}");
    }
}
