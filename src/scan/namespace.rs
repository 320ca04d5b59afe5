//! The part of each bucket that is this tree's. Outside it, a state with no history is someone else's.

use crate::backend::{Address, Bucket};
use crate::terragrunt::Unit;
use std::collections::{BTreeMap, BTreeSet};

/// Prefixes of object names, each with whether a unit in the working directory lies under it.
#[derive(Default)]
pub struct Namespaces(BTreeMap<Bucket, BTreeMap<String, bool>>);

impl Namespaces {
    /// Each unit comes with whether it is shown. `whole` buckets are ours from end to end.
    pub fn new<'a>(units: impl Iterator<Item = (&'a Unit, bool)>, whole: &[Bucket]) -> Self {
        let mut namespaces = Self::default();
        let mut by_hand = BTreeMap::<&Bucket, (String, bool)>::new();
        for (unit, shown) in units {
            for namespace in &unit.namespaces {
                namespaces.add(&namespace.bucket, &namespace.object, shown);
            }
            for address in unit.addresses().filter(|_| unit.namespaces.is_empty()) {
                let folder = address.home().key;
                let (common, any_shown) = by_hand
                    .entry(&address.bucket)
                    .or_insert((folder.clone(), shown));
                let shared = common
                    .split_inclusive('/')
                    .zip(folder.split_inclusive('/'))
                    .take_while(|(a, b)| a == b);
                (*common, *any_shown) = (
                    shared.map(|(segment, _)| segment).collect(),
                    *any_shown || shown,
                );
            }
        }
        by_hand
            .into_iter()
            .for_each(|(bucket, (folder, shown))| namespaces.add(bucket, &folder, shown));
        whole
            .iter()
            .for_each(|bucket| namespaces.add(bucket, "", true));
        namespaces
    }

    fn add(&mut self, bucket: &Bucket, prefix: &str, shown: bool) {
        match self
            .0
            .get_mut(bucket)
            .and_then(|prefixes| prefixes.get_mut(prefix))
        {
            Some(known) => *known |= shown,
            None => drop(
                self.0
                    .entry(bucket.clone())
                    .or_default()
                    .insert(prefix.into(), shown),
            ),
        }
    }

    /// `None` outside every namespace; else whether it is in one that is shown.
    pub fn find(&self, address: &Address) -> Option<bool> {
        let (prefixes, name) = (
            self.0.get(&address.bucket)?,
            address.object.replace('\\', "/"),
        );
        name.char_indices()
            .filter_map(|(end, _)| prefixes.get(&name[..end]))
            .copied()
            .max()
    }

    /// The fewest prefixes that cover a bucket's namespaces.
    pub fn prefixes(&self, bucket: &Bucket) -> BTreeSet<&str> {
        let mut covering = BTreeSet::<&str>::new();
        for prefix in self.0.get(bucket).into_iter().flat_map(BTreeMap::keys) {
            if covering
                .last()
                .is_none_or(|shorter| !prefix.starts_with(shorter))
            {
                covering.insert(prefix);
            }
        }
        covering
    }
}
