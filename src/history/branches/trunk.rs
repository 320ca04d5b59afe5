//! The trunk, which is the branch that this checkout's work goes to.

use super::roles::{default_trunk, may_be_trunk};
use crate::base::Result;
use crate::config::Settings;
use crate::git::{Branch, BranchList};
use crate::history::census::Rarity;
use crate::history::former::Former;
use crate::history::landings::Landings;
use crate::history::profile::Profiler;
use crate::history::read::History;
use crate::history::revisions::Revisions;
use crate::history::similarity::Comparison;
use crate::history::timeline::Whereabouts;
use crate::terragrunt::{Tree, Unit};
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use std::path::Path;

/// What the trunk says, as plain data.
pub enum Trunk {
    /// The repository has neither a remote nor a branch with a usual name, or there is none.
    Absent,
    /// There is a remote, but no trunk can be told, or git could not read the branches.
    Unknown,
    Known(TrunkState),
}

/// The trunk as this clone last saw it.
pub struct TrunkState {
    /// Its name as git shows it, such as `origin/main`.
    pub name: String,
    /// The ID of its newest commit.
    pub tip: String,
    /// Those of its units that may differ from the live ones.
    pub units: Vec<Unit>,
    /// When each of its commits reached it, by ID. It is `None` if the trunk is HEAD, whose own
    /// history has told that already.
    pub landings: Option<FxHashMap<String, Timestamp>>,
}

/// Returns the trunk. That is the default one, unless `base` names another deployed branch, or is
/// a commit that only such a branch has.
pub fn choose<'a>(
    tree: &Tree,
    revisions: &Revisions,
    list: &'a BranchList,
    base: Option<&str>,
) -> Option<&'a Branch> {
    let default = default_trunk(&revisions.repository, list, &tree.settings);
    let Some(base) = base else {
        return default;
    };
    let on_default = default.map(|branch| settings_on(tree, revisions, branch, &tree.root));
    let mut settings = vec![&tree.settings];
    settings.extend(&on_default);
    let may_take_work = |branch: &&Branch| may_be_trunk(branch, &settings);
    if let Some(named) = list.find(base) {
        return Some(named).filter(may_take_work).or(default);
    }

    // Some CI services give the commit at which a pull request left its target.
    let has_base = |branch: &&Branch| revisions.repository.contains(&branch.tip, base);
    let others = list.branches.iter().filter(may_take_work);
    default.into_iter().chain(others).find(has_base).or(default)
}

/// Returns what a branch's files above a folder say of `branches` and `require_merged`.
///
/// A mistake there must not stop the pull request that mends it, so it counts as no settings.
pub fn settings_on(tree: &Tree, revisions: &Revisions, branch: &Branch, folder: &Path) -> Settings {
    let files = revisions.files_at(&branch.tip);
    Settings::above(&files, &tree.root, folder).unwrap_or_default()
}

impl TrunkState {
    /// Reads the trunk's units and its commits. Fails if git does.
    pub(super) fn read(tree: &Tree, revisions: &Revisions, branch: &Branch) -> Result<Self> {
        let repository = &revisions.repository;
        let is_head = repository.head.as_ref() == Some(&branch.tip);
        let mut trunk = Self {
            name: branch.shown_name(),
            tip: branch.tip.clone(),
            units: Vec::new(),
            landings: None,
        };
        if !is_head || !revisions.uncommitted.is_empty() {
            trunk.units = revisions.units_differing_at(tree, &branch.tip)?;
        }
        if !is_head {
            let mut landings = Landings::starting_at(&branch.tip);
            let commits = repository.commits_behind(&branch.tip)?.into_iter();
            let landed = commits.map(|commit| (landings.visit(&commit), commit.id));
            trunk.landings = Some(landed.map(|(time, id)| (id, time)).collect());
        }
        Ok(trunk)
    }

    /// Returns a unit that the trunk has and this checkout lacks, and that is a deleted unit under
    /// another name. This checkout's history cannot show that rename.
    pub fn successor_of(&self, tree: &Tree, history: &History, former: &Former) -> Option<&Unit> {
        let mut unseen = self
            .units
            .iter()
            .filter(|unit| tree.unit(&unit.path).is_none());
        unseen.clone().next()?;

        let revisions = history.revisions()?;
        let old_files = revisions.files_at(&former.last_commit);
        let old = Profiler::new(tree, &old_files).profile(&former.unit);
        let files = revisions.files_at(&self.tip);
        let profiler = Profiler::new(tree, &files);
        let was_beside_it = |unit: &Unit| {
            let whereabouts = Whereabouts::of(tree, unit);
            whereabouts.resolve(tree, &old_files).is_some()
        };
        unseen.find(|unit| {
            let new = profiler.profile(unit);
            Comparison::of(&old, &new, &files, &Rarity(&[])).is_rename() && !was_beside_it(unit)
        })
    }
}
