//! What `--unit` and `--workspace` select.

use super::names::{Entry, Named, Names, Prefer, read_glob};
use super::paths::{ambiguous, last_segment};
use super::selected::{Naming, Owner, Selected};
use crate::backend::{Address, DEFAULT_WORKSPACE, Layout, StateGroup, StateRef};
use crate::base::text::printable;
use crate::base::{Error, Result};
use crate::scan::{Finding, Scan};
use crate::terragrunt::Unit;
use globset::GlobMatcher;
use miette::{bail, miette};
use std::collections::BTreeMap;

/// The values of `--unit` and `--workspace`.
#[derive(Clone)]
pub struct Selection {
    /// Paths, last segments of paths, addresses or globs.
    pub units: Vec<String>,
    /// Globs. With none, all of a finding's workspaces are meant, and a live unit's default one.
    pub workspaces: Vec<String>,
}

impl Selection {
    /// Guesses whether a state is selected, before there is a scan to say so. That is likely if a
    /// name is its address, or if a name's last segment is in its key.
    pub fn is_likely_to_take(&self, state: &Address) -> bool {
        self.units.iter().any(|name| match Address::parse(name) {
            Some(given) => given.bucket == state.bucket && state.object.starts_with(&given.object),
            None => {
                let last = last_segment(name.trim_end_matches('/'));
                let mut segments = state.object.split('/');
                segments.any(|segment| segment.trim_end_matches(".tfstate") == last)
            }
        })
    }
}

/// Returns each selected state once, sorted by address, unless it is left out. It fails if a name
/// fits nothing, fits several units, or has no state in the workspaces that were asked for.
pub fn select<'a>(
    names: &Names<'a>,
    selection: &Selection,
    preference: Prefer,
) -> Result<Vec<Selected<'a>>> {
    let globs = selection.workspaces.iter().map(|text| read_glob(text));
    let selector = Selector {
        names,
        scan: names.scan,
        workspaces: globs.collect::<Result<_>>()?,
        preference,
    };
    let mut all = BTreeMap::new();
    for name in &selection.units {
        let selected = selector.by_any_name(name)?;
        if selected.is_empty() {
            bail!("`{}` has no state in such a workspace", printable(name));
        }
        for each in selected {
            all.insert(each.state.address.clone(), each);
        }
    }
    all.retain(|address, _| !names.left_out.contains(address));
    Ok(all.into_values().collect())
}

struct Selector<'n, 'a> {
    names: &'n Names<'a>,
    scan: &'a Scan,
    workspaces: Vec<GlobMatcher>,
    preference: Prefer,
}

impl<'a> Selector<'_, 'a> {
    /// A name is taken as a glob only where nothing has it literally.
    fn by_any_name(&self, name: &str) -> Result<Vec<Selected<'a>>> {
        if let Some(address) = Address::parse(name) {
            let selected = self.by_address(&address);
            if !selected.is_empty() {
                return Ok(selected);
            }
        } else {
            match self.names.by_name(name, self.preference)[..] {
                [] => {}
                [entry] => return self.states_of_named(entry),
                ref several => {
                    return Err(ambiguous(
                        name,
                        several.iter().map(|entry| entry.describe()),
                    ));
                }
            }
        }
        if name.contains(['*', '?', '[', '{']) {
            return self.by_glob(name);
        }
        Err(self.fits_nothing(name, "unit or orphan"))
    }

    fn by_glob(&self, glob: &str) -> Result<Vec<Selected<'a>>> {
        let entries = self.names.by_glob(glob, self.preference)?;
        if entries.is_empty() {
            let wanted = match self.preference {
                Prefer::GlobsTakeAll => "unit or orphan",
                Prefer::Neither | Prefer::Orphans => "orphan",
            };
            return Err(self.fits_nothing(glob, wanted));
        }
        let states_of = |entry: &Entry<'a>| self.states_of(entry, Naming::InBulk);
        Ok(entries.into_iter().flat_map(states_of).collect())
    }

    /// The address of a state or of its lock selects that workspace. That of a group's key
    /// selects as the unit's name does.
    fn by_address(&self, given: &Address) -> Vec<Selected<'a>> {
        let state = self.state_meant_by(given);
        let group = match &state {
            Some(state) => state.group.clone(),
            None => StateGroup::at(given),
        };
        // `--workspace` outranks the workspace in an address.
        let exact = state.filter(|_| self.workspaces.is_empty());

        // A dropped workspace is an orphan, though a live unit owns the rest of its group.
        if let Some(finding) = exact.as_ref().and_then(|state| self.scan.finding(state)) {
            return vec![Selected::of_finding(finding, Naming::ByItself)];
        }
        let owns_group = |unit: &&Unit| unit.states().any(|own| own.group == group);
        if let Some(unit) = self.scan.tree.owners().find(owns_group) {
            let default = exact.unwrap_or_else(|| group.workspace(DEFAULT_WORKSPACE));
            return self.states_of_live(unit, &default, Naming::ByItself);
        }
        let mut findings = self.names.findings_in(&group).to_vec();
        if let Some(exact) = exact {
            findings.retain(|finding| finding.state().address == exact.address);
        }
        self.states_of_findings(&findings, Naming::ByItself)
    }

    /// Returns the state that an address names, unless it is meant as the key of a group. Both are
    /// possible where a prefix itself ends in `.tfstate`.
    fn state_meant_by(&self, given: &Address) -> Option<StateRef> {
        let locked = Layout::usual_for(given.bucket.scheme).locked_state(given);
        let listing = &self.scan.listing;
        let mut readings = listing.readings(locked.as_ref().unwrap_or(given));
        let is_finding = |state: &StateRef| {
            let finding = self.scan.finding(state);
            finding.is_some_and(|finding| finding.state() == state)
        };
        let is_owned = |state: &StateRef| {
            let mut owned = self.scan.tree.owners().flat_map(Unit::states);
            owned.any(|own| own.group == state.group)
        };
        let known = readings
            .iter()
            .position(|it| is_finding(it) || is_owned(it));
        let state = readings.drain(..).nth(known.unwrap_or(0))?;
        let is_listed_key = !listing.workspaces_of(&StateGroup::at(given)).is_empty();
        (listing.has(&state.address) || !is_listed_key).then_some(state)
    }

    fn states_of_named(&self, entry: &Entry<'a>) -> Result<Vec<Selected<'a>>> {
        match entry.named {
            Named::Live(unit) if unit.state().is_none() => self.states_that_it_might_own(unit),
            Named::Live(_) | Named::Findings(_) => Ok(self.states_of(entry, Naming::ByItself)),
        }
    }

    /// A unit with no address selects the states that it might own, so that a guard can say why
    /// they stay.
    fn states_that_it_might_own(&self, unit: &Unit) -> Result<Vec<Selected<'a>>> {
        let selected: Vec<Selected<'a>> = self
            .scan
            .findings
            .iter()
            .filter(|finding| !finding.is_orphan())
            .filter(|finding| finding.status().unit() == Some(&unit.path))
            .map(|finding| Selected::of_finding(finding, Naming::ByItself))
            .collect();
        if selected.is_empty() {
            return Err(unit.no_address());
        }
        Ok(selected)
    }

    fn states_of(&self, entry: &Entry<'a>, naming: Naming) -> Vec<Selected<'a>> {
        match &entry.named {
            Named::Findings(findings) => self.states_of_findings(findings, naming),
            Named::Live(unit) => match unit.state() {
                Some(default) => self.states_of_live(unit, default, naming),
                None => Vec::new(),
            },
        }
    }

    fn states_of_findings(&self, findings: &[&'a Finding], naming: Naming) -> Vec<Selected<'a>> {
        findings
            .iter()
            .filter(|finding| self.workspaces.is_empty() || self.is_asked_for(finding.state()))
            .map(|finding| Selected::of_finding(finding, naming))
            .collect()
    }

    /// Selects `default`, or with `--workspace`, those of its group that were asked for.
    fn states_of_live(
        &self,
        unit: &'a Unit,
        default: &StateRef,
        naming: Naming,
    ) -> Vec<Selected<'a>> {
        let select = |state: &StateRef| Selected {
            state: state.clone(),
            owner: self
                .scan
                .finding(state)
                .map_or(Owner::Live(unit), Owner::Nobody),
            naming,
        };
        if self.workspaces.is_empty() {
            return vec![select(default)];
        }
        let listed = self.scan.listing.workspaces_of(&default.group).iter();
        listed
            .filter(|state| self.is_asked_for(state))
            .map(select)
            .collect()
    }

    fn is_asked_for(&self, state: &StateRef) -> bool {
        let mut globs = self.workspaces.iter();
        globs.any(|glob| glob.is_match(&state.workspace))
    }

    fn fits_nothing(&self, name: &str, wanted: &str) -> Error {
        let place = match self.scan.tree.focus.as_str() {
            "." => String::new(),
            focus => format!(" in the working directory, {}", printable(focus)),
        };
        let hint = match self.scan.errors.first() {
            Some(error) => format!("The scan was incomplete: {}", error.sentence()),
            None => "`tgorphan plan` lists the orphans, and `tgorphan units` the units.".into(),
        };
        miette!(help = hint, "`{}` fits no {wanted}{place}", printable(name))
    }
}
