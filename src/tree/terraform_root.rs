//! Plain Terraform roots, which own the state that their backend block names.

use super::backend::Declared;
use super::files::relative_name;
use super::module::{is_generated, is_override};
use super::{Files, Role, Unit, parse_file};
use crate::state::{Location, Scheme};
use std::path::Path;

pub fn read(files: &dyn Files, root: &Path, folder: &Path, names: &[&str]) -> Option<Unit> {
    let (overrides, others): (Vec<&str>, Vec<&str>) = names.iter().partition(|name| is_override(name));
    let (file, declared) = overrides.into_iter().chain(others).find_map(|name| {
        let file = folder.join(name);
        let bytes = files.read(&file).ok()?;
        if is_generated(&bytes) || !String::from_utf8_lossy(&bytes).contains("backend") {
            return None;
        }
        let declared = Declared::in_document(&*parse_file(&file, &bytes).ok()?, None).ok()??;
        Some((file, declared))
    })?;
    let (location, backend) = declared.locate();
    let doubts = match &location {
        Location::Known(address) if address.bucket.scheme != Scheme::File => Vec::new(),
        // The bucket is given at `init`. An empty block is only a module that waits for Terragrunt.
        Location::Unresolved(_, Some(pattern)) if declared.argument("prefix").is_some() && !pattern.is_blind() => {
            vec![pattern.clone()]
        }
        _ => return None,
    };
    let unit = Unit::new(relative_name(root, folder), file, folder.into(), location);
    Some(Unit { role: Role::TerraformRoot, backend, doubts, ..unit })
}
