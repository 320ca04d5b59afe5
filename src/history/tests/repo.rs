//! A scratch repository, and pieces of configuration to put in it.

use crate::base::Environment;
use crate::history::heirs::Likeness;
use crate::history::{Former, History, Legacy, TrackedNames};
use crate::terragrunt::{Request, Tree};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use tempfile::TempDir;

pub const INCLUDE: &str = "include \"root\" {\n  path = find_in_parent_folders(\"root.hcl\")\n}\n";
const ROOT: &str = r#"remote_state {
  backend = "gcs"
  config = { bucket = "state", prefix = "live/${path_relative_to_include()}" }
}
inputs = { organization = "acme" }
"#;
/// The time of each repository's first commit.
pub const START: i64 = 1_700_000_000;
pub const DAY: i64 = 24 * 60 * 60;

/// Returns a unit's file. `inputs` is the inside of an HCL object.
pub fn unit(source: &str, inputs: &str) -> String {
    format!("{INCLUDE}terraform {{\n  source = \"{source}\"\n}}\ninputs = {{ {inputs} }}\n")
}

/// Returns the file of a unit whose module is in a registry.
pub fn remote(module: &str, inputs: &str) -> String {
    unit(
        &format!("tfr:///acme/{module}/google?version=1.0.0"),
        inputs,
    )
}

/// Returns a resource block for each name.
pub fn buckets(names: &[&str]) -> String {
    let block = |name| {
        format!("resource \"google_storage_bucket\" \"{name}\" {{\n  name = \"{name}\"\n}}\n")
    };
    names.iter().map(block).collect()
}

/// A repository whose first commit has a `root.hcl` and one unit, `anchor`.
pub struct Repo {
    folder: TempDir,
    environment: Environment,
    now: Cell<i64>,
}

impl Repo {
    pub fn new() -> Self {
        let mut environment = Environment::default();
        environment.set("PATH", std::env::var_os("PATH").unwrap());
        environment.set("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            environment.set(&format!("GIT_{role}_NAME"), "test");
            environment.set(&format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        let repo = Self {
            folder: TempDir::new().unwrap(),
            environment,
            now: Cell::new(START),
        };
        repo.git("init -q -b main").write("root.hcl", ROOT);
        repo.add("anchor", &remote("anchor", "")).commit();
        repo
    }

    pub fn git(&self, arguments: &str) -> &Self {
        let date = format!("{} +0000", self.now.get());
        let mut git = self.environment.command("git");
        git.current_dir(&self.folder).args(arguments.split(' '));
        git.env("GIT_AUTHOR_DATE", &date)
            .env("GIT_COMMITTER_DATE", &date);
        let output = git.output().unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
        self
    }

    pub fn commit(&self) -> &Self {
        self.git("add -A").git("commit -q --allow-empty -m change")
    }

    /// Lets time pass, with a commit at its end.
    pub fn wait(&self, days: i64) -> &Self {
        self.now.set(self.now.get() + days * DAY);
        self.commit()
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let file = self.folder.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
        self
    }

    /// Writes the Terragrunt file of the unit at a path.
    pub fn add(&self, unit: &str, text: &str) -> &Self {
        self.write(&format!("{unit}/terragrunt.hcl"), text)
    }

    /// Writes a unit that has its module in its own folder.
    pub fn add_with_module(&self, unit: &str, module: &str) -> &Self {
        self.add(unit, INCLUDE)
            .write(&format!("{unit}/main.tf"), module)
    }

    pub fn remove(&self, path: &str) -> &Self {
        let path = self.folder.path().join(path);
        if path.is_dir() {
            fs::remove_dir_all(path).unwrap();
        } else {
            fs::remove_file(path).unwrap();
        }
        self
    }

    pub fn rename(&self, old: &str, new: &str) -> &Self {
        let target = self.folder.path().join(new);
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::rename(self.folder.path().join(old), target).unwrap();
        self
    }

    pub fn read(&self) -> (Tree, History) {
        let request = Request {
            working_dir: self.folder.path(),
            environment: &self.environment,
            features: &BTreeMap::new(),
        };
        let tree = Tree::load(&request).unwrap();
        let history = History::read(&tree);
        (tree, history)
    }

    /// Returns each former unit's path with one fact about it, sorted. A dash stands for none.
    pub fn formers(&self, fact: fn(&Former) -> Option<String>) -> Vec<String> {
        let (_, history) = self.read();
        let line = |it: &Former| format!("{} {}", it.unit.path, fact(it).unwrap_or("-".into()));
        let mut lines: Vec<String> = history.formers.iter().map(line).collect();
        lines.sort();
        lines
    }

    pub fn successors(&self) -> Vec<String> {
        self.formers(|former| former.successor.clone())
    }

    /// Returns a line for each heir of each former unit, if the units in `unapplied` have no state.
    pub fn heirs(&self, unapplied: &[&str]) -> Vec<String> {
        let (tree, history) = self.read();
        let legacy = |former| Legacy {
            former,
            tracked: TrackedNames::default(),
            awaits_move: false,
        };
        let legacies: Vec<Legacy<'_>> = history.formers.iter().map(legacy).collect();
        let inheritances = history.inheritances(&tree, &legacies, &[], &|_, live| {
            unapplied.contains(&live.path.as_str())
        });
        let mut lines = Vec::new();
        for (former, inheritance) in history.formers.iter().zip(inheritances) {
            let heirs = inheritance.heirs;
            // A namesake is only a reason to read a state, so the scan's own tests cover it.
            for heir in heirs.iter().filter(|heir| heir.why != Likeness::Namesake) {
                lines.push(format!("{} {} {:?}", former.unit.path, heir.path, heir.why));
            }
        }
        lines.sort();
        lines
    }
}
