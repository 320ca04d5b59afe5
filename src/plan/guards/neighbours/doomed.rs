//! What a change destroys, and what its own targets leave behind.

use crate::plan::destruction::Destruction;
use crate::plan::guards::shared::{DestroyedIndex, Sightings};
use crate::plan::steps::{Extent, Treatment};
use crate::tfstate::Instance;

/// The instances that a change destroys.
pub struct Doomed<'a> {
    destructions: &'a [&'a Destruction<'a>],
    pub index: DestroyedIndex<'a>,
}

impl<'a> Doomed<'a> {
    /// Indexes what these destructions destroy.
    pub fn new(destructions: &'a [&'a Destruction<'a>]) -> Self {
        Self {
            destructions,
            index: DestroyedIndex::new(destructions.iter().copied()),
        }
    }

    /// Returns every instance that is destroyed.
    pub fn instances(&self) -> impl Iterator<Item = &Instance> {
        let destructions = self.destructions.iter();
        destructions.flat_map(|each| each.instances(Treatment::Destroy))
    }

    /// Holds what stays of each target against the rest. It is as alive as any other state.
    pub fn sightings_within_targets(&self) -> impl Iterator<Item = Sightings> {
        self.destructions.iter().map(|each| {
            let state_stays = each.run.extent == Extent::SomeInstances;
            let data_sources = each.target.contents.data_sources.iter();
            let survivors = each
                .instances(Treatment::Forget)
                .chain(each.instances(Treatment::Untouched))
                .chain(data_sources.filter(|_| state_stays));
            self.index
                .sightings(&each.target.state().address, survivors)
        })
    }
}
