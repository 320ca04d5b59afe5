//! Carries out the blocks, one round at a time.
//!
//! Each round goes through the same [`Sequence`] as a command does. It changes what the guards of
//! the next must see, so the buckets are then scanned again, and what is left is planned afresh.

use super::block_record::{BlockOutcome, BlockRecord};
use super::console::Console;
use super::record::{Record, Run};
use super::sequence::Sequence;
use super::stop::Stop;
use crate::backend::Address;
use crate::base::text::command;
use crate::base::{Notice, Result};
use crate::config::Origin;
use crate::engine::Tools;
use crate::plan::Approval;
use crate::plan::declared::{
    Agenda, Approved, Ended, Hindrance, Progress, Round, Task, Work, on_states_that_are_no_orphans,
    refuse_those_concerned,
};
use crate::plan::guards::{self, Objection, Unconfirmed};
use crate::scan::Scan;
use crate::store::{BackupId, WritableStores};
use std::collections::BTreeMap;

/// Who says yes to an `apply`.
pub enum Consent {
    /// A person, who is shown every round before the first begins.
    Asked,
    /// `--auto-approve`, or a dry run, which needs no yes.
    Automatic,
    /// Whoever reviewed this saved plan.
    Saved(Approved),
}

/// All that carrying out the blocks needs, beyond the first scan.
pub struct Applier<'a> {
    pub stores: &'a WritableStores,
    pub tools: &'a Tools<'a>,
    pub console: &'a dyn Console,
    pub run: Run,
    pub scan_again: &'a dyn Fn() -> Result<Scan>,
}

/// What came of an `apply`.
pub struct Applied {
    pub run: Run,
    /// In the order in which they ended.
    pub blocks: Vec<BlockRecord>,
    /// The objections that are against no block, sorted by guard.
    pub refused: Vec<Objection>,
    pub notes: Vec<String>,
    /// What went wrong, beyond the blocks that could not be planned.
    pub errors: Vec<Notice>,
}

impl Applied {
    /// Whether any block has ended in this way.
    pub fn has_any(&self, outcome: BlockOutcome) -> bool {
        self.blocks.iter().any(|block| block.outcome == outcome)
    }

    /// Whether something went wrong, as opposed to being refused.
    pub fn has_failed(&self) -> bool {
        !self.errors.is_empty() || self.has_any(BlockOutcome::Failed)
    }

    /// Whether a guard has stopped anything.
    pub fn has_refusals(&self) -> bool {
        !self.refused.is_empty()
            || self.has_any(BlockOutcome::Refused)
            || self.has_any(BlockOutcome::HeldUp)
    }

    /// Returns every objection that has stopped something.
    pub fn objections(&self) -> Vec<Objection> {
        let of_blocks = self.blocks.iter().flat_map(|block| &block.record.refused);
        of_blocks.chain(&self.refused).cloned().collect()
    }
}

impl Applier<'_> {
    /// Carries out every block that nothing hinders. No lock is held between two rounds.
    pub fn apply(&self, first_scan: &Scan, consent: Consent) -> Applied {
        let mut session = Session {
            applier: self,
            must_ask: matches!(consent, Consent::Asked),
            approved: match consent {
                Consent::Saved(approved) => Some(approved),
                Consent::Asked | Consent::Automatic => None,
            },
            progress: Progress::default(),
            backup_ids: BTreeMap::new(),
            applied: Applied {
                run: self.run,
                blocks: Vec::new(),
                refused: Vec::new(),
                notes: Vec::new(),
                errors: Vec::new(),
            },
        };
        if let Err(error) = session.run_rounds(first_scan) {
            session.add_error(error.into());
        }
        session.applied.refused.sort();
        session.applied
    }
}

/// What is to be done after one look at the agenda.
enum Next {
    /// Nothing has been written, so the same scan will do.
    PlanAgain,
    ScanAgain,
    Finish,
}

/// One `apply` while it runs.
struct Session<'a> {
    applier: &'a Applier<'a>,
    must_ask: bool,
    /// The saved plan, or what was shown at the prompt.
    approved: Option<Approved>,
    progress: Progress,
    /// One for each block and command.
    backup_ids: BTreeMap<(Origin, &'static str), BackupId>,
    applied: Applied,
}

impl Session<'_> {
    /// Fails on a signal, or if the tree cannot be scanned again.
    fn run_rounds(&mut self, first_scan: &Scan) -> Result<()> {
        let mut agenda = self.plan(first_scan)?;
        if let Some(saved) = &self.approved {
            self.applied.refused = saved.objections_to_lacking(&agenda.tasks);
        }
        self.applied.notes = on_states_that_are_no_orphans(first_scan);
        let on_blocks = first_scan.notes_on_blocks.iter().map(Notice::sentence);
        self.applied.notes.extend(on_blocks);
        let mut later_scan = None;
        loop {
            match self.advance(later_scan.as_ref().unwrap_or(first_scan), agenda) {
                Next::Finish => return Ok(()),
                Next::PlanAgain => self.applier.tools.interrupt.check()?,
                Next::ScanAgain => {
                    self.applier.tools.interrupt.check()?;
                    later_scan = Some((self.applier.scan_again)()?);
                }
            }
            agenda = self.plan(later_scan.as_ref().unwrap_or(first_scan))?;
        }
    }

    fn plan(&mut self, scan: &Scan) -> Result<Agenda> {
        let stores = self.applier.stores.readable();
        let agenda = Agenda::for_apply(scan, stores, self.approved.as_ref(), &self.progress);
        // A signal cuts reading short, which is no finding of a guard.
        self.applier.tools.interrupt.check()?;
        for omission in &agenda.omissions {
            self.add_error(omission.clone());
        }
        Ok(agenda)
    }

    fn add_error(&mut self, error: Notice) {
        if !self.applied.errors.contains(&error) {
            self.applied.errors.push(error);
        }
    }

    fn is_open(&self, task: &Task) -> bool {
        self.progress.of(&task.id).is_none()
    }

    /// Ends the tasks that are hindered, and runs the first round that is still to be run.
    fn advance(&mut self, scan: &Scan, agenda: Agenda) -> Next {
        let Agenda { tasks, rounds, .. } = agenda;
        for task in &tasks {
            let is_yet_to_be_shown =
                self.must_ask && matches!(task.hindrance, Some(Hindrance::Unapproved));
            if self.is_open(task) && !task.is_clear() && !is_yet_to_be_shown {
                self.stop(task);
            }
        }
        let is_to_run = |round: &Round| round.tasks.iter().any(|id| self.progress.of(id).is_none());
        let Some(round) = rounds.into_iter().find(is_to_run) else {
            // A step that has come to light since the prompt needs a yes of its own.
            if tasks.iter().any(|task| self.is_open(task)) && self.approved.take().is_some() {
                return Next::PlanAgain;
            }
            return Next::Finish;
        };
        if self.must_ask && self.approved.is_none() {
            if let Err(cause) = self.ask(&tasks) {
                self.applied.refused.push(guards::unconfirmed(cause));
                return Next::Finish;
            }
            self.approved = Some(Approved::of(&tasks));
        }

        let mut members = tasks.clone();
        members.retain(|task| round.tasks.contains(&task.id));
        let next = if self.applier.run == Run::Dry && needs_earlier_moves(&members, &tasks) {
            self.pass_over_in_dry_run(members)
        } else {
            self.run_round(scan, round, members)
        };
        if !tasks.iter().any(|task| self.is_open(task)) {
            return Next::Finish;
        }
        next
    }

    fn ask(&self, tasks: &[Task]) -> Result<(), Unconfirmed> {
        let console = self.applier.console;
        if !console.can_ask() {
            return Err(Unconfirmed::NoTerminal);
        }
        let is_news = |task: &&Task| !matches!(task.hindrance, Some(Hindrance::StoppedEarlier));
        let planned = |task| BlockRecord::planned(task, Run::Real);
        console.propose_blocks(&Vec::from_iter(tasks.iter().filter(is_news).map(planned)));
        if console.confirm() {
            Ok(())
        } else {
            Err(Unconfirmed::Declined)
        }
    }

    fn run_round(&mut self, scan: &Scan, round: Round, mut tasks: Vec<Task>) -> Next {
        let Applier {
            stores,
            tools,
            console,
            run,
            ..
        } = *self.applier;
        let mut backup_ids = BTreeMap::<Address, BackupId>::new();
        for task in &tasks {
            let id = self.backup_id_of(task);
            backup_ids.extend(
                task.states
                    .iter()
                    .map(|it| (it.address.clone(), id.clone())),
            );
        }
        for warning in &round.plan.warnings {
            console.warn(warning);
        }
        let sequence = Sequence {
            scan,
            stores,
            tools,
            console,
            run,
            approval: Approval::Automatic,
            allowances: &round.allowances,
            backup_ids: &backup_ids,
        };
        match sequence.run(round.plan) {
            Ok(record) => return self.write_down(record, &tasks),
            Err(Stop::Refused(objections)) => refuse_those_concerned(&mut tasks, &objections),
            Err(Stop::Unplanned { state, error }) => {
                tasks.retain(|task| task.has_state(&state));
                fail_each(&mut tasks, &with_way_by_hand(error.into(), &state));
            }
            Err(Stop::Failed(error)) => fail_each(&mut tasks, &error.into()),
        }
        for task in tasks.iter().filter(|task| !task.is_clear()) {
            self.stop(task);
        }
        Next::PlanAgain
    }

    fn backup_id_of(&mut self, task: &Task) -> BackupId {
        let command = task.id.work.command().name();
        let id = self.backup_ids.entry((task.id.origin.clone(), command));
        id.or_insert_with(|| BackupId::new(command)).clone()
    }

    fn write_down(&mut self, mut record: Record, tasks: &[Task]) -> Next {
        for task in tasks {
            let block = BlockRecord::taken_from(&mut record, task, &self.backup_id_of(task));
            let how = match block.outcome {
                BlockOutcome::Done => Ended::Done,
                BlockOutcome::Planned => Ended::Rehearsed,
                _ => Ended::Stopped,
            };
            self.end(block, how);
        }
        self.applied.notes.extend(record.notes);
        self.applied.errors.extend(record.errors);
        match record.run {
            Run::Dry => Next::PlanAgain,
            Run::Real => Next::ScanAgain,
        }
    }

    fn pass_over_in_dry_run(&mut self, tasks: Vec<Task>) -> Next {
        for mut task in tasks {
            let note =
                "No engine has planned this, since `only` blocks must first take their share.";
            task.notes.push(note.into());
            self.end(BlockRecord::planned(&task, Run::Dry), Ended::Rehearsed);
        }
        Next::PlanAgain
    }

    fn stop(&mut self, task: &Task) {
        self.end(BlockRecord::planned(task, self.applier.run), Ended::Stopped);
    }

    /// A dry run may go through a task twice, if a refusal changes the rounds. The last word counts.
    fn end(&mut self, block: BlockRecord, how: Ended) {
        self.progress.end(&block.task, how);
        self.applied
            .blocks
            .retain(|other| other.task.id != block.task.id);
        self.applied.blocks.push(block);
    }
}

fn fail_each(tasks: &mut [Task], error: &Notice) {
    for task in tasks {
        task.hinder(Hindrance::Failed(error.clone()));
    }
}

/// The engine's errors advise flags that `apply` does not take.
fn with_way_by_hand(error: Notice, state: &Address) -> Notice {
    match error.hint.clone().filter(|hint| hint.contains("--from")) {
        Some(hint) => {
            let by_hand = command("destroy", &state.url());
            error.with_hint(format!("{hint} That is a flag of `{by_hand}`."))
        }
        None => error,
    }
}

/// An engine would plan from the whole state, which in a dry run still has what is to leave it.
fn needs_earlier_moves(round: &[Task], all: &[Task]) -> bool {
    let follows_only_block =
        |task: &Task| task.id.work != Work::MoveOnly && all.iter().any(|other| task.follows(other));
    round
        .iter()
        .any(|task| task.id.work != Work::Forget && follows_only_block(task))
}
