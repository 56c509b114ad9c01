//! What an FMU sees of a run.

use fmus::kit::{Description, Variable};

use super::system;
use crate::common::{Folder, MASTER};

/// The calls that one model got, from `--log-fmi-calls`, each without `fmi2`.
pub fn calls<'a>(log: &'a str, model: &str) -> Vec<&'a str> {
    let prefix = format!("{model}: fmi2");
    log.lines()
        .filter_map(|line| line.strip_prefix(&prefix))
        .collect()
}

fn argument(call: &str, name: &str) -> f64 {
    let (_, rest) = call.split_once(&format!("{name}=")).unwrap();
    rest.trim_start_matches("Some(")
        .split([',', ')'])
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

/// The time and size of each step, which must follow on, and end by the declared stop time.
pub fn steps(log: &str, model: &str) -> Vec<(f64, f64)> {
    let calls = calls(log, model);
    let (mut reached, stop) = (argument(calls[1], "start"), argument(calls[1], "stop"));
    let step = |call: &&str| {
        let (time, size) = (argument(call, "time"), argument(call, "step"));
        assert!(
            (time - reached).abs() <= 1e-3 * size,
            "{call} does not start at {reached}"
        );
        reached = time + size;
        assert!(reached <= stop, "{call} passes {stop}");
        (time, size)
    };
    calls
        .iter()
        .filter(|call| call.starts_with("DoStep"))
        .map(step)
        .collect()
}

#[test]
fn steps_have_one_size_and_never_pass_the_stop_time_by_an_ulp() {
    let folder = Folder::with(&["gain"]);
    for (start, stop, step) in [
        (0.0, 0.3, 0.1),
        (0.1, 0.7, 0.1),
        (-0.3, 0.06, 0.02),
        (1e6, 1e6 + 0.9, 0.05),
        (0.0, 2.0, 1.0 / 3.0),
        (0.0, 0.73, 0.1),
        (1.7e9, 1_700_000_000.003, 0.001),
    ] {
        let slow = format!("b gain step-size = {}", 3.0 * step);
        folder.write("system.toml", system(&["a gain", &slow], &["a.y b.u"]));
        let flags =
            format!("--start-time {start} --stop-time {stop} --step-size {step} --log-fmi-calls");
        let log = folder
            .master(&format!("run system.toml {flags}"))
            .expect(0, &[])
            .stderr;
        for model in ["a", "b"] {
            let mut steps = steps(&log, model);
            let (time, size) = steps[steps.len() - 1];
            assert!((time + size - stop).abs() < 1e-3 * size);
            steps.pop_if(|_| stop == 0.73);
            assert!(
                steps
                    .iter()
                    .all(|&(_, size)| size == if model == "a" { step } else { steps[0].1 }),
                "{steps:?}"
            );
        }
    }
}

#[test]
fn the_calls_come_in_the_standard_s_order() {
    let folder = Folder::with(&["mixer"]);
    folder.write(
        "system.toml",
        system(
            &["a mixer start-values.seed = 5, start-values.boolean2 = true"],
            &["a.real a.real1", "a.string a.string2"],
        ),
    );
    let flags =
        "--stop-time 0.2 --output-variable a.real1 --output-variable a.level --log-fmi-calls";
    let log = folder
        .master(&format!("run system.toml {flags}"))
        .expect(0, &[])
        .stderr;
    let names: Vec<&str> = calls(&log, "a")
        .iter()
        .map(|call| call.split('(').next().unwrap())
        .collect();
    let read = "GetReal GetInteger GetString";
    // Outputs are read again after initialization, and a get never follows a set without a step.
    let expected = format!(
        "Instantiate SetupExperiment SetInteger EnterInitializationMode SetBoolean \
         GetReal GetString SetReal SetString ExitInitializationMode {read} \
         SetReal SetString DoStep {read} SetReal SetString DoStep {read} Terminate FreeInstance"
    );
    assert_eq!(names.join(" "), expected);
}

#[test]
fn what_an_fmu_prints_stays_out_of_the_result() {
    let folder = Folder::with(&["faulty"]);
    let clean = folder.master("run faulty.fmu").ok();
    for (fault, phrase) in [
        ("print", "faulty prints to standard output"),
        ("warning", "injecting fault"),
    ] {
        let ended = folder.master(&format!("run faulty.fmu --start-value fault={fault}"));
        assert_eq!(ended.expect(0, &[phrase]).stdout, clean);
    }
}

#[test]
fn an_fmu_keeps_the_user_s_folder_and_the_c_locale() {
    let mut description = Description::new("witness", "witness");
    let [place, locale] =
        ["place", "locale"].map(|name| description.add(Variable::output(name, "")));
    let source = format!(
        r#"use crate::kit::{{Context, Model, Outcome}};
        use std::ffi::{{CStr, c_char}};
        unsafe extern "C" {{ fn setlocale(category: i32, locale: *const c_char) -> *const c_char; }}
        const LC_ALL: i32 = 6;
        struct Witness;
        impl Model for Witness {{
            fn step(&mut self, context: &mut Context, _: f64, _: f64) -> Outcome {{
                context.strings[{place}] = std::env::current_dir().unwrap().display().to_string();
                let locale = unsafe {{ CStr::from_ptr(setlocale(LC_ALL, std::ptr::null())) }};
                context.strings[{locale}] = locale.to_string_lossy().into();
                Outcome::Done
            }}
        }}
        pub fn model() -> impl Model {{ Witness }}"#
    );
    let folder = Folder::with(&[]);
    folder.write("witness.fmu", fmus::build(&description, &source).unwrap());
    let mut command = folder.command(MASTER, "run witness.fmu --stop-time 0.1");
    command.env("LC_ALL", "C.UTF-8");
    let place = folder.path("").canonicalize().unwrap();
    assert!(
        folder
            .spawn(command)
            .wait()
            .ok()
            .ends_with(&format!("0.1,{},C\n", place.display()))
    );
}
