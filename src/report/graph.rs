//! The unit graph, with former units marked.

use super::Page;
use super::page::{DIM, PLAIN, RED, YELLOW};
use crate::base::text::printable;
use crate::history::History;
use crate::terragrunt::{Role, Tree, Unit, UnitGraph};
use std::collections::{BTreeMap, BTreeSet};

pub struct Node<'a> {
    pub path: &'a str,
    pub is_former: bool,
    pub successor: Option<&'a str>,
    pub dependencies: Vec<&'a str>,
}

impl Node<'_> {
    pub fn status(&self) -> &'static str {
        match (self.is_former, self.successor) {
            (false, _) => "live",
            (true, Some(_)) => "renamed",
            (true, None) => "deleted",
        }
    }

    fn mark(&self) -> String {
        match self.successor {
            Some(successor) => format!(" (renamed to {successor})"),
            None if self.is_former => " (deleted)".into(),
            None => String::new(),
        }
    }

    fn label(&self) -> String {
        printable(&format!("{}{}", self.path, self.mark())).into()
    }
}

/// The units in the working directory, and all that they depend on, sorted by path.
pub fn nodes<'a>(tree: &'a Tree, history: &'a History) -> Vec<Node<'a>> {
    let mut units = BTreeMap::<&str, (&Unit, bool, Option<&str>)>::new();
    let live = tree.units.iter().map(|unit| (unit, false, None));
    for entry in live.chain(
        history
            .formers
            .iter()
            .map(|former| (&former.unit, true, former.successor.as_deref())),
    ) {
        units.entry(&entry.0.path).or_insert(entry);
    }
    units.retain(|_, (unit, ..)| unit.role == Role::Unit);
    let graph = UnitGraph::new(units.values().map(|(unit, ..)| *unit));
    let in_focus = units.keys().copied().filter(|path| tree.is_in_focus(path));
    let shown: BTreeSet<&str> = if tree.focus == "." {
        in_focus.collect()
    } else {
        in_focus.flat_map(|path| graph.reachable(path)).collect()
    };
    let node = |path: &'a str| Node {
        path,
        is_former: units[path].1,
        successor: units[path].2,
        dependencies: graph.dependencies(path),
    };
    shown.into_iter().map(node).collect()
}

/// Each unit under those that it depends on.
pub fn tree(nodes: &[Node<'_>], mut page: Page) -> String {
    let mut dependents = BTreeMap::<&str, Vec<&Node<'_>>>::new();
    nodes.iter().for_each(|node| {
        node.dependencies
            .iter()
            .for_each(|path| dependents.entry(path).or_default().push(node))
    });
    let mut seen = BTreeSet::new();
    // Units in a circle have no top, so they come last.
    for top in nodes
        .iter()
        .filter(|node| node.dependencies.is_empty())
        .chain(nodes)
    {
        let mut pending =
            Vec::from_iter((!seen.contains(top.path)).then(|| (top, String::new(), String::new())));
        while let Some((node, lead, below)) = pending.pop() {
            let children = dependents.get(node.path).map_or(&[][..], Vec::as_slice);
            let is_new = seen.insert(node.path);
            let again = if is_new || children.is_empty() {
                ""
            } else {
                " (see above)"
            };
            page.line(
                0,
                &[
                    (DIM, &lead),
                    (PLAIN, node.path),
                    (
                        if node.successor.is_some() {
                            YELLOW
                        } else {
                            RED
                        },
                        &node.mark(),
                    ),
                    (DIM, again),
                ],
            );
            for (index, child) in children.iter().rev().enumerate().filter(|_| is_new) {
                let (branch, stem) = if index == 0 {
                    ("└── ", "    ")
                } else {
                    ("├── ", "│   ")
                };
                pending.push((child, format!("{below}{branch}"), format!("{below}{stem}")));
            }
        }
    }
    page.finish()
}

fn edges(nodes: &[Node<'_>]) -> impl Iterator<Item = (usize, usize)> {
    let place = |path: &&str| nodes.binary_search_by_key(path, |node| node.path).ok();
    nodes.iter().enumerate().flat_map(move |(from, node)| {
        node.dependencies
            .iter()
            .filter_map(place)
            .map(move |to| (from, to))
    })
}

pub fn dot(nodes: &[Node<'_>]) -> String {
    let quoted = |text: &str| {
        format!(
            "\"{}\"",
            printable(text).replace('\\', "\\\\").replace('"', "\\\"")
        )
    };
    let mut text = String::from("digraph units {\n  node [shape=box];\n");
    for node in nodes {
        let style = if node.is_former {
            format!(
                " [label={}, style=dashed, color=red]",
                quoted(&node.label())
            )
        } else {
            String::new()
        };
        text += &format!("  {}{style};\n", quoted(node.path));
    }
    text.extend(edges(nodes).map(|(from, to)| {
        format!(
            "  {} -> {};\n",
            quoted(nodes[from].path),
            quoted(nodes[to].path)
        )
    }));
    text + "}\n"
}

pub fn mermaid(nodes: &[Node<'_>]) -> String {
    let escape = |c: char| {
        if c.is_alphanumeric() || " -_./()".contains(c) {
            c.into()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    let mut text = String::from("flowchart TD\n  classDef former stroke:#c00,stroke-dasharray:4\n");
    for (index, node) in nodes.iter().enumerate() {
        let label: String = node.label().chars().map(escape).collect();
        text += &format!(
            "  n{index}[\"{label}\"]{}\n",
            if node.is_former { ":::former" } else { "" }
        );
    }
    text.extend(edges(nodes).map(|(from, to)| format!("  n{from} --> n{to}\n")));
    text
}
