//! The blocks, as `apply` and the review tell of them.

use super::change::{ChangeReport, ObjectionEntry, StepEntry};
use crate::apply::{Applied, BlockOutcome, BlockRecord, Outcome, Run};
use crate::base::Notice;
use crate::base::text::{count, some_of};
use crate::plan::declared::{Task, Work};
use crate::plan::{Command, Operation, Step, Verification};
use crate::scan::{Origin, Scan};
use std::collections::{BTreeMap, BTreeSet};

/// Where a block is written.
#[derive(Clone)]
pub struct BlockPlace {
    /// From the tree's root.
    pub file: String,
    pub line: usize,
}

impl BlockPlace {
    pub(super) fn of(origin: &Origin) -> Self {
        Self {
            file: origin.file.clone(),
            line: origin.line,
        }
    }

    /// Returns it as an editor takes it, as in `live/.tgorphan.hcl:12`.
    pub fn label(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

/// What one block asks for, and what came of it.
pub struct BlockEntry {
    pub place: BlockPlace,
    /// The other blocks of its chain.
    pub chained: Vec<BlockPlace>,
    pub work: Work,
    pub outcome: BlockOutcome,
    /// The addresses of the states that it takes, or takes from.
    pub addresses: Vec<String>,
    /// What people call those.
    pub names: Vec<String>,
    /// The paths of the live units that get something.
    pub destinations: Vec<String>,
    /// Whether its destination is planned before the move.
    pub verifies: bool,
    /// The guards that it lifts.
    pub allow: Vec<&'static str>,
    /// The objections that would stand without those.
    pub lifted: Vec<ObjectionEntry>,
    /// Its steps, with the objections, errors and notes that say why it is not carried out.
    pub change: ChangeReport,
    /// The instances in each state that moves whole, by its address. Only a preview has them.
    carried: BTreeMap<String, Vec<String>>,
    /// How many states it destroys or forgets whose instances we cannot read.
    illegible_states: usize,
    /// In a review, whether it belongs to the change and not to an earlier one.
    pub is_own: Option<bool>,
    /// In a review, the branches that must drop its units before it does anything.
    pub waits_for: Vec<String>,
}

impl BlockEntry {
    /// Describes a block before or after it has run.
    pub fn of(block: &BlockRecord) -> Self {
        let task = &block.task;
        let mut destinations = task.steps.iter().filter_map(Step::destination);
        let seen = task
            .steps
            .iter()
            .filter(|step| step.destination().is_none());
        let seen = seen.filter_map(|step| step.seen.as_ref());
        let chained = task.origins.iter().filter(|it| **it != task.id.origin);
        Self {
            place: BlockPlace::of(&task.id.origin),
            chained: chained.map(BlockPlace::of).collect(),
            work: task.id.work,
            outcome: block.outcome,
            addresses: task.states.iter().map(|it| it.address.url()).collect(),
            names: task.names.clone(),
            destinations: task.destinations.iter().cloned().collect(),
            verifies: destinations.any(|to| to.verification == Verification::Required),
            allow: task.id.allow.iter().map(|guard| guard.name()).collect(),
            lifted: ObjectionEntry::all_of(&task.lifted),
            change: ChangeReport::of(&block.record),
            carried: BTreeMap::new(),
            illegible_states: seen.filter(|seen| !seen.content.is_legible()).count(),
            is_own: None,
            waits_for: Vec::new(),
        }
    }

    /// Describes tasks that were planned from a scan, and have not run.
    pub(super) fn previews(scan: &Scan, tasks: &[Task]) -> Vec<Self> {
        let steps = || tasks.iter().flat_map(|task| &task.steps);
        let mut leaving = BTreeMap::<_, Vec<&str>>::new();
        for step in steps() {
            if let Operation::Transfer(transfer) = &step.operation {
                let instances = transfer.instances.iter().map(String::as_str);
                leaving.entry(&step.state).or_default().extend(instances);
            }
        }
        let carried_by = |step: &Step| {
            let state = scan.finding(&step.state)?.evidence.stored.state()?;
            let mut instances = state.addresses();
            if let Some(leaving) = leaving.get(&step.state) {
                instances.retain(|instance| !leaving.contains(instance));
            }
            let instances = instances.into_iter().map(String::from).collect();
            Some((step.state.address.url(), instances))
        };
        let preview = |task: &Task| {
            let mut entry = Self::of(&BlockRecord::planned(task, Run::Real));
            if task.id.work == Work::Move {
                entry.carried = task.steps.iter().filter_map(carried_by).collect();
            }
            entry
        };
        tasks.iter().map(preview).collect()
    }

    /// Returns the instances that one of its steps moves, as far as they are known.
    pub fn moved_by<'a>(&'a self, step: &'a StepEntry) -> &'a [String] {
        self.carried.get(&step.address).unwrap_or(&step.moves)
    }

    /// Returns the command that would take one of its steps by hand.
    pub fn command_of(&self, step: &StepEntry) -> Command {
        match self.change.command {
            Command::Move if step.to.is_none() => Command::Prune,
            command => command,
        }
    }

    /// Says what it asks for, as in "move dns to zones".
    pub fn request(&self) -> String {
        // A unit has one name for its states in all environments.
        let mut seen = BTreeSet::new();
        let names = some_of(self.names.iter().filter(|name| seen.insert(*name)), 3);
        let to = some_of(&self.destinations, 3);
        let request = match self.work {
            Work::Move if to.is_empty() => format!("remove the emptied state of {names}"),
            Work::Move => format!("move {names} to {to}"),
            Work::MoveOnly => format!("move some of {names} to {to}"),
            Work::Forget => format!("forget {names}"),
            Work::Destroy => format!("destroy {names}"),
        };
        if self.waits_for.is_empty() {
            return request;
        }
        format!("{request} {}", once_caught_up(&self.waits_for))
    }

    /// Returns where it and the other blocks of its chain are written.
    pub fn labels(&self) -> Vec<String> {
        let places = std::iter::once(&self.place).chain(&self.chained);
        places.map(BlockPlace::label).collect()
    }

    /// Whether something has stopped it, or would.
    pub fn is_stopped(&self) -> bool {
        match self.outcome {
            BlockOutcome::Refused | BlockOutcome::Failed | BlockOutcome::HeldUp => true,
            BlockOutcome::Planned | BlockOutcome::Done | BlockOutcome::Skipped => false,
        }
    }

    /// Whether its steps are to be taken, or have been tried. A block that was stopped before it
    /// began may have steps too, but they only show what it asks for.
    pub fn shows_steps(&self) -> bool {
        let has_begun = self
            .change
            .steps
            .iter()
            .any(|step| step.outcome != Outcome::Planned);
        self.outcome == BlockOutcome::Planned || has_begun
    }

    /// Whether it fails the check. It is `None` outside a review.
    pub fn counts(&self) -> Option<bool> {
        Some(self.is_own? && self.is_stopped())
    }

    /// Returns the word for how far it got, unless nothing is in its way.
    pub fn setback(&self) -> Option<&'static str> {
        match self.outcome {
            BlockOutcome::Planned | BlockOutcome::Done => None,
            BlockOutcome::Refused => Some("refused"),
            BlockOutcome::Failed => Some("failed"),
            BlockOutcome::HeldUp => Some("held up"),
            BlockOutcome::Skipped => Some("skipped"),
        }
    }
}

/// Says when a waiting block acts, as in "once origin/production has caught up".
pub(super) fn once_caught_up(branches: &[String]) -> String {
    let verb = if branches.len() == 1 { "has" } else { "have" };
    format!("once {} {verb} caught up", some_of(branches, 3))
}

/// Says what the planned blocks will do, in words that go on from "will". It is `None` if there are
/// no such blocks.
pub fn effect_of(blocks: &[BlockEntry]) -> Option<String> {
    let planned = || {
        blocks
            .iter()
            .filter(|it| it.outcome == BlockOutcome::Planned)
    };
    let total = |size: &dyn Fn(&StepEntry) -> usize| -> usize {
        planned().flat_map(|it| &it.change.steps).map(size).sum()
    };
    let illegible = |work: Work| -> usize {
        let blocks = planned().filter(|block| block.work == work);
        blocks.map(|block| block.illegible_states).sum()
    };
    let moves_whole = |step: &StepEntry| usize::from(step.to.is_some() && step.moves.is_empty());
    let parts = [
        ("destroy ", total(&|it| it.destroys.len()), "resource", ""),
        (
            "destroy all that is in ",
            illegible(Work::Destroy),
            "encrypted state",
            "",
        ),
        (
            "leave ",
            total(&|it| it.forgets.len()),
            "resource",
            " running untracked",
        ),
        ("forget ", illegible(Work::Forget), "unreadable state", ""),
        ("move ", total(&moves_whole), "state", ""),
        ("move ", total(&|it| it.moves.len()), "resource", ""),
    ];
    let parts = parts.into_iter().filter(|(_, number, ..)| *number > 0);
    let mut phrases: Vec<String> = parts
        .map(|(verb, number, noun, rest)| format!("{verb}{}{rest}", count(number, noun)))
        .collect();
    let Some(last) = phrases.pop() else {
        let states = total(&|_| 1);
        return (states > 0)
            .then(|| format!("remove {} with no resources", count(states, "state")));
    };
    if phrases.is_empty() {
        return Some(last);
    }
    Some(format!("{} and {last}", phrases.join(", ")))
}

/// What an `apply` did, or in a dry run, would do.
pub struct ApplyReport {
    pub is_dry_run: bool,
    pub blocks: Vec<BlockEntry>,
    /// The objections that are against no block.
    pub refused: Vec<ObjectionEntry>,
    pub notes: Vec<String>,
    pub errors: Vec<String>,
}

impl ApplyReport {
    /// Describes a finished `apply`.
    pub fn of(applied: &Applied) -> Self {
        Self {
            is_dry_run: applied.run == Run::Dry,
            blocks: applied.blocks.iter().map(BlockEntry::of).collect(),
            refused: ObjectionEntry::all_of(&applied.refused),
            notes: applied.notes.clone(),
            errors: applied.errors.iter().map(Notice::sentence).collect(),
        }
    }

    /// Whether any step was done, or may have been in part.
    pub fn may_have_changed_anything(&self) -> bool {
        let mut steps = self.blocks.iter().flat_map(|block| &block.change.steps);
        steps.any(|step| matches!(step.outcome, Outcome::Done | Outcome::Failed))
    }

    /// Sums it up in a sentence or two.
    pub fn verdict(&self) -> String {
        let mut tallies: Vec<(&str, usize)> = Vec::new();
        // One block may have several entries, such as one for each environment.
        let mut counted = BTreeSet::new();
        for block in &self.blocks {
            let word = block.setback().unwrap_or(block.outcome.into());
            if !counted.insert((word, block.place.label())) {
                continue;
            }
            match tallies.iter_mut().find(|(other, _)| *other == word) {
                Some((_, number)) => *number += 1,
                None => tallies.push((word, 1)),
            }
        }
        let tallies = tallies
            .iter()
            .map(|(word, number)| format!("{} {word}", count(*number, "block")));
        let tallies = Vec::from_iter(tallies).join(", ");
        match effect_of(&self.blocks) {
            Some(effect) => format!("{tallies}. This was a dry run. A real one would {effect}."),
            None if !self.blocks.is_empty() => format!("{tallies}."),
            None if self.errors.is_empty() && self.refused.is_empty() => "Nothing to apply.".into(),
            None => "Nothing was applied.".into(),
        }
    }
}
