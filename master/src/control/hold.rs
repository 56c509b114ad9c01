//! Tells from the nodes' own word where a paused run holds.
//!
//! A node finishes the step that it has begun, if its sources have begun that step too. So the run
//! holds at the earliest time to which any node has begun to step, once all have reached it.

use fmi_node::protocol::Held;

pub struct Hold {
    /// How many times the run has been paused.
    pauses: u32,
    /// For each node, its latest word since the last of them.
    nodes: Vec<Option<Held>>,
}

impl Hold {
    pub fn new(nodes: usize) -> Hold {
        Hold {
            pauses: 0,
            nodes: vec![None; nodes],
        }
    }

    pub fn handle_pause(&mut self, paused: bool) {
        self.pauses += u32::from(paused);
        self.nodes.fill(None);
    }

    pub fn handle_held(&mut self, node: usize, held: Held) {
        if held.pause == self.pauses {
            self.nodes[node] = Some(held);
        }
    }

    /// `None` while any of the nodes that still step may yet move the run on.
    pub fn time(&self, stepping: impl Iterator<Item = usize>) -> Option<f64> {
        let (mut reached, mut begun) = (f64::INFINITY, f64::INFINITY);
        for node in stepping {
            let held = self.nodes[node]?;
            (reached, begun) = (reached.min(held.reached), begun.min(held.begun));
        }
        (reached == begun && reached.is_finite()).then_some(reached)
    }
}
