//! Finds the units whose settings spell out the name of a resource that an orphan tracks.
//!
//! This needs no chain of renames, so it holds however often the resource has changed hands.

use super::census::Census;
use super::module::{Mark, mark};
use super::profile::{Profile, Setting};
use super::tracked::{Fit, ResourceName, TrackedNames};

/// A name that more units than this spell out is a convention, such as `default`.
pub const MAX_UNITS_WITH_NAME: usize = 8;

/// A resource of an orphan that another unit seems to declare.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Declared {
    pub resource: ResourceName,
    /// Whether the unit's module is known to make resources of that type.
    pub is_type_known: bool,
}

/// An orphan's names, with the last configuration of its unit.
pub struct Estate<'a> {
    pub tracked: &'a TrackedNames,
    pub former: &'a Profile,
}

impl Estate<'_> {
    /// Returns the units that spell out any of the names, as positions in an index of
    /// [`Profile::resource_names`].
    pub fn namesakes_in(&self, names: &Census) -> Vec<usize> {
        let holders = self.tracked.iter().map(|it| names.holders(mark(&it.name)));
        let holders = holders.filter(|units| units.len() <= MAX_UNITS_WITH_NAME);
        let mut units: Vec<usize> = holders.flatten().copied().collect();
        units.sort_unstable();
        units.dedup();
        units
    }

    /// Returns the resources that a unit seems to declare.
    ///
    /// Two units that spelled one name side by side meant two resources, as in two environments.
    /// `spelled_beside_it` says whether this unit had a name while the former one was still there.
    /// It then counts only while it `is_waiting` for a state, since the former one may be its copy.
    pub fn declared_by(
        &self,
        unit: &Profile,
        is_waiting: bool,
        spelled_beside_it: impl Fn(Mark) -> bool,
    ) -> Vec<Declared> {
        let is_same_module = unit.module.family() == self.former.module.family();
        if is_same_module && self.has_another_name(unit) {
            return Vec::new();
        }
        let spelled = &unit.resource_names;
        let spelled_by_former = &self.former.resource_names;
        let contents = &unit.module.contents;

        let mut declared = Vec::new();
        for resource in self.tracked.iter() {
            let name = mark(&resource.name);
            let makes_type = contents.makes(&resource.kind);
            if !spelled.contains(&name) || makes_type == Some(false) {
                continue;
            }
            let is_type_known = is_same_module || makes_type == Some(true);
            let may_be_original = is_type_known && is_waiting;
            let means_another = || spelled_by_former.contains(&name) && spelled_beside_it(name);
            if may_be_original || !means_another() {
                declared.push(Declared {
                    resource: resource.clone(),
                    is_type_known,
                });
            }
        }
        declared
    }

    /// Whether a unit surely wants none of the orphan's resources. It has the former unit's module
    /// and gives it other names, or has a module that makes none of their types.
    pub fn is_foreign_to(&self, unit: &Profile) -> bool {
        let gives_other_names = unit.module.family() == self.former.module.family()
            && self.tracked.fit_of(self.former) == Fit::Fits
            && self.tracked.fit_of(unit) == Fit::Stranger;
        let contents = &unit.module.contents;
        let mut kinds = self.tracked.iter().map(|it| &it.kind).peekable();
        let makes_other_types =
            kinds.peek().is_some() && kinds.all(|kind| contents.makes(kind) == Some(false));
        unit.imports.is_empty() && (gives_other_names || makes_other_types)
    }

    /// Whether a unit gives the input that named the former one a value that the orphan does not
    /// bear. What it lists then lies in something else, as two servers may each have a database
    /// `app`.
    fn has_another_name(&self, unit: &Profile) -> bool {
        let named_the_former = |key: &str| {
            let mut settings = self.former.settings.iter();
            settings.any(|it| it.key == key && self.former.is_named_by(it))
        };
        let is_another_name = |it: &Setting| {
            it.input().is_some()
                && it.is_literal()
                && named_the_former(&it.key)
                && !self.tracked.bears(&it.text)
        };
        unit.settings.iter().any(is_another_name)
    }
}
