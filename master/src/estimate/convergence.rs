//! What the differences between ever finer runs say about the first run's error. No I/O.

/// How often the step is halved. Three differences give two ratios, and one alone may be chance.
pub const HALVINGS: usize = 3;
/// The least that a difference must shrink by with each halving. First order gives 2.
const LEAST_RATIO: f64 = 1.3;
/// Fourth order. A larger ratio is not relied on to go on.
const BEST_RATIO: f64 = 16.0;
/// No step is suggested that is shorter than the run's by more than this.
const MOST_DIVISIONS: u64 = 1_000_000;

/// One variable's largest differences over all rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Differences {
    /// Between each run and the next finer one.
    pub successive: [f64; HALVINGS],
    /// Between the first run and the finest.
    pub overall: f64,
    /// What rounding alone may explain.
    pub rounding: f64,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Unchanged,
    Converges(Errors),
    Diverges,
}

#[derive(Debug, PartialEq)]
pub struct Errors {
    /// Of each run, the first run's first.
    of_runs: [f64; HALVINGS + 1],
    /// What a halving divides the error by.
    ratio: f64,
}

impl Differences {
    pub fn verdict(&self) -> Verdict {
        let significant = self
            .successive
            .map(|d| if d <= self.rounding { 0.0 } else { d });
        if significant.iter().all(|&difference| difference == 0.0) {
            return Verdict::Unchanged;
        }
        let ratios = significant
            .windows(2)
            .filter(|pair| pair[1] != 0.0)
            .map(|pair| pair[0] / pair[1]);
        let ratio = ratios.fold(BEST_RATIO, f64::min);
        if ratio < LEAST_RATIO || !significant.iter().all(|difference| difference.is_finite()) {
            return Verdict::Diverges;
        }
        // Richardson: the differences that further halvings would make are a geometric series.
        let mut of_runs = [significant[HALVINGS - 1] / (ratio - 1.0); HALVINGS + 1];
        for run in (1..HALVINGS).rev() {
            of_runs[run] = of_runs[run + 1] + significant[run];
        }
        of_runs[0] += self.overall;
        Verdict::Converges(Errors { of_runs, ratio })
    }
}

impl Errors {
    pub fn order(&self) -> f64 {
        self.ratio.log2()
    }

    /// The error to expect of the first run's step divided by `divisor`.
    pub fn at(&self, divisor: u64) -> f64 {
        let run = (divisor.ilog2() as usize).min(HALVINGS);
        self.of_runs[run] * (f64::from(1 << run) / divisor as f64).powf(self.order())
    }
}

/// Rising numbers that divide a short decimal into another.
pub fn divisors() -> impl Iterator<Item = u64> {
    let decades = (0..MOST_DIVISIONS.ilog10()).map(|power| 10u64.pow(power));
    decades
        .flat_map(|decade| [1, 2, 4, 5].map(|digit| digit * decade))
        .chain([MOST_DIVISIONS])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(successive: [f64; HALVINGS]) -> Verdict {
        let overall = successive.iter().sum();
        Differences {
            successive,
            overall,
            rounding: 1e-14,
        }
        .verdict()
    }

    #[test]
    fn a_power_law_is_recovered_and_extrapolated() {
        for order in [1, 2, 3] {
            let error = |divisor: f64| 0.3 / divisor.powi(order);
            let Verdict::Converges(errors) =
                verdict([1.0, 2.0, 4.0].map(|n| error(n) - error(2.0 * n)))
            else {
                panic!("order {order} does not converge");
            };
            for divisor in divisors() {
                assert!((errors.at(divisor) / error(divisor as f64) - 1.0).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn differences_that_do_not_keep_shrinking_give_no_number() {
        let (nan, infinite) = (f64::NAN, f64::INFINITY);
        for differences in [
            [1.0, 1.0, 1.0],
            [1.0, 0.5, 0.45],
            [1.0, 2.0, 0.1],
            [0.0, 0.0, 1.0],
            [infinite, 1.0, 0.5],
            [1.0, 0.5, nan],
        ] {
            assert_eq!(verdict(differences), Verdict::Diverges, "{differences:?}");
        }
        assert_eq!(verdict([1e-16, 3e-16, 9e-16]), Verdict::Unchanged);
    }
}
