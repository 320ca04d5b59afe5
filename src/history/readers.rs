//! From a change to the sites whose addresses it could affect. This is why unrelated commits cost next to nothing.

use crate::files::Files;
use crate::git::Change;
use crate::terragrunt::trace::{self, BYTES, Key, LISTING, PRESENCE, SUBTREE};
use crate::terragrunt::{Site, Tree, parse_file};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;

#[derive(Default)]
pub struct Readers {
    sites: Vec<Site>,
    /// For each site, the keys under which it is filed, sorted.
    filed: FxHashMap<Site, (u32, Vec<Key>)>,
    by_key: FxHashMap<Key, Vec<u32>>,
}

impl Readers {
    pub fn of(traces: &[(Site, Vec<Key>)]) -> Self {
        let mut readers = Self::default();
        readers.by_key.reserve(traces.len() * 12);
        traces
            .iter()
            .for_each(|(site, trace)| readers.add(site, trace));
        readers
    }

    /// Nothing is ever removed, so the index holds for every commit that has been seen.
    pub fn add(&mut self, site: &Site, trace: &[Key]) {
        let (number, filed) = self.filed.entry(site.clone()).or_insert_with(|| {
            self.sites.push(site.clone());
            (self.sites.len() as u32 - 1, Vec::new())
        });
        let new: Vec<Key> = trace
            .iter()
            .copied()
            .filter(|key| filed.binary_search(key).is_err())
            .collect();
        new.iter()
            .for_each(|key| self.by_key.entry(*key).or_default().push(*number));
        filed.extend(new);
        filed.sort_unstable();
    }

    pub fn affected(
        &self,
        tree: &Tree,
        changes: &[Change],
        before: &dyn Files,
        after: &dyn Files,
    ) -> Vec<Site> {
        let (mut sites, mut keys) = (Vec::new(), FxHashSet::default());
        let is_read = |key: &Key| self.by_key.contains_key(key);
        for change in changes {
            let path = tree.root.join(&change.path);
            let presence = trace::key(&path, PRESENCE);
            let comes_or_goes = change.comes_or_goes;
            sites.extend(
                Site::at(&tree.root, &change.path, &tree.environments)
                    .filter(|_| comes_or_goes || !is_read(&presence)),
            );
            keys.insert(trace::key(&path, BYTES));
            if !comes_or_goes {
                keys.extend(
                    is_read(&presence)
                        .then(|| changed_items(&path, before, after).unwrap_or(vec![presence]))
                        .into_iter()
                        .flatten(),
                );
                continue;
            }
            keys.extend([
                presence,
                trace::key(path.parent().unwrap_or(&path), LISTING),
            ]);
            for folder in path
                .ancestors()
                .skip(1)
                .take_while(|folder| folder.starts_with(&tree.root))
            {
                keys.insert(trace::key(folder, SUBTREE));
                let presence = trace::key(folder, PRESENCE);
                if is_read(&presence)
                    && !keys.contains(&presence)
                    && before.entry(folder) != after.entry(folder)
                {
                    keys.insert(presence);
                }
            }
        }
        let numbers: FxHashSet<u32> = keys
            .iter()
            .filter_map(|key| self.by_key.get(key))
            .flatten()
            .copied()
            .collect();
        sites.extend(
            numbers
                .into_iter()
                .map(|number| self.sites[number as usize].clone()),
        );
        sites.sort();
        sites.dedup();
        sites
    }
}

/// `None` unless both versions parse.
fn changed_items(path: &Path, before: &dyn Files, after: &dyn Files) -> Option<Vec<Key>> {
    let (before, after) = (before.read(path).ok()?, after.read(path).ok()?);
    if before == after {
        return Some(Vec::new());
    }
    Some(trace::changed_items(
        path,
        &*parse_file(path, &before).ok()?,
        &*parse_file(path, &after).ok()?,
    ))
}
