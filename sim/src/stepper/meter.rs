//! Measures a node's steps. Light steps are timed by sample, so that timing costs them little.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use crate::coupling::Findings;

/// A node's figures from the first step up to `time`. Durations are in seconds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timing {
    pub time: f64,
    pub steps: u64,
    pub step_size: f64,
    /// How far the node was behind the clock as its latest step began, in simulated seconds.
    pub lag: f64,
    pub stepping: f64,
    pub computing: f64,
    /// Each model's position in the system and its time computing, at the end only.
    pub models: Vec<(usize, f64)>,
    /// From the end of one step to the end of the next.
    pub cycle: Spread,
    pub lateness: Spread,
    pub missed_deadlines: u64,
    pub dropped_samples: u64,
    /// At the end only.
    pub coupling: Option<Box<Findings>>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Spread {
    pub median: f64,
    pub p99: f64,
    pub worst: f64,
}

/// Seconds from which on a model's step is worth timing, and perhaps a thread.
pub const HEAVY: f64 = 2e-6;
/// A prime, so that it falls on every phase of a step multiple.
const SAMPLE_EVERY: u64 = 61;
/// Up to here a step costs no more than waking another core does.
const QUICK: Duration = Duration::from_micros(30);
/// So many more slow than quick steps, or the reverse, change the verdict.
const EVIDENCE: i32 = 3;
const STALL: Duration = Duration::from_millis(50);

#[derive(Default)]
struct Durations(Option<Histogram<u64>>);

impl Durations {
    fn record(&mut self, duration: Duration) {
        let new = || Histogram::new(2).expect("2 digits are within the library's range");
        let _ = self
            .0
            .get_or_insert_with(new)
            .record(duration.as_nanos() as u64);
    }

    fn spread(&self) -> Spread {
        let at = |share| {
            self.0
                .as_ref()
                .map_or(0.0, |all| all.value_at_quantile(share) as f64 / 1e9)
        };
        Spread {
            median: at(0.5),
            p99: at(0.99),
            worst: at(1.0),
        }
    }
}

pub struct Meter {
    /// Whether to time every step, and the cycle from each to the next.
    thorough: bool,
    began: Option<Duration>,
    last_end: Option<Duration>,
    /// Steps since one was timed, and how many may pass.
    untimed: u64,
    stride: u64,
    slowness: i32,
    is_quick: bool,
    computing: f64,
    cycles: Durations,
    lateness: Durations,
    missed_deadlines: u64,
}

impl Meter {
    pub fn new(thorough: bool) -> Meter {
        Meter {
            thorough,
            began: None,
            last_end: None,
            untimed: 0,
            stride: 1,
            slowness: 0,
            is_quick: false,
            computing: 0.0,
            cycles: Durations::default(),
            lateness: Durations::default(),
            missed_deadlines: 0,
        }
    }

    #[inline]
    pub fn is_quick(&self) -> bool {
        self.is_quick
    }

    /// A step begins. If it is to be timed, returns for how many steps it stands.
    #[inline]
    pub fn begin(&mut self, now: impl FnOnce() -> Duration) -> Option<f64> {
        self.untimed += 1;
        (self.untimed >= self.stride).then(|| {
            self.began.get_or_insert_with(now);
            std::mem::take(&mut self.untimed) as f64
        })
    }

    /// A timed step has ended.
    pub fn end(&mut self, cost: Duration, weight: f64, models: usize, now: impl Fn() -> Duration) {
        self.computing += cost.as_secs_f64() * weight;
        let evidence = if cost > STALL {
            2 * EVIDENCE
        } else if cost > QUICK {
            1
        } else {
            -1
        };
        self.slowness = (self.slowness + evidence).clamp(-EVIDENCE, EVIDENCE);
        let is_settled = self.slowness.abs() == EVIDENCE;
        if is_settled {
            self.is_quick = self.slowness < 0;
        }
        let is_light = cost.as_secs_f64() < HEAVY * models as f64;
        self.stride = if is_light && is_settled && !self.thorough {
            SAMPLE_EVERY
        } else {
            1
        };
        if self.thorough {
            let end = now();
            if let Some(last_end) = self.last_end.replace(end) {
                self.cycles.record(end - last_end);
            }
        }
    }

    pub fn end_paced(&mut self, lateness: Duration, has_missed_deadline: bool) {
        self.lateness.record(lateness);
        self.missed_deadlines += u64::from(has_missed_deadline);
    }

    /// The figures that the meter knows.
    pub fn timing(&self, now: Duration) -> Timing {
        Timing {
            stepping: self.began.map_or(0.0, |began| (now - began).as_secs_f64()),
            computing: self.computing,
            cycle: self.cycles.spread(),
            lateness: self.lateness.spread(),
            missed_deadlines: self.missed_deadlines,
            ..Timing::default()
        }
    }
}
