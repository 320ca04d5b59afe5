//! Measures how much two units resemble each other.
//!
//! Git's own measure fails here, because all the units of a tree share their boilerplate and many
//! have little else. So only the lines that say something about one unit are compared.

use super::definition::Definition;
use crate::files::Files;
use crate::hcl::syntax::Document;
use crate::terragrunt::{Environments, UNIT_FILE, Unit, parse_file};
use rustc_hash::FxBuildHasher;
use std::cmp::Ordering;
use std::hash::BuildHasher;

/// The share of their own lines that two units must have in common to be a rename.
const MIN_SHARED_LINES: f64 = 0.5;

/// What is compared of one unit.
pub struct Fingerprint<'a> {
    /// The unit's path.
    pub path: &'a str,
    /// The hash of its whole [`Definition`].
    pub definition_hash: u64,
    /// The source of its module, in a form that survives a move and an upgrade.
    module: Option<String>,
    /// The hashes of its own lines, sorted.
    lines: Vec<u64>,
}

/// How alike two units are. Greater is more alike, and each field only breaks ties in those above.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Similarity {
    text: TextMatch,
    /// How many folder names their paths share at the end: one for `dev/db` and `test/db`.
    common_path_end: usize,
    /// How many they share at the start: one for `dev/db` and `dev/sql`.
    common_path_start: usize,
}

/// How alike two definitions are, from the weaker match to the stronger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TextMatch {
    SharedLines { per_thousand: u32 },
    Identical,
}

impl<'a> Fingerprint<'a> {
    /// Takes the fingerprint of a unit in one version of the files.
    pub fn of(files: &dyn Files, unit: &'a Unit, environments: &Environments) -> Self {
        let definition = Definition::read(files, unit, environments);
        let document = definition
            .texts
            .first()
            .and_then(|text| parse_file(UNIT_FILE.as_ref(), text.as_bytes()).ok());
        let document = document.as_deref();
        let boilerplate = document.map(boilerplate_lines).unwrap_or_default();

        let mut lines: Vec<u64> = definition
            .texts
            .iter()
            .flat_map(|text| text.lines())
            .filter(|line| !boilerplate.contains(line) && !is_only_structure(line))
            .map(hash_line)
            .collect();
        lines.sort_unstable();

        Self {
            path: &unit.path,
            definition_hash: FxBuildHasher.hash_one(&definition),
            module: document.and_then(module_source),
            lines,
        }
    }

    /// Returns how alike two units are, or `None` if one cannot be the other renamed.
    pub fn similarity(&self, other: &Self) -> Option<Similarity> {
        Some(Similarity {
            text: self.text_match(other)?,
            common_path_end: common_length(self.path.rsplit('/'), other.path.rsplit('/')),
            common_path_start: common_length(self.path.split('/'), other.path.split('/')),
        })
    }

    fn text_match(&self, other: &Self) -> Option<TextMatch> {
        if self.definition_hash == other.definition_hash {
            return Some(TextMatch::Identical);
        }
        if let (Some(ours), Some(theirs)) = (&self.module, &other.module)
            && ours != theirs
        {
            return None;
        }

        // A line that both have counts once on each side, so that the share is at most one.
        let shared_lines = 2 * count_common(&self.lines, &other.lines);
        let all_lines = self.lines.len() + other.lines.len();
        let share = shared_lines as f64 / all_lines.max(1) as f64;
        (share >= MIN_SHARED_LINES).then_some(TextMatch::SharedLines {
            per_thousand: (share * 1000.0) as u32,
        })
    }
}

/// Returns the lines of a unit's `include` blocks that any other unit might have too.
///
/// A line with a slash is not among them. It names a file other than the shared root, such as
/// `_envcommon/db.hcl`, and so says what kind of unit this is.
fn boilerplate_lines(document: &Document) -> Vec<&str> {
    document
        .body
        .blocks_of("include")
        .flat_map(|block| document.source.slice(&block.span).lines())
        .filter(|line| !line.contains('/'))
        .collect()
}

/// Whether a line is blank, or only opens or closes something.
fn is_only_structure(line: &str) -> bool {
    !line.contains(char::is_alphanumeric) || line.trim_end().ends_with(['{', '['])
}

/// Hashes a line without its spacing, and without the `../` that a move to another depth changes.
fn hash_line(line: &str) -> u64 {
    let unspaced: String = line.split_whitespace().collect();
    FxBuildHasher.hash_one(unspaced.replace("../", ""))
}

/// Returns `terraform.source` as it is written, without its `?ref=`, its `../` or its quotes.
fn module_source(document: &Document) -> Option<String> {
    let source = document
        .body
        .blocks_of("terraform")
        .find_map(|block| block.body.attribute("source"))?;
    let written = document.source.slice(&source.span);
    let unversioned = written.split('?').next()?;
    Some(unversioned.replace("../", "").replace('"', ""))
}

/// Counts the names that two sequences share before they first differ.
fn common_length<'a>(
    ours: impl Iterator<Item = &'a str>,
    theirs: impl Iterator<Item = &'a str>,
) -> usize {
    ours.zip(theirs).take_while(|(a, b)| a == b).count()
}

/// Counts the values that two sorted lists share. One that each has twice counts twice.
fn count_common(mut ours: &[u64], mut theirs: &[u64]) -> usize {
    let mut common = 0;
    while let ([our_first, our_rest @ ..], [their_first, their_rest @ ..]) = (ours, theirs) {
        match our_first.cmp(their_first) {
            Ordering::Less => ours = our_rest,
            Ordering::Greater => theirs = their_rest,
            Ordering::Equal => {
                common += 1;
                ours = our_rest;
                theirs = their_rest;
            }
        }
    }
    common
}
