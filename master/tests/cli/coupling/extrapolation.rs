//! Predicted inputs with a fixed step, and the warning that a fixed step is too long.

use super::kit::{BASIC, Pair, SOFT, error, run, write_altered};
use crate::common::{Folder, column};

/// By which power of 2 the error falls when the step is halved.
fn order(pair: Pair, flags: &str) -> f64 {
    let folder = pair.folder();
    let [coarse, fine] = [0.004, 0.002].map(|step| {
        let flags = format!("{flags} --step-size {step} --output-interval 0.1");
        pair.error(&run(&folder, &flags).ok())
    });
    (coarse / fine).log2()
}

#[test]
fn each_order_of_prediction_gains_one_of_accuracy_where_models_interpolate() {
    for algorithm in ["jacobi", "gauss-seidel"] {
        for degree in 0..=2 {
            let flags = format!("--algorithm {algorithm} --extrapolation {degree}");
            let found = order(SOFT, &flags);
            let is_right = (found - f64::from(degree + 1)).abs() < 0.15;
            assert!(is_right, "{flags}: {found}");
        }
    }
}

#[test]
fn models_without_derivatives_reach_the_second_order_also_through_feedthrough() {
    for flags in ["1", "2", "1 --algorithm gauss-seidel"] {
        let found = order(BASIC, &format!("--extrapolation {flags}"));
        assert!(found > 1.85, "{flags}: {found}");
    }
}

#[test]
fn a_model_is_never_read_between_a_set_and_a_step() {
    let flags = "--extrapolation 2 --step-size 1 --log-fmi-calls";
    let calls = run(&BASIC.folder(), flags).expect(0, &[]).stderr;
    let calls = calls.lines().filter_map(|it| it.strip_prefix("a: fmi2"));
    let calls = Vec::from_iter(calls.skip_while(|it| !it.starts_with("ExitInit")));
    assert_eq!(
        calls.iter().filter(|it| it.starts_with("DoStep")).count(),
        8
    );
    let is_illegal = |pair: &[&str]| pair[0].starts_with("Set") && pair[1].starts_with("Get");
    assert!(!calls.windows(2).any(is_illegal), "{calls:#?}");
}

#[test]
fn models_with_steps_of_their_own_keep_the_second_order() {
    for pair in [SOFT, BASIC] {
        for (multiples, algorithm) in [
            ([4.0, 1.0], "jacobi"),
            ([2.0, 5.0], "gauss-seidel"),
            ([2.0, 4.0], "gauss-seidel"),
        ] {
            let [coarse, fine] = [0.001, 0.0005].map(|step| {
                let [a, b] = multiples.map(|it| format!("step-size = {}", it * step));
                let flags = format!(
                    "--extrapolation 1 --algorithm {algorithm} --step-size {step} --output-interval 0.1"
                );
                pair.error(&run(&pair.folder_with([&a, &b]), &flags).ok())
            });
            assert!(coarse / fine > 3.6, "{multiples:?}: {coarse} and {fine}");
        }
    }
}

#[test]
fn a_table_s_ramp_is_followed_exactly_and_its_jump_is_not_continued() {
    let folder = Folder::with(&["mass", "gain"]);
    folder.write("ramp.csv", "time,F\n0,0\n4,4\n");
    let flags = "--extrapolation 1 --step-size 0.5 --stop-time 4";
    let csv = folder.master(&format!("run mass.fmu --input-file ramp.csv {flags}"));
    assert!(error(&csv.ok(), "x", |time| time - time.sin()) < 1e-6);

    write_altered(&folder, "gain", "plain", &[("Order=\"2\"", "Order=\"0\"")]);
    folder.write("jump.csv", "time,a.u\n0,0\n2,0\n2,1\n4,1\n");
    let system = "models = { a.fmu = 'plain.fmu', b.fmu = 'gain.fmu' }
                  connections = [{ from = 'a.y', to = 'b.u' }]";
    folder.write("system.toml", system);
    let csv = run(&folder, &format!("--input-file jump.csv {flags}")).ok();
    assert_eq!(column(&csv, "b.y"), [0., 0., 0., 0., 0., 0., 1., 1., 1.]);
}

#[test]
fn a_step_that_is_too_long_is_told_with_the_flags_that_the_models_allow() {
    let warning = "the step of 0.1 s is too long";
    run(&SOFT.folder(), "--step-size 0.1").expect(0, &[warning, "--algorithm implicit"]);
    let folder = BASIC.folder();
    let told = run(&folder, "--step-size 0.1 --nodes 2").expect(0, &[warning, "--extrapolation 1"]);
    assert!(!told.stderr.contains("implicit"));
    for flags in ["--step-size 0.001", "--step-size 0.02 --extrapolation 1"] {
        let ended = run(&folder, flags).expect(0, &[]);
        assert!(!ended.stderr.contains("warning"), "{}", ended.stderr);
    }
}

#[test]
fn the_system_file_can_choose_the_method_and_check_says_what_each_model_allows() {
    let folder = BASIC.folder();
    let by_flags = run(&folder, "--extrapolation 2 --coupling-tolerance 1e-3").ok();
    let keys = "stop-time = 4\nextrapolation = 2\ncoupling-tolerance = 1e-3";
    let system = folder.read("system.toml").replace("stop-time = 4", keys);
    folder.write("system.toml", &system);
    assert_eq!(run(&folder, "").ok(), by_flags);
    let explained = folder.master("check system.toml").ok();
    for phrase in [
        "quadratic",
        "a: is extrapolated through two half steps",
        "cannot roll back",
    ] {
        assert!(explained.contains(phrase), "{explained}");
    }
    run(&folder, "--sync adaptive").expect(2, &["leave out --sync adaptive"]);
    folder.write("system.toml", system.replace("tion = 2", "tion = 3"));
    run(&folder, "").expect(2, &["0, 1 or 2"]);
}
