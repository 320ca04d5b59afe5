//! The states and the live units that read a target's state through `terraform_remote_state`.

use crate::backend::{Address, RemoteRead, StateGroup, StateRef};
use crate::base::text::some_of;
use crate::plan::guards::survey::Changing;
use crate::plan::objection::{Guard, Objection};
use crate::scan::Scan;
use crate::terragrunt::references::UnitReferences;
use crate::tfstate::{Instance, State};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Who reads which targets. Each target is known by its position among those that change.
#[derive(Default)]
pub struct Readers {
    states: Vec<(usize, Address)>,
    units: Vec<(usize, String)>,
}

/// Returns the positions of the targets that a state has read.
pub fn targets_read_by(state: &State, targets: &[Changing]) -> Vec<usize> {
    let reads = state.data_sources.iter().filter_map(read_by);
    reads
        .flat_map(|read| positions_of(&read, targets))
        .collect()
}

/// Whether a state, which must have been read in full, has read another through
/// `terraform_remote_state`.
pub fn has_read(reader: &State, other: &StateRef) -> bool {
    let mut reads = reader.data_sources.iter().filter_map(read_by);
    reads.any(|read| read.may_read(other))
}

/// Whether a unit's configuration may read any of the targets.
pub fn may_read_any(unit: &UnitReferences, targets: &[Changing]) -> bool {
    let mut data_sources = unit.references.remote_states.iter();
    data_sources.any(|each| !positions_of(&each.read, targets).is_empty())
}

fn read_by(data_source: &Instance) -> Option<RemoteRead> {
    let remote = data_source.remote_state()?;
    let argument = |name: &str| remote.config.get(name).map(ToString::to_string);
    RemoteRead::new(remote.backend, argument, remote.workspace)
}

fn positions_of(read: &RemoteRead, targets: &[Changing]) -> Vec<usize> {
    let positions = 0..targets.len();
    positions
        .filter(|position| read.may_read(&targets[*position].state))
        .collect()
}

impl Readers {
    /// Adds a state that has read the targets at these positions.
    pub fn add_state(&mut self, reader: &Address, targets: Vec<usize>) {
        let pairs = targets.into_iter().map(|target| (target, reader.clone()));
        self.states.extend(pairs);
    }

    /// Adds a live unit, if its configuration reads a target.
    ///
    /// An address that is known only in part counts until the data source has been applied, since
    /// the unit's state then says what it reads. `is_applied` is asked only about those.
    pub fn add_unit(
        &mut self,
        unit: &UnitReferences,
        targets: &[Changing],
        is_applied: impl Fn(&dyn Fn(&State) -> bool) -> bool,
    ) {
        for data_source in &unit.references.remote_states {
            let positions = positions_of(&data_source.read, targets);
            let has_it = |state: &State| {
                let mut applied = state.data_sources.iter();
                applied.any(|each| each.resource() == data_source.address)
            };
            if positions.is_empty() || (!data_source.read.is_exact() && is_applied(&has_it)) {
                continue;
            }
            let pairs = positions.into_iter().map(|it| (it, unit.unit.clone()));
            self.units.extend(pairs);
        }
    }

    /// Returns one objection for each target that is read.
    pub fn objections(self, scan: &Scan, targets: &[Changing]) -> Vec<Objection> {
        let mut owners = FxHashMap::<&StateGroup, &str>::default();
        if !self.states.is_empty() {
            for unit in scan.tree.owners().filter(|unit| unit.may_be_deployed()) {
                owners.extend(unit.states().map(|state| (&state.group, &*unit.path)));
            }
        }
        let name_of = |address: &Address| {
            let mut readings = scan.listing.readings(address).into_iter();
            let owned = readings.find_map(|it| Some(it.name_under(Some(owners.get(&it.group)?))));
            owned.unwrap_or_else(|| address.url())
        };

        let mut readers = BTreeMap::<usize, BTreeSet<String>>::new();
        let states = self.states.iter().map(|(at, state)| (*at, name_of(state)));
        for (position, name) in states.chain(self.units) {
            readers.entry(position).or_default().insert(name);
        }
        let objection = |(position, names): (usize, BTreeSet<String>)| {
            let Changing { state, name } = &targets[position];
            let names = some_of(names, 5);
            let reason =
                format!("The state of {name} is read through terraform_remote_state by {names}.");
            let remedy = "Take the data source out or point it elsewhere, and apply that first.";
            Guard::Dependents
                .objects(reason, remedy)
                .about(&state.address)
        };
        readers.into_iter().map(objection).collect()
    }
}
