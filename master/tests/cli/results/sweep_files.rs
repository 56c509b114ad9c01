//! The cases of a sweep, with FMUs that read and write files.

use std::fs;

use crate::common::{Folder, column};
use crate::habits::kit::Habit;

const FILES: &str = r#"
static double number_in(const char *name) {
    double number = 0;
    FILE *file = fopen(name, "r");
    if (file) fscanf(file, "%lf", &number), fclose(file);
    return number;
}
static void put(const char *name, double number) {
    FILE *file = fopen(name, "w");
    fprintf(file, "%g", number), fclose(file);
}"#;

fn with_model(in_step: &str) -> Folder {
    let folder = Folder::with(&[]);
    let habit = Habit {
        globals: FILES,
        in_step,
        ..Habit::default()
    };
    habit.build(&folder, "model");
    folder
}

/// Of a single step, after which `y` is what the model has seen.
const SWEEP: &str = "sweep model.fmu --vary seed=1,2,3,4,5 --stop-time 0.1";

#[test]
fn each_case_finds_the_users_files_and_keeps_what_it_writes() {
    let folder = with_model(
        r#"seen = number_in("data/count") + number_in("new") + number_in("gone") + number_in("../above");
        put("data/count", seed), put("new", seed), put("../beside", seed), remove("gone");
        mkdir("logs", 0777), put("logs/log", number_in("logs/log") + seed);
        if (seed == 2) put("other", 0), rename("other", "untouched");
        seen += number_in("untouched")"#,
    );
    fs::create_dir_all(folder.path("work/data")).unwrap();
    let files = [
        ("work/data/count", "10"),
        ("work/gone", "200"),
        ("above", "3000"),
        ("work/untouched", "40000"),
    ];
    files
        .iter()
        .for_each(|(name, text)| folder.write(name, text));
    for (jobs, out) in [(1, "one"), (3, "../three")] {
        let arguments = format!(
            "{} --jobs {jobs} --output-dir {out}",
            SWEEP.replace("model", "../model")
        );
        let mut command = folder.command(crate::common::MASTER, &arguments);
        command.current_dir(folder.path("work"));
        let ended = folder.spawn(command).wait().expect(0, &[]);
        assert!(!ended.stderr.contains("warning"), "{}", ended.stderr);
        let read = |name: &str| folder.read(&format!("work/{out}/{name}"));
        assert_eq!(
            column(&read("summary.csv"), "final(y)"),
            [43210.0, 3210.0, 43210.0, 43210.0, 43210.0]
        );
        for (case, name) in (1..=5).flat_map(|case| {
            ["data/count", "new", "logs/log", "_parent/beside"].map(|name| (case, name))
        }) {
            assert_eq!(
                read(&format!("case-000{case}.files/{name}")),
                case.to_string()
            );
        }
        assert!(
            !folder
                .path(&format!("work/{out}/case-0001.files/untouched"))
                .exists()
        );
    }
    files
        .iter()
        .for_each(|(name, text)| assert_eq!(folder.read(name), *text));
    assert!(
        ["work/new", "work/logs", "beside"]
            .iter()
            .all(|name| !folder.path(name).exists())
    );
}

#[test]
fn a_changed_file_that_a_case_has_read_runs_it_again() {
    let folder = with_model(r#"if (seed > 3) seen = number_in("table")"#);
    let sweep = format!("{SWEEP} --output-dir out");
    folder.write("table", "1");
    folder.master(&sweep).ok();
    folder.write("unread", "1");
    folder
        .master(&sweep)
        .expect(0, &["5 of them finished earlier"]);
    folder.write("table", "22");
    folder
        .master(&sweep)
        .expect(0, &["3 of them finished earlier"]);
    assert_eq!(
        column(&folder.read("out/summary.csv"), "final(y)"),
        [0.0, 0.0, 0.0, 22.0, 22.0]
    );
}

#[test]
fn a_file_too_large_to_copy_is_found_and_a_write_to_it_is_told() {
    let folder = with_model(r#"seen = number_in("large"); if (seed == 5) put("large", 0)"#);
    folder.write("large", "7 ");
    let large = fs::File::options().write(true).open(folder.path("large"));
    large.unwrap().set_len(1 << 30).unwrap();
    let ended = folder.master(&format!("{SWEEP} --jobs 1 --output-dir out"));
    ended.expect(0, &["warning: large changed during the sweep"]);
    assert_eq!(
        column(&folder.read("out/summary.csv"), "final(y)"),
        [7.0; 5]
    );
}

#[test]
fn the_temporary_space_does_not_grow_with_the_cases() {
    let folder = with_model(
        r#"char path[1100]; sprintf(path, "%s/scratch", m->resources); put(path, 1); put("log", 1);
        FILE *count = popen("find $TMPDIR -type f | wc -l", "r"); fscanf(count, "%lf", &seen); pclose(count)"#,
    );
    folder
        .master(&format!("{SWEEP} --jobs 1 --output-dir out"))
        .ok();
    let files = column(&folder.read("out/summary.csv"), "final(y)");
    assert!(files[0] > 0.0 && files == [files[0]; 5], "{files:?}");
}

#[test]
fn the_finer_runs_of_an_estimate_leave_the_first_runs_files() {
    let folder = with_model(r#"put("step", size)"#);
    folder
        .master("run model.fmu --stop-time 1 --estimate-error")
        .ok();
    assert_eq!(folder.read("step"), "0.1");
}
