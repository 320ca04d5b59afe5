//! What an unresolved unit might own.

use super::site::GENERATED_FOLDER;
use super::stack::Member;
use crate::backend::{Bucket, Pattern};
use crate::hcl::{ANY_SEGMENT, normalized};
use std::path::Path;
use std::rc::Rc;

/// As it would be spelled in an address.
pub fn folder_name(folder: &Path) -> Rc<str> {
    normalized(&folder.file_name().unwrap_or_default().to_string_lossy())
}

/// Any address with the folder's name as a segment, also with the ending that many trees give their prefixes.
pub fn by_name(bucket: Option<&Bucket>, folder: &Path) -> Vec<Pattern> {
    Pattern::naming(&folder_name(folder), bucket)
}

/// Also says whether the patterns rest on the folder's name alone.
pub fn of_member(pattern: Option<&Pattern>, member: &Member<'_>) -> (Vec<Pattern>, bool) {
    if let Some(pattern) = pattern.filter(|pattern| !pattern.is_blind()) {
        return (vec![pattern.clone()], false);
    }
    let bucket = pattern.map(|pattern| &pattern.address().bucket);
    let mut patterns = by_name(bucket, member.folder);
    // Beside the root file, a stack's own name is no part of its units' addresses.
    if member.is_whole_stack && member.around.files.is_file(&member.folder.join("root.hcl")) {
        patterns.extend(Pattern::below(
            &format!("{ANY_SEGMENT}/{GENERATED_FOLDER}"),
            bucket,
        ));
    }
    (patterns, true)
}
