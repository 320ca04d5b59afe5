//! The `shared-resources` guard, and `dependents` where something alive names a doomed resource.
//!
//! What a plan destroys is indexed once. Each other state is then held against that index by
//! itself, and only its few [`Sightings`] are kept.

mod namesakes;

use self::namesakes::Namesakes;
use crate::backend::Address;
use crate::base::text::{count, printable, shell_flag};
use crate::plan::destruction::Destruction;
use crate::plan::objection::{Guard, Objection};
use crate::plan::steps::Treatment;
use crate::plan::target::Target;
use crate::terragrunt::{Role, Tree, Unit};
use crate::tfstate::{Index, Instance, Proof, Relation, Tie};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// An objection spells out `--keep` for at most this many instances.
const MOST_KEEPS: usize = 10;

/// Everything that a plan destroys, by the names that it goes by.
pub struct DestroyedIndex<'a> {
    index: Index<'a>,
    /// The target of each indexed instance, and that instance.
    destroyed: Vec<(&'a Target<'a>, &'a Instance)>,
}

/// How something alive stands to an instance that is to be destroyed.
#[derive(Clone, Copy)]
pub struct Harm<'a> {
    pub target: &'a Target<'a>,
    pub destroyed: &'a Instance,
    pub relation: Relation,
}

/// What one state has to do with the instances that are to be destroyed.
pub struct Sightings {
    state: Address,
    /// Each tie to a destroyed instance, with the address of the first instance that has it.
    ties: Vec<(Tie, String)>,
    /// The destroyed instances of which this state tracks a namesake.
    namesakes: Vec<usize>,
    /// The destroyed instances that a lock in this state covers, each with the lock's address.
    locks: Vec<(usize, String)>,
}

impl<'a> DestroyedIndex<'a> {
    /// Indexes the instances that these destructions destroy.
    pub fn new(destructions: impl IntoIterator<Item = &'a Destruction<'a>>) -> Self {
        let mut destroyed = Vec::new();
        for destruction in destructions {
            // What the provider only lets go of keeps running, so nobody misses it.
            let instances = destruction.instances(Treatment::Destroy);
            let instances = instances.filter(|it| it.abandoning_setting().is_none());
            destroyed.extend(instances.map(|instance| (&destruction.target, instance)));
        }
        Self {
            index: Index::new(destroyed.iter().map(|&(_, instance)| instance)),
            destroyed,
        }
    }

    /// Returns each destroyed instance that something alive is the same as, lies inside or names.
    pub fn harms(&self, alive: &Instance) -> Vec<Harm<'a>> {
        let ties = self.index.ties_of(alive);
        ties.iter().map(|tie| self.harm(tie)).collect()
    }

    /// Objects to destroying what lies inside a resource that `keep` names. `kept` says what that
    /// is, and when it was kept.
    pub fn objections_to_emptying(&self, container: &Instance, kept: &str) -> Vec<Objection> {
        let objection = |position: usize| {
            let (target, destroyed) = self.destroyed[position];
            let address = &destroyed.address;
            let reason = format!(
                "{} of {} lies inside {kept}.",
                printable(address),
                target.name()
            );
            let remedy = format!("Pass {} to keep it too.", shell_flag("--keep", address));
            let objection = Guard::SharedResources.objects(reason, remedy);
            objection.about(&target.state().address)
        };
        self.index
            .contents_of(container)
            .into_iter()
            .map(objection)
            .collect()
    }

    fn harm(&self, tie: &Tie) -> Harm<'a> {
        let (target, destroyed) = self.destroyed[tie.position];
        Harm {
            target,
            destroyed,
            relation: tie.relation,
        }
    }

    /// Holds the instances and data sources that stay in one state against the index. They must
    /// have been read in full.
    pub fn sightings<'s>(
        &self,
        state: &Address,
        alive: impl IntoIterator<Item = &'s Instance>,
    ) -> Sightings {
        let mut ties = Vec::new();
        let mut namesakes = Vec::new();
        let mut locks = Vec::new();
        let mut seen = FxHashSet::default();
        for instance in alive {
            namesakes.extend(self.index.namesakes_of(instance));
            let locked = self.index.locked_by(instance).into_iter();
            locks.extend(locked.map(|position| (position, instance.address.clone())));
            for tie in self.index.ties_of(instance) {
                let harm = self.harm(&tie);
                let target = &harm.target.state().address;
                // Within one state, every `random_password` has the same lineage and the same ID.
                let is_accident =
                    target == state && instance.is_anonymous() && tie.relation == Relation::Same;
                if !is_accident && seen.insert(tie) {
                    ties.push((tie, instance.address.clone()));
                }
            }
        }
        namesakes.sort_unstable();
        namesakes.dedup();
        Sightings {
            state: state.clone(),
            ties,
            namesakes,
            locks,
        }
    }

    /// Objects to all that was sighted. It needs the sightings of every state at once, since one
    /// may show that another means a namesake of the destroyed instance.
    pub fn objections(&self, sightings: &[Sightings]) -> Vec<Objection> {
        let mut objections = self.objections_to_ties(sightings);
        for Sightings { state, locks, .. } in sightings {
            for (position, lock) in locks {
                objections.push(self.objection_to_lock(*position, lock, state));
            }
        }
        objections
    }

    fn objection_to_lock(&self, position: usize, lock: &str, state: &Address) -> Objection {
        let (target, destroyed) = self.destroyed[position];
        let reason = format!(
            "{} of {} is under the lock {} in {state}, so its delete would fail halfway.",
            printable(&destroyed.address),
            target.name(),
            printable(lock)
        );
        let keep = shell_flag("--keep", &destroyed.address);
        let remedy = format!("Pass {keep} to leave it running; or remove the lock, and try again.");
        let objection = Guard::DeletionProtection.objects(reason, remedy);
        objection.about(&target.state().address)
    }

    /// Returns one objection for each target and guard.
    fn objections_to_ties(&self, sightings: &[Sightings]) -> Vec<Objection> {
        let namesakes = self.namesakes(sightings);
        let mut harmed = BTreeMap::<(&Address, Guard), Vec<Sighted<'_>>>::new();
        for Sightings { state, ties, .. } in sightings {
            for (tie, address) in ties {
                let is_nearer = |namesakes: &Namesakes| namesakes.has_one_nearer_to(state);
                if tie.proof == Proof::NameAlone
                    && namesakes.get(&tie.position).is_some_and(is_nearer)
                {
                    continue;
                }
                let harm = self.harm(tie);
                let key = (&harm.target.state().address, harm.guard());
                harmed.entry(key).or_default().push(Sighted {
                    harm,
                    state,
                    address,
                });
            }
        }
        harmed
            .values()
            .filter_map(|all| objection_to_all(all))
            .collect()
    }

    fn namesakes(&self, sightings: &[Sightings]) -> FxHashMap<usize, Namesakes> {
        let mut all = FxHashMap::default();
        for each in sightings {
            for &position in &each.namesakes {
                let (target, _) = self.destroyed[position];
                let namesakes = all
                    .entry(position)
                    .or_insert_with(|| Namesakes::new(&target.state().address));
                namesakes.add(&each.state);
            }
        }
        all
    }
}

/// A harm to the instance at `address` in `state`.
struct Sighted<'a> {
    harm: Harm<'a>,
    state: &'a Address,
    address: &'a str,
}

/// Describes the first of the harms that one target does, and says how to avoid them all.
fn objection_to_all(all: &[Sighted<'_>]) -> Option<Objection> {
    let first = all
        .iter()
        .min_by_key(|each| (&each.harm.destroyed.address, each.state))?;
    let needed = all.iter().map(|each| each.harm.destroyed.address.as_str());
    let needed: BTreeSet<&str> = needed.collect();
    let states: BTreeSet<&Address> = all.iter().map(|each| each.state).collect();

    let alive = format!("{} in {}", printable(first.address), first.state);
    let mut reason = first.harm.reason(&alive);
    if needed.len() > 1 || states.len() > 1 {
        reason += &format!(
            " In all, that goes for {} here and {}.",
            count(needed.len(), "resource"),
            count(states.len(), "state")
        );
    }
    let keeps = if needed.len() <= MOST_KEEPS {
        let flags: Vec<String> = needed
            .iter()
            .map(|address| shell_flag("--keep", address))
            .collect();
        flags.join(" ")
    } else {
        "--keep for each".into()
    };
    Some(first.harm.objects(reason, &keeps))
}

impl Harm<'_> {
    /// Returns the guard that stands against it.
    pub fn guard(&self) -> Guard {
        match self.relation {
            Relation::Same | Relation::Inside => Guard::SharedResources,
            Relation::Names => Guard::Dependents,
        }
    }

    /// Objects to it. `alive` says what is harmed, and where that is.
    pub fn objection(&self, alive: &str) -> Objection {
        let keep = shell_flag("--keep", &self.destroyed.address);
        self.objects(self.reason(alive), &keep)
    }

    fn reason(&self, alive: &str) -> String {
        let verb = match self.relation {
            Relation::Same => "is the same resource as",
            Relation::Inside => "contains",
            Relation::Names => "is used by",
        };
        let address = printable(&self.destroyed.address);
        format!("{address} of {} {verb} {alive}.", self.target.name())
    }

    fn objects(&self, reason: String, keep: &str) -> Objection {
        let remedy = match self.relation {
            Relation::Same | Relation::Inside => {
                format!("Pass {keep}, or forget the state instead.")
            }
            Relation::Names => format!("Pass {keep}, or end that use and apply it first."),
        };
        let objection = self.guard().objects(reason, remedy);
        objection.about(&self.target.state().address)
    }
}

/// Objects to a live target while another live unit keeps its state at the same address.
pub fn harm_to_other_owner(tree: &Tree, target: &Target<'_>) -> Option<Objection> {
    let unit = target.selected.live_unit()?;
    let owns_it_too = |other: &&Unit| {
        let has_same_group = || other.states().any(|own| own.group == target.state().group);
        other.role == Role::Unit && other.path != unit.path && has_same_group()
    };
    let other = printable(&tree.owners().find(owns_it_too)?.path);
    let objection = Guard::SharedResources.objects(
        format!(
            "{other} keeps its state at the same address as {}.",
            target.name()
        ),
        "Give each unit a prefix of its own first.",
    );
    Some(objection.about(&target.state().address))
}
