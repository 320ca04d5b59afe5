//! The project's own files, and folders on the disk.

use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The path of the program under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_tgorphan");

/// Turns a path from the project's root into an absolute one.
pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Reads a text file by its path from the project's root.
pub fn read_project_file(path: &str) -> String {
    fs::read_to_string(project_file(path)).unwrap()
}

/// Lists the regular files at any depth, by their paths from the folder. Links are left out.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.relative_path().to_owned())
        .collect()
}

/// Copies the regular files of one folder into another, and makes the folders that they need.
pub fn copy_folder(from: &Path, to: &Path) {
    for file in files_under(from) {
        let copy = to.join(&file);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(from.join(&file), copy).unwrap();
    }
}
