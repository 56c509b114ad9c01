//! Sweeps, against single runs.

use super::report::page;
use crate::common::{Folder, SEGFAULT, column};

#[test]
fn each_case_is_the_single_run() {
    let folder = Folder::with(&[]);
    folder.master("example pi").ok();
    folder.write(
        "cases.csv",
        "\u{feff}pi.r;algorithm\r\n-0,5;gauss-seidel\r\n;jacobi\r\n",
    );
    let common = "system.toml --stop-time 1 --start-value kp=8";
    folder
        .master(&format!(
            "sweep {common} --cases cases.csv --vary step-size=0.1,0.05 --output-dir out"
        ))
        .expect(0, &["4 cases"]);
    let summary = folder.read("out/summary.csv");
    assert!(summary.starts_with("case,pi.r,algorithm,step-size,status,final(time),final(plant.x)"));
    assert!(summary.contains("\ncase-0002,-0.5,gauss-seidel,0.05,done,1,"));
    let rows = [
        "--start-value pi.r=-0.5 --algorithm gauss-seidel",
        "--algorithm jacobi",
    ];
    for (case, (row, step)) in rows
        .iter()
        .flat_map(|row| [(row, 0.1), (row, 0.05)])
        .enumerate()
    {
        let single = folder
            .master(&format!("run {common} {row} --step-size {step}"))
            .ok();
        assert_eq!(
            folder.read(&format!("out/case-000{}.csv", case + 1)),
            single
        );
        assert_eq!(
            column(&single, "plant.x").last(),
            Some(&column(&summary, "final(plant.x)")[case])
        );
    }
    assert_eq!(
        page(&folder, "out/sweep.html")["cases"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
}

#[test]
fn a_crash_is_recorded_and_the_rest_go_on() {
    let folder = Folder::with(&["faulty"]);
    let sweep = "sweep faulty.fmu --vary fault=segfault,exit,terminate,hang,none --step-size 0.1 --stop-time 1 --step-timeout 1 --output-dir out";
    folder.master(sweep).expect(
        1,
        &["case-0001 (fault=segfault) failed", "3 of 5 cases failed"],
    );
    let summary = folder.read("out/summary.csv");
    let statuses: Vec<_> = summary
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(2).unwrap())
        .collect();
    assert_eq!(
        statuses,
        ["failed", "failed", "ended early", "failed", "done"]
    );
    assert!(summary.lines().nth(1).unwrap().contains(SEGFAULT));
    assert_eq!(
        column(&folder.read("out/case-0001.csv"), "time").last(),
        Some(&0.5)
    );
}

#[test]
fn only_whole_cases_of_the_same_recipe_count_as_finished() {
    let folder = Folder::with(&["mixer"]);
    let sweep = |rest: &str, summary: &str| {
        folder
            .master(&format!("sweep mixer.fmu --output-dir out --vary {rest}"))
            .expect(0, &[summary])
    };
    let files = || {
        ["case-0002.csv", "summary.csv", "sweep.html"]
            .map(|name| folder.read(&format!("out/{name}")))
    };
    sweep("seed=1,2,3", "3 cases;");
    let whole = files();
    sweep("seed=1,2,3", "3 of them finished earlier");
    assert!(files() == whole);

    folder.write(
        "out/case-0002.csv",
        whole[0].split_inclusive('\n').take(5).collect::<String>(),
    );
    folder.write(
        "out/.journal",
        folder.read("out/.journal") + "\n{\"file\":\"case-00",
    );
    sweep("seed=1,2,3", "2 of them finished earlier");
    assert!(files() == whole);

    sweep("seed=1,5,3", "2 of them finished earlier");
    sweep("seed=1,5,3 --stop-time 2", "3 cases;");
    for value in [1, 2] {
        folder.write("input.csv", format!("time,real1\n0,{value}\n"));
        sweep("seed=1,5,3 --input-file input.csv", "3 cases;");
    }
    // Bytes after its end leave an archive readable, and make it another.
    folder.write("mixer.fmu", [fmus::archive("mixer"), vec![0]].concat());
    sweep("seed=1,5,3 --input-file input.csv", "3 cases;");
}

#[cfg(unix)]
#[test]
fn an_interrupted_sweep_goes_on() {
    use crate::common::{MASTER, eventually};
    use rustix::process::Signal;
    let folder = Folder::with(&["faulty"]);
    let sweep =
        "sweep faulty.fmu --vary fault=none,hang,warning --stop-time 1 --jobs 1 --output-dir out";
    for signal in [Signal::INT, Signal::KILL] {
        let running = folder.start(MASTER, sweep);
        eventually("the second case", || {
            running.stderr().contains("injecting").then_some(())
        });
        folder.master(sweep).expect(2, &["another sweep"]);
        running.signal(signal);
        let ended = running.wait();
        if signal == Signal::INT {
            ended.expect(130, &["2 of 3 cases to go"]);
            assert!(
                folder
                    .read("out/summary.csv")
                    .contains("case-0002,hang,interrupted,,")
            );
        }
        assert!(!folder.path("out/case-0002.csv").exists());
    }
    folder
        .master(&sweep.replace("hang", "print"))
        .expect(0, &["1 of them finished earlier"]);
    assert!(!folder.path("out/case-0002.csv.part").exists());
}

#[test]
fn mistakes_are_refused_before_any_case_runs() {
    let folder = Folder::with(&["bouncingBall"]);
    folder.write("cases.csv", "e,gg\n1,2\n");
    let many = ["e", "g", "h", "v", "stop-time", "step-size"]
        .map(|name| format!("--vary {name}=1,2,3,4,5,6,7,8"))
        .join(" ");
    for (arguments, complaint) in [
        ("--vary e=0.5,high", "case-0002 (e=high)"),
        ("--vary e=0.5,", "lacks a value"),
        ("--vary step-size=0.1,0", "positive"),
        ("--vary e=1 --vary e=2", "varied twice"),
        ("--cases cases.csv", "cases.csv:1"),
        (&many, "at most 100000 cases"),
    ] {
        folder
            .master(&format!(
                "sweep bouncingBall.fmu {arguments} --output-dir out"
            ))
            .expect(2, &[complaint]);
        assert!(!folder.path("out").exists());
    }
    folder.write("summary.csv", "mine");
    folder
        .master("sweep bouncingBall.fmu --vary e=1 --output-dir .")
        .expect(2, &["would overwrite"]);
    assert_eq!(folder.read("summary.csv"), "mine");
}

#[test]
fn a_case_that_is_not_finite_says_so_also_when_it_is_resumed() {
    let folder = Folder::with(&["gain"]);
    let sweep =
        "sweep gain.fmu --start-value u=1e200 --vary k=1,1e200 --stop-time 1 --output-dir out";
    for phrase in [
        "case-0002 (k=1e200): not every value",
        "2 of them finished earlier",
    ] {
        folder
            .master(sweep)
            .expect(0, &[phrase, "1 of 2 cases are in doubt"]);
        let summary = folder.read("out/summary.csv");
        let rows = Vec::from_iter(summary.lines().map(|row| row.contains("warning: ")));
        assert_eq!(rows, [false, false, true], "{summary}");
        let warning = &page(&folder, "out/sweep.html")["cases"][1]["warning"];
        assert!(
            warning
                .as_str()
                .unwrap()
                .contains("y became inf at t = 0 s"),
            "{warning}"
        );
    }
}

#[test]
fn a_changed_file_that_a_text_names_runs_its_cases_again() {
    let folder = Folder::with(&["mixer"]);
    std::fs::create_dir(folder.path("maps")).unwrap();
    let whole = folder.path("b.txt");
    let whole = whole.to_str().unwrap();
    let uri = format!("file:///{}", whole.trim_start_matches('/'));
    let sweep =
        format!("sweep mixer.fmu --vary 'string1=a.txt,{whole},{uri},maps' --output-dir out");
    folder.write("a.txt", "1");
    folder.write("b.txt", "1");
    folder.master(&sweep).expect(0, &["4 cases;"]);
    for (changed, kept) in [
        ("other.txt", 4),
        ("a.txt", 3),
        ("b.txt", 2),
        ("maps/new.txt", 3),
    ] {
        folder.write(changed, "2");
        folder
            .master(&sweep)
            .expect(0, &[&format!("{kept} of them finished earlier")]);
    }
}

#[test]
fn what_cannot_change_a_result_leaves_the_cases_finished() {
    let folder = Folder::with(&[]);
    folder.master("example pi").ok();
    let sweep = |rest: &str, phrase| {
        let arguments = format!("sweep system.toml --stop-time 1 --output-dir out {rest}");
        folder.master(&arguments).expect(0, &[phrase]);
    };
    sweep("--vary kp=8,9", "2 cases;");
    folder.write(
        "system.toml",
        folder
            .read("system.toml")
            .replace("\"pi.fmu\"", "\"pi.fmu\"\nnode = \"rig\" # moved"),
    );
    sweep(
        "--vary pi.kp=8.0,9e0 --nodes 2 --window 1 --jobs 1",
        "2 of them finished earlier",
    );
    folder.write("system.toml", folder.read("system.toml") + "gain = 2\n");
    sweep("--vary kp=8,9", "2 cases;");
    sweep("--vary kp=8,9 --algorithm gauss-seidel", "2 cases;");
}
