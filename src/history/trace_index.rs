//! Finds the sites whose addresses a change could affect.
//!
//! Each evaluation leaves a trace: a key for every file, local and block that it read. A change is
//! turned into keys of the same kind, and only the sites that read one of them are evaluated
//! again. This is why an unrelated commit costs next to nothing.

use crate::files::Files;
use crate::git::{Change, ChangeKind};
use crate::hcl::Decoder;
use crate::terragrunt::trace::{self, BYTES, HashedPath, Key, LISTING, PRESENCE, SUBTREE};
use crate::terragrunt::{Site, Tree, parse_file};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::path::Path;

/// About how many keys a site reads that no other does. It only sizes the index in advance.
const OWN_KEYS_PER_SITE: usize = 12;

/// With this set, the traces are not trusted, and every site is evaluated at every commit. The
/// tests hold the usual way to that one.
const EVALUATE_ALL_VARIABLE: &str = "TGORPHAN_EVALUATE_ALL";

/// A place in [`TraceIndex::sites`]. It is small because one is stored for every key of a trace.
type SiteNumber = u32;

/// The sites that have read one key. Most keys have a single reader, which then takes no allocation.
type Readers = SmallVec<[SiteNumber; 4]>;

/// Says which sites have read each key.
#[derive(Default)]
pub struct TraceIndex {
    sites: Vec<Site>,
    indexed: FxHashMap<Site, IndexedSite>,
    readers: FxHashMap<Key, Readers>,
}

struct IndexedSite {
    number: SiteNumber,
    /// The keys under which the site is among the readers, sorted.
    keys: Vec<Key>,
}

/// The files on the two sides of some changes.
struct Versions<'a> {
    before: &'a dyn Files,
    after: &'a dyn Files,
}

impl TraceIndex {
    /// Indexes the traces of the live sites.
    pub fn new(traces: &[(Site, Vec<Key>)]) -> Self {
        let mut index = Self::default();
        index.readers.reserve(traces.len() * OWN_KEYS_PER_SITE);
        for (site, trace) in traces {
            index.add(site, trace);
        }
        index
    }

    /// Adds what a site read at one more commit.
    ///
    /// Nothing is ever removed, so the index holds for every commit that has been seen.
    pub fn add(&mut self, site: &Site, trace: &[Key]) {
        let indexed = self.indexed.entry(site.clone()).or_insert_with(|| {
            let number = self.sites.len() as SiteNumber;
            self.sites.push(site.clone());
            IndexedSite {
                number,
                keys: Vec::new(),
            }
        });

        let mut new_keys = trace.to_vec();
        new_keys.retain(|key| indexed.keys.binary_search(key).is_err());
        for &key in &new_keys {
            self.readers.entry(key).or_default().push(indexed.number);
        }
        indexed.keys.extend(new_keys);
        indexed.keys.sort_unstable();
    }

    /// Returns the sites that may evaluate differently before and after some changes, sorted.
    ///
    /// A site too many costs only an evaluation, but one too few would hide a former unit.
    pub fn affected_sites(
        &self,
        tree: &Tree,
        changes: &[Change],
        before: &dyn Files,
        after: &dyn Files,
    ) -> Vec<Site> {
        let versions = Versions { before, after };
        let mut sites = Vec::new();
        let mut changed_keys = FxHashSet::default();

        for change in changes {
            let path = tree.root.join(&change.path);
            let is_edit = change.kind == ChangeKind::Edited;
            let has_readers = self.has_readers(trace::key(&path, PRESENCE));

            // Traces cannot lead to a site that comes or goes here, or that was never evaluated.
            // An edit to one of the engine's files is left to them, since most are of mere modules.
            if let Some(site) = Site::at(&tree.root, &change.path, &tree.environments) {
                let traces_suffice = is_edit && (has_readers || site.is_terraform_root());
                if !traces_suffice {
                    sites.push(site);
                }
            }

            changed_keys.insert(trace::key(&path, BYTES));
            if !is_edit {
                self.add_keys_of_added_or_deleted(&tree.root, &path, &versions, &mut changed_keys);
            } else if has_readers {
                changed_keys.extend(keys_of_edit(&path, &versions));
                changed_keys.extend(self.keys_of_entries(&path, &versions));
            }
        }

        let variables = &tree.environments.current.environment;
        if variables.first(&[EVALUATE_ALL_VARIABLE]).is_some() {
            sites.extend_from_slice(&self.sites);
        } else {
            sites.extend(self.readers_of(&changed_keys));
        }
        sites.sort();
        sites.dedup();
        sites
    }

    /// Adds the keys that change when a path comes or goes: its own, and those of its folders.
    fn add_keys_of_added_or_deleted(
        &self,
        root: &Path,
        path: &Path,
        versions: &Versions<'_>,
        keys: &mut FxHashSet<Key>,
    ) {
        keys.insert(trace::key(path, PRESENCE));
        keys.insert(trace::key(path.parent().unwrap_or(path), LISTING));

        let folders = path.ancestors().skip(1);
        for folder in folders.take_while(|folder| folder.starts_with(root)) {
            keys.insert(trace::key(folder, SUBTREE));

            // Git lists no folders, though one comes with its first file and goes with its last.
            // Finding out means reading trees, so it is done only where the answer matters.
            let presence = trace::key(folder, PRESENCE);
            let matters = self.has_readers(presence) && !keys.contains(&presence);
            if matters && versions.before.entry(folder) != versions.after.entry(folder) {
                keys.insert(presence);
            }
        }
    }

    /// Returns the keys that an edit changes for the sites that decode the file as YAML or JSON.
    fn keys_of_entries(&self, path: &Path, versions: &Versions<'_>) -> Vec<Key> {
        let mut keys = Vec::new();
        for decoder in Decoder::ALL {
            let any_entry = HashedPath::new(path).entry(decoder, None);
            let changed = || {
                let (before, after) = (versions.before.read(path), versions.after.read(path));
                trace::changed_entries(path, decoder, &before.ok()?, &after.ok()?)
            };
            if self.has_readers(any_entry) {
                keys.extend(changed().unwrap_or_else(|| vec![any_entry]));
            }
        }
        keys
    }

    fn has_readers(&self, key: Key) -> bool {
        self.readers.contains_key(&key)
    }

    /// Returns each site that has read any of the keys, once.
    fn readers_of(&self, keys: &FxHashSet<Key>) -> impl Iterator<Item = Site> {
        let numbers: FxHashSet<SiteNumber> = keys
            .iter()
            .filter_map(|key| self.readers.get(key))
            .flatten()
            .copied()
            .collect();
        numbers
            .into_iter()
            .map(|number| self.sites[number as usize].clone())
    }
}

/// Returns the keys that an edit to a file changes, besides that of its bytes.
fn keys_of_edit(path: &Path, versions: &Versions<'_>) -> Vec<Key> {
    // Every reader of a file has the key of its presence, so that key stands for all of the file.
    changed_items(path, versions).unwrap_or_else(|| vec![trace::key(path, PRESENCE)])
}

/// Returns the keys of the attributes and blocks that differ, or `None` if that cannot be told
/// because a version cannot be read, or only one parses.
fn changed_items(path: &Path, versions: &Versions<'_>) -> Option<Vec<Key>> {
    let before = versions.before.read(path).ok()?;
    let after = versions.after.read(path).ok()?;
    if before == after {
        return Some(Vec::new());
    }
    match (parse_file(path, &before), parse_file(path, &after)) {
        (Ok(before), Ok(after)) => Some(trace::changed_items(path, &before, &after)),
        // It is no HCL, as a YAML file is not. Whoever reads it as that fails either way.
        (Err(_), Err(_)) => Some(Vec::new()),
        (Ok(_), Err(_)) | (Err(_), Ok(_)) => None,
    }
}
