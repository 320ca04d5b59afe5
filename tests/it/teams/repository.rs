//! Puts a team's repository and bucket on the disk, with one `git fast-import` and one checkout.

use super::team::Team;
use super::tree_writer::{Files, files_of, state_json};
use crate::support::{BUCKET, Ran, Scene};
use std::fs::{self, File};
use std::path::Path;

const SECONDS_BETWEEN_COMMITS: i64 = 6 * 60 * 60;

/// Makes `repo`, with `main` checked out, and `mirror` in a folder.
pub fn write(scene: &Scene, team: &Team, folder: &Path) {
    for (object, state) in &team.cloud.states {
        let file = folder.join("mirror").join(BUCKET).join(object);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, state_json(state)).unwrap();
    }

    let stream = folder.join("commits");
    fs::write(&stream, import_stream(team)).unwrap();
    let git = |arguments: &str| {
        let mut command = scene.command("git", arguments);
        command.current_dir(folder);
        command
    };
    Ran::of(&mut git("init -q --template= -b main repo")).exits(0);
    let mut import = git("-C repo -c fastimport.unpackLimit=0 fast-import --quiet");
    Ran::of(import.stdin(File::open(stream).unwrap())).exits(0);
    Ran::of(&mut git("-C repo reset -q --hard")).exits(0);
}

/// The last commit is dated today, since a branch that has long stood still counts as retired.
fn import_stream(team: &Team) -> String {
    let files: Vec<Files> = team
        .commits
        .iter()
        .map(|commit| files_of(&commit.tree))
        .collect();
    let no_files = Files::new();
    let now = jiff::Timestamp::now().as_second();
    let mut stream = String::new();
    for (id, commit) in team.commits.iter().enumerate() {
        let time = now - (team.commits.len() - id) as i64 * SECONDS_BETWEEN_COMMITS;
        stream += &format!("commit refs/heads/main\nmark {}\n", mark(id));
        stream += &format!("committer test <test@example.invalid> {time} +0000\n");
        stream += &data(&commit.subject);
        for (keyword, &parent) in ["from", "merge"].iter().zip(&commit.parents) {
            stream += &format!("{keyword} {}\n", mark(parent));
        }
        let before = commit
            .parents
            .first()
            .map_or(&no_files, |&parent| &files[parent]);
        stream += &file_changes(before, &files[id]);
    }
    for (name, &tip) in &team.branches {
        stream += &format!("reset refs/heads/{name}\nfrom {}\n\n", mark(tip));
    }
    stream
}

fn file_changes(before: &Files, after: &Files) -> String {
    let mut commands = String::new();
    for path in before.keys() {
        if !after.contains_key(path) {
            commands += &format!("D {path}\n");
        }
    }
    for (path, text) in after {
        if before.get(path) != Some(text) {
            commands += &format!("M 100644 inline {path}\n{}", data(text));
        }
    }
    commands
}

/// Git's marks start at 1.
fn mark(commit: usize) -> String {
    format!(":{}", commit + 1)
}

fn data(text: &str) -> String {
    format!("data {}\n{text}\n", text.len())
}
