//! The `resources` of a version 4 state. Each is cut down as soon as it is read.

use super::Instance;
use regex::{Captures, Regex};
use rustc_hash::FxHashSet;
use serde::de::{DeserializeOwned, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::sync::{Arc, LazyLock};

/// A part of an instance, and what is kept of it.
pub trait Keep: DeserializeOwned {
    fn keep(self, instance: &mut Instance);
}

#[derive(Deserialize)]
pub struct Ids {
    id: Option<Json>,
    self_link: Option<Json>,
    arn: Option<Json>,
}

fn identifier(value: Option<&Json>) -> Option<Box<str>> {
    match value? {
        Json::String(text) if !text.is_empty() => Some(text.as_str().into()),
        Json::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

impl Keep for Ids {
    fn keep(self, instance: &mut Instance) {
        instance.ids = [self.id, self.self_link, self.arn].map(|value| identifier(value.as_ref()));
    }
}

impl Keep for Json {
    fn keep(self, instance: &mut Instance) {
        instance.ids = ["id", "self_link", "arn"].map(|name| identifier(self.get(name)));
        instance.attributes = Some(Box::new(self));
    }
}

impl Keep for Vec<String> {
    fn keep(self, instance: &mut Instance) {
        instance.dependencies = self;
    }
}

impl Keep for IgnoredAny {
    fn keep(self, _: &mut Instance) {}
}

impl<K: Keep> Keep for Option<K> {
    fn keep(self, instance: &mut Instance) {
        if let Some(part) = self {
            part.keep(instance);
        }
    }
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

#[derive(Deserialize)]
#[serde(bound = "A: Keep, D: Keep")]
struct Object<A, D> {
    index_key: Option<Json>,
    deposed: Option<IgnoredAny>,
    /// With OpenTofu's provider `for_each`, it is here and not on the resource.
    provider: Option<String>,
    attributes: Option<A>,
    attributes_flat: Option<A>,
    dependencies: Option<D>,
}

pub struct Resources<A, D> {
    pub managed: Vec<Instance>,
    /// One entry at least if there is any data source.
    pub data_providers: BTreeSet<String>,
    /// Types and providers, which many instances share.
    names: FxHashSet<Arc<str>>,
    kept: PhantomData<(A, D)>,
}

impl<A: Keep, D: Keep> Resources<A, D> {
    fn shared(&mut self, name: &str) -> Arc<str> {
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name = Arc::<str>::from(name);
            self.names.insert(name.clone());
            name
        })
    }

    fn add(&mut self, resource: Resource<A, D>) {
        let module = resource
            .module
            .filter(|module| !module.is_empty())
            .map_or(String::new(), |module| module + ".");
        for object in resource.instances {
            let provider = object
                .provider
                .as_deref()
                .or(resource.provider.as_deref())
                .unwrap_or_default();
            if resource.mode == "data" {
                self.data_providers.insert(provider.into());
                continue;
            }
            let mut instance = Instance {
                address: [
                    &module,
                    &resource.kind,
                    ".",
                    &resource.name,
                    &index(object.index_key),
                ]
                .concat(),
                kind: self.shared(&resource.kind),
                provider: self.shared(provider),
                deposed: object.deposed.is_some(),
                ..Instance::default()
            };
            object
                .attributes
                .or(object.attributes_flat)
                .keep(&mut instance);
            object.dependencies.keep(&mut instance);
            self.managed.push(instance);
        }
    }
}

/// As the engines print it, so that it compares equal to the addresses in their plans.
fn index(key: Option<Json>) -> String {
    static ESCAPED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"[$%]\{|["\\]|[\p{C}\p{Z}&&[^ ]]"#).expect("the pattern is valid")
    });
    let escape = |found: &Captures<'_>| match found[0].chars().next().unwrap_or_default() {
        mark @ ('$' | '%') => format!("{mark}{mark}{{"),
        c @ ('"' | '\\' | '\n' | '\r' | '\t') => c.escape_default().to_string(),
        c @ ..='\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        c => format!("\\U{:08x}", u32::from(c)),
    };
    match key {
        None => String::new(),
        Some(Json::String(key)) => format!("[\"{}\"]", ESCAPED.replace_all(&key, escape)),
        Some(number) => format!("[{number}]"),
    }
}

impl<'de, A: Keep, D: Keep> Deserialize<'de> for Resources<A, D> {
    fn deserialize<T: Deserializer<'de>>(deserializer: T) -> Result<Self, T::Error> {
        deserializer.deserialize_seq(Self {
            managed: Vec::new(),
            data_providers: BTreeSet::new(),
            names: FxHashSet::default(),
            kept: PhantomData,
        })
    }
}

impl<'de, A: Keep, D: Keep> Visitor<'de> for Resources<A, D> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a list of resources")
    }

    fn visit_seq<S: SeqAccess<'de>>(mut self, mut list: S) -> Result<Self, S::Error> {
        while let Some(resource) = list.next_element()? {
            self.add(resource);
        }
        Ok(self)
    }
}
