//! Model Exchange together with the master's other features.

use fmi_master::{Hosting, Settings, Simulation, Value, in_process, isolated};

use super::groups::{MASSES, left_position};
use super::kit::*;
use crate::common::{Folder, NODE, column};

fn masses() -> Folder {
    let folder = folder(2, &[("left", MASS), ("right", MASS)]);
    folder.write("system.toml", MASSES);
    folder
}

fn real(simulation: &mut Simulation, name: &str) -> f64 {
    let value = simulation.get(simulation.port(name).unwrap());
    value.unwrap().number().unwrap()
}

#[test]
fn each_rank_of_a_ring_has_its_own_solver() {
    let folder = folder(2, &[("lag", LAG)]);
    let ring = "ring --fmu lag.fmu --nodes 2 --open --send x --step-size 1 --stop-time 3 --start-value node1.u=1";
    let csv = folder.master(ring).ok();
    let first = |time: f64| 1.0 - (-time).exp();
    let mut second = vec![0.0];
    for time in [1.0, 2.0, 3.0] {
        second.push(first(time) + (second[second.len() - 1] - first(time)) * (-1f64).exp());
    }
    assert_follows(&csv, "node1.x", 1e-6, first);
    assert_follows(&csv, "node2.x", 1e-6, |time| second[time as usize]);
}

#[test]
fn a_ring_can_overwrite_a_state() {
    for version in VERSIONS {
        let folder = folder(version, &[("ball", BALL)]);
        let csv = folder
            .master("ring --fmu ball.fmu --nodes 2 --open --stop-time 0.5")
            .ok();
        // The second falls for one more step from where the first has got to.
        let fall = |time: f64| time.max(0.0).powi(2);
        assert_follows(&csv, "node2.h", 1e-12, |time| {
            1.0 - 2.0 * fall(time) + fall(time - 0.1)
        });
    }
}

#[test]
fn a_replayed_command_reaches_any_member_at_its_time() {
    let folder = folder(3, &[("lag", LAG), ("gain", GAIN)]);
    folder.write(
        "system.toml",
        "models = { gain.fmu = 'gain.fmu', lag.fmu = 'lag.fmu' }
        connections = [{ from = 'gain.y', to = 'lag.u' }]",
    );
    let commands = "time,command,name,value\n1.3,set,gain.u,2\n2.7,set,lag.k,0\n";
    folder.write("commands.csv", commands);
    let csv = folder.master("run system.toml --replay commands.csv").ok();
    assert_follows(&csv, "lag.x", 1e-6, |time| {
        2.0 - 2.0 * (1.3 - time.clamp(1.3, 2.7)).exp()
    });
}

#[test]
fn a_sweep_an_estimate_and_a_report_take_a_group() {
    let folder = masses();
    folder
        .master("sweep system.toml --vary b.c=0,1e4 --output-dir cases")
        .ok();
    let [loose, tied] = [1, 2].map(|case| folder.read(&format!("cases/case-000{case}.csv")));
    assert_follows(&loose, "a.x", 1e-7, |time| 1.001 * time.cos());
    assert_follows(&tied, "a.x", 1e-7, left_position);
    let csv = folder
        .master("run system.toml --estimate-error --report page.html")
        .ok();
    assert_eq!(csv, tied);
    assert!(folder.read("page.html").contains("a.x"));
}

#[test]
fn a_simulation_has_the_values_that_a_run_records() {
    let (folder, hosting) = (masses(), Hosting::new(NODE).unwrap());
    let recorded = column(
        &folder.master("run system.toml --start-value b.c=50").ok(),
        "b.x",
    );
    for open in [in_process, isolated] {
        let system = hosting.load(folder.path("system.toml")).unwrap();
        let mut simulation = open(system, &Settings::default(), &hosting).unwrap();
        let stiffness = simulation.port("b.c").unwrap();
        simulation.set(stiffness, Value::Real(50.0)).unwrap();
        for &position in &recorded[..10] {
            assert_eq!(real(&mut simulation, "b.x"), position);
            simulation.step().unwrap();
        }
        simulation.set(stiffness, Value::Real(0.0)).unwrap();
        let [x, w] = ["a.x", "a.w"].map(|name| real(&mut simulation, name));
        simulation.step().unwrap();
        let free = x * 0.1f64.cos() + w * 0.1f64.sin();
        assert!((real(&mut simulation, "a.x") - free).abs() < 1e-8);
        assert!((real(&mut simulation, "a.der_w") + free).abs() < 1e-8);
    }
}
