//! One engine run, together with the state and the configuration that a plan does not keep.

mod environment;

pub use self::environment::environment_leading_to;

use self::environment::listed_environment;
use super::steps::{EngineRun, PlanSource, Step, StepUnit, Treatment};
use super::target::Target;
use crate::base::Result;
use crate::config::NamedEnvironment;
use crate::scan::Scan;
use crate::select::{Naming, Owner, Selected};
use crate::store::Stores;
use crate::terragrunt::{Environments, Moves, Resolver, UnitConfig};
use crate::tfstate::{Content, Detail, Instance, Selector};
use miette::{WrapErr, miette};
use std::borrow::Cow;

/// What the guards and the engine need to know of one state. It holds secrets, and is not saved.
pub struct Destruction<'a> {
    /// Its contents have their attributes and dependencies.
    pub target: Target<'a>,
    pub run: EngineRun,
    /// `None` if the unit is unknown, or is no Terragrunt unit that can be read.
    pub config: Option<UnitConfig>,
    /// The values of the `environment` block that an orphan belongs to.
    pub environment: Option<NamedEnvironment>,
    /// Whether OpenTofu has encrypted the state. The target then has no instances until the engine
    /// has decrypted it.
    pub is_encrypted: bool,
}

impl<'a> Destruction<'a> {
    /// Reads the configuration of a target's unit, from the disk or from its last commit.
    pub(super) fn new(scan: &Scan, target: Target<'a>, run: EngineRun) -> Self {
        let mut destruction = Self {
            environment: listed_environment(scan, &target),
            is_encrypted: target.contents.content == Content::Encrypted,
            config: None,
            target,
            run,
        };
        destruction.config = destruction.read_config(scan);
        destruction
    }

    fn read_config(&self, scan: &Scan) -> Option<UnitConfig> {
        let tree = &scan.tree;
        let unit = self.target.unit()?;
        let environments = self.environments(scan);
        let Some(former) = self.target.former else {
            return Resolver::new(&tree.root, &tree.disk, &environments).unit_config(unit);
        };
        let files = scan.history.files_before_removal(former)?;
        Resolver::new(&tree.root, &files, &environments).unit_config(unit)
    }

    /// Returns the variables with which the unit is to be evaluated.
    pub fn environments<'s>(&self, scan: &'s Scan) -> Cow<'s, Environments> {
        match &self.environment {
            Some(block) => Cow::Owned(scan.tree.environments.entered(block)),
            None => Cow::Borrowed(&scan.tree.environments),
        }
    }

    /// Whether its unit resolves to another group or to none, with the variables that we have.
    pub fn is_in_another_environment(&self) -> bool {
        let Some(unit) = self.target.unit() else {
            return false;
        };
        let group = &self.target.state().group;
        let resolves_to_target = unit.state().is_some_and(|own| own.group == *group);
        !resolves_to_target && self.environment.is_none()
    }

    /// Whether it cannot be done without Terragrunt, which alone can give the engine a state's key.
    pub fn needs_terragrunt(&self) -> bool {
        self.run.from == PlanSource::Config || self.is_encrypted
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

        let expired_from = scan.finding(state).and_then(|it| scan.unit_of_expired(it));
        let is_live = |unit: &&StepUnit| unit.former.is_none() && expired_from.is_none();
        let live_unit = step.unit.as_ref().filter(is_live);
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
            expired_from,
            object: Some(fetched.object),
            contents: fetched.state,
        };
        Ok(Self::new(scan, target, run.clone()))
    }

    /// Returns the instances that get one treatment, deposed objects included.
    pub fn instances(&self, wanted: Treatment) -> impl Iterator<Item = &Instance> {
        let instances = self.target.contents.instances.iter();
        instances
            .filter(move |instance| self.run.treatments.get(&instance.address) == Some(&wanted))
    }

    /// Returns those of some resources of which any instance is to be destroyed.
    pub(super) fn destroyed_among(&self, mut resources: Vec<String>) -> Vec<String> {
        let moves = self.moves();
        resources.retain(|resource| {
            let mut destroyed = self.instances(Treatment::Destroy);
            destroyed.any(|instance| moves.is_named_by(instance, resource))
        });
        resources
    }

    /// Returns the instances that the module says are never to be destroyed.
    pub(super) fn let_go(&self) -> Vec<String> {
        let Some(config) = &self.config else {
            return Vec::new();
        };
        let names = config.module.let_go();
        let moves = self.moves();
        let instances = self.target.contents.instances.iter();
        instances
            .filter(|instance| names.iter().any(|name| moves.is_named_by(instance, name)))
            .map(|instance| instance.address.clone())
            .collect()
    }

    /// Returns the instances that some selectors name only by an address that the module's `moved`
    /// blocks are still to give them.
    pub(super) fn selected_once_moved(&self, selectors: &[Selector]) -> Vec<String> {
        let moves = self.moves();
        let is_selected = |address: &String| selectors.iter().any(|it| it.selects(address));
        let instances = self.target.contents.instances.iter();
        instances
            .filter(|instance| !is_selected(&instance.address))
            .filter(|instance| moves.addresses_of(instance).iter().any(is_selected))
            .map(|instance| instance.address.clone())
            .collect()
    }

    fn moves(&self) -> Moves {
        let config = self.config.as_ref();
        config.map(|it| it.module.moves()).unwrap_or_default()
    }

    /// Whether there is anything for an engine to do. An empty state is simply removed.
    pub fn needs_engine(&self) -> bool {
        !self.target.contents.content.is_vacant()
    }
}
