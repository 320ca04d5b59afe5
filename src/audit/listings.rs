//! Which buckets a scan lists, and what it makes of one that it cannot.

use super::Remark;
use super::namespace::Namespaces;
use crate::base::Failure;
use crate::state::{Address, Bucket, Location, Scheme};
use crate::store::{Buckets, Object, StoreError, Trouble};
use crate::tree::{Role, Tree, Unit};
use std::collections::BTreeSet;

fn buckets_of(unit: &Unit) -> impl Iterator<Item = &Bucket> {
    let partly_known = unit.doubts.iter().chain(&unit.variants).filter_map(|pattern| pattern.known_bucket());
    // A variant's bucket is listed only where the unit has no address of its own to go by.
    let partly_known = partly_known.filter(|_| unit.is_unresolved());
    unit.addresses().map(|address| &address.bucket).chain(partly_known).filter(|bucket| bucket.scheme != Scheme::File)
}

/// The buckets that real units name, but for those that are ignored whole.
pub fn bucket_names<'a>(tree: &Tree, units: impl Iterator<Item = &'a Unit>) -> BTreeSet<Bucket> {
    let named: BTreeSet<&Bucket> = units.filter(|unit| unit.role == Role::Unit).flat_map(buckets_of).collect();
    named.into_iter().filter(|bucket| !tree.settings.ignores_bucket(bucket)).cloned().collect()
}

pub fn introduce_backends<'a>(buckets: &Buckets, tree: &Tree, units: impl Iterator<Item = &'a Unit>) {
    for unit in units.filter(|unit| unit.role == Role::Unit) {
        for bucket in buckets_of(unit).filter(|bucket| bucket.scheme == Scheme::Gs) {
            buckets.introduce(bucket, &unit.backend, || tree.root.join(&unit.path));
        }
    }
}

pub type Listing = Result<Vec<Object>, StoreError>;

pub fn list(buckets: &Buckets, prefix: &Address) -> Listing {
    buckets
        .list(prefix, |address| address.is_state() || address.locked_state().is_some() || address.object.ends_with('/'))
}

/// For credentials that may list only the tree's own part of a bucket. `None` if that does not help.
pub fn list_namespaces(
    buckets: &Buckets,
    bucket: &Bucket,
    error: &StoreError,
    namespaces: &Namespaces,
) -> Option<Vec<Object>> {
    let prefixes = namespaces.prefixes(bucket);
    if error.trouble != Trouble::Forbidden || prefixes.is_empty() || prefixes.contains("") {
        return None;
    }
    let listings: Result<Vec<_>, _> =
        prefixes.into_iter().map(|prefix| list(buckets, &bucket.object(prefix))).collect();
    Some(listings.ok()?.concat())
}

pub fn explain(bucket: &Bucket, error: &StoreError) -> Failure {
    let failure = error.explain(format_args!("list {bucket}"), "storage.objects.list and storage.objects.get");
    match error.trouble {
        Trouble::NotFound => {
            failure.help(format!("If nothing is deployed there yet, add {} to .tgorphan.hcl.", ignoring(bucket)))
        }
        _ => failure,
    }
}

fn ignoring(bucket: &Bucket) -> String {
    format!("ignore_states = [{:?}]", format!("{}/**", bucket.url()))
}

pub fn not_listable(bucket: &Bucket) -> Remark {
    let failure = Failure::new(format!("cannot list {bucket}: only GCS buckets can be listed"));
    Remark {
        subject: bucket.url(),
        failure: failure.help(format!("To scan the rest, add {} to .tgorphan.hcl.", ignoring(bucket))),
    }
}

/// One remark for each kind of backend that has no addresses here.
pub fn unsupported_backends(tree: &Tree) -> Vec<Remark> {
    let mut seen = BTreeSet::new();
    let units = tree.shown_units().filter(|unit| unit.role == Role::Unit);
    let remark = |unit: &'_ Unit| match &unit.location {
        Location::Unsupported(kind) if seen.insert(kind.clone()) => {
            let failure = Failure::new(format!("cannot list the `{kind}` backend, which {} uses", unit.path));
            let failure = failure.help("To scan the rest, add the units that use it to ignore_units in .tgorphan.hcl.");
            Some(Remark { subject: unit.path.clone(), failure })
        }
        _ => None,
    };
    units.filter_map(remark).collect()
}
