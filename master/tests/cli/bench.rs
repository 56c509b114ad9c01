//! `fmi-master bench`. Nothing here depends on how fast the machine is.

use crate::common::{Folder, column};

#[test]
fn it_times_every_case_on_every_transport_and_draws_the_figures() {
    let folder = Folder::with(&[]);
    let printed = folder
        .master("bench --output-dir out --nodes 2,3 --steps 10,50 --steady-steps 60 --repeats 1")
        .ok();
    let grid = folder.read("out/grid.csv");
    assert_eq!(column(&grid, "nodes"), [[2.0; 6], [3.0; 6]].concat());
    assert_eq!(
        column(&grid, "steps"),
        [[10.0; 3], [50.0; 3], [10.0; 3], [50.0; 3]].concat()
    );
    let [setup, stepping, total] =
        ["setup_ms", "stepping_ms", "total_ms"].map(|name| column(&grid, name));
    for row in 0..12 {
        assert!(
            setup[row] > 0.0 && stepping[row] > 0.0 && setup[row].max(stepping[row]) < total[row],
            "{grid}"
        );
    }
    let steady = folder.read("out/steady.csv");
    assert_eq!(column(&steady, "steps"), [60.0; 3]);
    let (dds, hla) = (
        column(&steady, "hop_mean_us")[0],
        column(&steady, "hop_mean_us")[1],
    );
    let ratio = column(&folder.read("out/ratio.csv"), "median_mock_hla_over_dds")[2];
    assert!(
        (ratio - hla / dds).abs() < 0.011,
        "{ratio} is not {hla} / {dds}"
    );
    assert!(
        printed.contains("hla (mock)") && printed.contains("1.14") && printed.contains("CERTI")
    );
    for figure in [9, 10] {
        assert!(
            folder
                .read(&format!("out/figure-{figure}.svg"))
                .contains("hla (mock)")
        );
    }
    assert!(folder.read("out/figure-8.svg").contains("height (m)"));
}
