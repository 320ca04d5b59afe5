//! Lists a scan's buckets, and decides what to make of one that cannot be listed.

use crate::backend::{Address, Bucket, StateRef};
use crate::base::parallel::map_waiting;
use crate::base::{Error, Notice};
use crate::config::Settings;
use crate::scan::listing::Listing;
use crate::scan::namespace::Namespaces;
use crate::store::{Listed, Sought, StoreError, StoreErrorKind, StoreResult, Stores};
use crate::terragrunt::{Tree, Unit};
use std::collections::{BTreeMap, BTreeSet};

/// Lists buckets in two rounds, since history names some only after the first has begun.
pub struct BucketLister<'a> {
    stores: &'a Stores,
    /// The buckets that live units or the settings name. Only history names the others.
    live: BTreeSet<Bucket>,
    answers: BTreeMap<Bucket, StoreResult<Vec<Listed>>>,
}

/// The parts of the buckets that are the tree's own, which is all that some credentials may list,
/// and all that is wanted of a bucket in `shared_buckets`.
pub struct OwnParts<'a> {
    pub namespaces: &'a Namespaces,
    pub settings: &'a Settings,
    /// The folders in which named workspaces lie apart from their keys.
    pub workspace_folders: BTreeSet<Address>,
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

    /// Lists those of the buckets in which a name alone tells a state. For the others that takes
    /// history, and so does our part of a shared bucket, so they wait for [`Self::finish`].
    pub fn start(&mut self, buckets: &BTreeSet<Bucket>, tree: &Tree) {
        let can_start =
            |bucket: &&Bucket| bucket.scheme.has_one_suffix() && !tree.settings.is_shared(bucket);
        let buckets = buckets.iter().filter(can_start);
        self.list(buckets, &tree.units, |entry| match entry {
            Listed::Lock(_) => true,
            Listed::Object(object) => {
                object.is_folder_marker() || StateRef::at(&object.address).is_some()
            }
        });
    }

    fn list<'b>(
        &mut self,
        buckets: impl Iterator<Item = &'b Bucket>,
        units: &[Unit],
        is_wanted: impl Fn(&Listed) -> bool + Sync,
    ) {
        let new = buckets.filter(|bucket| !self.answers.contains_key(bucket));
        let answers = map_waiting(new, |bucket| {
            let expected = &state_names_in(bucket, units);
            let sought = Sought::States { expected };
            let answer = self.stores.list(&bucket.object(""), sought, &is_wanted);
            (bucket.clone(), answer)
        });
        self.answers.extend(answers);
    }

    /// Lists the rest of `buckets`, and puts them all into a listing. It returns notes on those of
    /// the `shown` buckets that the listing lacks in part or whole for a harmless reason.
    pub fn finish(
        mut self,
        buckets: &BTreeSet<Bucket>,
        listing: &mut Listing,
        own_parts: &OwnParts<'_>,
        shown: &BTreeSet<Bucket>,
    ) -> Vec<Notice> {
        let mut whole = Vec::new();
        for bucket in buckets {
            let is_shared = own_parts.settings.is_shared(bucket);
            // If our part cannot be listed, the attempt at the whole bucket says why.
            if !(is_shared && self.list_own_parts(bucket, own_parts, listing)) {
                whole.push(bucket);
            }
        }
        self.list(whole.into_iter(), &[], |entry| listing.needs(entry));
        let mut notes = Vec::new();
        for (bucket, answer) in std::mem::take(&mut self.answers) {
            let note = match answer {
                Ok(entries) => {
                    listing.add(bucket, entries);
                    continue;
                }
                Err(error) => self.recover(&bucket, error, own_parts, listing),
            };
            if let Some(message) = note
                && shown.contains(&bucket)
            {
                notes.push(Notice::warning(message).about(bucket.url()));
            }
        }
        notes
    }

    /// Deals with a bucket that could not be listed whole. It returns a note if the scan can do
    /// without, and otherwise records the failure.
    fn recover(
        &self,
        bucket: &Bucket,
        error: StoreError,
        own_parts: &OwnParts<'_>,
        listing: &mut Listing,
    ) -> Option<String> {
        let has_tried_own_parts = own_parts.settings.is_shared(bucket);
        if error.kind == StoreErrorKind::Forbidden
            && !has_tried_own_parts
            && self.list_own_parts(bucket, own_parts, listing)
        {
            return Some(format!(
                "Only the tree's own part of {bucket} may be listed."
            ));
        }
        let is_only_in_history = !self.live.contains(bucket);
        if is_only_in_history && let Some(excuse) = self.excuse_for_former_bucket(bucket, &error) {
            return Some(format!("Only history names {bucket}, and {excuse}."));
        }
        let failure = explain(bucket, error);
        listing.failures.insert(bucket.clone(), failure);
        None
    }

    /// Says why a bucket that the tree has left behind cannot be listed, unless that may pass.
    fn excuse_for_former_bucket(&self, bucket: &Bucket, error: &StoreError) -> Option<String> {
        let is_cloud_in_use = self.live.iter().any(|live| live.scheme == bucket.scheme);
        match error.kind {
            StoreErrorKind::NotFound | StoreErrorKind::NoSuchHost => Some("it is gone".into()),
            StoreErrorKind::Forbidden => Some("it may not be listed".into()),
            StoreErrorKind::Unavailable if is_cloud_in_use => None,
            // The profile, role or endpoint of an old commit may well be no more.
            _ => Some(format!("it cannot be listed: {error}")),
        }
    }

    /// Lists only the tree's own parts of a bucket, and returns whether its namespaces allow that.
    fn list_own_parts(&self, bucket: &Bucket, own: &OwnParts<'_>, listing: &mut Listing) -> bool {
        let prefixes = own.namespaces.covering_prefixes(bucket);
        if prefixes.is_empty() || prefixes.contains("") {
            return false;
        }
        let is_needed = |entry: &Listed| listing.needs(entry);
        let list = |prefix: &Address| {
            self.stores
                .list(prefix, Sought::States { expected: &[] }, is_needed)
        };
        let mut parts: Vec<Address> = prefixes.into_iter().map(|it| bucket.object(it)).collect();
        let answers = map_waiting(&parts, list).into_iter();
        let Ok(mut entries) = answers.collect::<StoreResult<Vec<_>>>() else {
            return false;
        };
        let mut unlisted = Vec::new();
        for folder in own
            .workspace_folders
            .iter()
            .filter(|it| it.bucket == *bucket)
        {
            match list(folder) {
                Ok(more) => {
                    entries.push(more);
                    parts.push(folder.clone());
                }
                Err(_) => unlisted.push(folder.clone()),
            }
        }
        listing.add(bucket.clone(), entries.concat());
        listing.parts.insert(bucket.clone(), parts);
        listing.unlisted_workspaces.extend(unlisted);
        true
    }
}

fn state_names_in<'a>(bucket: &Bucket, units: &'a [Unit]) -> Vec<&'a str> {
    let addresses = units.iter().flat_map(Unit::addresses);
    let in_bucket = addresses.filter(|address| address.bucket == *bucket);
    in_bucket.map(|address| address.object.as_str()).collect()
}

/// Where the store knows no remedy, ignoring the bucket may be one.
fn explain(bucket: &Bucket, mut error: StoreError) -> Notice {
    let is_missing = matches!(
        error.kind,
        StoreErrorKind::NotFound | StoreErrorKind::NoSuchHost
    );
    if is_missing && error.hint.is_none() {
        let glob = format!("{}/**", bucket.url());
        error = error.with_hint(format!(
            "Check the name. If nothing is deployed there yet, add ignore_states = [{glob:?}] to \
             .tgorphan.hcl until something is."
        ));
    }
    let error = Error::new(error).wrap_err(format!("cannot list {bucket}"));
    Notice::from(error).about(bucket.url())
}
