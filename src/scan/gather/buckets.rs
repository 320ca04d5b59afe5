//! Which buckets a scan lists, and what it makes of one that it cannot.

use crate::backend::{Bucket, Layout, Pattern, Scheme};
use crate::base::parallel::map_waiting;
use crate::base::{Error, Notice};
use crate::scan::listing::Listing;
use crate::scan::namespace::Namespaces;
use crate::store::{Listed, StoreError, StoreErrorKind, StoreResult, Stores};
use crate::terragrunt::{Role, Tree, Unit};
use std::collections::{BTreeMap, BTreeSet};

/// Returns the buckets that a deployed unit keeps its states in.
fn buckets_of(unit: &Unit) -> Vec<&Bucket> {
    if unit.role != Role::Unit {
        return Vec::new();
    }
    let mut buckets: Vec<&Bucket> = unit.addresses().map(|address| &address.bucket).collect();
    // A pattern's bucket counts only where the unit has no address of its own to go by.
    if unit.is_unresolved() {
        let patterns = unit
            .might_own
            .iter()
            .chain(&unit.owns_in_other_environments);
        buckets.extend(patterns.filter_map(Pattern::known_bucket));
    }
    buckets.retain(|bucket| bucket.scheme != Scheme::File);
    buckets
}

/// Returns the buckets of these units and of the `buckets` setting, unless ignored whole.
pub fn buckets_named_by<'a>(
    tree: &'a Tree,
    units: impl Iterator<Item = &'a Unit>,
) -> BTreeSet<Bucket> {
    let named: BTreeSet<&Bucket> = units
        .flat_map(buckets_of)
        .chain(&tree.settings.buckets)
        .collect();
    named
        .into_iter()
        .filter(|bucket| !tree.settings.ignores_bucket(bucket))
        .cloned()
        .collect()
}

/// Tells the stores how each unit reaches its buckets. Earlier units' settings are tried first.
pub fn introduce<'a>(stores: &Stores, tree: &Tree, units: impl Iterator<Item = &'a Unit>) {
    for unit in units {
        for bucket in buckets_of(unit) {
            stores.introduce(bucket, &unit.backend, || tree.root.join(&unit.path));
        }
    }
}

/// Lists buckets in several rounds, since history names some only after the first has begun.
pub struct BucketLister<'a> {
    stores: &'a Stores,
    /// The buckets that live units or the settings name. Only history names the others.
    live: BTreeSet<Bucket>,
    answers: BTreeMap<Bucket, StoreResult<Vec<Listed>>>,
}

impl<'a> BucketLister<'a> {
    /// `live` are all the buckets that live units or the settings name, to be listed or not.
    pub fn new(stores: &'a Stores, live: BTreeSet<Bucket>) -> Self {
        Self {
            stores,
            live,
            answers: BTreeMap::new(),
        }
    }

    /// Treats more buckets as live units', so that failing to list one is an error.
    pub fn count_as_live(&mut self, buckets: BTreeSet<Bucket>) {
        self.live.extend(buckets);
    }

    /// Lists those of the buckets that no earlier round has, all at once.
    pub fn list(&mut self, buckets: &BTreeSet<Bucket>) {
        // That history once used a cloud which is not scanned is no reason to fail.
        let matters = |bucket: &Bucket| bucket.scheme.is_scanned() || self.live.contains(bucket);
        let new = buckets
            .iter()
            .filter(|bucket| matters(bucket) && !self.answers.contains_key(bucket));
        let answers = map_waiting(new, |bucket| {
            let answer = self.stores.list(&bucket.object(""), Listing::needs);
            (bucket.clone(), answer)
        });
        self.answers.extend(answers);
    }

    /// Returns the listing, and notes on those of the `shown` buckets that it lacks in part or
    /// whole for a harmless reason.
    pub fn finish(
        mut self,
        layouts: Vec<Layout>,
        namespaces: &Namespaces,
        shown: &BTreeSet<Bucket>,
    ) -> (Listing, Vec<Notice>) {
        let mut listing = Listing::new(layouts);
        let mut notes = Vec::new();
        for (bucket, answer) in std::mem::take(&mut self.answers) {
            let note = match answer {
                Ok(entries) => {
                    listing.add(bucket, entries);
                    continue;
                }
                Err(error) => self.recover(&bucket, error, namespaces, &mut listing),
            };
            if let Some(message) = note
                && shown.contains(&bucket)
            {
                notes.push(Notice::warning(message).about(bucket.url()));
            }
        }
        (listing, notes)
    }

    /// Deals with a bucket that could not be listed whole. It returns a note if the scan can do
    /// without, and otherwise records the failure.
    fn recover(
        &self,
        bucket: &Bucket,
        error: StoreError,
        namespaces: &Namespaces,
        listing: &mut Listing,
    ) -> Option<String> {
        if error.kind == StoreErrorKind::Forbidden
            && let Some(entries) = self.list_namespaces(bucket, namespaces)
        {
            listing.add(bucket.clone(), entries);
            let prefixes = namespaces.covering_prefixes(bucket).into_iter();
            let parts = prefixes.map(|prefix| bucket.object(prefix)).collect();
            listing.parts.insert(bucket.clone(), parts);
            return Some(format!(
                "Only the tree's own part of {bucket} may be listed."
            ));
        }
        let is_only_in_history = !self.live.contains(bucket);
        match error.kind {
            StoreErrorKind::NotFound if is_only_in_history => {
                Some(format!("Only history names {bucket}, and it is gone."))
            }
            StoreErrorKind::Forbidden if is_only_in_history => Some(format!(
                "Only history names {bucket}, and it may not be listed."
            )),
            _ => {
                let failure = explain(bucket, error);
                listing.failures.insert(bucket.clone(), failure);
                None
            }
        }
    }

    /// Lists only the tree's own part of a bucket, which is all that some credentials may.
    fn list_namespaces(&self, bucket: &Bucket, namespaces: &Namespaces) -> Option<Vec<Listed>> {
        let prefixes = namespaces.covering_prefixes(bucket);
        if prefixes.is_empty() || prefixes.contains("") {
            return None;
        }
        let mut entries = Vec::new();
        for prefix in prefixes {
            let listed = self.stores.list(&bucket.object(prefix), Listing::needs);
            entries.extend(listed.ok()?);
        }
        Some(entries)
    }
}

/// Where the store knows no remedy, ignoring the bucket may be one.
fn explain(bucket: &Bucket, mut error: StoreError) -> Notice {
    let glob = format!("{}/**", bucket.url());
    let ignoring = format!("add ignore_states = [{glob:?}] to .tgorphan.hcl");
    if !bucket.scheme.is_scanned() {
        error = error.with_hint(format!("To scan the rest, {ignoring}."));
    } else if error.kind == StoreErrorKind::NotFound && error.hint.is_none() {
        let hint = format!("Check the name. If nothing is deployed there yet, {ignoring}.");
        error = error.with_hint(hint);
    }
    let error = Error::new(error).wrap_err(format!("cannot list {bucket}"));
    Notice::from(error).about(bucket.url())
}
