//! The names of the resources that a state tracks.
//!
//! A state is as old as its last apply, so it may hold what its unit gave away long ago, or what
//! another unit at the same address made. Its names show that where history cannot.

use super::profile::Profile;
use super::wording::words;
use crate::tfstate::{Instance, State};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A resource's name in its cloud.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResourceName {
    /// The resource's type.
    pub kind: Arc<str>,
    pub name: String,
}

/// What a unit's settings say of whether it made the resources in a state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// Some resource bears a name that the unit spells out.
    Fits,
    /// The unit spells out names, and no resource bears any of them.
    Stranger,
    /// The unit spells out no name.
    Silent,
}

/// The names in some states, in each form in which a configuration may have spelled them.
#[derive(Default)]
pub struct TrackedNames(BTreeSet<ResourceName>);

impl TrackedNames {
    /// Collects the names of the states' managed resources.
    pub fn of<'a>(states: impl IntoIterator<Item = &'a State>) -> Self {
        let mut names = BTreeSet::new();
        for instance in states.into_iter().flat_map(|state| state.instances.iter()) {
            let Some(name) = name_of(instance) else {
                continue;
            };
            for spelling in [Some(name), without_generated_suffix(name)] {
                names.extend(spelling.map(|name| ResourceName {
                    kind: instance.kind.clone(),
                    name: name.into(),
                }));
            }
        }
        Self(names)
    }

    /// Returns each name with its type.
    pub fn iter(&self) -> impl Iterator<Item = &ResourceName> {
        self.0.iter()
    }

    /// Returns the names of the resources of one type.
    pub fn of_type(&self, kind: &str) -> Self {
        let names = self.iter().filter(|each| *each.kind == *kind);
        Self(names.cloned().collect())
    }

    /// Whether some resource's name holds all the words of a text in a row, as `prod-orders-db`
    /// holds `orders-db`.
    pub fn bears(&self, text: &str) -> bool {
        let wanted = words(text);
        let holds_them = |each: &ResourceName| {
            let name = words(&each.name);
            name.windows(wanted.len()).any(|run| run == wanted)
        };
        !wanted.is_empty() && self.iter().any(holds_them)
    }

    /// Compares the names with those that a unit spells out.
    pub(super) fn fit_of(&self, unit: &Profile) -> Fit {
        let spelled = unit.naming_settings().filter(|it| it.is_literal());
        let mut spelled = spelled.peekable();
        if spelled.peek().is_none() {
            Fit::Silent
        } else if spelled.any(|it| self.bears(&it.text)) {
            Fit::Fits
        } else {
            Fit::Stranger
        }
    }
}

fn name_of(instance: &Instance) -> Option<&str> {
    let attributes = &instance.attributes;
    let end_of_id = || attributes.get("id")?.rsplit(['/', ':']).next();
    let name = instance.given_name().or_else(end_of_id)?;
    name.contains(char::is_alphabetic).then_some(name)
}

/// Returns `orders` for `orders-4f1c`, as `name_prefix` or a random ID makes it. A short number, as
/// in `pool-2`, is a part of the name.
fn without_generated_suffix(name: &str) -> Option<&str> {
    const SHORTEST_SUFFIX: usize = 4;
    let (stem, suffix) = name.rsplit_once(['-', '_'])?;
    let is_generated = suffix.len() >= SHORTEST_SUFFIX && suffix.contains(char::is_numeric);
    is_generated.then_some(stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_suffix_with_a_digit_is_taken_as_generated() {
        let cases = [
            ("orders-4f1c", Some("orders")),
            ("orders_db_20260101", Some("orders_db")),
            ("pool-2", None),
            ("orders-events", None),
            ("orders4f1c", None),
        ];
        for (name, expected) in cases {
            assert_eq!(without_generated_suffix(name), expected, "{name}");
        }
    }
}
