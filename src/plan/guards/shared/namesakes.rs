//! Tells which of several resources with one name a state means, by the states' addresses.
//!
//! A state does not say which cluster a release is in. Where both `dev/namespaces` and
//! `prod/namespaces` track a namespace `shop`, a release in `prod/web` is taken to mean the second.

use crate::backend::Address;
use rustc_hash::{FxHashMap, FxHashSet};

/// The bucket, the folders and the object's name in a state's address.
type Segments = FxHashSet<String>;

/// The states that track another resource with the type and name of a destroyed one.
pub struct Namesakes {
    target: Segments,
    states: Vec<Segments>,
    /// For each segment that the target lacks, the positions of the states that have it.
    by_segment: FxHashMap<String, Vec<usize>>,
}

impl Namesakes {
    /// `target` is the state that tracks the destroyed resource.
    pub fn new(target: &Address) -> Self {
        Self {
            target: segments(target),
            states: Vec::new(),
            by_segment: FxHashMap::default(),
        }
    }

    /// Notes that a state tracks a namesake.
    pub fn add(&mut self, state: &Address) {
        let segments = segments(state);
        for segment in segments.difference(&self.target) {
            let positions = self.by_segment.entry(segment.clone()).or_default();
            positions.push(self.states.len());
        }
        self.states.push(segments);
    }

    /// Whether one of them shares with a state's address all that the target does, and more.
    pub fn has_one_nearer_to(&self, state: &Address) -> bool {
        let own = segments(state);
        let shares_more = own.iter().filter_map(|each| self.by_segment.get(each));
        shares_more.flatten().any(|&position| {
            let mut shared_with_target = own.intersection(&self.target);
            shared_with_target.all(|each| self.states[position].contains(each))
        })
    }
}

fn segments(state: &Address) -> Segments {
    state.url().split('/').map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namesake_is_meant_only_if_nothing_in_the_address_points_to_the_target() {
        let address = |path| Address::parse(&format!("gs://b/{path}/default.tfstate")).unwrap();
        for (target, namesake, state, is_meant) in [
            ("dev/ns", "prod/ns", "prod/web", true),
            ("ns/dev", "ns/prod", "web/prod", true),
            ("dev/ns", "prod/web", "prod/web", true),
            ("dev/ns", "prod/ns", "dev/web", false),
            ("dev/ns", "prod/ns", "web", false),
            ("dev/ns", "prod/apps/web", "dev/apps/web", false),
            ("ns/dev", "web/prod", "web/dev", false),
        ] {
            let mut namesakes = Namesakes::new(&address(target));
            namesakes.add(&address(namesake));
            let found = namesakes.has_one_nearer_to(&address(state));
            assert_eq!(found, is_meant, "{target} {namesake} {state}");
        }
    }
}
