//! One resource instance in a state.

use super::address::steps;
use super::attributes::Attributes;
use super::full_name::last_segment;
use super::resource_types::{ResourceType, TABLE};
use jiff::Timestamp;
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;
use std::sync::Arc;

/// One object of a resource or a data source.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// Its address as the engines print it, such as `module.m["a"].type.name[0]`.
    pub address: String,
    /// The resource's type.
    pub kind: Arc<str>,
    /// Its provider configuration, which [`ProviderRef`](super::ProviderRef) can parse. This is
    /// empty in a state of version 3.
    pub provider: Arc<str>,
    /// The lineage of its state, or the empty string if it comes from no state.
    pub lineage: Arc<str>,
    /// Its AWS account, where the state tells that outside its attributes.
    pub account: Option<Arc<str>>,
    pub is_data_source: bool,
    /// Whether it stands for an `import` block, whose ID may have any form that a provider takes.
    pub is_import: bool,
    /// Whether it is an old object that waits to be deleted, beside the current one.
    pub deposed: bool,
    /// Whether OpenTofu has recorded `lifecycle { destroy = false }` for it.
    pub skip_destroy: bool,
    /// Its identifiers, or with [`Detail::Full`](super::Detail) all its attributes.
    pub attributes: Attributes,
    /// The top-level attributes of which the state marks any part as sensitive.
    pub sensitive: Box<[Box<str>]>,
    /// The resources that it depends on, with no index at any level. Only
    /// [`Detail::Full`](super::Detail) keeps them.
    pub dependencies: Vec<String>,
}

/// The state that a `terraform_remote_state` data source reads.
pub struct RemoteState<'a> {
    /// The backend's type, such as `gcs`.
    pub backend: &'a str,
    pub workspace: Option<&'a str>,
    /// The backend's settings, which may hold secrets. Nested ones have dotted names.
    pub config: BTreeMap<&'a str, &'a str>,
}

impl Instance {
    /// Makes an instance from an object of attributes, as a state or an engine's plan has them.
    pub fn new(address: &str, kind: &str, attributes: &Json) -> Self {
        Self {
            address: address.into(),
            kind: kind.into(),
            attributes: Attributes::new(attributes),
            ..Self::default()
        }
    }

    /// Makes the instance that an `import` block will bring into a state.
    pub fn imported(address: &str, kind: &str, id: &str) -> Self {
        let attributes = manifest_in(id).unwrap_or_else(|| json!({"id": id}));
        Self {
            is_import: true,
            ..Self::new(address, kind, &attributes)
        }
    }

    /// Returns what the table says of its type.
    pub(super) fn facts(&self) -> &'static ResourceType {
        TABLE.facts_of(&TABLE.family_of(&self.kind))
    }

    /// Whether the state marks a top-level attribute, or a part of it, as sensitive.
    pub(super) fn is_sensitive(&self, name: &str) -> bool {
        self.sensitive.iter().any(|each| **each == *name)
    }

    /// Whether its type is charged for while it is idle.
    pub fn may_bill(&self) -> bool {
        let is_listed = |kind: &str| TABLE.billable.contains(kind);
        is_listed(&self.kind) || is_listed(&TABLE.family_of(&self.kind))
    }

    /// Whether the two have one type, or versions or aliases of one type.
    pub fn has_type_of(&self, other: &Self) -> bool {
        TABLE.family_of(&self.kind) == TABLE.family_of(&other.kind)
    }

    /// Returns those of its `id`, `self_link` and `arn` that are set.
    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        let paths = TABLE.every_type.ids.iter();
        paths.filter_map(|path| self.attributes.get(path))
    }

    /// Returns the attribute that shows another version of this instance to be a new resource
    /// under the old name. An attribute that either version lacks shows nothing.
    pub fn differing_unique_id(&self, other: &Self) -> Option<&'static str> {
        let both = |path: &str| self.attributes.get(path).zip(other.attributes.get(path));
        let differs = |path: &&String| both(path).is_some_and(|(ours, theirs)| ours != theirs);
        // An API may give one time with another offset or precision on another day.
        let second = |text: &str| text.parse::<Timestamp>().ok().map(Timestamp::as_second);
        let is_another_time = |path: &&String| {
            let times = both(path).and_then(|(ours, theirs)| second(ours).zip(second(theirs)));
            times.is_some_and(|(ours, theirs)| ours.abs_diff(theirs) > 1)
        };
        let every_type = &TABLE.every_type;
        let mut ids = self.facts().unique_id.iter().chain(&every_type.unique_ids);
        let mut times = every_type.creation_times.iter();
        let path = ids.find(differs).or_else(|| times.find(is_another_time))?;
        Some(path)
    }

    /// Returns the URL of the bucket that it is, such as `s3://name`.
    pub fn bucket_url(&self) -> Option<String> {
        let facts = self.facts();
        let scheme = facts.scheme.as_ref()?;
        let name = self.attributes.get(facts.name.as_deref().unwrap_or("name"));
        // An `import` block may put the project before the name.
        let name = name.or(self.attributes.get("id").map(last_segment))?;
        Some(format!("{scheme}://{name}"))
    }

    /// Returns the state that it reads, if it is a `terraform_remote_state` data source.
    pub fn remote_state(&self) -> Option<RemoteState<'_>> {
        if &*self.kind != "terraform_remote_state" {
            return None;
        }
        let settings = self.attributes.iter().filter_map(|attribute| {
            Some((attribute.path.strip_prefix("config.")?, &*attribute.text))
        });
        Some(RemoteState {
            backend: self.attributes.get("backend")?,
            workspace: self.attributes.get("workspace"),
            config: settings.collect(),
        })
    }

    /// Returns its address with no index at any level, which is how `dependencies` spell it.
    pub fn resource(&self) -> String {
        let names: Vec<&str> = steps(&self.address).iter().map(|step| step.name).collect();
        names.join(".")
    }
}

/// Reads the ID by which a Kubernetes manifest is imported: `apiVersion=v1,kind=Secret,name=db`.
fn manifest_in(id: &str) -> Option<Json> {
    let pairs = id.split(',').filter_map(|pair| pair.trim().split_once('='));
    let parts: BTreeMap<&str, &str> = pairs.collect();
    let metadata = json!({"name": parts.get("name")?, "namespace": parts.get("namespace")});
    Some(json!({"manifest": {"kind": parts.get("kind")?, "metadata": metadata}}))
}
