//! Files that are mistyped, oversized, or saved in another way.

use fastrand::Rng;
use fmi_master_devs::{Drawing, ModelFile};
use fmi_system::Source;

use crate::rules::two_guards;
use crate::{SKETCH, assert_finds, check, example, parse};

#[test]
fn mistakes_say_what_to_do() {
    for (old, new, status, advice) in [
        ("guard = \"msg", "gaurd = \"msg", 2, "did you mean `guard`?"),
        ("msg.id >= 0", "msg.id = 0", 2, "compare with =="),
        ("msg.id >= 0", "msg.id > 0 and true", 2, "write && for and"),
        ("served += 1", "servde += 1", 1, "did you mean `served`?"),
        (
            "served += 1",
            "service = 1",
            1,
            "only state and local variables",
        ),
        ("initial =", "initial\u{a0}=", 2, "no-break space"),
        ("served += 1", "served++", 2, "write += 1"),
        ("served += 1", "served = served ** 2", 2, "pow(x, y)"),
        ("served += 1", "job = Job(1)", 1, "Job { field: value }"),
        ("served += 1", "job = Job { id = 1 }", 1, "id: value"),
        ("msg.id >= 0", "0 <= msg.id < 9", 1, "do not chain"),
        ("msg.id >= 0", "not true", 1, "write ! for not"),
        ("msg.id >= 0", "time > 1", 1, "now, elapsed"),
        ("msg.id >= 0", "log(2) > 1", 1, "exp, ln,"),
        ("served = 0", "served = 'int'", 1, "`int` is a type"),
        ("free = true", "free = 'idle'", 1, "[enums]"),
        ("on = \"ready\"", "send.out = 1", 2, "advance = 0"),
        ("select =", "top = 'Bank'\nselect =", 2, "start of the file"),
        ("q.out -> t.in", "q -> t", 1, "q.PORT"),
        (
            "[messages",
            "experiment.tolerance = 5\n[messages",
            2,
            "1e-14 to 1",
        ),
        ("level = 0.0", "level = 0", 1, "start it at 0.0"),
        ("\"service\"", "\"1 / 2\"", 1, "write 1.0"),
        ("level >= 10", "level == 10", 1, "use >= or <="),
        ("msg.id >= 0", "uniform(0, 1) < 0.5", 1, "draw in an action"),
        (
            "out = \"jobs.front()\"",
            "out = \"jobs.pop()\"",
            1,
            "use front() here",
        ),
        ("top = \"Barrel\"", "", 2, "top = \"NAME\""),
        (
            "t = \"Teller\"",
            "t = \"Teller\", u = \"Bank\"",
            2,
            "`Bank` contains itself",
        ),
        ("barrels = 0", "barrels = 5000000000", 1, "32 bits"),
        ("barrels = 0", "barrels = 0, now = 0", 1, "`now` is taken"),
        (
            "[atomic.Barrel]",
            "[atomic.Barrel",
            2,
            "model.devs.toml:36:",
        ),
    ] {
        assert_finds(&SKETCH.replace(old, new), status, &[advice]);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    for guard in [
        "(".repeat(100_000),
        "!".repeat(100_000),
        "v + ".repeat(100_000),
    ] {
        assert_finds(
            &two_guards("v = 0", &guard, "true"),
            2,
            &["nested operations"],
        );
    }
    let transition = "{ from = 'P', on = 'x1', guard = 'v == 1' },";
    let crowded = two_guards("v = 0", "true", "false").replace(
        "external = [",
        &format!("external = [{}", transition.repeat(2000)),
    );
    assert_finds(&crowded, 2, &["too large to check"]);
    let array = |count: &str| {
        SKETCH.replace("\"Barrel\"", "\"Bank\"").replace(
            "t = \"Teller\"",
            &format!("t = {{ model = 'Teller', count = {count} }}"),
        )
    };
    assert_finds(&array("9000000000000000000"), 2, &["expands to more than"]);
    assert_finds(&array("100000"), 2, &["variables"]);
    let chain: String = (0..600)
        .map(|n| format!("[coupled.C{n}]\nmodels.m = 'C{}'\n", n + 1))
        .collect();
    assert_finds(
        &format!("{SKETCH}{chain}[coupled.C600]\nmodels = {{}}"),
        2,
        &["nested more than"],
    );
}

#[test]
fn a_damaged_file_never_panics() {
    let mut rng = Rng::with_seed(7);
    let sources = [
        example("bank.devs.toml"),
        include_str!("models/language.devs.toml").into(),
    ];
    let mut accepted = 0;
    for source in sources.iter().cycle().take(800) {
        let mut words: Vec<&str> = source
            .split_inclusive(|c: char| !c.is_alphanumeric())
            .collect();
        let at = rng.usize(..words.len());
        words[at] = [words[rng.usize(..words.len())], "", "é", "0"][rng.usize(..4)];
        Drawing::of(&Source::new("model.devs.toml", words.concat()));
        if let Ok(model) = parse(&words.concat()) {
            assert!(model.diagram(None).is_ok());
            accepted += usize::from(model.generate().is_ok());
        }
    }
    assert!(accepted > 50);
}

#[test]
fn windows_files_read_as_the_clean_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.devs.toml");
    let windows = format!("\u{feff}{}", SKETCH.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.clone().into_bytes(), utf16] {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(
            ModelFile::open(&path).unwrap().table(),
            parse(SKETCH).unwrap().table()
        );
    }
}

#[test]
fn every_fault_in_the_transitions_is_shown_at_once() {
    let (_, text) = check(
        &SKETCH
            .replace("served += 1", "x += 1")
            .replace("barrels += 1", "y += 1"),
    );
    assert!(
        text.contains("AM1.TY1") && text.contains("AM3.TY1"),
        "{text}"
    );
}
