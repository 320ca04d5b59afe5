//! Has the engine plan one step, from the configuration or from the state, and puts that plan
//! through the gate.

use super::checkouts::{Checkouts, Initialised, TRY_FROM_STATE};
use super::gate::{self, Fault};
use super::inheritance::Inheritance;
use crate::base::{ErrorExt, Result};
use crate::engine::{Captured, GeneratedRoot, PlanError, Request, SavedPlan, Tools};
use crate::plan::guards::{self, Allowances, Loss, Mismatch, Objection, Protector};
use crate::plan::{Destruction, Extent, PlanSource, Protection, Step, Treatment};
use crate::scan::Scan;
use crate::store::WritableStores;
use crate::terragrunt::UnitConfig;
use miette::{WrapErr, bail};
use std::path::PathBuf;

const TRY_THE_ENVIRONMENT: &str =
    "Nothing was changed. A provider with no settings of its own takes them from the environment.";
const NEEDS_THE_KEY: &str = "Nothing was changed. Its state is encrypted, so it needs OpenTofu, \
                             and the key that `terragrunt destroy` would have.";

/// A plan that is ready to be applied.
pub struct Prepared<'a> {
    pub saved: SavedPlan<'a>,
    /// The root that it was made in, unless it was made from the unit's configuration.
    pub root: Option<GeneratedRoot<'a>>,
    /// The unit that it needs, if Terragrunt has prepared one.
    unit: Option<Initialised<'a>>,
}

/// There is no plan, and no error, where a guard stands in the way of planning at all.
type Planned<'a> = Result<Option<Prepared<'a>>, PlanError>;

/// Runs the engine's `plan` for the steps of one change.
pub struct Planner<'a> {
    pub scan: &'a Scan,
    pub stores: &'a WritableStores,
    pub tools: &'a Tools<'a>,
    pub allowances: &'a Allowances,
    pub checkouts: Checkouts<'a>,
}

impl<'a> Planner<'a> {
    /// Makes a plan, and adds what the gate and the guards say against it to `objections`. It
    /// returns `None` only with an objection that stands.
    ///
    /// What Terragrunt prepares may revise the destruction and its step.
    pub fn prepare(
        &mut self,
        destruction: &mut Destruction<'_>,
        step: &mut Step,
        objections: &mut Vec<Objection>,
    ) -> Result<Option<Prepared<'a>>> {
        let name = destruction.target.name();
        let tools = self.tools_for(destruction);
        let config = destruction.config.as_ref();
        let engine = tools.engine(config.and_then(|config| config.engine.as_deref()))?;
        let mut planning = Planning {
            planner: self,
            destruction,
            step,
            objections,
            tools,
            engine,
        };
        match planning.plan() {
            Ok(None) => Ok(None),
            Ok(Some(prepared)) => {
                let notes = prepared.unit.iter().flat_map(|unit| &unit.notes);
                step.notes.extend(notes.cloned());
                objections.extend(objection_at_gate(destruction, &prepared.saved));
                let refreshed = &prepared.saved.plan.refreshed;
                objections.extend(guards::recreated(&destruction.target, refreshed));
                Ok(Some(prepared))
            }
            Err(PlanError::Protected) if destruction.run.protection == Protection::Obeyed => {
                objections.extend(guards::prevent_destroy(destruction, Protector::Engine));
                Ok(None)
            }
            Err(PlanError::Protected) => bail!(
                help = TRY_FROM_STATE,
                "the engine obeys prevent_destroy in the module of {name}"
            ),
            Err(PlanError::Failed(error)) => {
                self.tools.interrupt.check()?;
                let hint = error
                    .hint()
                    .unwrap_or_else(|| usual_hint(destruction).into());
                Err(error
                    .wrap_err(format!("cannot plan {name}"))
                    .with_hint(hint))
            }
        }
    }

    /// Brings back the unit that a plan needs, if its worktree has made way for another since.
    pub fn resume(
        &mut self,
        destruction: &Destruction<'_>,
        prepared: &mut Prepared<'a>,
    ) -> Result<()> {
        let unit = prepared.unit.as_mut();
        let Some(unit) = unit.filter(|unit| self.checkouts.has_removed(unit)) else {
            return Ok(());
        };
        (self.tools.echo)(&format!(
            "Checking {} out again.",
            destruction.target.name()
        ));
        let tools = self.tools_for(destruction);
        self.checkouts.check_out(destruction, &tools)?;
        unit.session.initialise()?;
        // No `destroy` hook runs for a generated root, so it has only what the `plan` hooks make.
        if prepared.root.is_some() {
            unit.session.capture()?;
        }
        Ok(())
    }

    fn tools_for(&self, destruction: &Destruction<'_>) -> Tools<'a> {
        let tools = match &destruction.environment {
            Some(block) => self.tools.in_environment(block),
            None => self.tools.clone(),
        };
        tools.speaking_for(destruction.target.name())
    }
}

/// The making of one step's plan.
struct Planning<'p, 'a, 't> {
    planner: &'p mut Planner<'a>,
    destruction: &'p mut Destruction<'t>,
    step: &'p mut Step,
    objections: &'p mut Vec<Objection>,
    /// They have the values of the target's `environment` block.
    tools: Tools<'a>,
    engine: PathBuf,
}

impl<'a> Planning<'_, 'a, '_> {
    fn plan(&mut self) -> Planned<'a> {
        let announced = self.destruction.run.from;
        self.announce();
        if !self.destruction.needs_terragrunt() {
            return self.plan_from_state(None);
        }

        let Some(unit) = self.initialise_and_revise()? else {
            return Ok(None);
        };
        if self.destruction.run.from != announced {
            self.announce();
        }
        match self.destruction.run.from {
            PlanSource::Config => self.plan_from_config(unit),
            PlanSource::State => self.plan_from_state(Some(unit)),
        }
    }

    fn announce(&self) {
        let source = match self.destruction.run.from {
            PlanSource::Config => "configuration",
            PlanSource::State => "state",
        };
        let name = self.destruction.target.name();
        (self.tools.echo)(&format!("Planning {name} from its {source}."));
    }

    /// Has Terragrunt initialise the unit, and decides again with all that can be seen then. It
    /// returns `None` if a guard stands.
    fn initialise_and_revise(&mut self) -> Result<Option<Initialised<'a>>> {
        let checkouts = &mut self.planner.checkouts;
        let target = &self.destruction.target;
        let unit = checkouts.check_out(self.destruction, &self.tools)?;
        if !unit.leads_to(target) {
            let mismatch = Mismatch::CheckoutResolvesElsewhere(unit.checkout.location.address());
            self.objections
                .push(guards::plan_mismatch(target, mismatch));
            return Ok(None);
        }
        let unit = checkouts.initialise(unit, self.destruction, &self.engine)?;

        let module = unit.session.module()?;
        let mut decrypted = None;
        if self.destruction.is_encrypted {
            decrypted = Some(unit.session.decrypt_state()?);
        }
        let scan = self.planner.scan;
        let new_objections = self
            .destruction
            .revise(scan, self.step, module, decrypted)?;
        self.objections.extend(new_objections);
        Ok((!self.is_refused()).then_some(unit))
    }

    fn is_refused(&self) -> bool {
        let allowances = self.planner.allowances.of_state(&self.step.state.address);
        let weighed = allowances.weigh(self.objections.clone());
        !weighed.standing.is_empty()
    }

    fn plan_from_config(&self, mut unit: Initialised<'a>) -> Planned<'a> {
        let config = self.destruction.config.as_ref();
        let is_bypassed = self.destruction.run.protection == Protection::Bypassed;
        let saved = if is_bypassed && config.is_some_and(UnitConfig::stops_terragrunt_destroy) {
            unit.session.plan_destroy_past_protection()?
        } else {
            unit.session.plan_destroy()?
        };
        Ok(Some(Prepared {
            saved,
            root: None,
            unit: Some(unit),
        }))
    }

    /// `unit` is the unit if Terragrunt has initialised it already.
    fn plan_from_state(&mut self, unit: Option<Initialised<'a>>) -> Planned<'a> {
        let target = &self.destruction.target;
        let state = target.state().clone();
        let object = target.object.clone();
        let Some(object) = object.filter(|_| state.is_reachable_by_engines()) else {
            let objection = guards::plan_mismatch(target, Mismatch::Unreachable);
            self.objections.push(objection);
            return Ok(None);
        };

        let (inheritance, unit) = self.inherit(unit)?;
        if let Some(captured) = &inheritance.captured {
            let scan = self.planner.scan;
            let module = captured.module();
            let new_objections = self.destruction.revise(scan, self.step, module, None)?;
            self.objections.extend(new_objections);
        }
        let destruction = &*self.destruction;
        let losses = Loss::ProviderSettings(inheritance.losses(destruction));
        self.objections
            .extend(guards::lost_config(destruction, losses));
        // A provider that has lost its settings may reach the wrong project, even to refresh.
        if self.is_refused() {
            return Ok(None);
        }

        let backend = self.planner.stores.backend_block(&state, &object);
        let destroy_only = match destruction.run.extent {
            Extent::WholeState => None,
            Extent::SomeInstances => Some(destruction.instances(Treatment::Destroy).collect()),
        };
        let config = destruction.config.as_ref();
        let tree = &self.planner.scan.tree;
        let unit_path = destruction
            .target
            .unit()
            .map_or(&tree.focus, |unit| &unit.path);
        let request = Request {
            engine: &self.engine,
            unit_folder: &tree.root.join(unit_path),
            workspace: &state.workspace,
            backend: backend.wrap_err_with(|| format!("cannot reach {state}"))?,
            lifted: &inheritance.lifted,
            variables: inheritance.variables,
            lock_file: config.and_then(|config| config.lock_file.as_deref()),
            captured: inheritance.captured.as_ref(),
            forget: destruction.instances(Treatment::Forget).collect(),
            destroy_only,
        };
        let root = GeneratedRoot::new(&self.tools, &request)?;
        Ok(Some(Prepared {
            saved: root.plan()?,
            root: Some(root),
            unit,
        }))
    }

    /// Reads the configuration itself where that is enough, and through Terragrunt where it is not.
    /// It also returns the unit if Terragrunt was used.
    fn inherit(
        &mut self,
        unit: Option<Initialised<'a>>,
    ) -> Result<(Inheritance, Option<Initialised<'a>>)> {
        let own_reading = Inheritance::without_terragrunt(self.destruction)?;
        if unit.is_none() && !own_reading.wants_terragrunt() {
            return Ok((own_reading, None));
        }
        let captured = self.capture(unit);
        self.tools.interrupt.check()?;
        Ok(match captured {
            Ok((captured, unit)) => (own_reading.replaced_by(captured), Some(unit)),
            Err(error) => (own_reading.despite(&error), None),
        })
    }

    /// Has Terragrunt prepare the unit for a plan, which runs its hooks and downloads its module.
    fn capture(&mut self, unit: Option<Initialised<'a>>) -> Result<(Captured, Initialised<'a>)> {
        let mut unit = match unit {
            Some(unit) => unit,
            None => {
                let checkouts = &mut self.planner.checkouts;
                let target = &self.destruction.target;
                let unit = checkouts.check_out(self.destruction, &self.tools)?;
                if !unit.leads_to(target) {
                    bail!("in a fresh checkout it resolves to another address");
                }
                checkouts.initialise(unit, self.destruction, &self.engine)?
            }
        };
        Ok((unit.session.capture()?, unit))
    }
}

fn usual_hint(destruction: &Destruction<'_>) -> &'static str {
    let is_still_encrypted = !destruction.target.contents.content.is_legible();
    match destruction.run.from {
        _ if is_still_encrypted => NEEDS_THE_KEY,
        PlanSource::Config => TRY_FROM_STATE,
        PlanSource::State => TRY_THE_ENVIRONMENT,
    }
}

fn objection_at_gate(destruction: &Destruction<'_>, saved: &SavedPlan<'_>) -> Option<Objection> {
    let target = &destruction.target;
    let address = &target.state().address;
    let checked = gate::check(
        &saved.plan,
        address,
        &target.contents,
        &destruction.run.treatments,
    );
    Some(match checked.err()? {
        Fault::Mismatch(mismatch) => guards::plan_mismatch(target, mismatch),
        Fault::AlreadyGone(instances) => guards::already_gone(target, &instances),
    })
}
