//! One variable's points, thinned as they arrive.
//!
//! Thinning cuts time into equal slices and keeps, of each slice, the first, last, lowest and
//! highest point and the first of each non-finite value. Slices only ever double in width, so they nest:
//! thinning twice loses no extreme that thinning once would keep.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    pub time: f64,
    pub value: f64,
}

/// Enough for two slices, so that thinning can always reach its budget.
pub(crate) const FEWEST_POINTS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    pub points: Vec<Point>,
    /// Zero until the first thinning.
    slice_width: f64,
    /// The points before this index lie in slices that are complete and already thinned.
    settled: usize,
}

impl Series {
    pub fn is_thinned(&self) -> bool {
        self.slice_width > 0.0
    }

    /// Thins until at most `budget` points are left.
    pub fn thin(&mut self, budget: usize) {
        let budget = budget.max(FEWEST_POINTS);
        if self.points.len() <= budget {
            return;
        }
        let duration = self.points[self.points.len() - 1].time - self.points[0].time;
        let finest = (duration / budget as f64).log2().floor().exp2();
        let mut width = self.slice_width.max(finest).max(f64::MIN_POSITIVE);
        while self.points.len() > budget {
            self.keep_extremes(width);
            width *= 2.0;
        }
    }

    fn keep_extremes(&mut self, width: f64) {
        if width != self.slice_width {
            (self.slice_width, self.settled) = (width, 0);
        }
        let origin = self.points[0].time;
        let per_second = width.recip();
        let slice_of = |point: &Point| ((point.time - origin) * per_second) as i64;
        let (mut start, mut kept) = (self.settled, self.settled);
        while start < self.points.len() {
            let slice = slice_of(&self.points[start]);
            let rest = self.points[start..].iter();
            let length = rest.take_while(|point| slice_of(point) == slice).count();
            self.settled = kept;
            for index in extremes(&self.points[start..start + length]) {
                self.points[kept] = self.points[start + index];
                kept += 1;
            }
            start += length;
        }
        self.points.truncate(kept);
    }
}

/// About `budget` of the points at most, thinned in one pass and without a copy of the others.
pub(crate) fn outline(mut points: &[Point], budget: usize) -> Vec<Point> {
    if points.len() <= budget {
        return points.into();
    }
    let (origin, mut kept) = (points[0].time, Vec::new());
    // A power of two, so that a growing curve keeps its slices and does not flicker.
    let finest = 4.0 * (points[points.len() - 1].time - origin) / budget as f64;
    let width = finest.log2().ceil().exp2().max(f64::MIN_POSITIVE);
    let slice_of = |point: &Point| ((point.time - origin) / width) as i64;
    while let Some(first) = points.first() {
        let length = points.partition_point(|point| slice_of(point) == slice_of(first));
        let slice;
        (slice, points) = points.split_at(length);
        kept.extend(extremes(slice).map(|index| slice[index]));
    }
    kept
}

/// The indices to keep of one slice, in order.
fn extremes(slice: &[Point]) -> impl Iterator<Item = usize> + use<> {
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    let [mut lowest, mut highest, mut nan, mut above, mut below] = [0; 5];
    for (index, &Point { value, .. }) in slice.iter().enumerate() {
        if value.is_finite() {
            if value < low {
                (low, lowest) = (value, index);
            }
            if value > high {
                (high, highest) = (value, index);
            }
            continue;
        }
        let first = match value {
            f64::INFINITY => &mut above,
            f64::NEG_INFINITY => &mut below,
            _ => &mut nan,
        };
        if *first == 0 {
            *first = index;
        }
    }
    let mut indices = [0, lowest, highest, nan, above, below, slice.len() - 1];
    indices.sort_unstable();
    let mut previous = None;
    (indices.into_iter()).filter(move |&index| previous.replace(index) != Some(index))
}
