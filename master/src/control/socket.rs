//! Carries `fmi-master ctl` to a run, over a socket in the run's private folder, which only its
//! user can enter.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use fmi_os::local::{self, Listener};
use fmi_os::socket::Socket;
use fmi_sys::Scratch;
use serde::{Deserialize, Serialize};

use super::command::{Command, Controller, Reply, Snapshot};
use fmi_sim::Failure;
use fmi_sim::plan::Plan;

const SOCKET: &str = "control";
const IDENTITY: &str = "control.json";
const PATIENCE: Duration = Duration::from_secs(30);
const MAX_REQUEST_BYTES: u64 = 1 << 20;

/// What tells one of a user's runs from another.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Identity {
    pub pid: Option<u32>,
    pub domain: Option<u16>,
    pub name_prefix: Option<String>,
}

fn status_text(snapshot: &Snapshot, names: &[String], stop: f64) -> String {
    let state = match snapshot.is_paused {
        true => "paused",
        false => "running",
    };
    let width = names.iter().map(String::len).max().unwrap_or(0).max(4);
    let mut text = format!("{state} at t = {} s of {stop} s\n", snapshot.time());
    text += &format!("{:width$}          time          step         lag", "node");
    for (name, node) in names.iter().zip(&snapshot.nodes) {
        text += &format!(
            "\n{name:width$}  {:>12.6}  {:>12.6}  {:>10.6}",
            node.time, node.step_size, node.lag
        );
    }
    text
}

/// Answers `ctl` until it is dropped.
pub struct Server {
    folder: PathBuf,
    is_closed: Arc<AtomicBool>,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_closed.store(true, SeqCst);
        // Its thread is waiting for a connection.
        let _ = local::connect(&self.folder, SOCKET);
    }
}

pub fn serve(
    scratch: &Scratch,
    plan: &Plan,
    identity: &Identity,
    controller: Controller,
) -> io::Result<Server> {
    std::fs::write(scratch.path().join(IDENTITY), serde_json::to_vec(identity)?)?;
    let listener = Listener::bind(scratch.path(), SOCKET)?;
    let names = Vec::from_iter(plan.nodes.iter().map(|node| node.name.clone()));
    let stop = plan.timing.grid.stop;
    let answer = move |mut client: Socket| -> io::Result<()> {
        client.set_read_timeout(Some(Duration::from_secs(1)))?;
        let command =
            serde_json::from_reader(io::BufReader::new((&client).take(MAX_REQUEST_BYTES)))?;
        let reply = match controller.send(command).recv_timeout(PATIENCE) {
            Ok(Reply::Status(snapshot)) => (0, status_text(&snapshot, &names, stop)),
            Ok(Reply::Done(text)) => (0, text),
            Ok(Reply::Refused(failure)) => (failure.exit_status, failure.message),
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => (
                1,
                "a model is still busy; the command takes effect when it returns".into(),
            ),
            Err(_) => return Ok(()),
        };
        client.write_all(&serde_json::to_vec(&reply)?)
    };
    let server = Server {
        folder: scratch.path().into(),
        is_closed: Arc::default(),
    };
    let is_closed = server.is_closed.clone();
    std::thread::spawn(move || {
        while let (Ok(client), false) = (listener.accept(), is_closed.load(SeqCst)) {
            let _ = answer(client);
        }
    });
    Ok(server)
}

/// Gives a command to the one run of this user that fits `wanted`, and returns its reply.
pub fn send(wanted: &Identity, command: &Command) -> Result<String, Failure> {
    let open = |folder: PathBuf| {
        let found: Identity =
            serde_json::from_slice(&std::fs::read(folder.join(IDENTITY)).ok()?).ok()?;
        let fits = wanted.pid.is_none_or(|pid| found.pid == Some(pid))
            && wanted.domain.is_none_or(|id| found.domain == Some(id))
            && (wanted.name_prefix.is_none() || wanted.name_prefix == found.name_prefix);
        fits.then(|| local::connect(&folder, SOCKET).ok())?
            .map(|run| (found.pid.unwrap_or(0), run))
    };
    let runs: Vec<(u32, Socket)> = Scratch::all().filter_map(open).collect();
    let mut run = match runs.as_slice() {
        [(_, run)] => run,
        [] => {
            return Err(Failure::run(
                "no such simulation of yours is running on this host\n  ctl finds those that were started with the same TMPDIR",
            ));
        }
        several => {
            let ids: Vec<String> = several.iter().map(|(pid, _)| pid.to_string()).collect();
            return Err(Failure::input(format!(
                "{} simulations of yours are running\n  choose one with --pid: {}",
                ids.len(),
                ids.join(", ")
            )));
        }
    };
    run.set_read_timeout(Some(PATIENCE * 2))?;
    let reply = run
        .write_all(&serde_json::to_vec(command).map_err(io::Error::from)?)
        .and_then(|()| run.shutdown(Shutdown::Write));
    let read = |()| serde_json::from_reader(io::BufReader::new(run)).ok();
    match reply.ok().and_then(read) {
        Some((0, text)) => Ok(text),
        Some((exit_status, message)) => Err(Failure {
            exit_status,
            message,
        }),
        None if matches!(command, Command::Stop) => Ok("stopped".into()),
        None => Err(Failure::run("the simulation ended before it could answer")),
    }
}
