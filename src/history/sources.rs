//! Works out what a module's source or an include's path names, from how it is written.

use super::wording::words;
use crate::base::paths::clean_join;
use crate::files::Files;
use path_clean::PathClean;
use std::path::{Path, PathBuf};

/// The names of folders that say nothing of the module in them.
const GENERIC_FOLDERS: [&str; 7] = [
    "module",
    "modules",
    "terraform",
    "tf",
    "src",
    "infra",
    "main",
];
/// The words with which a module's repository is named by convention, as in `terraform-aws-vpc`.
const GENERIC_WORDS: [&str; 8] = [
    "terraform",
    "tf",
    "module",
    "google",
    "gcp",
    "aws",
    "azurerm",
    "git",
];

/// Returns the file or folder that a path names, if it is there.
///
/// A path such as `${get_repo_root()}/modules/db` starts with a function. Nearly every such
/// function returns `folder` or one above it, so the rest of the path is looked for in each,
/// nearest first.
pub fn locate(files: &dyn Files, root: &Path, folder: &Path, path: &str) -> Option<PathBuf> {
    let path = without_version(path);
    let is_there = |place: &PathBuf| place.starts_with(root) && files.entry(place).is_some();
    let Some((functions, rest)) = path.rsplit_once('}') else {
        return Some(folder.join(path).clean()).filter(is_there);
    };
    if !functions.starts_with("${") {
        return None;
    }

    let mut start = folder;
    let mut rest = rest.trim_start_matches('/').to_string();
    if functions.starts_with("${get_repo_root(")
        || functions.starts_with("${get_path_to_repo_root(")
    {
        start = root;
    } else if let Some(argument) = functions.strip_prefix("${find_in_parent_folders(") {
        let name = argument.split('"').nth(1).unwrap_or("terragrunt.hcl");
        rest = if rest.is_empty() {
            name.into()
        } else {
            format!("{name}/{rest}")
        };
        start = folder.parent()?;
    } else if !functions.starts_with("${get_terragrunt_dir(") {
        start = folder.parent()?;
        if rest.is_empty() {
            return None;
        }
    }
    let above = start.ancestors().take_while(|it| it.starts_with(root));
    above.map(|folder| clean_join(folder, &rest)).find(is_there)
}

/// Returns a source without its `?ref=` or `?version=`.
pub fn without_version(source: &str) -> &str {
    source.split('?').next().unwrap_or(source)
}

/// Returns a source in a form that is the same for Terragrunt and for a `module` block, and at any
/// version.
pub fn canonical(source: &str) -> String {
    let source = without_version(source);
    let after_scheme = source.rsplit("://").next().unwrap_or(source);
    let after_user = after_scheme
        .trim_start_matches("git::")
        .trim_start_matches("git@");
    let segments = after_user
        .split(['/', ':'])
        .map(|segment| segment.trim_end_matches(".git"))
        .filter(|segment| {
            !matches!(*segment, "" | "." | "..") && !segment.starts_with("registry.")
        });
    segments.collect::<Vec<_>>().join("/")
}

/// Returns the words of a module's own name, which outlast a move to another folder, repository
/// or registry.
pub fn module_name(source: &str) -> Vec<String> {
    let canonical = canonical(source);
    let mut segments: Vec<&str> = canonical.split('/').collect();
    // A registry's address is NAMESPACE/NAME/PROVIDER, unless a subfolder follows.
    if source.starts_with("tfr:")
        && !without_version(source)
            .trim_start_matches("tfr://")
            .contains("//")
    {
        segments.pop();
    }
    let says_something =
        |segment: &&str| !GENERIC_FOLDERS.contains(segment) && !is_version(segment);
    let name = segments.into_iter().rfind(says_something);
    let mut words = words(name.unwrap_or_default());
    words.retain(|word| !GENERIC_WORDS.contains(&word.as_str()) && !is_version(word));
    words
}

fn is_version(name: &str) -> bool {
    let number = name.strip_prefix('v').unwrap_or_default();
    !number.is_empty() && number.chars().all(|it| it.is_ascii_digit() || it == '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_keeps_its_name_wherever_it_comes_from() {
        let sources = [
            "../../modules//audit_log",
            "${get_repo_root()}/modules/audit-log/v2",
            "tfr:///acme/audit-log/google?version=1.0.0",
            "tfr://registry.example.com/acme/logs/google//modules/audit-log",
            "git::https://example.com/acme/modules.git//gcp/audit-log?ref=v1",
            "git@example.com:acme/terraform-google-audit-log.git//src",
        ];
        for source in sources {
            assert_eq!(module_name(source), ["audit", "log"], "{source}");
        }
    }

    #[test]
    fn terragrunt_and_a_module_block_spell_one_source_alike() {
        let cases = [
            ("tfr:///acme/dns/google?version=1.0.0", "acme/dns/google"),
            (
                "git::https://example.com/acme/all.git//dns?ref=v1",
                "git@example.com:acme/all//dns?ref=v2",
            ),
        ];
        for (in_unit, in_block) in cases {
            assert_eq!(canonical(in_unit), canonical(in_block));
        }
    }
}
