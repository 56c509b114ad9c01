//! DEVS files through the command line: their own commands, and `run`.

mod events;

use crate::common::{Folder, MASTER, column};

const FIGURE_6: &str = r#"[atomic.M]
inputs = { x1 = "int" }
state = { v = 0 }
initial = "P4"
phases = { P4 = {} }
external = [
    { from = "P4", on = "x1", guard = "v > 3", to = "P4" },
    { from = "P4", on = "x1", guard = "v > 1", to = "P4" },
]"#;

fn example(name: &str) -> Folder {
    let folder = Folder::with(&[]);
    folder
        .master(&format!("example {name} --output-dir ."))
        .ok();
    folder
}

fn last(csv: &str, name: &str) -> f64 {
    column(csv, name).pop().unwrap()
}

#[test]
fn a_broken_rule_stops_check_build_and_run() {
    let folder = Folder::with(&[]);
    folder.write("m.devs.toml", FIGURE_6);
    let finding = ["CIR1", "AM1.TX1 and AM1.TX2", "v = 4", "m.devs.toml:8:"];
    folder.master("devs check m.devs.toml").expect(1, &finding);
    folder
        .master("devs build m.devs.toml --output-file m.fmu")
        .expect(1, &finding);
    assert!(!folder.path("m.fmu").exists());
    let said = folder.master("run m.devs.toml").expect(2, &finding).stderr;
    assert!(said.starts_with("error[CIR1]"), "{said}");
    // The table and the diagram help to mend it.
    assert!(
        folder
            .master("devs table m.devs.toml")
            .ok()
            .contains("| AM1.TX2 | `P4` |")
    );
    assert!(
        folder
            .master("devs diagram m.devs.toml")
            .ok()
            .starts_with("<svg")
    );

    folder.write("m.devs.toml", FIGURE_6.replace("v > 1", "v <= 3"));
    assert_eq!(
        folder.master("devs check m.devs.toml").ok(),
        "m.devs.toml: all five rules hold\n"
    );
    folder.write("m.devs.toml", FIGURE_6.replace("v > 1", "v * v < 3"));
    assert!(
        folder
            .master("devs check m.devs.toml")
            .ok()
            .contains("undecided")
    );
    let warning = ["warning: m.devs.toml has", "devs check m.devs.toml"];
    folder.master("run m.devs.toml").expect(0, &warning);
}

#[test]
fn bad_usage_is_refused_and_loses_nothing() {
    let folder = example("bank");
    let model = folder.read("bank.devs.toml");
    folder
        .master("devs table bank.devs.toml --output-file ./bank.devs.toml")
        .expect(2, &["the model itself"]);
    assert_eq!(folder.read("bank.devs.toml"), model);
    folder
        .master("devs check absent.devs.toml")
        .expect(2, &["cannot read absent.devs.toml"]);
    let mut build = folder.command(MASTER, "devs build bank.devs.toml");
    build.env("RUSTC", folder.path("absent"));
    folder.spawn(build).wait().expect(1, &["cannot run rustc"]);
}

#[test]
fn run_records_the_state_and_traces_on_request() {
    let folder = example("barrel");
    let run = folder.master(
        "run barrel.devs.toml --step-size 7.5 --start-value inflow=2 --start-value devs.trace=true",
    );
    let csv = run
        .expect(0, &["trace 5 Barrel AM1.TY1", "trace 30 Barrel AM1.TY1"])
        .stdout;
    assert_eq!(column(&csv, "barrels"), [0.0, 1.0, 3.0, 4.0, 6.0]);
    assert!((column(&csv, "level")[1] - 5.0).abs() < 1e-9);
}

#[test]
fn the_thermostat_holds_the_room_in_its_band() {
    let csv = example("thermostat").master("run system.toml").ok();
    let temperatures = column(&csv, "room.temperature");
    // With the heater on from the second step, the room tends to 35 degrees in 3000 s.
    let cooled = 5.0 + 11.0 * (-1.0 / 3000.0_f64).exp();
    assert!(
        (temperatures[60] - (35.0 + (cooled - 35.0) * (-599.0 / 3000.0_f64).exp())).abs() < 1e-8
    );
    assert!(
        temperatures[100..]
            .iter()
            .all(|t| (20.48..21.52).contains(t))
    );
    assert!(last(&csv, "thermostat.starts") > 5.0);
}

#[test]
fn the_field_runs_on_four_nodes_and_is_replayed() {
    let folder = example("field");
    let run = folder.master("run system.toml --real-time=30 --report field.html");
    let csv = run.expect(0, &["4 nodes over dds"]).stdout;
    assert!(last(&csv, "tank.vehicle.shots") >= 1.0);
    assert_eq!(last(&csv, "scout.vehicle.shots"), 0.0);
    // The scout starts in the middle of a square whose corners are 0, 1, 1 and 4 high.
    assert_eq!(column(&csv, "scout.vehicle.z")[0], 1.5);
    assert!(folder.read("field.html").contains("raider.vehicle.z"));
}

#[test]
#[ignore = "needs FMPy on PATH"]
fn fmpy_saves_states_and_passes_derivatives() {
    let folder = Folder::with(&Vec::from_iter(fmus::names()));
    let sketch = include_str!("../../../devs/tests/devs/models/sketch.devs.toml");
    for model in [
        sketch,
        &sketch.replace(r#"top = "Barrel""#, r#"top = "Bank""#),
        include_str!("../../../devs/models/bank.devs.toml"),
        include_str!("../../../devs/models/field/unit.devs.toml"),
        include_str!("../../../devs/models/thermostat/room.devs.toml"),
        include_str!("../../../devs/tests/devs/models/tenths.devs.toml"),
    ] {
        folder.write("m.devs.toml", model);
        folder.master("devs build m.devs.toml").ok();
    }
    folder.write("capabilities.py", include_str!("devs/capabilities.py"));
    let said = folder.start("python3", "capabilities.py").wait().ok();
    assert!(said.contains("20 models restore their state"), "{said}");
}

#[test]
#[ignore = "needs FMPy on PATH"]
fn fmpy_accepts_the_fmus_and_gets_our_results() {
    for (name, grid) in [
        ("bank", "--stop-time 1000 --output-interval 10"),
        ("barrel", "--stop-time 30 --output-interval 0.5"),
    ] {
        let folder = example(name);
        folder
            .master(&format!("devs build {name}.devs.toml --output-file m.fmu"))
            .ok();
        assert!(
            folder
                .start("fmpy", "validate m.fmu")
                .wait()
                .ok()
                .contains("No problems")
        );
        folder
            .start(
                "fmpy",
                &format!("simulate m.fmu {grid} --output-file theirs.csv"),
            )
            .wait()
            .ok();
        let theirs = folder.read("theirs.csv").replace('"', "");
        let ours = folder.master(&format!("run {name}.devs.toml {grid}")).ok();
        for title in ours.lines().next().unwrap().split(',') {
            assert_eq!(column(&ours, title), column(&theirs, title), "{title}");
        }
    }
}
