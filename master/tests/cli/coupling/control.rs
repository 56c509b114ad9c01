//! Steps that vary: by the coupling error, by default, and by ECCO.

use super::kit::{
    BASIC, SOFT, STIFF, algebraic_loop, error, figure, run, write_altered, write_osp,
};
use crate::common::{Folder, column};

const NO_STEP: (&str, &str) = ("stepSize=\"0.01\"", "");

#[test]
fn the_error_follows_the_tolerance_and_the_rows_stay_on_their_grid() {
    let grid = Vec::from_iter((0..=40).map(|row| f64::from(row) / 10.0));
    let methods = ["", "--algorithm gauss-seidel", "--extrapolation 2"];
    let explicit = methods.into_iter().flat_map(|it| [(SOFT, it), (BASIC, it)]);
    for (pair, method) in explicit.chain([(STIFF, ""), (STIFF, "--algorithm implicit")]) {
        let folder = pair.folder();
        for tolerance in [1e-4, 1e-6] {
            let flags = format!("{method} --coupling-tolerance {tolerance} --output-interval 0.1");
            let csv = run(&folder, &flags).ok();
            assert_eq!(column(&csv, "time"), grid);
            // A stiff spring turns a small error of a position into a large one of its force.
            let bound = match pair.spring > 100.0 {
                true => 5.0 * f64::sqrt(tolerance),
                false => 100.0 * tolerance,
            };
            let off = pair.error(&csv);
            assert!(off < bound, "{} {flags}: {off}", pair.fmu);
        }
    }
}

#[test]
fn a_discarded_step_is_repeated_shorter_by_models_that_can_roll_back() {
    let flags = "--coupling-tolerance 0.01 --output-interval 0.1 --start-value b.max_step=0.004";
    for nodes in [1, 2] {
        let ended = run(&SOFT.folder(), &format!("{flags} --nodes {nodes}")).expect(0, &[]);
        assert!(SOFT.error(&ended.stdout) < 1e-3);
        assert!(figure(&ended, "steps") >= 1000.0 && figure(&ended, "repeated") > 0.0);
    }
    run(&BASIC.folder(), flags).expect(1, &["fmi2DoStep returned Discard"]);
}

#[test]
fn steps_end_on_a_table_s_jumps_and_corners() {
    let folder = Folder::with(&["mass"]);
    folder.write(
        "in.csv",
        "time,F\n0,0\n0.123,0\n0.123,1\n0.125,1\n0.125,0\n1.3,0\n3,1.7\n",
    );
    let flags = "--coupling-tolerance 1e-3 --output-interval 1 --stop-time 3 --input-file in.csv";
    let exact = |time: f64| {
        let since = |start: f64| (time - start).max(0.0);
        since(0.125).cos() - since(0.123).cos() + since(1.3) - since(1.3).sin()
    };
    let csv = folder.master(&format!("run mass.fmu {flags}")).ok();
    assert!(error(&csv, "x", exact) < 1e-6);
}

#[test]
fn steps_end_on_a_scenario_s_events() {
    let scenario = "defaults: { action: override, model: m, variable: F }
events: [{ time: 0.123, value: 1 }, { time: 1, value: 3 }, { time: 1.25, action: reset }]
end: 9";
    let exact = |time: f64| {
        let since = |start: f64| (time - start).max(0.0).cos();
        3.0 * since(1.25) - 2.0 * since(1.0) - since(0.123)
    };
    let connected = "connections = [{ from = 'g.y', to = 'm.F' }]";
    for (fmu, connections) in [("mass", ""), ("basicMass", ""), ("basicMass", connected)] {
        let folder = Folder::with(&[fmu, "gain"]);
        let models = format!("models = {{ g.fmu = 'gain.fmu', m.fmu = '{fmu}.fmu' }}");
        folder.write("system.toml", format!("{models}\n{connections}"));
        folder.write("push.yaml", scenario);
        let flags = "--coupling-tolerance 1e-3 --output-interval 1 --scenario push.yaml";
        let csv = run(&folder, &format!("{flags} --stop-time 3")).ok();
        assert!(error(&csv, "m.x", exact) < 1e-5, "{fmu} {connections}");
    }
}

#[test]
fn a_sweep_varies_the_method_and_a_replay_reaches_controlled_steps() {
    let folder = SOFT.folder();
    let vary = "--vary extrapolation=1,2 --vary coupling-tolerance=1e-3,1e-5";
    (folder.master(&format!("sweep system.toml {vary} --output-dir cases"))).ok();
    let flags = "--extrapolation 2 --coupling-tolerance 1e-5";
    assert_eq!(folder.read("cases/case-0004.csv"), run(&folder, flags).ok());

    // The sum of the positions swings as one mass does, from 1 and with the force from 0.5 s on.
    folder.write("log.csv", "time,command,name,value\n0.5,set,a.F,2\n");
    for method in [flags, "--algorithm implicit --step-size 0.001 --nodes 2"] {
        let csv = run(&folder, &format!("{method} --replay log.csv")).ok();
        let [times, a, b] = ["time", "a.x", "b.x"].map(|name| column(&csv, name));
        for (row, time) in times.into_iter().enumerate() {
            let exact = time.cos() + 2.0 - 2.0 * (time - 0.5).max(0.0).cos();
            assert!((a[row] + b[row] - exact).abs() < 1e-4, "{method} at {time}");
        }
    }
}

#[test]
fn steps_end_on_devs_events_even_if_no_model_can_roll_back() {
    let folder = Folder::with(&["basicMass"]);
    folder.write("switch.devs.toml", include_str!("switch.devs.toml"));
    let system = "models = { switch.devs = 'switch.devs.toml', m.fmu = 'basicMass.fmu' }
                  connections = [{ from = 'switch.force', to = 'm.F' }]";
    folder.write("system.toml", system);
    let csv = run(&folder, "--coupling-tolerance 1e-3 --output-interval 1").ok();
    assert!(error(&csv, "m.x", |time| 1.0 - (time - 0.377).max(0.0).cos()) < 1e-6);
}

#[test]
fn where_nothing_gives_a_step_a_continuous_loop_is_right_all_the_same() {
    for pair in [SOFT, BASIC, STIFF] {
        let folder = pair.folder();
        write_altered(&folder, pair.fmu, pair.fmu, &[NO_STEP]);
        let ended = run(&folder, "").expect(0, &["controlled"]);
        assert_eq!(column(&ended.stdout, "time").len(), 41);
        let off = pair.error(&ended.stdout);
        assert!(off < 7e-3, "{} {}: {off}", pair.fmu, pair.spring);
        assert!(!ended.stderr.contains("warning"), "{}", ended.stderr);
        run(&folder, "--step-size 0.001").expect(0, &["done: 4000 steps;"]);
    }
    let folder = SOFT.folder();
    let fixed = (
        "CommunicationStepSize=\"true\"",
        "CommunicationStepSize=\"false\"",
    );
    write_altered(&folder, "mass", "mass", &[NO_STEP, fixed]);
    run(&folder, "").expect(2, &["a, b cannot vary", "give --step-size"]);
    run(&folder, "--coupling-tolerance 0.1").expect(2, &["which a, b cannot"]);
}

#[test]
fn signals_that_are_declared_discrete_are_held_and_their_error_still_counts() {
    for pair in [SOFT, BASIC] {
        let folder = pair.folder();
        let discrete = ("variability=\"continuous\"", "variability=\"discrete\"");
        write_altered(&folder, pair.fmu, pair.fmu, &[discrete]);
        let ended = run(&folder, "--coupling-tolerance 1e-3 --output-interval 0.1");
        let off = pair.error(&ended.ok());
        assert!(off < 0.005, "{}: {off}", pair.fmu);
        let predicted =
            run(&folder, "--extrapolation 1").expect(0, &["no connection is extrapolated"]);
        assert_eq!(predicted.stdout, run(&folder, "").ok());
        run(&folder, "--step-size 0.1").expect(0, &["is too long"]);
    }
}

#[test]
fn inputs_are_held_once_an_algebraic_loop_has_made_their_prediction_unstable() {
    let folder = algebraic_loop(-0.8);
    write_altered(&folder, "gain", "gain", &[("Order=\"2\"", "Order=\"0\"")]);
    folder.write("offset.csv", "time,a.b\n0,1\n0.5,2\n");
    let flags = "--coupling-tolerance 1e-3 --output-interval 0.1 --input-file offset.csv";
    let csv = run(&folder, flags)
        .expect(0, &["inputs were held from"])
        .stdout;
    let exact = |time: f64| if time > 0.5 { 2.0 } else { 1.0 } / 1.8;
    assert!(error(&csv, "b.y", exact) < 0.01);
}

#[test]
fn ecco_keeps_each_step_s_residual_energy_near_its_tolerance() {
    let folder = SOFT.folder();
    let [coarse, fine] = [1e-5, 1e-7].map(|tolerance| {
        write_osp(&folder, tolerance);
        let ended = folder.master("run OspSystemStructure.xml").expect(0, &[]);
        assert_eq!(column(&ended.stdout, "time").len(), 81);
        let energy = ended.stderr.split("residual energy ").nth(1).unwrap();
        let energy: f64 = energy.split(';').next().unwrap().parse().unwrap();
        assert!((0.1..1.0).contains(&(energy / figure(&ended, "steps") / tolerance)));
        SOFT.error(&ended.stdout)
    });
    // Held inputs are of the first order, and the residual energy of a step is of the second.
    assert!((7.0..14.0).contains(&(coarse / fine)), "{coarse}, {fine}");
    run(&folder, "--algorithm ecco").expect(2, &["power bond"]);
}

#[test]
fn the_estimate_finds_the_true_error_of_each_method_and_the_report_plots_the_steps() {
    let folder = SOFT.folder();
    write_osp(&folder, 1e-6);
    for method in [
        "system.toml --extrapolation 1",
        "system.toml --algorithm implicit",
        "system.toml --coupling-tolerance 1e-3",
        "OspSystemStructure.xml",
    ] {
        let flags = "--output-interval 0.1 --output-variable b.x --estimate-error --report r.html";
        let ended = folder
            .master(&format!("run {method} {flags}"))
            .expect(0, &[]);
        let true_error = error(&ended.stdout, "b.x", |time| SOFT.exact(time)[1]);
        let after = ended
            .stderr
            .split("of its range  ")
            .nth(1)
            .expect(&ended.stderr);
        let estimate: f64 = after.split(' ').next().unwrap().parse().unwrap();
        let ratio = estimate / true_error;
        assert!((0.7..1.5).contains(&ratio), "{method}: {ratio}");
        let has_plot = folder.read("r.html").contains("Step size in s");
        assert_eq!(has_plot, !method.contains("extrapolation"));
    }
}
