//! Reads a plan's own file, which is a zip archive unless OpenTofu has encrypted it.
//!
//! The messages here have the fields that we need of the engines' `planfile.proto`, with its tags.

use super::changes::{Changes, PlannedChange, is_managed};
use crate::backend::{Address, Location};
use crate::base::Result;
use crate::hcl::Value;
use crate::tfstate::{Detail, Instance, State, address_steps};
use miette::IntoDiagnostic;
use prost::Message;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use zip::ZipArchive;

/// The engines raise this number with any change that an older reader could misread.
const KNOWN_VERSION: u64 = 3;

/// The parts of a plan's file that we read.
pub struct Archive {
    plan: PlanMessage,
    /// The state after refreshing. The one in `tfstate-prev` has no lineage or serial.
    pub refreshed_state: State,
}

impl Archive {
    /// Returns `None` if the file is no zip archive. Fails if it is one that lacks a plan.
    pub fn open(file: &Path) -> Result<Option<Self>> {
        let Ok(mut zip) = ZipArchive::new(File::open(file).into_diagnostic()?) else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        let plan_entry = zip.by_name("tfplan");
        plan_entry
            .into_diagnostic()?
            .read_to_end(&mut bytes)
            .into_diagnostic()?;
        let state_entry = zip.by_name("tfstate").into_diagnostic()?;
        Ok(Some(Self {
            plan: PlanMessage::decode(bytes.as_slice()).into_diagnostic()?,
            refreshed_state: State::read(state_entry, Detail::Full).into_diagnostic()?,
        }))
    }

    /// Works out the address by the same rules as for a unit's backend block.
    pub fn state_address(&self) -> Option<Address> {
        let backend = self.plan.backend.as_ref()?;
        let mut packed = backend.config.as_ref()?.msgpack.as_slice();
        let config = rmpv::decode::read_value(&mut packed).ok()?;
        let argument = |name: &str| config[name].as_str().map(Value::from);
        let (location, _) = Location::of(&backend.kind, argument);
        Some(location.state()?.in_workspace(&backend.workspace).address)
    }

    /// Returns what `show -json` would say, or `None` unless every change is understood.
    pub fn changes(&self) -> Option<Changes> {
        if self.plan.version != KNOWN_VERSION || !self.refreshed_state.content.is_legible() {
            return None;
        }
        let mut planned = Vec::new();
        let mut refreshed = Vec::new();
        for message in of_managed_resources(&self.plan.resource_changes) {
            let change = message.understood()?;
            if change.actions == ["delete"] && message.deposed_key.is_empty() {
                refreshed.push(self.refreshed_instance(message)?);
            }
            planned.push(change);
        }
        let mut vanished = Vec::new();
        for message in of_managed_resources(&self.plan.resource_drift) {
            let drift = message.understood()?;
            if drift.actions == ["delete"] {
                vanished.push(drift.address);
            }
        }
        let remaining = self.refreshed_state.addresses().into_iter();
        Some(Changes {
            planned,
            refreshed,
            vanished,
            remaining: remaining.map(String::from).collect(),
        })
    }

    /// Returns the instance that a change is about, under its address before any `moved` block.
    fn refreshed_instance(&self, change: &InstanceChange) -> Option<Instance> {
        let objects = self.refreshed_state.objects_at(&change.address);
        let current = objects.iter().find(|object| !object.deposed)?;
        Some(Instance {
            address: change.address_in_state().into(),
            ..current.clone()
        })
    }
}

/// Returns the changes to managed resources, sorted by address. The file has them in no order.
fn of_managed_resources(changes: &[InstanceChange]) -> Vec<&InstanceChange> {
    let mut managed = Vec::from_iter(changes.iter().filter(|change| change.is_managed()));
    managed.sort_by_key(|change| &change.address);
    managed
}

#[derive(Message)]
struct PlanMessage {
    #[prost(uint64, tag = "1")]
    version: u64,
    #[prost(message, repeated, tag = "3")]
    resource_changes: Vec<InstanceChange>,
    #[prost(message, tag = "13")]
    backend: Option<PlanBackend>,
    /// What refreshing found to have changed outside the engine.
    #[prost(message, repeated, tag = "18")]
    resource_drift: Vec<InstanceChange>,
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

#[derive(Message)]
struct InstanceChange {
    #[prost(string, tag = "7")]
    deposed_key: String,
    #[prost(message, tag = "9")]
    change: Option<ChangeMessage>,
    /// The oldest engines leave this empty.
    #[prost(string, tag = "13")]
    address: String,
    /// This is empty unless a `moved` block applies.
    #[prost(string, tag = "14")]
    previous_address: String,
}

#[derive(Message)]
struct ChangeMessage {
    #[prost(int32, tag = "1")]
    action: i32,
}

impl InstanceChange {
    fn is_managed(&self) -> bool {
        let steps = address_steps(&self.address);
        let mut kinds = steps.iter().step_by(2).map(|step| step.name);
        kinds.find(|kind| *kind != "module").is_none_or(is_managed)
    }

    fn address_in_state(&self) -> &str {
        match self.previous_address.as_str() {
            "" => &self.address,
            previous => previous,
        }
    }

    /// Returns `None` for a change with no address, or with an action that we do not know.
    fn understood(&self) -> Option<PlannedChange> {
        let actions: &[&str] = match self.change.as_ref()?.action {
            0 => &["no-op"],
            1 => &["create"],
            3 => &["update"],
            5 => &["delete"],
            6 => &["delete", "create"],
            7 => &["create", "delete"],
            8 => &["forget"],
            // The two engines give the later numbers different meanings.
            _ => return None,
        };
        (!self.address.is_empty()).then(|| PlannedChange {
            address: self.address_in_state().into(),
            actions: actions.iter().map(ToString::to_string).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tfstate::Content;

    /// Returns how a plan with one change is read. Its state has only the instance `t.a`.
    fn read(version: u64, address: &str, previous: &str, action: i32) -> Option<String> {
        let change = InstanceChange {
            deposed_key: String::new(),
            change: Some(ChangeMessage { action }),
            address: address.into(),
            previous_address: previous.into(),
        };
        let instance = Instance::new("t.a", "t", &serde_json::json!({}));
        let archive = Archive {
            plan: PlanMessage {
                version,
                resource_changes: vec![change],
                ..PlanMessage::default()
            },
            refreshed_state: State {
                instances: vec![instance].into(),
                ..State::without_resources(Content::Resources)
            },
        };
        let planned = archive.changes()?.planned.into_iter();
        let spelled = planned.map(|it| format!("{} {}", it.actions.join("+"), it.address));
        Some(spelled.collect())
    }

    #[test]
    fn a_plan_that_is_not_wholly_understood_is_left_to_the_engine() {
        #[rustfmt::skip]
        let cases = [
            // The version, the address, the previous address and the action.
            ((3, "t.a", "", 5), Some("delete t.a")),
            ((3, "t.a", "t.old", 8), Some("forget t.old")),
            ((3, "module.data.t.a", "", 7), Some("create+delete module.data.t.a")),
            ((3, r#"module.m["a.b"].data.t.a"#, "", 2), Some("")),
            ((3, "ephemeral.t.a", "", 10), Some("")),
            ((4, "t.a", "", 5), None),
            ((3, "t.a", "", 9), None),
            ((3, "", "", 0), None),
            ((3, "t.absent", "", 5), None),
        ];
        for ((version, address, previous, action), expected) in cases {
            let read = read(version, address, previous, action);
            assert_eq!(read.as_deref(), expected, "{address} {action}");
        }
    }
}
