//! The `modules` of a version 3 state, which Terraform wrote up to 0.11.

use super::instance::Instance;
use super::keep::{Identifiers, Keep};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;

/// One module, with its own outputs and resources.
#[derive(Deserialize)]
pub struct Module {
    /// `root`, and then the name of each module call.
    path: Vec<String>,
    outputs: Option<BTreeMap<String, IgnoredAny>>,
    /// The keys are `TYPE.NAME` or `TYPE.NAME.INDEX`, after `data.` for a data source.
    resources: BTreeMap<String, Resource>,
}

#[derive(Deserialize)]
struct Resource {
    #[serde(rename = "type")]
    kind: String,
    primary: Option<Identifiers>,
}

impl Module {
    /// Whether it has no resource, no data source and no output.
    pub fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.outputs.as_ref().is_none_or(BTreeMap::is_empty)
    }

    /// Returns its managed instances, with their addresses as today's engines spell them.
    pub fn into_instances(self) -> Vec<Instance> {
        let calls = self.path.iter().skip(1);
        let module: String = calls.map(|name| format!("module.{name}.")).collect();

        let mut instances = Vec::new();
        for (key, resource) in self.resources {
            if key.starts_with("data.") {
                continue;
            }
            let parts: Vec<&str> = key.splitn(3, '.').collect();
            let address = match parts[..] {
                [kind, name, index] => format!("{module}{kind}.{name}[{index}]"),
                _ => format!("{module}{key}"),
            };
            let mut instance = Instance {
                address,
                kind: resource.kind.into(),
                ..Instance::default()
            };
            if let Some(identifiers) = resource.primary {
                identifiers.keep_in(&mut instance);
            }
            instances.push(instance);
        }
        instances
    }
}
