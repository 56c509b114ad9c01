//! Takes over the terminal, and gives it back however the process ends.

use std::io::{self, BufWriter, Stderr};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyEvent};
use ratatui::crossterm::{cursor, execute, terminal};
use ratatui::{Frame, Terminal};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen(Terminal<CrosstermBackend<BufWriter<Stderr>>>);

fn give_back() {
    // A frame that is being written comes first.
    let mut out = io::stderr().lock();
    if IS_TAKEN.swap(false, SeqCst) {
        let _ = terminal::disable_raw_mode();
        // After a resize, tmux would carry the last frame over to the other screen.
        let _ = execute!(
            out,
            terminal::Clear(terminal::ClearType::All),
            terminal::LeaveAlternateScreen,
            cursor::Show
        );
    }
}

impl Screen {
    pub fn open(on_key: impl Fn(KeyEvent) + Send + 'static) -> io::Result<Screen> {
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report_panic(panic);
        }));
        // A second Ctrl-C ends the process at once, so the first may not wait for a frame.
        fmi_os::signals::on_interrupt(give_back)?;
        let screen = Screen(Terminal::new(CrosstermBackend::new(BufWriter::new(
            io::stderr(),
        )))?);
        terminal::enable_raw_mode()?;
        IS_TAKEN.store(true, SeqCst);
        execute!(
            io::stderr(),
            terminal::EnterAlternateScreen,
            terminal::Clear(terminal::ClearType::All)
        )?;
        // Never joined: reading from a terminal that has hung up may not return.
        std::thread::spawn(move || -> io::Result<()> {
            while IS_TAKEN.load(SeqCst) {
                if event::poll(Duration::from_millis(100))?
                    && let Event::Key(key) = event::read()?
                {
                    on_key(key);
                }
            }
            Ok(())
        });
        Ok(screen)
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> io::Result<()> {
        let _whole_frame = io::stderr().lock();
        if IS_TAKEN.load(SeqCst) {
            self.0.draw(render)?;
        }
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}
