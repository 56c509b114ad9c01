//! The time server: the one clock of a paced run. No I/O.

use std::time::Duration;

use crate::engine::GlobalTime;
use crate::grid::Grid;
use crate::schedule::Pacing;

/// A global time goes out this much before it is due, so that no step has to wait for it.
const NOTICE: Duration = Duration::from_millis(4);

pub struct TimeServer {
    factor: f64,
    ticks: Grid,
    notice: Duration,
    /// When the clock read the start time, not counting pauses.
    epoch: Duration,
    paused_at: Option<Duration>,
    era: u32,
    next_tick: u64,
}

impl TimeServer {
    pub fn new(pacing: Pacing, grid: &Grid, now: Duration) -> TimeServer {
        // It goes on past the stop time, for nodes that are late.
        let horizon = grid.stop + pacing.interval * 1e9;
        let period =
            Duration::try_from_secs_f64(pacing.interval / pacing.factor).unwrap_or(Duration::MAX);
        TimeServer {
            factor: pacing.factor,
            ticks: Grid::new(grid.start, horizon, pacing.interval),
            notice: NOTICE.min(period / 2),
            epoch: now + NOTICE / 2,
            paused_at: None,
            era: 0,
            next_tick: 0,
        }
    }

    /// The simulated time that the wall clock has reached.
    pub fn clock(&self, now: Duration) -> f64 {
        self.ticks.start
            + (self.paused_at.unwrap_or(now).as_secs_f64() - self.epoch.as_secs_f64()) * self.factor
    }

    pub fn handle_pause(&mut self, paused: bool, now: Duration) {
        if paused {
            self.paused_at.get_or_insert(now);
        } else if let Some(paused_at) = self.paused_at.take() {
            self.epoch += now - paused_at;
            self.era += 1;
            self.next_tick = self.next_tick.saturating_sub(1);
        }
    }

    /// When the next global time is to go out.
    pub fn deadline(&self) -> Option<Duration> {
        let due = Duration::try_from_secs_f64(
            (self.ticks.time(self.next_tick) - self.ticks.start) / self.factor,
        )
        .ok()?;
        let notice = if self.next_tick == 0 {
            NOTICE
        } else {
            self.notice
        };
        self.paused_at
            .is_none()
            .then(|| self.epoch.saturating_add(due).saturating_sub(notice))
    }

    /// The latest global time that is to go out by now, unless it has.
    pub fn poll(&mut self, now: Duration) -> Option<GlobalTime> {
        self.deadline().filter(|&deadline| deadline <= now)?;
        let tick = self.next_tick.max(self.ticks.index_at(self.clock(now)));
        self.next_tick = tick + 1;
        Some(GlobalTime {
            time: self.ticks.time(tick),
            clock: self.clock(now),
            era: self.era,
        })
    }
}
