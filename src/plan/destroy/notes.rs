//! What a person should know of an engine run before saying yes, though no guard objects.

use crate::base::text::some_of;
use crate::plan::destruction::Destruction;
use crate::plan::steps::{Extent, PlanSource, Treatment};
use crate::tfstate::resource_types;

/// Returns the notes on one destruction, each a whole sentence.
pub fn notes_on(destruction: &Destruction<'_>) -> impl Iterator<Item = String> {
    let notes = [
        next_apply_recreates(destruction),
        hooks_will_not_run(destruction),
        provider_will_abandon(destruction),
    ];
    notes.into_iter().flatten()
}

fn next_apply_recreates(destruction: &Destruction<'_>) -> Option<String> {
    if !destruction.target.is_live() || !destruction.needs_engine() {
        return None;
    }
    let what = match destruction.run.extent {
        Extent::WholeState => "its resources",
        Extent::SomeInstances => "these resources",
    };
    Some(format!(
        "The unit is live, so its next apply will create {what} again, unless you take them out \
         of its configuration."
    ))
}

fn hooks_will_not_run(destruction: &Destruction<'_>) -> Option<String> {
    let config = destruction.config.as_ref()?;
    // Getting past `prevent_destroy` means that Terragrunt is never told `destroy`.
    let skips_hooks = destruction.run.from == PlanSource::State || config.prevent_destroy;
    let destroys = destruction.run.has_any(Treatment::Destroy);
    if !skips_hooks || !destroys || config.destroy_hooks.is_empty() {
        return None;
    }
    let hooks = some_of(&config.destroy_hooks, 5);
    Some(format!("Terragrunt's destroy hooks will not run: {hooks}."))
}

fn provider_will_abandon(destruction: &Destruction<'_>) -> Option<String> {
    let abandoned: Vec<&str> = destruction
        .instances(Treatment::Destroy)
        .filter(|instance| resource_types::is_abandoned_on_delete(instance))
        .map(|instance| instance.address.as_str())
        .collect();
    if abandoned.is_empty() {
        return None;
    }
    let abandoned = some_of(abandoned, 5);
    Some(format!(
        "With deletion_policy = \"ABANDON\", the provider will leave running: {abandoned}."
    ))
}
