//! Tells a rename from a deletion beside an addition.
//!
//! Git's own similarity fails here, because all units share their boilerplate. Only what is a unit's own is compared.

use crate::files::{Entry, Files};
use crate::terragrunt::{Environments, Site, Unit, is_engine_file, parse_file};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::Arc;

/// The share of their own lines that two units must have in common.
const THRESHOLD: f64 = 0.5;
/// Beyond this many pairs, only identical units are paired.
const MOST_COMPARISONS: usize = 4_000_000;

#[derive(Default)]
pub struct Pairing {
    pub renamed_to: Option<String>,
    pub lookalikes: Vec<String>,
}

/// The unit's own file first, then its own module's files, and what a stack passes to it.
#[derive(PartialEq, Eq, Hash)]
pub struct Configuration(Vec<Arc<[u8]>>);

pub fn configuration(files: &dyn Files, unit: &Unit, environments: &Environments) -> Configuration {
    let own = Site {
        folder: unit.source_folder.clone(),
        is_stack: false,
    }
    .file(files, environments);
    let module = files
        .list(&unit.source_folder)
        .into_iter()
        .filter(|(name, entry)| *entry == Entry::File && is_engine_file(name));
    let texts = own
        .into_iter()
        .chain(module.map(|(name, _)| unit.source_folder.join(name)))
        .filter_map(|file| files.read(&file).ok());
    let written = texts.filter(|bytes| !crate::terragrunt::is_generated(bytes));
    // A checkout may change line endings and nothing else.
    let plain = written.map(|bytes| {
        String::from_utf8_lossy(&bytes)
            .replace("\r\n", "\n")
            .into_bytes()
            .into()
    });
    Configuration(
        plain
            .chain(
                unit.stack_values
                    .iter()
                    .map(|values| values.as_bytes().into()),
            )
            .collect(),
    )
}

struct Profile<'a> {
    path: &'a str,
    exact: u64,
    /// The module or the stack source, without its version or its distance.
    kind: Option<String>,
    /// Hashes, sorted.
    lines: Vec<u64>,
}

impl<'a> Profile<'a> {
    fn of(files: &dyn Files, unit: &'a Unit, environments: &Environments) -> Self {
        let configuration = configuration(files, unit, environments);
        let document = configuration
            .0
            .first()
            .and_then(|own| parse_file("terragrunt.hcl".as_ref(), own).ok());
        let (mut boilerplate, mut kind) = (Vec::new(), None);
        if let Some(document) = &document {
            boilerplate.extend(
                document
                    .body
                    .blocks_of("include")
                    .flat_map(|block| document.source.slice(&block.span).lines()),
            );
            let source = document
                .body
                .blocks_of("terraform")
                .find_map(|block| block.body.attribute("source"));
            kind = source.and_then(|source| {
                Some(
                    document
                        .source
                        .slice(&source.span)
                        .split('?')
                        .next()?
                        .replace("../", "")
                        .replace('"', ""),
                )
            });
        }
        let texts: Vec<_> = configuration
            .0
            .iter()
            .map(|bytes| String::from_utf8_lossy(bytes))
            .collect();
        let mut lines = Vec::new();
        for line in texts.iter().flat_map(|text| text.lines()) {
            // The shared root says nothing. Another included file says what kind of unit this is.
            let is_boilerplate = boilerplate.contains(&line) && !line.contains('/');
            if !is_boilerplate
                && line.contains(char::is_alphanumeric)
                && !line.trim_end().ends_with(['{', '['])
            {
                lines.push(
                    FxBuildHasher.hash_one(
                        line.split_whitespace()
                            .collect::<String>()
                            .replace("../", ""),
                    ),
                );
            }
        }
        lines.sort_unstable();
        Self {
            path: &unit.path,
            exact: FxBuildHasher.hash_one(&configuration),
            kind,
            lines,
        }
    }

    /// The share of lines in common, in thousandths; then how much of the path's end and start they share.
    fn score(&self, other: &Self) -> Option<(u32, usize, usize)> {
        let share = if self.exact == other.exact {
            2.0
        } else {
            self.share(other)
        };
        let same = |(a, b): &(&str, &str)| a == b;
        let end = self
            .path
            .rsplit('/')
            .zip(other.path.rsplit('/'))
            .take_while(same)
            .count();
        let start = self
            .path
            .split('/')
            .zip(other.path.split('/'))
            .take_while(same)
            .count();
        (share >= THRESHOLD).then_some(((share * 1000.0) as u32, end, start))
    }

    fn share(&self, other: &Self) -> f64 {
        if self.kind.is_some() && other.kind.is_some() && self.kind != other.kind {
            return 0.0;
        }
        let mut theirs = other.lines.iter().peekable();
        let common = self.lines.iter().filter(|line| {
            while theirs.next_if(|other| other < line).is_some() {}
            theirs.next_if_eq(line).is_some()
        });
        2.0 * common.count() as f64 / (self.lines.len() + other.lines.len()).max(1) as f64
    }
}

/// For each removed unit's path, the added unit that is its best match while it is that one's.
pub fn pair(
    removed: &[&Unit],
    before: &dyn Files,
    added: &[&Unit],
    after: &dyn Files,
    environments: &Environments,
) -> FxHashMap<String, Pairing> {
    let mut pairings: FxHashMap<String, Pairing> = removed
        .iter()
        .map(|unit| (unit.path.clone(), Pairing::default()))
        .collect();
    if added.is_empty() {
        return pairings;
    }
    let removed: Vec<Profile<'_>> = removed
        .iter()
        .map(|unit| Profile::of(before, unit, environments))
        .collect();
    let added: Vec<Profile<'_>> = added
        .iter()
        .map(|unit| Profile::of(after, unit, environments))
        .collect();
    let mut groups = FxHashMap::<u64, (Vec<&Profile<'_>>, Vec<&Profile<'_>>)>::default();
    let group = |profile: &Profile<'_>| {
        if removed.len() * added.len() > MOST_COMPARISONS {
            profile.exact
        } else {
            0
        }
    };
    removed
        .iter()
        .for_each(|profile| groups.entry(group(profile)).or_default().0.push(profile));
    added
        .iter()
        .for_each(|profile| groups.entry(group(profile)).or_default().1.push(profile));

    for (removed, added) in groups.values() {
        for old in removed {
            let pairing = match best(old, added)[..] {
                [new] if matches!(best(new, removed)[..], [only] if only.path == old.path) => {
                    Pairing {
                        renamed_to: Some(new.path.into()),
                        lookalikes: Vec::new(),
                    }
                }
                ref tied => Pairing {
                    renamed_to: None,
                    lookalikes: tied.iter().take(3).map(|new| new.path.into()).collect(),
                },
            };
            pairings.insert(old.path.into(), pairing);
        }
    }
    pairings
}

/// The candidates with the highest score.
fn best<'a, 'p>(profile: &Profile<'_>, candidates: &[&'a Profile<'p>]) -> Vec<&'a Profile<'p>> {
    let scored: Vec<_> = candidates
        .iter()
        .filter_map(|candidate| Some((profile.score(candidate)?, *candidate)))
        .collect();
    let highest = scored.iter().map(|(score, _)| *score).max();
    scored
        .into_iter()
        .filter(|(score, _)| Some(*score) == highest)
        .map(|(_, candidate)| candidate)
        .collect()
}
