//! Makes each job's plan, from its configuration or from its state, and puts it through the gate.

use super::treatments::Treatment;
use super::{DestroyRequest, Job, Source, gate};
use crate::backend::{Address, DEFAULT_WORKSPACE, Scheme};
use crate::base::text::{printable, some_of};
use crate::base::{Error, ErrorExt, Result};
use crate::change::target::fetch;
use crate::change::{Guard, Objection};
use crate::engine::{
    Checkout, GeneratedRoot, PlanError, Request, SavedPlan, Terragrunt, Tools, Worktrees,
};
use crate::hcl::clean_slash_path;
use crate::scan::Scan;
use crate::store::{Locks, Stores};
use crate::tfstate::{Content, Detail, ProviderRef};
use std::collections::BTreeSet;
use std::path::Path;

const FROM_STATE: &str =
    "Nothing was changed. --from state destroys it without running its configuration.";
const FROM_ENVIRONMENT: &str =
    "Nothing was changed. A provider with no settings of its own takes them from the environment.";

pub struct Prepared<'a> {
    saved: SavedPlan<'a>,
    root: Option<GeneratedRoot<'a>>,
}

type Planned<'a> = Result<Option<Prepared<'a>>, PlanError>;

pub struct Planner<'a> {
    scan: &'a Scan,
    buckets: &'a Stores,
    pub(super) tools: &'a Tools<'a>,
    request: &'a DestroyRequest,
    terragrunt: Option<Terragrunt<'a>>,
    worktrees: Worktrees,
    /// States that were not there before, and that `init` may create.
    possible_strays: BTreeSet<Address>,
}

impl<'a> Planner<'a> {
    pub fn new(
        scan: &'a Scan,
        buckets: &'a Stores,
        tools: &'a Tools<'a>,
        request: &'a DestroyRequest,
    ) -> Self {
        Self {
            scan,
            buckets,
            tools,
            request,
            terragrunt: None,
            worktrees: Worktrees::default(),
            possible_strays: BTreeSet::new(),
        }
    }

    /// `None` where a guard stands in the way of planning at all.
    pub(super) fn prepare(
        &mut self,
        job: &Job<'_>,
        objections: &mut Vec<Objection>,
    ) -> Result<Option<Prepared<'a>>> {
        let (target, name) = (&job.target, job.target.name());
        let engine = self.tools.engine(
            job.unit_config
                .as_ref()
                .and_then(|unit_config| unit_config.engine.as_deref()),
        )?;
        (self.tools.echo)(&format!(
            "Planning {name} from its {}.",
            if job.source == Source::Config {
                "configuration"
            } else {
                "state"
            }
        ));
        let (planned, way_on) = match job.source {
            Source::Config => (self.plan_from_config(job, &engine, objections), FROM_STATE),
            Source::State => (
                self.plan_from_state(job, &engine, objections),
                FROM_ENVIRONMENT,
            ),
        };
        match planned {
            Ok(prepared) => {
                if let Some(Prepared { saved, .. }) = &prepared {
                    objections.extend(gate::check(
                        &saved.plan,
                        &target.address,
                        &target.state,
                        &job.treatments,
                    ));
                }
                Ok(prepared)
            }
            Err(PlanError::Protected) if !self.request.allowed.contains(&Guard::PreventDestroy) => {
                objections.push(Guard::PreventDestroy.objects(
                    format!("The configuration of {name} has prevent_destroy."),
                    "Pass --keep for what must stay.",
                ));
                Ok(None)
            }
            Err(PlanError::Protected) => Err(Error::msg(format!(
                "the engine obeys prevent_destroy in the module of {name}"
            ))
            .with_hint(FROM_STATE)),
            Err(PlanError::Failed(error)) => {
                let (message, help) = (error.message(), error.hint());
                self.tools.interrupt.check()?;
                Err(Error::msg(format!("cannot plan {name}: {message}"))
                    .with_hint(help.unwrap_or(way_on.into())))
            }
        }
    }

    /// A folder in which Terragrunt can run the unit as it was meant to.
    pub(super) fn check_out(&mut self, job: &Job<'_>) -> Result<(Terragrunt<'a>, Checkout)> {
        let target = &job.target;
        let terragrunt = self
            .terragrunt
            .take()
            .map_or_else(|| Terragrunt::find(self.tools), Ok)?;
        self.terragrunt = Some(terragrunt.clone());
        let unit = target
            .unit()
            .ok_or_else(|| Error::msg("no configuration is known"))?;
        let checkout = self.worktrees.check_out(
            &self.scan.tree,
            &terragrunt,
            unit,
            target.former.map(|former| former.last_commit.as_str()),
        )?;
        if let Some(file) = checkout.missing_file().filter(|_| target.former.is_some()) {
            let failure = Error::msg(format!(
                "its configuration reads {file}, which is not in that commit; git may be ignoring it"
            ));
            return Err(failure.with_hint(format!(
                "{FROM_STATE} Or bring the unit back, and destroy it as a live one."
            )));
        }
        self.check_dependencies(&checkout, target.address.workspace())?;
        let default = target.address.in_workspace(DEFAULT_WORKSPACE);
        if !self.scan.listings.objects.contains_key(&default) {
            self.possible_strays.insert(default);
        }
        Ok((terragrunt, checkout))
    }

    /// Also notes the dependencies whose states reading them would bring back.
    fn check_dependencies(&mut self, checkout: &Checkout, workspace: &str) -> Result<()> {
        for dependency in &checkout.dependencies {
            let Some(address) = dependency
                .address()
                .filter(|address| address.bucket.scheme == Scheme::Gs)
            else {
                continue;
            };
            let address = address.in_workspace(workspace);
            let Ok(there) = fetch(self.buckets, &address, Detail::Identifiers) else {
                continue;
            };
            // Terragrunt would stop at this, or carry on with mock outputs and so with the wrong settings.
            if there
                .as_ref()
                .is_none_or(|there| there.state.content.is_vacant())
                && checkout.unit_config.outputs_from.contains(&dependency.path)
            {
                let how = if workspace == DEFAULT_WORKSPACE {
                    "is already gone".into()
                } else {
                    format!("has no state in the workspace {workspace}")
                };
                return Err(Error::msg(format!(
                    "it reads the outputs of its dependency {}, which {how}",
                    printable(&dependency.path)
                )));
            }
            if there.is_none() {
                self.possible_strays.insert(address);
            }
        }
        Ok(())
    }

    fn plan_from_config(
        &mut self,
        job: &Job<'_>,
        engine: &Path,
        objections: &mut Vec<Objection>,
    ) -> Planned<'a> {
        let (terragrunt, checkout) = self.check_out(job)?;
        if !job.is_at(&checkout) {
            let resolved = checkout
                .location
                .address()
                .map_or("no address".into(), ToString::to_string);
            let why = format!(
                "In a fresh checkout, {} resolves to {resolved}, not to {}.",
                job.target.name(),
                job.target.address
            );
            objections.push(Guard::PlanMismatch.objects(
                why,
                "It may read a file that git ignores. Pass --from state.",
            ));
            return Ok(None);
        }
        let unprotected = checkout.unit_config.prevent_destroy
            && self.request.allowed.contains(&Guard::PreventDestroy);
        Ok(Some(Prepared {
            saved: terragrunt.plan_destroy(
                &checkout,
                job.target.address.workspace(),
                engine,
                unprotected,
            )?,
            root: None,
        }))
    }

    fn plan_from_state(
        &mut self,
        job: &Job<'_>,
        engine: &Path,
        objections: &mut Vec<Objection>,
    ) -> Planned<'a> {
        let target = &job.target;
        let Some(object) = target.object.as_ref().filter(|_| {
            clean_slash_path(&format!("./{}", target.address.object)) == target.address.object
        }) else {
            objections.push(Guard::PlanMismatch.objects(
                format!("No backend setting leads an engine to {}.", target.address),
                "Move it to a unit first, or forget it.",
            ));
            return Ok(None);
        };
        let before = objections.len();
        let inheritance = self.inherit(job, engine, objections)?;
        let destroyers: BTreeSet<ProviderRef> = job
            .instances(Treatment::Destroy)
            .filter_map(|instance| ProviderRef::parse(&instance.provider))
            .collect();
        let lost = inheritance
            .lifted
            .losses
            .iter()
            .filter(|(provider, _)| destroyers.contains(provider))
            .map(|(_, loss)| loss);
        let lost: BTreeSet<&String> = lost
            .chain(
                inheritance
                    .incomplete
                    .iter()
                    .filter(|_| !destroyers.is_empty()),
            )
            .collect();
        if !lost.is_empty() {
            let why = format!(
                "A generated root for {} would lack some of its configuration: {}.",
                target.name(),
                some_of(lost, 3)
            );
            objections.push(Guard::LostConfig.objects(
                why,
                "Destroy the whole unit --from config, or give the provider its settings through the environment.",
            ));
        }
        if objections[before..]
            .iter()
            .any(|objection| !self.request.allowed.contains(&objection.guard))
        {
            return Ok(None);
        }
        let backend = self
            .buckets
            .backend_arguments(object)
            .map_err(|error| error.explain(format_args!("reach {}", target.address), "access"))?;
        let request = Request {
            engine,
            workspace: target.address.workspace(),
            backend: crate::backend::gcs::block_for(&target.address, backend),
            lifted: &inheritance.lifted,
            variables: inheritance.variables,
            lock_file: job
                .unit_config
                .as_ref()
                .and_then(|unit_config| unit_config.lock_file.as_deref()),
            captured: inheritance.captured.as_ref(),
            forget: job.instances(Treatment::Forget).collect(),
            destroy_only: (!job.whole).then(|| job.instances(Treatment::Destroy).collect()),
        };
        let root = GeneratedRoot::new(self.tools, &request)?;
        Ok(Some(Prepared {
            saved: root.plan()?,
            root: Some(root),
        }))
    }

    pub(super) fn apply(&self, job: &Job<'_>, prepared: Prepared<'_>) -> Result<()> {
        (self.tools.echo)(&format!("Applying the plan for {}.", job.target.name()));
        prepared.saved.apply()?;
        let (Some(root), true) = (prepared.root, job.whole) else {
            return Ok(());
        };
        let Some(now) = fetch(self.buckets, &job.target.address, Detail::Identifiers)?
            .filter(|now| now.state.content == Content::Outputs)
        else {
            return Ok(());
        };
        match root.plan_dropping_data() {
            Ok(saved)
                if gate::check(&saved.plan, &job.target.address, &now.state, &[]).is_empty() =>
            {
                saved.apply()
            }
            Err(PlanError::Failed(failure)) => Err(failure),
            _ => Err(Error::msg(
                "the plan to drop the last data sources failed the gate",
            )),
        }
    }

    /// Removes the empty states that `init` has created on the way.
    pub fn remove_strays(&mut self, locks: &mut Locks<'_>) -> Result<()> {
        for address in std::mem::take(&mut self.possible_strays) {
            // Whoever holds its lock has a use for it.
            if self
                .buckets
                .stat(&address)
                .is_ok_and(|there| there.is_some())
                && locks.take(&[&address]).is_empty()
                && let Some(stray) = fetch(self.buckets, &address, Detail::Identifiers)?
                && stray.state.content == Content::Empty
            {
                locks.delete(&stray.object, &BTreeSet::new())?;
            }
        }
        Ok(())
    }
}
