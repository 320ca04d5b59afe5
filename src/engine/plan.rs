//! What a saved plan would do, and to which state.

use crate::backend::{Address, Location};
use crate::base::{Error, ErrorExt, Result};
use crate::hcl::Value;
use crate::tfstate::{Detail, State};
use miette::{IntoDiagnostic, WrapErr};
use prost::Message;
use serde::Deserialize;
use serde_json::Value as Json;
use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

pub struct EnginePlan {
    /// The state object that it would write, workspace included.
    pub address: Option<Address>,
    pub lineage: String,
    pub serial: u64,
    /// To managed instances.
    pub changes: Vec<PlannedChange>,
    /// The instances that the provider could not find.
    pub vanished: Vec<String>,
    /// The instances that are still there after refreshing, or were not looked at.
    pub remaining: BTreeSet<String>,
}

pub struct PlannedChange {
    /// As the state has it, before any `moved` block.
    pub address: String,
    pub actions: Vec<String>,
}

#[derive(Deserialize)]
struct Shown {
    #[serde(default)]
    resource_changes: Vec<ShownChange>,
    #[serde(default)]
    resource_drift: Vec<ShownChange>,
    #[serde(default)]
    prior_state: Json,
}

fn add_addresses(module: &Json, found: &mut BTreeSet<String>) {
    let list = |name: &str| module[name].as_array().into_iter().flatten();
    found.extend(
        list("resources").filter_map(|resource| resource["address"].as_str().map(String::from)),
    );
    list("child_modules").for_each(|child| add_addresses(child, found));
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

/// The part of the engines' plan format that names the backend. `show -json` leaves it out.
#[derive(Message)]
struct PlanFile {
    #[prost(message, tag = "13")]
    backend: Option<PlanBackend>,
}

#[derive(Message)]
struct PlanBackend {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(message, tag = "2")]
    config: Option<Packed>,
    #[prost(string, tag = "3")]
    workspace: String,
}

#[derive(Message)]
struct Packed {
    #[prost(bytes, tag = "1")]
    msgpack: Vec<u8>,
}

impl EnginePlan {
    /// `shown` is the output of `show -json`, among whatever hooks have printed.
    pub(super) fn read(file: &Path, shown: &str) -> Result<Self> {
        let reading = "cannot read the saved plan";
        let mut archive = zip::ZipArchive::new(
            std::fs::File::open(file)
                .into_diagnostic()
                .wrap_err(reading)?,
        )
        .map_err(|_| {
            Error::msg("the saved plan is encrypted, so it cannot be checked")
                .with_hint("Run again with --from state, or without plan encryption.")
        })?;
        let state = State::read(
            archive
                .by_name("tfstate")
                .into_diagnostic()
                .wrap_err(reading)?,
            Detail::Identifiers,
        )
        .into_diagnostic()
        .wrap_err(reading)?;
        let mut bytes = Vec::new();
        archive
            .by_name("tfplan")
            .into_diagnostic()
            .wrap_err(reading)?
            .read_to_end(&mut bytes)
            .into_diagnostic()
            .wrap_err(reading)?;
        let backend = PlanFile::decode(&bytes[..])
            .into_diagnostic()
            .wrap_err(reading)?
            .backend;

        let json = &shown[shown.find("{\"format_version\"").unwrap_or(0)..];
        let shown = Shown::deserialize(&mut serde_json::Deserializer::from_str(json))
            .into_diagnostic()
            .wrap_err(reading)?;
        let managed = |changes: Vec<ShownChange>| {
            let managed = changes.into_iter().filter(|change| change.mode != "data");
            managed.map(|each| PlannedChange {
                address: each.previous_address.unwrap_or(each.address),
                actions: each.change.actions,
            })
        };
        let mut remaining = BTreeSet::new();
        add_addresses(&shown.prior_state["values"]["root_module"], &mut remaining);
        Ok(Self {
            remaining,
            address: backend.as_ref().and_then(address),
            lineage: state.lineage,
            serial: state.serial,
            changes: managed(shown.resource_changes).collect(),
            vanished: managed(shown.resource_drift)
                .filter(|drift| drift.actions == ["delete"])
                .map(|drift| drift.address)
                .collect(),
        })
    }
}

fn address(backend: &PlanBackend) -> Option<Address> {
    let config = rmpv::decode::read_value(&mut &backend.config.as_ref()?.msgpack[..]).ok()?;
    let (location, _) = Location::of(&backend.kind, |name| config[name].as_str().map(Value::from));
    Some(location.state()?.in_workspace(&backend.workspace).address)
}
