//! What the library's calls owe the interpreter while they have let go of it: Ctrl-C, messages and
//! exceptions.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use fmi_master::{Failure, Hosting, Listener, Message};
use fmi_sys::Status;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

/// How often a call looks for Ctrl-C.
pub const LOOK_EVERY: Duration = Duration::from_millis(20);

pyo3::create_exception!(
    fmi_master,
    Error,
    PyException,
    "Any failure. Its text says what failed, where, and what to do, and its `result` has what was finished before."
);

pub fn error(failure: impl Into<Failure>) -> PyErr {
    Error::new_err(failure.into().message)
}

#[derive(Default)]
struct Exceptions {
    /// From a signal's handler, and so to be raised as it is.
    interruption: Option<PyErr>,
    /// From a Python model.
    cause: Option<PyErr>,
}

pub struct Interpreter {
    interrupt: Arc<AtomicBool>,
    pub is_quiet: AtomicBool,
    next_look: Mutex<Duration>,
    exceptions: Mutex<Exceptions>,
    /// The start of the paths of the tables that were given as arrays, which messages leave out.
    scratch: String,
}

pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Interpreter {
    pub fn serve(hosting: &mut Hosting) -> Arc<Interpreter> {
        let interpreter = Arc::new(Interpreter {
            interrupt: hosting.interrupt.clone(),
            is_quiet: AtomicBool::new(false),
            next_look: Mutex::new(fmi_os::now() + LOOK_EVERY),
            exceptions: Mutex::default(),
            scratch: hosting.scratch.path().join("").display().to_string(),
        });
        let (listening, looking) = (interpreter.clone(), interpreter.clone());
        hosting.listener = Listener::new(move |message| listening.tell(message));
        hosting.look_for_interrupt = Some(Arc::new(move || looking.look()));
        interpreter
    }

    fn look(&self) {
        let (now, mut next) = (fmi_os::now(), lock(&self.next_look));
        if now >= *next {
            *next = now + LOOK_EVERY;
            drop(next);
            self.handle_signals();
        }
    }

    /// Lets Python's signal handlers run, which they do only on its main thread.
    pub fn handle_signals(&self) {
        Python::try_attach(|py| py.check_signals().map_err(|it| self.interrupt_with(it)));
    }

    fn interrupt_with(&self, exception: PyErr) {
        self.interrupt.store(true, Relaxed);
        let _earlier = lock(&self.exceptions).interruption.replace(exception);
    }

    /// Keeps what a Python model has raised, for the failure that it is about to become.
    pub fn note(&self, py: Python, exception: PyErr) {
        match exception.is_instance_of::<PyException>(py) {
            true => drop(lock(&self.exceptions).cause.replace(exception)),
            false => self.interrupt_with(exception),
        }
    }

    fn tell(&self, message: Message) {
        const INFO: u8 = 20;
        const WARNING: u8 = 30;
        match message {
            Message::Progress(_) => {}
            Message::Warning(text) => self.log("fmi_master", WARNING, text),
            Message::Note(_) if self.is_quiet.load(Relaxed) => {}
            Message::Note(text) => self.log("fmi_master", INFO, text),
            Message::Printed(lines) => {
                for line in lines.lines() {
                    let level = match Message::status_of(line) {
                        Status::Ok if self.is_quiet.load(Relaxed) => continue,
                        Status::Ok => INFO,
                        Status::Error | Status::Fatal => 40,
                        _ => WARNING,
                    };
                    self.log("fmi_master.fmu", level, line);
                }
            }
        }
    }

    fn log(&self, logger: &str, level: u8, text: &str) {
        let text = text.replace(&self.scratch, "");
        Python::try_attach(|py| {
            let logger = py
                .import("logging")
                .and_then(|it| it.call_method1("getLogger", (logger,)));
            let logged = logger.and_then(|it| it.call_method1("log", (level, "%s", text)));
            logged.map(drop).map_err(|it| self.interrupt_with(it))
        });
    }

    /// Makes a call of the library, during which other Python threads run.
    #[inline]
    pub fn call<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce() -> Result<T, Failure> + Send,
    ) -> PyResult<T> {
        match py.detach(work) {
            Ok(value) if !self.interrupt.load(Relaxed) => Ok(value),
            result => Err(self.exception(py, result.err())),
        }
    }

    #[cold]
    fn exception(&self, py: Python, failure: Option<Failure>) -> PyErr {
        let exceptions = std::mem::take(&mut *lock(&self.exceptions));
        self.interrupt.store(false, Relaxed);
        exceptions.interruption.unwrap_or_else(|| {
            let failure = failure.unwrap_or_else(Failure::interrupted);
            let error = Error::new_err(failure.message.replace(&self.scratch, ""));
            error.set_cause(py, exceptions.cause);
            error
        })
    }
}
