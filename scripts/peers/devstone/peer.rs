//! DEVStone on the `xdevs` crate: `peer HI|HO WIDTH DEPTH` prints the transitions and seconds.
//!
//! The time is that of the crate's own DEVStone. It does not report its transitions, so they are
//! counted in a second model of the same shape, outside the timing.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use xdevs::devstone::{HI, HO};
use xdevs::modeling::{Atomic, Component, Coupled, OutPort};
use xdevs::simulation::RootCoordinator;

static TRANSITIONS: AtomicU64 = AtomicU64::new(0);

struct Relay {
    component: Component,
    output: OutPort<usize>,
    advance: f64,
}

impl Relay {
    fn boxed(name: &str, advance: f64) -> Box<Self> {
        let mut component = Component::new(name);
        component.add_in_port::<usize>("in");
        let output = component.add_out_port("out");
        Box::new(Self {
            component,
            output,
            advance,
        })
    }
}

impl Atomic for Relay {
    fn get_component(&self) -> &Component {
        &self.component
    }

    fn get_component_mut(&mut self) -> &mut Component {
        &mut self.component
    }

    fn lambda(&self) {
        // SAFETY: xdevs lets a model write its own output port in `lambda`.
        unsafe { self.output.add_value(0) }
    }

    fn delta_int(&mut self) {
        TRANSITIONS.fetch_add(1, Ordering::Relaxed);
        self.advance = f64::INFINITY;
    }

    fn delta_ext(&mut self, _elapsed: f64) {
        TRANSITIONS.fetch_add(1, Ordering::Relaxed);
        self.advance = 0.0;
    }

    fn ta(&self) -> f64 {
        self.advance
    }
}

fn level(is_ho: bool, width: usize, depth: usize) -> Coupled {
    let mut level = Coupled::new("inner");
    for port in ["in", "in2"] {
        level.add_in_port::<usize>(port);
    }
    for port in ["out", "out2"] {
        level.add_out_port::<usize>(port);
    }
    match depth {
        1 => level.add_component(Relay::boxed("inner", f64::INFINITY)),
        _ => level.add_component(Box::new(self::level(is_ho, width, depth - 1))),
    }
    level.add_eic("in", "inner", "in");
    level.add_eoc("inner", "out", "out");
    if depth == 1 {
        return level;
    }
    if is_ho {
        level.add_eic("in", "inner", "in2");
    }
    for index in 1..width {
        let name = index.to_string();
        level.add_component(Relay::boxed(&name, f64::INFINITY));
        level.add_eic(if is_ho { "in2" } else { "in" }, &name, "in");
        if index > 1 {
            level.add_ic(&(index - 1).to_string(), "out", &name, "in");
        }
        if is_ho {
            level.add_eoc(&name, "out", "out2");
        }
    }
    level
}

fn count(is_ho: bool, width: usize, depth: usize) -> u64 {
    let mut top = Coupled::new("top");
    top.add_component(Relay::boxed("seeder", 0.0));
    top.add_component(Box::new(level(is_ho, width, depth)));
    top.add_ic("seeder", "out", "inner", "in");
    top.add_ic("seeder", "out", "inner", "in2");
    RootCoordinator::new(top).simulate(f64::INFINITY);
    // The seeder's one transition is no part of the benchmark.
    TRANSITIONS.load(Ordering::Relaxed) - 1
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [shape, width, depth] = &arguments[..] else {
        panic!("usage: peer HI|HO WIDTH DEPTH");
    };
    let [width, depth] = [width, depth].map(|size| size.parse().expect("a whole number"));
    let is_ho = shape == "HO";
    let create = if is_ho { HO::create } else { HI::create };
    let mut root = RootCoordinator::new(create(width, depth, 0, 0));
    let start = Instant::now();
    root.simulate(f64::INFINITY);
    let seconds = start.elapsed().as_secs_f64();
    println!("{} {seconds}", count(is_ho, width, depth));
}
