//! From the selected states to the steps that have an engine change them.

mod decide;

pub use self::decide::kept_by_block;
use self::decide::{check_matches_something, decide, literal_where_spelled, own_objections};
use super::notes::notes_on;
use super::{order, orphans, treatments};
use crate::backend::Address;
use crate::base::Result;
use crate::base::text::command;
use crate::plan::destruction::Destruction;
use crate::plan::guards::{self, Guard, Intent, Objection, Prospect, Takes};
use crate::plan::request::{Approval, DestroyRequest, Targets};
use crate::plan::steps::{
    Asked, Command, EngineRun, Extent, Operation, Plan, PlanSource, Protection, Step, Treatment,
};
use crate::plan::target::Target;
use crate::scan::Scan;
use crate::select::{Names, Naming, Prefer, Selected, Selection, select};
use crate::store::Stores;
use crate::terragrunt::Role;
use crate::tfstate::{Content, Detail, Selector};
use miette::bail;
use std::collections::BTreeMap;
use std::sync::Arc;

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
    let targets = read_targets(names, stores, selected, &given, &mut plan)?;
    let only = literal_where_spelled(&request.only, &tracked_by(&targets));

    let undecided = |target| Destruction::new(scan, target, undecided_run(request));
    let candidates = targets.into_iter().map(undecided).collect();
    let destructions = add_steps(names, candidates, &only, request.approval, &mut plan)?;
    ask_what_is_alive(scan, stores, &destructions, &Prospect::default(), &mut plan);
    Ok(plan)
}

/// What a `removed` block asks for one orphan.
pub struct DeclaredDestroy<'a> {
    pub orphan: Selected<'a>,
    /// Its `keep` and `allowances` hold for this orphan alone.
    pub request: DestroyRequest,
    /// The instances that `moved` blocks will have taken out of the state by then.
    pub leaving: Vec<String>,
}

/// Plans the destroys of several blocks as one change, so that the guards hold what one keeps
/// against what another destroys. It also returns what the guards were asked about.
pub fn plan_declared<'a>(
    names: &Names<'a>,
    stores: &Stores,
    declared: &BTreeMap<Address, DeclaredDestroy<'a>>,
    prospect: &Prospect,
) -> Result<(Plan, Vec<Destruction<'a>>)> {
    let scan = names.scan;
    let mut plan = Plan::new(Command::Destroy);
    let selected = declared.values().map(|each| each.orphan.clone()).collect();
    let mut candidates = Vec::new();
    let mut instances_today = BTreeMap::new();
    for mut target in read_targets(names, stores, selected, &[], &mut plan)? {
        let address = target.state().address.clone();
        let DeclaredDestroy {
            request, leaving, ..
        } = &declared[&address];
        instances_today.insert(address, target.contents.instances.clone());
        if !leaving.is_empty() {
            let instances = Arc::make_mut(&mut target.contents.instances);
            instances.retain(|instance| !leaving.contains(&instance.address));
        }
        candidates.push(Destruction::new(scan, target, undecided_run(request)));
    }
    let mut destructions = add_steps(names, candidates, &[], Approval::Automatic, &mut plan)?;

    // What leaves a state is no part of its step, but to the guards it is alive.
    for Destruction { target, run, .. } in &mut destructions {
        let address = target.state().address.clone();
        target.contents.instances = instances_today[&address].clone();
        for instance in &declared[&address].leaving {
            run.treatments
                .insert(instance.clone(), Treatment::Untouched);
        }
    }
    ask_what_is_alive(scan, stores, &destructions, prospect, &mut plan);
    Ok((plan, destructions))
}

/// Decides each candidate's treatments, and adds its step with what the guards have against that
/// one by itself. It returns those that got a step.
fn add_steps<'a>(
    names: &Names<'_>,
    mut candidates: Vec<Destruction<'a>>,
    only: &[Selector],
    approval: Approval,
    plan: &mut Plan,
) -> Result<Vec<Destruction<'a>>> {
    let all_notes = decide(names.scan, &mut candidates, only)?;
    let mut destructions = Vec::new();
    for (destruction, notes) in candidates.into_iter().zip(all_notes) {
        if let Some(step) = step_for(&destruction, notes) {
            plan.steps.push(step);
            plan.objections
                .extend(objections_to(names, &destruction, approval));
            destructions.push(destruction);
        }
    }
    Ok(destructions)
}

/// Runs the guards that read every other state or ask who is signed in, and puts the steps in order.
fn ask_what_is_alive(
    scan: &Scan,
    stores: &Stores,
    destructions: &[Destruction<'_>],
    prospect: &Prospect,
    plan: &mut Plan,
) {
    let asked = Vec::from_iter(destructions);
    let (survey, objections) = guards::survey_ahead(scan, stores, &asked, &[], prospect);
    plan.survey = Some(survey);
    plan.objections.extend(objections);
    for destruction in destructions {
        plan.objections
            .extend(guards::other_account(stores, destruction));
    }
    order::dependents_first(scan, destructions, &mut plan.steps);
}

/// Returns a run with what the command line says, and with no treatments yet.
fn undecided_run(request: &DestroyRequest) -> EngineRun {
    let extent = if request.only.is_empty() {
        Extent::WholeState
    } else {
        Extent::SomeInstances
    };
    let protection = if request.allowances.lifts(Guard::PreventDestroy) {
        Protection::Bypassed
    } else {
        Protection::Obeyed
    };
    let texts = |selectors: &[Selector]| selectors.iter().map(|it| it.text.clone()).collect();
    EngineRun {
        from: PlanSource::State,
        treatments: BTreeMap::new(),
        extent,
        protection,
        asked: Asked {
            keep: texts(&request.keep),
            only: texts(&request.only),
            from: request.from,
        },
    }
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
    let targets = read_targets(names, stores, selected, only, &mut plan)?;
    let only = literal_where_spelled(only, &tracked_by(&targets));

    let mut destructions = Vec::new();
    for target in targets {
        let decision = treatments::for_forget(&target.contents.instances, &only);
        let run = EngineRun {
            from: PlanSource::State,
            treatments: decision.treatments,
            extent: Extent::SomeInstances,
            protection: Protection::Obeyed,
            asked: Asked::default(),
        };
        let destruction = Destruction::new(scan, target, run);
        if let Some(step) = step_for(&destruction, notes_on(&destruction).collect()) {
            plan.steps.push(step);
            destructions.push(destruction);
        }
    }
    order::dependents_first(scan, &destructions, &mut plan.steps);
    Ok(plan)
}

/// Reads the selected states in full, runs the guards on their ownership, and returns those that
/// exist. It fails if an engine cannot read one, or if a selector matches nothing in any.
fn read_targets<'a>(
    names: &Names<'a>,
    stores: &Stores,
    selected: Vec<Selected<'a>>,
    selectors: &[Selector],
    plan: &mut Plan,
) -> Result<Vec<Target<'a>>> {
    let scan = names.scan;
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
        check_engine_can_read(scan, target, plan.command)?;
    }
    // An encrypted state is held to the selectors once the engine has decrypted it. And a selector
    // may have matched in a target that `--skip-refused` has left out since.
    let is_any_legible = targets.iter().any(|it| it.contents.content.is_legible());
    if is_any_legible && names.left_out.refused.is_empty() {
        for selector in selectors {
            check_matches_something(selector, &tracked_by(&targets))?;
        }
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

fn check_engine_can_read(scan: &Scan, target: &Target<'_>, change: Command) -> Result<()> {
    let unit = target.unit();
    let has_terragrunt_unit = unit.is_some_and(|unit| unit.role != Role::TerraformRoot);
    let cause = match target.contents.content {
        Content::Encrypted if change == Command::Forget => bail!(
            help = "Run `terragrunt state rm` in the unit, or forget the whole state.",
            "the state of {} is encrypted by OpenTofu, so --only cannot choose from it",
            target.name()
        ),
        Content::Encrypted if has_terragrunt_unit => return Ok(()),
        Content::Encrypted => {
            "is encrypted by OpenTofu, and no Terragrunt configuration is known that has its key"
        }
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

fn tracked_by<'t>(targets: &'t [Target<'_>]) -> Vec<&'t str> {
    let all = targets.iter();
    all.flat_map(|target| target.contents.addresses()).collect()
}

/// Returns `None` for a state in which `--only` names nothing.
fn step_for(destruction: &Destruction<'_>, notes: Vec<String>) -> Option<Step> {
    let run = &destruction.run;
    let changes_instances = run.has_any(Treatment::Destroy) || run.has_any(Treatment::Forget);
    if run.extent == Extent::SomeInstances && !changes_instances && !destruction.is_encrypted {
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
    if destruction.needs_engine() {
        objections.extend(own_objections(names.scan, destruction));
    }
    let about_target = |objection: Objection| objection.about(&target.state().address);
    objections.into_iter().map(about_target).collect()
}
