//! Standard error: our messages, a progress line, and whatever the nodes and their FMUs print.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, PipeReader, Read, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

const KEPT_LINES: usize = 100;
const FIRST_LINES: usize = 50;
const LONGEST_LINE: usize = 16 << 10;
const PIPE_BYTES: usize = 64 << 10;

/// Takes the text that would have gone to standard error.
pub type Diversion = Box<dyn Fn(&str) + Send>;

struct Terminal {
    shows_progress: bool,
    diversion: Option<Diversion>,
    /// The first lines that nodes have printed, and how many there were in all.
    forwarded: (Vec<String>, usize),
}

fn terminal() -> MutexGuard<'static, Terminal> {
    static TERMINAL: Mutex<Terminal> = Mutex::new(Terminal {
        shows_progress: false,
        diversion: None,
        forwarded: (Vec::new(), 0),
    });
    TERMINAL.lock().unwrap_or_else(PoisonError::into_inner)
}

const ERASE_LINE: &str = "\r\x1b[K";

pub fn print(text: &str) {
    let mut terminal = terminal();
    if let Some(diversion) = &terminal.diversion {
        return diversion(text);
    }
    let erase = if std::mem::take(&mut terminal.shows_progress) {
        ERASE_LINE
    } else {
        ""
    };
    let _ = io::stderr().write_all(format!("{erase}{text}").as_bytes());
}

/// Sends all further text elsewhere, or with `None` to standard error again.
pub fn divert(diversion: Option<Diversion>) {
    terminal().diversion = diversion;
}

/// The first lines that FMUs have printed or logged.
pub fn fmu_messages() -> Vec<String> {
    let (mut lines, count) = terminal().forwarded.clone();
    let more = count - lines.len();
    lines.extend((more > 0).then(|| format!("and {}", fmi_sim::words::count(more, "more line"))));
    lines
}

/// Whether a line can be rewritten in place.
pub fn is_interactive() -> bool {
    io::stderr().is_terminal()
}

/// Shows a line that the next text replaces.
pub fn progress(line: &str) {
    let mut terminal = terminal();
    if terminal.diversion.is_none() {
        terminal.shows_progress = true;
        let _ = write!(io::stderr(), "{ERASE_LINE}{line}");
    }
}

/// What one process prints, passed on line by line.
pub struct Output {
    pub pipe: PipeReader,
    pub is_closed: bool,
    unfinished: Vec<u8>,
    recent: VecDeque<String>,
}

impl Output {
    pub fn new(pipe: PipeReader) -> io::Result<Output> {
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok(Output {
            pipe,
            is_closed: false,
            unfinished: Vec::new(),
            recent: VecDeque::new(),
        })
    }

    /// Passes on what is in the pipe, and tells whether there was anything.
    pub fn forward(&mut self) -> bool {
        let before = self.unfinished.len();
        let read = (&self.pipe)
            .take(PIPE_BYTES as u64)
            .read_to_end(&mut self.unfinished);
        self.is_closed = read.is_ok_and(|length| length < PIPE_BYTES);
        let has_read = self.unfinished.len() > before;
        let whole = match self.unfinished.iter().rposition(|&byte| byte == b'\n') {
            _ if self.is_closed || self.unfinished.len() > PIPE_BYTES + LONGEST_LINE => {
                self.unfinished.len()
            }
            Some(last) => last + 1,
            None => 0,
        };
        if whole > 0 {
            let mut text = String::from_utf8_lossy(&self.unfinished[..whole]).into_owned();
            self.unfinished.drain(..whole);
            text.extend((!text.ends_with('\n')).then_some('\n'));
            print(&text);
            let (first, count) = &mut terminal().forwarded;
            for line in text.lines().filter(|line| !line.trim().is_empty()) {
                first.extend((*count < FIRST_LINES).then(|| line.into()));
                *count += 1;
                self.recent.push_back(line.into());
            }
            self.recent
                .drain(..self.recent.len().saturating_sub(KEPT_LINES));
        }
        has_read
    }

    /// The last lines that `model` logged, or that none of the process's `models` did.
    pub fn last_messages(&self, model: Option<&str>, models: &[&str]) -> Vec<String> {
        let own = |line: &String| match line.split_once(": ") {
            Some((name, message)) if Some(name) == model => Some(message.to_owned()),
            Some((name, _)) if model.is_some() && models.contains(&name) => None,
            _ => Some(line.clone()),
        };
        let mut last: Vec<String> = self.recent.iter().rev().filter_map(own).take(3).collect();
        last.reverse();
        last
    }
}
