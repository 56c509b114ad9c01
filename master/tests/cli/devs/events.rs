//! Events between DEVS models that are FMUs of their own.

use crate::common::{Folder, column};

const PARTS: &str = include_str!("parts.devs.toml");
const RESULTS: [&str; 6] = ["got", "served", "digest", "times", "latest", "waited"];
const WHOLE_PORTS: &str = "a.out s.in, a.mark s.mark, b.out s.in, b.mark s.mark";
const STORED: &str = "a.out.count s.in.count, a.out.msg.id s.in.msg.id, a.out.msg.born s.in.msg.born, \
    a.out.msg.size s.in.msg.size, a.out.msg.urgent s.in.msg.urgent";

fn parts() -> Folder {
    let folder = Folder::with(&[]);
    for top in ["Source", "Server"] {
        folder.write(
            &format!("{top}.devs.toml"),
            format!("top = \"{top}\"\n{PARTS}"),
        );
    }
    folder
}

/// Writes `system.toml` with the sources `a` and `b`, the server `s`, and these steps of theirs.
fn split(folder: &Folder, connections: &str, [a, b, s]: [f64; 3]) {
    let connection = |ends: &str| {
        let (from, to) = ends.trim().split_once(' ').unwrap();
        let (to, more) = to.split_once(' ').unwrap_or((to, ""));
        format!("[[connections]]\nfrom = '{from}'\nto = '{to}'\n{more}\n")
    };
    let models = format!(
        "experiment = {{ stop-time = 3, step-size = 0.1, output-interval = 0.6 }}
        models.a = {{ devs = 'Source.devs.toml', step-size = {a} }}
        models.b = {{ devs = 'Source.devs.toml', step-size = {b}, start-values.tag = 1 }}
        models.s = {{ devs = 'Server.devs.toml', step-size = {s} }}\n"
    );
    folder.write(
        "system.toml",
        models + &String::from_iter(connections.split(',').map(connection)),
    );
}

/// The results of the same three models, coupled in one file.
fn coupled(folder: &Folder, flags: &str) -> String {
    let all = "[coupled.All]
        models = { a = 'Source', b = { model = 'Source', set.tag = 1 }, s = 'Server' }
        couplings = ['a.out -> s.in', 'a.mark -> s.mark', 'b.out -> s.in', 'b.mark -> s.mark']
        select = ['s', 'a', 'b']";
    folder.write("All.devs.toml", format!("top = 'All'\n{PARTS}{all}"));
    folder
        .master(&format!(
            "run All.devs.toml --stop-time 3 --step-size 0.6 {flags}"
        ))
        .ok()
}

fn results(csv: &str) -> [Vec<f64>; 6] {
    RESULTS.map(|name| column(csv, &format!("s.{name}")))
}

#[test]
fn after_their_senders_a_split_system_equals_the_coupled_one_wherever_it_runs() {
    let folder = parts();
    // Steady sources tie with each other, with the server, and with the ends of steps.
    for rhythm in [
        "",
        "--start-value a.steady=true --start-value b.steady=true --start-value a.mean=0.015",
    ] {
        let expected = results(&coupled(&folder, rhythm));
        assert!(expected[0][5] > 140.0);
        for (steps, placement) in [
            ([0.1; 3], "--nodes 1"),
            ([0.1; 3], "--nodes 3 --transport shm"),
            ([0.1; 3], "--nodes 3 --transport dds"),
            ([0.1; 3], "--nodes 2 --transport hla"),
            ([0.3, 0.2, 0.1], "--nodes 1"),
            ([0.6, 0.2, 0.2], "--nodes 3"),
        ] {
            split(&folder, WHOLE_PORTS, steps);
            let run = format!("run system.toml --algorithm gauss-seidel {placement} {rhythm}");
            let found = results(&folder.master(&run).ok());
            // Times that differ only by rounding are one time, and either may stand for it.
            let mut pairs = found.iter().flatten().zip(expected.iter().flatten());
            let is_same = pairs.all(|(a, b)| (a - b).abs() < 1e-12);
            assert!(is_same && found[0].len() == 6, "{steps:?} {run}: {found:?}");
        }
    }
    let said = folder
        .master("check system.toml --algorithm gauss-seidel")
        .ok();
    assert!(
        said.contains("b.mark -> s.mark: arrive when they are sent"),
        "{said}"
    );
    assert!(said.contains("unconnected inputs: none"), "{said}");
}

#[test]
fn otherwise_every_event_arrives_exactly_one_step_later() {
    let folder = parts();
    let undelayed = results(&coupled(&folder, "--output-interval 0.6"));
    for (steps, algorithm) in [
        ([0.1, 0.1, 0.6], "jacobi"),
        ([0.6, 0.6, 0.6], "jacobi"),
        ([0.3, 0.2, 0.6], "gauss-seidel"),
        ([1.5, 0.4, 0.6], "jacobi"),
    ] {
        split(&folder, WHOLE_PORTS, steps);
        let run = |placement| {
            let run = format!("run system.toml --algorithm {algorithm} {placement}");
            results(&folder.master(&run).ok())
        };
        let found = run("--nodes 1");
        for placement in [
            "--nodes 3",
            "--nodes 3 --transport dds",
            "--nodes 2 --transport hla",
        ] {
            assert_eq!(run(placement), found, "{steps:?} {placement}");
        }
        // A row is one step of the server, so each shows what the one before it would have.
        for result in 0..3 {
            assert_eq!(found[result][1..], undelayed[result][..5], "{steps:?}");
        }
        for row in 2..6 {
            let mean_delay = (found[3][row] - undelayed[3][row - 1]) / found[0][row];
            assert!((mean_delay - 0.6).abs().max((found[4][row] - 0.6).abs()) < 1e-12);
        }
        let said = folder
            .master(&format!("check system.toml --algorithm {algorithm}"))
            .ok();
        assert!(
            said.contains("a.out -> s.in: arrive 0.6 s after they are sent"),
            "{said}"
        );
    }
}

#[test]
fn under_adaptive_steps_no_event_is_lost_or_reordered() {
    let folder = parts();
    // The source stops in time for its last event to arrive.
    let source = folder.read("Source.devs.toml");
    let stopping = source.replace("\"if steady", "\"if sent == 20000 { inf } else if steady");
    folder.write("Source.devs.toml", stopping);
    split(&folder, "a.out s.in, a.mark s.mark", [0.1, 0.1, 0.3]);
    let run = |flags: &str| {
        let run = "run system.toml --stop-time 12 --start-value a.mean=0.0001";
        let [got, _, digest, ..] = results(&folder.master(&format!("{run} {flags}")).ok());
        [got, digest].map(|mut values| values.pop().unwrap())
    };
    let expected = run("");
    assert_eq!(expected[0], 20000.0);
    for transport in ["shm", "dds", "hla"] {
        let flags = format!("--sync adaptive --real-time=6 --transport {transport}");
        assert_eq!(run(&flags), expected, "{transport}");
    }
}

#[test]
fn a_count_and_its_fields_mean_the_whole_port() {
    let folder = parts();
    let run = |connections: &str| {
        split(&folder, connections, [0.1; 3]);
        folder.master("run system.toml").ok()
    };
    let whole = run("a.out s.in");
    assert!(column(&whole, "s.got")[5] > 60.0 && !whole.contains("events("));
    assert_eq!(run(STORED), whole);
    assert_eq!(run("a.events(out) s.events(in)"), whole);
    assert_eq!(run(&STORED.replace("a.out.msg.born", "a.out.time")), whole);
    let shifted = run(&STORED.replace("s.in.msg.born", "s.in.msg.born offset=2"));
    assert!((column(&shifted, "s.latest")[5] + 1.9).abs() < 1e-12);
    // A field that another model feeds has the value that this holds.
    let mixed = run(&STORED.replace("a.out.msg.id", "b.sent"));
    assert_eq!(column(&mixed, "s.times"), column(&whole, "s.times"));
    assert_ne!(column(&mixed, "s.digest"), column(&whole, "s.digest"));
}

#[test]
fn half_a_connection_and_ports_that_do_not_fit_are_refused() {
    let folder = parts();
    for (connections, reason) in [
        (
            "a.out.count s.in.count",
            "`s.in.count` is connected, but `s.in.msg.id` is not",
        ),
        (
            "a.out.msg.id s.in.msg.id",
            "`s.in.msg.id` is connected, but `s.in.count` is not",
        ),
        (
            "a.out s.in, a.out.msg.id s.in.msg.id",
            "from = \"a.out\", to = \"s.in\"",
        ),
        (
            "a.mark s.in",
            "takes `msg.id`, which the sender does not send",
        ),
        ("a.out s.in, a.out s.in", "connected twice"),
        (
            "a.out s.in.count",
            "`a.out` is an event port, and `s.in.count` is not",
        ),
        ("s.in a.out", "swap the two ends"),
    ] {
        split(&folder, connections, [0.1; 3]);
        folder
            .master("check system.toml")
            .expect(1, &[reason, "system.toml:"]);
    }
    split(&folder, "a.out s.in", [0.1; 3]);
    assert!(
        folder
            .master("check system.toml")
            .ok()
            .contains("s.mark gets no events")
    );
    let server = folder.read("Server.devs.toml");
    for (old, new, reason) in [
        (
            r#""small", "large""#,
            r#""large", "small""#,
            "different variants",
        ),
        (
            "born = 0.0",
            "born = 0",
            "`msg.born` is sent as Real, but taken as Integer",
        ),
    ] {
        folder.write(
            "Server.devs.toml",
            server.replace(old, new).replace("born: now", "born: 0"),
        );
        folder.master("check system.toml").expect(1, &[reason]);
    }
}

#[test]
fn an_fmu_that_has_only_counts_is_warned_of() {
    let counter = fmus::parts("mixer")
        .replace(r#"name="seed""#, r#"name="devs.seed""#)
        .replace(r#"name="integer2""#, r#"name="in.count""#);
    let folder = parts();
    folder.write("old.fmu", counter.zip());
    let system = "connections = [{ from = 'a.mark.count', to = 'old.in.count' }]
        models = { a.devs = 'Source.devs.toml', old.fmu = 'old.fmu' }";
    folder.write("system.toml", system);
    folder
        .master("run system.toml")
        .expect(0, &["the FMU of `old` cannot pass events"]);
}
