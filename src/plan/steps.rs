//! A plan is a value. It borrows nothing, holds no secret, and can be compared with another.

use super::guards::survey::Survey;
use super::objection::{Guard, Objection};
use crate::backend::{Address, StateRef};
use crate::base::Notice;
use crate::scan::FormerId;
use crate::store::{Fetched, LockId, Object};
use crate::tfstate::Content;
use std::collections::BTreeMap;
use strum::IntoStaticStr;

/// The command that a plan is for. It names the locks and the backup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Command {
    Destroy,
    Forget,
    Move,
    Prune,
    Restore,
    Unlock,
}

impl Command {
    /// Returns the command as it is typed.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the guards that can stand for the command, and that `--allow` can lift.
    pub fn allowable_guards(self) -> Vec<Guard> {
        let on_ownership = [
            Guard::Unresolved,
            Guard::NoHistory,
            Guard::InUse,
            Guard::Unmerged,
        ];
        match self {
            Self::Destroy => {
                let is_for_others =
                    |guard: &Guard| matches!(guard, Guard::WouldDestroy | Guard::Unmoved);
                Guard::allowable()
                    .filter(|guard| !is_for_others(guard))
                    .collect()
            }
            Self::Forget => [&on_ownership[..], &[Guard::Renamed, Guard::Dependents]].concat(),
            Self::Move => [&on_ownership[..], &[Guard::Renamed, Guard::WouldDestroy]].concat(),
            Self::Prune | Self::Restore | Self::Unlock => Vec::new(),
        }
    }
}

/// All that one command will do.
#[derive(Clone, PartialEq)]
pub struct Plan {
    pub command: Command,
    /// In the order of acting. Unless a guard objects, no two steps touch one state.
    pub steps: Vec<Step>,
    /// What the guards say against it, whether or not `--allow` lifts them.
    pub objections: Vec<Objection>,
    /// What they said against the targets that `--skip-refused` has passed by, sorted by guard.
    pub refused: Vec<Objection>,
    /// What is left alone, and why.
    pub notes: Vec<String>,
    /// What makes it risky, though no guard objects.
    pub warnings: Vec<Notice>,
    /// What should have been part of it, but could not be read. With any, the command fails even
    /// if every step succeeds.
    pub omissions: Vec<Notice>,
    /// What the guards have seen of the other states, if they looked at any.
    pub survey: Option<Survey>,
}

impl Plan {
    /// Starts a plan that does nothing.
    pub(super) fn new(command: Command) -> Self {
        Self {
            command,
            steps: Vec::new(),
            objections: Vec::new(),
            refused: Vec::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
            omissions: Vec::new(),
            survey: None,
        }
    }
}

/// A step's position in its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepId(pub usize);

/// The change to one state.
#[derive(Clone, PartialEq)]
pub struct Step {
    pub state: StateRef,
    pub unit: Option<StepUnit>,
    /// What people call it, if it is an expired preview. Its unit's path would not tell which.
    pub preview: Option<String>,
    /// The version that was judged, or `None` if there was no state.
    pub seen: Option<Seen>,
    pub operation: Operation,
    /// The earlier steps that must succeed before this one starts.
    pub after: Vec<StepId>,
    /// What a person should know before saying yes.
    pub notes: Vec<String>,
}

/// The unit whose state a step changes.
#[derive(Clone, PartialEq)]
pub struct StepUnit {
    pub path: String,
    /// `None` for a live unit.
    pub former: Option<FormerId>,
}

/// A state as it was when it was judged.
#[derive(Clone, PartialEq)]
pub struct Seen {
    pub object: Object,
    pub sha256: [u8; 32],
    pub content: Content,
}

impl Seen {
    /// Keeps what a plan needs of a state that was read.
    pub(super) fn of(fetched: &Fetched) -> Self {
        Self {
            object: fetched.object.clone(),
            sha256: fetched.state.digest,
            content: fetched.state.content,
        }
    }
}

/// What a step does to its state.
#[derive(Clone, PartialEq)]
pub enum Operation {
    /// Deletes the state, and so stops tracking the instances in `forgets`.
    Remove { forgets: Vec<String> },
    /// Copies the state to a live unit, unless an exact copy is there, and then deletes it.
    Move(Box<Destination>),
    /// Has the engine move some instances into a live unit's state.
    Transfer(Box<Transfer>),
    /// Copies this backup over the state.
    Restore { backup: Object },
    /// Does nothing, because the state is already as it was asked to be.
    Leave,
    /// Has the engine destroy or forget instances.
    RunEngine(EngineRun),
    /// Removes someone's lock. It is the one operation that cannot take the lock first.
    BreakLock { id: LockId },
}

/// Where a move puts a state.
#[derive(Clone, PartialEq)]
pub struct Destination {
    pub state: StateRef,
    /// The path of the live unit that owns it.
    pub unit: String,
    /// What was there when it was judged.
    pub seen: Option<Seen>,
    pub verification: Verification,
}

/// Whether a move first plans its destination against the state that this would get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verification {
    Skipped,
    Required,
}

/// The move of some instances from one state to another, where they keep their addresses.
#[derive(Clone, PartialEq)]
pub struct Transfer {
    pub to: Destination,
    /// The addresses of the instances that leave the source, sorted.
    pub instances: Vec<String>,
    /// Those of them that the destination tracks already, as after a move that stopped halfway.
    pub arrived: Vec<String>,
    /// Those of them that the source's own plan must not create again. A block may not take what
    /// its source still declares, and for these the files alone do not tell.
    pub perhaps_declared: Vec<String>,
    /// The data sources that leave with their module. The destination reads them afresh.
    pub data_sources: Vec<String>,
    /// The addresses of the instances that stay in the source, sorted.
    pub left: Vec<String>,
    /// Whether the source is an orphan that is left with no resource, and so is removed.
    pub empties_orphan: bool,
    /// What will be written. It is empty until the engine has made the new states.
    pub digests: NewDigests,
}

/// The SHA-256 of each state that a [`Transfer`] writes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct NewDigests {
    /// It is `None` if the source is removed.
    pub source: Option<[u8; 32]>,
    /// It is `None` if the destination has every instance already.
    pub destination: Option<[u8; 32]>,
}

impl Transfer {
    /// Returns the addresses of the instances that the destination does not track yet, sorted.
    pub fn arriving(&self) -> impl Iterator<Item = &str> {
        let is_new = |address: &&String| self.arrived.binary_search(address).is_err();
        self.instances.iter().filter(is_new).map(String::as_str)
    }
}

impl Destination {
    /// Whether it has a state with anything in it.
    pub fn holds_something(&self) -> bool {
        let seen = self.seen.as_ref();
        seen.is_some_and(|seen| !seen.content.is_vacant())
    }

    /// Whether an earlier run has already put this state there.
    pub fn holds_copy_of(&self, source: Option<&Seen>) -> bool {
        match (&self.seen, source) {
            (Some(there), Some(source)) => there.sha256 == source.sha256,
            _ => false,
        }
    }
}

/// What the engine is asked to do to one state.
#[derive(Clone, PartialEq)]
pub struct EngineRun {
    pub from: PlanSource,
    /// What becomes of each instance in the state, by its address.
    pub treatments: BTreeMap<String, Treatment>,
    pub extent: Extent,
    pub protection: Protection,
    /// What the command line asked for. The treatments are decided again from this if the engine
    /// shows more than the plan could see, such as the content of an encrypted state.
    pub asked: Asked,
}

/// What was given to `--keep`, `--only` and `--from`.
#[derive(Clone, Default, PartialEq)]
pub struct Asked {
    pub keep: Vec<String>,
    pub only: Vec<String>,
    pub from: Option<PlanSource>,
}

impl EngineRun {
    /// Returns the addresses of the instances that get one treatment, sorted.
    pub fn addresses(&self, wanted: Treatment) -> impl Iterator<Item = &str> {
        self.treatments
            .iter()
            .filter(move |(_, treatment)| **treatment == wanted)
            .map(|(address, _)| address.as_str())
    }

    /// Whether any instance gets this treatment.
    pub fn has_any(&self, wanted: Treatment) -> bool {
        self.addresses(wanted).next().is_some()
    }
}

/// What the engine's plan is made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PlanSource {
    /// The unit's configuration, run by Terragrunt.
    Config,
    /// A generated root with no resources.
    State,
}

/// What becomes of one instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Destroy,
    /// It leaves the state, and keeps running.
    Forget,
    Untouched,
}

/// How much of a state an engine run is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The state is to end up empty, and is then removed.
    WholeState,
    /// Only what `--only` names, and what goes with that.
    SomeInstances,
}

/// What an engine run does about `prevent_destroy`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protection {
    Obeyed,
    /// The `prevent-destroy` guard is lifted, so the run must get past the setting.
    Bypassed,
}

/// A state that a step must lock, with the version that it must still be.
pub struct Involved<'a> {
    pub state: &'a StateRef,
    pub seen: Option<&'a Object>,
    /// The path of the live unit that must be able to read what the step writes there.
    pub written_for: Option<&'a str>,
}

impl Step {
    /// Makes a step that waits for no other, and has no unit or notes.
    pub(super) fn new(state: &StateRef, seen: Option<Seen>, operation: Operation) -> Self {
        Self {
            state: state.clone(),
            unit: None,
            preview: None,
            seen,
            operation,
            after: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Returns the states that must be locked while the step runs.
    pub fn involved(&self) -> Vec<Involved<'_>> {
        let own = Involved {
            state: &self.state,
            seen: self.seen.as_ref().map(|seen| &seen.object),
            written_for: None,
        };
        if matches!(self.operation, Operation::BreakLock { .. }) {
            return Vec::new();
        }
        let destination = self.destination().map(|to| Involved {
            state: &to.state,
            seen: to.seen.as_ref().map(|seen| &seen.object),
            written_for: Some(&to.unit),
        });
        [own].into_iter().chain(destination).collect()
    }

    /// Returns where the step moves its state, or some of it.
    pub fn destination(&self) -> Option<&Destination> {
        match &self.operation {
            Operation::Move(to) => Some(to),
            Operation::Transfer(transfer) => Some(&transfer.to),
            Operation::Remove { .. }
            | Operation::Restore { .. }
            | Operation::Leave
            | Operation::RunEngine(_)
            | Operation::BreakLock { .. } => None,
        }
    }

    /// Whether the step would lose something, so that its state must be backed up first.
    pub fn needs_backup(&self) -> bool {
        let holds_something = self
            .seen
            .as_ref()
            .is_some_and(|seen| !seen.content.is_vacant());
        holds_something && self.operation != Operation::Leave
    }

    /// Whether the state is gone from its address afterwards.
    pub fn removes_state(&self) -> bool {
        match &self.operation {
            Operation::Remove { .. } | Operation::Move(_) => true,
            Operation::Transfer(transfer) => transfer.empties_orphan,
            Operation::RunEngine(run) => run.extent == Extent::WholeState,
            Operation::Restore { .. } | Operation::Leave | Operation::BreakLock { .. } => false,
        }
    }

    /// Returns what the engine is asked to destroy or forget, if the step is for that.
    pub fn engine_run(&self) -> Option<&EngineRun> {
        match &self.operation {
            Operation::RunEngine(run) => Some(run),
            _ => None,
        }
    }
}

/// Turns each objection to a state that some step involves, such as a move's destination, into one
/// against that step's own state.
pub fn aim_at_targets<'a>(
    mut objections: Vec<Objection>,
    steps: impl Iterator<Item = &'a Step>,
) -> Vec<Objection> {
    let mut targets = BTreeMap::<&Address, &Address>::new();
    for step in steps {
        for involved in step.involved() {
            targets.insert(&involved.state.address, &step.state.address);
        }
    }
    for state in objections.iter_mut().filter_map(|each| each.state.as_mut()) {
        if let Some(&target) = targets.get(state) {
            state.clone_from(target);
        }
    }
    objections
}
