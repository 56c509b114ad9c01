//! Sizes how far a node runs ahead of the acks, so that it is never far ahead in wall-clock time.
//!
//! If it fails, the nodes behind it then have time to finish every row up to there.

use std::time::Duration;

use crate::schedule::Window;

/// How long the nodes behind may need to catch up.
const HORIZON: Duration = Duration::from_millis(100);

#[derive(Clone, Default)]
pub struct FlowControl {
    steps: u64,
    /// When their rate was last judged, and how many acks there had been.
    mark: Option<(Duration, u64)>,
}

impl FlowControl {
    #[inline]
    pub fn steps(&self, window: Window) -> u64 {
        self.steps.clamp(window.least, window.most)
    }

    /// The node has to wait, having had this many acks.
    pub fn handle_wait(&mut self, window: Window, acks: u64, now: Duration) {
        let (then, before) = *self.mark.get_or_insert((now, acks));
        let (took, arrived) = (now - then, acks - before);
        if arrived >= self.steps(window) || took > HORIZON {
            self.steps = (arrived as f64 * HORIZON.div_duration_f64(took)) as u64;
            self.mark = Some((now, acks));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_the_rate_of_the_acks_within_its_bounds() {
        let window = Window {
            least: 3,
            most: 1024,
        };
        let (mut control, mut now, mut acks) = (FlowControl::default(), Duration::ZERO, 0);
        assert_eq!(control.steps(window), 3);
        for (micros, steps) in [(1, 1024), (3000, 33), (500_000, 3), (300, 333)] {
            for _ in 0..2000 {
                (now, acks) = (now + Duration::from_micros(micros), acks + 1);
                control.handle_wait(window, acks, now);
            }
            assert_eq!(control.steps(window), steps);
        }
    }
}
