//! Runs that the page starts, watches and commands.
//!
//! The rows stay here. The page asks for what its view needs, so its work does not grow with the run.

mod live;
mod messages;
mod setup;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use serde::Deserialize;
use serde_json::json;
use tiny_http::Method;

use super::call::Call;
use super::http::{Answer, Refusal, Reply};
use crate::locking::lock;
use crate::supervise::Hosting;
use live::{COMMANDS, Live, RESULT};

#[derive(Default)]
pub struct Runs {
    by_file: Mutex<HashMap<PathBuf, History>>,
    started: AtomicU64,
}

struct History {
    latest: Arc<Live>,
    /// The last before it that has rows.
    previous: Option<Arc<Live>>,
    thread: JoinHandle<()>,
}

#[derive(Deserialize)]
struct View {
    names: HashSet<String>,
    range: Option<(f64, f64)>,
    with_previous: bool,
}

#[derive(Deserialize)]
struct Change {
    name: String,
    value: String,
}

impl Runs {
    pub fn answer(&self, call: &mut Call, hosting: &Hosting) -> Answer {
        let (name, path) = (call.name.clone(), call.file().snapshot().path);
        let is_post = *call.request.method() == Method::Post;
        let runs = |it: &History| (it.latest.clone(), it.previous.clone());
        let runs = lock(&self.by_file).get(&path).map(runs);
        let route = (name.trim_start_matches("run/"), is_post);
        let (latest, previous) = match (route, runs) {
            (("start", true), _) => return self.start(call, hosting),
            (("status" | "curves", true), None) => return Reply::json(&()),
            (_, runs) => runs.ok_or("this file has not been run")?,
        };
        match route {
            ("status", true) => {
                let mut status = latest.status(&call.json()?);
                status["has_previous"] = previous.is_some().into();
                Reply::json(&status)
            }
            ("curves", true) => {
                let view: View = call.json()?;
                let excerpt = |run: &Live| run.excerpt(&view.names, view.range);
                let previous = previous.filter(|_| view.with_previous);
                Reply::json(&json!({
                    "run": latest.number,
                    "latest": excerpt(&latest),
                    "previous": previous.as_deref().map(excerpt),
                }))
            }
            ("pause", true) => Reply::json(&latest.pause(call.json()?)?),
            ("stop", true) => {
                latest.stop();
                Reply::json(&())
            }
            ("set", true) => {
                let Change { name, value } = call.json()?;
                Reply::json(&latest.set(&name, value)?)
            }
            ("report.html", false) => Reply::bytes("application/octet-stream", latest.report()?),
            (file @ (RESULT | COMMANDS), false) => {
                Reply::file("text/csv; charset=utf-8", File::open(latest.path(file))?)
            }
            _ => Err(Refusal::unknown(&name)),
        }
    }

    /// A run of the same file that is still going on gives way to the new one.
    fn start(&self, call: &mut Call, hosting: &Hosting) -> Answer {
        let (options, snapshot) = (call.json()?, call.file().snapshot());
        let mut by_file = lock(&self.by_file);
        if hosting.is_interrupted() {
            return Err("the editor is ending".into());
        }
        let number = self.started.fetch_add(1, Relaxed) + 1;
        let live = Live::new(number, &hosting.node_program)?;
        let (path, run) = (snapshot.path.clone(), live.clone());
        let (previous, ending) = by_file.remove(&path).map(History::end).unzip();
        let thread = std::thread::spawn(move || {
            ending.map(JoinHandle::join);
            run.execute(&options, |hosting| snapshot.load(hosting));
        });
        let history = History {
            latest: live,
            previous: previous.flatten(),
            thread,
        };
        by_file.insert(path, history);
        Reply::json(&number)
    }

    /// Ends every run, and removes its files.
    pub fn end(&self) {
        let ending = Vec::from_iter(lock(&self.by_file).drain().map(|(_, it)| it.end().1));
        ending.into_iter().for_each(|thread| drop(thread.join()));
    }
}

impl History {
    /// Interrupts the latest run. Returns the last run that has rows, and the thread to wait for.
    fn end(self) -> (Option<Arc<Live>>, JoinHandle<()>) {
        self.latest.interrupt();
        let latest = Some(self.latest).filter(|run| run.rows() > 0);
        (latest.or(self.previous), self.thread)
    }
}
