//! What a scan has to say beyond its findings.

use super::{Collision, Finding, Remark, Status};
use crate::backend::{Address, Location};
use crate::base::text::{count, some_of};
use crate::hcl::{Cause, Kind};
use crate::history::{Depth, History};
use crate::terragrunt::{Role, Tree, Unit, UnitGraph, is_within};
use std::collections::{BTreeMap, BTreeSet};

pub fn notes(tree: &Tree, history: &History, findings: &[Finding]) -> Vec<Remark> {
    let mut notes = Vec::new();
    if history.depth != Depth::None
        || findings
            .iter()
            .any(|finding| finding.status == Status::Unclaimed)
    {
        notes.extend(
            history
                .notes
                .iter()
                .map(|message| Remark::new("history", message)),
        );
    }
    notes.extend(
        tree.unseen
            .iter()
            .map(|folder| Remark::new(&folder.path, format!("{} {}.", folder.path, folder.why))),
    );
    for path in &tree.submodules {
        if tree
            .units
            .iter()
            .any(|unit| unit.role == Role::Unit && is_within(&unit.path, path))
        {
            notes.push(Remark::new(
                path,
                format!("{path} is a submodule, and its own history is not read. Run tgorphan inside it for that."),
            ));
        }
    }
    for cycle in UnitGraph::new(tree.units.iter())
        .cycles()
        .iter()
        .filter(|cycle| tree.is_in_focus(cycle[0]))
    {
        notes.push(Remark::new(
            cycle[0],
            format!(
                "These units depend on each other in a circle: {}.",
                some_of(cycle, 5)
            ),
        ));
    }
    notes
}

/// Why a scan is incomplete, beyond its errors.
pub fn incompleteness(tree: &Tree, findings: &[Finding], nothing_listed: bool) -> Vec<String> {
    let has_unknown_bucket = |unit: &&Unit| {
        unit.problem().is_some_and(|problem| {
            problem.kind == Kind::Unknown || matches!(problem.cause, Cause::UnsetVariable(_))
        }) && !unit.might_own.is_empty()
            && unit
                .might_own
                .iter()
                .all(|pattern| pattern.known_bucket().is_none())
    };
    let mut reasons = Vec::new();
    if let uncertain @ 1.. = findings
        .iter()
        .filter(|finding| finding.status == Status::Uncertain)
        .count()
    {
        reasons.push(format!(
            "{} may belong to unresolved units",
            count(uncertain, "state")
        ));
    }
    if let unknown @ 1.. = tree.shown_units().filter(has_unknown_bucket).count() {
        reasons.push(format!(
            "the bucket of {} is unknown",
            count(unknown, "unit")
        ));
    }
    let mut units = tree
        .shown_units()
        .filter(|unit| unit.role == Role::Unit)
        .peekable();
    if reasons.is_empty()
        && nothing_listed
        && units.peek().is_some()
        && units.all(Unit::is_unresolved)
    {
        reasons.push("no unit's bucket is known, so nothing was scanned".into());
    }
    reasons
}

/// One error for each kind of backend that has no addresses here.
pub fn unsupported_backends(tree: &Tree) -> Vec<Remark> {
    let mut first_users = BTreeMap::<&str, &str>::new();
    for unit in tree.shown_units().filter(|unit| unit.role == Role::Unit) {
        if let Location::Unsupported(kind) = &unit.location {
            first_users.entry(kind).or_insert(&unit.path);
        }
    }
    let remark = |(kind, path): (&str, &str)| {
        let Remark { subject, failure } = Remark::new(
            path,
            format!("cannot list the `{kind}` backend, which {path} uses"),
        );
        Remark {
            subject,
            failure: failure.with_hint(
                "To scan the rest, add the units that use it to ignore_units in .tgorphan.hcl.",
            ),
        }
    };
    first_users.into_iter().map(remark).collect()
}

pub fn collisions(tree: &Tree) -> Vec<Collision> {
    let mut owners = BTreeMap::<&Address, BTreeSet<&str>>::new();
    for unit in tree.units.iter().filter(|unit| unit.role == Role::Unit) {
        for address in unit.addresses() {
            owners.entry(address).or_default().insert(&unit.path);
        }
    }
    owners.retain(|_, paths| paths.len() > 1 && paths.iter().any(|path| tree.is_in_focus(path)));
    owners
        .into_iter()
        .map(|(address, paths)| Collision {
            address: address.clone(),
            units: paths.into_iter().map(String::from).collect(),
        })
        .collect()
}
