//! What a served page gets of a long run.

use fmi_report::{Kind, Traces};
use serde_json::json;

use crate::support::{Page, column};

const ROWS: u32 = 300_000;

fn level(row: u32) -> f64 {
    match row {
        123_456 => 9.0,
        _ => f64::from(row % 1000) / 1000.0,
    }
}

#[test]
fn an_excerpt_is_small_keeps_the_peak_and_has_every_row_of_a_narrow_view() {
    let columns = vec![
        column("other", "", Kind::Continuous),
        column("level", "", Kind::Continuous),
        column("third", "", Kind::Text),
    ];
    let mut traces = Traces::new(columns).in_detail();
    for row in 0..ROWS {
        let third = format!("part {}", row / 100_000);
        traces.push(row.into(), &[0.0, level(row)], &[third]);
    }
    let names = ["level", "third", "absent"].map(String::from).into();
    for view in [
        None,
        Some((2000.5, 3000.5)),
        Some((1e9, 2e9)),
        Some((5.0, 1.0)),
    ] {
        let page = Page {
            html: String::new(),
            data: json!(traces.excerpt(&names, view)),
        };
        let shown = page.variable(0);
        assert!(shown.len() < 8000 && shown.is_sorted_by(|a, b| a.0 < b.0));
        assert!(
            shown
                .iter()
                .all(|&(time, value)| value == level(time as u32))
        );
        assert!(shown.contains(&(123_456.0, 9.0)), "{view:?}");
        assert_eq!((shown[0].0, shown[shown.len() - 1].0), (0.0, 299_999.0));
        assert_eq!(page.data["variables"][0]["thinned"] == true, view.is_none());
        assert_eq!(
            page.texts(1),
            [(0.0, "part 0"), (1e5, "part 1"), (2e5, "part 2")]
        );
        if view == Some((2000.5, 3000.5)) {
            let near = shown.iter().filter(|it| (2000.0..=3001.0).contains(&it.0));
            assert_eq!(near.count(), 1002);
        }
    }
}
