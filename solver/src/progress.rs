//! Notices when steps or events crowd so closely that the run would never end.

use crate::equations::Problem;

/// Watches for `count` occurrences within `span` seconds.
#[derive(Clone, Copy)]
pub struct Crowding {
    count: u32,
    span: f64,
    since: f64,
    seen: u32,
}

impl Crowding {
    fn new(count: u32, span: f64) -> Crowding {
        Crowding {
            count,
            span,
            since: f64::NEG_INFINITY,
            seen: 0,
        }
    }

    /// So many in a row, at a pace at which the run would take a billion of them, and each of its
    /// intervals ten thousand.
    pub fn hopeless(count: u32, problem: &Problem) -> Crowding {
        let gap = (1e-9 * (problem.stop - problem.start)).min(1e-4 * problem.interval);
        Crowding::new(count, f64::from(count) * gap)
    }

    /// A few so close that doubles will soon not tell them apart, as with a ball that bounces ever
    /// faster. The next could then be missed.
    pub fn converging(problem: &Problem) -> Crowding {
        let latest = problem.start.abs().max(problem.stop.abs());
        let span = 1e4 * f64::EPSILON * latest;
        Crowding::new(5, span.min(Crowding::hopeless(1, problem).span))
    }

    /// Counts one more, and returns whether that is too many.
    pub fn handle(&mut self, time: f64) -> bool {
        if time - self.since > self.span {
            (self.since, self.seen) = (time, 0);
        }
        self.seen += 1;
        self.seen >= self.count
    }
}
