//! The `resources` of a version 4 state.
//!
//! A state can be very large, so each resource is cut down as soon as it has been parsed.
//! Throughout, `A` and `D` are what is [kept](Keep) of an instance's attributes and dependencies.

use super::address::spell_index;
use super::instance::Instance;
use super::keep::Keep;
use rustc_hash::FxHashSet;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use std::fmt::{self, Formatter};
use std::marker::PhantomData;
use std::sync::Arc;

/// What is kept of the list of resources.
pub struct Resources<A, D> {
    /// The instances of resources and data sources, in the file's order.
    pub instances: Vec<Instance>,
    /// One copy of each type, provider and account, which many instances share.
    shared_names: FxHashSet<Arc<str>>,
    kept: PhantomData<(A, D)>,
}

#[derive(Deserialize)]
#[serde(bound = "A: Keep, D: Keep")]
struct Resource<A, D> {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    provider: Option<String>,
    instances: Vec<Object<A, D>>,
}

/// The current object of an instance, or a deposed one.
#[derive(Deserialize)]
#[serde(bound = "A: Keep, D: Keep")]
struct Object<A, D> {
    index_key: Option<Json>,
    deposed: Option<IgnoredAny>,
    skip_destroy: Option<bool>,
    /// What the provider finds the resource by. Only Terraform writes it.
    identity: Option<Json>,
    /// With OpenTofu's provider `for_each`, the provider is here and not on the resource.
    provider: Option<String>,
    attributes: Option<A>,
    /// An object that no provider has upgraded since version 3 has its attributes here instead.
    attributes_flat: Option<A>,
    dependencies: Option<D>,
    /// Paths, each a list of steps such as `{"type": "get_attr", "value": "password"}`.
    sensitive_attributes: Option<Json>,
}

/// Returns the first step of each path.
fn top_level_names(paths: &Json) -> Box<[Box<str>]> {
    let paths = paths.as_array().into_iter().flatten();
    paths
        .filter_map(|path| path[0]["value"].as_str().map(Box::from))
        .collect()
}

impl<A: Keep, D: Keep> Resources<A, D> {
    fn add(&mut self, resource: Resource<A, D>) {
        let module = match resource.module {
            Some(module) if !module.is_empty() => module + ".",
            _ => String::new(),
        };
        let is_data_source = resource.mode == "data";
        let mode = if is_data_source { "data." } else { "" };
        for object in resource.instances {
            let provider = object.provider.as_deref().or(resource.provider.as_deref());
            let provider = provider.unwrap_or_default();
            let index = object.index_key.as_ref().map(spell_index);
            let index = index.unwrap_or_default();
            let account = object
                .identity
                .as_ref()
                .and_then(|identity| identity["account_id"].as_str());
            let mut instance = Instance {
                account: account
                    .filter(|_| resource.kind.starts_with("aws_"))
                    .map(|account| self.shared_name(account)),
                address: [&module, mode, &resource.kind, ".", &resource.name, &index].concat(),
                kind: self.shared_name(&resource.kind),
                provider: self.shared_name(provider),
                is_data_source,
                skip_destroy: object.skip_destroy.unwrap_or_default(),
                deposed: object.deposed.is_some(),
                sensitive: top_level_names(&object.sensitive_attributes.unwrap_or_default()),
                ..Instance::default()
            };
            if let Some(attributes) = object.attributes.or(object.attributes_flat) {
                attributes.keep_in(&mut instance);
            }
            if let Some(dependencies) = object.dependencies {
                dependencies.keep_in(&mut instance);
            }
            self.instances.push(instance);
        }
    }

    fn shared_name(&mut self, name: &str) -> Arc<str> {
        if let Some(shared) = self.shared_names.get(name) {
            return shared.clone();
        }
        let shared = Arc::<str>::from(name);
        self.shared_names.insert(shared.clone());
        shared
    }
}

impl<'de, A: Keep, D: Keep> Deserialize<'de> for Resources<A, D> {
    fn deserialize<T: Deserializer<'de>>(deserializer: T) -> Result<Self, T::Error> {
        // An empty value serves as the visitor, and fills itself.
        deserializer.deserialize_seq(Self {
            instances: Vec::new(),
            shared_names: FxHashSet::default(),
            kept: PhantomData,
        })
    }
}

impl<'de, A: Keep, D: Keep> Visitor<'de> for Resources<A, D> {
    type Value = Self;

    fn expecting(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of resources")
    }

    fn visit_seq<S: SeqAccess<'de>>(mut self, mut list: S) -> Result<Self, S::Error> {
        while let Some(resource) = list.next_element()? {
            self.add(resource);
        }
        Ok(self)
    }
}
