//! Runs a plan's steps, once their states are locked, checked and backed up.

use super::console::Console;
use super::engine::EngineRuns;
use super::locks::Locks;
use super::record::{Outcome, Record, StepRecord};
use super::stop::Stop;
use super::{operations, undo};
use crate::backend::Bucket;
use crate::base::parallel::map_waiting;
use crate::base::{Error, Interrupt, Notice, Result};
use crate::plan::{Operation, Step, StepId, guards};
use crate::store::{StoreError, StoreErrorKind, WritableStores};
use miette::{WrapErr, bail};

/// What the steps of one change act through.
pub struct Acting<'a> {
    pub stores: &'a WritableStores,
    pub locks: &'a Locks<'a>,
    pub console: &'a dyn Console,
    pub interrupt: &'a Interrupt,
}

/// How one step has ended.
enum Ending {
    /// It has a note if `restore` will not be able to undo it.
    Done {
        note: Option<String>,
    },
    Failed(Error),
    /// It did not start, because a step that it waits for is not done.
    Blocked,
    /// It did not start, because a signal had come.
    Interrupted,
    /// It did not start, because this bucket is down.
    GivenUp(Bucket),
}

/// Some steps that may run at once.
enum Wave<'s> {
    ForEngine(Vec<(StepId, &'s Step)>),
    ForStores(Vec<(StepId, &'s Step)>),
}

impl Acting<'_> {
    /// Runs the steps in order, and puts what came of each into the record. Those that may run at
    /// once do. A failure stops only the steps that wait for it.
    ///
    /// It fails only if the one lock that was to be broken has become another.
    pub fn run(&self, engine: &mut EngineRuns<'_>, record: &mut Record) -> Result<(), Stop> {
        let steps = &record.steps;
        let mut endings: Vec<Option<Ending>> = steps.iter().map(|_| None).collect();
        while let Some(wave) = next_wave(steps, &endings, engine) {
            let attempt = |id: StepId, work: &mut dyn FnMut() -> Result<()>| {
                self.attempt(&steps[id.0], &endings, work)
            };
            let ended = match wave {
                Wave::ForEngine(wave) => engine.apply(&wave, self.locks, attempt),
                Wave::ForStores(wave) => {
                    let _progress = self.console.show_progress("Changing the states");
                    map_waiting(wave, |(id, step)| {
                        (id, attempt(id, &mut || self.perform(step)))
                    })
                }
            };
            for (id, ending) in ended {
                endings[id.0] = Some(ending);
            }
        }
        let endings: Vec<Ending> = endings.into_iter().flatten().collect();

        if let ([only], [Ending::Failed(error)]) = (&record.steps[..], &endings[..])
            && is_another_lock(&only.step, error)
        {
            return Err(guards::locked(&only.step.state.address, None).into());
        }
        write_down(endings, record, self.interrupt);
        Ok(())
    }

    /// Does a step's work, unless something stops it from starting.
    fn attempt(
        &self,
        each: &StepRecord,
        endings: &[Option<Ending>],
        work: impl FnOnce() -> Result<()>,
    ) -> Ending {
        let step = &each.step;
        if self.interrupt.is_raised() {
            return Ending::Interrupted;
        }
        let is_done = |id: &StepId| matches!(endings[id.0], Some(Ending::Done { .. }));
        if !step.after.iter().all(is_done) {
            return Ending::Blocked;
        }
        for involved in step.involved() {
            let bucket = &involved.state.address.bucket;
            if self.stores.is_down(bucket) {
                return Ending::GivenUp(bucket.clone());
            }
        }
        match work() {
            Ok(()) => Ending::Done {
                note: undo::record_rewrite(self.stores, self.locks, each),
            },
            Err(error) => Ending::Failed(error),
        }
    }

    /// Carries out a step that needs no engine.
    fn perform(&self, step: &Step) -> Result<()> {
        let locks = self.locks;
        let address = &step.state.address;
        match &step.operation {
            Operation::Remove { .. } => operations::delete(locks.state(address)?.as_mut(), address),
            Operation::Move(to) => operations::move_state(locks, step, to),
            Operation::Restore { backup } => {
                operations::restore(self.stores, locks, backup, address)
            }
            Operation::BreakLock { id } => self
                .stores
                .break_lock(&step.state, id)
                .wrap_err_with(|| format!("cannot remove the lock on {address}")),
            Operation::Leave => Ok(()),
            Operation::RunEngine(_) | Operation::Transfer(_) => bail!("{address} needs an engine"),
        }
    }
}

/// Returns the first step that has not ended, with those that may run beside it.
fn next_wave<'s>(
    steps: &'s [StepRecord],
    endings: &[Option<Ending>],
    engine: &EngineRuns<'_>,
) -> Option<Wave<'s>> {
    let has_ended = |id: &StepId| endings[id.0].is_some();
    let is_ready = |step: &Step| step.after.iter().all(has_ended);
    let numbered = steps.iter().enumerate();
    let numbered = numbered.map(|(position, each)| (StepId(position), &each.step));
    let pending = numbered.filter(|(id, _)| !has_ended(id));

    let (id, first) = pending.clone().next()?;
    if !needs_engine(first) {
        let neighbours = pending.take_while(|(_, step)| !needs_engine(step) && is_ready(step));
        return Some(Wave::ForStores(neighbours.collect()));
    }
    let must_run_alone = |step: &Step| needs_engine(step) && !engine.can_run_beside_others(step);
    if must_run_alone(first) {
        return Some(Wave::ForEngine(vec![(id, first)]));
    }
    let within_reach = pending.take_while(|(_, step)| !must_run_alone(step));
    let ready = within_reach.filter(|(_, step)| needs_engine(step) && is_ready(step));
    Some(Wave::ForEngine(ready.collect()))
}

/// Whether a step carries out what the engine has prepared for it.
fn needs_engine(step: &Step) -> bool {
    matches!(
        step.operation,
        Operation::RunEngine(_) | Operation::Transfer(_)
    )
}

/// Whether a step failed to break a lock because someone else has taken its place.
fn is_another_lock(step: &Step, error: &Error) -> bool {
    let cause: Option<&StoreError> = error.downcast_ref();
    matches!(step.operation, Operation::BreakLock { .. })
        && cause.is_some_and(|cause| cause.kind == StoreErrorKind::Changed)
}

fn write_down(endings: Vec<Ending>, record: &mut Record, interrupt: &Interrupt) {
    let mut why_stopped = None;
    for (each, ending) in record.steps.iter_mut().zip(endings) {
        each.outcome = match ending {
            Ending::Done { note } => {
                record.notes.extend(note);
                Outcome::Done
            }
            Ending::Failed(error) => {
                // A signal cuts a request short, which then looks like an outage.
                if interrupt.is_raised() {
                    why_stopped = Some("interrupted".into());
                }
                record.errors.push(error.into());
                Outcome::Failed
            }
            Ending::Blocked => Outcome::Skipped,
            Ending::Interrupted => {
                why_stopped = Some("interrupted".into());
                Outcome::Skipped
            }
            Ending::GivenUp(bucket) => {
                why_stopped = Some(format!("gave up, because {bucket} is not answering"));
                Outcome::Skipped
            }
        };
    }
    if let Some(why) = why_stopped {
        let error = Notice::error(why).with_hint("Run the command again to finish.");
        record.errors.push(error);
    }
    if record
        .steps
        .iter()
        .any(|each| each.outcome == Outcome::Done)
    {
        record.undo = Some(undo::how_to_undo(record));
    } else {
        record.notes.extend(undo::after_failure(record));
    }
}
