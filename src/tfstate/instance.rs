//! One resource instance in a state, and what identifies the real resource behind it.

use super::address::steps;
use serde_json::Value as Json;
use std::sync::Arc;

/// The types whose identifiers are constants, hashes or small numbers, and so match by accident.
/// Every `random_password` has the ID `none`, for example.
const TYPES_WITH_ACCIDENTAL_IDS: [&str; 3] = ["random_", "time_", "local_"];

/// One object of a managed resource.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// Its address as the engines print it, such as `module.m["a"].type.name[0]`.
    pub address: String,
    /// The resource's type.
    pub kind: Arc<str>,
    /// Its provider configuration, which [`ProviderRef`](super::ProviderRef) can parse. This is
    /// empty in a state of version 3.
    pub provider: Arc<str>,
    /// Its `id`, `self_link` and `arn`, in that order.
    pub ids: [Option<Box<str>>; 3],
    /// Whether it is an old object that waits to be deleted, beside the current one.
    pub deposed: bool,
    /// All its attributes. Only [`Detail::Full`](super::Detail) keeps them.
    pub attributes: Option<Box<Json>>,
    /// The resources that it depends on, with no index at any level. Only
    /// [`Detail::Full`](super::Detail) keeps them.
    pub dependencies: Vec<String>,
}

/// One name for a real resource. Two instances track the same resource if they share any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity<'a> {
    /// The resource's type.
    pub kind: &'a str,
    /// Its `id`, `self_link` or `arn`.
    pub id: &'a str,
    /// The state's lineage, if the identifier means something only within one.
    pub lineage: Option<&'a str>,
}

impl Instance {
    /// Returns an identity for each of its identifiers. `lineage` is that of its state.
    pub fn identities<'a>(&'a self, lineage: &'a str) -> impl Iterator<Item = Identity<'a>> {
        let matches_by_accident = TYPES_WITH_ACCIDENTAL_IDS
            .iter()
            .any(|prefix| self.kind.starts_with(prefix));
        let lineage = matches_by_accident.then_some(lineage);
        self.ids.iter().flatten().map(move |id| Identity {
            kind: &self.kind,
            id,
            lineage,
        })
    }

    /// Whether it has any identifier by which to compare it with another instance.
    pub fn has_identity(&self) -> bool {
        self.ids.iter().any(Option::is_some)
    }

    /// Returns a top-level attribute, if it has one of that name and attributes were kept.
    pub fn attribute(&self, name: &str) -> Option<&Json> {
        self.attributes.as_ref()?.get(name)
    }

    /// Whether the two lie in different instances of one module call, as in `m[0]` and `m[1]`.
    pub fn is_in_sibling_module_of(&self, other: &Self) -> bool {
        let our_steps = steps(&self.address);
        let their_steps = steps(&other.address);
        let (our_pairs, _) = our_steps.as_chunks();
        let (their_pairs, _) = their_steps.as_chunks();

        for ([our_kind, ours], [their_kind, theirs]) in our_pairs.iter().zip(their_pairs) {
            let both_are_modules = our_kind.name == "module" && their_kind.name == "module";
            if !both_are_modules || ours.name != theirs.name {
                return false;
            }
            if ours.index != theirs.index {
                return true;
            }
        }
        false
    }

    /// Returns its address with no index at any level, which is how `dependencies` spell it.
    pub fn resource(&self) -> String {
        let names: Vec<&str> = steps(&self.address).iter().map(|step| step.name).collect();
        names.join(".")
    }
}
