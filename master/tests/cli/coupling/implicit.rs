//! Loops that are iterated within each step.

use super::kit::{BASIC, SOFT, STIFF, algebraic_loop, error, figure, run};

#[test]
fn a_stiff_pair_that_jacobi_blows_up_is_stable_in_a_few_iterations() {
    // They start side by side, and are to swing as one.
    let (folder, flags) = (STIFF.folder(), "--step-size 0.01 --start-value b.x=1");
    assert!(error(&run(&folder, flags).ok(), "b.x", f64::cos) > 1e3);
    let ended = run(&folder, &format!("{flags} --algorithm implicit")).expect(0, &[]);
    assert!(error(&ended.stdout, "b.x", f64::cos) < 0.1);
    assert!(figure(&ended, "iterations a step") < 3.0);
}

#[test]
fn inputs_are_linear_unless_the_user_says_otherwise() {
    let folder = SOFT.folder();
    for (flags, order) in [
        ("", 2.0),
        ("--extrapolation 0", 1.0),
        ("--extrapolation 2", 3.0),
    ] {
        let [coarse, fine] = [0.01, 0.005].map(|step| {
            let flags = format!("--algorithm implicit --step-size {step} {flags}");
            SOFT.error(&run(&folder, &flags).ok())
        });
        let found = (coarse / fine).log2();
        assert!((found - order).abs() < 0.15, "{flags}: {found}");
    }
}

#[test]
fn an_algebraic_loop_of_any_gain_is_solved_in_initialization_and_in_every_step() {
    for gain in [0.5, -1.0, 3.0, -1e4] {
        let folder = algebraic_loop(gain);
        folder.write("offset.csv", "time,a.b\n0,1\n0.5,2\n");
        let flags = "--algorithm implicit --step-size 0.1 --input-file offset.csv";
        let exact = |time: f64| if time > 0.5 { 2.0 } else { 1.0 } / (1.0 - gain);
        let off = error(&run(&folder, flags).ok(), "b.y", exact);
        assert!(off < 1e-8 * exact(0.0).abs(), "{gain}: {off}");
    }
    run(&algebraic_loop(3.0), "--step-size 0.1").expect(1, &["--algorithm implicit"]);
}

#[test]
fn a_loop_without_a_solution_and_a_model_that_cannot_roll_back_are_named() {
    let flags = "--algorithm implicit --step-size 0.1";
    run(&algebraic_loop(1.0), flags).expect(1, &["does not settle", "a.y -> b.u"]);
    let folder = algebraic_loop(0.5);
    folder.write("gain.csv", "time,a.k\n0,0.5\n0.5,1\n");
    let words = ["t = 0.5 s", "does not converge", "a.y -> b.u", "6 rows"];
    run(&folder, &format!("{flags} --input-file gain.csv")).expect(1, &words);
    run(&BASIC.folder(), flags).expect(2, &["a, b cannot roll back", "--coupling-tolerance"]);
    let slow = SOFT.folder_with(["step-size = 0.2", ""]);
    run(&slow, flags).expect(2, &["gives one to a"]);
}
