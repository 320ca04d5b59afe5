//! Reads a unit's `dependency` and `dependencies` blocks.
//!
//! A dependency has no bearing on who owns a state, so one that cannot be worked out is left out.

use super::evaluation::Configuration;
use super::parsing::is_json;
use super::trace::Level;
use crate::base::paths::{folder_of, relative_name};
use crate::hcl::Value;
use path_clean::PathClean;
use std::path::Path;

/// Returns the folders that a unit depends on, from the tree's root, sorted and without repeats.
pub fn dependencies(root: &Path, unit: Configuration<'_>) -> Vec<String> {
    let mut folders = Vec::new();
    let _ = unit.for_each_block(Level::Top, "dependency", |block| {
        if !block.is_disabled()
            && let Ok(path) = block.required_text("config_path")
        {
            folders.push(folder_named_by(root, unit, &path));
        }
    });
    let _ = unit.for_each_block(Level::Top, "dependencies", |block| {
        if let Some(Ok(paths)) = block.argument("paths") {
            for path in paths.elements().flat_map(Value::to_text) {
                folders.push(folder_named_by(root, unit, &path));
            }
        }
    });
    folders.sort();
    folders.dedup();
    folders
}

/// Returns the folders of the dependencies whose outputs a unit reads, from the tree's root.
pub fn output_sources(root: &Path, unit: Configuration<'_>) -> Vec<String> {
    let mut paths = Vec::new();
    let _ = unit.for_each_block(Level::Top, "dependency", |block| {
        let skips_outputs = matches!(block.flag("skip_outputs"), Ok(Some(true)));
        let reads_outputs = !skips_outputs && !block.is_disabled();
        if let Ok(path) = block.required_text("config_path")
            && reads_outputs
        {
            paths.push(folder_named_by(root, unit, &path));
        }
    });
    paths
}

/// Terragrunt lets a dependency's path name a unit's file as well as its folder.
fn folder_named_by(root: &Path, unit: Configuration<'_>, path: &str) -> String {
    let path = unit.folder().join(path).clean();
    let names_file = is_json(&path) || path.extension() == Some("hcl".as_ref());
    let folder = if names_file { folder_of(&path) } else { &path };
    relative_name(root, folder)
}
