//! `--watch`: the run in the terminal. Keys become commands, so they are logged and replay.

mod feed;
mod keys;
mod screen;
mod view;

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::console;
use crate::control::Controller;
use crate::locking::lock;
use crate::record::Sink;
use feed::{Feed, Messages};
use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use keys::Panel;
use screen::Screen;
use view::View;

const FRAME: Duration = Duration::from_millis(50);

/// Refuses a view that has no terminal, or whose result would be written over it.
pub fn check_terminal(result: Option<&Path>) -> Result<(), Failure> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Err(Failure::input(
            "--watch needs a terminal, and standard input or standard error is not one\n  leave it out: `fmi-master ctl` shows and steers a run without a terminal",
        ));
    }
    match result.filter(|path| fmi_os::file::is_device(path)) {
        Some(path) if File::open(path).is_ok_and(|file| file.is_terminal()) => {
            Err(Failure::input(format!(
                "--watch cannot share the terminal with the result\n  give --output-file a file in place of {}",
                path.display()
            )))
        }
        _ => Ok(()),
    }
}

/// Standard output is a terminal, or a pipe that may lead to one.
pub fn may_share_screen_with_stdout() -> bool {
    fmi_os::file::standard_output_is_pipe() || io::stdout().is_terminal()
}

enum Event {
    Key(KeyEvent),
    End,
}

/// The view, which takes the run's rows. Dropping it gives the terminal back.
pub struct Watch {
    feed: Arc<Mutex<Feed>>,
    events: Sender<Event>,
    thread: Option<JoinHandle<()>>,
}

impl Watch {
    pub fn open(
        plan: &Plan,
        controller: Controller,
        interrupt: Arc<AtomicBool>,
    ) -> Result<Watch, Failure> {
        let (events, received) = mpsc::channel();
        let feed = Arc::new(Mutex::new(Feed::new(plan)));
        let (view, panel) = (View::new(plan), Panel::new(plan, controller));
        let messages = Arc::new(Mutex::new(Messages::default()));
        let keys = events.clone();
        let screen = Screen::open(move |key| drop(keys.send(Event::Key(key))))
            .map_err(|error| Failure::run(format!("--watch cannot use this terminal: {error}")))?;
        let diverted = messages.clone();
        console::divert(Some(Box::new(move |text| lock(&diverted).push(text))));
        let rows = feed.clone();
        let thread = std::thread::spawn(move || {
            let wants_interrupt = show(
                screen, &view, panel, &rows, &messages, &received, &interrupt,
            );
            console::divert(None);
            console::print(&lock(&messages).transcript());
            if wants_interrupt {
                fmi_os::signals::interrupt();
            }
        });
        Ok(Watch {
            feed,
            events,
            thread: Some(thread),
        })
    }
}

/// Draws until the run ends. Returns whether the person pressed Ctrl-C, which is then no signal.
fn show(
    mut screen: Screen,
    view: &View,
    mut panel: Panel,
    feed: &Mutex<Feed>,
    messages: &Mutex<Messages>,
    events: &Receiver<Event>,
    interrupt: &AtomicBool,
) -> bool {
    while !interrupt.load(Relaxed) {
        panel.update(&lock(feed));
        if screen
            .draw(|frame| view.draw(frame, &panel, &lock(feed), &lock(messages)))
            .is_err()
        {
            break;
        }
        match events.recv_timeout(FRAME) {
            Ok(Event::Key(key)) if key.modifiers.contains(KeyModifiers::CONTROL) => {
                if key.code == KeyCode::Char('c') {
                    return true;
                }
            }
            Ok(Event::Key(key)) => panel.press(key.code),
            Err(RecvTimeoutError::Timeout) => {}
            Ok(Event::End) | Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    false
}

impl Sink for Watch {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        lock(&self.feed).push(time, numbers, texts);
        Ok(())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.events.send(Event::End);
        self.thread.take().map(JoinHandle::join);
    }
}
