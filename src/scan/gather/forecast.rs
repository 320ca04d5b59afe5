//! What a change will do to the states, from git alone. It reads no bucket.

use super::block_dates::BlockDates;
use crate::backend::StateRef;
use crate::base::Result;
use crate::base::paths::relative_name;
use crate::git::{Commit, Repository};
use crate::history::{
    Branches, Departure as Difference, Former, History, LONGEST_MOVE, Legacy, Likeness,
    TrackedNames, units_at_merge_base,
};
use crate::scan::block_versions::BlockVersions;
use crate::scan::classify::classify_states;
use crate::scan::declared::declaration::Ruling;
use crate::scan::declared::routes::Routes;
use crate::scan::declared::ruling::{Orphan, Ruler};
use crate::scan::declared::validate::Validator;
use crate::scan::inventory::Inventory;
use crate::scan::listing::Listing;
use crate::scan::namespace::Namespaces;
use crate::scan::state_names::StateNames;
use crate::scan::status::Status;
use crate::terragrunt::{ChosenWorkspace, Role, Tree, Unit};
use jiff::Timestamp;
use miette::miette;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{LazyCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

/// A unit whose states a change orphans, and that no block speaks for yet.
pub struct Departure<'a> {
    pub former: &'a Former,
    /// Its state in each environment. There is none if its address is not known.
    pub states: Vec<StateRef>,
    /// The live units that may be waiting for its states, besides any successor.
    pub heirs: Vec<String>,
    /// How its successor differs, if that may be a new unit which only looks like it.
    pub difference: Option<Difference>,
}

/// A renamed unit that leaves its address to another, or takes one that another had.
pub struct Handover<'a> {
    pub former: &'a Former,
    pub successor: &'a Unit,
    /// Whether another unit had the successor's address at the merge base.
    pub takes_over: bool,
}

/// What a change leaves to be declared. The units are sorted by path.
pub struct Forecast<'a> {
    pub departures: Vec<Departure<'a>>,
    /// These make up swaps and shifts, which no block can describe.
    pub handovers: Vec<Handover<'a>>,
    /// The states, with no block yet, of environments that the change no longer lists. No former
    /// unit has them.
    pub unlisted: Vec<StateRef>,
}

/// Compares a tree with its merge base with `base`, as `check --base` would if every unit there had
/// a state. It fails if git cannot find that commit, or if a block has a mistake.
pub fn forecast<'a>(tree: &'a Tree, history: &'a History, base: &str) -> Result<Forecast<'a>> {
    let at_base = units_at_merge_base(tree, history, base)?;
    let versions = BlockVersions::new(tree);
    let merge_base = versions.merge_base_with(base);
    let (repository, merge_base) = (versions.repository().zip(merge_base))
        .ok_or_else(|| miette!("--base: git cannot find the merge base"))?;
    let change = Change {
        tree,
        history,
        repository,
        versions,
        merge_base,
        at_base,
    };

    let namespaces = Namespaces::new(std::iter::empty(), &[]);
    let listing = Listing::new(StateNames::new(std::iter::empty(), &namespaces));
    let inventory = Inventory::new(tree, history, &namespaces, &listing, &listing.buckets);
    let routes = Routes::new(&tree.settings.blocks, &tree.units, &history.formers);
    if let Some(mistake) = Validator::new(&inventory, &routes).mistakes().first() {
        return Err(mistake.clone().into());
    }
    let trunk = LazyCell::new(|| Branches::list(tree, history, Some(base)).trunk());
    let read_trunk = || &*trunk;
    let ruler = Ruler {
        inventory: &inventory,
        routes: &routes,
        dates: &BlockDates::new(BlockVersions::new(tree), &listing, None, &read_trunk),
    };

    let mut handovers = change.handovers();
    let mut departures = Vec::new();
    let mut provided_for = FxHashSet::default();
    for mut departure in change.departures(&inventory) {
        let rulings = rulings_on(&ruler, &departure)?;
        provided_for.extend(
            rulings
                .iter()
                .flat_map(Ruling::destinations)
                .map(String::from),
        );
        let mut declared = rulings.iter().map(is_declared);
        departure.states.retain(|_| declared.next() == Some(false));
        let is_handover = |it: &Handover<'_>| std::ptr::eq(it.former, departure.former);
        if !rulings.iter().all(is_declared) && !handovers.iter().any(is_handover) {
            departures.push(departure);
        }
    }
    change.add_heirs(&mut departures, &provided_for);

    let mut unlisted = Vec::new();
    for state in change.unlisted(&inventory) {
        let orphan = Orphan {
            state: Some(&state),
            former: None,
        };
        if !is_declared(&ruler.rule_on(orphan)?) {
            unlisted.push(state);
        }
    }

    let is_shown = |former: &Former| {
        let mut paths = std::iter::once(&former.unit.path).chain(&former.successor);
        paths.any(|path| tree.is_in_focus(path))
    };
    departures.retain(|departure| is_shown(departure.former));
    departures.sort_by_key(|departure| &departure.former.unit.path);
    if !handovers.iter().any(|handover| is_shown(handover.former)) {
        handovers.clear();
    }
    handovers.sort_by_key(|handover| &handover.former.unit.path);
    Ok(Forecast {
        departures,
        handovers,
        unlisted,
    })
}

/// Without the state, nobody can tell whether blocks with `only` take all of it.
fn is_declared(ruling: &Ruling) -> bool {
    ruling.origins().next().is_some() || ruling.acknowledgement.is_some()
}

/// Returns the ruling on each state of a departure, or one on the unit if it has no known state.
fn rulings_on(ruler: &Ruler<'_, '_>, departure: &Departure<'_>) -> Result<Vec<Ruling>> {
    let mut states: Vec<Option<&StateRef>> = departure.states.iter().map(Some).collect();
    if states.is_empty() {
        states.push(None);
    }
    let former = Some(departure.former);
    let rule_on = |state| Ok(ruler.rule_on(Orphan { state, former })?);
    states.into_iter().map(rule_on).collect()
}

/// The difference between the merge base and the disk.
struct Change<'a> {
    tree: &'a Tree,
    history: &'a History,
    repository: &'a Repository,
    versions: BlockVersions<'a>,
    merge_base: String,
    /// The units at the merge base that may differ from the live ones.
    at_base: Vec<Unit>,
}

impl<'a> Change<'a> {
    /// Returns the former units whose states at the merge base no live unit owns or might own.
    fn departures(&self, inventory: &Inventory<'_>) -> Vec<Departure<'a>> {
        let formers = &self.history.formers;
        let states: BTreeSet<StateRef> = self.at_base.iter().flat_map(states_in_use).collect();
        let readings = states.into_iter().map(|state| vec![state]);
        let mut states_by_former = BTreeMap::<usize, Vec<StateRef>>::new();
        for (state, status) in classify_states(inventory, readings, Vec::new) {
            if let Some(id) = status.former() {
                states_by_former.entry(id.0).or_default().push(state);
            }
        }
        // Such a unit may resolve in CI, which has its variables.
        for unit in self.at_base.iter().filter(|unit| unit.is_unresolved()) {
            let is_it = |former: &Former| former.unit.path == unit.path;
            if self.tree.unit(&unit.path).is_none()
                && let Some(position) = formers.iter().position(is_it)
            {
                states_by_former.entry(position).or_default();
            }
        }
        let departure = |(position, states)| Departure {
            former: &formers[position],
            states,
            heirs: Vec::new(),
            difference: None,
        };
        let all = states_by_former.into_iter().map(departure);
        all.filter(|it| it.former.unit.may_be_deployed()).collect()
    }

    /// Returns the states that units in the working directory had under `environment` blocks at the
    /// merge base, and that neither a live nor a former unit has.
    fn unlisted(&self, inventory: &Inventory<'_>) -> Vec<StateRef> {
        let units = self.at_base.iter().filter(|unit| {
            let role = self.tree.unit(&unit.path).unwrap_or(unit).role;
            role == Role::Unit && !unit.environments.is_empty() && self.tree.is_in_focus(&unit.path)
        });
        let states: BTreeSet<StateRef> = units.flat_map(states_in_use).collect();
        let readings = states.into_iter().map(|state| vec![state]);
        let mut verdicts = classify_states(inventory, readings, Vec::new);
        verdicts.retain(|(_, status)| matches!(status, Status::Unclaimed | Status::Foreign));
        verdicts.into_iter().map(|(state, _)| state).collect()
    }

    /// The addresses of swapped folders are those of the merge base, so only history shows a swap.
    fn handovers(&self) -> Vec<Handover<'a>> {
        let tree = self.tree;
        let live_states: FxHashSet<_> = tree.owners().filter_map(Unit::state).collect();
        let formers = self.history.formers.iter();
        let leaves_to_another = |former: &&Former| {
            let is_live = former
                .unit
                .state()
                .is_some_and(|it| live_states.contains(it));
            is_live && former.unit.may_be_deployed() && self.has_removed(former)
        };
        let handed_over: Vec<&Former> = formers.clone().filter(leaves_to_another).collect();
        let handover = |former: &'a Former| {
            let successor = tree.unit(former.successor.as_ref()?)?;
            let (old, new) = (former.unit.state()?, successor.state()?);
            let was_handed_over =
                |state| handed_over.iter().any(|it| it.unit.state() == Some(state));
            let takes_over = was_handed_over(new);
            let is_tangled = old != new && (takes_over || was_handed_over(old));
            (is_tangled && self.has_removed(former)).then_some(Handover {
                former,
                successor,
                takes_over,
            })
        };
        formers.filter_map(handover).collect()
    }

    /// Whether the merge base had a former unit, and this change took it away.
    fn has_removed(&self, former: &Former) -> bool {
        let is_older = |commit: &Commit| self.repository.contains(&self.merge_base, &commit.id);
        !self.lacks(Some(&self.merge_base), &former.unit)
            && !former.removal.as_ref().is_some_and(is_older)
    }

    /// Finds the heirs as a scan does, but guesses which units have no state: the new ones, unless
    /// they are to get that of another unit. `provided_for` are those that blocks give one to.
    fn add_heirs(&self, departures: &mut [Departure<'a>], provided_for: &FxHashSet<String>) {
        let formers = self.history.formers.iter();
        let renamed =
            formers.filter_map(|it| it.successor.as_ref().filter(|to| **to != it.unit.path));
        let getting_a_state: FxHashSet<&String> = renamed.chain(provided_for).collect();
        let last_month =
            LazyCell::new(|| self.repository.commit_at(Timestamp::now() - LONGEST_MOVE));
        let additions = RefCell::new(FxHashMap::default());
        let came_after = |former: &Former, live: &Unit| {
            let file = relative_name(&self.tree.root, &former.unit.declared_in);
            let mut additions = additions.borrow_mut();
            let addition = additions.entry(file);
            let addition = addition.or_insert_with_key(|file| self.repository.addition_of(file));
            self.lacks(addition.as_deref(), live)
        };
        let is_waiting = |former: &Former, live: &Unit| {
            let is_recent = || self.lacks(last_month.as_deref(), live) && came_after(former, live);
            !getting_a_state.contains(&live.path) && (self.has_added(live) || is_recent())
        };

        let legacy = |departure: &Departure<'a>| Legacy {
            former: departure.former,
            tracked: TrackedNames::default(),
            awaits_move: departure.former.successor.is_some(),
        };
        let legacies: Vec<Legacy<'_>> = departures.iter().map(legacy).collect();
        let inheritances = self
            .history
            .inheritances(self.tree, &legacies, &[], &is_waiting);
        for (departure, inheritance) in departures.iter_mut().zip(inheritances) {
            let former = departure.former;
            let by_names = || {
                let differs = self.history.spells_other_names(self.tree, former);
                differs.then_some(Difference::OtherNames)
            };
            if former.successor.as_ref() != Some(&former.unit.path) {
                departure.difference = inheritance.departure.or_else(by_names);
            }
            let waits = |path: &str| {
                self.tree
                    .unit(path)
                    .is_some_and(|it| is_waiting(former, it))
            };
            for heir in inheritance.heirs {
                let counts = match heir.why {
                    Likeness::Tied => !getting_a_state.contains(&heir.path),
                    _ if former.successor.is_some() => false,
                    Likeness::Namesake | Likeness::HadAddress | Likeness::Resembles => {
                        waits(&heir.path)
                    }
                    _ => true,
                };
                if counts {
                    departure.heirs.push(heir.path);
                }
            }
        }
    }

    fn has_added(&self, live: &Unit) -> bool {
        let of_same_file = || {
            self.at_base
                .iter()
                .filter(|it| it.declared_in == live.declared_in)
        };
        let is_new_in_its_stack =
            of_same_file().next().is_some() && of_same_file().all(|it| it.path != live.path);
        is_new_in_its_stack || self.lacks(Some(&self.merge_base), live)
    }

    /// `None` stands for the time before the first commit.
    fn lacks(&self, commit: Option<&str>, unit: &Unit) -> bool {
        !commit.is_some_and(|commit| self.versions.has_file(commit, &unit.declared_in))
    }
}

/// Returns the state that a unit applies in each environment, in the clouds that are scanned.
fn states_in_use(unit: &Unit) -> impl Iterator<Item = StateRef> {
    let scanned = unit
        .states()
        .filter(|it| it.group.bucket.scheme.is_remote());
    scanned.map(|state| match &unit.workspace {
        ChosenWorkspace::Named(name) => state.in_workspace(name),
        ChosenWorkspace::NotChosen | ChosenWorkspace::Unknown => state.clone(),
    })
}
