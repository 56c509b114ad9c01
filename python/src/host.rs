//! What one call of the package has: a private folder, node processes, and the interpreter's ear.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use fmi_master::cli::embedded::{self, Call, Taken};
use fmi_master::{Failure, Hosting};
use fmi_report::Traces;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::interpreter::{Interpreter, error, lock};
use crate::model::Shown;
use crate::owned::{Owned, closed};
use crate::source::Source;
use crate::sweep::{Cases, Worker};
use crate::tables::{self, Cells, Column, to_columns};

pub type Flags = Vec<(String, Option<Vec<OsString>>)>;

#[pyclass(frozen, module = "fmi_master._native")]
pub struct Host {
    hosting: Owned<Hosting>,
    pub interpreter: Arc<Interpreter>,
    pub shown: Arc<Shown>,
    taken: Mutex<Taken>,
}

impl Host {
    fn hosting(&self) -> PyResult<Hosting> {
        let hosting = self.hosting.lock().map_err(error)?.clone();
        hosting.ok_or_else(closed).map_err(error)
    }

    /// Gives `command` the system and the flags.
    pub fn call<T: Send>(
        &self,
        source: &Bound<PyAny>,
        flags: Flags,
        command: impl FnOnce(Call) -> Result<T, Failure> + Send,
    ) -> PyResult<T> {
        let (py, mut hosting) = (source.py(), self.hosting()?);
        let source = Source::new(source, &mut hosting, &self.interpreter, &self.shown)?;
        let is_quiet = flags.iter().any(|it| it.0 == "quiet" && it.1.is_some());
        self.interpreter.is_quiet.store(is_quiet, Relaxed);
        self.interpreter.call(py, || {
            command(Call {
                file: &source.path,
                load: &|hosting| source.load(hosting),
                keywords: &flags,
                hosting,
            })
        })
    }
}

#[pymethods]
impl Host {
    #[new]
    fn new(py: Python) -> PyResult<Host> {
        let module: PathBuf = py.import("fmi_master._native")?.filename()?.extract()?;
        let program = format!("fmi-node{}", std::env::consts::EXE_SUFFIX);
        let hosting = py.detach(|| Hosting::new(module.with_file_name(program)));
        let mut hosting = hosting.map_err(error)?;
        Ok(Host {
            interpreter: Interpreter::serve(&mut hosting),
            hosting: Owned::new(Some(hosting)),
            shown: Arc::new(Shown {
                objects: PyDict::new(py).unbind(),
                replaces: false.into(),
            }),
            taken: Mutex::default(),
        })
    }

    #[getter]
    fn models(&self) -> &Py<PyDict> {
        &self.shown.objects
    }

    fn __enter__(this: Py<Host>) -> Py<Host> {
        this
    }

    #[pyo3(signature = (*_failure))]
    fn __exit__(&self, py: Python, _failure: &Bound<PyAny>) -> PyResult<()> {
        self.hosting.close(py).map_err(error)
    }

    /// A path in the private folder.
    fn path(&self, name: &str) -> PyResult<OsString> {
        Ok(self.hosting()?.scratch.path().join(name).into())
    }

    fn write_table(
        &self,
        py: Python,
        name: &str,
        columns: Vec<(String, Cells)>,
    ) -> PyResult<OsString> {
        let path = self.path(name)?;
        (self.interpreter).call(py, || tables::write(path.as_ref(), &columns))?;
        Ok(path)
    }

    /// The text of a TOML system file that has no mistake.
    fn read_system_file(&self, py: Python, path: PathBuf) -> PyResult<String> {
        let hosting = self.hosting()?;
        self.interpreter.call(py, || {
            let is_toml = path
                .extension()
                .is_some_and(|it| it.eq_ignore_ascii_case("toml"));
            if hosting.load(&path)?.single || !is_toml {
                return Err(Failure::input(format!(
                    "{} is no TOML system file\n  give it to `simulate` or `Simulation` as it is",
                    path.display()
                )));
            }
            let source = fmi_system::Source::read(&path, path.display().to_string(), 1 << 30)?;
            Ok(source.text.clone())
        })
    }

    fn run(&self, source: &Bound<PyAny>, flags: Flags) -> PyResult<()> {
        self.call(source, flags, |call| call.run(&self.taken))
    }

    fn take_rows<'py>(&self, py: Python<'py>) -> PyResult<Vec<Column<'py>>> {
        let rows = lock(&self.taken).rows.take();
        to_columns(py, rows.map_or(Vec::new(), |rows| rows.series))
    }

    /// As JSON.
    fn estimate(&self) -> Option<String> {
        Some(serde_json::json!(lock(&self.taken).estimate.as_ref()?).to_string())
    }

    fn check(&self, source: &Bound<PyAny>, flags: Flags) -> PyResult<String> {
        self.call(source, flags, |call| call.check())
    }

    /// Whether they agree, the verdict in words, and as JSON.
    fn compare(
        &self,
        py: Python,
        result: PathBuf,
        reference: PathBuf,
        flags: Flags,
    ) -> PyResult<(bool, String, String)> {
        let compare = || embedded::compare(&result, &reference, &flags);
        let found = self.interpreter.call(py, compare)?;
        let words = found
            .check()
            .map_or_else(|it| it.message, |()| found.gist());
        Ok((found.agrees(), words, serde_json::json!(found).to_string()))
    }

    fn draw(&self, py: Python, table: PathBuf, title: String) -> PyResult<String> {
        self.interpreter.call(py, || {
            let (mut page, traces) = (Vec::new(), Traces::from_csv(Path::new(&table))?);
            let run = fmi_report::Run {
                title: Some(title),
                ..Default::default()
            };
            fmi_report::write_report(&mut page, &run, &traces)?;
            String::from_utf8(page).map_err(Failure::run)
        })
    }

    fn sweep(&self, source: &Bound<PyAny>, flags: Flags) -> PyResult<Cases> {
        let opened = self.call(source, flags, |call| call.sweep())?;
        Ok(Cases::new(opened, self.interpreter.clone()))
    }

    fn worker(
        &self,
        source: &Bound<PyAny>,
        flags: Flags,
        inputs: Option<PathBuf>,
    ) -> PyResult<Worker> {
        let interpreter = self.interpreter.clone();
        self.call(source, flags, |call| {
            Worker::new(call.load()?, inputs, interpreter)
        })
    }
}
