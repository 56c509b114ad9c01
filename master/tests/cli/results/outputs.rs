//! Nothing that a user has, or that a run has written, is lost to an output.

use std::fs;

use crate::common::{Folder, MASTER, column, eventually};

const FLAGS: [&str; 4] = ["output-file", "timings-file", "report", "command-log"];

#[test]
fn two_runs_cannot_write_one_file() {
    let folder = Folder::with(&["gain"]);
    let outputs = FLAGS.map(|flag| format!("--{flag} {flag}")).join(" ");
    let first = folder.start(
        MASTER,
        &format!("run gain.fmu --real-time --stop-time 1000 {outputs}"),
    );
    eventually("rows", || {
        fs::metadata(folder.path(FLAGS[0]))
            .ok()
            .filter(|file| file.len() > 0)
    });
    fs::hard_link(folder.path(FLAGS[0]), folder.path("link")).unwrap();
    for (flag, taken) in FLAGS
        .iter()
        .flat_map(|flag| FLAGS.map(|taken| (flag, taken)))
    {
        let second = folder.master(&format!("run gain.fmu --{flag} {taken}"));
        second.expect(2, &["another run is writing"]);
    }
    let second = folder.master("run gain.fmu --output-file own.csv --report link");
    second.expect(2, &["another run is writing"]);
    assert!(!folder.path("own.csv").exists());
    let null = if cfg!(windows) { "NUL" } else { "/dev/null" };
    folder
        .master(&format!(
            "run gain.fmu --output-file {null} --report {null}"
        ))
        .ok();
    folder.master("ctl stop").ok();
    first.wait().ok();
    let times = column(&folder.read(FLAGS[0]), "time");
    assert!(times.is_sorted() && times[0] == 0.0);
    assert!(FLAGS.iter().all(|name| !folder.read(name).is_empty()));
}

#[test]
fn no_output_replaces_an_input_under_any_name() {
    let folder = Folder::with(&["mixer", "gain"]);
    folder.write("terrain.txt", "heights");
    folder.write("input.csv", "time,a.real1\n0,1\n");
    folder.write("log.csv", "time,command,name,value\n");
    let models = "[models.a]\nfmu = 'mixer.fmu'\nstart-values = { string1 = 'terrain.txt' }\n";
    folder.write(
        "system.toml",
        format!("{models}[models.b]\nfmu = 'gain.fmu'\n"),
    );
    let run = "run . --input-file input.csv --replay log.csv";
    let inputs = [
        "system.toml",
        "gain.fmu",
        "terrain.txt",
        "input.csv",
        "log.csv",
    ];
    for (input, flag) in inputs.iter().zip(FLAGS.iter().cycle()) {
        let before = fs::read(folder.path(input)).unwrap();
        let link = format!("{input}.link");
        fs::hard_link(folder.path(input), folder.path(&link)).unwrap();
        for name in [input.to_string(), link, format!("tmp/../{input}")] {
            folder
                .master(&format!("{run} --{flag} {name}"))
                .expect(2, &["is an input"]);
        }
        assert_eq!(fs::read(folder.path(input)).unwrap(), before);
    }
    let run = "run mixer.fmu --start-value string2=terrain.txt --output-file terrain.txt";
    folder.master(run).expect(2, &["is an input"]);
    folder
        .master("report input.csv --output-file input.csv.link")
        .expect(2, &["is an input"]);
}

#[test]
fn a_file_that_fills_up_has_whole_rows_also_as_standard_output() {
    let folder = Folder::with(&["bouncingBall"]);
    let run = "run bouncingBall.fmu --step-size 0.00001 --stop-time 3";
    let whole = folder.master(run).ok();
    for (redirection, before) in [
        ("> out.csv", ""),
        (">> out.csv", "kept\n"),
        ("--output-file out.csv", ""),
    ] {
        folder.write("out.csv", "kept\n");
        let limited = format!("-c 'ulimit -f 4001; exec {MASTER} {run} {redirection}'");
        folder
            .start("bash", &limited)
            .wait()
            .expect(1, &["cannot write"]);
        let written = folder.read("out.csv");
        let rows = written.strip_prefix(before).unwrap();
        assert!(rows.len() > 4_000_000 && rows.ends_with('\n') && whole.starts_with(rows));
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_that_does_not_block_gets_every_row() {
    use std::io::Read;
    let folder = Folder::with(&["bouncingBall"]);
    let run = "run bouncingBall.fmu --step-size 0.0001 --stop-time 3";
    let (mut reader, writer) = std::io::pipe().unwrap();
    rustix::fs::fcntl_setfl(&writer, rustix::fs::OFlags::NONBLOCK).unwrap();
    let mut child = folder.command(MASTER, run).stdout(writer).spawn().unwrap();
    let is_full = || rustix::io::ioctl_fionread(&reader).unwrap() > 30_000;
    eventually("the pipe to fill", || is_full().then_some(()));
    std::thread::sleep(std::time::Duration::from_millis(200));
    let mut result = String::new();
    reader.read_to_string(&mut result).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(result == folder.master(run).ok());
}
