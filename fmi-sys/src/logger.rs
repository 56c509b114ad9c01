//! Receives an FMU's log messages, from whichever thread sends them.

#![allow(unsafe_code)]

use crate::{BaseType, ModelDescription, Status, Unpacked, Version};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::collections::{BTreeMap, HashMap};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{borrow::Cow, fs};

pub(crate) type Text = *const c_char;

/// Parts of the names of the log categories that report trouble.
const TROUBLE: [&str; 4] = ["error", "fatal", "discard", "warn"];
/// Parts of the names of those in which FMUs trace their work.
const TRACING: [&str; 6] = ["log", "debug", "trace", "verbose", "call", "fmi"];

/// Takes the status, the category and the formatted text of each message.
pub type Log = Box<dyn Fn(Status, &str, &str) + Send + Sync>;

/// The callbacks of FMI 1.0 for Model Exchange. The others begin with them.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Services {
    logger: unsafe extern "C" fn(*mut c_void, Text, c_int, Text, Text, ...),
    allocate: unsafe extern "C" fn(usize, usize) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
}

/// The callbacks of FMI 1.0 for Co-Simulation.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct SlaveCallbacks {
    pub services: Services,
    step_finished: Option<unsafe extern "C" fn(*mut c_void, c_int)>,
}

/// The callbacks of FMI 2.0.
#[repr(C)]
pub(crate) struct Callbacks {
    pub slave: SlaveCallbacks,
    /// A key of [`SINKS`], never dereferenced.
    pub environment: usize,
}

/// The logger of FMI 3.0, whose messages come formatted.
pub(crate) type LogMessage = unsafe extern "C" fn(*mut c_void, c_int, Text, Text);

pub(crate) unsafe extern "C" fn log_message(
    environment: *mut c_void,
    status: c_int,
    category: Text,
    message: Text,
) {
    // SAFETY: the FMU passes null or C strings, which last for this call.
    unsafe {
        if fmi_master_wants(environment, std::ptr::null(), status, category) {
            fmi_master_deliver(environment, std::ptr::null(), status, category, message);
        }
    }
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

/// A table, because an FMU may pass a wrong environment or, in FMI 1.0, none, and may log after it
/// has been freed.
static SINKS: Mutex<BTreeMap<usize, Arc<Sink>>> = Mutex::new(BTreeMap::new());

fn sinks() -> MutexGuard<'static, BTreeMap<usize, Arc<Sink>>> {
    SINKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The names of variables by their references, which before FMI 3.0 count within each type.
type Names = HashMap<(Option<BaseType>, u32), String>;

struct Sink {
    instance: String,
    log: Log,
    /// The categories that the FMU declares, unless the user wants every message.
    debug_categories: Option<Vec<String>>,
    has_warned: AtomicBool,
    description: PathBuf,
    names: OnceLock<Option<Names>>,
}

/// Everything that a new instance is given pointers to. FMUs keep them, so it must not move.
pub(crate) struct Environment {
    pub callbacks: Callbacks,
    pub name: CString,
    pub guid: CString,
    pub resources: CString,
    sink: Arc<Sink>,
}

/// How this version of FMI tells an instance where the files in `root` are.
fn resources(root: &Path, version: Version) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b':')
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    // Under Wine, this gives a Linux path its drive.
    let root = std::path::absolute(root).unwrap_or(root.into());
    let slashed = root
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(slashed.trim_start_matches('/'), RESERVED);
    match version {
        Version::One => format!("file:///{encoded}"),
        Version::Two => format!("file:///{encoded}/resources"),
        Version::Three => root.join("resources").join("").display().to_string(),
    }
}

impl Environment {
    pub fn new(
        fmu: &Unpacked,
        root: &Path,
        name: &str,
        log: Log,
        debug_logging: bool,
    ) -> Arc<Environment> {
        let sink = Arc::new(Sink {
            instance: name.into(),
            log,
            debug_categories: (!debug_logging).then(|| fmu.log_categories.clone()),
            has_warned: AtomicBool::new(false),
            description: fmu.root.join(crate::parse::DESCRIPTION),
            names: OnceLock::new(),
        });
        let environment = Arc::as_ptr(&sink).addr();
        sinks().insert(environment, sink.clone());
        let c_string = |text: &str| CString::new(text.replace('\0', "")).unwrap_or_default();
        Arc::new(Environment {
            callbacks: Callbacks {
                slave: SlaveCallbacks {
                    services: Services {
                        logger: fmi_master_log,
                        allocate: libc::calloc,
                        free: libc::free,
                    },
                    step_finished: None,
                },
                environment,
            },
            name: c_string(name),
            guid: c_string(&fmu.guid),
            resources: c_string(&resources(root, fmu.version)),
            sink,
        })
    }

    pub fn instance_name(&self) -> &str {
        &self.sink.instance
    }

    /// The categories to narrow the FMU's logging to. None leaves all of it on, as it must for an
    /// FMU that has no category for its errors.
    pub fn trouble_categories(&self) -> Vec<CString> {
        let declared = self.sink.debug_categories.iter().flatten();
        let has_errors = declared.clone().any(|name| mentions(name, &TROUBLE[..1]));
        let wanted = declared.filter(|name| has_errors && mentions(name, &TROUBLE));
        wanted
            .filter_map(|name| CString::new(name.as_str()).ok())
            .collect()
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

fn mentions(category: &str, words: &[&str]) -> bool {
    let has = |word: &&str| {
        let mut parts = category.as_bytes().windows(word.len());
        parts.any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    };
    words.iter().any(has)
}

/// # Safety
/// `instance` is null or a C string.
unsafe fn with_sink<T>(
    environment: *mut c_void,
    instance: Text,
    then: impl FnOnce(&Arc<Sink>) -> T,
) -> Option<T> {
    let sinks = sinks();
    let by_name = || {
        // SAFETY: the caller's promise.
        let name = unsafe { read_text(instance) };
        sinks.values().find(|sink| sink.instance == name)
    };
    sinks.get(&environment.addr()).or_else(by_name).map(then)
}

/// Called by `logger.c` before it formats a message.
#[unsafe(no_mangle)]
unsafe extern "C" fn fmi_master_wants(
    environment: *mut c_void,
    instance: Text,
    status: c_int,
    category: Text,
) -> bool {
    // SAFETY: the FMU passes null or C strings, which last for this call.
    let is_debug = || unsafe {
        with_sink(environment, instance, |sink| {
            sink.is_debug(&read_text(category))
        })
    };
    Status::from_c(status) != Status::Ok || is_debug() != Some(true)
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
    let (sink, [instance, category, message]) = unsafe {
        let texts = [instance, category, message].map(|text| read_text(text));
        (with_sink(environment, instance, Arc::clone), texts)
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
    /// Logging is on so that an FMU gives its reasons. Its other messages cannot be told from those
    /// that it would send anyway, except by their category.
    fn is_debug(&self, category: &str) -> bool {
        self.debug_categories.as_ref().is_some_and(|declared| {
            let is_declared = || declared.iter().any(|name| name == category);
            category.is_empty() || mentions(category, &TRACING) || is_declared()
        })
    }

    /// Turns `#r12#`, or in FMI 3.0 `#12#`, into that variable's name, and `##` into `#`.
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
        let (base, reference) = match marker.split_at_checked(1) {
            _ if marker.is_empty() => return Some("#"),
            Some(("r", reference)) => (Some(BaseType::Real), reference),
            Some(("i", reference)) => (Some(BaseType::Integer), reference),
            Some(("b", reference)) => (Some(BaseType::Boolean), reference),
            Some(("s", reference)) => (Some(BaseType::String), reference),
            _ => (None, marker),
        };
        let key = (base, reference.parse().ok()?);
        let names = self.names.get_or_init(|| self.read_names()).as_ref()?;
        names.get(&key).map(String::as_str)
    }

    /// Of several aliases, the first names them all.
    fn read_names(&self) -> Option<Names> {
        let description = ModelDescription::parse(&fs::read(&self.description).ok()?).ok()?;
        let is_typed = description.version != Version::Three;
        let last_first = description.variables.into_iter().rev();
        let named = last_first.map(|v| ((is_typed.then(|| v.base_type()), v.reference), v.name));
        Some(named.collect())
    }
}
