//! The README's commands work as they stand.

use std::path::Path;

use crate::common::{Folder, MASTER, assert_heights};

#[test]
fn the_commands_of_the_readme_run() {
    let readme = Path::new(env!("CARGO_MANIFEST_DIR")).join("../README.md");
    let readme = std::fs::read_to_string(readme).unwrap();
    let blocks = readme
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let lines = blocks
        .flat_map(str::lines)
        .map(|line| line.replace("cargo run --release --", "fmi-master"));
    let script: Vec<String> = lines.filter(|line| !line.starts_with("cargo ")).collect();
    let folder = Folder::with(&[]);
    folder.write("readme.sh", script.join("\n"));
    let mut shell = folder.command("bash", "-ex readme.sh");
    let programs = Path::new(MASTER).parent().unwrap().display();
    shell.env(
        "PATH",
        format!("{programs}:{}", std::env::var("PATH").unwrap()),
    );
    folder.spawn(shell).wait().ok();
    assert_heights(&folder.read("ring.csv"), "ring-7");
    for rank in 1..=3 {
        assert_heights(&folder.read(&format!("node{rank}.csv")), "ring-3");
    }
    assert!(folder.read("pi.html").contains("plant.x"));
}
