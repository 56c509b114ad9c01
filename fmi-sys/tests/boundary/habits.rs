//! What an FMU's tables give away, and what each instance then has to itself.

use crate::probe::*;
use fmi_master_sys::{Fmu, Habits};
use std::{fs, hint::black_box};

const HEADERS: &str = "#include <fenv.h>\n#include <locale.h>\n#include <math.h>
#include <pthread.h>\n#include <signal.h>\n#include <time.h>\n";

fn stepping(code: &str, flags: &[&str]) -> Probe {
    let hooks = format!("{HEADERS}#define ON_STEP {code};");
    Probe::of(&[(XML, DESCRIPTION), (LIBRARY, &library(&hooks, flags))])
}

/// Without the static variables, which every probe has.
fn habits(code: &str, flags: &[&str]) -> Habits {
    let probe = stepping(code, flags);
    Habits {
        has_statics: false,
        ..Fmu::open(&probe.path).unwrap().habits().clone()
    }
}

#[test]
fn a_model_that_only_computes_has_no_habit() {
    let code = r#"reals[0] = sinf(t) + pow(t, h); sscanf(name, "%d", integers); printf("%g", t); free(strdup(name))"#;
    for flags in [
        &["-lm"][..],
        &["-O2", "-D_FORTIFY_SOURCE=2", "-fstack-protector-all", "-s"],
    ] {
        assert_eq!(habits(code, flags), Habits::default());
    }
    // These constants hold the bytes of `syscall` and `ldmxcsr`.
    assert_eq!(
        habits("integers[0] = 0x050f; integers[1] = 0x10ae0f", &[]),
        Habits::default()
    );
}

#[test]
fn shared_state_means_a_process_of_its_own() {
    let cases = [
        (r#"chdir("/")"#, "chdir", false),
        (r#"setlocale(LC_ALL, "")"#, "setlocale", false),
        (r#"setenv("A", "b", 1)"#, "setenv", false),
        ("drand48()", "drand48", false),
        (r#"strtok(0, ",")"#, "strtok", false),
        ("localtime(0)", "localtime", false),
        ("signal(SIGFPE, SIG_IGN)", "signal", false),
        (r#"dlopen("a", 0)"#, "dlopen", true),
        ("pthread_create(0, 0, 0, 0)", "pthread_create", true),
        (r#"system("true")"#, "system", true),
        ("syscall(80, name)", "syscall", true),
        (
            r#"__asm__("syscall" : : "a"(80), "D"(name))"#,
            "system calls",
            true,
        ),
    ];
    for (code, reason, starts_threads) in cases {
        let found = habits(code, &[]);
        assert_mentions(&found.own_process.unwrap_or_default(), &[reason]);
        assert_eq!(found.starts_threads, starts_threads, "{code}");
    }
}

#[test]
fn cpp_shares_a_process_unless_the_loader_would_share_a_variable() {
    let own_process = |source: &str| {
        let bytes = compile(source, "", &["-lstdc++"]);
        let probe = Probe::of(&[(XML, DESCRIPTION), (LIBRARY, &bytes)]);
        Fmu::open(&probe.path).unwrap().habits().own_process.clone()
    };
    let plain = "#include <map>\n#include <sstream>\n#include <stdexcept>
        int f(int n) { std::map<int, std::string> m; std::ostringstream s; s << n; m[n] = s.str();
        if (n) throw std::runtime_error(m[0]); return 0; }";
    assert_eq!(own_process(plain), None);
    let unique = "#include <map>\ninline int &count() { static int n; return n; } int f() { return ++count(); }";
    assert_mentions(&own_process(unique).unwrap(), &["only one", "count"]);
}

#[test]
fn thread_state_is_noticed() {
    for code in [
        "static __thread int n; reals[0] = ++n",
        "pthread_getspecific(0)",
    ] {
        let found = habits(code, &[]);
        assert!(
            found.is_thread_bound && found.own_process.is_none(),
            "{code}"
        );
    }
}

#[test]
fn floating_point_modes_stay_with_the_instance_that_set_them() {
    let tiny = "volatile double x = 1e-300; reals[0] = x / 1e10 > 0";
    let third = "volatile double x = 1; reals[0] = x / 3 == 1.0 / 3";
    let long_third = "volatile long double x = 1; reals[0] = x / 3 == 1.0L / 3";
    let cases = [
        (
            "__builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040)",
            tiny,
        ),
        ("fesetround(FE_UPWARD)", third),
        (
            r#"short single = 0x7f; __asm__("fldcw %0" : : "m"(single))"#,
            long_third,
        ),
    ];
    for (change, is_unaffected) in cases {
        let in_constructor =
            format!("__attribute__((constructor)) static void first(void) {{ {change}; }}");
        for hook in [format!("#define ON_SETUP {change};"), in_constructor] {
            let hooks = format!("{HEADERS}{hook}\n#define ON_STEP {is_unaffected};");
            let changer = Probe::of(&[(XML, DESCRIPTION), (LIBRARY, &library(&hooks, &["-lm"]))]);
            assert_eq!(Fmu::open(&changer.path).unwrap().habits().own_process, None);
            let neighbour = stepping(is_unaffected, &[]);
            let (mut changed, mut other) = (changer.started(), neighbour.started());
            assert_eq!(
                [step(&mut changed), step(&mut other), step(&mut changed)],
                [0.0, 1.0, 0.0],
                "{hook}"
            );
            assert!(black_box(1e-300) / 1e10 > 0.0 && black_box(1.0) / 3.0 == 1.0 / 3.0);
        }
    }
}

#[test]
fn instances_that_write_files_each_have_their_own() {
    let hooks = r#"#define ON_STEP char path[999]; sprintf(path, "%s/deep/log", resources + 7); \
        FILE *log = fopen(path, "a"); fputc('x', log); reals[0] = ftell(log); fclose(log);"#;
    let bytes = library(hooks, &[]);
    let probe = Probe::of(&[
        (XML, DESCRIPTION),
        (LIBRARY, &bytes),
        ("resources/deep/log", b"12"),
    ]);
    let unpacked = probe.unpack().unwrap();
    let entries = || fs::read_dir(probe.scratch.path()).unwrap().count();
    let before = entries();
    for _ in 0..2 {
        let run = tempfile::tempdir_in(probe.scratch.path()).unwrap();
        let fmu = unpacked.keeping_files_in(run.path());
        let [mut a, mut b] = ["a", "b"].map(|name| start(probe.instantiate(&fmu, name).unwrap()));
        assert_eq!([step(&mut a), step(&mut a), step(&mut b)], [3.0, 4.0, 3.0]);
    }
    assert_eq!(entries(), before);
}

#[test]
fn a_copy_of_a_library_goes_with_its_instance() {
    let probe = Probe::new("");
    let unpacked = probe.unpack().unwrap();
    let entries = || fs::read_dir(probe.scratch.path()).unwrap().count();
    let before = entries();
    let both = ["a", "b"].map(|name| probe.instantiate(&unpacked, name).unwrap());
    assert_eq!(entries(), before + 1);
    drop(both);
    assert_eq!(entries(), before);
}
