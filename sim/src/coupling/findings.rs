//! What a run has found out about its own coupling.

use serde::{Deserialize, Serialize};

use super::gauge::Signal;
use crate::values::Key;

const MOST_MOMENTS: usize = 4000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// The steps that were kept, where they are repeated or vary.
    pub steps: u64,
    pub repeated: u64,
    /// Of the loop that took the most, summed over the steps that were kept.
    pub iterations: u64,
    /// The energy that the power bonds have made or lost, in their own unit.
    pub residual_energy: f64,
    /// The signal with the largest error, if that is too large.
    pub excess: Option<Excess>,
    /// When the prediction proved unstable, and inputs were held from then on.
    pub held_from: Option<f64>,
    /// One for each step; in a long run, one for every two, then every four.
    pub course: Vec<Moment>,
    thinning: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Excess {
    pub model: usize,
    pub key: Key,
    /// Of the signal's range.
    pub share: f64,
    /// Of the one step that was off by so much. Without it, that is so of a typical step.
    pub time: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Moment {
    pub time: f64,
    pub step: f64,
    /// A share of the signal's range, or under ECCO a multiple of the tolerance.
    pub error: f64,
    pub iterations: u32,
}

impl Moment {
    /// Keeps the worse of each figure.
    fn merged(self, later: Moment) -> Moment {
        Moment {
            time: later.time,
            step: self.step.min(later.step),
            error: self.error.max(later.error),
            iterations: self.iterations.max(later.iterations),
        }
    }
}

impl Findings {
    #[inline]
    pub fn note_step(&mut self, moment: Moment) {
        let begins_stretch = self.steps.trailing_zeros() >= self.thinning;
        self.steps += 1;
        self.iterations += u64::from(moment.iterations);
        if let (false, Some(last)) = (begins_stretch, self.course.last_mut()) {
            *last = last.merged(moment);
            return;
        }
        if self.course.len() == MOST_MOMENTS {
            let pairs = self.course.chunks_exact(2);
            self.course = pairs.map(|pair| pair[0].merged(pair[1])).collect();
            self.thinning += 1;
        }
        self.course.push(moment);
    }

    pub fn note_excess(&mut self, signal: &Signal, share: f64, time: Option<f64>) {
        self.keep_worse(Some(Excess {
            model: signal.model,
            key: signal.key,
            share,
            time,
        }));
    }

    /// Takes in another node's. Only one node of a run has more than an excess.
    pub fn join(&mut self, other: Findings) {
        let earlier = std::mem::replace(self, other);
        self.keep_worse(earlier.excess);
    }

    fn keep_worse(&mut self, excess: Option<Excess>) {
        let both = self.excess.into_iter().chain(excess);
        self.excess = both.max_by(|a, b| a.share.total_cmp(&b.share).then(b.model.cmp(&a.model)));
    }
}
