//! Which unit depends on which.

use super::Unit;
use super::site::GENERATED_FOLDER;

use petgraph::algo::{condensation, kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use std::collections::BTreeMap;

/// Units by path, with an edge from each to what it depends on.
#[derive(Default)]
pub struct UnitGraph<'a> {
    graph: DiGraph<&'a str, ()>,
    nodes: BTreeMap<&'a str, NodeIndex>,
}

impl<'a> UnitGraph<'a> {
    pub fn new(units: impl Iterator<Item = &'a Unit> + Clone) -> Self {
        let mut this = Self::default();
        for unit in units.clone() {
            this.nodes
                .entry(&unit.path)
                .or_insert_with(|| this.graph.add_node(&unit.path));
        }
        for unit in units {
            for dependency in &unit.dependencies {
                // To depend on a stack is to depend on each of its units.
                let stack = format!("{dependency}/{GENERATED_FOLDER}/");
                let members = this
                    .nodes
                    .range(stack.as_str()..)
                    .take_while(|(path, _)| path.starts_with(&stack));
                let targets: Vec<NodeIndex> = members
                    .map(|(_, node)| *node)
                    .chain(this.nodes.get(dependency.as_str()).copied())
                    .collect();
                for target in targets {
                    this.graph
                        .update_edge(this.nodes[unit.path.as_str()], target, ());
                }
            }
        }
        this
    }

    pub fn depends_directly(unit: &Unit, path: &str) -> bool {
        let mut rests = unit
            .dependencies
            .iter()
            .filter_map(|dependency| path.strip_prefix(dependency.as_str()));
        rests.any(|rest| rest.is_empty() || rest.starts_with(&format!("/{GENERATED_FOLDER}/")))
    }

    pub fn dependencies(&self, path: &str) -> Vec<&'a str> {
        let nodes = self
            .nodes
            .get(path)
            .into_iter()
            .flat_map(|node| self.graph.neighbors(*node));
        let mut paths: Vec<&str> = nodes.map(|node| self.graph[node]).collect();
        paths.sort_unstable();
        paths
    }

    /// All that a unit depends on, however indirectly, and itself.
    pub fn reachable(&self, path: &str) -> Vec<&'a str> {
        let Some(&start) = self.nodes.get(path) else {
            return Vec::new();
        };
        let mut search = Dfs::new(&self.graph, start);
        std::iter::from_fn(|| search.next(&self.graph))
            .map(|node| self.graph[node])
            .collect()
    }

    /// Every unit before those that it depends on. Within a cycle the order means nothing.
    pub fn dependents_first(&self) -> Vec<&'a str> {
        let groups = condensation(self.graph.clone(), true);
        toposort(&groups, None)
            .unwrap_or_default()
            .into_iter()
            .flat_map(|group| groups[group].clone())
            .collect()
    }

    pub fn cycles(&self) -> Vec<Vec<&'a str>> {
        let is_cycle = |group: &Vec<NodeIndex>| {
            group.len() > 1 || self.graph.contains_edge(group[0], group[0])
        };
        let groups = kosaraju_scc(&self.graph).into_iter().filter(is_cycle);
        let mut cycles: Vec<Vec<&str>> = groups
            .map(|group| group.iter().map(|node| self.graph[*node]).collect())
            .collect();
        cycles.iter_mut().for_each(|cycle| cycle.sort_unstable());
        cycles.sort();
        cycles
    }
}
