use std::io;
use std::os::windows::io::AsRawHandle;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode,
    SetConsoleCtrlHandler, SetConsoleMode,
};

use super::handles::check;

static INTERRUPTED: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static ON_INTERRUPT: OnceLock<fn()> = OnceLock::new();

pub fn prepare_program() {
    let (console, mut mode) = (io::stderr().as_raw_handle(), 0);
    // SAFETY: the calls only read or fill in their arguments.
    unsafe {
        // A parent may have had Ctrl-C ignored.
        SetConsoleCtrlHandler(None, 0);
        // The progress line is rewritten with an escape sequence.
        if GetConsoleMode(console, &mut mode) != 0 {
            SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        }
    }
}

pub fn catch_interrupts(interrupted: &Arc<AtomicBool>) -> io::Result<()> {
    INTERRUPTED.get_or_init(|| interrupted.clone());
    survive_interrupts()
}

pub(super) fn survive_interrupts() -> io::Result<()> {
    // SAFETY: the handler lives as long as the process.
    check(unsafe { SetConsoleCtrlHandler(Some(handle), 1) })
}

/// Windows calls it on a thread of its own.
extern "system" fn handle(event: u32) -> i32 {
    ON_INTERRUPT.get().inspect(|action| action());
    let is_second = INTERRUPTED
        .get()
        .is_some_and(|flag| flag.swap(true, SeqCst));
    match event {
        CTRL_C_EVENT if is_second => std::process::exit(130),
        CTRL_C_EVENT | CTRL_BREAK_EVENT => {}
        // The console is closing, and the process is ended as soon as this returns.
        _ => std::thread::sleep(Duration::from_secs(30)),
    }
    1
}

pub fn on_interrupt(action: fn()) -> io::Result<()> {
    ON_INTERRUPT.get_or_init(|| action);
    Ok(())
}

pub fn interrupt() {
    handle(CTRL_C_EVENT);
}
