//! The steps that someone has said yes to, and the file in which `plan --out` saves them.
//!
//! An approval is no script. Nothing is ever done because it says so: it only takes steps out of a
//! fresh plan.

use super::progress::Progress;
use super::task::{Task, Work};
use crate::backend::{Address, StateRef};
use crate::base::text::{printable, some_of};
use crate::base::{ErrorExt, Result};
use crate::plan::objection::{Guard, Objection};
use crate::plan::steps::{Operation, Step, Treatment, Verification};
use miette::{IntoDiagnostic, WrapErr, bail};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;

/// The version of the file's format. A change to any field needs a new one.
const FORMAT: u64 = 1;
const PLAN_AGAIN: &str = "Run `tgorphan plan --out` again, and review the new plan.";

/// What may be done in one `apply`.
pub struct Approved {
    steps: Vec<ApprovedStep>,
}

/// The change to one state. It holds names and a digest, and nothing else from inside the state.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ApprovedStep {
    action: Work,
    state: String,
    /// The SHA-256 of the state.
    sha256: Option<String>,
    to: Option<String>,
    only: Vec<String>,
    verify: bool,
    allow: Vec<String>,
    moves: Vec<String>,
    destroys: Vec<String>,
    /// The instances that leave the state, and keep running.
    forgets: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    tgorphan_plan: u64,
    steps: Vec<ApprovedStep>,
    /// Shows an edit or damage. It is no signature: anyone can compute it.
    checksum: String,
}

impl Approved {
    /// Approves the steps of those tasks that nothing hinders.
    pub fn of(tasks: &[Task]) -> Self {
        let mut steps = Vec::new();
        for task in tasks.iter().filter(|task| task.is_clear()) {
            steps.extend(task.steps.iter().map(|step| ApprovedStep::of(task, step)));
        }
        Self { steps }
    }

    /// Returns the text of the file.
    pub fn to_json(&self) -> String {
        let file = File {
            tgorphan_plan: FORMAT,
            checksum: checksum(&self.steps),
            steps: self.steps.clone(),
        };
        serde_json::to_string_pretty(&file).expect("every key is text") + "\n"
    }

    /// Reads the file. It fails unless that is whole, unedited, and in the format of this release.
    /// Its layout and line endings do not matter.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let json: serde_json::Value = match serde_json::from_slice(bytes) {
            Ok(json) => json,
            Err(error) if error.is_eof() => bail!(help = PLAN_AGAIN, "it is cut short"),
            Err(error) => bail!(help = PLAN_AGAIN, "it is not JSON: {error}"),
        };
        match json.get("tgorphan_plan") {
            None => bail!(
                help = PLAN_AGAIN,
                "it is not a file that `tgorphan plan --out` wrote"
            ),
            Some(format) if *format != FORMAT => bail!(
                help = "Apply it with the release that wrote it, or plan again with this one.",
                "it is in format {format}, and this release knows only format {FORMAT}"
            ),
            Some(_) => {}
        }
        let file: File = serde_json::from_value(json)
            .into_diagnostic()
            .wrap_err("it has been edited")
            .map_err(|error| error.with_hint(PLAN_AGAIN))?;
        if file.checksum != checksum(&file.steps) {
            bail!(
                help = PLAN_AGAIN,
                "it has been edited: its checksum does not fit its steps"
            );
        }
        Ok(Self { steps: file.steps })
    }

    /// Whether it has a step that does this work on a state.
    pub(super) fn covers(&self, state: &StateRef, work: Work, only: &[String]) -> bool {
        self.steps_for(state, work, only).next().is_some()
    }

    fn steps_for(
        &self,
        state: &StateRef,
        work: Work,
        only: &[String],
    ) -> impl Iterator<Item = &ApprovedStep> {
        let url = state.address.url();
        let steps = self.steps.iter();
        steps.filter(move |step| step.action == work && step.state == url && step.only == only)
    }

    /// Objects to each step of a task that is not as it was approved.
    pub(super) fn objections_to(&self, task: &Task, progress: &Progress) -> Vec<Objection> {
        let objection_to = |step: &Step| {
            let mut fresh = ApprovedStep::of(task, step);
            if progress.has_written(&step.state.address) {
                fresh.sha256 = None;
            }
            let approved = self.steps_for(&step.state, task.id.work, &task.only);
            let differences = approved.map(|approved| approved.difference(&fresh));
            // One approved step with no difference is enough, and `None` is the least.
            let difference = differences.min()??;
            let reason = format!(
                "The step for {} is not as approved: {difference}.",
                step.state
            );
            Some(changed(reason).about(&step.state.address))
        };
        task.steps.iter().filter_map(objection_to).collect()
    }

    /// Objects to each approved step that a fresh plan lacks. One whose task is hindered is left
    /// out, since that task says why.
    pub fn objections_to_lacking(&self, tasks: &[Task]) -> Vec<Objection> {
        let is_accounted_for = |approved: &ApprovedStep, task: &Task| {
            let is_its_state = |state: &StateRef| state.address.url() == approved.state;
            let has_it = if task.is_clear() {
                task.steps.iter().any(|step| is_its_state(&step.state))
            } else {
                task.states.iter().any(is_its_state)
            };
            has_it && task.id.work == approved.action && task.only == approved.only
        };
        let mut objections = Vec::new();
        for approved in &self.steps {
            if !tasks.iter().any(|task| is_accounted_for(approved, task)) {
                let mut objection = changed(format!(
                    "The saved plan would {} {}, which no block asks for now. It may be done \
                     already.",
                    approved.action.command().name(),
                    printable(&approved.state)
                ));
                objection.state = Address::parse(&approved.state);
                objections.push(objection);
            }
        }
        objections
    }
}

fn changed(reason: String) -> Objection {
    Guard::Changed.objects(reason, "Plan again, and review the new plan.")
}

fn checksum(steps: &[ApprovedStep]) -> String {
    let text = serde_json::to_vec(steps).expect("every key is text");
    hex::encode(Sha256::digest(text))
}

impl ApprovedStep {
    /// Says how a fresh step differs, if it does. One with no digest may be of any version.
    fn difference(&self, fresh: &Self) -> Option<String> {
        if self.sha256 != fresh.sha256 && fresh.sha256.is_some() {
            return Some("the state has been written since".into());
        }
        if self.to != fresh.to {
            let to = printable(fresh.to.as_deref().unwrap_or("no other state"));
            return Some(format!("it would now go to {to}"));
        }
        if self.verify != fresh.verify {
            return Some("the block's `verify` has changed".into());
        }
        let lists = [
            ("destroy", &self.destroys, &fresh.destroys),
            ("leave running", &self.forgets, &fresh.forgets),
            ("move", &self.moves, &fresh.moves),
            ("allow", &self.allow, &fresh.allow),
        ];
        let (verb, before, now) = lists.into_iter().find(|(_, before, now)| before != now)?;
        let added: Vec<&String> = now.iter().filter(|it| !before.contains(it)).collect();
        if added.is_empty() {
            let dropped = before.iter().filter(|it| !now.contains(it));
            return Some(format!("it would no longer {verb} {}", some_of(dropped, 5)));
        }
        Some(format!("it would now {verb} {} too", some_of(added, 5)))
    }

    fn of(task: &Task, step: &Step) -> Self {
        let destination = step.destination();
        let allow: BTreeSet<&str> = task.id.allow.iter().map(|guard| guard.name()).collect();
        let mut approved = Self {
            action: task.id.work,
            state: step.state.address.url(),
            sha256: step.seen.as_ref().map(|seen| hex::encode(seen.sha256)),
            to: destination.map(|to| to.state.address.url()),
            only: task.only.clone(),
            verify: destination.is_some_and(|to| to.verification == Verification::Required),
            allow: allow.into_iter().map(String::from).collect(),
            moves: Vec::new(),
            destroys: Vec::new(),
            forgets: Vec::new(),
        };
        match &step.operation {
            Operation::Remove { forgets } => approved.forgets.clone_from(forgets),
            Operation::Transfer(transfer) => approved.moves.clone_from(&transfer.instances),
            Operation::RunEngine(run) => {
                approved.destroys = run
                    .addresses(Treatment::Destroy)
                    .map(String::from)
                    .collect();
                approved.forgets = run.addresses(Treatment::Forget).map(String::from).collect();
            }
            Operation::Move(_)
            | Operation::Restore { .. }
            | Operation::Leave
            | Operation::BreakLock { .. } => {}
        }
        approved
    }
}
