//! The documents of `units` and `graph`.

use super::common::{Unresolved, list_document, unresolved};
use crate::report::model::{GraphReport, NodeStatus, UnitAddress, UnitsReport};
use serde::Serialize;
use std::collections::BTreeMap;

/// Prints the document of `units`.
pub fn units(report: &UnitsReport) -> String {
    #[derive(Serialize)]
    struct Unit<'a> {
        path: &'a str,
        role: &'static str,
        address: Option<&'a str>,
        environments: BTreeMap<&'a str, &'a str>,
        dependencies: &'a [String],
        unresolved: Option<Unresolved<'a>>,
    }
    let units = report.units.iter().map(|unit| Unit {
        path: &unit.path,
        role: unit.role,
        address: match &unit.address {
            UnitAddress::Known(address) => Some(address),
            UnitAddress::NoBackend | UnitAddress::OtherBackend(_) | UnitAddress::Unknown => None,
        },
        environments: unit
            .environments
            .iter()
            .map(|environment| (environment.name.as_str(), environment.address.as_str()))
            .collect(),
        dependencies: &unit.dependencies,
        unresolved: unit.unresolved.as_ref().map(unresolved),
    });
    list_document("units", units)
}

/// Prints the document of `graph`.
pub fn graph(report: &GraphReport) -> String {
    #[derive(Serialize)]
    struct Node<'a> {
        path: &'a str,
        status: &'static str,
        successor: Option<&'a str>,
        dependencies: &'a [String],
    }
    let nodes = report.nodes.iter().map(|node| {
        let (status, successor) = match &node.status {
            NodeStatus::Live => ("live", None),
            NodeStatus::Renamed { to } => ("renamed", Some(to.as_str())),
            NodeStatus::Deleted => ("deleted", None),
        };
        Node {
            path: &node.path,
            status,
            successor,
            dependencies: &node.dependencies,
        }
    });
    list_document("nodes", nodes)
}
