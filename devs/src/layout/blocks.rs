//! Each node with what runs close round it: its loops, and the wires that turn back past it.

use super::graph::{ACROSS, ALONG, Edge, Graph, Point};
use super::layers::LABEL_GAP;

/// Between parallel lines.
pub const PITCH: f64 = 14.0;

#[derive(Clone, Default)]
pub struct Block {
    pub size: Point,
    /// Kept free on both sides for wires, which pass on the side that they go on from.
    tracks: f64,
    tracks_taken: [f64; 2],
    /// Kept free on one side for the loops without ports, which are stacked along the node.
    loops: f64,
    /// How long the longest label of a loop with ports is.
    longest_label: f64,
}

/// How far a loop without ports reaches out from its node, and how much of the side it takes.
pub fn loop_size(label: Point) -> Point {
    [2.0 * PITCH, label[ALONG].max(PITCH) + PITCH]
}

/// The width of a wire's track, in which a loop also has its label.
pub fn track_width(edge: &Edge, label: Point) -> f64 {
    match edge.from == edge.to {
        true => PITCH + (label[ACROSS] + LABEL_GAP),
        false => PITCH,
    }
}

pub fn blocks(graph: &Graph, is_backward: &[bool]) -> Vec<Block> {
    let mut blocks = vec![Block::default(); graph.nodes.len()];
    let mut free_ends = vec![[0.0; 2]; blocks.len()];
    for (edge, &is_backward) in graph.edges.iter().zip(is_backward) {
        let label = graph.direction.turn(edge.label);
        let source = &mut blocks[edge.from];
        match (edge.ports, edge.from == edge.to) {
            (None, true) => {
                let [reach, length] = loop_size(label);
                source.loops = source.loops.max(reach + LABEL_GAP + label[ACROSS]);
                source.size[ALONG] += length;
            }
            (None, false) => {
                free_ends[edge.from][usize::from(!is_backward)] += 1.0;
                free_ends[edge.to][usize::from(is_backward)] += 1.0;
            }
            (Some(_), true) => {
                source.tracks += track_width(edge, label);
                source.longest_label = source.longest_label.max(label[ALONG]);
            }
            (Some(_), false) if is_backward => {
                source.tracks += PITCH;
                blocks[edge.to].tracks += PITCH;
            }
            (Some(_), false) => {}
        }
    }
    for ((block, node), ends) in blocks.iter_mut().zip(&graph.nodes).zip(free_ends) {
        let (given, ends) = (graph.direction.turn(node.size), f64::max(ends[0], ends[1]));
        let needed = |length: f64| if length > 0.0 { length + PITCH } else { 0.0 };
        block.size = [
            given[ACROSS].max(needed(PITCH * ends)),
            given[ALONG].max(needed(block.size[ALONG])),
        ];
    }
    blocks
}

impl Block {
    pub fn room(&self) -> Point {
        [
            self.size[ACROSS] + 2.0 * self.tracks + self.loops,
            self.size[ALONG].max(self.longest_label),
        ]
    }

    /// Where its room begins and ends, given the middle.
    pub fn extent(&self, middle: f64) -> [f64; 2] {
        [-0.5, 0.5].map(|side| middle + side * self.room()[ACROSS])
    }

    /// Where the node begins, given the middle of its room.
    pub fn start(&self, middle: f64) -> f64 {
        (middle - self.room()[ACROSS] / 2.0 + self.tracks).round()
    }

    /// Gives out the next track, on the side towards `goal`.
    pub fn take_track(&mut self, middle: f64, goal: f64, width: f64) -> f64 {
        let (start, is_after) = (self.start(middle), goal >= middle);
        let taken = &mut self.tracks_taken[usize::from(is_after)];
        *taken += width;
        match is_after {
            true => start + self.size[ACROSS] + self.loops + *taken,
            false => start - *taken,
        }
    }
}
