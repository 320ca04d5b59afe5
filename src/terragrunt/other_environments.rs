//! What a site's units would own under each `environment` block, and with any other values for their variables.

use super::config::{Choices, Observed};
use super::stack::Member;
use super::{Resolver, Site, SiteUnits, Unit, might_own};
use crate::backend::{Location, Pattern};
use crate::hcl::{ANY_TEXT, Cause, Kind};
use rustc_hash::FxHashMap;

/// How many combinations of unknown conditions are tried before they are all just called unknown.
const MOST_FORKS: usize = 64;

impl Resolver<'_> {
    pub(super) fn add_other_environments(&self, site: &Site, found: &mut SiteUnits) {
        let places: FxHashMap<String, usize> = found
            .units
            .iter()
            .map(|unit| unit.block.clone())
            .zip(0..)
            .collect();
        // A member that exists only with other values is credited to the nearest one that exists now.
        let place_of = |block: &str| {
            let related = places
                .iter()
                .filter(|(other, _)| other.starts_with(block) || block.starts_with(*other));
            places
                .get(block)
                .or_else(|| related.map(|(_, place)| place).min())
                .copied()
                .unwrap_or(0)
        };
        let mut pass = |variables, environment: Option<&str>| {
            let (observed, _) = self.expand(
                site,
                variables,
                environment.is_none(),
                &mut |member, observed| match (
                    found.units.get_mut(place_of(member.block)),
                    environment,
                ) {
                    (Some(unit), Some(name)) => self.add_environment(name, &member, observed, unit),
                    (Some(unit), None) => self.add_variants(&member, observed, unit),
                    (None, _) => {}
                },
            );
            found.trace.extend(observed.trace);
        };
        pass(&self.environments.current, None);
        for (name, variables) in &self.environments.named {
            pass(variables, Some(name));
            pass(variables, None);
        }
        for unit in &mut found.units {
            // Its variable has only the blocks' values, and it resolves with each.
            if self.is_covered_by_blocks(unit) {
                (unit.might_own, unit.blind) = (Vec::new(), false);
            }
            unit.owns_in_other_environments.sort();
            unit.owns_in_other_environments.dedup();
            unit.might_own.dedup();
        }
    }

    fn is_covered_by_blocks(&self, unit: &Unit) -> bool {
        let is_listed = |cause: &Cause| matches!(cause, Cause::UnsetVariable(name) if self.environments.listed_variables.contains(name));
        unit.problem()
            .is_some_and(|problem| is_listed(&problem.cause))
            && unit.environments.len() == self.environments.named.len()
    }

    fn add_environment(
        &self,
        name: &str,
        member: &Member<'_>,
        observed: &mut Observed,
        unit: &mut Unit,
    ) {
        let answer = self.answer(member, Choices::default(), observed, |_, _, _| {});
        match answer.location {
            Location::Known(state) => {
                unit.namespaces
                    .extend(state.address.namespace(&answer.observed.relative_paths));
                unit.environments.insert(name.into(), state);
            }
            Location::Unresolved(_, pattern) => unit
                .might_own
                .extend(might_own::of_member(pattern.as_ref(), member).0),
            _ => {}
        }
    }

    /// One location for each way that the conditions on open variables could go.
    fn forks(&self, member: &Member<'_>, observed: &mut Observed) -> Vec<Location> {
        let (mut locations, mut next) = (Vec::new(), Some(Choices::first()));
        while let Some(choices) = next {
            let choices = if locations.len() < MOST_FORKS {
                choices
            } else {
                Choices::default()
            };
            let answer = self.answer(member, choices, observed, |_, _, _| {});
            locations.push(answer.location);
            next = answer.choices.next();
        }
        locations
    }

    fn add_variants(&self, member: &Member<'_>, observed: &mut Observed, unit: &mut Unit) {
        let name = might_own::folder_name(member.folder);
        let own_group = unit.state().map(|own| own.group.clone());
        // A pattern that crosses folders and has lost the unit's own name would fit every other unit's orphans too.
        let narrowed = |pattern: Option<&Pattern>| {
            let names_it = |folder: &str| folder.split('/').any(|segment| segment.contains(&*name));
            let has_lost_name = |open: &&Pattern| {
                let folder = open.address().folder();
                folder.contains(ANY_TEXT)
                    && !names_it(folder)
                    && own_group
                        .as_ref()
                        .is_some_and(|own| own.key.split('/').any(|segment| segment == &*name))
            };
            match pattern.filter(has_lost_name) {
                Some(open) => might_own::by_name(Some(&open.address().bucket), member.folder),
                None => might_own::of_member(pattern, member).0,
            }
        };
        let mut patterns = Vec::new();
        for location in self.forks(member, observed) {
            match location {
                Location::Known(state) => patterns.push(Pattern::new(state)),
                Location::Unresolved(problem, pattern) if problem.kind == Kind::Unknown => {
                    patterns.extend(narrowed(pattern.as_ref()))
                }
                // With those values Terragrunt fails, so no state was ever written.
                _ => {}
            }
        }
        // The current value may itself hold a slash, and then so may the others.
        if unit.environments.is_empty()
            && own_group
                .as_ref()
                .is_some_and(|own| !patterns.iter().any(|pattern| pattern.fits(own)))
        {
            patterns = patterns
                .iter()
                .flat_map(|pattern| narrowed(Some(&pattern.widened())))
                .collect();
        }
        patterns.retain(|pattern| !unit.addresses().any(|own| own == pattern.address()));
        match &unit.location {
            Location::Unresolved(problem, _) if problem.kind == Kind::Unknown => {
                unit.might_own.extend(patterns)
            }
            _ => unit.owns_in_other_environments.extend(patterns),
        }
    }
}
