//! Changes that need an engine: `destroy`, and `forget --only`.

mod gate;
mod guards;
mod inheritance;
mod neighbours;
mod planning;
mod selection;
mod treatments;

use super::target::{Target, fetch};
use super::{Change, Command, Guard, Objection, Step};
use crate::backend::Address;
use crate::base::text::some_of;
use crate::base::{Error, ErrorExt, Result};
use crate::engine::{Checkout, Tools};
use crate::scan::Scan;
use crate::select::Choice;
use crate::store::{BackupId, Locks, Object, Stores};
use crate::terragrunt::UnitConfig;
use crate::tfstate::{Content, Detail, Instance, Selector};
use planning::{Planner, Prepared};
use treatments::Treatment;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Config,
    State,
}

#[derive(Default)]
pub struct DestroyRequest {
    pub keep: Vec<Selector>,
    pub only: Vec<Selector>,
    pub from: Option<Source>,
    /// `only` is forgotten, and nothing is destroyed.
    pub forget: bool,
    pub auto_approve: bool,
    pub allowed: Vec<Guard>,
}

/// One state, and what is to become of each of its instances.
struct Job<'a> {
    target: Target<'a>,
    treatments: Vec<Treatment>,
    /// The state is to end up empty, and go.
    whole: bool,
    source: Source,
    unit_config: Option<UnitConfig>,
    notes: Vec<String>,
    /// The jobs that depend on this one.
    waits_for: Vec<usize>,
}

impl Job<'_> {
    fn instances(&self, treatment: Treatment) -> impl Iterator<Item = &Instance> {
        self.target
            .state
            .instances
            .iter()
            .zip(&self.treatments)
            .filter(move |(_, own)| **own == treatment)
            .map(|(instance, _)| instance)
    }

    fn addresses(&self, treatment: Treatment) -> Vec<String> {
        let mut addresses: Vec<String> = self
            .instances(treatment)
            .map(|instance| instance.address.clone())
            .collect();
        addresses.dedup();
        addresses
    }

    /// Whether the checkout may be initialised, which creates whatever state it resolves to.
    fn is_at(&self, checkout: &Checkout) -> bool {
        match checkout.location.address() {
            Some(own) => own.in_workspace(self.target.address.workspace()) == self.target.address,
            // Terragrunt itself has given this live unit's address.
            None => self.target.live.is_some(),
        }
    }

    fn needs_engine(&self) -> bool {
        !self.target.state.content.is_vacant()
    }
}

pub struct Destroy<'a> {
    scan: &'a Scan,
    request: &'a DestroyRequest,
    /// Dependents first.
    jobs: Vec<Job<'a>>,
    objections: Vec<Objection>,
    notes: Vec<String>,
    /// Dropped before the planner, whose worktrees they lie in.
    prepared: Vec<Option<Prepared<'a>>>,
    planner: Planner<'a>,
}

impl<'a> Destroy<'a> {
    /// With no choices, every orphan that is safe to take.
    pub fn new(
        scan: &'a Scan,
        buckets: &'a Stores,
        tools: &'a Tools<'a>,
        request: &'a DestroyRequest,
        choices: Option<Vec<Choice<'a>>>,
    ) -> Result<Self> {
        let (choices, mut notes) = choices.map_or_else(
            || selection::orphans(scan),
            |choices| Ok((choices, Vec::new())),
        )?;
        let targets = Target::read_all(scan, buckets, &choices, Detail::Full)?;
        // Taking an empty orphan along with others is only a prune.
        let doubted = targets
            .iter()
            .filter(|target| !(target.in_bulk && target.state.content == Content::Empty));
        let mut objections: Vec<Objection> =
            doubted.flat_map(|target| target.doubts(scan)).collect();
        let jobs = selection::jobs(scan, request, targets, &mut notes)?;
        if !request.forget {
            objections.extend(
                jobs.iter()
                    .flat_map(|job| guards::objections(scan, request, job)),
            );
            objections.extend(neighbours::objections(scan, buckets, &jobs));
        }
        Ok(Self {
            scan,
            request,
            jobs,
            objections,
            notes,
            prepared: Vec::new(),
            planner: Planner::new(scan, buckets, tools, request),
        })
    }

    /// Looks at the state after the engine has run, whether or not it succeeded.
    fn settle(&self, job: &Job<'_>, locks: &Locks<'_>, applied: Result<()>) -> Result<()> {
        let Some(now) = fetch(locks.buckets(), &job.target.address, Detail::Identifiers)? else {
            return applied;
        };
        let is_orphan = job.target.live.is_none();
        if applied.is_ok() && now.state.content == Content::Empty && (job.whole || is_orphan) {
            return locks.delete(&now.object, &self.scan.listings.markers);
        }
        // Unmarked, the engine's write would look like someone else's use of the orphan.
        if is_orphan
            && job
                .target
                .object
                .as_ref()
                .is_some_and(|before| before.generation != now.object.generation)
        {
            let marked = locks.put(&now.object, &now.object.address, Some(&now.object), None);
            marked
                .inspect_err(|failure| tracing::warn!("{failure}"))
                .ok();
        }
        let meant = [
            job.addresses(Treatment::Destroy),
            job.addresses(Treatment::Forget),
        ]
        .concat();
        let left: Vec<&str> = now
            .state
            .addresses()
            .into_iter()
            .filter(|address| job.whole || meant.iter().any(|meant| meant == address))
            .collect();
        let cause = match applied {
            Ok(()) if left.is_empty() && !job.whole && now.state.content.is_legible() => {
                return Ok(());
            }
            Ok(()) => "the engine finished, but not everything is gone".into(),
            Err(error) if error.hint().is_some() => {
                return Err(error.wrap_err(job.target.name()));
            }
            Err(failure) => failure.message(),
        };
        let left = if left.is_empty() {
            "No resource is left".into()
        } else {
            format!("Left: {}", some_of(left, 10))
        };
        Err(
            Error::msg(format!("{}: {cause}", job.target.name())).with_hint(format!(
                "{left}. The state is kept. Run the command again to finish."
            )),
        )
    }
}

impl Change for Destroy<'_> {
    fn command(&self) -> Command {
        if self.request.forget {
            Command::Forget
        } else {
            Command::Destroy
        }
    }

    fn objections(&self) -> Vec<Objection> {
        self.objections.clone()
    }

    fn involved(&self) -> Vec<(&Address, Option<&Object>)> {
        self.jobs.iter().map(|job| job.target.involved()).collect()
    }

    fn steps(&self) -> Vec<Step> {
        let step = |job: &Job<'_>| Step {
            destroys: job.addresses(Treatment::Destroy),
            forgets: job.addresses(Treatment::Forget),
            removes_state: job.whole,
            notes: job.notes.clone(),
            ..job.target.step()
        };
        self.jobs.iter().map(step).collect()
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }

    fn plan(&mut self) -> Result<Vec<Objection>> {
        let mut objections = Vec::new();
        for job in &mut self.jobs {
            let before = objections.len();
            let prepared = job
                .needs_engine()
                .then(|| self.planner.prepare(job, &mut objections))
                .transpose()?
                .flatten();
            self.prepared.push(prepared);
            let allowed = objections[before..]
                .iter()
                .filter(|objection| self.request.allowed.contains(&objection.guard));
            job.notes
                .extend(allowed.map(|objection| objection.why.clone()));
        }
        Ok(objections)
    }

    fn at_stake(&self, step: usize) -> Option<&Object> {
        self.jobs[step].target.at_stake()
    }

    fn waits_for(&self, step: usize, failed: usize) -> bool {
        self.jobs[step].waits_for.contains(&failed)
    }

    fn act(&mut self, step: usize, locks: &Locks<'_>) -> Result<()> {
        let job = &self.jobs[step];
        if !job.needs_engine() {
            return job
                .target
                .object
                .iter()
                .try_for_each(|object| locks.delete(object, &self.scan.listings.markers));
        }
        // The engine writes with no precondition, and earlier steps may have taken hours.
        if let Some(why) = locks.interference(&job.target.address, job.target.object.as_ref())? {
            return Err(Error::msg(why).with_hint("Its plan was not applied."));
        }
        let prepared = self.prepared[step]
            .take()
            .ok_or_else(|| Error::msg(format!("{} has no plan", job.target.name())))?;
        let applied = self.planner.apply(job, prepared);
        self.settle(job, locks, applied)
    }

    fn tidy(&mut self, locks: &mut Locks<'_>) -> Result<()> {
        self.prepared.clear();
        self.planner.remove_strays(locks)
    }

    fn undo(&self, backup: Option<&BackupId>) -> String {
        let Some(BackupId(id)) = backup else {
            return "There is nothing to undo: the states were empty.".into();
        };
        let has_destroyed = self
            .jobs
            .iter()
            .any(|job| job.treatments.contains(&Treatment::Destroy));
        let gone =
            has_destroyed.then(|| "Only a new apply brings back what was destroyed. ".to_string());
        let state = if self.jobs.iter().all(|job| job.whole) {
            format!("`tgorphan restore {id}` puts the old state back.")
        } else {
            format!(
                "To track the others again, import them, or download the backup {id} and run `terragrunt state push -force` on it."
            )
        };
        gone.unwrap_or_default() + &state
    }
}
