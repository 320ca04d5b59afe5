//! Which unit depends on which.

use super::site::GENERATED_FOLDER;
use super::unit::Unit;
use petgraph::algo::{condensation, kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};
use std::collections::BTreeMap;

/// Units by path, with an edge from each to those that it depends on. It may have cycles.
///
/// To depend on a stack is to depend on each of the units that it generates.
#[derive(Default)]
pub struct UnitGraph<'a> {
    graph: DiGraph<&'a str, ()>,
    nodes: BTreeMap<&'a str, NodeIndex>,
}

impl<'a> UnitGraph<'a> {
    /// Builds the graph of these units. A dependency on any other unit is left out.
    pub fn new(units: impl Iterator<Item = &'a Unit> + Clone) -> Self {
        let mut graph = Self::default();
        for unit in units.clone() {
            graph.add_node(&unit.path);
        }
        for unit in units {
            graph.add_edges_from(unit);
        }
        graph
    }

    fn add_node(&mut self, path: &'a str) {
        self.nodes
            .entry(path)
            .or_insert_with(|| self.graph.add_node(path));
    }

    fn add_edges_from(&mut self, unit: &Unit) {
        let dependent = self.nodes[unit.path.as_str()];
        for dependency in &unit.dependencies {
            for target in self.nodes_named_by(dependency) {
                self.graph.update_edge(dependent, target, ());
            }
        }
    }

    /// Returns the units of the stack at a dependency's path, and then the unit at that path.
    fn nodes_named_by(&self, dependency: &str) -> Vec<NodeIndex> {
        let generated_folder = format!("{dependency}/{GENERATED_FOLDER}/");
        let stack_units = self
            .nodes
            .range(generated_folder.as_str()..)
            .take_while(|(path, _)| path.starts_with(&generated_folder))
            .map(|(_, node)| node);
        let unit = self.nodes.get(dependency);
        stack_units.chain(unit).copied().collect()
    }

    /// Whether a unit names `path` as a dependency, or names the stack that generates it. This
    /// needs no graph, so `path` may be that of a unit which is gone.
    pub fn depends_directly(unit: &Unit, path: &str) -> bool {
        unit.dependencies.iter().any(|dependency| {
            let Some(rest) = path.strip_prefix(dependency.as_str()) else {
                return false;
            };
            rest.is_empty() || rest.starts_with(&format!("/{GENERATED_FOLDER}/"))
        })
    }

    /// Returns the units that a unit depends on directly, sorted by path.
    pub fn dependencies(&self, path: &str) -> Vec<&'a str> {
        match self.nodes.get(path) {
            Some(&node) => self.sorted_paths(self.graph.neighbors(node)),
            None => Vec::new(),
        }
    }

    /// Returns a unit and all that it depends on, however indirectly. For a path that is not in the
    /// graph, it returns nothing.
    pub fn reachable(&self, path: &str) -> Vec<&'a str> {
        let Some(&start) = self.nodes.get(path) else {
            return Vec::new();
        };
        let nodes = Dfs::new(&self.graph, start).iter(&self.graph);
        nodes.map(|node| self.graph[node]).collect()
    }

    /// Returns every unit before those that it depends on, which is the order for a destroy. Within
    /// a cycle the order means nothing.
    pub fn dependents_first(&self) -> Vec<&'a str> {
        // With each cycle drawn together into one node, the sort cannot fail.
        let make_acyclic = true;
        let groups = condensation(self.graph.clone(), make_acyclic);
        let order = toposort(&groups, None).unwrap_or_default();
        order
            .into_iter()
            .flat_map(|group| groups[group].clone())
            .collect()
    }

    /// Returns each group of units that depend on each other, sorted. A unit that depends on itself
    /// is such a group.
    pub fn cycles(&self) -> Vec<Vec<&'a str>> {
        let mut cycles: Vec<Vec<&str>> = kosaraju_scc(&self.graph)
            .into_iter()
            .filter(|component| self.is_cycle(component))
            .map(|component| self.sorted_paths(component))
            .collect();
        cycles.sort();
        cycles
    }

    fn is_cycle(&self, component: &[NodeIndex]) -> bool {
        match *component {
            [only] => self.graph.contains_edge(only, only),
            _ => true,
        }
    }

    fn sorted_paths(&self, nodes: impl IntoIterator<Item = NodeIndex>) -> Vec<&'a str> {
        let mut paths: Vec<&str> = nodes.into_iter().map(|node| self.graph[node]).collect();
        paths.sort_unstable();
        paths
    }
}
