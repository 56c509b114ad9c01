//! Every way that a run goes wrong ends it everywhere, with the cause and the finished rows.

#[cfg(unix)]
mod endings;
mod models;
#[cfg(unix)]
mod processes;

use std::fs;

use crate::by_hand::Ring;
use crate::common::{Ended, Folder, MASTER, NODE, Running, column, eventually};

/// Where the `faulty` model runs.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    AmongLightModels,
    /// So that several threads step them.
    AmongHeavyModels,
    Launched(&'static str),
    ByHand(&'static str),
    Remote,
}

/// Three models in a loop, of which the second is `node2`, a `faulty`.
struct Scene {
    place: Place,
    ring: Ring,
}

impl Scene {
    fn new(place: Place) -> Scene {
        let ring = Ring::new(match place {
            Place::Launched(transport) | Place::ByHand(transport) => transport,
            _ => "shm",
        });
        let (others, algorithm) = match place {
            Place::AmongHeavyModels => ("'load.fmu'\nstart-values.micros = 2000", "jacobi"),
            _ => ("'faulty.fmu'", "gauss-seidel"),
        };
        let mut system = format!("experiment.algorithm = '{algorithm}'\n");
        for (rank, fmu) in [(1, others), (2, "'faulty.fmu'"), (3, others)] {
            let node = match place {
                Place::AmongLightModels | Place::AmongHeavyModels => "shared",
                _ => ["one", "rig", "three"][rank - 1],
            };
            system += &format!("[models.node{rank}]\nnode = '{node}'\nfmu = {fmu}\n");
            // A loop of `load`s would never settle in initialization.
            if rank < 3 || place != Place::AmongHeavyModels {
                system += &format!(
                    "[[connections]]\nfrom = 'node{rank}.y'\nto = 'node{}.u'\n",
                    rank % 3 + 1
                );
            }
        }
        ring.folder.write("system.toml", system);
        Scene { place, ring }
    }

    /// The programs that the user starts: the lead first, and then `node2`'s, if that is another.
    /// `own` flags are for that one.
    fn start(&self, flags: &str, own: &str) -> Vec<Running> {
        let Ring {
            folder,
            domain,
            transport,
            ..
        } = &self.ring;
        match self.place {
            Place::ByHand(_) => vec![
                self.ring.node("faulty", 1, &format!("--nodes 3 {flags}")),
                self.ring.node("faulty", 2, own),
                self.ring.node("faulty", 3, ""),
            ],
            Place::Remote => vec![
                folder.start(
                    MASTER,
                    &format!("run system.toml --remote rig --domain {domain} {flags}"),
                ),
                folder.start(
                    NODE,
                    &format!("--system system.toml --name rig --domain {domain} {own}"),
                ),
            ],
            _ => vec![folder.start(
                MASTER,
                &format!("run system.toml --transport {transport} {flags} {own}"),
            )],
        }
    }

    /// How messages name the faulty model.
    fn who(&self) -> &'static str {
        match self.place {
            Place::AmongLightModels | Place::AmongHeavyModels => "node2 (node \"shared\")",
            Place::Launched(_) | Place::Remote => "node2 (node \"rig\")",
            Place::ByHand(_) => "node2",
        }
    }

    /// The result when nothing goes wrong.
    fn whole(&self, flags: &str) -> String {
        self.ring
            .folder
            .master(&format!("run system.toml {flags}"))
            .ok()
    }

    /// Whether the program at this position in [`Scene::start`]'s list writes a result.
    fn records(&self, position: usize) -> bool {
        self.place != Place::Remote || position == 0
    }
}

/// Asserts that a result has only whole rows, that they begin `whole`, and that the message counts
/// them. Returns their number.
#[track_caller]
pub fn rows_kept(ended: &Ended, whole: &str) -> usize {
    let Ended { stdout, stderr, .. } = ended;
    assert!(stdout.ends_with('\n'), "{ended:?}");
    for name in stdout.lines().next().unwrap().split(',') {
        assert!(
            column(whole, name).starts_with(&column(stdout, name)),
            "{name} in {ended:?}"
        );
    }
    let (rows, last) = (stdout.lines().count() - 1, stdout.lines().last().unwrap());
    let count = format!(
        "{rows} rows up to t = {} s are in",
        last.split(',').next().unwrap()
    );
    assert!(
        ended.status.is_none() || stderr.contains(&count),
        "no `{count}` in {stderr}"
    );
    rows
}

/// The processes that work in this folder, with their command lines and their threads' names.
#[cfg(unix)]
pub fn processes(folder: &Folder) -> Vec<(i32, String)> {
    let root = folder.path("").canonicalize().unwrap();
    let found = |entry: fs::DirEntry| {
        let is_here = entry.path().join("cwd").read_link().ok()? == root;
        let mut command = fs::read_to_string(entry.path().join("cmdline")).ok()?;
        for thread in fs::read_dir(entry.path().join("task")).ok()?.flatten() {
            let name = fs::read_to_string(thread.path().join("comm")).unwrap_or_default();
            command += &format!(" thread={name}");
        }
        is_here.then_some((entry.file_name().to_str()?.parse().ok()?, command))
    };
    fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(found)
        .collect()
}

pub fn assert_nothing_is_left(folder: &Folder) {
    #[cfg(unix)]
    eventually("every process to end", || {
        processes(folder).is_empty().then_some(())
    });
    let is_empty = || fs::read_dir(folder.path("tmp")).unwrap().next().is_none();
    eventually("the temporary files to go", || is_empty().then_some(()));
}

/// One test of `$test` for each place.
macro_rules! everywhere {
    ($test:ident) => {
        crate::faults::everywhere!($test:
            among_light_models AmongLightModels, among_heavy_models AmongHeavyModels, remote Remote,
            launched_on_dds Launched("dds"), launched_on_shm Launched("shm"), launched_on_hla Launched("hla"),
            by_hand_on_dds ByHand("dds"), by_hand_on_shm ByHand("shm"), by_hand_on_hla ByHand("hla"));
    };
    ($test:ident: $($name:ident $place:expr),*) => {
        mod $test {
            use crate::faults::{Place::*, Scene};
            $(#[test] fn $name() { super::$test(Scene::new($place)) })*
        }
    };
}
use everywhere;
