//! The guards that ask what else would be hurt. They read every other state, and keep only the answer.

use super::Job;
use super::treatments::Treatment;
use crate::backend::{Address, StateGroup};
use crate::base::parallel::map_waiting;
use crate::base::text::{printable, shell_flag, some_of};
use crate::change::{Guard, Objection};
use crate::scan::Scan;
use crate::store::{Fetched, Object, Stores};
use crate::terragrunt::{Role, Unit, UnitGraph};
use crate::tfstate::{Detail, Identity, Instance};
use rustc_hash::{FxHashMap, FxHashSet};

enum Neighbour {
    Vacant,
    Inhabited { harm: Option<Objection> },
    Unread,
}

/// What is to be destroyed, by identity.
struct Doomed<'a> {
    exact: FxHashMap<Identity<'a>, (&'a Job<'a>, &'a Instance)>,
    /// By identifiers that are paths, which their children's identifiers start with.
    parents: FxHashMap<&'a str, (&'a Job<'a>, &'a Instance)>,
}

impl<'a> Doomed<'a> {
    fn new(jobs: &'a [Job<'a>]) -> Self {
        let instances = jobs.iter().flat_map(|job| {
            job.instances(Treatment::Destroy)
                .map(move |instance| (job, instance))
        });
        let exact: FxHashMap<_, _> = instances
            .flat_map(|pair| {
                pair.1
                    .identities(&pair.0.target.state.lineage)
                    .map(move |id| (id, pair))
            })
            .collect();
        let parents = exact
            .iter()
            .filter(|(identity, _)| identity.lineage.is_none() && identity.id.contains('/'));
        Self {
            parents: parents
                .map(|(identity, pair)| (identity.id, *pair))
                .collect(),
            exact,
        }
    }

    /// The first of a state's surviving instances that would go with them.
    fn harm<'s>(
        &self,
        state: &Address,
        lineage: &'s str,
        mut survivors: impl Iterator<Item = &'s Instance>,
    ) -> Option<Objection> {
        let (survivor, relation, (job, doomed)) = survivors.find_map(|survivor| {
            survivor.identities(lineage).find_map(|identity| {
                let parent = || {
                    identity
                        .id
                        .match_indices('/')
                        .find_map(|(end, _)| self.parents.get(&identity.id[..end]))
                };
                // Two files of equal content in one state share a lineage and an identifier, and nothing else.
                let is_accident = |(job, _): &&(&Job<'_>, _)| {
                    identity.lineage.is_some() && job.target.address == *state
                };
                let same = self
                    .exact
                    .get(&identity)
                    .filter(|pair| !is_accident(pair))
                    .map(|pair| (survivor, "is the same resource as", *pair));
                same.or_else(|| parent().map(|pair| (survivor, "is the parent of", *pair)))
            })
        })?;
        let why = format!(
            "{} of {} {relation} {} in {state}.",
            printable(&doomed.address),
            job.target.name(),
            printable(&survivor.address)
        );
        Some(Guard::SharedResources.objects(
            why,
            format!(
                "Pass {}, or forget the state instead.",
                shell_flag("--keep", &doomed.address)
            ),
        ))
    }
}

pub fn objections(scan: &Scan, buckets: &Stores, jobs: &[Job<'_>]) -> Vec<Objection> {
    if !jobs
        .iter()
        .any(|job| job.treatments.contains(&Treatment::Destroy))
    {
        return Vec::new();
    }
    let doomed = Doomed::new(jobs);
    let targets: FxHashSet<&Address> = jobs.iter().map(|job| &job.target.address).collect();
    let others: Vec<&Object> = scan
        .listings
        .objects
        .values()
        .filter(|object| object.address.is_state() && !targets.contains(&object.address))
        .collect();
    let neighbours = map_waiting(&others, |object| {
        match buckets.read_listed(object, Detail::Identifiers) {
            Ok(None) => Neighbour::Vacant,
            Ok(Some(Fetched { state, .. })) if !state.instances.is_empty() => {
                Neighbour::Inhabited {
                    harm: doomed.harm(&object.address, &state.lineage, state.instances.iter()),
                }
            }
            Ok(Some(Fetched { state, .. })) if state.content.is_legible() => Neighbour::Vacant,
            _ => Neighbour::Unread,
        }
    });

    let (mut objections, mut inhabited) = (Vec::new(), FxHashSet::<StateGroup>::default());
    let mut unread: Vec<String> = scan
        .listings
        .failed
        .keys()
        .map(|bucket| format!("all of {}", bucket.url()))
        .collect();
    for (object, neighbour) in others.iter().zip(neighbours) {
        match neighbour {
            Neighbour::Vacant => continue,
            Neighbour::Inhabited { harm } => objections.extend(harm),
            Neighbour::Unread => unread.push(object.address.url()),
        }
        inhabited.insert(object.address.home());
    }
    // What a target keeps is as alive as anything outside the targets.
    for job in jobs.iter().filter(|job| {
        job.treatments
            .iter()
            .any(|treatment| *treatment != Treatment::Destroy)
    }) {
        inhabited.insert(job.target.address.home());
        let survivors = job
            .instances(Treatment::Forget)
            .chain(job.instances(Treatment::Untouched));
        objections.extend(doomed.harm(&job.target.address, &job.target.state.lineage, survivors));
    }
    if !unread.is_empty() {
        let why = format!(
            "These could not be read, and may track the same resources: {}.",
            some_of(unread, 5)
        );
        objections
            .push(Guard::UnreadStates.objects(why, "Use credentials and keys that can read them."));
    }
    objections.extend(
        jobs.iter()
            .filter(|job| job.treatments.contains(&Treatment::Destroy))
            .flat_map(|job| {
                dependents(scan, job, &inhabited)
                    .into_iter()
                    .chain(co_owners(scan, job))
            }),
    );
    objections
}

fn dependents(scan: &Scan, job: &Job<'_>, inhabited: &FxHashSet<StateGroup>) -> Option<Objection> {
    let unit = job.target.unit()?;
    // Where a live unit has taken over an orphan's path, the live dependents mean that one.
    let live = scan.tree.units.iter().filter(|other| {
        other.role == Role::Unit
            && (job.target.live.is_some() || scan.tree.unit(&unit.path).is_none())
    });
    let formers = scan.history.formers.iter().map(|former| &former.unit);
    let is_orphaned = |old: &&Unit| {
        !old.address().is_some_and(|address| {
            scan.tree
                .units
                .iter()
                .any(|live| live.address() == Some(address))
        })
    };
    let has_resources = |other: &&Unit| match unit
        .counterpart(&job.target.address.state_ref(), other)
        .map(|state| state.address)
        .as_ref()
        .or(other.address())
    {
        Some(address) if scan.listings.listed.contains(&address.bucket) => {
            inhabited.contains(&address.home())
        }
        // A state that we cannot see may well have resources.
        _ => {
            scan.tree.unit(&other.path).is_some()
                && !matches!(other.location, crate::backend::Location::NoBackend)
        }
    };
    let depends =
        |other: &&Unit| other.path != unit.path && UnitGraph::depends_directly(other, &unit.path);
    let mut names: Vec<&str> = live
        .filter(depends)
        .chain(formers.filter(depends).filter(is_orphaned))
        .filter(has_resources)
        .map(|other| other.path.as_str())
        .collect();
    names.sort_unstable();
    names.dedup();
    let why = format!(
        "{} is needed by {}, with resources still there.",
        job.target.name(),
        some_of(&names, 5)
    );
    (!names.is_empty())
        .then(|| Guard::Dependents.objects(why, "Destroy those first, or add each with --unit."))
}

/// Another live unit on the very same state.
fn co_owners(scan: &Scan, job: &Job<'_>) -> Option<Objection> {
    let (unit, home) = (job.target.live?, job.target.address.home());
    let shares = |other: &&Unit| {
        other.role == Role::Unit
            && other.path != unit.path
            && other.addresses().any(|address| address.home() == home)
    };
    let other = scan.tree.owners().find(shares)?;
    let why = format!(
        "{} keeps its state at the same address as {}.",
        printable(&other.path),
        job.target.name()
    );
    Some(Guard::SharedResources.objects(why, "Give each unit a prefix of its own first."))
}
