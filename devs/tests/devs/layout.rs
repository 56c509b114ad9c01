//! Whatever the graph, its layout can be read: nothing overlaps, and edges join their nodes.

use fastrand::Rng;
use fmi_master_devs::layout::{Border, Direction, Edge, Graph, Node, Point, Rectangle, layout};

fn random_graph(rng: &mut Rng, count: usize, has_ports: bool) -> Graph {
    let size = |rng: &mut Rng| [rng.u8(30..150), rng.u8(30..90)].map(f64::from);
    let mut nodes = Vec::from_iter((0..count).map(|_| Node {
        size: size(rng),
        border: None,
    }));
    let mut ends = Vec::from_iter(
        (0..rng.usize(..=2 * count)).map(|_| [rng.usize(..count), rng.usize(..count)]),
    );
    for border in [Border::First, Border::Last, Border::First] {
        let (own, other) = (nodes.len(), rng.usize(..count));
        ends.extend(rng.bool().then_some(if border == Border::First {
            [own, other]
        } else {
            [other, own]
        }));
        nodes.push(Node {
            size: size(rng),
            border: Some(border),
        });
    }
    let edge = |[from, to]: [usize; 2]| Edge {
        from,
        to,
        label: [rng.u8(..100).into(), 17.0],
        ports: has_ports.then(|| [(); 2].map(|()| 10.0 * f64::from(rng.u8(1..3)))),
    };
    let edges = ends.into_iter().map(edge).collect();
    let direction = if rng.bool() {
        Direction::Right
    } else {
        Direction::Down
    };
    Graph {
        direction,
        nodes,
        edges,
    }
}

fn overlap(a: &Rectangle, b: &Rectangle) -> bool {
    let begins_before_the_end = |a: &Rectangle, b: &Rectangle, axis: usize| {
        a.corner[axis] + 1.0 < b.corner[axis] + b.size[axis]
    };
    (0..2).all(|axis| begins_before_the_end(a, b, axis) && begins_before_the_end(b, a, axis))
}

fn touches(node: &Rectangle, point: Point) -> bool {
    (0..2).all(|axis| (0.0..=node.size[axis]).contains(&(point[axis] - node.corner[axis])))
}

#[test]
fn nothing_overlaps_and_every_edge_joins_its_nodes() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let graph = random_graph(&mut rng, 1 + seed as usize % 9, seed % 2 == 0);
        let drawn = layout(&graph).unwrap();
        assert_eq!(layout(&graph).unwrap(), drawn, "seed {seed}");
        let labels = drawn.edges.iter().zip(&graph.edges);
        let labels = labels.map(|(route, edge)| Rectangle {
            corner: route.label,
            size: edge.label,
        });
        let boxes = Vec::from_iter(drawn.nodes.iter().copied().chain(labels));
        let page = Rectangle {
            corner: [0.0; 2],
            size: drawn.size,
        };
        for (at, one) in boxes.iter().enumerate() {
            assert!(
                touches(&page, [0, 1].map(|axis| one.corner[axis] + one.size[axis])),
                "seed {seed}"
            );
            assert!(
                !boxes[..at].iter().any(|other| overlap(one, other)),
                "seed {seed}"
            );
        }
        let along = usize::from(graph.direction == Direction::Down);
        for (route, edge) in drawn.edges.iter().zip(&graph.edges) {
            let ends = [route.points[0], *route.points.last().unwrap()];
            for (end, node) in [edge.from, edge.to]
                .map(|at| drawn.nodes[at])
                .iter()
                .enumerate()
            {
                assert!(touches(node, ends[end]), "seed {seed}");
                let offset = ends[end][1 - along] - node.corner[1 - along];
                assert!(
                    edge.ports.is_none_or(|ports| ports[end] == offset),
                    "seed {seed}"
                );
            }
            for pair in route.points.windows(2) {
                let piece = Rectangle {
                    corner: [0, 1].map(|axis| pair[0][axis].min(pair[1][axis])),
                    size: [0, 1].map(|axis| (pair[0][axis] - pair[1][axis]).abs()),
                };
                assert!(
                    edge.ports.is_none() || piece.size.contains(&0.0),
                    "seed {seed}"
                );
                assert!(
                    !boxes.iter().any(|other| overlap(&piece, other)),
                    "seed {seed}"
                );
            }
        }
        let middle = |node: &Rectangle| node.corner[along] + node.size[along] / 2.0;
        for (node, place) in graph.nodes.iter().zip(&drawn.nodes) {
            let is_beyond = |other: &Rectangle| match node.border {
                Some(Border::First) => middle(other) + 1.0 < middle(place),
                Some(Border::Last) => middle(other) - 1.0 > middle(place),
                None => false,
            };
            assert!(!drawn.nodes.iter().any(is_beyond), "seed {seed}");
        }
    }
}

#[test]
fn a_graph_that_is_too_large_or_unsound_is_refused() {
    let graph = |count, width, to| Graph {
        nodes: vec![
            Node {
                size: [width, 1.0],
                border: None
            };
            count
        ],
        edges: vec![Edge {
            to,
            ..Edge::default()
        }],
        ..Graph::default()
    };
    assert!(layout(&graph(2, 1.0, 1)).is_ok() && layout(&Graph::default()).is_ok());
    for wrong in [graph(1001, 1.0, 1), graph(2, f64::NAN, 1), graph(2, 1.0, 2)] {
        assert!(layout(&wrong).is_err());
    }
}
