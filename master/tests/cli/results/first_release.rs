//! What release 0.1.0 wrote still opens. It made `release-0.1.0/` with the commands given here.

use std::fs;
use std::path::Path;

use super::report::page;
use crate::common::{Folder, column};

const SWEEP: &str = "sweep system.toml --input-file force.csv --start-value b.m=0.5 \
    --output-interval 0.2 --vary a.m=1,2.5 --vary stop-time=0.4,1 --output-dir sweep";

fn stored() -> Folder {
    let folder = Folder::with(&[]);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/results/release-0.1.0");
    for part in ["", "sweep"] {
        fs::create_dir_all(folder.path(part)).unwrap();
        let entries = fs::read_dir(root.join(part)).unwrap().flatten();
        for file in entries.filter(|entry| entry.path().is_file()) {
            fs::copy(file.path(), folder.path(part).join(file.file_name())).unwrap();
        }
    }
    folder
}

#[test]
fn its_sweep_resumes_with_every_finished_case() {
    let folder = stored();
    let cases = || [1, 2, 3, 4].map(|case| folder.read(&format!("sweep/case-000{case}.csv")));
    let (before, summary) = (cases(), folder.read("sweep/summary.csv"));
    fs::remove_file(folder.path("sweep/case-0002.csv")).unwrap();
    folder
        .master(SWEEP)
        .expect(0, &["3 of them finished earlier"]);
    assert_eq!(cases(), before);
    let numeric = summary.lines().next().unwrap().split(',');
    for name in numeric.filter(|name| !["case", "status", "message"].contains(name)) {
        assert_eq!(
            column(&folder.read("sweep/summary.csv"), name),
            column(&summary, name)
        );
    }
    folder
        .master(SWEEP)
        .expect(0, &["4 of them finished earlier"]);
}

#[test]
fn its_sweep_is_run_again_where_anything_differs() {
    for (from, to) in [
        ("b.m=0.5", "b.m=0.6"),
        ("--output-dir", "--allow-nan --output-dir"),
    ] {
        stored()
            .master(&SWEEP.replace(from, to))
            .expect(0, &["4 cases;"]);
    }
    let folder = stored();
    folder.write("force.csv", "time,a.F\n0,0\n0.5,11\n");
    folder.master(SWEEP).expect(0, &["4 cases;"]);
}

#[test]
fn its_command_log_repeats_its_result() {
    let folder = stored();
    let run = "run plant.fmu --step-size 0.05 --stop-time 100 --replay plant.commands.csv";
    assert_eq!(folder.master(run).ok(), folder.read("plant.csv"));
    folder.master("report plant.csv").ok();
    assert_eq!(page(&folder, "plant.html")["rows"], 14);
}
