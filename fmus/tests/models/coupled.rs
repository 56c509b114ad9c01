//! The examples' models, coupled by a plain loop and compared with one monolithic system.

use crate::{Rig, started};
use fmi_sys::Value::{Boolean, Integer, Real};

type Connection<'a> = (usize, &'a str, usize, &'a str);

fn jacobi_step(models: &mut [Rig], connections: &[Connection], step: f64) {
    let read = |&(from, output, ..): &Connection| models[from].get(output);
    let values: Vec<_> = connections.iter().map(read).collect();
    for (&(.., to, input), value) in connections.iter().zip(values) {
        models[to].set(input, value);
    }
    models.iter_mut().for_each(|model| model.step(step));
}

/// The first state after one second from zero, by the midpoint method with tiny steps.
fn monolithic<const N: usize>(rates: impl Fn([f64; N]) -> [f64; N]) -> f64 {
    let advance = |x: [f64; N], rate: [f64; N], d: f64| std::array::from_fn(|i| x[i] + d * rate[i]);
    let midpoint = |x, _| advance(x, rates(advance(x, rates(x), 5e-6)), 1e-5);
    (0..100_000).fold([0.0; N], midpoint)[0]
}

fn assert_converges(
    models: impl Fn() -> [Rig; 2],
    connections: &[Connection],
    output: &str,
    exact: f64,
) {
    let [coarse, fine] = [1000, 10_000].map(|steps| {
        let mut models = models();
        (0..steps).for_each(|_| jacobi_step(&mut models, connections, 1.0 / f64::from(steps)));
        (models[0].number(output) / exact - 1.0).abs()
    });
    assert!(
        fine < coarse / 8.0 && fine < 2e-3,
        "relative errors {coarse} and {fine}"
    );
}

#[test]
fn the_plant_is_accurate_at_a_long_step() {
    let mut plant = started("plant", &[("x", Real(1.0))]);
    plant.step(1.0);
    let w = 6f64.sqrt();
    let exact = (-2f64).exp() * (w.cos() + 2.0 / w * w.sin());
    assert!((plant.number("x") - exact).abs() < 1e-9);
}

#[test]
fn a_plant_without_mass_fails_and_says_why() {
    let mut plant = started("plant", &[("m", Real(0.0))]);
    plant.assert_stops(0.1, &["mass must be positive"]);
}

#[test]
fn plant_and_controller_converge() {
    let exact =
        monolithic(|[x, v, i]| [v, 10.0 * (1.0 - x) + 20.0 * i - 10.0 * x - 4.0 * v, 1.0 - x]);
    let models = || [started("plant", &[]), started("pi", &[])];
    assert_converges(models, &[(0, "x", 1, "x"), (1, "F", 0, "F")], "x", exact);
}

#[test]
fn chassis_and_wheel_converge() {
    let exact = monolithic(|[z, v, zw, vw]| {
        let force = 15e3 * (z - zw) + 1e3 * (v - vw);
        [v, -force / 400.0, vw, (force + 150e3 * (0.1 - zw)) / 40.0]
    });
    let models = || {
        [
            started("chassis", &[]),
            started("wheel", &[("road", Real(0.1))]),
        ]
    };
    assert_converges(
        models,
        &[(1, "z", 0, "zw"), (1, "v", 0, "vw"), (0, "F", 1, "F")],
        "z",
        exact,
    );
}

#[test]
fn the_table_keeps_a_ball_between_its_walls() {
    let mut models = [
        started("tableBall", &[("speed", Real(2.0))]),
        started("table", &[]),
    ];
    let connections = [
        (0, "x", 1, "x2"),
        (0, "direction", 1, "direction2"),
        (1, "command2", 0, "command"),
    ];
    let mut directions = Vec::new();
    for _ in 0..1000 {
        jacobi_step(&mut models, &connections, 0.02);
        assert!((0.0..10.0).contains(&models[0].number("x")));
        directions.push(models[0].get("direction"));
    }
    directions.dedup();
    assert_eq!(directions, [1, -1, 1, -1, 1].map(Integer));
}

#[test]
fn each_change_of_reverse_turns_the_ball_once() {
    let mut ball = started("tableBall", &[]);
    let positions = [false, true, true, false, false].map(|reverse| {
        ball.set("reverse", Boolean(reverse));
        ball.step(1.0);
        ball.number("x")
    });
    assert_eq!(positions, [6.0, 5.0, 4.0, 5.0, 6.0]);
}
