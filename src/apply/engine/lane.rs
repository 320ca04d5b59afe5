//! The plans that one worker makes, from when they are made until they are applied.

use super::checkouts::Checkouts;
use super::planning::{Planner, Prepared};
use super::rehearsals::Rehearsals;
use super::settle;
use super::transfer::NewStates;
use crate::apply::locks::Locks;
use crate::backend::StateRef;
use crate::base::Result;
use crate::engine::{LazyTerragrunt, Tools};
use crate::plan::guards::{Allowances, Objection};
use crate::plan::{Destruction, Operation, Step, StepId, Verification};
use crate::scan::Scan;
use crate::store::WritableStores;
use miette::{WrapErr, miette};
use std::collections::{BTreeMap, BTreeSet};

/// Makes and applies the engine's plans, one at a time and in worktrees that no other lane uses.
/// The plans hold secrets, and are removed when it is dropped.
pub struct Lane<'a> {
    /// By the step's position. They are dropped before the planner, whose worktrees they lie in.
    plans: BTreeMap<usize, (Destruction<'a>, Prepared<'a>)>,
    /// What each `move --only` is to write, by the step's position.
    new_states: BTreeMap<usize, NewStates>,
    planner: Planner<'a>,
    /// Whether planning has changed what becomes of some instance.
    pub is_revised: bool,
}

impl<'a> Lane<'a> {
    /// Starts with no plan. It runs nothing, so a change that needs no engine needs none installed.
    pub fn new(
        scan: &'a Scan,
        stores: &'a WritableStores,
        tools: &'a Tools<'a>,
        allowances: &'a Allowances,
        terragrunt: LazyTerragrunt<'a>,
    ) -> Self {
        Self {
            plans: BTreeMap::new(),
            new_states: BTreeMap::new(),
            is_revised: false,
            planner: Planner {
                checkouts: Checkouts::new(scan, stores.readable(), terragrunt),
                scan,
                stores,
                tools,
                allowances,
            },
        }
    }

    /// Has the engine plan a step if it needs one, and returns what the gate and the guards say
    /// against that plan. The step's state must be locked. Nothing is changed in any bucket.
    ///
    /// The step is revised if Terragrunt or the engine shows more than could be seen without them.
    pub fn plan(&mut self, id: StepId, step: &mut Step) -> Result<Vec<Objection>> {
        if step.destination().is_some() {
            let objections = self.prepare_move(id, step)?.into_iter();
            return Ok(objections
                .map(|each| each.about(&step.state.address))
                .collect());
        }
        let Some(run) = step.engine_run() else {
            return Ok(Vec::new());
        };
        let stores = self.planner.stores.readable();
        let mut destruction = Destruction::of_step(self.planner.scan, stores, step, run)?;
        let first_treatments = run.treatments.clone();
        let mut objections = Vec::new();
        if let Some(prepared) = self
            .planner
            .prepare(&mut destruction, step, &mut objections)?
        {
            self.is_revised |= destruction.run.treatments != first_treatments;
            self.plans.insert(id.0, (destruction, prepared));
        }
        let about_step = |objection: Objection| objection.about(&step.state.address);
        Ok(objections.into_iter().map(about_step).collect())
    }

    /// Makes the states that a move of some instances will write, and tries a move's outcome on the
    /// units that it must be tried on. A plain move of a whole state runs nothing.
    fn prepare_move(&mut self, id: StepId, step: &mut Step) -> Result<Vec<Objection>> {
        let Planner { scan, tools, .. } = self.planner;
        let stores = self.planner.stores.readable();
        let mut rehearsals = Rehearsals {
            scan,
            stores,
            tools,
            checkouts: &mut self.planner.checkouts,
            notes: Vec::new(),
            objections: Vec::new(),
        };
        match (&mut step.operation, &step.seen) {
            (Operation::Move(to), Some(seen))
                if to.verification == Verification::Required && !seen.content.is_vacant() =>
            {
                let state = stores.download(&seen.object);
                let state = state.wrap_err_with(|| format!("cannot read {}", step.state))?;
                rehearsals.verify(to, &state)?;
            }
            (Operation::Transfer(transfer), Some(seen)) => {
                let new_states = NewStates::make(scan, stores, tools, &seen.object, transfer)?;
                transfer.digests = new_states.digests();
                if let Some(giver) = &step.unit {
                    let declared = &transfer.perhaps_declared;
                    rehearsals.check_let_go(
                        &giver.path,
                        &step.state,
                        declared,
                        new_states.source(),
                    )?;
                }
                if transfer.to.verification == Verification::Required {
                    rehearsals.verify(&transfer.to, new_states.destination())?;
                }
                self.new_states.insert(id.0, new_states);
            }
            _ => {}
        }
        step.notes.extend(rehearsals.notes);
        Ok(rehearsals.objections)
    }

    /// Whether it holds what was prepared for a step.
    pub fn has_prepared(&self, id: StepId) -> bool {
        self.plans.contains_key(&id.0) || self.new_states.contains_key(&id.0)
    }

    /// Returns what each plan that has not been applied yet is for.
    pub fn destructions(&self) -> Vec<(StepId, &Destruction<'a>)> {
        let plans = self.plans.iter();
        plans
            .map(|(position, (destruction, _))| (StepId(*position), destruction))
            .collect()
    }

    /// Applies the plan that was made for a step, and removes the state if that empties it.
    pub fn apply(&mut self, id: StepId, step: &Step, locks: &Locks<'_>) -> Result<()> {
        if let Some((new_states, to)) = self.new_states.remove(&id.0).zip(step.destination()) {
            return new_states.write(locks, &step.state.address, &to.state.address);
        }
        let plan = self.plans.remove(&id.0);
        let (destruction, mut prepared) = plan.ok_or_else(|| miette!("the step has no plan"))?;
        self.planner
            .resume(&destruction, &mut prepared)
            .wrap_err_with(|| format!("cannot prepare {} again", destruction.target.name()))?;
        let mut locked = locks.state(&destruction.target.state().address)?;
        let stores = self.planner.stores.readable();
        settle::apply(
            stores,
            self.planner.tools,
            &destruction,
            prepared,
            locked.as_mut(),
        )
    }

    /// Removes the plans and the worktrees, and returns the states that `init` may have created.
    pub fn finish(self) -> BTreeSet<StateRef> {
        drop(self.plans);
        self.planner.checkouts.possible_strays
    }
}
