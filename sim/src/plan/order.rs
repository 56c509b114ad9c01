//! The order in which models step.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fmi_system::{Algorithm, Connection, System};
use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

pub struct Order {
    pub algorithm: Algorithm,
    /// Sources first; within a loop, in the order of the system file.
    pub sequence: Vec<usize>,
    /// The positions in the sequence from which no value flows back to an earlier one, and its length.
    pub loop_ends: Vec<usize>,
    /// For each model, its position in the sequence.
    pub position: Vec<usize>,
    /// For each model. Those of one level can step at the same time.
    pub level: Vec<usize>,
}

/// The strongly connected components of a graph: the sets of vertices that can all reach each other.
pub struct Components {
    /// Every edge between them points to a later one. Where that leaves a choice, lower vertices
    /// come first.
    pub members: Vec<Vec<usize>>,
    /// For each vertex, its component.
    pub of: Vec<usize>,
}

impl Components {
    pub fn new(vertices: usize, edges: &[(usize, usize)]) -> Components {
        let mut graph = DiGraph::<(), (), usize>::with_capacity(vertices, edges.len());
        for _ in 0..vertices {
            graph.add_node(());
        }
        graph.extend_with_edges(edges);
        let sorted =
            |it: Vec<NodeIndex<_>>| it.into_iter().map(NodeIndex::index).sorted().collect();
        let found = kosaraju_scc(&graph).into_iter().map(sorted).sorted();
        let Components { mut members, of } = Components::listed(vertices, found.collect());
        let mut waits_for = vec![0; members.len()];
        for &(from, to) in edges {
            waits_for[of[to]] += usize::from(of[from] != of[to]);
        }
        let free = waits_for.iter().positions(|&count| count == 0);
        let mut ready = BinaryHeap::from_iter(free.map(Reverse));
        let mut ordered = Vec::with_capacity(members.len());
        while let Some(Reverse(component)) = ready.pop() {
            let own = std::mem::take(&mut members[component]);
            let next = own
                .iter()
                .flat_map(|&vertex| graph.neighbors(vertex.into()));
            for later in next.map(|it| of[it.index()]).filter(|&it| it != component) {
                waits_for[later] -= 1;
                ready.extend((waits_for[later] == 0).then_some(Reverse(later)));
            }
            ordered.push(own);
        }
        Components::listed(vertices, ordered)
    }

    fn listed(vertices: usize, members: Vec<Vec<usize>>) -> Components {
        let mut of = vec![0; vertices];
        for (component, members) in members.iter().enumerate() {
            members.iter().for_each(|&member| of[member] = component);
        }
        Components { members, of }
    }
}

impl Order {
    /// The models of each group in `solved` stay together, and step as their first does.
    pub fn new(system: &System, solved: &[Vec<usize>], algorithm: Algorithm) -> Order {
        let models = system.models.len();
        let mut together = Vec::from_iter((0..models).map(|model| vec![model]));
        let mut first = Vec::from_iter(0..models);
        for members in solved {
            for &member in members {
                (first[member], together[member]) = (members[0], Vec::new());
            }
            together[members[0]].clone_from(members);
        }
        let links = system.connections.iter().flat_map(Connection::model_edges);
        let links = links.map(|(from, to)| (first[from], first[to]));
        let mut edges = Vec::from_iter(links.sorted().dedup());
        let (mut sequence, mut loop_ends) = (Vec::new(), Vec::new());
        for group in Components::new(models, &edges).members {
            sequence.extend(group.into_iter().flat_map(|model| &together[model]));
            loop_ends.push(sequence.len());
        }
        loop_ends.dedup();
        loop_ends.retain(|&end| end > 0);
        let mut position = vec![0; models];
        for (index, &model) in sequence.iter().enumerate() {
            position[model] = index;
        }
        let mut level = vec![0; models];
        if algorithm == Algorithm::Implicit {
            // A loop's models are iterated without any other in between.
            level.clone_from(&position);
        } else if algorithm == Algorithm::GaussSeidel {
            edges.sort_unstable_by_key(|&(from, to)| position[from].max(position[to]));
            for (from, to) in edges {
                if position[from] < position[to] {
                    level[to] = level[to].max(level[from] + 1);
                } else {
                    // Its old value must still be there when `to` takes its inputs.
                    level[from] = level[from].max(level[to]);
                }
            }
        }
        Order {
            algorithm,
            sequence,
            loop_ends,
            position,
            level: first.into_iter().map(|first| level[first]).collect(),
        }
    }

    /// Whether `source` has already taken a step when `target` takes its inputs for it.
    pub fn steps_before(&self, source: usize, target: usize) -> bool {
        matches!(self.algorithm, Algorithm::GaussSeidel | Algorithm::Implicit)
            && self.position[source] < self.position[target]
    }

    /// The same number for all models that can reach each other along connections.
    pub fn loop_of(&self, model: usize) -> usize {
        (self.loop_ends).partition_point(|&end| end <= self.position[model])
    }
}
