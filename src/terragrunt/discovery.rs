//! Resolves every unit of one working copy, and gives each its role.

use super::environments::Environments;
use super::locate::unresolved;
use super::loose_files::LooseFiles;
use super::resolver::Resolver;
use super::search::Candidates;
use super::site::{Site, SiteKind, UNIT_FILE};
use super::site_units::SiteUnits;
use super::terraform_root::is_leftover;
use super::trace::Key;
use super::uncertain::MightOwn;
use super::unit::{Role, Unit};
use super::working_copy::WorkingCopy;
use crate::base::parallel::MOST_UNITS_AT_A_TIME;
use crate::base::paths::{folder_of, relative_name};
use crate::config::Settings;
use crate::hcl::Gap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The units and the plain Terraform roots of one working copy.
#[derive(Default)]
pub struct Discovery {
    /// They are sorted by path.
    pub units: Vec<Unit>,
    /// The owners for the `.hcl` files that no unit uses, in the order of those files.
    pub loose_files: Vec<Unit>,
    /// Each site, with what its addresses were computed from.
    pub traces: Vec<(Site, Vec<Key>)>,
    /// The backend files that deleted units left behind with no signature. Git ignores them.
    pub leftovers: Vec<PathBuf>,
    references: References,
}

/// The files and folders that units use, and that are therefore not deployed themselves.
#[derive(Default)]
struct References {
    included: FxHashSet<PathBuf>,
    /// The files that are included or read. An `OsString` is much faster to hash than a path.
    read: FxHashSet<OsString>,
    stack_sources: FxHashSet<PathBuf>,
}

impl Discovery {
    /// Finds and resolves the units, in parallel. Their paths are given from `root`, which for
    /// another tree is not the working copy's own top.
    pub fn of(
        copy: &WorkingCopy,
        root: &Path,
        environments: &Environments,
        settings: &Settings,
    ) -> Self {
        let Candidates {
            sites,
            linked,
            mut other_hcl_files,
        } = Candidates::find(copy, environments);
        let resolver = Resolver::new(root, &copy.disk, environments);
        let resolved: Vec<SiteUnits> = sites
            .par_iter()
            .with_max_len(MOST_UNITS_AT_A_TIME)
            .map(|site| resolver.resolve(site))
            .collect();

        let mut discovery = Self::default();
        discovery.units.reserve_exact(sites.len());
        for (site, found) in sites.into_iter().zip(resolved) {
            match leftover_in(copy, &found) {
                Some(file) => discovery.leftovers.push(file),
                None => discovery.add_site(root, site, found),
            }
        }
        let skips_links = !environments.follows_linked_folders();
        discovery.assign_roles(|unit| {
            let is_skipped_link = skips_links && linked.contains(folder_of(&unit.declared_in));
            is_skipped_link || unit.is_ignored_by(settings, root)
        });
        discovery.sort_and_drop_generated_copies();

        other_hcl_files.retain(|file| !discovery.references.read.contains(file.as_os_str()));
        let loose_files = LooseFiles {
            root,
            files: &copy.disk,
            environments,
        };
        discovery.loose_files = loose_files.owners(&other_hcl_files);
        discovery
    }

    fn add_site(&mut self, root: &Path, site: Site, found: SiteUnits) {
        if found.units.is_empty() && site.kind == SiteKind::Unit {
            self.units.push(unit_with_broken_link(root, &site));
        }
        self.units.extend(found.units);
        self.references.included.extend(found.included);
        let read = found.read.into_iter().map(PathBuf::into_os_string);
        self.references.read.extend(read);
        self.references.stack_sources.extend(found.stack_sources);
        let is_ordinary_module = site.is_terraform_root() && found.trace.is_empty();
        if !is_ordinary_module {
            self.traces.push((site, found.trace));
        }
    }

    fn assign_roles(&mut self, is_ignored: impl Fn(&Unit) -> bool) {
        for unit in &mut self.units {
            if unit.role == Role::TerraformRoot {
                continue;
            }
            if self.references.included.contains(&unit.declared_in) {
                unit.role = Role::Parent;
            } else if self.references.is_stack_source(unit) {
                unit.role = Role::StackSource;
            } else if is_ignored(unit) {
                unit.role = Role::Ignored;
            }
        }
    }

    /// With `no_dot_terragrunt_stack`, a stack generates folders that look like ordinary units.
    /// Where one has the path of a unit that a stack declares, the declaration wins.
    fn sort_and_drop_generated_copies(&mut self) {
        let is_in_stack = |unit: &Unit| unit.stack_values.is_some();
        self.units.sort_by(|a, b| {
            let by_path = a.path.cmp(&b.path);
            let whole_stacks_last = a.is_whole_stack.cmp(&b.is_whole_stack);
            let stack_units_first = is_in_stack(b).cmp(&is_in_stack(a));
            by_path.then(whole_stacks_last).then(stack_units_first)
        });
        self.units.dedup_by(|later, kept| {
            later.path == kept.path && is_in_stack(kept) && !is_in_stack(later)
        });
    }

    /// Returns the lowest folder that holds both `root` and every included file, unless that is
    /// `root` itself.
    ///
    /// A file that shares only the file system's root with the tree does not count, since it is no
    /// reason to walk the whole machine.
    pub fn folder_around_includes(&self, root: &Path) -> Option<PathBuf> {
        let included = self.references.included.iter();
        let outside_root = included.filter(|file| !file.starts_with(root) && file.is_file());
        let highest = outside_root
            .filter_map(|file| root.ancestors().find(|folder| file.starts_with(folder)))
            .filter(|folder| folder.parent().is_some())
            .min_by_key(|folder| folder.as_os_str().len())?;
        Some(highest.into())
    }
}

impl References {
    /// Whether a unit is declared within a folder that some stack copies.
    fn is_stack_source(&self, unit: &Unit) -> bool {
        // Most trees have no stacks, and are spared hashing each unit's ancestors.
        if self.stack_sources.is_empty() {
            return false;
        }
        let site_folder = folder_of(&unit.declared_in);
        let mut folders = site_folder.ancestors();
        let is_copied = folders.any(|folder| self.stack_sources.contains(folder));
        // A stack that copies its own folder is still the live one.
        let copies_itself =
            unit.stack_values.is_some() && site_folder.starts_with(&unit.source_folder);
        is_copied && !copies_itself
    }
}

/// Returns the backend file of a site that only seems to be a plain root, because a deleted unit
/// left that file behind. Only the working copy can tell.
fn leftover_in(copy: &WorkingCopy, found: &SiteUnits) -> Option<PathBuf> {
    let unit = found.units.first()?;
    let is_false_root = unit.role == Role::TerraformRoot && is_leftover(copy, unit);
    is_false_root.then(|| unit.declared_in.clone())
}

/// Returns the unit of a site whose file has the right name, but is a link that leads nowhere.
fn unit_with_broken_link(root: &Path, site: &Site) -> Unit {
    let gap = Gap::broken("its Terragrunt file is not a file that can be read");
    let mut unit = Unit::new(
        relative_name(root, &site.folder),
        site.folder.join(UNIT_FILE),
        site.folder.clone(),
        unresolved(&gap),
    );
    MightOwn::of_folder(None, &site.folder).assign_to(&mut unit);
    unit
}
