//! Looks for a `backend` block among the files of a unit's working folder.

use super::declared::DeclaredBackend;
use crate::hcl::Gap;
use crate::terragrunt::evaluation::{Configuration, Generated, Run};
use crate::terragrunt::module::{ModuleSource, WorkingFile, is_override, working_files};
use crate::terragrunt::parsing::parse_file;
use std::path::Path;

/// Returns the backend that wins among the working files whose names are `wanted`, if any has one.
///
/// It fails if the backend may be in a file that cannot be read.
pub fn backend_in_files(
    unit: Configuration<'_>,
    source: &ModuleSource,
    wanted: impl Fn(&str) -> bool,
) -> Result<Option<DeclaredBackend>, Gap> {
    let mut files = Vec::from_iter(working_files(unit, source, wanted)?);
    files.sort_by_key(|(name, file)| Precedence::of(name, file));

    let mut unreadable = None;
    for (name, file) in files.iter().rev() {
        let found = match file {
            WorkingFile::Written(path) => in_written_file(unit.run, path),
            WorkingFile::Generated(generated) => {
                in_generated_file(unit.run, &unit.folder().join(name), generated)
            }
        };
        match found {
            Ok(Some(backend)) => return Ok(Some(backend)),
            Ok(None) => {}
            // An override could replace whatever the other files say.
            Err(gap) if is_override(name) => return Err(gap),
            // A module has only one backend, so this file matters only if no other has it.
            Err(gap) => unreadable = Some(gap),
        }
    }
    match unreadable {
        Some(gap) => Err(gap),
        None => Ok(None),
    }
}

/// Orders the files so that the greatest wins. The fields are compared from the top down.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    is_override: bool,
    /// OpenTofu prefers `x.tofu` to the `x.tf` that it shares with Terraform.
    is_for_opentofu: bool,
    is_generated: bool,
}

impl Precedence {
    fn of(name: &str, file: &WorkingFile) -> Self {
        Self {
            is_override: is_override(name),
            is_for_opentofu: name.contains(".tofu"),
            is_generated: matches!(file, WorkingFile::Generated(_)),
        }
    }
}

fn in_written_file(run: &Run<'_>, path: &Path) -> Result<Option<DeclaredBackend>, Gap> {
    let bytes = run.bytes(path)?;
    if !mentions_backend(&String::from_utf8_lossy(&bytes)) {
        return Ok(None);
    }
    let document = run.untraced_document(path)?;
    DeclaredBackend::in_document(&document, None)
}

fn in_generated_file(
    run: &Run<'_>,
    path: &Path,
    generated: &Generated,
) -> Result<Option<DeclaredBackend>, Gap> {
    match generated.text(run, "contents") {
        Ok(text) if mentions_backend(&text) => {
            let document = parse_file(path, text.as_bytes())?;
            DeclaredBackend::in_document(&document, None)
        }
        Ok(_) => Ok(None),
        Err(gap) => in_partly_known_contents(path, gap),
    }
}

/// Contents with holes still parse if each hole lies within a string. Then the backend's kind and
/// its other arguments are known.
fn in_partly_known_contents(path: &Path, contents: Gap) -> Result<Option<DeclaredBackend>, Gap> {
    let text = contents.shape();
    let is_one_hole = text.trim().chars().count() == 1;
    if !is_one_hole && !mentions_backend(text) {
        return Ok(None);
    }
    match parse_file(path, text.as_bytes()) {
        Ok(document) => DeclaredBackend::in_document(&document, Some(&contents)),
        Err(_) => Err(contents.opaque()),
    }
}

/// A file that fails this test is not parsed. That saves time, and its faults then do no harm.
fn mentions_backend(text: &str) -> bool {
    text.contains("backend") || text.contains("cloud {")
}
