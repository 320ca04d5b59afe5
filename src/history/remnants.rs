//! Finds what is left in a former unit's folder that shows it may still be deployed.

use super::census::LazyLiveUnits;
use super::former::Former;
use crate::base::paths::relative_name;
use crate::files::{Entry, Files};
use crate::git::Repository;
use crate::terragrunt::{Tree, is_engine_file, is_generated, parse_file};
use rustc_hash::FxHashSet;
use std::cell::LazyCell;
use std::path::Path;

/// The parts of a file's name that say another file is made from it, as in `terragrunt.hcl.j2`.
const TEMPLATE_ENDINGS: [&str; 14] = [
    "tmpl", "tpl", "template", "tftpl", "gotmpl", "j2", "jinja", "jinja2", "erb", "ejs", "hbs",
    "mustache", "envsubst", "in",
];

/// Sets [`Former::remnant`] on each former unit that has one.
pub fn find_remnants(
    tree: &Tree,
    repository: &Repository,
    live: &LazyLiveUnits,
    formers: &mut [Former],
) {
    // Both are costly, and most folders of former units are simply gone.
    let index = LazyCell::new(|| repository.index().ok());
    let live_sources = LazyCell::new(|| -> FxHashSet<&Path> {
        let profiles = live.of(tree).profiles.iter();
        profiles.filter_map(|it| it.module.folder()).collect()
    });

    for former in formers {
        let path = &former.unit.path;
        if former.successor.is_some() || tree.unit(path).is_some() {
            continue;
        }
        let folder = tree.root.join(path);
        for (name, entry) in tree.disk.list(&folder) {
            let file = folder.join(&name);
            let relative = relative_name(&tree.root, &file);
            if entry == Entry::File
                && shows_deployment(&tree.disk, &file, &name)
                && index.as_ref().is_none_or(|index| index.tracks(&relative))
                && !live_sources.contains(folder.as_path())
            {
                former.remnant = Some(relative);
                break;
            }
        }
    }
}

fn shows_deployment(files: &dyn Files, path: &Path, name: &str) -> bool {
    let template_of = made_from_template(name);
    if template_of
        .as_deref()
        .is_some_and(|it| it.starts_with("terragrunt"))
    {
        return true;
    }
    if !is_engine_file(template_of.as_deref().unwrap_or(name)) {
        return false;
    }
    let bytes = files.read(path);
    bytes.is_ok_and(|bytes| !is_generated(&bytes) && names_a_backend(path, &bytes))
}

/// Returns the name of the file that is made from a template, or `None` if it is no template.
fn made_from_template(name: &str) -> Option<String> {
    let mut parts: Vec<&str> = name.split('.').collect();
    let position = parts
        .iter()
        .rposition(|part| TEMPLATE_ENDINGS.contains(part))?;
    parts.remove(position);
    (position > 0).then(|| parts.join("."))
}

/// Whether one of the engine's files has a `backend` or a `cloud` block.
fn names_a_backend(path: &Path, bytes: &[u8]) -> bool {
    let is_backend = |kind: &str| kind == "backend" || kind == "cloud";
    match parse_file(path, bytes) {
        Ok(document) => {
            let settings = document.body.blocks_of("terraform");
            settings
                .flat_map(|it| &it.body.blocks)
                .any(|it| is_backend(&it.kind))
        }
        // A template need not parse.
        Err(_) => {
            let text = String::from_utf8_lossy(bytes);
            text.lines()
                .filter_map(|line| line.split_whitespace().next())
                .any(is_backend)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_is_known_by_any_part_of_its_name_but_the_first() {
        let cases = [
            ("terragrunt.hcl.j2", Some("terragrunt.hcl")),
            ("terragrunt.tmpl.hcl", Some("terragrunt.hcl")),
            ("backend.tf.tpl", Some("backend.tf")),
            ("terragrunt.hcl.bak", None),
            ("template.tf", None),
        ];
        for (name, expected) in cases {
            assert_eq!(made_from_template(name).as_deref(), expected, "{name}");
        }
    }
}
