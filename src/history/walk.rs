//! Walks from the disk back to the first commit, and records each unit that lost its path or its
//! address on the way.
//!
//! The walk goes backwards, but "before" and "after" keep their usual meaning: before a commit is
//! its first parent. So when the walk meets a rename, it already knows what became of the new path.

use super::census::LazyLiveUnits;
use super::edits::Edits;
use super::evaluated::Evaluated;
use super::fates::{Fate, Line, Lines};
use super::first_names::FirstNames;
use super::former::Former;
use super::landings::Landings;
use super::lineage::{Lineage, Moves};
use super::old_settings::add_dropped_settings;
use super::renames::{self, Pairing, Version};
use super::revisions::{Revisions, resolve_sites};
use super::shared_addresses::note_shared_addresses;
use super::timeline::{Timeline, Whereabouts};
use crate::backend::{Pattern, StateRef};
use crate::base::paths::relative_name;
use crate::files::Files;
use crate::git::{Change, ChangeKind, Commit};
use crate::terragrunt::{ChosenWorkspace, Role, Site, Tree, Unit};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// What a walk has found.
pub struct Walked {
    /// The former units, with the most recently removed first.
    pub formers: Vec<Former>,
    /// Whether git could list the changes of every commit that the clone has.
    pub saw_every_commit: bool,
    pub findings: Findings,
}

/// What a walk has found out on the way, for the questions that are asked later.
#[derive(Default)]
pub struct Findings {
    pub timeline: Timeline,
    /// The files that some unit included or read, at any commit that was evaluated.
    pub files_read: FxHashSet<PathBuf>,
}

/// Finds the former units of a tree, and adds what they read to the index of traces.
pub fn find_former_units(tree: &Tree, revisions: &mut Revisions, live: &LazyLiveUnits) -> Walked {
    let repository = revisions.repository.clone();
    let uncommitted = revisions.uncommitted.clone();
    let head = repository.head.as_deref().unwrap_or_default();
    let mut walk = Walk::new(tree, revisions, live);

    let mut line = Line::default();
    let to_head = Step {
        parent: head,
        commit: None,
        landed: None,
        changes: &uncommitted,
    };
    walk.step_back(&to_head, &mut line);
    let mut lines = Lines::default();
    lines.continue_at(head, line);

    let mut landings = Landings::starting_at(head);
    let listed = repository.log(|commit, changes| {
        let landed = landings.visit(&commit);
        let mut line = lines.arrive_at(&commit);
        if line.is_on_branch() {
            walk.lineage.timeline.reach(&commit);
        }
        let Some(parent) = commit.parents.first() else {
            let files = walk.revisions.files_at(&commit.id);
            walk.first_names.note_first_commit(tree, &files);
            return;
        };
        let step = Step {
            parent,
            commit: Some(&commit),
            landed: Some(landed),
            changes: &changes,
        };
        walk.step_back(&step, &mut line);
        lines.continue_at(parent, line);
    });
    walk.finish(listed.is_ok())
}

/// One step back, from a commit to its first parent or from the disk to HEAD.
struct Step<'a> {
    /// The ID of the commit that the step arrives at.
    parent: &'a str,
    /// The commit that made the changes, or `None` if they are not committed.
    commit: Option<&'a Commit>,
    /// When that commit reached this branch.
    landed: Option<Timestamp>,
    changes: &'a [Change],
}

/// A unit's path with all that it owns. Two versions of a unit are the same to us if these agree.
#[derive(PartialEq, Eq, Hash)]
struct Claim {
    path: String,
    states: Vec<StateRef>,
    in_other_environments: Vec<Pattern>,
    workspace: ChosenWorkspace,
}

impl Claim {
    fn of(unit: &Unit) -> Self {
        Self {
            path: unit.path.clone(),
            states: unit.states().cloned().collect(),
            in_other_environments: unit.owns_in_other_environments.clone(),
            workspace: unit.workspace.clone(),
        }
    }
}

struct Walk<'a> {
    tree: &'a Tree,
    revisions: &'a mut Revisions,
    live: &'a LazyLiveUnits,
    /// Each former unit with what became of it.
    formers: Vec<(Former, Fate)>,
    /// The place in `formers` of each claim. A claim that went twice is recorded only once.
    recorded: FxHashMap<Claim, usize>,
    lineage: Lineage<'a>,
    first_names: FirstNames,
    /// The sites as they are at the commit that the walk has reached on the branch itself.
    on_branch: Evaluated,
    /// The files that some unit included, at any commit.
    included: FxHashSet<PathBuf>,
    /// The files that some unit included or read, at any commit.
    files_read: FxHashSet<PathBuf>,
    /// The folders that some stack copied its units from, at any commit.
    stack_sources: FxHashSet<PathBuf>,
}

impl<'a> Walk<'a> {
    fn new(tree: &'a Tree, revisions: &'a mut Revisions, live: &'a LazyLiveUnits) -> Self {
        Self {
            tree,
            revisions,
            live,
            formers: Vec::new(),
            recorded: FxHashMap::default(),
            lineage: Lineage::new(tree),
            first_names: FirstNames::default(),
            on_branch: Evaluated::default(),
            included: FxHashSet::default(),
            files_read: FxHashSet::default(),
            stack_sources: FxHashSet::default(),
        }
    }

    /// Records the units whose paths or addresses one step's changes took away, and takes `line`
    /// to the step's parent.
    fn step_back(&mut self, step: &Step<'_>, line: &mut Line) {
        let tree = self.tree;
        let before = self.revisions.files_at(step.parent);
        let after: &dyn Files = match step.commit {
            Some(commit) => &self.revisions.files_at(&commit.id),
            None => &tree.disk,
        };
        let edits = Edits {
            tree,
            changes: step.changes,
            before: &before,
            after,
        };
        let mut sites = self
            .revisions
            .traces
            .affected_sites(tree, step.changes, &before, after);
        let may_move_a_unit = edits.may_move_a_unit(&sites);
        if may_move_a_unit {
            sites.extend(edits.edited_sites());
            sites.sort();
            sites.dedup();
        }
        if sites.is_empty() {
            return;
        }

        let known_after = if line.is_on_branch() {
            self.on_branch.split_off(&sites)
        } else {
            Evaluated::default()
        };
        let old_units = self.resolve_and_index(&before, &sites, line);
        // For most commits, the newer side need not be evaluated.
        let is_quiet = if old_units.is_empty() {
            !sites.iter().any(Site::is_stack)
        } else {
            let deletes_a_file = step.changes.iter().any(|it| it.kind == ChangeKind::Deleted);
            let mut units = old_units.iter().filter(|unit| !unit.is_whole_stack);
            !may_move_a_unit && !deletes_a_file && units.all(|unit| self.is_still_live(unit))
        };
        if is_quiet && !self.first_names.watches_any(&sites) {
            if old_units.is_empty() && may_move_a_unit {
                self.follow(
                    step,
                    line,
                    &[],
                    &BTreeMap::new(),
                    self.added_at(sites, after),
                );
            }
            return;
        }

        let new_units = known_after.into_units(tree, after, &sites);
        if let Some(commit) = step.commit {
            self.first_names
                .note_commit(commit.time, &old_units, &new_units);
        }
        let mut pairings = BTreeMap::new();
        if !edits.leaves_in_place(&old_units, &new_units) {
            let old = Version {
                files: &before,
                units: &edits.differing(&old_units, &new_units),
            };
            let new = Version {
                files: after,
                units: &edits.differing(&new_units, &old_units),
            };
            pairings = renames::pair(tree, self.live, old, new);
            self.follow(
                step,
                line,
                &old_units,
                &pairings,
                newcomers(tree, old, new, &pairings),
            );
        }

        let new_claims: FxHashSet<Claim> = new_units.iter().map(Claim::of).collect();
        for unit in old_units {
            let outlasts_step =
                !pairings.contains_key(&unit.path) && new_claims.contains(&Claim::of(&unit));
            if !unit.is_whole_stack && !outlasts_step {
                self.record(unit, step, line);
            }
        }
    }

    /// Evaluates sites at an older commit, and notes what they read there.
    ///
    /// A site may have read other files then, and the commits before must be checked for those.
    fn resolve_and_index(&mut self, files: &dyn Files, sites: &[Site], line: &Line) -> Vec<Unit> {
        let mut units = Vec::new();
        for (site, resolved) in sites.iter().zip(resolve_sites(self.tree, files, sites)) {
            self.revisions.traces.add(site, &resolved.trace);
            self.files_read.extend(resolved.read);
            self.included.extend(resolved.included);
            self.stack_sources.extend(resolved.stack_sources);
            if line.is_on_branch() {
                self.on_branch.keep(site, &resolved.units);
            }
            units.extend(resolved.units);
        }
        units
    }

    /// Returns the units that some sites declare after a step, if none had any before it and none
    /// is a stack. The path of such a unit is its folder, so it need not be evaluated.
    fn added_at(&self, sites: Vec<Site>, after: &dyn Files) -> Vec<Whereabouts> {
        let tree = self.tree;
        let mut added = Vec::new();
        for site in sites {
            let path = relative_name(&tree.root, &site.folder);
            let whereabouts = Whereabouts { site, path };
            // Most folders with the engine's files are only modules.
            let is_there = if whereabouts.site.is_terraform_root() {
                whereabouts.resolve(tree, after).is_some()
            } else {
                whereabouts.site.file(after, &tree.environments).is_some()
            };
            if is_there {
                added.push(whereabouts);
            }
        }
        added
    }

    fn follow(
        &mut self,
        step: &Step<'_>,
        line: &mut Line,
        old_units: &[Unit],
        pairings: &BTreeMap<String, Pairing>,
        mut newcomers: Vec<Whereabouts>,
    ) {
        newcomers.sort_by(|a, b| a.path.cmp(&b.path));
        let moves = Moves {
            parent: step.parent,
            commit: step.commit.map(|commit| commit.id.as_str()),
            old_units,
            pairings,
            newcomers,
        };
        self.lineage.step_back(self.revisions, line, moves);
    }

    /// Whether a live unit has the same path and owns the same states.
    fn is_still_live(&self, unit: &Unit) -> bool {
        let live = self.tree.unit(&unit.path);
        live.is_some_and(|live| Claim::of(live) == Claim::of(unit))
    }

    /// Records a unit that lost its path or its address in a step, unless it got both back later.
    fn record(&mut self, unit: Unit, step: &Step<'_>, line: &Line) {
        // A side branch that catches up with this one shows removals that it did not make.
        if !line.is_on_branch() && step.commit.is_some_and(Commit::is_merge) {
            return;
        }
        let fate = line.fate_of(self.tree, &unit.path);
        let fate = fate.unwrap_or_else(|| self.lineage.end(&unit, step.parent, Vec::new()));
        if fate.live_path() == Some(&unit.path) && self.is_still_live(&unit) {
            return;
        }
        let claim = Claim::of(&unit);
        if let Some(&place) = self.recorded.get(&claim) {
            let recorded = &mut self.formers[place];
            let (former, _) = &mut *recorded;
            match &fate {
                Fate::Lives(holder) => former.other_holders.push(holder.clone()),
                Fate::Ends(ending) => former.other_endings.push(*ending),
            }
            credit_merged_commit(recorded, fate, step);
            return;
        }

        self.first_names.watch(self.tree, &unit);
        self.recorded.insert(claim, self.formers.len());
        let former = Former {
            last_commit: step.parent.into(),
            removal: step.commit.cloned(),
            landed: step.landed,
            landed_in: step.commit.map(|commit| commit.id.clone()),
            runners_up: self.lineage.runners_up(&fate),
            ..Former::new(unit)
        };
        self.formers.push((former, fate));
    }

    /// Completes the former units with what only the whole walk can tell.
    fn finish(mut self, saw_every_commit: bool) -> Walked {
        let is_whole = saw_every_commit
            && !self.revisions.repository.shallow
            && !self.revisions.missed_any_file();
        let mut formers = Vec::new();
        for (mut former, fate) in std::mem::take(&mut self.formers) {
            former.unit.role = self.role_of(&former.unit);
            if is_whole {
                former.first_named = self.first_names.of(&former.unit);
            }
            match fate {
                Fate::Lives(path) => former.successor = Some(path),
                Fate::Ends(ending) => former.ending = Some(ending),
            }
            formers.push(former);
        }
        add_dropped_settings(self.tree, self.revisions, &mut formers);
        note_shared_addresses(self.tree, &mut formers);
        let findings = Findings {
            timeline: self.lineage.timeline,
            files_read: self.files_read,
        };
        Walked {
            formers,
            saw_every_commit,
            findings,
        }
    }

    /// Returns a former unit's role, which its own site cannot tell: a file is a parent or a
    /// stack's source because of what other sites do with it, at any commit.
    fn role_of(&self, unit: &Unit) -> Role {
        let live_role = self.tree.unit(&unit.path).map(|live| live.role);
        let was_included = self.included.contains(&unit.declared_in);
        let was_copied_by_a_stack = unit
            .declared_in
            .ancestors()
            .any(|folder| self.stack_sources.contains(folder));

        if was_included || live_role == Some(Role::Parent) {
            Role::Parent
        } else if was_copied_by_a_stack || live_role == Some(Role::StackSource) {
            Role::StackSource
        } else if unit.is_ignored_by(&self.tree.settings, &self.tree.root) {
            Role::Ignored
        } else {
            unit.role
        }
    }
}

/// Returns the units that a step put at a path which had none, or whose unit left it.
fn newcomers(
    tree: &Tree,
    old: Version<'_>,
    new: Version<'_>,
    pairings: &BTreeMap<String, Pairing>,
) -> Vec<Whereabouts> {
    let old_paths = old.units.iter().map(|unit| &unit.path);
    let staying: FxHashSet<&String> = old_paths.filter(|it| !pairings.contains_key(*it)).collect();
    let arrived = new
        .units
        .iter()
        .filter(|unit| !staying.contains(&unit.path));
    arrived.map(|unit| Whereabouts::of(tree, unit)).collect()
}

/// Moves the credit for a removal from a merge to the commit that the merge brought in.
///
/// The walk meets such a removal twice, and first at the merge. The commit on the merged branch
/// has the author and the subject that explain it, and may show a rename that the merge blurs.
fn credit_merged_commit((former, recorded_fate): &mut (Former, Fate), fate: Fate, step: &Step<'_>) {
    let was_seen_at_merge = former.removal.as_ref().is_some_and(Commit::is_merge);
    let landed_with_that_merge = former.landed == step.landed;
    if !(was_seen_at_merge && landed_with_that_merge) {
        return;
    }
    former.removal = step.commit.cloned();
    if recorded_fate.live_path().is_none() && fate.live_path().is_some() {
        *recorded_fate = fate;
    }
}
