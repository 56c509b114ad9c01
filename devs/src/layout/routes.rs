//! Leads each edge from station to station, and gives every layer its place along the graph.

use super::blocks::{Block, PITCH, loop_size};
use super::graph::{ACROSS, ALONG, Layout, Point, Rectangle, Route};
use super::lanes::{Gap, Net};
use super::layers::{LABEL_GAP, Station};
use super::stations::Stations;

impl Stations<'_> {
    /// The layout in the frame whose edges point down.
    pub fn route(&self) -> Layout {
        let mut gaps = self.gaps();
        let mut thickness = vec![0.0_f64; self.layers.count + 1];
        let nodes = self.layers.nodes.iter().zip(&self.blocks);
        let labels = (0..self.graph.edges.len()).filter(|&at| !self.is_loop(at));
        for (layer, size) in (nodes.map(|(node, block)| (node.layer, block.room())))
            .chain(labels.map(|at| (self.layers.labels[at], self.label(at))))
        {
            thickness[layer] = thickness[layer].max(size[ALONG]);
        }
        // Gap k comes before layer k.
        let (mut spans, mut along) = (Vec::new(), 0.0);
        for (gap, thickness) in gaps.iter_mut().zip(thickness) {
            let end = along + gap.settle();
            spans.push([along, end]);
            along = end + thickness;
        }
        let middle = |layer: usize| f64::midpoint(spans[layer][1], spans[layer + 1][0]);
        let rectangle = |(node, block): (&Station, &Block)| Rectangle {
            corner: [
                block.start(node.across),
                (middle(node.layer) - block.size[ALONG] / 2.0).round(),
            ],
            size: block.size,
        };
        let nodes = Vec::from_iter(self.layers.nodes.iter().zip(&self.blocks).map(rectangle));
        let mut stacked = vec![PITCH; nodes.len()];
        let route = |at: usize| {
            let (edge, stations) = (&self.graph.edges[at], &self.layers.edges[at]);
            if stations.is_empty() {
                return self.free_loop(at, nodes[edge.from], &mut stacked[edge.from]);
            }
            let mut labelled = stations.iter().skip(1);
            let label = labelled.find(|station| station.layer == self.layers.labels[at]);
            let label = label.unwrap_or(&stations[1]);
            Route {
                points: self.points(at, &nodes, &gaps, &spans),
                label: [
                    self.label_extent(at, label.across)[0],
                    middle(label.layer) - self.label(at)[ALONG] / 2.0,
                ],
            }
        };
        let edges = (0..self.graph.edges.len()).map(route).collect();
        let junctions = gaps.iter().zip(&spans).flat_map(|(gap, span)| {
            (gap.junctions().into_iter()).map(|[across, offset]| [across, span[0] + offset])
        });
        Layout {
            size: [0.0, along],
            junctions: junctions.collect(),
            nodes,
            edges,
        }
    }

    /// Each move of an edge from one station to the next, with its gap and its net.
    fn moves(&self, at: usize) -> impl Iterator<Item = ([Station; 2], usize, Net)> {
        let (edge, stations) = (&self.graph.edges[at], &self.layers.edges[at]);
        stations.windows(2).enumerate().map(move |(index, pair)| {
            let [from, to] = [pair[0], pair[1]];
            let leaves_output = index == 0 && from.layer == to.layer;
            let net = match index {
                0 => Net::Output(edge.from, from.across as i64),
                _ if index + 2 == stations.len() => Net::Input(edge.to, to.across as i64),
                _ => Net::Edge(at),
            };
            let gap = from.layer.max(to.layer) + usize::from(leaves_output);
            ([from, to], gap, net)
        })
    }

    fn gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::from_iter((0..=self.layers.count).map(|_| Gap::default()));
        for (at, edge) in self.graph.edges.iter().enumerate() {
            for (ends, gap, net) in self.moves(at) {
                match edge.ports {
                    Some(_) => ends
                        .iter()
                        .for_each(|end| gaps[gap].tap(net, end.layer >= gap, end.across)),
                    None => gaps[gap].cross(ends[1].across - ends[0].across),
                }
            }
        }
        gaps
    }

    fn points(
        &self,
        at: usize,
        nodes: &[Rectangle],
        gaps: &[Gap],
        spans: &[[f64; 2]],
    ) -> Vec<Point> {
        let (edge, stations) = (&self.graph.edges[at], &self.layers.edges[at]);
        let (first, last) = (stations[0], stations[stations.len() - 1]);
        let is_forward = edge.ports.is_some() || first.layer < last.layer;
        let side = |node: usize, is_far: bool| {
            nodes[node].corner[ALONG] + if is_far { nodes[node].size[ALONG] } else { 0.0 }
        };
        let mut points = vec![[first.across, side(edge.from, is_forward)]];
        for ([from, to], gap, net) in self.moves(at).filter(|([a, b], ..)| a.across != b.across) {
            let [enters, leaves] = match edge.ports {
                Some(_) => [spans[gap][0] + gaps[gap].offset(net); 2],
                None if is_forward => spans[gap],
                None => [spans[gap][1], spans[gap][0]],
            };
            points.extend([[from.across, enters], [to.across, leaves]]);
        }
        points.push([last.across, side(edge.to, !is_forward)]);
        points.dedup();
        points
    }

    fn free_loop(&self, at: usize, node: Rectangle, stacked: &mut f64) -> Route {
        let [reach, length] = loop_size(self.label(at));
        let side = node.corner[ACROSS] + node.size[ACROSS];
        let start = node.corner[ALONG] + *stacked;
        let (turn, end) = (side + reach, start + length - PITCH);
        *stacked += length;
        Route {
            points: vec![[side, start], [turn, start], [turn, end], [side, end]],
            label: [turn + LABEL_GAP, start],
        }
    }
}
