//! From the selected states to the steps that have an engine change them.

use super::kept::kept_by_settings;
use super::notes::notes_on;
use super::treatments::{self, Decision};
use super::{order, orphans};
use crate::base::Result;
use crate::base::text::{command, printable, some_of};
use crate::plan::destruction::Destruction;
use crate::plan::guards::{self, Guard, Intent, Loss, Mismatch, Objection, Protector, Takes};
use crate::plan::request::{Approval, DestroyRequest, Targets};
use crate::plan::steps::{
    Asked, Command, EngineRun, Extent, Operation, Plan, PlanSource, Protection, Step, Treatment,
};
use crate::plan::target::Target;
use crate::scan::Scan;
use crate::select::{Names, Naming, Prefer, Selected, Selection, select};
use crate::store::Stores;
use crate::terragrunt::{Role, Unit};
use crate::tfstate::{Content, Detail, Selector};
use miette::bail;

/// The version of the state format that Terraform 0.11 wrote.
const OLD_STATE_FORMAT: u64 = 3;

/// Plans a destroy, and runs the guards on it. That reads every other state of the tree.
pub fn plan(names: &Names<'_>, stores: &Stores, request: &DestroyRequest) -> Result<Plan> {
    let scan = names.scan;
    let mut plan = Plan::new(Command::Destroy);
    let selected = match &request.targets {
        Targets::Selected(selection) => select(names, selection, Prefer::Neither)?,
        Targets::Orphans => {
            plan.omissions = scan.missed();
            orphans::select(names, &request.allowances, &mut plan.notes)
        }
    };
    let given = [&request.keep[..], &request.only[..]].concat();
    let targets = read_targets(scan, stores, selected, &given, &mut plan)?;
    let only = literal_where_spelled(&request.only, &targets);
    let extent = if only.is_empty() {
        Extent::WholeState
    } else {
        Extent::SomeInstances
    };
    let protection = if request.allowances.lifts(Guard::PreventDestroy) {
        Protection::Bypassed
    } else {
        Protection::Obeyed
    };

    let mut destructions = Vec::new();
    for target in targets {
        let kept = kept_by_settings(scan, &target)?;
        let keep: Vec<&Selector> = request.keep.iter().chain(&kept).collect();
        let decision = treatments::for_destroy(&target.contents.instances, &only, &keep);
        let mut destruction = from_state(scan, target, &decision, extent);
        destruction.run.protection = protection;
        destruction.run.from = choose_source(&destruction, request.from)?;
        if let Some(step) = step_for(&destruction, decision.notes) {
            plan.steps.push(step);
            plan.objections
                .extend(objections_to(names, &destruction, request.approval));
            destructions.push(destruction);
        }
    }
    plan.objections
        .extend(guards::on_neighbours(scan, stores, &destructions));
    put_in_order(scan, &destructions, &mut plan.steps);
    Ok(plan)
}

/// Plans to forget some instances. Nothing is destroyed, so only the guards on ownership run.
pub fn plan_forget_only(
    names: &Names<'_>,
    stores: &Stores,
    selection: &Selection,
    only: &[Selector],
) -> Result<Plan> {
    let scan = names.scan;
    let mut plan = Plan::new(Command::Forget);
    let selected = select(names, selection, Prefer::GlobsTakeAll)?;
    let targets = read_targets(scan, stores, selected, only, &mut plan)?;
    let only = literal_where_spelled(only, &targets);

    let mut destructions = Vec::new();
    for target in targets {
        let decision = treatments::for_forget(&target.contents.instances, &only);
        let destruction = from_state(scan, target, &decision, Extent::SomeInstances);
        if let Some(step) = step_for(&destruction, decision.notes) {
            plan.steps.push(step);
            destructions.push(destruction);
        }
    }
    put_in_order(scan, &destructions, &mut plan.steps);
    Ok(plan)
}

/// Reads the selected states in full, runs the guards on their ownership, and returns those that
/// exist. It fails if an engine cannot read one, or if a selector matches nothing in any.
fn read_targets<'a>(
    scan: &'a Scan,
    stores: &Stores,
    selected: Vec<Selected<'a>>,
    selectors: &[Selector],
    plan: &mut Plan,
) -> Result<Vec<Target<'a>>> {
    let targets = Target::read_all(scan, stores, selected, Detail::Full)?;
    for target in &targets {
        // Taking an empty orphan along with others is only a prune.
        let is_only_pruned =
            target.selected.naming == Naming::InBulk && target.contents.content == Content::Empty;
        if !is_only_pruned {
            guards::on_ownership(plan, target, Takes::LiveUnitsToo);
        }
    }
    // That a target is no orphan matters more than whatever else is wrong.
    if plan
        .objections
        .iter()
        .any(|objection| objection.guard == Guard::NotOrphan)
    {
        return Ok(Vec::new());
    }
    for target in &targets {
        check_engine_can_read(scan, target)?;
    }
    for selector in selectors {
        check_matches_something(selector, &targets)?;
    }

    let mut existing = Vec::new();
    for target in targets {
        if target.object.is_some() || scan.listing.lock_on(&target.state().address).is_some() {
            existing.push(target);
        } else {
            plan.notes.push(format!("{} has no state.", target.name()));
        }
    }
    Ok(existing)
}

fn check_engine_can_read(scan: &Scan, target: &Target<'_>) -> Result<()> {
    let cause = match target.contents.content {
        Content::Encrypted => "is encrypted by OpenTofu, so no plan for it can be checked",
        Content::Unreadable => "is not a state that can be read",
        Content::Resources | Content::Outputs if target.contents.version == OLD_STATE_FORMAT => {
            "is in the format of Terraform 0.11, which today's engines cannot plan from"
        }
        Content::Resources | Content::Outputs | Content::Empty | Content::Absent => return Ok(()),
    };
    let forget = command("forget", &target.state().address.url());
    let hint = match target.command_to_bring_back(scan) {
        Some(bring_back) => format!(
            "Bring the unit back with `{bring_back}`, run `terragrunt destroy` in it, delete it \
             again, and run `{forget}`."
        ),
        None if target.is_live() => "Run `terragrunt destroy` in the unit instead.".into(),
        None => format!("Destroy its resources by other means, then run `{forget}`."),
    };
    bail!(help = hint, "the state of {} {cause}", target.name())
}

fn tracked_by<'t>(targets: &'t [Target<'_>]) -> impl Iterator<Item = &'t str> {
    targets
        .iter()
        .flat_map(|target| target.contents.addresses())
}

fn check_matches_something(selector: &Selector, targets: &[Target<'_>]) -> Result<()> {
    if tracked_by(targets).any(|address| selector.selects(address)) {
        return Ok(());
    }
    let mut tracked = some_of(tracked_by(targets), 12);
    if tracked.is_empty() {
        tracked = "nothing".into();
    }
    bail!(
        help = format!("The state tracks: {tracked}."),
        "`{}` matches no resource",
        printable(&selector.text)
    )
}

/// A selector with a star means just one instance, if some instance's key is spelled with it.
fn literal_where_spelled(selectors: &[Selector], targets: &[Target<'_>]) -> Vec<Selector> {
    let narrowed = |selector: &Selector| selector.literal_if_among(tracked_by(targets));
    selectors.iter().map(narrowed).collect()
}

/// Starts a destruction that plans from a generated root, which can carry out any decision.
fn from_state<'a>(
    scan: &Scan,
    target: Target<'a>,
    decision: &Decision,
    extent: Extent,
) -> Destruction<'a> {
    Destruction {
        config: Destruction::config_of(scan, &target),
        run: EngineRun {
            from: PlanSource::State,
            treatments: decision.treatments.clone(),
            extent,
            protection: Protection::Obeyed,
            asked: Asked::default(),
        },
        target,
    }
}

/// Plans from the configuration wherever that can do the job, unless `--from` says otherwise.
fn choose_source(destruction: &Destruction<'_>, asked: Option<PlanSource>) -> Result<PlanSource> {
    let Some(obstacle) = why_not_from_config(destruction) else {
        return Ok(asked.unwrap_or(PlanSource::Config));
    };
    if asked == Some(PlanSource::Config) && destruction.needs_engine() {
        bail!(
            help = "Leave --from out.",
            "{} cannot be destroyed --from config: {obstacle}",
            destruction.target.name()
        );
    }
    Ok(PlanSource::State)
}

fn why_not_from_config(destruction: &Destruction<'_>) -> Option<&'static str> {
    let Destruction {
        target,
        run,
        config,
    } = destruction;
    let is_terragrunt_unit = target
        .unit()
        .is_some_and(|unit| unit.role != Role::TerraformRoot);
    let destroys_protected_resource = config.as_ref().is_some_and(|config| {
        guards::prevent_destroy(destruction, Protector::Module(&config.module)).is_some()
    });
    if run.extent == Extent::SomeInstances {
        Some("--only needs a generated root")
    } else if run.has_any(Treatment::Forget) {
        Some("keeping a resource needs a generated root")
    } else if !is_terragrunt_unit {
        Some("no Terragrunt configuration is known for it")
    } else if run.protection == Protection::Bypassed && destroys_protected_resource {
        Some("the engine obeys a resource's prevent_destroy")
    } else {
        None
    }
}

/// Returns `None` for a state in which `--only` names nothing.
fn step_for(destruction: &Destruction<'_>, notes: Vec<String>) -> Option<Step> {
    let run = &destruction.run;
    let changes_instances = run.has_any(Treatment::Destroy) || run.has_any(Treatment::Forget);
    if run.extent == Extent::SomeInstances && !changes_instances {
        return None;
    }
    let operation = if destruction.needs_engine() {
        Operation::RunEngine(run.clone())
    } else {
        let forgets = Vec::new();
        Operation::Remove { forgets }
    };
    let mut step = destruction.target.step(operation);
    step.notes = notes;
    step.notes.extend(notes_on(destruction));
    Some(step)
}

/// Runs the guards that look at one destruction by itself.
fn objections_to(
    names: &Names<'_>,
    destruction: &Destruction<'_>,
    approval: Approval,
) -> Vec<Objection> {
    let target = &destruction.target;
    let mut objections = Vec::new();
    objections.extend(guards::live(target, approval));
    objections.extend(guards::renamed(names, target, Intent::Destroy));
    if !destruction.needs_engine() {
        return objections;
    }
    objections.extend(guards::deletion_protection(names.scan, destruction));
    objections.extend(guards::state_bucket(names.scan, destruction));
    objections.extend(guards::lost_config(destruction, Loss::Everything));
    if let Some(config) = &destruction.config {
        let module = &config.module;
        objections.extend(guards::prevent_destroy(
            destruction,
            Protector::Unit(config),
        ));
        objections.extend(guards::prevent_destroy(
            destruction,
            Protector::Module(module),
        ));
        objections.extend(guards::lost_config(destruction, Loss::Provisioners(module)));
    }
    if destruction.run.from == PlanSource::Config {
        objections.extend(objection_to_address(target));
    }
    objections
}

/// Terragrunt would plan whichever state the configuration resolves to, and not the target.
fn objection_to_address(target: &Target<'_>) -> Option<Objection> {
    let default = target.unit()?.state();
    let resolved = default.map(|own| own.in_workspace(&target.state().workspace).address);
    if resolved.as_ref() == Some(&target.state().address) {
        return None;
    }
    let mismatch = Mismatch::ResolvesElsewhere(resolved.as_ref());
    Some(guards::plan_mismatch(target, mismatch))
}

fn put_in_order(scan: &Scan, destructions: &[Destruction<'_>], steps: &mut [Step]) {
    let units: Vec<&Unit> = destructions
        .iter()
        .filter_map(|each| each.target.unit())
        .collect();
    order::dependents_first(scan, &units, steps);
}
