//! What a site's units would own under each `environment` block, with any other values for their
//! variables, and in a checkout of another name.

use super::environments::{Environments, Variables};
use super::evaluation::{
    CHECKOUT_NAME, Choices, OTHER_CHECKOUT, Observed, Run, Surroundings, VariableMode,
};
use super::locate::locate;
use super::site::Site;
use super::stack::{self, Member};
use super::trace::Key;
use super::tree_view::TreeView;
use super::uncertain::{MightOwn, name_in_keys, patterns_by_name};
use super::unit::Unit;
use crate::backend::{Location, Pattern};
use crate::files::{Files, Overlay};
use crate::hcl::{ANY_TEXT, Cause, Kind};
use rustc_hash::FxHashMap;
use std::path::Path;

/// How many combinations of unknown conditions are tried. One more run then leaves the conditions
/// unknown, and its pattern covers the combinations that are left.
const MOST_COMBINATIONS: usize = 64;

/// Evaluates a site again with other variables, and records in its units what they would own.
///
/// `units` are those that the site has with the current variables. What the further evaluations
/// read is added to `trace`.
pub fn add_other_environments(
    view: &TreeView<'_>,
    site: &Site,
    units: &mut [Unit],
    trace: &mut Vec<Key>,
) {
    let mut passes = Passes {
        view,
        root: view.root,
        files: view.files,
        site,
        current_units: CurrentUnits::new(units),
        trace,
    };
    passes.run(&view.environments.current, Pass::AnyValues);
    for (name, variables) in &view.environments.named {
        passes.run(variables, Pass::Environment(name));
        // The variables that no block lists could be anything in this environment too.
        passes.run(variables, Pass::AnyValues);
    }
    if !view.environments.named.is_empty() {
        passes.run(&view.environments.current, Pass::UnlistedValues);
    }

    for unit in units {
        if is_covered_by_blocks(unit, view.environments) {
            unit.might_own.clear();
            unit.blind = false;
        }
        unit.owns_in_other_environments.sort();
        unit.owns_in_other_environments.dedup();
        unit.might_own.dedup();
    }
}

/// Evaluates a site again as if its checkout's folder had another name. A unit whose address then
/// changes gets that name as one more variable, with the patterns of what it would own.
///
/// It comes after [`add_other_environments`], so that only the name can account for a new pattern.
pub fn add_other_checkouts(
    view: &TreeView<'_>,
    site: &Site,
    units: &mut [Unit],
    trace: &mut Vec<Key>,
) {
    let Some(checkout) = checkout_around(view, site) else {
        return;
    };
    if site.folder == checkout && is_parent_of_other_sites(view, site) {
        return;
    }
    let other_checkout = checkout.with_file_name(OTHER_CHECKOUT);
    let moved = |path: &Path| match path.strip_prefix(checkout) {
        Ok(below) => other_checkout.iter().chain(below).collect(),
        Err(_) => path.to_path_buf(),
    };
    let copies = FxHashMap::from_iter([(other_checkout.clone(), checkout.to_path_buf())]);
    let mut elsewhere = units.to_vec();
    let mut passes = Passes {
        view,
        root: &moved(view.root),
        files: &Overlay::new(view.files, copies),
        site: &Site {
            folder: moved(&site.folder),
            ..site.clone()
        },
        current_units: CurrentUnits::new(&mut elsewhere),
        trace,
    };
    passes.run(&view.environments.current, Pass::AnyValues);
    for (_, variables) in &view.environments.named {
        passes.run(variables, Pass::AnyValues);
    }

    for (unit, elsewhere) in units.iter_mut().zip(elsewhere) {
        let count_before = unit.owns_in_other_environments.len() + unit.might_own.len();
        let owned_elsewhere = elsewhere.owns_in_other_environments;
        add_new(&mut unit.owns_in_other_environments, owned_elsewhere);
        add_new(&mut unit.might_own, elsewhere.might_own);
        if unit.owns_in_other_environments.len() + unit.might_own.len() > count_before {
            unit.variables.push(CHECKOUT_NAME.into());
        }
    }
}

/// Returns the top of the repository that holds a site. A submodule of our tree does not count,
/// because its folder has the same name in every checkout.
fn checkout_around<'a>(view: &TreeView<'a>, site: &'a Site) -> Option<&'a Path> {
    let is_checkout = |folder: &&Path| view.files.entry(&folder.join(".git")).is_some();
    let is_in_own_tree = site.folder.starts_with(view.root);
    let lowest = if is_in_own_tree {
        view.root
    } else {
        &site.folder
    };
    lowest.ancestors().find(is_checkout)
}

/// A unit's file at the top of a tree is the one that the others include. Where that names each
/// unit after its folder, its own pattern would fit the state of every unit there ever was.
fn is_parent_of_other_sites(view: &TreeView<'_>, site: &Site) -> bool {
    !site.is_stack() && Site::below(view.files, &site.folder, view.environments).len() > 1
}

fn add_new(patterns: &mut Vec<Pattern>, more: Vec<Pattern>) {
    for pattern in more {
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
}

/// Whether a unit is unresolved only for want of a variable that `environment` blocks list, and
/// resolves under each block. The variable has no other values, so the unit can own nothing else.
fn is_covered_by_blocks(unit: &Unit, environments: &Environments) -> bool {
    let Some(Cause::UnsetVariable(name)) = unit.problem().map(|problem| &problem.cause) else {
        return false;
    };
    let resolves_under_every_block = unit.environments.len() == environments.named.len();
    environments.listed_variables.contains(name) && resolves_under_every_block
}

/// What one further evaluation of a site is for.
#[derive(Clone, Copy)]
enum Pass<'a> {
    /// It finds the addresses under the `environment` block of this name.
    Environment(&'a str),
    /// It finds patterns for any values of the variables that no block lists.
    AnyValues,
    /// It finds patterns for any values of all variables, even of those that a block lists.
    UnlistedValues,
}

struct Passes<'a> {
    view: &'a TreeView<'a>,
    /// The view's own root and files, unless the checkout is shown under another name.
    root: &'a Path,
    files: &'a dyn Files,
    site: &'a Site,
    current_units: CurrentUnits<'a>,
    trace: &'a mut Vec<Key>,
}

impl Passes<'_> {
    fn run(&mut self, variables: &Variables, pass: Pass<'_>) {
        let root = self.root;
        let mode = match pass {
            Pass::Environment(_) => VariableMode::AsSet,
            Pass::AnyValues | Pass::UnlistedValues => VariableMode::AnyValue,
        };
        let nothing_listed;
        let mut surroundings = Surroundings {
            files: self.files,
            ..self.view.surroundings(variables, mode)
        };
        if let Pass::UnlistedValues = pass {
            nothing_listed = self.view.environments.with_nothing_listed();
            surroundings.environments = &nothing_listed;
        }
        let expanded = stack::expand(surroundings, self.site, &mut |member, site_record| {
            let Some(unit) = self.current_units.standing_for(&member) else {
                return;
            };
            match pass {
                Pass::Environment(name) => add_environment(root, name, &member, site_record, unit),
                Pass::AnyValues => {
                    let locations = possible_locations(root, &member, site_record, unit);
                    add_possible_locations(locations, &member, unit);
                }
                Pass::UnlistedValues => {
                    for location in possible_locations(root, &member, site_record, unit) {
                        if let Location::Unresolved(_, Some(pattern)) = location {
                            unit.with_unlisted_values.push(pattern);
                        }
                    }
                }
            }
        });
        self.trace.extend(expanded.observed.trace);
    }
}

/// A site's units with the current variables. A unit's path may differ between environments, so
/// they are found by the chain of stack blocks that declares each.
struct CurrentUnits<'a> {
    units: &'a mut [Unit],
    index_by_chain: FxHashMap<String, usize>,
}

impl<'a> CurrentUnits<'a> {
    fn new(units: &'a mut [Unit]) -> Self {
        let mut index_by_chain = FxHashMap::default();
        for (index, unit) in units.iter().enumerate() {
            index_by_chain.insert(unit.block.clone(), index);
        }
        Self {
            units,
            index_by_chain,
        }
    }

    /// Returns the unit that is credited with a member's states, unless the site has no units.
    ///
    /// A member may exist only with other values. It is then credited to the first unit above or
    /// below it in the stack, or else to the site's first unit, so that its states have an owner.
    fn standing_for(&mut self, member: &Member<'_>) -> Option<&mut Unit> {
        let chain = member.block_chain;
        let same = self.index_by_chain.get(chain).copied();
        let index = same.or_else(|| self.first_related_to(chain)).unwrap_or(0);
        self.units.get_mut(index)
    }

    fn first_related_to(&self, chain: &str) -> Option<usize> {
        let chains = self.index_by_chain.iter();
        chains
            .filter(|(other, _)| other.starts_with(chain) || chain.starts_with(*other))
            .map(|(_, index)| *index)
            .min()
    }
}

fn add_environment(
    root: &Path,
    name: &str,
    member: &Member<'_>,
    site_record: &mut Observed,
    unit: &mut Unit,
) {
    let located = locate(root, member, Choices::LeaveUnknown, site_record);
    unit.add_foundations(located.foundations);
    match located.location {
        Location::Known(state) => {
            let namespace = state.address.namespace(&located.observed.relative_paths);
            unit.namespaces.extend(namespace);
            unit.environments.insert(name.into(), state);
            if located.backend != unit.backend {
                unit.other_backends.insert(name.into(), located.backend);
            }
        }
        Location::Unresolved(_, known) => {
            let might_own = MightOwn::of_member(known.as_ref(), member);
            unit.might_own.extend(might_own.into_patterns());
        }
        Location::NoBackend | Location::Unsupported(_) => {}
    }
}

/// Returns one location for each way that the conditions on unknown variables could go, and adds
/// what the backend would then stand on to the unit.
fn possible_locations(
    root: &Path,
    member: &Member<'_>,
    site_record: &mut Observed,
    unit: &mut Unit,
) -> Vec<Location> {
    let mut locations = Vec::new();
    let mut next_choices = Some(Choices::first());
    while let Some(mut choices) = next_choices {
        if locations.len() >= MOST_COMBINATIONS {
            choices = Choices::LeaveUnknown;
        }
        let located = locate(root, member, choices, site_record);
        locations.push(located.location);
        unit.add_foundations(located.foundations);
        next_choices = located.run.and_then(Run::into_next_choices);
    }
    locations
}

fn add_possible_locations(locations: Vec<Location>, member: &Member<'_>, unit: &mut Unit) {
    let mut patterns = Vec::new();
    for location in locations {
        match location {
            Location::Known(state) => {
                patterns.push(Pattern::new(state).with_hole_for(OTHER_CHECKOUT))
            }
            Location::Unresolved(problem, known) if problem.kind == Kind::Unknown => {
                let known = known.map(|pattern| pattern.with_hole_for(OTHER_CHECKOUT));
                patterns.extend(patterns_for(known.as_ref(), member, unit));
            }
            // With those values Terragrunt fails, so no state was ever written.
            Location::Unresolved(..) => {}
            Location::NoBackend | Location::Unsupported(_) => {}
        }
    }
    if has_value_with_slash(unit, &patterns) {
        patterns = patterns
            .iter()
            .flat_map(|pattern| patterns_for(Some(&pattern.widened()), member, unit))
            .collect();
    }
    patterns.retain(|pattern| !unit.addresses().any(|own| own == pattern.address()));

    // If the address is unknown even with the current variables, a state that fits may be the
    // unit's own in this environment, and so is uncertain.
    match &unit.location {
        Location::Unresolved(problem, _) if problem.kind == Kind::Unknown => {
            unit.might_own.extend(patterns);
        }
        _ => unit.owns_in_other_environments.extend(patterns),
    }
}

/// A variable is taken to hold no slash. If the unit's own state then fits none of the patterns,
/// the current value has one, and so may the others.
fn has_value_with_slash(unit: &Unit, patterns: &[Pattern]) -> bool {
    let Some(own) = unit.state() else {
        return false;
    };
    let own_state_fits = patterns.iter().any(|pattern| pattern.fits(&own.group));
    unit.environments.is_empty() && !own_state_fits
}

/// Returns the patterns that stand for an address of which only a part is `known`.
fn patterns_for(known: Option<&Pattern>, member: &Member<'_>, unit: &Unit) -> Vec<Pattern> {
    match known {
        Some(pattern) if has_lost_unit_name(pattern, member, unit) => {
            patterns_by_name(Some(&pattern.address().bucket), member.folder)
        }
        _ => MightOwn::of_member(known, member).into_patterns(),
    }
}

/// Whether the unit's name is in its current key, but has vanished into a hole of the pattern that
/// crosses folders. Such a pattern would fit the orphans of every other unit too.
fn has_lost_unit_name(pattern: &Pattern, member: &Member<'_>, unit: &Unit) -> bool {
    let pattern_folder = pattern.address().unit_folder();
    if !pattern_folder.contains(ANY_TEXT) {
        return false;
    }
    let name = name_in_keys(member.folder);
    let is_name = |segment: &str| segment.strip_suffix(".tfstate").unwrap_or(segment) == &*name;
    let is_in_own_key = unit
        .state()
        .is_some_and(|own| own.group.key.split('/').any(is_name));
    is_in_own_key && !pattern_folder.contains(&*name)
}
