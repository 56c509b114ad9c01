//! Finding and loading libraries as real FMUs need it.

use crate::probe::*;
use fmi_master_sys::{BaseType, Fmu, Unpacked};
use std::{env, fs, path::Path, thread};

#[test]
fn a_thousand_instances_share_no_static_state() {
    let probe = Probe::new("");
    let sent = serde_json::to_string(&probe.unpack().unwrap()).unwrap();
    let unpacked: Unpacked = serde_json::from_str(&sent).unwrap();
    let new = |i| start(probe.instantiate(&unpacked, &format!("m{i}")).unwrap());
    let mut instances: Vec<_> = (0..1000).map(new).collect();
    assert!(instances.iter_mut().all(|instance| step(instance) == 1.0));
    drop(instances);
    assert_eq!(
        step(&mut new(0)),
        1.0,
        "a freed instance's state is not inherited"
    );
}

/// Two instances of a library whose only variable, if any, is `declaration`: whether they run the
/// same code, and what each counted.
fn two_instances(declaration: &str, count: &str, flags: &[&str]) -> (bool, [f64; 2]) {
    let source = format!(
        "{declaration}
        void *fmi2Instantiate() {{ return (void *)1; }}
        int fmi2SetupExperiment() {{ return 0; }}
        int fmi2EnterInitializationMode() {{ return 0; }}
        int fmi2ExitInitializationMode() {{ return 0; }}
        int fmi2DoStep() {{ return 0; }}
        int fmi2GetReal(void *c, unsigned *refs, long count, double *value) {{
            *value = *refs ? (long)&&here : {count};
            here: return 0;
        }}"
    );
    let probe = Probe::of(&[(XML, DESCRIPTION), (LIBRARY, &compile(&source, "", flags))]);
    let unpacked = probe.unpack().unwrap();
    let mut both = ["a", "b"].map(|name| start(probe.instantiate(&unpacked, name).unwrap()));
    let [first, second] = both
        .each_mut()
        .map(|m| m.get_value(1, BaseType::Real).unwrap());
    (first == second, both.each_mut().map(step))
}

#[test]
fn code_is_shared_only_when_there_is_no_static_variable() {
    assert_eq!(two_instances("", "1", &[]), (true, [1.0; 2]));
    let declarations = [
        "static char n;",
        "int n;",
        "static _Thread_local int n;",
        "static int n __attribute__((section(\"own\")));",
    ];
    for declaration in declarations {
        for flags in [&[][..], &["-s"], &["-Wl,--discard-all"]] {
            let found = two_instances(declaration, "++n", flags);
            assert_eq!(found, (false, [1.0; 2]), "{declaration} {flags:?}");
        }
    }
}

#[test]
fn instantiation_is_never_parallel() {
    let probe = Probe::new(r#"#define ON_INSTANTIATE SAY("in"); usleep(5000); SAY("out");"#);
    let unpacked = probe.unpack().unwrap();
    thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            scope.spawn(|| probe.instantiate(&unpacked, name).unwrap());
        }
    });
    assert_eq!(probe.texts("said"), ["in", "out"].repeat(4));
}

#[test]
fn every_copy_finds_its_files_by_uri_and_by_dladdr() {
    let hooks = r#"
        static void show(const char *base, const char *file) {
            char path[999], word[99] = "missing";
            sprintf(path, "%s/%s", base, file);
            FILE *opened = fopen(path, "r");
            if (opened) fscanf(opened, "%5s", word), fclose(opened);
            SAY("%s", word);
        }
        static void look(void) {
            Dl_info self;
            dladdr(look, &self);
            char *folder = strdup(self.dli_fname), *file = strrchr(folder, '/');
            SAY("%s", strstr(folder, "/binaries"));
            *file = 0;
            show(folder, "beside"), show(folder, "../../resources/data");
            show(resources + 7, "data"), show(resources + 7, "../modelDescription.xml");
        }
        #define ON_INSTANTIATE look();"#;
    let probe = Probe::of(&[
        (XML, DESCRIPTION),
        (LIBRARY, &library(hooks, &[])),
        ("binaries/linux64/beside", b"near"),
        ("resources/data", b"far"),
    ]);
    let unpacked = probe.unpack().unwrap();
    let folder = env::current_dir().unwrap();
    let _both = ["a", "b"].map(|name| probe.instantiate(&unpacked, name).unwrap());
    let expected = ["/binaries/linux64/probe.so", "near", "far", "far", "<?xml"];
    assert_eq!(probe.texts("said"), expected.repeat(2));
    assert_eq!(env::current_dir().unwrap(), folder);
}

#[test]
fn the_locale_is_left_alone() {
    let Some(output) = in_child(&[("LC_ALL", Path::new("C.UTF-8"))]) else {
        let probe =
            Probe::new("#include <locale.h>\n#define ON_INSTANTIATE SAY(setlocale(LC_ALL, NULL));");
        probe.instance().unwrap();
        return assert_eq!(probe.texts("said"), ["C"]);
    };
    assert!(output.status.success(), "{output:?}");
}

/// An FMU whose step calls `lib<name>.so`, which in turn needs `lib<name>base.so`.
fn with_companions(name: &str, answer: i32, flags: &[&str], packed: bool) -> Probe {
    let folder = tempfile::tempdir().unwrap();
    let search = format!("-L{}", folder.path().display());
    let build = |name: &str, source: &str, link: &str| {
        let bytes = compile(
            source,
            "",
            &[&format!("-Wl,-soname,lib{name}.so"), &search, link],
        );
        fs::write(folder.path().join(format!("lib{name}.so")), &bytes).unwrap();
        (format!("binaries/linux64/lib{name}.so"), bytes)
    };
    let base = build(
        &format!("{name}base"),
        &format!("int base(void) {{ return {answer}; }}"),
        "-lc",
    );
    let upper = build(
        name,
        "int base(void); int answer(void) { return base(); }",
        &format!("-l{name}base"),
    );
    let link = format!("-l{name}");
    let main = library(
        "int answer(void);\n#define ON_STEP reals[0] = answer();",
        &[&[&*search, &link], flags].concat(),
    );
    let entries = [
        (XML, DESCRIPTION),
        (LIBRARY, &main),
        (&upper.0, &upper.1),
        (&base.0, &base.1),
    ];
    Probe::of(&entries[..if packed { 4 } else { 2 }])
}

#[test]
fn libraries_beside_the_binary_are_found() {
    for (name, flags) in [("plain", &[][..]), ("origin", &["-Wl,-rpath,$ORIGIN"])] {
        let probe = with_companions(name, 42, flags, true);
        assert!(
            Fmu::open(&probe.path)
                .unwrap()
                .habits()
                .own_process
                .is_some()
        );
        let unpacked = probe.unpack().unwrap();
        for name in ["a", "b"] {
            assert_eq!(
                step(&mut start(probe.instantiate(&unpacked, name).unwrap())),
                42.0
            );
        }
    }
}

#[test]
fn a_shipped_library_needs_no_soname_and_may_lie_anywhere() {
    let folder = tempfile::tempdir().unwrap();
    let helper = compile("int answer(void) { return 42; }", "", &[]);
    let [by_name, by_path] = ["libbyname.so", "libbypath.so"].map(|f| folder.path().join(f));
    let search = format!("-L{}", folder.path().display());
    let ways = [
        (
            &by_name,
            "binaries/linux64/libbyname.so",
            [&*search, "-lbyname"],
        ),
        (
            &by_path,
            "resources/lib/libbypath.so",
            [by_path.to_str().unwrap(), "-lc"],
        ),
    ];
    for (built, shipped, flags) in ways {
        fs::write(built, &helper).unwrap();
        let main = library(
            "int answer(void);\n#define ON_STEP reals[0] = answer();",
            &flags,
        );
        fs::remove_file(built).unwrap();
        let probe = Probe::of(&[(XML, DESCRIPTION), (LIBRARY, &main), (shipped, &helper)]);
        Fmu::open(&probe.path).unwrap().check_libraries().unwrap();
        assert_eq!(step(&mut probe.started()), 42.0);
    }
}

#[test]
fn a_library_that_the_host_lacks_is_found_without_loading() {
    let check = |probe: Probe| Fmu::open(&probe.path).unwrap().check_libraries();
    let lack = check(with_companions("lacking", 0, &[], false)).unwrap_err();
    assert_mentions(
        &lack.to_string(),
        &["it needs liblacking.so", "LD_LIBRARY_PATH"],
    );
    let linked = library("", &["-Wl,--no-as-needed", "-lm", "-lresolv"]);
    check(Probe::of(&[(XML, DESCRIPTION), (LIBRARY, &linked)])).unwrap();
}

#[test]
fn one_fmu_never_runs_on_another_s_library_of_the_same_name() {
    let first = with_companions("clash", 1, &[], true);
    let _running = first.started();
    assert_eq!(
        step(&mut with_companions("clash", 1, &[], true).started()),
        1.0
    );
    let refusal = with_companions("clash", 2, &[], true).refusal();
    assert_mentions(&refusal, &["libclashbase.so differs", "process of its own"]);
}

#[test]
fn a_load_error_gives_the_loader_s_reason() {
    let missing = with_companions("absent", 0, &[], false).refusal();
    assert_mentions(
        &missing,
        &["my model.fmu", "it needs libabsent.so", "LD_LIBRARY_PATH"],
    );
    let undefined = Probe::new("int nowhere(void);\n#define ON_STEP nowhere();").refusal();
    assert_mentions(&undefined, &["undefined symbol: nowhere"]);
    let foreign = Probe::of(&[(XML, DESCRIPTION), (LIBRARY, &[b'x'; 999])]).refusal();
    assert_mentions(
        &foreign,
        &["library: binaries/linux64/probe.so: invalid ELF header"],
    );
}

#[test]
fn a_library_that_forgot_to_link_libm_runs() {
    let probe = Probe::new("#include <math.h>\n#define ON_STEP reals[0] = cos(t);");
    assert_eq!(step(&mut probe.started()), 1.0);
}

#[test]
fn a_refused_instantiation_keeps_the_fmu_s_reason() {
    let probe = Probe::new(r#"#define ON_INSTANTIATE SAY("no licence"); return NULL;"#);
    assert_mentions(&probe.refusal(), &["fmi2Instantiate failed for one"]);
    assert_eq!(probe.texts("said"), ["no licence"]);
}

#[test]
fn a_library_named_after_the_archive_is_used_with_a_note() {
    let probe = Probe::of(&[
        (XML, DESCRIPTION),
        ("binaries/linux64/my model.so", &library("", &[])),
    ]);
    assert_mentions(
        &probe.unpack().unwrap().notes[0],
        &["no probe.so", "using my model.so"],
    );
    assert_eq!(step(&mut probe.started()), 1.0);
}

#[test]
fn an_fmu_that_cannot_run_here_says_why_and_still_opens() {
    let windows = Probe::of(&[
        (XML, DESCRIPTION),
        ("binaries/win32/probe.dll", b""),
        ("binaries/darwin64/probe.dylib", b""),
    ]);
    let fmu = Fmu::open(&windows.path).unwrap();
    assert_eq!(fmu.platforms(), ["darwin64", "win32"]);
    assert_mentions(
        &fmu.check_runnable().unwrap_err().to_string(),
        &["no Linux binary", "darwin64, win32", "export"],
    );

    let exchange = String::from_utf8_lossy(DESCRIPTION).replace("CoSimulation", "ModelExchange");
    let exchange = Probe::of(&[(XML, exchange.as_bytes()), (LIBRARY, b"")]);
    Fmu::open(&exchange.path).unwrap().check_runnable().unwrap();
}

#[test]
fn python_s_symbols_are_supplied_or_the_remedy_is_exact() {
    let folder = tempfile::tempdir().unwrap();
    let python = folder.path().join("libpython3.so");
    let run = || in_child(&[("FMI_MASTER_LIBPYTHON", &python)]);
    let Some(without) = run() else {
        let probe = Probe::new("int Py_Probe(void);\n#define ON_STEP reals[0] = Py_Probe();");
        return match probe.instance() {
            Ok(instance) => println!("stepped to {}", step(&mut start(instance))),
            Err(error) => println!("{error}"),
        };
    };
    let remedy = [
        "it needs libpython",
        "libpython3-dev",
        "FMI_MASTER_LIBPYTHON",
    ];
    assert_mentions(&String::from_utf8_lossy(&without.stdout), &remedy);
    fs::write(
        &python,
        compile("int Py_Probe(void) { return 3; }", "", &[]),
    )
    .unwrap();
    assert_mentions(
        &String::from_utf8_lossy(&run().unwrap().stdout),
        &["stepped to 3"],
    );
}
