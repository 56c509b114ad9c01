//! Writes to standard error in such a way that a reader who has stopped reading cannot keep an
//! interrupted program from ending.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

/// How long a write may take once the program has been interrupted.
const PATIENCE: Duration = Duration::from_millis(400);

/// Unlike `eprint!`, it survives a closed pipe.
pub fn write(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Has another thread do the writing, and waits for it.
pub struct Interruptible {
    texts: Sender<String>,
    written: Receiver<()>,
    interrupt: Arc<AtomicBool>,
    is_blocked: bool,
}

impl Interruptible {
    pub fn new(interrupt: Arc<AtomicBool>) -> Interruptible {
        let ((texts, waiting), (done, written)) = (mpsc::channel::<String>(), mpsc::channel());
        std::thread::spawn(move || {
            waiting.iter().try_for_each(|text| {
                write(&text);
                done.send(())
            })
        });
        Interruptible {
            texts,
            written,
            interrupt,
            is_blocked: false,
        }
    }

    /// The text is dropped if an earlier one is still stuck.
    pub fn write(&mut self, text: String) {
        self.is_blocked = self.is_blocked && self.written.try_recv().is_err();
        if self.is_blocked || self.texts.send(text).is_err() {
            return;
        }
        while !self.is_blocked {
            let is_interrupted = self.interrupt.load(Relaxed);
            match self.written.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) => self.is_blocked = is_interrupted,
                _ => return,
            }
        }
    }
}
