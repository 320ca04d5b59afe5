//! Plays a script, and records the commits, the states and the story that come of it.

use super::changes::{Author, network};
use super::cloud::Cloud;
use super::model::{Environment, Tree, Unit};
use super::operations::{Change, Handover, Landing, NewUnit, Script, Step};
use std::collections::BTreeMap;

const MAIN: &str = "main";
const PRODUCTION: &str = "production";

/// A commit. Its ID is its position among the team's commits.
pub struct Commit {
    pub parents: Vec<usize>,
    pub subject: String,
    pub tree: Tree,
}

/// A team's repository and cloud.
#[derive(Default)]
pub struct Team {
    pub commits: Vec<Commit>,
    /// The tip of each branch by its name.
    pub branches: BTreeMap<String, usize>,
    pub cloud: Cloud,
    /// What has happened, as lines for whoever reads a failure.
    pub story: Vec<String>,
    author: Author,
    /// Where `main` was before its last landing, if that can be reverted.
    revertible_to: Option<usize>,
    /// The units that only `production` has.
    hotfixes: Vec<Unit>,
}

impl Team {
    /// Returns the team as it is at the end of the script.
    pub fn after(script: &Script) -> Self {
        let mut team = Self::default();
        let mut tree = Tree::new();
        tree.units.extend(Environment::ALL.map(network));
        for new in &script.first_units {
            tree.units.extend(team.author.new_unit(new));
        }
        let first = team.commit(&[], "Start", tree);
        team.set_branch(MAIN, first);
        if script.has_production_branch {
            team.set_branch(PRODUCTION, first);
        }
        team.apply(u64::MAX, Handover::Recreate);

        for step in &script.steps {
            match step {
                Step::Land(changes, landing) => team.land(changes, *landing),
                Step::Revert => team.revert(),
                Step::Hotfix(new) => team.hotfix(new),
                Step::Promote => team.promote(),
                Step::Apply(units, handover) => team.apply(*units, *handover),
            }
        }
        team
    }

    /// Returns the tree of `main`, which is checked out.
    pub fn main(&self) -> &Tree {
        &self.commits[self.branches[MAIN]].tree
    }

    /// Returns the tree that an environment is applied from.
    pub fn tree_for(&self, environment: Environment) -> &Tree {
        match (environment, self.branches.get(PRODUCTION)) {
            (Environment::Prod, Some(&tip)) => &self.commits[tip].tree,
            _ => self.main(),
        }
    }

    fn land(&mut self, changes: &[Change], landing: Landing) {
        let base = self.branches[MAIN];
        let mut tip = base;
        for change in changes {
            if let Some(tree) = self.author.changed(&self.commits[tip].tree, change) {
                tip = self.commit(&[tip], &format!("{change:?}"), tree);
            }
        }
        if tip == base {
            return;
        }
        if landing == Landing::SquashKeepingBranch {
            self.set_branch(&format!("feature/{tip}"), tip);
        }
        let tree = self.commits[tip].tree.clone();
        let landed = match landing {
            Landing::Push => tip,
            Landing::Merge => self.commit(&[base, tip], "Merge", tree),
            Landing::Squash | Landing::SquashKeepingBranch => self.commit(&[base], "Squash", tree),
        };
        self.set_branch(MAIN, landed);
        self.revertible_to = Some(base);
    }

    fn revert(&mut self) {
        let Some(earlier) = self.revertible_to else {
            return;
        };
        let tip = self.branches[MAIN];
        let reverted = self.commit(&[tip], "Revert", self.commits[earlier].tree.clone());
        self.set_branch(MAIN, reverted);
        self.revertible_to = Some(tip);
    }

    fn hotfix(&mut self, new: &NewUnit) {
        let new = NewUnit {
            environment: Environment::Prod,
            ..new.clone()
        };
        if let Some(&tip) = self.branches.get(PRODUCTION)
            && let Some(unit) = self.author.new_unit(&new)
        {
            let mut tree = self.commits[tip].tree.clone();
            tree.units.push(unit.clone());
            self.hotfixes.push(unit);
            let fixed = self.commit(&[tip], "Hotfix", tree);
            self.set_branch(PRODUCTION, fixed);
        }
    }

    fn promote(&mut self) {
        let Some(&production) = self.branches.get(PRODUCTION) else {
            return;
        };
        if !self.hotfixes.is_empty() {
            let mut tree = self.main().clone();
            tree.units.append(&mut self.hotfixes);
            let merged = self.commit(&[self.branches[MAIN], production], "Merge hotfixes", tree);
            self.set_branch(MAIN, merged);
            self.revertible_to = None;
        }
        self.set_branch(PRODUCTION, self.branches[MAIN]);
    }

    fn apply(&mut self, mask: u64, handover: Handover) {
        for environment in Environment::ALL {
            let tree = self.tree_for(environment).clone();
            for (position, unit) in tree.units.iter().enumerate() {
                let is_chosen = mask.rotate_right(position as u32) & 1 == 1;
                if !is_chosen || unit.environment != environment {
                    continue;
                }
                if self.cloud.apply(&tree, unit, handover) && self.commits.len() > 1 {
                    self.story
                        .push(format!("apply {} ({handover:?})", unit.path()));
                }
            }
        }
    }

    fn set_branch(&mut self, name: &str, tip: usize) {
        self.story.push(format!("{name} is at #{tip}"));
        self.branches.insert(name.into(), tip);
    }

    fn commit(&mut self, parents: &[usize], subject: &str, tree: Tree) -> usize {
        let id = self.commits.len();
        self.story.push(format!("#{id} on {parents:?}: {subject}"));
        let before = parents.first().map(|&parent| &self.commits[parent].tree);
        self.story
            .extend(differences(before.unwrap_or(&Tree::new()), &tree));
        self.commits.push(Commit {
            parents: parents.to_vec(),
            subject: subject.into(),
            tree,
        });
        id
    }
}

/// Lists the units that went and came. One that changed does both.
fn differences(before: &Tree, after: &Tree) -> Vec<String> {
    let mut lines = Vec::new();
    for (sign, own, other) in [('-', before, after), ('+', after, before)] {
        for unit in own.units.iter().filter(|unit| !other.units.contains(unit)) {
            let names: Vec<&str> = unit.resources.iter().map(|each| &*each.name).collect();
            let path = unit.path();
            let module = unit.module.name;
            lines.push(format!(
                "    {sign} {path}: {:?} {module} {names:?}",
                unit.source
            ));
        }
    }
    if before.prefix != after.prefix {
        lines.push(format!("    the prefix is {}", after.prefix));
    }
    lines
}
