//! The `keep` settings that cover a target.

use crate::base::Result;
use crate::config::{SETTINGS_FILE, Settings};
use crate::files::Files;
use crate::plan::target::Target;
use crate::scan::{Fate, Scan};
use crate::tfstate::Selector;
use miette::WrapErr;

/// Returns what the settings and the target's `removed` blocks keep of its resources.
///
/// A subfolder's `keep` still holds once its file has gone with the units that it covered. It
/// fails if such a file cannot be understood, since it may have kept anything.
pub fn kept_by_settings(scan: &Scan, target: &Target<'_>) -> Result<Vec<Selector>> {
    let tree = &scan.tree;
    let unit_folder = target.unit().map(|unit| tree.root.join(&unit.path));
    let current = tree.settings.keep_for(unit_folder.as_deref());
    let mut kept: Vec<Selector> = current.into_iter().cloned().collect();
    kept.extend(kept_by_blocks(target));

    let old_files = target
        .former
        .and_then(|former| scan.history.files_before_removal(former));
    let (Some(old_files), Some(unit_folder)) = (old_files, unit_folder) else {
        return Ok(kept);
    };
    for folder in unit_folder
        .ancestors()
        .take_while(|folder| *folder != tree.root)
    {
        // A file that is still there speaks for itself, also where it has dropped a `keep`.
        if !folder.starts_with(&tree.root) || tree.disk.is_file(&folder.join(SETTINGS_FILE)) {
            continue;
        }
        let deleted = Settings::above(&old_files, folder, folder).wrap_err_with(|| {
            format!("cannot read the settings that went with {}", target.name())
        })?;
        kept.extend(deleted.keep_for(Some(&unit_folder)).into_iter().cloned());
    }
    Ok(kept)
}

/// What a block with `only` has yet to move is spared too, in case the destroy comes first.
fn kept_by_blocks(target: &Target<'_>) -> Vec<Selector> {
    let Some(ruling) = target.selected.finding().map(|it| &it.evidence.ruling) else {
        return Vec::new();
    };
    let Some(Fate::Destroy { keep }) = ruling.fate() else {
        return Vec::new();
    };
    let promised = ruling.transfers.iter().flat_map(|part| &part.block.only);
    keep.iter().chain(promised).cloned().collect()
}
