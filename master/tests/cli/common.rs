//! Runs the programs in a folder of their own, with a bound on their time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use fmi_os::local::Claim;
#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};

pub const MASTER: &str = env!("CARGO_BIN_EXE_fmi-master");
pub const NODE: &str = env!("CARGO_BIN_EXE_fmi-node");
/// How messages name these two crashes.
pub const SEGFAULT: &str = match cfg!(windows) {
    true => "an access violation (status 0xC0000005)",
    false => "a segmentation fault (SIGSEGV, signal 11)",
};
pub const ABORT: &str = match cfg!(windows) {
    true => "an abort (status 0x40000015)",
    false => "SIGABRT (signal 6)",
};
/// Only a hang takes this long, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);

/// Waits until `condition` gives something.
pub fn eventually<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = condition() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A DDS domain for nodes that are started by hand, which is this test's while it holds the claim.
pub fn free_domain() -> (u16, Claim) {
    let claim = |id| Some((id, Claim::new(&format!("test-domain/{id}"))?));
    eventually("a free domain", || (30..90).find_map(claim))
}

/// A working folder, with its own TMPDIR inside.
pub struct Folder {
    root: tempfile::TempDir,
    started: AtomicUsize,
}

impl Folder {
    /// With these built-in models as `NAME.fmu`.
    pub fn with(models: &[&str]) -> Folder {
        let folder = Folder {
            root: tempfile::tempdir().unwrap(),
            started: AtomicUsize::new(0),
        };
        fs::create_dir(folder.path("tmp")).unwrap();
        models
            .iter()
            .for_each(|model| folder.write(&format!("{model}.fmu"), fmus::archive(model)));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// `arguments` are split as a shell would.
    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.root.path())
            .stdin(Stdio::null());
        command
            .envs(["TMPDIR", "TMP"].map(|name| (name, self.path("tmp"))))
            .env(
                "XDG_CACHE_HOME",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
            );
        command
    }

    pub fn spawn(&self, mut command: Command) -> Running {
        let number = self.started.fetch_add(1, Ordering::Relaxed);
        let [stdout, stderr] =
            ["stdout", "stderr"].map(|stream| self.path(&format!("{stream}.{number}")));
        command
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap());
        Running {
            child: command.spawn().unwrap(),
            stdout,
            stderr,
        }
    }

    pub fn start(&self, program: &str, arguments: &str) -> Running {
        self.spawn(self.command(program, arguments))
    }

    /// Runs `fmi-master` to its end.
    pub fn master(&self, arguments: &str) -> Ended {
        self.start(MASTER, arguments).wait()
    }
}

/// Killed when dropped, so that a failed test leaves no process.
pub struct Running {
    pub child: Child,
    stdout: PathBuf,
    stderr: PathBuf,
}

fn text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

impl Running {
    pub fn stdout(&self) -> String {
        text(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        text(&self.stderr)
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn wait(mut self) -> Ended {
        let status = eventually("the program to end", || self.child.try_wait().unwrap());
        Ended {
            status: status.code(),
            stdout: self.stdout(),
            stderr: self.stderr(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Ended {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    /// Asserts the exit status, and that standard error has each of the phrases.
    #[track_caller]
    pub fn expect(self, status: i32, phrases: &[&str]) -> Ended {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for phrase in phrases {
            assert!(
                self.stderr.contains(phrase),
                "no `{phrase}` in:\n{}",
                self.stderr
            );
        }
        self
    }

    /// Standard output, after success.
    #[track_caller]
    pub fn ok(self) -> String {
        self.expect(0, &[]).stdout
    }
}

/// One column of a result that has no quoted cells.
#[track_caller]
pub fn column(csv: &str, name: &str) -> Vec<f64> {
    let mut rows = csv.lines().map(|line| line.split(','));
    let position = rows
        .next()
        .and_then(|mut header| header.position(|title| title == name));
    let position = position.unwrap_or_else(|| panic!("no column {name} in:\n{csv:.300}"));
    rows.map(|mut row| row.nth(position).unwrap().parse().unwrap())
        .collect()
}

/// FMU SDK's heights: `ball`, `ring-N` or `chain-N`.
pub fn reference(name: &str) -> String {
    text(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/cli/reference/{name}.csv")))
}

/// Asserts that each column of `csv` is the reference's, up to the first negative height there.
#[track_caller]
pub fn assert_heights(csv: &str, name: &str) {
    let reference = reference(name);
    let valid = reference
        .lines()
        .skip(1)
        .take_while(|row| !row.contains(",-"))
        .count();
    for title in csv.lines().next().unwrap().split(',') {
        let (ours, theirs) = (column(csv, title), column(&reference, title));
        assert_eq!(ours.len(), theirs.len());
        assert!(ours.iter().all(|&value| value >= 0.0));
        for (row, (ours, theirs)) in ours.iter().zip(&theirs).take(valid).enumerate() {
            assert!(
                (ours - theirs).abs() <= 1e-12,
                "{title} in row {row}: {ours} is not {theirs}"
            );
        }
    }
}
