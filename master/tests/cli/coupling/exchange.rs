//! Each method where a group of Model Exchange FMUs is coupled to a Co-Simulation FMU.

use fmi_master::{Hosting, Settings, Value};

use super::checkpoints::assert_resumes;
use super::kit::{Pair, SOFT, error, figure, run};
use super::placement::{METHODS, positions};
use crate::common::{Folder, NODE, column};
use crate::exchange::kit::{GAIN, MASS, folder};

const UNDAMPED: Pair = Pair {
    damper: 0.0,
    ..SOFT
};

/// `a` is solved together with a gain on each of its connections to `b`.
fn mixed(version: u8) -> Folder {
    let folder = folder(version, &[("solved", MASS), ("gain", GAIN)]);
    folder.write("mass.fmu", fmus::parts("mass").zip());
    let system = "experiment = { stop-time = 4, step-size = 0.01, tolerance = 1e-8 }
        models.a = { fmu = 'solved.fmu', start-values = { x = 1, c = 4 } }
        models.inward.fmu = 'gain.fmu'
        models.outward.fmu = 'gain.fmu'
        models.b.fmu = 'mass.fmu'
        connections = [
          { from = 'b.x', to = 'inward.u' }, { from = 'inward.y', to = 'a.xo' },
          { from = 'a.Fc', to = 'outward.u' }, { from = 'outward.y', to = 'b.F' },
        ]";
    folder.write("system.toml", system);
    folder
}

#[test]
fn a_group_follows_predicted_inputs_and_rolls_back() {
    for (version, flags, order) in [
        (1, "--extrapolation 1", 2.0),
        (2, "--extrapolation 1 --algorithm gauss-seidel", 2.0),
        (3, "--extrapolation 2", 2.0),
        (2, "--algorithm implicit", 2.0),
        (3, "--algorithm implicit --extrapolation 0", 1.0),
    ] {
        let folder = mixed(version);
        let [coarse, fine] = [0.02, 0.01]
            .map(|step| UNDAMPED.error(&run(&folder, &format!("{flags} --step-size {step}")).ok()));
        let found = (coarse / fine).log2();
        assert!(found > order - 0.15, "{flags}: {coarse}, {fine}");
    }
    run(&mixed(1), "--algorithm implicit").expect(2, &["a, outward cannot roll back"]);
}

#[test]
fn the_step_is_controlled_between_groups_and_needs_no_control_within_one() {
    for version in [1, 3] {
        let flags = "--coupling-tolerance 1e-5 --output-interval 0.1";
        let ended = run(&mixed(version), flags).expect(0, &[]);
        assert!(UNDAMPED.error(&ended.stdout) < 5e-4);
        assert!(figure(&ended, "steps") < 10_000.0);
    }
    let folder = mixed(2);
    let system = folder.read("system.toml").replace("step-size = 0.01,", "");
    folder.write("system.toml", system.replace("'mass.fmu'", "'solved.fmu'"));
    let ended = run(&folder, "").expect(0, &["done: 40 steps;"]);
    assert!(UNDAMPED.error(&ended.stdout) < 1e-7);
    assert!(!ended.stderr.contains("warning"), "{}", ended.stderr);
}

#[test]
fn controlled_steps_end_on_the_jumps_of_a_group_s_table() {
    let folder = folder(1, &[("gain", GAIN)]);
    folder.write("mass.fmu", fmus::parts("basicMass").zip());
    let system = "models = { g.fmu = 'gain.fmu', m.fmu = 'mass.fmu' }
                  connections = [{ from = 'g.y', to = 'm.F' }]";
    folder.write("system.toml", system);
    folder.write("in.csv", "time,g.u\n0,0\n0.377,0\n0.377,1\n");
    let flags = "--coupling-tolerance 1e-3 --output-interval 1 --input-file in.csv";
    let csv = run(&folder, flags).ok();
    assert!(error(&csv, "m.x", |time| 1.0 - (time - 0.377).max(0.0).cos()) < 1e-4);
}

#[test]
fn placement_and_checkpoints_change_no_byte() {
    let folder = mixed(2);
    let system = folder.read("system.toml");
    for method in [METHODS[0], METHODS[4]] {
        folder.write("system.toml", &system);
        assert_resumes(&folder, &format!("run system.toml {method}"), [0.5, 1.23]);
        let flags = format!("{method} --stop-time 0.5");
        let alone = run(&folder, &flags).ok();
        // The caller is then the node of `b`, and reaches the group through proxies.
        folder.write("system.toml", format!("{system}\nmodels.b.node = 'first'"));
        assert_eq!(run(&folder, &flags).ok(), alone, "{method}");
    }
    run(&mixed(1), "--checkpoint run.checkpoint").expect(2, &["cannot serialize"]);
}

#[test]
fn a_simulation_with_a_group_returns_to_a_saved_state() {
    let (folder, hosting) = (mixed(3), Hosting::new(NODE).unwrap());
    let rows = column(&run(&folder, "--start-value outward.k=2").ok(), "b.x");
    for open in [fmi_master::isolated, fmi_master::in_process] {
        let system = hosting.load(folder.path("system.toml")).unwrap();
        let simulation = &mut open(system, &Settings::default(), &hosting).unwrap();
        let gain = simulation.port("outward.k").unwrap();
        simulation.set(gain, Value::Real(2.0)).unwrap();
        assert_eq!(positions(simulation, 5), rows[1..6]);
        let saved = simulation.save().unwrap();
        simulation.set(gain, Value::Real(5.0)).unwrap();
        assert_ne!(positions(simulation, 5), rows[6..11]);
        simulation.set(gain, Value::Real(7.0)).unwrap();
        simulation.restore(&saved).unwrap();
        assert_eq!(positions(simulation, 5), rows[6..11]);
        simulation.reset().unwrap();
        simulation.restore(&saved).unwrap();
        assert_eq!(positions(simulation, 5), rows[6..11]);
    }
}
