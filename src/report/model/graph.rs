//! The report of `graph`: the unit graph, with former units marked.

use crate::history::History;
use crate::terragrunt::{Role, Tree, Unit, UnitGraph};
use std::collections::{BTreeMap, BTreeSet};

/// The units in the working directory, and all that they depend on.
pub struct GraphReport {
    /// Sorted by path.
    pub nodes: Vec<Node>,
}

/// One live or former unit.
pub struct Node {
    pub path: String,
    pub status: NodeStatus,
    /// The paths of the nodes that it depends on directly, sorted.
    pub dependencies: Vec<String>,
}

/// What has become of a unit.
#[derive(Clone, PartialEq, Eq)]
pub enum NodeStatus {
    Live,
    Renamed { to: String },
    Deleted,
}

/// A dependency, as positions among the nodes.
pub struct Edge {
    pub from: usize,
    pub to: usize,
}

impl Node {
    /// Returns what follows the path of a former unit, and nothing for a live one.
    pub fn remark(&self) -> String {
        match &self.status {
            NodeStatus::Live => String::new(),
            NodeStatus::Renamed { to } => format!(" (renamed to {to})"),
            NodeStatus::Deleted => " (deleted)".into(),
        }
    }

    /// Returns the path with its remark.
    pub fn label(&self) -> String {
        self.path.clone() + &self.remark()
    }
}

impl GraphReport {
    /// Where several units have had one path, the live one or else the latest stands for it.
    pub fn of(tree: &Tree, history: &History) -> Self {
        let mut units = BTreeMap::<&str, (&Unit, NodeStatus)>::new();
        for unit in &tree.units {
            units.entry(&unit.path).or_insert((unit, NodeStatus::Live));
        }
        for former in &history.formers {
            let status = match former.successor.clone() {
                Some(to) => NodeStatus::Renamed { to },
                None => NodeStatus::Deleted,
            };
            units
                .entry(&former.unit.path)
                .or_insert((&former.unit, status));
        }
        units.retain(|_, (unit, _)| unit.role == Role::Unit);

        let graph = UnitGraph::new(units.values().map(|(unit, _)| *unit));
        let in_focus = units.keys().copied().filter(|path| tree.is_in_focus(path));
        let shown: BTreeSet<&str> = if tree.focus == "." {
            in_focus.collect()
        } else {
            in_focus.flat_map(|path| graph.reachable(path)).collect()
        };
        let node = |path: &str| Node {
            path: path.into(),
            status: units[path].1.clone(),
            dependencies: graph
                .dependencies(path)
                .into_iter()
                .map(String::from)
                .collect(),
        };
        Self {
            nodes: shown.into_iter().map(node).collect(),
        }
    }

    /// Returns an edge from each node to each that it depends on.
    pub fn edges(&self) -> Vec<Edge> {
        let mut edges = Vec::new();
        for (from, node) in self.nodes.iter().enumerate() {
            for path in &node.dependencies {
                if let Ok(to) = self.nodes.binary_search_by(|other| other.path.cmp(path)) {
                    edges.push(Edge { from, to });
                }
            }
        }
        edges
    }
}
