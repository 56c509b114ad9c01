//! Every method gives the same bytes wherever its models are, and whoever steps them.

use fmi_master::{Experiment, Hosting, Settings, Simulation, Value};

use super::kit::{BASIC, SOFT, run, write_osp};
use crate::common::{Folder, MASTER, NODE, column, free_domain};

pub const METHODS: [&str; 6] = [
    "--extrapolation 2",
    "--extrapolation 1 --algorithm gauss-seidel",
    "--algorithm implicit",
    "--coupling-tolerance 1e-3",
    "--coupling-tolerance 1e-3 --algorithm implicit",
    "--coupling-tolerance 1e-3 --algorithm gauss-seidel --extrapolation 2",
];

/// Runs the system with these of its nodes started by hand.
pub fn run_with_remotes(folder: &Folder, nodes: &[&str], flags: &str) -> String {
    let (domain, _claim) = free_domain();
    let start = |node| {
        let flags = format!("--system system.toml --name {node} --domain {domain}");
        folder.start(NODE, &flags)
    };
    let followers = Vec::from_iter(nodes.iter().map(start));
    let remotes = String::from_iter(nodes.iter().map(|node| format!(" --remote {node}")));
    let command = format!("run system.toml --domain {domain} --timeout 20{remotes} {flags}");
    let csv = folder.start(MASTER, &command).wait().ok();
    followers.into_iter().for_each(|it| drop(it.wait().ok()));
    csv
}

#[test]
fn processes_transports_and_the_clock_change_no_byte() {
    let (soft, basic) = (SOFT.folder(), BASIC.folder());
    let explicit = METHODS.iter().filter(|it| !it.contains("implicit"));
    let cases = METHODS.iter().map(|it| (&soft, it));
    for (folder, method) in cases.chain(explicit.map(|it| (&basic, it))) {
        let flags = format!("{method} --stop-time 1");
        let alone = run(folder, &format!("{flags} --nodes 1")).ok();
        for placement in ["", "--transport dds", "--transport dds --real-time=50"] {
            let apart = run(folder, &format!("{flags} --nodes 2 {placement}")).ok();
            assert_eq!(apart, alone, "{method} {placement}");
        }
    }
    write_osp(&soft, 1e-4);
    let ecco = |nodes| soft.master(&format!("run OspSystemStructure.xml --nodes {nodes}"));
    assert_eq!(ecco(1).ok(), ecco(2).ok());
}

#[test]
fn nodes_that_are_started_by_hand_change_no_byte() {
    let folder = SOFT.folder_with(["node = 'left'", "node = 'right'"]);
    for method in [METHODS[0], METHODS[4]] {
        let flags = format!("{method} --stop-time 0.2");
        let here = run(&folder, &flags).ok();
        for remotes in [&["left"][..], &["left", "right"]] {
            assert_eq!(run_with_remotes(&folder, remotes, &flags), here, "{method}");
        }
    }
}

#[test]
fn a_model_in_another_process_that_fails_or_ends_the_run_is_named_and_the_rows_are_kept() {
    let folder = Folder::with(&["faulty", "gain"]);
    let system = "experiment = { stop-time = 1, step-size = 0.1, algorithm = 'implicit' }
                  models = { g.fmu = 'gain.fmu', f.fmu = 'faulty.fmu' }";
    folder.write("system.toml", system);
    for (fault, status) in FAULTS {
        let flags = format!("--nodes 2 --start-value f.at=0.4 --start-value f.fault={fault}");
        let ended = run(&folder, &flags).expect(status, &["f (node \"node2\")", "t = 0.4"]);
        assert_eq!(column(&ended.stdout, "time").len(), 5, "{fault}");
    }
}

const FAULTS: [(&str, i32); 3] = [("error", 1), ("segfault", 1), ("terminate", 0)];

pub fn positions(simulation: &mut Simulation, steps: usize) -> Vec<f64> {
    let port = simulation.port("b.x").unwrap();
    let mut next = |_| {
        simulation.step().unwrap();
        simulation.get(port).unwrap().number().unwrap()
    };
    (0..steps).map(&mut next).collect()
}

#[test]
fn a_simulation_gives_the_run_s_values_again_after_a_restore_and_a_reset() {
    let hosting = Hosting::new(NODE).unwrap();
    let (slow, even) = (SOFT.folder_with(["step-size = 0.03", ""]), SOFT.folder());
    let implicit = Some("implicit".parse().unwrap());
    for (folder, flags, algorithm, coupling_tolerance) in [
        (&slow, "", None, None),
        (&even, METHODS[4], implicit, Some(1e-3)),
    ] {
        let csv = run(folder, &format!("{flags} --extrapolation 2")).ok();
        let rows = &column(&csv, "b.x")[1..31];
        let experiment = Experiment {
            extrapolation: Some(2),
            coupling_tolerance,
            ..Experiment::default()
        };
        let settings = Settings {
            experiment,
            algorithm,
            ..Settings::default()
        };
        for open in [fmi_master::isolated, fmi_master::in_process] {
            let system = hosting.load(folder.path("system.toml")).unwrap();
            let simulation = &mut open(system, &settings, &hosting).unwrap();
            assert_eq!(positions(simulation, 10), rows[..10]);
            let (saved, force) = (simulation.save().unwrap(), simulation.port("a.F").unwrap());
            simulation.set(force, Value::Real(5.0)).unwrap();
            assert_ne!(positions(simulation, 20), rows[10..]);
            simulation.save().unwrap();
            simulation.restore(&saved).unwrap();
            assert_eq!(positions(simulation, 20), rows[10..]);
            simulation.reset().unwrap();
            assert_eq!(positions(simulation, 30), rows);
            simulation.restore(&saved).unwrap();
            assert_eq!(simulation.time(), 0.1);
            assert_eq!(positions(simulation, 20), rows[10..]);
        }
    }
    let folder = BASIC.folder();
    let system = hosting.load(folder.path("system.toml")).unwrap();
    let mut simulation = fmi_master::isolated(system, &Settings::default(), &hosting).unwrap();
    let refusal = simulation.save().err().unwrap();
    assert!(refusal.message.contains("a, b cannot save"));
}
