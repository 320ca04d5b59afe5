//! The unit graph as a tree, with each unit under those that it depends on.

use super::page::{DIM, PLAIN, Page, RED, YELLOW};
use crate::report::model::{GraphReport, Node, NodeStatus};
use std::collections::{BTreeMap, BTreeSet};

/// A node that is still to be drawn.
struct Row<'a> {
    node: &'a Node,
    /// The lines that lead to it.
    branch: String,
    /// The lines that pass by its dependents.
    stem: String,
}

/// Draws every node. A unit's dependents are drawn only the first time that it appears.
pub fn graph(report: &GraphReport, mut page: Page) -> String {
    let mut dependents = BTreeMap::<&str, Vec<&Node>>::new();
    for node in &report.nodes {
        for path in &node.dependencies {
            dependents.entry(path).or_default().push(node);
        }
    }
    let mut drawn = BTreeSet::new();
    let tops = report
        .nodes
        .iter()
        .filter(|node| node.dependencies.is_empty());
    // Units in a circle have no top, so every node gets a turn after the tops.
    for top in tops.chain(&report.nodes) {
        if !drawn.contains(top.path.as_str()) {
            write_tree(&mut page, top, &dependents, &mut drawn);
        }
    }
    page.finish()
}

/// It keeps its own stack, since a chain of dependencies may be thousands of units long.
fn write_tree<'a>(
    page: &mut Page,
    top: &'a Node,
    dependents: &BTreeMap<&str, Vec<&'a Node>>,
    drawn: &mut BTreeSet<&'a str>,
) {
    let mut pending = vec![Row {
        node: top,
        branch: String::new(),
        stem: String::new(),
    }];
    while let Some(Row { node, branch, stem }) = pending.pop() {
        let children = dependents
            .get(node.path.as_str())
            .map_or(&[][..], Vec::as_slice);
        let is_repeat = !drawn.insert(&node.path);
        let style = match node.status {
            NodeStatus::Renamed { .. } => YELLOW,
            NodeStatus::Live | NodeStatus::Deleted => RED,
        };
        let pointer = if is_repeat && !children.is_empty() {
            " (see above)"
        } else {
            ""
        };
        let remark = node.remark();
        page.line(
            0,
            &[
                (DIM, &branch),
                (PLAIN, &node.path),
                (style, &remark),
                (DIM, pointer),
            ],
        );
        if is_repeat {
            continue;
        }
        for (position, child) in children.iter().enumerate().rev() {
            let is_last = position + 1 == children.len();
            let (fork, passing) = if is_last {
                ("└── ", "    ")
            } else {
                ("├── ", "│   ")
            };
            pending.push(Row {
                node: child,
                branch: format!("{stem}{fork}"),
                stem: format!("{stem}{passing}"),
            });
        }
    }
}
