//! Turns a site into units.

use super::dependencies::dependencies;
use super::evaluation::{
    Choices, Configuration, Leftovers, Observed, files_read, included_files, start,
};
use super::locate::locate;
use super::module::ModuleSource;
use super::other_environments::{add_other_checkouts, add_other_environments};
use super::site::Site;
use super::stack::{Member, MemberKind};
use super::terraform_root;
use super::trace::Key;
use super::tree_view::TreeView;
use super::uncertain::{MightOwn, patterns_by_name};
use super::unit::{ChosenWorkspace, Unit};
use super::workspace::{chosen_workspace, forget_choices_that_vary};
use crate::backend::{Location, Pattern};
use crate::base::paths::relative_name;
use crate::hcl::{self, Value};
use std::path::{Path, PathBuf};

/// The units of one site, and what they were worked out from.
#[derive(Default)]
pub struct SiteUnits {
    /// Each is an ordinary unit or a plain root, since one site alone cannot tell other roles.
    pub units: Vec<Unit>,
    /// All that their addresses and workspaces depend on in any environment, sorted and without
    /// repeats.
    pub trace: Vec<Key>,
    /// The files that they include.
    pub included: Vec<PathBuf>,
    /// Every file that the site includes or reads with `read_terragrunt_config`, with repeats.
    pub read: Vec<PathBuf>,
    /// The local folders that the site's stacks copy.
    pub stack_sources: Vec<PathBuf>,
    /// Whether any unit's workspace read a variable that its address had not read already.
    workspaces_read_variables: bool,
}

impl SiteUnits {
    /// Resolves a site with the current variables, and if it reads any, with other values too.
    pub(super) fn resolve(view: &TreeView<'_>, site: &Site) -> Self {
        let mut found = Self::default();
        // Most sites have one unit. A whole tree's are held at once, so room for more is costly.
        found.units.reserve_exact(1);
        if site.is_terraform_root() {
            let root = terraform_root::resolve(view, &site.folder, &mut found.trace);
            found.units.extend(root);
        } else if let Some(declared_in) = site.file(view.files, view.environments) {
            found.add_members(view, site, &declared_in);
        }
        found.trace.sort_unstable();
        found.trace.dedup();
        found.trace.shrink_to_fit();
        found
    }

    /// Resolves the units of a site that is no plain root, with the current variables alone.
    pub(super) fn resolve_as_set(view: &TreeView<'_>, site: &Site) -> Vec<Unit> {
        let mut found = Self::default();
        if let Some(declared_in) = site.file(view.files, view.environments) {
            view.expand(site, &mut |member, site_record| {
                found.add_member(view.root, &declared_in, &member, site_record);
            });
        }
        found.units
    }

    fn add_members(&mut self, view: &TreeView<'_>, site: &Site, declared_in: &Path) {
        let expanded = view.expand(site, &mut |member, site_record| {
            self.add_member(view.root, declared_in, &member, site_record);
        });
        self.stack_sources = expanded.stack_sources;
        self.trace = expanded.observed.trace;
        if site.is_stack() {
            self.read.extend(files_read_by_stack(view, declared_in));
        }

        let addresses_read_variables = !expanded.observed.variables.is_empty();
        if addresses_read_variables {
            add_other_environments(view, site, &mut self.units, &mut self.trace);
        }
        if expanded.observed.may_read_checkout_name {
            add_other_checkouts(view, site, &mut self.units, &mut self.trace);
        }
        // A local is computed once, so a variable of the address may decide the workspace too.
        let is_named = |unit: &Unit| matches!(unit.workspace, ChosenWorkspace::Named(_));
        let may_share_variables = addresses_read_variables && self.units.iter().any(is_named);
        if self.workspaces_read_variables || may_share_variables {
            forget_choices_that_vary(view, site, &mut self.units, &mut self.trace);
        }
    }

    fn add_member(
        &mut self,
        root: &Path,
        declared_in: &Path,
        member: &Member<'_>,
        site_record: &mut Observed,
    ) {
        let located = locate(root, member, Choices::LeaveUnknown, site_record);
        let mut unit = Unit {
            foundations: located.foundations,
            backend: located.backend,
            relative_paths: located.observed.relative_paths,
            variables: Vec::from_iter(located.observed.variables),
            ..unit_for(root, declared_in, member, located.location)
        };
        let config = located.run.as_ref().map(Configuration::of);
        if let Some(config) = config {
            // This comes first, because what the other questions read is not traced.
            unit.workspace = self.traced_workspace(config, site_record);
            self.included.extend(included_files(config.run));
            unit.dependencies = dependencies(root, config);
            self.read.extend(files_read(config.run));
        } else {
            unit.workspace = ChosenWorkspace::Unknown;
        }
        match &unit.location {
            Location::Known(state) => {
                let namespace = state.address.namespace(&unit.relative_paths);
                unit.namespaces.extend(namespace);
            }
            Location::Unresolved(_, known) => {
                MightOwn::of_member(known.as_ref(), member).assign_to(&mut unit);
            }
            // The backend block may be in the module, where we cannot see it.
            Location::NoBackend if config.is_some_and(has_remote_module) => {
                unit.might_own = patterns_by_name(None, member.folder);
            }
            Location::NoBackend | Location::Unsupported(_) => {}
        }
        if located.observed.met_leftover {
            add_state_in_fresh_checkout(root, member, site_record, &mut unit);
        }
        self.units.push(unit);
    }

    fn traced_workspace(
        &mut self,
        unit: Configuration<'_>,
        site_record: &mut Observed,
    ) -> ChosenWorkspace {
        let workspace = chosen_workspace(unit);
        let observed = unit.run.take_observed();
        site_record.trace.extend(observed.trace);
        self.workspaces_read_variables |= !observed.variables.is_empty();
        workspace
    }
}

fn files_read_by_stack(view: &TreeView<'_>, file: &Path) -> Vec<PathBuf> {
    let Ok(document) = view.file_cache.document(view.files, file) else {
        return Vec::new();
    };
    let surroundings = view.current_surroundings();
    files_read(&start(surroundings, file, &document, Choices::LeaveUnknown))
}

/// Returns a unit with all that is known of it from its place in the tree and in its stack.
fn unit_for(root: &Path, declared_in: &Path, member: &Member<'_>, location: Location) -> Unit {
    let source_folder = if member.is_in_stack() {
        member.surroundings.files.origin(member.folder).into_owned()
    } else {
        member.folder.to_path_buf()
    };
    let path = relative_name(root, member.folder);
    Unit {
        block: member.block_chain.into(),
        stack_values: member.is_in_stack().then(|| describe(member.values)),
        is_whole_stack: member.kind == MemberKind::Stack,
        ..Unit::new(path, declared_in.into(), source_folder, location)
    }
}

/// Spells a stack's values with one on each line, so that history can compare them like a file.
fn describe(values: Option<&Value>) -> String {
    let Some(Ok(fields)) = values.map(Value::fields) else {
        return String::new();
    };
    let mut text = String::new();
    for (name, value) in fields {
        let json = hcl::encode_json(value).unwrap_or_default();
        text.push_str(&format!("{name} = {json}\n"));
    }
    text
}

fn has_remote_module(unit: Configuration<'_>) -> bool {
    matches!(ModuleSource::of(unit), Ok(ModuleSource::Remote))
}

/// A file left by an earlier run may decide the address here, and be absent where the unit is
/// deployed. So the unit also owns the state that it would have without such files.
fn add_state_in_fresh_checkout(
    root: &Path,
    member: &Member<'_>,
    site_record: &mut Observed,
    unit: &mut Unit,
) {
    let mut in_fresh_checkout = member.clone();
    in_fresh_checkout.surroundings.leftovers = Leftovers::Ignore;
    let located = locate(root, &in_fresh_checkout, Choices::LeaveUnknown, site_record);
    if let Location::Known(state) = located.location
        && unit.state() != Some(&state)
    {
        unit.owns_in_other_environments.push(Pattern::new(state));
    }
}
