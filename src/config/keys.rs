//! Reads the values of the top-level keys. The caller adds the place to each failure.

use super::glob::Glob;
use crate::backend::{Address, Bucket, REMOTE_PREFIXES};
use crate::hcl::{Gap, Value};
use crate::tfstate::Selector;
use path_clean::PathClean;
use std::path::{Path, PathBuf};

/// Says that a key or a kind of block is not known, and lists those that are.
pub fn unknown(key: &str) -> Gap {
    Gap::error(format!(
        "`{key}` is not a known key. \
         The keys are ignore_states, ignore_units, other_trees, buckets, shared_buckets, keep, \
         backups, branches and require_merged. \
         `environment \"NAME\"` blocks take env, features and aws_account_id. \
         The other blocks are moved, removed, acknowledged and expire."
    ))
}

/// Reads each string of a list, and fails at the first that `read` refuses.
pub fn list_of<T>(list: &Value, read: impl Fn(&str) -> Result<T, Gap>) -> Result<Vec<T>, Gap> {
    list.texts()?.iter().map(|text| read(text)).collect()
}

/// Reads one entry of `ignore_states`. A bucket alone stands for all that is in it.
///
/// It fails if the glob starts with neither a scheme nor `**`, because no address could match it.
pub fn state_glob(glob: &str) -> Result<Glob, Gap> {
    let Some((scheme, path)) = glob.split_once("://") else {
        if glob.starts_with("**") {
            return Glob::new(glob);
        }
        return Err(Gap::error(format!(
            "`{glob}` has no scheme, such as {REMOTE_PREFIXES}"
        )));
    };
    let most_slashes = if scheme == "az" { 1 } else { 0 };
    let names_only_a_bucket =
        path.matches('/').count() <= most_slashes && !path.ends_with("**") && !path.ends_with('/');
    if names_only_a_bucket {
        Glob::new(&format!("{glob}/**"))
    } else {
        Glob::new(glob)
    }
}

/// Reads one entry of `other_trees`, which is relative to `folder`. It fails if nothing is there.
pub fn other_tree(folder: &Path, path: &str) -> Result<PathBuf, Gap> {
    dunce::canonicalize(folder.join(path).clean())
        .map_err(|error| Gap::error(format!("cannot open the other tree `{path}`: {error}")))
}

/// Reads one entry of `buckets` or `shared_buckets`. It fails if the URL goes on past the bucket's
/// name.
pub fn bucket(url: &str) -> Result<Bucket, Gap> {
    let address = address(url)?;
    if !address.object.is_empty() {
        return Err(Gap::error(format!("`{url}` names more than a bucket")));
    }
    Ok(address.bucket)
}

/// Reads one entry of `keep`. It fails unless that is a resource address, with or without `*`.
pub fn kept_resources(pattern: &str) -> Result<Selector, Gap> {
    Selector::policy(pattern).map_err(|error| Gap::error(error.to_string()))
}

/// Reads the URL of a bucket or of a folder in one.
pub fn address(url: &str) -> Result<Address, Gap> {
    Address::parse(url.trim_end_matches('/')).ok_or_else(|| {
        if url.starts_with("az://") {
            return Gap::error(format!(
                "`{url}` does not start with az://ACCOUNT/CONTAINER"
            ));
        }
        Gap::error(format!("`{url}` does not start with {REMOTE_PREFIXES}"))
    })
}
