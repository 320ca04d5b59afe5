//! What an unresolved unit might own. A state that fits is `uncertain`, and so never an orphan.

use super::site::GENERATED_FOLDER;
use super::stack::{Member, MemberKind};
use super::unit::Unit;
use crate::backend::{Bucket, Pattern};
use crate::hcl::{ANY_SEGMENT, normalized};
use std::path::Path;
use std::rc::Rc;

/// The usual name of the file that every unit of a tree includes.
const ROOT_FILE: &str = "root.hcl";

/// The patterns of what an unresolved unit might own, and what they rest on.
pub enum MightOwn {
    /// Part of the unit's key is known.
    PartlyKnown(Pattern),
    /// Nothing of its key is known, so these are guesses from the name of its folder.
    ByName(Vec<Pattern>),
}

impl MightOwn {
    /// Returns what the unit in a folder might own, given what is known of its address.
    pub fn of_folder(known: Option<&Pattern>, folder: &Path) -> Self {
        match known {
            Some(pattern) if !pattern.is_blind() => Self::PartlyKnown(pattern.clone()),
            _ => Self::ByName(patterns_by_name(bucket_of(known), folder)),
        }
    }

    /// Returns what a site's member might own, given what is known of its address.
    pub fn of_member(known: Option<&Pattern>, member: &Member<'_>) -> Self {
        let mut might_own = Self::of_folder(known, member.folder);
        // Keys usually start at the root file. If that lies beside a stack, the stack's own name is
        // no part of its units' keys, so any key in a generated folder may be theirs.
        if let Self::ByName(patterns) = &mut might_own
            && is_stack_beside_root_file(member)
        {
            let generated = format!("{ANY_SEGMENT}/{GENERATED_FOLDER}");
            patterns.extend(Pattern::below(&generated, bucket_of(known)));
        }
        might_own
    }

    /// Returns the patterns, whatever they rest on.
    pub fn into_patterns(self) -> Vec<Pattern> {
        match self {
            Self::PartlyKnown(pattern) => vec![pattern],
            Self::ByName(patterns) => patterns,
        }
    }

    /// Makes these all that a unit might own.
    pub fn assign_to(self, unit: &mut Unit) {
        unit.blind = matches!(self, Self::ByName(_));
        unit.might_own = self.into_patterns();
    }
}

/// Returns patterns for every key that has a folder's name as a segment. They lie in `bucket`, or
/// with none, in any bucket.
pub fn patterns_by_name(bucket: Option<&Bucket>, folder: &Path) -> Vec<Pattern> {
    Pattern::naming(&name_in_keys(folder), bucket)
}

/// Returns a folder's name as a key would spell it. HCL composes accents, which a disk may not.
pub fn name_in_keys(folder: &Path) -> Rc<str> {
    normalized(&folder.file_name().unwrap_or_default().to_string_lossy())
}

fn bucket_of(pattern: Option<&Pattern>) -> Option<&Bucket> {
    pattern.map(|pattern| &pattern.address().bucket)
}

fn is_stack_beside_root_file(member: &Member<'_>) -> bool {
    let files = member.surroundings.files;
    member.kind == MemberKind::Stack && files.is_file(&member.folder.join(ROOT_FILE))
}
