//! `fmi-master run`.

pub mod calls;
mod files;
mod initialization;
#[path = "../virtual/mixers.rs"]
mod mixers;
mod scale;

use fastrand::Rng;
use fmi_sys::Value;

use crate::common::{Folder, column};
use mixers::Case;

/// A system file. A model is `name fmu [key = value, ...]`, and a connection `from to [key = value]`.
pub fn system(models: &[impl AsRef<str>], connections: &[impl AsRef<str>]) -> String {
    fn words(line: &str) -> [&str; 3] {
        let mut words = line.splitn(3, ' ');
        [(); 3].map(|()| words.next().unwrap_or(""))
    }
    let models = models.iter().map(|line| {
        let [name, fmu, keys] = words(line.as_ref());
        format!(
            "[models.{name}]\nfmu = '{fmu}.fmu'\n{}\n",
            keys.replace(", ", "\n")
        )
    });
    let connections = connections.iter().map(|line| {
        let [from, to, key] = words(line.as_ref());
        format!("[[connections]]\nfrom = '{from}'\nto = '{to}'\n{key}\n")
    });
    models.chain(connections).collect()
}

pub const UNCONNECTED: &[&str] = &[];

fn is_cell_of(cell: &str, value: &Value) -> bool {
    match value {
        Value::Real(real) => cell.parse() == Ok(*real),
        Value::Boolean(boolean) => cell == u8::from(*boolean).to_string(),
        Value::String(text) => cell.trim_matches('"') == text,
        other => cell == other.to_string(),
    }
}

#[test]
fn random_systems_match_a_plain_loop_wherever_they_run() {
    let folder = Folder::with(&[]);
    folder.write("model.fmu", fmus::archive("mixer"));
    let cases = std::env::var("FMI_RANDOM_SYSTEMS").map_or(60, |count| count.parse().unwrap());
    for seed in 0..cases {
        let random = &mut Rng::with_seed(seed);
        let case = Case::random(random, |random| random.bool().then(|| random.usize(..3)));
        folder.write("system.toml", case.toml());
        let transport = ["shm", "shm", "dds", "hla"][seed as usize % 4];
        let window = [1, 2, 16, 1000][random.usize(..4)];
        let flags = format!(
            "--nodes {} --transport {transport} --window {window}",
            random.usize(1..7)
        );
        println!("seed {seed}: {flags}");
        let (result, expected) = (
            folder.master(&format!("run system.toml {flags}")).ok(),
            case.rows(),
        );
        let header: Vec<&str> = result.lines().next().unwrap().split(',').collect();
        assert_eq!(
            header[1..6],
            mixers::SIGNALS.map(|name| format!("m0.{name}"))
        );
        assert_eq!(result.lines().count(), expected.len() + 1);
        for (line, (time, values)) in result.lines().skip(1).zip(expected) {
            let cells: Vec<&str> = line.split(',').collect();
            let is_right = cells[0] == time.to_string()
                && cells.len() == values.len() + 1
                && cells[1..]
                    .iter()
                    .zip(&values)
                    .all(|(cell, value)| is_cell_of(cell, value));
            assert!(
                is_right,
                "{line}\nis not {values:?} at {time} in\n{}",
                case.toml()
            );
        }
    }
}

/// The first state at every tenth of a second up to 2 s, from rest, by Runge-Kutta in small steps.
fn monolithic<const N: usize>(rates: impl Fn([f64; N]) -> [f64; N]) -> Vec<f64> {
    let (step, mut state) = (1e-4, [0.0; N]);
    let along =
        |from: [f64; N], rate: [f64; N], by: f64| std::array::from_fn(|i| from[i] + by * rate[i]);
    let mut next = |_| {
        let first = state[0];
        for _ in 0..1000 {
            let a = rates(state);
            let b = rates(along(state, a, step / 2.0));
            let c = rates(along(state, b, step / 2.0));
            let d = rates(along(state, c, step));
            state = along(
                state,
                std::array::from_fn(|i| a[i] + 2.0 * (b[i] + c[i]) + d[i]),
                step / 6.0,
            );
        }
        first
    };
    (0..=20).map(&mut next).collect()
}

#[test]
fn the_coupled_examples_converge_to_their_monolithic_solutions() {
    let pi = monolithic(|[x, v, i]| [v, 10.0 * (1.0 - x) + 20.0 * i - 10.0 * x - 4.0 * v, 1.0 - x]);
    let car = monolithic(|[z, v, zw, vw]| {
        let force = 15e3 * (z - zw) + 1e3 * (v - vw);
        [v, -force / 400.0, vw, (force + 150e3 * (0.1 - zw)) / 40.0]
    });
    let folder = Folder::with(&[]);
    for (example, name, exact) in [("pi", "plant.x", pi), ("quarter-car", "chassis.z", car)] {
        folder
            .master(&format!("example {example} --output-dir {example}"))
            .ok();
        for algorithm in ["jacobi", "gauss-seidel"] {
            let [coarse, fine] = [1e-3, 1e-4].map(|step| {
                let flags = format!(
                    "--algorithm {algorithm} --step-size {step} --stop-time 2 --output-interval 0.1"
                );
                let ours = column(
                    &folder
                        .master(&format!("run {example}/system.toml {flags}"))
                        .ok(),
                    name,
                );
                assert_eq!(ours.len(), exact.len());
                ours.iter()
                    .zip(&exact)
                    .map(|(ours, exact)| (ours - exact).abs())
                    .fold(0.0, f64::max)
            });
            assert!(
                fine < coarse / 8.0 && fine < 5e-4,
                "{example}, {algorithm}: {coarse}, then {fine}"
            );
        }
    }
}

#[test]
fn a_stop_time_off_the_grid_shortens_the_last_step_if_every_fmu_allows_it() {
    let folder = Folder::with(&["faulty"]);
    folder.write("fixed.fmu", fmus::parts("faulty").fixed_step().zip());
    let flags = "--step-size 0.25 --stop-time 0.875";
    let whole = "time,y\n0,0\n0.25,0.25\n0.5,0.5\n0.75,0.75\n";
    assert_eq!(
        folder.master(&format!("run faulty.fmu {flags}")).ok(),
        format!("{whole}0.875,0.875\n")
    );
    let ended = folder.master(&format!("run fixed.fmu {flags}"));
    assert_eq!(
        ended
            .expect(0, &["t = 0.75 s", "fixed cannot vary its step"])
            .stdout,
        whole
    );

    folder.write(
        "system.toml",
        system(&["a faulty", "b fixed step-size = 0.5"], UNCONNECTED),
    );
    let ended = folder.master(&format!("run system.toml {flags}"));
    assert_eq!(
        ended.expect(0, &["b cannot vary"]).stdout,
        "time,a.y,b.y\n0,0,0\n0.25,0.25,0\n0.5,0.5,0.5\n"
    );
}

#[test]
fn the_default_step_is_the_shortest_asked_for_and_divides_the_rest() {
    let folder = Folder::with(&["gain", "plant"]);
    folder.write(
        "silent.fmu",
        fmus::parts("gain")
            .replace("<DefaultExperiment", "<Unknown")
            .zip(),
    );
    for (models, flags, step) in [
        (["a silent", "b silent"], "", 0.1),
        (["a silent", "b silent"], "--output-interval 0.5", 0.5),
        (["a silent", "b plant"], "", 0.01),
        (["a gain", "b gain"], "--output-interval 0.15", 0.075),
        (["a gain step-size = 0.05", "b plant"], "", 0.01),
        (["a gain step-size = 0.5", "b silent"], "", 0.1),
        (
            ["a gain step-size = 0.4", "b gain step-size = 0.6"],
            "",
            0.2,
        ),
    ] {
        folder.write("system.toml", system(&models, UNCONNECTED));
        let plan = folder.master(&format!("check system.toml {flags}")).ok();
        assert!(
            plan.contains(&format!("steps of {step} s")),
            "{models:?}: {plan}"
        );
    }
}

#[test]
fn a_once_per_process_fmu_gets_a_process_for_each_use() {
    let folder = Folder::with(&["mixer"]);
    folder.write("once.fmu", fmus::parts("mixer").once_per_process().zip());
    let [shared, apart] = [("mixer", "in 1 node"), ("once", "in 3 nodes")].map(|(fmu, shape)| {
        let models = ["a", "b", "c"].map(|name| format!("{name} {fmu}"));
        folder.write(
            "system.toml",
            system(
                &models,
                &[
                    "a.real b.real1",
                    "b.string c.string2",
                    "c.integer a.integer2",
                ],
            ),
        );
        folder.master("run system.toml").expect(0, &[shape]).stdout
    });
    assert_eq!(shared, apart);
}
