//! What survives of a long or wide result.

use fmi_report::{Kind, Run, Traces};

use crate::support::{Page, column, keep, noise};

fn page(traces: &Traces) -> Page {
    Page::of(&Run::default(), traces)
}

fn continuous(count: usize) -> Traces {
    let named = |index| column(&format!("m{index}.x"), "m", Kind::Continuous);
    Traces::new((0..count).map(named).collect())
}

#[test]
fn a_short_result_is_kept_bit_for_bit() {
    let mut traces = continuous(1);
    let mut noise = noise(1);
    let row = |row| (f64::from(row) / 10.0, 1e9 + noise());
    let rows: Vec<_> = (0..10_000).map(row).collect();
    for &(time, value) in &rows {
        traces.push(time, &[value], &[]);
    }
    assert_eq!(page(&traces).variable(0), rows);
}

#[test]
fn a_million_noisy_rows_of_twenty_variables_keep_their_peaks_in_five_megabytes() {
    let mut traces = continuous(20);
    let mut noise = noise(2);
    let peak_row = |index: usize| 1 + 49_999 * index;
    for row in 0..1_000_000 {
        let mut values = [0.0; 20];
        for (index, value) in values.iter_mut().enumerate() {
            *value = if row == peak_row(index) { 9.0 } else { noise() };
        }
        traces.push(row as f64 / 1e3, &values, &[]);
    }
    let page = page(&traces);
    keep("long.html", &page.html);
    assert!(page.html.len() < 5_000_000, "{}", page.html.len());
    for index in 0..20 {
        let points = page.variable(index);
        assert!(points.contains(&(peak_row(index) as f64 / 1e3, 9.0)));
        assert_eq!((points[0].0, points[points.len() - 1].0), (0.0, 999.999));
        assert!(points.len() > 4000);
    }
}

#[test]
fn every_stretch_of_uneven_time_keeps_its_extremes() {
    for seed in 0..20 {
        let mut noise = noise(seed);
        let mut traces = continuous(1).one_of(2000);
        let mut time = 0.0;
        let mut rows = Vec::new();
        for _ in 0..5000 {
            rows.push((time, noise()));
            traces.push(time, &[rows[rows.len() - 1].1], &[]);
            time += noise().max(0.0).powi(8);
        }
        let kept = page(&traces).variable(0);
        assert!(kept.len() <= 320 && kept.is_sorted_by_key(|point| point.0));
        assert!(kept.iter().all(|point| rows.contains(point)));
        for (at, value) in rows {
            let near = || kept.iter().filter(|p| (p.0 - at).abs() < time / 32.0);
            assert!(near().any(|p| p.1 >= value) && near().any(|p| p.1 <= value));
        }
    }
}

#[test]
fn non_finite_values_survive_and_hide_no_peak() {
    let odd = [f64::NAN, f64::INFINITY, 7.0, f64::NEG_INFINITY, -7.0];
    let mut traces = continuous(1).one_of(1_000_000);
    for row in 0..50_000_usize {
        let value = odd.get(row.wrapping_sub(20_001)).unwrap_or(&0.0);
        traces.push(row as f64, &[*value], &[]);
    }
    let kept = page(&traces).variable(0);
    for value in odd {
        assert!(
            kept.iter().any(|p| p.1.total_cmp(&value).is_eq()),
            "{value}"
        );
    }
}

#[test]
fn the_row_where_a_variable_turns_nan_survives() {
    let mut traces = continuous(1).one_of(1_000_000);
    for row in (0..50_000).map(f64::from) {
        traces.push(row, &[(12_344.5 - row).sqrt()], &[]);
    }
    let kept = page(&traces).variable(0);
    assert_eq!(kept.iter().find(|p| p.1.is_nan()).unwrap().0, 12_345.0);
}

#[test]
fn discrete_and_text_changes_keep_their_exact_times() {
    let columns = vec![
        column("mode", "", Kind::Text),
        column("on", "", Kind::Discrete),
    ];
    let mut traces = Traces::new(columns).one_of(1000);
    let modes = ["idle".to_owned(), "fault".to_owned()];
    for row in 0..50_000 {
        let on = usize::from(row == 12_345);
        traces.push(f64::from(row), &[on as f64], &modes[on..=on]);
    }
    let page = page(&traces);
    let texts = [(0.0, "idle"), (12_345.0, "fault"), (12_346.0, "idle")];
    assert_eq!(page.texts(0), texts);
    let numbers = [(0.0, 0.0), (12_345.0, 1.0), (12_346.0, 0.0)];
    assert_eq!(page.variable(1), numbers);
}

#[test]
fn ever_new_texts_stay_bounded_and_at_their_own_times() {
    let mut traces = Traces::new(vec![column("log", "", Kind::Text)]).one_of(1000);
    for row in 0..20_000 {
        traces.push(f64::from(row), &[], &[format!("{row} {}", "é".repeat(200))]);
    }
    let page = page(&traces);
    assert!(page.data.to_string().len() < 50_000);
    assert!(page.texts(0).len() > 16);
    for (time, text) in page.texts(0) {
        assert!(text.starts_with(&format!("{time} é")) && text.ends_with('…'));
    }
}

#[test]
fn thousands_of_columns_stay_bounded() {
    let mut traces = continuous(3000);
    let mut noise = noise(3);
    for row in 0..700 {
        let values: Vec<_> = (0..3000).map(|_| noise()).collect();
        traces.push(f64::from(row), &values, &[]);
    }
    let page = page(&traces);
    keep("wide.html", &page.html);
    assert!(page.html.len() < 15_000_000);
    assert!(page.variable(2999).len() > 100);
}

#[test]
fn any_times_end_in_a_bounded_page() {
    let times: [fn(f64) -> f64; 4] = [
        |_| 1.0,
        |row| row * 5e-324,
        |row| (row - 500.0) * 3e305,
        |row| [f64::NAN, f64::INFINITY, -row][row as usize % 3],
    ];
    for time in times {
        let mut traces = continuous(1).one_of(1_000_000);
        for row in (0..1000).map(f64::from) {
            traces.push(time(row), &[row.sin()], &[]);
        }
        assert!((1..=16).contains(&page(&traces).variable(0).len()));
    }
}
