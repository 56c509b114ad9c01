//! What a layout is given, and what it gives. Lengths are in pixels, and pairs are `[x, y]`.

use serde::{Deserialize, Serialize};

pub type Point = [f64; 2];

/// The way that most edges point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    #[default]
    Right,
    Down,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Graph {
    pub direction: Direction,
    /// A cycle is drawn from the node by which it is entered, or else from its earliest one.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub size: Point,
    pub border: Option<Border>,
}

/// Puts a node before or after all others, as for the ports of an enclosing model.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Border {
    /// No edge may lead to it.
    First,
    /// No edge may lead from it.
    Last,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// The room to leave beside it.
    pub label: Point,
    /// Makes it a wire, with right angles, from an output to an input. To the right, these are the
    /// heights of the two below their nodes' tops. Without ports, it ends wherever that suits.
    pub ports: Option<[f64; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Layout {
    pub size: Point,
    pub nodes: Vec<Rectangle>,
    pub edges: Vec<Route>,
    /// Where wires of one port fork or join.
    pub junctions: Vec<Point>,
}

/// A node grows if the edges without ports need more room on its sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Rectangle {
    /// The top left one.
    pub corner: Point,
    pub size: Point,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Route {
    /// From the source to the target. A slanted piece has room to be drawn as an S.
    pub points: Vec<Point>,
    /// The top left corner of its label.
    pub label: Point,
}

/// The layout is worked out with edges that point down. These index a pair in that frame.
pub(super) const ACROSS: usize = 0;
pub(super) const ALONG: usize = 1;

impl Direction {
    /// Takes a pair into that frame, or back.
    pub(super) fn turn(self, [x, y]: Point) -> Point {
        match self {
            Self::Right => [y, x],
            Self::Down => [x, y],
        }
    }
}
