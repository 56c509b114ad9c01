//! Chooses each step so that the signals stay close to what was predicted for them.

use serde::{Deserialize, Serialize};

use super::gauge::{Gauge, Signal};

/// The bounds on the ratio of a step to the one before, and the margin that saves repeats.
const SHRINK: f64 = 0.1;
const GROW: f64 = 3.0;
const SAFETY: f64 = 0.85;
/// A force that was huge in one jolt still matters afterwards, when it is small. So a signal is
/// measured against its recent size, though against no less than this share of its range.
const LEAST_OF_RANGE: f64 = 0.01;

/// How a real signal reaches its receivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Nature {
    Predicted,
    /// It is continuous, but some receiver holds it.
    Held,
    /// Some exporters declare every variable so. It counts while it changes in every step.
    Discrete,
}

/// What step control looks at.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sensors {
    pub signals: Vec<(Signal, Nature)>,
    /// The slots of the connected numbers that are not continuous.
    pub discrete: Vec<u32>,
    /// The slots in which models say when their next event is.
    pub next_events: Vec<u32>,
}

impl Sensors {
    pub fn next_events(&self, slots: &[f64]) -> impl Iterator<Item = f64> {
        self.next_events.iter().map(|&slot| slots[slot as usize])
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Track {
    gauge: Gauge,
    /// When it first moved, and whether it has turned back since.
    moved_at: Option<f64>,
    has_turned: bool,
    has_jumped: bool,
    /// Its largest size, fading with time.
    recent: f64,
}

/// The error of one step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    /// The largest share of a signal's range, that signal's position, and its error.
    pub share: f64,
    pub signal: usize,
    pub error: f64,
    /// The order to which that signal is predicted.
    pub order: u8,
    /// A signal has jumped, or a discrete one that was at rest has changed.
    pub has_jump: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ErrorControl {
    tracks: Vec<Track>,
    /// Each discrete signal's value, and whether it changed in the latest step.
    discrete: Vec<(f64, bool)>,
    /// The events that the models had announced before the step under way.
    next_events: Vec<f64>,
}

/// The times by which a run is judged.
#[derive(Clone, Copy)]
pub struct Horizon {
    /// A signal that has only begun to move has no range yet. Until it has moved for this long, it
    /// is measured against the range that it is heading for.
    pub onset: f64,
    /// How long a size counts as recent.
    pub memory: f64,
    /// A jump is placed well enough by a step this short.
    pub resolution: f64,
}

impl ErrorControl {
    pub fn new(sensors: &Sensors, time: f64, slots: &[f64]) -> ErrorControl {
        let track = |(signal, _): &(Signal, Nature)| {
            let mut track = Track::default();
            track.gauge.push(time, slots[signal.slot as usize]);
            track
        };
        let discrete = sensors.discrete.iter();
        ErrorControl {
            tracks: sensors.signals.iter().map(track).collect(),
            discrete: discrete.map(|&it| (slots[it as usize], false)).collect(),
            next_events: sensors.next_events(slots).collect(),
        }
    }

    pub fn next_events(&self) -> &[f64] {
        &self.next_events
    }

    pub fn fits(&self, sensors: &Sensors) -> bool {
        (self.tracks.len(), self.discrete.len()) == (sensors.signals.len(), sensors.discrete.len())
    }

    /// Judges the step that has brought the slots from `from` to `to`.
    pub fn estimate(
        &self,
        sensors: &Sensors,
        [from, to]: [f64; 2],
        order: u8,
        horizon: Horizon,
        slots: &[f64],
    ) -> Estimate {
        let mut worst = Estimate {
            order,
            ..Estimate::default()
        };
        let places_jumps = to - from <= 1.01 * horizon.resolution;
        let tracks = self.tracks.iter().zip(&sensors.signals);
        for (position, (track, (signal, nature))) in tracks.enumerate() {
            let (gauge, value) = (&track.gauge, slots[signal.slot as usize]);
            let order = match nature {
                Nature::Predicted => order,
                Nature::Discrete if !gauge.history.is_moving() => continue,
                Nature::Held | Nature::Discrete => 0,
            };
            if places_jumps && !track.has_jumped && gauge.history.is_jump(to, value) {
                worst.has_jump = true;
                continue;
            }
            let (error, mut range) = (gauge.error(to, value, order), gauge.range(value));
            let recent = 2.0 * track.recent.max(value.abs());
            range = range.min(recent.max(LEAST_OF_RANGE * range));
            if !track.has_turned {
                range *= (horizon.onset / (to - track.moved_at.unwrap_or(from))).max(1.0);
            }
            if error > worst.share * range {
                (worst.share, worst.signal, worst.error) = (error / range, position, error);
                worst.order = order;
            }
        }
        let mut discrete = self.discrete.iter().zip(&sensors.discrete);
        worst.has_jump |= discrete.any(|(&(before, has_changed), &slot)| {
            !has_changed && before.to_bits() != slots[slot as usize].to_bits()
        });
        worst
    }

    /// The step is kept.
    pub fn accept(
        &mut self,
        sensors: &Sensors,
        [from, to]: [f64; 2],
        horizon: Horizon,
        slots: &[f64],
    ) {
        let fading = horizon.memory / (horizon.memory + (to - from));
        for (track, (signal, _)) in self.tracks.iter_mut().zip(&sensors.signals) {
            let (gauge, value) = (&mut track.gauge, slots[signal.slot as usize]);
            if value != gauge.history.value {
                track.moved_at.get_or_insert(from);
            }
            track.has_turned |= gauge.surrounds(value);
            track.has_jumped = gauge.history.is_jump(to, value);
            track.recent = (track.recent * fading).max(value.abs());
            gauge.push(to, value);
        }
        for ((before, has_changed), &slot) in self.discrete.iter_mut().zip(&sensors.discrete) {
            let value = slots[slot as usize];
            (*has_changed, *before) = (before.to_bits() != value.to_bits(), value);
        }
        self.next_events.clear();
        self.next_events.extend(sensors.next_events(slots));
    }
}

/// By how much to change a step whose error was this multiple of the tolerance.
pub fn change_of_step(error: f64, order: u8) -> f64 {
    // Plain arithmetic and square roots give the same bits on every host, and cube roots do not.
    let ratio = match order {
        0 => 1.0 / error,
        1 => 1.0 / error.sqrt(),
        _ => 1.0 / (error * error.sqrt()).sqrt().sqrt(),
    };
    (SAFETY * ratio).clamp(SHRINK, GROW)
}
