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
    may_bill: bool,
}

/// The instances of one resource type.
pub struct TypeGroup<'a> {
    pub kind: &'a str,
    pub may_bill: bool,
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
                may_bill: instance.may_bill(),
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

    /// Returns the addresses of the instances that may bill while they are idle.
    pub fn billable(&self) -> Vec<&str> {
        let billable = self.0.iter().filter(|resource| resource.may_bill);
        billable.map(|resource| resource.address.as_str()).collect()
    }

    /// Returns each type with its instances: those that may bill first, then the most numerous.
    pub fn by_type(&self) -> Vec<TypeGroup<'_>> {
        let mut types = BTreeMap::<&str, TypeGroup<'_>>::new();
        for resource in &self.0 {
            let group = types.entry(&resource.kind).or_insert_with(|| TypeGroup {
                kind: &resource.kind,
                may_bill: resource.may_bill,
                addresses: Vec::new(),
            });
            group.addresses.push(&resource.address);
        }
        let mut groups: Vec<TypeGroup<'_>> = types.into_values().collect();
        groups.sort_by_key(|group| Reverse((group.may_bill, group.addresses.len())));
        groups
    }

    /// Describes them in about `most` lines: a few by name, and many by type. A type that may bill
    /// always gets its line.
    pub fn summary(&self, most: usize) -> Vec<String> {
        let groups = self.by_type();
        let marked = |group: &TypeGroup<'_>, text: &str| match group.may_bill {
            true => format!("{text} (may bill)"),
            false => text.into(),
        };
        let mut lines = Vec::new();
        if self.count() <= most {
            for group in &groups {
                lines.extend(group.addresses.iter().map(|address| marked(group, address)));
            }
            return lines;
        }
        let billable = groups.iter().filter(|group| group.may_bill).count();
        let room = if groups.len() <= most {
            groups.len()
        } else {
            most - 1
        };
        let (shown, others) = groups.split_at(room.max(billable));
        lines.extend(shown.iter().map(|group| marked(group, &group.heading())));
        lines.extend(others_in(others));
        lines
    }

    /// Describes them in one line, which names every type that may bill and only counts the rest.
    pub fn gist(&self) -> String {
        let groups = self.by_type();
        let (billable, others) = groups.split_at(groups.partition_point(|it| it.may_bill));
        if billable.is_empty() {
            return count(self.count(), "resource");
        }
        let types = Vec::from_iter(billable.iter().map(TypeGroup::heading)).join(", ");
        match others_in(others) {
            Some(others) => format!("{types} {others}"),
            None => types,
        }
    }
}

fn others_in(groups: &[TypeGroup<'_>]) -> Option<String> {
    let others: usize = groups.iter().map(|group| group.addresses.len()).sum();
    (others > 0).then(|| format!("and {}", count(others, "other resource")))
}
