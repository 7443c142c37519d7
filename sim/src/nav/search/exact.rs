//! Plain A* over every node: the oracle that the other searches are judged by.

use pathfinding::directed::astar::astar;
use throng_protocol::Cell;

use super::Trail;
use crate::nav::cost::{CLOSED, PLAIN, STEPS, after};
use crate::nav::layer::{Layer, chunk_of};

/// Fine enough that a million diagonal steps are off by less than 0.01 cells.
const STRAIGHT: u64 = 100_000_000;
const DIAGONAL: u64 = 141_421_356;

/// Finds a cheapest way between two open nodes.
pub(in crate::nav) fn exact(layer: &Layer, start: Cell, goal: Cell, trail: &mut Trail) -> bool {
    // It runs from the goal, as `weights_into` gives the steps that end in a node.
    let neighbours = |&node: &Cell| {
        trail.expanded = trail.expanded.saturating_add(1);
        let weights = layer.weights_into(node);
        let steps = (0..STEPS.len()).filter(move |&step| weights[step] != CLOSED);
        for from in steps.clone().map(|step| after(node, step)) {
            if !layer.plain.has(from) {
                trail.detours.add(layer.index(chunk_of(from)));
            }
        }
        steps.map(move |step| {
            let length = if step < 4 { STRAIGHT } else { DIAGONAL };
            (after(node, step), length * u64::from(weights[step]) / u64::from(PLAIN))
        })
    };
    let estimate = |node: &Cell| {
        let (columns, rows) = (node.x.abs_diff(start.x), node.y.abs_diff(start.y));
        u64::from(columns.abs_diff(rows)) * STRAIGHT + u64::from(columns.min(rows)) * DIAGONAL
    };
    let Some((nodes, _)) = astar(&goal, neighbours, estimate, |&node| node == start) else {
        return false;
    };
    trail.nodes = nodes;
    trail.nodes.reverse();
    true
}
