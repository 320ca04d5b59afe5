//! One engine run, together with the state and the configuration that a plan does not keep.

use super::steps::{EngineRun, Step, Treatment};
use super::target::Target;
use crate::base::Result;
use crate::scan::Scan;
use crate::select::{Naming, Owner, Selected};
use crate::store::Stores;
use crate::terragrunt::UnitConfig;
use crate::tfstate::{Detail, Instance};
use miette::{WrapErr, miette};

/// What the guards and the engine need to know of one state. It holds secrets, and is not saved.
pub struct Destruction<'a> {
    /// Its contents have their attributes and dependencies.
    pub target: Target<'a>,
    pub run: EngineRun,
    /// `None` if the unit is unknown, or is no Terragrunt unit that can be read.
    pub config: Option<UnitConfig>,
}

impl<'a> Destruction<'a> {
    /// Reads the configuration of a target's unit, from the disk or from its last commit.
    pub(super) fn config_of(scan: &Scan, target: &Target<'_>) -> Option<UnitConfig> {
        match target.selected.live_unit() {
            Some(unit) => scan.tree.resolver().unit_config(unit),
            None => scan.history.unit_config(&scan.tree, target.former?),
        }
    }

    /// Reads again what a step was planned from. It fails unless the state is still the version
    /// that the step saw.
    pub fn of_step(scan: &'a Scan, stores: &Stores, step: &Step, run: &EngineRun) -> Result<Self> {
        let state = &step.state;
        let unknown = || miette!("{state} is not a state that this scan has seen");
        let seen = step.seen.as_ref().ok_or_else(unknown)?;
        let fetched = stores
            .read_version(&seen.object, Detail::Full)
            .wrap_err_with(|| format!("cannot read {state}"))?;

        let live_unit = step.unit.as_ref().filter(|unit| unit.former.is_none());
        let owner = match live_unit {
            Some(unit) => scan
                .tree
                .owners()
                .find(|live| live.path == unit.path)
                .map(Owner::Live),
            None => scan.finding(state).map(Owner::Nobody),
        };
        let former = step.unit.as_ref().and_then(|unit| unit.former);
        let target = Target {
            selected: Selected {
                state: state.clone(),
                owner: owner.ok_or_else(unknown)?,
                naming: Naming::ByItself,
            },
            former: former.map(|id| scan.former(id)),
            object: Some(fetched.object),
            contents: fetched.state,
        };
        Ok(Self {
            config: Self::config_of(scan, &target),
            run: run.clone(),
            target,
        })
    }

    /// Returns the instances that get one treatment, deposed objects included.
    pub fn instances(&self, wanted: Treatment) -> impl Iterator<Item = &Instance> {
        let instances = self.target.contents.instances.iter();
        instances
            .filter(move |instance| self.run.treatments.get(&instance.address) == Some(&wanted))
    }

    /// Returns those of some resources of which any instance is to be destroyed.
    pub(super) fn destroyed_among(&self, mut resources: Vec<String>) -> Vec<String> {
        resources.retain(|resource| {
            let mut destroyed = self.instances(Treatment::Destroy);
            destroyed.any(|instance| instance.resource() == *resource)
        });
        resources
    }

    /// Whether there is anything for an engine to do. An empty state is simply removed.
    pub(super) fn needs_engine(&self) -> bool {
        !self.target.contents.content.is_vacant()
    }
}
