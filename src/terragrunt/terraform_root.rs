//! Plain Terraform roots, which own the states that their backend and `.tfbackend` files name.

use super::locate::unresolved;
use super::module::{ModuleTree, is_engine_file, is_generated, is_override};
use super::parsing::{parse_file, read_document};
use super::site::Site;
use super::tfbackend;
use super::trace::{self, Key};
use super::tree_view::TreeView;
use super::uncertain::MightOwn;
use super::unit::{Role, Unit};
use super::unit_backend::DeclaredBackend;
use super::working_copy::WorkingCopy;
use crate::backend::{BackendSettings, Foundation, Layout, Location, Scheme};
use crate::base::paths::{folder_of, relative_name};
use crate::files::{Entry, Files};
use crate::hcl::Gap;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The kinds of block that show that a module does something.
const WORKING_BLOCKS: [&str; 4] = ["resource", "module", "data", "output"];
/// The name of the environment that a complete backend block gives with no `.tfbackend` file.
const BLOCK_ALONE: &str = "default";

/// Returns the root in a folder, and adds what its addresses depend on to `trace`. It is `None`
/// unless the folder has no unit, and may own a state in a bucket.
///
/// A module with no backend block leaves no trace, so history never looks at its edits.
pub fn resolve(view: &TreeView<'_>, folder: &Path, trace: &mut Vec<Key>) -> Option<Unit> {
    let unit_site = Site::of_unit(folder.into());
    if unit_site.file(view.files, view.environments).is_some() {
        return None;
    }
    let names = engine_files_in(view.files, folder);
    let BackendFile { path, backend } = find_backend_file(view.files, folder, &names)?;
    // This is `is_leftover`, for the files of history. They include what git ignores on the disk.
    if view.files.is_known_as_ignored(&path) && manages_nothing(view.files, folder) {
        return None;
    }
    let variants = match backend {
        Ok(declared) => variants_of(view, folder, &declared, trace),
        Err(gap) => vec![Variant::unknown(BLOCK_ALONE.into(), &gap)],
    };
    if variants.is_empty() {
        return None;
    }

    trace.push(trace::key(folder, trace::LISTING));
    trace_bytes(view.files, &path, trace);
    for name in names.iter().filter(|name| is_override(name)) {
        trace_bytes(view.files, &folder.join(name), trace);
    }
    root_with(view.root, path, variants)
}

/// One way to initialise a root: with one `.tfbackend` file, or with none.
struct Variant {
    /// The name of its environment, which is the file's path from the root less its extension.
    name: String,
    location: Location,
    settings: BackendSettings,
    foundations: Vec<Foundation>,
}

impl Variant {
    /// Returns `None` unless the backend may keep a state in a bucket.
    fn of(name: String, declared: &DeclaredBackend) -> Option<Self> {
        let (location, settings) = declared.locate();
        let may_own_state = match &location {
            Location::Known(state) => state.group.bucket.scheme != Scheme::File,
            // A block with no key is that of a module which waits for Terragrunt to fill it in.
            Location::Unresolved(..) => has_key_in_scanned_backend(declared),
            Location::NoBackend | Location::Unsupported(_) => false,
        };
        may_own_state.then_some(Self {
            name,
            location,
            settings,
            foundations: declared.foundations(),
        })
    }

    fn unknown(name: String, gap: &Gap) -> Self {
        Self {
            name,
            location: unresolved(gap),
            settings: BackendSettings::default(),
            foundations: Vec::new(),
        }
    }
}

/// Returns the variants of a backend block that may own a state.
fn variants_of(
    view: &TreeView<'_>,
    folder: &Path,
    declared: &DeclaredBackend,
    trace: &mut Vec<Key>,
) -> Vec<Variant> {
    let alone = Variant::of(BLOCK_ALONE.into(), declared);
    let is_resolved = |variant: &Variant| variant.location.state().is_some();
    let is_complete = declared.key().is_some() && alone.as_ref().is_some_and(is_resolved);
    // A complete root may lie above a whole tree, which every commit would otherwise search.
    let levels = if is_complete || Layout::of_kind(&declared.kind).is_none() {
        0
    } else {
        trace.push(trace::key(folder, trace::SUBTREE));
        tfbackend::SUBFOLDER_LEVELS
    };
    let completions = tfbackend::find(view.files, view.environments, folder, levels);

    let own_state = alone.as_ref().and_then(|alone| alone.location.state());
    let gives_another_state =
        |variant: &Variant| is_resolved(variant) && variant.location.state() != own_state;
    let mut variants = Vec::new();
    let mut has_tfbackend = false;
    for file in completions {
        trace_bytes(view.files, &file, trace);
        let path = relative_name(folder, &file);
        let name = path.trim_end_matches(tfbackend::EXTENSION).to_string();
        let document = read_document(view.files, &file);
        let variant = match document.and_then(|document| declared.completed_by(&document)) {
            Ok(completed) => Variant::of(name, &completed),
            Err(gap) => Some(Variant::unknown(name, &gap)),
        };
        // A file with another ending may be for something else, so it has to prove itself.
        let is_tfbackend = path.ends_with(tfbackend::EXTENSION);
        has_tfbackend |= is_tfbackend;
        variants.extend(variant.filter(|it| is_tfbackend || gives_another_state(it)));
    }
    let is_completed = has_tfbackend || !variants.is_empty();
    let alone = alone.filter(|_| is_complete || !is_completed);
    alone.into_iter().chain(variants).collect()
}

/// Returns the root that owns the states of all these variants. Its own location is the first that
/// is known, and where there are several, each is an environment.
fn root_with(tree_root: &Path, backend_file: PathBuf, variants: Vec<Variant>) -> Option<Unit> {
    let folder = folder_of(&backend_file).to_path_buf();
    let mut all = variants.iter();
    let first_known = all.find(|variant| variant.location.state().is_some());
    let main = first_known.or(variants.first())?;
    let path = relative_name(tree_root, &folder);
    let mut root = Unit {
        role: Role::TerraformRoot,
        backend: main.settings.clone(),
        ..Unit::new(path, backend_file, folder.clone(), main.location.clone())
    };

    let has_several = variants.len() > 1;
    for variant in variants {
        root.add_foundations(variant.foundations);
        match variant.location {
            Location::Known(state) if has_several => {
                root.environments.insert(variant.name, state);
            }
            Location::Unresolved(_, known) => {
                let might_own = MightOwn::of_folder(known.as_ref(), &folder);
                root.blind |= root.is_unresolved() && matches!(might_own, MightOwn::ByName(_));
                root.might_own.extend(might_own.into_patterns());
            }
            Location::Known(_) | Location::NoBackend | Location::Unsupported(_) => {}
        }
    }
    Some(root)
}

/// Traces a file's bytes, and those behind it if it is a link.
fn trace_bytes(files: &dyn Files, file: &Path, trace: &mut Vec<Key>) {
    trace.push(trace::key(file, trace::BYTES));
    trace.push(trace::key(&files.origin(file), trace::BYTES));
}

fn engine_files_in(files: &dyn Files, folder: &Path) -> Vec<String> {
    let entries = files.list(folder).into_iter();
    entries
        .filter(|(name, entry)| *entry == Entry::File && is_engine_file(name))
        .map(|(name, _)| name)
        .collect()
}

/// A file that declares a backend, or that does not parse and seems to.
struct BackendFile {
    path: PathBuf,
    backend: Result<DeclaredBackend, Gap>,
}

fn find_backend_file(files: &dyn Files, folder: &Path, names: &[String]) -> Option<BackendFile> {
    let overrides = names.iter().filter(|name| is_override(name));
    let others = names.iter().filter(|name| !is_override(name));
    overrides
        .chain(others)
        .find_map(|name| read_backend_file(files, folder.join(name)))
}

fn read_backend_file(files: &dyn Files, path: PathBuf) -> Option<BackendFile> {
    let bytes = files.read(&path).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // A generated file is what a deleted unit leaves behind, and must not keep its state owned.
    if is_generated(&bytes) || !text.contains("backend") {
        return None;
    }
    let parsed = parse_file(&path, &bytes);
    let backend = match parsed.and_then(|document| DeclaredBackend::in_document(&document, None)) {
        Ok(Some(declared)) => Ok(declared),
        Err(gap) if names_scanned_backend(&text) => Err(gap),
        Ok(None) | Err(_) => return None,
    };
    Some(BackendFile { path, backend })
}

fn names_scanned_backend(text: &str) -> bool {
    Scheme::remote().any(|scheme| {
        let kind = Layout::usual_for(scheme).kind();
        text.contains(&format!("\"{kind}\""))
    })
}

fn has_key_in_scanned_backend(declared: &DeclaredBackend) -> bool {
    let layout = Layout::of_kind(&declared.kind);
    let is_scanned = layout.is_some_and(|layout| layout.scheme().is_remote());
    is_scanned && declared.key().is_some()
}

/// Whether a root's backend file is one that Terragrunt generated with no signature, and that
/// `git rm` left behind. Such a file is ignored by git, and its folder has nothing to manage.
pub fn is_leftover(copy: &WorkingCopy, root: &Unit) -> bool {
    let backend_file = &root.declared_in;
    // Asking whether git ignores a file starts a process, so that comes last.
    copy.is_untracked(backend_file)
        && manages_nothing(&copy.disk, &root.source_folder)
        && copy.is_ignored(backend_file)
}

fn manages_nothing(files: &dyn Files, folder: &Path) -> bool {
    let module = ModuleTree::read(files, folder, &BTreeMap::new());
    let has_block = |kind: &&str| module.blocks(kind).next().is_some();
    module.missing.is_none() && !WORKING_BLOCKS.iter().any(has_block)
}
