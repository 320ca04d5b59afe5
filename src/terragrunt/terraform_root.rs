//! Plain Terraform roots, which own the state that their backend block names.

use super::locate::unresolved;
use super::module::{ModuleTree, is_generated, is_override};
use super::parsing::parse_file;
use super::search::ModuleFolder;
use super::uncertain::MightOwn;
use super::unit::{Role, Unit};
use super::unit_backend::DeclaredBackend;
use super::working_copy::WorkingCopy;
use crate::backend::{BackendSettings, Layout, Location, Scheme};
use crate::base::paths::relative_name;
use crate::files::Files;
use crate::hcl::Gap;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The kinds of block that show that a module does something.
const WORKING_BLOCKS: [&str; 4] = ["resource", "module", "data", "output"];

/// Returns the root in a folder that has the engine's files and no unit. It is `None` unless the
/// folder may own a state in a bucket. The root's path is given from `tree_root`.
pub fn read(copy: &WorkingCopy, tree_root: &Path, module: &ModuleFolder<'_>) -> Option<Unit> {
    let BackendFile { path, backend } = find_backend_file(&copy.disk, module)?;
    let (location, settings) = match &backend {
        Ok(declared) => declared.locate(),
        Err(gap) => (unresolved(gap), BackendSettings::default()),
    };
    let may_own_state = match (&location, &backend) {
        (Location::Known(state), _) => state.group.bucket.scheme != Scheme::File,
        // A block with no key is only that of a module which waits for Terragrunt to fill it in.
        (Location::Unresolved(..), Ok(declared)) => has_key_in_scanned_backend(declared),
        (Location::Unresolved(..), Err(_)) => true,
        (Location::NoBackend | Location::Unsupported(_), _) => false,
    };
    if !may_own_state || is_leftover(copy, module.folder, &path) {
        return None;
    }

    let name = relative_name(tree_root, module.folder);
    let mut root = Unit {
        role: Role::TerraformRoot,
        backend: settings,
        ..Unit::new(name, path, module.folder.into(), location)
    };
    if let Location::Unresolved(_, known) = &root.location {
        MightOwn::of_folder(known.as_ref(), module.folder).assign_to(&mut root);
    }
    Some(root)
}

/// A file that declares a backend, or that does not parse and seems to.
struct BackendFile {
    path: PathBuf,
    backend: Result<DeclaredBackend, Gap>,
}

fn find_backend_file(files: &dyn Files, module: &ModuleFolder<'_>) -> Option<BackendFile> {
    let names = &module.engine_files;
    let overrides = names.iter().filter(|name| is_override(name));
    let others = names.iter().filter(|name| !is_override(name));
    overrides
        .chain(others)
        .find_map(|name| read_backend_file(files, module.folder.join(name)))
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
    Scheme::scanned().any(|scheme| {
        let kind = Layout::usual_for(scheme).kind();
        text.contains(&format!("\"{kind}\""))
    })
}

fn has_key_in_scanned_backend(declared: &DeclaredBackend) -> bool {
    let layout = Layout::of_kind(&declared.kind);
    let is_scanned = layout.is_some_and(|layout| layout.scheme().is_scanned());
    is_scanned && declared.key().is_some()
}

/// Whether a backend file is one that Terragrunt generated with no signature, and that `git rm`
/// left behind. Such a file is ignored by git, and its folder has nothing to manage.
fn is_leftover(copy: &WorkingCopy, folder: &Path, backend_file: &Path) -> bool {
    // Asking whether git ignores a file starts a process, so that comes last.
    copy.is_untracked(backend_file)
        && manages_nothing(&copy.disk, folder)
        && copy.is_ignored(backend_file)
}

fn manages_nothing(files: &dyn Files, folder: &Path) -> bool {
    let module = ModuleTree::read(files, folder, &BTreeMap::new());
    let has_block = |kind: &&str| module.blocks(kind).next().is_some();
    module.missing.is_none() && !WORKING_BLOCKS.iter().any(has_block)
}
