//! The functions that look at files, which they do through the host.

use super::records;
use super::scope::{FileKind, Scope};
use crate::hcl::decoder::Decoder;
use crate::hcl::functions::{digests, paths};
use crate::hcl::holes::{ANY_SEGMENT, ANY_TEXT};
use crate::hcl::parse::parse_template;
use crate::hcl::source::{BYTE_ORDER_MARK, Source};
use crate::hcl::syntax::Expr;
use crate::hcl::value::{Fields, Gap, Outcome, Value};
use crate::hcl::{convert, limits};
use base64::prelude::{BASE64_STANDARD, Engine};
use globset::{GlobBuilder, GlobMatcher};
use path_clean::PathClean;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Calls a file function, or returns `None` if none has this name and this many arguments.
pub fn call(scope: &Scope<'_>, name: &str, args: &[Value]) -> Option<Outcome> {
    let outcome = match (name, args) {
        ("abspath", [path]) => abspath(path),
        ("file", [path]) => file(scope, path),
        ("filebase64", [path]) => encode_file(scope, path, |bytes| BASE64_STANDARD.encode(bytes)),
        ("fileexists", [path]) => fileexists(scope, path),
        ("fileset", [folder, pattern]) => fileset(scope, folder, pattern),
        ("pathexpand", [path]) => expand_home(scope, path).map(Value::from),
        ("templatefile", [path, variables]) => templatefile(scope, path, variables),
        // Each digest has a twin for files, as `md5` has `filemd5`.
        (_, [path]) => {
            let digest_name = name.strip_prefix("file")?;
            encode_file(scope, path, digests::by_name(digest_name)?)
        }
        _ => return None,
    };
    Some(outcome)
}

/// Asks the host for a file's decoded content.
pub fn decoded(scope: &Scope<'_>, decoder: Decoder, path: &Value) -> Option<Value> {
    scope.host.decoded_file(decoder, &locate(scope, path).ok()?)
}

fn abspath(path: &Value) -> Outcome {
    let path = path.to_text().map_err(Gap::opaque)?;
    if !Path::new(&*path).has_root() {
        return Err(Gap::unknown(
            "abspath() of a relative path depends on where the program is started",
        ));
    }
    Ok(paths::clean(&path).into())
}

fn file(scope: &Scope<'_>, path: &Value) -> Outcome {
    let bytes = read(scope, &locate(scope, path)?)?;
    Ok(as_text(&bytes)?.into())
}

fn encode_file(scope: &Scope<'_>, path: &Value, encode: fn(&[u8]) -> String) -> Outcome {
    let bytes = read(scope, &locate(scope, path)?)?;
    Ok(encode(&bytes).into())
}

fn fileexists(scope: &Scope<'_>, path: &Value) -> Outcome {
    let path = locate(scope, path)?;
    scope.host.is_file(&path).map(Value::Bool)
}

fn fileset(scope: &Scope<'_>, folder: &Value, pattern: &Value) -> Outcome {
    let pattern = pattern.to_text().map_err(Gap::opaque)?;
    let pattern = paths::clean(&pattern);
    // Only the part of the tree that the pattern can reach is listed.
    let (fixed_folders, glob) = pattern.split_at(fixed_folders_length(&pattern));
    let fixed_folders = fixed_folders.trim_start_matches('/');
    let matcher = compile_glob(glob)?;

    let start = locate(scope, folder)?.join(fixed_folders).clean();
    let files = scope.host.files_below(&start)?;
    scope.host.budget().spend(files.len())?;

    let mut names = Vec::new();
    for file in files {
        if matcher.is_match(&file) {
            let with_slashes = file.to_string_lossy().replace('\\', "/");
            names.push(Value::from(format!("{fixed_folders}{with_slashes}")));
        }
    }
    convert::set(names)
}

/// Measures the leading folders that hold no wildcard, such as `a/b/` in `a/b/c*/d`.
fn fixed_folders_length(pattern: &str) -> usize {
    let first_wildcard = pattern.find(['*', '?', '[', '{', '\\']);
    let fixed = &pattern[..first_wildcard.unwrap_or(pattern.len())];
    fixed.rfind('/').map_or(0, |slash| slash + 1)
}

/// A pattern that we cannot compile is unknown, since Terragrunt's glob library may take it.
fn compile_glob(pattern: &str) -> Result<GlobMatcher, Gap> {
    // The library panics on a pattern that is too large to compile.
    limits::check_name("the pattern", pattern)?;
    let glob = GlobBuilder::new(pattern)
        .literal_separator(true)
        .empty_alternates(true)
        .build()
        .map_err(|error| Gap::unknown(error.to_string()))?;
    Ok(glob.compile_matcher())
}

fn templatefile(scope: &Scope<'_>, path: &Value, variables: &Value) -> Outcome {
    if scope.file_kind == FileKind::Template {
        return Err(Gap::error("a template cannot call templatefile()"));
    }
    let source = read_template(scope, locate(scope, path)?)?;
    let template = parse_template(&source)?;
    let variables = records::open(scope.host, variables.clone()).map_err(Gap::opaque)?;
    let variables = variables.fields()?;
    check_variables(&template, variables)?;
    scope.for_template(&source, variables).evaluate(&template)
}

fn read_template(scope: &Scope<'_>, path: PathBuf) -> Result<Arc<Source>, Gap> {
    let bytes = read(scope, &path)?;
    let mut text = as_text(&bytes)?.to_owned();
    // A template's byte order mark is part of its output. A source drops one, so it gets a spare.
    if text.starts_with(BYTE_ORDER_MARK) {
        text.insert(0, BYTE_ORDER_MARK);
    }
    Ok(Source::new(path, text))
}

/// Terraform requires every variable that a template names, even in a branch that is not taken.
fn check_variables(template: &Expr, variables: &Fields) -> Result<(), Gap> {
    let mut references = Vec::new();
    template.references(&mut references);
    for reference in &references {
        let name = reference[0].as_str();
        if !variables.contains_key(name) {
            return Err(Gap::error(format!(
                "the template needs the variable `{name}`"
            )));
        }
    }
    Ok(())
}

/// Turns an argument into the path that the host is asked for.
fn locate(scope: &Scope<'_>, path: &Value) -> Result<PathBuf, Gap> {
    if let Value::Gap(gap) = path {
        // The slashes in a file's name say nothing of its content.
        let hole = if gap.shape().contains(ANY_TEXT) {
            ANY_TEXT
        } else {
            ANY_SEGMENT
        };
        return Err(gap.clone().opaque().shaped(hole));
    }
    let base_folder = scope.host.base_folder();
    let expanded = expand_home(scope, path)?;
    Ok(base_folder.join(expanded).clean())
}

/// Replaces a leading `~`. The home folder of another user, as in `~name`, is unknown.
fn expand_home(scope: &Scope<'_>, path: &Value) -> Result<String, Gap> {
    let path = path.to_text().map_err(Gap::opaque)?;
    let home = scope.host.home();
    let Some(rest) = path.strip_prefix('~') else {
        return Ok(path.to_string());
    };
    let is_own_home = rest.is_empty() || rest.starts_with('/');
    match home {
        Some(home) if is_own_home => Ok(paths::clean(&format!("{}/{rest}", home.display()))),
        _ => Err(Gap::unknown("the home folder is not known")),
    }
}

fn read(scope: &Scope<'_>, path: &Path) -> Result<Arc<[u8]>, Gap> {
    let bytes = scope.host.read_file(path)?;
    scope.spend_bytes(bytes.len())?;
    Ok(bytes)
}

fn as_text(bytes: &[u8]) -> Result<&str, Gap> {
    str::from_utf8(bytes).map_err(|_| Gap::error("the file is not UTF-8 text"))
}
