//! Wherever FMUs with habits run, they give what they give in a plain process each.

use std::io::{Read, Write};
use std::process::{Child, Stdio};

use fastrand::Rng;

use super::kit::{Habit, compile};
use crate::common::{Folder, NODE, column, free_domain};

const SYSTEMS: u64 = 8;
const STEPS: usize = 10;

/// Globals, start and step. Within a group, some change a piece of the process and some look at it.
const GROUPS: [&[[&str; 3]]; 8] = [
    &[
        ["", "srand(seed)", "seen = rand() % 100"],
        ["", "", "seen = random() % 100"],
        ["", "srand48(seed)", "seen = drand48()"],
    ],
    &[
        [
            "",
            "chdir(m->resources)",
            r#"seen = access("marker", F_OK)"#,
        ],
        ["", "", r#"seen = access("marker", F_OK)"#],
    ],
    &[
        [
            "",
            r#"char text[9]; sprintf(text, "%d", seed); setenv("HABIT", text, 1)"#,
            r#"seen = atoi(getenv("HABIT"))"#,
        ],
        ["", "", r#"seen = getenv("HABIT") != NULL"#],
    ],
    &[
        ["", r#"setlocale(LC_ALL, "C.UTF-8")"#, "seen = MB_CUR_MAX"],
        ["", "", "seen = MB_CUR_MAX"],
        ["", "umask(seed)", "seen = umask(seed + 1)"],
    ],
    &[
        ["", "fesetround(FE_UPWARD)", "seen = seed / 3.0"],
        ["", "fesetround(FE_DOWNWARD)", "seen = seed / 7.0"],
        ["", "", "seen = seed / 3.0"],
    ],
    &[
        [
            r#"static char words[] = "0 1 2 3 4 5 6 7 8 9 10 11";"#,
            r#"strtok(words, " ")"#,
            r#"seen = seed * atoi(strtok(NULL, " "))"#,
        ],
        ["static int calls;", "", "seen = calls += seed"],
        [
            "static struct tm *kept;",
            "time_t day = 86400 * (seed % 20); kept = gmtime(&day)",
            "seen = kept->tm_mday",
        ],
    ],
    &[
        [
            "static __thread int rate;",
            "rate = seed",
            "work(200); seen = rate",
        ],
        [
            "static pthread_t home;",
            "home = pthread_self()",
            "work(200); seen = pthread_equal(home, pthread_self())",
        ],
        ["", "", "work(200); seen = seed"],
    ],
    &[
        [
            "static volatile int caught; static void on(int signal) { caught++; }",
            "signal(SIGUSR1, on)",
            "raise(SIGUSR1); seen = caught",
        ],
        [
            "static char path[1100];",
            r#"sprintf(path, "%s/scratch", m->resources); FILE *f = fopen(path, "w"); fputc(seed, f); fclose(f)"#,
            r#"FILE *f = fopen(path, "r"); seen = fgetc(f); fclose(f)"#,
        ],
    ],
];

struct Case {
    /// For each model: its FMU's name, its seed, and the model that feeds it.
    models: Vec<(String, u8, usize)>,
}

impl Case {
    /// Every habit of one group twice, in a random order, and two from anywhere.
    fn random(folder: &Folder, group: usize, random: &mut Rng) -> Case {
        let mut habits = Vec::from_iter((0..GROUPS[group].len() * 2).map(|it| (group, it / 2)));
        for _ in 0..2 {
            let other = random.usize(..GROUPS.len());
            habits.push((other, random.usize(..GROUPS[other].len())));
        }
        random.shuffle(&mut habits);
        let model = |&(group, member): &(usize, usize)| {
            let (name, [globals, at_start, in_step]) =
                (format!("h{group}{member}"), GROUPS[group][member]);
            if !folder.path(&format!("{name}.fmu")).exists() {
                Habit {
                    globals,
                    at_start,
                    in_step,
                    at_end: "",
                }
                .build(folder, &name);
            }
            (name, random.u8(1..100), random.usize(..habits.len()))
        };
        Case {
            models: habits.iter().map(model).collect(),
        }
    }

    fn toml(&self, mut node: impl FnMut() -> Option<&'static str>) -> String {
        let mut text = String::from("[experiment]\nstep-size = 0.1\nstop-time = 1\n");
        for (index, (fmu, seed, _)) in self.models.iter().enumerate() {
            text += &format!("[models.m{index}]\nfmu = '{fmu}.fmu'\nstart-values.seed = {seed}\n");
            text.extend(node().map(|node| format!("node = '{node}'\n")));
        }
        for (index, (.., source)) in self.models.iter().enumerate() {
            text += &format!("[[connections]]\nfrom = 'm{source}.y'\nto = 'm{index}.u'\n");
        }
        text
    }

    /// The rows of a Jacobi loop over one plain host for each model.
    fn plain_rows(&self, folder: &Folder) -> Vec<Vec<f64>> {
        let start = |(fmu, seed, _): &(String, u8, usize)| {
            let resources = tempfile::tempdir_in(folder.path("")).unwrap().keep();
            std::fs::write(resources.join("marker"), "").unwrap();
            let arguments = format!("./{fmu}.so file://{} {seed}", resources.display());
            let mut host = folder.command(folder.path("host").to_str().unwrap(), &arguments);
            host.stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap()
        };
        let mut hosts: Vec<Child> = self.models.iter().map(start).collect();
        let mut rows = vec![vec![0.0f64; hosts.len()]];
        for step in 0..STEPS {
            let take = |(host, (.., source)): (&mut Child, &(String, u8, usize))| {
                let mut bytes = rows[step][*source].to_ne_bytes();
                host.stdin.as_mut().unwrap().write_all(&bytes).unwrap();
                host.stdout
                    .as_mut()
                    .unwrap()
                    .read_exact(&mut bytes)
                    .unwrap();
                f64::from_ne_bytes(bytes)
            };
            let row = hosts.iter_mut().zip(&self.models).map(take).collect();
            rows.push(row);
        }
        hosts
            .iter_mut()
            .for_each(|host| assert!(host.wait().unwrap().success()));
        rows
    }
}

#[test]
fn every_placement_gives_the_bytes_of_one_plain_process_for_each_fmu() {
    let folder = Folder::with(&[]);
    compile(&folder, include_str!("host.c"), "", "host");
    for seed in 0..SYSTEMS {
        let random = &mut Rng::with_seed(seed);
        let case = Case::random(&folder, seed as usize % GROUPS.len(), random);
        folder.write("free.toml", case.toml(|| None));
        folder.write("together.toml", case.toml(|| Some("rig")));
        folder.write(
            "mixed.toml",
            case.toml(|| [None, Some("desk"), Some("rig")][random.usize(..3)]),
        );
        let result = folder.master("run free.toml").ok();
        let plain = case.plain_rows(&folder);
        for model in 0..case.models.len() {
            let expected = Vec::from_iter(plain.iter().map(|row| row[model]));
            assert_eq!(
                column(&result, &format!("m{model}.y")),
                expected,
                "{:?}",
                case.models[model]
            );
        }
        for placement in [
            "free.toml --nodes 1",
            "free.toml --nodes 3 --transport hla",
            "free.toml --nodes 8",
            "together.toml",
            "together.toml --transport dds",
            "mixed.toml",
            "mixed.toml --transport dds",
        ] {
            assert_eq!(
                folder.master(&format!("run {placement}")).ok(),
                result,
                "{seed}: {placement}"
            );
        }
        let (domain, _claim) = free_domain();
        let rig = folder.start(
            NODE,
            &format!("--system together.toml --name rig --domain {domain}"),
        );
        let remote = folder.master(&format!("run together.toml --remote rig --domain {domain}"));
        assert_eq!(remote.ok(), result, "{seed}: remote");
        rig.wait().ok();
    }
}
