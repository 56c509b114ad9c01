//! The terminal: messages and a progress line on standard error, answers on standard output, and
//! Ctrl-C.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fmi_node::now;
use fmi_sim::Failure;

use super::stderr::{self, Interruptible};
use crate::locking::lock;
use crate::messages::Message;

const ERASE_LINE: &str = "\r\x1b[K";

/// Takes the text that would have gone to standard error.
pub type Diversion = Box<dyn Fn(&str) + Send>;

struct Console {
    is_quiet: bool,
    shows_progress: bool,
    last_progress: Option<Duration>,
    diversion: Option<Diversion>,
    /// Once interrupts are caught.
    writer: Option<Interruptible>,
}

fn console() -> MutexGuard<'static, Console> {
    static CONSOLE: Mutex<Console> = Mutex::new(Console {
        is_quiet: false,
        shows_progress: false,
        last_progress: None,
        diversion: None,
        writer: None,
    });
    lock(&CONSOLE)
}

impl Console {
    fn print(&mut self, text: &str) {
        if let Some(diversion) = &self.diversion {
            return diversion(text);
        }
        let text = match std::mem::take(&mut self.shows_progress) {
            true => format!("{ERASE_LINE}{text}"),
            false => text.into(),
        };
        match &mut self.writer {
            Some(writer) => writer.write(text),
            None => stderr::write(&text),
        }
    }

    /// On one line of a terminal, or now and then in a log.
    fn show_progress(&mut self, line: &str) {
        let is_interactive = io::stderr().is_terminal();
        let period = Duration::from_millis(if is_interactive { 200 } else { 10_000 });
        if now() < *self.last_progress.get_or_insert_with(now) + period || self.diversion.is_some()
        {
            return;
        }
        self.print(&format!("{line}{}", if is_interactive { "" } else { "\n" }));
        (self.last_progress, self.shows_progress) = (Some(now()), is_interactive);
    }
}

pub fn tell(message: Message) {
    let mut console = console();
    let is_alarming = |line: &&str| Message::status_of(line) != fmi_sys::Status::Ok;
    match (message, console.is_quiet) {
        (Message::Warning(text), _) => console.print(&format!("warning: {text}\n")),
        (Message::Printed(lines), true) => console.print(&String::from_iter(
            lines.split_inclusive('\n').filter(is_alarming),
        )),
        (_, true) => {}
        (Message::Note(text), _) => console.print(&format!("{text}\n")),
        (Message::Printed(lines), _) => console.print(lines),
        (Message::Progress(line), _) => console.show_progress(line),
    }
}

/// Tells the user something that `--quiet` leaves out.
macro_rules! say {
    ($($argument:tt)*) => {
        $crate::cli::console::tell($crate::messages::Message::Note(&format!($($argument)*)))
    };
}
pub(super) use say;

/// Prints text to standard error even with `--quiet`.
pub fn print(text: &str) {
    console().print(text);
}

pub fn fail(failure: &Failure) {
    print(&format!("{failure}\n"));
}

/// From now on, only warnings and errors are shown.
pub fn set_quiet(is_quiet: bool) {
    console().is_quiet = is_quiet;
}

/// Sends all further text elsewhere, or with `None` to standard error again.
pub fn divert(diversion: Option<Diversion>) {
    console().diversion = diversion;
}

/// Prints a command's answer. A reader that has seen enough, like `head`, is no failure.
pub fn answer(text: &str) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// From now on Ctrl-C, SIGTERM and SIGHUP end a run in order. A second Ctrl-C ends it at once.
pub fn catch_interrupts(interrupt: &Arc<AtomicBool>) -> io::Result<()> {
    console().writer = Some(Interruptible::new(interrupt.clone()));
    fmi_os::signals::catch_interrupts(interrupt)
}
