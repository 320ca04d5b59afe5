//! Reads a file's `include` blocks.

use super::block::ScopedBlock;
use super::run::Run;
use super::scope::{Include, Includes, MergeStrategy, Scope};
use crate::hcl::Gap;
use crate::terragrunt::trace::Level;
use path_clean::PathClean;
use std::path::PathBuf;
use std::rc::Rc;

/// Returns a file's includes in the order in which they are written, and reads them only once.
///
/// It fails if any of them does. Terragrunt reads includes before all else, so no `try` can catch
/// that failure. For the same reason, a function in an include's own path sees no includes.
pub fn includes_of(run: &Run<'_>, scope: &Scope) -> Result<Rc<[Include]>, Gap> {
    let progress = scope.includes.borrow().clone();
    match progress {
        Includes::Read(includes) => includes,
        Includes::BeingRead => Ok(Rc::new([])),
        Includes::NotRead => {
            scope.includes.replace(Includes::BeingRead);
            let includes = read_all(run, scope).map_err(|gap| gap.opaque().escaped());
            scope.includes.replace(Includes::Read(includes.clone()));
            includes
        }
    }
}

/// Returns the files that the run's own file includes.
///
/// Those that do not parse are returned too, so that a broken parent is still known for a parent.
pub fn included_files(run: &Run<'_>) -> Vec<PathBuf> {
    let scope = run.own_scope();
    match includes_of(run, scope) {
        Ok(includes) => includes
            .iter()
            .map(|include| include.scope.file.clone())
            .collect(),
        Err(_) => include_blocks(run, scope)
            .filter_map(|block| included_path(block).ok())
            .collect(),
    }
}

fn include_blocks<'a>(run: &'a Run<'a>, scope: &'a Scope) -> impl Iterator<Item = ScopedBlock<'a>> {
    ScopedBlock::all_in(run, scope, Level::Top, "include")
}

fn read_all(run: &Run<'_>, scope: &Scope) -> Result<Rc<[Include]>, Gap> {
    include_blocks(run, scope)
        .map(|block| read_one(block).map_err(|gap| gap.at(|| block.place())))
        .collect()
}

fn read_one(block: ScopedBlock<'_>) -> Result<Include, Gap> {
    let path = included_path(block)?;
    let included = block.run.open_included(&path, block.scope)?;
    // Terragrunt supports one level of includes only.
    if let Some(nested) = include_blocks(block.run, &included).next() {
        let gap = Gap::broken("an included file cannot include another");
        return Err(gap.at(|| nested.place()));
    }
    let strategy = merge_strategy(block)?;
    let exposed = block.flag("expose")?.unwrap_or(false);
    Ok(Include {
        label: block.label().into(),
        scope: included,
        strategy,
        exposed,
    })
}

fn included_path(block: ScopedBlock<'_>) -> Result<PathBuf, Gap> {
    let path = block.required_text("path")?;
    Ok(block.scope.folder.join(&*path).clean())
}

fn merge_strategy(block: ScopedBlock<'_>) -> Result<MergeStrategy, Gap> {
    match block.optional_text("merge_strategy")?.as_deref() {
        None | Some("shallow") => Ok(MergeStrategy::Shallow),
        Some("no_merge") => Ok(MergeStrategy::NoMerge),
        Some("deep") => Ok(MergeStrategy::Deep),
        Some(other) => Err(Gap::error(format!("`{other}` is not a merge strategy"))),
    }
}
