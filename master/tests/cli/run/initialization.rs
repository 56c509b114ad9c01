//! The first row.

use super::system;
use crate::common::{Ended, Folder, column};

fn first_row(folder: &Folder, models: &[&str], connections: &[&str]) -> Ended {
    folder.write("system.toml", system(models, connections));
    let [together, apart] = [1, 3]
        .map(|nodes| folder.master(&format!("run system.toml --stop-time 0 --nodes {nodes}")));
    assert_eq!(together.stdout, apart.stdout);
    together
}

/// `gain`, as exporters describe it: exactly, with no dependencies declared, and with its output
/// said to be known from the start.
fn folder() -> Folder {
    let folder = Folder::with(&["gain", "mixer"]);
    let gain = || fmus::parts("gain");
    folder.write(
        "undeclared.fmu",
        gain().replace(" dependencies=", " other=").zip(),
    );
    let exact = gain()
        .replace("InitialUnknowns", "Other")
        .replace(r#"initial="calculated""#, r#"initial="exact""#);
    folder.write("exact.fmu", exact.zip());
    folder.write(
        "vague.fmu",
        fmus::parts("mixer")
            .replace(" dependencies=", " other=")
            .zip(),
    );
    folder
}

#[test]
fn values_travel_in_dependency_order_whatever_the_file_s() {
    let folder = folder();
    for fmu in ["gain", "undeclared", "exact"] {
        let models = [("c", "k = 5"), ("b", "k = 3"), ("a", "b = 2")]
            .map(|(name, value)| format!("{name} {fmu} start-values.{value}"));
        let ended = first_row(
            &folder,
            &models.each_ref().map(String::as_str),
            &["b.y c.u offset = 1", "a.y b.u"],
        );
        assert_eq!(ended.ok(), "time,c.y,b.y,a.y\n0,35,6,2\n", "{fmu}");
    }
}

#[test]
fn a_connection_reaches_a_tunable_parameter() {
    let models = ["b gain start-values.u = 4", "a gain start-values.b = 2"];
    assert_eq!(
        first_row(&folder(), &models, &["a.y b.k"]).ok(),
        "time,b.y,a.y\n0,8,2\n"
    );
}

#[test]
fn a_loop_settles_even_slowly_or_at_zero() {
    let folder = folder();
    for (fmu, k, b) in [
        ("gain", 0.5, 1.0),
        ("undeclared", -0.9, 1e-20),
        ("gain", 0.99, 1.0),
        ("gain", 0.9, 0.0),
    ] {
        let first = format!("a {fmu} start-values.k = {k}, start-values.b = {b:e}");
        let second = format!("b {fmu} start-values.u = 7");
        let result = first_row(&folder, &[&first, &second], &["a.y b.u", "b.y a.u"]).ok();
        let exact: f64 = b / (1.0 - k);
        for name in ["a.y", "b.y"] {
            assert!(
                (column(&result, name)[0] - exact).abs() <= 1e-12 * exact + 1e-18,
                "{result}"
            );
        }
    }
}

#[test]
fn a_loop_that_only_missing_declarations_suggest_does_no_harm() {
    let folder = folder();
    let connections = [
        "a.integer b.integer1",
        "b.integer a.integer2",
        "b.string a.string1",
        "a.real b.real1",
    ];
    let [declared, vague] = ["mixer", "vague"].map(|fmu| {
        first_row(
            &folder,
            &[&format!("b {fmu}"), &format!("a {fmu}")],
            &connections,
        )
        .ok()
    });
    assert_eq!(column(&vague, "b.integer"), [2.0]);
    assert_eq!(declared, vague);
}

#[test]
fn a_loop_that_does_not_settle_is_named() {
    let folder = folder();
    for k in [1, -1, 2, 1000] {
        let first = format!("a gain start-values.k = {k}, start-values.b = 1");
        let ended = first_row(
            &folder,
            &[&first, "b gain", "c gain"],
            &["a.y b.u", "b.y a.u", "b.y c.u"],
        );
        let ended = ended.expect(1, &["does not settle", "a.y -> b.u", "b.y -> a.u"]);
        assert!(ended.stdout.is_empty() && !ended.stderr.contains("c.u"));
    }
    first_row(&folder, &["a mixer"], &["a.integer a.integer1"])
        .expect(1, &["a.integer -> a.integer1"]);
}
