//! Gets Wine ready for the FMUs that have only a Windows binary.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs};

use fmi_node::wine::{KEEPER_ARGUMENT, READY, Wine};
use fmi_os::file::{InUse, make_private_folder};
use fmi_os::now;
use fmi_sim::Failure;
use fmi_sys::Fmu;

use crate::messages::Listener;

const NODE_PROGRAM: &str = "fmi-node.exe";
const NODE_VARIABLE: &str = "FMI_MASTER_WINDOWS_NODE";
const BUILD_IT: &str = "run `scripts/build-windows` in fmi-master's source folder, and copy \
    target/release/fmi-node.exe to";
/// Making the prefix takes about 20 s on a quiet machine.
const PATIENCE: Duration = Duration::from_secs(600);

/// Keeps Wine's server and services running. Started by a node, they would be killed with a run
/// that fails, though other runs may be using them. They end a few seconds after their last user.
pub struct Services {
    pub wine: Wine,
    keeper: Child,
}

/// Finds `fmi-node.exe` and makes sure of Wine, or says how to install what `fmu` lacks.
pub fn find(node_program: &Path, fmu: &Fmu) -> Result<PathBuf, Failure> {
    let node_program = node_program.canonicalize().unwrap_or(node_program.into());
    let beside = node_program.with_file_name(NODE_PROGRAM);
    let wanted = env::var_os(NODE_VARIABLE).map_or(Ok(beside), std::path::absolute)?;
    let has_wine = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join("wine").is_file());
    let mut remedies = String::new();
    if !has_wine {
        remedies += "\n  install Wine: on Debian and Ubuntu, `sudo apt install wine wine64`";
    }
    if !wanted.is_file() {
        remedies += &format!("\n  {BUILD_IT} {}", wanted.display());
    }
    if remedies.is_empty() {
        return Ok(wanted);
    }
    remedies.extend(fmu.compiler_error().map(|error| format!("\n  {error}")));
    Err(Failure::input(format!(
        "{}: no Linux binary, and its Windows binary needs Wine and {NODE_PROGRAM}{remedies}",
        fmu.path.display()
    )))
}

impl Services {
    pub fn start(
        node_program: PathBuf,
        listener: &Listener,
        interrupt: &AtomicBool,
    ) -> Result<Services, Failure> {
        let folder = fmi_sys::cache::folder("wine")?;
        make_private_folder(&folder).map_err(|error| Failure::cannot_write(&folder, error))?;
        let (prefix, finished) = (folder.join("prefix"), folder.join("prefix/finished"));
        // Runs that start together leave the making of the prefix to the first.
        let _turn = (!finished.exists())
            .then(|| InUse::mark(&folder))
            .transpose()?;
        if !finished.exists() {
            listener.note(format_args!(
                "note: setting up Wine in {}, which takes about 20 s and 700 MB, once",
                prefix.display()
            ));
            let _ = fs::remove_dir_all(&prefix);
        }
        let wine = Wine {
            node_program,
            prefix,
        };
        let mut command = wine.command(KEEPER_ARGUMENT);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let keeper = (command.current_dir(&folder).spawn())
            .map_err(|error| Failure::run(format!("cannot start wine: {error}")))?;
        let mut services = Services { wine, keeper };
        match services.first_line(interrupt)?.trim() {
            READY => fs::write(&finished, "")
                .map(|()| services)
                .map_err(Failure::from),
            line => Err(services.refusal(line)),
        }
    }

    fn first_line(&mut self, interrupt: &AtomicBool) -> Result<String, Failure> {
        let (output, (sender, line)) = (self.keeper.stdout.take(), mpsc::channel());
        std::thread::spawn(move || {
            sender
                .send(BufReader::new(output?).lines().next()?.ok()?)
                .ok()
        });
        let deadline = now() + PATIENCE;
        loop {
            match line.recv_timeout(Duration::from_millis(50)) {
                _ if interrupt.load(Relaxed) => return Err(Failure::interrupted()),
                Err(RecvTimeoutError::Timeout) if now() < deadline => {}
                answer => return Ok(answer.unwrap_or_default()),
            }
        }
    }

    fn refusal(&self, line: &str) -> Failure {
        let (program, prefix) = (self.wine.node_program.display(), self.wine.prefix.display());
        Failure::run(match line {
            "" => format!(
                "Wine cannot run {program}\n  `WINEPREFIX={prefix} wine {program} --version` shows why"
            ),
            _ if line.starts_with("fmi-node ") => {
                format!("{program} is {line}, and not {READY}\n  {BUILD_IT} {program}")
            }
            _ => format!("{line}\n  put another `wine` first on the PATH; 8.0 is known to work"),
        })
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        let _ = self.keeper.kill();
        let _ = self.keeper.wait();
    }
}
