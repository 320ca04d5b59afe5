//! Plain Terraform roots, which own the state that their backend block names.

use super::backend::Declared;
use super::module::{is_generated, is_override};
use super::{Role, Unit, might_own, parse_file};
use crate::backend::Layout;
use crate::backend::{BackendSettings, Location, Scheme};
use crate::base::paths::relative_name;
use crate::files::Files;
use std::path::Path;

pub fn read(files: &dyn Files, root: &Path, folder: &Path, names: &[&str]) -> Option<Unit> {
    let (overrides, others): (Vec<&str>, Vec<&str>) =
        names.iter().partition(|name| is_override(name));
    let (file, declared) = overrides.into_iter().chain(others).find_map(|name| {
        let file = folder.join(name);
        let bytes = files.read(&file).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        if is_generated(&bytes) || !text.contains("backend") {
            return None;
        }
        let declared = parse_file(&file, &bytes)
            .and_then(|document| Declared::in_document(&document, None))
            .transpose()?;
        // A file that does not parse matters only if it seems to name a backend that is scanned.
        (declared.is_ok() || names_scanned_backend(&text)).then_some((file, declared))
    })?;
    let (location, backend) = match &declared {
        Ok(declared) => declared.locate(),
        Err(gap) => (
            Location::Unresolved(gap.problem().clone(), None),
            BackendSettings::default(),
        ),
    };
    let (might_own, blind) = match &location {
        Location::Known(state) if state.group.bucket.scheme != Scheme::File => (Vec::new(), false),
        // An empty block is only a module that waits for Terragrunt.
        Location::Unresolved(..) if declared.is_ok_and(|declared| !has_scanned_key(&declared)) => {
            return None;
        }
        Location::Unresolved(_, Some(pattern)) if !pattern.is_blind() => {
            (vec![pattern.clone()], false)
        }
        Location::Unresolved(_, pattern) => (
            might_own::by_name(pattern.as_ref().map(|p| &p.address().bucket), folder),
            true,
        ),
        _ => return None,
    };
    let unit = Unit::new(relative_name(root, folder), file, folder.into(), location);
    Some(Unit {
        role: Role::TerraformRoot,
        backend,
        might_own,
        blind,
        ..unit
    })
}

fn names_scanned_backend(text: &str) -> bool {
    Scheme::scanned()
        .any(|scheme| text.contains(&format!("\"{}\"", Layout::usual_for(scheme).kind())))
}

fn has_scanned_key(declared: &Declared) -> bool {
    let layout = Layout::of_kind(&declared.kind);
    layout.is_some_and(|layout| layout.scheme().is_scanned())
        && declared.argument(declared.key_argument()).is_some()
}
