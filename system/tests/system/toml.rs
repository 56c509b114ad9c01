use std::sync::Arc;

use fmi_system::{Algorithm, Experiment, Transport};

use crate::folder::{Folder, assert_mistakes, equations, start_values};

pub const TWO_MODELS: &str = "[models.a]\nfmu = 'm.fmu'\n[models.b]\nfmu = 'm.fmu'\n";

#[test]
fn every_key_is_read() {
    let system = Folder::new().load(
        "s.toml",
        r#"
        experiment = { start-time = 1, stop-time = 1_0, step-size = 0.1, output-interval = 0.2, tolerance = 1e-6, real-time = true, algorithm = "gauss-seidel", transport = "shm" }
        height-map = { x = [0, 10], y = [-1, 1], heights = [[1, 2], [3, 4.5]] }
        connections = [
            { from = "z.y_mm", to = "a.b.u_m", gain = 2, offset = 3 },
            { from = "z.count", to = "a.b.gear" },
            { from = "a.b.y", to = "z.h", overwrite = true },
            { from = "a.b.y", to = "z.tune" },
            { from = "a.b.y_mm", to = "z.u_m", convert-units = false },
        ]
        [models.z]
        fmu = "m.fmu"
        step-size = 0.3
        node = "rig"
        position = { x = "y", z = "h" }
        start-values = { k = 2, body.length = 0.5, n = 0x10, on = true, label = "a b", gear = "high" }
        [models."a.b"]
        fmu = "./m.fmu"
        [models.c]
        devs = "c.devs.toml"
        "#,
    );
    let experiment = Experiment {
        extrapolation: None,
        coupling_tolerance: None,
        ecco: None,
        start_time: Some(1.0),
        stop_time: Some(10.0),
        step_size: Some(0.1),
        output_interval: Some(0.2),
        tolerance: Some(1e-6),
        interface_type: None,
        solver: None,
        real_time: Some(1.0),
        algorithm: Some(Algorithm::GaussSeidel),
        transport: Some(Transport::Shm),
    };
    assert_eq!(system.experiment, experiment);
    assert_eq!(
        equations(&system),
        [
            "a.b.u_m = 0.002 z.y_mm + 3",
            "a.b.gear = 1 z.count",
            "z.h = 1 a.b.y",
            "z.tune = 1 a.b.y",
            "z.u_m = 1 a.b.y_mm"
        ]
    );
    assert_eq!(system.connections[0].conversion.as_deref(), Some("mm -> m"));
    let overwrites: Vec<_> = system.connections.iter().map(|c| c.overwrite).collect();
    assert_eq!(overwrites, [false, false, true, true, false]);
    assert_eq!(
        start_values(&system),
        [
            "z.k=2",
            "z.body.length=0.5",
            "z.n=16",
            "z.on=true",
            "z.label=a b",
            "z.gear=5"
        ]
    );
    let first = &system.models[0];
    assert_eq!(
        (first.step_size, first.node.as_deref()),
        (Some(0.3), Some("rig"))
    );
    assert_eq!(first.position, Some([Some(1), None, Some(8)]));
    assert!(Arc::ptr_eq(&first.fmu, &system.models[1].fmu));
    assert_eq!(system.height_map.unwrap().heights, [[1.0, 2.0], [3.0, 4.5]]);
}

#[test]
fn all_mistakes_are_shown_at_once_each_on_its_line() {
    let problems = Folder::new().refuse(
        "s.toml",
        r#"[experiment]
        stop_time = 10
        step-size = 0.1
        algorithm = "euler"
        [models.plant]
        fmu = "m.fmu"
        step-size = 0.25
        start-values.body.lenght = 1
        start-values.y = 1
        start-values.n = 1.5
        start-values.gear = "top"
        [models.lost]
        fmu = "lost.fmu"
        start-values.anything = 1
        [[connections]]
        from = "plnat.y"
        to = "plant.U"
        [[connections]]
        from = "lost.y"
        to = "plant.u"
        gain = "2"
        [[connections]]
        from = "y_mm"
        "#,
    );
    assert_mistakes(
        &problems,
        &[
            (2, "did you mean `stop-time`?"),
            (4, "jacobi, gauss-seidel"),
            (7, "not a multiple"),
            (8, "did you mean `body.length`?"),
            (9, "the model calculates it"),
            (10, "whole number"),
            (11, "low (1), high (5)"),
            (13, "lost.fmu"),
            (16, "did you mean `plant.y`?"),
            (17, "did you mean `plant.u`?"),
            (21, "expected a number"),
            (22, "`to` is missing"),
        ],
    );
    assert!(
        problems
            .to_string()
            .contains("stop_time = 10\n  |         ^^^^^^^^^"),
        "{problems}"
    );
}

#[test]
fn wrong_connections_are_explained() {
    let folder = Folder::new();
    for (connection, reason) in [
        ("from = 'a.u', to = 'b.y'", "swap the two ends"),
        ("from = 'y_mm', to = 'b.u'", "did you mean `a.y_mm`?"),
        ("from = 'a.y', to = 'b.h'", "overwrite = true"),
        ("from = 'a.y', to = 'b.k'", "fixed parameter"),
        ("from = 'a.y', to = 'b.g', overwrite = true", "never be set"),
        (
            "from = 'a.y', to = 'b.n'",
            "type Real, and the target of type Integer",
        ),
        ("from = 'a.count', to = 'b.n', gain = 2", "only Reals"),
        ("from = 'a.y', to = 'b.u', gain = inf", "finite"),
        (
            "from = 'a.y', to = 'b.u' }, { from = 'b.y', to = 'b.u'",
            "two sources",
        ),
    ] {
        let text = format!("connections = [{{ {connection} }}]\n{TWO_MODELS}");
        assert_mistakes(&folder.refuse("s.toml", text), &[(1, reason)]);
    }
}

#[test]
fn malformed_files_are_refused() {
    let folder = Folder::new();
    assert_mistakes(&folder.refuse("s.toml", ""), &[(1, "no model")]);
    assert_mistakes(&folder.refuse("s.toml", b"\n# \xe9"), &[(2, "UTF-8")]);
    assert_mistakes(
        &folder.refuse("s.toml", "a = 1 2\n\nb = \"x\\model\""),
        &[(1, "not TOML"), (3, "paths with /")],
    );
    assert_mistakes(
        &folder.refuse("s.toml", format!("{TWO_MODELS}[connections]")),
        &[(5, "double brackets")],
    );
    for (model, reason) in [
        ("fmu = 'a.devs.toml'", "write `devs`"),
        ("devs = 'm.fmu'", "write `fmu`"),
        ("fmu = 'm.fmu', start-values.v = [1, 2]", "2 are given"),
    ] {
        let problems = folder.refuse("s.toml", format!("models.a = {{ {model} }}"));
        assert_mistakes(&problems, &[(1, reason)]);
    }
    let ragged = "[height-map]\nx = [1, 0]\ny = [0, 1]\nheights = [[1, 2],\n[3]]";
    assert_mistakes(
        &folder.refuse("s.toml", format!("{TWO_MODELS}{ragged}")),
        &[(6, "lower first"), (9, "1 heights")],
    );
    let deep = format!("a = {}", "[".repeat(100_000));
    assert!(folder.refuse("s.toml", deep).to_string().len() < 2000);
}

#[test]
fn a_folder_stands_for_its_only_system_file() {
    let folder = Folder::new();
    let open = || folder.open(&folder.path(""));
    assert_mistakes(&open().unwrap_err(), &[(0, "none of system.toml")]);
    folder.write("system.toml", TWO_MODELS);
    assert_eq!(open().unwrap().models.len(), 2);
    folder.write("SystemStructure.ssd", "");
    assert_mistakes(&open().unwrap_err(), &[(0, "both system.toml and")]);
}

#[cfg(unix)]
#[test]
fn the_size_limit_holds_for_a_stream_too() {
    let folder = Folder::new();
    let path = folder.path("s.toml");
    std::os::unix::fs::symlink("/dev/zero", &path).unwrap();
    assert_mistakes(&folder.open(&path).unwrap_err(), &[(0, "limit of 256 MiB")]);
}

#[test]
fn a_long_list_of_mistakes_is_complete_and_takes_a_line_each() {
    let wrong = "[[connections]]\nfrom = 'a.y'\nto = 'b.nothing'\n".repeat(1000);
    let shown = Folder::new()
        .refuse("s.toml", format!("{TWO_MODELS}{wrong}"))
        .to_string();
    assert_eq!(shown.matches("error: ").count(), 1000);
    assert!(
        shown
            .lines()
            .last()
            .unwrap()
            .contains("s.toml:3004: `b` has no variable `nothing`")
    );
}

#[test]
fn a_mistake_serializes_with_its_place() {
    let folder = Folder::new();
    let problems = folder.refuse("s.toml", "[models]\n\"ä\" = { fmu = 3 }\n");
    let json = &serde_json::to_value(problems).unwrap()[0];
    assert_eq!(json["severity"], "error");
    let expected = serde_json::json!({
        "file": folder.path("s.toml"), "line": 2, "column": 15, "span": { "start": 24, "end": 25 }
    });
    assert_eq!(json["at"], expected);
}
