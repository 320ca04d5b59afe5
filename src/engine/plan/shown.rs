//! Reads a plan's changes from the output of `show -json`.

use super::changes::{Changes, PlannedChange, is_managed};
use crate::base::Result;
use crate::engine::direct::Engine;
use crate::tfstate::Instance;
use miette::{IntoDiagnostic, WrapErr};
use serde::Deserialize;
use serde_json::Value as Json;
use std::collections::BTreeSet;
use std::path::Path;

/// Has the engine show a plan. Fails if it cannot, or if it prints no plan.
pub fn ask_engine(file: &Path, engine: &Engine<'_>) -> Result<Changes> {
    let output = engine.run_with_key(&["show", "-json"], &[&file.to_string_lossy()])?;
    let shown = ShownPlan::parse(&output).wrap_err("cannot read the saved plan")?;

    let mut remaining = BTreeSet::new();
    add_instance_addresses(&shown.prior_state["values"]["root_module"], &mut remaining);
    let vanished = of_managed_resources(shown.resource_drift)
        .filter(|drift| drift.actions == ["delete"])
        .map(|drift| drift.address);
    let changes = shown.resource_changes.iter();
    Ok(Changes {
        refreshed: changes.filter_map(ShownChange::deleted_instance).collect(),
        planned: of_managed_resources(shown.resource_changes).collect(),
        vanished: vanished.collect(),
        remaining,
    })
}

/// The parts that we need of the output of `show -json`.
#[derive(Deserialize)]
struct ShownPlan {
    #[serde(default)]
    resource_changes: Vec<ShownChange>,
    /// What refreshing found to have changed outside the engine.
    #[serde(default)]
    resource_drift: Vec<ShownChange>,
    /// The state after refreshing.
    #[serde(default)]
    prior_state: Json,
}

#[derive(Deserialize)]
struct ShownChange {
    address: String,
    previous_address: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    deposed: Option<String>,
    change: ShownActions,
}

impl ShownChange {
    fn address_in_state(&self) -> &str {
        self.previous_address.as_ref().unwrap_or(&self.address)
    }

    fn deleted_instance(&self) -> Option<Instance> {
        let is_deleted = self.change.actions == ["delete"] && self.deposed.is_none();
        let attributes = &self.change.before;
        is_deleted.then(|| Instance::new(self.address_in_state(), &self.kind, attributes))
    }
}

#[derive(Deserialize)]
struct ShownActions {
    actions: Vec<String>,
    /// The instance's attributes after refreshing.
    #[serde(default)]
    before: Json,
}

impl ShownPlan {
    /// Reads the JSON from among whatever warnings were printed before and after it.
    fn parse(output: &str) -> Result<Self> {
        let start = output.find(r#"{"format_version""#).unwrap_or(0);
        let mut json = serde_json::Deserializer::from_str(&output[start..]);
        Self::deserialize(&mut json).into_diagnostic()
    }
}

fn of_managed_resources(changes: Vec<ShownChange>) -> impl Iterator<Item = PlannedChange> {
    changes
        .into_iter()
        .filter(|shown| is_managed(&shown.mode))
        .map(|shown| PlannedChange {
            address: shown.address_in_state().into(),
            actions: shown.change.actions,
        })
}

/// Adds the address of each instance in a module of `prior_state`, and in the modules below it.
fn add_instance_addresses(module: &Json, addresses: &mut BTreeSet<String>) {
    let list = |name: &str| module[name].as_array().into_iter().flatten();
    for instance in list("resources") {
        if let Some(address) = instance["address"].as_str() {
            addresses.insert(address.into());
        }
    }
    for child in list("child_modules") {
        add_instance_addresses(child, addresses);
    }
}
