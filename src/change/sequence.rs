//! The one sequence that every change goes through: guard, lock, check, plan, ask, back up, act, release.

use super::{Command, Guard, Objection, Outcome, Record, Step, Stop};
use crate::backend::Address;
use crate::base::Notice;
use crate::base::parallel::map_waiting;
use crate::base::text::unlock_command;
use crate::base::{ErrorExt, Interrupt, Result};
use crate::scan::Scan;
use crate::store::{BackupId, LockError, Locks, Object, WritableStores};

/// The person at the terminal, if there is one.
pub trait Console {
    fn can_ask(&self) -> bool;

    fn propose(&self, record: &Record);

    fn confirm(&self) -> bool;

    /// From here on, a signal raises the interrupt instead of ending the process.
    fn catch_signals(&self) -> Result<()>;
}

/// One command's part in the sequence.
pub trait Change {
    fn command(&self) -> Command;

    /// The guards that stand before anything is locked.
    fn objections(&self) -> Vec<Objection>;

    /// Every state involved, with the object that was judged there, if there was one.
    fn involved(&self) -> Vec<(&Address, Option<&Object>)>;

    /// In the order of acting.
    fn steps(&self) -> Vec<Step>;

    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// Work that needs the locks but changes nothing. It may find further guards standing.
    fn plan(&mut self) -> Result<Vec<Objection>> {
        Ok(Vec::new())
    }

    /// The state that a step would lose, unless it is empty.
    fn at_stake(&self, step: usize) -> Option<&Object>;

    /// Whether a step must not start after another has failed.
    fn waits_for(&self, _step: usize, _failed: usize) -> bool {
        false
    }

    fn act(&mut self, step: usize, locks: &Locks<'_>) -> Result<()>;

    /// Runs whatever happened, while the locks are still held.
    fn tidy(&mut self, _locks: &mut Locks<'_>) -> Result<()> {
        Ok(())
    }

    fn undo(&self, backup: Option<&BackupId>) -> String;
}

pub struct Sequence<'a> {
    pub scan: &'a Scan,
    pub buckets: &'a WritableStores,
    pub console: &'a dyn Console,
    pub interrupt: &'a Interrupt,
    pub dry_run: bool,
    pub auto_approve: bool,
    pub allowed: &'a [Guard],
}

impl Sequence<'_> {
    pub fn run(&self, mut change: impl Change) -> Result<Record, Stop> {
        let mut record = Record {
            notes: change.notes(),
            ..Record::new(change.command(), self.dry_run, change.steps())
        };
        let mut objections = change.objections();
        let held = change
            .involved()
            .into_iter()
            .filter_map(|(state, _)| Some((state, self.scan.listings.objects.get(&state.lock())?)));
        objections.extend(held.map(|(state, lock)| {
            Objection::locked(state, Some(&self.buckets.readable().read_lock(lock)))
        }));
        objections.extend(self.unattended().filter(|_| !record.steps.is_empty()));
        self.refuse(objections)?;
        if record.steps.is_empty() {
            return Ok(record);
        }

        self.console.catch_signals()?;
        let mut locks = Locks::new(self.buckets, change.command().name());
        let ran = self.run_locked(&mut change, &mut locks, &mut record);
        record
            .failures
            .extend(change.tidy(&mut locks).err().map(Notice::from));
        for (state, id, error) in locks.release() {
            let unlock = unlock_command(&state.url(), &id.to_string());
            let failure = error.explain(
                format_args!("release the lock on {state}"),
                "storage.objects.delete",
            );
            record
                .failures
                .push(failure.with_hint(format!("Run `{unlock}`.")).into());
        }
        match ran {
            Err(stop) if record.failures.is_empty() => return Err(stop),
            // Something was left behind, so this is no longer a plain refusal.
            Err(Stop::Failed(failure)) => record.failures.insert(0, failure.into()),
            Err(Stop::Refused(objections)) => {
                record.failures.extend(
                    objections
                        .iter()
                        .map(|each| Notice::error(format!("{}: {}", each.guard.name(), each.why))),
                );
            }
            Ok(()) => {}
        }
        Ok(record)
    }

    fn run_locked(
        &self,
        change: &mut impl Change,
        locks: &mut Locks<'_>,
        record: &mut Record,
    ) -> Result<(), Stop> {
        let mut held = Vec::new();
        for error in locks.take(
            &change
                .involved()
                .into_iter()
                .map(|(state, _)| state)
                .collect::<Vec<_>>(),
        ) {
            match error {
                LockError::Held(state, lock) => {
                    held.push(Objection::locked(&state, lock.as_deref()))
                }
                LockError::Failed(failure) => return Err(failure.into()),
            }
        }
        self.refuse(held)?;
        self.check_unchanged(change, locks)?;

        self.refuse(change.plan()?)?;
        record.steps = change.steps();
        if self.dry_run {
            return Ok(());
        }
        self.console.propose(record);
        self.ask()?;
        // Planning and asking take as long as they take, and a lock can be forced.
        self.check_unchanged(change, locks)?;

        let id = BackupId::new(change.command().name());
        for (index, step) in record.steps.iter_mut().enumerate() {
            self.interrupt.check()?;
            let folder = self.scan.tree.settings.backups.as_ref();
            step.backup = change
                .at_stake(index)
                .map(|state| locks.back_up(state, &id, folder))
                .transpose()?;
        }
        record.backup = record
            .steps
            .iter()
            .any(|step| step.backup.is_some())
            .then_some(id);
        self.act(change, locks, record);
        Ok(())
    }

    fn act(&self, change: &mut impl Change, locks: &Locks<'_>, record: &mut Record) {
        let mut unfinished = Vec::new();
        for (index, step) in record.steps.iter_mut().enumerate() {
            let must_wait = self.interrupt.count() > 0
                || unfinished
                    .iter()
                    .any(|&other| change.waits_for(index, other));
            step.outcome = match (!must_wait).then(|| change.act(index, locks)) {
                None => Outcome::Skipped,
                Some(Ok(())) => Outcome::Done,
                Some(Err(failure)) => {
                    record.failures.push(failure.into());
                    Outcome::Failed
                }
            };
            unfinished.extend((step.outcome != Outcome::Done).then_some(index));
        }
        if record.failures.is_empty() && !unfinished.is_empty() {
            record
                .failures
                .push(Notice::error("interrupted").with_hint("Run the command again to finish."));
        }
        record.undo =
            (unfinished.len() < record.steps.len()).then(|| change.undo(record.backup.as_ref()));
    }

    fn check_unchanged(&self, change: &impl Change, locks: &Locks<'_>) -> Result<(), Stop> {
        let verdicts = map_waiting(&change.involved(), |(state, judged)| {
            locks.interference(state, *judged)
        });
        let way = "Someone is using it. Look at `tgorphan plan`, then try again.";
        self.refuse(
            verdicts
                .into_iter()
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
                .map(|why| Guard::Changed.objects(why, way))
                .collect(),
        )
    }

    pub(super) fn unattended(&self) -> Option<Objection> {
        let needs_answer = !self.dry_run && !self.auto_approve && !self.console.can_ask();
        needs_answer.then(|| {
            Guard::Unconfirmed.objects(
                "There is no terminal to ask on.",
                "See the change with --dry-run, then pass --auto-approve.",
            )
        })
    }

    pub(super) fn ask(&self) -> Result<(), Stop> {
        if self.auto_approve || self.console.confirm() {
            return Ok(());
        }
        Err(Guard::Unconfirmed
            .objects(
                "The answer was not yes.",
                "Run the command again, and type yes.",
            )
            .into())
    }

    pub(super) fn refuse(&self, mut objections: Vec<Objection>) -> Result<(), Stop> {
        objections.retain(|objection| !self.allowed.contains(&objection.guard));
        objections.sort();
        objections.dedup();
        if objections.is_empty() {
            Ok(())
        } else {
            Err(Stop::Refused(objections))
        }
    }
}
