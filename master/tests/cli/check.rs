//! `fmi-master check` and `info`.

use crate::common::{Folder, column};
use crate::run::system;

#[test]
fn the_mistakes_of_the_file_the_table_and_the_flags_come_at_once() {
    let folder = Folder::with(&["plant", "pi"]);
    let models = ["plant plant start-values.mm = 2", "pi pi stepsize = 1"];
    folder.write(
        "system.toml",
        system(&models, &["plnat.x pi.x", "plant.v plant.F"]),
    );
    folder.write("in.csv", "time,pi.kpp\n0,1\n");
    let flags = "--input-file in.csv --start-value pi.r=high --output-variable plant.xx --output-interval 0.015 --step-size 0.01";
    let ended = folder.master(&format!("check system.toml {flags}")).expect(
        1,
        &[
            "system.toml:3",
            "did you mean `m`?",
            "system.toml:6",
            "did you mean `step-size`?",
            "system.toml:8",
            "did you mean `plant.x`?",
            "dimensions differ",
            "in.csv:1",
            "did you mean `pi.kp`?",
            "`high` is not a number",
            "`xx`",
            "0.015 s, is not a whole multiple",
        ],
    );
    assert_eq!(
        ended.stderr.matches("error:").count(),
        8,
        "{}",
        ended.stderr
    );
    folder
        .master("check missing.toml")
        .expect(2, &["missing.toml"]);
}

#[test]
fn the_system_file_of_a_folder_is_not_overwritten() {
    let folder = Folder::with(&["gain"]);
    let text = system(&["a gain", "b gain"], &["a.y b.u"]);
    folder.write("system.toml", &text);
    folder
        .master("run . --output-file system.toml")
        .expect(2, &["would be overwritten"]);
    assert_eq!(folder.read("system.toml"), text);
}

#[test]
fn flags_that_run_refuses_are_refused_in_the_same_words() {
    let folder = Folder::with(&["gain"]);
    folder.write("system.toml", system(&["a gain", "b gain"], &["a.y b.u"]));
    for flags in [
        "--output-file missing/out.csv",
        "--output-file out.csv --report out.csv",
        "--timings-file gain.fmu",
        "--sync adaptive --estimate-error",
    ] {
        let [checked, run] = ["check", "run"].map(|command| {
            folder
                .master(&format!("{command} system.toml {flags}"))
                .expect(2, &["error: "])
        });
        assert_eq!(checked.stderr, run.stderr);
    }
}

#[test]
fn every_section_explains_the_run() {
    let folder = Folder::with(&["gain", "pi"]);
    folder.write(
        "millimetres.fmu",
        fmus::parts("plant")
            .replace(r#"unit="m""#, r#"unit="mm""#)
            .zip(),
    );
    let models = [
        "pi pi node = 'rig', step-size = 0.02",
        "plant millimetres",
        "a gain",
        "b gain",
        "free gain start-values.u = 3",
    ];
    folder.write(
        "system.toml",
        system(
            &models,
            &["plant.x pi.x", "pi.F plant.F", "a.y b.u", "b.y a.u"],
        ),
    );
    let text = folder
        .master("check system.toml --algorithm gauss-seidel --stop-time 1 --real-time")
        .ok();
    for phrase in [
        "5 models in 2 nodes over shm",
        "from 0 s to 1 s in 100 steps of 0.01 s",
        "lockstep, with a global time every 0.1 s",
        "1. pi, once every 2 steps\n  2. plant\n",
        "rig: pi\n",
        "rig -> node1: 8 bytes a step, over shm",
        "a.y -> b.u: 0 steps late",
        "b.y -> a.u: 1 step late",
        "plant.x -> pi.x: mm -> m (factor 0.001, offset 0)",
        "unconnected inputs:\n  free.u stays at `3`\n\n",
        "algebraic loops:\n  a.y -> b.u, b.y -> a.u: iterated",
        "pi.F, plant.x, plant.v",
    ] {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
    assert_eq!(folder.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn signals_are_as_late_in_a_run_as_the_check_says() {
    let folder = Folder::with(&["faulty", "passThrough"]);
    let multiples = [1, 2, 3, 4, 6];
    // `faulty` is a clock. Each pair has one, which under Gauss-Seidel steps first or last.
    let pairs = Vec::from_iter(
        multiples
            .iter()
            .flat_map(|source| multiples.map(|target| (*source, target))),
    );
    for (algorithm, clock_is_first) in [
        ("jacobi", true),
        ("gauss-seidel", true),
        ("gauss-seidel", false),
    ] {
        let (mut models, mut connections) = (Vec::new(), Vec::new());
        for (pair, (source, target)) in pairs.iter().enumerate() {
            let mut both = [
                format!("c{pair} faulty step-size = {source}"),
                format!("p{pair} passThrough step-size = {target}"),
            ];
            both.rotate_left(usize::from(!clock_is_first));
            models.extend(both);
            connections.extend([
                format!("c{pair}.y p{pair}.u"),
                format!("p{pair}.y c{pair}.u gain = 0"),
            ]);
        }
        folder.write("system.toml", system(&models, &connections));
        let arguments = format!("system.toml --step-size 1 --stop-time 24 --algorithm {algorithm}");
        let [text, result] =
            ["check", "run"].map(|command| folder.master(&format!("{command} {arguments}")).ok());
        for (pair, &(_, target)) in pairs.iter().enumerate() {
            let seen = column(&result, &format!("p{pair}.y"));
            let ages = || {
                (target..=24)
                    .step_by(target)
                    .map(|end| end - seen[end] as usize)
            };
            let late = match (ages().min().unwrap(), ages().max().unwrap()) {
                (1, 1) => "1 step".into(),
                (least, most) if least == most => format!("{most} steps"),
                (least, most) => format!("{least} to {most} steps"),
            };
            let line = format!(" c{pair}.y -> p{pair}.u: {late} late");
            assert!(text.contains(&line), "no `{line}` in:\n{text}");
        }
    }
}

#[test]
fn info_needs_no_binary() {
    let folder = Folder::with(&[]);
    folder.write("bare.fmu", fmus::parts("mixer").without_binary().zip());
    let info: serde_json::Value =
        serde_json::from_str(&folder.master("info bare.fmu --json").ok()).unwrap();
    assert!(
        info["fmiVersion"] == "2.0"
            && info["modelName"] == "mixer"
            && info["guid"] == "fmi-master/mixer"
    );
    assert_eq!(info["coSimulation"], true);
    let level = &info["variables"][14];
    assert!(
        level["name"] == "level"
            && level["type"] == "Enumeration"
            && level["causality"] == "output"
    );
    assert!(folder.master("info bare.fmu").ok().contains("string2"));
    folder
        .master("run bare.fmu")
        .expect(2, &["binary: binaries/"]);
    folder
        .master("info missing.fmu")
        .expect(2, &["missing.fmu"]);
}

#[test]
fn a_library_that_this_host_lacks_is_found() {
    use crate::habits::kit::compile;
    let folder = Folder::with(&[]);
    compile(
        &folder,
        "int solve(void) { return 1; }",
        "-shared -fPIC",
        "libsolver.so",
    );
    let code = "int solve(void); int fmi2DoStep(void) { return solve(); }";
    let library = compile(
        &folder,
        code,
        "-shared -fPIC -Wl,--no-as-needed -L. -lsolver",
        "m.so",
    );
    let description = r#"<fmiModelDescription fmiVersion="2.0" modelName="m" guid="m">
        <CoSimulation modelIdentifier="m"/><ModelVariables/></fmiModelDescription>"#;
    let parts = fmus::Parts {
        description: description.into(),
        files: vec![(
            "binaries/linux64/m.so".into(),
            std::fs::read(library).unwrap(),
        )],
    };
    folder.write("m.fmu", parts.zip());
    folder
        .master("check m.fmu")
        .expect(1, &["it needs libsolver.so"]);
}
