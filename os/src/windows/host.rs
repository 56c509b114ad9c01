use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::io::{self, Read};
use std::os::windows::io::{AsHandle, IntoRawHandle};
use std::sync::OnceLock;

use windows_sys::Win32::Foundation::STATUS_FATAL_APP_EXIT;
use windows_sys::Win32::System::Console::{STD_INPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Diagnostics::Debug::{
    EXCEPTION_POINTERS, SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SEM_NOOPENFILEERRORBOX,
    SetErrorMode, SetUnhandledExceptionFilter,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

pub use super::linux::become_guest;
use crate::child::ORPHAN_GRACE;

static ON_CRASH: OnceLock<fn(i32)> = OnceLock::new();

const SIGABRT: c_int = 22;
const UNBUFFERED: c_int = 4;

unsafe extern "C" {
    fn __acrt_iob_func(stream: u32) -> *mut c_void;
    fn atexit(handler: extern "C" fn()) -> c_int;
    fn freopen(path: *const c_char, mode: *const c_char, stream: *mut c_void) -> *mut c_void;
    fn setvbuf(stream: *mut c_void, buffer: *mut c_char, mode: c_int, bytes: usize) -> c_int;
    fn signal(signal: c_int, handler: extern "C" fn(c_int)) -> usize;
}

pub struct Supervisor(File);

impl Supervisor {
    /// Takes standard input out of the FMUs' reach, and keeps their failures from opening windows.
    pub(super) fn adopt() -> io::Result<Supervisor> {
        let pipe = io::stdin().as_handle().try_clone_to_owned()?;
        super::signals::survive_interrupts()?;
        let nothing = File::open("NUL")?.into_raw_handle();
        // SAFETY: the strings end in a zero, and nothing has used C's streams yet. An FMU that
        // brings its own C library takes its streams from the standard handles.
        unsafe {
            freopen(c"NUL".as_ptr(), c"r".as_ptr(), __acrt_iob_func(0));
            SetStdHandle(STD_INPUT_HANDLE, nothing);
            for stream in [1, 2] {
                setvbuf(__acrt_iob_func(stream), std::ptr::null_mut(), UNBUFFERED, 0);
            }
            SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
        }
        Ok(Supervisor(pipe.into()))
    }

    pub fn of_guest() -> io::Result<Supervisor> {
        become_guest().and_then(|()| Supervisor::adopt())
    }

    pub fn watch(mut self, name: &str, orphaned: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let watch = move || {
            let _ = self.0.read_to_end(&mut Vec::new());
            orphaned();
            std::thread::sleep(ORPHAN_GRACE);
            end_at_once(1);
        };
        let thread = std::thread::Builder::new().name(name.replace('\0', ""));
        thread.spawn(watch).map(drop)
    }
}

impl Read for Supervisor {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read(bytes)
    }
}

pub fn end_with(status: std::process::ExitStatus) -> ! {
    std::process::exit(status.code().unwrap_or(1))
}

fn end_at_once(status: i32) -> i32 {
    // SAFETY: it only ends the process.
    unsafe { TerminateProcess(GetCurrentProcess(), status as u32) }
}

pub fn on_crash(mark: fn(i32)) {
    fn crash(status: i32) -> i32 {
        ON_CRASH.get().inspect(|mark| mark(status));
        end_at_once(status)
    }
    extern "C" fn at_exit() {
        ON_CRASH.get().inspect(|mark| mark(0));
    }
    // By itself, `abort` exits with the status 3.
    extern "C" fn at_abort(_: c_int) {
        crash(STATUS_FATAL_APP_EXIT);
    }
    unsafe extern "system" fn at_exception(exception: *const EXCEPTION_POINTERS) -> i32 {
        // SAFETY: Windows passes valid pointers.
        crash(unsafe { (*(*exception).ExceptionRecord).ExceptionCode })
    }
    ON_CRASH.get_or_init(|| mark);
    // SAFETY: the handlers live as long as the process.
    unsafe {
        SetUnhandledExceptionFilter(Some(at_exception));
        signal(SIGABRT, at_abort);
        atexit(at_exit);
    }
}

/// Each program chooses its own stack, and only the pages in use cost memory.
pub fn stack_bytes() -> usize {
    64 << 20
}

pub fn with_stack<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack_bytes());
        let ended = thread.spawn_scoped(scope, work)?.join();
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
