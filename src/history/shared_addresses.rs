//! Notes where two units have had one address at different times. Which of them wrote the state
//! there depends on when they were applied, and git does not know that.

use super::former::Former;
use crate::backend::Address;
use crate::terragrunt::{Role, Tree, Unit};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Sets [`Former::displaced`], and completes [`Former::other_holders`].
pub fn note_shared_addresses(tree: &Tree, formers: &mut [Former]) {
    let holders = Holders::new(formers);
    let notes: Vec<(Option<String>, Vec<String>)> = formers
        .iter()
        .map(|former| {
            (
                holders.displaced_by(tree, former),
                holders.living_besides(former),
            )
        })
        .collect();
    for (former, (displaced, other_holders)) in formers.iter_mut().zip(notes) {
        former.displaced = displaced;
        former.other_holders = other_holders;
    }
}

/// The former units that have had each address.
pub struct Holders<'a>(FxHashMap<&'a Address, Vec<&'a Former>>);

impl<'a> Holders<'a> {
    /// Indexes the former units by their addresses.
    pub fn new(formers: &'a [Former]) -> Self {
        let mut holders = FxHashMap::<&Address, Vec<&Former>>::default();
        for former in formers {
            if matches!(former.unit.role, Role::Parent | Role::StackSource) {
                continue;
            }
            for address in former.unit.addresses() {
                holders.entry(address).or_default().push(former);
            }
        }
        Self(holders)
    }

    fn of_addresses_of(&self, unit: &Unit) -> impl Iterator<Item = &'a Former> {
        let lists = unit.addresses().filter_map(|address| self.0.get(address));
        lists.flatten().copied()
    }

    /// Returns the endings of the other deleted units that have had a former unit's address.
    pub fn endings_besides(&self, former: &Former) -> BTreeSet<usize> {
        let mut endings = BTreeSet::new();
        for holder in self.of_addresses_of(&former.unit) {
            endings.extend(holder.ending.iter().chain(&holder.other_endings));
        }
        endings.retain(|ending| Some(*ending) != former.ending);
        endings
    }

    /// Whether another unit has had a live unit's address, so that the state there may be that one's.
    pub fn had_address_of(&self, live: &Unit) -> bool {
        self.of_addresses_of(live)
            .any(|former| former.successor.as_ref() != Some(&live.path))
    }

    /// Returns the path of a unit with another fate that has had the successor's address.
    fn displaced_by(&self, tree: &Tree, former: &Former) -> Option<String> {
        let successor = tree.unit(former.successor.as_ref()?)?;
        let mut earlier = self.of_addresses_of(successor);
        let other = earlier.find(|other| other.successor != former.successor)?;
        Some(other.unit.path.clone())
    }

    /// Returns the live units that have had a former unit's address, apart from its successor.
    fn living_besides(&self, former: &Former) -> Vec<String> {
        let mut paths = Vec::new();
        for holder in self.of_addresses_of(&former.unit) {
            paths.extend(
                holder
                    .successor
                    .iter()
                    .chain(&holder.other_holders)
                    .cloned(),
            );
        }
        paths.retain(|path| Some(path) != former.successor.as_ref());
        paths.sort();
        paths.dedup();
        paths
    }
}
