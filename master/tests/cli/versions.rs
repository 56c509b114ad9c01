//! FMI 1.0 and 3.0 Co-Simulation. These FMUs have only sources, so each is compiled as a user's is.

use std::collections::HashMap;

use crate::common::{Folder, column};

const ONE: [&str; 2] = [
    include_str!("versions/one.xml"),
    include_str!("versions/one.c"),
];
const TYPES: [&str; 2] = [
    include_str!("versions/types.xml"),
    include_str!("versions/types.c"),
];
const EVENTS: [&str; 2] = [
    include_str!("versions/events.xml"),
    include_str!("versions/events.c"),
];
const PLACEMENTS: [&str; 4] = [
    "--nodes 1",
    "--nodes 2 --transport shm",
    "--nodes 2 --transport dds",
    "--nodes 2 --transport hla",
];

/// A folder with `m.fmu`, and `two.toml` with models `a` and `b` of it and these connections.
fn with([description, source]: [&str; 2], connections: &[(String, String)]) -> Folder {
    let folder = Folder::with(&[]);
    let parts = fmus::Parts {
        description: description.into(),
        files: vec![("sources/model.c".into(), source.into())],
    };
    folder.write("m.fmu", parts.zip());
    let mut system = String::from("[models.a]\nfmu = 'm.fmu'\n[models.b]\nfmu = 'm.fmu'\n");
    for (from, to) in connections {
        system += &format!("[[connections]]\nfrom = 'a.{from}'\nto = 'b.{to}'\n");
    }
    folder.write("two.toml", system);
    folder
}

fn pairs(names: &[(&str, &str)]) -> Vec<(String, String)> {
    names
        .iter()
        .map(|&(from, to)| (from.into(), to.into()))
        .collect()
}

/// The result, which is the same in one process and over each transport.
fn wherever(folder: &Folder, flags: &str) -> String {
    let results = PLACEMENTS.map(|placement| {
        folder
            .master(&format!("run two.toml {flags} {placement}"))
            .ok()
    });
    assert!(
        results.iter().all(|result| *result == results[0]),
        "{results:#?}"
    );
    results[0].clone()
}

/// No cell may hold a comma.
fn last_row(csv: &str) -> HashMap<&str, &str> {
    let [header, last] =
        [csv.lines().next(), csv.lines().last()].map(|line| line.unwrap().split(','));
    header.zip(last).collect()
}

#[track_caller]
fn assert_close(found: Vec<f64>, expected: &[f64]) {
    let is_close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 1e-12);
    assert!(is_close && found.len() == expected.len(), "{found:?}");
}

#[test]
fn version_one_initializes_with_its_connected_inputs() {
    let folder = with(ONE, &pairs(&[("minus_x", "u")]));
    let csv = wherever(
        &folder,
        "--stop-time 2 --step-size 1 --algorithm jacobi --start-value a.x0=2 --start-value a.u=1",
    );
    assert_eq!(column(&csv, "a.minus_x"), [-2.0, -3.0, -4.0]);
    assert_eq!(column(&csv, "b.first_u"), [-2.0; 3]);
    assert_eq!(column(&csv, "b.x"), [1.0, -1.0, -4.0]);
    assert_eq!(column(&csv, "a.is_large"), [0.0, 1.0, 1.0]);
    assert_eq!(column(&csv, "a.is_small"), [1.0, 0.0, 0.0]);
    let failing = folder.master("run m.fmu --stop-time 2 --step-size 1 --start-value u=200");
    failing.expect(1, &["fmiDoStep returned Error", "x is 201"]);
}

const EXTREMES: [(&str, &str); 13] = [
    ("Float32", "0.1"),
    ("Int8", "-128"),
    ("UInt8", "255"),
    ("Int16", "-32768"),
    ("UInt16", "65535"),
    ("Int32", "-2147483648"),
    ("UInt32", "4294967295"),
    // As doubles, these two words are signalling NaNs.
    ("Int64", "9218868437227405313"),
    ("UInt64", "18442240474082181121"),
    ("Boolean", "1"),
    ("Enumeration", "7"),
    ("String", "grün"),
    ("Binary", "00c0ff0080"),
];

#[test]
fn every_type_crosses_every_transport_exactly() {
    let folder = with(
        TYPES,
        &EXTREMES.map(|(name, _)| (format!("{name}_out"), format!("{name}_in"))),
    );
    let starts = String::from_iter(
        EXTREMES.map(|(name, value)| format!(" --start-value a.{name}_in={value}")),
    );
    let titles = EXTREMES.map(|(name, _)| format!("a.{name}_in")).join(",");
    let values = EXTREMES.map(|(_, value)| value).join(",");
    folder.write(
        "in.csv",
        format!(
            "time,{titles}\n0,{}\n1,{values}\n",
            ["0"; 12].join(",") + ",00"
        ),
    );
    for source in [starts.as_str(), "--input-file in.csv"] {
        let csv = wherever(&folder, &format!("--stop-time 4 --step-size 1 {source}"));
        for (name, value) in EXTREMES {
            assert_eq!(
                last_row(&csv)[format!("b.{name}_out").as_str()],
                value,
                "{name}"
            );
        }
    }
}

#[test]
fn a_sweep_keeps_64_bit_integers_exact() {
    let folder = with(TYPES, &[]);
    let flags = "--stop-time 1 --step-size 1 --start-value Int64_in=-9007199254740993 --output-variable '*_out'";
    // The second time, the cases are read from their files.
    for _ in 0..2 {
        folder
            .master(&format!(
                "sweep m.fmu {flags} --vary Binary_in=0a,0b --output-dir cases"
            ))
            .ok();
        let summary = folder.read("cases/summary.csv");
        let row = last_row(&summary);
        assert_eq!(
            [row["final(Int64_out)"], row["final(Binary_out)"]],
            ["-9007199254740993", "0b"]
        );
    }
}

#[test]
fn values_that_a_type_cannot_hold_are_refused() {
    let folder = with(TYPES, &pairs(&[("Int16_out", "Int8_in")]));
    folder
        .master("check two.toml")
        .expect(1, &["of type Int16", "of type Int8"]);
    let cases = [
        ("UInt8_in=256", 2, "from 0 to 255"),
        ("Int64_in=1e17", 2, "not a whole number"),
        ("Float32_in=1e39", 2, "too large for a Float32"),
        ("Binary_in=abc", 2, "hexadecimal"),
        (
            "Binary_in=ff",
            1,
            "fmi3GetBinary met a value that is over the limit of 64 MiB",
        ),
    ];
    for (value, status, reason) in cases {
        folder
            .master(&format!("run m.fmu --stop-time 1 --start-value {value}"))
            .expect(status, &[reason]);
    }
}

#[test]
fn one_element_of_an_array_leaves_the_others_alone() {
    let folder = with(TYPES, &pairs(&[("response[1]", "u[2]")]));
    let csv = wherever(
        &folder,
        "--stop-time 1 --step-size 1 --start-value a.A[2,1]=10 --start-value b.u[1]=5",
    );
    let row = last_row(&csv);
    assert_eq!(
        ["a.y[1]", "b.y[1]", "b.y[2]"].map(|name| row[name]),
        ["12", "13", "27"]
    );
    assert!(!csv.contains("response"), "an alias is no second output");
}

#[test]
fn a_structural_parameter_sizes_the_arrays_wherever_it_is_set() {
    let folder = with(TYPES, &pairs(&[("y", "u")]));
    let run = "--stop-time 1 --step-size 1";
    let ends = |csv: &str, name: &str| *column(csv, name).last().unwrap();

    let csv = wherever(
        &folder,
        &format!("{run} --start-value 'a.u=1 2 3' --start-value n=3"),
    );
    assert_eq!(ends(&csv, "b.y[3]"), 21.0);
    let unequal = folder.master("check two.toml --start-value a.n=3");
    unequal.expect(1, &["have 3 and 2 elements"]);

    folder.write(
        "four.toml",
        "[models.a]\nfmu = 'm.fmu'\nstart-values = { u = [1, 2, 3, 4], n = 4 }\n\
         [models.b]\nfmu = 'm.fmu'\nstart-values = { n = 1 }\n\
         [[connections]]\nfrom = 'a.y[4]'\nto = 'b.u'\n",
    );
    let csv = folder.master(&format!("run four.toml {run}")).ok();
    assert_eq!(ends(&csv, "b.y[1]"), 25.0);
    assert!(!csv.contains("b.y[2]"));

    folder.write(
        "set.ssv",
        r#"<ParameterSet><Parameters><Parameter name="u[3]"><Float64 value="5"/></Parameter>
        <Parameter name="n"><UInt64 value="3"/></Parameter></Parameters></ParameterSet>"#,
    );
    folder.write("in.csv", "time,u[4]\n0,7\n1,7\n");
    let flags = "--parameter-set set.ssv --start-value n=4 --input-file in.csv";
    let csv = folder.master(&format!("run m.fmu {run} {flags}")).ok();
    assert_eq!([ends(&csv, "y[3]"), ends(&csv, "y[4]")], [13.0, 17.0]);

    let too_many = folder.master("run m.fmu --start-value n=65");
    too_many.expect(2, &["above the maximum"]);
    let varied = folder.master("sweep m.fmu --vary n=3,4 --output-dir cases");
    varied.expect(2, &["structural parameter"]);
}

#[test]
fn a_long_array_travels_beside_scalars_and_its_nan_is_noticed() {
    let names = [
        ("Int8_out", "Int8_in"),
        ("y", "u"),
        ("Int16_out", "Int16_in"),
    ];
    let folder = with(TYPES, &pairs(&names));
    let values = Vec::from_iter((1..=40).map(|it| it.to_string())).join(" ");
    let flags = "--stop-time 3 --step-size 1 --start-value n=40 --input-file in.csv";
    let table = format!("time,a.u,a.Int8_in,a.Int16_in\n0,0,0,0\n1,{values},5,6\n");
    folder.write(
        "in.csv",
        table.replacen("0,0", &format!("0,{}", ["0"; 40].join(" ")), 1),
    );
    let csv = wherever(&folder, flags);
    let row = last_row(&csv);
    assert_eq!([row["b.Int8_out"], row["b.Int16_out"]], ["5", "6"]);
    for element in 1..=40 {
        let found = row[format!("b.y[{element}]").as_str()];
        assert_eq!(found, (4 * element + 9).to_string());
    }
    let rising = "--start-value a.A[1,2]=1e308 --start-value a.A[2,1]=-inf";
    let failed = folder.master(&format!("run two.toml {flags} {rising}"));
    failed.expect(1, &["a.y[2] is NaN"]);
}

#[test]
fn events_and_clocks_fall_at_their_own_times() {
    let folder = with(EVENTS, &[]);
    folder.write("in.csv", "time,level\n0,0\n0.5,3\n");
    let csv = folder
        .master("run m.fmu --stop-time 1 --step-size 0.5 --input-file in.csv")
        .ok();
    assert_eq!(column(&csv, "fired"), [0.0, 2.0, 4.0]);
    assert_eq!(column(&csv, "stamp"), [0.0, 0.5, 1.0]);
    assert_close(column(&csv, "sampled"), &[0.0, 0.35, 0.95]);
    assert_close(column(&csv, "delayed"), &[0.0, 0.27, 0.77]);
    assert_eq!(column(&csv, "shown"), [0.0, 0.0, 3.0]);
    let ended = folder.master("run m.fmu --stop-time 2 --step-size 0.5 --start-value end=0.7");
    ended.expect(0, &["asked to terminate at t = 0.75"]);
    let stuck = folder.master("run m.fmu --stop-time 1 --start-value period=0");
    stuck.expect(1, &["its events do not end"]);
}

#[test]
fn every_tick_reaches_the_connected_clock() {
    let folder = with(EVENTS, &pairs(&[("fired", "trigger")]));
    for (step, sums) in [
        (0.5, &[0.0, 0.0, 6.0][..]),
        (0.2, &[0.0, 0.0, 0.0, 3.0, 6.0, 9.0]),
    ] {
        let flags =
            format!("--stop-time 1 --step-size {step} --algorithm jacobi --start-value b.amount=3");
        assert_eq!(column(&wherever(&folder, &flags), "b.sum"), sums);
    }
}

#[test]
fn sources_are_compiled_once_and_a_failure_shows_the_compiler_s_words() {
    let folder = with(ONE, &[]);
    folder.write(
        "counting",
        "#!/bin/sh\necho >> \"$0.log\"\nexec cc \"$@\"\n",
    );
    folder.start("chmod", "+x counting").wait().ok();
    let run = || {
        let mut command =
            folder.command(env!("CARGO_BIN_EXE_fmi-master"), "run m.fmu --stop-time 1");
        command
            .env("CC", folder.path("counting"))
            .env("XDG_CACHE_HOME", folder.path("cache"));
        folder.spawn(command).wait().ok();
        folder.read("counting.log").lines().count()
    };
    assert_eq!([run(), run()], [2, 2], "one file is compiled, and linked");

    let broken = with([ONE[0], "int main(void) { return nowhere; }"], &[]);
    broken
        .master("run m.fmu --stop-time 1")
        .expect(2, &["do not compile", "sources/model.c:1", "nowhere"]);
}

#[test]
fn clocks_in_model_exchange_are_refused_and_not_left_out() {
    let description = EVENTS[0].replace("CoSimulation", "ModelExchange");
    let refused = with([&description, EVENTS[1]], &[]).master("run m.fmu");
    refused.expect(2, &["`m` has clocks", "--interface-type cs"]);
}

#[test]
fn scheduled_execution_is_described_and_refused() {
    let folder = with(
        [
            &EVENTS[0].replace("CoSimulation", "ScheduledExecution"),
            EVENTS[1],
        ],
        &[],
    );
    assert!(
        folder
            .master("info m.fmu")
            .ok()
            .contains("Scheduled Execution")
    );
    folder
        .master("run m.fmu")
        .expect(2, &["Scheduled Execution only"]);
}
