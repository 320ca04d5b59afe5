//! Which buckets a scan lists, and what it makes of one that it cannot.

use super::Remark;
use super::namespace::Namespaces;
use crate::backend::{Address, Bucket, Scheme, StateGroup};
use crate::base::Notice;
use crate::base::parallel::map_waiting;
use crate::base::{Error, ErrorExt};
use crate::store::{Object, StoreError, StoreErrorKind, Stores};
use crate::terragrunt::{Role, Tree, Unit};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Listings {
    /// Every state and lock.
    pub objects: BTreeMap<Address, Object>,
    /// Zero-byte objects that stand for folders.
    pub markers: BTreeSet<Address>,
    pub listed: BTreeSet<Bucket>,
    /// Those of `listed` that the working directory's units use.
    pub shown: BTreeSet<Bucket>,
    /// Stores that should have been listed, shown or not, and why they were not.
    pub failed: BTreeMap<Bucket, Notice>,
    pub(super) notes: Vec<Remark>,
}

pub type Answers = BTreeMap<Bucket, Result<Vec<Object>, StoreError>>;

fn buckets_of(unit: &Unit) -> impl Iterator<Item = &Bucket> {
    // A pattern's bucket is listed only where the unit has no address of its own to go by.
    let partly_known = unit
        .might_own
        .iter()
        .chain(&unit.owns_in_other_environments)
        .filter_map(|pattern| pattern.known_bucket())
        .filter(|_| unit.is_unresolved());
    unit.addresses()
        .map(|address| &address.bucket)
        .chain(partly_known)
        .filter(|bucket| bucket.scheme != Scheme::File)
}

/// The buckets that real units name, and those of the settings, but for any that are ignored whole.
pub fn bucket_names<'a>(tree: &'a Tree, units: impl Iterator<Item = &'a Unit>) -> BTreeSet<Bucket> {
    let named: BTreeSet<&Bucket> = units
        .filter(|unit| unit.role == Role::Unit)
        .flat_map(buckets_of)
        .chain(&tree.settings.buckets)
        .collect();
    named
        .into_iter()
        .filter(|bucket| !tree.settings.ignores_bucket(bucket))
        .cloned()
        .collect()
}

pub fn introduce_backends<'a>(
    buckets: &Stores,
    tree: &Tree,
    units: impl Iterator<Item = &'a Unit>,
) {
    for unit in units.filter(|unit| unit.role == Role::Unit) {
        for bucket in buckets_of(unit).filter(|bucket| bucket.scheme == Scheme::Gs) {
            buckets.introduce(bucket, &unit.backend, || tree.root.join(&unit.path));
        }
    }
}

fn list(buckets: &Stores, prefix: &Address) -> Result<Vec<Object>, StoreError> {
    buckets.list(prefix, |address| {
        address.is_state() || address.locked_state().is_some() || address.object.ends_with('/')
    })
}

pub fn list_whole(buckets: &Stores, names: &BTreeSet<Bucket>) -> Answers {
    let names: Vec<&Bucket> = names
        .iter()
        .filter(|bucket| bucket.scheme == Scheme::Gs)
        .collect();
    map_waiting(&names, |bucket| {
        ((*bucket).clone(), list(buckets, &bucket.object("")))
    })
    .into_iter()
    .collect()
}

/// For credentials that may list only the tree's own part of a bucket. `None` if that does not help.
fn list_namespaces(
    buckets: &Stores,
    bucket: &Bucket,
    namespaces: &Namespaces,
) -> Option<Vec<Object>> {
    let prefixes = Some(namespaces.prefixes(bucket))
        .filter(|prefixes| !prefixes.is_empty() && !prefixes.contains(""))?;
    let listings: Result<Vec<_>, _> = prefixes
        .into_iter()
        .map(|prefix| list(buckets, &bucket.object(prefix)))
        .collect();
    Some(listings.ok()?.concat())
}

impl Listings {
    /// A bucket that is not `live` is one that only history names.
    pub fn new(
        buckets: &Stores,
        answers: Answers,
        namespaces: &Namespaces,
        live: &BTreeSet<Bucket>,
        shown: &BTreeSet<Bucket>,
    ) -> Self {
        let mut listings = Self::default();
        for bucket in live.iter().filter(|bucket| bucket.scheme != Scheme::Gs) {
            let failure = Notice::error(format!(
                "cannot list {bucket}: only GCS buckets can be listed"
            ));
            listings.failed.insert(
                bucket.clone(),
                failure.with_hint(format!("To scan the rest, add {}.", ignoring(bucket))),
            );
        }
        for (bucket, answer) in answers {
            let mut note = |message: String| {
                listings.notes.extend(
                    shown
                        .contains(&bucket)
                        .then(|| Remark::new(bucket.url(), message)),
                )
            };
            let own_part = || list_namespaces(buckets, &bucket, namespaces);
            let answer = answer.or_else(|error| {
                match (error.trouble == StoreErrorKind::Forbidden)
                    .then(own_part)
                    .flatten()
                {
                    Some(objects) => {
                        note(format!(
                            "Only the tree's own part of {bucket} may be listed."
                        ));
                        Ok(objects)
                    }
                    None => Err(error),
                }
            });
            match answer {
                Ok(objects) => listings.add(bucket, objects),
                Err(error)
                    if live.contains(&bucket)
                        || !matches!(
                            error.trouble,
                            StoreErrorKind::NotFound | StoreErrorKind::Forbidden
                        ) =>
                {
                    listings
                        .failed
                        .insert(bucket.clone(), explain(buckets, &bucket, &error).into());
                }
                Err(error) if error.trouble == StoreErrorKind::NotFound => {
                    note(format!("Only history names {bucket}, and it is gone."))
                }
                Err(_) => note(format!(
                    "Only history names {bucket}, and it may not be listed."
                )),
            }
        }
        listings.shown = &listings.listed & shown;
        listings
    }

    fn add(&mut self, bucket: Bucket, objects: Vec<Object>) {
        let (markers, objects): (Vec<_>, Vec<_>) = objects
            .into_iter()
            .partition(|object| object.address.object.ends_with('/'));
        self.markers.extend(
            markers
                .into_iter()
                .filter(|marker| marker.size == 0)
                .map(|marker| marker.address),
        );
        self.objects.extend(
            objects
                .into_iter()
                .map(|object| (object.address.clone(), object)),
        );
        self.listed.insert(bucket);
    }

    /// The states and locks in one home, in either spelling.
    pub fn in_home(&self, home: &StateGroup) -> Vec<&Object> {
        let starting = |start: &str| {
            let start = home.bucket.object(start);
            self.objects
                .range(start.clone()..)
                .take_while(move |(at, _)| {
                    at.bucket == start.bucket && at.object.starts_with(&start.object)
                })
        };
        // Each slash may be a backslash in the bucket, so the search branches at each, as far as there are such names.
        let mut spellings = vec![String::new()];
        for segment in home.key.split_terminator('/') {
            let longer = spellings
                .iter()
                .flat_map(|start| ['/', '\\'].map(|slash| format!("{start}{segment}{slash}")));
            spellings = longer
                .filter(|start| starting(start).next().is_some())
                .collect();
        }
        spellings
            .iter()
            .flat_map(|folder| starting(folder).filter(move |(at, _)| at.folder() == folder))
            .map(|(_, object)| object)
            .collect()
    }

    /// The state at an address, or at its Windows spelling.
    pub fn state(&self, address: &Address) -> Option<&Object> {
        let is_it = |object: &&Object| {
            object.address.is_state() && object.address.workspace() == address.workspace()
        };
        self.objects
            .get(address)
            .or_else(|| self.in_home(&address.home()).into_iter().find(is_it))
    }

    pub fn lock(&self, state: &Address) -> Option<&Object> {
        self.objects.get(&state.lock())
    }

    /// Why GCS buckets went unlisted. No command could change the others anyway.
    pub fn gcs_failures(&self) -> impl Iterator<Item = Notice> {
        self.failed
            .iter()
            .filter(|(bucket, _)| bucket.scheme == Scheme::Gs)
            .map(|(_, failure)| failure.clone())
    }
}

fn explain(buckets: &Stores, bucket: &Bucket, error: &StoreError) -> Error {
    let failure = error.explain(
        format_args!("list {bucket}"),
        "storage.objects.list and storage.objects.get",
    );
    match error.trouble {
        StoreErrorKind::NotFound if buckets.is_mirror() => {
            failure.with_hint("--mirror takes the folder that holds one folder for each bucket.")
        }
        StoreErrorKind::NotFound => failure.with_hint(format!(
            "Check the name. If nothing is deployed there yet, add {}.",
            ignoring(bucket)
        )),
        _ => failure,
    }
}

fn ignoring(bucket: &Bucket) -> String {
    format!(
        "ignore_states = [{:?}] to .tgorphan.hcl",
        format!("{}/**", bucket.url())
    )
}
