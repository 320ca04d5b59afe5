//! The one sequence that every change goes through: guard, lock, check, plan, ask, check again,
//! back up, act, release.

use super::console::Console;
use super::engine::EngineRuns;
use super::locks::Locks;
use super::record::{Outcome, Record, Run, StepRecord};
use super::stop::Stop;
use super::undo::how_to_undo;
use super::{operations, tidy};
use crate::backend::{Address, StateRef};
use crate::base::parallel::map_waiting;
use crate::base::{Error, Notice, Result};
use crate::engine::Tools;
use crate::plan::guards::{self, Allowances, Objection, Unconfirmed};
use crate::plan::{Approval, Operation, Plan, Step, StepId};
use crate::scan::Scan;
use crate::store::{BackupId, CopySource, LockId, StoreErrorKind, WritableStores};
use miette::bail;

/// All that carrying out a plan needs, beyond the plan.
pub struct Sequence<'a> {
    /// The scan that the plan was made from.
    pub scan: &'a Scan,
    pub stores: &'a WritableStores,
    pub tools: &'a Tools<'a>,
    pub console: &'a dyn Console,
    pub run: Run,
    pub approval: Approval,
    pub allowances: &'a Allowances,
}

impl Sequence<'_> {
    /// Carries out a plan, and consumes it.
    ///
    /// A [`Stop`] means that nothing was changed and no lock is left. Once either may be untrue,
    /// the result is a record, and what went wrong is among its errors.
    pub fn run(&self, plan: Plan) -> Result<Record, Stop> {
        let mut objections = plan.objections;
        let must_ask = self.run == Run::Real && self.approval == Approval::Asked;
        if must_ask && !plan.steps.is_empty() && !self.console.can_ask() {
            objections.push(guards::unconfirmed(Unconfirmed::NoTerminal));
        }
        self.refuse_if_standing(objections)?;

        let mut record = Record::new(plan.command, self.run, plan.steps, plan.notes);
        if !record.steps.is_empty() {
            self.console.catch_signals()?;
            self.run_and_clean_up(&mut record)?;
        }
        record.errors.extend(plan.omissions);
        Ok(record)
    }

    fn run_and_clean_up(&self, record: &mut Record) -> Result<(), Stop> {
        let tree = &self.scan.tree;
        let mut locks = Locks::new(self.stores, tree, record.command, &self.tools.environment);
        let mut engine = EngineRuns::new(self.scan, self.stores, self.tools, self.allowances);
        let ending = self.run_locked(&mut locks, &mut engine, record);
        self.clean_up(locks, engine, record);

        match ending {
            Ok(()) => {}
            Err(stop) if record.errors.is_empty() => return Err(stop),
            // Something was left behind, so this is no longer a plain refusal or failure.
            Err(Stop::Failed(error)) => record.errors.insert(0, error.into()),
            Err(Stop::Refused(objections)) => {
                for Objection { guard, reason, .. } in objections {
                    let message = format!("{}: {reason}", guard.name());
                    record.errors.push(Notice::error(message));
                }
            }
        }
        Ok(())
    }

    fn run_locked(
        &self,
        locks: &mut Locks<'_>,
        engine: &mut EngineRuns<'_>,
        record: &mut Record,
    ) -> Result<(), Stop> {
        let involved = record.planned_steps().flat_map(Step::involved).collect();
        self.refuse_if_standing(locks.take(involved)?)?;
        self.refuse_if_standing(locks.check_all()?)?;

        let mut objections = Vec::new();
        for (position, StepRecord { step, .. }) in record.steps.iter_mut().enumerate() {
            let weighed = self.allowances.weigh(engine.plan(StepId(position), step)?);
            step.notes
                .extend(weighed.lifted.into_iter().map(|lifted| lifted.reason));
            objections.extend(weighed.standing);
        }
        self.refuse_if_standing(objections)?;
        if self.run == Run::Dry {
            return Ok(());
        }

        self.console.propose(record);
        if self.approval == Approval::Asked && !self.console.confirm() {
            return Err(guards::unconfirmed(Unconfirmed::Declined).into());
        }
        // Planning and asking take as long as they take, and a lock can be forced.
        self.refuse_if_standing(locks.check_all()?)?;

        self.back_up(locks, record)?;
        self.break_locks(record)?;
        self.act(locks, engine, record);
        Ok(())
    }

    fn refuse_if_standing(&self, objections: Vec<Objection>) -> Result<(), Stop> {
        let standing = self.allowances.weigh(objections).standing;
        if standing.is_empty() {
            return Ok(());
        }
        Err(Stop::Refused(standing))
    }

    /// Backs up every state that needs it, all at once. No state is written before all are safe.
    fn back_up(&self, locks: &Locks<'_>, record: &mut Record) -> Result<()> {
        let id = BackupId::new(record.command.name());
        let tree = &self.scan.tree;
        let stores = self.stores;
        let interrupt = &self.tools.interrupt;
        let backups = map_waiting(record.planned_steps(), |step| {
            interrupt.check()?;
            if !step.needs_backup() {
                return Ok(None);
            }
            let unit_folder = step.unit.as_ref().map(|unit| tree.root.join(&unit.path));
            let folder = tree.settings.backups_for(unit_folder.as_deref());
            operations::back_up(stores, locks, &step.state.address, &id, folder).map(Some)
        });
        for (each, backup) in record.steps.iter_mut().zip(backups) {
            each.backup = backup?;
        }
        if record.steps.iter().any(|each| each.backup.is_some()) {
            record.backup = Some(id);
        }
        Ok(())
    }

    /// Carries out the steps that remove someone's lock. They hold no lock of their own, so a
    /// guard can still refuse them here.
    fn break_locks(&self, record: &Record) -> Result<(), Stop> {
        for step in record.planned_steps() {
            if let Operation::BreakLock { id } = &step.operation {
                self.break_lock(&step.state, id)?;
            }
        }
        Ok(())
    }

    fn break_lock(&self, state: &StateRef, id: &LockId) -> Result<(), Stop> {
        match self.stores.break_lock(state, id) {
            Ok(()) => Ok(()),
            Err(error) if error.kind == StoreErrorKind::Changed => {
                Err(guards::locked(&state.address, None).into())
            }
            Err(error) => {
                let doing = format!("cannot remove the lock on {state}");
                Err(Error::new(error).wrap_err(doing).into())
            }
        }
    }

    /// Runs the steps in order. Neighbours that need no engine and wait for nothing run at once.
    /// A failure stops only the steps that wait for it.
    fn act(&self, locks: &Locks<'_>, engine: &mut EngineRuns<'_>, record: &mut Record) {
        let interrupt = &self.tools.interrupt;
        let is_independent = |step: &Step| step.engine_run().is_none() && step.after.is_empty();
        let steps: Vec<&Step> = record.planned_steps().collect();

        // A step that did not start has no result.
        let mut results: Vec<Option<Result<()>>> = Vec::new();
        for batch in steps.chunk_by(|first, second| is_independent(first) && is_independent(second))
        {
            let has_succeeded = |id: &StepId| matches!(results[id.0], Some(Ok(())));
            let may_start =
                |step: &Step| !interrupt.is_raised() && step.after.iter().all(has_succeeded);
            let batch_results = match batch {
                [step] if step.engine_run().is_some() => {
                    let id = StepId(results.len());
                    vec![may_start(step).then(|| engine.apply(id, locks))]
                }
                _ => map_waiting(batch, |step| may_start(step).then(|| perform(locks, step))),
            };
            results.extend(batch_results);
        }

        for (each, result) in record.steps.iter_mut().zip(results) {
            each.outcome = match result {
                None => Outcome::Skipped,
                Some(Ok(())) => Outcome::Done,
                Some(Err(error)) => {
                    record.errors.push(error.into());
                    Outcome::Failed
                }
            };
        }
        let has_any = |outcome: Outcome| record.steps.iter().any(|each| each.outcome == outcome);
        if record.errors.is_empty() && has_any(Outcome::Skipped) {
            let error = Notice::error("interrupted").with_hint("Run the command again to finish.");
            record.errors.push(error);
        }
        if has_any(Outcome::Done) {
            record.undo = Some(how_to_undo(record));
        }
    }

    /// Runs however the change has ended. What it cannot clean up is added to the record's errors.
    fn clean_up(&self, mut locks: Locks<'_>, engine: EngineRuns<'_>, record: &mut Record) {
        let removed: Vec<Address> = record
            .planned_steps()
            .filter(|step| step.seen.is_some() && locks.is_gone(&step.state.address))
            .map(|step| step.state.address.clone())
            .collect();
        let possible_strays = engine.finish();
        record.errors.extend(locks.release());

        for stray in &possible_strays {
            if let Err(error) = tidy::remove_stray_state(self.stores.readable(), &mut locks, stray)
            {
                record.errors.push(error.into());
            }
        }
        record.errors.extend(locks.release());
        tidy::remove_bare_folder_markers(self.stores, &self.scan.listing.folder_markers, &removed);
    }
}

/// Carries out a step that needs no engine.
fn perform(locks: &Locks<'_>, step: &Step) -> Result<()> {
    let address = &step.state.address;
    match &step.operation {
        Operation::Remove { .. } => operations::delete(locks.state(address)?.as_mut(), address),
        Operation::Move(to) => operations::move_state(locks, step, to),
        Operation::Restore { backup } => {
            operations::copy(locks, CopySource::Backup(backup), address)
        }
        // A lock has been broken by now, since that can still end in a refusal.
        Operation::Leave | Operation::BreakLock { .. } => Ok(()),
        Operation::RunEngine(_) => bail!("{address} needs an engine"),
    }
}
