//! Has the engine plan one step, from the configuration or from the state, and puts that plan
//! through the gate.

use super::checkouts::{Checkouts, TRY_FROM_STATE, leads_to};
use super::gate::{self, Fault};
use super::inheritance::Inheritance;
use crate::base::{ErrorExt, Result};
use crate::engine::{GeneratedRoot, PlanError, Request, SavedPlan, Tools, UnitProtection};
use crate::plan::guards::{self, Allowances, Loss, Mismatch, Objection, Protector};
use crate::plan::{Destruction, Extent, PlanSource, Protection, Treatment};
use crate::scan::Scan;
use crate::store::WritableStores;
use miette::{WrapErr, bail};
use std::path::Path;

const TRY_THE_ENVIRONMENT: &str =
    "Nothing was changed. A provider with no settings of its own takes them from the environment.";

/// A plan that is ready to be applied.
pub struct Prepared<'a> {
    pub saved: SavedPlan<'a>,
    /// The root that it was made in, unless it was made from the unit's configuration.
    pub root: Option<GeneratedRoot<'a>>,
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
    pub fn prepare(
        &mut self,
        destruction: &Destruction<'_>,
        objections: &mut Vec<Objection>,
    ) -> Result<Option<Prepared<'a>>> {
        let name = destruction.target.name();
        let configured = destruction
            .config
            .as_ref()
            .and_then(|config| config.engine.as_deref());
        let engine = self.tools.engine(configured)?;
        let (planned, usual_hint) = match destruction.run.from {
            PlanSource::Config => {
                (self.tools.echo)(&format!("Planning {name} from its configuration."));
                (
                    self.plan_from_config(destruction, &engine, objections),
                    TRY_FROM_STATE,
                )
            }
            PlanSource::State => {
                (self.tools.echo)(&format!("Planning {name} from its state."));
                (
                    self.plan_from_state(destruction, &engine, objections),
                    TRY_THE_ENVIRONMENT,
                )
            }
        };
        match planned {
            Ok(None) => Ok(None),
            Ok(Some(prepared)) => {
                objections.extend(objection_at_gate(destruction, &prepared.saved));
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
                let hint = error.hint().unwrap_or_else(|| usual_hint.into());
                Err(error
                    .wrap_err(format!("cannot plan {name}"))
                    .with_hint(hint))
            }
        }
    }

    fn plan_from_config(
        &mut self,
        destruction: &Destruction<'_>,
        engine: &Path,
        objections: &mut Vec<Objection>,
    ) -> Planned<'a> {
        let target = &destruction.target;
        let checkout = self.checkouts.check_out(target)?;
        if !leads_to(&checkout, target) {
            let mismatch = Mismatch::CheckoutResolvesElsewhere(checkout.location.address());
            objections.push(guards::plan_mismatch(target, mismatch));
            return Ok(None);
        }
        let protection = match destruction.run.protection {
            Protection::Obeyed => UnitProtection::Obey,
            Protection::Bypassed => UnitProtection::Bypass,
        };
        let terragrunt = self.checkouts.terragrunt()?;
        let workspace = &target.state().workspace;
        let saved = terragrunt.plan_destroy(&checkout, workspace, engine, protection)?;
        Ok(Some(Prepared { saved, root: None }))
    }

    fn plan_from_state(
        &mut self,
        destruction: &Destruction<'_>,
        engine: &Path,
        objections: &mut Vec<Objection>,
    ) -> Planned<'a> {
        let Destruction {
            target,
            run,
            config,
        } = destruction;
        let state = target.state();
        let Some(object) = target
            .object
            .as_ref()
            .filter(|_| state.is_reachable_by_engines())
        else {
            objections.push(guards::plan_mismatch(target, Mismatch::Unreachable));
            return Ok(None);
        };

        let interrupt = &self.tools.interrupt;
        let inheritance = Inheritance::of(destruction, &mut self.checkouts, engine, interrupt)?;
        objections.extend(objections_to_root(destruction, &inheritance));
        // A provider that has lost its settings may reach the wrong project, even to refresh.
        if !self
            .allowances
            .weigh(objections.clone())
            .standing
            .is_empty()
        {
            return Ok(None);
        }

        let backend = self.stores.backend_block(object);
        let destroy_only = match run.extent {
            Extent::WholeState => None,
            Extent::SomeInstances => Some(destruction.instances(Treatment::Destroy).collect()),
        };
        let request = Request {
            engine,
            workspace: &state.workspace,
            backend: backend.wrap_err_with(|| format!("cannot reach {state}"))?,
            lifted: &inheritance.lifted,
            variables: inheritance.variables,
            lock_file: config
                .as_ref()
                .and_then(|config| config.lock_file.as_deref()),
            captured: inheritance.captured.as_ref(),
            forget: destruction.instances(Treatment::Forget).collect(),
            destroy_only,
        };
        let root = GeneratedRoot::new(self.tools, &request)?;
        Ok(Some(Prepared {
            saved: root.plan()?,
            root: Some(root),
        }))
    }
}

/// Runs the guards that could not see all of the configuration until Terragrunt had prepared it.
fn objections_to_root(destruction: &Destruction<'_>, inheritance: &Inheritance) -> Vec<Objection> {
    let mut objections = Vec::new();
    if let Some(captured) = &inheritance.captured {
        let module = captured.module();
        objections.extend(guards::prevent_destroy(
            destruction,
            Protector::Module(&module),
        ));
        objections.extend(guards::lost_config(
            destruction,
            Loss::Provisioners(&module),
        ));
    }
    let losses = inheritance.losses(destruction);
    objections.extend(guards::lost_config(
        destruction,
        Loss::ProviderSettings(losses),
    ));
    objections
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
