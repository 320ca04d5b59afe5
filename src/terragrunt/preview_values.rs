//! Reads the values of a unit's variables back from the address of one of its states.
//!
//! The unit is evaluated with a marker for each value, which shows where that stands in the
//! address. What is found there counts only once it has led the unit to that very address.

use super::environments::Environments;
use super::evaluation::CHECKOUT_NAME;
use super::resolver::Resolver;
use super::site::Site;
use super::tree::Tree;
use super::unit::Unit;
use crate::backend::{StateGroup, StateRef};
use crate::base::paths::folder_of;
use crate::config::NamedEnvironment;
use regex::Regex;

/// Every set of a unit's variables is tried, so their number is limited.
const MOST_VARIABLES: usize = 6;

/// The values with which a unit has a state that it does not resolve to now.
pub struct PreviewValues {
    /// They are laid over those of an `environment` block, if it takes one. The name says what
    /// they are, as in `SITE=pr-7`.
    pub environment: NamedEnvironment,
    /// The unit's group with a marker for each value.
    marked: StateGroup,
    values: Vec<String>,
    /// Whether the unit has this state when those variables are not set at all.
    pub are_defaults: bool,
}

impl PreviewValues {
    /// Finds the fewest variables that need other values to lead a unit to a state. It is `None` if
    /// the address does not show those, as when it has a hash of them.
    pub fn find(tree: &Tree, unit: &Unit, state: &StateRef) -> Option<Self> {
        let search = Search { tree, unit, state };
        let blocks = tree.settings.environments_in(folder_of(&unit.declared_in));
        sets_of_variables(unit).into_iter().find_map(|variables| {
            let in_one_block = || {
                let found = blocks.iter().filter_map(|it| search.vary(it, &variables));
                let [only] = Vec::from_iter(found).try_into().ok()?;
                Some(only)
            };
            let in_no_block = search.vary(&NamedEnvironment::default(), &variables);
            in_no_block.or_else(in_one_block)
        })
    }

    /// Returns the group that the unit's address spells with each value rewritten.
    pub fn group_with(&self, rewrite: impl Fn(&str) -> String) -> StateGroup {
        let mut group = self.marked.clone();
        for (position, value) in self.values.iter().enumerate() {
            let (marker, value) = (marker(position), rewrite(value));
            group.bucket.name = group.bucket.name.replace(&marker, &value);
            group.key = group.key.replace(&marker, &value);
        }
        group
    }
}

/// Returns each set of the variables that a unit's address reads, the smaller ones first.
fn sets_of_variables(unit: &Unit) -> Vec<Vec<&str>> {
    let variables = unit.variables.iter().filter(|name| *name != CHECKOUT_NAME);
    let mut sets: Vec<Vec<&str>> = vec![Vec::new()];
    for variable in variables.take(MOST_VARIABLES) {
        let with_it = sets
            .iter()
            .map(|set| [set, &[variable.as_str()][..]].concat());
        sets.extend(Vec::from_iter(with_it));
    }
    sets.sort_by_key(Vec::len);
    sets.split_off(1)
}

/// It has only small letters and digits, so that `lower` and `replace` leave it as it is.
fn marker(position: usize) -> String {
    format!("tgorphanvalue{position}x")
}

struct Search<'a> {
    tree: &'a Tree,
    unit: &'a Unit,
    state: &'a StateRef,
}

impl Search<'_> {
    /// Looks for values of these variables, while the others are as `base` has them.
    fn vary(&self, base: &NamedEnvironment, variables: &[&str]) -> Option<PreviewValues> {
        let with = |values: &[String]| {
            let mut environment = base.clone();
            let mut settings = Vec::new();
            for (variable, value) in variables.iter().zip(values) {
                environment.set_variable(variable, value);
                settings.push(format!("{variable}={value}"));
            }
            environment.name = settings.join(", ");
            if !base.name.is_empty() {
                environment.name += &format!(" in {}", base.name);
            }
            environment
        };
        let markers: Vec<String> = (0..variables.len()).map(marker).collect();
        let marked = self.group_in(&with(&markers))?;
        let values = values_in(&spelled(&self.state.group), &spelled(&marked), &markers)?;
        let environment = with(&values);
        let unset = self.tree.environments.entered(base).without(variables);
        let by_default = self.unit.state_under(self.tree, &unset);
        (self.group_in(&environment)? == self.state.group).then_some(PreviewValues {
            are_defaults: by_default.is_some_and(|own| own.group == self.state.group),
            environment,
            marked,
            values,
        })
    }

    fn group_in(&self, environment: &NamedEnvironment) -> Option<StateGroup> {
        let Self { tree, unit, .. } = self;
        Some(unit.state_with(tree, environment)?.group)
    }
}

impl Unit {
    /// Returns the state of a live unit's default workspace with other values for some variables.
    pub fn state_with(&self, tree: &Tree, values: &NamedEnvironment) -> Option<StateRef> {
        self.state_under(tree, &tree.environments.entered(values))
    }

    fn state_under(&self, tree: &Tree, environments: &Environments) -> Option<StateRef> {
        let file_name = self.declared_in.file_name()?.to_str()?;
        let site = Site::of(folder_of(&self.declared_in), file_name, environments)?;
        let units = Resolver::new(&tree.root, &tree.disk, environments).resolve_as_set(&site);
        let same = units.iter().find(|unit| unit.block == self.block)?;
        same.state().cloned()
    }
}

fn spelled(group: &StateGroup) -> String {
    group.bucket.object(&group.key).url()
}

/// Returns what `text` has in the place of each marker, unless it can be read in two ways.
fn values_in(text: &str, marked: &str, markers: &[String]) -> Option<Vec<String>> {
    let read_with = |any_text: &str| {
        let mut pattern = format!("^{}$", regex::escape(marked));
        for marker in markers {
            pattern = pattern.replacen(marker, "\0", 1).replace(marker, ".+");
            pattern = pattern.replace('\0', &format!("(?<{marker}>{any_text})"));
        }
        let found = Regex::new(&pattern).ok()?.captures(text)?;
        let value = |marker: &String| Some(found.name(marker)?.as_str().to_string());
        markers.iter().map(value).collect::<Option<Vec<String>>>()
    };
    read_with(".+").filter(|longest| read_with(".+?").as_ref() == Some(longest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_only_where_there_is_one_way_to() {
        // The address with A and B for the markers, a state's address, and the values.
        let cases = [
            ("b/A/app.x", "b/pr-7/app.x", Some("pr-7")),
            ("b/A/app.x", "b/pr-7/app-x", None),
            ("b/A/app", "b/feature/x/app", Some("feature/x")),
            ("b-A/A/B", "b-p/p/eu", Some("p eu")),
            ("b/A-B/app", "b/pr-7-eu/app", None),
        ];
        for (marked, text, expected) in cases {
            let markers = Vec::from_iter((0..=usize::from(marked.contains('B'))).map(marker));
            let marked = marked.replace('A', &marker(0)).replace('B', &marker(1));
            let values = values_in(text, &marked, &markers).map(|it| it.join(" "));
            assert_eq!(values.as_deref(), expected, "{text}");
        }
    }
}
