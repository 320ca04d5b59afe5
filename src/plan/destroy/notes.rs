//! What a person should know of an engine run before saying yes, though no guard objects.

use crate::base::text::{printable, some_of};
use crate::plan::destruction::Destruction;
use crate::plan::steps::{Extent, PlanSource, Treatment};
use std::collections::BTreeMap;

/// Returns the notes on one destruction, each a whole sentence.
pub fn notes_on(destruction: &Destruction<'_>) -> impl Iterator<Item = String> {
    let notes = [
        next_apply_recreates(destruction),
        values_of_environment(destruction),
        hooks_will_not_run(destruction),
    ];
    let single_notes = notes.into_iter().flatten();
    single_notes.chain(provider_will_abandon(destruction))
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

fn values_of_environment(destruction: &Destruction<'_>) -> Option<String> {
    let block = destruction.environment.as_ref()?;
    let name = printable(&block.name);
    let note = format!("It is planned with the values of the environment {name}.");
    destruction.needs_engine().then_some(note)
}

fn hooks_will_not_run(destruction: &Destruction<'_>) -> Option<String> {
    let config = destruction.config.as_ref()?;
    // Getting past the unit's protection means that Terragrunt is never told `destroy`.
    let skips_hooks =
        destruction.run.from == PlanSource::State || config.stops_terragrunt_destroy();
    let destroys = destruction.run.has_any(Treatment::Destroy);
    if !skips_hooks || !destroys || config.hooks.for_destroy.is_empty() {
        return None;
    }
    let hooks = some_of(&config.hooks.for_destroy, 5);
    Some(format!("Terragrunt's destroy hooks will not run: {hooks}."))
}

/// Returns one note for each setting that turns a delete into a forget.
fn provider_will_abandon(destruction: &Destruction<'_>) -> Vec<String> {
    let mut by_setting = BTreeMap::<String, Vec<&str>>::new();
    for instance in destruction.instances(Treatment::Destroy) {
        if let Some(setting) = instance.abandoning_setting() {
            let abandoned = by_setting.entry(setting).or_default();
            abandoned.push(&instance.address);
        }
    }
    let note = |(setting, abandoned)| {
        let abandoned = some_of(abandoned, 5);
        format!("With {setting}, the provider will leave running: {abandoned}.")
    };
    by_setting.into_iter().map(note).collect()
}
