//! Makes each job's plan, from its configuration or from its state, and puts it through the gate.

use super::fates::Fate;
use super::{DestroyRequest, Job, Source, gate, guards};
use crate::audit::Audit;
use crate::base::text::{printable, some_of};
use crate::base::{Failure, Result};
use crate::change::target::fetch;
use crate::change::{Guard, Objection};
use crate::engine::{
    Captured, Checkout, GeneratedRoot, Lifted, PlanError, Request, SavedPlan, Terragrunt, Tools, Worktrees,
};
use crate::hcl::{Cause, clean_slash_path};
use crate::state::{Address, Content, Detail, Location, ProviderRef, Scheme};
use crate::store::{Buckets, Locks};
use crate::tree::{ModuleTree, relative_name};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const FROM_STATE: &str = "Nothing was changed. --from state destroys it without running its configuration.";

pub struct Prepared<'a> {
    saved: SavedPlan<'a>,
    root: Option<GeneratedRoot<'a>>,
}

pub struct Planner<'a> {
    audit: &'a Audit,
    buckets: &'a Buckets,
    tools: &'a Tools<'a>,
    request: &'a DestroyRequest,
    terragrunt: Option<Terragrunt<'a>>,
    worktrees: Worktrees,
    /// States that were not there before, and that `init` may create.
    possible_strays: BTreeSet<Address>,
}

/// What a generated root gets from the unit's configuration.
#[derive(Default)]
struct Inheritance {
    lifted: Lifted,
    variables: BTreeMap<String, String>,
    captured: Option<Captured>,
    /// Why the configuration could not be read in full.
    incomplete: Option<String>,
}

impl<'a> Planner<'a> {
    pub fn new(audit: &'a Audit, buckets: &'a Buckets, tools: &'a Tools<'a>, request: &'a DestroyRequest) -> Self {
        Self {
            audit,
            buckets,
            tools,
            request,
            terragrunt: None,
            worktrees: Worktrees::default(),
            possible_strays: BTreeSet::new(),
        }
    }

    /// `None` where a guard stands in the way of planning at all.
    pub(super) fn prepare(&mut self, job: &Job<'_>, objections: &mut Vec<Objection>) -> Result<Option<Prepared<'a>>> {
        let (target, name) = (&job.target, job.target.name());
        (self.tools.echo)(&format!(
            "Planning {name} from its {}.",
            if job.source == Source::Config { "configuration" } else { "state" }
        ));
        let planned = match job.source {
            Source::Config => self.plan_from_config(job, objections),
            Source::State => self.plan_from_state(job, objections),
        };
        match planned {
            Ok(prepared) => {
                objections.extend(prepared.iter().flat_map(|prepared| {
                    gate::check(&prepared.saved.plan, &target.address, &target.state, &job.fates)
                }));
                Ok(prepared)
            }
            Err(PlanError::Protected) if !self.request.allowed.contains(&Guard::PreventDestroy) => {
                objections.push(Guard::PreventDestroy.objects(
                    format!("The configuration of {name} has prevent_destroy."),
                    "Pass --keep for what must stay.",
                ));
                Ok(None)
            }
            Err(PlanError::Protected) => {
                Err(Failure::new(format!("the engine obeys prevent_destroy in the module of {name}")).help(FROM_STATE))
            }
            Err(PlanError::Failed(failure)) => {
                self.tools.interrupt.check()?;
                let usual = if job.source == Source::Config {
                    FROM_STATE
                } else {
                    "Nothing was changed. A provider with no settings of its own takes them from the environment."
                };
                let help = failure.help.unwrap_or(usual.into());
                Err(Failure::new(format!("cannot plan {name}: {}", failure.message)).help(help))
            }
        }
    }

    fn engine(&self, job: &Job<'_>) -> Result<std::path::PathBuf> {
        self.tools.engine(job.blueprint.as_ref().and_then(|blueprint| blueprint.engine.as_deref()))
    }

    fn check_out(&mut self, job: &Job<'_>) -> Result<(Terragrunt<'a>, Checkout)> {
        let target = &job.target;
        let terragrunt = self.terragrunt.take().map_or_else(|| Terragrunt::find(self.tools), Ok)?;
        self.terragrunt = Some(terragrunt.clone());
        let unit = target.unit().ok_or_else(|| Failure::new("no configuration is known"))?;
        let checkout = self.worktrees.check_out(
            &self.audit.tree,
            &terragrunt,
            unit,
            target.former.map(|former| former.last_commit.as_str()),
        )?;

        let unread =
            if let Location::Unresolved(problem, _) = &checkout.location { Some(&problem.cause) } else { None };
        let unread = unread.and_then(|cause| if let Cause::MissingFile(file) = cause { Some(file) } else { None });
        if let Some(file) = unread.or(checkout.blueprint.missing_file.as_ref()).filter(|_| target.former.is_some()) {
            let file = if file.is_absolute() {
                relative_name(&checkout.root, file)
            } else {
                relative_name(Path::new(""), file)
            };
            let failure = Failure::new(format!(
                "its configuration reads {file}, which is not in that commit; git may be ignoring it"
            ));
            return Err(failure.help(format!("{FROM_STATE} Or bring the unit back, and destroy it as a live one.")));
        }
        for dependency in &checkout.dependencies {
            let Some(address) = dependency.address().filter(|address| address.bucket.scheme == Scheme::Gs) else {
                continue;
            };
            let address = address.in_workspace(target.address.workspace());
            let Ok(there) = fetch(self.buckets, &address, Detail::Identifiers) else { continue };
            // Terragrunt would stop at this, or carry on with mock outputs and so with the wrong settings.
            if there.as_ref().is_none_or(|there| there.state.content.is_vacant())
                && checkout.blueprint.outputs_from.contains(&dependency.path)
            {
                return Err(Failure::new(format!(
                    "it reads the outputs of its dependency {}, which is already gone",
                    printable(&dependency.path)
                )));
            }
            self.possible_strays.extend(there.is_none().then_some(address));
        }
        let own = checkout.location.address().map(|own| own.in_workspace(crate::state::DEFAULT_WORKSPACE));
        self.possible_strays
            .extend(own.filter(|own| own.home() == target.address.home() && !self.audit.objects.contains_key(own)));
        Ok((terragrunt, checkout))
    }

    /// Whether the checkout may be initialised, which creates whatever state it resolves to.
    fn is_at_target(job: &Job<'_>, checkout: &Checkout) -> bool {
        match checkout.location.address() {
            Some(own) => own.in_workspace(job.target.address.workspace()) == job.target.address,
            // Terragrunt itself has given this live unit's address.
            None => job.target.live.is_some(),
        }
    }

    fn plan_from_config(
        &mut self,
        job: &Job<'_>,
        objections: &mut Vec<Objection>,
    ) -> std::result::Result<Option<Prepared<'a>>, PlanError> {
        self.engine(job)?;
        let (terragrunt, checkout) = self.check_out(job)?;
        if !Self::is_at_target(job, &checkout) {
            let resolved = checkout.location.address().map_or("no address".into(), ToString::to_string);
            let why = format!(
                "In a fresh checkout, {} resolves to {resolved}, not to {}.",
                job.target.name(),
                job.target.address
            );
            objections
                .push(Guard::PlanMismatch.objects(why, "It may read a file that git ignores. Pass --from state."));
            return Ok(None);
        }
        let unprotected = checkout.blueprint.prevent_destroy && self.request.allowed.contains(&Guard::PreventDestroy);
        Ok(Some(Prepared {
            saved: terragrunt.plan_destroy(&checkout.folder, job.target.address.workspace(), unprotected)?,
            root: None,
        }))
    }

    fn plan_from_state(
        &mut self,
        job: &Job<'_>,
        objections: &mut Vec<Objection>,
    ) -> std::result::Result<Option<Prepared<'a>>, PlanError> {
        let (target, engine) = (&job.target, self.engine(job)?);
        let Some(object) = target
            .object
            .as_ref()
            .filter(|_| clean_slash_path(&format!("./{}", target.address.object)) == target.address.object)
        else {
            objections.push(Guard::PlanMismatch.objects(
                format!("No backend setting leads an engine to {}.", target.address),
                "Move it to a unit first, or forget it.",
            ));
            return Ok(None);
        };
        let before = objections.len();
        let inheritance = self.inherit(job, &engine, objections)?;
        let destroyers: BTreeSet<ProviderRef> =
            job.instances(Fate::Destroy).filter_map(|instance| ProviderRef::parse(&instance.provider)).collect();
        let lost = inheritance
            .lifted
            .losses
            .iter()
            .filter(|(provider, _)| destroyers.contains(provider))
            .map(|(_, loss)| loss);
        let lost: BTreeSet<&String> =
            lost.chain(inheritance.incomplete.iter().filter(|_| !destroyers.is_empty())).collect();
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
        if objections[before..].iter().any(|objection| !self.request.allowed.contains(&objection.guard)) {
            return Ok(None);
        }
        let backend = self
            .buckets
            .backend_arguments(object)
            .map_err(|error| error.explain(format_args!("reach {}", target.address), "access"))?;
        let request = Request {
            engine: &engine,
            address: &target.address,
            backend,
            lifted: &inheritance.lifted,
            variables: inheritance.variables,
            lock_file: job.blueprint.as_ref().and_then(|blueprint| blueprint.lock_file.as_deref()),
            captured: inheritance.captured.as_ref(),
            forget: job.instances(Fate::Forget).collect(),
            destroy_only: (!job.whole).then(|| job.instances(Fate::Destroy).collect()),
        };
        let root = GeneratedRoot::new(self.tools, &request)?;
        Ok(Some(Prepared { saved: root.plan()?, root: Some(root) }))
    }

    /// Reads the configuration natively where that is enough, and through Terragrunt where it is not.
    fn inherit(&mut self, job: &Job<'_>, engine: &Path, objections: &mut Vec<Objection>) -> Result<Inheritance> {
        let (target, state) = (&job.target, &job.target.state);
        let named = state
            .instances
            .iter()
            .map(|instance| &*instance.provider)
            .chain(state.data_providers.iter().map(String::as_str));
        let parse = |text: &str| {
            ProviderRef::parse(text)
                .ok_or_else(|| Failure::new(format!("the state names a provider as {text:?}, which is not understood")))
        };
        let providers = named.collect::<BTreeSet<_>>().into_iter().map(parse).collect::<Result<BTreeSet<_>>>()?;
        let bare = Inheritance {
            lifted: Lifted::new(&ModuleTree::default(), &BTreeMap::new(), &providers),
            ..Inheritance::default()
        };
        let Some(blueprint) = &job.blueprint else {
            return Ok(Inheritance {
                incomplete: target.unit().map(|_| "it is not a Terragrunt unit that can be read".into()),
                ..bare
            });
        };

        let unknown = blueprint
            .environment
            .iter()
            .filter_map(|(name, value)| Some((name.strip_prefix("TF_VAR_")?.into(), value.clone().err()?)));
        let lifted = Lifted::new(&blueprint.module, &unknown.collect(), &providers);
        let unread = blueprint.module.first_missing().or(blueprint.needs_terragrunt.as_deref());
        if target.unit().and_then(|unit| unit.address()).is_none_or(|own| own.home() != target.address.home()) {
            let why = "with these variables it describes another environment".to_string();
            return Ok(Inheritance { incomplete: (lifted.has_settings || unread.is_some()).then_some(why), ..bare });
        }
        let variables = blueprint
            .environment
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), value.clone().ok()?)))
            .collect();
        let native = Inheritance { lifted, variables, ..bare };
        if unread.is_none() && !native.lifted.wants_terragrunt {
            return Ok(native);
        }
        let captured =
            self.check_out(job).and_then(|(terragrunt, checkout)| match Self::is_at_target(job, &checkout) {
                true => terragrunt.capture(&checkout.folder, target.address.workspace(), engine),
                false => Err(Failure::new("in a fresh checkout it resolves to another address")),
            });
        self.tools.interrupt.check()?;
        match captured {
            Ok(captured) => {
                let module = captured.module();
                objections.extend(guards::module_objections(job, &module));
                let (lifted, incomplete) =
                    (Lifted::new(&module, &BTreeMap::new(), &providers), module.first_missing().map(String::from));
                Ok(Inheritance { lifted, variables: BTreeMap::new(), captured: Some(captured), incomplete })
            }
            Err(failure) => {
                tracing::info!(cause = ?failure.message, "Terragrunt could not prepare the unit");
                let cause = failure.message.lines().next().unwrap_or_default();
                Ok(Inheritance {
                    incomplete: unread.map(|why| format!("{why}, and Terragrunt could not prepare it ({cause})")),
                    ..native
                })
            }
        }
    }

    pub(super) fn apply(&self, job: &Job<'_>, prepared: Prepared<'_>) -> Result<()> {
        (self.tools.echo)(&format!("Applying the plan for {}.", job.target.name()));
        prepared.saved.apply()?;
        let (Some(root), true) = (prepared.root, job.whole) else { return Ok(()) };
        let Some(now) = fetch(self.buckets, &job.target.address, Detail::Identifiers)?
            .filter(|now| now.state.content == Content::Outputs)
        else {
            return Ok(());
        };
        match root.plan_dropping_data() {
            Ok(saved) if gate::check(&saved.plan, &job.target.address, &now.state, &[]).is_empty() => saved.apply(),
            Err(PlanError::Failed(failure)) => Err(failure),
            _ => Err(Failure::new("the plan to drop the last data sources failed the gate")),
        }
    }

    /// Removes the empty states that `init` has created on the way.
    pub fn remove_strays(&mut self, locks: &mut Locks<'_>) -> Result<()> {
        for address in std::mem::take(&mut self.possible_strays) {
            // Whoever holds its lock has a use for it.
            if self.buckets.stat(&address).is_ok_and(|there| there.is_some()) && locks.take(&[&address]).is_empty() {
                let stray = fetch(self.buckets, &address, Detail::Identifiers)?
                    .filter(|stray| stray.state.content == Content::Empty);
                stray.iter().try_for_each(|stray| locks.delete(&stray.object, &BTreeSet::new()))?;
            }
        }
        Ok(())
    }
}
