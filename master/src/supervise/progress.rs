//! Shows how far a run has got: on one line of a terminal, or now and then in a log.

use std::time::Duration;

use fmi_node::now;
use fmi_sim::grid::Grid;

use super::console;
use crate::say;

pub struct Progress {
    grid: Grid,
    is_interactive: bool,
    next: Duration,
}

impl Progress {
    pub fn new(grid: Grid) -> Progress {
        let mut progress = Progress {
            grid,
            is_interactive: console::is_interactive(),
            next: now(),
        };
        progress.next += progress.period();
        progress
    }

    fn period(&self) -> Duration {
        Duration::from_millis(if self.is_interactive { 200 } else { 10_000 })
    }

    pub fn show(&mut self, time: f64, now: Duration) {
        if now < self.next {
            return;
        }
        self.next = now + self.period();
        let Grid { start, stop, .. } = self.grid;
        let line = format!(
            "{:3.0}%  t = {time} s of {stop} s",
            100.0 * (time - start) / (stop - start)
        );
        if self.is_interactive {
            console::progress(&line)
        } else {
            say!("{line}")
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        console::print("");
    }
}
