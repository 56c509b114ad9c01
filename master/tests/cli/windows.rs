//! Windows FMUs under the Linux programs, and what only Linux can do to the Windows programs.
//! `scripts/test-windows` runs the other tests on the Windows build.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;

use crate::by_hand::await_rows;
use crate::common::{
    Folder, MASTER, NODE, Running, assert_heights, column, eventually, free_domain,
};
use crate::faults::{assert_nothing_is_left, processes, rows_kept};
use crate::habits::kit::DESCRIPTION;
use crate::run::system;

/// The command that runs a Windows program under Wine, with a prefix of the tests' own.
fn wine(folder: &Folder, program: &str, arguments: &str) -> Command {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let program = target.join(format!("../x86_64-pc-windows-gnu/debug/{program}.exe"));
    let runner = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/wine/run");
    let arguments = format!("'{}' {arguments}", program.display());
    let mut command = folder.command(runner.to_str().unwrap(), &arguments);
    command.env("WINEPREFIX", target.join("wine/prefix"));
    command.env("WINETMP", folder.path("tmp"));
    command
}

fn windows_master(folder: &Folder, arguments: &str) -> Running {
    folder.spawn(wine(folder, "fmi-master", arguments))
}

/// With these built-in models as `NAME.fmu`, and as `windows/NAME.fmu` with a Windows binary alone.
fn folder_with(models: &[&str]) -> Folder {
    let folder = Folder::with(models);
    for example in ["ball", "test-models"] {
        windows_master(&folder, &format!("example {example} --output-dir windows"))
            .wait()
            .ok();
    }
    folder
}

fn archive(name: &str, files: Vec<(String, Vec<u8>)>, folder: &Folder) {
    let description = DESCRIPTION.into();
    folder.write(name, fmus::Parts { description, files }.zip());
}

/// Builds `windows.c` into `m.fmu`. `sources` is the text of a C file to put in as well.
fn build_model(folder: &Folder, sources: Option<&str>) {
    let compile = |name: &str, source: &str, flags: &str| {
        folder.write("source.c", source);
        let arguments = format!("-w source.c {flags} -o {name}");
        folder
            .start("x86_64-w64-mingw32-gcc", &arguments)
            .wait()
            .ok();
        (
            format!("binaries/win64/{name}"),
            std::fs::read(folder.path(name)).unwrap(),
        )
    };
    let mut files = vec![
        compile("early.dll", "int number(void) { return 20; }", "-shared"),
        compile("late.dll", "int number(void) { return 300; }", "-shared"),
        compile(
            "habit.dll",
            include_str!("windows.c"),
            "-shared early.dll -lshlwapi",
        ),
        ("resources/number".into(), "1".into()),
    ];
    compile("sleeper.exe", "int main(void) { _sleep(300000); }", "");
    for name in ["early.dll", "late.dll", "habit.dll"] {
        std::fs::remove_file(folder.path(name)).unwrap();
    }
    files.extend(sources.map(|text| ("sources/all.c".into(), text.into())));
    archive("m.fmu", files.clone(), folder);
    archive("lacking.fmu", files.split_off(1), folder);
}

#[test]
fn a_windows_fmu_says_what_it_needs() {
    let folder = Folder::with(&[]);
    archive(
        "m.fmu",
        vec![("binaries/win64/habit.dll".into(), Vec::new())],
        &folder,
    );
    for (verb, status) in [("run", 2), ("check", 1)] {
        let mut command = folder.command(MASTER, &format!("{verb} m.fmu"));
        command
            .env("PATH", "")
            .env("FMI_MASTER_WINDOWS_NODE", "absent.exe");
        let phrases = [
            "m.fmu: no Linux binary",
            "apt install wine",
            "scripts/build-windows",
            "absent.exe",
        ];
        folder.spawn(command).wait().expect(status, &phrases);
    }
}

#[test]
#[ignore = "needs Wine, and the programs of scripts/test-windows"]
fn a_ring_of_windows_fmus_gives_the_reference_on_every_transport() {
    let folder = folder_with(&["bouncingBall"]);
    for flags in ["shm", "dds", "hla", "shm --real-time=10"] {
        let ring = format!("ring --fmu windows/bouncingBall.fmu --transport {flags}");
        assert_heights(&folder.master(&ring).ok(), "ring-3");
    }
    assert_nothing_is_left(&folder);
}

#[test]
#[ignore = "needs Wine, and the programs of scripts/test-windows"]
fn linux_and_windows_nodes_form_a_ring_over_dds() {
    let (folder, (domain, _claim)) = (folder_with(&["bouncingBall"]), free_domain());
    for windows_rank in [1, 2] {
        let start = |rank| {
            let flags = format!("--nodes 3 --rank {rank} --domain {domain}");
            match rank == windows_rank {
                true => folder.spawn(wine(
                    &folder,
                    "fmi-node",
                    &format!("--fmu windows/bouncingBall.fmu {flags}"),
                )),
                false => folder.start(NODE, &format!("--fmu bouncingBall.fmu {flags}")),
            }
        };
        for node in [1, 2, 3].map(start) {
            assert_heights(&node.wait().ok(), "ring-3");
        }
    }
}

#[test]
#[ignore = "needs Wine, and the programs of scripts/test-windows"]
fn a_fault_under_wine_is_named_and_keeps_the_finished_rows() {
    let folder = folder_with(&["faulty"]);
    for (file, second) in [
        ("linux.toml", "b faulty"),
        ("mixed.toml", "b windows/faulty"),
    ] {
        folder.write(file, system(&["a faulty", second], &["a.y b.u", "b.y a.u"]));
    }
    let flags = "--algorithm gauss-seidel --stop-time 1";
    let whole = folder.master(&format!("run linux.toml {flags}")).ok();
    assert_eq!(
        folder.master(&format!("run mixed.toml {flags}")).ok(),
        whole
    );
    for (fault, cause) in [
        (
            "segfault",
            "it crashed with an access violation (status 0xC0000005) in fmi2DoStep",
        ),
        ("abort", "it crashed with an abort"),
        ("exit", "it called exit(0) in fmi2DoStep"),
        ("error", "fmi2DoStep returned Error"),
        ("hang --step-timeout 5", "it passed the --step-timeout"),
    ] {
        let message = format!("stopped at t = 0.5 s: {cause}");
        let ended = (folder.master(&format!(
            "run mixed.toml {flags} --start-value b.fault={fault}"
        )))
        .expect(1, &["error: b ", &message, "its last message"]);
        assert_eq!(rows_kept(&ended, &whole), 6);
        assert_nothing_is_left(&folder);
    }
}

#[test]
#[ignore = "needs Wine, and the programs of scripts/test-windows"]
fn an_fmu_with_both_binaries_gives_the_same_bytes_either_way() {
    let folder = Folder::with(&[]);
    folder.master("example barrel").ok();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/cross-rustc");
    let rustc = folder.start(script, "x86_64-pc-windows-gnu").wait().ok();
    for (platforms, fmu) in [("linux64,win64", "both"), ("win64", "windows")] {
        let flags = format!("--platform {platforms} --output-file {fmu}.fmu");
        let mut build = folder.command(MASTER, &format!("devs build barrel.devs.toml {flags}"));
        build.env("RUSTC", rustc.trim());
        folder.spawn(build).wait().ok();
    }
    let run = |fmu: &str| format!("run {fmu}.fmu --stop-time 30");
    let native = folder.master(&run("both")).ok();
    assert!(native.lines().count() > 30);
    assert_eq!(folder.master(&run("windows")).ok(), native);
    assert_eq!(windows_master(&folder, &run("both")).wait().ok(), native);
}

#[test]
#[ignore = "needs Wine, and the programs of scripts/test-windows"]
fn a_windows_fmu_finds_its_files_even_if_its_sources_do_not_compile_here() {
    let folder = Folder::with(&[]);
    build_model(&folder, Some("#include <windows.h>"));
    let awkward: PathBuf = folder.path("Grüße 100% 한글");
    std::fs::create_dir(&awkward).unwrap();
    std::fs::copy(folder.path("m.fmu"), awkward.join("m.fmu")).unwrap();
    let run = "run 'Grüße 100% 한글/m.fmu'";
    let mut on_windows = wine(&folder, "fmi-master", run);
    on_windows.env("WINETMP", &awkward);
    for master in [folder.command(MASTER, run), on_windows] {
        assert_eq!(column(&folder.spawn(master).wait().ok(), "y")[1], 321.0);
    }
    folder
        .master("sweep m.fmu --vary seed=3,4 --output-dir cases")
        .ok();
    assert_eq!(
        column(&folder.read("cases/summary.csv"), "final(y)"),
        [321.0; 2]
    );
    folder
        .master("run lacking.fmu")
        .expect(2, &["cannot load its library", "early.dll"]);
}

#[test]
#[ignore = "needs Wine, and the programs of scripts/test-windows"]
fn a_windows_fmu_is_ended_and_leaves_nothing_when_its_master_is_interrupted_or_killed() {
    let folder = Folder::with(&[]);
    build_model(&folder, None);
    let run = "run m.fmu --real-time --stop-time 1000 --step-size 0.1 --start-value seed=2";
    for signal in [Signal::INT, Signal::KILL] {
        for command in [
            folder.command(MASTER, run),
            wine(&folder, "fmi-master", run),
        ] {
            let master = folder.spawn(command);
            await_rows(&master, 3);
            assert!(
                processes(&folder)
                    .iter()
                    .any(|(_, name)| name.contains("sleeper"))
            );
            master.signal(signal);
            let ended = master.wait();
            if signal == Signal::INT {
                let ended = ended.expect(130, &["interrupted"]);
                assert!(rows_kept(&ended, &ended.stdout) >= 2);
            }
            assert_nothing_is_left(&folder);
            assert_eq!(folder.read("diary"), "terminate free destructor ");
        }
    }
}

#[test]
#[ignore = "needs Wine, iproute2, and the programs of scripts/test-windows"]
fn the_windows_programs_listen_on_loopback_alone() {
    let (folder, (domain, _claim)) = (Folder::with(&[]), free_domain());
    let master = windows_master(
        &folder,
        &format!("ring --real-time --stop-time 1000 --domain {domain}"),
    );
    await_rows(&master, 3);
    let sockets = folder
        .start("ss", "--no-header --numeric --all --udp")
        .wait()
        .ok();
    let ports = 7400 + 250 * domain..7650 + 250 * domain;
    let local = sockets
        .lines()
        .filter_map(|line| line.split_whitespace().nth(3)?.rsplit_once(':'));
    let hosts =
        Vec::from_iter(local.filter(|(_, port)| ports.contains(&port.parse::<u16>().unwrap())));
    assert!(
        !hosts.is_empty() && hosts.iter().all(|(host, _)| *host == "127.0.0.1"),
        "{sockets}"
    );
    master.signal(Signal::INT);
    master.wait().expect(130, &[]);
}

#[test]
#[ignore = "needs Wine, and the programs of scripts/test-windows"]
fn windows_fmus_are_iterated_and_saved_as_their_linux_twins_are() {
    let folder = folder_with(&["mass"]);
    for (file, b) in [("linux.toml", "b mass"), ("mixed.toml", "b windows/mass")] {
        let a = "a mass start-values.x = 1, start-values.cc = 4";
        folder.write(file, system(&[a, b], &["b.x a.xo", "a.Fc b.F"]));
    }
    for method in ["--algorithm implicit", "--coupling-tolerance 1e-3"] {
        let whole = folder.master(&format!("run linux.toml {method} --stop-time 2"));
        let run = format!("run mixed.toml {method} --output-file out.csv");
        folder
            .master(&format!("{run} --stop-time 1 --checkpoint saved"))
            .ok();
        folder
            .master(&format!("{run} --stop-time 2 --resume saved"))
            .ok();
        assert_eq!(folder.read("out.csv"), whole.ok(), "{method}");
    }
}

#[test]
#[ignore = "needs Wine, and the programs of scripts/test-windows"]
fn windows_takes_long_paths_with_a_drive_and_any_letters() {
    let (folder, deep) = (Folder::with(&[]), "Grüße 한글 100%/".repeat(22));
    let root = folder.path(&deep).display().to_string().replace('/', "\\");
    let master = |arguments: String| windows_master(&folder, &arguments).wait().ok();
    master(format!("example pi --output-dir 'Z:{root}'"));
    let outputs = format!("--output-file 'Z:{root}r.csv' --report 'Z:{root}r.html'");
    master(format!("run 'Z:{root}system.toml' {outputs}"));
    folder.master("example pi").ok();
    let native = folder.master("run system.toml").ok();
    assert_eq!(folder.read(&format!("{deep}r.csv")), native);
}

#[test]
#[ignore = "needs Wine, and the programs of scripts/test-windows"]
fn the_editor_serves_a_system_on_windows() {
    let folder = Folder::with(&[]);
    windows_master(&folder, "example pi").wait().ok();
    let editor = windows_master(&folder, "edit --no-browser");
    let address = eventually("its address", || {
        Some(editor.stdout().strip_suffix('\n')?.replace("http://", ""))
    });
    let (host, token) = address.split_once('/').unwrap();
    let (mut server, mut state) = (TcpStream::connect(host).unwrap(), String::new());
    write!(
        server,
        "GET /{token}api/state HTTP/1.0\r\nHost: {host}\r\n\r\n"
    )
    .unwrap();
    server.read_to_string(&mut state).unwrap();
    assert!(
        state.contains(r#""findings":[]"#) && state.contains("plant"),
        "{state}"
    );
    editor.signal(Signal::INT);
    editor.wait();
    assert_nothing_is_left(&folder);
}
