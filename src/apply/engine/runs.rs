//! Shares the engine's work out among the lanes, of which `--parallelism` sets the number.
//!
//! Terragrunt writes into a unit's folder and into those of its dependencies, so two runs must never
//! share a checkout. Each lane has worktrees of its own, and applies the plans that it has made.

use super::lane::Lane;
use crate::apply::locks::Locks;
use crate::apply::stop::Stop;
use crate::backend::StateRef;
use crate::base::Result;
use crate::base::parallel::map_on_own_threads;
use crate::engine::{LazyTerragrunt, Tools};
use crate::plan::guards::{self, Allowances, Objection};
use crate::plan::{Destruction, Step, StepId};
use crate::scan::Scan;
use crate::store::WritableStores;
use std::collections::{BTreeSet, VecDeque};
use std::sync::{Mutex, PoisonError};

/// Makes and applies the engine's plans for one change.
pub struct EngineRuns<'a> {
    scan: &'a Scan,
    stores: &'a WritableStores,
    /// There is at least one.
    lanes: Vec<Lane<'a>>,
}

/// What the gate and the guards say against a step's plan, or why there is no plan.
type Verdict = (StepId, Result<Vec<Objection>, Stop>);

impl<'a> EngineRuns<'a> {
    /// Starts with no plan. It runs nothing, so a change that needs no engine needs none installed.
    pub fn new(
        scan: &'a Scan,
        stores: &'a WritableStores,
        tools: &'a Tools<'a>,
        allowances: &'a Allowances,
    ) -> Self {
        let terragrunt = LazyTerragrunt::default();
        let new_lane = |_| Lane::new(scan, stores, tools, allowances, terragrunt.clone());
        let lanes = (0..tools.parallelism.get()).map(new_lane);
        Self {
            scan,
            stores,
            lanes: lanes.collect(),
        }
    }

    /// Whether the engine may work on a step while it works on others.
    ///
    /// That takes a former unit. A live one is run in the checkout that all lanes share, and nothing
    /// says what a state with no unit depends on.
    pub fn can_run_beside_others(&self, step: &Step) -> bool {
        let has_former_unit = step.unit.as_ref().is_some_and(|unit| unit.former.is_some());
        self.lanes.len() > 1 && step.engine_run().is_some() && has_former_unit
    }

    /// Has the engine plan each of a change's steps that needs one, and returns what the gate and
    /// the guards say against each. The states must be locked. Nothing is changed in any bucket.
    ///
    /// A step is revised if Terragrunt or the engine shows more than could be seen without them.
    /// After a failure, no further plan is started.
    pub fn plan<'s>(
        &mut self,
        steps: impl Iterator<Item = &'s mut Step>,
    ) -> Result<Vec<Vec<Objection>>, Stop> {
        let numbered = steps
            .enumerate()
            .map(|(position, step)| (StepId(position), step));
        let (side_by_side, alone) =
            numbered.partition(|(_, step)| self.can_run_beside_others(step));

        let mut verdicts = plan_in(&mut self.lanes[..1], alone);
        if verdicts.iter().all(|(_, verdict)| verdict.is_ok()) {
            verdicts.extend(plan_in(&mut self.lanes, side_by_side));
        }
        verdicts.sort_by_key(|(id, _)| id.0);
        verdicts.into_iter().map(|(_, verdict)| verdict).collect()
    }

    /// Asks again what else the change would hurt, if planning has revised any step. Call it once
    /// all of `steps` are planned.
    pub fn guard_revised_steps(&self, steps: &[&Step]) -> Vec<Objection> {
        if !self.lanes.iter().any(|lane| lane.is_revised) {
            return Vec::new();
        }
        let planned = self.destructions().into_iter();
        let destructions: Vec<_> = planned.map(|(_, destruction)| destruction).collect();
        let going: Vec<_> = steps.iter().map(|it| it.state.address.clone()).collect();
        let stores = self.stores.readable();
        let (_, objections) = guards::survey(self.scan, stores, &destructions, &going);
        objections
    }

    /// Returns what each plan that has not been applied yet is for, in the order of the steps.
    pub fn destructions(&self) -> Vec<(StepId, &Destruction<'a>)> {
        let mut all: Vec<_> = self.lanes.iter().flat_map(Lane::destructions).collect();
        all.sort_by_key(|(id, _)| id.0);
        all
    }

    /// Applies what was prepared for some steps, of which none may wait for another.
    ///
    /// `attempt` is called for each when its turn comes, and decides whether to do the work.
    pub fn apply<R: Send>(
        &mut self,
        steps: &[(StepId, &Step)],
        locks: &Locks<'_>,
        attempt: impl Fn(StepId, &mut dyn FnMut() -> Result<()>) -> R + Sync,
    ) -> Vec<(StepId, R)> {
        let mut shares = vec![Vec::new(); self.lanes.len()];
        for &(id, step) in steps {
            // A step that has no plan fails in whichever lane it is given to.
            let lane = self.lanes.iter().position(|lane| lane.has_prepared(id));
            shares[lane.unwrap_or(0)].push((id, step));
        }
        let busy = self.lanes.iter_mut().zip(shares);
        let busy = busy.filter(|(_, share)| !share.is_empty());
        let results = map_on_own_threads(busy, |(lane, share)| {
            let apply = |(id, step)| (id, attempt(id, &mut || lane.apply(id, step, locks)));
            Vec::from_iter(share.into_iter().map(apply))
        });
        results.into_iter().flatten().collect()
    }

    /// Removes the plans and the worktrees, and returns the states that `init` may have created.
    pub fn finish(self) -> BTreeSet<StateRef> {
        self.lanes.into_iter().flat_map(Lane::finish).collect()
    }
}

/// Has each lane take the next step whenever it is free, until none is left or one has failed.
fn plan_in(lanes: &mut [Lane<'_>], steps: Vec<(StepId, &mut Step)>) -> Vec<Verdict> {
    let needed = lanes.iter_mut().take(steps.len());
    let waiting = Mutex::new(VecDeque::from(steps));
    let queue = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
    let next_step = || queue().pop_front();

    let verdicts = map_on_own_threads(needed, |lane| {
        let mut verdicts = Vec::new();
        while let Some((id, step)) = next_step() {
            let state = step.state.address.clone();
            let verdict = lane.plan(id, step);
            if verdict.is_err() {
                queue().clear();
            }
            verdicts.push((
                id,
                verdict.map_err(|error| Stop::Unplanned { state, error }),
            ));
        }
        verdicts
    });
    verdicts.into_iter().flatten().collect()
}
