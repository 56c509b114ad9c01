//! Lays out a directed graph in layers: sizes and edges in, positions and routes out.
//!
//! ```
//! use fmi_master_devs::layout::{Edge, Graph, Node, layout};
//!
//! let block = Node { size: [80.0, 40.0], ..Node::default() };
//! let wire = Edge { from: 0, to: 1, ports: Some([20.0, 20.0]), ..Edge::default() };
//! let drawn = layout(&Graph { nodes: vec![block; 2], edges: vec![wire], ..Graph::default() })?;
//! assert!(drawn.nodes[0].corner[0] + 80.0 < drawn.nodes[1].corner[0]);
//! # Ok::<(), String>(())
//! ```

mod blocks;
mod graph;
mod lanes;
mod layers;
mod routes;
mod stations;

use itertools::Itertools;

use graph::ACROSS;
pub use graph::{Border, Direction, Edge, Graph, Layout, Node, Point, Rectangle, Route};

const MAX_NODES: usize = 1000;
const MAX_EDGES: usize = 2000;
const MAX_LENGTH: f64 = 1e7;
const MARGIN: f64 = 18.0;

/// The same graph always gets the same layout. The error says why a graph cannot have one.
pub fn layout(graph: &Graph) -> Result<Layout, String> {
    check(graph)?;
    let is_backward = layers::backward_edges(graph);
    let blocks = blocks::blocks(graph, &is_backward);
    let rooms = Vec::from_iter(blocks.iter().map(blocks::Block::room));
    let layers = layers::arrange(graph, &rooms, &is_backward);
    let mut layout = stations::Stations::new(graph, blocks, layers).route();

    let turn = |pair| graph.direction.turn(pair);
    let nodes = layout.nodes.iter().map(|node| (node.corner, node.size));
    let routes = layout.edges.iter().zip(&graph.edges);
    let routes = routes.flat_map(|(route, edge)| {
        let points = route.points.iter().map(|point| (*point, [0.0; 2]));
        points.chain([(route.label, turn(edge.label))])
    });
    let sides = |(corner, size): (Point, Point)| [corner[ACROSS], corner[ACROSS] + size[ACROSS]];
    let extent = nodes.chain(routes).flat_map(sides).minmax();
    let (low, high) = extent.into_option().unwrap_or_default();
    let place = |point: &mut Point| *point = turn([point[0] + MARGIN - low.floor(), point[1]]);
    for node in &mut layout.nodes {
        place(&mut node.corner);
        node.size = turn(node.size);
    }
    for route in &mut layout.edges {
        route.points.iter_mut().for_each(place);
        place(&mut route.label);
    }
    layout.junctions.iter_mut().for_each(place);
    layout.size = turn([high.ceil() - low.floor() + 2.0 * MARGIN, layout.size[1]]);
    Ok(layout)
}

fn check(Graph { nodes, edges, .. }: &Graph) -> Result<(), String> {
    if nodes.len() > MAX_NODES || edges.len() > MAX_EDGES {
        return Err(format!(
            "a diagram has at most {MAX_NODES} boxes and {MAX_EDGES} arrows"
        ));
    }
    let is_allowed = |at: usize, barred| at < nodes.len() && nodes[at].border != Some(barred);
    let fits = |it: &Edge| is_allowed(it.from, Border::Last) && is_allowed(it.to, Border::First);
    if !edges.iter().all(fits) {
        return Err("an edge ends at a node that is missing, or on the wrong border".into());
    }
    let of_edges = edges
        .iter()
        .flat_map(|edge| [edge.label, edge.ports.unwrap_or_default()]);
    let mut lengths = nodes.iter().map(|node| node.size).chain(of_edges).flatten();
    match lengths.all(|length| (0.0..=MAX_LENGTH).contains(&length)) {
        true => Ok(()),
        false => Err(format!("a length is not from 0 to {MAX_LENGTH}")),
    }
}
