//! Reads what a saved plan would do, and to which state.
//!
//! `show -json` lists the changes, but says nothing of the state that they are for. That is read
//! from the plan file itself, which is a zip archive unless OpenTofu has encrypted it.

use super::direct::Engine;
use crate::backend::{Address, Location};
use crate::base::Result;
use crate::hcl::Value;
use crate::tfstate::{Detail, Instance, State};
use miette::{IntoDiagnostic, WrapErr};
use prost::Message;
use serde::Deserialize;
use serde_json::Value as Json;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use zip::ZipArchive;

const UNREADABLE: &str = "cannot read the saved plan";

/// What the gate checks about a plan before it may be applied.
pub struct EnginePlan {
    /// The state that it would write, in its workspace, or `None` if we cannot tell.
    pub address: Option<Address>,
    /// The lineage of the state that it was made from.
    pub lineage: String,
    /// The serial of the state that it was made from.
    pub serial: u64,
    /// What it would do to each managed instance.
    pub changes: Vec<PlannedChange>,
    /// The instances that it would delete, as the provider has just found them. Deposed objects
    /// are left out.
    pub refreshed: Vec<Instance>,
    /// The addresses of the instances that the provider could not find.
    pub vanished: Vec<String>,
    /// The addresses of the instances that are still there after refreshing, or were not refreshed.
    pub remaining: BTreeSet<String>,
}

/// What a plan would do to one instance.
pub struct PlannedChange {
    /// The instance's address as the state has it, before any `moved` block.
    pub address: String,
    /// The engine's own words, such as `delete`, `forget` or `no-op`.
    pub actions: Vec<String>,
}

impl EnginePlan {
    /// Reads the plan that an engine has just saved.
    ///
    /// Fails if the engine cannot show it, or if it is not in the form that the engines write.
    pub(super) fn read(file: &Path, engine: &Engine<'_>) -> Result<Self> {
        let opened = File::open(file).into_diagnostic().wrap_err(UNREADABLE)?;
        let (address, state) = match ZipArchive::new(opened) {
            Ok(mut archive) => {
                let backend = read_backend(&mut archive).wrap_err(UNREADABLE)?;
                let state = read_state(&mut archive).wrap_err(UNREADABLE)?;
                (backend.and_then(|backend| backend.state_address()), state)
            }
            // An encrypted plan does not tell its state, so the engine is asked which one it uses.
            Err(_) => (engine.state_address(), engine.decrypt_state()?),
        };
        let show_output = engine.run_with_key(&["show", "-json"], &[&file.to_string_lossy()])?;
        let shown = ShownPlan::parse(&show_output).wrap_err(UNREADABLE)?;

        let mut remaining = BTreeSet::new();
        add_instance_addresses(&shown.prior_state["values"]["root_module"], &mut remaining);
        let vanished = of_managed_resources(shown.resource_drift)
            .filter(|drift| drift.actions == ["delete"])
            .map(|drift| drift.address);
        let changes = shown.resource_changes.iter();
        let refreshed = changes.filter_map(ShownChange::deleted_instance).collect();
        Ok(Self {
            address,
            refreshed,
            lineage: state.lineage,
            serial: state.serial,
            changes: of_managed_resources(shown.resource_changes).collect(),
            vanished: vanished.collect(),
            remaining,
        })
    }
}

/// Reads the plan's copy of the state. The one in `tfstate-prev` has no lineage or serial.
fn read_state(archive: &mut ZipArchive<File>) -> Result<State> {
    let entry = archive.by_name("tfstate").into_diagnostic()?;
    State::read(entry, Detail::Identifiers).into_diagnostic()
}

fn read_backend(archive: &mut ZipArchive<File>) -> Result<Option<PlanBackend>> {
    let mut bytes = Vec::new();
    let mut entry = archive.by_name("tfplan").into_diagnostic()?;
    entry.read_to_end(&mut bytes).into_diagnostic()?;
    let plan = PlanMessage::decode(bytes.as_slice()).into_diagnostic()?;
    Ok(plan.backend)
}

/// The one field that we need of `tfplan`. The tags are those of the engines' `planfile.proto`.
#[derive(Message)]
struct PlanMessage {
    #[prost(message, tag = "13")]
    backend: Option<PlanBackend>,
}

#[derive(Message)]
struct PlanBackend {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(message, tag = "2")]
    config: Option<DynamicValue>,
    #[prost(string, tag = "3")]
    workspace: String,
}

#[derive(Message)]
struct DynamicValue {
    #[prost(bytes, tag = "1")]
    msgpack: Vec<u8>,
}

impl PlanBackend {
    /// Works out the address by the same rules as for a unit's backend block.
    fn state_address(&self) -> Option<Address> {
        let mut packed = self.config.as_ref()?.msgpack.as_slice();
        let config = rmpv::decode::read_value(&mut packed).ok()?;
        let (location, _) = Location::of(&self.kind, |name| config[name].as_str().map(Value::from));
        Some(location.state()?.in_workspace(&self.workspace).address)
    }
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

/// Leaves out data sources and ephemeral resources, which are read and never destroyed.
fn of_managed_resources(changes: Vec<ShownChange>) -> impl Iterator<Item = PlannedChange> {
    changes
        .into_iter()
        .filter(|shown| !matches!(&*shown.mode, "data" | "ephemeral"))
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
