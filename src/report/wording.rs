//! The phrases that several formats share. They are raw text, for each format to make safe.

use super::Report;
use crate::backend::DEFAULT_WORKSPACE;
use crate::base::text::count;
use crate::scan::{Action, Finding, Status, Tally};
use crate::tfstate::Instance;
use jiff::Timestamp;
use std::collections::BTreeMap;

pub fn name(finding: &Finding) -> String {
    match (
        finding.unit.as_ref().filter(|_| finding.is_orphan()),
        finding.address.workspace(),
    ) {
        (None, _) => finding.address.url(),
        (Some(unit), DEFAULT_WORKSPACE) => unit.clone(),
        (Some(unit), workspace) => format!("{unit} (workspace {workspace})"),
    }
}

pub fn ago(then: Timestamp, now: Timestamp) -> String {
    let minutes = usize::try_from(now.duration_since(then).as_mins()).unwrap_or(0);
    let units = [
        ("year", 2 * 525_600, 525_600),
        ("month", 2 * 43_800, 43_800),
        ("day", 1_440, 1_440),
        ("hour", 60, 60),
        ("minute", 1, 1),
    ];
    let unit = units.into_iter().find(|(_, least, _)| minutes >= *least);
    unit.map_or("just now".into(), |(name, _, size)| {
        format!("{} ago", count(minutes / size, name))
    })
}

impl Report<'_> {
    /// In which commit, and how long ago.
    pub(super) fn when(&self, finding: &Finding) -> String {
        match self.scan.former_of(finding).map(|former| &former.removal) {
            Some(Some(commit)) => {
                format!(" in {}, {}", &commit.id[..7], ago(commit.time, self.now))
            }
            Some(None) => ", not yet committed".into(),
            None => String::new(),
        }
    }

    pub(super) fn evidence(&self, finding: &Finding) -> String {
        match (finding.status, &finding.successor) {
            (Status::Renamed, successor) if *successor == finding.unit => {
                format!("changed its address{}", self.when(finding))
            }
            (Status::Renamed, Some(successor)) => {
                format!("renamed to {successor}{}", self.when(finding))
            }
            (status, _) => format!("{}{}", status.name(), self.when(finding)),
        }
    }

    pub(super) fn verdict(&self) -> String {
        let mut actions = BTreeMap::<Action, usize>::new();
        self.scan
            .orphans()
            .for_each(|finding| *actions.entry(finding.action).or_default() += 1);
        let to_do: Vec<String> = actions
            .iter()
            .map(|(action, number)| format!("{number} to {}", action.name()))
            .collect();
        let mut verdict = match (actions.values().sum(), self.scan.is_complete()) {
            (0, true) if self.scan.tallies.is_empty() => {
                "No bucket was scanned: these units name none that is not ignored.".into()
            }
            (0, true) => "No orphans.".into(),
            (0, false) => "No orphans in what could be scanned.".into(),
            (orphans, _) => format!("{}: {}.", count(orphans, "orphan"), to_do.join(", ")),
        };
        let tolerated = self
            .scan
            .orphans()
            .filter(|finding| self.is_tolerated(finding))
            .count();
        if tolerated > 0 {
            verdict += &format!(" This check tolerates {tolerated} of them.");
        }
        verdict
    }

    pub(super) fn incompleteness(&self) -> Option<String> {
        let failed = (!self.scan.errors.is_empty()).then(|| count(self.scan.errors.len(), "error"));
        let reasons: Vec<String> = failed
            .into_iter()
            .chain(self.scan.incomplete_because.iter().cloned())
            .collect();
        (!reasons.is_empty()).then(|| format!("The scan is incomplete: {}.", reasons.join("; ")))
    }
}

pub fn tally(tally: &Tally) -> String {
    let extras = [
        (tally.ignored, "ignored"),
        (tally.foreign, "outside this tree"),
    ]
    .into_iter()
    .filter(|(number, _)| *number > 0);
    let extras: String = extras
        .map(|(number, what)| format!(", {number} {what}"))
        .collect();
    format!(
        "{}, {} owned by live units{extras}",
        count(tally.states, "state"),
        tally.owned
    )
}

/// Each type with its instances, the most numerous first.
pub fn by_type(instances: &[Instance]) -> Vec<(&str, Vec<&str>)> {
    let mut types = BTreeMap::<&str, Vec<&str>>::new();
    instances.iter().for_each(|instance| {
        types
            .entry(&instance.kind)
            .or_default()
            .push(&instance.address)
    });
    let mut types: Vec<_> = types.into_iter().collect();
    types
        .iter_mut()
        .for_each(|(_, addresses)| addresses.dedup());
    types.sort_by_key(|(_, addresses)| std::cmp::Reverse(addresses.len()));
    types
}

/// A few resources by name, or many by type.
pub fn resources(finding: &Finding, most: usize) -> Vec<String> {
    let Some(state) = &finding.state else {
        return Vec::new();
    };
    let addresses = state.addresses();
    if addresses.len() <= most {
        return addresses.into_iter().map(String::from).collect();
    }
    let types = by_type(&state.instances);
    let shown = if types.len() > most {
        most - 1
    } else {
        types.len()
    };
    let rest: usize = types[shown..]
        .iter()
        .map(|(_, addresses)| addresses.len())
        .sum();
    let lines = types[..shown]
        .iter()
        .map(|(kind, addresses)| format!("{} × {kind}", addresses.len()));
    lines
        .chain((rest > 0).then(|| format!("and {}", count(rest, "other resource"))))
        .collect()
}
