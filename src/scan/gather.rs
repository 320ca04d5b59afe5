//! One scan, from the tree to its findings.

use super::finding::Succession;
use super::listings::{self, Listings, bucket_names, introduce_backends};
use super::namespace::Namespaces;
use super::{Breadth, Finding, Remark, Scan, advice, judge, remarks};
use crate::backend::Address;
use crate::base::Result;
use crate::base::parallel::{joined, map_waiting};
use crate::base::text::count;
use crate::history::{Former, History};
use crate::store::{Object, Stores};
use crate::terragrunt::{Role, Tree};
use crate::tfstate::{Content, Detail, State};
use std::collections::BTreeMap;

fn is_shown(tree: &Tree, former: &Former) -> bool {
    tree.is_in_focus(&former.unit.path)
        || former
            .successor
            .as_ref()
            .is_some_and(|path| tree.is_in_focus(path))
}

impl Scan {
    /// `progress` hears what the scan is waiting for.
    pub fn run(
        tree: Tree,
        buckets: &Stores,
        breadth: Breadth,
        progress: &dyn Fn(String),
    ) -> Result<Self> {
        progress("Reading history and listing buckets".into());
        introduce_backends(buckets, &tree, tree.shown_units().chain(&tree.units));
        let live = match breadth {
            Breadth::Focused => bucket_names(&tree, tree.shown_units()),
            Breadth::WholeTree => bucket_names(&tree, tree.units.iter()),
        };
        let (history, mut answers) = std::thread::scope(|threads| {
            let listing = threads.spawn(|| listings::list_whole(buckets, &live));
            (History::read(&tree), joined(listing))
        });
        let shown_formers = || {
            history
                .formers
                .iter()
                .filter(|former| is_shown(&tree, former))
        };
        if tree.shown_units().next().is_none() && shown_formers().next().is_none() {
            return Err(tree.no_units());
        }

        let former_units = || history.formers.iter().map(|former| &former.unit);
        introduce_backends(buckets, &tree, former_units());
        let successors = shown_formers().filter_map(|former| tree.unit(former.successor.as_ref()?));
        let shown = bucket_names(
            &tree,
            tree.shown_units()
                .chain(shown_formers().map(|former| &former.unit))
                .chain(successors),
        );
        let wanted = if breadth == Breadth::WholeTree {
            bucket_names(&tree, former_units())
        } else {
            shown.clone()
        };
        answers.extend(listings::list_whole(buckets, &(&wanted - &live)));

        let units = tree
            .units
            .iter()
            .map(|unit| (unit, tree.is_in_focus(&unit.path)));
        let units = units.chain(
            history
                .formers
                .iter()
                .map(|former| (&former.unit, is_shown(&tree, former))),
        );
        let namespaces = Namespaces::new(
            units.filter(|(unit, _)| unit.role == Role::Unit),
            &tree.settings.buckets,
        );
        let all_live = &bucket_names(&tree, tree.units.iter()) & &(&live | &wanted);
        let mut listings = Listings::new(buckets, answers, &namespaces, &all_live, &shown);
        let (mut findings, tallies) =
            judge::judge(&tree, &history.formers, &listings, &namespaces, || {
                history.branch_units(&tree)
            });

        progress(format!(
            "Reading {}",
            count(
                findings
                    .iter()
                    .filter(|finding| finding.is_orphan())
                    .count(),
                "state"
            )
        ));
        let unlisted = listings
            .failed
            .iter()
            .filter(|(bucket, _)| shown.contains(bucket));
        let mut errors: Vec<Remark> = unlisted
            .map(|(bucket, failure)| Remark {
                subject: bucket.url(),
                failure: failure.clone(),
            })
            .collect();
        errors.extend(remarks::unsupported_backends(&tree));
        errors.extend(read_states(buckets, &listings, &mut findings));

        let mut notes = std::mem::take(&mut listings.notes);
        notes.extend(remarks::notes(&tree, &history, &findings));
        let might_own =
            remarks::incompleteness(&tree, &findings, tallies.is_empty() && errors.is_empty());
        let collisions = remarks::collisions(&tree);
        let mut scan = Self {
            tree,
            history,
            listings,
            tallies,
            findings,
            collisions,
            errors,
            notes,
            incomplete_because: might_own,
        };
        advice::advise(&mut scan);
        Ok(scan)
    }
}

/// Downloads the orphans, their successors' states, and the findings' locks. Gives the errors.
fn read_states(buckets: &Stores, listings: &Listings, findings: &mut Vec<Finding>) -> Vec<Remark> {
    let mut wanted = BTreeMap::<&Address, &Object>::new();
    for finding in findings.iter().filter(|finding| finding.is_orphan()) {
        let theirs = finding
            .successor_address
            .as_ref()
            .and_then(|address| listings.state(address));
        wanted.extend(
            listings
                .objects
                .get(&finding.address)
                .into_iter()
                .chain(theirs)
                .map(|object| (&object.address, object)),
        );
    }
    let wanted: Vec<&Object> = wanted.into_values().collect();
    let read = map_waiting(&wanted, |object| {
        (
            &object.address,
            buckets.read_listed(object, Detail::Identifiers),
        )
    });
    let read: BTreeMap<_, _> = read.into_iter().collect();
    let locks: Vec<&Object> = findings
        .iter()
        .filter_map(|finding| listings.lock(&finding.address))
        .collect();
    let mut locks: BTreeMap<_, _> =
        map_waiting(&locks, |lock| (&lock.address, buckets.read_lock(lock)))
            .into_iter()
            .collect();

    for finding in findings.iter_mut() {
        finding.lock = locks.remove(&finding.address.lock());
        (finding.object, finding.state) = match (
            read.get(&finding.address),
            listings.objects.get(&finding.address),
        ) {
            (Some(Ok(Some(fetched))), _) => {
                (Some(fetched.object.clone()), Some(fetched.state.clone()))
            }
            (Some(Ok(None)), _) | (_, None) => {
                (None, Some(State::without_resources(Content::Absent)))
            }
            (_, listed) => (listed.cloned(), None),
        };
        if let Some(address) = finding
            .successor_address
            .as_ref()
            .filter(|address| listings.listed.contains(&address.bucket))
        {
            finding.succession = match listings
                .state(address)
                .and_then(|object| read.get(&object.address))
            {
                Some(Ok(Some(fetched))) => Succession::Present(Box::new(fetched.clone())),
                Some(Ok(None)) | None => Succession::Absent,
                Some(Err(_)) => Succession::Unknown,
            };
        }
    }
    // A state may have been removed since it was listed.
    findings.retain(|finding| finding.object.is_some() || finding.lock.is_some());
    let failed = read
        .iter()
        .filter_map(|(address, read)| Some((address, read.as_ref().err()?)));
    failed
        .map(|(address, error)| Remark {
            subject: address.url(),
            failure: error
                .explain(format_args!("read {address}"), "storage.objects.get")
                .into(),
        })
        .collect()
}
