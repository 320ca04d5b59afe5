//! Folders in which Terragrunt can run a unit as it was meant to.

use crate::backend::{DEFAULT_WORKSPACE, StateRef};
use crate::base::Result;
use crate::base::text::printable;
use crate::engine::{Checkout, Terragrunt, Tools, Worktrees};
use crate::plan::Target;
use crate::scan::Scan;
use crate::store::Stores;
use crate::tfstate::Detail;
use miette::{bail, miette};
use std::collections::BTreeSet;

/// The hint for whatever goes wrong with a unit's own configuration.
pub const TRY_FROM_STATE: &str =
    "Nothing was changed. --from state destroys it without running its configuration.";

/// The live folders and temporary worktrees of one change. Dropping it removes the worktrees.
pub struct Checkouts<'a> {
    scan: &'a Scan,
    stores: &'a Stores,
    tools: &'a Tools<'a>,
    /// It is looked for only once a step needs it.
    terragrunt: Option<Terragrunt<'a>>,
    worktrees: Worktrees,
    /// States that were not there before, and that `init` may create in some checkout.
    pub possible_strays: BTreeSet<StateRef>,
}

impl<'a> Checkouts<'a> {
    /// Starts with no worktree.
    pub fn new(scan: &'a Scan, stores: &'a Stores, tools: &'a Tools<'a>) -> Self {
        Self {
            scan,
            stores,
            tools,
            terragrunt: None,
            worktrees: Worktrees::default(),
            possible_strays: BTreeSet::new(),
        }
    }

    /// Returns Terragrunt. It fails if that cannot be found.
    pub fn terragrunt(&mut self) -> Result<Terragrunt<'a>> {
        if let Some(terragrunt) = &self.terragrunt {
            return Ok(terragrunt.clone());
        }
        let terragrunt = Terragrunt::find(self.tools)?;
        Ok(self.terragrunt.insert(terragrunt).clone())
    }

    /// Returns a live unit's folder, or a former unit's at its last commit. It fails if a file or
    /// a dependency's outputs that the configuration reads are not to be had there.
    pub fn check_out(&mut self, target: &Target<'_>) -> Result<Checkout> {
        let terragrunt = self.terragrunt()?;
        let unit = target
            .unit()
            .ok_or_else(|| miette!("no configuration is known"))?;
        let commit = target.former.map(|former| former.last_commit.as_str());
        let checkout = self
            .worktrees
            .check_out(&self.scan.tree, &terragrunt, unit, commit)?;
        if commit.is_some()
            && let Some(file) = checkout.missing_file()
        {
            bail!(
                help = format!(
                    "{TRY_FROM_STATE} Or bring the unit back, and destroy it as a live one."
                ),
                "its configuration reads {file}, which is not in that commit; git may be \
                 ignoring it"
            );
        }
        self.check_dependencies(&checkout, &target.state().workspace)?;

        let default = target.state().in_workspace(DEFAULT_WORKSPACE);
        if self.scan.listing.state_at(&default.address).is_none() {
            self.possible_strays.insert(default);
        }
        Ok(checkout)
    }

    /// Also notes the dependencies whose states Terragrunt would bring back by reading them.
    fn check_dependencies(&mut self, checkout: &Checkout, workspace: &str) -> Result<()> {
        for dependency in &checkout.dependencies {
            let Some(state) = dependency.state().map(|own| own.in_workspace(workspace)) else {
                continue;
            };
            // Terragrunt may be able to read what we cannot, so it is left to try.
            let Ok(there) = self
                .stores
                .read_current(&state.address, Detail::Identifiers)
            else {
                continue;
            };
            // Terragrunt would stop here, or go on with mock outputs and so the wrong settings.
            let has_no_outputs = there
                .as_ref()
                .is_none_or(|there| there.state.content.is_vacant());
            if has_no_outputs && checkout.unit_config.outputs_from.contains(&dependency.path) {
                let path = printable(&dependency.path);
                let how = if state.is_default_workspace() {
                    "is already gone".into()
                } else {
                    format!("has no state in the workspace {workspace}")
                };
                bail!("it reads the outputs of its dependency {path}, which {how}");
            }
            if there.is_none() {
                self.possible_strays.insert(state);
            }
        }
        Ok(())
    }
}

/// Whether a checkout leads to the target. Only then may it be initialised, because that creates
/// whatever state it resolves to.
pub fn leads_to(checkout: &Checkout, target: &Target<'_>) -> bool {
    let state = target.state();
    match checkout.location.state() {
        Some(own) => own.in_workspace(&state.workspace).address == state.address,
        // Terragrunt itself has given this live unit's address.
        None => target.is_live(),
    }
}
