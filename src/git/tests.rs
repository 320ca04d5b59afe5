//! What we work out from git's objects is held to git's own answers.

use super::{Ancestry, Change, Objects, Repository};
use crate::base::Environment;
use std::process::Command;
use tempfile::TempDir;

/// Returns the repository that a shell script makes, in which `save NAME` commits and tags all.
fn repository_after(script: &str) -> (TempDir, Repository) {
    let folder = TempDir::new().unwrap();
    let start = r#"
        git init -q -b main
        git config user.name test
        git config user.email test@example.invalid
        save() { git add -A; git commit -q --allow-empty -m "$1"; git tag "$1"; }
    "#;
    let environment = Environment::from_iter([("PATH", std::env::var("PATH").unwrap())]);
    let mut shell: Command = environment.command("sh");
    shell.current_dir(&folder).arg("-ec");
    assert!(
        shell
            .arg([start, script].concat())
            .status()
            .unwrap()
            .success()
    );
    let repository = Repository::discover(folder.path(), &environment);
    (folder, repository.unwrap().unwrap())
}

#[cfg(unix)]
#[test]
fn two_commits_differ_as_git_says() {
    let (_folder, repository) = repository_after(
        "mkdir -p same a/b gone/deep to-file
         for file in same/x a/b/edited gone/deep/x to-file/x to-folder to-link 'a/é x'; do echo 1 > \"$file\"; done
         ln -s same relinked
         save one
         rm -r gone to-file to-folder to-link relinked 'a/é x'
         mkdir -p to-folder new/deep
         for file in a/b/edited to-file to-folder/x new/deep/x; do echo 2 > $file; done
         ln -s a to-link; ln -s a relinked
         save two",
    );
    let sorted = |changes: Vec<Change>| {
        let mut lines = Vec::from_iter(changes.iter().map(|change| format!("{change:?}")));
        lines.sort();
        lines
    };
    for (from, to) in [("one", "two"), ("two", "one")] {
        let ours = Objects::new(&repository).changes_between(from, to).unwrap();
        assert_eq!(ours.len(), 10);
        assert_eq!(
            sorted(ours),
            sorted(repository.changes_between(from, to).unwrap())
        );
    }
}

#[test]
fn a_branch_parts_from_head_where_git_says() {
    let (_folder, repository) = repository_after(
        "save first
         GIT_COMMITTER_DATE='2001-01-01T00:00:00Z' save backdated
         save last
         git checkout -q -b plain first; save a; save b
         git checkout -q -b on-plain; save c
         git checkout -q -b caught-up first; save d; git merge -q --no-edit backdated; save e
         git checkout -q --orphan unrelated; save f
         git branch merged backdated
         git checkout -q main",
    );
    let ancestry = Ancestry::read(&repository).unwrap();
    let cases = [
        ("plain", "first"),
        ("on-plain", "first"),
        ("caught-up", "backdated"),
        ("merged", "backdated"),
        ("unrelated", "nothing"),
    ];
    for (branch, base) in cases {
        let tip = repository.resolve(branch).unwrap();
        assert_eq!(
            ancestry.merge_base(&tip),
            repository.resolve(base),
            "{branch}"
        );
    }
}
