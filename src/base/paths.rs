//! Paths as the reports and the addresses spell them.

use path_clean::PathClean;
use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// Returns the way from one folder to a path, with forward slashes, or `.` if they are the same.
///
/// Where there is no way, as from an absolute folder to a relative path, it returns the path.
pub fn relative_name(from: &Path, to: &Path) -> String {
    let relative = match to.strip_prefix(from) {
        // This is the usual case, and needs no new path.
        Ok(below) => Cow::from(below),
        Err(_) => pathdiff::diff_paths(to, from).map_or(to.into(), Cow::from),
    };
    if relative.as_os_str().is_empty() {
        ".".into()
    } else {
        slashed(&relative)
    }
}

/// Returns a path with forward slashes on every platform.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// Returns the folder around a file. The root, which has none, stands for itself.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Joins a name or a relative path to a clean path. Cleaning is slow, so a plain name is spared it.
pub fn clean_join(folder: &Path, name: &str) -> PathBuf {
    let path = folder.join(name);
    let is_plain_name = !name.contains(std::path::is_separator) && !matches!(name, "" | "." | "..");
    if is_plain_name { path } else { path.clean() }
}
