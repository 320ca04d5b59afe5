//! Gathers an orphan's possible heirs from each kind of evidence: what became of its unit, which
//! other units had its address, and who declares its resources.

use super::accounts::are_in_different_accounts;
use super::declarations::Estate;
use super::departures::{Departure, Departures};
use super::former::Former;
use super::heirs::{Heir, HeirSearch, Likeness};
use super::outsiders::{Outsider, OutsiderSearch};
use super::past::Past;
use super::profile::{Profile, Profiler};
use super::read::History;
use super::shared_addresses::Holders;
use super::tracked::{Fit, TrackedNames};
use crate::terragrunt::{Tree, Unit};
use std::cell::OnceCell;

/// A former unit, with what its states hold.
pub struct Legacy<'a> {
    pub former: &'a Former,
    pub tracked: TrackedNames,
    /// Whether its successor still lacks each of those states, so that none could be destroyed.
    pub awaits_move: bool,
}

/// Who may have a claim to a former unit's states.
#[derive(Clone, Default)]
pub struct Inheritance {
    /// They are sorted by path, and each is there once.
    pub heirs: Vec<Heir>,
    /// The path of another unit that had the address, if the resources bear its names and none of
    /// the former unit's.
    pub other_writer: Option<String>,
    /// How the successor differs from what the states hold, while they await their move.
    pub departure: Option<Departure>,
    /// The inputs that the successor sets otherwise, while the states await their move.
    pub changed_inputs: Vec<String>,
}

/// Says whether a live unit may have no state of the kind that a former unit had.
pub type IsWaiting<'a> = &'a dyn Fn(&Former, &Unit) -> bool;

impl History {
    /// Returns the inheritance of each legacy, in their order.
    ///
    /// Only heirs that merely resemble the former unit must pass `is_waiting`, unless another unit
    /// has had their address. Each call indexes every live unit, so ask about all at once.
    pub fn inheritances(
        &self,
        tree: &Tree,
        legacies: &[Legacy<'_>],
        outsiders: &[Outsider],
        is_waiting: IsWaiting<'_>,
    ) -> Vec<Inheritance> {
        let Some(revisions) = self.revisions() else {
            return vec![Inheritance::default(); legacies.len()];
        };
        let past = Past::new(tree, revisions, self.timeline());
        let inquiry = Inquiry {
            history: self,
            past: &past,
            holders: Holders::new(&self.formers),
            departures: Departures::new(self, &past),
            is_waiting,
            outsiders,
            among_live: OnceCell::new(),
            among_outsiders: OnceCell::new(),
        };
        legacies.iter().map(|it| inquiry.inheritance(it)).collect()
    }
}

/// A unit that has had an orphan's address, and so may have written the state.
#[derive(Clone, Copy)]
enum Holder<'a> {
    /// It is the orphan's own former unit.
    Former,
    /// It is another deleted unit, which has this ending.
    Deleted(usize),
    Live(&'a Unit),
}

/// The indexes that all the legacies share. Each is built when it is first needed.
struct Inquiry<'a> {
    history: &'a History,
    past: &'a Past<'a>,
    holders: Holders<'a>,
    departures: Departures<'a>,
    is_waiting: IsWaiting<'a>,
    outsiders: &'a [Outsider],
    among_live: OnceCell<HeirSearch<'a>>,
    among_outsiders: OnceCell<OutsiderSearch<'a>>,
}

impl<'a> Inquiry<'a> {
    fn inheritance(&self, legacy: &Legacy<'_>) -> Inheritance {
        let former = legacy.former;
        let (writers, other_writer) = self.possible_writers(legacy);
        let mut heirs = Vec::new();
        for writer in writers {
            heirs.extend(self.heirs_through(writer, former));
        }
        if !heirs.is_empty() || !legacy.awaits_move {
            let estate = Estate {
                tracked: &legacy.tracked,
                former: &self.profile(Holder::Former, former),
            };
            for heir in &mut heirs {
                heir.why = self.weighed(heir, legacy, &estate);
            }
            if !legacy.awaits_move {
                heirs.extend(self.declarers(former, &estate));
            }
        }
        heirs.retain(|heir| former.successor.as_ref() != Some(&heir.path));
        let departure = || self.departures.of(former, &legacy.tracked);
        let changed_inputs = || self.history.changed_inputs(self.past.tree, former);
        Inheritance {
            heirs: Heir::merged(heirs),
            other_writer,
            departure: legacy.awaits_move.then(departure).flatten(),
            changed_inputs: legacy.awaits_move.then(changed_inputs).unwrap_or_default(),
        }
    }

    /// Returns an heir's reason, as it stands once its names and its address are considered.
    fn weighed(&self, heir: &Heir, legacy: &Legacy<'_>, estate: &Estate<'_>) -> Likeness {
        let profile = self.among_live().profile(&heir.path);
        let is_foreign = !legacy.awaits_move && profile.is_some_and(|it| estate.is_foreign_to(it));
        let why = match heir.why {
            Likeness::Folded => Likeness::Folded,
            // It may still be meant to replace the former unit, until it has a state.
            strong if is_foreign => strong.max(Likeness::Resembles),
            why => why,
        };
        let live = self.past.tree.unit(&heir.path);
        let is_weak = matches!(why, Likeness::Resembles | Likeness::HadAddress);
        if is_weak && live.is_some_and(|live| self.holders.had_address_of(live)) {
            return Likeness::Displacing;
        }
        why
    }

    fn among_live(&self) -> &HeirSearch<'a> {
        let live = || self.history.live_units(self.past.tree);
        self.among_live
            .get_or_init(|| HeirSearch::new(self.past, live()))
    }

    /// Returns the holders that may have written the state, and [`Inheritance::other_writer`].
    ///
    /// Once the resources bear the names of one holder, a holder whose names they do not bear is
    /// ruled out.
    fn possible_writers(&self, legacy: &Legacy<'_>) -> (Vec<Holder<'a>>, Option<String>) {
        let former = legacy.former;
        let tree = self.past.tree;
        let deleted = self.holders.endings_besides(former).into_iter();
        let live = former.other_holders.iter().filter_map(|it| tree.unit(it));
        let mut holders = vec![Holder::Former];
        holders.extend(deleted.map(Holder::Deleted));
        holders.extend(live.filter(|it| it.may_be_deployed()).map(Holder::Live));
        if holders.len() == 1 {
            return (holders, None);
        }

        let profiles: Vec<Profile> = holders.iter().map(|it| self.profile(*it, former)).collect();
        let fits: Vec<Fit> = profiles
            .iter()
            .map(|it| legacy.tracked.fit_of(it))
            .collect();
        let Some(fitting) = fits.iter().position(|fit| *fit == Fit::Fits) else {
            return (holders, None);
        };
        let other_writer = (fits[0] == Fit::Stranger).then(|| profiles[fitting].path.clone());
        let judged = holders.into_iter().zip(fits);
        let possible = judged.filter(|(_, fit)| *fit != Fit::Stranger);
        (possible.map(|(holder, _)| holder).collect(), other_writer)
    }

    fn profile(&self, holder: Holder<'_>, former: &Former) -> Profile {
        let tree = self.past.tree;
        let at_commit = |unit: &Unit, commit: &str| {
            Profiler::new(tree, &self.past.revisions.files_at(commit)).profile(unit)
        };
        match holder {
            Holder::Former => at_commit(&former.unit, &former.last_commit),
            Holder::Deleted(ending) => {
                let ending = &self.past.timeline.endings[ending];
                at_commit(&ending.unit, &ending.last_commit)
            }
            Holder::Live(unit) => Profiler::new(tree, &tree.disk).profile(unit),
        }
    }

    /// Returns the live units that would be waiting for the state if this holder wrote it.
    fn heirs_through(&self, writer: Holder<'_>, former: &Former) -> Vec<Heir> {
        let may_wait =
            |live: &Unit| (self.is_waiting)(former, live) || self.holders.had_address_of(live);
        let heirs_of = |ending: usize| {
            let ending = &self.past.timeline.endings[ending];
            self.among_live().heirs_of(ending, &may_wait)
        };
        match writer {
            Holder::Former => {
                let tree = self.past.tree;
                let is_deployed =
                    |path: &&String| tree.unit(path).is_some_and(Unit::may_be_deployed);
                let runners_up = former.runners_up.iter().filter(is_deployed);
                let mut heirs = former.ending.map(heirs_of).unwrap_or_default();
                heirs.extend(runners_up.map(|path| Heir::new(path.clone(), Likeness::Tied)));
                heirs
            }
            Holder::Deleted(ending) => {
                let weakened =
                    |heir: Heir| Heir::new(heir.path, heir.why.max(Likeness::HadAddress));
                heirs_of(ending).into_iter().map(weakened).collect()
            }
            Holder::Live(unit) => vec![Heir::new(unit.path.clone(), Likeness::HadAddress)],
        }
    }

    /// Returns the units that declare a resource of an estate, here and elsewhere.
    fn declarers(&self, former: &Former, estate: &Estate<'_>) -> Vec<Heir> {
        let Past {
            tree, revisions, ..
        } = *self.past;
        let old_files = revisions.files_at(&former.last_commit);
        let old = (&former.unit, &Profiler::new(tree, &old_files));
        let profiler = Profiler::new(tree, &tree.disk);

        let is_waiting = |live: &Unit| (self.is_waiting)(former, live);
        let mut heirs = self.among_live().declarers(former, estate, &is_waiting);
        heirs.retain(|heir| {
            let live = tree.unit(&heir.path);
            live.is_some_and(|live| !are_in_different_accounts(old, (live, &profiler)))
        });
        let among_outsiders = self
            .among_outsiders
            .get_or_init(|| OutsiderSearch::new(tree, revisions, self.outsiders));
        let mut elsewhere = among_outsiders.heirs_of(former, estate, &is_waiting);
        // A branch's version of a live heir is worth naming only if it declares something else.
        elsewhere.retain(|heir| {
            let path = heir.outsider.map(|it| &self.outsiders[it].unit.path);
            let is_same = |live: &Heir| Some(&live.path) == path && live.declared == heir.declared;
            !heirs.iter().any(is_same)
        });
        heirs.extend(elsewhere);
        heirs
    }
}
