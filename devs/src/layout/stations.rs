//! Settles where each edge meets its nodes, and where it passes through each layer.

use super::blocks::{Block, PITCH, track_width};
use super::graph::{ACROSS, Direction, Graph, Point};
use super::layers::{LABEL_GAP, Layers, Station};

/// Each edge's stations now include its ends. Only a loop without ports has none.
pub struct Stations<'a> {
    pub graph: &'a Graph,
    pub blocks: Vec<Block>,
    pub layers: Layers,
}

impl<'a> Stations<'a> {
    pub fn new(graph: &'a Graph, blocks: Vec<Block>, layers: Layers) -> Self {
        let mut stations = Self {
            graph,
            blocks,
            layers,
        };
        stations.align_ports();
        stations.add_ports();
        // A wire that has moved may have made room for an earlier one.
        stations.straighten_wires();
        stations.straighten_wires();
        stations.add_free_ends();
        stations
    }

    pub fn is_loop(&self, edge: usize) -> bool {
        self.graph.edges[edge].from == self.graph.edges[edge].to
    }

    pub fn label(&self, edge: usize) -> Point {
        self.graph.direction.turn(self.graph.edges[edge].label)
    }

    /// A label stands above an edge that runs right, and to the right of one that runs down.
    pub fn label_extent(&self, edge: usize, line: f64) -> [f64; 2] {
        let width = self.label(edge)[ACROSS];
        match self.graph.direction {
            Direction::Down if !self.is_loop(edge) => [line + LABEL_GAP, line + LABEL_GAP + width],
            _ => [line - LABEL_GAP / 2.0 - width, line - LABEL_GAP / 2.0],
        }
    }

    /// Moves a node so that a wire from the layer before comes in straight, if there is room.
    fn align_ports(&mut self) {
        let edges = self.graph.edges.iter().zip(&self.layers.edges);
        let short = edges.filter(|(_, stations)| stations.len() == 1);
        let mut wires =
            Vec::from_iter(short.filter_map(|(it, _)| Some((it.from, it.to, it.ports?))));
        wires.retain(|&(from, to, _)| self.layers.nodes[from].layer < self.layers.nodes[to].layer);
        wires.sort_by_key(|&(_, to, _)| (self.layers.nodes[to].layer, to));
        wires.dedup_by_key(|&mut (_, to, _)| to);
        for (from, to, ports) in wires {
            let start = |node: usize| self.blocks[node].start(self.layers.nodes[node].across);
            let Station { layer, across } = self.layers.nodes[to];
            let goal = across + (start(from) + ports[0]) - (start(to) + ports[1]);
            let half = self.blocks[to].room()[ACROSS] / 2.0 + PITCH;
            let swept = [goal.min(across) - half, goal.max(across) + half];
            let in_the_way = |other: &&[f64; 2]| swept[0] < other[1] && other[0] < swept[1];
            if self.occupied(layer).iter().filter(in_the_way).count() == 1 {
                self.layers.nodes[to].across = goal;
            }
        }
    }

    /// The extent of each node and each edge in a layer.
    fn occupied(&self, layer: usize) -> Vec<[f64; 2]> {
        let nodes = self.layers.nodes.iter().zip(&self.blocks);
        let nodes = nodes
            .filter(|(node, _)| node.layer == layer)
            .map(|(node, block)| block.extent(node.across));
        let edges = self.layers.edges.iter().enumerate();
        let edges = edges.filter_map(|(at, stations)| {
            Some(self.extent(at, *stations.iter().find(|station| station.layer == layer)?))
        });
        nodes.chain(edges).collect()
    }

    /// What an edge takes up at a station, with its label if that is there.
    fn extent(&self, edge: usize, Station { layer, across }: Station) -> [f64; 2] {
        let [low, high] = self.label_extent(edge, across);
        match self.layers.labels[edge] == layer {
            true => [low.min(across), high.max(across)],
            false => [across; 2],
        }
    }

    /// Completes each wire's stations with its ports, and with the tracks on which it turns back.
    fn add_ports(&mut self) {
        for (at, edge) in self.graph.edges.iter().enumerate() {
            let Some(ports) = edge.ports else { continue };
            let width = track_width(edge, self.label(at));
            let ends = [edge.from, edge.to].map(|node| self.layers.nodes[node]);
            let stations = &mut self.layers.edges[at];
            let mut track = |node: usize, end: Station, next: Option<&Station>| {
                let goal = next.map_or(f64::MAX, |next| next.across);
                let across = self.blocks[node].take_track(end.across, goal, width);
                Station { across, ..end }
            };
            if ends[1].layer < ends[0].layer {
                stations.push(track(edge.to, ends[1], stations.last()));
            }
            if ends[1].layer <= ends[0].layer {
                stations.insert(0, track(edge.from, ends[0], stations.first()));
            }
            let port = |end: usize, node: usize| Station {
                across: self.blocks[node].start(ends[end].across) + ports[end],
                ..ends[end]
            };
            stations.insert(0, port(0, edge.from));
            stations.push(port(1, edge.to));
        }
    }

    /// Moves a wire's stations in line with a neighbour, wherever there is room.
    fn straighten_wires(&mut self) {
        let mut taken = vec![Vec::new(); self.layers.count];
        for (node, block) in self.layers.nodes.iter().zip(&self.blocks) {
            taken[node.layer].push(block.extent(node.across));
        }
        let mut movable = Vec::new();
        for (at, edge) in self.graph.edges.iter().enumerate() {
            let ends = [edge.from, edge.to].map(|node| self.layers.nodes[node].layer);
            let stations = self.layers.edges[at].iter().enumerate();
            for (index, &station) in stations.filter(|(_, station)| !ends.contains(&station.layer))
            {
                movable.extend(edge.ports.map(|_| (at, index, taken[station.layer].len())));
                taken[station.layer].push(self.extent(at, station));
            }
        }
        for (at, index, own) in movable {
            let stations = &self.layers.edges[at];
            let layer = stations[index].layer;
            let moved = |beside: usize| Station {
                layer,
                across: stations[beside].across,
            };
            let is_free = |station: &Station| {
                let [low, high] = self.extent(at, *station);
                let is_clear = |other: &[f64; 2]| high + 6.0 <= other[0] || other[1] + 6.0 <= low;
                (taken[layer].iter().enumerate())
                    .all(|(slot, other)| slot == own || is_clear(other))
            };
            if let Some(station) = [index - 1, index + 1].map(moved).into_iter().find(is_free) {
                taken[layer][own] = self.extent(at, station);
                self.layers.edges[at][index] = station;
            }
        }
    }

    /// Ends each edge without ports as near as it can to straight, and apart from the others.
    fn add_free_ends(&mut self) {
        let mut sides = vec![[Vec::new(), Vec::new()]; self.blocks.len()];
        for (at, edge) in self.graph.edges.iter().enumerate() {
            let stations = &mut self.layers.edges[at];
            let (None, Some(&first), Some(&last)) = (edge.ports, stations.first(), stations.last())
            else {
                continue;
            };
            stations.insert(0, self.layers.nodes[edge.from]);
            stations.push(self.layers.nodes[edge.to]);
            for (node, next, index) in [(edge.from, first, 0), (edge.to, last, stations.len() - 1)]
            {
                let side = usize::from(next.layer > stations[index].layer);
                sides[node][side].push((next.across, at, index));
            }
        }
        for (node, both) in sides.into_iter().enumerate() {
            let block = &self.blocks[node];
            let start = block.start(self.layers.nodes[node].across);
            for mut ends in both {
                ends.sort_by(|a, b| a.0.total_cmp(&b.0));
                let mut previous = start;
                for (done, &(wish, at, index)) in ends.iter().enumerate() {
                    let last = start + block.size[ACROSS] - PITCH * (ends.len() - done) as f64;
                    previous = wish.min(last).max(previous + PITCH);
                    self.layers.edges[at][index].across = previous;
                }
            }
        }
    }
}
