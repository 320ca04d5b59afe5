//! One scan, from the tree to its findings.

use super::claims::{Claims, is_claimed_by};
use super::finding::Succession;
use super::listings::{self, Listing, bucket_names, introduce_backends};
use super::namespace::Namespaces;
use super::{Audit, Breadth, Collision, Finding, Remark, Status, advice, objects_in};
use crate::base::parallel::{joined, map_waiting};
use crate::base::text::{count, some_of};
use crate::base::{Failure, Result};
use crate::hcl::{Cause, Kind};
use crate::history::{Former, History};
use crate::state::{Address, Bucket, Content, Detail, Pattern, Scheme, State};
use crate::store::{Buckets, Object, Trouble};
use crate::tree::{Role, Tree, Unit, UnitGraph};
use std::collections::{BTreeMap, BTreeSet};

fn is_shown(tree: &Tree, former: &Former) -> bool {
    tree.is_in_focus(&former.unit.path) || former.successor.as_ref().is_some_and(|path| tree.is_in_focus(path))
}

fn note(subject: impl Into<String>, message: impl std::fmt::Display) -> Remark {
    Remark { subject: subject.into(), failure: Failure::new(message) }
}

impl Audit {
    /// `progress` hears what the scan is waiting for.
    pub fn run(tree: Tree, buckets: &Buckets, breadth: Breadth, progress: &dyn Fn(String)) -> Result<Self> {
        let named = |units: &mut dyn Iterator<Item = &Unit>| {
            &bucket_names(&tree, units) | &tree.settings.buckets.iter().cloned().collect()
        };
        let (all_live, shown_live) = (named(&mut tree.units.iter()), named(&mut tree.shown_units()));
        let list_all = |names: &BTreeSet<Bucket>| -> BTreeMap<Bucket, Listing> {
            let names: Vec<&Bucket> = names.iter().filter(|bucket| bucket.scheme == Scheme::Gs).collect();
            map_waiting(&names, |bucket| ((*bucket).clone(), listings::list(buckets, &bucket.object(""))))
                .into_iter()
                .collect()
        };

        progress("Reading history and listing buckets".into());
        introduce_backends(buckets, &tree, tree.shown_units().chain(&tree.units));
        let first = if breadth == Breadth::Focused { &shown_live } else { &all_live };
        let (history, mut listed) = std::thread::scope(|threads| {
            let listing = threads.spawn(|| list_all(first));
            (History::read(&tree), joined(listing))
        });
        let shown_formers = || history.formers.iter().filter(|former| is_shown(&tree, former));
        if tree.shown_units().next().is_none() && shown_formers().next().is_none() {
            return Err(tree.no_units());
        }
        introduce_backends(buckets, &tree, history.formers.iter().map(|former| &former.unit));
        let successors = shown_formers().filter_map(|former| tree.unit(former.successor.as_ref()?));
        let shown = &shown_live | &bucket_names(&tree, shown_formers().map(|former| &former.unit).chain(successors));
        let mut wanted = shown.clone();
        if breadth == Breadth::WholeTree {
            wanted.extend(bucket_names(&tree, history.formers.iter().map(|former| &former.unit)));
        }
        listed.extend(list_all(&(&wanted - first)));

        let live = tree.units.iter().map(|unit| (unit, tree.is_in_focus(&unit.path)));
        let units = live.chain(history.formers.iter().map(|former| (&former.unit, is_shown(&tree, former))));
        let namespaces = Namespaces::new(units.filter(|(unit, _)| unit.role == Role::Unit), &tree.settings.buckets);
        let (objects, tallies, unlisted, findings, collisions, errors, notes, gaps) = Default::default();
        let (markers, none_listed) = Default::default();
        let mut audit = Self {
            tree,
            history,
            markers,
            listed: none_listed,
            objects,
            tallies,
            unlisted,
            findings,
            collisions,
            errors,
            notes,
            gaps,
        };
        audit.errors.extend(shown_live.iter().filter(|bucket| bucket.scheme != Scheme::Gs).map(listings::not_listable));
        audit.errors.extend(listings::unsupported_backends(&audit.tree));
        audit.unlisted.extend(first.iter().filter(|bucket| bucket.scheme != Scheme::Gs).cloned());
        for (bucket, listing) in listed {
            let listing = listing.or_else(|error| {
                let own_part = listings::list_namespaces(buckets, &bucket, &error, &namespaces).ok_or(error)?;
                audit.notes.push(note(bucket.url(), format!("Only the tree's own part of {bucket} may be listed.")));
                Ok(own_part)
            });
            audit.add_listing(&bucket, listing, all_live.contains(&bucket), shown.contains(&bucket));
        }

        let mut findings = audit.judge(&namespaces);
        progress(format!(
            "Reading {}",
            count(findings.iter().filter(|(finding, _)| finding.is_orphan()).count(), "state")
        ));
        audit.read(buckets, &mut findings);
        audit.findings = findings
            .into_iter()
            .map(|(finding, _)| finding)
            .filter(|f| f.object.is_some() || f.lock.is_some())
            .collect();
        advice::advise(&mut audit);
        audit.add_remarks();
        Ok(audit)
    }

    fn add_listing(&mut self, bucket: &Bucket, listing: Listing, is_live: bool, is_shown: bool) {
        match listing {
            Ok(objects) => {
                self.tallies.extend(is_shown.then(|| (bucket.clone(), Default::default())));
                self.listed.insert(bucket.clone());
                let (markers, objects): (Vec<_>, Vec<_>) =
                    objects.into_iter().partition(|object| object.address.object.ends_with('/'));
                self.markers.extend(markers.into_iter().filter(|marker| marker.size == 0).map(|marker| marker.address));
                self.objects.extend(objects.into_iter().map(|object| (object.address.clone(), object)));
            }
            Err(error) if !is_live && matches!(error.trouble, Trouble::NotFound | Trouble::Forbidden) => {
                let how = if error.trouble == Trouble::NotFound { "is gone" } else { "may not be listed" };
                self.notes.extend(
                    is_shown.then(|| note(bucket.url(), format!("Only history names {bucket}, and it {how}."))),
                );
            }
            Err(error) => {
                self.unlisted.push(bucket.clone());
                self.errors.extend(
                    is_shown.then(|| Remark { subject: bucket.url(), failure: listings::explain(bucket, &error) }),
                );
            }
        }
    }

    /// The findings that are shown, each with the address of its successor's state.
    fn judge(&mut self, namespaces: &Namespaces) -> Vec<(Finding, Option<Address>)> {
        let (tree, formers) = (&self.tree, &self.history.formers);
        let last_name = |path: &str| Pattern::below(path.rsplit('/').next().unwrap_or(path));
        let unseen: Vec<(Pattern, &str)> =
            tree.unseen.iter().map(|(path, _)| (last_name(path), path.as_str())).collect();
        let claims = Claims::new(tree, formers, &unseen);
        let branch_units = std::cell::LazyCell::new(|| self.history.branch_units(tree));

        let mut findings = Vec::new();
        for object in self.objects.values() {
            let lone_lock = object.address.locked_state();
            let address = lone_lock.as_ref().unwrap_or(&object.address);
            let Some(tally) = self.tallies.get_mut(&address.bucket) else { continue };
            if lone_lock.is_some() && self.objects.contains_key(address) {
                continue;
            }
            let (states, home) = (usize::from(lone_lock.is_none()), address.home());
            tally.states += states;
            if claims.is_owned(&home) {
                tally.owned += states;
            } else if tree.settings.ignores_state(address) {
                tally.ignored += states;
            } else if let Some(finding) = claims.judge(address, &home) {
                let in_focus = finding.former.map_or_else(
                    || finding.unit.iter().any(|path| tree.is_in_focus(path)),
                    |i| is_shown(tree, &formers[i]),
                );
                findings.extend(in_focus.then(|| (finding.clone(), claims.successor_address(&finding))));
            } else if let Some((branch, unit)) = branch_units.iter().find(|(_, unit)| might_own(unit, address)) {
                let finding = Finding {
                    branch: Some(branch.clone()),
                    ..Finding::new(address.clone(), Status::OnBranch, Some(&unit.path))
                };
                findings.extend(tree.is_in_focus(&unit.path).then_some((finding, None)));
            } else if let Some(in_focus) = namespaces.find(address) {
                findings.extend(in_focus.then(|| (Finding::new(address.clone(), Status::Unclaimed, None), None)));
            } else {
                tally.foreign += states;
            }
        }
        findings.sort_by(|a, b| a.0.address.cmp(&b.0.address));
        findings
    }

    /// Downloads the orphans, their successors' states, and the findings' locks.
    fn read(&mut self, buckets: &Buckets, findings: &mut [(Finding, Option<Address>)]) {
        let successor_object = |address: &Address| {
            let home = address.home();
            let same_workspace =
                |object: &&Object| object.address.is_state() && object.address.workspace() == address.workspace();
            self.objects.get(address).or_else(|| {
                objects_in(&self.objects, &home).find(same_workspace).and_then(|o| self.objects.get(&o.address))
            })
        };
        let mut wanted = BTreeMap::<&Address, &Object>::new();
        for (finding, successor) in findings.iter().filter(|(finding, _)| finding.is_orphan()) {
            let objects =
                self.objects.get(&finding.address).into_iter().chain(successor.as_ref().and_then(successor_object));
            wanted.extend(objects.map(|object| (&object.address, object)));
        }
        let wanted: Vec<&Object> = wanted.into_values().collect();
        let read = map_waiting(&wanted, |object| (&object.address, buckets.read_listed(object, Detail::Identifiers)));
        let read: BTreeMap<_, _> = read.into_iter().collect();
        let locks: Vec<&Object> =
            findings.iter().filter_map(|(finding, _)| self.objects.get(&finding.address.lock())).collect();
        let mut locks: BTreeMap<_, _> =
            map_waiting(&locks, |lock| (lock.address.clone(), buckets.read_lock(lock))).into_iter().collect();

        for (finding, successor) in findings {
            finding.lock = locks.remove(&finding.address.lock());
            (finding.object, finding.state) = match (read.get(&finding.address), self.objects.get(&finding.address)) {
                (Some(Ok(Some(fetched))), _) => (Some(fetched.object.clone()), Some(fetched.state.clone())),
                (Some(Ok(None)), _) | (_, None) => (None, Some(State::without_resources(Content::Absent))),
                (_, listed) => (listed.cloned(), None),
            };
            let Some(address) = successor.take().filter(|address| self.tallies.contains_key(&address.bucket)) else {
                continue;
            };
            finding.succession = match successor_object(&address).and_then(|object| read.get(&object.address)) {
                Some(Ok(Some(fetched))) => Succession::Present(Box::new(fetched.clone())),
                Some(Ok(None)) | None => Succession::Absent(address),
                Some(Err(_)) => Succession::Unknown,
            };
        }
        for (address, error) in read.iter().filter_map(|(address, read)| Some((address, read.as_ref().err()?))) {
            self.errors.push(Remark {
                subject: address.url(),
                failure: error.explain(format_args!("read {address}"), "storage.objects.get"),
            });
        }
    }

    fn add_remarks(&mut self) {
        let tree = &self.tree;
        self.collisions = collisions(tree);
        if self.findings.iter().any(|finding| finding.status == Status::Unclaimed)
            || self.history.depth != crate::history::Depth::None
        {
            self.notes.extend(self.history.notes.iter().map(|message| note("history", message)));
        }
        self.notes.extend(tree.unseen.iter().map(|(path, why)| note(path, format!("{path} {why}."))));
        let has_units = |path: &&String| {
            tree.units.iter().any(|unit| unit.role == Role::Unit && unit.path.starts_with(&format!("{path}/")))
        };
        for path in tree.submodules.iter().filter(has_units) {
            self.notes.push(note(
                path,
                format!("{path} is a submodule, and its own history is not read. Run tgorphan inside it for that."),
            ));
        }
        for cycle in UnitGraph::new(tree.units.iter()).cycles().iter().filter(|cycle| tree.is_in_focus(cycle[0])) {
            self.notes
                .push(note(cycle[0], format!("These units depend on each other in a circle: {}.", some_of(cycle, 5))));
        }

        let uncertain = self.findings.iter().filter(|finding| finding.status == Status::Uncertain).count();
        let is_unknown = |unit: &&Unit| {
            unit.problem().is_some_and(|problem| {
                problem.kind == Kind::Unknown || matches!(problem.cause, Cause::UnsetVariable(_))
            }) && !unit.doubts.iter().any(|pattern| pattern.known_bucket().is_some())
        };
        let unknown = tree.shown_units().filter(is_unknown).count();
        self.gaps
            .extend((uncertain > 0).then(|| format!("{} may belong to unresolved units", count(uncertain, "state"))));
        self.gaps.extend((unknown > 0).then(|| format!("the bucket of {} is unknown", count(unknown, "unit"))));
        if self.gaps.is_empty()
            && self.errors.is_empty()
            && self.tallies.is_empty()
            && self.unresolved().next().is_some()
        {
            self.gaps.push("no unit's bucket is known, so nothing was scanned".into());
        }
    }
}

fn might_own(unit: &Unit, address: &Address) -> bool {
    is_claimed_by(address, unit) || (!unit.blind && unit.doubts.iter().any(|pattern| pattern.fits(&address.home())))
}

fn collisions(tree: &Tree) -> Vec<Collision> {
    let mut owners = BTreeMap::<&Address, BTreeSet<&str>>::new();
    for unit in tree.units.iter().filter(|unit| unit.role == Role::Unit) {
        for address in unit.addresses() {
            owners.entry(address).or_default().insert(&unit.path);
        }
    }
    owners.retain(|_, paths| paths.len() > 1 && paths.iter().any(|path| tree.is_in_focus(path)));
    let collision = |(address, paths): (&Address, BTreeSet<&str>)| Collision {
        address: address.clone(),
        units: paths.into_iter().map(String::from).collect(),
    };
    owners.into_iter().map(collision).collect()
}
