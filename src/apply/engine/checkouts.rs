//! Folders in which Terragrunt can run a unit as it was meant to.

use super::dependencies;
use crate::backend::{DEFAULT_WORKSPACE, StateRef};
use crate::base::Result;
use crate::base::paths::relative_name;
use crate::base::text::{printable, shell_word};
use crate::engine::{Checkout, LazyTerragrunt, Session, Terragrunt, Tools, WorktreeId, Worktrees};
use crate::plan::{Destruction, PlanSource, Target, environment_leading_to};
use crate::scan::Scan;
use crate::store::Stores;
use crate::terragrunt::{Tree, Unit};
use miette::{bail, miette};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The hint for whatever goes wrong with a unit's own configuration.
pub const TRY_FROM_STATE: &str = "Nothing was changed. --from state destroys it without running its \
    configuration, and needs --allow lost-config if a part of that cannot be read.";

/// The live folders and temporary worktrees of one change. Dropping it removes the worktrees.
pub struct Checkouts<'a> {
    scan: &'a Scan,
    stores: &'a Stores,
    terragrunt: LazyTerragrunt<'a>,
    worktrees: Worktrees,
    /// States that were not there before, and that `init` may create in some checkout.
    pub possible_strays: BTreeSet<StateRef>,
}

/// A unit that is checked out, and that Terragrunt has not been run in yet.
pub struct CheckedOut<'a> {
    pub checkout: Checkout,
    terragrunt: Terragrunt<'a>,
    /// It is `None` for a live folder.
    worktree: Option<WorktreeId>,
}

/// A unit that Terragrunt has initialised.
pub struct Initialised<'a> {
    pub session: Session<'a>,
    /// Where the outputs of its dependencies come from, if that is not where it says.
    pub notes: Vec<String>,
    worktree: Option<WorktreeId>,
}

impl<'a> Checkouts<'a> {
    /// Starts with no worktree.
    pub fn new(scan: &'a Scan, stores: &'a Stores, terragrunt: LazyTerragrunt<'a>) -> Self {
        Self {
            scan,
            stores,
            terragrunt,
            worktrees: Worktrees::default(),
            possible_strays: BTreeSet::new(),
        }
    }

    /// Returns a live unit's folder, a former unit's at its last commit, or a copy of a live unit's
    /// for an expired preview with values of its own. A worktree replaces that of any other commit.
    ///
    /// It fails if a file that the unit needs is not to be had there.
    pub fn check_out(
        &mut self,
        destruction: &Destruction<'_>,
        tools: &Tools<'a>,
    ) -> Result<CheckedOut<'a>> {
        let terragrunt = self.terragrunt.with_tools(tools)?;
        let tree = &self.scan.tree;
        let target = &destruction.target;
        let unit = target
            .unit()
            .ok_or_else(|| miette!("no configuration is known"))?;
        let worktree = match (target.former, &tree.repository) {
            (Some(former), Ok(Some(repository))) => {
                Some(self.worktrees.at(repository, &former.last_commit)?)
            }
            // Another address in the unit's own folder would leave its cache set up for the wrong one.
            (None, repository)
                if target.expired_from.is_some() && destruction.environment.is_some() =>
            {
                let repository = repository.as_ref().ok().and_then(Option::as_ref);
                let Some((repository, head)) =
                    repository.and_then(|it| Some((it, it.head.as_ref()?)))
                else {
                    bail!(
                        help = TRY_FROM_STATE,
                        "a private copy of the unit takes a git commit"
                    );
                };
                Some(self.worktrees.at(repository, head)?)
            }
            _ => None,
        };

        let root = worktree.map_or(&tree.root, |worktree| &worktree.root);
        let comes_from_a_stack = unit.stack_values.is_some();
        if comes_from_a_stack {
            terragrunt.generate_stack(&root.join(stack_folder(tree, unit)))?;
        }
        let checkout = Checkout::read(root, &unit.path, &destruction.environments(self.scan))?;
        if let Some(worktree) = worktree {
            check_nothing_is_missing(&checkout, &worktree.absent_submodules)?;
        }

        let default = target.state().in_workspace(DEFAULT_WORKSPACE);
        if default != *target.state() && matches!(self.stores.stat(&default.address), Ok(None)) {
            self.possible_strays.insert(default);
        }
        Ok(CheckedOut {
            checkout,
            terragrunt,
            worktree: worktree.map(|worktree| worktree.id),
        })
    }

    /// Gets Terragrunt ready to run a live unit in its own folder, for one of its states. It fails
    /// if the unit resolves to another there.
    pub fn live_session(
        &mut self,
        unit: &Unit,
        state: &StateRef,
        tools: &Tools<'a>,
    ) -> Result<(Checkout, Session<'a>)> {
        let tree = &self.scan.tree;
        let leads_to_state = |own: &StateRef| own.group == state.group;
        let mut tools = tools.clone();
        let mut environments = Cow::Borrowed(&tree.environments);
        if !unit.state().is_some_and(leads_to_state)
            && let Some(block) = environment_leading_to(self.scan, unit, state)
        {
            tools = tools.in_environment(&block);
            environments = Cow::Owned(tree.environments.entered(&block));
        }

        let terragrunt = self.terragrunt.with_tools(&tools)?;
        if unit.stack_values.is_some() {
            terragrunt.generate_stack(&tree.root.join(stack_folder(tree, unit)))?;
        }
        let checkout = Checkout::read(&tree.root, &unit.path, &environments)?;
        if let Some(own) = checkout.location.state().filter(|own| !leads_to_state(own)) {
            bail!("with these variables it resolves to {own}, and not to {state}");
        }
        let engine = tools.engine(checkout.unit_config.engine.as_deref())?;
        let session = terragrunt.session(&checkout, &state.workspace, &engine)?;
        Ok((checkout, session))
    }

    /// Has Terragrunt initialise a unit, with all that it would have for `destroy`. The checkout
    /// must lead to the target, because `init` creates whatever state it resolves to.
    ///
    /// It fails if Terragrunt does, or if the outputs of a dependency are not to be had.
    pub fn initialise(
        &mut self,
        unit: CheckedOut<'a>,
        destruction: &Destruction<'_>,
        engine: &Path,
    ) -> Result<Initialised<'a>> {
        let target = &destruction.target;
        let checkout = &unit.checkout;
        let workspace = &target.state().workspace;
        let mut session = unit.terragrunt.session(checkout, workspace, engine)?;

        let dependencies = dependencies::read(self.scan, self.stores, target, checkout);
        self.possible_strays
            .extend(dependencies::absent_states(&dependencies));
        let notes = dependencies::supply_outputs(dependencies, checkout, &mut session)?;
        session.take_arguments_for_destroy(&checkout.unit_config)?;
        if unit.can_plan_in_same_run(destruction) {
            session.initialise_for_destroy()?;
        } else {
            session.initialise()?;
        }
        Ok(Initialised {
            session,
            notes,
            worktree: unit.worktree,
        })
    }

    /// Whether a unit's worktree has made way for another, so that it must be prepared again.
    pub fn has_removed(&self, unit: &Initialised<'_>) -> bool {
        let worktree = unit.worktree;
        worktree.is_some_and(|id| !self.worktrees.still_has(id))
    }
}

impl CheckedOut<'_> {
    /// Whether it makes no difference if Terragrunt initialises the unit on its way to a plan.
    fn can_plan_in_same_run(&self, destruction: &Destruction<'_>) -> bool {
        let config = &self.checkout.unit_config;
        // A live folder may still be set up for another environment.
        let is_fresh = self.worktree.is_some();
        let is_plan_next = destruction.run.from == PlanSource::Config && !destruction.is_encrypted;
        is_fresh && is_plan_next && config.hooks.are_absent && !config.stops_terragrunt_destroy()
    }

    /// Whether the unit resolves to the target here.
    pub fn leads_to(&self, target: &Target<'_>) -> bool {
        let state = target.state();
        match self.checkout.location.state() {
            Some(own) => own.in_workspace(&state.workspace).address == state.address,
            // Terragrunt itself has given this live unit's address.
            None => target.is_live(),
        }
    }
}

/// Returns the folder of the stack file that declares a unit, from the tree's root.
fn stack_folder<'a>(tree: &Tree, unit: &'a Unit) -> &'a Path {
    unit.declared_in
        .parent()
        .and_then(|folder| folder.strip_prefix(&tree.root).ok())
        .unwrap_or(Path::new(""))
}

fn check_nothing_is_missing(checkout: &Checkout, absent_submodules: &[PathBuf]) -> Result<()> {
    let missing_file = checkout.missing_file();
    let mut needed = checkout.unit_config.module.absent_folders();
    needed.extend(checkout.unit_config.module_folder.clone());
    needed.extend(missing_file.iter().map(|file| checkout.root.join(file)));
    let is_needed = |submodule: &&PathBuf| needed.iter().any(|path| path.starts_with(submodule));

    if let Some(submodule) = absent_submodules.iter().find(is_needed) {
        let path = relative_name(&checkout.root, submodule);
        bail!(
            help = format!(
                "Nothing was changed, and nothing was fetched. Run `git submodule update --init \
                 --recursive -- {}` on a commit that has the unit, or pass --from state.",
                shell_word(&format!(":/{path}"))
            ),
            "it needs the submodule {}, and this clone lacks the commit that was used",
            printable(&path)
        );
    }
    if let Some(file) = missing_file {
        bail!(
            help =
                format!("{TRY_FROM_STATE} Or bring the unit back, and destroy it as a live one."),
            "its configuration reads {file}, which is not in that commit; git may be ignoring it"
        );
    }
    Ok(())
}
