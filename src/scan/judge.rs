//! From a listing to findings. It reads nothing itself.

use super::claims::{Claimants, Claims};
use super::listings::Listings;
use super::namespace::Namespaces;
use super::{Finding, Status, Tally};
use crate::backend::Bucket;
use crate::history::Former;
use crate::terragrunt::{Tree, Unit};
use std::cell::LazyCell;
use std::collections::BTreeMap;

/// The findings that are shown, sorted, and a tally for each bucket that is shown.
///
/// `branch_units` is asked only if some state has no other explanation.
pub fn judge(
    tree: &Tree,
    formers: &[Former],
    listings: &Listings,
    namespaces: &Namespaces,
    branch_units: impl FnOnce() -> Vec<(String, Unit)>,
) -> (Vec<Finding>, BTreeMap<Bucket, Tally>) {
    let (claims, branch_units) = (Claims::new(tree, formers), LazyCell::new(branch_units));
    let on_branches = LazyCell::new(|| Claimants::new(branch_units.iter().map(|(_, unit)| unit)));
    let mut tallies: BTreeMap<Bucket, Tally> = listings
        .shown
        .iter()
        .map(|bucket| (bucket.clone(), Tally::default()))
        .collect();
    let mut findings = Vec::new();
    for listed in listings.objects.keys() {
        let locked = listed.locked_state();
        let address = locked.as_ref().unwrap_or(listed);
        let Some(tally) = tallies.get_mut(&address.bucket) else {
            continue;
        };
        if locked.is_some() && listings.objects.contains_key(address) {
            continue;
        }
        let (states, home) = (usize::from(locked.is_none()), address.home());
        tally.states += states;
        if claims.is_owned(&home) {
            tally.owned += states;
            continue;
        }
        if tree.settings.ignores_state(&address.state_ref()) {
            tally.ignored += states;
            continue;
        }
        let on_branch = || {
            let (branch, unit) = &branch_units[on_branches.find(address)?];
            Some(Finding {
                branch: Some(branch.clone()),
                ..Finding::new(address, Status::OnBranch, Some(&unit.path))
            })
        };
        match (
            claims.judge(address, &home).or_else(on_branch),
            namespaces.find(address),
        ) {
            (Some(finding), _) if concerns_focus(tree, &finding) => findings.push(finding),
            (None, Some(true)) => findings.push(Finding::new(address, Status::Unclaimed, None)),
            (None, None) => tally.foreign += states,
            _ => {}
        }
    }
    findings.sort_by(|a, b| a.address.cmp(&b.address));
    (findings, tallies)
}

fn concerns_focus(tree: &Tree, finding: &Finding) -> bool {
    finding
        .unit
        .iter()
        .chain(&finding.successor)
        .any(|path| tree.is_in_focus(path))
}
