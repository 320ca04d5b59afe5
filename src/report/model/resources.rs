//! The instances that a state tracks.

use crate::base::text::count;
use crate::tfstate::State;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Managed instances, sorted by address. A deposed object is not listed beside the current one.
#[derive(Default)]
pub struct Resources(Vec<Resource>);

struct Resource {
    address: String,
    kind: Arc<str>,
}

/// The instances of one resource type.
pub struct TypeGroup<'a> {
    pub kind: &'a str,
    pub addresses: Vec<&'a str>,
}

impl TypeGroup<'_> {
    /// Returns how many there are of which type, as in "3 × google_compute_disk".
    pub fn heading(&self) -> String {
        format!("{} × {}", self.addresses.len(), self.kind)
    }
}

impl Resources {
    /// Returns what a state tracks, or `None` if that cannot be read. No state tracks nothing.
    pub(super) fn of(state: Option<&State>) -> Option<Self> {
        let Some(state) = state else {
            return Some(Self::default());
        };
        if !state.content.is_legible() {
            return None;
        }
        let mut resources: Vec<Resource> = state
            .instances
            .iter()
            .map(|instance| Resource {
                address: instance.address.clone(),
                kind: instance.kind.clone(),
            })
            .collect();
        resources.dedup_by(|later, earlier| later.address == earlier.address);
        Some(Self(resources))
    }

    /// Returns how many instances there are.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Returns each instance's address.
    pub fn addresses(&self) -> Vec<&str> {
        self.0
            .iter()
            .map(|resource| resource.address.as_str())
            .collect()
    }

    /// Returns each type with its instances, the most numerous first.
    pub fn by_type(&self) -> Vec<TypeGroup<'_>> {
        let mut types = BTreeMap::<&str, Vec<&str>>::new();
        for resource in &self.0 {
            types
                .entry(&resource.kind)
                .or_default()
                .push(&resource.address);
        }
        let mut groups: Vec<TypeGroup<'_>> = types
            .into_iter()
            .map(|(kind, addresses)| TypeGroup { kind, addresses })
            .collect();
        groups.sort_by_key(|group| Reverse(group.addresses.len()));
        groups
    }

    /// Describes them in at most `most` lines: a few by name, and many by type.
    pub fn summary(&self, most: usize) -> Vec<String> {
        if self.count() <= most {
            return self.addresses().into_iter().map(String::from).collect();
        }
        let groups = self.by_type();
        if groups.len() <= most {
            return groups.iter().map(TypeGroup::heading).collect();
        }
        let (shown, others) = groups.split_at(most - 1);
        let others: usize = others.iter().map(|group| group.addresses.len()).sum();
        let mut lines: Vec<String> = shown.iter().map(TypeGroup::heading).collect();
        lines.push(format!("and {}", count(others, "other resource")));
        lines
    }
}
