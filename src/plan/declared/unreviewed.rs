//! A destroy runs the configuration of the last commit that had the unit. A reviewer sees only the
//! difference between the merge base and the change's last commit, so a hook that one commit adds
//! and the next deletes would run unseen, with the credentials of production.

use super::last_commits;
use super::task::Task;
use crate::base::paths::{folder_of, relative_name};
use crate::base::text::{printable, some_of};
use crate::base::{Notice, Result};
use crate::files::{Entry, Files};
use crate::git::Repository;
use crate::history::Former;
use crate::scan::Scan;
use crate::terragrunt::{Resolver, Site, Unit, UnitGraph, is_engine_file, is_within};
use miette::miette;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// A configuration with one of these words may run any script in the tree.
const SIGNS_OF_COMMANDS: [&str; 4] = ["_hook", "run_cmd", "provisioner", "\"external\""];

/// Says which files a task's destroy would run that the merge base with `base` lacks, if any. It
/// fails if git cannot compare the commits.
pub(super) fn configuration_of(scan: &Scan, task: &Task, base: &str) -> Result<Option<Notice>> {
    let Ok(Some(repository)) = &scan.tree.repository else {
        return Ok(None);
    };
    let mut checked = BTreeSet::new();
    for step in task.steps.iter().filter(|step| step.engine_run().is_some()) {
        let Some(id) = step.unit.as_ref().and_then(|unit| unit.former) else {
            continue;
        };
        if !checked.insert(id) {
            continue;
        }
        let removed = scan.former(id);
        for last_commit in last_commits::of(scan, repository, removed, base)? {
            let former = Former {
                last_commit,
                ..Former::new(removed.unit.clone())
            };
            let files = files_unlike_the_base(scan, repository, &former, base)?;
            if files.is_empty() {
                continue;
            }
            let message = format!(
                "{} would be destroyed with the configuration of commit {:.7}, which the merge \
                 base lacks. That commit has another {}",
                printable(&former.unit.path),
                former.last_commit,
                some_of(files, 5)
            );
            let hint = "Squash the commits, or make the removal the first of them. If the destroy \
                        needs that edit, merge it by itself first.";
            return Ok(Some(Notice::error(message).with_hint(hint)));
        }
    }
    Ok(None)
}

fn files_unlike_the_base(
    scan: &Scan,
    repository: &Repository,
    former: &Former,
    base: &str,
) -> Result<Vec<String>> {
    let last = &former.last_commit;
    // What the base has changed since the branch left it is no edit of the branch's.
    let fork = repository
        .resolve(base)
        .and_then(|tip| repository.merge_base(last, &tip))
        .ok_or_else(|| miette!("--base: `{base}` has no commit in common with {last}"))?;
    let mut edited = paths_between(repository, &fork, last)?;
    edited.retain(|path| !path.ends_with(".md"));
    if edited.is_empty() {
        return Ok(Vec::new());
    }
    let edited_again = paths_between(repository, last, "HEAD")?;

    let own = Footprint::of(scan, former, &[&former.unit]);
    let of_dependencies = Footprint::of(scan, former, &dependencies_of(scan, &former.unit));
    let runs_commands = own.runs_commands || of_dependencies.runs_commands;
    let is_unreviewed = |path: &String| {
        let may_be_a_script = !path.ends_with(".hcl") && !is_engine_file(path);
        let may_run = of_dependencies.has(path) || (runs_commands && may_be_a_script);
        // An edit that the change still has at its end shows in the diff.
        own.has(path) || (may_run && edited_again.contains(path))
    };
    Ok(edited.into_iter().filter(is_unreviewed).collect())
}

fn paths_between(repository: &Repository, from: &str, to: &str) -> Result<BTreeSet<String>> {
    let changes = repository.changes_between(from, to)?;
    Ok(changes.into_iter().map(|change| change.path).collect())
}

/// Terragrunt evaluates each unit that another depends on, and initialises it for its outputs.
fn dependencies_of<'a>(scan: &'a Scan, unit: &Unit) -> Vec<&'a Unit> {
    let formers = scan.history.formers.iter().map(|former| &former.unit);
    let all = formers.chain(&scan.tree.units);
    let needed = UnitGraph::new(all.clone()).reachable(&unit.path);
    all.filter(|other| other.path != unit.path && needed.contains(&other.path.as_str()))
        .collect()
}

/// What Terragrunt and the engine take from the tree to run some units. Paths start at its root.
#[derive(Default)]
struct Footprint {
    /// The files that are read, and the folders that are copied whole.
    paths: BTreeSet<String>,
    runs_commands: bool,
}

impl Footprint {
    /// Evaluates the units at the last commit of a former unit.
    fn of(scan: &Scan, former: &Former, units: &[&Unit]) -> Self {
        let tree = &scan.tree;
        let Some(files) = scan.history.files_before_removal(former) else {
            return Self::default();
        };
        let watched = Watched {
            files: &files,
            read: Mutex::default(),
            has_seen_commands: AtomicBool::new(false),
        };
        let resolver = Resolver::new(&tree.root, &watched, &tree.environments);
        let mut paths = Vec::new();
        for unit in units {
            resolver.resolve(&Site::of_unit(folder_of(&unit.declared_in).into()));
            paths.push(unit.source_folder.clone());
            paths.extend(resolver.unit_config(unit).and_then(|it| it.module_folder));
        }
        drop(resolver);
        paths.extend(
            watched
                .read
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner),
        );
        Self {
            paths: paths
                .iter()
                .map(|it| relative_name(&tree.root, it))
                .collect(),
            runs_commands: watched.has_seen_commands.into_inner(),
        }
    }

    fn has(&self, file: &str) -> bool {
        self.paths.iter().any(|path| is_within(file, path))
    }
}

/// Files that remember which of them were read.
struct Watched<'a> {
    files: &'a dyn Files,
    read: Mutex<Vec<PathBuf>>,
    has_seen_commands: AtomicBool,
}

impl Files for Watched<'_> {
    fn entry(&self, path: &Path) -> Option<Entry> {
        self.files.entry(path)
    }

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let bytes = self.files.read(path)?;
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        read.extend([path.into(), self.files.origin(path).into_owned()]);
        let text = String::from_utf8_lossy(&bytes);
        if SIGNS_OF_COMMANDS.iter().any(|sign| text.contains(sign)) {
            self.has_seen_commands.store(true, Ordering::Relaxed);
        }
        Ok(bytes)
    }

    fn list(&self, folder: &Path) -> Vec<(String, Entry)> {
        self.files.list(folder)
    }

    fn origin<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        self.files.origin(path)
    }
}
