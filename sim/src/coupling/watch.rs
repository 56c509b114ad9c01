//! Tells when a fixed step is evidently too long. After the first steps it looks only now and
//! then, so that it costs light models almost nothing.

use serde::{Deserialize, Serialize};

use super::findings::Findings;
use super::gauge::{Gauge, Signal};
use super::trend::History;

/// It looks at so many steps from the start, and then at the first `BURST` of every `PERIOD`.
const FIRST: u64 = 128;
const BURST: u64 = 5;
const PERIOD: u64 = 509;
/// The typical error of a step, as a share of the signal's range, that is too much. A loop feeds
/// its errors back, so it bears less.
const TOO_MUCH_IN_LOOP: f64 = 0.025;
const TOO_MUCH: f64 = 0.1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watched {
    pub signal: Signal,
    /// The base steps for which its receivers go without a new value.
    pub stride: u64,
    pub is_in_loop: bool,
    pub order: u8,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    gauge: Gauge,
    /// Samples in a row, and whether the latest was a jump.
    run: u64,
    has_jumped: bool,
    /// The error of each step counts by how much the signal has moved in it.
    weighted_errors: f64,
    weights: f64,
}

pub struct Watch {
    signals: Vec<(Watched, Tally)>,
    /// The point of the grid at which to look next.
    pub next: u64,
}

fn is_looked_at(sample: u64) -> bool {
    sample < FIRST || sample % PERIOD < BURST
}

impl Watch {
    pub fn new(signals: &[Watched]) -> Watch {
        let tally = |watched: &Watched| (watched.clone(), Tally::default());
        Watch {
            signals: signals.iter().map(tally).collect(),
            next: 0,
        }
    }

    #[cold]
    pub fn look(&mut self, point: u64, time: f64, slots: &[f64]) {
        self.next = u64::MAX;
        for (watched, tally) in &mut self.signals {
            let sample = point / watched.stride;
            if point.is_multiple_of(watched.stride) && is_looked_at(sample) {
                tally.take(time, slots[watched.signal.slot as usize], watched.order);
            }
            let mut next = sample + 1;
            if !is_looked_at(next) {
                next = next.next_multiple_of(PERIOD);
                (tally.run, tally.gauge.history) = (0, History::default());
            }
            self.next = self.next.min(next.saturating_mul(watched.stride));
        }
    }

    pub fn report(&self, findings: &mut Findings) {
        for (watched, tally) in &self.signals {
            let range = tally.gauge.range(tally.gauge.history.value);
            let share = tally.weighted_errors / tally.weights / range;
            let limit = match watched.is_in_loop {
                true => TOO_MUCH_IN_LOOP,
                false => TOO_MUCH,
            };
            if share > limit {
                findings.note_excess(&watched.signal, share, None);
            }
        }
    }
}

impl Tally {
    fn take(&mut self, time: f64, value: f64, order: u8) {
        // No step is short enough for a jump, but one jump after another is divergence.
        let is_jump = self.gauge.history.is_jump(time, value);
        let counts = self.run >= 2.max(order.into()) + u64::from(order == 2);
        if counts && is_jump == self.has_jumped && value.is_finite() {
            // Roots, so that the product stays finite while a signal diverges.
            let weight = (value - self.gauge.history.value).abs().sqrt();
            self.weighted_errors += weight * self.gauge.error(time, value, order);
            self.weights += weight;
        }
        (self.run, self.has_jumped) = (self.run + 1, is_jump);
        self.gauge.push(time, value);
    }
}
