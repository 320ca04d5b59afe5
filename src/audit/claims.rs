//! Who owns an address, or might, or did. What a live unit might own always outranks history.

use super::{Finding, Status};
use crate::hcl::ANY_TEXT;
use crate::history::Former;
use crate::state::{Address, Home, Pattern, PatternIndex};
use crate::tree::{Tree, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Claims<'a> {
    tree: &'a Tree,
    formers: &'a [Former],
    owned: FxHashSet<Home>,
    variants: PatternIndex<'a, &'a str>,
    doubts: PatternIndex<'a, &'a str>,
    /// Indexes into `formers`.
    former_homes: FxHashMap<Home, usize>,
    former_variants: PatternIndex<'a, usize>,
    /// The old homes of live units that no longer resolve.
    stopped_resolving: FxHashMap<Home, &'a str>,
}

/// Only a pattern that names some folder, and whose holes stay within one, is evidence that a state was a unit's.
fn is_evidence(pattern: &Pattern) -> bool {
    !pattern.address().object.contains(ANY_TEXT) && pattern.names_a_folder()
}

/// Whether a unit has this address in any environment.
pub fn is_claimed_by(address: &Address, unit: &Unit) -> bool {
    let home = address.home();
    unit.addresses().any(|own| own.home() == home)
        || unit.variants.iter().any(|pattern| is_evidence(pattern) && pattern.fits(&home))
}

impl<'a> Claims<'a> {
    /// `unseen` has a pattern for each folder whose units we cannot see.
    pub fn new(tree: &'a Tree, formers: &'a [Former], unseen: &'a [(Pattern, &'a str)]) -> Self {
        let live = || tree.units.iter().chain(&tree.outsiders);
        let patterns =
            |of: fn(&Unit) -> &[Pattern]| live().flat_map(move |unit| of(unit).iter().map(|p| (p, unit.path.as_str())));
        let unread_stacks: Vec<&Unit> = tree.units.iter().filter(|unit| unit.is_whole_stack).collect();
        // The live unit, or unreadable stack, that may well still be this former one.
        let keeper = |old: &Unit| {
            let contains = |stack: &&Unit| {
                stack.declared_in == old.declared_in
                    && (stack.path == "." || old.path.starts_with(&format!("{}/", stack.path)))
            };
            tree.unit(&old.path)
                .filter(|live| live.is_unresolved())
                .or_else(|| unread_stacks.iter().copied().find(contains))
        };

        let (mut former_homes, mut stopped_resolving, mut old_doubts) =
            (FxHashMap::default(), FxHashMap::default(), Vec::new());
        for (index, Former { unit, .. }) in formers.iter().enumerate() {
            let keeper = keeper(unit).filter(|live| live.blind).map(|live| live.path.as_str());
            for home in unit.addresses().map(Address::home) {
                stopped_resolving.extend(keeper.map(|path| (home.clone(), path)));
                former_homes.entry(home).or_insert(index);
            }
            old_doubts
                .extend(keeper.into_iter().flat_map(|path| unit.variants.iter().map(move |pattern| (pattern, path))));
        }
        let former_variants =
            formers.iter().enumerate().flat_map(|(index, former)| former.unit.variants.iter().map(move |p| (p, index)));
        let real_doubts = live()
            .filter(|unit| unit.may_be_deployed())
            .flat_map(|unit| unit.doubts.iter().map(|p| (p, unit.path.as_str())));
        Self {
            tree,
            formers,
            owned: live().flat_map(Unit::addresses).map(Address::home).collect(),
            variants: patterns(|unit| if unit.may_be_deployed() { &unit.variants } else { &[] }).collect(),
            doubts: real_doubts
                .chain(old_doubts)
                .chain(unseen.iter().map(|(pattern, path)| (pattern, *path)))
                .collect(),
            former_homes,
            former_variants: former_variants.filter(|(pattern, _)| is_evidence(pattern)).collect(),
            stopped_resolving,
        }
    }

    pub fn is_owned(&self, home: &Home) -> bool {
        self.owned.contains(home)
    }

    /// The finding for a state that no live unit owns, if the live tree or its history has anything to say.
    pub fn judge(&self, address: &Address, home: &Home) -> Option<Finding> {
        if let Some(unit) = self.variants.find(home) {
            return Some(Finding::new(address.clone(), Status::OtherEnvironment, Some(unit)));
        }
        if let Some(unit) = self.stopped_resolving.get(home).or_else(|| self.doubts.find(home)) {
            return Some(Finding::new(address.clone(), Status::Uncertain, Some(unit)));
        }
        let index = *self.former_homes.get(home).or_else(|| self.former_variants.find(home))?;
        let Former { unit, successor, .. } = &self.formers[index];
        let status = if successor.is_some() { Status::Renamed } else { Status::Deleted };
        Some(Finding {
            successor: successor.clone(),
            former: Some(index),
            ..Finding::new(address.clone(), status, Some(&unit.path))
        })
    }

    /// Where a finding's successor keeps the same workspace, in the same environment.
    pub fn successor_address(&self, finding: &Finding) -> Option<Address> {
        let (old, new) = (&self.formers[finding.former?].unit, self.tree.unit(finding.successor.as_ref()?)?);
        old.counterpart(&finding.address, new)
    }
}
