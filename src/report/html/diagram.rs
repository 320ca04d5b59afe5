//! Lays out the unit graph around some former units. A unit stands to the right of what it needs.

use super::neighbours::Neighbours;
use crate::report::model::{Node, NodeStatus};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::{DiGraphMap, UnGraphMap};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// Beyond these, a drawing can no longer be read. Each finding names its neighbours anyway.
const MOST_FORMER_UNITS: usize = 30;
const MOST_NEIGHBOURS: usize = 5;

/// These are in pixels. A label has a fixed-width font.
pub const BOX_WIDTH: usize = 236;
pub const BOX_HEIGHT: usize = 44;
const COLUMN_WIDTH: usize = BOX_WIDTH + 64;
const ROW_HEIGHT: usize = BOX_HEIGHT + 12;
const MARGIN: usize = 2;
const LABEL_CHARACTERS: usize = 29;

/// One drawing for each set of units that hang together.
pub struct Diagrams<'a> {
    pub all: Vec<Diagram<'a>>,
    /// How many former units with neighbours are in none of them.
    pub left_out: usize,
}

pub struct Diagram<'a> {
    pub width: usize,
    pub height: usize,
    pub boxes: Vec<UnitBox<'a>>,
    /// The `d` of each arrow's path.
    pub arrows: Vec<String>,
}

pub struct UnitBox<'a> {
    pub node: &'a Node,
    pub x: usize,
    pub y: usize,
}

impl UnitBox<'_> {
    /// Returns the end of its path, which tells units apart best.
    pub fn name(&self) -> String {
        end_of(&self.node.path, LABEL_CHARACTERS)
    }

    /// Returns its class in the style sheet, and the words under its name.
    pub fn status(&self) -> (&'static str, String) {
        match &self.node.status {
            NodeStatus::Live => ("live", "live".into()),
            NodeStatus::Deleted => ("deleted", "deleted".into()),
            NodeStatus::Renamed { to } => (
                "renamed",
                format!("now {}", end_of(to, LABEL_CHARACTERS - 1)),
            ),
        }
    }
}

fn end_of(path: &str, most: usize) -> String {
    match path.chars().count().checked_sub(most + 1) {
        Some(excess) => format!("…{}", String::from_iter(path.chars().skip(excess + 2))),
        None => path.into(),
    }
}

impl<'a> Diagrams<'a> {
    /// Draws the first former units among `paths`, each with some of its direct neighbours.
    pub fn around<'p>(neighbours: &Neighbours<'a>, paths: impl Iterator<Item = &'p str>) -> Self {
        let Neighbours {
            nodes,
            dependencies,
            dependents,
        } = neighbours;
        let mut seen = BTreeSet::new();
        let formers: Vec<usize> = paths
            .filter_map(|path| neighbours.position_of(path))
            .filter(|&unit| nodes[unit].status != NodeStatus::Live && seen.insert(unit))
            .filter(|&unit| !dependencies[unit].is_empty() || !dependents[unit].is_empty())
            .collect();

        let mut edges = DiGraphMap::<usize, ()>::new();
        for &unit in formers.iter().take(MOST_FORMER_UNITS) {
            let needs = dependencies[unit].iter().take(MOST_NEIGHBOURS);
            let needed_by = dependents[unit].iter().take(MOST_NEIGHBOURS);
            edges.extend(
                needs
                    .map(|&it| (unit, it))
                    .chain(needed_by.map(|&it| (it, unit))),
            );
        }
        let undirected =
            UnGraphMap::<usize, ()>::from_edges(edges.all_edges().map(|(a, b, ())| (a, b)));
        let mut parts = kosaraju_scc(&undirected);
        parts.sort_by_key(|part| (Reverse(part.len()), part.iter().min().copied()));
        let columns = columns_of(&edges);
        Self {
            all: parts
                .iter()
                .map(|part| Diagram::of(nodes, &edges, &columns, part))
                .collect(),
            left_out: formers
                .iter()
                .filter(|it| !edges.contains_node(**it))
                .count(),
        }
    }
}

/// Puts each unit one column past the last of its dependencies. A cycle is cut somewhere.
fn columns_of(edges: &DiGraphMap<usize, ()>) -> BTreeMap<usize, usize> {
    let mut columns = BTreeMap::new();
    let dependencies_first = kosaraju_scc(edges).into_iter().flatten();
    for unit in dependencies_first {
        let past = edges
            .neighbors(unit)
            .filter_map(|it| columns.get(&it))
            .max();
        columns.insert(unit, past.map_or(0, |column| column + 1));
    }
    columns
}

impl<'a> Diagram<'a> {
    fn of(
        nodes: &'a [Node],
        edges: &DiGraphMap<usize, ()>,
        columns: &BTreeMap<usize, usize>,
        units: &[usize],
    ) -> Self {
        let mut by_column = BTreeMap::<usize, Vec<usize>>::new();
        for unit in units {
            by_column.entry(columns[unit]).or_default().push(*unit);
        }
        let rows = by_column.values().map(Vec::len).max().unwrap_or_default();
        let mut places = BTreeMap::<usize, (usize, usize)>::new();
        for (column, mut units) in by_column {
            // Arrows cross less where units are in the order of their dependencies.
            let highest_dependency = |unit: usize| {
                edges
                    .neighbors(unit)
                    .filter_map(|it| Some(places.get(&it)?.1))
                    .min()
            };
            units.sort_by_key(|&unit| (highest_dependency(unit), unit));
            let top = MARGIN + (rows - units.len()) * ROW_HEIGHT / 2;
            for (row, unit) in units.into_iter().enumerate() {
                places.insert(
                    unit,
                    (MARGIN + column * COLUMN_WIDTH, top + row * ROW_HEIGHT),
                );
            }
        }

        let mut arrows = Vec::new();
        for (unit, &from) in &places {
            arrows.extend(
                edges
                    .neighbors(*unit)
                    .map(|needed| arrow(from, places[&needed])),
            );
        }
        let boxes = places.iter().map(|(&unit, &(x, y))| UnitBox {
            node: &nodes[unit],
            x,
            y,
        });
        let boxes: Vec<UnitBox<'_>> = boxes.collect();
        Self {
            width: boxes
                .iter()
                .map(|it| it.x + BOX_WIDTH + MARGIN)
                .max()
                .unwrap_or_default(),
            height: boxes
                .iter()
                .map(|it| it.y + BOX_HEIGHT + MARGIN)
                .max()
                .unwrap_or_default(),
            boxes,
            arrows,
        }
    }
}

/// Returns a curve from the left edge of one box to the right edge of another.
fn arrow((from_x, from_y): (usize, usize), (to_x, to_y): (usize, usize)) -> String {
    let (from_y, to_y) = (from_y + BOX_HEIGHT / 2, to_y + BOX_HEIGHT / 2);
    let to_x = to_x + BOX_WIDTH;
    let middle = from_x.midpoint(to_x);
    format!(
        "M{from_x} {from_y}C{middle} {from_y} {middle} {to_y} {} {to_y}H{to_x}",
        to_x + 8
    )
}
