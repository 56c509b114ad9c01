//! Whole reports of made-up runs.

use fmi_report::{Body, Connection, Kind, Model, Node, Outcome, Pace, RealTime, Run, Traces};
use fmi_system::HeightMap;
use serde_json::json;

use crate::support::{HOSTILE, Page, column, keep, noise};

fn system(names: &[String], edges: impl Iterator<Item = (usize, usize)>) -> Run {
    let computing = |index: usize| Some(if index == 1 { 0.9 } else { 0.21 });
    let model = |(index, name): (usize, &String)| Model {
        name: name.clone(),
        node: Some(name.clone()),
        fmu: Some("bouncingBall.fmu".into()),
        sha256: Some("9f2c41d7".repeat(8)),
        tool: Some("fmi-master".into()),
        computing: computing(index),
    };
    let node = |(index, name): (usize, &String)| Node {
        name: name.clone(),
        computing: computing(index),
        waiting: computing(index).map(|busy| 2.4 - busy),
        real_time: None,
    };
    let connection = |(from, to): (usize, usize)| Connection {
        from_model: names[from].clone(),
        from_variable: "h".into(),
        to_model: names[to].clone(),
        to_variable: "h".into(),
        transport: Some("dds".into()),
    };
    Run {
        title: Some(format!("A system of {}", names.len())),
        command: Some("fmi-master run system.toml --report run.html".into()),
        version: Some("fmi-master 0.1.0".into()),
        facts: vec![("Step size".into(), "0.01 s".into())],
        outcome: Some(Outcome::Done),
        models: names.iter().enumerate().map(model).collect(),
        nodes: names.iter().enumerate().map(node).collect(),
        connections: edges.map(connection).collect(),
        ..Run::default()
    }
}

/// A ball for each name, with the columns `h`, `v` and `bounces`.
fn balls(names: &[String]) -> (Vec<Body>, Traces) {
    let columns = names.iter().flat_map(|name| {
        [
            column(&format!("{name}.h"), "m", Kind::Continuous),
            column(&format!("{name}.v"), "m/s", Kind::Continuous),
            column(&format!("{name}.bounces"), "", Kind::Discrete),
        ]
    });
    let mut traces = Traces::new(columns.collect());
    let start = |index| [1.0 + (index % 7) as f64 / 4.0, 0.0, 0.0];
    let mut states: Vec<_> = (0..names.len()).map(start).collect();
    for row in 0..=300 {
        traces.push(f64::from(row) / 100.0, states.as_flattened(), &[]);
        for [h, v, bounces] in &mut states {
            (*h, *v) = (*h + *v / 100.0, *v - 0.0981);
            if *h < 0.0 {
                (*h, *v, *bounces) = (0.0, -0.7 * *v, *bounces + 1.0);
            }
        }
    }
    let body = |name: &String| Body {
        name: name.clone(),
        z: Some(format!("{name}.h")),
        ..Body::default()
    };
    (names.iter().map(body).collect(), traces)
}

fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|rank| format!("node{rank}")).collect()
}

#[test]
fn systems_of_every_size_reach_the_page_whole() {
    let ring = |count: usize| (0..count).map(|at| (at, (at + 1) % count)).collect();
    let mesh = |across: usize, count: usize| {
        let right = (0..count).filter(|at| (at + 1) % across > 0);
        let down = (across..count).map(|at| (at - across, at));
        right.map(|at| (at, at + 1)).chain(down).collect()
    };
    let star = (1..9).flat_map(|leaf| [(0, leaf), (leaf, 0)]).collect();
    let shapes: [(usize, Vec<_>); 8] = [
        (5, vec![(0, 1), (2, 3)]),
        (9, star),
        (60, ring(60)),
        (2, ring(2)),
        (7, ring(7)),
        (12, mesh(4, 12)),
        (100, mesh(10, 100)),
        (1000, mesh(40, 1000)),
    ];
    for (count, edges) in shapes {
        let names = numbered(count);
        let (bodies, traces) = balls(&names);
        let mut run = system(&names, edges.iter().copied());
        run.bodies = bodies;
        let page = Page::of(&run, &traces);
        keep(&format!("system{count}.html"), &page.html);
        let length = |key: &str| page.data["run"][key].as_array().unwrap().len();
        assert_eq!(
            [length("models"), length("connections")],
            [count, edges.len()]
        );
        assert_eq!(page.variable(3)[0], (0.0, 1.25));
    }
}

#[test]
fn a_failed_real_time_run_keeps_its_message_worst_lag_and_ground() {
    let ground = |x: f64, y: f64| 0.25 * (2.0 * x).sin() * (2.0 * y).cos();
    let mut columns =
        Vec::from(["ball.x", "ball.y", "ball.z"].map(|name| column(name, "m", Kind::Continuous)));
    columns.push(column("pi.mode", "", Kind::Text));
    columns.push(column("pi.u", "N", Kind::Continuous));
    let mut traces = Traces::new(columns);
    for time in (0..=800).map(|row| f64::from(row) / 100.0) {
        let (x, y) = (time / 2.2 - 1.8, time.sin());
        let z = ground(x, y) + (3.0 * time).sin().abs() * (-time / 4.0).exp();
        let mode = if time % 3.0 < 1.0 { "SEEK" } else { "HOLD" };
        let force = if time > 7.7 { f64::NAN } else { time.exp() };
        traces.push(time, &[x, y, z, force], &[mode.into()]);
    }
    let names = ["ball", "table", "pi"].map(String::from);
    let mut run = system(&names, [(0, 1), (1, 0), (0, 2), (2, 2)].into_iter());
    run.connections[3].transport = None;
    let message =
        "pi stopped at t = 8 s: fmi2DoStep returned Error\n  its last message: limit reached";
    run.outcome = Some(Outcome::Failed(message.into()));
    run.warnings = vec!["table.z has no unit, so it is taken to be in m".into()];
    let mut noise = noise(4);
    let pace = |step| Pace {
        time: f64::from(step) / 1e4,
        step_size: if step < 40_000 { 1e-4 } else { 2e-4 },
        lag: if step == 39_999 {
            4e-3
        } else {
            noise().abs() / 1e4
        },
    };
    run.nodes[0].real_time = Some(RealTime {
        steps: 80_000,
        missed_deadlines: 1,
        median_lateness: 5e-5,
        p99_lateness: 9.9e-5,
        worst_lateness: 4e-3,
        pace: (0..80_000).map(pace).collect(),
    });
    run.bodies = vec![Body {
        name: "ball".into(),
        x: Some("ball.x".into()),
        y: Some("ball.y".into()),
        z: Some("ball.z".into()),
    }];
    let at = |line| f64::from(line) / 100.0;
    let row = |y| (-200..=200).map(|x| ground(at(x), at(y))).collect();
    run.height_map = Some(HeightMap {
        x: [-2.0, 2.0],
        y: [-1.5, 1.5],
        heights: (-150..=150).map(row).collect(),
    });

    let page = Page::of(&run, &traces);
    keep("failed.html", &page.html);
    assert_eq!(page.data["run"]["outcome"]["detail"], message);
    assert!(
        page.points(&page.data["paces"][0]["lag"])
            .contains(&(3.9999, 4e-3))
    );
    let corner = page.data["height_map"]["heights"][64][0].as_f64().unwrap();
    assert!((corner - ground(-2.0, 1.5)).abs() < 1e-12);
    assert!(page.html.len() < 500_000);
}

#[test]
fn hostile_names_cannot_leave_the_data_block() {
    let names = [HOSTILE.to_owned(), "__proto__".to_owned()];
    let (bodies, traces) = balls(&names);
    let mut run = system(&names, [(0, 1)].into_iter());
    let text = || Some(HOSTILE.to_owned());
    (run.title, run.command, run.version) = (text(), text(), text());
    (run.models[0].fmu, run.models[0].tool) = (text(), text());
    run.connections[0].transport = text();
    run.facts = vec![(HOSTILE.into(), HOSTILE.into())];
    run.warnings = vec![HOSTILE.into()];
    run.messages = vec![HOSTILE.into()];
    run.outcome = Some(Outcome::Failed(HOSTILE.into()));
    run.bodies = bodies;
    let page = Page::of(&run, &traces);
    keep("hostile.html", &page.html);
    assert_eq!(page.data["run"]["models"][0]["name"], HOSTILE);
    assert!(!page.html.contains("<img") && !page.html.contains("<!--"));
    assert_eq!(page.html.matches("</script").count(), 2);
}

#[test]
fn a_run_with_no_rows_and_a_ragged_map_still_gets_a_page() {
    let run = Run {
        height_map: Some(HeightMap {
            heights: vec![vec![1.0, 2.0], vec![]],
            x: [0.0, 1.0],
            y: [0.0, 1.0],
        }),
        ..Run::default()
    };
    let page = Page::of(&run, &Traces::new(Vec::new()));
    keep("empty.html", &page.html);
    assert_eq!(
        [&page.data["rows"], &page.data["height_map"]],
        [&json!(0), &json!(null)]
    );
}

#[test]
fn an_overloaded_node_and_its_missed_deadlines_reach_the_page() {
    let names = numbered(11);
    let mut run = system(&names, (0..10).map(|at| (at, at + 1)));
    for (index, model) in run.models.iter_mut().enumerate() {
        let (node, computing) = if index < 10 {
            ("crowded", 0.4)
        } else {
            ("alone", 0.8)
        };
        (model.node, model.computing) = (Some(node.into()), Some(computing));
    }
    let node = |(name, computing, missed_deadlines): (&str, f64, u64)| Node {
        name: name.into(),
        computing: Some(computing),
        waiting: Some(4.0 - computing),
        real_time: Some(RealTime {
            steps: 200,
            missed_deadlines,
            ..RealTime::default()
        }),
    };
    run.nodes = [("crowded", 4.0, 200), ("alone", 0.8, 199)]
        .map(node)
        .into();
    let page = Page::of(&run, &balls(&names).1);
    keep("overloaded.html", &page.html);
    assert_eq!(page.data["run"]["nodes"][0]["real_time"]["steps"], 200);
}
