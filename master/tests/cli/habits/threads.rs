//! The threads that call an FMU, and those that it starts.

use super::kit::{Habit, system};
use crate::common::{Folder, column};

#[test]
fn one_thread_makes_every_call_on_every_transport() {
    let folder = Folder::with(&[]);
    let habit = Habit {
        globals: "static pid_t home;",
        at_start: "home = gettid()",
        in_step: "if (gettid() != home) return 3",
        at_end: "if (gettid() != home) abort()",
    };
    habit.build(&folder, "bound");
    for transport in ["dds", "shm", "hla"] {
        let ring = format!("ring --fmu bound.fmu --stop-time 100 --transport {transport}");
        folder.master(&ring).expect(0, &["done: 1000 steps"]);
    }
}

#[test]
fn a_thread_that_an_fmu_starts_late_may_use_every_core() {
    let folder = Folder::with(&[]);
    let habit = Habit {
        globals: "static void *count(void *cores) {
            cpu_set_t set;
            sched_getaffinity(0, sizeof set, &set);
            *(double *)cores = CPU_COUNT(&set);
            return NULL;
        }",
        in_step: "pthread_t thread;
            if (time > 99.85) pthread_create(&thread, NULL, count, &seen), pthread_join(thread, NULL)",
        ..Habit::default()
    };
    habit.build(&folder, "late");
    let cores = String::from_utf8(folder.command("nproc", "").output().unwrap().stdout).unwrap();
    for transport in ["dds", "shm"] {
        let ring = format!("ring --fmu late.fmu --stop-time 100 --transport {transport}");
        let seen = column(&folder.master(&ring).ok(), "node1.y");
        assert_eq!(seen[1000].to_string(), cores.trim());
    }
    let cases = 20 * cores.trim().parse::<usize>().unwrap();
    let sweep = format!("sweep late.fmu --vary seed=1:{cases}:1 --stop-time 100 --output-dir out");
    folder.master(&sweep).ok();
    let seen = column(&folder.read("out/summary.csv"), "final(y)");
    assert_eq!(seen, vec![cores.trim().parse::<f64>().unwrap(); cases]);
}

#[test]
fn check_says_why_a_model_has_a_process_of_its_own() {
    let folder = Folder::with(&["passThrough"]);
    Habit {
        at_start: "chdir(m->resources)",
        ..Habit::default()
    }
    .build(&folder, "mover");
    folder.write(
        "system.toml",
        system(&["mover", "passThrough"], &["a.y b.u"]),
    );
    let text = folder.master("check system.toml --nodes 1").ok();
    assert!(text.contains("2 models in 2 nodes"), "{text}");
    assert!(
        text.contains("a has a process of its own, since it calls chdir"),
        "{text}"
    );
}
