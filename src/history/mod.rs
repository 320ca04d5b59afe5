//! Former units and their successors, from git and from uncommitted changes, with no checkout.

mod past;
mod readers;
mod renames;
mod walk;

use crate::base::{Error, ErrorExt, Result};
use crate::git::Commit;
use crate::terragrunt::{Tree, Unit, UnitConfig};
use jiff::Timestamp;
use past::Past;
use rayon::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Full,
    Shallow,
    None,
}

/// A unit as it was, with an address or a path that it no longer has.
pub struct Former {
    pub unit: Unit,
    /// The last commit that had it.
    pub last_commit: String,
    /// `None` if the removal is not committed.
    pub removal: Option<Commit>,
    /// When the removal reached this branch.
    pub landed: Option<Timestamp>,
    /// The path of a live unit.
    pub successor: Option<String>,
    /// Units that appeared as it went, and that it resembles too equally to choose.
    pub lookalikes: Vec<String>,
}

pub struct History {
    pub depth: Depth,
    /// The most recently removed first.
    pub formers: Vec<Former>,
    /// What would give a better answer.
    pub notes: Vec<String>,
    past: Option<Past>,
}

impl History {
    pub fn read(tree: &Tree) -> Self {
        let none = |note: String| Self {
            depth: Depth::None,
            formers: Vec::new(),
            notes: vec![note],
            past: None,
        };
        let consequence =
            "so a deleted unit cannot be told from a renamed one, or from someone else's";
        let repository = match &tree.repository {
            Ok(Some(repository)) if repository.head.is_some() => repository,
            Ok(Some(_)) => return none(format!("The repository has no commits, {consequence}.")),
            Err(trouble) => {
                return none(format!(
                    "History could not be read, {consequence}: {trouble}"
                ));
            }
            Ok(None) => {
                return none(format!(
                    "The tree is not in a git repository, {consequence}."
                ));
            }
        };
        let mut past = match Past::new(tree, repository) {
            Ok(past) => past,
            Err(failure) => {
                return none(format!(
                    "History could not be read, {consequence}: {}",
                    failure.message()
                ));
            }
        };
        let (formers, walked) = walk::former_units(tree, &mut past);
        let mut notes = Vec::new();
        if repository.shallow {
            notes.push("The clone is shallow, so older removals are unexplained. Run `git fetch --unshallow`.".into());
        }
        if walked.is_err() || past.objects.missed_any() {
            let remedy = "Run `git fetch --refetch --no-filter`, or clone without --filter";
            notes.push(format!(
                "The clone lacks some old files, so some removals are unexplained. {remedy}."
            ));
        }
        let depth = if notes.is_empty() {
            Depth::Full
        } else {
            Depth::Shallow
        };
        Self {
            depth,
            formers,
            notes,
            past: Some(past),
        }
    }

    /// The units that each unmerged branch adds or changes, with the branch's name.
    pub fn branch_units(&self, tree: &Tree) -> Vec<(String, Unit)> {
        let Some(past) = &self.past else {
            return Vec::new();
        };
        let mut branches = past.repository.unmerged_branches().unwrap_or_default();
        branches.sort_by(|a, b| a.1.cmp(&b.1));
        branches.dedup_by(|a, b| a.1 == b.1);
        let units = branches.par_iter().flat_map_iter(|(name, tip)| {
            let base = past
                .repository
                .merge_base("HEAD", tip)
                .unwrap_or_else(|| "HEAD".into());
            let changes = past
                .repository
                .changes_between(&base, tip)
                .unwrap_or_default();
            past.units_changed(tree, &changes, &base, tip)
                .into_iter()
                .map(|unit| (name.clone(), unit))
        });
        units.collect()
    }

    /// The units of the merge base with a reference, but for those that are certainly the same now.
    pub fn units_at_merge_base(&self, tree: &Tree, reference: &str) -> Result<Vec<Unit>> {
        let fetch = "Fetch it with its history. With actions/checkout, that is `fetch-depth: 0`.";
        let past = self
            .past
            .as_ref()
            .ok_or_else(|| Error::msg("--base needs a git repository with commits"))?;
        let unknown = || {
            Error::msg(format!("--base: git knows no commit named `{reference}`")).with_hint(fetch)
        };
        let tip = past.repository.resolve(reference).ok_or_else(unknown)?;
        let unrelated = || {
            Error::msg(format!(
                "--base: this clone has no commit in common with `{reference}`"
            ))
            .with_hint(fetch)
        };
        let base = past
            .repository
            .merge_base("HEAD", &tip)
            .ok_or_else(unrelated)?;
        let units = past.units_differing_at(tree, &base)?;
        if past.objects.missed_any() {
            return Err(
                Error::msg("--base: this partial clone lacks some old files")
                    .with_hint("Clone without --filter."),
            );
        }
        Ok(units)
    }

    /// The name of the remote's default branch, and its units that may differ from the live ones.
    pub fn units_on_default_branch(&self, tree: &Tree) -> Result<Option<(String, Vec<Unit>)>> {
        let Some((past, (name, tip))) = self
            .past
            .as_ref()
            .and_then(|p| Some((p, p.repository.remote_default_branch()?)))
        else {
            return Ok(None);
        };
        Ok(Some((name, past.units_differing_at(tree, &tip)?)))
    }

    pub fn unit_config(&self, tree: &Tree, former: &Former) -> Option<UnitConfig> {
        let files = self.past.as_ref()?.files(&former.last_commit);
        crate::terragrunt::Resolver::new(&tree.root, &files, &tree.environments)
            .unit_config(&former.unit)
    }

    /// Whether a live unit's configuration is byte for byte that of a former one.
    pub fn is_unchanged(&self, tree: &Tree, former: &Former, live: &Unit) -> bool {
        let Some(past) = &self.past else { return false };
        let old = renames::configuration(
            &past.files(&former.last_commit),
            &former.unit,
            &tree.environments,
        );
        old == renames::configuration(&tree.disk, live, &tree.environments)
    }
}
