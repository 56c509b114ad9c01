//! The communication points of a run, computed from an integer step count.

use fmi_sys::{time_slack, whole_steps};
use serde::{Deserialize, Serialize};

/// Up to here, a double holds every integer.
const EXACT: f64 = (1u64 << 53) as f64;

/// Points `0..=steps`, a fixed step apart, except that the last step may be shorter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub start: f64,
    pub step: f64,
    pub steps: u64,
    pub stop: f64,
    short_last_step: bool,
    /// Start and step times `scale` are whole where they are short decimals. One division then
    /// gives the double nearest to the decimal time: 0.3, not 0.30000000000000004.
    start_units: f64,
    step_units: f64,
    scale: f64,
}

impl Grid {
    /// The grid from `start` to `stop`. The step is positive, and `stop` is not before `start`.
    pub fn new(start: f64, stop: f64, step: f64) -> Grid {
        let whole = whole_steps(start, stop, step).filter(|&steps| steps > 0 || stop == start);
        let is_whole = |value: f64, scale: f64| (value * scale).round() / scale == value;
        let fits = |scale: f64| (start.abs() + stop.abs() + step) * scale < EXACT;
        let scale = (0..=22)
            .map(|digits| 10f64.powi(digits))
            .take_while(|&scale| fits(scale))
            .find(|&scale| is_whole(start, scale) && is_whole(step, scale));
        let units = |value: f64| scale.map_or(value, |scale| (value * scale).round());
        Grid {
            start,
            step,
            steps: whole.unwrap_or(((stop - start) / step).ceil() as u64),
            stop,
            short_last_step: whole.is_none(),
            start_units: units(start),
            step_units: units(step),
            scale: scale.unwrap_or(1.0),
        }
    }

    /// This grid up to the last point that is a whole multiple of `multiple` full steps.
    pub fn trimmed(self, multiple: u64) -> Grid {
        let full = self.steps - u64::from(self.short_last_step);
        let steps = full - full % multiple;
        Grid {
            steps,
            stop: self.time(steps),
            short_last_step: false,
            ..self
        }
    }

    /// The time of point `index`.
    #[inline]
    pub fn time(&self, index: u64) -> f64 {
        if index >= self.steps {
            return self.stop;
        }
        (self.start_units + index as f64 * self.step_units) / self.scale
    }

    /// The size of the step over `multiple` intervals from point `index`, cut at the stop time.
    #[inline]
    pub fn size(&self, index: u64, multiple: u64) -> f64 {
        if index + multiple + u64::from(self.short_last_step) > self.steps {
            self.stop - self.time(index)
        } else {
            self.span_of(multiple)
        }
    }

    /// The length of so many full steps: 3 steps of 0.1 make 0.3.
    #[inline]
    pub fn span_of(&self, steps: u64) -> f64 {
        if steps == 1 {
            self.step
        } else {
            steps as f64 * self.step_units / self.scale
        }
    }

    /// The point of the row after the one at `index`. The last point always has a row.
    #[inline]
    pub fn row_after(&self, index: u64, steps_per_row: u64) -> Option<u64> {
        (index < self.steps).then(|| index.saturating_add(steps_per_row).min(self.steps))
    }

    /// The point of the first row at `index` or after it.
    pub fn row_from(&self, index: u64, steps_per_row: u64) -> u64 {
        index.next_multiple_of(steps_per_row).min(self.steps)
    }

    /// The first point at or after `time`, or else the last point.
    pub fn index_from(&self, time: f64) -> u64 {
        let before = self.index_at(time);
        let is_between = time - self.time(before) > time_slack(time, self.step);
        (before + u64::from(is_between)).min(self.steps)
    }

    /// The last point at or before `time`.
    pub fn index_at(&self, time: f64) -> u64 {
        if time >= self.stop {
            return self.steps;
        }
        let index = ((time - self.start + time_slack(time, self.step)) / self.step).floor() as u64;
        index.min(self.steps - u64::from(self.short_last_step))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_the_decimals_that_a_user_would_write() {
        for (start, step, digits) in [(0.0, 0.1, 1), (-1.5, 0.001, 3), (86400.25, 2e-5, 5)] {
            let grid = Grid::new(start, start + 1e4, step);
            for index in (0..50_000).step_by(7) {
                let written = format!("{:.digits$}", start + index as f64 * step);
                assert_eq!(grid.time(index), written.parse::<f64>().unwrap());
                assert_eq!(grid.size(index, 1).to_bits(), step.to_bits());
                assert_eq!(grid.index_at(grid.time(index)), index);
            }
        }
    }

    #[test]
    fn a_stop_time_off_the_grid_shortens_or_drops_the_last_step() {
        let grid = Grid::new(0.0, 0.75, 0.2);
        assert_eq!((grid.steps, grid.time(3), grid.time(4)), (4, 0.6, 0.75));
        assert_eq!(grid.size(3, 1), 0.75 - 0.6);
        assert_eq!((grid.size(0, 3), grid.size(3, 3)), (0.6, 0.75 - 0.6));
        assert_eq!((grid.trimmed(1).steps, grid.trimmed(1).stop), (3, 0.6));
        assert_eq!((grid.trimmed(2).steps, grid.trimmed(2).stop), (2, 0.4));
    }

    #[test]
    fn a_calendar_start_time_gains_and_loses_no_step() {
        for steps in 1..200 {
            let stop = format!("1700000000.{steps:03}").parse().unwrap();
            let grid = Grid::new(1.7e9, stop, 0.001);
            assert_eq!((grid.steps, grid.size(steps - 1, 1)), (steps, 0.001));
            let time = grid.time(steps - 1);
            assert_eq!([grid.index_at(time), grid.index_from(time)], [steps - 1; 2]);
        }
    }

    #[test]
    fn a_step_that_is_no_short_decimal_still_reaches_the_stop_time() {
        let grid = Grid::new(0.0, 1.0, 1.0 / 3.0);
        assert_eq!(
            (grid.steps, grid.time(3), grid.size(2, 1)),
            (3, 1.0, 1.0 / 3.0)
        );
        assert_eq!(Grid::new(2.0, 2.0, 0.1).steps, 0);
        assert_eq!(Grid::new(0.0, 1e-9, 0.1).steps, 1);
    }
}
