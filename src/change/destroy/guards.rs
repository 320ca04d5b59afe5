//! The guards that look at one destroy by itself.

use super::selection::restore_command;
use super::treatments::Treatment;
use super::{DestroyRequest, Job, Source};
use crate::backend::Scheme;
use crate::base::text::{printable, shell_flag, some_of};
use crate::change::{Guard, Objection};
use crate::scan::{Action, Scan, Status};
use crate::terragrunt::ModuleTree;
use crate::tfstate::Instance;
use serde_json::Value as Json;

/// Attributes, as JSON pointers, that make a provider or its API refuse a delete that planned cleanly.
const PROTECTIONS: [&str; 9] = [
    "/deletion_protection",
    "/deletion_protection_enabled",
    "/enable_deletion_protection",
    "/delete_protection",
    "/delete_protection_state",
    "/deletion_policy",
    "/enable_drop_protection",
    "/disable_api_termination",
    "/settings/0/deletion_protection_enabled",
];
const PROTECTING: [&str; 5] = [
    "true",
    "PREVENT",
    "PROTECTED",
    "ACTIVE",
    "DELETE_PROTECTION_ENABLED",
];

pub fn objections(scan: &Scan, request: &DestroyRequest, job: &Job<'_>) -> Vec<Objection> {
    let (target, name) = (&job.target, job.target.name());
    let mut objections = Vec::new();
    if target.live.is_some() && request.auto_approve {
        objections.push(Guard::Live.objects(
            format!("{name} is a live unit, so --auto-approve is not enough."),
            "Answer the question on a terminal.",
        ));
    }
    if let Some(finding) = target.finding.filter(|f| {
        f.status == Status::Renamed && matches!(f.action, Action::Move | Action::Review)
    }) {
        let why = format!(
            "{name} was renamed to {}, which may still need these resources.",
            printable(finding.successor.as_deref().unwrap_or_default())
        );
        objections.push(Guard::Renamed.objects(
            why,
            format!(
                "Run `{}`.",
                finding.command.as_deref().unwrap_or("tgorphan plan")
            ),
        ));
    }
    if !job.needs_engine() {
        return objections;
    }
    for instance in job.instances(Treatment::Destroy) {
        let (address, keep) = (
            printable(&instance.address),
            shell_flag("--keep", &instance.address),
        );
        if let Some(attribute) = protection(instance) {
            let back = target.former.map(|former| {
                format!(
                    "bring the unit back with `{}`, ",
                    restore_command(scan, former)
                )
            });
            let way = format!(
                "Pass {keep} to leave it running; or {}lift the protection, apply, and try again.",
                back.unwrap_or_default()
            );
            objections.push(Guard::DeletionProtection.objects(
                format!("{address} of {name} has {attribute}, so its delete would fail halfway."),
                way,
            ));
        }
        if is_state_bucket(scan, instance) {
            objections.push(Guard::StateBucket.objects(
                format!("{address} of {name} is a bucket that holds states or their backups."),
                format!("Pass {keep}."),
            ));
        }
    }
    if job.unit_config.as_ref().is_some_and(|unit_config| {
        unit_config.prevent_destroy
            || (unit_config.protection_varies && target.is_of_another_environment())
    }) && (job.whole || job.treatments.contains(&Treatment::Destroy))
    {
        objections.push(Guard::PreventDestroy.objects(
            format!("The configuration of {name} sets prevent_destroy."),
            "Ask whoever set it.",
        ));
    }
    objections.extend(
        job.unit_config
            .iter()
            .flat_map(|unit_config| module_objections(job, &unit_config.module)),
    );
    if job.source == Source::Config {
        objections.extend(other_address(job));
    }
    objections
}

/// What a module says against the job. A remote module is seen only once it has been downloaded.
pub fn module_objections(job: &Job<'_>, module: &ModuleTree) -> Vec<Objection> {
    let (name, mut objections) = (job.target.name(), Vec::new());
    let protected = doomed_among(job, &module.protected_resources());
    if !protected.is_empty() {
        let why = format!("{} of {name} has prevent_destroy.", some_of(&protected, 5));
        objections.push(Guard::PreventDestroy.objects(
            why,
            format!(
                "Pass {} to leave it running.",
                shell_flag("--keep", &protected[0])
            ),
        ));
    }
    let hooked = doomed_among(job, &module.resources_with_destroy_provisioners());
    if !hooked.is_empty() && job.source == Source::State {
        let why = format!(
            "A generated root would not run the destroy-time provisioner of {} in {name}.",
            some_of(hooked, 5)
        );
        objections.push(Guard::LostConfig.objects(
            why,
            "Destroy the whole unit --from config, or do that work by hand.",
        ));
    }
    objections
}

pub fn protected(job: &Job<'_>) -> Vec<String> {
    job.unit_config
        .as_ref()
        .map(|unit_config| doomed_among(job, &unit_config.module.protected_resources()))
        .unwrap_or_default()
}

fn doomed_among(job: &Job<'_>, resources: &[String]) -> Vec<String> {
    resources
        .iter()
        .filter(|resource| {
            job.instances(Treatment::Destroy)
                .any(|instance| instance.resource() == **resource)
        })
        .cloned()
        .collect()
}

fn other_address(job: &Job<'_>) -> Option<Objection> {
    let (target, unit) = (&job.target, job.target.unit()?);
    let own = unit
        .address()
        .map(|own| own.in_workspace(target.address.workspace()));
    let way = match &unit.variables[..] {
        [] => "Pass --from state.".into(),
        names => format!(
            "Set {} as it was for that state, or pass --from state.",
            some_of(names, 5)
        ),
    };
    let resolved = own
        .as_ref()
        .map_or("no address".into(), ToString::to_string);
    let why = format!(
        "The configuration of {} resolves to {resolved} here, not to {}.",
        target.name(),
        target.address
    );
    (own.as_ref() != Some(&target.address)).then(|| Guard::PlanMismatch.objects(why, way))
}

fn protection(instance: &Instance) -> Option<String> {
    PROTECTIONS.into_iter().find_map(|pointer| {
        let value = instance.attributes.as_ref()?.pointer(pointer)?;
        let protects = *value == true
            || value
                .as_str()
                .is_some_and(|text| PROTECTING.contains(&text));
        protects.then(|| format!("{} = {value}", pointer[1..].replace("/0/", ".")))
    })
}

fn is_state_bucket(scan: &Scan, instance: &Instance) -> bool {
    let (scheme, attribute) = match &*instance.kind {
        "google_storage_bucket" => (Scheme::Gs, "name"),
        "aws_s3_bucket" => (Scheme::S3, "bucket"),
        _ => return false,
    };
    let Some(name) = instance
        .attribute(attribute)
        .or(instance.attribute("id"))
        .and_then(Json::as_str)
    else {
        return false;
    };
    let live = scan.tree.owners().flat_map(|unit| unit.addresses());
    let mut known = scan
        .listings
        .objects
        .keys()
        .chain(live)
        .chain(&scan.tree.settings.backups);
    known.any(|address| address.bucket.scheme == scheme && address.bucket.name == name)
}
