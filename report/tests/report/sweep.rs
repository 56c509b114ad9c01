//! The overlay page.

use fmi_report::{Case, Kind, Outcome, Traces, write_sweep};

use crate::support::{Page, column, keep};

fn page(cases: &[Case]) -> Page {
    let mut bytes = Vec::new();
    write_sweep(&mut bytes, "A sweep of an oscillator", cases).unwrap();
    Page::read(bytes)
}

fn case(index: usize, names: &[impl AsRef<str>], rows: u32) -> Case {
    let (damping, frequency) = (
        (1 + index / 10) as f64 / 50.0,
        (20 + index % 10) as f64 / 10.0,
    );
    let columns = (names.iter()).map(|name| column(name.as_ref(), "m", Kind::Continuous));
    let mut traces = Traces::new(columns.collect());
    for time in (0..rows).map(|row| f64::from(row) / 100.0) {
        let value = |phase| (-damping * time).exp() * (frequency * time + phase as f64).cos();
        traces.push(time, &(0..names.len()).map(value).collect::<Vec<_>>(), &[]);
    }
    Case {
        label: format!("case{index}"),
        parameters: vec![
            ("d".into(), damping.to_string()),
            ("w".into(), frequency.to_string()),
        ],
        status: Outcome::Done,
        warning: None,
        figures: Vec::new(),
        traces,
    }
}

#[test]
fn a_thousand_cases_share_one_bounded_page() {
    let mut cases: Vec<_> = (0..1000).map(|at| case(at, &["x", "y"], 1001)).collect();
    cases[3].status = Outcome::Failed("the FMU crashed\n  at t = 0 s".into());
    cases[3].traces = Traces::new(Vec::new());
    let page = page(&cases);
    keep("sweep.html", &page.html);
    assert!(page.html.len() < 15_000_000);
    assert!(page.data["cases"][3]["series"][0].is_null());
    let points = page.points(&page.data["cases"][0]["series"][0]);
    assert_eq!(
        points.last(),
        Some(&(10.0, (-0.2_f64).exp() * 20_f64.cos()))
    );
}

#[test]
fn variables_are_matched_by_name() {
    let page = page(&[case(0, &["x", "y"], 1), case(1, &["y"], 1)]);
    let series = &page.data["cases"][1]["series"];
    assert!(series[0].is_null());
    assert_eq!(page.points(&series[1]), [(0.0, 1.0)]);
}

#[test]
fn variables_that_do_not_fit_are_counted() {
    let names: Vec<_> = (0..50).map(|index| format!("x{index}")).collect();
    let cases: Vec<_> = (0..1000).map(|index| case(index, &names, 1)).collect();
    let page = page(&cases);
    assert_eq!(page.data["variables"].as_array().unwrap().len(), 40);
    assert_eq!(page.data["variables_left_out"], 10);
}
