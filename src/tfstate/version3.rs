//! The `modules` of a version 3 state, which Terraform wrote up to 0.11.

use super::instance::Instance;
use super::keep::Keep;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use std::collections::BTreeMap;

/// One module, with its own outputs and resources. `A` is what is [kept](Keep) of attributes.
#[derive(Deserialize)]
#[serde(bound = "A: Keep")]
pub struct Module<A> {
    /// `root`, and then the name of each module call.
    path: Vec<String>,
    outputs: Option<BTreeMap<String, IgnoredAny>>,
    /// The keys are `TYPE.NAME` or `TYPE.NAME.INDEX`, after `data.` for a data source.
    resources: BTreeMap<String, Resource<A>>,
}

#[derive(Deserialize)]
#[serde(bound = "A: Keep")]
struct Resource<A> {
    #[serde(rename = "type")]
    kind: String,
    primary: Option<Object<A>>,
}

#[derive(Deserialize)]
#[serde(bound = "A: Keep")]
struct Object<A> {
    id: Option<String>,
    attributes: Option<A>,
}

impl<A: Keep> Module<A> {
    /// Whether it has no resource, no data source and no output.
    pub fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.outputs.as_ref().is_none_or(BTreeMap::is_empty)
    }

    /// Returns its instances, with their addresses as today's engines spell them.
    pub fn into_instances(self) -> Vec<Instance> {
        let calls = self.path.iter().skip(1);
        let module: String = calls.map(|name| format!("module.{name}.")).collect();

        let mut instances = Vec::new();
        for (key, resource) in self.resources {
            let (mode, key) = match key.strip_prefix("data.") {
                Some(rest) => ("data.", rest),
                None => ("", key.as_str()),
            };
            let parts: Vec<&str> = key.splitn(3, '.').collect();
            let address = match parts[..] {
                [kind, name, index] => format!("{module}{mode}{kind}.{name}[{index}]"),
                _ => format!("{module}{mode}{key}"),
            };
            let id = resource.primary.as_ref().map(|object| &object.id);
            let mut instance = Instance {
                is_data_source: !mode.is_empty(),
                ..Instance::new(&address, &resource.kind, &json!({"id": id}))
            };
            if let Some(attributes) = resource.primary.and_then(|object| object.attributes) {
                attributes.keep_in(&mut instance);
            }
            instances.push(instance);
        }
        instances
    }
}
