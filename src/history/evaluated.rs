//! Spares the walk the newer side of a step, which an earlier step has mostly evaluated already.
//!
//! A site is evaluated before each commit that affects it. So on the way back along one chain of
//! first parents, it stays as it was last evaluated until the next such commit.

use super::revisions::resolve_sites;
use crate::files::Files;
use crate::terragrunt::{Site, Tree, Unit};
use rustc_hash::FxHashMap;

/// The units of some sites at one commit. Only what their traces cover is up to date.
#[derive(Default)]
pub struct Evaluated(FxHashMap<Site, Vec<Unit>>);

impl Evaluated {
    /// Keeps a site's units, unless it is a stack. The values that a stack gives to its units are
    /// compared as a whole, and no trace covers that.
    pub fn keep(&mut self, site: &Site, units: &[Unit]) {
        if !site.is_stack() {
            self.0.insert(site.clone(), units.to_vec());
        }
    }

    /// Takes out what is known of some sites.
    pub fn split_off(&mut self, sites: &[Site]) -> Self {
        let known = sites.iter().filter_map(|site| self.0.remove_entry(site));
        Self(known.collect())
    }

    /// Returns the units of some sites in their order, and evaluates those that are not known.
    pub fn into_units(mut self, tree: &Tree, files: &dyn Files, sites: &[Site]) -> Vec<Unit> {
        let mut unknown = sites.to_vec();
        unknown.retain(|site| !self.0.contains_key(site));
        let resolved = resolve_sites(tree, files, &unknown);
        for (site, resolved) in unknown.into_iter().zip(resolved) {
            self.0.insert(site, resolved.units);
        }
        let units = sites.iter().filter_map(|site| self.0.remove(site));
        units.flatten().collect()
    }
}
