//! The guards that ask what a destroy's own resources and configuration say against it.

use super::ownership::from_doubts;
use crate::base::text::{printable, shell_flag, some_of};
use crate::plan::destruction::Destruction;
use crate::plan::objection::{Guard, Objection};
use crate::plan::steps::{Extent, PlanSource, Treatment};
use crate::scan::{DoubtKind, Scan};
use crate::terragrunt::{Exclusion, ModuleTree, UnitConfig};
use std::collections::BTreeSet;

/// Objects to each instance whose own attributes would make its delete fail halfway.
pub fn deletion_protection(scan: &Scan, destruction: &Destruction<'_>) -> Vec<Objection> {
    let target = &destruction.target;
    let mut objections = Vec::new();
    for instance in destruction.instances(Treatment::Destroy) {
        let Some(attribute) = instance.protection() else {
            continue;
        };
        let reason = format!(
            "{} of {} has {attribute}, so its delete would fail halfway.",
            printable(&instance.address),
            target.name()
        );
        let keep = shell_flag("--keep", &instance.address);
        let mut remedy = format!("Pass {keep} to leave it running; or ");
        if let Some(command) = target.command_to_bring_back(scan) {
            remedy += &format!("bring the unit back with `{command}`, ");
        }
        remedy += "lift the protection, apply, and try again.";
        objections.push(Guard::DeletionProtection.objects(reason, remedy));
    }
    objections
}

/// Where a `prevent_destroy` may be found.
#[derive(Clone, Copy)]
pub enum Protector<'a> {
    /// In Terragrunt's own setting, or in an `exclude` block for `destroy`.
    Unit(&'a UnitConfig),
    /// In the resources of a module. A remote one is seen only once it has been downloaded.
    Module(&'a ModuleTree),
    /// The engine or Terragrunt has refused to plan, and named the setting.
    Engine,
}

/// Objects to destroying what the configuration protects.
pub fn prevent_destroy(
    destruction: &Destruction<'_>,
    protector: Protector<'_>,
) -> Option<Objection> {
    let name = destruction.target.name();
    let (reason, remedy) = match protector {
        Protector::Unit(config) => {
            let protection = units_protection(destruction, config)?;
            (
                format!("The configuration of {name} {protection}."),
                "Ask whoever set it.".into(),
            )
        }
        Protector::Module(module) => {
            let protected = destruction.destroyed_among(module.protected_resources());
            let keep = shell_flag("--keep", protected.first()?);
            (
                format!("{} of {name} has prevent_destroy.", some_of(&protected, 5)),
                format!("Pass {keep} to leave it running."),
            )
        }
        Protector::Engine => (
            format!("The configuration of {name} has prevent_destroy."),
            "Pass --keep for what must stay.".into(),
        ),
    };
    Some(Guard::PreventDestroy.objects(reason, remedy))
}

/// Says how a unit's own configuration protects it from this destruction, if it does.
fn units_protection(destruction: &Destruction<'_>, config: &UnitConfig) -> Option<&'static str> {
    let removes_state = destruction.run.extent == Extent::WholeState;
    let may_destroy = destruction.run.has_any(Treatment::Destroy) || destruction.is_encrypted;
    if !removes_state && !may_destroy {
        return None;
    }
    // We cannot see the variables of another environment, so a setting that reads them counts as
    // on.
    let may_be_on_there = config.protection_varies && destruction.is_in_another_environment();
    match config.destroy_exclusion {
        _ if config.prevent_destroy => Some("sets prevent_destroy"),
        Exclusion::FromRunAll | Exclusion::Total => Some("has an `exclude` block for destroy"),
        Exclusion::Unknown => Some("has an `exclude` block that may be for destroy"),
        Exclusion::None if may_be_on_there => {
            Some("may set prevent_destroy or `exclude` in that state's environment")
        }
        Exclusion::None => None,
    }
}

/// What a generated root may lack of the unit's own configuration.
pub enum Loss<'a> {
    /// All of it, if the scan has found that the target was no Terragrunt unit.
    Everything,
    /// The destroy-time provisioners in this module.
    Provisioners(&'a ModuleTree),
    /// The actions that this module has Terraform run around a destroy.
    Actions(&'a ModuleTree),
    /// The settings of providers that are to destroy something, each with why it was not lifted.
    ProviderSettings(BTreeSet<&'a String>),
}

/// Objects to destroying from a generated root what the unit's own configuration would destroy
/// differently.
pub fn lost_config(destruction: &Destruction<'_>, loss: Loss<'_>) -> Option<Objection> {
    if destruction.run.from != PlanSource::State {
        return None;
    }
    let name = destruction.target.name();
    match loss {
        Loss::Everything => {
            from_doubts(&destruction.target, |kind| kind == DoubtKind::LostConfig).pop()
        }
        Loss::Provisioners(module) => {
            let resources = module.resources_with_destroy_provisioners();
            lost_work(destruction, "provisioner", resources)
        }
        Loss::Actions(module) => {
            let resources = module.resources_with_destroy_actions();
            lost_work(destruction, "action", resources)
        }
        Loss::ProviderSettings(settings) if settings.is_empty() => None,
        Loss::ProviderSettings(settings) => Some(Guard::LostConfig.objects(
            format!(
                "A generated root for {name} would lack some of its configuration: {}.",
                some_of(settings, 3)
            ),
            remedy_for_loss(
                destruction,
                "give the provider its settings through the environment",
            ),
        )),
    }
}

/// Objects if any of some resources is to be destroyed. Each has work that only its own
/// configuration does, and `work` says which kind.
fn lost_work(
    destruction: &Destruction<'_>,
    work: &str,
    resources: Vec<String>,
) -> Option<Objection> {
    let resources = destruction.destroyed_among(resources);
    if resources.is_empty() {
        return None;
    }
    Some(Guard::LostConfig.objects(
        format!(
            "A generated root would not run the destroy-time {work} of {} in {}.",
            some_of(resources, 5),
            destruction.target.name()
        ),
        remedy_for_loss(destruction, "do that work by hand"),
    ))
}

/// A resource may be kept by a setting or by its module, so that the person has not asked for it.
fn remedy_for_loss(destruction: &Destruction<'_>, otherwise: &str) -> String {
    let kept = destruction.instances(Treatment::Forget);
    let kept: Vec<&str> = kept.map(|instance| instance.address.as_str()).collect();
    if kept.is_empty() {
        return format!("Destroy the whole unit --from config, or {otherwise}.");
    }
    format!(
        "Only a generated root can keep {}, so {otherwise}.",
        some_of(kept, 3)
    )
}
