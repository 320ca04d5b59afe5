//! The units next to each unit of the graph, in both directions.

use crate::base::text::some_of;
use crate::report::model::{GraphReport, Node};

const MOST_NAMES: usize = 8;

/// A graph, indexed by its nodes' positions.
pub struct Neighbours<'a> {
    pub nodes: &'a [Node],
    pub dependencies: Vec<Vec<usize>>,
    pub dependents: Vec<Vec<usize>>,
}

impl<'a> Neighbours<'a> {
    /// Indexes every edge.
    pub fn new(graph: &'a GraphReport) -> Self {
        let mut neighbours = Self {
            nodes: &graph.nodes,
            dependencies: vec![Vec::new(); graph.nodes.len()],
            dependents: vec![Vec::new(); graph.nodes.len()],
        };
        for edge in graph.edges() {
            neighbours.dependencies[edge.from].push(edge.to);
            neighbours.dependents[edge.to].push(edge.from);
        }
        neighbours
    }

    /// Returns the position of the unit at a path.
    pub fn position_of(&self, path: &str) -> Option<usize> {
        self.nodes
            .binary_search_by(|node| node.path.as_str().cmp(path))
            .ok()
    }

    /// Names some of a unit's dependencies, and some of its dependents.
    pub fn in_words(&self, path: &str) -> (String, String) {
        let Some(unit) = self.position_of(path) else {
            return Default::default();
        };
        let named = |all: &[usize]| some_of(all.iter().map(|it| &self.nodes[*it].path), MOST_NAMES);
        (
            named(&self.dependencies[unit]),
            named(&self.dependents[unit]),
        )
    }
}
