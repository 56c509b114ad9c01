//! However a run ends, its FMUs are ended properly, and nothing of theirs is left behind.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{assert_nothing_is_left, processes};
use crate::by_hand::await_rows;
use crate::common::{Folder, MASTER, Running, column, eventually};
use crate::habits::kit::{Habit, system};

const LONG: &str = "run system.toml --real-time --stop-time 1000";

/// Notes each stage of its end in a file that it never closes, and prints all the while.
const DIARIST: Habit = Habit {
    globals: r#"static FILE *diary;
        static void at_exit(void) { fputs("atexit ", diary); }
        __attribute__((destructor)) static void unload(void) { fputs("destructor ", diary); }"#,
    at_start: r#"diary = fopen("diary", "w"); atexit(at_exit)"#,
    in_step: r#"puts("stepping")"#,
    at_end: r#"puts("ending"); fputs("terminate ", diary)"#,
};

/// A folder whose `system.toml` has a model for each habit, each of which feeds the next.
fn folder_with(habits: &[Habit]) -> Folder {
    let (folder, names) = (Folder::with(&[]), &["first", "second"][..habits.len()]);
    for (habit, name) in habits.iter().zip(names) {
        habit.build(&folder, name);
    }
    let connections = &["a.y b.u"][..habits.len() - 1];
    folder.write("system.toml", system(names, connections));
    folder
}

fn stepping(in_step: &str) -> Habit<'_> {
    Habit {
        in_step,
        ..Habit::default()
    }
}

/// Starts a long run as a shell starts a job, through `env` with these options.
fn job(folder: &Folder, options: &str) -> Running {
    let mut command = folder.command("env", &format!("{options} '{MASTER}' {LONG}"));
    command.process_group(0);
    let master = folder.spawn(command);
    await_rows(&master, 2);
    master
}

fn signal_job(master: &Running, signal: Signal) {
    kill_process_group(Pid::from_child(&master.child), signal).unwrap();
}

fn process_with(folder: &Folder, thread: &str) -> Pid {
    let mut all = processes(folder).into_iter();
    let found = all.find(|(_, names)| names.contains(&format!("thread={thread}\n")));
    Pid::from_raw(found.unwrap().0).unwrap()
}

#[track_caller]
fn assert_diary_is_complete(folder: &Folder) {
    assert_nothing_is_left(folder);
    assert_eq!(folder.read("diary"), "terminate atexit destructor ");
    std::fs::remove_file(folder.path("diary")).unwrap();
}

#[test]
fn an_fmu_is_ended_when_the_run_finishes_or_another_fails() {
    let folder = folder_with(&[DIARIST, stepping("if (time > 1.5) abort()")]);
    let finished = folder.master("run system.toml").expect(0, &["ending"]);
    assert!(!finished.stderr.contains("warning"), "{finished:?}");
    assert_diary_is_complete(&folder);
    (folder.master("run system.toml --nodes 2 --stop-time 1000")).expect(1, &["SIGABRT"]);
    assert_diary_is_complete(&folder);
}

#[test]
fn an_fmu_is_ended_when_its_job_is_signalled() {
    let folder = folder_with(&[DIARIST]);
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let master = job(&folder, "--default-signal");
        signal_job(&master, signal);
        master.wait().expect(130, &["interrupted"]);
        assert_diary_is_complete(&folder);
    }
}

#[test]
fn an_fmu_is_ended_when_a_service_manager_signals_every_process_or_its_own() {
    let folder = folder_with(&[DIARIST]);
    let master = job(&folder, "");
    let all = processes(&folder);
    master.signal(Signal::TERM);
    for (id, _) in all {
        let _ = kill_process(Pid::from_raw(id).unwrap(), Signal::TERM);
    }
    master.wait().expect(130, &["interrupted"]);
    assert_diary_is_complete(&folder);

    let master = job(&folder, "");
    kill_process(process_with(&folder, "node1"), Signal::TERM).unwrap();
    master.wait().expect(1, &["its process was sent SIGTERM"]);
    assert_diary_is_complete(&folder);
}

#[test]
fn an_fmu_is_ended_when_its_supervisor_is_killed() {
    let folder = folder_with(&[DIARIST]);
    job(&folder, "").signal(Signal::KILL);
    assert_diary_is_complete(&folder);
}

#[test]
fn a_destructor_that_goes_wrong_is_told_and_costs_no_row() {
    for (code, cause) in [
        ("raise(SIGSEGV)", "it crashed with a segmentation fault"),
        ("_exit(3)", "it called exit(3)"),
        ("for (;;) pause()", "it was cut short"),
    ] {
        let globals = format!("__attribute__((destructor)) static void unload(void) {{ {code}; }}");
        let folder = folder_with(&[Habit {
            globals: &globals,
            ..Habit::default()
        }]);
        let warning = format!("warning: a did not end properly: {cause}");
        let ended = (folder.master("run system.toml --step-timeout 2"))
            .expect(0, &[&warning, "in its library's destructors"]);
        assert_eq!(column(&ended.stdout, "time").len(), 11);
        assert_nothing_is_left(&folder);
    }
}

#[test]
fn a_slow_terminate_gets_its_time_and_is_told_if_cut_short() {
    let folder = folder_with(&[Habit {
        at_end: r#"if (sleep(4) == 0) fputs("terminate ", diary)"#,
        ..DIARIST
    }]);
    let master = job(&folder, "");
    signal_job(&master, Signal::TERM);
    let ended = master.wait().expect(130, &[]);
    assert!(!ended.stderr.contains("warning"), "{ended:?}");
    assert_diary_is_complete(&folder);

    let folder = folder_with(&[
        Habit {
            at_end: "for (;;) pause()",
            ..Habit::default()
        },
        stepping("if (time > 0.5) return 3"),
    ]);
    let cut_short = "a did not end properly: it was cut short in fmi2Terminate after 10 s";
    (folder.master("run system.toml --stop-time 1000")).expect(1, &["returned Error", cut_short]);
    assert_nothing_is_left(&folder);
}

#[test]
fn a_step_that_outlasts_the_run_is_told() {
    let folder = folder_with(&[stepping(
        r#"if (time > 0.25) { puts("stuck"); for (;;) pause(); }"#,
    )]);
    let master = job(&folder, "");
    eventually("the step", || {
        master.stderr().contains("stuck").then_some(())
    });
    master.signal(Signal::INT);
    let warning = "it was still in fmi2DoStep, and was killed without being terminated";
    master.wait().expect(130, &[warning]);
    assert_nothing_is_left(&folder);
}

/// Starts a child, a grandchild that has lost its parent, and a daemon in a session of its own.
const PARENT: &str = r#"if (!fork()) for (;;) pause();
    system("sleep 1000 & setsid sh -c 'sleep 1000 &' >/dev/null 2>&1")"#;

#[test]
fn the_processes_that_an_fmu_started_do_not_outlive_a_failed_run() {
    for fault in ["abort()", "return 3"] {
        let folder = folder_with(&[Habit {
            at_start: PARENT,
            ..stepping(&format!("if (time > 0.5) {fault}"))
        }]);
        folder.master("run system.toml").expect(1, &["fmi2DoStep"]);
        assert_eq!(processes(&folder), []);
        (folder.master("sweep system.toml --vary a.seed=1,2 --output-dir cases"))
            .expect(1, &["2 of 2 cases failed"]);
        assert_eq!(processes(&folder), []);
    }
    let folder = folder_with(&[Habit {
        at_start: PARENT,
        ..Habit::default()
    }]);
    for signal in [Signal::TERM, Signal::KILL] {
        let master = job(&folder, "");
        assert!(processes(&folder).len() >= 6);
        master.signal(signal);
        master.wait();
        assert_nothing_is_left(&folder);
    }
}

#[test]
fn a_process_that_an_fmu_started_may_finish_its_work_after_a_good_run() {
    let folder = folder_with(&[Habit {
        at_end: r#"system("timeout 100 sh -c 'until [ -e go ]; do sleep 0.05; done; touch done' &")"#,
        ..Habit::default()
    }]);
    folder.master("run system.toml").ok();
    folder.write("go", "");
    eventually("its file", || folder.path("done").exists().then_some(()));
}

#[test]
fn an_fmu_has_a_plain_hosts_signals_whatever_the_master_inherited() {
    let folder = folder_with(&[Habit {
        globals: "#include <sys/wait.h>",
        in_step: r#"sigset_t blocked; struct sigaction action; int status;
            sigprocmask(SIG_BLOCK, NULL, &blocked);
            for (int signal = 1; signal < 32; signal++) {
                sigaction(signal, NULL, &action);
                if (sigismember(&blocked, signal) || action.sa_handler == SIG_IGN) return 3;
            }
            int worker = fork();
            if (!worker) for (;;) pause();
            kill(worker, SIGTERM);
            if (waitpid(worker, &status, 0) != worker || WTERMSIG(status) != SIGTERM) return 3;
            if (seed == 2) raise(SIGTERM)"#,
        ..Habit::default()
    }]);
    for options in ["--ignore-signal", "--block-signal"] {
        let run = |flags| {
            folder.start(
                "env",
                &format!("{options} '{MASTER}' run system.toml {flags}"),
            )
        };
        run("").wait().ok();
        (run("--start-value a.seed=2").wait())
            .expect(1, &["killed by SIGTERM (signal 15) in fmi2DoStep"]);
        let master = job(&folder, options);
        master.signal(Signal::TERM);
        master.wait().expect(130, &["interrupted"]);
    }
}

#[test]
fn a_run_under_nohup_survives_a_hang_up() {
    let folder = folder_with(&[Habit::default()]);
    let master = job(&folder, "--ignore-signal=HUP");
    signal_job(&master, Signal::HUP);
    await_rows(&master, master.stdout().lines().count() + 3);
}

#[test]
fn sigterm_ends_a_run_whose_standard_error_is_blocked() {
    let folder = folder_with(&[Habit {
        in_step: r#"if (time > 0.25) { fclose(fopen("flooding", "w")); printf("%01000000d\n", 0); }"#,
        ..DIARIST
    }]);
    let mut command = folder.command(MASTER, &format!("{LONG} --output-file result.csv"));
    let mut master = command.stderr(Stdio::piped()).spawn().unwrap();
    eventually("the flood", || {
        folder.path("flooding").exists().then_some(())
    });
    master
        .stderr
        .as_mut()
        .unwrap()
        .read_exact(&mut [0])
        .unwrap();
    kill_process(Pid::from_child(&master), Signal::TERM).unwrap();
    let status = eventually("the master to end", || master.try_wait().unwrap());
    assert_eq!(status.code(), Some(130));
    assert!(column(&folder.read("result.csv"), "time").len() >= 4);
    assert_diary_is_complete(&folder);
}

#[test]
fn ctrl_z_suspends_the_nodes_too() {
    let folder = folder_with(&[Habit::default()]);
    let master = job(&folder, "--default-signal");
    let node = process_with(&folder, "node1").as_raw_pid() as u32;
    signal_job(&master, Signal::TSTP);
    eventually("the node to stop", || {
        (!fmi_os::process::is_running(node)).then_some(())
    });
    // Longer than a node may be frozen by itself.
    std::thread::sleep(std::time::Duration::from_secs(2));
    signal_job(&master, Signal::CONT);
    await_rows(&master, 40);
}

#[test]
fn a_launcher_that_is_stopped_or_killed_hangs_nothing() {
    let folder = folder_with(&[Habit::default()]);
    let master = job(&folder, "");
    kill_process(process_with(&folder, "fmi-launcher"), Signal::STOP).unwrap();
    kill_process(process_with(&folder, "node1"), Signal::KILL).unwrap();
    master.wait().expect(1, &["killed by SIGKILL"]);
    assert_nothing_is_left(&folder);

    let master = job(&folder, "");
    kill_process(process_with(&folder, "fmi-launcher"), Signal::KILL).unwrap();
    master.wait().expect(1, &["the death of its launcher"]);
    assert_nothing_is_left(&folder);
}

#[test]
fn every_thread_that_steps_has_the_stack_that_the_user_allows() {
    let deep = stepping(
        "volatile char frame[20 << 20]; for (long i = sizeof frame - 1; i > 0; i -= 4096) frame[i] = 0",
    );
    let folder = folder_with(&[deep]);
    folder.write("system.toml", system(&["first"; 4], &[]));
    let run = |limit| {
        let arguments =
            format!("--stack={limit} '{MASTER}' run system.toml --nodes 1 --stop-time 10");
        folder.start("prlimit", &arguments).wait()
    };
    run("67108864").ok();
    run("unlimited").ok();
    run("8388608").expect(1, &["a segmentation fault", "in fmi2DoStep"]);
}
