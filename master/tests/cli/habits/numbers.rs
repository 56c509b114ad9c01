//! Values that are not finite, and those that cannot be read in initialization.

use super::kit::{Habit, system};
use crate::common::{Folder, column};

const PLACEMENTS: [&str; 4] = [
    "--nodes 1",
    "--nodes 3",
    "--nodes 3 --transport dds",
    "--algorithm gauss-seidel",
];

/// With `odd.fmu`, which does this in its steps, and `plain.fmu`.
fn folder_with(in_step: &str) -> Folder {
    let folder = Folder::with(&["passThrough"]);
    Habit {
        in_step,
        ..Habit::default()
    }
    .build(&folder, "odd");
    Habit::default().build(&folder, "plain");
    folder
}

#[test]
fn nan_on_a_connection_ends_the_run_and_names_its_first_source() {
    let folder = folder_with("seen = time > 0.45 ? NAN : 1");
    folder.write(
        "system.toml",
        system(&["plain", "odd", "plain"], &["b.y c.u", "c.y a.u"]),
    );
    for placement in PLACEMENTS {
        let ended = folder.master(&format!("run system.toml {placement}"));
        let ended = ended.expect(
            1,
            &["stopped at t = 0.6 s: b.y is NaN", "--allow-nan", "6 rows"],
        );
        assert_eq!(column(&ended.stdout, "time").last(), Some(&0.5));

        let ended = folder.master(&format!("run system.toml --allow-nan {placement}"));
        let ended = ended.expect(
            0,
            &[
                "warning: not every value is finite",
                "b.y became NaN at t = 0.6 s",
            ],
        );
        assert!(column(&ended.stdout, "a.y")[10].is_nan());
    }
}

#[test]
fn nan_that_a_connection_makes_of_infinity_ends_the_run_too() {
    let folder = folder_with("seen = INFINITY");
    folder.write(
        "system.toml",
        system(&["odd", "plain"], &["a.y b.u"]) + "gain = 0\n",
    );
    folder
        .master("run system.toml")
        .expect(1, &["stopped at t = 0.1 s: b.u is NaN"]);
}

#[test]
fn nan_in_initialization_ends_the_run() {
    let folder = folder_with("");
    Habit {
        at_start: "m->r[Y] = NAN",
        ..Habit::default()
    }
    .build(&folder, "odd");
    folder.write("system.toml", system(&["odd", "plain"], &["a.y b.u"]));
    folder.master("run system.toml").expect(1, &["a.y is NaN"]);
}

#[test]
fn a_value_that_is_not_finite_between_two_rows_is_a_warning_even_when_quiet() {
    let folder = folder_with("m->r[Y] = 0; seen = fabs(time - 0.2) < 0.01 ? -INFINITY : 1");
    let ended =
        folder.master("run odd.fmu --stop-time 1 --step-size 0.1 --output-interval 0.5 --quiet");
    assert_eq!(
        ended.stderr,
        "warning: not every value is finite: y became -inf at t = 0.3 s\n"
    );
    assert_eq!(column(&ended.ok(), "y"), [0.0, 1.0, 1.0]);
}

#[test]
fn a_parameter_and_a_local_variable_reach_the_first_row_without_an_illegal_call() {
    let folder = folder_with("");
    let connections = ["a.seed b.u", "b.inner c.u", "b.y a.u"];
    folder.write(
        "system.toml",
        system(&["plain", "plain", "passThrough"], &connections),
    );
    for placement in PLACEMENTS {
        let run =
            format!("run system.toml --start-value a.seed=5 --start-value b.seed=2 {placement}");
        assert_eq!(column(&folder.master(&run).ok(), "c.y")[0], 3.0 * 2.0 + 5.0);
    }
}

#[test]
fn a_local_variable_in_a_loop_waits_for_the_first_step() {
    let folder = folder_with("");
    folder.write(
        "system.toml",
        system(&["plain", "passThrough"], &["a.inner b.u", "b.y a.u"]),
    );
    let ended = folder.master("run system.toml");
    let ended = ended.expect(
        0,
        &["warning: a.inner -> b.u first carries a value in the first step"],
    );
    assert_eq!(column(&ended.stdout, "b.y")[..2], [0.0, 3.0]);
}
