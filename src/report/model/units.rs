//! The report of `units`.

use crate::backend::Location;
use crate::base::paths::relative_name;
use crate::terragrunt::{Role, Tree, Unit};
use std::collections::BTreeSet;

/// The units at or below the working directory, sorted by path.
pub struct UnitsReport {
    pub units: Vec<UnitEntry>,
}

/// One unit of any role.
pub struct UnitEntry {
    pub path: String,
    pub role: &'static str,
    /// Its role is `unit`.
    pub is_deployed: bool,
    pub address: UnitAddress,
    /// Its address under each `environment` block that gives it one, sorted by the block's name.
    pub environments: Vec<EnvironmentEntry>,
    pub dependencies: Vec<String>,
    /// Only a deployed unit is ever reported as unresolved.
    pub unresolved: Option<UnresolvedEntry>,
}

/// Where a unit keeps its state with the current variables.
pub enum UnitAddress {
    Known(String),
    NoBackend,
    /// It uses this kind of backend, which has no addresses here.
    OtherBackend(String),
    Unknown,
}

/// A unit's address under one `environment` block.
pub struct EnvironmentEntry {
    pub name: String,
    pub address: String,
    /// The unit reads a variable, so the address was worked out for this block.
    pub is_specific: bool,
}

/// Why a unit's address is not known.
pub struct UnresolvedEntry {
    pub unit: String,
    pub reason: String,
    /// The file that declares the unit, from the tree's root.
    pub unit_file: String,
    /// The expression at fault, if one is.
    pub place: Option<FilePlace>,
    /// What the unit might own, with wildcards.
    pub pattern: Option<String>,
    /// It is a template that might own none of the findings, so people need not hear of it.
    pub is_idle_template: bool,
}

/// A line of a file, whose name is given from the tree's root.
pub struct FilePlace {
    pub file: String,
    pub line: usize,
}

impl UnresolvedEntry {
    pub(super) fn of(tree: &Tree, unit: &Unit) -> Option<Self> {
        let problem = unit.problem()?;
        Some(Self {
            unit: unit.path.clone(),
            reason: problem.reason.clone(),
            unit_file: relative_name(&tree.root, &unit.declared_in),
            place: problem.place.as_ref().map(|place| FilePlace {
                file: relative_name(&tree.root, &place.source.path),
                line: place.line(),
            }),
            pattern: unit.might_own.first().map(|pattern| pattern.url()),
            is_idle_template: false,
        })
    }
}

impl UnitsReport {
    /// Describes the units of a tree's working directory.
    pub fn of(tree: &Tree) -> Self {
        let units = tree.shown_units().map(|unit| UnitEntry::of(tree, unit));
        Self {
            units: units.collect(),
        }
    }
}

impl UnitEntry {
    fn of(tree: &Tree, unit: &Unit) -> Self {
        let mut environments = Vec::new();
        let blocks = tree.environments_of(unit).named.iter();
        let mut names: BTreeSet<&String> = blocks.map(|(name, _)| name).collect();
        // Those of a plain root are its `.tfbackend` files.
        names.extend(unit.environments.keys());
        for name in names {
            if let Some(state) = unit.state_in(name) {
                environments.push(EnvironmentEntry {
                    name: name.clone(),
                    address: state.address.url(),
                    is_specific: unit.environments.contains_key(name),
                });
            }
        }
        Self {
            path: unit.path.clone(),
            role: unit.role.name(),
            is_deployed: unit.role == Role::Unit,
            address: match &unit.location {
                Location::Known(state) => UnitAddress::Known(state.address.url()),
                Location::NoBackend => UnitAddress::NoBackend,
                Location::Unsupported(kind) => UnitAddress::OtherBackend(kind.clone()),
                Location::Unresolved(..) => UnitAddress::Unknown,
            },
            environments,
            dependencies: unit.dependencies.clone(),
            unresolved: UnresolvedEntry::of(tree, unit),
        }
    }
}
