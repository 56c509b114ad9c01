//! Sorts nodes into layers and spaces them out within each, by Sugiyama's method as dugong has it.

use std::collections::VecDeque;

use dugong::graphlib::{self, GraphOptions};
use dugong::{EdgeLabel, GraphLabel, LabelPos, NodeLabel};
use itertools::Itertools;
use petgraph::graph::{DiGraph, NodeIndex};

use super::graph::{ACROSS, ALONG, Border, Direction, Edge, Graph, Point};

/// Between an edge and its label.
pub const LABEL_GAP: f64 = 5.0;

/// Where a node is, or an edge passes through a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Station {
    pub layer: usize,
    pub across: f64,
}

pub struct Layers {
    pub count: usize,
    /// The middle of each node's room.
    pub nodes: Vec<Station>,
    /// For each edge, its stations between its ends, from the source on. A loop has none.
    pub edges: Vec<Vec<Station>>,
    /// For each edge, the layer of its label.
    pub labels: Vec<usize>,
}

/// Whether each edge closes a cycle. Cycles are opened breadth first, which keeps layers few.
pub fn backward_edges(graph: &Graph) -> Vec<bool> {
    let count = graph.nodes.len();
    let mut linked = DiGraph::<(), (), usize>::with_capacity(count, graph.edges.len());
    (0..count).for_each(|_| _ = linked.add_node(()));
    linked.extend_with_edges(graph.edges.iter().rev().map(|edge| (edge.from, edge.to)));
    let mut cycle_of = vec![0; count];
    for (cycle, members) in petgraph::algo::kosaraju_scc(&linked).iter().enumerate() {
        for node in members {
            cycle_of[node.index()] = cycle;
        }
    }
    let is_within_cycle = |edge: &Edge| cycle_of[edge.from] == cycle_of[edge.to];
    let entries = graph.edges.iter().filter(|edge| !is_within_cycle(edge));
    let (mut turn, mut turns) = (vec![None; count], 0..);
    for start in entries.map(|edge| edge.to).chain(0..count) {
        let mut pending = VecDeque::from([start]);
        while let Some(node) = pending.pop_front() {
            if turn[node].is_none() {
                turn[node] = turns.next();
                let next = linked.neighbors(NodeIndex::new(node)).map(NodeIndex::index);
                pending.extend(next.filter(|&next| cycle_of[next] == cycle_of[node]));
            }
        }
    }
    let is_backward = |edge: &Edge| is_within_cycle(edge) && turn[edge.to] <= turn[edge.from];
    graph.edges.iter().map(is_backward).collect()
}

type Dagre = graphlib::Graph<NodeLabel, EdgeLabel, GraphLabel>;

/// `rooms` are the sizes of the nodes, with whatever runs close round them.
pub fn arrange(graph: &Graph, rooms: &[Point], is_backward: &[bool]) -> Layers {
    let mut dagre = Dagre::new(GraphOptions {
        directed: true,
        multigraph: true,
        compound: true,
    });
    dagre.set_graph(GraphLabel {
        nodesep: 32.0,
        edgesep: 18.0,
        ..GraphLabel::default()
    });
    for (index, &[width, height]) in rooms.iter().enumerate() {
        let label = NodeLabel {
            width,
            height,
            ..NodeLabel::default()
        };
        dagre.set_node(index.to_string(), label);
    }
    let downward = |(edge, is_backward): (&Edge, &bool)| match is_backward {
        true => [edge.to, edge.from],
        false => [edge.from, edge.to],
    };
    let ends = Vec::from_iter(graph.edges.iter().zip(is_backward).map(downward));
    let mut links = Vec::from_iter((0..ends.len()).filter(|&at| ends[at][0] != ends[at][1]));
    // Ties keep this order, so wires that run side by side do not cross.
    let port = |at: usize| graph.edges[at].ports.map_or(0.0, |ports| ports[0]);
    links.sort_by(|&a, &b| {
        is_backward[a]
            .cmp(&is_backward[b])
            .then(port(a).total_cmp(&port(b)))
    });
    for &at in &links {
        let size = graph.direction.turn(graph.edges[at].label);
        let label = EdgeLabel {
            width: size[ACROSS].max(1.0),
            height: size[ALONG].max(1.0),
            labeloffset: LABEL_GAP,
            labelpos: match graph.direction {
                Direction::Right => LabelPos::L,
                Direction::Down => LabelPos::R,
            },
            minlen: 1,
            weight: 1.0,
            ..EdgeLabel::default()
        };
        let [from, to] = ends[at].map(|node| node.to_string());
        dagre.set_edge_named(from, to, Some(at.to_string()), Some(label));
    }
    let linked = Vec::from_iter(links.iter().map(|&at| ends[at]));
    hold_borders(&mut dagre, graph, &linked);
    dugong::layout_dagreish(&mut dagre);

    let centre = |node: usize| {
        let label = dagre.node(&node.to_string());
        label
            .and_then(|label| Some([label.x?, label.y?]))
            .unwrap_or_default()
    };
    let centres = Vec::from_iter((0..rooms.len()).map(centre));
    let (mut passes, mut labels) = (vec![Vec::new(); ends.len()], vec![0.0; ends.len()]);
    for at in links {
        let [from, to] = ends[at].map(|node| node.to_string());
        let edge = dagre
            .edge(&from, &to, Some(&at.to_string()))
            .expect("it was added");
        let inner = &edge.points[1..edge.points.len() - 1];
        passes[at].extend(inner.iter().map(|point| [point.x, point.y]));
        labels[at] = edge.y.unwrap_or_default();
        if is_backward[at] {
            passes[at].reverse();
        }
    }
    // All that is in one layer has the same place along the graph.
    let all = centres.iter().chain(passes.iter().flatten());
    let places = all.map(|point| point[ALONG].round() as i64);
    let places = places.sorted_unstable().dedup().collect_vec();
    let layer = |along: f64| places.partition_point(|&place| place < along.round() as i64);
    let stations = |points: &Vec<Point>| {
        let station = |point: &Point| Station {
            layer: layer(point[ALONG]),
            across: point[ACROSS].round(),
        };
        Vec::from_iter(points.iter().map(station))
    };
    Layers {
        count: places.len(),
        nodes: stations(&centres),
        edges: passes.iter().map(stations).collect(),
        labels: labels.into_iter().map(layer).collect(),
    }
}

/// Ties each border's nodes tightly to an unseen one, which keeps every other node further off.
fn hold_borders(dagre: &mut Dagre, graph: &Graph, links: &[[usize; 2]]) {
    for (border, anchor, outer_end) in [(Border::First, "first", 0), (Border::Last, "last", 1)] {
        if graph.nodes.iter().all(|node| node.border != Some(border)) {
            continue;
        }
        dagre.set_node(anchor, NodeLabel::default());
        let mut is_outermost = vec![true; graph.nodes.len()];
        for ends in links {
            is_outermost[ends[1 - outer_end]] = false;
        }
        for index in is_outermost
            .into_iter()
            .positions(|is_outermost| is_outermost)
        {
            let mut label = EdgeLabel::default();
            (label.minlen, label.weight) = match graph.nodes[index].border == Some(border) {
                true => (1, 1.0 + links.len() as f64),
                false => (2, 0.0),
            };
            let (from, to) = match border {
                Border::First => (anchor.to_owned(), index.to_string()),
                Border::Last => (index.to_string(), anchor.to_owned()),
            };
            dagre.set_edge_named(from, to, None::<String>, Some(label));
        }
    }
}
