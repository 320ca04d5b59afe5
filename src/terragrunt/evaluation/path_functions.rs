//! The folders and files that Terragrunt's path functions find.

use super::includes::includes_of;
use super::run::Run;
use super::scope::Scope;
use crate::base::paths::{clean_join, folder_of, slashed};
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, Cause, Gap, Outcome, Value};
use crate::terragrunt::site::{JSON_UNIT_FILE, UNIT_FILE};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Returns an argument that names something to look up, such as a file or a variable.
///
/// If the name is partly unknown, nothing of it is kept in the gap. Not even its slashes say
/// anything about what is found under that name.
pub fn lookup_name(argument: &Value) -> Result<Rc<str>, Gap> {
    argument.to_text().map_err(|gap| {
        let hole = if gap.shape().contains(ANY_TEXT) {
            ANY_TEXT
        } else {
            ANY_SEGMENT
        };
        gap.opaque().shaped(hole)
    })
}

/// Returns the absolute path of the nearest file or folder of a name above the scope's folder.
///
/// As in Terragrunt, the search goes on past the repository's root, a fallback is returned just as
/// it is given, and with no name it is a unit's file that is sought.
pub fn find_in_parent_folders(
    run: &Run<'_>,
    scope: &Scope,
    name: Option<&Value>,
    fallback: Option<&Value>,
) -> Outcome {
    let name = name.map(lookup_name).transpose()?;
    let names: &[&str] = match name.as_deref() {
        None | Some("") => &[JSON_UNIT_FILE, UNIT_FILE],
        Some(name) => &[name.trim_start_matches('/')],
    };
    for folder in scope.folder.ancestors().skip(1) {
        for name in names {
            let candidate = clean_join(folder, name);
            if run.entry(&candidate).is_some() {
                return Ok(slashed(&candidate).into());
            }
        }
    }
    if let Some(fallback) = fallback {
        return fallback.to_text().map(Value::String);
    }
    let usual_name = names[names.len() - 1];
    let gap = Gap::error(format!("no parent folder holds {usual_name}"));
    Err(gap.because(Cause::MissingFile(usual_name.into())))
}

/// Returns the folder of the included file from which `path_relative_to_include`,
/// `path_relative_from_include` and `get_parent_terragrunt_dir` measure.
///
/// Terragrunt heeds their argument, which is an include's label, only in a file that has several
/// includes. There it fails without one.
pub fn include_folder(run: &Run<'_>, scope: &Scope, args: &[Value]) -> Result<PathBuf, Gap> {
    if scope.is_included() {
        return Ok(folder_of(&scope.file).into());
    }
    let includes = includes_of(run, scope)?;
    let include = match (&*includes, args) {
        ([], _) => return Ok(scope.folder.clone()),
        ([only], _) => only,
        (several, [label]) => {
            let label = lookup_name(label)?;
            let named = several.iter().find(|include| *include.label == *label);
            named.ok_or_else(|| Gap::error(format!("no include is named `{label}`")))?
        }
        _ => {
            return Err(Gap::error(
                "with several includes, this function needs the name of one",
            ));
        }
    };
    Ok(folder_of(&include.scope.file).into())
}

/// Returns the nearest folder at or above the scope's that holds `.git`.
///
/// With none, the answer is unknown and not an error. Where the tree is deployed it is in a
/// repository, so no `try` may take its fallback here.
pub fn repository_root<'s>(run: &Run<'_>, scope: &'s Scope) -> Result<&'s Path, Gap> {
    let files = run.surroundings.files;
    let mut folders = scope.folder.ancestors();
    folders
        .find(|folder| files.entry(&folder.join(".git")).is_some())
        .ok_or_else(|| Gap::unknown("this folder is not in a git repository"))
}
