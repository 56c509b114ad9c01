//! A sweep, and the worker of an executor that runs cases of one.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use fmi_master::cli::embedded::OpenSweep;
use fmi_master::sweep::{CaseResult, run_case};
use fmi_master::{Failure, Hosting, Settings, System};
use fmi_node::protocol::{decode, encode};
use fmi_system::InputTable;
use pyo3::prelude::*;

use crate::interpreter::{Interpreter, LOOK_EVERY, error};
use crate::owned::{Owned, closed};

#[pyclass(module = "fmi_master._native")]
pub struct Cases {
    open: Owned<OpenSweep>,
    verdict: Result<(), Failure>,
    interpreter: Arc<Interpreter>,
}

fn garbled() -> Failure {
    Failure::run("a worker has another build of fmi-master\n  install the same one everywhere")
}

fn paths(system: &System) -> Vec<OsString> {
    system.files.iter().map(OsString::from).collect()
}

impl Cases {
    pub fn new(open: OpenSweep, interpreter: Arc<Interpreter>) -> Cases {
        Cases {
            open: Owned::new(Some(open)),
            verdict: Ok(()),
            interpreter,
        }
    }

    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&OpenSweep) -> Result<T, Failure> + Send,
    ) -> PyResult<T> {
        let work = || work(self.open.lock()?.as_ref().ok_or_else(closed)?);
        self.interpreter.call(py, work)
    }
}

#[pymethods]
impl Cases {
    fn run(&self, py: Python) -> PyResult<()> {
        // Only this thread can be Python's main one, which is told of Ctrl-C.
        self.with(py, |open| {
            std::thread::scope(|scope| {
                let (done, result) = mpsc::channel();
                scope.spawn(move || done.send(open.sweep.run(open.jobs)));
                loop {
                    match result.recv_timeout(LOOK_EVERY) {
                        Err(mpsc::RecvTimeoutError::Timeout) => self.interpreter.handle_signals(),
                        result => return result.map_err(Failure::run)?,
                    }
                }
            })
        })
    }

    fn pending(&self, py: Python) -> PyResult<Vec<usize>> {
        self.with(py, |open| open.sweep.pending())
    }

    fn files(&self, py: Python) -> PyResult<Vec<OsString>> {
        self.with(py, |open| Ok(paths(open.sweep.system())))
    }

    /// The input table is the same for every case, so it travels with the system's files.
    fn write_inputs(&self, py: Python, path: PathBuf) -> PyResult<Option<OsString>> {
        self.with(py, |open| {
            let Some(inputs) = open.sweep.settings(0)?.inputs else {
                return Ok(None);
            };
            let mut bytes = Vec::new();
            encode(&inputs, &mut bytes);
            std::fs::write(&path, bytes)?;
            Ok(Some(path.into()))
        })
    }

    fn settings(&self, py: Python, case: usize) -> PyResult<Vec<u8>> {
        self.with(py, |open| {
            let (mut settings, mut bytes) = (open.sweep.settings(case)?, Vec::new());
            settings.inputs = None;
            encode(&settings, &mut bytes);
            Ok(bytes)
        })
    }

    fn accept(&self, py: Python, case: usize, result: &[u8]) -> PyResult<()> {
        self.with(py, |open| {
            let (end, csv, files): (String, _, _) = decode(result).ok_or_else(garbled)?;
            let end = serde_json::from_str(&end).map_err(|_| garbled())?;
            open.sweep.accept(case, CaseResult { end, csv, files })
        })
    }

    /// Writes the summary and the page, and gives the JSON of the variables' names and types.
    fn finish(&mut self, py: Python) -> PyResult<String> {
        let finish = || self.open.lock()?.take().ok_or_else(closed)?.finish();
        let (summary, verdict) = self.interpreter.call(py, finish)?;
        self.verdict = verdict;
        Ok(serde_json::json!(summary.variables).to_string())
    }

    fn check(&self, py: Python) -> PyResult<()> {
        self.interpreter.call(py, || self.verdict.clone())
    }
}

#[pyclass(frozen, module = "fmi_master._native")]
pub struct Worker {
    system: System,
    inputs: Option<InputTable>,
    hosting: Owned<Hosting>,
    interpreter: Arc<Interpreter>,
}

impl Worker {
    pub fn new(
        (system, mut hosting): (System, Hosting),
        inputs: Option<PathBuf>,
        interpreter: Arc<Interpreter>,
    ) -> Result<Worker, Failure> {
        // It is the executor that fills the cores.
        hosting.cores = 1;
        let read = |path| decode(&std::fs::read(path)?).ok_or_else(garbled);
        Ok(Worker {
            system,
            inputs: inputs.map(read).transpose()?,
            hosting: Owned::new(Some(hosting)),
            interpreter,
        })
    }
}

#[pymethods]
impl Worker {
    fn files(&self) -> Vec<OsString> {
        paths(&self.system)
    }

    fn run_case(&self, py: Python, settings: &[u8]) -> PyResult<Vec<u8>> {
        let hosting = self.hosting.lock().map_err(error)?.clone();
        self.interpreter.call(py, || {
            let settings = Settings {
                inputs: self.inputs.clone(),
                ..decode(settings).ok_or_else(garbled)?
            };
            let system = self.system.clone().resized(&[], &settings.start_values)?;
            let result = run_case(&system, &settings, &hosting.ok_or_else(closed)?)?;
            let (end, mut bytes) = (serde_json::json!(result.end).to_string(), Vec::new());
            encode(&(end, result.csv, result.files), &mut bytes);
            Ok(bytes)
        })
    }
}
