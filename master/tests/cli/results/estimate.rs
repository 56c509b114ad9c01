//! The estimate against the true error of linear systems, whose solution is a matrix exponential.

use crate::common::{Folder, column};

/// `x' = rates(x)`, where a constant force is a further state that stays at 1.
struct Linear {
    start: &'static [f64],
    rates: fn(&[f64]) -> Vec<f64>,
    /// The columns that are the first states.
    states: &'static [&'static str],
}

const PI: Linear = Linear {
    start: &[0.0, 0.0, 0.0, 1.0],
    rates: |s| {
        let force = 10.0 * (s[3] - s[0]) + 20.0 * s[2];
        vec![s[1], force - 10.0 * s[0] - 4.0 * s[1], s[3] - s[0], 0.0]
    },
    states: &["plant.x", "plant.v"],
};

const QUARTER_CAR: Linear = Linear {
    start: &[0.0, 0.0, 0.0, 0.0, 1.0],
    rates: |s| {
        let force = 15000.0 * (s[0] - s[2]) + 1000.0 * (s[1] - s[3]);
        vec![
            s[1],
            -force / 400.0,
            s[3],
            (force + 150000.0 * (0.1 * s[4] - s[2])) / 40.0,
            0.0,
        ]
    },
    states: &["chassis.z", "chassis.v", "wheel.z", "wheel.v"],
};

/// Two of the plant, each pushed by the other's position, and the first by a constant force too.
const TWO_MASSES: Linear = Linear {
    start: &[0.0, 0.0, 0.0, 0.0, 1.0],
    rates: |s| {
        vec![
            s[1],
            s[4] + 5.0 * s[2] - 10.0 * s[0] - 4.0 * s[1],
            s[3],
            5.0 * s[0] - 10.0 * s[2] - 4.0 * s[3],
            0.0,
        ]
    },
    states: &["a.x", "a.v", "b.x", "b.v"],
};
const TWO_MASSES_FILE: &str = r#"
experiment = { stop-time = 5, step-size = 0.02 }
models = { a = { fmu = "plant.fmu" }, b = { fmu = "plant.fmu" } }
connections = [
    { from = "b.x", to = "a.F", convert-units = false, gain = 5, offset = 1 },
    { from = "a.x", to = "b.F", convert-units = false, gain = 5 },
]
"#;

/// A ring of two chassis, in which the first starts from 1.
const RING: Linear = Linear {
    start: &[1.0, 0.0, 0.0, 0.0],
    rates: |s| {
        vec![
            s[2],
            s[3],
            37.5 * (s[1] - s[0]) - 2.5 * s[2],
            37.5 * (s[0] - s[1]) - 2.5 * s[3],
        ]
    },
    states: &["node1.z", "node2.z"],
};

impl Linear {
    /// The exponential's series, summed until nothing is left of its terms.
    fn advance(&self, state: &mut [f64], span: f64) {
        let mut term = state.to_vec();
        for power in 1..40 {
            term = (self.rates)(&term)
                .iter()
                .map(|rate| rate * span / f64::from(power))
                .collect();
            state
                .iter_mut()
                .zip(&term)
                .for_each(|(sum, term)| *sum += term);
        }
    }

    /// For each state, its largest error and its range.
    fn true_errors(&self, csv: &str) -> Vec<(f64, f64)> {
        let (mut state, mut now) = (self.start.to_vec(), 0.0);
        let exact = column(csv, "time").into_iter().map(|time| {
            self.advance(&mut state, time - std::mem::replace(&mut now, time));
            state.clone()
        });
        let exact: Vec<Vec<f64>> = exact.collect();
        let measure = |(index, name): (usize, &&str)| {
            let exact = || exact.iter().map(|state| state[index]);
            let errors = column(csv, name)
                .into_iter()
                .zip(exact())
                .map(|(ours, exact)| (ours - exact).abs());
            (
                errors.fold(0.0, f64::max),
                exact().fold(f64::MIN, f64::max) - exact().fold(f64::MAX, f64::min),
            )
        };
        self.states.iter().enumerate().map(measure).collect()
    }

    #[track_caller]
    fn check(&self, folder: &Folder, arguments: &str) {
        let ended = folder
            .master(&format!("{arguments} --estimate-error"))
            .expect(0, &[]);
        for (name, (truth, _)) in self.states.iter().zip(self.true_errors(&ended.stdout)) {
            let ratio = word_after(finding(&ended.stderr, name), "of its range")
                .parse::<f64>()
                .unwrap()
                / truth;
            println!("{arguments}: {name}: estimate / true error = {ratio:.2}");
            assert!(
                (0.5..=2.0).contains(&ratio),
                "{name} is off by {truth}:\n{}",
                ended.stderr
            );
        }
    }
}

#[track_caller]
fn word_after<'a>(text: &'a str, phrase: &str) -> &'a str {
    let (_, rest) = text
        .split_once(phrase)
        .unwrap_or_else(|| panic!("no `{phrase}` in:\n{text}"));
    rest.split_whitespace().next().unwrap()
}

#[track_caller]
fn finding<'a>(stderr: &'a str, name: &str) -> &'a str {
    let line = stderr
        .lines()
        .find_map(|line| line.strip_prefix(&format!("  {name} ")));
    line.unwrap_or_else(|| panic!("no line for {name} in:\n{stderr}"))
        .trim()
}

fn examples() -> Folder {
    let folder = Folder::with(&[]);
    folder.master("example pi").ok();
    folder.master("example quarter-car --output-dir car").ok();
    folder
}

#[test]
fn the_estimate_is_within_twice_the_true_error() {
    let folder = examples();
    folder.write("masses.toml", TWO_MASSES_FILE);
    folder.write(
        "slow.toml",
        folder
            .read("system.toml")
            .replace("\"pi.fmu\"", "\"pi.fmu\"\nstep-size = 0.03"),
    );
    for algorithm in ["jacobi", "gauss-seidel"] {
        PI.check(&folder, &format!("run system.toml --algorithm {algorithm}"));
        PI.check(
            &folder,
            &format!(
                "run slow.toml --algorithm {algorithm} --output-interval 0.07 --stop-time 5.005"
            ),
        );
        QUARTER_CAR.check(
            &folder,
            &format!("run car/system.toml --stop-time 1 --algorithm {algorithm}"),
        );
        TWO_MASSES.check(&folder, &format!("run masses.toml --algorithm {algorithm}"));
    }
    RING.check(&folder, "ring --fmu car/chassis.fmu --nodes 2 --send z --receive zw --start-value node1.z=1 --stop-time 3 --step-size 0.01");
}

#[test]
fn the_suggested_step_meets_the_tolerance_without_waste() {
    let (folder, run) = (
        examples(),
        "run system.toml --output-variable plant.v --output-variable plant.x --stop-time 5",
    );
    let ended = folder
        .master(&format!("{run} --estimate-error --error-tolerance 0.001"))
        .expect(1, &[]);
    let csv = folder
        .master(&format!(
            "{run} --step-size {}",
            word_after(&ended.stderr, "--step-size")
        ))
        .ok();
    let worst = PI
        .true_errors(&csv)
        .iter()
        .map(|(error, range)| error / range)
        .fold(0.0, f64::max);
    assert!(
        (0.0003..=0.001).contains(&worst),
        "{worst}:\n{}",
        ended.stderr
    );
}

#[test]
fn no_number_is_given_where_runs_are_equal_or_do_not_converge() {
    let folder = Folder::with(&["tableBall", "mixer"]);
    let exact = folder
        .master("run tableBall.fmu --stop-time 5 --estimate-error")
        .expect(0, &["does not depend on the step"]);
    assert_eq!(finding(&exact.stderr, "x"), "does not change with the step");
    // The balls of a ring swap heights in every step, however short.
    let ring = folder.master("ring --transport shm --estimate-error");
    let ring = ring.expect(0, &["no step can be suggested"]);
    assert_eq!(
        finding(&ring.stderr, "node1.h"),
        "no estimate: the runs do not converge"
    );
    folder
        .master("run mixer.fmu --estimate-error")
        .expect(0, &["it is discrete", "is text", "says nothing of"]);
    folder
        .master("run mixer.fmu --estimate-error --sync adaptive")
        .expect(2, &["leave out --sync adaptive"]);
}

#[test]
fn the_finer_runs_get_the_same_commands() {
    let folder = Folder::with(&["tableBall"]);
    folder.write(
        "log.csv",
        "time,command,name,value\n1,set,reverse,1\n2,stop,,\n",
    );
    let ended = folder
        .master("run tableBall.fmu --replay log.csv --estimate-error")
        .expect(0, &["up to t = 2 s"]);
    assert_eq!(finding(&ended.stderr, "x"), "does not change with the step");
}

#[test]
fn a_run_that_blows_up_is_called_unstable_and_gets_no_number() {
    let folder = examples();
    for flags in [
        "--start-value pi.kp=350",
        "--step-size 0.25 --stop-time 100",
        "--start-value pi.kp=1e4",
    ] {
        let run = format!("run system.toml {flags} --output-file out.csv --estimate-error");
        let ended = folder.master(&run).expect(0, &["the run is unstable"]);
        assert!(
            finding(&ended.stderr, "plant.x").starts_with("unstable"),
            "{}",
            ended.stderr
        );
        folder
            .master(&format!("{run} --error-tolerance 0.5"))
            .expect(1, &["not within"]);
    }
    // Each step multiplies by the gain, so more steps make it worse.
    folder.write("gain.fmu", fmus::archive("gain"));
    let connection = "connections = [{ from = 'a.y', to = 'a.u', gain = 1.5 }]";
    folder.write(
        "loop.toml",
        format!("{connection}\n[models.a]\nfmu = 'gain.fmu'\nstart-values = {{ u = 0 }}"),
    );
    folder.write("kick.csv", "time,command,name,value\n0.1,set,b,1\n");
    let ended = folder.master("run loop.toml --replay kick.csv --stop-time 2 --estimate-error");
    assert!(
        ended.stderr.contains("faster with a smaller step"),
        "{}",
        ended.stderr
    );
}

#[test]
fn only_a_given_tolerance_decides_the_exit_status() {
    let (folder, run) = (
        examples(),
        "run system.toml --output-file out.csv --estimate-error",
    );
    folder.master(run).expect(0, &["4.5% of its range"]);
    folder
        .master(&format!("{run} --error-tolerance 0.05"))
        .expect(0, &["this step keeps"]);
    folder
        .master(&format!("{run} --error-tolerance 0.03"))
        .expect(1, &["the error of pi.F is not within"]);
    folder
        .master("ring --transport shm --estimate-error --error-tolerance 0.01")
        .expect(1, &["not within"]);
}
