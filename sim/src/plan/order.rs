//! The order in which models step.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fmi_system::{Algorithm, System};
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

/// Vertices that can all reach each other, group by group, with every edge between groups
/// pointing to a later one. Where that leaves a choice, lower vertices come first.
pub fn groups(vertices: usize, edges: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), (), usize>::with_capacity(vertices, edges.len());
    for _ in 0..vertices {
        graph.add_node(());
    }
    graph.extend_with_edges(edges);
    let sorted = |group: Vec<NodeIndex<usize>>| {
        let mut group: Vec<usize> = group.into_iter().map(NodeIndex::index).collect();
        group.sort_unstable();
        group
    };
    let mut found: Vec<Vec<usize>> = petgraph::algo::kosaraju_scc(&graph)
        .into_iter()
        .map(sorted)
        .collect();
    found.sort_unstable_by_key(|group| group[0]);
    let group_of = membership(vertices, &found);
    let mut waits_for = vec![0; found.len()];
    for &(_, to) in edges
        .iter()
        .filter(|&&(from, to)| group_of[from] != group_of[to])
    {
        waits_for[group_of[to]] += 1;
    }
    let mut ready: BinaryHeap<_> = (0..found.len())
        .filter(|&group| waits_for[group] == 0)
        .map(Reverse)
        .collect();
    let mut ordered = Vec::with_capacity(found.len());
    while let Some(Reverse(group)) = ready.pop() {
        let next = found[group]
            .iter()
            .flat_map(|&vertex| graph.neighbors(NodeIndex::new(vertex)));
        for later in next
            .map(|vertex| group_of[vertex.index()])
            .filter(|&later| later != group)
        {
            waits_for[later] -= 1;
            ready.extend((waits_for[later] == 0).then_some(Reverse(later)));
        }
        ordered.push(std::mem::take(&mut found[group]));
    }
    ordered
}

/// For each vertex, its group.
pub fn membership(vertices: usize, groups: &[Vec<usize>]) -> Vec<usize> {
    let mut group_of = vec![0; vertices];
    for (group, members) in groups.iter().enumerate() {
        members.iter().for_each(|&member| group_of[member] = group);
    }
    group_of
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
        let links = system.connections.iter().flat_map(|connection| {
            connection
                .terms
                .iter()
                .map(|term| (first[term.from.model], first[connection.to.model]))
        });
        let mut edges: Vec<(usize, usize)> = links.collect();
        edges.sort_unstable();
        edges.dedup();
        let (mut sequence, mut loop_ends) = (Vec::new(), Vec::new());
        for group in groups(models, &edges) {
            sequence.extend(group.into_iter().flat_map(|model| &together[model]));
            loop_ends.push(sequence.len());
        }
        loop_ends.dedup();
        loop_ends.retain(|&end| end > 0);
        let mut position = vec![0; models];
        sequence
            .iter()
            .enumerate()
            .for_each(|(index, &model)| position[model] = index);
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
