//! `compare` and `--reference`, on signals whose values are known in closed form.

use std::f64::consts::TAU;

use fmi_master::compare::{ColumnValues, Comparison, Finding, Recording, Tolerances, compare};

use super::report::page;
use crate::common::Folder;

/// `rows` intervals from 0 to 10 s.
fn sampled(rows: u32, signal: impl Fn(f64) -> f64) -> Recording {
    let times = Vec::from_iter((0..=rows).map(|row| f64::from(row) * 10.0 / f64::from(rows)));
    let values = ColumnValues::Numbers(times.iter().map(|&time| signal(time)).collect());
    Recording::new(times, vec![("x".into(), values)]).unwrap()
}

fn within(relative: f64, time: f64, result: &Recording, reference: &Recording) -> Comparison {
    let tolerances = Tolerances {
        relative,
        absolute: 0.0,
        time: Some(time),
    };
    compare(result, reference, &tolerances)
}

#[test]
fn one_signal_agrees_with_itself_on_any_two_grids_and_not_with_another() {
    let mut random = fastrand::Rng::with_seed(17);
    for _ in 0..200 {
        let (phase, event) = (random.f64() * TAU, 1.0 + random.f64() * 8.0);
        let signals: [&dyn Fn(f64) -> f64; 4] = [
            &|time| (time + phase).sin(),
            &|time| (time - event).abs(),
            &|time| time / 7.0 + if time > event { 1.5 } else { 0.0 },
            &|time| f64::from(time > event),
        ];
        let [one, other] = [random.u32(60..400), random.u32(60..400)];
        for (kind, signal) in signals.iter().enumerate() {
            let reference = sampled(other, signal);
            let same = within(1e-4, 0.0, &sampled(one, signal), &reference);
            assert!(same.agrees(), "{kind}, {one} and {other} rows: {same:?}");
            let shifted = sampled(one, |time| signal(time) + 0.02);
            assert!(!within(1e-3, 0.0, &shifted, &reference).agrees(), "{kind}");
        }
    }
}

#[test]
fn the_finding_says_where_and_by_how_much() {
    let reference = sampled(1000, |time| 2.0 * time);
    let result = sampled(1000, |time| {
        2.0 * time + (0.5 - (time - 4.0).abs()).max(0.0)
    });
    let comparison = within(0.01025, 0.0, &result, &reference);
    let variable = &comparison.variables[0];
    let Finding::Differs {
        stretches,
        time,
        deviation,
        ..
    } = &variable.finding
    else {
        panic!("{comparison:?}");
    };
    assert_eq!(
        (&stretches[..], *time, *deviation),
        (&[(3.71, 4.29)][..], 4.0, 0.5)
    );
    assert!(
        variable
            .describe()
            .starts_with("differs by 0.5 at t = 4 s: 8.5 instead of 8, where 0.205")
    );
    assert!(within(0.0251, 0.0, &result, &reference).agrees());
}

#[test]
fn a_jump_to_infinity_is_described() {
    let values = ColumnValues::Numbers(vec![0.0, 15.0, f64::INFINITY]);
    let result = Recording::new(vec![0.0, 10.0, 10.0], vec![("x".into(), values)]).unwrap();
    let comparison = within(1e-3, 0.0, &result, &sampled(1, |time| time));
    assert_eq!(
        comparison.variables[0].describe(),
        "differs by inf at t = 10 s: inf instead of 10, where 0.01 is allowed"
    );
}

#[test]
fn a_late_event_passes_only_within_the_tolerance_in_time() {
    for height in [1.0, 2.5] {
        let step_at =
            |event: f64| sampled(100, move |time| if time > event { height } else { 0.0 });
        for (event, slack, agrees) in [
            (5.15, 0.0, false),
            (5.15, 0.05, false),
            (5.15, 0.1, true),
            (5.35, 0.2, false),
            (4.75, 0.3, true),
        ] {
            let comparison = within(1e-3, slack, &step_at(event), &step_at(5.05));
            assert_eq!(
                comparison.agrees(),
                agrees,
                "{height} at {event} within {slack}"
            );
        }
    }
}

#[test]
fn a_spike_between_the_rows_of_either_is_found() {
    let spiked = sampled(1000, |time| time + if time == 5.55 { 1.0 } else { 0.0 });
    let plain = sampled(10, |time| time + 1e-9);
    for (result, reference) in [(&spiked, &plain), (&plain, &spiked)] {
        let comparison = compare(result, reference, &Tolerances::default());
        let finding = &comparison.variables[0].finding;
        assert!(
            matches!(finding, Finding::Differs { time: 5.55, .. }),
            "{finding:?}"
        );
    }
}

#[test]
fn what_cannot_be_compared_fails_and_is_named() {
    let folder = Folder::with(&[]);
    let reference = "time,x,mode,sigma\n0,1,idle,inf\n1,2,run,inf\n2,3,run,1\n";
    folder.write("reference.csv", reference);
    for (from, to, phrase) in [
        (
            "1,2,run",
            "1,NaN,run",
            "x is NaN in the result, first at t = 1 s",
        ),
        ("1,2,run", "1,,run", "x is NaN in the result"),
        ("1,2,run", "1,inf,run", "x differs by inf at t = 1 s"),
        (
            "0,1,idle,inf\n1,2,",
            "0,1.0,idle,inf\n1,N/A,",
            "x is \"N/A\" in the result at t = 1 s",
        ),
        ("time,x", "time,y", "x is missing from the result"),
        ("2,3,run,1\n", "", "ends early, at t = 1 s"),
        ("0,1,idle,inf\n", "", "begins late"),
        ("0,1,idle,inf\n1,2,run,inf\n2,3,run,1\n", "", "has no rows"),
        (
            "1,2,run",
            "1,2,idle",
            "mode differs at t = 1 s: \"idle\" instead of \"run\"",
        ),
        ("run,inf", "run,5", "sigma differs"),
    ] {
        folder.write("result.csv", reference.replace(from, to));
        folder
            .master("compare result.csv reference.csv")
            .expect(1, &[phrase]);
    }
    folder
        .master("compare result.csv reference.csv --compare-variable x --compare-variable m*")
        .ok();
    folder.write("nan.csv", "time,x\n0,1\n1,NaN\n");
    folder
        .master("compare nan.csv nan.csv")
        .expect(1, &["is NaN"]);
    folder.write("empty.csv", "time,x\n");
    for (arguments, phrase) in [
        ("reference.csv empty.csv", "nothing to compare"),
        ("reference.csv absent.csv", "absent.csv"),
        (
            "reference.csv reference.csv --compare-variable z",
            "no column `z`",
        ),
        (
            "result.csv reference.csv --report reference.csv",
            "is an input",
        ),
        ("result.csv reference.csv --tolerance=-1", "not negative"),
    ] {
        folder
            .master(&format!("compare {arguments}"))
            .expect(2, &[phrase]);
    }
}

#[test]
fn a_reference_from_another_tool_is_read_as_it_is_meant() {
    let folder = Folder::with(&[]);
    folder.write(
        "result.csv",
        "time,x,on,more\n0,0.5,0,1\n0.5,1,0,1\n1,1.5,0,1\n1.5,0,1,1\n2,0,1,1\n3,7,1,1\n",
    );
    for reference in [
        "\u{feff}Time [ms];x [m];on\r\n0;0,5;false\r\n1000;1,5;false\r\n1000;0;true\r\n2000;0;true\r\n",
        ",time,x,on\n0,0.0,0.5,\n1,0.5,1.0,0\n2,1.0000000001,1.5,0\n3,1.5,,1\n4,1.5,0,1\n5,2.0,0,\n",
    ] {
        folder.write("reference.csv", reference);
        let printed = folder
            .master("compare result.csv reference.csv --tolerance 1e-6")
            .ok();
        assert!(
            printed.contains("agrees with the reference in 2 variables"),
            "{printed}"
        );
    }
}

#[test]
fn an_array_in_one_column_is_compared_element_by_element() {
    let folder = Folder::with(&[]);
    let header = r#"time,"A[1,1]","A[1,2]","A[2,1]","A[2,2]",b[1]"#;
    folder.write("own.csv", format!("{header}\n0,1,2,3,4,5\n1,1,2,3.5,4,5\n"));
    folder.write("same.csv", "time,A,b\n0,1 2 3 4,5\n1,1.0 2 3.5 4,5\n");
    folder.write("other.csv", "time,A,b\n0,1 2 3 4,5\n1,1 2 3.6 4,5\n");
    folder.write("longer.csv", "time,A\n0,1 2 3 4 5\n1,1 2 3.5 4 5\n");
    for (files, status, phrase) in [
        ("own.csv same.csv", 0, ""),
        ("same.csv own.csv", 0, ""),
        (
            "own.csv other.csv --report other.html",
            1,
            "1 of 5 variables: A[2,1]",
        ),
        ("own.csv longer.csv", 1, "A is missing"),
    ] {
        folder
            .master(&format!("compare {files}"))
            .expect(status, &[phrase]);
    }
}

#[test]
fn a_run_is_compared_with_every_column_of_its_reference_and_drawn() {
    let folder = Folder::with(&[]);
    folder.master("example pi").ok();
    let fine = "--step-size 0.0005 --output-interval 0.007 --output-variable plant.x --output-variable plant.F";
    folder
        .master(&format!("run system.toml {fine} --output-file fine.csv"))
        .ok();
    let run = "run system.toml --reference fine.csv --output-file out.csv --report out.html";
    folder
        .master(&format!(
            "{run} --step-size 0.001 --reference-tolerance 0.01"
        ))
        .expect(0, &["agrees with the reference in 2 variables"]);
    assert!(
        folder
            .read("out.csv")
            .starts_with("time,plant.x,plant.v,pi.F\n")
    );
    folder
        .master(&format!("{run} --start-value kp=12"))
        .expect(1, &["plant.x differs by", "rows up to t = 10 s"]);
    let page = page(&folder, "out.html");
    assert_eq!(page["run"]["comparison"]["agrees"], false);
    assert_eq!(page["compared"][0].as_array().unwrap().len(), 4);
    folder
        .master(&format!("{run} --step-size 0.001 --stop-time 9"))
        .expect(1, &["ends early"]);
    folder
        .master("run system.toml --time-tolerance 1")
        .expect(2, &["--reference"]);
    folder
        .master("run system.toml --reference fine.csv --output-file fine.csv")
        .expect(2, &["is an input"]);

    let printed = folder
        .master("compare out.csv fine.csv --json")
        .expect(1, &[])
        .stdout;
    let found: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!([&found["agrees"], &found["is_complete"]], [false, false]);
    assert_eq!(found["variables"][1]["finding"], "missing");
}
