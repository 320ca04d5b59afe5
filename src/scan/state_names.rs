//! Tells states from the other objects in a bucket.
//!
//! On S3 and Azure a key can be any name, and buckets hold archives, logs and copies too. Only the
//! tree can say which names are states.

use super::claimants::is_evidence;
use super::namespace::{Namespaces, Placement};
use crate::backend::{Address, Bucket, Layout, Pattern, Scheme, StateRef, readings};
use crate::store::is_named_like_backup;
use crate::terragrunt::Unit;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// A name with this ending is taken as a state anywhere, whoever's it is.
const USUAL_ENDING: &str = ".tfstate";

/// What the live and former units say of the names of states.
pub struct StateNames {
    /// The layouts that the units have or had, and the usual one of each cloud.
    layouts: Vec<Layout>,
    /// The keys that units name in the buckets where a key can be any name.
    keys: FxHashMap<Bucket, FxHashSet<String>>,
    /// What those keys end in, where that is not the usual ending.
    endings: BTreeSet<String>,
    /// The keys with such an ending that units would have in other environments.
    patterns: Vec<Pattern>,
    namespaces: Namespaces,
}

impl StateNames {
    /// Learns from the live and former units, whose namespaces are given too.
    pub fn new<'a>(units: impl Iterator<Item = &'a Unit>, namespaces: &Namespaces) -> Self {
        let mut names = Self {
            layouts: Scheme::remote().map(Layout::usual_for).collect(),
            keys: FxHashMap::default(),
            endings: BTreeSet::new(),
            patterns: Vec::new(),
            namespaces: namespaces.clone(),
        };
        for unit in units {
            names.learn_from(unit);
        }
        names
    }

    fn learn_from(&mut self, unit: &Unit) {
        let is_free_form =
            |bucket: &Bucket| bucket.scheme.is_remote() && !bucket.scheme.has_one_suffix();
        for group in unit.states().map(|state| &state.group) {
            if !is_free_form(&group.bucket) {
                continue;
            }
            self.add_layout(&group.layout);
            let keys = self.keys.entry(group.bucket.clone()).or_default();
            keys.insert(group.key.clone());
            if unit.may_be_deployed() && !group.key.ends_with(USUAL_ENDING) {
                self.endings.insert(ending_of(&group.key, &unit.path));
            }
        }
        for pattern in unit
            .might_own
            .iter()
            .chain(&unit.owns_in_other_environments)
        {
            if !is_free_form(&pattern.group().bucket) {
                continue;
            }
            self.add_layout(&pattern.group().layout);
            if is_evidence(pattern) && !pattern.key().ends_with(USUAL_ENDING) {
                self.endings.insert(ending_of(pattern.key(), &unit.path));
                self.patterns.push(pattern.clone());
            }
        }
    }

    fn add_layout(&mut self, layout: &Layout) {
        if !self.layouts.contains(layout) {
            self.layouts.push(layout.clone());
        }
    }

    /// Returns every way to read an address as a state, the likeliest first.
    pub fn readings(&self, address: &Address) -> Vec<StateRef> {
        readings(address, &self.layouts)
    }

    /// Whether an object is taken as a state. That takes a key that a unit names, the usual ending,
    /// or the ending of the tree's own keys in a place that is the tree's.
    pub fn is_state(&self, address: &Address) -> bool {
        let readings = self.readings(address);
        if address.bucket.scheme.has_one_suffix() {
            return !readings.is_empty();
        }
        let keys = self.keys.get(&address.bucket);
        let is_named = |state: &StateRef| keys.is_some_and(|keys| keys.contains(&state.group.key));
        let ends_as_a_state = |state: &StateRef| {
            state.group.key.ends_with(USUAL_ENDING) || self.is_like_the_trees_own(state)
        };
        readings.iter().any(is_named)
            || (readings.iter().any(ends_as_a_state) && !is_named_like_backup(address))
    }

    fn is_like_the_trees_own(&self, state: &StateRef) -> bool {
        let key = format!("/{}", state.group.key);
        let has_extension = key
            .rsplit('/')
            .next()
            .is_some_and(|file| file.contains('.'));
        let fits = |ending: &String| match ending.as_str() {
            "" => !has_extension,
            ending => key.ends_with(ending),
        };
        if !self.endings.iter().any(fits) {
            return false;
        }
        self.namespaces.placement_of(state) != Placement::Outside
            || self.patterns.iter().any(|it| it.fits(&state.group))
    }
}

/// Returns what follows a unit's own name in its key's last segment, or else that whole segment
/// with its slash. So `live/app.json` gives `.json`, and `live/app/state` gives `/state`.
fn ending_of(key: &str, unit_path: &str) -> String {
    let file = key.rsplit('/').next().unwrap_or_default();
    let unit_name = unit_path.rsplit('/').next().unwrap_or_default();
    let is_in_own_folder = key.contains(&format!("{unit_name}/"));
    match file.rsplit_once(unit_name) {
        Some((_, ending)) if !is_in_own_folder || file == unit_name => ending.into(),
        _ => format!("/{file}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Location;
    use std::path::PathBuf;

    fn names_in_tree_with(url: &str) -> StateNames {
        let state = StateRef::at(&Address::parse(url).unwrap()).unwrap();
        let namespace = state.address.namespace(&["app".into()]);
        let location = Location::Known(state);
        let mut unit = Unit::new("app".into(), PathBuf::new(), PathBuf::new(), location);
        unit.namespaces.extend(namespace);
        let placed = [(&unit, Placement::InShownNamespace)];
        let namespaces = Namespaces::new(placed.into_iter(), &[]);
        StateNames::new([&unit].into_iter(), &namespaces)
    }

    #[test]
    fn a_state_has_a_units_key_the_usual_ending_or_the_trees_own_in_its_namespace() {
        #[rustfmt::skip]
        let cases: [(&str, &[&str], &[&str]); 5] = [
            // The address of the unit `app`, names that are states, and names that are not.
            ("s3://b/live/app/terraform.tfstate",
             &["live/x/terraform.tfstate", "env:/blue/live/x/terraform.tfstate", "theirs/y.tfstate"],
             &["live/app/terraform.tfstate.backup", "live/x/code.zip", "live/x/state", "logs/2026"]),
            ("s3://b/live/app/state.json",
             &["live/app/state.json", "live/x/state.json", "env:/blue/live/x/state.json"],
             &["live/x/outputs.json", "theirs/state.json"]),
            ("s3://b/live/app", &["live/app", "live/x/y"], &["live/x/code.zip", "logs/2026"]),
            ("s3://b/live/app.state", &["live/x.state"], &["live/x", "live/x.json"]),
            ("az://a/c/live/app.tfstate",
             &["live/app.tfstateenv:blue", "live/app.tfstateenv:blue.backup", "x.tfstateenv:red"],
             &[".tgorphan/backups/1/az/a/c/live/app.tfstateenv:blue.backup", "live/app"]),
        ];
        for (url, states, others) in cases {
            let names = names_in_tree_with(url);
            let bucket = Address::parse(url).unwrap().bucket;
            for name in states.iter().chain(others) {
                let is_state = names.is_state(&bucket.object(*name));
                assert_eq!(is_state, states.contains(name), "{name} beside {url}");
            }
        }
    }
}
