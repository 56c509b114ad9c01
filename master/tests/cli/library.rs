//! The master as a library, in this process.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Barrier, Mutex};

use fmi_master::{
    Ending, Failure, Hosting, Listener, Message, Plan, Run, Settings, Simulation, System, Value,
};

use crate::common::{Folder, NODE, SEGFAULT, column};
use crate::habits::kit::{Habit, system};

type Open = fn(System, &Settings, &Hosting) -> Result<Simulation, Failure>;
const BOTH: [Open; 2] = [fmi_master::isolated, fmi_master::in_process];

fn with_pi() -> (Folder, Hosting) {
    let folder = Folder::with(&["faulty", "passThrough"]);
    folder.master("example pi").ok();
    (folder, Hosting::new(NODE).unwrap())
}

fn starting_with(start_values: &[&str]) -> Settings {
    Settings {
        start_values: start_values.iter().map(|it| it.to_string()).collect(),
        ..Settings::default()
    }
}

fn real(simulation: &mut Simulation, name: &str) -> f64 {
    match simulation.get(simulation.port(name).unwrap()) {
        Ok(Value::Real(real)) => real,
        other => panic!("{other:?}"),
    }
}

#[test]
fn two_runs_go_on_at_once_and_give_the_rows_of_the_command() {
    let (folder, hosting) = with_pi();
    let both_have_begun = Barrier::new(2);
    let run = |gain: &str| {
        let system = hosting.load(folder.path("system.toml")).unwrap();
        let settings = Settings {
            nodes: Some(2),
            ..starting_with(&[gain])
        };
        let (plan, mut positions) = (Plan::new(system, &settings).unwrap(), Vec::new());
        let mut sink = |time: f64, numbers: &[f64]| {
            if time == 0.0 {
                both_have_begun.wait();
            }
            positions.push(numbers[0]);
        };
        Run::new(&plan, &hosting)
            .execute(&mut [&mut sink])
            .unwrap()
            .check()
            .unwrap();
        let command = folder.master(&format!("run system.toml --start-value {gain}"));
        assert_eq!(positions, column(&command.ok(), &plan.columns[0].name));
    };
    std::thread::scope(|scope| {
        scope.spawn(|| run("pi.kp=5"));
        run("pi.kp=15");
    });
}

#[test]
fn an_interrupt_and_the_messages_belong_to_one_run() {
    let (folder, quiet) = with_pi();
    let (mut loud, heard) = (
        Hosting::new(NODE).unwrap(),
        Arc::new(Mutex::new(String::new())),
    );
    let text = heard.clone();
    loud.listener = Listener::new(move |message| {
        if let Message::Printed(lines) = message {
            text.lock().unwrap().push_str(lines);
        }
    });
    let run = |hosting: &Hosting, fault: &str, stop: f64| {
        let mut settings = starting_with(&[fault]);
        settings.experiment.stop_time = Some(stop);
        let plan = Plan::new(hosting.load(folder.path("faulty.fmu")).unwrap(), &settings).unwrap();
        let mut sink = |time: f64, _: &[f64]| hosting.interrupt.store(time > 100.0, Relaxed);
        Run::new(&plan, hosting)
            .execute(&mut [&mut sink])
            .unwrap()
            .ending
    };
    assert_eq!(
        run(&quiet, "fault=print", 1e9),
        Ending::Failed(Failure::interrupted())
    );
    assert_eq!(run(&loud, "fault=warning", 1.0), Ending::Done);
    let heard = heard.lock().unwrap();
    assert!(
        heard.contains("injecting fault: warning") && !heard.contains("print"),
        "{heard}"
    );
}

#[test]
fn a_simulation_has_the_values_that_a_run_records() {
    let (folder, hosting) = with_pi();
    for (open, algorithm) in BOTH
        .into_iter()
        .flat_map(|open| [(open, "jacobi"), (open, "gauss-seidel")])
    {
        let run = format!(
            "run system.toml --algorithm {algorithm} --start-value plant.m=2 --output-variable '*'"
        );
        let result = folder.master(&run).ok();
        let settings = Settings {
            algorithm: algorithm.parse().ok(),
            nodes: Some(2),
            ..Settings::default()
        };
        let system = hosting.load(folder.path("system.toml")).unwrap();
        let mut simulation = open(system, &settings, &hosting).unwrap();
        simulation
            .set(simulation.port("plant.m").unwrap(), Value::Integer(2))
            .unwrap();
        let [times, x, force] = ["time", "plant.x", "plant.F"].map(|name| column(&result, name));
        for row in 0..times.len() {
            let found = [
                real(&mut simulation, "plant.x"),
                real(&mut simulation, "plant.F"),
            ];
            assert_eq!(
                (simulation.time(), found),
                (times[row], [x[row], force[row]])
            );
            assert_eq!(simulation.step().is_err(), row + 1 == times.len());
        }
    }
}

#[test]
fn a_simulation_takes_inputs_and_refuses_what_cannot_be_set() {
    let (folder, hosting) = with_pi();
    folder.write(
        "chain.toml",
        system(&["passThrough", "passThrough"], &["a.y b.u"]),
    );
    for open in BOTH {
        let system = hosting.load(folder.path("chain.toml")).unwrap();
        let mut simulation = open(system, &Settings::default(), &hosting).unwrap();
        let [input, output, connected] =
            ["a.u", "a.y", "b.u"].map(|name| simulation.port(name).unwrap());
        simulation.set(input, Value::Real(1.0)).unwrap();
        assert_eq!(real(&mut simulation, "b.y"), 1.0);
        simulation.set(input, Value::Real(2.0)).unwrap();
        assert_eq!(
            ["a.u", "a.y"].map(|name| real(&mut simulation, name)),
            [2.0, 1.0]
        );
        simulation.step().unwrap();
        assert_eq!(
            ["a.y", "b.y"].map(|name| real(&mut simulation, name)),
            [2.0, 1.0]
        );
        for (port, value, reason) in [
            (
                output,
                Value::Real(0.0),
                "only inputs and tunable parameters",
            ),
            (connected, Value::Real(0.0), "a connection sets it"),
            (input, Value::Real(f64::NAN), "the value is no Real"),
            (input, Value::String("2".into()), "the value is no Real"),
        ] {
            let refusal = simulation.set(port, value).unwrap_err();
            assert!(
                refusal.is_bad_input() && refusal.message.contains(reason),
                "{refusal}"
            );
        }
        assert!(simulation.port("u").is_err());
    }
}

#[test]
fn a_crash_in_an_isolated_simulation_is_a_failure_that_names_the_call() {
    let (folder, hosting) = with_pi();
    let system = hosting.load(folder.path("faulty.fmu")).unwrap();
    let mut simulation =
        fmi_master::isolated(system, &starting_with(&["fault=segfault"]), &hosting).unwrap();
    let failure = std::iter::repeat_with(|| simulation.step())
        .find_map(Result::err)
        .unwrap();
    for phrase in [
        "stopped at t = 0.5 s",
        SEGFAULT,
        "in fmi2DoStep",
        "injecting fault",
    ] {
        assert!(failure.message.contains(phrase), "{failure}");
    }
    assert_eq!(simulation.step(), Err(failure));
}

#[test]
fn fmus_that_could_disturb_each_other_do_not_share_the_callers_process() {
    let (folder, hosting) = with_pi();
    Habit {
        at_start: "chdir(m->resources)",
        ..Habit::default()
    }
    .build(&folder, "mover");
    folder.write("two.toml", system(&["passThrough", "mover"], &[]));
    let system = hosting.load(folder.path("two.toml")).unwrap();
    let refusal = fmi_master::in_process(system, &Settings::default(), &hosting)
        .err()
        .unwrap();
    assert!(
        refusal.message.starts_with("b needs a process of its own"),
        "{refusal}"
    );
}
