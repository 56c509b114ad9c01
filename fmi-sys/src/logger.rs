//! Receives an FMU's log messages, from whichever thread sends them.

#![allow(unsafe_code)]

use crate::library::Text;
use crate::{BaseType, ModelDescription, Status, Unpacked};
use std::collections::{BTreeMap, HashMap};
use std::ffi::{CStr, CString, c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{borrow::Cow, fs, path::PathBuf};

/// Takes the status, the category and the formatted text of each message.
pub type Log = Box<dyn Fn(Status, &str, &str) + Send + Sync>;

/// `fmi2CallbackFunctions`.
#[repr(C)]
pub(crate) struct Callbacks {
    logger: unsafe extern "C" fn(*mut c_void, Text, c_int, Text, Text, ...),
    allocate: unsafe extern "C" fn(usize, usize) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
    step_finished: Option<unsafe extern "C" fn(*mut c_void, c_int)>,
    /// A key of [`SINKS`], never dereferenced.
    environment: usize,
}

unsafe extern "C" {
    fn fmi_master_log(
        environment: *mut c_void,
        instance: Text,
        status: c_int,
        category: Text,
        format: Text,
        ...
    );
}

/// A table, because an FMU may pass a wrong environment, or log after it has been freed.
static SINKS: Mutex<BTreeMap<usize, Arc<Sink>>> = Mutex::new(BTreeMap::new());

fn sinks() -> MutexGuard<'static, BTreeMap<usize, Arc<Sink>>> {
    SINKS.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Sink {
    instance: String,
    log: Log,
    has_warned: AtomicBool,
    description: PathBuf,
    names: OnceLock<HashMap<(BaseType, u32), String>>,
}

/// Everything that `fmi2Instantiate` is given pointers to. FMUs keep them, so it must not move.
pub(crate) struct Environment {
    pub callbacks: Callbacks,
    pub name: CString,
    pub guid: CString,
    pub resources: CString,
    sink: Arc<Sink>,
}

impl Environment {
    pub fn new(fmu: &Unpacked, name: &str, log: Log) -> Arc<Environment> {
        let sink = Arc::new(Sink {
            instance: name.into(),
            log,
            has_warned: AtomicBool::new(false),
            description: fmu.root().join(crate::fmu::DESCRIPTION),
            names: OnceLock::new(),
        });
        let environment = Arc::as_ptr(&sink).addr();
        sinks().insert(environment, sink.clone());
        let c_string = |text: &str| CString::new(text.replace('\0', "")).unwrap_or_default();
        Arc::new(Environment {
            callbacks: Callbacks {
                logger: fmi_master_log,
                allocate: libc::calloc,
                free: libc::free,
                step_finished: None,
                environment,
            },
            name: c_string(name),
            guid: c_string(&fmu.guid),
            resources: c_string(&fmu.resource_uri()),
            sink,
        })
    }

    pub fn instance_name(&self) -> &str {
        &self.sink.instance
    }

    /// Reports the first warning of an FMU that has not explained any itself.
    pub fn warn_once(&self, message: impl FnOnce() -> String) {
        if !self.sink.has_warned.swap(true, Ordering::Relaxed) {
            (self.sink.log)(Status::Warning, "", &message());
        }
    }
}

impl Drop for Environment {
    fn drop(&mut self) {
        sinks().remove(&self.callbacks.environment);
    }
}

/// # Safety
/// `text` is null, or a C string that outlives the result.
pub(crate) unsafe fn read_text<'a>(text: Text) -> Cow<'a, str> {
    if text.is_null() {
        return Cow::Borrowed("");
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy()
}

/// Called by `logger.c` with the formatted message.
#[unsafe(no_mangle)]
unsafe extern "C" fn fmi_master_deliver(
    environment: *mut c_void,
    instance: Text,
    status: c_int,
    category: Text,
    message: Text,
) {
    // SAFETY: the FMU passes null or C strings, which last for this call.
    let [instance, category, message] =
        [instance, category, message].map(|text| unsafe { read_text(text) });
    let sink = {
        let sinks = sinks();
        let by_name = || sinks.values().find(|sink| sink.instance == instance);
        sinks.get(&environment.addr()).or_else(by_name).cloned()
    };
    let Some(sink) = sink else {
        return print_line(format!("{instance}: {message}"));
    };
    let status = Status::from_c(status);
    sink.has_warned
        .fetch_or(status == Status::Warning, Ordering::Relaxed);
    (sink.log)(status, &category, &sink.name_variables(message.trim_end()));
}

/// One write to standard error, so that processes do not mix their lines.
pub(crate) fn print_line(line: String) {
    std::io::Write::write_all(&mut std::io::stderr(), (line + "\n").as_bytes()).ok();
}

impl Sink {
    /// Turns `#r12#` into that variable's name, and `##` into `#`.
    fn name_variables(&self, message: &str) -> String {
        let mut text = String::with_capacity(message.len());
        let mut rest = message;
        while let Some((before, after)) = rest.split_once('#') {
            let marker = after.split_once('#');
            let replaced = marker.and_then(|(inner, tail)| Some((self.replacement(inner)?, tail)));
            let (replacement, tail) = replaced.unwrap_or(("#", after));
            text.extend([before, replacement]);
            rest = tail;
        }
        text + rest
    }

    fn replacement(&self, marker: &str) -> Option<&str> {
        let base = match marker.chars().next() {
            None => return Some("#"),
            Some('r') => BaseType::Real,
            Some('i') => BaseType::Integer,
            Some('b') => BaseType::Boolean,
            Some('s') => BaseType::String,
            Some(_) => return None,
        };
        let key = (base, marker[1..].parse().ok()?);
        let names = self
            .names
            .get_or_init(|| self.read_names().unwrap_or_default());
        names.get(&key).map(String::as_str)
    }

    /// Of several aliases, the first names them all.
    fn read_names(&self) -> Option<HashMap<(BaseType, u32), String>> {
        let description = ModelDescription::parse(&fs::read(&self.description).ok()?).ok()?;
        let last_first = description.variables.into_iter().rev();
        Some(
            last_first
                .map(|v| ((v.base_type(), v.reference), v.name))
                .collect(),
        )
    }
}
