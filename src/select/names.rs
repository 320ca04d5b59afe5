//! The names by which units and findings can be selected.

use super::paths::{GivenPath, can_be_named, ends_with_segments, last_segment, prefer};
use crate::backend::{Address, StateGroup};
use crate::base::Result;
use crate::base::text::{glob, printable};
use crate::scan::{Finding, Scan};
use crate::terragrunt::Unit;
use globset::GlobMatcher;
use miette::{IntoDiagnostic, WrapErr};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// What a name selects, where it could mean both an orphan and a live unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefer {
    /// Such a name is ambiguous, and a glob takes only orphans.
    Neither,
    /// The orphan wins. This is for `move`, which can take nothing else.
    Orphans,
    /// As `Neither`, but a glob takes live units too. This is for `forget --only`.
    GlobsTakeAll,
}

/// What one name stands for.
pub enum Named<'a> {
    Live(&'a Unit),
    /// The findings of one group, of which there is at least one.
    Findings(Vec<&'a Finding>),
}

/// A live unit or a group of findings, with its name.
pub struct Entry<'a> {
    /// A unit's path. Findings that have no former unit go by their key.
    name: String,
    pub named: Named<'a>,
}

impl<'a> Entry<'a> {
    fn is_live(&self) -> bool {
        matches!(self.named, Named::Live(_))
    }

    fn has_expired(&self) -> bool {
        let findings = self.findings();
        !findings.is_empty() && findings.iter().all(|it| it.status().expiry().is_some())
    }

    fn is_orphan(&self) -> bool {
        self.findings().iter().any(|finding| finding.is_orphan())
    }

    /// Returns its findings, of which a live unit has none.
    pub fn findings(&self) -> &[&'a Finding] {
        match &self.named {
            Named::Live(_) => &[],
            Named::Findings(findings) => findings,
        }
    }

    /// Returns one line that tells it from its namesakes.
    pub fn describe(&self) -> String {
        let (kind, state) = match &self.named {
            Named::Live(unit) => ("live", unit.state()),
            Named::Findings(findings) => (
                findings[0].status().kind().name(),
                Some(findings[0].state()),
            ),
        };
        let address = state.map(ToString::to_string).unwrap_or_default();
        format!("{} ({kind})  {address}", printable(&self.name))
    }
}

/// The states that a change leaves out, whatever selects them. To the guards they are as alive as
/// any other state.
#[derive(Clone, Default)]
pub struct LeftOut {
    /// The orphans that were orphans at `--base` already.
    pub older: BTreeSet<Address>,
    /// The targets that `--skip-refused` has passed by.
    pub refused: BTreeSet<Address>,
}

impl LeftOut {
    /// Whether a state is left out.
    pub fn contains(&self, address: &Address) -> bool {
        self.older.contains(address) || self.refused.contains(address)
    }
}

/// An index of the units and findings at or below the working directory.
pub struct Names<'a> {
    pub scan: &'a Scan,
    pub left_out: LeftOut,
    entries: Vec<Entry<'a>>,
    /// Both hold positions in `entries`.
    by_last_segment: FxHashMap<String, Vec<usize>>,
    by_group: FxHashMap<&'a StateGroup, usize>,
}

impl<'a> Names<'a> {
    /// Builds the index, which takes time in step with the number of units.
    pub fn new(scan: &'a Scan) -> Self {
        let shown = scan.tree.shown_units();
        let units: Vec<&Unit> = shown.filter(|unit| can_be_named(unit)).collect();
        let mut entries: Vec<Entry<'_>> = units
            .iter()
            .map(|unit| Entry {
                name: unit.path.clone(),
                named: Named::Live(unit),
            })
            .collect();

        let mut groups = BTreeMap::<&StateGroup, Vec<&Finding>>::new();
        for finding in &scan.findings {
            groups
                .entry(&finding.state().group)
                .or_default()
                .push(finding);
        }
        let endings: FxHashSet<&str> = units.iter().filter_map(|unit| key_ending(unit)).collect();
        let mut by_group = FxHashMap::default();
        for (group, findings) in groups {
            let name = match findings[0].status().unit() {
                Some(former_unit) if findings[0].is_orphan() => former_unit,
                _ => name_from_key(&group.key, &endings),
            };
            by_group.insert(group, entries.len());
            entries.push(Entry {
                name: name.into(),
                named: Named::Findings(findings),
            });
        }

        let mut by_last_segment = FxHashMap::<String, Vec<usize>>::default();
        for (position, entry) in entries.iter().enumerate() {
            let segment = last_segment(&entry.name).into();
            by_last_segment.entry(segment).or_default().push(position);
        }
        Self {
            scan,
            left_out: LeftOut::default(),
            entries,
            by_last_segment,
            by_group,
        }
    }

    /// Returns the orphans that are not left out.
    pub fn orphans(&self) -> impl Iterator<Item = &'a Finding> {
        let orphans = self.scan.orphans();
        orphans.filter(|orphan| !self.left_out.contains(&orphan.state().address))
    }

    /// Returns the findings of one group.
    pub(super) fn findings_in(&self, group: &StateGroup) -> &[&'a Finding] {
        match self.by_group.get(group) {
            Some(position) => self.entries[*position].findings(),
            None => &[],
        }
    }

    /// Returns the entries that a path or its last segments fit. More than one is an ambiguity.
    pub(super) fn by_name(&self, name: &str, preference: Prefer) -> Vec<&Entry<'a>> {
        let given = GivenPath::new(&self.scan.tree, name);
        let namesakes = self.by_last_segment.get(last_segment(&given.path));
        let mut fitting: Vec<&Entry<'_>> = namesakes
            .into_iter()
            .flatten()
            .map(|position| &self.entries[*position])
            .filter(|entry| given.fits(&entry.name))
            .collect();

        // A unit's name stands for the unit, whatever previews of it have expired.
        prefer(&mut fitting, |entry| !entry.has_expired());
        if preference == Prefer::Orphans {
            prefer(&mut fitting, |entry| entry.is_orphan());
        }
        // The states of a unit's other environments do not make its name ambiguous.
        prefer(&mut fitting, |entry| entry.is_orphan() || entry.is_live());
        // A whole path settles the matter, but never between an orphan and a live unit.
        let live = fitting.iter().filter(|entry| entry.is_live()).count();
        if live == 0 || live == fitting.len() {
            prefer(&mut fitting, |entry| entry.name == given.path);
        }
        fitting
    }

    /// Returns the entries that a glob takes. Matches of a whole path or address win over matches
    /// of the last segments. It fails if the glob cannot be read.
    pub(super) fn by_glob(&self, text: &str, preference: Prefer) -> Result<Vec<&Entry<'a>>> {
        let given = GivenPath::new(&self.scan.tree, text);
        let address_glob = read_glob(text)?;
        let path_glob = read_glob(&given.path)?;
        let ending_glob = read_glob(&format!("**/{}", given.path))?;

        let may_be_taken = |entry: &&Entry<'_>| {
            entry.is_orphan() || (entry.is_live() && preference == Prefer::GlobsTakeAll)
        };
        let fits_whole = |entry: &&Entry<'_>| {
            let mut addresses = entry
                .findings()
                .iter()
                .map(|finding| &finding.state().address);
            path_glob.is_match(&entry.name)
                || addresses.any(|address| address_glob.is_match(address.url()))
        };
        let fits_ending =
            |entry: &&Entry<'_>| !given.is_anchored && ending_glob.is_match(&entry.name);

        let mut fitting: Vec<&Entry<'_>> = self
            .entries
            .iter()
            .filter(may_be_taken)
            .filter(|entry| fits_whole(entry) || fits_ending(entry))
            .collect();
        prefer(&mut fitting, fits_whole);
        Ok(fitting)
    }
}

/// Reads a glob that was given on the command line.
pub fn read_glob(text: &str) -> Result<GlobMatcher> {
    glob(text)
        .into_diagnostic()
        .wrap_err("cannot read the glob")
}

/// Returns what follows a unit's own name in its key, such as `terraform.tfstate/`.
fn key_ending(unit: &Unit) -> Option<&str> {
    if unit.namespaces.is_empty() {
        return None;
    }
    let own_name = format!("{}/", last_segment(&unit.path));
    let (_, ending) = unit.state()?.group.key.rsplit_once(&own_name)?;
    Some(ending)
}

/// Returns a key without the longest of the endings that live units give theirs.
fn name_from_key<'a>(key: &'a str, endings: &FxHashSet<&str>) -> &'a str {
    let longest_ending = endings
        .iter()
        .filter(|ending| ends_with_segments(key, ending))
        .map(|ending| ending.len())
        .max();
    key[..key.len() - longest_ending.unwrap_or(0)].trim_end_matches('/')
}
