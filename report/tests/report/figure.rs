//! Static charts.

use fmi_report::{Axis, Chart, Line, write_figure};
use roxmltree::Document;

use crate::support::{HOSTILE, keep};

fn chart(name: &str, log: bool, points: &[(f64, f64)]) -> Chart {
    let axis = |label: &str, log| Axis {
        label: label.into(),
        log,
    };
    Chart {
        title: name.into(),
        x: axis("Nodes", false),
        y: axis("Time [s]", log),
        lines: vec![Line {
            name: name.into(),
            points: points.into(),
        }],
    }
}

fn draw(charts: &[Chart]) -> String {
    let mut bytes = Vec::new();
    write_figure(&mut bytes, "A figure", charts).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn markers_lie_level_with_their_tick_labels() {
    let svg = draw(&[
        chart("linear", false, &[(1.0, 0.1), (2.0, 0.3), (7.0, 0.6)]),
        chart("log", true, &[(1.0, 0.01), (2.0, 10.0), (7.0, 1e3)]),
    ]);
    keep("figure.svg", &svg);
    let document = Document::parse(&svg).unwrap();
    let nodes = || document.descendants();
    let markers: Vec<_> = nodes().filter_map(|node| node.attribute("cy")).collect();
    let level = |label| {
        nodes()
            .find(|node| node.text() == Some(label))?
            .attribute("y")
    };
    let levels = ["0.1", "0.3", "0.6", "0.01", "10", "1000"].map(|label| level(label).unwrap());
    assert_eq!(markers, levels);
}

#[test]
fn odd_names_and_points_give_a_valid_figure() {
    let svg = draw(&[
        chart(HOSTILE, true, &[(1.0, 0.0), (f64::NAN, 1.0), (1.0, -1.0)]),
        chart("none", false, &[]),
        chart("one", false, &[(3.0, 0.0)]),
    ]);
    let document = Document::parse(&svg).unwrap();
    assert!(
        document
            .descendants()
            .any(|node| node.text() == Some(HOSTILE))
    );
    assert_eq!(svg.matches("<circle").count(), 1);
    assert!(!svg.contains("NaN") && !svg.contains("inf"));
}
