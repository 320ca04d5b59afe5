//! The unit graph as a Mermaid flowchart.

use super::model::{GraphReport, NodeStatus};
use crate::base::text::printable;

/// Draws an arrow from each unit to each that it depends on. Former units are dashed.
pub fn graph(report: &GraphReport) -> String {
    let mut text = String::from("flowchart TD\n  classDef former stroke:#c00,stroke-dasharray:4\n");
    for (position, node) in report.nodes.iter().enumerate() {
        text += &format!("  n{position}[\"{}\"]", escaped(&node.label()));
        if node.status != NodeStatus::Live {
            text += ":::former";
        }
        text.push('\n');
    }
    for edge in report.edges() {
        text += &format!("  n{} --> n{}\n", edge.from, edge.to);
    }
    text
}

/// Spells every character that could be markup as a numeric entity.
fn escaped(label: &str) -> String {
    let mut text = String::new();
    for character in printable(label).chars() {
        if character.is_alphanumeric() || " -_./()".contains(character) {
            text.push(character);
        } else {
            text += &format!("#{};", u32::from(character));
        }
    }
    text
}
