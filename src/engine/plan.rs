//! Reads what a saved plan would do, and to which state.
//!
//! `show -json` lists the changes, but says nothing of the state that they are for. That is read
//! from the plan file itself, which is a zip archive.

use crate::backend::{Address, Location};
use crate::base::Result;
use crate::hcl::Value;
use crate::tfstate::{Detail, State};
use miette::{IntoDiagnostic, WrapErr, bail};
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
    /// What it would do to each instance that is not a data source.
    pub changes: Vec<PlannedChange>,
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
    /// Reads a plan from its file, and from what `show -json` printed for it.
    ///
    /// Fails if the plan is encrypted, or if either is not in the form that the engines write.
    pub(super) fn read(file: &Path, show_output: &str) -> Result<Self> {
        let mut archive = open_archive(file)?;
        let state = read_state(&mut archive).wrap_err(UNREADABLE)?;
        let backend = read_backend(&mut archive).wrap_err(UNREADABLE)?;
        let shown = ShownPlan::parse(show_output).wrap_err(UNREADABLE)?;

        let mut remaining = BTreeSet::new();
        add_instance_addresses(&shown.prior_state["values"]["root_module"], &mut remaining);
        let vanished = without_data_sources(shown.resource_drift)
            .filter(|drift| drift.actions == ["delete"])
            .map(|drift| drift.address);
        Ok(Self {
            address: backend.and_then(|backend| backend.state_address()),
            lineage: state.lineage,
            serial: state.serial,
            changes: without_data_sources(shown.resource_changes).collect(),
            vanished: vanished.collect(),
            remaining,
        })
    }
}

fn open_archive(file: &Path) -> Result<ZipArchive<File>> {
    let file = File::open(file).into_diagnostic().wrap_err(UNREADABLE)?;
    // The engine has just written it, so the only reason for it to be no zip is encryption.
    let Ok(archive) = ZipArchive::new(file) else {
        bail!(
            help = "Run again with --from state, or without plan encryption.",
            "the saved plan is encrypted, so it cannot be checked"
        );
    };
    Ok(archive)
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
    change: ShownActions,
}

#[derive(Deserialize)]
struct ShownActions {
    actions: Vec<String>,
}

impl ShownPlan {
    /// Reads the JSON from among whatever the unit's hooks have printed before and after it.
    fn parse(output: &str) -> Result<Self> {
        let start = output.find(r#"{"format_version""#).unwrap_or(0);
        let mut json = serde_json::Deserializer::from_str(&output[start..]);
        Self::deserialize(&mut json).into_diagnostic()
    }
}

fn without_data_sources(changes: Vec<ShownChange>) -> impl Iterator<Item = PlannedChange> {
    changes
        .into_iter()
        .filter(|shown| shown.mode != "data")
        .map(|shown| PlannedChange {
            address: shown.previous_address.unwrap_or(shown.address),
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
