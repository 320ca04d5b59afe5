//! From the chosen states to jobs, in the order of destroying.

use super::treatments::{self, Treatment};
use super::{DestroyRequest, Job, Source};
use crate::base::text::{command, printable, shell_word, some_of};
use crate::base::{Error, ErrorExt, Result};
use crate::change::Guard;
use crate::change::target::Target;
use crate::scan::{Action, Claimants, Scan};
use crate::select::Choice;
use crate::terragrunt::{UnitConfig, UnitGraph};
use crate::tfstate::{Content, Selector};

/// What `--orphans` takes, and a note for each orphan that it leaves.
pub fn orphans(scan: &Scan) -> Result<(Vec<Choice<'_>>, Vec<String>)> {
    let (branch, declared) = scan
        .history
        .units_on_default_branch(&scan.tree)?
        .unwrap_or_default();
    let claimants = Claimants::new(&declared);
    let is_unread_there = |path: &String| {
        declared
            .iter()
            .any(|unit| unit.is_unresolved() && unit.path == *path)
    };
    let (mut choices, mut notes) = (Vec::new(), Vec::new());
    for finding in scan.orphans() {
        let name = finding
            .unit
            .as_deref()
            .map_or(finding.address.to_string(), |unit| printable(unit).into());
        if !matches!(finding.action, Action::Destroy | Action::Prune) {
            notes.push(format!(
                "{name} is left alone. It calls for `{}`.",
                finding.command.as_deref().unwrap_or("tgorphan plan")
            ));
        } else if claimants.find(&finding.address).is_some()
            || finding.unit.as_ref().is_some_and(is_unread_there)
        {
            notes.push(format!(
                "{name} is left alone, because {} still declares it.",
                printable(&branch)
            ));
        } else {
            choices.push(Choice::of(finding, true));
        }
    }
    Ok((choices, notes))
}

pub fn jobs<'a>(
    scan: &'a Scan,
    request: &DestroyRequest,
    mut targets: Vec<Target<'a>>,
    notes: &mut Vec<String>,
) -> Result<Vec<Job<'a>>> {
    // The `not-orphan` guard speaks for these, whatever else is wrong.
    if targets.iter().any(|target| target.not_orphan().is_some()) {
        return Ok(Vec::new());
    }
    targets
        .iter()
        .try_for_each(|target| check_legible(scan, target))?;
    for selector in request.keep.iter().chain(&request.only) {
        let instances = || targets.iter().flat_map(|target| target.state.addresses());
        if !instances().any(|address| selector.selects(address)) {
            let failure = Error::msg(format!(
                "`{}` matches no resource",
                printable(&selector.text)
            ));
            return Err(failure.with_hint(format!(
                "The state tracks: {}.",
                Some(some_of(instances(), 12))
                    .filter(|all| !all.is_empty())
                    .unwrap_or("nothing".into())
            )));
        }
    }
    targets.retain(|target| {
        let is_there =
            target.object.is_some() || scan.listings.objects.contains_key(&target.address.lock());
        notes.extend((!is_there).then(|| format!("{} has no state.", target.name())));
        is_there
    });
    let addresses = || targets.iter().flat_map(|target| target.state.addresses());
    let only: Vec<Selector> = request
        .only
        .iter()
        .map(|selector| selector.literal_if_among(addresses()))
        .collect();
    let mut jobs = targets
        .into_iter()
        .map(|target| job(scan, request, &only, target))
        .collect::<Result<Vec<_>>>()?;
    jobs.retain(|job| {
        job.whole
            || job
                .treatments
                .iter()
                .any(|treatment| *treatment != Treatment::Untouched)
    });

    // A former unit's own dependencies count, also where a live unit has its path now.
    let others = scan
        .tree
        .units
        .iter()
        .chain(scan.history.formers.iter().map(|former| &former.unit));
    let own: Vec<_> = jobs.iter().filter_map(|job| job.target.unit()).collect();
    let graph = UnitGraph::new(
        own.iter()
            .copied()
            .chain(others.filter(|unit| own.iter().all(|own| own.path != unit.path)))
            .collect::<Vec<_>>()
            .into_iter(),
    );
    let order = graph.dependents_first();
    // With no configuration its dependencies are unknown, so it goes before anything that it might need.
    jobs.sort_by_cached_key(|job| {
        job.target
            .unit()
            .and_then(|unit| order.iter().position(|path| *path == unit.path))
    });
    for index in 0..jobs.len() {
        let Some(unit) = jobs[index].target.unit() else {
            continue;
        };
        let needed = graph.reachable(&unit.path);
        for later in &mut jobs[index + 1..] {
            later.waits_for.extend(
                later
                    .target
                    .unit()
                    .filter(|other| {
                        other.path != unit.path && needed.contains(&other.path.as_str())
                    })
                    .map(|_| index),
            );
        }
    }
    Ok(jobs)
}

fn check_legible(scan: &Scan, target: &Target<'_>) -> Result<()> {
    let cause = match target.state.content {
        Content::Encrypted => "is encrypted by OpenTofu, so no plan for it can be checked",
        Content::Unreadable => "is not a state that can be read",
        Content::Resources | Content::Outputs if target.state.version == 3 => {
            "is in the format of Terraform 0.11, which today's engines cannot plan from"
        }
        _ => return Ok(()),
    };
    let forget = command("forget", &target.address.url());
    let way = match target.former {
        Some(former) => format!(
            "Bring the unit back with `{}`, run `terragrunt destroy` in it, delete it again, and run `{forget}`.",
            restore_command(scan, former)
        ),
        None if target.live.is_some() => "Run `terragrunt destroy` in the unit instead.".into(),
        None => format!("Destroy its resources by other means, then run `{forget}`."),
    };
    Err(Error::msg(format!("the state of {} {cause}", target.name())).with_hint(way))
}

/// The git command that brings a former unit back.
pub fn restore_command(scan: &Scan, former: &crate::history::Former) -> String {
    let path = match former.unit.stack_values {
        Some(_) => crate::base::paths::relative_name(&scan.tree.root, &former.unit.declared_in),
        None => former.unit.path.clone(),
    };
    format!(
        "git restore --source {} -- {}",
        &former.last_commit[..12],
        shell_word(&format!(":/{path}"))
    )
}

fn job<'a>(
    scan: &'a Scan,
    request: &DestroyRequest,
    only: &[Selector],
    target: Target<'a>,
) -> Result<Job<'a>> {
    let keep: Vec<_> = request
        .keep
        .iter()
        .chain(&scan.tree.settings.keep)
        .collect();
    let (treatments, mut notes) =
        treatments::decide(&target.state.instances, only, &keep, request.forget);
    let whole = request.only.is_empty();
    let unit_config = match (target.live, target.former) {
        (Some(unit), _) => scan.tree.resolver().unit_config(unit),
        (_, Some(former)) => scan.history.unit_config(&scan.tree, former),
        _ => None,
    };
    let mut job = Job {
        target,
        treatments,
        whole,
        source: Source::Config,
        unit_config,
        notes: Vec::new(),
        waits_for: Vec::new(),
    };

    let has_config = job
        .target
        .unit()
        .is_some_and(|unit| unit.role != crate::terragrunt::Role::TerraformRoot);
    let needs_state = if !whole {
        Some("--only needs a generated root")
    } else if job.treatments.contains(&Treatment::Forget) {
        Some("keeping a resource needs a generated root")
    } else if !has_config {
        Some("no Terragrunt configuration is known for it")
    } else if request.allowed.contains(&Guard::PreventDestroy)
        && !super::guards::protected(&job).is_empty()
    {
        Some("the engine obeys a resource's prevent_destroy")
    } else {
        None
    };
    job.source = match (request.from, needs_state) {
        (Some(Source::Config), Some(why)) if job.needs_engine() => {
            return Err(Error::msg(format!(
                "{} cannot be destroyed --from config: {why}",
                job.target.name()
            ))
            .with_hint("Leave --from out."));
        }
        (Some(Source::State), _) | (_, Some(_)) => Source::State,
        _ => Source::Config,
    };
    if job.target.live.is_some() && job.needs_engine() {
        let what = if whole {
            "its resources"
        } else {
            "these resources"
        };
        notes.push(format!("The unit is live, so its next apply will create {what} again, unless you take them out of its configuration."));
    }
    let skips_hooks = |unit_config: &&UnitConfig| {
        job.treatments.contains(&Treatment::Destroy)
            && (job.source == Source::State || unit_config.prevent_destroy)
    };
    if let Some(UnitConfig {
        destroy_hooks: hooks,
        ..
    }) = job
        .unit_config
        .as_ref()
        .filter(skips_hooks)
        .filter(|unit_config| !unit_config.destroy_hooks.is_empty())
    {
        notes.push(format!(
            "Terragrunt's destroy hooks will not run: {}.",
            some_of(hooks, 5)
        ));
    }
    let abandoned = job.instances(Treatment::Destroy).filter(|instance| {
        instance
            .attribute("deletion_policy")
            .is_some_and(|policy| policy == "ABANDON")
    });
    let abandoned = some_of(abandoned.map(|instance| &instance.address), 5);
    notes.extend((!abandoned.is_empty()).then(|| {
        format!("With deletion_policy = \"ABANDON\", the provider will leave running: {abandoned}.")
    }));
    Ok(Job { notes, ..job })
}
