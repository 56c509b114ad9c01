//! Ranges, drawn cases, each case's statistics, and cases that are run elsewhere.

use fmi_master::sweep::{CaseResult, Cases, Options, Sampling, Sweep, run_case};
use fmi_master::{Hosting, Settings, System};

use crate::common::{Folder, NODE, column};
use crate::habits::kit::Habit;

fn mixer() -> (Folder, Hosting, System) {
    let (folder, hosting) = (Folder::with(&["mixer"]), Hosting::new(NODE).unwrap());
    let system = hosting.load(folder.path("mixer.fmu")).unwrap();
    (folder, hosting, system)
}

/// For each name, its values.
fn values(system: &System, varied: &str, sampling: Option<Sampling>) -> Vec<Vec<f64>> {
    let varied = Vec::from_iter(varied.split(' ').map(String::from));
    let cases = Cases::new(system, None, &varied, sampling).unwrap();
    let of = |name: usize| {
        cases
            .values
            .iter()
            .map(|it| it[name].parse().unwrap())
            .collect()
    };
    (0..cases.names.len()).map(of).collect()
}

fn drawing(count: usize, is_latin_hypercube: bool, seed: u64) -> Option<Sampling> {
    Some(Sampling {
        count,
        is_latin_hypercube,
        seed,
    })
}

#[test]
fn a_range_has_the_numbers_that_one_would_type() {
    let (folder, _hosting, system) = mixer();
    for (range, listed) in [
        ("50:80:10", "50,60,70,80"),
        ("-0.3:0.3:0.1", "-0.3,-0.2,-0.1,0,0.1,0.2,0.3"),
        ("7,1:0:-0.4,2:2:1", "7,1,0.6,0.2,2"),
        ("1e-9:3e-9:1e-9", "1e-9,2e-9,3e-9"),
    ] {
        let [range, listed] =
            [range, listed].map(|it| values(&system, &format!("gain={it}"), None));
        assert_eq!(range, listed);
    }
    let texts = Cases::new(&system, None, &["string1=1:3:1".into()], None).unwrap();
    assert_eq!(texts.values, [["1:3:1"]]);
    for (arguments, complaint) in [
        ("gain=0:0.1:1", "FIRST:LAST:STEP"),
        ("gain=50:10:200", "does not get from 50 to 10"),
        ("gain=0:1:0", "does not get"),
        ("gain=0:1e300:1", "more cases"),
        ("gain=0:1", "add --random N"),
        ("gain=1:0 --random 2", "is no range"),
        ("gain=log:0:1 --random 2", "is no range"),
        ("gain=1,2 --random 2", "nothing to draw"),
        ("gain=0:1,2 --random 2", "part of a list"),
        ("gain=0:1 --random 9999999999", "at most"),
    ] {
        let sweep = format!("sweep mixer.fmu --output-dir out --vary {arguments}");
        folder.master(&sweep).expect(2, &[complaint]);
    }
}

#[test]
fn a_latin_hypercube_has_one_case_in_each_interval_of_each_variable() {
    let (_folder, _hosting, system) = mixer();
    let varied = "real1=10:30 real2=log:1e-3:1e3 seed=1:4 gain=normal:5:2";
    let [a, b, whole, mut normal] = values(&system, varied, drawing(200, true, 0))
        .try_into()
        .unwrap();
    let a = Vec::from_iter(a.iter().map(|it| ((it - 10.0) * 10.0) as usize));
    let b = Vec::from_iter(
        b.iter()
            .map(|it| ((it.log10() + 3.0) / 6.0 * 200.0) as usize),
    );
    assert_ne!(a, b);
    for mut intervals in [a, b] {
        intervals.sort();
        assert_eq!(intervals, Vec::from_iter(0..200));
    }
    assert_eq!(
        [1.0, 2.0, 3.0, 4.0].map(|n| whole.iter().filter(|&&it| it == n).count()),
        [50; 4]
    );
    // 2.5% of a normal distribution lie more than 1.96 deviations above its mean.
    normal.sort_by(f64::total_cmp);
    assert!(normal[99] < 5.0 && normal[100] > 5.0 && normal[194] < 8.92 && normal[195] > 8.919);
}

#[test]
fn random_cases_follow_their_seed_and_survive_a_larger_design() {
    let (_folder, _hosting, system) = mixer();
    let draw = |varied, count, seed| values(&system, varied, drawing(count, false, seed));
    let many = draw("real2=0:1 real1=0:1", 4000, 1);
    assert_eq!(draw("real1=0:1", 50, 1)[0], many[1][..50]);
    assert_ne!(draw("real1=0:1", 50, 2)[0], many[1][..50]);
    let products = many[0].iter().zip(&many[1]).map(|(a, b)| a * b);
    assert!((products.sum::<f64>() / 4000.0 - 0.25).abs() < 0.012);
    // Each listed value meets the same draws.
    assert_eq!(draw("real1=0:1 gain=1,2", 3, 1)[1], many[1][..3].repeat(2));
}

#[test]
fn the_statistics_are_those_of_the_closed_form() {
    let folder = Folder::with(&["gain"]);
    folder.write("ramp.csv", "time,u\n0,0\n2,2\n");
    let sweep = "sweep gain.fmu --input-file ramp.csv --vary k=-3:3:3 --start-value b=1 --stop-time 2 --step-size 0.0001 --output-interval 0.003 --output-dir out";
    folder.master(sweep).ok();
    let summary = folder.read("out/summary.csv");
    // Of 1 + k t: the mean square is 1 + 2 k + 4 k^2 / 3.
    for (figure, exact) in [
        ("min", [-5.0, 1.0, 1.0]),
        ("max", [1.0, 1.0, 7.0]),
        ("mean", [-2.0, 1.0, 4.0]),
        ("rms", [7.0, 1.0, 19.0].map(f64::sqrt)),
    ] {
        let found = column(&summary, &format!("{figure}(y)"));
        let is_near = found
            .iter()
            .zip(exact)
            .all(|(found, exact)| (found - exact).abs() < 5e-4);
        assert!(is_near && found.len() == 3, "{figure}: {found:?}");
    }
    folder
        .master(sweep)
        .expect(0, &["3 of them finished earlier"]);
    assert_eq!(folder.read("out/summary.csv"), summary);
}

#[test]
fn cases_that_are_run_elsewhere_give_the_same_folder() {
    let folder = Folder::with(&[]);
    let in_step = r#"FILE *log = fopen("log", "a"); fprintf(log, "%d", seed), fclose(log);
        seen = seed == 2 ? INFINITY : seed; if (seed == 3 && time > 0.25) return 3"#;
    Habit {
        in_step,
        ..Habit::default()
    }
    .build(&folder, "model");
    let load = || {
        let hosting = Hosting::new(NODE).unwrap();
        (hosting.load(folder.path("model.fmu")).unwrap(), hosting)
    };
    let ((system, hosting), (far_system, far_hosting)) = (load(), load());
    let open = |name: &str| {
        let cases = Cases::new(&system, None, &["seed=1:4:1".into()], None).unwrap();
        let options = Options {
            title: "Sweep".into(),
            folder: folder.path(name),
            ..Options::default()
        };
        Sweep::open(
            system.clone(),
            Settings::default(),
            cases,
            options,
            &hosting,
        )
        .unwrap()
    };
    let local = open("local");
    local.run(2).unwrap();
    assert_eq!(local.finish().unwrap().check().unwrap_err().exit_status, 1);

    let spread = open("spread");
    for case in spread.pending().unwrap().into_iter().rev() {
        let settings = serde_json::to_string(&spread.settings(case).unwrap()).unwrap();
        let result = run_case(
            &far_system,
            &serde_json::from_str(&settings).unwrap(),
            &far_hosting,
        );
        let result: CaseResult =
            serde_json::from_value(serde_json::json!(result.unwrap())).unwrap();
        spread.accept(case, result).unwrap();
    }
    spread.finish().unwrap();
    for name in [
        "summary.csv",
        "sweep.html",
        "case-0002.csv",
        "case-0003.csv",
        "case-0004.files/log",
    ] {
        assert!(
            folder.read(&format!("local/{name}")) == folder.read(&format!("spread/{name}")),
            "{name}"
        );
    }
    assert_eq!(open("spread").pending().unwrap(), [2]);
}
