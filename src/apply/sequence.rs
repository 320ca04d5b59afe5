//! The one sequence that every change goes through: guard, lock, check, plan, ask, check again,
//! back up, act, release.

use super::acting::Acting;
use super::console::Console;
use super::engine::EngineRuns;
use super::locks::Locks;
use super::record::{Record, Run, StepRecord};
use super::stop::Stop;
use super::{tidy, undo};
use crate::backend::Address;
use crate::base::parallel::map_waiting;
use crate::base::{Notice, Result};
use crate::engine::Tools;
use crate::plan::guards::{self, Allowances, Objection, Unconfirmed};
use crate::plan::{Approval, Command, Plan, Step, Survey, aim_at_targets};
use crate::scan::Scan;
use crate::store::{BackupFolder, BackupId, WritableStores};
use miette::WrapErr;
use std::collections::BTreeMap;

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
    /// The ID under which each of these targets is backed up. The others share a new one.
    pub backup_ids: &'a BTreeMap<Address, BackupId>,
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
        record.refused = plan.refused;
        if !record.steps.is_empty() {
            self.console.catch_signals()?;
            self.run_and_clean_up(plan.survey.as_ref(), &mut record)?;
        }
        record.errors.extend(plan.omissions);
        Ok(record)
    }

    fn run_and_clean_up(&self, survey: Option<&Survey>, record: &mut Record) -> Result<(), Stop> {
        let tree = &self.scan.tree;
        let mut locks = Locks::new(self.stores, tree, record.command, self.tools);
        let mut engine = EngineRuns::new(self.scan, self.stores, self.tools, self.allowances);
        let ending = self.run_locked(&mut locks, &mut engine, survey, record);
        self.clean_up(locks, engine, record);

        match ending {
            Ok(()) => {}
            Err(stop) if record.errors.is_empty() => return Err(stop),
            // Something was left behind, so this is no longer a plain refusal or failure.
            Err(Stop::Failed(error) | Stop::Unplanned { error, .. }) => {
                record.errors.insert(0, error.into());
            }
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
        survey: Option<&Survey>,
        record: &mut Record,
    ) -> Result<(), Stop> {
        self.lock(locks, record)?;
        let cautions = locks.cautions(record.planned_steps());
        record.notes.extend(cautions);
        self.plan_with_engine(engine, record)?;
        if self.run == Run::Dry {
            return Ok(());
        }

        self.console.propose(record);
        if self.approval == Approval::Asked && !self.console.confirm() {
            return Err(guards::unconfirmed(Unconfirmed::Declined).into());
        }
        // Planning and asking take as long as they take. Meanwhile another state may have taken up
        // a resource, and a lock may have been forced.
        if let Some(survey) = survey {
            self.look_again(survey, engine, record)?;
        }
        self.refuse_if_touched(locks, record)?;

        self.back_up(locks, record)?;
        self.record_what_is_kept(engine, record)?;
        let acting = Acting {
            stores: self.stores,
            locks,
            console: self.console,
            interrupt: &self.tools.interrupt,
        };
        acting.run(engine, record)
    }

    /// Locks every state that a step involves, and checks that each is still as the plan saw it.
    fn lock(&self, locks: &mut Locks<'_>, record: &Record) -> Result<(), Stop> {
        self.tools.interrupt.check()?;
        let involved = record.planned_steps().flat_map(Step::involved).collect();
        let progress = self.console.show_progress("Taking the locks");
        let held_by_others = locks.take(involved)?;
        drop(progress);
        self.refuse_if_standing(aim_at_targets(held_by_others, record.planned_steps()))?;
        self.refuse_if_touched(locks, record)
    }

    /// Has the engine plan each step that needs one. An objection that is lifted becomes a note.
    fn plan_with_engine(
        &self,
        engine: &mut EngineRuns<'_>,
        record: &mut Record,
    ) -> Result<(), Stop> {
        let verdicts = engine.plan(record.steps.iter_mut().map(|each| &mut each.step))?;
        let mut objections = Vec::new();
        for (StepRecord { step, .. }, verdict) in record.steps.iter_mut().zip(verdicts) {
            let weighed = self.allowances.weigh(verdict);
            step.notes
                .extend(weighed.lifted.into_iter().map(|lifted| lifted.reason));
            objections.extend(weighed.standing);
        }
        self.refuse_if_standing(objections)?;

        let _progress = self.console.show_progress("Reading the other states");
        let steps: Vec<&Step> = record.planned_steps().collect();
        let objections = engine.guard_revised_steps(&steps);
        self.tools.interrupt.check()?;
        self.refuse_if_standing(objections)
    }

    /// Runs the guards on whatever other states have been written since the plan was made.
    fn look_again(
        &self,
        survey: &Survey,
        engine: &EngineRuns<'_>,
        record: &Record,
    ) -> Result<(), Stop> {
        let _progress = self.console.show_progress("Looking for new writes");
        let steps: Vec<&Step> = record.planned_steps().collect();
        let planned = engine.destructions().into_iter();
        let destructions: Vec<_> = planned.map(|(_, destruction)| destruction).collect();
        let stores = self.stores.readable();
        let objections = guards::look_again(self.scan, stores, survey, &steps, &destructions);
        // A signal cuts reading short, which is no finding of a guard.
        self.tools.interrupt.check()?;
        self.refuse_if_standing(objections)
    }

    fn refuse_if_touched(&self, locks: &Locks<'_>, record: &Record) -> Result<(), Stop> {
        let _progress = self.console.show_progress("Checking the states");
        self.refuse_if_standing(aim_at_targets(locks.check_all()?, record.planned_steps()))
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
        let _progress = self.console.show_progress("Backing up the states");
        let id = BackupId::new(record.command.name());
        let tree = &self.scan.tree;
        let stores = self.stores;
        let interrupt = &self.tools.interrupt;
        let backups = map_waiting(record.planned_steps(), |step| -> Result<_> {
            interrupt.check()?;
            let id = self.backup_ids.get(&step.state.address).unwrap_or(&id);
            undo::back_up(stores, locks, tree, step, id)
        });
        for (each, backup) in record.steps.iter_mut().zip(backups) {
            each.backup = backup?;
        }
        if record.steps.iter().any(|each| each.backup.is_some()) {
            record.backup = Some(id);
        }
        Ok(())
    }

    /// Writes what a destroy keeps beside each backup, so that a later destroy spares it too.
    fn record_what_is_kept(&self, engine: &EngineRuns<'_>, record: &Record) -> Result<()> {
        if record.command != Command::Destroy {
            return Ok(());
        }
        for (id, destruction) in engine.destructions() {
            if let Some(backup) = &record.steps[id.0].backup
                && let Some(kept) = guards::kept_record(destruction)
            {
                let address = BackupFolder::kept_record_beside(backup);
                self.stores
                    .create_record(&address, kept)
                    .wrap_err_with(|| format!("cannot write {address}"))?;
            }
        }
        Ok(())
    }

    /// Runs however the change has ended. What it cannot clean up is added to the record's errors.
    fn clean_up(&self, mut locks: Locks<'_>, engine: EngineRuns<'_>, record: &mut Record) {
        let _progress = self.console.show_progress("Releasing the locks");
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
