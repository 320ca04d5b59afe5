//! Runs the worked examples of a page, and holds the page to what they print.
//!
//! A `console` block has commands after `$ `, each followed by its output. Two kinds of comment
//! stand for what a reader would do by other means: `<!-- run: COMMAND -->`, and
//! `<!-- write: FILE -->` before a block with the file's text.
//!
//! `TGORPHAN_UPDATE_DOCS=1 scripts/test tasks` rewrites the outputs.

use crate::support::*;
use regex::{Captures, Regex};
use std::collections::HashMap;
use std::sync::LazyLock;

const FENCE: &str = "```";

/// The command that made the backup is its first group.
static BACKUP_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d{8}T\d{6}Z-([a-z]+)-[0-9a-f]{6}").unwrap());
/// Commit IDs, times, ages and sizes, which differ between runs or between engines.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"\b[0-9a-f]{7,40}\b",
        r"\d{4}-\d\d-\d\d([T ][\d:.]+Z?)?",
        r"just\s+now|\d+\s+\w+\s+ago",
        r"\d+ bytes",
    ];
    Regex::new(&patterns.join("|")).unwrap()
});

/// Runs a page in a scene, and asserts that it shows what happens.
#[track_caller]
pub fn assert_page_is_true(scene: &Scene, path: &str) {
    let page = read_project_file(path);
    let mut reader = Reader {
        scene,
        latest_backups: HashMap::new(),
    };
    let actual = reader.follow(&page);
    let is_true = without_what_varies(&page) == without_what_varies(&actual);
    if !is_true && std::env::var_os("TGORPHAN_UPDATE_DOCS").is_some() {
        return std::fs::write(project_file(path), actual).unwrap();
    }
    assert!(is_true, "{path} should be:\n{actual}");
}

fn without_what_varies(page: &str) -> String {
    let page = BACKUP_ID.replace_all(page, "[$1]");
    let page = VARYING.replace_all(&page, "[VARIES]");
    Vec::from_iter(page.split_whitespace()).join(" ")
}

struct Reader<'a> {
    scene: &'a Scene,
    /// The last ID that was printed for each command, which stands for the one on the page.
    latest_backups: HashMap<String, String>,
}

impl Reader<'_> {
    /// Does what a page says, and returns it with the outputs of this run.
    fn follow(&mut self, page: &str) -> String {
        let mut actual = String::new();
        let mut lines = page.lines();
        while let Some(line) = lines.next() {
            actual += &format!("{line}\n");
            if line == "```console" {
                let block = lines.by_ref().take_while(|line| *line != FENCE);
                for command in block.filter_map(|line| line.strip_prefix("$ ")) {
                    actual += &self.transcript_of(command);
                }
                actual += &format!("{FENCE}\n");
            } else if let Some(command) = instruction(line, "run") {
                self.shell(command).exits(0);
            } else if let Some(file) = instruction(line, "write") {
                let block = lines.clone().skip(1).take_while(|line| *line != FENCE);
                let text: String = block.map(|line| format!("{line}\n")).collect();
                self.scene.write(file, &text);
            }
        }
        actual
    }

    /// Leaves out the engine's own lines, which differ between engines and versions.
    fn transcript_of(&mut self, command: &str) -> String {
        let latest = |id: &Captures<'_>| self.latest_backups[&id[1]].clone();
        let command = BACKUP_ID.replace_all(command, latest).into_owned();
        let ran = self.shell(&command);
        for id in BACKUP_ID.captures_iter(&ran.out) {
            self.latest_backups.insert(id[1].into(), id[0].into());
        }
        let own_lines = ran.out.lines().filter(|line| !line.starts_with('│'));
        let output: String = own_lines.map(|line| format!("{line}\n")).collect();
        let output = output.trim_start_matches('\n');
        match ran.code.unwrap() {
            0 => format!("$ {command}\n{output}"),
            code => format!("$ {command}\n{output}[exit {code}]\n"),
        }
    }

    fn shell(&self, command: &str) -> Ran {
        let mut shell = self.scene.command("sh", "-ec");
        Ran::of(shell.arg(format!("exec 2>&1\n{command}")))
    }
}

fn instruction<'a>(line: &'a str, kind: &str) -> Option<&'a str> {
    let inside = line.strip_prefix("<!-- ")?.strip_suffix(" -->")?;
    inside.strip_prefix(kind)?.strip_prefix(": ")
}
