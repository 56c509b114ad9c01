//! Large systems. Any quadratic cost would pass the tests' patience.

use super::system;
use crate::common::{Folder, column};

#[test]
fn a_thousand_models_initialize_and_step() {
    let folder = Folder::with(&["gain"]);
    let models = Vec::from_iter((1..=1000).rev().map(|model| format!("m{model} gain")));
    let connections = Vec::from_iter((1..1000).map(|model| format!("m{model}.y m{}.u", model + 1)));
    folder.write("system.toml", system(&models, &connections));
    let flags = "--stop-time 0.2 --start-value b=1 --output-variable m1000.y --nodes 2";
    assert_eq!(
        column(
            &folder.master(&format!("run system.toml {flags}")).ok(),
            "m1000.y"
        ),
        [1000.0; 3]
    );
}

#[test]
fn wide_models_are_coupled_across_nodes() {
    const WIDTH: usize = 20_000;
    let folder = Folder::with(&[]);
    folder.write("wide.fmu", fmus::wide(WIDTH));
    let connections = Vec::from_iter((1..=WIDTH).map(|i| format!("a.y[{i}] b.u[{i}] gain = {i}")));
    folder.write("system.toml", system(&["a wide", "b wide"], &connections));
    let result = folder
        .master("run system.toml --nodes 2 --stop-time 0.2 --output-variable 'b.y*'")
        .ok();
    let expected: String = (1..=WIDTH).map(|i| format!(",{}", i + 1)).collect();
    assert!(
        result
            .lines()
            .skip(1)
            .eq(["0", "0.1", "0.2"].map(|time| format!("{time}{expected}")))
    );
}

#[test]
fn a_hub_between_many_nodes_needs_few_acks() {
    let folder = Folder::with(&["gain", "wide100"]);
    let mut models = vec!["hub wide100".to_string()];
    models.extend((1..=100).flat_map(|i| [format!("in{i} gain"), format!("out{i} gain")]));
    let connections = Vec::from_iter((1..=100).flat_map(|i| {
        [
            format!("in{i}.y hub.u[{i}]"),
            format!("hub.y[{i}] out{i}.u"),
        ]
    }));
    folder.write("system.toml", system(&models, &connections));
    assert_eq!(
        folder
            .master("check system.toml --nodes 201")
            .ok()
            .matches("an ack")
            .count(),
        199
    );
}

#[test]
fn separate_algebraic_loops_settle_together() {
    const WIDTH: usize = 10_000;
    let folder = Folder::with(&[]);
    folder.write("wide.fmu", fmus::wide(WIDTH));
    // Their gains differ, and so do the sweeps that they need.
    let gain = |i: usize| (i % 3) as f64 / 16.0;
    let connections = Vec::from_iter((1..=WIDTH).flat_map(|i| {
        [
            format!("a.y[{i}] b.u[{i}]"),
            format!("b.y[{i}] a.u[{i}] gain = {}", gain(i)),
        ]
    }));
    folder.write("system.toml", system(&["a wide", "b wide"], &connections));
    let result = folder
        .master("run system.toml --stop-time 0 --output-variable 'a.y*'")
        .ok();
    let row = result.lines().nth(1).unwrap().split(',').skip(1);
    let found = Vec::from_iter(row.map(|cell| cell.parse::<f64>().unwrap()));
    assert_eq!(found.len(), WIDTH);
    for (i, y) in (1..).zip(found) {
        // Each model adds 1, so y = gain (y + 1) + 1.
        assert!(
            (y - (1.0 + gain(i)) / (1.0 - gain(i))).abs() < 1e-12,
            "{i}: {y}"
        );
    }
}

#[test]
fn gauss_seidel_spreads_over_the_cores_but_keeps_a_loop_together() {
    let folder = Folder::with(&["gain"]);
    let models = ["a", "b", "c", "d"]
        .map(|name| format!("{name} gain start-values.k = 0.5, start-values.b = 1"));
    let shares = fmi_os::cores::available();
    for (connections, nodes) in [
        (["a.y b.u", "b.y c.u", "c.y d.u"].as_slice(), shares.min(4)),
        (&["a.y b.u", "b.y c.u", "c.y a.u", "c.y d.u"], shares.min(2)),
        (&["a.y b.u", "b.y c.u", "c.y d.u", "d.y a.u"], 1),
    ] {
        folder.write("system.toml", system(&models, connections));
        let run = |flags: &str| folder.master(&format!("run system.toml {flags}"));
        let spread = run("--algorithm gauss-seidel").expect(0, &[&format!("in {nodes} node")]);
        assert_eq!(
            spread.stdout,
            run("--algorithm gauss-seidel --nodes 1").ok()
        );
        run("--algorithm jacobi").expect(0, &["in 1 node"]);
    }
}
