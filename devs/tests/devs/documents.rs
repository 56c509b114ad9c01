//! Tables, diagrams, generated code, the cache, and the examples.

use fmi_master_devs::EXAMPLES;
use fmi_os::file::identity;

use crate::{assert_clean, example, parse, started};

#[test]
fn the_examples_pass_without_a_warning() {
    let files = EXAMPLES.iter().flat_map(|example| example.files());
    for (name, _) in files.filter(|(name, _)| name.ends_with(".devs.toml")) {
        assert_clean(&example(&name));
    }
}

#[test]
fn the_field_is_replayed_on_the_ground_that_it_ran_on() {
    let field = EXAMPLES
        .iter()
        .find(|example| example.name == "field")
        .unwrap();
    let system = String::from_utf8(field.files().pop().unwrap().1).unwrap();
    let grid = |text: &str, key| {
        text.split_once(key)
            .unwrap()
            .1
            .split_once("\n]")
            .unwrap()
            .0
            .to_owned()
    };
    assert_eq!(
        grid(&system, "heights = "),
        grid(&example("environment.devs.toml"), "values = ")
    );
}

#[test]
fn the_bank_has_the_trace_ids_of_the_paper() {
    let model = parse(&example("bank.devs.toml")).unwrap();
    let (table, code) = (model.table(), model.generate().unwrap().source);
    for row in [
        "| CM2 | `Bank` | Coupled |",
        "| CM2.PX1 | `in:Job` |",
        "| CM2.PY1 | `out:Job` |",
        "| CM2.MO2 | `t:Teller` |",
        "| CM2.CR3 | `t.done` | `q.ready` | IC |",
        "| CM2.PL1 | `(t, q)` |",
        "| AM2.CO1 | `jobs:queue<Job>` |",
        "| AM3 | `Teller` | Atomic |",
        "| AM3.SP2 | `BUSY` |",
        "| AM3.SV2 | `served:int = 0` |",
        "| AM3.TX1 | `FREE` | `in?msg` |",
        "| AM3.TY1 | `BUSY` |  | `done!job` |",
        "| AM3.TA1 | `FREE` |  | `inf` |",
    ] {
        assert!(table.contains(row), "{row}");
        assert!(
            code.contains(&format!("// {}: ", row.split(' ').nth(1).unwrap())),
            "{row}"
        );
    }
}

#[test]
fn text_stays_text() {
    let source = example("barrel.devs.toml")
        .replace("Fills barrels", "<b>|\\n| AM9 | [x](y)")
        .replace(
            "guard = \"!msg\" }",
            "guard = \"!msg && (1 < 2 || true)\" }",
        );
    let model = parse(&source).unwrap();
    let table = model.table();
    assert!(
        table.contains(r"\<b\>\| \| AM9 \| \[x\](y)") && table.contains(r"2 \|\| true"),
        "{table}"
    );
    assert!(!model.generate().unwrap().source.contains("AM9"));
    let svg = model.diagram(None).unwrap();
    let svg = roxmltree::Document::parse(&svg).unwrap();
    assert!(
        svg.descendants()
            .filter_map(|node| node.text())
            .any(|text| text.contains("&& (1 < 2"))
    );
}

#[test]
fn only_internal_transitions_are_dashed() {
    let model = parse(&example("bank.devs.toml")).unwrap();
    let svg = model.diagram(Some("Queue")).unwrap();
    let svg = roxmltree::Document::parse(&svg).unwrap();
    let arrows = svg
        .descendants()
        .filter(|node| node.attribute("class") == Some("transition"))
        .filter_map(|group| group.first_element_child());
    let dashed = Vec::from_iter(arrows.map(|arrow| arrow.has_attribute("stroke-dasharray")));
    assert_eq!(dashed, [false, false, false, false, false, true]);
    assert!(
        model
            .diagram(Some("Que"))
            .unwrap_err()
            .to_string()
            .contains("Teller")
    );
}

#[test]
fn the_cache_is_private_shared_by_racing_runs_and_keyed_by_content() {
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("cache");
    let build = |source: &str| {
        parse(source)
            .unwrap()
            .generate()
            .unwrap()
            .cached_in(&cache)
            .unwrap()
    };
    let source = example("room.devs.toml");
    let [first, second] = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| build(&source)))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(first, second);
    let inode = identity(&first).unwrap();
    assert_eq!(
        identity(&build(&format!("# A comment.\n{source}"))).unwrap(),
        inode
    );
    assert_ne!(build(&source.replace("16.0", "17.0")), first);
    assert_eq!(cache.read_dir().unwrap().count(), 2);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&cache.metadata().unwrap()) & 0o777,
        0o700
    );
}

#[test]
fn the_fmu_suggests_only_the_times_that_the_file_gives() {
    let source = format!("experiment.step-size = 60\n{}", example("room.devs.toml"));
    let suggested = started(&source, &[]).description.default_experiment;
    assert_eq!(
        (suggested.stop_time, suggested.step_size),
        (None, Some(60.0))
    );
}

#[test]
fn a_diagram_shows_forks_and_ignored_inputs() {
    let model = parse(&example("bank.devs.toml")).unwrap();
    let dots = |name| {
        model
            .diagram(Some(name))
            .unwrap()
            .matches("<circle")
            .count()
    };
    // Only the teller's `done` goes to two places.
    assert_eq!([dots("Bank"), dots("Day")], [1, 0]);
    assert!(
        model
            .diagram(Some("Street"))
            .unwrap()
            .contains(">ignore in<")
    );
}
