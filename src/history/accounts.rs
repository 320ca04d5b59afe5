//! Tells a unit from its namesake in another environment, by the project or account that it names.

use super::profile::{Origin, Profile, Profiler, Setting};
use crate::terragrunt::Unit;

/// The inputs that say in which project or account of a cloud a unit's resources are.
const ACCOUNT_INPUTS: [&str; 4] = ["project", "project_id", "account_id", "subscription_id"];

/// Returns the variables that a later unit's address reads, and a former unit's did not.
pub fn new_variables(former: &Unit, later: &Unit) -> Vec<String> {
    let mut variables = later.variables.clone();
    variables.retain(|name| !former.variables.contains(name));
    variables
}

/// Whether a later unit deploys to another project or account than a former one did. Each comes
/// with the profiler that reads its files.
pub fn are_in_different_accounts(
    (former, former_profiler): (&Unit, &Profiler<'_>),
    (later, later_profiler): (&Unit, &Profiler<'_>),
) -> bool {
    // With other values for a new variable, it may deploy to the same one.
    if !new_variables(former, later).is_empty() {
        return false;
    }
    let old = former_profiler.evaluate_inputs(former);
    let new = later_profiler.evaluate_inputs(later);
    ACCOUNT_INPUTS
        .iter()
        .any(|&name| match (old.get(name), new.get(name)) {
            (Some(Some(old)), Some(Some(new))) => old != new,
            _ => false,
        })
}

/// Whether a unit may have resources in any account, whatever its inputs say. That is so if it
/// imports some, or if one of its own blocks chooses an account or a provider for itself.
pub fn may_reach_any_account(unit: &Profile) -> bool {
    let chooses_for_itself = |setting: &Setting| {
        let argument = setting.key.rsplit('.').next().unwrap_or_default();
        let is_the_input = setting.text == format!("${{var.{argument}}}");
        let chooses_account = ACCOUNT_INPUTS.contains(&argument) && !is_the_input;
        let chooses_provider = setting.key.contains(".provider");
        setting.origin == Origin::OwnModule && (chooses_account || chooses_provider)
    };
    !unit.imports.is_empty() || unit.settings.iter().any(chooses_for_itself)
}
