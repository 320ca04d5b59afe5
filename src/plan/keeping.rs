//! What the `keep` settings would spare if some states were destroyed, for the reports to say.

use super::destroy::{for_destroy, kept_by_settings};
use super::steps::Treatment;
use super::target::Target;
use crate::backend::Address;
use crate::base::parallel::map_waiting;
use crate::scan::{Action, Scan};
use crate::select::{Naming, Selected};
use crate::store::Stores;
use crate::tfstate::{Detail, Selector};
use std::collections::BTreeMap;

/// The addresses of the kept instances of each state that has any, sorted.
#[derive(Default)]
pub struct Keeping(BTreeMap<Address, Vec<String>>);

impl Keeping {
    /// Looks at the orphans that call for a destroy, or would but for a doubt.
    pub fn in_orphans(scan: &Scan, stores: &Stores) -> Self {
        let doomed = scan
            .orphans()
            .filter(|orphan| orphan.advice.undoubted_action == Action::Destroy)
            .map(|orphan| Selected::of_finding(orphan, Naming::InBulk));
        Self::in_states(scan, stores, doomed.collect())
    }

    /// Looks at some states. One that cannot be read, or whose settings cannot be, has nothing
    /// said of it. A destroy would fail there, and say why.
    pub fn in_states(scan: &Scan, stores: &Stores, selected: Vec<Selected<'_>>) -> Self {
        let targets = Target::read_all(scan, stores, selected, Detail::Identifiers);
        let mut with_settings = Vec::new();
        for target in targets.unwrap_or_default() {
            let mut selectors = kept_by_settings(scan, &target).unwrap_or_default();
            let addresses = target.contents.addresses();
            selectors.retain(|selector| addresses.iter().any(|each| selector.selects(each)));
            if !selectors.is_empty() {
                with_settings.push((target, selectors));
            }
        }
        let kept = map_waiting(with_settings, |(target, selectors)| {
            let addresses = kept_by(stores, &target, &selectors)?;
            Some((target.state().address.clone(), addresses))
        });
        Self(kept.into_iter().flatten().collect())
    }

    /// Returns the instances that are kept of one state.
    pub fn of(&self, state: &Address) -> &[String] {
        self.0.get(state).map_or(&[], Vec::as_slice)
    }
}

/// Reads the state again in full, since what goes with a kept resource shows only there.
fn kept_by(stores: &Stores, target: &Target<'_>, selectors: &[Selector]) -> Option<Vec<String>> {
    let fetched = stores
        .read_version(target.object.as_ref()?, Detail::Full)
        .ok()?;
    let selectors: Vec<&Selector> = selectors.iter().collect();
    let mut treatments = for_destroy(&fetched.state.instances, &[], &selectors).treatments;
    treatments.retain(|_, treatment| *treatment == Treatment::Forget);
    Some(treatments.into_keys().collect())
}
