//! The unit graph in Graphviz's language.

use super::model::{GraphReport, NodeStatus};
use crate::base::text::printable;

/// Draws an arrow from each unit to each that it depends on. Former units are dashed.
pub fn graph(report: &GraphReport) -> String {
    let mut text = String::from("digraph units {\n  node [shape=box];\n");
    for node in &report.nodes {
        text += &format!("  {}", quoted(&node.path));
        if node.status != NodeStatus::Live {
            let label = quoted(&node.label());
            text += &format!(" [label={label}, style=dashed, color=red]");
        }
        text += ";\n";
    }
    for edge in report.edges() {
        let from = quoted(&report.nodes[edge.from].path);
        let to = quoted(&report.nodes[edge.to].path);
        text += &format!("  {from} -> {to};\n");
    }
    text + "}\n"
}

fn quoted(text: &str) -> String {
    let escaped = printable(text).replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{escaped}\"")
}
